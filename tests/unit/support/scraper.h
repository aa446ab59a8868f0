#pragma once

#include "daemon/http/body.h"
#include "daemon/metrics/series.h"

/* What the daemon keeps from one scrape to the next. Start from {0}. */
struct scraper {
	struct snapshot snapshot;
	struct body_pool pool;
};

/* NULL when out of memory. */
static inline struct body *scraper_body(struct scraper *scraper, const struct store *store,
					size_t format, bool gzip)
{
	if (snapshot_take(&scraper->snapshot, store) < 0)
		return NULL;
	return body_of_metrics(&scraper->pool, &scraper->snapshot, format, gzip);
}

static inline void scraper_release(struct scraper *scraper)
{
	snapshot_release(&scraper->snapshot);
	body_pool_release(&scraper->pool);
}
