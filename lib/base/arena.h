#pragma once

#include "lib/base/macros.h"

/* Memory that is released all at once. Start from {0}. Every call gives NULL when out of memory. */
struct arena {
	struct arena_block *blocks;
};

/* Zeroed room for count items; not NULL for a count of 0. */
void *arena_alloc(struct arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

/* Frees everything and leaves the arena ready for use. */
void arena_release(struct arena *arena);
