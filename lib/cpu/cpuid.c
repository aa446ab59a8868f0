#include "lib/cpu/cpuid.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/cpu/features.h"
#include "lib/cpu/products.h"

#define LEAF_COUNTERS 0xaU
#define LEAF_HYPERVISOR 0x40000000U
#define LEAF_EXTENDED 0x80000000U
#define LEAF_AMD_FEATURES 0x80000001U
#define LEAF_AMD_COUNTERS 0x80000022U
#define SIGNATURE_LENGTH 12
#define MIDR_STEPPING UINT64_C(0x00f0000f)

static const struct {
	char name[16];
	enum cpu_vendor vendor;
} vendors[] = {
	{"GenuineIntel", VENDOR_INTEL},
	{"AuthenticAMD", VENDOR_AMD},
	{"HygonGenuine", VENDOR_AMD},
	{"CentaurHauls", VENDOR_OTHER},
};

static unsigned bits(uint64_t value, unsigned low, unsigned width)
{
	return (unsigned)(value >> low & ((UINT64_C(1) << width) - 1));
}

/* A hypervisor chooses these twelve bytes, so only letters and digits are kept. */
static void read_signature(uint32_t first, uint32_t second, uint32_t third, char *out)
{
	const uint32_t words[] = {first, second, third};

	for (unsigned i = 0; i < SIGNATURE_LENGTH; i++) {
		const unsigned byte = bits(words[i / 4], i % 4 * 8, 8);

		if (byte < 0x80 && isalnum((int)byte))
			*out++ = (char)byte;
	}
	*out = '\0';
}

static bool set_vendor(struct cpu_identity *identity, const char *name, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(vendors); i++) {
		if (length != SIGNATURE_LENGTH || strncasecmp(name, vendors[i].name, length) != 0)
			continue;
		identity->vendor = vendors[i].vendor;
		memcpy(identity->vendor_name, vendors[i].name, sizeof(identity->vendor_name));
		return true;
	}
	return false;
}

static void set_x86_name(struct cpu_identity *identity)
{
	snprintf(identity->name, sizeof(identity->name), "%s-%u-%X-%X", identity->vendor_name,
		 identity->family, identity->model, identity->stepping);
}

static void set_midr(struct cpu_identity *identity, uint64_t midr)
{
	identity->vendor = VENDOR_ARM;
	strcpy(identity->vendor_name, "ARM");
	identity->midr = midr;
	identity->family = bits(midr, 24, 8);
	identity->model = bits(midr, 4, 12);
	identity->stepping = bits(midr, 20, 4) << 4 | bits(midr, 0, 4);
	snprintf(identity->name, sizeof(identity->name), "0x%016" PRIx64, midr);
	cpu_model_counters(identity, &identity->counters);
}

static void set_intel_counters(struct cpu_identity *identity, const struct cpuid_leaf *leaf)
{
	struct cpu_counters *counters = &identity->counters;
	const unsigned version = bits(leaf->eax, 0, 8);

	*counters = (struct cpu_counters){.version = version};
	if (version == 0) {
		if (cpu_has(identity, CPU_BEFORE_ARCHITECTURAL))
			cpu_model_counters(identity, counters);
		return;
	}
	counters->general = bits(leaf->eax, 8, 8);
	counters->general_width = bits(leaf->eax, 16, 8);
	counters->architectural = bits(~leaf->ebx, 0, MIN(bits(leaf->eax, 24, 8), 32U));
	if (version < 2)
		return;

	counters->fixed = bits(leaf->edx, 0, 5);
	counters->fixed_width = bits(leaf->edx, 5, 8);
	if (version >= 5) {
		counters->fixed_extra = leaf->ecx >> counters->fixed << counters->fixed;
		counters->any_deprecated = bits(leaf->edx, 15, 1);
	}
	/* Some Core 2 parts deny their fixed counters. A hypervisor that does so means it. */
	if (version == 2 && counters->fixed == 0 && !identity->hypervisor[0]) {
		counters->fixed = 3;
		counters->fixed_width = 40;
	}
}

/* A leaf past the end of its range answers with another leaf's data, so it reads as 0 here. */
static struct cpuid_leaf read_leaf(struct kernel *kernel, uint32_t number)
{
	struct cpuid_leaf leaf = {0};

	if (!kernel->cpuid(kernel, number & LEAF_EXTENDED, 0, &leaf) || leaf.eax < number ||
	    !kernel->cpuid(kernel, number, 0, &leaf))
		return (struct cpuid_leaf){0};
	return leaf;
}

static void identify_amd_counters(struct kernel *kernel, struct cpu_counters *counters)
{
	const struct cpuid_leaf leaf = read_leaf(kernel, LEAF_AMD_COUNTERS);

	counters->general_width = 48;
	if (bits(leaf.eax, 0, 1))
		counters->general = bits(leaf.ebx, 0, 4);
	else
		counters->general = bits(read_leaf(kernel, LEAF_AMD_FEATURES).ecx, 23, 1) ? 6 : 4;
}

static void identify_hypervisor(struct kernel *kernel, struct cpu_identity *identity)
{
	static const char names[][2][16] = {
		{"KVMKVMKVM", "kvm"},         {"LinuxKVMHv", "kvm"},
		{"TCGTCGTCGTCG", "qemu"},     {"VMwareVMware", "vmware"},
		{"MicrosoftHv", "microsoft"}, {"XenVMMXenVMM", "xen"},
		{"bhyvebhyve", "bhyve"},      {"VBoxVBoxVBox", "virtualbox"},
	};
	struct cpuid_leaf leaf = {0};
	char signature[16];
	const char *name = signature;

	kernel->cpuid(kernel, LEAF_HYPERVISOR, 0, &leaf);
	read_signature(leaf.ebx, leaf.ecx, leaf.edx, signature);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strcmp(signature, names[i][0]) == 0)
			name = names[i][1];
	snprintf(identity->hypervisor, sizeof(identity->hypervisor), "%s", *name ? name : "other");
}

static void identify_x86(struct kernel *kernel, const struct cpuid_leaf *first,
			 struct cpu_identity *identity)
{
	const struct cpuid_leaf features = read_leaf(kernel, 1);
	const unsigned family = bits(features.eax, 8, 4);

	read_signature(first->ebx, first->edx, first->ecx, identity->vendor_name);
	set_vendor(identity, identity->vendor_name, strlen(identity->vendor_name));
	identity->family = family + (family == 15 ? bits(features.eax, 20, 8) : 0);
	identity->model = bits(features.eax, 4, 4);
	if (family >= 6)
		identity->model |= bits(features.eax, 16, 4) << 4;
	identity->stepping = bits(features.eax, 0, 4);
	set_x86_name(identity);
	if (bits(features.ecx, 31, 1))
		identify_hypervisor(kernel, identity);

	if (identity->vendor == VENDOR_INTEL) {
		const struct cpuid_leaf counters = read_leaf(kernel, LEAF_COUNTERS);

		set_intel_counters(identity, &counters);
	} else if (identity->vendor == VENDOR_AMD) {
		identify_amd_counters(kernel, &identity->counters);
	}
}

/* Arm has no register for this, so only a guest whose firmware says so is known as one. */
static void identify_arm_hypervisor(const struct kernel *kernel, struct cpu_identity *identity)
{
	static const struct {
		char file[40];
		char start[24];
		char name[16];
	} signs[] = {
		{"hypervisor/type", "xen", "xen"},
		{"class/dmi/id/product_name", "KVM", "kvm"},
		{"class/dmi/id/product_name", "QEMU", "qemu"},
		{"class/dmi/id/product_name", "VMware", "vmware"},
		{"class/dmi/id/product_name", "Virtual Machine", "microsoft"},
		{"firmware/devicetree/base/compatible", "linux,dummy-virt", "qemu"},
	};
	char text[256];

	for (size_t i = 0; i < ARRAY_SIZE(signs) && !identity->hypervisor[0]; i++)
		if (file_read_line(text, sizeof(text), "%s/%s", kernel->sysfs, signs[i].file) > 0 &&
		    text_after(text, signs[i].start))
			memcpy(identity->hypervisor, signs[i].name, sizeof(identity->hypervisor));
}

static void identify_arm(const struct kernel *kernel, struct cpu_identity *identity)
{
	char text[4096];
	unsigned long cpu = 0;
	uint64_t midr;

	/* An offline CPU has no registers to show. */
	if (file_read_line(text, sizeof(text), "%s/devices/system/cpu/online", kernel->sysfs) > 0)
		cpu = strtoul(text, NULL, 10);
	if (file_read_line(text, sizeof(text),
			   "%s/devices/system/cpu/cpu%lu/regs/identification/midr_el1",
			   kernel->sysfs, cpu) > 0 &&
	    text_to_u64(text, &midr) == 0)
		set_midr(identity, midr);
	identify_arm_hypervisor(kernel, identity);
}

void cpu_identify(struct kernel *kernel, struct cpu_identity *ret)
{
	struct cpuid_leaf first = {0};

	*ret = (struct cpu_identity){0};
	if (kernel->cpuid(kernel, 0, 0, &first))
		identify_x86(kernel, &first, ret);
	else
		identify_arm(kernel, ret);
}

/* Reads the number that follows `separator`, and moves past it. */
static bool take_number(const char **text, const char *separator, int base, uint32_t limit,
			uint32_t *ret)
{
	const char *digits = text_after(*text, separator);
	char *end;

	if (!digits || !isxdigit((unsigned char)*digits))
		return false;

	const unsigned long long value = strtoull(digits, &end, base);
	if (end == digits || value > limit)
		return false;
	*text = end;
	*ret = (uint32_t)value;
	return true;
}

static bool parse_model(const char *text, struct cpu_identity *identity)
{
	const size_t vendor_length = strcspn(text, "-");
	uint32_t midr;

	if (strncasecmp(text, "0x", 2) == 0) {
		if (!take_number(&text, "", 16, UINT32_MAX, &midr) || *text)
			return false;
		set_midr(identity, midr);
		return true;
	}
	if (!set_vendor(identity, text, vendor_length))
		return false;
	text += vendor_length;
	if (!take_number(&text, "-", 10, 15 + 255, &identity->family) ||
	    !take_number(&text, "-", 16, 255, &identity->model) ||
	    (*text && !take_number(&text, "-", 16, 15, &identity->stepping)) || *text)
		return false;
	set_x86_name(identity);
	cpu_model_counters(identity, &identity->counters);
	return true;
}

static bool parse_leaf(const char *text, struct cpuid_leaf *leaf)
{
	return take_number(&text, "", 16, UINT32_MAX, &leaf->eax) &&
	       take_number(&text, ",", 16, UINT32_MAX, &leaf->ebx) &&
	       take_number(&text, ",", 16, UINT32_MAX, &leaf->edx) && !*text;
}

static int refuse_model(const char *model, struct error *error)
{
	struct nearest nearest = {.wanted = model};
	char shown[80];

	text_printable(model, shown, sizeof(shown));
	cpu_products_offer(&nearest);
	if (nearest.name[0])
		return error_set(error, -EINVAL, "'%s' is no CPU model; did you mean '%s'?", shown,
				 nearest.name);
	return error_set(
		error, -EINVAL,
		"'%s' is no CPU model: write a name from `pmcd list models`, or "
		"VENDOR-FAMILY-MODEL[-STEPPING] with the family in decimal and the rest in "
		"hex, as in GenuineIntel-6-1A, or an Arm MIDR such as 0x410fd0c0",
		shown);
}

int cpu_describe(const char *model, const char *leaf_0a, struct cpu_identity *identity,
		 struct error *error)
{
	struct cpu_identity described = model ? (struct cpu_identity){0} : *identity;
	const struct cpu_product *product = model ? cpu_product_find(model) : NULL;
	struct cpuid_leaf leaf = {0};
	char shown[80];

	if (model && !parse_model(product ? product->model : model, &described))
		return refuse_model(model, error);
	if (leaf_0a) {
		if (!parse_leaf(leaf_0a, &leaf))
			return error_set(error, -EINVAL,
					 "'%s' is no CPUID leaf 0xA: write EAX,EBX,EDX in hex, as "
					 "in 0x07300403,0x0,0x603",
					 text_printable(leaf_0a, shown, sizeof(shown)));
		if (described.vendor != VENDOR_INTEL)
			return error_set(error, -EINVAL,
					 "CPUID leaf 0xA describes Intel CPUs, and %s is none",
					 described.name);
		described.hypervisor[0] = '\0';
		set_intel_counters(&described, &leaf);
	}
	*identity = described;
	return 0;
}

static bool matches_glob(const struct cpu_identity *identity, const char *glob)
{
	const char *tag = text_after(glob, "tag:");
	char model[sizeof(identity->name)];

	if (tag)
		return cpu_has_tag(identity, tag);
	if (identity->vendor == VENDOR_ARM)
		snprintf(model, sizeof(model), "0x%016" PRIx64, identity->midr & ~MIDR_STEPPING);
	else
		snprintf(model, sizeof(model), "%s-%u-%X", identity->vendor_name, identity->family,
			 identity->model);
	if (fnmatch(glob, identity->name, FNM_CASEFOLD) == 0 ||
	    fnmatch(glob, model, FNM_CASEFOLD) == 0)
		return true;

	/* The other way that people write it: 0x410fd0c0, GenuineIntel-6-0F. */
	if (identity->vendor == VENDOR_ARM)
		snprintf(model, sizeof(model), "0x%08" PRIx64, identity->midr & ~MIDR_STEPPING);
	else
		snprintf(model, sizeof(model), "%s-%u-%02X", identity->vendor_name,
			 identity->family, identity->model);
	return fnmatch(glob, model, FNM_CASEFOLD) == 0;
}

bool cpu_matches(const struct cpu_identity *identity, const char *text)
{
	const struct cpu_product *product = cpu_product_find(text);
	char glob[PRODUCT_WORD_SIZE];

	if (!product)
		return matches_glob(identity, text);
	for (const char *globs = product->globs; cpu_product_next_word(&globs, glob);)
		if (matches_glob(identity, glob))
			return true;
	return false;
}

bool cpu_could_match(const char *text)
{
	return cpu_product_find(text) || strpbrk(text, "*?[") || text_after(text, "tag:") ||
	       strncasecmp(text, "0x", 2) == 0 ||
	       set_vendor(&(struct cpu_identity){0}, text, strcspn(text, "-"));
}
