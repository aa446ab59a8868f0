#pragma once

#include "lib/base/macros.h"

/* A token bucket that holds `burst` tokens, and gains one each `spacing`. Start from {0}. */
struct pace {
	uint64_t full_at;
};

/* From when on there is a token. `burst` is at least 1. */
static inline uint64_t pace_next(const struct pace *pace, uint64_t spacing, uint64_t burst)
{
	return pace->full_at - MIN(pace->full_at, (burst - 1) * spacing);
}

static inline void pace_take(struct pace *pace, uint64_t spacing, uint64_t now)
{
	pace->full_at = MAX(pace->full_at, now) + spacing;
}
