/* A group's `events`. The plan resolves the spellings; here only their form is checked. */

#include <string.h>

#include "daemon/config/loader.h"
#include "lib/events/syntax/event-list.h"

enum {
	MAX_SPELLING = 512,
	MAX_ALTERNATIVES = 32,
	MAX_FILTER = 1024,
};

enum {
	KEY_EVENT,
	KEY_AS,
	KEY_WHEN,
	KEY_HELP,
	KEY_FILTER,
	/* Modifiers. Those before KEY_U change what is counted. */
	KEY_UMASK,
	KEY_CMASK,
	KEY_INV,
	KEY_EDGE,
	KEY_ANY,
	KEY_PC,
	KEY_U,
	KEY_K,
	KEY_P,
	N_KEYS,
};

static const char *const keys[N_KEYS] = {
	[KEY_EVENT] = "event", [KEY_AS] = "as",         [KEY_WHEN] = "when", [KEY_HELP] = "help",
	[KEY_UMASK] = "umask", [KEY_CMASK] = "cmask",   [KEY_INV] = "inv",   [KEY_EDGE] = "edge",
	[KEY_ANY] = "any",     [KEY_PC] = "pc",         [KEY_U] = "u",       [KEY_K] = "k",
	[KEY_P] = "p",         [KEY_FILTER] = "filter",
};

/* For the modifiers that are numbers. The width of a field on this CPU is checked later. */
static const uint64_t largest[N_KEYS] = {
	[KEY_UMASK] = UINT64_MAX,
	[KEY_CMASK] = 255,
	[KEY_P] = 3,
};

void count_list_release(struct count_list *list)
{
	free(list->items);
}

int count_list_add(struct loader *loader, struct count_list *list, const struct config_count *count)
{
	if (++loader->n_events > CONFIG_MAX_EVENTS)
		return config_fail(loader->error, &count->origin, "more than %d events",
				   CONFIG_MAX_EVENTS);
	if (count->as && strcmp(count->as, "seconds") == 0)
		return config_fail(
			loader->error, &count->origin,
			"\"seconds\" is the interval's length in formulas: pick another name");
	if (ARRAY_RESERVE(list->items, list->capacity, list->count + 1) < 0)
		return error_no_memory(loader->error);
	list->items[list->count] = *count;
	list->items[list->count++].from_preset = loader->preset_origin != NULL;
	return 0;
}

int count_list_finish(struct loader *loader, const struct count_list *list,
		      struct config_group *group)
{
	group->counts = arena_copy(loader->arena, list->items, list->count, sizeof(*list->items));
	group->n_counts = list->count;
	return group->counts ? 0 : error_no_memory(loader->error);
}

int read_spelling(struct loader *loader, const struct yaml_field *field, const char **ret)
{
	const int r = yaml_string(field, ret, loader->error);
	bool unclosed;

	if (r < 0)
		return r;

	const struct origin *origin = &field->value->origin;
	const size_t length = event_list_first_length(*ret, &unclosed);
	if (length > MAX_SPELLING)
		return config_fail(loader->error, origin, "an event is at most %d characters long",
				   MAX_SPELLING);
	if (unclosed && field->value->splittable)
		return config_fail(
			loader->error, origin,
			"\"%s\" lacks its closing /: if YAML split the event at a comma, put "
			"quotes around the whole of it",
			*ret);
	if (strchr(*ret, '{'))
		return config_fail(loader->error, origin,
				   "\"%.100s\" is a group of events, which can only be an entry of "
				   "`events` by itself",
				   *ret);
	if ((*ret)[length])
		return config_fail(loader->error, origin,
				   "\"%.100s\" is several events: write them as a list, [a, b]",
				   *ret);
	return 0;
}

/* Adds a count with one variant for each spelling. */
static int add_event(struct loader *loader, const struct yaml_list *spellings,
		     const struct config_variant *model, const struct config_term *keyed,
		     struct config_count *count, struct count_list *list)
{
	struct config_variant *variants =
		LOADER_NEW(loader, struct config_variant, spellings->count);
	struct config_term *terms = LOADER_NEW(loader, struct config_term, spellings->count);
	int r = variants && terms ? 0 : -ENOMEM;

	for (size_t i = 0; i < spellings->count && r == 0; i++) {
		terms[i] = (struct config_term){
			.weight = 1,
			.modifiers = keyed->modifiers,
			.filter = keyed->filter,
			.origin = loader_origin(loader, spellings->items[i].value),
		};
		variants[i] = (struct config_variant){
			.when = model->when, .terms = &terms[i], .n_terms = 1};
		r = read_spelling(loader, &spellings->items[i], &terms[i].spelling);
	}
	count->variants = variants;
	count->n_variants = spellings->count;
	return r ?: count_list_add(loader, list, count);
}

struct plain_events {
	struct loader *loader;
	const struct yaml_node *node;
	struct count_list *list;
	bool failed; /* and has said where */
};

static int add_plain_event(const struct listed_event *event, void *data)
{
	struct plain_events *plain = data;
	struct yaml_node piece = *plain->node;
	struct config_count count = {.origin = loader_origin(plain->loader, plain->node),
				     .follows = event->follows,
				     .weak = event->weak};

	piece.text = event->spelling;

	const int r = add_event(
		plain->loader,
		&(struct yaml_list){&(struct yaml_field){"an event", &piece, &piece}, 1},
		&(struct config_variant){0}, &(struct config_term){0}, &count, plain->list);
	plain->failed = r < 0;
	return r;
}

/* One string may hold several events, with commas and braces as after perf's -e. */
static int add_plain_events(struct loader *loader, const struct yaml_field *field,
			    struct count_list *list)
{
	struct plain_events plain = {loader, field->value, list, false};
	const char *text = NULL;
	struct error cause;

	int r = yaml_text(field, &text, loader->error);
	if (r < 0)
		return r;
	r = event_list_each(text, loader->arena, add_plain_event, &plain, &cause);
	if (r == 0 || plain.failed)
		return r;
	return r == -ENOMEM ? error_no_memory(loader->error)
			    : config_fail(loader->error, &field->value->origin, "%s", cause.text);
}

/* To YAML, {cycles, instructions} without quotes is a mapping that has no values. */
static bool is_braced(const struct yaml_node *node)
{
	for (size_t i = 0; i < node->count; i++)
		if (node->pairs[i].value->kind != NODE_NULL ||
		    strcmp(node->pairs[i].key->text, keys[KEY_EVENT]) == 0)
			return false;
	return node->count > 0;
}

static int add_braced_events(struct loader *loader, const struct yaml_node *node,
			     struct count_list *list)
{
	int r = 0;

	for (size_t i = 0; i < node->count && r == 0; i++) {
		const struct yaml_node *key = node->pairs[i].key;

		r = add_plain_event(&(struct listed_event){.spelling = key->text, .follows = i > 0},
				    &(struct plain_events){loader, key, list, false});
	}
	return r;
}

static int read_modifier(struct loader *loader, const struct yaml_field *field, uint64_t most,
			 uint64_t *ret)
{
	bool set = false;

	if (yaml_bool(field, &set, NULL) == 0 && (most == 0 || most == largest[KEY_P])) {
		*ret = set;
		return 0;
	}
	return most ? yaml_unsigned(field, 0, most, ret, loader->error)
		    : yaml_bool(field, &set, loader->error);
}

static int refuse_unnamed(struct loader *loader, const struct yaml_field *field)
{
	return config_fail(
		loader->error, &field->key->origin,
		"%s changes what is counted, so the event needs a name of its own: add `as`",
		field->name);
}

static int read_filter(struct loader *loader, const struct yaml_field *field, bool named,
		       const char **ret)
{
	const int r = yaml_string(field, ret, loader->error);

	if (r < 0 || !*ret)
		return r;
	if (strlen(*ret) > MAX_FILTER)
		return config_fail(loader->error, &field->value->origin,
				   "a filter is at most %d characters long", MAX_FILTER);
	return named ? 0 : refuse_unnamed(loader, field);
}

static int read_modifiers(struct loader *loader, const struct yaml_field *fields, bool named,
			  const char **ret)
{
	for (size_t key = KEY_UMASK; key < N_KEYS; key++) {
		const struct yaml_field *field = &fields[key];
		uint64_t value = 0;

		if (!field->value)
			continue;

		const int r = read_modifier(loader, field, largest[key], &value);
		if (r < 0)
			return r;
		if (key < KEY_U && !named)
			return refuse_unnamed(loader, field);
		*ret = arena_printf(loader->arena, "%s%s%s=%llu", *ret ? *ret : "", *ret ? "," : "",
				    field->name, (unsigned long long)value);
		if (!*ret)
			return error_no_memory(loader->error);
	}
	return 0;
}

static int add_detailed_event(struct loader *loader, const struct yaml_node *node,
			      struct count_list *list)
{
	struct config_count count = {.origin = loader_origin(loader, node)};
	struct config_variant model = {0};
	struct yaml_field fields[N_KEYS];
	struct yaml_list spellings = {0};
	struct config_term keyed = {0};

	const int r = yaml_fields(node, "an event", YAML_WORDS("key", keys), fields, loader->error)
		?: yaml_list(&fields[KEY_EVENT], &loader->scratch, &spellings, loader->error)
		?: read_name(loader, &fields[KEY_AS], &count.as)
		?: read_help(loader, &fields[KEY_HELP], &count.help)
		?: read_when(loader, &fields[KEY_WHEN], &model.when);
	if (r < 0)
		return r;
	if (spellings.count == 0)
		return config_fail(loader->error, &node->origin,
				   "this entry needs the key `event`");

	const struct yaml_node *event = fields[KEY_EVENT].value;
	if (spellings.count > MAX_ALTERNATIVES)
		return config_fail(loader->error, &event->origin, "more than %d alternatives",
				   MAX_ALTERNATIVES);
	if (spellings.count > 1 && !count.as)
		return config_fail(loader->error, &event->origin,
				   "a list of events needs one name for all of them: add `as`");

	const bool named = count.as || strcasestr(event->text, "name=");
	return read_modifiers(loader, fields, named, &keyed.modifiers)
		?: read_filter(loader, &fields[KEY_FILTER], named, &keyed.filter)
		?: add_event(loader, &spellings, &model, &keyed, &count, list);
}

int read_events(struct loader *loader, const struct yaml_field *field, struct count_list *list)
{
	struct yaml_list entries = {0};
	int r = yaml_list(field, &loader->scratch, &entries, loader->error);

	for (size_t i = 0; i < entries.count && r == 0; i++) {
		const struct yaml_field *entry = &entries.items[i];

		if (entry->value->kind == NODE_LIST)
			return config_fail(loader->error, &entry->value->origin,
					   "for the first event of a list that this CPU has, write "
					   "{event: [a, b], as: NAME}");
		if (entry->value->kind != NODE_MAPPING)
			r = add_plain_events(loader, entry, list);
		else if (is_braced(entry->value))
			r = add_braced_events(loader, entry->value, list);
		else
			r = add_detailed_event(loader, entry->value, list);
	}
	return r;
}
