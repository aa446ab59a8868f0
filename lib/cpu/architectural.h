#pragma once

#include "lib/cpu/encoding.h"

/* An event that all of Intel's CPUs have in some form. */
struct architectural_event {
	char stem[16];
	uint16_t code;
	uint8_t fixed;    /* the FIXED_* counter that counts it too, or 0 */
	uint8_t ebx_mask; /* its bit in CPUID leaf 0xA */
};

enum {
	N_ARCHITECTURAL_EVENTS = PERF_COUNT_HW_REF_CPU_CYCLES + 1,
};

/* By PERF_COUNT_HW_*. */
extern const struct architectural_event architectural_events[N_ARCHITECTURAL_EVENTS];

/* 0 for a PERF_COUNT_HW_* event that has no code that all models share. */
static inline uint64_t architectural_code(uint32_t generic)
{
	return generic < N_ARCHITECTURAL_EVENTS ? architectural_events[generic].code : 0;
}
