#include "daemon/config/yaml-value.h"

#include <math.h>
#include <string.h>

#include "daemon/config/duration.h"
#include "lib/base/text.h"

static const char *kind_name(const struct yaml_node *node)
{
	static const char names[][16] = {
		[NODE_NULL] = "empty",
		[NODE_SCALAR] = "a single value",
		[NODE_LIST] = "a list",
		[NODE_MAPPING] = "a mapping",
	};

	return names[node->kind];
}

int yaml_word_index(const struct yaml_words *words, const char *text)
{
	for (size_t i = 0; i < words->count; i++)
		if (strcasecmp(words->words[i], text) == 0)
			return (int)i;
	return -1;
}

int yaml_word_fail(const struct yaml_words *words, const char *text, const struct origin *origin,
		   struct error *error)
{
	struct nearest nearest = {.wanted = text};
	struct error all = {""};

	for (size_t i = 0; i < words->count; i++) {
		nearest_offer(&nearest, words->words[i]);
		error_format(&all, "%s%s%s", all.text, i > 0 ? ", " : "", words->words[i]);
	}
	if (nearest.name[0])
		return config_fail(error, origin, "unknown %s \"%.60s\": did you mean \"%s\"?",
				   words->noun, text, nearest.name);
	return config_fail(error, origin, "unknown %s \"%.60s\": expected one of %s", words->noun,
			   text, all.text);
}

static int not_a_mapping(const struct yaml_node *node, const char *what, struct error *error)
{
	return config_fail(error, &node->origin, "%s must be a mapping (key: value), but is %s%s",
			   what, kind_name(node),
			   strchr(node->text, ':') ? ": a key needs a space after its colon" : "");
}

/* In {a: b,c} YAML sees a second key, c, with no value. */
static int refuse_split(const struct yaml_pair *pairs, size_t index, struct error *error)
{
	const struct yaml_pair *pair = &pairs[index];

	if (index == 0 || !pair->key->splittable || pair->value->kind != NODE_NULL ||
	    *pair->value->text)
		return 0;

	const struct yaml_node *before = pair[-1].value;
	if (before->kind != NODE_SCALAR || !before->splittable || strchr(pair->key->text, ':'))
		return 0;
	return config_fail(
		error, &before->origin,
		"YAML split \"%.60s,%.60s\" at the comma: put quotes around the whole value",
		before->text, pair->key->text);
}

int yaml_fields(const struct yaml_node *node, const char *what, const struct yaml_words *keys,
		struct yaml_field *fields, struct error *error)
{
	for (size_t i = 0; i < keys->count; i++)
		fields[i] = (struct yaml_field){.name = keys->words[i]};
	if (node->kind != NODE_MAPPING)
		return not_a_mapping(node, what, error);

	for (size_t i = 0; i < node->count; i++) {
		const struct yaml_node *key = node->pairs[i].key;
		const int index = yaml_word_index(keys, key->text);

		if (text_after(key->text, "x-"))
			continue;
		if (index < 0 && strchr(key->text, ':'))
			return config_fail(error, &key->origin,
					   "\"%.60s\": a key needs a space after its colon",
					   key->text);
		if (index < 0)
			return refuse_split(node->pairs, i, error)
				       ?: yaml_word_fail(keys, key->text, &key->origin, error);
		if (fields[index].key)
			return config_fail(error, &key->origin,
					   "the key \"%s\" is repeated: it is also on line %u",
					   key->text, fields[index].key->origin.line);
		fields[index].key = key;
		fields[index].value = node->pairs[i].value;
	}
	return 0;
}

int yaml_pairs(const struct yaml_field *field, const struct yaml_pair **ret, size_t *count,
	       struct error *error)
{
	const struct yaml_node *node = field->value;

	if (!node)
		return 0;
	if (node->kind != NODE_MAPPING && node->kind != NODE_NULL)
		return not_a_mapping(node, field->name, error);
	for (size_t i = 0; i < node->count; i++)
		if (refuse_split(node->pairs, i, error) < 0)
			return -EINVAL;
	*ret = node->pairs;
	*count = node->count;
	return 0;
}

/* Counts a list's items from `count` on, and stores them unless `out` is NULL. */
static size_t flatten(const struct yaml_node *list, const char *name, struct yaml_field *out,
		      size_t count)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct yaml_node *item = list->items[i];

		if (item->kind == NODE_LIST && item->anchored) {
			count = flatten(item, name, out, count);
			continue;
		}
		if (out)
			out[count] = (struct yaml_field){name, item, item};
		count++;
	}
	return count;
}

int yaml_list(const struct yaml_field *field, struct arena *arena, struct yaml_list *ret,
	      struct error *error)
{
	const struct yaml_node *node = field->value;

	if (!node)
		return 0;

	const bool list = node->kind == NODE_LIST;
	const size_t count = list ? flatten(node, field->name, NULL, 0) : node->kind != NODE_NULL;
	struct yaml_field *items = ARENA_NEW(arena, struct yaml_field, count);
	if (!items)
		return error_no_memory(error);
	if (list)
		flatten(node, field->name, items, 0);
	else if (count > 0)
		items[0] = *field;
	*ret = (struct yaml_list){items, count};
	return 0;
}

int yaml_text(const struct yaml_field *field, const char **ret, struct error *error)
{
	const struct yaml_node *node = field->value;

	if (!node)
		return 0;
	if (node->kind == NODE_NULL)
		return config_fail(error, &field->key->origin, "%s needs a value", field->name);
	if (node->kind != NODE_SCALAR)
		return config_fail(error, &node->origin, "%s takes a single value here, not %s",
				   field->name, kind_name(node));
	*ret = node->text;
	return 0;
}

int yaml_string(const struct yaml_field *field, const char **ret, struct error *error)
{
	const char *text = NULL;
	const int r = yaml_text(field, &text, error);

	if (r < 0 || !text)
		return r;

	const struct origin *origin = &field->value->origin;
	if (!*text)
		return config_fail(error, origin, "%s cannot be empty", field->name);
	if (strlen(text) > YAML_MAX_STRING)
		return config_fail(error, origin, "%s is longer than %d bytes", field->name,
				   YAML_MAX_STRING);
	for (const char *c = text; *c; c++)
		if ((unsigned char)*c < ' ' || *c == '\x7f')
			return config_fail(error, origin,
					   "%s cannot hold a tab, a line break or another control "
					   "character",
					   field->name);
	*ret = text;
	return 0;
}

int yaml_strings(const struct yaml_field *field, struct arena *arena, struct string_list *ret,
		 struct error *error)
{
	CLEANUP(arena_release) struct arena scratch = {0};
	struct yaml_list list = {0};
	int r = yaml_list(field, &scratch, &list, error);

	if (r < 0 || !field->value)
		return r;

	const char **items = ARENA_NEW(arena, const char *, list.count);
	if (!items)
		return error_no_memory(error);
	for (size_t i = 0; i < list.count && r == 0; i++)
		r = yaml_string(&list.items[i], &items[i], error);
	if (r == 0)
		*ret = (struct string_list){items, list.count};
	return r;
}

int yaml_keyword(const struct yaml_field *field, const struct yaml_words *words, int *ret,
		 struct error *error)
{
	const char *text = NULL;
	const int r = yaml_text(field, &text, error);

	if (r < 0 || !text)
		return r;

	const int index = yaml_word_index(words, text);
	if (index < 0)
		return yaml_word_fail(words, text, &field->value->origin, error);
	*ret = index;
	return 0;
}

int yaml_bool(const struct yaml_field *field, bool *ret, struct error *error)
{
	static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
	const char *text = NULL;
	const int r = yaml_text(field, &text, error);

	if (r < 0 || !text)
		return r;

	const int index = yaml_word_index(YAML_WORDS("", words), text);
	if (index < 0)
		return config_fail(error, &field->value->origin,
				   "%s must be true or false, not \"%.60s\"", field->name, text);
	*ret = index % 2;
	return 0;
}

int yaml_unsigned(const struct yaml_field *field, uint64_t least, uint64_t most, uint64_t *ret,
		  struct error *error)
{
	const char *text = NULL;
	const int r = yaml_text(field, &text, error);
	uint64_t value;

	if (r < 0 || !text)
		return r;
	if (text_to_u64(text, &value) < 0 || value < least || value > most)
		return config_fail(error, &field->value->origin,
				   "%s must be a whole number from %llu to %llu, not \"%.60s\"",
				   field->name, (unsigned long long)least, (unsigned long long)most,
				   text);
	/* YAML 1.1 reads 010 as 8, and YAML 1.2 as 10. */
	if (text[0] == '0' && value > 7 && !strpbrk(text, "xX"))
		return config_fail(
			error, &field->value->origin,
			"\"%.60s\" could be octal: leave out the leading 0, or write 0x for hex",
			text);
	*ret = value;
	return 0;
}

int yaml_number(const struct yaml_field *field, double *ret, struct error *error)
{
	const char *text = NULL;
	const int r = yaml_text(field, &text, error);
	char *end;

	if (r < 0 || !text)
		return r;

	const double value = strtod(text, &end);
	if (end == text || *end || !isfinite(value))
		return config_fail(error, &field->value->origin,
				   "%s takes a finite number, not \"%.60s\"", field->name, text);
	*ret = value;
	return 0;
}

int yaml_duration(const struct yaml_field *field, uint64_t *ret_ns, struct error *error)
{
	const char *text = NULL;
	const int r = yaml_text(field, &text, error);
	struct error cause;

	if (r < 0 || !text)
		return r;
	if (duration_parse(text, ret_ns, &cause) < 0)
		return config_fail(error, &field->value->origin, "%s: %s", field->name, cause.text);
	return 0;
}
