#include "daemon/config/loader.h"

#include <ctype.h>
#include <string.h>

#include "daemon/config/digest.h"
#include "lib/base/pattern.h"
#include "lib/events/sources/files.h"

#define DEFAULT_LISTEN "127.0.0.1:19185"
#define DEFAULT_LINGER (300 * NSEC_PER_SEC)
#define MIN_INTERVAL (10 * NSEC_PER_MSEC)
#define MAX_INTERVAL (3600 * NSEC_PER_SEC)

enum {
	DEFAULT_MAX_SERIES = 500000,
};

int loader_start(struct loader *loader, const struct scope_list *scopes, struct error *error)
{
	struct config *config = calloc(1, sizeof(*config));

	if (!config)
		return error_no_memory(error);
	atomic_init(&config->holders, 1);
	*loader = (struct loader){
		.config = config,
		.arena = &config->arena,
		.error = error,
		.scopes = scopes,
		.files.strings = &config->arena,
		.presets.strings = &config->arena,
		.interval = NSEC_PER_SEC,
	};

	struct listen_address *listen = LOADER_NEW(loader, struct listen_address, 1);
	if (!listen)
		return -ENOMEM;
	config->listen = listen;
	config->n_listen = 1;
	config->linger = DEFAULT_LINGER;
	config->max_series = DEFAULT_MAX_SERIES;
	return listen_address_parse(DEFAULT_LISTEN, listen, error);
}

int loader_add_group(struct loader *loader, const struct config_group *group)
{
	const size_t length = strlen(group->name);
	const struct origin *first = map_get(&loader->group_names, group->name, length);

	if (first)
		return config_fail(loader->error, &group->origin,
				   "there is already a group named \"%s\", at %s:%u: give this one "
				   "another name",
				   group->name, first->file, first->line);
	if (loader->n_groups == CONFIG_MAX_GROUPS)
		return config_fail(loader->error, &group->origin, "more than %d groups",
				   CONFIG_MAX_GROUPS);

	struct origin *origin = arena_copy(&loader->scratch, &group->origin, 1, sizeof(*origin));
	if (!origin || map_put(&loader->group_names, group->name, length, origin) < 0 ||
	    ARRAY_RESERVE(loader->groups, loader->groups_capacity, loader->n_groups + 1) < 0)
		return error_no_memory(loader->error);
	loader->groups[loader->n_groups++] = *group;
	return 0;
}

static int add_default_event_dirs(struct loader *loader)
{
	struct string_list *list = &loader->config->event_dirs;
	const char **dirs = LOADER_NEW(loader, const char *, list->count + MAX_DEFAULT_EVENT_DIRS);

	if (!dirs)
		return -ENOMEM;
	for (size_t i = 0; i < list->count; i++)
		dirs[i] = list->items[i];
	list->items = dirs;
	if (event_files_add_default_dirs(loader->arena, dirs, &list->count) < 0)
		return error_no_memory(loader->error);
	return 0;
}

int loader_finish(struct loader *loader, struct config **ret)
{
	struct config *config = loader->config;
	struct config_group *groups = LOADER_NEW(loader, struct config_group, loader->n_groups);

	if (!groups || add_default_event_dirs(loader) < 0)
		return -ENOMEM;
	for (size_t i = 0; i < loader->n_groups; i++) {
		groups[i] = loader->groups[i];
		groups[i].digest = digest_group(&groups[i]);
	}
	config->groups = groups;
	config->n_groups = loader->n_groups;
	config->digest = digest_config(config);
	*ret = STEAL(loader->config);
	return 0;
}

void loader_release(struct loader *loader)
{
	yaml_reader_release(&loader->files);
	yaml_reader_release(&loader->presets);
	map_release(&loader->group_names);
	arena_release(&loader->scratch);
	free(loader->groups);
	config_free(loader->config);
}

void *loader_alloc(struct loader *loader, size_t count, size_t size)
{
	void *room = arena_alloc(loader->arena, count, size);

	if (!room)
		(void)error_no_memory(loader->error);
	return room;
}

struct origin loader_origin(const struct loader *loader, const struct yaml_node *node)
{
	return loader->preset_origin ? *loader->preset_origin : node->origin;
}

int read_name(struct loader *loader, const struct yaml_field *field, const char **ret)
{
	const char *text = NULL;
	const int r = yaml_string(field, &text, loader->error);

	if (r < 0 || !text)
		return r;

	const struct origin *origin = &field->value->origin;
	if (strlen(text) > CONFIG_MAX_NAME)
		return config_fail(loader->error, origin, "a name is at most %d characters long",
				   CONFIG_MAX_NAME);

	char *name = LOADER_NEW(loader, char, strlen(text) + 1);
	if (!name)
		return -ENOMEM;
	for (size_t i = 0; text[i]; i++)
		name[i] = isalnum((unsigned char)text[i]) ? (char)tolower((unsigned char)text[i])
							  : '_';
	if (!isalpha((unsigned char)text[0]))
		return config_fail(
			loader->error, origin,
			"\"%s\" cannot be part of a metric's name: start it with a letter", text);
	if (strcasecmp(name, text) != 0)
		return config_fail(
			loader->error, origin,
			"\"%s\" cannot be part of a metric's name, which has only letters, "
			"digits and _: did you mean \"%s\"?",
			text, name);
	*ret = name;
	return 0;
}

int read_path(struct loader *loader, const struct yaml_field *field, const char **ret)
{
	const char *text = NULL;
	const int r = yaml_string(field, &text, loader->error);

	if (r < 0 || !text)
		return r;

	const char *file = field->value->origin.file;
	const char *slash = text[0] == '/' ? NULL : strrchr(file, '/');
	*ret = slash ? arena_printf(loader->arena, "%.*s/%s", (int)(slash - file), file, text)
		     : text;
	return *ret ? 0 : error_no_memory(loader->error);
}

int read_interval(struct loader *loader, const struct yaml_field *field, uint64_t *ret)
{
	const int r = yaml_duration(field, ret, loader->error);

	if (r == 0 && field->value && (*ret < MIN_INTERVAL || *ret > MAX_INTERVAL))
		return config_fail(loader->error, &field->value->origin,
				   "interval must be from 10ms to 1h, not %.60s",
				   field->value->text);
	return r;
}

int read_when(struct loader *loader, const struct yaml_field *field, struct string_list *ret)
{
	const int r = yaml_strings(field, loader->arena, ret, loader->error);

	if (r == 0 && field->value && ret->count == 0)
		return config_fail(loader->error, &field->key->origin,
				   "when needs a glob on the CPU model, such as "
				   "\"GenuineIntel-6-55*\", or a product, such as genoa");
	return r;
}

int read_help(struct loader *loader, const struct yaml_field *field, const char **ret)
{
	const char *text = NULL;
	const int r = yaml_text(field, &text, loader->error);

	if (r < 0 || !text)
		return r;

	/* A folded or literal block becomes one line. */
	struct yaml_node line = *field->value;
	char *joined = LOADER_NEW(loader, char, strlen(text) + 1);
	size_t length = 0;
	if (!joined)
		return -ENOMEM;
	for (; *text; text++)
		if (!isspace((unsigned char)*text))
			joined[length++] = *text;
		else if (length > 0 && text[1] && !isspace((unsigned char)text[1]))
			joined[length++] = ' ';
	line.text = joined;
	return yaml_string(&(struct yaml_field){field->name, field->key, &line}, ret,
			   loader->error);
}

int read_scope(struct loader *loader, const struct yaml_field *field, const struct scope **ret)
{
	const struct scope_list *scopes = loader->scopes;
	const char *names[MAX_SCOPES];
	int index = -1;

	for (size_t i = 0; i < scopes->count; i++)
		names[i] = scopes->items[i]->name;

	const int r = yaml_keyword(field, &(struct yaml_words){"scope", names, scopes->count},
				   &index, loader->error);
	if (index >= 0)
		*ret = scopes->items[index];
	return r;
}
