#include "daemon/collect/providers/perf.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "lib/base/carve.h"
#include "lib/host/pmu.h"
#include "lib/host/topology.h"

static int read_part_cpus(struct perf_provider *provider, struct availability *trouble)
{
	const struct group_context *context = provider->provider.context;
	const struct plan_group *group = context->group;
	CLEANUP(freep) struct cpuset *cpus = calloc(group->n_parts, sizeof(*cpus));

	if (!cpus)
		return -ENOMEM;
	for (size_t i = 0; i < group->n_parts; i++) {
		const int r =
			group->parts[i].class == EVENT_CORE
				? pmu_read_cpus(context->kernel, group->parts[i].pmu, &cpus[i])
				: 0;

		/* The wrong core type would count the wrong event, so no guess is made. */
		if (r < 0 && !is_shortage(r))
			*trouble = (struct availability){
				REASON_UNSUPPORTED,
				"the `cpus` file of a core PMU in sysfs cannot be read, or is no "
				"list of CPUs; check --path.sysfs"};
		if (r < 0)
			return r;
	}
	provider->part_cpus = STEAL(cpus);
	return 0;
}

void perf_end_scan(struct provider *provider)
{
	free(STEAL(CONTAINER_OF(provider, struct perf_provider, provider)->part_cpus));
}

static bool is_bound_to_one_core_type(const struct provider *provider,
				      const struct source_spec *spec)
{
	return provider->context->host->hybrid && !spec->part && spec->place.kind != PLACE_TASK;
}

static bool has_part(const struct perf_provider *provider, const struct source_spec *spec,
		     size_t index)
{
	const struct plan_part *part = &provider->provider.context->group->parts[index];

	if (spec->part)
		return part == spec->part;
	if (part->class == EVENT_UNCORE || part->from_file)
		return false;
	return part->class != EVENT_CORE || !is_bound_to_one_core_type(&provider->provider, spec) ||
	       cpuset_has(&provider->part_cpus[index], spec->place.cpu);
}

/* Places the source's arrays behind its first `size` bytes. Returns the size of it all. */
static size_t lay_out(const struct perf_provider *provider, const struct source_spec *spec,
		      size_t size, struct perf_source *perf)
{
	const struct plan_group *group = provider->provider.context->group;
	size_t used = roundup(size, sizeof(uint64_t));
	size_t n = 0;

	for (size_t i = 0; i < group->n_parts; i++)
		n += has_part(provider, spec, i);

	struct source_part *parts = carve(perf, &used, n * sizeof(*parts));
	struct counter *counters = carve(perf, &used, n * sizeof(*counters));
	struct core_timer *timers = carve(perf, &used, group->n_core_type_events * sizeof(*timers));
	struct shared_read *shared_reads = spec->place.kind == PLACE_CPU
						   ? carve(perf, &used, n * sizeof(*shared_reads))
						   : NULL;
	if (perf)
		*perf = (struct perf_source){.source.parts = parts,
					     .counters = counters,
					     .shared_reads = shared_reads,
					     .timers = timers,
					     .clock_fd = -1};
	for (size_t i = 0; i < group->n_parts; i++) {
		const size_t n_members = group->parts[i].n_members;

		if (!has_part(provider, spec, i))
			continue;

		struct reading *baseline = carve(perf, &used, reading_size(n_members));
		int *fds = carve(perf, &used, n_members * sizeof(*fds));
		if (!perf)
			continue;
		*parts = (struct source_part){.number = (uint32_t)i, .levels = baseline->values};
		counters[perf->source.n_parts++] =
			(struct counter){.part = parts++, .fds = fds, .baseline = baseline};
		perf->source.n_descriptors += n_members;
	}
	return used;
}

/* Losing a target while it is opened is an everyday race, and no refusal. */
static bool place_is_gone(struct kernel *kernel, const struct counter_place *place, int code)
{
	struct cpuset online;

	if (place->kind == PLACE_TASK)
		return code == -ESRCH || code == -ENODEV;
	if (code == -ENOENT && place->kind == PLACE_CGROUP)
		return faccessat(place->cgroup_fd, "cgroup.procs", F_OK, 0) < 0;
	return code == -ENODEV && topology_online(kernel, &online) == 0 &&
	       !cpuset_has(&online, place->cpu);
}

int perf_refuse(struct perf_source *perf, struct counter *counter, int code, size_t member)
{
	const struct counter_place *place = &perf->source.place;
	struct stat directory;

	counter_close(perf->kernel, counter->fds, (size_t)counter->baseline->n_values);
	counter->baseline->n_values = 0;
	counter->part->state = PART_REFUSED;
	counter->part->refusal = code;
	counter->part->refused_member = (uint32_t)member;
	if (place->kind == PLACE_CGROUP && fstat(place->cgroup_fd, &directory) == 0)
		perf->source.refused_cgroup = directory.st_ino;
	return place_is_gone(perf->kernel, place, code) ? -ESRCH : 0;
}

static int open_counter(struct perf_source *perf, struct counter *counter,
			const struct plan_part *part, const struct pmu *unit)
{
	struct event_code codes[PART_MAX_MEMBERS];
	size_t refused = 0;

	for (size_t i = 0; i < part->n_members; i++) {
		codes[i] = part->codes[i];
		if (unit)
			codes[i].type = unit->type;
	}

	const int r = counter_open(perf->kernel, codes, part->n_members, &perf->source.place,
				   counter->fds, &refused);
	counter->progressed_at = counter->baseline_at = perf->kernel->now(perf->kernel);
	if (r < 0)
		return perf_refuse(perf, counter, r, refused);
	counter->baseline->n_values = part->n_members;
	return 0;
}

/* They only make estimates better, so a source does without those that do not open. */
static void open_timers(struct perf_source *perf, const struct plan_group *group)
{
	perf->source.n_descriptors += group->n_core_type_events * CORE_TIMER_DESCRIPTORS;
	while (perf->n_timers < group->n_core_type_events &&
	       core_timer_open(perf->kernel, &group->core_type_events[perf->n_timers],
			       &perf->source.place, &perf->timers[perf->n_timers]) == 0)
		perf->n_timers++;
}

/* It has no hardware event beside it, or the pinned part that fails would stop it too. */
static int open_task_clock(struct perf_source *perf)
{
	const struct event_code dummy = {
		.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .exclude_kernel = true};
	size_t refused;
	int fd;
	int r = counter_open(perf->kernel, &dummy, 1, &perf->source.place, &fd, &refused);

	perf->source.n_descriptors++;
	if (r == 0) {
		perf->clock_fd = fd;
		return 0;
	}
	/* Without it, a thread's counts could go missing unseen. */
	for (size_t i = 0; i < perf->source.n_parts; i++)
		if (perf->counters[i].part->state != PART_REFUSED &&
		    perf_refuse(perf, &perf->counters[i], r, 0) < 0)
			return -ESRCH;
	return 0;
}

int perf_open(struct provider *provider, const struct source_spec *spec, size_t size,
	      struct availability *trouble, struct perf_source **ret)
{
	struct perf_provider *own = CONTAINER_OF(provider, struct perf_provider, provider);
	const struct plan_group *group = provider->context->group;
	int r = is_bound_to_one_core_type(provider, spec) && !own->part_cpus
			? read_part_cpus(own, trouble)
			: 0;

	if (r < 0)
		return r;

	struct perf_source *perf = calloc(1, lay_out(own, spec, size, NULL));
	if (!perf)
		return -ENOMEM;
	lay_out(own, spec, size, perf);
	perf->kernel = provider->context->kernel;
	perf->source.ops = provider->ops;
	perf->source.place = spec->place;
	perf->source.opened_at = perf->kernel->now(perf->kernel);
	for (size_t i = 0; i < perf->source.n_parts && r == 0; i++)
		r = open_counter(perf, &perf->counters[i],
				 &group->parts[perf->source.parts[i].number], spec->unit);
	if (r == 0 && group->has_task_clock)
		r = open_task_clock(perf);
	if (r < 0) {
		perf_close(&perf->source);
		free(perf);
		return r;
	}
	open_timers(perf, group);
	*ret = perf;
	return 0;
}

uint64_t perf_enabled_time(struct source *source)
{
	const struct perf_source *perf = CONTAINER_OF(source, struct perf_source, source);
	const size_t n = source->n_parts > 0 ? (size_t)perf->counters->baseline->n_values : 0;
	struct reading reading;
	int r = n > 0 ? counter_read(perf->kernel, perf->counters->fds[0], n, &reading) : -ENODATA;

	if (r == -ESTALE)
		r = counter_read(perf->kernel, perf->counters->fds[0], 1, &reading);
	return r == 0 ? reading.enabled : UINT64_MAX;
}

void perf_close(struct source *source)
{
	struct perf_source *perf = CONTAINER_OF(source, struct perf_source, source);

	counter_close(perf->kernel, &perf->clock_fd, perf->clock_fd >= 0);
	for (size_t i = 0; i < perf->n_timers; i++)
		core_timer_close(perf->kernel, &perf->timers[i]);
	for (size_t i = 0; i < source->n_parts; i++) {
		const struct counter *counter = &perf->counters[i];

		/* It outlives its descriptors for a moment, and must not keep the PMU so long. */
		if (perf->shared_reads && perf->shared_reads[i].gathered.gatherer) {
			perf->kernel->event_ioctl(perf->kernel, counter->fds[0],
						  PERF_EVENT_IOC_DISABLE, 0);
			gathered_leave(&perf->shared_reads[i].gathered);
		}
		counter_close(perf->kernel, counter->fds, (size_t)counter->baseline->n_values);
	}
}

static int open_source(struct provider *provider, const struct source_spec *spec,
		       struct availability *trouble, struct source **ret)
{
	struct perf_source *perf;
	const int r = perf_open(provider, spec, sizeof(*perf), trouble, &perf);

	if (r == 0)
		*ret = &perf->source;
	return r;
}

const struct provider_ops perf_provider_ops = {
	.open = open_source,
	.end_scan = perf_end_scan,
	.read = perf_source_read,
	.close = perf_close,
};
