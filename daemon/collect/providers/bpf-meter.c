#include "daemon/collect/providers/bpf-meter.h"

#include <string.h>

#include "daemon/log/log.h"
#include "lib/base/file.h"
#include "lib/host/cgroup-mount.h"

struct shared_meter *shared_meter_new(struct plan *plan)
{
	struct shared_meter *shared = calloc(1, sizeof(*shared));

	if (!shared)
		return NULL;
	shared->plan = plan_hold(plan);
	atomic_init(&shared->holders, 1);
	pthread_mutex_init(&shared->lock, NULL);
	return shared;
}

struct shared_meter *shared_meter_hold(struct shared_meter *shared)
{
	atomic_fetch_add(&shared->holders, 1);
	return shared;
}

void shared_meter_release(struct shared_meter *shared)
{
	if (!shared || atomic_fetch_sub(&shared->holders, 1) > 1)
		return;
	shared_counters_release(&shared->counters);
	meter_free(shared->meter);
	free(shared->parts);
	lives_release(&shared->lives);
	map_release(&shared->cgroups);
	pthread_mutex_destroy(&shared->lock);
	plan_release(shared->plan);
	free(shared);
}

/* Makes room for each CPU that may ever join. */
static int count_cpus(const struct plan *plan, unsigned *ret, struct error *error)
{
	const struct plan_meter *planned = &plan->meter;
	char text[4096];
	struct cpuset cpus;
	int r = file_read_line(text, sizeof(text), "%s/devices/system/cpu/possible",
			       plan->host->kernel->sysfs);

	if (r >= 0)
		r = cpuset_parse(text, &cpus);
	if (r < 0)
		return error_set(error, r, "cannot read the possible CPUs: %s", strerror(-r));
	*ret = 1;
	CPUSET_FOREACH (cpu, &cpus)
		for (size_t p = 0; p < planned->n_parts; p++)
			if (planned->parts[p].for_tasks || planned->parts[p].on_usual_cpus ||
			    cpuset_has(&planned->parts[p].listed_cpus, cpu))
				*ret = (unsigned)cpu + 1;
	return 0;
}

/* Without a hierarchy, the groups of cgroups fail by themselves, and say why. */
static int find_version(const struct plan *plan, int *ret, struct error *error)
{
	struct cgroup_mounts mounts = {0};
	const int r =
		plan->meter.n_rows > 0 ? cgroup_mounts_find(plan->host->kernel, &mounts, error) : 0;

	*ret = mounts.perf.version;
	return is_shortage(r) ? r : 0;
}

static int start(struct shared_meter *shared, struct error *error)
{
	const struct plan *plan = shared->plan;
	CLEANUP(buffer_release) struct buffer verifier = {0};
	struct meter_spec spec = {
		.parts = shared->parts = calloc(plan->meter.n_parts, sizeof(struct meter_part)),
		.n_parts = plan->meter.n_parts,
		.follows_strangers = plan->meter.follows_strangers,
		.n_rows = plan->meter.n_rows,
		.n_threads = plan->meter.n_threads,
	};

	if (!spec.parts)
		return error_no_memory(error);
	for (size_t p = 0; p < spec.n_parts; p++) {
		const struct plan_part *part = plan->meter.parts[p].part;

		spec.parts[p] = (struct meter_part){
			.codes = part->codes,
			.n_members = part->n_members - part->has_clock,
			.has_clock = part->has_clock,
			.for_tasks = plan->meter.parts[p].for_tasks,
		};
	}

	const int r = count_cpus(plan, &spec.n_cpus, error)
			      ?: find_version(plan, &spec.version, error)
			      ?: meter_new(plan->host->kernel, &spec, &verifier, &shared->meter, error);
	if (r < 0) {
		log_debug_lines(buffer_text(&verifier));
		return r;
	}
	shared->lives.program = meter_program(shared->meter);
	if (shared_counters_init(&shared->counters, plan, shared->meter, spec.n_cpus) < 0)
		return error_no_memory(error);
	return 0;
}

int shared_meter_start(struct shared_meter *shared, struct error *error)
{
	return shared->meter ? 0 : start(shared, error);
}

bool shared_meter_serves(const struct shared_meter *shared, const struct plan *plan)
{
	return shared->plan->meter.digest == plan->meter.digest;
}

void shared_meter_refresh(struct shared_meter *shared)
{
	const struct loaded_program *program = shared->lives.program;

	for (unsigned cpu = 0; shared->lives.needs_refresh && cpu < program->sizes.n_cpus; cpu++)
		program_flush(program, (int)cpu, METER_REFRESH);
	shared->lives.needs_refresh = false;
}

static void turn_cpu(struct shared_meter *shared, int cpu)
{
	const bool has_rows = shared->branches && cpuset_has(&shared->cgroup_cpus, cpu);
	const int r = meter_turn(shared->meter, cpu, shared->half, has_rows);

	/* Its counts come with a later reading. Until then, a total would seem to stand still. */
	if (r < 0)
		shared->unread = (struct refusal){.code = r, .cpu = cpu};
	if (has_rows)
		branches_collect(shared->branches, meter_count_words(shared->meter), cpu,
				 meter_offset(shared->meter, cpu, !shared->half), shared->read_at);
}

void shared_meter_read(struct shared_meter *shared, uint64_t as_of)
{
	const struct loaded_program *program = shared->lives.program;

	if (shared->read_at >= as_of)
		return;
	shared->read_at = program->kernel->now(program->kernel);
	shared->unread = (struct refusal){0};
	shared->half = !shared->half;
	for (unsigned cpu = 0; cpu < program->sizes.n_cpus; cpu++)
		turn_cpu(shared, (int)cpu);
	if (program->sizes.n_segments == 0)
		return;

	const int r = lives_read(&shared->lives, !shared->half, shared->read_at);
	if (r < 0)
		shared->unread = (struct refusal){.code = r};
	shared_meter_refresh(shared);
}
