/* The back end that has the BPF provider count: one source a cgroup, for all CPUs. */
#include "daemon/collect/providers/bpf.h"
#include "daemon/collect/scopes/cgroup-backend.h"

enum {
	/* Leaves room for the levels above a mount that shows only a branch. */
	DEEPEST_CGROUP = METER_MAX_LEVEL * 3 / 4,
};

/* A node's data is its struct found_source. */
struct bpf_backend {
	struct cgroup_view *view;
	struct provider *provider;
};

static int bpf_create(struct cgroup_view *view, void **state, enum reason *reason,
		      struct error *error)
{
	CLEANUP(freep) struct bpf_backend *backend = calloc(1, sizeof(*backend));

	if (!backend)
		return error_no_memory(error);
	backend->view = view;

	const int r = bpf_provider_new(view->context, &view->mounts.perf, &backend->provider,
				       reason, error);
	if (r == 0)
		*state = STEAL(backend);
	return r;
}

static struct provider *provider_of(void *state)
{
	return ((struct bpf_backend *)state)->provider;
}

static int bpf_follow_cpus(void *state)
{
	struct bpf_backend *backend = state;

	bpf_provider_follow_cpus(backend->provider, &backend->view->cpus, &backend->view->trouble);
	return 0;
}

/* A cgroup that gets no source is absent, and what runs in it still counts in its ancestors. */
static int bpf_count(UNUSED void *state, struct scan *scan, struct cgroup_node *node)
{
	CLEANUP(cgroup_labels_release) struct cgroup_labels labels = {0};
	struct source_spec spec = {.cgroup_id = node->inode};
	struct found_source *source = NULL;

	if (node->data)
		return 0;
	if (node->depth > DEEPEST_CGROUP)
		return -ENAMETOOLONG;

	const int r =
		cgroup_labels_build(&labels, node->path, &spec) ?: scan_open(scan, &spec, &source);
	node->data = source;
	return r;
}

static void bpf_drop(UNUSED void *state, struct scan *scan, struct cgroup_node *node)
{
	if (scan)
		scan_close(scan, node->data);
	node->data = NULL;
}

static struct source *nearest_source(const struct cgroup_node *node)
{
	while (node && !node->data)
		node = node->parent;
	return node ? scan_source(node->data) : NULL;
}

static void bpf_settle(void *state)
{
	struct bpf_backend *backend = state;
	const struct cgroup_node *node;

	if (!bpf_provider_settle(backend->provider))
		return;
	TAILQ_FOREACH (node, &backend->view->tree.nodes, link)
		if (node->data)
			bpf_provider_place(backend->provider, scan_source(node->data),
					   nearest_source(node->parent));
}

static void bpf_destroy(void *state)
{
	bpf_provider_free(provider_of(state));
	free(state);
}

const struct cgroup_backend_ops cgroup_backend_bpf = {
	.create = bpf_create,
	.provider = provider_of,
	.follow_cpus = bpf_follow_cpus,
	.count = bpf_count,
	.drop = bpf_drop,
	.settle = bpf_settle,
	.destroy = bpf_destroy,
};
