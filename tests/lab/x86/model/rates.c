#include "tests/lab/x86/model/model.h"

/* A prime, so that codes which differ in one field get different rates. */
#define SPREAD 97

uint64_t rate_of_code(uint64_t code, uint64_t extra)
{
	return 4 * (25 + (code % SPREAD + 3 * (extra % SPREAD)) % SPREAD);
}

/* Three quarters happen in user mode. An E-core has half of everything but instructions. */
uint64_t rate_in_modes(const struct cpu *cpu, uint64_t rate, bool user, bool kernel)
{
	const uint64_t in_modes = rate / 4 * (3U * user + kernel);

	return cpu->efficient && rate != RATE_INSTRUCTIONS ? in_modes / 2 : in_modes;
}

uint64_t evtsel_code(uint64_t select)
{
	const uint64_t ignored = select & EVTSEL_CMASK ? 0 : EVTSEL_INVERT;

	/* Bit 34 is for Intel's PEBS, and no event of AMD's reaches it. */
	return select & (BIT(34) - 1) &
	       ~(EVTSEL_USER | EVTSEL_KERNEL | EVTSEL_INTERRUPT | EVTSEL_ENABLE | ignored);
}
