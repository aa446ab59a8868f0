#pragma once

#include "lib/base/arena.h"

/*
 * Turns libpfm4's names that belong to no one CPU into perf's: perf::INSTRUCTIONS,
 * PERF_COUNT_HW_CACHE_LL:READ:MISS, rapl::RAPL_ENERGY_PKG. Any other text is returned as it is.
 * NULL when out of memory.
 */
const char *portable_spelling(const char *text, struct arena *arena);
