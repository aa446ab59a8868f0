#pragma once

/*
 * Lends the hardware counters out at the request of `pmcd pause`. A pause is a plan without them,
 * and it is in force while any request for one still holds.
 */

#include "daemon/service/reload.h"

struct pause;

/* Takes the reloader's callback. Returns 0 or -errno; free it in either case. */
int pause_new(sd_event *loop, struct reloader *reloader, struct pause **ret);

/* Only after the executor is drained. Takes NULL. */
void pause_free(struct pause *pause);
