#include "daemon/service/kept-totals.h"

#include <errno.h>

int kept_totals_hold_all(struct kept_totals *kept, struct store *store)
{
	const struct family *family;

	kept->series = calloc(store->n_series + 1, sizeof(struct series *));
	if (!kept->series)
		return -ENOMEM;
	TAILQ_FOREACH (family, &store->families, link) {
		if (family->spec.type != FAMILY_COUNTER && family->spec.type != FAMILY_HISTOGRAM)
			continue;
		for (size_t i = 0; i < family->n_series; i++)
			if (family->series[i])
				kept->series[kept->count++] = series_hold(
					store, &family->spec, family->series[i]->labels);
	}
	return 0;
}

void kept_totals_keep_orphans(struct kept_totals *kept)
{
	for (size_t i = 0; i < kept->count; i++) {
		if (kept->series[i]->holders > 1)
			series_release(STEAL(kept->series[i]));
		else
			series_hide(kept->series[i]);
	}
}

void kept_totals_release(struct kept_totals *kept)
{
	for (size_t i = 0; i < kept->count; i++)
		series_release(kept->series[i]);
	free(kept->series);
	*kept = (struct kept_totals){0};
}
