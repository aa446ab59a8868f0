#pragma once

#include "daemon/metrics/series.h"
#include "lib/base/error.h"

/* The series that say which pmcd runs, and on which config. Start from {0}. */
struct service_health {
	struct series *build;
	struct series *config;
	struct series *last_reload;
	struct error reload_error; /* empty unless the last reload failed */
};

/* Returns 0 or -ENOMEM. Release it in either case. */
int service_health_init(struct service_health *health, struct store *store);
void service_health_release(struct service_health *health);

/* Holds pmcd_config_info, still absent, for a config that may come into force; or NULL. */
struct series *service_health_prepare_config(struct store *store, uint64_t digest);

/* Takes over the series. */
void service_health_config_applied(struct service_health *health, struct series *config);
void service_health_config_refused(struct service_health *health, const struct error *cause);
