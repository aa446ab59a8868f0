/* The cpu scope: each CPU is a target. */
#include "daemon/collect/scopes/cpu-sources.h"

static bool label_cpu(UNUSED const void *data, int cpu, struct buffer *labels)
{
	labels_add_number(labels, "cpu", cpu);
	return true;
}

static int scan_cpus(void *state, struct scan *scan)
{
	return cpu_sources_scan(state, scan, &(struct cpu_labeller){.label = label_cpu});
}

static const struct scope_ops ops = {
	.create = cpu_sources_create,
	.needs_scan = cpu_sources_need_scan,
	.scan = scan_cpus,
	.destroy = cpu_sources_destroy,
};

const struct scope scope_cpu = {
	.name = "cpu",
	.keys = SCOPE_KEY_SAMPLE | SCOPE_KEY_CPUS | SCOPE_KEY_MAX_TARGETS,
	.place = PLACE_CPU,
	.targets = TARGETS_BY_CPU,
	.ops = &ops,
};
