#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "daemon/cli/probe-findings.h"
#include "daemon/log/log.h"
#include "lib/base/file.h"
#include "lib/bpf/meter.h"
#include "lib/count/diagnose.h"
#include "lib/host/cgroup-mount.h"
#include "lib/host/privilege.h"
#include "lib/host/topology.h"
#include "lib/host/tracefs.h"

enum {
	OLDEST_MAJOR = 5,
	OLDEST_MINOR = 4,
	/* A limit that leaves each CPU fewer counters than this is worth a warning. */
	COUNTERS_A_CPU = 32,
};

static void check_kernel(struct probe *probe, const struct privilege *privilege)
{
	struct utsname system = {0};
	char *rest;

	uname(&system);

	const unsigned long major = strtoul(system.release, &rest, 10);
	const unsigned long minor = *rest == '.' ? strtoul(rest + 1, NULL, 10) : 0;
	if (!privilege->has_perf)
		probe_note(probe, "kernel", FINDING_WARNING,
			   "use a kernel with CONFIG_PERF_EVENTS, and let pmcd see /proc/sys",
			   "Linux %s shows no kernel.perf_event_paranoid", system.release);
	else if (major < OLDEST_MAJOR || (major == OLDEST_MAJOR && minor < OLDEST_MINOR))
		probe_note(probe, "kernel", FINDING_WARNING, "use Linux 5.4 or later",
			   "Linux %s is older than pmcd supports", system.release);
	else
		probe_note(probe, "kernel", FINDING_OK, NULL, "Linux %s on %s", system.release,
			   system.machine);
}

/* Gives the CPUs that a group counts by default. */
static void check_cpu(struct probe *probe, struct cpuset *counted)
{
	const struct host *host = probe->host;
	struct cpuset online;

	int r = topology_online(host->kernel, &online);
	if (r >= 0)
		r = topology_select(host->kernel, NULL, counted);
	if (r < 0) {
		probe->out_of_memory |= r == -ENOMEM;
		probe_note(probe, "cpu", FINDING_PROBLEM, "mount sysfs, or correct --path.sysfs",
			   "cannot read the online CPUs from %s: %s", host->kernel->sysfs,
			   strerror(-r));
		return;
	}
	probe_note(probe, "cpu", FINDING_OK, NULL, "%s, %u online, %u isolated, SMT %s%s%s",
		   host->cpu.name[0] ? host->cpu.name : "an unknown model", cpuset_count(&online),
		   cpuset_count(&online) - cpuset_count(counted), host->smt ? "on" : "off",
		   host->cpu.hypervisor[0] ? ", hypervisor " : "", host->cpu.hypervisor);
}

/* The units of one kind, such as a server's dozens of uncore_cha, are named once. */
static void name_pmus(const struct host *host, bool core, struct buffer *out)
{
	const char *previous = "";

	for (size_t i = 0; i < host->n_pmus; i++) {
		const char *name = core ? host->pmus[i].name : host->pmus[i].kind;

		if (host->pmus[i].core != core || strcmp(name, previous) == 0)
			continue;
		buffer_printf(out, "%s%s", out->length > 0 ? ", " : "", name);
		previous = name;
	}
}

/* Returns whether the cores have a PMU. */
static bool check_pmu(struct probe *probe)
{
	CLEANUP(buffer_release) struct buffer cores = {0};
	CLEANUP(buffer_release) struct buffer others = {0};

	name_pmus(probe->host, true, &cores);
	name_pmus(probe->host, false, &others);
	if (!buffer_text(&cores) || !buffer_text(&others)) {
		probe->out_of_memory = true;
		return false;
	}

	const char *rest = others.length > 0 ? others.data : "none";
	if (cores.length > 0)
		probe_note(probe, "pmu", FINDING_OK, NULL, "%s; other event sources: %s",
			   cores.data, rest);
	else
		probe_note(probe, "pmu", FINDING_WARNING,
			   "in a virtual machine, turn on its virtual PMU (QEMU: -cpu host,pmu=on) "
			   "or choose an instance type that has one; on bare metal, look for "
			   "\"PMU\" in dmesg",
			   "no hardware PMU, so no cycles, instructions or IPC; other event "
			   "sources: %s",
			   rest);
	return cores.length > 0;
}

static void check_counters(struct probe *probe)
{
	const struct cpu_counters *counters = &probe->host->cpu.counters;
	const char *watchdog =
		probe->host->nmi_watchdog
			? "the NMI watchdog holds one (kernel.nmi_watchdog=0 frees it)"
			: "the NMI watchdog is off";

	if (counters->general == 0)
		probe_note(probe, "counters", FINDING_OK, NULL,
			   "only the driver knows how many; %s", watchdog);
	else
		probe_note(probe, "counters", FINDING_OK, NULL, "%u general and %u fixed%s; %s",
			   counters->general, counters->fixed,
			   probe->host->hybrid ? " by CPUID, which may differ between cores" : "",
			   watchdog);
}

static void check_privileges(struct probe *probe, const struct privilege *privilege, int cpu)
{
	struct kernel *kernel = probe->host->kernel;
	const struct event_code code = {.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_PAGE_FAULTS};
	const struct counter_place place = {.kind = PLACE_CPU, .cpu = MAX(cpu, 0)};
	struct error detail;
	size_t refused;
	int fd;

	const int r = counter_try(kernel, &code, 1, &place, &fd, &refused);
	if (r < 0) {
		diagnose_open(kernel, r, "page-faults", &place, &detail);
		probe_note_refusal(probe, "privileges", FINDING_PROBLEM, detail.text);
		return;
	}
	counter_close(kernel, &fd, 1);
	probe_note(probe, "privileges", FINDING_OK, NULL,
		   "may count whole CPUs: kernel.perf_event_paranoid is %d%s%s%s",
		   privilege->paranoid, privilege->perfmon ? ", CAP_PERFMON" : "",
		   privilege->bpf ? ", CAP_BPF" : "",
		   privilege->sys_admin ? ", CAP_SYS_ADMIN" : "");
}

static void check_descriptors(struct probe *probe, unsigned n_cpus)
{
	const struct kernel *kernel = probe->host->kernel;
	const unsigned each = counter_descriptor_ceiling(kernel) / MAX(n_cpus, 1U);
	const bool tight = each < COUNTERS_A_CPU;

	probe_note(probe, "descriptors", tight ? FINDING_WARNING : FINDING_OK,
		   tight ? "raise the hard limit (LimitNOFILE, ulimit -Hn)" : NULL,
		   "the limit of %u leaves %u counters for each CPU", kernel->descriptor_limit,
		   each);
}

static void check_tracepoints(struct probe *probe)
{
	CLEANUP(closep) const int fd = tracefs_open_events(probe->host->kernel);

	probe->out_of_memory |= fd == -ENOMEM;
	if (fd >= 0)
		probe_note(probe, "tracepoints", FINDING_OK, NULL, "tracefs can be read");
	else if (fd == -ENOENT)
		probe_note(probe, "tracepoints", FINDING_WARNING,
			   "mount -t tracefs tracefs /sys/kernel/tracing",
			   "tracefs is not mounted");
	else
		probe_note(probe, "tracepoints", FINDING_WARNING,
			   "run as root or grant CAP_DAC_READ_SEARCH", "cannot read tracefs: %s",
			   strerror(-fd));
}

/* Returns the version of the hierarchy, or 0. */
static int check_cgroups(struct probe *probe)
{
	struct cgroup_mounts mounts;
	struct error error;
	const int r = cgroup_mounts_find(probe->host->kernel, &mounts, &error);

	probe->out_of_memory |= r == -ENOMEM;
	if (r < 0) {
		probe_note_refusal(probe, "cgroups", FINDING_WARNING, error.text);
		return 0;
	}
	probe_note(probe, "cgroups", FINDING_OK, NULL, "v%d at %s", mounts.perf.version,
		   mounts.perf.point);
	return mounts.perf.version;
}

#define WITHOUT_BPF "the kernel back end counts, which misses brief threads"

static void load_bpf(struct probe *probe, int cgroup_version)
{
	CLEANUP(buffer_release) struct buffer verifier = {0};
	struct error error;

	if (meter_try(probe->host->kernel, cgroup_version, &verifier, &error) == 0) {
		probe_note(probe, "bpf", FINDING_OK, NULL, "the program loads and attaches");
		return;
	}
	log_debug_lines(buffer_text(&verifier));
	error_format(&error, WITHOUT_BPF ", as %s", error.text);
	probe_note_refusal(probe, "bpf", FINDING_WARNING, error.text);
}

static void check_bpf(struct probe *probe, const struct privilege *privilege, int cgroup_version)
{
	char path[PATH_MAX];

	if (path_format(path, "%s/kernel/btf/vmlinux", probe->host->kernel->sysfs) < 0 ||
	    access(path, F_OK) < 0)
		probe_note(probe, "bpf", FINDING_WARNING, "use a kernel with CONFIG_DEBUG_INFO_BTF",
			   "the kernel has no BTF, so " WITHOUT_BPF);
	else if (!privilege->sys_admin && !(privilege->bpf && privilege->perfmon))
		probe_note(probe, "bpf", FINDING_WARNING, "grant CAP_BPF and CAP_PERFMON",
			   "may not load programs, so " WITHOUT_BPF);
	else
		load_bpf(probe, cgroup_version);
}

void probe_host(struct probe *probe)
{
	struct privilege privilege;
	struct cpuset counted = {0};

	privilege_read(probe->host->kernel, &privilege);
	check_kernel(probe, &privilege);
	check_cpu(probe, &counted);
	if (check_pmu(probe))
		check_counters(probe);
	check_privileges(probe, &privilege, cpuset_next(&counted, -1));
	check_descriptors(probe, cpuset_count(&counted));
	check_tracepoints(probe);
	check_bpf(probe, &privilege, check_cgroups(probe));
}
