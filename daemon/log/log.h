#pragma once

#include <syslog.h>

#include "lib/base/macros.h"

/*
 * One line on stderr, from any thread. Control characters are escaped. Under the journal the
 * line carries its priority.
 */
void log_message(int priority, const char *format, ...) PRINTF_LIKE(2, 3);

#define log_error(...) log_message(LOG_ERR, __VA_ARGS__)
#define log_warning(...) log_message(LOG_WARNING, __VA_ARGS__)
#define log_info(...) log_message(LOG_INFO, __VA_ARGS__)
#define log_debug(...) log_message(LOG_DEBUG, __VA_ARGS__)

/* Takes debug, info, warn or error. Returns 0 or -EINVAL. */
int log_set_level(const char *name);

int log_threshold(void);

/* For a child: takes its parent's threshold, and looks at stderr while it still may. */
void log_adopt(int parents_threshold);

/* Logs each line of a text that comes from elsewhere. Takes NULL. */
void log_debug_lines(const char *text);
