/* Opens and closes the kernel groups of a source. */
#include <fcntl.h>
#include <sys/stat.h>

#include "daemon/collect/live.h"
#include "lib/host/topology.h"

static int read_part_cpus(struct scan *scan)
{
	const struct plan_group *group = scan->group->planned;
	CLEANUP(freep) struct cpuset *cpus = calloc(group->n_parts, sizeof(*cpus));

	if (!cpus)
		return -ENOMEM;
	for (size_t i = 0; i < group->n_parts; i++) {
		const int r = group->parts[i].class == EVENT_CORE
				      ? pmu_read_cpus(scan->group->context.kernel,
						      group->parts[i].pmu, &cpus[i])
				      : 0;

		/* The wrong kind of core would count the wrong event, so no guess is made. */
		if (r < 0 && !is_shortage(r))
			scan_report(
				scan, REASON_UNSUPPORTED,
				"the `cpus` file of a core PMU in sysfs cannot be read, or is no "
				"list of CPUs; check --path.sysfs");
		if (r < 0)
			return r;
	}
	scan->part_cpus = STEAL(cpus);
	return 0;
}

static bool bound_to_one_kind_of_core(const struct scan *scan, const struct source_spec *spec)
{
	return scan->group->context.host->hybrid && !spec->external && !spec->part &&
	       spec->place.kind != PLACE_TASK;
}

static bool has_part(const struct scan *scan, const struct source_spec *spec, size_t index)
{
	const struct plan_part *part = &scan->group->planned->parts[index];

	if (spec->part)
		return part == spec->part;
	return part->class != EVENT_CORE || !bound_to_one_kind_of_core(scan, spec) ||
	       cpuset_has(&scan->part_cpus[index], spec->place.cpu);
}

static size_t counter_size(size_t n_members)
{
	return reading_size(n_members) + roundup(n_members * sizeof(int), sizeof(uint64_t));
}

/* One allocation: the source, its counters, its timers, and the baselines and descriptors. */
static struct source *source_new(const struct scan *scan, const struct source_spec *spec)
{
	const struct plan_group *group = scan->group->planned;
	size_t n_counters = 0;
	size_t tail = group->n_core_kinds * sizeof(struct core_timer);

	for (size_t i = 0; i < group->n_parts; i++) {
		if (!has_part(scan, spec, i))
			continue;
		n_counters++;
		tail += spec->external ? 0 : counter_size(group->parts[i].n_members);
	}

	const size_t head = roundup(sizeof(struct source) + n_counters * sizeof(struct counter),
				    sizeof(uint64_t));
	struct source *source = calloc(1, head + tail);
	if (!source)
		return NULL;

	source->timers = (void *)((char *)source + head);

	char *room = (void *)(source->timers + group->n_core_kinds);
	for (size_t i = 0; i < group->n_parts; i++) {
		if (!has_part(scan, spec, i))
			continue;

		struct counter *counter = &source->counters[source->n_counters++];
		counter->part = (uint32_t)i;
		if (spec->external)
			continue;
		counter->baseline = (void *)room;
		counter->fds = (void *)(room + reading_size(group->parts[i].n_members));
		room += counter_size(group->parts[i].n_members);
	}
	source->kernel = scan->group->context.kernel;
	source->place = spec->place;
	source->external = spec->external;
	return source;
}

/* Losing a target while it is opened is an everyday race, and no refusal. */
static bool place_is_gone(const struct source *source, int code)
{
	struct cpuset online;

	if (source->place.kind == PLACE_TASK)
		return code == -ESRCH || code == -ENODEV;
	if (code == -ENOENT && source->place.kind == PLACE_CGROUP)
		return faccessat(source->place.cgroup_fd, "cgroup.procs", F_OK, 0) < 0;
	return code == -ENODEV && topology_online(source->kernel, &online) == 0 &&
	       !cpuset_has(&online, source->place.cpu);
}

static int open_counter(struct source *source, struct counter *counter,
			const struct plan_group *group, const struct pmu *unit)
{
	const struct plan_part *part = &group->parts[counter->part];
	struct event_code codes[PART_MAX_MEMBERS];
	struct stat directory;
	size_t refused = 0;

	for (size_t i = 0; i < part->n_members; i++) {
		codes[i] = part->codes[i];
		if (unit)
			codes[i].type = unit->type;
	}

	int r = counter_open(source->kernel, codes, part->n_members, &source->place, counter->fds,
			     &refused);
	if (r == 0 && group->sample) {
		/* The sampled event is the last, behind any leader that it needs. */
		refused = part->n_members - 1;
		r = ring_map(source->kernel, counter->fds[refused], group->sample->ring_size,
			     &source->ring);
		if (r < 0)
			counter_close(source->kernel, counter->fds, part->n_members);
	}
	counter->progressed_at = counter->baseline_at = source->kernel->now(source->kernel);
	if (r == 0) {
		counter->baseline->n_values = part->n_members;
		return 0;
	}
	counter->state = COUNTER_REFUSED;
	counter->refusal = r;
	counter->refused_member = (uint32_t)refused;
	if (source->place.kind == PLACE_CGROUP && fstat(source->place.cgroup_fd, &directory) == 0)
		source->refused_cgroup = directory.st_ino;
	return place_is_gone(source, r) ? -ESRCH : 0;
}

/* They only make estimates better, so a source does without those that do not open. */
static void open_timers(struct source *source, const struct plan_group *group)
{
	while (source->n_timers < group->n_core_kinds &&
	       core_timer_open(source->kernel, &group->core_kinds[source->n_timers], &source->place,
			       &source->timers[source->n_timers]) == 0)
		source->n_timers++;
}

int source_open(struct scan *scan, const struct source_spec *spec, struct source **ret)
{
	const int listed = bound_to_one_kind_of_core(scan, spec) && !scan->part_cpus
				   ? read_part_cpus(scan)
				   : 0;

	if (listed < 0)
		return listed;

	struct source *source = source_new(scan, spec);
	if (!source)
		return -ENOMEM;
	source->opened_at = source->kernel->now(source->kernel);
	source->unread = true;
	for (size_t i = 0; i < source->n_counters && !spec->external; i++) {
		const int r = open_counter(source, &source->counters[i], scan->group->planned,
					   spec->unit);

		if (r < 0) {
			source_free(source);
			return r;
		}
	}
	open_timers(source, scan->group->planned);
	*ret = source;
	return 0;
}

static void close_counters(struct job *job)
{
	struct source *source = CONTAINER_OF(job, struct source, closing);

	ring_unmap(source->kernel, &source->ring);
	for (size_t i = 0; i < source->n_timers; i++)
		core_timer_close(source->kernel, &source->timers[i]);
	/* A counter that did not open has no values. */
	for (size_t i = 0; i < source->n_counters && !source->external; i++)
		counter_close(source->kernel, source->counters[i].fds,
			      (size_t)source->counters[i].baseline->n_values);
}

void source_free(struct source *source)
{
	close_counters(&source->closing);
	free(source);
}

static void free_closed(struct job *job)
{
	free(CONTAINER_OF(job, struct source, closing));
}

void source_free_later(struct source *source, struct executor *executor)
{
	if (source->external) {
		source_free(source);
		return;
	}
	source->closing = (struct job){.work = close_counters, .done = free_closed};
	executor->submit(executor, LANE_CLOSE, &source->closing);
}

size_t source_count_refusals(const struct source *source)
{
	size_t n = 0;

	for (size_t i = 0; i < source->n_counters; i++)
		n += source->counters[i].refusal != 0;
	return n;
}

int source_refusal(const struct source *source)
{
	for (size_t i = 0; i < source->n_counters; i++)
		if (source->counters[i].refusal != 0)
			return source->counters[i].refusal;
	return 0;
}

bool source_needs_reopen(const struct scan *scan, const struct source *source)
{
	return atomic_load(&source->dead) || (scan->retries && source_refusal(source) != 0);
}
