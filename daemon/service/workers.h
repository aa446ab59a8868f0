#pragma once

#include <systemd/sd-event.h>

#include "daemon/collect/executor.h"

/* The daemon's executor: a thread for each role, started by the role's first job. */
int workers_new(sd_event *loop, struct executor **ret);

/* Finishes every job first. Takes NULL. */
void workers_free(struct executor *executor);
