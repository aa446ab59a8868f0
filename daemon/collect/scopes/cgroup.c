/* The cgroup scope: picks a back end, and tells it which cgroups to count. */
#include "daemon/collect/scopes/cgroup-backend.h"

#include <string.h>

#include "daemon/collect/scopes/cgroup-reach.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/count/scheduler-event.h"
#include "lib/host/topology.h"

extern const struct cgroup_backend_ops cgroup_backend_kernel;
extern const struct cgroup_backend_ops cgroup_backend_bpf;

struct cgroup_scope {
	struct cgroup_view view;
	struct cgroup_reach reach;
	const struct cgroup_backend_ops *backend;
	void *backend_state;
	struct error choice; /* which back end, and why */
	struct error note;   /* the loop's */
};

static const struct family_spec info_family = {
	.name = "pmcd_cgroup",
	.help = "What each cgroup is, and the unit, pod, container and VM that it belongs to.",
	.type = FAMILY_INFO,
	.steady = true,
};

static int use_backend(struct cgroup_scope *scope, const struct cgroup_backend_ops *backend,
		       enum reason *reason, struct error *error)
{
	scope->backend = backend;
	return backend->create(&scope->view, &scope->backend_state, reason, error);
}

static bool needs_bpf(const struct plan_group *group)
{
	for (size_t i = 0; i < group->n_parts; i++)
		if (is_scheduler_event(group->parts[i].codes) && !group->parts[i].from_file)
			return true;
	return false;
}

/* The plan has tried the program, but not with these events or on this tree. */
static int choose_backend(struct cgroup_scope *scope, enum reason *reason, struct error *error)
{
	const struct plan_group *group = scope->view.context->group;
	struct error cause;

	error_format(&scope->choice, "%s", group->backend.note);
	if (group->config->backend == BACKEND_KERNEL)
		return use_backend(scope, &cgroup_backend_kernel, reason, error);

	const int r = use_backend(scope, &cgroup_backend_bpf, reason, &cause);
	if (r == 0)
		return 0;
	if (r == -ENOMEM)
		return error_no_memory(error);
	if (!group->backend.is_automatic || needs_bpf(group))
		return error_set(error, r, "cannot use back end bpf: %s; or set `backend: %s`",
				 cause.text, group->backend.is_automatic ? "kernel" : "auto");
	*reason = REASON_NONE;
	error_format(&scope->choice, "back end kernel, as bpf cannot be used: %s", cause.text);
	return use_backend(scope, &cgroup_backend_kernel, reason, error);
}

static const char *explain_polling(int refusal)
{
	if (refusal == 0)
		return "";
	if (refusal == -ENOSPC)
		return "; inotify has too few watches, so cgroups are listed each interval: raise "
		       "fs.inotify.max_user_watches";
	if (refusal == -EMFILE)
		return "; inotify cannot be opened, so cgroups are listed each interval: raise "
		       "fs.inotify.max_user_instances or the limit on descriptors";
	return "; inotify cannot be used, so cgroups are listed each interval";
}

static void write_note(struct cgroup_scope *scope)
{
	const struct cgroup_mounts *mounts = &scope->view.mounts;
	const char *trouble = scope->view.trouble.text;

	error_format(
		&scope->note, "%s%s%s%s%s%s", scope->choice.text,
		plan_file_part(scope->view.context->group) && mounts->cpu.version != 2
			? "; a cgroup has a throttled time only if the cpu hierarchy of cgroup "
			  "v1 has the same path"
			: "",
		mounts->perf.version == 1
			? "; paths are those of the perf_event hierarchy of cgroup v1"
			: "",
		explain_polling(scope->view.tree.refusal), trouble[0] ? "; " : "", trouble);
}

static int cgroup_create(const struct group_context *context, void **state, enum reason *reason,
			 struct error *error)
{
	const struct config_group *config = context->group->config;
	const struct cgroup_filter filter = {config->cgroups.items, config->cgroups.count,
					     config->exclude.items, config->exclude.count,
					     config->kinds};
	CLEANUP(freep) struct cgroup_scope *scope = calloc(1, sizeof(*scope));

	if (!scope)
		return error_no_memory(error);
	scope->view.context = context;

	int r = cgroup_mounts_find(context->kernel, &scope->view.mounts, error);
	if (r < 0) {
		*reason = r == -EACCES ? REASON_PERMISSION : REASON_UNSUPPORTED;
		return r;
	}
	cgroup_tree_init(&scope->view.tree, &scope->view.mounts.perf, &filter);
	cgroup_tree_listen(&scope->view.tree, context->kernel, false);
	r = choose_backend(scope, reason, error);
	if (r < 0)
		return r;
	write_note(scope);
	*state = STEAL(scope);
	return 0;
}

static void drop(struct cgroup_scope *scope, struct scan *scan, struct cgroup_node *node)
{
	if (node->data)
		scope->backend->drop(scope->backend_state, scan, node);
	if (node->quota_data && scan)
		scan_close(scan, node->quota_data);
	node->quota_data = NULL;
}

/* A cgroup that the back end counts gets one more source, for its throttled time. */
static int follow_quota(struct cgroup_scope *scope, struct scan *scan, struct cgroup_node *node)
{
	CLEANUP(cgroup_labels_release) struct cgroup_labels labels = {0};
	char directory[PATH_MAX];
	char path[PATH_MAX];
	struct source_spec spec = {.file = path};
	struct found_source *source = NULL;

	if (node->quota_data || !plan_file_part(scope->view.context->group) ||
	    cgroup_directory(&scope->view.mounts.cpu, node->path, directory) < 0)
		return 0;

	const int r = path_format(path, "%s/cpu.stat", directory)
			      ?: cgroup_labels_build(&labels, node->path, &spec)
			      ?: scan_open(scan, &spec, &source);
	node->quota_data = source;
	return r;
}

static void drop_all(struct cgroup_scope *scope, struct scan *scan, struct cgroup_nodes *nodes)
{
	struct cgroup_node *node;

	TAILQ_FOREACH (node, nodes, link)
		drop(scope, scan, node);
}

static int update_node(struct cgroup_scope *scope, struct scan *scan, struct cgroup_node *node)
{
	char path[256];
	int r = cgroup_reach_test(&scope->reach, &scope->view.mounts, node);

	if (r > 0)
		r = scope->backend->count(scope->backend_state, scan, node)
			    ?: follow_quota(scope, scan, node);
	else if (r == 0)
		drop(scope, scan, node);
	if (!node->data)
		drop(scope, scan, node);

	if (r == 0 || r == -EDQUOT)
		return 0;
	scope->view.needs_pass = true;
	if (r == -ESRCH)
		return 0;
	if (r == -ENOMEM)
		return r;
	if (!scope->view.trouble.text[0])
		error_format(&scope->view.trouble, "cannot watch %s: %s",
			     text_printable(node->path, path, sizeof(path)), strerror(-r));
	return 0;
}

static int update_all(struct cgroup_scope *scope, struct scan *scan)
{
	struct cgroup_view *view = &scope->view;
	int r = 0;

	view->needs_pass = false;
	view->trouble.text[0] = '\0';
	drop_all(scope, scan, &view->tree.gone);
	for (struct cgroup_node *node = TAILQ_FIRST(&view->tree.nodes); node && r == 0;
	     node = TAILQ_NEXT(node, link))
		if (node->selected)
			r = update_node(scope, scan, node);
	return r;
}

static int cgroup_scan(void *state, struct scan *scan)
{
	struct cgroup_scope *scope = state;
	struct cgroup_view *view = &scope->view;
	const struct kernel *kernel = view->context->kernel;
	struct cpuset online;
	const int r = topology_online(kernel, &online)
		?: topology_select(kernel, view->context->group->config->cpus, &view->cpus)
		?: scope->backend->follow_cpus(scope->backend_state);

	if (r < 0)
		return r;

	const int walked = cgroup_tree_walk(&view->tree);
	view->needs_pass |=
		cgroup_reach_update(&scope->reach, kernel, &view->mounts, &online, &view->cpus);
	if (!view->needs_pass && !view->tree.changed && scan_repeat_last(scan))
		return walked;
	return update_all(scope, scan) ?: walked;
}

static void cgroup_settle(void *state)
{
	write_note(state);
}

static struct provider *cgroup_provider(void *state)
{
	struct cgroup_scope *scope = state;

	return scope->backend->provider ? scope->backend->provider(scope->backend_state) : NULL;
}

static void cgroup_destroy(void *state)
{
	struct cgroup_scope *scope = state;

	drop_all(scope, NULL, &scope->view.tree.nodes);
	scope->backend->destroy(scope->backend_state);
	cgroup_reach_release(&scope->reach);
	cgroup_tree_release(&scope->view.tree);
	free(scope);
}

static const char *cgroup_note(const void *state)
{
	const struct cgroup_scope *scope = state;

	return scope->note.text;
}

static const struct scope_ops ops = {
	.create = cgroup_create,
	.provider = cgroup_provider,
	.scan = cgroup_scan,
	.settle = cgroup_settle,
	.destroy = cgroup_destroy,
	.note = cgroup_note,
};

const struct scope scope_cgroup = {
	.name = "cgroup",
	.keys = SCOPE_KEY_CPUS | SCOPE_KEY_MAX_TARGETS | SCOPE_KEY_EXCLUDE | SCOPE_KEY_BACKEND |
		SCOPE_KEY_CGROUPS,
	.place = PLACE_CGROUP,
	.targets = TARGETS_DISCOVERED,
	.sums = true,
	.info = &info_family,
	.ops = &ops,
};
