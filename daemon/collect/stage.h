#pragma once

#include "daemon/collect/collector.h"

/* The counters of a new plan, open but not yet in use. */
struct stage;

/*
 * A plan is applied in two steps, one plan at a time. Staging opens what is new; it blocks, so
 * once the loop runs it belongs in a job of WORKER_LOAD. *ret is set even on failure, and must then
 * be discarded. Returns 0, -ENODEV if a required group cannot count, or a shortage.
 */
int collector_stage(struct collector *collector, struct plan *plan, struct stage **ret,
		    struct error *error);

/* On the loop: switches to the stage, or with -ENOMEM changes nothing. The stage is used up. */
int collector_commit(struct collector *collector, struct stage *stage, struct error *error);

/* On the loop. Takes NULL. */
void collector_discard(struct collector *collector, struct stage *stage);
