#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "lib/events/finding.h"
#include "lib/events/sources/builtin.h"
#include "lib/events/sources/libpfm.h"
#include "lib/events/sources/tracepoint.h"
#include "lib/events/syntax/generic-names.h"
#include "lib/host/tracefs.h"

enum {
	MAX_SLIP = 2, /* letters added, lost, changed or swapped */
};

/* No CPU has an event of these names, so no other source is loaded for them. */
static const char usual_systems[] =
	"block,btrfs,cgroup,compaction,exceptions,ext4,filemap,huge_memory,io_uring,ipi,irq,"
	"irq_vectors,jbd2,kmem,kvm,migrate,napi,net,nfs,nvme,oom,power,raw_syscalls,rcu,sched,scsi,"
	"signal,skb,sock,syscalls,task,tcp,timer,tlb,udp,vmscan,workqueue,writeback,xdp,xfs";

/* Some kernels lack these and have a name that is nearly the same, such as statx for stat. */
static const char optional_calls[] =
	"creat,dup2,epoll_create,epoll_wait,epoll_pwait2,eventfd,faccessat2,fchmodat2,fork,vfork,"
	"chmod,chown,lchown,getdents,getpgrp,inotify_init,link,mkdir,mknod,newlstat,newstat,lstat,"
	"stat,statx,open,openat2,pipe,poll,readlink,rename,renameat,rmdir,select,signalfd,symlink,"
	"time,unlink,utime,utimes,clone3,mlock2,preadv2,pwritev2,mseal,access";
static const char optional_tracepoints[] =
	"sched:sched_stat_wait,sched:sched_stat_iowait,sched:sched_stat_sleep,"
	"sched:sched_stat_blocked,kvm:kvm_pio,kvm:kvm_msr,kvm:kvm_cr,kmem:kmalloc_node,"
	"ipi:ipi_send_cpu,block:block_io_start,block:block_io_done";

/* tracefs's events directory, which the catalog owns, or a negative errno. */
static int catalog_tracefs(struct catalog *catalog)
{
	if (!catalog->tracefs_tried) {
		const int fd = tracefs_open_events(catalog->host->kernel);

		catalog->tracefs = fd;
		catalog->tracefs_tried = fd >= 0 || fd == -ENOENT || fd == -EACCES;
	}
	return catalog->tracefs;
}

static int read_id(struct catalog *catalog, char *name, size_t colon, uint64_t *ret)
{
	name[colon] = '\0';

	const int r = tracefs_read_id(catalog->tracefs, name, name + colon + 1, ret);
	if (r != -ENOENT)
		return r;
	name[colon] = ':';
	for (char *at = name; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	name[colon] = '\0';
	return tracefs_read_id(catalog->tracefs, name, name + colon + 1, ret);
}

static int explain(const struct lookup *lookup, int code, struct finding *finding)
{
	const char *sysfs = lookup->host->kernel->sysfs;

	if (code == -EACCES || code == -EPERM)
		return finding_refuse(
			lookup, finding, REASON_PERMISSION,
			"cannot read tracepoint ids in %s/kernel/tracing; run as root "
			"or grant CAP_DAC_READ_SEARCH",
			sysfs);
	if (code != -ENOENT)
		return read_failure(lookup->error, code, "tracefs");
	if (lookup->catalog->tracefs < 0)
		return finding_refuse(lookup, finding, REASON_UNSUPPORTED,
				      "tracepoints need tracefs, which is not mounted; run "
				      "`mount -t tracefs tracefs %s/kernel/tracing` as root",
				      sysfs);
	return finding_refuse(lookup, finding, REASON_UNKNOWN,
			      "this kernel has no such tracepoint; it may be configured out, or "
			      "belong to a module that is not loaded");
}

/* Whether a name that cannot be checked against tracefs is likely to be there. */
static int looks_like_one(const char *name, size_t colon)
{
	struct nearest nearest = {.wanted = name};

	if (strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") != colon ||
	    builtin_known_anywhere(name, &nearest))
		return 0;

	const int known = libpfm_known_anywhere(name, NULL);
	return known < 0 ? known : !known;
}

/*
 * Linux tests :u against the registers that a tracepoint is given. Those are the user's only for
 * system calls and for probes in a program. Returns 1, 0 or -ENOMEM.
 */
static int fires_in_user_mode(const struct catalog *catalog, const char *name, size_t colon)
{
	CLEANUP(buffer_release) struct buffer probes = {0};
	char probe[SPELLING_MAX_LENGTH + 4];

	if (names_include("syscalls", name, colon))
		return 1;
	if (names_include(usual_systems, name, colon))
		return 0;
	snprintf(probe, sizeof(probe), ":%.*s/%s ", (int)colon, name, name + colon + 1);

	const int r = tracefs_read(catalog->tracefs, "../uprobe_events", &probes);
	return r == -ENOMEM ? r : r == 0 && strcasestr(probes.data, probe);
}

static int check_user_mode(const struct lookup *lookup, size_t colon, bool exists)
{
	const char *name = lookup->spelling->name;

	if (!modifiers_user_only(&lookup->spelling->modifiers) ||
	    (!exists && !names_include(usual_systems, name, colon)))
		return 0;

	const int r = fires_in_user_mode(lookup->catalog, name, colon);
	if (r != 0)
		return r < 0 ? error_no_memory(lookup->error) : 0;
	return error_set(lookup->error, -EINVAL,
			 ":u is refused on this tracepoint: it fires in the kernel, so the count "
			 "would be zero");
}

/* A module's tracepoints are named after their system, as nfsd:nfsd_read_start is. */
static bool is_named_after_system(const char *name, size_t colon)
{
	return strncmp(name, name + colon + 1, MIN(colon, 3U)) == 0 || text_after(name, "probe");
}

int find_tracepoint(const struct lookup *lookup, bool last_resort, struct finding *ret)
{
	const struct spelling *spelling = lookup->spelling;
	char name[SPELLING_MAX_LENGTH + 1];
	uint64_t id = 0;

	if (!spelling->qualifier || strchr(spelling->name, ':') + 1 != spelling->qualifier ||
	    strpbrk(spelling->qualifier, ":="))
		return 0;

	const size_t colon = strcspn(spelling->name, ":");
	int code = catalog_tracefs(lookup->catalog);
	const bool checkable = code >= 0;
	if (checkable)
		code = read_id(lookup->catalog,
			       memcpy(name, spelling->name, strlen(spelling->name) + 1), colon,
			       &id);

	int is_one = code == 0 || names_include(usual_systems, spelling->name, colon) ||
		     is_wildcard(spelling->name);
	if (!is_one && code != -ENOENT && code != -EACCES)
		return read_failure(lookup->error, code, "tracefs");
	if (!is_one && last_resort &&
	    (!checkable || code == -EACCES || is_named_after_system(spelling->name, colon)))
		is_one = looks_like_one(spelling->name, colon);
	if (is_one <= 0)
		return is_one < 0 ? error_no_memory(lookup->error) : 0;

	const int r = check_user_mode(lookup, colon, code == 0);
	if (r < 0)
		return r;
	if (code < 0)
		return explain(lookup, code, ret);
	finding_add(ret, VIA_TRACEPOINT, PERF_TYPE_TRACEPOINT, id);
	return 0;
}

static int list_tracepoint(const char *name, void *data)
{
	const struct listing *listing = data;
	const struct catalog_entry entry = {
		.name = name,
		.source = "tracepoint",
		.pmu = "tracepoint",
		.description = "A kernel tracepoint",
		.class = EVENT_SOFTWARE,
	};

	return listing->visit(&entry, listing->data);
}

int list_tracepoints(struct catalog *catalog, catalog_visitor *visit, void *data,
		     UNUSED struct error *error)
{
	/* This kernel's tracepoints say nothing of a described machine. */
	if (catalog->host->described || catalog_tracefs(catalog) < 0)
		return 0;
	return tracefs_each(catalog->tracefs, list_tracepoint,
			    &(struct listing){catalog, visit, data, NULL});
}

int tracepoints_each(struct catalog *catalog, int (*visit)(const char *name, void *data),
		     void *data)
{
	return catalog_tracefs(catalog) < 0 ? 0 : tracefs_each(catalog->tracefs, visit, data);
}

static bool is_optional(const char *name)
{
	const char *call =
		text_after(name, "syscalls:sys_enter_") ?: text_after(name, "syscalls:sys_exit_");

	return call ? names_include(optional_calls, call, strlen(call))
		    : names_include(optional_tracepoints, name, strlen(name));
}

/* Kernels differ in their tracepoints, so only a slip of the finger makes a missing one a typo. */
int tracepoint_is_known(struct catalog *catalog, UNUSED const struct spelling *spelling,
			struct nearest *nearest)
{
	const char *name = nearest->wanted;
	const size_t colon = strcspn(name, ":");
	struct nearest own = {.wanted = name};

	if (!name[colon] || strchr(name + colon + 1, ':'))
		return 0;
	if (is_wildcard(name) || is_optional(name))
		return 1;

	const int r = tracepoints_each(catalog, offer_name, &own);
	if (r != 0)
		return r;
	if (own.name[0] && own.distance <= MAX_SLIP) {
		nearest_offer(nearest, own.name);
		return 0;
	}
	if (names_include(usual_systems, name, colon) || is_named_after_system(name, colon))
		return looks_like_one(name, colon);
	nearest_offer(nearest, own.name);
	return 0;
}
