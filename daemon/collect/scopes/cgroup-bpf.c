/* The back end that has the BPF provider count: one source a cgroup, for all CPUs. */
#include "daemon/collect/providers/bpf-cgroups.h"
#include "daemon/collect/scopes/cgroup-backend.h"

/* Its state is the provider, and a node's data is its struct found_source. */
static int bpf_create(struct cgroup_view *view, void **state, enum reason *reason,
		      struct error *error)
{
	struct provider *provider = NULL;
	const int r = bpf_cgroups_new(view->context, &view->mounts.perf, &provider, reason, error);

	*state = provider;
	return r;
}

static struct provider *provider_of(void *state)
{
	return state;
}

static int bpf_follow_cpus(void *state)
{
	return bpf_provider_follow_cpus(state);
}

/* A cgroup that gets no source is absent, and what runs in it still counts in its ancestors. */
static int bpf_count(UNUSED void *state, struct scan *scan, struct cgroup_node *node)
{
	CLEANUP(cgroup_labels_release) struct cgroup_labels labels = {0};
	struct source_spec spec = {.cgroup = node};
	struct found_source *source = NULL;

	if (node->data)
		return 0;
	if (node->depth > BPF_DEEPEST_CGROUP)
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

static void bpf_destroy(void *state)
{
	bpf_cgroups_free(state);
}

const struct cgroup_backend_ops cgroup_backend_bpf = {
	.create = bpf_create,
	.provider = provider_of,
	.follow_cpus = bpf_follow_cpus,
	.count = bpf_count,
	.drop = bpf_drop,
	.destroy = bpf_destroy,
};
