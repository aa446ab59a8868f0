#pragma once

#include "daemon/figures/figures.h"

#define VERDICT_NOTHING_SEEN "nothing seen"

/* What to say of a daemon that counts only whole CPUs. */
#define HINT_NO_WORK                                                         \
	"To see CPU use and wait by service, add this group to the config: " \
	"{preset: scheduler, scope: cgroup, kinds: [service, pod]}"

/* For telling which causes were looked at. The first is NULL. */
extern const char *const cause_names[N_CAUSES];

/* What holds a target back. */
struct diagnosis {
	const char *verdict;         /* NULL if no figure that could tell is counted */
	const struct figure *figure; /* the bottleneck; NULL if none is over its threshold */
};

/*
 * Of the figures over their thresholds, takes the largest of the earliest cause, and then its
 * largest child that is over too. A value is NAN where it is not known.
 */
struct diagnosis diagnose(const double values[N_FIGURES]);

/* Whether a figure that could show this cause is known. */
bool cause_is_counted(enum cause cause, const float values[N_FIGURES]);

/* Only a busy target gets a diagnosis, as the shares of an idle one are noise. */
bool is_busy(const struct terms *terms);
