#pragma once

#include "lib/base/error.h"
#include "lib/count/counter.h"

/*
 * Explains why the kernel refused an event with `code` (a negative errno): the reason, and in
 * *detail a sentence with the event, the place and the remedy.
 */
enum reason diagnose_open(struct kernel *kernel, int code, const char *event,
			  const struct counter_place *place, struct error *detail);

/* The sentence for a group that opened but does not run. */
const char *diagnose_starved(bool nmi_watchdog, bool of_task);
