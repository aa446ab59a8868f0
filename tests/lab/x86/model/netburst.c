/* The Pentium 4: each counter has a CCCR, which picks one of the ESCRs that select events. */
#include "tests/lab/x86/model/model.h"

#define CCCR_ENABLE BIT(12)
#define CCCR_COMPLEMENT BIT(19)
#define CCCR_INTERRUPT (BIT(26) | BIT(27))
#define CCCR_OVERFLOWED BIT(31)
#define CCCR_EVENT_BITS 0x1fce000 /* the choice of ESCR, and the filters */
#define ESCR_USER (BIT(0) | BIT(2))
#define ESCR_KERNEL (BIT(1) | BIT(3))
#define ESCR_TAGS BIT(4)

enum {
	N_COUNTERS = 18,
	WIDTH = 40,
	MSR_COUNTER = 0x300,
	MSR_CCCR = 0x360,
	MSR_FSB_ESCR = 0x3a2,
	MSR_FIRM_ESCR = 0x3a4,
	MSR_CRU_ESCR0 = 0x3b8,
	MSR_RAT_ESCR = 0x3bc,
	MSR_CRU_ESCR2 = 0x3cc,
	MSR_PEBS_ENABLE = 0x3f1,
	MSR_PEBS_MATRIX = 0x3f2,
};

/* The numbers of events within their ESCRs. */
enum {
	EVENT_INSTRUCTIONS = 0x02,
	EVENT_FRONT_END = 0x08,
	EVENT_REPLAY = 0x09,
	EVENT_EXECUTION = 0x0c,
	EVENT_POWER = 0x13,
};

static uint64_t *find(struct cpu *cpu, uint32_t msr)
{
	return WITHIN(msr, MSR_COUNTER, MSR_PEBS_MATRIX) ? &cpu->msr[msr] : NULL;
}

static uint64_t rdpmc(struct cpu *cpu, uint32_t index)
{
	return cpu->msr[MSR_COUNTER + index % 32];
}

/* The first of the pair of ESCRs that a counter listens to, or 0. */
static unsigned escr_pair(unsigned counter, uint64_t cccr)
{
	static const uint16_t by_block[4][8] = {
		{0x3b2, 0x3b4, 0x3aa, 0x3b6, 0x3ac, 0x3c8, 0x3a2, 0x3a0},
		{0x3c0, 0x3c4, 0x3c2},
		{0x3a6, 0x3a4, 0x3ae, 0x3b0, 0, 0x3a8},
		{0x3ba, 0x3ca, 0x3bc, 0x3be, 0x3b8, 0x3cc, 0x3e0},
	};

	return by_block[MIN(counter / 4, 3U)][cccr >> 13 & 7];
}

static uint64_t either_escr(const struct cpu *cpu, unsigned pair)
{
	return cpu->msr[pair] | cpu->msr[pair + 1];
}

/* What tags the micro-ops that such an event counts; 0 for nothing. */
static uint64_t tagger_of(const struct cpu *cpu, unsigned event)
{
	if (event == EVENT_FRONT_END)
		return either_escr(cpu, MSR_RAT_ESCR);
	if (event == EVENT_REPLAY)
		return cpu->msr[MSR_PEBS_ENABLE] << 8 | cpu->msr[MSR_PEBS_MATRIX];
	return either_escr(cpu, MSR_FIRM_ESCR) & ESCR_TAGS ? either_escr(cpu, MSR_FIRM_ESCR) : 0;
}

/* An event for tagged micro-ops stands still unless something tags them. */
static uint64_t rate_of(const struct cpu *cpu, unsigned pair, struct counter *counter)
{
	const uint64_t escr = counter->extra[0];
	const unsigned event = escr >> 25 & 0x3f;

	if (pair == MSR_FSB_ESCR && event == EVENT_POWER)
		return RATE_CYCLES;
	if (pair == MSR_CRU_ESCR0 && event == EVENT_INSTRUCTIONS)
		return RATE_INSTRUCTIONS;
	if (pair != MSR_CRU_ESCR2 ||
	    (event != EVENT_FRONT_END && event != EVENT_REPLAY && event != EVENT_EXECUTION))
		return rate_of_code(escr >> 4, counter->select & CCCR_EVENT_BITS);
	/* Linux's other way to count cycles: those with at most 15 tagged micro-ops. */
	if (event == EVENT_EXECUTION && (counter->select & CCCR_COMPLEMENT))
		return RATE_CYCLES;
	counter->extra[1] = tagger_of(cpu, event);
	return counter->extra[1] ? rate_of_code(escr >> 4, counter->extra[1]) : 0;
}

static size_t list_counters(struct cpu *cpu, struct counter *ret)
{
	size_t n = 0;

	for (unsigned i = 0; i < N_COUNTERS; i++) {
		const uint64_t cccr = cpu->msr[MSR_CCCR + i];
		const unsigned pair = escr_pair(i, cccr);

		if (!(cccr & CCCR_ENABLE) || !pair)
			continue;

		const uint64_t escr = cpu->msr[pair + (i < 16 ? i >> 1 & 1 : i & 1)];
		struct counter *counter = &ret[n++];
		*counter = (struct counter){
			.unit = "general",
			.number = i,
			.value = &cpu->msr[MSR_COUNTER + i],
			.width = WIDTH,
			.select = cccr & ~CCCR_OVERFLOWED,
			.extra = {escr},
			.traps = cccr & CCCR_INTERRUPT,
		};
		counter->rate = rate_in_modes(cpu, rate_of(cpu, pair, counter), escr & ESCR_USER,
					      escr & ESCR_KERNEL);
	}
	return n;
}

static bool overflow(struct cpu *cpu, const struct counter *counter)
{
	cpu->msr[MSR_CCCR + counter->number] |= CCCR_OVERFLOWED;
	return counter->traps;
}

const struct family family_netburst = {
	.name = "netburst",
	.find = find,
	.rdpmc = rdpmc,
	.list_counters = list_counters,
	.overflow = overflow,
};
