#pragma once

/*
 * A register-level model of x86 PMUs. A counter follows the guest's clock, busy or idle, at a rate
 * that depends only on what was programmed into it. docs/lab.md lists the rates.
 */

#include <stdbool.h>

#include "lib/base/macros.h"

#define BIT(n) (UINT64_C(1) << (n))
#define WITHIN(value, first, last) ((value) >= (first) && (value) <= (last))

#define EVTSEL_USER BIT(16)
#define EVTSEL_KERNEL BIT(17)
#define EVTSEL_INTERRUPT BIT(20)
#define EVTSEL_ANY BIT(21)
#define EVTSEL_ENABLE BIT(22)
#define EVTSEL_INVERT BIT(23)
#define EVTSEL_CMASK UINT64_C(0xff000000)

enum {
	MAX_CPUS = 8,
	MAX_COUNTERS = 48,
	N_REGISTERS = 0x1000,
	N_TOPDOWN_SHARES = 4,
};

/* Counts a microsecond, in user and kernel mode together. */
enum {
	RATE_CYCLES = 2000,
	RATE_REFERENCE = 1000,
	RATE_INSTRUCTIONS = 664, /* its user share is what `-icount shift=1` really retires */
	RATE_SLOTS = 10000,
};

struct cpuid {
	uint32_t eax, ebx, ecx, edx;
};

struct cpu {
	unsigned index;
	bool efficient;            /* an E-core */
	uint64_t msr[N_REGISTERS]; /* by the low bits of their numbers */
	uint64_t updated_at;
	bool nmi_due;
	double topdown_slots[N_TOPDOWN_SHARES]; /* what PERF_METRICS shows the shares of */
	unsigned n_loads;                       /* sampled so far */
};

/* A counter that is counting now. */
struct counter {
	const char *unit; /* "general", "fixed0", "uncore" */
	unsigned number;  /* its bit in the global registers */
	uint64_t *value;
	unsigned width;
	uint64_t select;
	uint64_t extra[2]; /* other registers that decide what it counts */
	uint64_t rate;
	bool traps; /* its family must hear of an overflow at once */
};

struct family {
	const char *name;
	/* Where an MSR is kept, or NULL for one that is QEMU's. */
	uint64_t *(*find)(struct cpu *cpu, uint32_t msr);
	/* Optional. Whether all CPUs reach one such register, which the first of them keeps. */
	bool (*is_shared)(uint32_t msr);
	/* Optional, for a register that is more than a store. False if it is not. */
	bool (*read)(struct cpu *cpu, uint32_t msr, uint64_t *ret);
	bool (*write)(struct cpu *cpu, uint32_t msr, uint64_t value);
	uint64_t (*rdpmc)(struct cpu *cpu, uint32_t index);
	/* Optional. Amends what QEMU answered. */
	void (*cpuid)(const struct cpu *cpu, uint32_t leaf, uint32_t subleaf, struct cpuid *answer);
	/* Fills in at most MAX_COUNTERS, and returns how many. */
	size_t (*list_counters)(struct cpu *cpu, struct counter *ret);
	/* Optional. */
	void (*counted)(struct cpu *cpu, const struct counter *counter, uint64_t count);
	/* Returns whether the CPU is interrupted. */
	bool (*overflow)(struct cpu *cpu, const struct counter *counter);
};

extern const struct family family_amd, family_intel, family_netburst, family_p6;

struct machine {
	const struct family *family;
	struct cpuid counters_leaf; /* 0xA on Intel, 0x80000022 on AMD */
	uint64_t capabilities;      /* IA32_PERF_CAPABILITIES */
	unsigned first_efficient;   /* on a hybrid, the first E-core; else 0 */
	bool held;                  /* every counter stands still */
	bool stalling;              /* top-down is bound by the back end */
	struct cpu cpus[MAX_CPUS];
};

extern struct machine machine;

/* machine.c. Reading and writing give false for a register that is QEMU's. */
void machine_configure(void);
bool machine_read(unsigned index, uint32_t msr, uint64_t *ret);
bool machine_write(unsigned index, uint32_t msr, uint64_t value);
uint64_t machine_rdpmc(unsigned index, uint32_t counter);
void machine_cpuid(unsigned index, uint32_t leaf, uint32_t subleaf, struct cpuid *answer);
void machine_alarm(void);

/* Brings the counters of all CPUs up to date, and plans the next overflow. */
void machine_advance(void);

/* rates.c. The rate of an event that has none of its own. */
uint64_t rate_of_code(uint64_t code, uint64_t extra);
uint64_t rate_in_modes(const struct cpu *cpu, uint64_t rate, bool user, bool kernel);

/* A PERFEVTSEL value without the bits that say when it counts. */
uint64_t evtsel_code(uint64_t select);

/* control.c: what the guest asks through protocol.h, and the ledger. */
void control_answer(struct cpu *cpu, uint32_t request, uint32_t argument, struct cpuid *answer);
void ledger_add(const struct cpu *cpu, const struct counter *counter, uint64_t count);
