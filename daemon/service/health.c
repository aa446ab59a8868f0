#include "daemon/service/health.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

static const struct family_spec build_family = {
	.name = "pmcd_build",
	.help = "The version of pmcd.",
	.type = FAMILY_INFO,
	.steady = true,
};

static const struct family_spec config_family = {
	.name = "pmcd_config",
	.help = "A hash of the config in force.",
	.type = FAMILY_INFO,
	.steady = true,
};

static const struct family_spec last_reload_family = {
	.name = "pmcd_config_last_reload_successful",
	.help = "0 if the last reload failed, so that an older config is in force; else 1.",
	.type = FAMILY_GAUGE,
	.steady = true,
};

int service_health_init(struct service_health *health, struct store *store)
{
	health->build =
		series_hold(store, &build_family, "version" LABEL_END PACKAGE_VERSION LABEL_END);
	health->last_reload = series_hold(store, &last_reload_family, "");
	if (!health->build || !health->last_reload)
		return -ENOMEM;
	series_set(health->build, 1);
	return 0;
}

void service_health_release(struct service_health *health)
{
	series_release(health->build);
	series_release(health->config);
	series_release(health->last_reload);
	*health = (struct service_health){0};
}

struct series *service_health_prepare_config(struct store *store, uint64_t digest)
{
	char labels[sizeof("hash" LABEL_END "0123456789abcdef" LABEL_END)];

	snprintf(labels, sizeof(labels), "hash" LABEL_END "%016" PRIx64 LABEL_END, digest);
	return series_hold(store, &config_family, labels);
}

void service_health_config_applied(struct service_health *health, struct series *config)
{
	series_release(health->config);
	health->config = config;
	series_set(health->config, 1);
	series_set(health->last_reload, 1);
	health->reload_error.text[0] = '\0';
}

void service_health_config_refused(struct service_health *health, const struct error *cause)
{
	series_set(health->last_reload, 0);
	health->reload_error = *cause;
}
