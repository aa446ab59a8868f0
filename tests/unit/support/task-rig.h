#pragma once

#include <math.h>

#include "tests/unit/support/rig.h"
#include "tests/unit/support/sim-tasks.h"
#include "tests/unit/support/suite.h"

/* Shorthand for the tests of the thread, pool and process scopes. */

/* A config of one group, `g`, that counts task-clock. */
#define CLOCK_GROUP(scope, keys) \
	"groups: [{name: g, events: [task-clock], scope: " scope ", " keys "}]\n"

#define PROCESS_SECONDS "pmcd_process_task_clock_seconds_total"
#define THREAD_SECONDS "pmcd_thread_task_clock_seconds_total"
#define POOL_SECONDS "pmcd_pool_task_clock_seconds_total"

#define SPAWN(sim, id, ...) sim_spawn(sim, (struct sim_process){.pid = (id), .name = __VA_ARGS__})

#define assert_value(rig, wanted, ...)                                                        \
	do {                                                                                  \
		const double value_ = rig_value(rig, __VA_ARGS__);                            \
		ck_assert_msg(fabs(value_ - (wanted)) <= 1e-6 * (wanted), "%.9g is not %.9g", \
			      value_, (double)(wanted));                                      \
	} while (0)

#define assert_process(rig, name, seconds) \
	assert_value(rig, seconds, PROCESS_SECONDS "{process=\"%s\"}", name)
