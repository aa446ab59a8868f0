/* Pentium Pro to Pentium M: two counters, which the first select register starts together. */
#include "tests/lab/x86/model/model.h"

enum {
	MSR_COUNTER = 0xc1,
	MSR_SELECT = 0x186,
	N_COUNTERS = 2,
	WIDTH = 40,
	CODE_CYCLES = 0x79,
	CODE_INSTRUCTIONS = 0xc0,
	CODE_NOTHING = 0x2e, /* requests to L2 in no state: how Linux stops one counter */
};

static bool is_counter(uint32_t msr)
{
	return msr - MSR_COUNTER < N_COUNTERS;
}

static uint64_t *find(struct cpu *cpu, uint32_t msr)
{
	return is_counter(msr) || msr - MSR_SELECT < N_COUNTERS ? &cpu->msr[msr] : NULL;
}

/* A counter takes 32 bits, and extends their sign. */
static bool write_register(struct cpu *cpu, uint32_t msr, uint64_t value)
{
	if (is_counter(msr))
		cpu->msr[msr] = (uint64_t)(int32_t)value % BIT(WIDTH);
	return is_counter(msr);
}

static uint64_t rdpmc(struct cpu *cpu, uint32_t index)
{
	return cpu->msr[MSR_COUNTER + index % N_COUNTERS];
}

static uint64_t rate_of(uint64_t code)
{
	if (code == CODE_CYCLES)
		return RATE_CYCLES;
	return code == CODE_INSTRUCTIONS ? RATE_INSTRUCTIONS : rate_of_code(code, 0);
}

static size_t list_counters(struct cpu *cpu, struct counter *ret)
{
	size_t n = 0;

	for (unsigned i = 0; i < N_COUNTERS && (cpu->msr[MSR_SELECT] & EVTSEL_ENABLE); i++) {
		const uint64_t select = cpu->msr[MSR_SELECT + i];

		if (evtsel_code(select) == CODE_NOTHING ||
		    !(select & (EVTSEL_USER | EVTSEL_KERNEL)))
			continue;
		ret[n++] = (struct counter){
			.unit = "general",
			.value = &cpu->msr[MSR_COUNTER + i],
			.width = WIDTH,
			.select = select | EVTSEL_ENABLE,
			.rate = rate_in_modes(cpu, rate_of(evtsel_code(select)),
					      select & EVTSEL_USER, select & EVTSEL_KERNEL),
			.traps = select & EVTSEL_INTERRUPT,
		};
	}
	return n;
}

static bool overflow(UNUSED struct cpu *cpu, const struct counter *counter)
{
	return counter->traps;
}

const struct family family_p6 = {
	.name = "p6",
	.find = find,
	.write = write_register,
	.rdpmc = rdpmc,
	.list_counters = list_counters,
	.overflow = overflow,
};
