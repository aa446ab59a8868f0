#include "daemon/figures/diagnosis.h"

#include <math.h>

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

bool is_busy(const struct terms *terms)
{
	for (const struct busy_rate *busy = busy_rates; busy->count; busy++)
		if (terms->rate(terms, busy->count) >= busy->rate)
			return true;
	return false;
}
