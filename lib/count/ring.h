#pragma once

#include "lib/kernel/kernel.h"

/* The buffer through which the kernel hands over an event's records. */
struct ring {
	struct perf_event_mmap_page *header; /* NULL while nothing is mapped */
	unsigned char *data;
	size_t size; /* of the data: a power of two */
};

/*
 * Maps `size` bytes, a power of two, or as much of that as the limit on locked memory leaves.
 * Returns 0, -ENOBUFS if it leaves not even one page, or -errno.
 */
int ring_map(struct kernel *kernel, int fd, size_t size, struct ring *ret);
void ring_unmap(struct kernel *kernel, struct ring *ring);

/* What a drain found beside the records. */
struct ring_report {
	uint64_t lost;      /* records that the ring or the hardware had no room for */
	uint64_t throttles; /* times that the kernel paused the event; what that cost is unknown */
	size_t filled;      /* bytes that were waiting */
};

/* `body` is what follows the header: `size` bytes in one piece, aligned for 64-bit words. */
typedef void ring_handler(void *data, const struct perf_event_header *header, const void *body,
			  size_t size);

/* Hands over every record but those of loss and throttling, and gives their room back. */
struct ring_report ring_drain(const struct ring *ring, ring_handler *handler, void *data);
