/* Records of sampled loads, in the formats of Nehalem (1) to Ice Lake (4). */
#include "tests/lab/x86/model/intel.h"
#include "tests/lab/x86/model/qemu.h"

#define USER_ADDRESS 0x400000

enum {
	ADAPTIVE_FORMAT = 4,
	WITH_MEMORY = 1 << 0,
	WITH_REGISTERS = 1 << 1,
	N_REGISTER_WORDS = 18,
	MAX_WORDS = 32,
};

/* The PEBS half of the debug store. */
struct debug_store {
	uint64_t branch_trace[4];
	uint64_t base;
	uint64_t index;
	uint64_t maximum;
	uint64_t threshold;
	uint64_t reset[8];
};

/* The loads that the guest seems to make, in turn. A source is the hardware's own code. */
static const struct load {
	uint64_t latency;
	uint64_t source;
} loads[] = {
	{5, 0x1},   /* L1 */
	{14, 0x3},  /* L2 */
	{40, 0x4},  /* L3 */
	{40, 0x4},  /* L3 */
	{75, 0x6},  /* a modified line in another core */
	{100, 0x2}, /* a miss already under way */
	{200, 0xa}, /* local DRAM */
	{200, 0xa}, /* local DRAM */
	{200, 0xa}, /* local DRAM */
	{600, 0xb}, /* remote DRAM */
};

/* NULL if none is slower than the threshold. */
static const struct load *next_load(struct cpu *cpu)
{
	for (size_t i = 0; i < ARRAY_SIZE(loads); i++) {
		const struct load *load = &loads[cpu->n_loads++ % ARRAY_SIZE(loads)];

		if (load->latency > cpu->msr[MSR_LATENCY_THRESHOLD])
			return load;
	}
	return NULL;
}

/* The registers, the counters that overflowed, the load, and more words in later formats. */
static size_t fixed_record(unsigned format, uint64_t status, const struct load *load,
			   uint64_t *words)
{
	static const size_t lengths[] = {18, 22, 24, 25};

	words[1] = USER_ADDRESS;
	words[18] = status;
	words[20] = load->source;
	words[21] = load->latency;
	return lengths[format];
}

/* A head, and then the groups that the driver has asked for. */
static size_t adaptive_record(uint64_t groups, uint64_t status, const struct load *load,
			      uint64_t *words)
{
	size_t n = 4;

	groups &= WITH_MEMORY | WITH_REGISTERS;
	if (groups & WITH_MEMORY) {
		words[n + 1] = load->source;
		words[n + 2] = load->latency;
		n += 4;
	}
	if (groups & WITH_REGISTERS) {
		words[n + 1] = USER_ADDRESS;
		n += N_REGISTER_WORDS;
	}
	words[0] = groups | (uint64_t)(n * sizeof(*words)) << 48;
	words[1] = USER_ADDRESS;
	words[2] = status;
	return n;
}

bool pebs_store_record(struct cpu *cpu, const struct counter *counter)
{
	const unsigned format = machine.capabilities >> 8 & 0xf;
	const uint64_t address = cpu->msr[MSR_DEBUG_STORE];
	const uint64_t status = BIT(counter->number);
	const struct load *load = next_load(cpu);
	uint64_t words[MAX_WORDS] = {0};
	struct debug_store store = {0};

	qemu_read_memory(cpu->index, address, &store, sizeof(store));
	*counter->value = store.reset[counter->number];
	if (!load)
		return false;

	const size_t n = format >= ADAPTIVE_FORMAT
				 ? adaptive_record(cpu->msr[MSR_PEBS_DATA], status, load, words)
				 : fixed_record(format, status, load, words);
	if (store.index + n * sizeof(words[0]) <= store.maximum) {
		qemu_write_memory(cpu->index, store.index, words, n * sizeof(words[0]));
		store.index += n * sizeof(words[0]);
		qemu_write_memory(cpu->index, address, &store, sizeof(store));
	}
	return store.index >= store.threshold;
}
