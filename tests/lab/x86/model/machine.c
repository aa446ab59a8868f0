/*
 * What all families share: time, overflows, and the clocks and energy counters. The environment
 * describes the CPU, as guests.tsv does: PMU_FAMILY, PMU_LEAF, PMU_CAPABILITIES and PMU_EFFICIENT.
 */
#include <string.h>

#include "tests/lab/x86/model/model.h"
#include "tests/lab/x86/model/protocol.h"
#include "tests/lab/x86/model/qemu.h"

#define MSR_MPERF 0xe7
#define MSR_APERF 0xe8
#define MSR_MISC_ENABLE 0x1a0
#define MSR_RAPL_UNITS 0x606
#define MSR_PACKAGE_ENERGY 0x611
#define MSR_DRAM_ENERGY 0x619
#define MSR_AMD_RAPL_UNITS 0xc0010299
#define MSR_AMD_PACKAGE_ENERGY 0xc001029b

enum {
	PACKAGE_WATTS = 50,
	DRAM_WATTS = 10,
	ENERGY_UNIT_SHIFT = 14,
};

struct machine machine;

static const char *setting(const char *name)
{
	return getenv(name) ?: "";
}

/* Takes one of several numbers in hex, with commas between them. */
static uint32_t take_hex(const char **text)
{
	char *end;
	const uint32_t value = (uint32_t)strtoul(*text, &end, 16);

	*text = end + (*end == ',');
	return value;
}

void machine_configure(void)
{
	static const struct family *const families[] = {&family_amd, &family_netburst, &family_p6};
	const char *leaf = setting("PMU_LEAF");

	machine.family = &family_intel;
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (strcmp(families[i]->name, setting("PMU_FAMILY")) == 0)
			machine.family = families[i];
	machine.counters_leaf.eax = take_hex(&leaf);
	machine.counters_leaf.ebx = take_hex(&leaf);
	machine.counters_leaf.ecx = take_hex(&leaf);
	machine.counters_leaf.edx = take_hex(&leaf);
	machine.capabilities = strtoull(setting("PMU_CAPABILITIES"), NULL, 16);
	machine.first_efficient = (unsigned)strtoul(setting("PMU_EFFICIENT"), NULL, 10);
	for (unsigned i = 0; i < MAX_CPUS; i++) {
		machine.cpus[i].index = i;
		machine.cpus[i].efficient = machine.first_efficient && i >= machine.first_efficient;
	}
}

static uint64_t room_left(const struct counter *counter)
{
	return BIT(counter->width) - *counter->value % BIT(counter->width);
}

static void count_up(struct cpu *cpu, const struct counter *counter, uint64_t count)
{
	ledger_add(cpu, counter, count);
	if (machine.family->counted)
		machine.family->counted(cpu, counter, count);
	while (count >= room_left(counter)) {
		count -= room_left(counter);
		*counter->value = 0;
		cpu->nmi_due |= machine.family->overflow(cpu, counter);
	}
	*counter->value = (*counter->value + count) % BIT(counter->width);
}

static size_t list_counters(struct cpu *cpu, struct counter *ret)
{
	return machine.held ? 0 : machine.family->list_counters(cpu, ret);
}

/* Counts by the registers as they have been since the last call. */
static struct cpu *advance(unsigned index)
{
	struct cpu *cpu = &machine.cpus[index];
	struct counter counters[MAX_COUNTERS];
	const size_t n = list_counters(cpu, counters);
	const uint64_t from = cpu->updated_at;

	cpu->updated_at = qemu_now();
	for (size_t i = 0; i < n; i++)
		count_up(cpu, &counters[i],
			 cpu->updated_at * counters[i].rate / NSEC_PER_USEC -
				 from * counters[i].rate / NSEC_PER_USEC);
	if (cpu->nmi_due)
		qemu_set_alarm(cpu->updated_at);
	return cpu;
}

static void plan_overflow(struct cpu *cpu)
{
	struct counter counters[MAX_COUNTERS];
	const size_t n = list_counters(cpu, counters);

	for (const struct counter *counter = counters; counter < counters + n; counter++)
		if (counter->traps && counter->rate > 0)
			qemu_set_alarm(cpu->updated_at + 1 +
				       room_left(counter) * NSEC_PER_USEC / counter->rate);
}

void machine_advance(void)
{
	for (unsigned i = 0; i < MAX_CPUS; i++)
		plan_overflow(advance(i));
}

void machine_alarm(void)
{
	machine_advance();
	for (unsigned i = 0; i < MAX_CPUS; i++) {
		if (machine.cpus[i].nmi_due)
			qemu_raise_nmi(i);
		machine.cpus[i].nmi_due = false;
	}
}

static uint32_t energy(unsigned watts)
{
	return (uint32_t)((qemu_now() / NSEC_PER_USEC * watts << ENERGY_UNIT_SHIFT) / USEC_PER_SEC);
}

static bool read_shared(uint32_t msr, uint64_t *ret)
{
	switch (msr) {
	case MSR_MPERF:
		*ret = qemu_now() * RATE_REFERENCE / NSEC_PER_USEC;
		return true;
	case MSR_APERF:
		*ret = qemu_now() * RATE_CYCLES / NSEC_PER_USEC;
		return true;
	case MSR_MISC_ENABLE: /* fast strings, a PMU, and no branch trace store */
		*ret = BIT(0) | BIT(7) | BIT(11);
		return true;
	case MSR_RAPL_UNITS:
	case MSR_AMD_RAPL_UNITS:
		*ret = 0xa0003 | ENERGY_UNIT_SHIFT << 8;
		return true;
	case MSR_PACKAGE_ENERGY:
	case MSR_AMD_PACKAGE_ENERGY:
		*ret = energy(PACKAGE_WATTS);
		return true;
	case MSR_DRAM_ENERGY:
		*ret = energy(DRAM_WATTS);
		return true;
	default:
		return false;
	}
}

static unsigned keeper_of(uint32_t msr, unsigned index)
{
	return machine.family->is_shared && machine.family->is_shared(msr) ? 0 : index;
}

bool machine_read(unsigned index, uint32_t msr, uint64_t *ret)
{
	const struct family *family = machine.family;
	const uint64_t *place = family->find(&machine.cpus[keeper_of(msr, index)], msr);

	if (!place)
		return read_shared(msr, ret);

	struct cpu *cpu = advance(keeper_of(msr, index));
	if (!family->read || !family->read(cpu, msr, ret))
		*ret = *place;
	return true;
}

bool machine_write(unsigned index, uint32_t msr, uint64_t value)
{
	const struct family *family = machine.family;
	uint64_t *place = family->find(&machine.cpus[keeper_of(msr, index)], msr);

	if (!place)
		return false;

	struct cpu *cpu = advance(keeper_of(msr, index));
	if (!family->write || !family->write(cpu, msr, value))
		*place = value;
	plan_overflow(cpu);
	return true;
}

uint64_t machine_rdpmc(unsigned index, uint32_t counter)
{
	return machine.family->rdpmc(advance(index), counter);
}

void machine_cpuid(unsigned index, uint32_t leaf, uint32_t subleaf, struct cpuid *answer)
{
	if (WITHIN(leaf, REQUEST_HOLD, REQUEST_END - 1))
		control_answer(&machine.cpus[index], leaf, subleaf, answer);
	else if (leaf == 0x80000007)
		answer->edx |= BIT(8); /* a constant TSC */
	if (machine.family->cpuid)
		machine.family->cpuid(&machine.cpus[index], leaf, subleaf, answer);
}
