#include "lib/bpf/meter.h"

#include <string.h>

#include "lib/count/scheduler-event.h"

enum {
	CGROUP_SWITCHES = 11, /* by number, since the headers of Linux 5.4 lack it */
	TIME_WORDS = 2,

	/* The maps of tasks hold what a busy machine does in a second. */
	FEWEST_NOTES = 4096,
	MOST_NOTES = 32768,
	NOTES_PER_CPU = 256,
	TASKS_PER_NOTE = 4,
	MOST_SEGMENT_BYTES = 32 << 20,
};

struct block {
	uint64_t *words; /* mapped from the kernel; NULL while the block does not exist */
	unsigned n_taken;
	bool taken[METER_BLOCK_ROWS];
};

struct meter {
	struct loaded_program program;
	unsigned n_events;
	size_t n_words;
	size_t n_blocks;
	struct block blocks[];
};

static enum meter_role role_of(const struct event_code *code)
{
	if (is_scheduler_event(code))
		return counts_preemptions(code) ? METER_PREEMPTIONS : METER_WAIT;
	if (code->type == PERF_TYPE_SOFTWARE &&
	    (code->config == PERF_COUNT_SW_CONTEXT_SWITCHES || code->config == CGROUP_SWITCHES))
		return METER_LAGGED_COUNT;
	return METER_COUNT;
}

static void assign_words(const struct meter_spec *spec, bool for_tasks,
			 struct meter_settings *settings)
{
	for (struct meter_part *part = spec->parts; part < spec->parts + spec->n_parts; part++) {
		if (part->for_tasks != for_tasks)
			continue;
		part->first_word = settings->n_words;
		settings->n_words += TIME_WORDS + part->n_members;
	}
}

/* The kinds of preemption that a part does not ask for go to a spare word. */
static bool add_selection(struct meter_part *part, __u16 spare, struct meter_settings *settings)
{
	__u16 words[] = {spare, spare, spare, spare};
	bool wanted = false;

	for (size_t i = 0; i < part->n_members; i++) {
		if (!counts_preemptions(&part->codes[i]))
			continue;
		words[part->codes[i].config - SCHEDULER_PREEMPTED_BY_SELF] =
			(__u16)(part->first_word + TIME_WORDS + i);
		wanted = true;
	}
	if (!wanted || settings->n_selections == METER_MAX_SELECTIONS)
		return !wanted;
	part->selection = 1U << settings->n_selections;
	settings->selections[settings->n_selections++] =
		(struct meter_selection){words[0], words[1], words[2], words[3]};
	return true;
}

static bool add_events(const struct meter_part *part, struct meter_settings *settings)
{
	if (settings->n_events + part->n_members + part->has_clock > METER_MAX_MEMBERS)
		return false;
	for (size_t i = 0; i < part->n_members; i++) {
		settings->measures_wait |= role_of(&part->codes[i]) == METER_WAIT;
		settings->events[settings->n_events++] = (struct meter_event){
			.word = (__u16)(part->first_word + TIME_WORDS + i),
			.role = role_of(&part->codes[i]),
			.always_runs = i == 0 && !part->has_clock,
		};
	}
	if (part->has_clock)
		settings->events[settings->n_events++] = (struct meter_event){
			.word = (__u16)(part->first_word + 1), .role = METER_CLOCK};
	return true;
}

/* False if the program has no room for it all. */
static bool lay_out(const struct meter_spec *spec, struct meter_settings *settings)
{
	assign_words(spec, true, settings);
	settings->n_task_words = settings->n_words;
	assign_words(spec, false, settings);
	for (struct meter_part *part = spec->parts; part < spec->parts + spec->n_parts; part++)
		if (!add_events(part, settings) ||
		    !add_selection(part, (__u16)settings->n_words, settings))
			return false;
	settings->n_words += settings->n_selections > 0;
	return settings->n_words <= METER_MAX_WORDS;
}

static struct program_sizes choose_sizes(const struct meter_spec *spec,
					 const struct meter_settings *settings)
{
	const size_t n_notes = MIN(MAX(spec->n_cpus * NOTES_PER_CPU, (unsigned)FEWEST_NOTES),
				   (unsigned)MOST_NOTES);
	const size_t n_tasks = MAX(n_notes * TASKS_PER_NOTE, spec->n_threads);
	struct program_sizes sizes = {
		.n_cpus = spec->n_cpus,
		.n_blocks = (unsigned)howmany(spec->n_rows, METER_BLOCK_ROWS),
		.n_delays = settings->measures_wait ? (unsigned)n_tasks : 0,
		.row_size = (unsigned)(settings->n_words * sizeof(uint64_t)),
		.segment_size = (unsigned)(offsetof(struct segment, words) +
					   settings->n_task_words * sizeof(uint64_t)),
	};

	if (settings->n_selections > 0)
		sizes.n_branches = sizes.n_blocks * METER_BLOCK_ROWS;
	if (spec->n_threads > 0) {
		sizes.n_notes = (unsigned)n_notes;
		sizes.n_processes = (unsigned)n_tasks;
		sizes.n_segments = MIN(sizes.n_processes, MOST_SEGMENT_BYTES / sizes.segment_size);
	}
	return sizes;
}

int meter_new(struct kernel *kernel, const struct meter_spec *spec, struct buffer *log,
	      struct meter **ret, struct error *error)
{
	struct meter_settings settings = {.version = (unsigned)spec->version,
					  .follows_strangers = spec->follows_strangers};

	if (!lay_out(spec, &settings))
		return error_set(error, -E2BIG,
				 "the groups together have more events than its program takes");

	const struct program_sizes sizes = choose_sizes(spec, &settings);
	CLEANUP(freep)
	struct meter *meter = calloc(1, sizeof(*meter) + sizes.n_blocks * sizeof(struct block));
	if (!meter)
		return error_no_memory(error);
	meter->n_events = settings.n_events;
	meter->n_words = settings.n_words;
	meter->n_blocks = sizes.n_blocks;

	const int r = program_load(kernel, &settings, &sizes, log, &meter->program, error);
	if (r == 0)
		*ret = STEAL(meter);
	return r;
}

/* The verifier passes over what the settings leave out, so they leave out nothing. */
int meter_try(struct kernel *kernel, int version, struct buffer *log, struct error *error)
{
	const struct event_code codes[] = {
		{.type = PERF_TYPE_SOFTWARE},
		{.type = SCHEDULER_EVENT_TYPE, .config = SCHEDULER_WAIT},
		{.type = SCHEDULER_EVENT_TYPE, .config = SCHEDULER_PREEMPTED_OTHERS},
	};
	struct meter_part parts[] = {
		{.codes = codes, .n_members = 1, .has_clock = true, .for_tasks = true},
		{.codes = codes + 1, .n_members = 2},
	};
	const struct meter_spec spec = {.parts = parts,
					.n_parts = ARRAY_SIZE(parts),
					.version = version,
					.follows_strangers = true,
					.n_cpus = 1};
	struct meter *meter = NULL;
	const int r = meter_new(kernel, &spec, log, &meter, error);

	meter_free(meter);
	return r;
}

const struct loaded_program *meter_program(const struct meter *meter)
{
	return &meter->program;
}

size_t meter_count_words(const struct meter *meter)
{
	return meter->n_words;
}

static int set_entry(const struct meter *meter, int map, uint32_t key, uint32_t value)
{
	return meter->program.kernel->bpf->map_set(map, &key, &value, false);
}

static int delete_entry(const struct meter *meter, int map, uint32_t key)
{
	return meter->program.kernel->bpf->map_delete(map, &key);
}

size_t meter_offset(const struct meter *meter, int cpu, int half)
{
	return ((size_t)cpu * 2 + (size_t)half) * METER_BLOCK_ROWS * meter->n_words;
}

uint64_t *meter_row(const struct meter *meter, int row)
{
	return meter->blocks[row / METER_BLOCK_ROWS].words +
	       (size_t)(row % METER_BLOCK_ROWS) * meter->n_words;
}

static size_t block_size(const struct meter *meter)
{
	return meter_offset(meter, (int)meter->program.sizes.n_cpus, 0) * sizeof(uint64_t);
}

void meter_free(struct meter *meter)
{
	if (!meter)
		return;
	program_unload(&meter->program);
	for (size_t i = 0; i < meter->n_blocks; i++)
		if (meter->blocks[i].words)
			meter->program.kernel->event_unmap(
				meter->program.kernel, meter->blocks[i].words, block_size(meter));
	free(meter);
}

void meter_stop(struct meter *meter, int cpu)
{
	program_flush(&meter->program, cpu, METER_STOP);
	for (unsigned i = 0; i < meter->n_events; i++)
		delete_entry(meter, meter->program.counters, (unsigned)cpu * meter->n_events + i);
}

int meter_start(struct meter *meter, int cpu, const int *fds)
{
	/* New counters need new baselines, which a CPU takes while it is stopped. */
	int r = program_flush(&meter->program, cpu, METER_STOP);

	for (unsigned i = 0; i < meter->n_events && r >= 0; i++) {
		const unsigned key = (unsigned)cpu * meter->n_events + i;

		if (fds[i] >= 0)
			r = set_entry(meter, meter->program.counters, key, (uint32_t)fds[i]);
		else
			delete_entry(meter, meter->program.counters, key);
	}
	if (r >= 0)
		r = program_flush(&meter->program, cpu, METER_START);
	return MIN(r, 0);
}

static int add_block(struct meter *meter, size_t number)
{
	CLEANUP(closep) const int fd = program_new_block(&meter->program);

	if (fd < 0)
		return fd;

	void *words;
	const int mapped = meter->program.kernel->event_map(meter->program.kernel, fd,
							    block_size(meter), &words);
	if (mapped < 0)
		return mapped;

	const int r = set_entry(meter, meter->program.blocks, (uint32_t)number, (uint32_t)fd);
	if (r < 0)
		meter->program.kernel->event_unmap(meter->program.kernel, words, block_size(meter));
	else
		meter->blocks[number].words = words;
	return r;
}

/* The lowest, so that the blocks of a burst of cgroups fall empty again. */
static int find_free_row(struct meter *meter)
{
	size_t number = 0;
	size_t index = 0;

	while (number < meter->n_blocks && meter->blocks[number].n_taken == METER_BLOCK_ROWS)
		number++;
	if (number == meter->n_blocks)
		return -ENOSPC;

	struct block *block = &meter->blocks[number];
	const int r = block->words ? 0 : add_block(meter, number);
	if (r < 0)
		return r;
	while (block->taken[index])
		index++;
	block->taken[index] = true;
	block->n_taken++;
	return (int)(number * METER_BLOCK_ROWS + index);
}

void meter_free_row(struct meter *meter, int row)
{
	const uint32_t number = (uint32_t)row / METER_BLOCK_ROWS;
	struct block *block = &meter->blocks[number];

	block->taken[row % METER_BLOCK_ROWS] = false;
	if (--block->n_taken == 0 && number > 0 &&
	    delete_entry(meter, meter->program.blocks, number) == 0)
		meter->program.kernel->event_unmap(meter->program.kernel, STEAL(block->words),
						   block_size(meter));
}

int meter_take_row(struct meter *meter)
{
	const int row = find_free_row(meter);

	for (int cpu = 0; row >= 0 && cpu < (int)meter->program.sizes.n_cpus; cpu++)
		for (int half = 0; half < 2; half++)
			memset(meter_row(meter, row) + meter_offset(meter, cpu, half), 0,
			       meter->program.sizes.row_size);
	return row;
}

void meter_watch(struct meter *meter, uint64_t inode, int row)
{
	set_entry(meter, meter->program.watched, (uint32_t)inode, (uint32_t)row);
}

void meter_unwatch(struct meter *meter, uint64_t inode)
{
	delete_entry(meter, meter->program.watched, (uint32_t)inode);
}

void meter_turn_through(struct meter *meter, int program)
{
	meter->program.turn = program;
}

int meter_turn(struct meter *meter, int cpu, int half, bool always)
{
	volatile struct meter_cpu *shown = &meter->program.cpus[cpu];

	__atomic_store_n(&shown->counters_move, 0, __ATOMIC_RELAXED);
	if (!always && !shown->runs_followed) {
		/* A thread that arrives now either sees the new half, or is seen here. */
		shown->half = (uint32_t)half;
		__sync_synchronize();
		if (!shown->runs_followed)
			return 0;
	}

	const int r = program_flush(&meter->program, cpu, half ? METER_TURN_TO_1 : METER_TURN_TO_0);
	shown->half = (uint32_t)half;
	/* A hook that was preempted credits the CPU itself, as soon as it goes on. */
	return r == -ENXIO || r == -EBUSY ? 0 : r;
}
