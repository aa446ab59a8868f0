#pragma once

#include "daemon/config/config.h"
#include "lib/base/error.h"
#include "lib/kernel/kernel.h"

/* What the command line says about serving. */
struct service_settings {
	const char *config_file; /* NULL: the system's, or the built-in default */
	const char *web_config_file;
	bool watch;
	struct string_list event_dirs;
	const struct listen_address *listen; /* with any, the file's `listen` is ignored */
	size_t n_listen;
};

/*
 * Serves until SIGTERM or SIGINT. It takes over the process's signals, and must be called before
 * there is a second thread. Returns 0, -EINVAL for a wrong config, or another -errno.
 */
int service_run(const struct service_settings *settings, struct kernel *kernel,
		struct error *error);
