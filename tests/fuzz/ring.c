/* The records of a sampled event. */
#include "lib/count/ring.h"

#include "lib/count/sample.h"
#include "tests/fuzz/fuzz.h"

static void check_record(void *data, const struct perf_event_header *header, const void *body,
			 size_t size)
{
	struct branch_tally tally = {0};
	struct load_sample load;
	size_t n_branches = 0;

	REQUIRE((uintptr_t)body % _Alignof(uint64_t) == 0);
	REQUIRE(size + sizeof(*header) == header->size);
	*(size_t *)data += header->size;
	if (sample_decode_load(body, size, &load))
		REQUIRE(load.source < N_LOAD_SOURCES && *load_source_name(load.source));

	const bool decoded = sample_tally_branches(body, size, &tally);
	for (size_t kind = 0; kind < N_BRANCH_KINDS; kind++)
		for (size_t outcome = 0; outcome < N_BRANCH_OUTCOMES; outcome++)
			n_branches += tally.counts[kind][outcome];
	REQUIRE(n_branches <= (decoded ? size / sizeof(struct perf_branch_entry) : 0));
}

/* Words: the ring's size as a power of two, and the tail. The rest is what waits from there on. */
void fuzz_ring(char *text, size_t size)
{
	uint64_t words[2];
	size_t handed_over = 0;

	if (size < sizeof(words))
		return;
	memcpy(words, text, sizeof(words));
	text += sizeof(words);
	size -= sizeof(words);

	const size_t room = (size_t)64 << (words[0] % 10);
	struct perf_event_mmap_page header = {.data_tail = words[1], .data_head = words[1] + size};
	CLEANUP(freep) unsigned char *data = calloc(1, room);
	REQUIRE(data);

	const size_t start = (size_t)(words[1] % room);
	const size_t before_end = MIN(size, room - start);
	memcpy(data + start, text, before_end);
	memcpy(data, text + before_end, MIN(size - before_end, start));

	const struct ring_report report =
		ring_drain(&(struct ring){&header, data, room}, check_record, &handed_over);
	REQUIRE(header.data_tail == header.data_head);
	REQUIRE(report.filled == MIN(size, room) && handed_over <= report.filled);
}
