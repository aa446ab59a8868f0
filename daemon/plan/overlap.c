/* Whether two groups that export one metric could fill one series from different work. */
#include <string.h>

#include "daemon/plan/draft.h"

static bool same_cpus(const struct config_group *a, const struct config_group *b)
{
	return a->cpus && b->cpus ? cpuset_equal(a->cpus, b->cpus) : a->cpus == b->cpus;
}

static size_t literal_length(const char *glob)
{
	return strcspn(glob, "*?[");
}

/* What comes before a glob's first wildcard. */
struct glob_start {
	const char *glob;
	size_t length;
};

static int compare_starts(const void *first, const void *second)
{
	const struct glob_start *a = first, *b = second;

	return memcmp(a->glob, b->glob, MIN(a->length, b->length))
		       ?: (a->length > b->length) - (a->length < b->length);
}

int draft_index_globs(struct draft *draft)
{
	const struct string_list *globs = &draft->config->cgroups;

	draft->glob_starts = ARENA_NEW(&draft->planner->scratch, struct glob_start, globs->count);
	if (!draft->glob_starts)
		return -ENOMEM;
	for (size_t i = 0; i < globs->count; i++)
		draft->glob_starts[i] =
			(struct glob_start){globs->items[i], literal_length(globs->items[i])};
	qsort(draft->glob_starts, globs->count, sizeof(struct glob_start), compare_starts);
	return 0;
}

/* Judged by the starts alone, so it errs towards yes. */
static bool cgroups_may_meet(const struct draft *a, const struct draft *b)
{
	const struct glob_start *ours = a->glob_starts, *our_end = ours + a->config->cgroups.count;
	const struct glob_start *theirs = b->glob_starts,
				*their_end = theirs + b->config->cgroups.count;

	if (!config_kinds_meet(a->config, b->config))
		return false;
	while (ours < our_end && theirs < their_end) {
		const int order = compare_starts(ours, theirs);
		const struct glob_start *later = order < 0 ? theirs : ours;
		const struct glob_start *earlier = order < 0 ? ours++ : theirs++;

		if (order == 0 || (earlier->glob[earlier->length] &&
				   strncmp(earlier->glob, later->glob, earlier->length) == 0))
			return true;
	}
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

bool draft_may_overlap(const struct draft *draft)
{
	return draft->config->scope->sums;
}

const char *drafts_overlap(const struct draft *a, const struct draft *b)
{
	const struct scope *scope = a->config->scope;

	if (scope->place == PLACE_TASK && scope->sums)
		return processes_differ(a, b);
	if (!draft_may_overlap(a) || same_cpus(a->config, b->config) ||
	    (scope->place == PLACE_CGROUP && !cgroups_may_meet(a, b)))
		return NULL;
	return "CPUs; give both groups the same `cpus`, or the event another name with `as`";
}
