#pragma once

#include "lib/host/host.h"

/* model and leaf_0a are as in cpu_describe(), or NULL. Returns 0, -EINVAL, -ENOMEM or -errno. */
int host_new(struct kernel *kernel, const char *model, const char *leaf_0a, struct host **ret,
	     struct error *error);
