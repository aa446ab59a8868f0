#pragma once

#include <jansson.h>

#include "daemon/cli/cli.h"

/*
 * Adds the presets that `pmcd list` was asked for to its entries, each with what it gives on this
 * CPU. Opens no counter. Returns 0, -ENOMEM or -EINVAL.
 */
int list_presets(const struct options *options, struct kernel *kernel, json_t *entries,
		 struct error *error);
