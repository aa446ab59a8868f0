#include "daemon/plan/scheduler.h"

#include <string.h>

#include "lib/base/file.h"
#include "lib/count/scheduler-event.h"
#include "lib/count/scheduler-files.h"

static bool kernel_keeps_waits(const struct draft *draft)
{
	const struct host *host = draft->planner->plan->host;
	char path[PATH_MAX];
	uint64_t wait;

	if (host->described || draft->planner->options->untried)
		return true;

	const int r = path_format(path, "%s/self/schedstat", host->kernel->procfs)
			      ?: read_runqueue_wait(path, &wait);
	return r == 0 || is_shortage(r);
}

const char *scheduler_mismatch(const struct draft *draft, const struct event_code *code)
{
	const struct config_group *config = draft->config;
	const bool is_cgroup = config->scope->place == PLACE_CGROUP;

	if (!is_scheduler_event(code))
		return NULL;
	if (code->config != SCHEDULER_WAIT && !is_cgroup)
		return "is known only for a cgroup; count it in a group with `scope: cgroup`";
	if (config->scope->place == PLACE_CPU || config->command)
		return "is known only in the scopes thread, pool, process and cgroup, and not for "
		       "a command";
	if (code->config == SCHEDULER_THROTTLED)
		return config->cpus ? "is known only for all CPUs together; leave out `cpus`"
				    : NULL;
	if (is_cgroup && config->backend != BACKEND_BPF)
		return "is in no file of a cgroup, so it needs back end bpf; `pmcd probe` says "
		       "what that lacks";
	if (code->config == SCHEDULER_WAIT && !kernel_keeps_waits(draft))
		return "is not kept by this kernel; use one with CONFIG_SCHED_INFO, and before "
		       "Linux 5.14 boot it without nodelayacct";
	return NULL;
}

const char *scheduler_reader(const struct event_code *code)
{
	if (!is_scheduler_event(code))
		return "software";
	return code->config == SCHEDULER_THROTTLED ? "cpu.stat" : "scheduler";
}

bool scheduler_is_read_from_file(const struct draft *draft, const struct event_code *code)
{
	return is_scheduler_event(code) &&
	       (code->config == SCHEDULER_THROTTLED || draft->config->backend != BACKEND_BPF);
}

int scheduler_name_count(const struct draft *draft, struct draft_count *count)
{
	struct plan_count *planned = count->planned;
	const char *by = text_after(planned->stem, "preempted_by_");

	if (!by || !count->event_stem || strcmp(count->event_stem, planned->stem) != 0)
		return 0;
	planned->by = by;
	return draft_family(
		draft, "preempted", NULL, FAMILY_COUNTER,
		"Times that a task lost its CPU though it could have gone on, by who took it.",
		&planned->family);
}
