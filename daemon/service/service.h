#pragma once

#include "daemon/service/settings.h"
#include "lib/base/error.h"
#include "lib/kernel/kernel.h"

/*
 * Serves until SIGTERM or SIGINT. It takes over the process's signals, and must be called before
 * there is a second thread. Returns 0, -EINVAL for a wrong config, or another -errno.
 */
int service_run(const struct service_settings *settings, struct kernel *kernel,
		struct error *error);
