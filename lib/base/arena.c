#include "lib/base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
	BLOCK_SIZE = 8192,
	ALIGNMENT = alignof(uint64_t),
};

struct arena_block {
	struct arena_block *next;
	size_t used;
	size_t size;
	alignas(uint64_t) unsigned char bytes[];
};

static struct arena_block *add_block(struct arena *arena, size_t needed)
{
	const size_t size = needed > BLOCK_SIZE / 4 ? needed : BLOCK_SIZE;
	struct arena_block *block = calloc(1, sizeof(*block) + size);

	if (!block)
		return NULL;
	block->size = size;

	/* A block of its own goes second, so that the room left in the first is still used. */
	struct arena_block **link =
		size == needed && arena->blocks ? &arena->blocks->next : &arena->blocks;
	block->next = *link;
	*link = block;
	return block;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
	size_t needed;

	if (__builtin_mul_overflow(count, size, &needed) || needed > SIZE_MAX / 2)
		return NULL;
	needed = roundup(needed, ALIGNMENT);

	struct arena_block *block = arena->blocks;
	if (!block || block->size - block->used < needed)
		block = add_block(arena, needed);
	if (!block)
		return NULL;
	block->used += needed;
	return block->bytes + block->used - needed;
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size)
{
	void *copy = arena_alloc(arena, count, size);

	if (copy && count > 0)
		memcpy(copy, items, count * size);
	return copy;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
	length = strnlen(text, length);

	char *copy = arena_alloc(arena, length + 1, 1);
	if (copy)
		memcpy(copy, text, length);
	return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text) + 1, 1);
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const int length = vsnprintf(NULL, 0, format, arguments);
	va_end(arguments);

	char *text = length < 0 ? NULL : arena_alloc(arena, (size_t)length + 1, 1);
	if (!text)
		return NULL;
	va_start(arguments, format);
	vsnprintf(text, (size_t)length + 1, format, arguments);
	va_end(arguments);
	return text;
}

void arena_release(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->next;
		free(block);
	}
}
