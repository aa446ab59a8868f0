/*
 * Reads a ring on the running kernel: ring-check faults|cycles N PERIOD EVERY
 * Does N steps of work under a sampled event, drains after each EVERY steps, and prints
 * "COUNTED SAMPLES LOST THROTTLES".
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "lib/base/text.h"
#include "lib/count/counter.h"
#include "lib/count/ring.h"
#include "lib/count/sample.h"

struct totals {
	uint64_t samples;
	uint64_t lost;
	uint64_t throttles;
};

static void take_record(void *data, const struct perf_event_header *header, const void *body,
			size_t size)
{
	struct totals *totals = data;
	struct load_sample load;

	totals->samples +=
		header->type == PERF_RECORD_SAMPLE && sample_decode_load(body, size, &load);
}

static void drain(const struct ring *ring, struct totals *totals)
{
	const struct ring_report report = ring_drain(ring, take_record, totals);

	totals->lost += report.lost;
	totals->throttles += report.throttles;
}

static void step(volatile char *page, bool faults)
{
	if (faults)
		madvise((void *)page, 1, MADV_DONTNEED);
	for (int i = 0; i < (faults ? 1 : 1000); i++)
		*page = 1;
}

int main(int argc, char **argv)
{
	uint64_t steps;
	uint64_t period;
	uint64_t every;

	if (argc != 5 || text_to_u64(argv[2], &steps) < 0 || text_to_u64(argv[3], &period) < 0 ||
	    text_to_u64(argv[4], &every) < 0 || every == 0)
		return 2;

	const bool faults = strcmp(argv[1], "faults") == 0;
	const struct event_code code = {
		.type = faults ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE,
		.config = faults ? PERF_COUNT_SW_PAGE_FAULTS : PERF_COUNT_HW_CPU_CYCLES,
		.exclude_kernel = true,
		.sample_period = period,
		.sample_type = LOAD_SAMPLE_TYPE,
	};
	char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct totals totals = {0};
	struct reading before;
	struct reading after;
	struct kernel kernel;
	struct ring ring;
	size_t refused;
	int fd;

	/* One page, so that the ring wraps many times. */
	kernel_init_linux(&kernel, NULL, NULL);
	if (page == MAP_FAILED ||
	    counter_open(&kernel, &code, 1, &(struct counter_place){.kind = PLACE_TASK}, &fd,
			 &refused) < 0 ||
	    ring_map(&kernel, fd, 1, &ring) < 0 || counter_read(&kernel, fd, 1, &before) < 0)
		return 1;
	for (uint64_t i = 1; i <= steps; i++) {
		step(page, faults);
		if (i % every == 0)
			drain(&ring, &totals);
	}
	/* The kernel reports a loss only with the next record that fits. */
	drain(&ring, &totals);
	step(page, faults);
	if (counter_read(&kernel, fd, 1, &after) < 0)
		return 1;
	drain(&ring, &totals);
	printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
	       after.values[0] - before.values[0], totals.samples, totals.lost, totals.throttles);
	return 0;
}
