#include "lib/count/scale.h"

#include "lib/base/macros.h"

/* An estimate from less than this is mostly noise, magnified. */
#define SHORTEST_RUN NSEC_PER_MSEC
#define LONGEST_WAIT NSEC_PER_SEC
/* Ten turns of multiplexing. For a task that mostly sleeps, a second of its own time takes long. */
#define LONGEST_WAIT_FOR_A_TURN (40 * NSEC_PER_MSEC)

#define PENTIUM_4_MOST_A_NANOSECOND 12

enum verdict scale_judge(uint64_t enabled, uint64_t running, uint64_t elapsed, bool final)
{
	if (running >= enabled || running >= SHORTEST_RUN)
		return VERDICT_COMMIT;
	if (enabled > LONGEST_WAIT ||
	    (running == 0 && enabled >= LONGEST_WAIT_FOR_A_TURN && elapsed >= LONGEST_WAIT))
		return VERDICT_STARVED;
	return final ? VERDICT_COMMIT : VERDICT_WAIT;
}

double scale_factor(uint64_t enabled, uint64_t running)
{
	return running == 0 || running >= enabled ? 1 : (double)enabled / (double)running;
}

bool scale_is_plausible(uint64_t count, uint64_t running)
{
	return count / PENTIUM_4_MOST_A_NANOSECOND <= running + SHORTEST_RUN;
}

uint64_t scale_clock_time(uint64_t enabled, uint64_t clock, bool counted)
{
	return !counted && clock < enabled / 32 ? 0 : MIN(clock, enabled);
}
