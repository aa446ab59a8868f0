#include "lib/count/ring.h"

#include <errno.h>
#include <string.h>

#include "lib/base/macros.h"

enum {
	WORD = sizeof(uint64_t),
	/* The deepest branch stacks take 2 KiB. A longer record that wraps counts as lost. */
	LONGEST_WRAPPED = 8192,
};

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

int ring_map(struct kernel *kernel, int fd, size_t size, struct ring *ret)
{
	for (size = MAX(size, page_size()); size >= page_size(); size /= 2) {
		void *address;
		const int r = kernel->event_map(kernel, fd, page_size() + size, &address);

		if (r == 0)
			*ret = (struct ring){address, (unsigned char *)address + page_size(), size};
		if (r != -EPERM)
			return r;
	}
	return -ENOBUFS;
}

void ring_unmap(struct kernel *kernel, struct ring *ring)
{
	if (ring->header)
		kernel->event_unmap(kernel, STEAL(ring->header), page_size() + ring->size);
}

/* The record's body in one piece, copied to `spare` if it wraps. NULL if that is too small. */
static const uint64_t *body_at(const struct ring *ring, uint64_t position, size_t size,
			       uint64_t *spare)
{
	const size_t offset = (size_t)(position & (ring->size - 1));
	const size_t to_end = ring->size - offset;

	if (size <= to_end)
		return (const void *)(ring->data + offset);
	if (size > LONGEST_WRAPPED)
		return NULL;
	memcpy(spare, ring->data + offset, to_end);
	memcpy((unsigned char *)spare + to_end, ring->data, size - to_end);
	return spare;
}

/* True if the record only reports missing data. */
static bool account(const struct perf_event_header *header, const uint64_t *body, size_t size,
		    struct ring_report *report)
{
	switch (header->type) {
	case PERF_RECORD_LOST: /* id, count */
		report->lost += size / WORD >= 2 ? body[1] : 1;
		return true;
	case PERF_RECORD_LOST_SAMPLES: /* count */
		report->lost += size >= WORD ? body[0] : 1;
		return true;
	case PERF_RECORD_THROTTLE:
		report->throttles++;
		return true;
	default:
		return header->type == PERF_RECORD_UNTHROTTLE;
	}
}

struct ring_report ring_drain(const struct ring *ring, ring_handler *handler, void *data)
{
	const uint64_t head = __atomic_load_n(&ring->header->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->header->data_tail;
	struct ring_report report = {.filled = (size_t)MIN(head - tail, ring->size)};
	uint64_t spare[LONGEST_WRAPPED / WORD];

	while (head - tail >= WORD && head - tail <= ring->size && tail % WORD == 0) {
		struct perf_event_header header;

		/* Records are whole words, so a header never wraps. */
		memcpy(&header, ring->data + (tail & (ring->size - 1)), sizeof(header));
		if (header.size < sizeof(header) || header.size > head - tail)
			break;

		const size_t size = header.size - sizeof(header);
		const uint64_t *body = body_at(ring, tail + sizeof(header), size, spare);
		if (!body)
			report.lost++;
		else if (!account(&header, body, size, &report))
			handler(data, &header, body, size);
		tail += header.size;
	}

	/* After a malformed record the next cannot be found, so the rest is given up. */
	report.lost += tail != head;
	__atomic_store_n(&ring->header->data_tail, head, __ATOMIC_RELEASE);
	return report;
}
