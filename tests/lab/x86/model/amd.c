/* Zen: the core's counters, and those of the L3 cache, the data fabric and the memory controllers.
 */
#include "tests/lab/x86/model/model.h"

#define MSR_BASE 0xc0010000
#define MSR_GLOBAL_STATUS 0xc0000300
#define MSR_GLOBAL_CONTROL 0xc0000301
#define MSR_GLOBAL_STATUS_CLEAR 0xc0000302
#define CODE_REFERENCE_CYCLES UINT64_C(0x100000120)

enum {
	WIDTH = 48,
	CODE_CYCLES = 0x76,
	CODE_INSTRUCTIONS = 0xc0,
};

/* Each has a select register and then a counter, in turn. */
static const struct block {
	const char *unit;
	unsigned first;
	unsigned n_counters;
	uint64_t enable;
} blocks[] = {
	{"general", 0x200, 6, EVTSEL_ENABLE},
	{"l3", 0x230, 6, EVTSEL_ENABLE},
	{"fabric", 0x240, 16, EVTSEL_ENABLE},
	{"umc", 0x800, 16, BIT(31)},
};
static const struct block *const core = &blocks[0];

static uint64_t *at(struct cpu *cpu, uint32_t msr)
{
	return &cpu->msr[msr % N_REGISTERS];
}

static uint64_t *find(struct cpu *cpu, uint32_t msr)
{
	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
		if (msr - MSR_BASE - blocks[i].first < 2 * blocks[i].n_counters)
			return at(cpu, msr);
	return WITHIN(msr, MSR_GLOBAL_STATUS, MSR_GLOBAL_STATUS_CLEAR) ? at(cpu, msr) : NULL;
}

static bool write_register(struct cpu *cpu, uint32_t msr, uint64_t value)
{
	if (msr == MSR_GLOBAL_STATUS_CLEAR)
		*at(cpu, MSR_GLOBAL_STATUS) &= ~value;
	return msr == MSR_GLOBAL_STATUS_CLEAR;
}

/* In RDPMC's order: the core's, four of the fabric's, the L3's, and the fabric's others. */
static uint64_t rdpmc(struct cpu *cpu, uint32_t index)
{
	const unsigned i = index % 32;

	if (i < 6)
		return cpu->msr[0x201 + 2 * i];
	if (WITHIN(i, 10, 15))
		return cpu->msr[0x231 + 2 * (i - 10)];
	return cpu->msr[0x241 + 2 * (i < 10 ? i - 6 : i - 12)];
}

static void amend_cpuid(UNUSED const struct cpu *cpu, uint32_t leaf, UNUSED uint32_t subleaf,
			struct cpuid *answer)
{
	if (leaf == 6)
		answer->ecx |= BIT(0); /* APERF and MPERF */
	if (leaf == 0x80000001) /* topology, and counters in the core, the fabric and the L3 */
		answer->ecx |= BIT(22) | BIT(23) | BIT(24) | BIT(28);
	if (leaf == 0x80000007)
		answer->edx |= BIT(14); /* RAPL */
	if (leaf == 0x80000022)
		*answer = machine.counters_leaf;
}

static uint64_t core_rate(const struct cpu *cpu, uint64_t select)
{
	const uint64_t code = evtsel_code(select);
	uint64_t rate = rate_of_code(code, 0);

	if (code == CODE_CYCLES)
		rate = RATE_CYCLES;
	else if (code == CODE_INSTRUCTIONS)
		rate = RATE_INSTRUCTIONS;
	else if (code == CODE_REFERENCE_CYCLES)
		rate = RATE_REFERENCE;
	return rate_in_modes(cpu, rate, select & EVTSEL_USER, select & EVTSEL_KERNEL);
}

static size_t list_counters(struct cpu *cpu, struct counter *ret)
{
	const bool has_global_control = machine.counters_leaf.eax & BIT(0);
	const uint64_t started = has_global_control ? *at(cpu, MSR_GLOBAL_CONTROL) : UINT64_MAX;
	size_t n = 0;

	for (const struct block *block = blocks; block < blocks + ARRAY_SIZE(blocks); block++) {
		for (unsigned i = 0; i < block->n_counters; i++) {
			const uint64_t select = cpu->msr[block->first + 2 * i];

			if (!(select & block->enable) || (block == core && !(started & BIT(i))))
				continue;
			ret[n++] = (struct counter){
				.unit = block->unit,
				.number = i,
				.value = &cpu->msr[block->first + 2 * i + 1],
				.width = WIDTH,
				.select = select,
				.rate = block == core ? core_rate(cpu, select)
						      : rate_of_code(select & ~block->enable, 0),
				.traps = block == core && (select & EVTSEL_INTERRUPT),
			};
		}
	}
	return n;
}

static bool overflow(struct cpu *cpu, const struct counter *counter)
{
	if (counter->unit == core->unit)
		*at(cpu, MSR_GLOBAL_STATUS) |= BIT(counter->number);
	return counter->traps;
}

const struct family family_amd = {
	.name = "amd",
	.find = find,
	.write = write_register,
	.rdpmc = rdpmc,
	.cpuid = amend_cpuid,
	.list_counters = list_counters,
	.overflow = overflow,
};
