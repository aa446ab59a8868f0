#pragma once

#include <jansson.h>

#include "daemon/top/scrape.h"

/*
 * Writes a sentence for each thing that the daemon should count and does not, in the scrape's
 * arena. `status` may be NULL. Returns how many there are.
 */
size_t notices_write(struct scrape *scrape, const json_t *status, const char **notices,
		     size_t most);

/* A member of an object of /status.json, or "" if it is no string. */
const char *status_text(const json_t *object, const char *key);
