#include "daemon/config/yaml-tree.h"

#include <string.h>

#include "daemon/config/yaml-syntax.h"
#include "lib/base/file.h"
#include "lib/base/text.h"

/* A node, and what an alias of it costs. */
struct anchor {
	const struct yaml_node *node;
	size_t nodes;
	size_t text;
	unsigned height;
};

struct parse {
	struct yaml_reader *reader;
	struct yaml_source source;
	yaml_parser_t parser;
	yaml_event_t event;
	unsigned depth;
	unsigned deepest; /* reached within the node that is being read */
	struct error *error;
};

/* The children of a list or a mapping while it is read. */
struct children {
	const struct yaml_node **nodes;
	size_t count;
	size_t capacity;
};

static void children_release(struct children *children)
{
	free(children->nodes);
}

static struct arena *strings_of(struct yaml_reader *reader)
{
	return reader->strings ? reader->strings : &reader->arena;
}

static struct origin here(const struct parse *parse)
{
	const yaml_mark_t *mark = &parse->event.start_mark;

	return (struct origin){parse->source.name, (unsigned)mark->line + 1,
			       (unsigned)mark->column + 1};
}

static int advance(struct parse *parse)
{
	yaml_event_delete(&parse->event);
	if (!yaml_parser_parse(&parse->parser, &parse->event))
		return yaml_syntax_fail(&parse->source, &parse->parser, parse->error);
	return 0;
}

static int spend(struct parse *parse, size_t nodes, size_t text, unsigned height)
{
	const struct origin origin = here(parse);

	parse->reader->nodes += nodes;
	parse->reader->text += text;
	parse->deepest = MAX(parse->deepest, parse->depth + height);
	if (parse->deepest > YAML_MAX_DEPTH)
		return config_fail(parse->error, &origin, "nested more than %d levels deep",
				   YAML_MAX_DEPTH);
	if (parse->reader->nodes > YAML_MAX_NODES)
		return config_fail(parse->error, &origin,
				   "more than %d nodes, with aliases expanded", YAML_MAX_NODES);
	if (parse->reader->text > YAML_MAX_TEXT)
		return config_fail(parse->error, &origin,
				   "more than 4 MiB of text, with aliases expanded");
	return 0;
}

static int check_tag(struct parse *parse, const yaml_char_t *tag, const struct yaml_node *node)
{
	static const char harmless[][6] = {"str",  "int", "float", "bool",
					   "null", "seq", "map",   "merge"};

	if (!tag)
		return 0;

	const char *name = text_after((const char *)tag, "tag:yaml.org,2002:");
	for (size_t i = 0; name && i < ARRAY_SIZE(harmless); i++)
		if (strcmp(name, harmless[i]) == 0)
			return 0;
	return config_fail(parse->error, &node->origin,
			   "the tag \"%.60s\" is not supported: put quotes around a value that "
			   "starts with !",
			   (const char *)tag);
}

static bool spells_null(const char *text)
{
	return !*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0;
}

static int read_scalar(struct parse *parse, bool in_flow, struct yaml_node *node)
{
	const char *text = (const char *)parse->event.data.scalar.value;
	const size_t length = parse->event.data.scalar.length;
	const yaml_char_t *tag = parse->event.data.scalar.tag;
	const bool plain = parse->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
	const bool string = tag && strcmp((const char *)tag, YAML_STR_TAG) == 0;

	const int r = check_tag(parse, tag, node) ?: spend(parse, 1, length, 0);
	if (r < 0)
		return r;
	if (strlen(text) != length)
		return config_fail(parse->error, &node->origin, "text cannot hold a NUL character");
	node->kind = plain && !string && spells_null(text) ? NODE_NULL : NODE_SCALAR;
	node->splittable = plain && in_flow;
	node->text = arena_strdup(strings_of(parse->reader), text);
	if (!node->text)
		return error_no_memory(parse->error);
	return plain ? yaml_plain_check(text, &node->origin, parse->error) : 0;
}

static int read_alias(struct parse *parse, const struct yaml_node **ret)
{
	const char *name = (const char *)parse->event.data.alias.anchor;
	const struct anchor *anchor = map_get(&parse->reader->anchors, name, strlen(name));
	const struct origin origin = here(parse);

	if (!anchor)
		return config_fail(parse->error, &origin,
				   "*%.60s is an alias, but no anchor of that name ends before it: "
				   "put quotes around a value that starts with *",
				   name);
	*ret = anchor->node;
	return spend(parse, anchor->nodes, anchor->text, anchor->height);
}

static bool is_merge_key(const struct yaml_node *key)
{
	return strcmp(key->text, "<<") == 0;
}

/* Enters each key of the mapping itself in `seen`. */
static int check_keys(struct parse *parse, const struct children *children, struct map *seen)
{
	for (size_t i = 0; i < children->count; i += 2) {
		const struct yaml_node *key = children->nodes[i];
		const struct yaml_node *first = map_get(seen, key->text, strlen(key->text));

		if (key->kind == NODE_LIST || key->kind == NODE_MAPPING)
			return config_fail(parse->error, &key->origin,
					   "a key must be text: put quotes around a value that "
					   "starts with [ or {");
		if (first)
			return config_fail(parse->error, &key->origin,
					   "the key \"%.60s\" is repeated: it is also on line %u",
					   key->text, first->origin.line);
		if (map_put(seen, key->text, strlen(key->text), (void *)key) < 0)
			return error_no_memory(parse->error);
	}
	return 0;
}

static int add_child(struct parse *parse, struct children *children, const struct yaml_node *node)
{
	if (ARRAY_RESERVE(children->nodes, children->capacity, children->count + 1) < 0)
		return error_no_memory(parse->error);
	children->nodes[children->count++] = node;
	return 0;
}

/* Adds the pairs of a merge key's mappings, except for keys that are there already. */
static int merge(struct parse *parse, const struct yaml_node *value, struct children *children,
		 struct map *seen)
{
	int r = 0;

	if (value->kind == NODE_LIST) {
		for (size_t i = 0; i < value->count && r == 0; i++)
			r = merge(parse, value->items[i], children, seen);
		return r;
	}
	if (value->kind != NODE_MAPPING)
		return config_fail(parse->error, &value->origin,
				   "<< takes a mapping or a list of mappings, as in <<: *defaults");
	for (size_t i = 0; i < value->count && r == 0; i++) {
		const struct yaml_node *key = value->pairs[i].key;

		if (map_get(seen, key->text, strlen(key->text)))
			continue;
		if (map_put(seen, key->text, strlen(key->text), (void *)key) < 0)
			return error_no_memory(parse->error);
		r = add_child(parse, children, key)
			    ?: add_child(parse, children, value->pairs[i].value);
	}
	return r;
}

static int finish_mapping(struct parse *parse, struct children *children, struct yaml_node *node)
{
	CLEANUP(map_release) struct map seen = {0};
	const size_t own = children->count;

	int r = check_keys(parse, children, &seen);
	for (size_t i = 0; i < own && r == 0; i += 2)
		if (is_merge_key(children->nodes[i]))
			r = merge(parse, children->nodes[i + 1], children, &seen);
	if (r < 0)
		return r;

	struct yaml_pair *pairs =
		ARENA_NEW(&parse->reader->arena, struct yaml_pair, children->count / 2);
	if (!pairs)
		return error_no_memory(parse->error);
	for (size_t i = 0; i < children->count; i += 2)
		if (!is_merge_key(children->nodes[i]))
			pairs[node->count++] =
				(struct yaml_pair){children->nodes[i], children->nodes[i + 1]};
	node->pairs = pairs;
	return 0;
}

static int read_node(struct parse *parse, bool in_flow, const struct yaml_node **ret);

static int read_collection(struct parse *parse, struct yaml_node *node)
{
	CLEANUP(children_release) struct children children = {0};
	const yaml_event_t *event = &parse->event;
	const bool list = event->type == YAML_SEQUENCE_START_EVENT;
	const bool flow = list ? event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE
			       : event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
	const yaml_char_t *tag =
		list ? event->data.sequence_start.tag : event->data.mapping_start.tag;

	node->kind = list ? NODE_LIST : NODE_MAPPING;

	int r = check_tag(parse, tag, node) ?: spend(parse, 1, 0, 1) ?: advance(parse);
	parse->depth++;
	while (r == 0 && event->type != (list ? YAML_SEQUENCE_END_EVENT : YAML_MAPPING_END_EVENT)) {
		const struct yaml_node *child = NULL;

		r = read_node(parse, flow, &child) ?: add_child(parse, &children, child) ?: advance(parse);
	}
	parse->depth--;
	if (r < 0)
		return r;
	if (!list)
		return finish_mapping(parse, &children, node);
	node->count = children.count;
	node->items = arena_copy(&parse->reader->arena, children.nodes, children.count,
				 sizeof(const struct yaml_node *));
	return node->items ? 0 : error_no_memory(parse->error);
}

static const char *anchor_of(const yaml_event_t *event)
{
	if (event->type == YAML_SCALAR_EVENT)
		return (const char *)event->data.scalar.anchor;
	if (event->type == YAML_SEQUENCE_START_EVENT)
		return (const char *)event->data.sequence_start.anchor;
	return (const char *)event->data.mapping_start.anchor;
}

/* Reads the node that the current event starts, and stops on its last event. */
static int read_node(struct parse *parse, bool in_flow, const struct yaml_node **ret)
{
	struct yaml_reader *reader = parse->reader;

	if (parse->event.type == YAML_ALIAS_EVENT)
		return read_alias(parse, ret);

	const char *written = anchor_of(&parse->event);
	const char *name = written ? arena_strdup(&reader->arena, written) : "";
	struct yaml_node *node = ARENA_NEW(&reader->arena, struct yaml_node, 1);
	if (!name || !node)
		return error_no_memory(parse->error);
	*node = (struct yaml_node){.text = "", .anchored = *name, .origin = here(parse)};
	*ret = node;

	const struct anchor before = {node, reader->nodes, reader->text, parse->deepest};
	parse->deepest = parse->depth;

	const int r = parse->event.type == YAML_SCALAR_EVENT ? read_scalar(parse, in_flow, node)
							     : read_collection(parse, node);
	const struct anchor cost = {node, reader->nodes - before.nodes, reader->text - before.text,
				    parse->deepest - parse->depth};
	parse->deepest = MAX(parse->deepest, before.height);
	if (r < 0 || !node->anchored)
		return r;

	/* An anchor exists only once its node has ended, so no node can hold itself. */
	struct anchor *anchor = arena_copy(&reader->arena, &cost, 1, sizeof(cost));
	if (!anchor || map_put(&reader->anchors, name, strlen(name), anchor) < 0)
		return error_no_memory(parse->error);
	return 0;
}

/* Documents with nothing in them, as a stray "---" makes, are passed over. */
static int read_stream(struct parse *parse, const struct yaml_node **ret)
{
	const struct yaml_node empty = {.text = "", .origin = {parse->source.name, 1, 1}};
	const struct yaml_node *root = arena_copy(&parse->reader->arena, &empty, 1, sizeof(empty));

	if (!root)
		return error_no_memory(parse->error);

	int r = advance(parse);
	while (r == 0 && (r = advance(parse)) == 0 && parse->event.type != YAML_STREAM_END_EVENT) {
		const struct origin start = here(parse);
		const struct yaml_node *node = root;

		r = advance(parse) ?: read_node(parse, false, &node) ?: advance(parse);
		if (r != 0 || node->kind == NODE_NULL)
			continue;
		if (root->kind != NODE_NULL)
			return config_fail(parse->error, &start,
					   "a second document starts here: a file holds only one");
		root = node;
	}
	if (r == 0)
		*ret = root;
	return r;
}

static int too_large(const char *name, struct error *error)
{
	return config_fail(error, &(struct origin){name, 1, 1},
			   "the config is larger than 1 MiB, with all that it includes");
}

int yaml_read_text(struct yaml_reader *reader, const char *name, const char *text, size_t length,
		   const struct yaml_node **ret, struct error *error)
{
	struct parse parse = {
		.reader = reader,
		.source = {arena_strdup(strings_of(reader), name),
			   (const unsigned char *)(length > 0 ? text : ""), length},
		.error = error,
	};

	if (!parse.source.name)
		return error_no_memory(error);
	if (length > YAML_MAX_BYTES - reader->bytes)
		return too_large(name, error);
	reader->bytes += length;

	int r = yaml_source_check(&parse.source, error);
	if (r < 0)
		return r;
	if (!yaml_parser_initialize(&parse.parser))
		return error_no_memory(error);
	yaml_parser_set_input_string(&parse.parser, parse.source.bytes, length);
	r = read_stream(&parse, ret);
	yaml_event_delete(&parse.event);
	yaml_parser_delete(&parse.parser);
	if (!reader->keep_anchors)
		map_release(&reader->anchors);
	return r;
}

int yaml_fetch_file(const char *path, size_t limit, struct buffer *text, struct error *error)
{
	const int r = file_read(path, limit, text);

	if (r == -ENOMEM)
		return error_no_memory(error);
	if (r == -EFBIG)
		return too_large(path, error);
	if (r < 0)
		return config_fail(error, &(struct origin){.file = path}, "cannot be read: %s",
				   strerror(-r));
	return 0;
}

int yaml_read_file(struct yaml_reader *reader, const char *path, const struct yaml_node **ret,
		   struct error *error)
{
	CLEANUP(buffer_release) struct buffer text = {0};

	return yaml_fetch_file(path, YAML_MAX_BYTES - reader->bytes, &text, error)
		       ?: yaml_read_text(reader, path, text.data, text.length, ret, error);
}

void yaml_reader_release(struct yaml_reader *reader)
{
	map_release(&reader->anchors);
	arena_release(&reader->arena);
}
