#include "daemon/http/web-reader.h"

#include <string.h>

#include "lib/base/text.h"

static int check_case(const struct yaml_node *node, const char *word, struct error *error)
{
	if (strcmp(node->text, word) == 0)
		return 0;
	return config_fail(error, &node->origin, "write \"%s\" as \"%s\"", node->text, word);
}

int web_read_word(const struct yaml_field *field, const struct yaml_words *words, int *ret,
		  struct error *error)
{
	const int r = yaml_keyword(field, words, ret, error);

	return r < 0 || !field->value ? r : check_case(field->value, words->words[*ret], error);
}

int web_read_fields(const struct yaml_field *parent, const struct yaml_words *keys,
		    struct yaml_field *fields, struct error *error)
{
	memset(fields, 0, keys->count * sizeof(*fields));
	if (!parent->value || parent->value->kind == NODE_NULL)
		return 0;

	const struct yaml_node *node = parent->value;
	int r = yaml_fields(node, parent->name, keys, fields, error);
	/* pmcd's own config passes over such keys, but here one may be meant as a header. */
	for (size_t i = 0; r >= 0 && i < node->count; i++) {
		const struct yaml_node *key = node->pairs[i].key;

		if (text_after(key->text, "x-"))
			return yaml_word_fail(keys, key->text, &key->origin, error);
	}
	for (size_t i = 0; r >= 0 && i < keys->count; i++) {
		const struct yaml_node *value = fields[i].value;

		if (value)
			r = check_case(fields[i].key, keys->words[i], error);
		if (value && (value->kind == NODE_NULL || (value->count == 0 && !value->text[0])))
			fields[i].value = NULL;
	}
	return r;
}
