#include "lib/count/scale.h"

#include "lib/base/macros.h"

/* An estimate from less than this is mostly noise, magnified. */
#define SHORTEST_RUN NSEC_PER_MSEC
#define LONGEST_WAIT NSEC_PER_SEC

HOT enum verdict scale_judge(uint64_t enabled, uint64_t running, bool final)
{
	if (running >= enabled || running >= SHORTEST_RUN)
		return VERDICT_COMMIT;
	if (enabled > LONGEST_WAIT)
		return VERDICT_STARVED;
	return final ? VERDICT_COMMIT : VERDICT_WAIT;
}

HOT double scale_factor(uint64_t enabled, uint64_t running)
{
	return running == 0 || running >= enabled ? 1 : (double)enabled / (double)running;
}
