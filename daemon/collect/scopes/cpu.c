/* The cpu and system scopes: a source on each CPU, with its own target or one for all. */
#include "daemon/collect/scopes/cpu-sources.h"

static int scan_cpus(void *state, struct scan *scan)
{
	struct cpu_sources *sources = state;
	CLEANUP(buffer_release) struct buffer labels = {0};
	struct cpuset cpus;
	int r = cpu_sources_begin(sources, scan) ?: cpu_sources_select(sources, scan, &cpus);

	for (int cpu = -1; r == 0 && (cpu = cpuset_next(&cpus, cpu)) >= 0;) {
		buffer_clear(&labels);
		if (sources->context->group->config->scope == SCOPE_CPU)
			labels_add_number(&labels, "cpu", cpu);
		r = cpu_sources_want(sources, scan,
				     &(struct source_spec){
					     .labels = buffer_text(&labels),
					     .place = {.kind = PLACE_CPU, .cpu = cpu},
				     });
	}
	return cpu_sources_finish(sources, scan, r);
}

const struct scope_ops scope_cpu = {
	.create = cpu_sources_create,
	.needs_scan = cpu_sources_need_scan,
	.scan = scan_cpus,
	.destroy = cpu_sources_destroy,
};
