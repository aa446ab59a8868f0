#include "daemon/collect/scopes/cpu-sources.h"

#include "lib/host/pmu.h"
#include "lib/host/topology.h"

struct place_key {
	const struct plan_part *part;
	const struct pmu *unit;
	long cpu;
};

struct entry {
	struct place_key key;
	struct found_source *source;
	bool kept;
};

int cpu_sources_create(const struct group_context *context, void **state,
		       UNUSED enum reason *reason, UNUSED struct error *error)
{
	struct cpu_sources *sources = calloc(1, sizeof(*sources));

	if (!sources)
		return -ENOMEM;
	sources->context = context;
	*state = sources;
	return 0;
}

bool cpu_sources_need_scan(void *state)
{
	const struct cpu_sources *sources = state;

	return sources->scan_again || !cpuset_equal(&sources->online, sources->context->online);
}

void cpu_sources_destroy(void *state)
{
	struct cpu_sources *sources = state;
	size_t cursor = 0;

	for (struct entry *entry; (entry = map_next(&sources->by_place, &cursor));)
		free(entry);
	map_release(&sources->by_place);
	free(sources);
}

int cpu_sources_begin(struct cpu_sources *sources, struct scan *scan)
{
	const int r = topology_online(sources->context->kernel, &sources->online);

	if (r < 0 && !is_shortage(r))
		scan_report(scan, REASON_UNSUPPORTED,
			    "the list of online CPUs cannot be read; mount sysfs, or correct "
			    "--path.sysfs");
	return r;
}

int cpu_sources_select(const struct cpu_sources *sources, struct scan *scan, struct cpuset *ret)
{
	const struct group_context *context = sources->context;

	*ret = sources->online;

	const int r = topology_narrow(context->kernel, context->group->config->cpus, ret);
	if (r == 0 && cpuset_count(ret) == 0)
		scan_report(scan, REASON_UNSUPPORTED,
			    "none of the group's CPUs is online; correct `cpus`");
	return r;
}

static struct entry *entry_get(struct cpu_sources *sources, const struct place_key *key)
{
	struct entry *entry = map_get(&sources->by_place, key, sizeof(*key));

	if (entry)
		return entry;
	entry = calloc(1, sizeof(*entry));
	if (!entry)
		return NULL;
	entry->key = *key;
	if (map_put(&sources->by_place, &entry->key, sizeof(*key), entry) == 0)
		return entry;
	free(entry);
	return NULL;
}

int cpu_sources_keep(struct cpu_sources *sources, struct scan *scan, const struct source_spec *spec)
{
	struct entry *entry =
		entry_get(sources, &(struct place_key){spec->part, spec->unit, spec->place.cpu});

	if (!entry)
		return -ENOMEM;

	const int r = entry->source && !scan_should_reopen(scan, entry->source)
			      ? scan_relabel(scan, entry->source, spec->labels)
			      : scan_open(scan, spec, &entry->source);
	entry->kept = r == 0;
	if (r == -ESRCH)
		cpuset_remove(&sources->online, spec->place.cpu);
	return r == -ESRCH || r == -EDQUOT ? 0 : r;
}

int cpu_sources_finish(struct cpu_sources *sources, struct scan *scan, int result)
{
	size_t cursor = 0;

	for (struct entry *entry; (entry = map_next(&sources->by_place, &cursor));) {
		if (result < 0 ? is_shortage(result) : entry->kept) {
			entry->kept = false;
			continue;
		}
		if (entry->source)
			scan_close(scan, entry->source);
		map_remove(&sources->by_place, &entry->key, sizeof(entry->key));
		free(entry);
	}
	return result;
}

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
		    const struct cpu_labeller *labeller, struct packages *packages)
{
	CLEANUP(buffer_release) struct buffer labels = {0};
	struct cpu_position position;
	int r = topology_position(sources->context->kernel, spec->place.cpu, &position);

	if (r < 0)
		return r;
	if (spec->part->per_package && (r = packages_add(packages, &position)) <= 0)
		return r;
	if (sources->context->group->config->scope->uncore) {
		labels_add(&labels, "pmu", spec->part->pmu);
		labels_add_number(&labels, "socket", MAX(position.socket, 0));
	}
	if (labeller && !labeller->label(labeller->data, spec->place.cpu, &labels))
		return 0;
	spec->labels = buffer_text(&labels);
	return cpu_sources_keep(sources, scan, spec);
}

static int keep_unit(struct cpu_sources *sources, struct scan *scan, const struct plan_part *part,
		     const struct pmu *unit, const struct cpu_labeller *labeller)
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
		r = keep_cpu(sources, scan, &spec, labeller, &packages);
	return r;
}

int cpu_sources_keep_units(struct cpu_sources *sources, struct scan *scan,
			   const struct cpu_labeller *labeller)
{
	const struct plan_group *group = sources->context->group;
	int r = 0;

	for (const struct plan_part *part = group->parts; part < group->parts + group->n_parts;
	     part++)
		if (part->class == EVENT_UNCORE || group->config->scope->uncore)
			for (size_t i = 0; i < part->n_units && r == 0; i++)
				r = keep_unit(sources, scan, part, part->units[i], labeller);
	if (r < 0 && !is_shortage(r))
		scan_report(scan, REASON_UNSUPPORTED,
			    "the cpumask of one of its PMUs cannot be read; if the driver was "
			    "unloaded, load it again");
	return r;
}

static bool has_only_uncore_parts(const struct plan_group *group)
{
	for (size_t i = 0; i < group->n_parts; i++)
		if (group->parts[i].class != EVENT_UNCORE)
			return false;
	return group->n_parts > 0;
}

int cpu_sources_keep_all(struct cpu_sources *sources, struct scan *scan, const struct cpuset *cpus,
			 const struct cpu_labeller *labeller)
{
	CLEANUP(buffer_release) struct buffer labels = {0};
	const bool on_cpus = !has_only_uncore_parts(sources->context->group);
	int r = 0;

	for (int cpu = -1; on_cpus && r == 0 && (cpu = cpuset_next(cpus, cpu)) >= 0;) {
		buffer_clear(&labels);
		if (!labeller || labeller->label(labeller->data, cpu, &labels))
			r = cpu_sources_keep(sources, scan,
					     &(struct source_spec){
						     .labels = buffer_text(&labels),
						     .place = {.kind = PLACE_CPU, .cpu = cpu},
					     });
	}
	return r ?: cpu_sources_keep_units(sources, scan, labeller);
}

int cpu_sources_scan(struct cpu_sources *sources, struct scan *scan,
		     const struct cpu_labeller *labeller)
{
	struct cpuset cpus;
	const int r = cpu_sources_begin(sources, scan) ?: cpu_sources_select(sources, scan, &cpus);

	return cpu_sources_finish(sources, scan,
				  r ?: cpu_sources_keep_all(sources, scan, &cpus, labeller));
}
