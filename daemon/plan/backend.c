#include "daemon/plan/backend.h"

#include <sys/stat.h>

#include "daemon/log/log.h"
#include "lib/base/file.h"
#include "lib/bpf/meter.h"
#include "lib/host/privilege.h"

/* The inode of the host's pid namespace, which is the same on every Linux. */
#define HOST_PID_NAMESPACE 0xEFFFFFFCU

enum {
	/* The program reads every counter at every switch. */
	MOST_AUTOMATIC_COUNTS = 96,
};

static int check_privilege(struct kernel *kernel, struct error *error)
{
	struct privilege privilege;

	privilege_read(kernel, &privilege);
	if (privilege.sys_admin || (privilege.bpf && privilege.perfmon))
		return 0;
	return error_set(error, -EPERM, "it needs CAP_BPF and CAP_PERFMON; grant both");
}

static int check_pid_namespace(const struct kernel *kernel, struct error *error)
{
	char path[PATH_MAX];
	struct stat link;

	if (path_format(path, "%s/self/ns/pid", kernel->procfs) == 0 && stat(path, &link) == 0 &&
	    link.st_ino == HOST_PID_NAMESPACE)
		return 0;
	return error_set(error, -EXDEV,
			 "it knows tasks by their ids on the host; run pmcd in the host's pid "
			 "namespace (hostPID: true, or --pid=host)");
}

/* A load is slow, so it is tried once a plan, and never again once it has worked. */
static int try_program(struct planner *planner, struct error *error)
{
	static _Atomic(const struct bpf_calls *) proven;
	struct kernel *kernel = planner->plan->host->kernel;
	CLEANUP(buffer_release) struct buffer verifier = {0};

	if (kernel->bpf && proven == kernel->bpf && planner->bpf_refusal == 0)
		return 0;
	if (planner->bpf_refusal == 0)
		planner->bpf_refusal = meter_try(kernel, 2, &verifier, &planner->bpf_cause);
	if (planner->bpf_refusal == 0)
		proven = kernel->bpf;
	else
		log_debug_lines(buffer_text(&verifier));
	*error = planner->bpf_cause;
	return planner->bpf_refusal;
}

static int check_bpf(const struct draft *draft, size_t n_counts, struct error *error)
{
	struct planner *planner = draft->planner;
	const struct host *host = planner->plan->host;

	if (draft->config->backend == BACKEND_AUTO && n_counts > MOST_AUTOMATIC_COUNTS)
		return error_set(
			error, -E2BIG,
			"it would read more than %d events at each switch; split the group",
			MOST_AUTOMATIC_COUNTS);
	if (host->kernel->bpf && (host->described || planner->options->untried))
		return 0;
	return (host->kernel->bpf ? check_privilege(host->kernel, error) : 0)
		?: (host->kernel->bpf && draft->config->scope->place == PLACE_TASK
			    ? check_pid_namespace(host->kernel, error)
			    : 0)
		?: try_program(planner, error);
}

static int set_backend(struct draft *draft, enum backend backend, const char *note)
{
	struct config_group *config =
		arena_copy(&draft->planner->plan->arena, draft->config, 1, sizeof(*config));

	if (!config)
		return -ENOMEM;
	config->backend = backend;
	draft->config = draft->planned->config = config;
	draft->planned->backend.note = note;
	return 0;
}

int draft_choose_backend(struct draft *draft, size_t n_counts)
{
	struct plan_backend *backend = &draft->planned->backend;
	struct arena *arena = &draft->planner->plan->arena;
	struct error cause;

	if (draft->config->scope->place == PLACE_CPU)
		return 0;
	if (draft->config->command)
		return set_backend(draft, BACKEND_KERNEL, NULL);
	if (draft->config->backend == BACKEND_KERNEL)
		return set_backend(draft, BACKEND_KERNEL, "back end kernel, as configured");
	backend->is_automatic = draft->config->backend == BACKEND_AUTO;

	const int r = check_bpf(draft, n_counts, &cause);
	if (r == 0)
		return set_backend(draft, BACKEND_BPF,
				   backend->is_automatic ? "back end bpf, as its program loads here"
							 : "back end bpf, as configured");
	backend->failure = plan_reason_for_no_bpf(r);
	backend->cause = arena_strdup(arena, cause.text);

	const char *note =
		arena_printf(arena, "back end kernel, as bpf cannot be used: %s", cause.text);
	if (r == -ENOMEM || !backend->cause || !note)
		return -ENOMEM;
	return backend->is_automatic ? set_backend(draft, BACKEND_KERNEL, note) : 0;
}

int draft_do_without_bpf(struct draft *draft)
{
	return set_backend(draft, BACKEND_KERNEL,
			   "back end kernel, as bpf would have nothing to count");
}
