#include "daemon/figures/diagnosis.h"

#include <math.h>

const char *const cause_names[N_CAUSES] = {
	[CAUSE_QUOTA] = "throttling",
	[CAUSE_RUN_QUEUE] = "waiting for a CPU",
	[CAUSE_PIPELINE] = "top-down",
};

static const struct figure *worst_child(const struct figure *parent, const double values[N_FIGURES])
{
	const struct figure *worst = NULL;

	for (size_t i = 0; i < N_FIGURES; i++) {
		const struct figure *figure = &figures[i];

		if (figure->parent != parent || figure->cause == CAUSE_NONE ||
		    !(values[i] > figure->threshold))
			continue;
		if (!worst || figure->cause < worst->cause ||
		    (figure->cause == worst->cause && values[i] > values[worst - figures]))
			worst = figure;
	}
	return worst;
}

struct diagnosis diagnose(const double values[N_FIGURES])
{
	struct diagnosis found = {0};

	for (size_t i = 0; i < N_FIGURES; i++)
		if (figures[i].cause != CAUSE_NONE && !figures[i].parent && !isnan(values[i]))
			found.verdict = VERDICT_NOTHING_SEEN;
	for (const struct figure *next; (next = worst_child(found.figure, values));)
		found = (struct diagnosis){next->verdict ?: found.verdict, next};
	return found;
}

bool cause_is_counted(enum cause cause, const float values[N_FIGURES])
{
	for (size_t i = 0; i < N_FIGURES; i++)
		if (figures[i].cause == cause && !isnan(values[i]))
			return true;
	return false;
}

bool is_busy(const struct terms *terms)
{
	for (const struct busy_rate *busy = busy_rates; busy->count; busy++)
		if (terms->rate(terms, busy->count) >= busy->rate)
			return true;
	return false;
}
