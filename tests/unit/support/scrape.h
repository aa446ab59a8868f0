#pragma once

#include "daemon/collect/series.h"

/*
 * Asserts that a text exposition is well formed: valid UTF-8, each family in one piece under one
 * TYPE, no series twice, and every value finite. Returns a digest of which series it holds.
 */
uint64_t scrape_validate(const char *text);
