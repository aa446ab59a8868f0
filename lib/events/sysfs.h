#pragma once

#include <stdbool.h>

/* Whether a file of a PMU's events directory is an event, and not a scale or the like. */
bool sysfs_is_event(const char *file);

/* Whether a core PMU's event is one that Linux offers for precise sampling. */
bool sysfs_is_precise(const char *event);
