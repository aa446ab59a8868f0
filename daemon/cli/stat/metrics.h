#pragma once

/* The vendor metrics to count: those of -M, and the nodes above them that their thresholds need. */

#include "daemon/plan/plan.h"

/* Start from {0}. Each call returns 0 or -ENOMEM. */
struct stat_metrics {
	struct string_list names;
	const char **items;
	size_t capacity;
	struct arena arena;
};

/* Takes the values of -M. A level of the tree, such as TopdownL3, brings the levels above it. */
int stat_metrics_start(struct stat_metrics *metrics, const struct string_list *flags);

/* Adds each parent that a node of the plan lacks. */
int stat_metrics_add_parents(struct stat_metrics *metrics, const struct plan *plan);
void stat_metrics_release(struct stat_metrics *metrics);
