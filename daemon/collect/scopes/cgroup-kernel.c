/* The back end in which the kernel switches counters with the cgroup: a source for each CPU. */
#include <string.h>

#include "daemon/collect/scopes/cgroup-backend.h"
#include "lib/count/hotplug-check.h"

/*
 * A cgroup's times stand still while it is idle, just as they do after its CPU was offline. So each
 * CPU has an event that counts nothing, whose time always runs.
 */
struct sentinel {
	bool open;
	int fd;
	struct hotplug_check check;
	unsigned life; /* rises each time that the CPU's counters die */
};

struct kernel_backend {
	struct cgroup_view *view;
	struct sentinel *sentinels; /* by CPU */
	size_t n_cpus;
};

struct cpu_source {
	struct found_source *source;
	unsigned life; /* of its CPU, when it was opened */
};

/* A node's data. */
struct cgroup_sources {
	size_t n_cpus;
	struct cpu_source by_cpu[];
};

static int kernel_create(struct cgroup_view *view, void **state, enum reason *reason,
			 struct error *error)
{
	const struct plan_group *group = view->context->group;

	*reason = REASON_UNSUPPORTED;
	for (size_t i = 0; i < group->n_parts; i++)
		if (plan_part_reads_metrics(&group->parts[i]))
			return error_set(
				error, -EOPNOTSUPP,
				"without BPF, the topdown-* events of a cgroup lag and jump; "
				"use the topdown preset, which counts other events here");

	struct kernel_backend *backend = calloc(1, sizeof(*backend));
	if (!backend)
		return error_no_memory(error);
	backend->view = view;
	*state = backend;
	return 0;
}

static void close_sentinel(struct kernel *kernel, struct sentinel *sentinel)
{
	if (!sentinel->open)
		return;
	counter_close(kernel, &sentinel->fd, 1);
	sentinel->open = false;
	sentinel->life++;
}

static void tend_sentinel(struct kernel *kernel, struct sentinel *sentinel, int cpu)
{
	const struct event_code code = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};
	const struct counter_place place = {.kind = PLACE_CPU, .cpu = cpu};
	size_t refused;

	if (sentinel->open && !hotplug_check_failed(&sentinel->check, kernel, sentinel->fd, 1))
		return;
	close_sentinel(kernel, sentinel);
	/* What refuses this refuses the CPU's sources too, and they say why. */
	sentinel->open = counter_open(kernel, &code, 1, &place, &sentinel->fd, &refused) == 0;
	hotplug_check_start(&sentinel->check, kernel);
}

static int make_room_for_cpus(struct kernel_backend *backend)
{
	const size_t needed = cpuset_span(&backend->view->cpus);

	if (needed <= backend->n_cpus)
		return 0;

	struct sentinel *sentinels = realloc(backend->sentinels, needed * sizeof(*sentinels));
	if (!sentinels)
		return -ENOMEM;
	memset(sentinels + backend->n_cpus, 0, (needed - backend->n_cpus) * sizeof(*sentinels));
	backend->sentinels = sentinels;
	backend->n_cpus = needed;
	return 0;
}

static int kernel_follow_cpus(void *state)
{
	struct kernel_backend *backend = state;
	struct kernel *kernel = backend->view->context->kernel;

	if (make_room_for_cpus(backend) < 0)
		return -ENOMEM;
	for (int cpu = 0; (size_t)cpu < backend->n_cpus; cpu++) {
		struct sentinel *sentinel = &backend->sentinels[cpu];
		const unsigned life = sentinel->life;

		if (cpuset_has(&backend->view->cpus, cpu))
			tend_sentinel(kernel, sentinel, cpu);
		else
			close_sentinel(kernel, sentinel);
		backend->view->needs_pass |= sentinel->life != life;
	}
	return 0;
}

static void kernel_drop(UNUSED void *state, struct scan *scan, struct cgroup_node *node)
{
	struct cgroup_sources *sources = STEAL(node->data);

	for (size_t cpu = 0; scan && cpu < sources->n_cpus; cpu++)
		if (sources->by_cpu[cpu].source)
			scan_close(scan, sources->by_cpu[cpu].source);
	free(sources);
}

static int make_sources(struct cgroup_node *node, size_t n_cpus)
{
	struct cgroup_sources *sources = node->data;
	const size_t had = sources ? sources->n_cpus : 0;

	if (sources && had == n_cpus)
		return 0;
	sources = realloc(sources, sizeof(*sources) + n_cpus * sizeof(struct cpu_source));
	if (!sources)
		return -ENOMEM;
	memset(sources->by_cpu + had, 0, (n_cpus - had) * sizeof(struct cpu_source));
	sources->n_cpus = n_cpus;
	node->data = sources;
	return 0;
}

static bool needs_open(const struct kernel_backend *backend, const struct scan *scan,
		       const struct cgroup_sources *sources, int cpu)
{
	const struct cpu_source *on_cpu = &sources->by_cpu[cpu];

	return cpuset_has(&backend->view->cpus, cpu) &&
	       (!on_cpu->source || on_cpu->life != backend->sentinels[cpu].life ||
		scan_should_reopen(scan, on_cpu->source));
}

static int open_sources(struct kernel_backend *backend, struct scan *scan, struct cgroup_node *node,
			int first_cpu)
{
	CLEANUP(closep) const int fd = cgroup_tree_open(&backend->view->tree, node);
	CLEANUP(cgroup_labels_release) struct cgroup_labels labels = {0};
	struct source_spec spec = {.place = {.kind = PLACE_CGROUP, .cgroup_fd = fd}};
	struct cgroup_sources *sources = node->data;

	if (fd < 0)
		return fd;
	if (cgroup_labels_build(&labels, node->path, &spec) < 0)
		return -ENOMEM;
	for (int cpu = first_cpu; (size_t)cpu < sources->n_cpus; cpu++) {
		struct cpu_source *on_cpu = &sources->by_cpu[cpu];

		if (!needs_open(backend, scan, sources, cpu))
			continue;
		if (on_cpu->source && on_cpu->life != backend->sentinels[cpu].life)
			scan_close(scan, STEAL(on_cpu->source));
		spec.place.cpu = cpu;

		const int r = scan_open(scan, &spec, &on_cpu->source);
		if (r == 0)
			on_cpu->life = backend->sentinels[cpu].life;
		else if (r == -ESRCH) /* the next scan sees whether the CPU or the cgroup is gone */
			backend->view->needs_pass = true;
		else
			return r;
	}
	return 0;
}

static int kernel_count(void *state, struct scan *scan, struct cgroup_node *node)
{
	struct kernel_backend *backend = state;
	const bool is_new = !node->data;
	int first_cpu = -1;

	if (make_sources(node, backend->n_cpus) < 0)
		return -ENOMEM;

	struct cgroup_sources *sources = node->data;
	for (int cpu = (int)sources->n_cpus - 1; cpu >= 0; cpu--) {
		if (needs_open(backend, scan, sources, cpu))
			first_cpu = cpu;
		else if (sources->by_cpu[cpu].source && !cpuset_has(&backend->view->cpus, cpu))
			scan_close(scan, STEAL(sources->by_cpu[cpu].source));
	}

	const int r = first_cpu < 0 ? 0 : open_sources(backend, scan, node, first_cpu);
	/* On some of its CPUs only, a cgroup would show too little. */
	if (r == -ESRCH || (r < 0 && is_new))
		kernel_drop(backend, scan, node);
	return r;
}

static void kernel_destroy(void *state)
{
	struct kernel_backend *backend = state;

	for (size_t cpu = 0; cpu < backend->n_cpus; cpu++)
		close_sentinel(backend->view->context->kernel, &backend->sentinels[cpu]);
	free(backend->sentinels);
	free(backend);
}

const struct cgroup_backend_ops cgroup_backend_kernel = {
	.create = kernel_create,
	.follow_cpus = kernel_follow_cpus,
	.count = kernel_count,
	.drop = kernel_drop,
	.destroy = kernel_destroy,
};
