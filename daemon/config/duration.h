#pragma once

#include "lib/base/error.h"

/* Reads "1s", "1000ms", "1.5s" or "1m30s". Only "0" may lack a unit. Returns 0 or -EINVAL. */
int duration_parse(const char *text, uint64_t *ret_ns, struct error *error);
