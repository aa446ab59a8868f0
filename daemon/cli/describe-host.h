#pragma once

#include "daemon/cli/cli.h"
#include "lib/events/catalog.h"

/*
 * The host and the catalog that --model, --leaf-0a and --event-dir ask for. The caller frees both,
 * also after a failure. Returns 0 or a negative errno.
 */
int open_catalog(const struct options *options, struct kernel *kernel, struct host **host,
		 struct catalog **catalog, struct error *error);

/* Returns 0, or -EINVAL if a directory given with --event-dir is not there. */
int check_event_dirs(const struct string_list *dirs, struct error *error);
