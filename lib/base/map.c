#include "lib/base/map.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Open addressing. A removed entry keeps a mark, so that removal never moves another. */
struct map_entry {
	const void *key;
	void *value;
	uint32_t length;
	uint32_t hash;
};

static const char removed_mark;

static uint64_t mix(uint64_t digest, uint64_t word)
{
	digest = (digest ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return digest ^ (digest >> 29);
}

uint64_t hash_bytes(uint64_t digest, const void *bytes, size_t length)
{
	const unsigned char *next = bytes;

	digest = mix(digest + 1, length);
	while (length > 0) {
		const size_t taken = length < sizeof(uint64_t) ? length : sizeof(uint64_t);
		uint64_t word = 0;

		memcpy(&word, next, taken);
		digest = mix(digest, word);
		next += taken;
		length -= taken;
	}
	return mix(digest, digest >> 32);
}

static struct map_entry *find(const struct map *map, const void *key, size_t length, uint32_t hash)
{
	if (map->count == 0)
		return NULL;
	for (size_t i = hash;; i++) {
		struct map_entry *entry = &map->entries[i & (map->capacity - 1)];

		if (!entry->key)
			return NULL;
		if (entry->value && entry->hash == hash && entry->length == length &&
		    memcmp(entry->key, key, length) == 0)
			return entry;
	}
}

static void place(struct map *map, const struct map_entry *fresh)
{
	size_t i = fresh->hash & (map->capacity - 1);

	while (map->entries[i].value)
		i = (i + 1) & (map->capacity - 1);
	if (!map->entries[i].key)
		map->used++;
	map->entries[i] = *fresh;
	map->count++;
}

/* Sizes the table for its live entries, so it also shrinks once churn has filled it with marks. */
static int rebuild(struct map *map)
{
	struct map rebuilt = {.capacity = 8};

	while (rebuilt.capacity < map->count * 2)
		rebuilt.capacity *= 2;
	rebuilt.entries = calloc(rebuilt.capacity, sizeof(*rebuilt.entries));
	if (!rebuilt.entries)
		return -ENOMEM;
	for (size_t i = 0; i < map->capacity; i++)
		if (map->entries[i].value)
			place(&rebuilt, &map->entries[i]);
	free(map->entries);
	*map = rebuilt;
	return 0;
}

void *map_get(const struct map *map, const void *key, size_t length)
{
	const struct map_entry *entry =
		find(map, key, length, (uint32_t)hash_bytes(0, key, length));

	return entry ? entry->value : NULL;
}

int map_put(struct map *map, const void *key, size_t length, void *value)
{
	const struct map_entry fresh = {key, value, (uint32_t)length,
					(uint32_t)hash_bytes(0, key, length)};
	struct map_entry *entry = find(map, key, length, fresh.hash);

	if (entry) {
		*entry = fresh;
		return 0;
	}
	if (map->used >= map->capacity / 4 * 3 && rebuild(map) < 0)
		return -ENOMEM;
	place(map, &fresh);
	return 0;
}

void *map_remove(struct map *map, const void *key, size_t length)
{
	struct map_entry *entry = find(map, key, length, (uint32_t)hash_bytes(0, key, length));

	if (!entry)
		return NULL;

	void *value = entry->value;
	*entry = (struct map_entry){.key = &removed_mark};
	map->count--;
	return value;
}

void *map_next(const struct map *map, size_t *cursor)
{
	while (*cursor < map->capacity) {
		void *value = map->entries[(*cursor)++].value;

		if (value)
			return value;
	}
	return NULL;
}

void map_release(struct map *map)
{
	free(map->entries);
	*map = (struct map){0};
}
