#pragma once

#include <stdbool.h>

#include "daemon/config/origin.h"
#include "lib/base/arena.h"
#include "lib/base/buffer.h"
#include "lib/base/map.h"

enum {
	YAML_MAX_BYTES = 1024 * 1024,
	YAML_MAX_DEPTH = 16,
	/* These two count what an alias stands for each time that it is used. */
	YAML_MAX_NODES = 100000,
	YAML_MAX_TEXT = 4 * 1024 * 1024,
};

enum node_kind {
	NODE_NULL,
	NODE_SCALAR,
	NODE_LIST,
	NODE_MAPPING,
};

struct yaml_pair {
	const struct yaml_node *key; /* a scalar, different from the mapping's other keys */
	const struct yaml_node *value;
};

/* Aliases and merge keys are already resolved, so several parents may share a node. */
struct yaml_node {
	enum node_kind kind;
	bool splittable; /* unquoted inside [] or {}, where a comma ends it */
	bool anchored;
	const char *text; /* "" for a list or a mapping */
	const struct yaml_node *const *items;
	const struct yaml_pair *pairs;
	size_t count; /* of items or pairs */
	struct origin origin;
};

/* Reads files, which share one allowance of each limit. Start from {0}. */
struct yaml_reader {
	struct arena *strings; /* if set, text and file names go here, to outlive the nodes */
	bool keep_anchors;     /* a file may use the anchors of those read before it */

	struct arena arena;
	struct map anchors;
	size_t bytes;
	size_t nodes;
	size_t text;
};

/*
 * Reads one document, whose nodes live until the reader is released. An empty one gives a
 * NODE_NULL. Returns 0, -ENOMEM or -EINVAL.
 */
int yaml_read_text(struct yaml_reader *reader, const char *name, const char *text, size_t length,
		   const struct yaml_node **ret, struct error *error);

/* The same from a file. One that cannot be read is -EINVAL too. */
int yaml_read_file(struct yaml_reader *reader, const char *path, const struct yaml_node **ret,
		   struct error *error);

void yaml_reader_release(struct yaml_reader *reader);

/* Reads the bytes alone, and fails in the words of yaml_read_file(). */
int yaml_fetch_file(const char *path, size_t limit, struct buffer *text, struct error *error);
