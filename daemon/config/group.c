/* A group: its keys, those that its preset lends it, and which of them go together. */

#include <string.h>

#include "daemon/config/loader.h"
#include "daemon/config/preset.h"

enum {
	MAX_TARGETS = 10000000,
};

enum group_key {
	KEY_NAME,
	KEY_PRESET,
	KEY_SCOPE,
	KEY_INTERVAL,
	KEY_WHEN,
	KEY_REQUIRED,
	KEY_PINNED,
	KEY_EXPORT,
	KEY_EVENTS,
	KEY_COUNTERS,
	KEY_METRICS,
	KEY_VENDOR_METRICS,
	KEY_HISTOGRAMS,
	KEY_SAMPLE,
	KEY_CPUS,
	KEY_MAX_TARGETS,
	KEY_MATCH,
	KEY_THREAD_NAMES,
	KEY_KINDS,
	KEY_CGROUPS,
	KEY_EXCLUDE,
	KEY_BACKEND,
	N_KEYS,
};

static const char *const keys[N_KEYS] = {
	[KEY_NAME] = "name",
	[KEY_PRESET] = "preset",
	[KEY_SCOPE] = "scope",
	[KEY_INTERVAL] = "interval",
	[KEY_WHEN] = "when",
	[KEY_REQUIRED] = "required",
	[KEY_PINNED] = "pinned",
	[KEY_EXPORT] = "export",
	[KEY_EVENTS] = "events",
	[KEY_COUNTERS] = "counters",
	[KEY_METRICS] = "metrics",
	[KEY_VENDOR_METRICS] = "vendor_metrics",
	[KEY_HISTOGRAMS] = "histograms",
	[KEY_SAMPLE] = "sample",
	[KEY_CPUS] = "cpus",
	[KEY_MAX_TARGETS] = "max_targets",
	[KEY_MATCH] = "match",
	[KEY_THREAD_NAMES] = "thread_names",
	[KEY_KINDS] = "kinds",
	[KEY_CGROUPS] = "cgroups",
	[KEY_EXCLUDE] = "exclude",
	[KEY_BACKEND] = "backend",
};

static const char *const backends[] = {
	[BACKEND_AUTO] = "auto",
	[BACKEND_BPF] = "bpf",
	[BACKEND_KERNEL] = "kernel",
};

const char *const export_names[N_EXPORT_KINDS] = {
	[EXPORT_COUNTS] = "counts",
	[EXPORT_FORMULAS] = "formulas",
	[EXPORT_AVERAGES] = "averages",
	[EXPORT_COVERAGE] = "coverage",
};

static const struct scope_rule {
	enum group_key key;
	enum scope_key bit;
	bool needed;
} scope_rules[] = {
	{KEY_SAMPLE, SCOPE_KEY_SAMPLE, false},
	{KEY_CPUS, SCOPE_KEY_CPUS, false},
	{KEY_MAX_TARGETS, SCOPE_KEY_MAX_TARGETS, false},
	{KEY_THREAD_NAMES, SCOPE_KEY_THREAD_NAMES, false},
	{KEY_EXCLUDE, SCOPE_KEY_EXCLUDE, false},
	{KEY_BACKEND, SCOPE_KEY_BACKEND, false},
	{KEY_MATCH, SCOPE_KEY_MATCH, true},
	{KEY_KINDS, SCOPE_KEY_CGROUPS, false},
	{KEY_CGROUPS, SCOPE_KEY_CGROUPS, true},
};

struct group_fields {
	struct yaml_field at[N_KEYS];
	const struct origin *lent[N_KEYS]; /* for a preset's key: where the preset was named */
};

static int apply_preset(struct loader *loader, struct group_fields *fields,
			struct config_group *group)
{
	const struct yaml_field *named = &fields->at[KEY_PRESET];
	struct yaml_field own[N_KEYS] = {0};
	int index = -1;

	int r = yaml_keyword(named, preset_names(), &index, loader->error);
	if (r < 0 || index < 0)
		return r;

	/* A preset may use the anchors of those before it. */
	const struct yaml_node **trees = loader->preset_trees;
	for (size_t i = 0; i <= (size_t)index && r == 0; i++)
		if (!trees[i])
			r = preset_read(&loader->presets, i, &trees[i], loader->error);
	r = r ?: yaml_fields(trees[index], "a preset", YAML_WORDS("key", keys), own, loader->error);
	if (r < 0)
		return r;
	group->name = preset_names()->words[index];

	const struct yaml_node *scope = fields->at[KEY_SCOPE].value;
	const struct yaml_node *fixed = own[KEY_SCOPE].value;
	if (scope && fixed && strcasecmp(scope->text, fixed->text) != 0)
		return config_fail(loader->error, &scope->origin,
				   "the preset %s works only with scope %s", group->name,
				   fixed->text);
	for (size_t i = 0; i < N_KEYS; i++)
		if (own[i].value && !fields->at[i].value) {
			fields->at[i] = own[i];
			fields->lent[i] = &named->value->origin;
		}
	return 0;
}

static int misplaced(struct loader *loader, const struct yaml_field *field,
		     const struct scope_rule *rule, const struct scope *scope)
{
	struct error valid = {""};

	for (size_t i = 0; i < loader->scopes->count; i++)
		if (loader->scopes->items[i]->keys & rule->bit)
			error_format(&valid, "%s%s%s", valid.text, *valid.text ? ", " : "",
				     loader->scopes->items[i]->name);
	return config_fail(loader->error, &field->key->origin,
			   "%s does not apply to scope %s, only to: %s", field->name, scope->name,
			   valid.text);
}

static int check_scope(struct loader *loader, const struct yaml_field *fields,
		       const struct config_group *group)
{
	const struct scope_rule *missing = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(scope_rules); i++) {
		const struct scope_rule *rule = &scope_rules[i];
		const struct yaml_node *value = fields[rule->key].value;
		const bool applies = group->scope->keys & rule->bit;

		if (value && !applies)
			return misplaced(loader, &fields[rule->key], rule, group->scope);
		if (rule->key == KEY_CGROUPS && !value && fields[KEY_KINDS].value)
			continue;
		if (applies && rule->needed &&
		    (!value || (value->kind != NODE_SCALAR && !value->count)))
			missing = rule;
	}
	if (missing)
		return config_fail(loader->error, &group->origin,
				   "scope %s needs %s, to say what is counted", group->scope->name,
				   missing->key == KEY_CGROUPS && !fields[KEY_KINDS].value
					   ? "cgroups or kinds"
					   : keys[missing->key]);
	return 0;
}

static int read_settings(struct loader *loader, const struct yaml_field *fields,
			 struct config_group *group)
{
	struct error *error = loader->error;
	uint64_t max_targets = CONFIG_DEFAULT_MAX_TARGETS;
	int backend = BACKEND_AUTO;

	const int r = yaml_string(&fields[KEY_NAME], &group->name, error)
		?: read_scope(loader, &fields[KEY_SCOPE], &group->scope)
		?: yaml_keyword(&fields[KEY_BACKEND], YAML_WORDS("backend", backends), &backend, error)
		?: yaml_unsigned(&fields[KEY_MAX_TARGETS], 1, MAX_TARGETS, &max_targets, error)
		?: yaml_bool(&fields[KEY_REQUIRED], &group->required, error)
		?: yaml_bool(&fields[KEY_PINNED], &group->pinned, error)
		?: read_interval(loader, &fields[KEY_INTERVAL], &group->interval)
		?: read_when(loader, &fields[KEY_WHEN], &group->when);
	if (r < 0)
		return r;
	group->backend = (enum backend)backend;
	group->max_targets = (size_t)max_targets;
	if (!group->name)
		return config_fail(error, &group->origin, "a group needs a name or a preset");
	if (strlen(group->name) > CONFIG_MAX_NAME)
		return config_fail(error, &fields[KEY_NAME].value->origin,
				   "a name is at most %d characters long", CONFIG_MAX_NAME);
	return check_scope(loader, fields, group);
}

static int read_targets(struct loader *loader, const struct yaml_field *fields,
			struct config_group *group)
{
	return read_cpus(loader, &fields[KEY_CPUS], group)
		?: read_matches(loader, &fields[KEY_MATCH], group)
		?: read_thread_names(loader, &fields[KEY_THREAD_NAMES], group)
		?: read_cgroup_globs(loader, &fields[KEY_CGROUPS], &group->cgroups)
		?: read_kinds(loader, &fields[KEY_KINDS], group)
		?: read_cgroup_globs(loader, &fields[KEY_EXCLUDE], &group->exclude);
}

/* A field that is about to be read, which may be the preset's. */
static const struct yaml_field *enter(struct loader *loader, const struct group_fields *fields,
				      enum group_key key)
{
	loader->preset_origin = fields->lent[key];
	return &fields->at[key];
}

static int read_measures(struct loader *loader, const struct group_fields *fields,
			 struct config_group *group)
{
	CLEANUP(count_list_release) struct count_list counts = {0};
	const struct yaml_field *sample = &fields->at[KEY_SAMPLE];
	const struct scope *scope = loader->command_scope ?: group->scope;

	const int r = read_events(loader, enter(loader, fields, KEY_EVENTS), &counts)
		?: read_counters(loader, enter(loader, fields, KEY_COUNTERS), scope, &counts)
		?: count_list_finish(loader, &counts, group)
		?: read_metrics(loader, enter(loader, fields, KEY_METRICS), group)
		?: read_vendor_metrics(loader, enter(loader, fields, KEY_VENDOR_METRICS), group)
		?: read_histograms(loader, enter(loader, fields, KEY_HISTOGRAMS), group)
		?: read_sample(loader, enter(loader, fields, KEY_SAMPLE), &group->sample);
	loader->preset_origin = NULL;
	if (r < 0)
		return r;

	const size_t n_measures = group->n_counts + group->n_metrics + group->vendor_metrics.count;
	if (!sample->value && n_measures == 0)
		return config_fail(
			loader->error, &group->origin,
			"the group \"%s\" counts nothing: give it events, a preset or a sample",
			group->name);
	if (sample->value && n_measures + group->n_histograms > 0)
		return config_fail(
			loader->error, &sample->key->origin,
			"a group either samples or counts: give sample a group of its own");
	return 0;
}

static int read_export(struct loader *loader, const struct yaml_field *field,
		       struct config_group *group)
{
	struct yaml_list list = {0};
	int r = yaml_list(field, &loader->scratch, &list, loader->error);

	if (r < 0 || !field->value)
		return r;
	group->unexported = (1U << N_EXPORT_KINDS) - 1;
	for (size_t i = 0; i < list.count && r == 0; i++) {
		int kind = 0;

		r = yaml_keyword(&list.items[i], YAML_WORDS("kind of series", export_names), &kind,
				 loader->error);
		group->unexported &= ~(1U << kind);
	}
	if (r == 0 && group->sample.kind != SAMPLE_NONE && !group_exports(group, EXPORT_COUNTS))
		return config_fail(loader->error, &field->key->origin,
				   "a group that samples has only counts to show: add counts");
	if (r == 0 && list.count == 0 && group->n_histograms == 0)
		return config_fail(loader->error, &field->key->origin,
				   "export is empty: name counts, formulas, averages or coverage");
	return r;
}

static int read_group(struct loader *loader, const struct yaml_node *node)
{
	struct config_group group = {.scope = loader->scopes->items[0],
				     .interval = loader->interval,
				     .origin = node->origin};
	struct group_fields fields = {0};

	if (node->kind == NODE_SCALAR && yaml_word_index(preset_names(), node->text) >= 0)
		return config_fail(loader->error, &node->origin,
				   "a group must be a mapping: did you mean {preset: %s}?",
				   node->text);
	return yaml_fields(node, "a group", YAML_WORDS("key", keys), fields.at, loader->error)
		?: apply_preset(loader, &fields, &group)
		?: read_settings(loader, fields.at, &group)
		?: read_targets(loader, fields.at, &group)
		?: read_measures(loader, &fields, &group)
		?: read_export(loader, &fields.at[KEY_EXPORT], &group)
		?: loader_add_group(loader, &group);
}

int read_groups(struct loader *loader, const struct yaml_field *field)
{
	struct yaml_list list = {0};
	int r = yaml_list(field, &loader->scratch, &list, loader->error);

	for (size_t i = 0; i < list.count && r == 0; i++)
		r = read_group(loader, list.items[i].value);
	return r;
}
