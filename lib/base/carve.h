#pragma once

#include <stdint.h>

#include "lib/base/macros.h"

/*
 * Hands out the next `size` bytes of one block, aligned for 64-bit words. With no `base` it only
 * adds to *used, so the same calls can first find the size of the block.
 */
static inline void *carve(void *base, size_t *used, size_t size)
{
	const size_t offset = *used;

	*used += roundup(size, sizeof(uint64_t));
	return base ? (char *)base + offset : NULL;
}
