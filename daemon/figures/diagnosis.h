#pragma once

#include "daemon/figures/figures.h"

#define VERDICT_NOTHING_SEEN "nothing seen"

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

/* Only a busy target gets a diagnosis, as the shares of an idle one are noise. */
bool is_busy(const struct terms *terms);
