#pragma once

#include "daemon/config/yaml-tree.h"

/*
 * Typed access to a tree. Each call returns 0, or -EINVAL with the place and the cause (or, where
 * it takes an arena, -ENOMEM), so calls chain with `?:`. For a field that is absent, each returns
 * 0 and leaves *ret alone, so *ret holds the default.
 */

enum {
	YAML_MAX_STRING = 4096,
};

/* A value, and what errors call it. For a list item, make one: {name, item, item}. */
struct yaml_field {
	const char *name;
	const struct yaml_node *key;
	const struct yaml_node *value; /* NULL if absent */
};

/* A fixed set of keys or of values. Letter case does not matter. */
struct yaml_words {
	const char *noun; /* "key", "scope" */
	const char *const *words;
	size_t count;
};
#define YAML_WORDS(noun, array) (&(const struct yaml_words){noun, array, ARRAY_SIZE(array)})

/* The word's index, or -1. */
int yaml_word_index(const struct yaml_words *words, const char *text);

/* Refuses a word, naming the nearest valid one or else all of them. */
int yaml_word_fail(const struct yaml_words *words, const char *text, const struct origin *origin,
		   struct error *error);

/*
 * Sorts a mapping into fields[i] for each keys->words[i], and refuses other keys. Those that start
 * with "x-" are passed over: they are a home for anchors. `what` is such as "a group".
 */
int yaml_fields(const struct yaml_node *node, const char *what, const struct yaml_words *keys,
		struct yaml_field *fields, struct error *error);

/* For a mapping whose keys are the user's own. No value at all gives no pairs. */
int yaml_pairs(const struct yaml_field *field, const struct yaml_pair **ret, size_t *count,
	       struct error *error);

struct yaml_list {
	const struct yaml_field *items;
	size_t count;
};

/*
 * A lone value is a list of one, and no value at all is an empty list. An item that is an alias
 * of a list stands for that list's items.
 */
int yaml_list(const struct yaml_field *field, struct arena *arena, struct yaml_list *ret,
	      struct error *error);

/* Any scalar. It lives as long as the reader's strings. */
int yaml_text(const struct yaml_field *field, const char **ret, struct error *error);

/* A scalar of 1 to YAML_MAX_STRING bytes, with no control characters. */
int yaml_string(const struct yaml_field *field, const char **ret, struct error *error);

/* A list of such strings. The array is put in the arena. */
int yaml_strings(const struct yaml_field *field, struct arena *arena, struct string_list *ret,
		 struct error *error);

int yaml_keyword(const struct yaml_field *field, const struct yaml_words *words, int *ret,
		 struct error *error);
int yaml_bool(const struct yaml_field *field, bool *ret, struct error *error);
int yaml_unsigned(const struct yaml_field *field, uint64_t least, uint64_t most, uint64_t *ret,
		  struct error *error);
int yaml_number(const struct yaml_field *field, double *ret, struct error *error); /* finite */
int yaml_duration(const struct yaml_field *field, uint64_t *ret_ns, struct error *error);
