#include "daemon/cli/stat/metrics.h"

#include <string.h>

#define LEVEL_PREFIX "TopdownL"

static int add(struct stat_metrics *metrics, const char *name)
{
	if (!name)
		return -ENOMEM;
	for (size_t i = 0; i < metrics->names.count; i++)
		if (strcasecmp(metrics->items[i], name) == 0)
			return 0;
	if (ARRAY_RESERVE(metrics->items, metrics->capacity, metrics->names.count + 1) < 0)
		return -ENOMEM;
	metrics->items[metrics->names.count++] = name;
	metrics->names.items = metrics->items;
	return 0;
}

/* 0 if the name is that of no level. */
static int level_of(const char *name)
{
	const size_t length = strlen(LEVEL_PREFIX);
	const bool is_level =
		strlen(name) == length + 1 && strncasecmp(name, LEVEL_PREFIX, length) == 0;

	return is_level && strchr("123456", name[length]) ? name[length] - '0' : 0;
}

int stat_metrics_start(struct stat_metrics *metrics, const struct string_list *flags)
{
	int r = 0;

	for (size_t i = 0; i < flags->count && r == 0; i++) {
		char *rest = arena_strdup(&metrics->arena, flags->items[i]);

		for (r = rest ? 0 : -ENOMEM; rest && r == 0;) {
			const char *name = strsep(&rest, ",");

			for (int level = 1; level < level_of(name) && r == 0; level++)
				r = add(metrics,
					arena_printf(&metrics->arena, LEVEL_PREFIX "%d", level));
			r = r ?: add(metrics, name);
		}
	}
	return r;
}

static bool has_metric(const struct plan_group *group, const char *name)
{
	for (size_t i = 0; i < group->n_metrics; i++)
		if (strcasecmp(group->metrics[i].name, name) == 0)
			return true;
	return false;
}

int stat_metrics_add_parents(struct stat_metrics *metrics, const struct plan *plan)
{
	int r = 0;

	for (const struct plan_group *group = plan->groups; group < plan->groups + plan->n_groups;
	     group++) {
		for (size_t i = 0; i < group->n_metrics && r == 0; i++) {
			const struct plan_metric *metric = &group->metrics[i];
			const char *parent = metric->vendor && metric->reason == REASON_NONE
						     ? metric->vendor->parent
						     : NULL;

			if (parent && !has_metric(group, parent))
				r = add(metrics, arena_strdup(&metrics->arena, parent));
		}
	}
	return r;
}

void stat_metrics_release(struct stat_metrics *metrics)
{
	free(metrics->items);
	arena_release(&metrics->arena);
}
