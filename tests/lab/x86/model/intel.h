#pragma once

#include "tests/lab/x86/model/model.h"

enum {
	MSR_COUNTER = 0xc1,
	MSR_SELECT = 0x186,
	MSR_OFFCORE_0 = 0x1a6,
	MSR_OFFCORE_1 = 0x1a7,
	MSR_LBR_SELECT = 0x1c8,
	MSR_LBR_TOP = 0x1c9,
	MSR_DEBUG_CONTROL = 0x1d9,
	MSR_FIXED_COUNTER = 0x309,
	MSR_SLOTS = 0x30c,
	MSR_METRICS = 0x329,
	MSR_CAPABILITIES = 0x345,
	MSR_FIXED_CONTROL = 0x38d,
	MSR_GLOBAL_STATUS = 0x38e,
	MSR_GLOBAL_CONTROL = 0x38f,
	MSR_GLOBAL_STATUS_CLEAR = 0x390,
	MSR_UNCORE_CONTROL = 0x391,
	MSR_UNCORE_CLOCK = 0x394,
	MSR_UNCORE_CLOCK_CONTROL = 0x395,
	MSR_UNCORE_COUNTER = 0x3b0,
	MSR_UNCORE_SELECT = 0x3c0,
	MSR_PEBS_ENABLE = 0x3f1,
	MSR_PEBS_DATA = 0x3f2,
	MSR_LATENCY_THRESHOLD = 0x3f6,
	MSR_FRONTEND = 0x3f7,
	MSR_WIDE_COUNTER = 0x4c1,
	MSR_DEBUG_STORE = 0x600,
	MSR_LBR_FROM = 0x680,
	MSR_LBR_TO = 0x6c0,
	MSR_LBR_INFO = 0xdc0,
};

/* Stores a record and reloads the counter. Returns whether the buffer is up to its threshold. */
bool pebs_store_record(struct cpu *cpu, const struct counter *counter);

/* Puts the last branches into the LBR stack, if it is recording. */
void lbr_fill(struct cpu *cpu);
