#include "daemon/collect/namesakes.h"

#include <fnmatch.h>
#include <string.h>

static uint64_t hash_text(uint64_t digest, const char *text)
{
	return hash_bytes(digest, text, text ? strlen(text) : 0);
}

/* 0 if the entry cannot give the label. Where the label is the comm, `comm` adds nothing to it. */
static uint64_t digest_entry(const struct config_match *match, const char *label)
{
	if (match->name ? strcmp(match->name, label) != 0
			: match->comm && fnmatch(match->comm, label, 0) != 0)
		return 0;

	const bool comm_is_label = !match->name || (match->comm && strcmp(match->comm, label) == 0);
	const char *keys[] = {match->pidfile, comm_is_label ? NULL : match->comm, match->cmdline,
			      match->unit, match->cgroup};
	uint64_t digest = (uint64_t)match->pid;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		digest = hash_text(digest, keys[i]);
	return digest | 1;
}

/* Equal for groups that mean the same threads by the label. */
static uint64_t digest_meaning(const struct config_group *group, const char *label)
{
	uint64_t digest = 0;

	for (size_t i = 0; i < group->n_matches; i++)
		digest += digest_entry(&group->matches[i], label);
	for (size_t i = 0; i < group->n_thread_names; i++)
		digest = hash_text(hash_text(digest, group->thread_names[i].pattern),
				   group->thread_names[i].as);
	return digest;
}

static bool share_a_family(const struct plan_group *a, const struct plan_group *b)
{
	for (size_t i = 0; i < a->n_counts; i++)
		for (size_t j = 0; j < b->n_counts; j++)
			if (strcmp(a->counts[i].family.name, b->counts[j].family.name) == 0)
				return true;
	for (size_t i = 0; i < a->n_metrics; i++)
		for (size_t j = 0; j < b->n_metrics; j++)
			if (strcmp(a->metrics[i].name, b->metrics[j].name) == 0)
				return true;
	return false;
}

static bool has_plain_target(const struct collector *collector, const struct plan_group *group,
			     const char *labels)
{
	const struct target *other;

	LIST_FOREACH (other, &collector->process_targets, in_collector)
		if (other->group->planned->digest == group->digest && !other->labels_with_group &&
		    strcmp(other->labels, labels) == 0)
			return true;
	return false;
}

bool target_has_namesake(const struct target *target, const struct plan *plan)
{
	const struct plan_group *own = target->group->planned;

	if (!scope_sums_processes(own->config->scope))
		return false;

	/* The first label is `process`. */
	const char *value = strchr(target->labels, LABEL_END[0]) + 1;
	char label[256] = "";
	memcpy(label, value, MIN(strcspn(value, LABEL_END), sizeof(label) - 1));

	const uint64_t meaning = digest_meaning(own->config, label);
	for (const struct plan_group *other = plan->groups; other < plan->groups + plan->n_groups;
	     other++)
		if (other->config->scope == own->config->scope &&
		    digest_meaning(other->config, label) != meaning && share_a_family(own, other) &&
		    has_plain_target(target->group->collector, other, target->labels))
			return true;
	return false;
}
