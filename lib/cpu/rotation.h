#pragma once

#include "lib/cpu/fit.h"

/* The order in which Linux hands out a PMU's counters. */
enum priority {
	PRIORITY_PINNED_CPU,
	PRIORITY_PINNED_TASK,
	PRIORITY_CPU,  /* the groups of a CPU and of its cgroups take turns with each other */
	PRIORITY_TASK, /* a task's groups take turns on what those leave */
	N_PRIORITIES,
};

/* A kernel group that wants the PMU. */
struct contender {
	const struct counter_needs *needs;
	size_t n_needs;
	enum priority priority;
	double coverage; /* the result: the share of the time in which it counts */
};

/* Plays Linux's multiplexing through. The contenders are in the order of their priorities. */
void rotation_predict(const struct pmu_capacity *capacity, struct contender *contenders, size_t n);
