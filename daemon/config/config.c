#include "daemon/config/config.h"

#include <strings.h>

#include "lib/base/pattern.h"

struct config *config_hold(struct config *config)
{
	atomic_fetch_add(&config->holders, 1);
	return config;
}

void config_free(struct config *config)
{
	if (!config || atomic_fetch_sub(&config->holders, 1) > 1)
		return;
	pattern_free_all(config->patterns);
	arena_release(&config->arena);
	free(config);
}

bool config_when_holds(const struct host *host, const struct string_list *globs)
{
	for (size_t i = 0; i < globs->count; i++)
		if (cpu_matches(&host->cpu, globs->items[i]))
			return true;
	return globs->count == 0;
}

bool config_variant_applies(const struct config_variant *variant, const struct host *host,
			    const char *pmu)
{
	bool core = !pmu || variant->pmus.count == 0;

	for (size_t i = 0; i < variant->pmus.count && !core; i++)
		core = strcasecmp(variant->pmus.items[i], pmu) == 0;
	return config_when_holds(host, &variant->when) && core &&
	       variant->smt != (host->smt ? SMT_OFF : SMT_ON);
}

bool config_kinds_meet(const struct config_group *a, const struct config_group *b)
{
	return !a->kinds || !b->kinds || (a->kinds & b->kinds);
}
