#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * A hash table from byte strings to pointers. Start from {0}. It does not copy keys: each must
 * live as long as its entry, most simply inside the value.
 */
struct map {
	struct map_entry *entries;
	size_t capacity;
	size_t count;
	size_t used; /* live entries and the marks of removed ones */
};

void *map_get(const struct map *map, const void *key, size_t length);

/* Adds or replaces. The value is not NULL. Returns 0 or -ENOMEM. */
int map_put(struct map *map, const void *key, size_t length, void *value);

/* Returns the value that was removed, or NULL. */
void *map_remove(struct map *map, const void *key, size_t length);

/*
 * Walks the values in no order, from *cursor = 0 until NULL. Entries may be removed meanwhile,
 * but not added.
 */
void *map_next(const struct map *map, size_t *cursor);
void map_release(struct map *map);

/* A 64-bit digest, not cryptographic. Pass 0, or an earlier digest to go on from it. */
uint64_t hash_bytes(uint64_t digest, const void *bytes, size_t length);
