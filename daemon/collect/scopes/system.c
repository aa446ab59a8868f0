/* The system scope: all CPUs add to one target, which has no labels. */
#include "daemon/collect/scopes/cpu-sources.h"

static int scan_cpus(void *state, struct scan *scan)
{
	return cpu_sources_scan(state, scan, NULL);
}

static const struct scope_ops ops = {
	.create = cpu_sources_create,
	.needs_scan = cpu_sources_need_scan,
	.scan = scan_cpus,
	.destroy = cpu_sources_destroy,
};

const struct scope scope_system = {
	.name = "system",
	.keys = SCOPE_KEY_SAMPLE | SCOPE_KEY_CPUS,
	.place = PLACE_CPU,
	.targets = TARGETS_ONE,
	.domain = DOMAIN_MACHINE,
	.sums = true,
	.ops = &ops,
};
