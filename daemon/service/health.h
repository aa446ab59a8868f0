#pragma once

#include "daemon/metrics/series.h"

/* The series that say which pmcd runs, and on which config. Start from {0}. */
struct health {
	struct series *build;
	struct series *config;
	struct series *last_reload;
};

/* Returns 0 or -ENOMEM. Release it in either case. */
int health_init(struct health *health, struct store *store);
void health_release(struct health *health);

/* Holds pmcd_config_info, still absent, for a config that may come into force; or NULL. */
struct series *health_prepare_config(struct store *store, uint64_t digest);

/* Takes over the series. */
void health_config_applied(struct health *health, struct series *config);
void health_config_refused(struct health *health);
