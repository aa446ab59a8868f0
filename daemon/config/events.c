/* A group's `events`. The plan resolves the spellings; here only their form is checked. */

#include <string.h>

#include "daemon/config/loader.h"

enum {
	MAX_SPELLING = 512,
	MAX_ALTERNATIVES = 32,
};

enum {
	KEY_EVENT,
	KEY_AS,
	KEY_WHEN,
	KEY_HELP,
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
	[KEY_EVENT] = "event", [KEY_AS] = "as",       [KEY_WHEN] = "when", [KEY_HELP] = "help",
	[KEY_UMASK] = "umask", [KEY_CMASK] = "cmask", [KEY_INV] = "inv",   [KEY_EDGE] = "edge",
	[KEY_ANY] = "any",     [KEY_PC] = "pc",       [KEY_U] = "u",       [KEY_K] = "k",
	[KEY_P] = "p",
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

/* The length of the first event of a list as perf takes it: commas between slashes do not count. */
static size_t first_event_length(const char *text, bool *unclosed)
{
	size_t length = 0;

	for (*unclosed = false; text[length] && (*unclosed || text[length] != ','); length++)
		*unclosed ^= text[length] == '/';
	return length;
}

int read_spelling(struct loader *loader, const struct yaml_field *field, const char **ret)
{
	const int r = yaml_string(field, ret, loader->error);
	bool unclosed;

	if (r < 0)
		return r;

	const struct origin *origin = &field->value->origin;
	const size_t length = first_event_length(*ret, &unclosed);
	if (length > MAX_SPELLING)
		return config_fail(loader->error, origin, "an event is at most %d characters long",
				   MAX_SPELLING);
	if (unclosed && field->value->splittable)
		return config_fail(
			loader->error, origin,
			"\"%s\" lacks its closing /: if YAML split the event at a comma, put "
			"quotes around the whole of it",
			*ret);
	if ((*ret)[length])
		return config_fail(loader->error, origin,
				   "\"%.100s\" is several events: write them as a list, [a, b]",
				   *ret);
	return 0;
}

/* Adds a count with one variant for each spelling. */
static int add_event(struct loader *loader, const struct yaml_list *spellings,
		     const struct config_variant *model, const char *modifiers,
		     struct config_count *count, struct count_list *list)
{
	struct config_variant *variants =
		LOADER_NEW(loader, struct config_variant, spellings->count);
	struct config_term *terms = LOADER_NEW(loader, struct config_term, spellings->count);
	int r = variants && terms ? 0 : -ENOMEM;

	for (size_t i = 0; i < spellings->count && r == 0; i++) {
		terms[i] = (struct config_term){
			.weight = 1,
			.modifiers = modifiers,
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

static int add_plain_event(struct loader *loader, const struct yaml_field *field,
			   struct count_list *list)
{
	struct config_count count = {.origin = loader_origin(loader, field->value)};

	return add_event(loader, &(struct yaml_list){field, 1}, &(struct config_variant){0}, NULL,
			 &count, list);
}

/* One string may hold several events, with commas between them as after perf's -e. */
static int add_plain_events(struct loader *loader, const struct yaml_field *field,
			    struct count_list *list)
{
	const char *text = NULL;
	int r = yaml_text(field, &text, loader->error);

	while (r == 0) {
		struct yaml_node piece = *field->value;
		bool unclosed;

		text += strspn(text, " ");

		const size_t length = first_event_length(text, &unclosed);
		size_t trimmed = length;
		while (trimmed > 0 && text[trimmed - 1] == ' ')
			trimmed--;
		piece.text = arena_strndup(loader->arena, text, trimmed);
		if (!piece.text)
			return error_no_memory(loader->error);
		r = add_plain_event(loader, &(struct yaml_field){"an event", &piece, &piece}, list);
		if (!text[length])
			break;
		text += length + 1;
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
			return config_fail(
				loader->error, &field->key->origin,
				"%s changes what is counted, so the event needs a name of "
				"its own: add `as`",
				field->name);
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
	const char *modifiers = NULL;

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
	return read_modifiers(loader, fields, count.as || strcasestr(event->text, "name="),
			      &modifiers)
		       ?: add_event(loader, &spellings, &model, modifiers, &count, list);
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
		r = entry->value->kind == NODE_MAPPING
			    ? add_detailed_event(loader, entry->value, list)
			    : add_plain_events(loader, entry, list);
	}
	return r;
}
