#include "daemon/format/lines.h"

#include <limits.h>

#include "daemon/format/number.h"

enum {
	/* What a line holds beside its name and labels: a suffix, `le`, a value, punctuation. */
	LINE_ROOM = 2 * NUMBER_MAX + 32,
};

const char *lines_suffix(enum family_type type)
{
	return type == FAMILY_COUNTER ? "_total" : type == FAMILY_INFO ? "_info" : "";
}

static char *put_escape(char *at, char special)
{
	*at++ = '\\';
	*at++ = (char)(special == '\n' ? 'n' : special);
	return at;
}

static void end_line(struct buffer *out, char *end)
{
	*end++ = '\n';
	out->length = (size_t)(end - out->data);
}

void lines_append_comment(struct buffer *out, const char *keyword, const char *name,
			  const char *suffix, const char *text, const char *escaped)
{
	char *at = buffer_reserve(out, strlen(name) + 2 * strlen(text) + LINE_ROOM);

	if (!at)
		return;
	at = stpcpy(stpcpy(stpcpy(at, "# "), keyword), " ");
	at = stpcpy(stpcpy(stpcpy(at, name), suffix), " ");
	while (*text) {
		const size_t plain = strcspn(text, escaped);

		at = mempcpy(at, text, plain);
		text += plain;
		if (*text)
			at = put_escape(at, *text++);
	}
	end_line(out, at);
}

/* Each label has a comma after it. Names need no escapes, so one pass serves names and values. */
static char *put_labels(char *at, const char *labels)
{
	static const bool special[UCHAR_MAX + 1] = {
		[0] = true, ['\n'] = true, ['"'] = true, ['\\'] = true, [UCHAR_MAX] = true};

	for (bool in_value = false;; labels++) {
		while (!special[(unsigned char)*labels])
			*at++ = *labels++;
		if (*labels == '\0')
			return at;
		if (*labels != *LABEL_END) {
			at = put_escape(at, *labels);
			continue;
		}
		at = mempcpy(at, in_value ? "\"," : "=\"", 2);
		in_value = !in_value;
	}
}

/* Writes all that comes before the value. Returns where that goes, with room for it, or NULL. */
static char *begin_line(struct buffer *out, const char *name, const char *suffix,
			const struct snapshot_series *series, const char *bound)
{
	const size_t name_length = strlen(name);
	char *at = buffer_reserve(out, name_length + 2 * series->labels_length + LINE_ROOM);

	if (!at)
		return NULL;
	at = stpcpy(mempcpy(at, name, name_length), suffix);
	if (series->labels_length > 0 || bound) {
		*at++ = '{';
		at = put_labels(at, series->labels);
		if (bound)
			at = stpcpy(stpcpy(stpcpy(at, "le=\""), bound), "\",");
		at[-1] = '}';
	}
	*at++ = ' ';
	return at;
}

static void append_value(struct buffer *out, const struct family_spec *spec, const char *suffix,
			 const struct snapshot_series *series)
{
	char *at = begin_line(out, spec->name, suffix, series, NULL);

	if (at)
		end_line(out, spec->nanoseconds ? number_put_seconds(at, series->value)
						: number_put(at, series->value));
}

void lines_append_values(struct buffer *out, struct snapshot_family *family)
{
	const char *suffix = lines_suffix(family->spec.type);
	struct snapshot_series series;

	while (snapshot_next_series(family, &series))
		append_value(out, &family->spec, suffix, &series);
}

void lines_spell_bounds(struct buffer *out, const struct family_spec *spec,
			const char *whole_ending)
{
	for (size_t i = 0; i < spec->n_bounds; i++) {
		char bound[NUMBER_MAX];

		*number_put_exact(bound, spec->bounds[i] / (spec->nanoseconds ? 1e9 : 1)) = '\0';
		buffer_puts(out, bound);
		record_put_text(out, strpbrk(bound, ".e") ? "" : whole_ending);
	}
	record_put_text(out, "+Inf");
}

void lines_append_buckets(struct buffer *out, const struct family_spec *spec,
			  const struct snapshot_series *series, const struct buffer *bounds)
{
	struct record_reader reader = record_read(bounds);
	uint64_t count = 0;

	out->failed |= bounds->failed;
	for (size_t i = 0; i <= spec->n_bounds; i++) {
		char *at =
			begin_line(out, spec->name, "_bucket", series, record_take_text(&reader));

		count += series->buckets[i];
		if (at)
			end_line(out, number_put_integer(at, count));
	}
}

void lines_append_sum_and_count(struct buffer *out, const struct family_spec *spec,
				const struct snapshot_series *series)
{
	uint64_t count = 0;

	for (size_t i = 0; i <= spec->n_bounds; i++)
		count += series->buckets[i];
	append_value(out, spec, "_sum", series);

	char *at = begin_line(out, spec->name, "_count", series, NULL);
	if (at)
		end_line(out, number_put_integer(at, count));
}
