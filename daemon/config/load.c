/* The top level of a config, and the ways to load one from files. */

#include <string.h>

#include "daemon/config/load.h"
#include "daemon/config/loader.h"
#include "lib/base/file.h"

#define SYSTEM_CONFIG SYSCONFDIR "/pmcd/pmcd.yaml"
#define MAX_LINGER (24 * 3600 * NSEC_PER_SEC)

enum {
	MAX_LISTEN = 16,
	MAX_EVENT_DIRS = 64,
	MAX_SERIES = 100000000,
};

enum {
	KEY_LISTEN,
	KEY_INTERVAL,
	KEY_LINGER,
	KEY_MAX_SERIES,
	KEY_EXCLUDE_GUEST,
	KEY_EVENT_DIRS,
	KEY_INCLUDE,
	KEY_GROUPS,
	N_KEYS,
};

static const char *const keys[N_KEYS] = {
	[KEY_LISTEN] = "listen",         [KEY_INTERVAL] = "interval",
	[KEY_LINGER] = "linger",         [KEY_MAX_SERIES] = "max_series",
	[KEY_EVENT_DIRS] = "event_dirs", [KEY_INCLUDE] = "include",
	[KEY_GROUPS] = "groups",         [KEY_EXCLUDE_GUEST] = "exclude_guest",
};

int add_default_groups(struct loader *loader)
{
	static const char text[] =
		"- {name: ipc, events: [cycles, instructions]}\n"
		"- {name: kernel, events: [context-switches, cpu-migrations, page-faults]}\n";
	CLEANUP(yaml_reader_release) struct yaml_reader reader = {.strings = loader->arena};
	struct yaml_field groups = {.name = "groups"};

	return yaml_read_text(&reader, "the default config", text, strlen(text), &groups.value,
			      loader->error)
		       ?: read_groups(loader, &groups);
}

static int read_address(struct loader *loader, const struct yaml_field *field,
			struct listen_address *ret)
{
	const char *text = NULL;
	const int r = yaml_string(field, &text, loader->error);
	struct error cause;

	if (r == 0 && listen_address_parse(text, ret, &cause) < 0)
		return config_fail(loader->error, &field->value->origin, "listen: %s", cause.text);
	return r;
}

static int read_listen(struct loader *loader, const struct yaml_field *field)
{
	struct yaml_list list = {0};
	int r = yaml_list(field, &loader->scratch, &list, loader->error);

	if (r < 0 || !field->value)
		return r;
	if (list.count == 0 || list.count > MAX_LISTEN)
		return config_fail(loader->error, &field->key->origin,
				   "listen takes from 1 to %d addresses", MAX_LISTEN);

	struct listen_address *listen = LOADER_NEW(loader, struct listen_address, list.count);
	if (!listen)
		return -ENOMEM;
	for (size_t i = 0; i < list.count && r == 0; i++)
		r = read_address(loader, &list.items[i], &listen[i]);
	loader->config->listen = listen;
	loader->config->n_listen = list.count;
	return r;
}

static int read_event_dirs(struct loader *loader, const struct yaml_field *field)
{
	struct yaml_list list = {0};
	int r = yaml_list(field, &loader->scratch, &list, loader->error);

	if (r < 0)
		return r;
	if (list.count > MAX_EVENT_DIRS)
		return config_fail(loader->error, &field->key->origin, "more than %d event_dirs",
				   MAX_EVENT_DIRS);

	const char **dirs = LOADER_NEW(loader, const char *, list.count);
	if (!dirs)
		return -ENOMEM;
	for (size_t i = 0; i < list.count && r == 0; i++)
		r = read_path(loader, &list.items[i], &dirs[i]);
	loader->config->event_dirs = (struct string_list){dirs, list.count};
	return r;
}

static int read_retention(struct loader *loader, const struct yaml_field *fields)
{
	struct config *config = loader->config;
	uint64_t max_series = config->max_series;
	const int r = yaml_duration(&fields[KEY_LINGER], &config->linger, loader->error)
			      ?: yaml_unsigned(&fields[KEY_MAX_SERIES], 1, MAX_SERIES, &max_series,
					       loader->error);

	config->max_series = (size_t)max_series;
	if (r == 0 && config->linger > MAX_LINGER)
		return config_fail(loader->error, &fields[KEY_LINGER].value->origin,
				   "linger must be at most 24h");
	return r;
}

/* An included file holds `groups`, a bare list of groups, or only comments. */
static int read_included(struct loader *loader, const char *path)
{
	struct yaml_field fields[N_KEYS];
	const struct yaml_node *root;
	int r = yaml_read_file(&loader->files, path, &root, loader->error);

	if (r < 0)
		return r;
	if (root->kind == NODE_NULL || root->kind == NODE_LIST)
		return read_groups(loader, &(struct yaml_field){"groups", root, root});
	r = yaml_fields(root, "an included file", YAML_WORDS("key", keys), fields, loader->error);
	for (size_t i = 0; i < N_KEYS && r == 0; i++)
		if (i != KEY_GROUPS && fields[i].key)
			r = config_fail(
				loader->error, &fields[i].key->origin,
				"%s belongs in the main file: an included one holds only groups",
				fields[i].name);
	return r ?: read_groups(loader, &fields[KEY_GROUPS]);
}

static int read_root(struct loader *loader, const struct yaml_node *root)
{
	struct yaml_field fields[N_KEYS];
	struct string_list included = {0};

	loader->config->path = root->origin.file;
	if (root->kind == NODE_NULL)
		return config_fail(loader->error, &root->origin,
				   "the file is empty: write {} for the default config");

	int r = yaml_fields(root, "the config", YAML_WORDS("key", keys), fields, loader->error)
		?: read_listen(loader, &fields[KEY_LISTEN])
		?: read_interval(loader, &fields[KEY_INTERVAL], &loader->interval)
		?: read_retention(loader, fields)
		?: yaml_bool(&fields[KEY_EXCLUDE_GUEST], &loader->config->exclude_guest, loader->error)
		?: read_event_dirs(loader, &fields[KEY_EVENT_DIRS])
		?: read_groups(loader, &fields[KEY_GROUPS])
		?: find_includes(loader, &fields[KEY_INCLUDE], &included);
	for (size_t i = 0; i < included.count && r == 0; i++)
		r = read_included(loader, included.items[i]);
	if (r == 0 && loader->n_groups == 0 && !fields[KEY_GROUPS].value)
		r = add_default_groups(loader);
	return r;
}

int config_parse(const struct scope_list *scopes, const char *name, const char *text, size_t length,
		 struct config **ret, struct error *error)
{
	CLEANUP(loader_release) struct loader loader = {0};
	const struct yaml_node *root = NULL;

	return loader_start(&loader, scopes, error)
		?: yaml_read_text(&loader.files, name, text, length, &root, error)
		?: read_root(&loader, root) ?: loader_finish(&loader, ret);
}

int config_load(const struct scope_list *scopes, const char *path, struct config **ret,
		struct error *error)
{
	CLEANUP(loader_release) struct loader loader = {0};
	CLEANUP(buffer_release) struct buffer text = {0};
	const char *name = path ?: SYSTEM_CONFIG;

	if (!path && access(SYSTEM_CONFIG, F_OK) < 0 && errno == ENOENT)
		return loader_start(&loader, scopes, error) ?: add_default_groups(&loader)
			?: loader_finish(&loader, ret);
	return yaml_fetch_file(name, YAML_MAX_BYTES, &text, error)
		       ?: config_parse(scopes, name, text.data, text.length, ret, error);
}

/* Adds the file's name and bytes, or why it cannot be read. *room is what is left of the limit. */
static int digest_file(const char *path, struct buffer *text, size_t *room, uint64_t *digest)
{
	const int r = file_read(path, *room, text);

	if (r == -ENOMEM)
		return r;
	if (r < 0)
		buffer_clear(text);
	*room = r == -EFBIG ? 0 : *room - MIN(*room, text->length);
	*digest = hash_bytes(*digest, path, strlen(path) + 1);
	*digest = hash_bytes(*digest, &r, sizeof(r));
	if (text->length > 0)
		*digest = hash_bytes(*digest, text->data, text->length);
	return 0;
}

/* Looks at nothing but `include`, so that it works on a file with other faults. */
static int includes_of(struct loader *loader, const char *path, const struct buffer *text,
		       struct string_list *ret)
{
	const struct yaml_node *root;
	const int r = yaml_read_text(&loader->files, path, text->data, text->length, &root,
				     loader->error);

	for (size_t i = 0; r == 0 && root->kind == NODE_MAPPING && i < root->count; i++) {
		const struct yaml_field field = {keys[KEY_INCLUDE], root->pairs[i].key,
						 root->pairs[i].value};

		if (strcasecmp(field.key->text, field.name) == 0)
			return find_includes(loader, &field, ret);
	}
	return r;
}

int config_digest_files(const char *path, uint64_t *ret)
{
	CLEANUP(loader_release) struct loader loader = {0};
	CLEANUP(buffer_release) struct buffer text = {0};
	struct string_list included = {0};
	struct error fault = {""};
	size_t room = YAML_MAX_BYTES;
	uint64_t digest = 0;

	if (!path)
		path = SYSTEM_CONFIG;
	if (loader_start(&loader, NULL, &fault) < 0 ||
	    digest_file(path, &text, &room, &digest) < 0 ||
	    includes_of(&loader, path, &text, &included) == -ENOMEM)
		return -ENOMEM;
	for (size_t i = 0; i < included.count; i++)
		if (digest_file(included.items[i], &text, &room, &digest) < 0)
			return -ENOMEM;
	*ret = hash_bytes(digest, fault.text, strlen(fault.text));
	return 0;
}
