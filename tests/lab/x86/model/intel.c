/* Intel's architectural PMU, from Core 2 on, with top-down and Nehalem's uncore. */
#include "tests/lab/x86/model/intel.h"

#define HAS_METRICS BIT(15)
#define STATUS_BUFFER_FULL BIT(62)
#define RDPMC_METRICS BIT(29)
#define RDPMC_FIXED BIT(30)
#define LEVEL_2_SHARES UINT64_C(0x3322112200000000)

enum {
	MAX_GENERAL = 8,
	FIRST_FIXED = 32,
	UNCORE_WIDTH = 48,
	RATE_UNCORE_CLOCK = 1500,
	WHOLE_SHARE = 255,
};

/* In the order of PERF_METRICS. */
enum share {
	RETIRING,
	BAD_SPECULATION,
	FRONT_END,
	BACK_END,
	HEAVY_OPERATIONS,
	MISPREDICTS,
	FETCH_LATENCY,
	MEMORY_BOUND,
};

static unsigned share_now(enum share share)
{
	static const uint8_t shares[][N_TOPDOWN_SHARES] = {{102, 26, 51, 76}, {25, 26, 51, 153}};

	return share <= BACK_END ? shares[machine.stalling][share]
				 : (uint8_t)(LEVEL_2_SHARES >> 8 * share);
}

static unsigned counter_width(void)
{
	return machine.counters_leaf.eax >> 16 & 0xff;
}

static uint64_t *find(struct cpu *cpu, uint32_t msr)
{
	static const uint16_t ranges[][2] = {
		{0x40, 0x6f}, /* the branch records of Core 2 and Atom */
		{MSR_COUNTER, MSR_COUNTER + MAX_GENERAL - 1},
		{0x10f, 0x10f}, /* Skylake's switch for transactions */
		{MSR_SELECT, MSR_SELECT + MAX_GENERAL - 1},
		{MSR_OFFCORE_0, MSR_OFFCORE_1},
		{MSR_LBR_SELECT, MSR_LBR_TOP},
		{MSR_DEBUG_CONTROL, MSR_DEBUG_CONTROL},
		{MSR_FIXED_COUNTER, MSR_FRONTEND},
		{MSR_DEBUG_STORE, MSR_DEBUG_STORE},
		{MSR_LBR_FROM, MSR_LBR_TO + 31},
		{MSR_LBR_INFO, MSR_LBR_INFO + 31},
	};

	if (msr - MSR_WIDE_COUNTER < MAX_GENERAL)
		return &cpu->msr[msr - MSR_WIDE_COUNTER + MSR_COUNTER];
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
		if (WITHIN(msr, ranges[i][0], ranges[i][1]))
			return &cpu->msr[msr];
	return NULL;
}

static bool is_uncore(uint32_t msr)
{
	return WITHIN(msr, MSR_UNCORE_CONTROL, MSR_UNCORE_SELECT + MAX_GENERAL - 1);
}

/* Eight bits for each share of all the slots since the slots counter was 0. */
static uint64_t read_metrics(const struct cpu *cpu)
{
	uint64_t metrics = LEVEL_2_SHARES;

	for (unsigned i = 0; i < N_TOPDOWN_SHARES && cpu->msr[MSR_SLOTS] > 0; i++)
		metrics |= (uint64_t)(cpu->topdown_slots[i] / (double)cpu->msr[MSR_SLOTS] *
					      WHOLE_SHARE +
				      0.5)
			   << 8 * i;
	return metrics;
}

static bool read_register(struct cpu *cpu, uint32_t msr, uint64_t *ret)
{
	*ret = msr == MSR_METRICS ? read_metrics(cpu) : machine.capabilities;
	return msr == MSR_METRICS || msr == MSR_CAPABILITIES;
}

static bool write_register(struct cpu *cpu, uint32_t msr, uint64_t value)
{
	if (msr - MSR_COUNTER < MAX_GENERAL)
		cpu->msr[msr] = (uint64_t)(int32_t)value % BIT(counter_width());
	else if (msr == MSR_GLOBAL_STATUS_CLEAR)
		cpu->msr[MSR_GLOBAL_STATUS] &= ~value;
	else if (msr == MSR_METRICS)
		for (unsigned i = 0; i < N_TOPDOWN_SHARES; i++)
			cpu->topdown_slots[i] = (double)cpu->msr[MSR_SLOTS] *
						(uint8_t)(value >> 8 * i) / WHOLE_SHARE;
	else
		return false;
	return true;
}

static uint64_t rdpmc(struct cpu *cpu, uint32_t index)
{
	if (index & RDPMC_METRICS)
		return read_metrics(cpu);
	return cpu->msr[(index & RDPMC_FIXED ? MSR_FIXED_COUNTER : MSR_COUNTER) + index % 32];
}

static void amend_cpuid(const struct cpu *cpu, uint32_t leaf, uint32_t subleaf,
			struct cpuid *answer)
{
	if (leaf == 1 && machine.capabilities) {
		answer->ecx |= BIT(15) | BIT(2); /* the capabilities, and a 64-bit debug store */
		answer->edx |= BIT(21);          /* a debug store */
	}
	if (leaf == 6)
		answer->ecx |= BIT(0); /* APERF and MPERF */
	if (leaf == 7 && subleaf == 0 && machine.first_efficient)
		answer->edx |= BIT(15);
	if (leaf == 0xa)
		*answer = machine.counters_leaf;
	if (leaf == 0x1a && machine.first_efficient)
		answer->eax = cpu->efficient ? 0x20000001 : 0x40000001;
}

static bool is_load_latency(uint64_t select)
{
	return (uint16_t)select == 0x100b || (uint16_t)select == 0x01cd;
}

static uint64_t extra_register(const struct cpu *cpu, uint64_t select)
{
	switch ((uint16_t)select) {
	case 0x01b7:
	case 0x012a:
		return cpu->msr[MSR_OFFCORE_0];
	case 0x01bb:
	case 0x012b:
	case 0x02b7:
		return cpu->msr[MSR_OFFCORE_1];
	case 0x01c6:
		return cpu->msr[MSR_FRONTEND];
	default:
		return is_load_latency(select) ? cpu->msr[MSR_LATENCY_THRESHOLD] : 0;
	}
}

/* The general events that count what the slots counter and PERF_METRICS do; else 0. */
static uint64_t topdown_rate(uint64_t code)
{
	switch (code) {
	case 0x01a4:
		return RATE_SLOTS;
	case 0x02c2:
		return RATE_SLOTS * share_now(RETIRING) / WHOLE_SHARE;
	case 0x019c:
		return RATE_SLOTS * share_now(FRONT_END) / WHOLE_SHARE;
	case 0x02a4:
		return RATE_SLOTS * share_now(BACK_END) / WHOLE_SHARE;
	case 0x01c2:
		return RATE_SLOTS * share_now(HEAVY_OPERATIONS) / WHOLE_SHARE;
	case 0x08a4:
		return RATE_SLOTS * share_now(MISPREDICTS) / WHOLE_SHARE;
	case 0x0600019c: /* cycles with all six slots empty */
		return RATE_SLOTS * share_now(FETCH_LATENCY) / WHOLE_SHARE / 6;
	case 0x10a4:
		return RATE_SLOTS * share_now(MEMORY_BOUND) / WHOLE_SHARE;
	case 0x0104010d: /* clears, each of which stands for five slots */
		return 40;
	default:
		return 0;
	}
}

static uint64_t rate_of(const struct cpu *cpu, uint64_t code, uint64_t extra)
{
	const bool has_slots = (machine.capabilities & HAS_METRICS) && !cpu->efficient;

	if ((code & ~EVTSEL_ANY) == 0x003c)
		return RATE_CYCLES;
	if (code == 0x00c0)
		return RATE_INSTRUCTIONS;
	if (code == 0x013c)
		return RATE_REFERENCE;
	return has_slots && topdown_rate(code) ? topdown_rate(code) : rate_of_code(code, extra);
}

static struct counter general_counter(struct cpu *cpu, unsigned i)
{
	const uint64_t select = cpu->msr[MSR_SELECT + i];
	const uint64_t extra = extra_register(cpu, select);
	const bool precise = cpu->msr[MSR_PEBS_ENABLE] & BIT(i);
	const uint64_t rate =
		is_load_latency(select) && !precise ? 0 : rate_of(cpu, evtsel_code(select), extra);

	return (struct counter){
		.unit = "general",
		.number = i,
		.value = &cpu->msr[MSR_COUNTER + i],
		.width = counter_width(),
		.select = select,
		.extra = {extra},
		.rate = rate_in_modes(cpu, rate, select & EVTSEL_USER, select & EVTSEL_KERNEL),
		.traps = precise || (select & EVTSEL_INTERRUPT),
	};
}

/* Its four bits are kernel mode, user mode, any thread and the interrupt. */
static struct counter fixed_counter(struct cpu *cpu, unsigned i)
{
	static const char *const units[] = {"fixed0", "fixed1", "fixed2", "fixed3"};
	static const uint64_t rates[] = {RATE_INSTRUCTIONS, RATE_CYCLES, RATE_REFERENCE,
					 RATE_SLOTS};
	const uint64_t control = cpu->msr[MSR_FIXED_CONTROL] >> 4 * i & 0xf;

	return (struct counter){
		.unit = units[i],
		.number = FIRST_FIXED + i,
		.value = &cpu->msr[MSR_FIXED_COUNTER + i],
		.width = counter_width(),
		.select = control,
		.rate = rate_in_modes(cpu, rates[i], control & BIT(1), control & BIT(0)),
		.traps = control & BIT(3),
	};
}

static size_t list_uncore(struct cpu *cpu, struct counter *ret)
{
	const uint64_t started = cpu->msr[MSR_UNCORE_CONTROL];
	size_t n = 0;

	for (unsigned i = 0; i < MAX_GENERAL; i++) {
		const uint64_t select = cpu->msr[MSR_UNCORE_SELECT + i];

		if ((started & BIT(i)) && (select & EVTSEL_ENABLE))
			ret[n++] = (struct counter){
				.unit = "uncore",
				.value = &cpu->msr[MSR_UNCORE_COUNTER + i],
				.width = UNCORE_WIDTH,
				.select = select,
				.rate = rate_of_code(select & ~EVTSEL_ENABLE, 0),
			};
	}
	if ((started & BIT(FIRST_FIXED)) && (cpu->msr[MSR_UNCORE_CLOCK_CONTROL] & BIT(0)))
		ret[n++] = (struct counter){
			.unit = "uncore_clock",
			.value = &cpu->msr[MSR_UNCORE_CLOCK],
			.width = UNCORE_WIDTH,
			.select = cpu->msr[MSR_UNCORE_CLOCK_CONTROL],
			.rate = RATE_UNCORE_CLOCK,
		};
	return n;
}

static size_t list_counters(struct cpu *cpu, struct counter *ret)
{
	const struct cpuid *leaf = &machine.counters_leaf;
	const uint64_t started = (leaf->eax & 0xff) > 1 ? cpu->msr[MSR_GLOBAL_CONTROL] : UINT64_MAX;
	/* On a hybrid, CPUID tells what both kinds of core have. */
	const bool big = machine.first_efficient && !cpu->efficient;
	const unsigned n_general = (leaf->eax >> 8 & 0xff) + 2 * big;
	const unsigned n_fixed = (leaf->edx & 0x1f) + big;
	size_t n = list_uncore(cpu, ret);

	for (unsigned i = 0; i < n_general; i++)
		if ((started & BIT(i)) && (cpu->msr[MSR_SELECT + i] & EVTSEL_ENABLE))
			ret[n++] = general_counter(cpu, i);
	for (unsigned i = 0; i < n_fixed; i++)
		if ((started & BIT(FIRST_FIXED + i)) && (cpu->msr[MSR_FIXED_CONTROL] >> 4 * i & 3))
			ret[n++] = fixed_counter(cpu, i);
	return n;
}

static void share_out_slots(struct cpu *cpu, const struct counter *counter, uint64_t count)
{
	for (unsigned i = 0; i < N_TOPDOWN_SHARES && counter->value == &cpu->msr[MSR_SLOTS]; i++)
		cpu->topdown_slots[i] += (double)count * share_now(i) / WHOLE_SHARE;
}

static bool overflow(struct cpu *cpu, const struct counter *counter)
{
	if (!counter->traps)
		return false;
	if (counter->number < FIRST_FIXED && (cpu->msr[MSR_PEBS_ENABLE] & BIT(counter->number))) {
		if (!pebs_store_record(cpu, counter))
			return false;
		cpu->msr[MSR_GLOBAL_STATUS] |= STATUS_BUFFER_FULL;
		return true;
	}
	lbr_fill(cpu);
	cpu->msr[MSR_GLOBAL_STATUS] |= BIT(counter->number);
	return true;
}

const struct family family_intel = {
	.name = "intel",
	.find = find,
	.is_shared = is_uncore,
	.read = read_register,
	.write = write_register,
	.rdpmc = rdpmc,
	.cpuid = amend_cpuid,
	.list_counters = list_counters,
	.counted = share_out_slots,
	.overflow = overflow,
};
