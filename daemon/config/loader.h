#pragma once

/* What the files of this directory share while a config is loaded. */

#include "daemon/config/config.h"
#include "daemon/config/preset.h"
#include "daemon/config/yaml-value.h"

enum {
	CONFIG_MAX_GROUPS = 1024,
	CONFIG_MAX_METRICS = 4096,
	CONFIG_MAX_NAME = 128,
	CONFIG_DEFAULT_MAX_TARGETS = 4096,
};

struct loader {
	struct config *config;
	struct arena *arena; /* the config's */
	struct arena scratch;
	struct error *error;
	const struct scope_list *scopes;
	const struct scope *command_scope; /* if not NULL, the groups will be moved to it */

	struct yaml_reader files;
	struct yaml_reader presets;
	const struct yaml_node *preset_trees[PRESETS_MAX];
	/* Set while a preset's own keys are read: the place where the user asked for it. */
	const struct origin *preset_origin;

	uint64_t interval;
	struct config_group *groups;
	size_t n_groups;
	size_t groups_capacity;
	struct map group_names;
	size_t n_events;
	size_t n_metrics;
};

/* Unless they say otherwise, these return 0, -ENOMEM or -EINVAL, and fill in loader->error. */

/* loader.c */
int loader_start(struct loader *loader, const struct scope_list *scopes, struct error *error);
int loader_add_group(struct loader *loader, const struct config_group *group);
int loader_finish(struct loader *loader, struct config **ret);
void loader_release(struct loader *loader);

/* Zeroed room in the config, or NULL with the error set. */
void *loader_alloc(struct loader *loader, size_t count, size_t size);
#define LOADER_NEW(loader, type, count) ((type *)loader_alloc(loader, count, sizeof(type)))

/* The place that an error found later, by the plan, should name. */
struct origin loader_origin(const struct loader *loader, const struct yaml_node *node);

/* Reads a part of a metric's name, in lower case. */
int read_name(struct loader *loader, const struct yaml_field *field, const char **ret);

/* Reads a path, which is relative to the file that holds it. */
int read_path(struct loader *loader, const struct yaml_field *field, const char **ret);
int read_interval(struct loader *loader, const struct yaml_field *field, uint64_t *ret);
int read_when(struct loader *loader, const struct yaml_field *field, struct string_list *ret);
int read_scope(struct loader *loader, const struct yaml_field *field, const struct scope **ret);
int read_help(struct loader *loader, const struct yaml_field *field, const char **ret);

/* load.c */
int add_default_groups(struct loader *loader);

/* group.c */
int read_groups(struct loader *loader, const struct yaml_field *field);

/* events.c and counters.c add to a growing list, which group.c moves into the config. */
struct count_list {
	struct config_count *items;
	size_t count;
	size_t capacity;
};

void count_list_release(struct count_list *list);
int count_list_add(struct loader *loader, struct count_list *list,
		   const struct config_count *count);
int count_list_finish(struct loader *loader, const struct count_list *list,
		      struct config_group *group);
int read_events(struct loader *loader, const struct yaml_field *field, struct count_list *list);
int read_spelling(struct loader *loader, const struct yaml_field *field, const char **ret);
int read_counters(struct loader *loader, const struct yaml_field *field, const struct scope *scope,
		  struct count_list *list);

/* metrics.c */
int read_formula(struct loader *loader, const struct yaml_field *field, struct formula *ret);
int read_metrics(struct loader *loader, const struct yaml_field *field, struct config_group *group);
int read_vendor_metrics(struct loader *loader, const struct yaml_field *field,
			struct config_group *group);
int read_histograms(struct loader *loader, const struct yaml_field *field,
		    struct config_group *group);

/* targets.c */
int read_cpus(struct loader *loader, const struct yaml_field *field, struct config_group *group);
int read_matches(struct loader *loader, const struct yaml_field *field, struct config_group *group);
int read_thread_names(struct loader *loader, const struct yaml_field *field,
		      struct config_group *group);
int read_kinds(struct loader *loader, const struct yaml_field *field, struct config_group *group);
int read_cgroup_globs(struct loader *loader, const struct yaml_field *field,
		      struct string_list *ret);

/* sample.c */
int read_sample(struct loader *loader, const struct yaml_field *field, struct config_sample *ret);

/* include.c: the files that `include` names, in order, each once and never the including one. */
int find_includes(struct loader *loader, const struct yaml_field *field, struct string_list *ret);
