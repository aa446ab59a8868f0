#pragma once

#include "lib/base/error.h"

/* What the service manager is told. Where there is none, these do nothing. */

void notify_reloading(uint64_t now);

/* A failed reload ends in readiness too, with its cause as the status. `failure` may be NULL. */
void notify_ready(size_t n_groups, const struct error *failure);

void notify_failed_start(const struct error *failure);
void notify_stopping(void);
