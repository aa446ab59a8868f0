/* Digests of what a config says. Places, comments and the style of the YAML do not count. */

#include <string.h>

#include "daemon/config/digest.h"
#include "lib/base/map.h"

static void add_number(uint64_t *digest, uint64_t number)
{
	*digest = hash_bytes(*digest, &number, sizeof(number));
}

static void add_text(uint64_t *digest, const char *text)
{
	add_number(digest, text ? strlen(text) + 1 : 0);
	if (text)
		*digest = hash_bytes(*digest, text, strlen(text));
}

static void add_list(uint64_t *digest, const struct string_list *list)
{
	add_number(digest, list->count);
	for (size_t i = 0; i < list->count; i++)
		add_text(digest, list->items[i]);
}

static void add_variant(uint64_t *digest, const struct config_variant *variant)
{
	add_list(digest, &variant->when);
	add_list(digest, &variant->pmus);
	add_number(digest, variant->smt);
	add_text(digest, variant->formula && variant->n_terms == 0 ? variant->formula->text : NULL);
	add_number(digest, variant->take_turns);
	for (size_t i = 0; i < variant->n_events; i++) {
		add_text(digest, variant->events[i].name);
		add_text(digest, variant->events[i].term.spelling);
	}
	add_number(digest, variant->n_terms);
	for (size_t i = 0; i < variant->n_terms; i++) {
		const struct config_term *term = &variant->terms[i];

		*digest = hash_bytes(*digest, &term->weight, sizeof(term->weight));
		add_text(digest, term->spelling);
		add_text(digest, term->modifiers);
		add_text(digest, term->filter);
		add_text(digest, term->stem);
	}
}

static void add_counts(uint64_t *digest, const struct config_group *group)
{
	add_number(digest, group->n_counts);
	for (size_t i = 0; i < group->n_counts; i++) {
		const struct config_count *count = &group->counts[i];

		add_text(digest, count->as);
		add_text(digest, count->unit);
		add_text(digest, count->help);
		add_text(digest, count->otherwise);
		add_number(digest, count->follows);
		add_number(digest, count->weak);
		add_number(digest, count->n_variants);
		for (size_t j = 0; j < count->n_variants; j++)
			add_variant(digest, &count->variants[j]);
	}
}

static void add_metrics(uint64_t *digest, const struct config_group *group)
{
	add_number(digest, group->n_metrics);
	for (size_t i = 0; i < group->n_metrics; i++) {
		add_text(digest, group->metrics[i].name);
		add_text(digest, group->metrics[i].help);
		add_text(digest, group->metrics[i].formula.text);
		add_number(digest, group->metrics[i].take_turns);
	}
	add_list(digest, &group->vendor_metrics);
	add_number(digest, group->n_histograms);
	for (size_t i = 0; i < group->n_histograms; i++) {
		const struct config_histogram *histogram = &group->histograms[i];

		add_text(digest, histogram->name);
		add_number(digest, histogram->n_bounds);
		*digest = hash_bytes(*digest, histogram->bounds,
				     histogram->n_bounds * sizeof(double));
	}
}

static void add_sample(uint64_t *digest, const struct config_sample *sample)
{
	add_number(digest, sample->kind);
	add_number(digest, sample->period);
	add_number(digest, sample->threshold);
	add_number(digest, sample->branch_filter);
	add_number(digest, sample->user);
	add_number(digest, sample->kernel);
}

static void add_tasks(uint64_t *digest, const struct config_group *group)
{
	add_number(digest, group->command);
	add_number(digest, group->n_matches);
	for (size_t i = 0; i < group->n_matches; i++) {
		const struct config_match *match = &group->matches[i];

		add_text(digest, match->name);
		add_number(digest, (uint64_t)match->pid);
		add_text(digest, match->pidfile);
		add_text(digest, match->comm);
		add_text(digest, match->cmdline);
		add_text(digest, match->unit);
		add_text(digest, match->cgroup);
	}
	add_number(digest, group->n_thread_names);
	for (size_t i = 0; i < group->n_thread_names; i++) {
		add_text(digest, group->thread_names[i].pattern);
		add_text(digest, group->thread_names[i].as);
	}
}

uint64_t digest_group(const struct config_group *group)
{
	uint64_t digest = group->cpus ? hash_bytes(0, group->cpus, sizeof(*group->cpus)) : 0;

	add_text(&digest, group->name);
	add_text(&digest, group->scope->name);
	add_number(&digest, group->interval);
	add_list(&digest, &group->when);
	add_number(&digest, group->required);
	add_number(&digest, group->pinned);
	add_number(&digest, group->unexported);
	add_number(&digest, group->max_targets);
	add_counts(&digest, group);
	add_metrics(&digest, group);
	add_sample(&digest, &group->sample);
	add_tasks(&digest, group);
	add_number(&digest, group->kinds);
	add_list(&digest, &group->cgroups);
	add_list(&digest, &group->exclude);
	add_number(&digest, group->backend);
	return digest;
}

uint64_t digest_config(const struct config *config)
{
	uint64_t digest = 0;

	add_number(&digest, config->n_listen);
	for (size_t i = 0; i < config->n_listen; i++)
		add_text(&digest, config->listen[i].text);
	add_number(&digest, config->linger);
	add_number(&digest, config->max_series);
	add_number(&digest, config->exclude_guest);
	add_list(&digest, &config->event_dirs);
	for (size_t i = 0; i < config->n_groups; i++)
		add_number(&digest, config->groups[i].digest);
	return digest;
}
