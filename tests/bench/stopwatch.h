#pragma once

#include "lib/kernel/kernel.h"

/* Times pmcd's own work. It stands still while the simulated kernel runs. One thread only. */

/* Puts itself between pmcd and this kernel's perf events. */
void stopwatch_exclude(struct kernel *kernel);

/* Empties the CPU's caches first, as the rest of a host's work does between two samples. */
void stopwatch_start(void);
void stopwatch_pause(void);
void stopwatch_resume(void);

/* Nanoseconds since the start. */
double stopwatch_read(void);
