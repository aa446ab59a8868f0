#pragma once

#include "daemon/config/config.h"

/* For tests of the config. Text is loaded under the name "test.yaml". */

/* Asserts that it loads. The config lasts until loading_release(), a fixture's teardown. */
const struct config *loaded_bytes(const char *bytes, size_t length);
const struct config *loaded(const char *yaml);

/* The one group of a config that holds `{name: g, KEYS}`. */
const struct config_group *loaded_group(const char *keys);

/* Asserts that it is refused, and gives the message, which lasts until the next call. */
const char *refusal_of_bytes(const char *bytes, size_t length);
const char *refusal_of(const char *yaml);
const char *refusal_of_group(const char *keys);

void loading_release(void);
