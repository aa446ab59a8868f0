/* The names that libvirt, systemd and Proxmox give to the cgroup of a VM. */
#include "lib/host/cgroup-vm.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/text.h"

#define DIGITS "0123456789"

/* The byte that systemd writes as \xNN at the start of the text, or 0. */
static char escaped_byte(const char *text)
{
	if (!text_after(text, "\\x") || !isxdigit((unsigned char)text[2]) ||
	    !isxdigit((unsigned char)text[3]))
		return 0;
	return (char)strtol((const char[]){text[2], text[3], '\0'}, NULL, 16);
}

/* Copies what stands between the prefix and the suffix, unescaped. False if nothing does. */
static bool unwrap(const char *name, const char *prefix, const char *suffix, char *out)
{
	const char *at = text_after(name, prefix);

	if (!at || strlen(at) <= strlen(suffix) || !text_ends_with(at, suffix))
		return false;
	for (const char *end = at + strlen(at) - strlen(suffix); at < end;) {
		const char byte = escaped_byte(at);

		*out++ = (char)(byte ?: *at);
		at += byte ? strlen("\\xNN") : 1;
	}
	*out = '\0';
	return true;
}

/*
 * libvirt calls a machine DRIVER-ID-NAME, DRIVER-USER-ID-NAME or DRIVER-embed-HASH-ID-NAME. The id
 * changes at each start. Returns the NAME, or the whole if it has no such form.
 */
static const char *without_libvirt_prefix(const char *machine)
{
	const char *field = text_after(machine, "qemu-") ?: text_after(machine, "ch-");
	const char *hash = field ? text_after(field, "embed-") : NULL;

	for (field = hash ? strchr(hash, '-') : field; field; field = strchr(field, '-')) {
		field += *field == '-';

		const size_t digits = strspn(field, DIGITS);
		if (digits > 0 && field[digits] == '-' && field[digits + 1])
			return field + digits + 1;
	}
	return machine;
}

static const char *find_name(const char *parent, const char *name, char *inner)
{
	/* systemd-machined, where libvirt registers its containers too. */
	if (unwrap(name, "machine-", ".scope", inner))
		return text_after(inner, "lxc-") ? NULL : without_libvirt_prefix(inner);
	if (unwrap(name, "systemd-vmspawn@", ".service", inner))
		return inner;
	if (unwrap(name, "", ".libvirt-qemu", inner) || unwrap(name, "", ".libvirt-ch", inner))
		return without_libvirt_prefix(inner);
	/* Proxmox knows a VM by its number. */
	if (strcmp(parent, "qemu.slice") == 0 && unwrap(name, "", ".scope", inner))
		return inner[strspn(inner, DIGITS)] ? NULL : inner;
	return NULL;
}

bool cgroup_vm_name(const char *parent, const char *name, char vm[static NAME_MAX + 1])
{
	char inner[NAME_MAX + 1] = "";
	const char *found = find_name(parent, name, inner);

	if (found)
		memcpy(vm, found, strlen(found) + 1);
	return found != NULL;
}
