#include "tests/unit/support/scrape.h"

#include <check.h>
#include <math.h>
#include <string.h>

#include "lib/base/text.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

/* Check records each assertion that passes, which is too slow for every line of every scrape. */
static void require(bool condition, const char *what, const char *line)
{
	if (!condition)
		ck_abort_msg("%s: %.200s", what, line);
}

static const char *skip_label(const char *next, const char *line)
{
	const char *value = text_after(next + strspn(next, NAME_CHARACTERS), "=\"");

	if (!value || value == next + 2)
		ck_abort_msg("a malformed label: %.200s", line);
	while (value && *value != '"') {
		require(*value != '\n' && utf8_length(value) > 0, "a malformed label value", line);
		require(*value != '\\' || strchr("\\\"n", value[1]), "a malformed escape", line);
		value += *value == '\\' ? 2 : utf8_length(value);
	}
	return value + 1;
}

/* Returns the length of the name with its labels. */
static size_t check_sample(const char *line)
{
	const char *next = line + strspn(line, NAME_CHARACTERS);
	char *end;

	if (*next == '{') {
		do
			next = skip_label(next + 1, line);
		while (*next == ',');
		require(*next++ == '}', "unclosed labels", line);
	}
	require(*next == ' ' && isfinite(strtod(next, &end)) && end > next + 1 && *end == '\n',
		"a malformed value", line);
	return (size_t)(next - line);
}

static void add_once(struct map *seen, const char *key, size_t length)
{
	require(!map_get(seen, key, length), "it stands twice", key);
	map_put(seen, key, length, seen);
}

uint64_t scrape_validate(const char *text)
{
	CLEANUP(map_release) struct map families = {0};
	CLEANUP(map_release) struct map series = {0};
	const char *family = NULL;
	size_t family_length = 0;
	uint64_t digest = 0;

	for (const char *line = text; *line; line += strcspn(line, "\n") + 1) {
		require(line[strcspn(line, "\n")] == '\n', "an unended line", line);
		if (text_after(line, "# HELP "))
			continue;
		if (text_after(line, "# TYPE ")) {
			family = text_after(line, "# TYPE ");
			family_length = strspn(family, NAME_CHARACTERS);
			add_once(&families, family, family_length);
			continue;
		}
		require(family && strncmp(line, family, family_length) == 0, "outside its family",
			line);

		const size_t length = check_sample(line);
		add_once(&series, line, length);
		digest += hash_bytes(0, line, length);
	}
	return digest;
}

struct series *scrape_hold_ballast(struct store *store)
{
	static const struct family_spec spec = {
		.name = "ballast", .help = "Ballast.", .type = FAMILY_GAUGE};
	CLEANUP(buffer_release) struct buffer labels = {0};

	buffer_printf(&labels, "ballast" LABEL_END "%60000d" LABEL_END, 0);

	struct series *series = series_hold(store, &spec, buffer_text(&labels));
	series_set(series, 1);
	return series;
}

void scrape_assert_current(struct body *body, struct store *store)
{
	CLEANUP(buffer_release) struct buffer fresh = {0};
	CLEANUP(snapshot_release) struct snapshot snapshot = {0};
	size_t same = 0;

	ck_assert_int_eq(snapshot_take(&snapshot, store), 0);
	format_append(formats[0], &snapshot, &fresh);

	const char *expected = buffer_text(&fresh);
	const char *kept = buffer_text(&body->bytes);
	if (strcmp(kept, expected) != 0) {
		while (kept[same] == expected[same])
			same++;
		same -= MIN(same, 100);
		ck_abort_msg("the body has \"%.200s\" for \"%.200s\"", kept + same,
			     expected + same);
	}
	body_release(body);
}
