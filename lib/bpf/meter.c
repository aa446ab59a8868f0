#include "lib/bpf/meter.h"

#include <string.h>

#include "lib/bpf/loader.h"

enum {
	CGROUP_SWITCHES = 11, /* by number, since the headers of Linux 5.4 lack it */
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

static bool counts_after_hook(const struct event_code *code)
{
	return code->type == PERF_TYPE_SOFTWARE &&
	       (code->config == PERF_COUNT_SW_CONTEXT_SWITCHES || code->config == CGROUP_SWITCHES);
}

/* Returns the words of a row, or 0 if the events are too many. */
static size_t lay_out(const struct meter_spec *spec, struct meter_settings *settings)
{
	size_t n_words = 0;
	size_t n_counted = 0;

	for (size_t p = 0; p < spec->n_parts; p++) {
		const struct meter_part *part = &spec->parts[p];
		const size_t running_word = n_words + 1;

		n_counted += part->n_members;
		if (n_counted > METER_MAX_EVENTS)
			return 0;
		n_words += 2;
		for (size_t i = 0; i < part->n_members; i++)
			settings->events[settings->n_events++] = (struct meter_event){
				.word = (unsigned short)n_words++,
				.role = counts_after_hook(&part->codes[i]) ? METER_LAGGED_COUNT
									   : METER_COUNT,
				.always_runs = i == 0 && !part->has_clock,
			};
		if (part->has_clock)
			settings->events[settings->n_events++] = (struct meter_event){
				.word = (unsigned short)running_word, .role = METER_CLOCK};
	}
	return n_words;
}

int meter_new(struct kernel *kernel, const struct meter_spec *spec, struct buffer *log,
	      struct meter **ret, struct error *error)
{
	struct meter_settings settings = {.version = (unsigned)spec->version};
	const size_t n_words = lay_out(spec, &settings);
	const struct program_sizes sizes = {
		.n_cpus = spec->n_cpus,
		.n_blocks = (unsigned)howmany(spec->n_rows, METER_BLOCK_ROWS),
		.row_size = (unsigned)(n_words * sizeof(uint64_t)),
	};

	if (n_words == 0)
		return error_set(error, -E2BIG,
				 "the BPF program takes 1 to %d events a group; split the group",
				 METER_MAX_EVENTS);

	CLEANUP(freep)
	struct meter *meter = calloc(1, sizeof(*meter) + sizes.n_blocks * sizeof(struct block));
	if (!meter)
		return error_no_memory(error);
	meter->n_events = settings.n_events;
	meter->n_words = n_words;
	meter->n_blocks = sizes.n_blocks;

	const int r = program_load(kernel, &settings, &sizes, log, &meter->program, error);
	if (r == 0)
		*ret = STEAL(meter);
	return r;
}

int meter_try(struct kernel *kernel, int version, struct buffer *log, struct error *error)
{
	const struct event_code code = {.type = PERF_TYPE_SOFTWARE};
	const struct meter_part parts[] = {{&code, 1, true}, {&code, 1, false}};
	const struct meter_spec spec = {parts, ARRAY_SIZE(parts), version, 1, 1};
	struct meter *meter = NULL;
	const int r = meter_new(kernel, &spec, log, &meter, error);

	meter_free(meter);
	return r;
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
	return meter_offset(meter, (int)meter->program.n_cpus, 0) * sizeof(uint64_t);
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
		meter->program.kernel->bpf->map_delete(meter->program.counters,
						       (unsigned)cpu * meter->n_events + i);
}

int meter_start(struct meter *meter, int cpu, const int *fds)
{
	/* New counters need new baselines, which a CPU takes while it is stopped. */
	int r = program_flush(&meter->program, cpu, METER_STOP);

	for (unsigned i = 0; i < meter->n_events && r >= 0; i++) {
		const unsigned key = (unsigned)cpu * meter->n_events + i;

		if (fds[i] >= 0)
			r = meter->program.kernel->bpf->map_set(meter->program.counters, key,
								(uint32_t)fds[i]);
		else
			meter->program.kernel->bpf->map_delete(meter->program.counters, key);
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

	const int r = meter->program.kernel->bpf->map_set(meter->program.blocks, (uint32_t)number,
							  (uint32_t)fd);
	if (r < 0)
		meter->program.kernel->event_unmap(meter->program.kernel, words, block_size(meter));
	else
		meter->blocks[number].words = words;
	return r;
}

/* The lowest, so that the blocks of a burst of cgroups fall empty again. */
static int take_row(struct meter *meter)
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
	    meter->program.kernel->bpf->map_delete(meter->program.blocks, number) == 0)
		meter->program.kernel->event_unmap(meter->program.kernel, STEAL(block->words),
						   block_size(meter));
}

int meter_watch(struct meter *meter, uint64_t inode)
{
	const int row = take_row(meter);

	if (row < 0)
		return row;
	for (int cpu = 0; cpu < (int)meter->program.n_cpus; cpu++)
		for (int half = 0; half < 2; half++)
			memset(meter_row(meter, row) + meter_offset(meter, cpu, half), 0,
			       meter->program.row_size);

	const int r = meter->program.kernel->bpf->map_set(meter->program.watched, (uint32_t)inode,
							  (uint32_t)row);
	if (r < 0)
		meter_free_row(meter, row);
	return r < 0 ? r : row;
}

void meter_unwatch(struct meter *meter, uint64_t inode)
{
	meter->program.kernel->bpf->map_delete(meter->program.watched, (uint32_t)inode);
}

void meter_refresh(struct meter *meter, int cpu)
{
	program_flush(&meter->program, cpu, METER_REFRESH);
}

int meter_turn(struct meter *meter, int cpu)
{
	return program_flush(&meter->program, cpu, METER_TURN);
}
