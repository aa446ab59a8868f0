/* The uncore scope: each unit of a PMU on the CPUs that speak for it, summed by socket. */
#include "daemon/collect/scopes/cpu-sources.h"

static int scan_units(void *state, struct scan *scan)
{
	struct cpu_sources *sources = state;

	return cpu_sources_finish(sources, scan,
				  cpu_sources_begin(sources, scan)
					  ?: cpu_sources_keep_units(sources, scan, NULL));
}

static const struct scope_ops ops = {
	.create = cpu_sources_create,
	.needs_scan = cpu_sources_need_scan,
	.scan = scan_units,
	.destroy = cpu_sources_destroy,
};

const struct scope scope_uncore = {
	.name = "uncore",
	.keys = SCOPE_KEY_MAX_TARGETS,
	.place = PLACE_CPU,
	.targets = TARGETS_BY_DOMAIN,
	.domain = DOMAIN_SOCKET,
	.sums = true,
	.uncore = true,
	.ops = &ops,
};
