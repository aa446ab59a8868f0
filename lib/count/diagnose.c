#include "lib/count/diagnose.h"

#include <stdio.h>
#include <string.h>

#include "lib/host/privilege.h"

static const struct {
	int code;
	enum reason reason;
	const char *sentence;
} refusals[] = {
	{ENOENT, REASON_UNSUPPORTED,
	 "the PMU driver does not offer it here; `pmcd list` shows what this CPU has, and a "
	 "virtual "
	 "machine needs its PMU turned on"},
	{ENOSYS, REASON_NO_PMU,
	 "there is no perf_event_open call here; use a kernel with CONFIG_PERF_EVENTS, outside any "
	 "sandbox that hides the call"},
	{EOPNOTSUPP, REASON_UNSUPPORTED,
	 "the hardware lacks a feature that it needs, such as precise sampling, branch records or "
	 "counting one mode alone; drop the modifier, or leave the event out with `when`"},
	{EINVAL, REASON_UNSUPPORTED,
	 "the PMU driver rejects its code or its group; compare `pmcd encode` with the PMU's "
	 "format "
	 "directory in sysfs"},
	{ENODEV, REASON_UNSUPPORTED,
	 "the CPU is offline or lacks the feature; check `cpus` against "
	 "/sys/devices/system/cpu/online"},
	{EBADF, REASON_UNSUPPORTED,
	 "the directory is not a cgroup of the perf_event hierarchy; check the cgroup mounts"},
	{ESRCH, REASON_UNSUPPORTED, "the task has ended"},
	{EBUSY, REASON_LIMIT,
	 "another program holds the PMU exclusively; stop that profiler or hypervisor feature"},
	{E2BIG, REASON_LIMIT, "the kernel group is too large to read; split the group"},
	{ENOSPC, REASON_LIMIT, "the hardware has no slot left for it; count fewer such events"},
	{ENOBUFS, REASON_LIMIT,
	 "no locked memory is left for its ring of samples; raise kernel.perf_event_mlock_kb or "
	 "the memlock limit (LimitMEMLOCK)"},
	{ENFILE, REASON_LIMIT, "the system's table of open files is full; raise fs.file-max"},
	{ENOMEM, REASON_LIMIT,
	 "the kernel is out of memory; raise the service's memory limit, or count less"},
};

static const char *held_capabilities(const struct privilege *privilege)
{
	if (privilege->perfmon)
		return privilege->sys_admin ? "CAP_PERFMON and CAP_SYS_ADMIN" : "CAP_PERFMON";
	return privilege->sys_admin ? "CAP_SYS_ADMIN" : "neither CAP_PERFMON nor CAP_SYS_ADMIN";
}

static const char *permission_remedy(const struct privilege *privilege, int code,
				     const struct counter_place *place)
{
	const bool capable = privilege->sys_admin || privilege->perfmon;

	if (code == -EPERM)
		return "a seccomp filter or kernel lockdown blocks it; allow perf_event_open in "
		       "the "
		       "container's profile or the unit's SystemCallFilter";
	if (privilege->paranoid > 2 && !privilege->sys_admin)
		return "above level 2, the kernel patch of Debian and Ubuntu accepts only "
		       "CAP_SYS_ADMIN; grant that, or grant CAP_PERFMON and set "
		       "kernel.perf_event_paranoid=2, which also lets every user count their own "
		       "processes";
	if (capable && privilege->lacks_ptrace && place->kind == PLACE_TASK && place->tid != 0)
		return "before Linux 5.9, another user's threads also need CAP_SYS_PTRACE; add it "
		       "to "
		       "the unit's AmbientCapabilities and CapabilityBoundingSet";
	if (capable)
		return "a security module refuses it, or the capability is only that of a user "
		       "namespace; allow perf events in the SELinux or AppArmor policy, and run in "
		       "the host's user namespace";
	if (place->kind == PLACE_TASK)
		return "run as root or grant CAP_PERFMON; without it only your own processes can "
		       "be counted, in user mode (:u)";
	return "run as root or grant CAP_PERFMON";
}

static void describe_place(const struct counter_place *place, char *out, size_t size)
{
	if (place->kind == PLACE_CPU)
		snprintf(out, size, "on CPU %d", place->cpu);
	else if (place->kind == PLACE_CGROUP)
		snprintf(out, size, "for a cgroup on CPU %d", place->cpu);
	else if (place->tid == 0)
		snprintf(out, size, "for a thread");
	else
		snprintf(out, size, "for thread %d", (int)place->tid);
}

static enum reason explain(struct kernel *kernel, int code, const struct counter_place *place,
			   struct error *cause)
{
	if (code == -EACCES || code == -EPERM) {
		struct privilege privilege;

		privilege_read(kernel, &privilege);
		return error_set(cause, REASON_PERMISSION,
				 "%s (kernel.perf_event_paranoid is %d, and pmcd holds %s): %s",
				 code == -EPERM ? "not permitted" : "permission denied",
				 privilege.paranoid, held_capabilities(&privilege),
				 permission_remedy(&privilege, code, place));
	}
	if (code == -EMFILE)
		return error_set(
			cause, REASON_LIMIT,
			"the limit of %u descriptors is reached, of which %u are kept for "
			"HTTP; raise the hard limit (LimitNOFILE, ulimit -Hn), or count less",
			kernel->descriptor_limit, counter_descriptor_reserve(kernel));
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
		if (refusals[i].code == -code)
			return error_set(cause, refusals[i].reason, "%s", refusals[i].sentence);
	return error_set(cause, REASON_UNSUPPORTED, "the kernel says \"%s\"; see `pmcd probe`",
			 strerror(-code));
}

enum reason diagnose_open(struct kernel *kernel, int code, const char *event,
			  const struct counter_place *place, struct error *detail)
{
	struct error cause;
	char where[48];
	const enum reason reason = explain(kernel, code, place, &cause);

	describe_place(place, where, sizeof(where));
	return error_set(detail, reason, "cannot count %s %s: %s", event, where, cause.text);
}

const char *diagnose_starved(bool nmi_watchdog, bool of_task)
{
#define NO_TIME "its kernel group is open but gets no time on the PMU; "
	if (of_task)
		return NO_TIME "a task gets only the counters that the events of its CPU leave, "
			       "the NMI watchdog among them; count less for whole CPUs, or set "
			       "`pinned: true` on this group";
	return nmi_watchdog ? NO_TIME "the NMI watchdog holds a counter (kernel.nmi_watchdog=0 "
				      "frees it), or some are pinned; free them, or count less"
			    : NO_TIME "pinned events or a hypervisor hold the counters (the NMI "
				      "watchdog is off); free them, or count less";
}
