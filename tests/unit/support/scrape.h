#pragma once

#include "tests/unit/support/scraper.h"

/*
 * Asserts that a text exposition is well formed: valid UTF-8, each family in one piece under one
 * TYPE, no series twice, and every value finite. Returns a digest of which series it holds.
 */
uint64_t scrape_validate(const char *text);

/* An idle series so long that a body with it is patched, however much else has changed. */
struct series *scrape_hold_ballast(struct store *store);

/* Asserts that a plain body says what a rendering from nothing does. Releases it. */
void scrape_assert_current(struct body *body, struct store *store);
