/* The config that a command makes of its flags, by way of the YAML that would say the same. */

#include <string.h>

#include "daemon/config/load.h"
#include "daemon/config/loader.h"
#include "daemon/config/preset.h"

static struct yaml_node scalar(const char *flag, const char *text)
{
	return (struct yaml_node){.kind = NODE_SCALAR, .text = text, .origin.file = flag};
}

static int add_events(struct loader *loader, const struct string_list *events)
{
	CLEANUP(count_list_release) struct count_list counts = {0};
	struct config_group group = {
		.scope = loader->scopes->items[0],
		.name = "events",
		.interval = loader->interval,
		.max_targets = CONFIG_DEFAULT_MAX_TARGETS,
		.origin.file = "-e",
	};
	int r = 0;

	for (size_t i = 0; i < events->count && r == 0; i++) {
		const struct yaml_node node = scalar(group.origin.file, events->items[i]);

		r = read_events(loader, &(struct yaml_field){"events", &node, &node}, &counts);
	}
	return r ?: count_list_finish(loader, &counts, &group) ?: loader_add_group(loader, &group);
}

static int add_vendor_metrics(struct loader *loader, const struct string_list *lists)
{
	struct config_group group = {
		.scope = loader->scopes->items[0],
		.name = "metrics",
		.interval = loader->interval,
		.max_targets = CONFIG_DEFAULT_MAX_TARGETS,
		.origin.file = "-M",
		.vendor_metrics_origin.file = "-M",
	};
	size_t room = 0;

	for (size_t i = 0; i < lists->count; i++)
		room += strlen(lists->items[i]);

	const char **names = LOADER_NEW(loader, const char *, room);
	for (size_t i = 0; names && i < lists->count; i++) {
		char *rest = arena_strdup(loader->arena, lists->items[i]);

		if (!rest)
			return error_no_memory(loader->error);
		while (rest) {
			const char *name = strsep(&rest, ",");

			if (!*name || strlen(name) > CONFIG_MAX_NAME)
				return config_fail(loader->error, &group.origin,
						   "a metric's name has from 1 to %d characters",
						   CONFIG_MAX_NAME);
			names[group.vendor_metrics.count++] = name;
		}
	}
	group.vendor_metrics.items = names;
	return names ? loader_add_group(loader, &group) : -ENOMEM;
}

static int add_preset(struct loader *loader, const char *name)
{
	const struct yaml_node key = scalar("--preset", "preset");
	const struct yaml_node value = scalar("--preset", name);
	const struct yaml_node group = {
		.kind = NODE_MAPPING,
		.text = "",
		.pairs = &(struct yaml_pair){&key, &value},
		.count = 1,
		.origin = key.origin,
	};
	const int index = yaml_word_index(preset_names(), name);

	if (index >= 0 && loader->preset_trees[index])
		return 0;
	return read_groups(loader, &(struct yaml_field){"groups", &group, &group});
}

/* Each flag may name several presets, with commas between them. */
static int add_presets(struct loader *loader, const struct string_list *presets)
{
	int r = 0;

	for (size_t i = 0; i < presets->count && r == 0; i++) {
		char *names = arena_strdup(&loader->scratch, presets->items[i]);

		if (!names)
			return error_no_memory(loader->error);
		while (names && r == 0)
			r = add_preset(loader, strsep(&names, ","));
	}
	return r;
}

static int select_cgroup(struct loader *loader, const char *path, struct string_list *ret)
{
	const struct yaml_node node = scalar("-G", path);

	return path ? read_cgroup_globs(loader, &(struct yaml_field){"cgroups", &node, &node}, ret)
		    : 0;
}

static int move_groups(struct loader *loader, const struct config_flags *flags)
{
	struct config_match *match = LOADER_NEW(loader, struct config_match, 1);

	if (!match)
		return -ENOMEM;

	struct string_list cgroups = {0};
	const int r = select_cgroup(loader, flags->cgroup, &cgroups);
	if (r < 0)
		return r;
	*match = (struct config_match){.pid = flags->command ?: flags->pid,
				       .origin.file = flags->command ? "the command" : "-p"};
	if (flags->command_name) {
		match->name = arena_strdup(loader->arena, flags->command_name);
		if (!match->name)
			return error_no_memory(loader->error);
	}
	for (size_t i = 0; i < loader->n_groups; i++) {
		struct config_group *group = &loader->groups[i];

		if (group->scope->uncore)
			continue;
		group->scope = loader->command_scope;
		group->command = flags->command != 0;
		group->matches = match;
		group->n_matches = match->pid != 0;
		group->kinds = 0;
		group->cgroups = cgroups;
	}
	return 0;
}

int config_from_flags(const struct scope_list *scopes, const struct config_flags *flags,
		      struct config **ret, struct error *error)
{
	CLEANUP(loader_release) struct loader loader = {0};
	int r = loader_start(&loader, scopes, error);

	for (size_t i = 0; i < scopes->count; i++)
		if (flags->command
			    ? scopes->items[i]->counts_commands
			    : flags->scope && strcmp(scopes->items[i]->name, flags->scope) == 0)
			loader.command_scope = scopes->items[i];
	if (r == 0 && flags->events.count > 0)
		r = add_events(&loader, &flags->events);
	if (r == 0 && flags->vendor_metrics.count > 0)
		r = add_vendor_metrics(&loader, &flags->vendor_metrics);
	r = r ?: add_presets(&loader, &flags->presets);
	if (r == 0 && loader.n_groups == 0)
		r = add_default_groups(&loader);
	if (r == 0 && loader.command_scope)
		r = move_groups(&loader, flags);
	return r ?: loader_finish(&loader, ret);
}
