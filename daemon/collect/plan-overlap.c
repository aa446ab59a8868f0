/* Whether two groups that export one metric could fill one series from different work. */
#include <string.h>

#include "daemon/collect/draft.h"

static bool same_cpus(const struct config_group *a, const struct config_group *b)
{
	return a->cpus && b->cpus ? cpuset_equal(a->cpus, b->cpus) : a->cpus == b->cpus;
}

static size_t literal_length(const char *glob)
{
	return strcspn(glob, "*?[");
}

/* Judged by what comes before the first wildcard, so it errs towards yes. */
static bool globs_may_meet(const char *a, const char *b)
{
	const size_t a_length = literal_length(a);
	const size_t b_length = literal_length(b);

	if (strncmp(a, b, MIN(a_length, b_length)) != 0)
		return false;
	return (a[a_length] || a_length >= b_length) && (b[b_length] || b_length >= a_length);
}

static bool cgroups_may_meet(const struct config_group *a, const struct config_group *b)
{
	for (size_t i = 0; i < a->cgroups.count; i++)
		for (size_t j = 0; j < b->cgroups.count; j++)
			if (globs_may_meet(a->cgroups.items[i], b->cgroups.items[j]))
				return true;
	return false;
}

static uint64_t hash_text(uint64_t digest, const char *text)
{
	return hash_bytes(digest, text, text ? strlen(text) : 0);
}

/* The `process` label that an entry gives, where the config alone tells. */
static const char *fixed_label(const struct config_match *match)
{
	if (match->name)
		return match->name;
	return match->comm && !match->comm[literal_length(match->comm)] ? match->comm : NULL;
}

struct selection {
	const char *label;
	uint64_t digest; /* of all the entries with that label, in any order */
};

int draft_index_matches(struct draft *draft)
{
	for (size_t i = 0; i < draft->config->n_matches; i++) {
		const struct config_match *match = &draft->config->matches[i];
		const char *keys[] = {match->pidfile, match->comm, match->cmdline, match->unit,
				      match->cgroup};
		const char *label = fixed_label(match);
		uint64_t digest = (uint64_t)match->pid;

		if (!label)
			continue;
		for (size_t key = 0; key < ARRAY_SIZE(keys); key++)
			digest = hash_text(digest, keys[key]);

		struct selection *selection =
			map_get(&draft->selections, label, strlen(label))
				?: ARENA_NEW(&draft->planner->scratch, struct selection, 1);
		if (!selection || map_put(&draft->selections, label, strlen(label), selection) < 0)
			return -ENOMEM;
		selection->label = label;
		selection->digest += digest;
	}
	return 0;
}

static uint64_t pool_naming(const struct config_group *group)
{
	uint64_t digest = 0;

	for (size_t i = 0; i < group->n_thread_names; i++)
		digest = hash_text(hash_text(digest, group->thread_names[i].pattern),
				   group->thread_names[i].as);
	return digest;
}

static const char *processes_differ(const struct draft *a, const struct draft *b)
{
	const struct selection *ours;
	size_t cursor = 0;

	while ((ours = map_next(&a->selections, &cursor))) {
		const struct selection *theirs =
			map_get(&b->selections, ours->label, strlen(ours->label));

		if (theirs && theirs->digest != ours->digest)
			return "processes; give the `match` entries different names, or make them "
			       "equal";
		if (theirs && pool_naming(a->config) != pool_naming(b->config))
			return "threads; give both groups the same `thread_names`";
	}
	return NULL;
}

const char *drafts_overlap(const struct draft *a, const struct draft *b)
{
	const enum scope scope = a->config->scope;

	if (scope == SCOPE_PROCESS || scope == SCOPE_POOL)
		return processes_differ(a, b);
	if (scope == SCOPE_CPU || scope == SCOPE_THREAD || same_cpus(a->config, b->config) ||
	    (scope == SCOPE_CGROUP && !cgroups_may_meet(a->config, b->config)))
		return NULL;
	return "CPUs; give both groups the same `cpus`, or the event another name with `as`";
}
