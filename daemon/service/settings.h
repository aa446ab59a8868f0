#pragma once

#include "daemon/config/config.h"

/* What the command line says about serving. */
struct service_settings {
	const char *config_file; /* NULL: the system's, or the built-in default */
	const char *web_config_file;
	bool watch;
	struct string_list event_dirs;
	const struct listen_address *listen; /* with any, the file's `listen` is ignored */
	size_t n_listen;
};
