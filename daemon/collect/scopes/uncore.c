/* The uncore scope: each unit of a PMU on the CPUs that speak for it, summed by socket. */
#include "daemon/collect/scopes/cpu-sources.h"
#include "lib/host/pmu.h"
#include "lib/host/topology.h"

/* The packages that already have a counter. */
struct packages {
	bool by_die; /* a cpumask names a CPU for each die that counts apart, which AMD's do not */
	struct cpu_position *seen;
	size_t count;
	size_t capacity;
};

static void packages_release(struct packages *packages)
{
	free(packages->seen);
}

/* Returns 1 the first time, then 0; or -ENOMEM. */
static int packages_add(struct packages *packages, const struct cpu_position *position)
{
	for (size_t i = 0; i < packages->count; i++)
		if (packages->seen[i].socket == position->socket &&
		    (packages->seen[i].die == position->die || !packages->by_die))
			return 0;
	if (ARRAY_RESERVE(packages->seen, packages->capacity, packages->count + 1) < 0)
		return -ENOMEM;
	packages->seen[packages->count++] = *position;
	return 1;
}

static int keep_cpu(struct cpu_sources *sources, struct scan *scan, struct source_spec *spec,
		    struct packages *packages)
{
	CLEANUP(buffer_release) struct buffer labels = {0};
	struct cpu_position position;
	int r = topology_position(sources->context->kernel, spec->place.cpu, &position);

	if (r < 0)
		return r;
	if (spec->part->per_package && (r = packages_add(packages, &position)) <= 0)
		return r;
	labels_add(&labels, "pmu", spec->part->pmu);
	labels_add_number(&labels, "socket", MAX(position.socket, 0));
	spec->labels = buffer_text(&labels);
	return cpu_sources_keep(sources, scan, spec);
}

static int keep_unit(struct cpu_sources *sources, struct scan *scan, const struct plan_part *part,
		     const struct pmu *unit)
{
	CLEANUP(packages_release)
	struct packages packages = {.by_die = unit->has_cpumask &&
					      sources->context->host->cpu.vendor != VENDOR_AMD};
	struct source_spec spec = {
		.part = part, .unit = unit, .place = {.kind = PLACE_CPU, .cpu = -1}};
	struct cpuset cpus;
	int r = unit->has_cpumask ? pmu_read_cpus(sources->context->kernel, unit->name, &cpus)
				  : cpu_sources_select(sources, scan, &cpus);

	while (r == 0 && (spec.place.cpu = cpuset_next(&cpus, spec.place.cpu)) >= 0)
		r = keep_cpu(sources, scan, &spec, &packages);
	return r;
}

static int scan_units(void *state, struct scan *scan)
{
	struct cpu_sources *sources = state;
	const struct plan_group *group = sources->context->group;
	int r = cpu_sources_begin(sources, scan);

	for (size_t i = 0; i < group->n_parts && r == 0; i++)
		for (size_t j = 0; j < group->parts[i].n_units && r == 0; j++)
			r = keep_unit(sources, scan, &group->parts[i], group->parts[i].units[j]);
	if (r < 0 && !is_shortage(r))
		scan_report(scan, REASON_UNSUPPORTED,
			    "the cpumask of one of its PMUs cannot be read; if the driver was "
			    "unloaded, load it again");
	return cpu_sources_finish(sources, scan, r);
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
	.targets = TARGETS_BY_SOCKET,
	.sums = true,
	.uncore = true,
	.ops = &ops,
};
