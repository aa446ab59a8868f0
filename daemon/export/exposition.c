#include "daemon/export/exposition.h"

#include <errno.h>
#include <string.h>

#include "daemon/export/number.h"
#include "lib/base/text.h"

enum {
	PREFETCH_DISTANCE = 12,
	CACHE_LINE = 64,
	/* What a line holds beside its name and labels: a suffix, `le`, a value, punctuation. */
	LINE_ROOM = 2 * NUMBER_MAX + 32,
};

/*
 * What family->rendered holds. For each format there is the HELP and TYPE lines, and then each
 * bucket's bound with a NUL after it. The name of the samples comes first.
 */
struct family_text {
	size_t name_length;
	struct {
		uint32_t header;
		uint32_t bounds;
	} offsets[N_FORMATS];
	char text[];
};

HOT const char *exposition_content_type(enum exposition_format format)
{
	return format == FORMAT_OPENMETRICS
		       ? "application/openmetrics-text; version=1.0.0; charset=utf-8"
		       : "text/plain; version=0.0.4; charset=utf-8";
}

static const char *sample_suffix(enum family_type type)
{
	return type == FAMILY_COUNTER ? "_total" : type == FAMILY_INFO ? "_info" : "";
}

static const char *type_name(enum family_type type, enum exposition_format format)
{
	if (type == FAMILY_COUNTER)
		return "counter";
	if (type == FAMILY_HISTOGRAM)
		return "histogram";
	return type == FAMILY_INFO && format == FORMAT_OPENMETRICS ? "info" : "gauge";
}

static void append_help(struct buffer *out, const char *help, enum exposition_format format)
{
	while (*help) {
		const size_t length = utf8_length(help);

		if (*help == '\n')
			buffer_puts(out, "\\n");
		else if (*help == '\\')
			buffer_puts(out, "\\\\");
		else if (*help == '"' && format == FORMAT_OPENMETRICS)
			buffer_puts(out, "\\\"");
		else if (length == 0 || *help == '\r')
			buffer_puts(out, UTF8_REPLACEMENT);
		else
			buffer_append(out, help, length);
		help += length ? length : 1;
	}
}

static bool name_ends_in_unit(const struct family_spec *spec)
{
	const size_t length = strlen(spec->name);

	return spec->unit && strlen(spec->unit) < length &&
	       text_ends_with(spec->name, spec->unit) &&
	       spec->name[length - strlen(spec->unit) - 1] == '_';
}

static void append_header(struct buffer *out, const struct family_spec *spec,
			  enum exposition_format format)
{
	const char *suffix = format == FORMAT_TEXT ? sample_suffix(spec->type) : "";

	buffer_printf(out, "# HELP %s%s ", spec->name, suffix);
	append_help(out, spec->help, format);
	buffer_printf(out, "\n# TYPE %s%s %s\n", spec->name, suffix, type_name(spec->type, format));
	if (format == FORMAT_OPENMETRICS && name_ends_in_unit(spec))
		buffer_printf(out, "# UNIT %s %s\n", spec->name, spec->unit);
}

static void append_bounds(struct buffer *out, const struct family_spec *spec,
			  enum exposition_format format)
{
	for (size_t i = 0; i < spec->n_bounds; i++) {
		char bound[NUMBER_MAX];

		*number_put_exact(bound, spec->bounds[i] / (spec->nanoseconds ? 1e9 : 1)) = '\0';
		buffer_puts(out, bound);
		/* OpenMetrics spells a whole bound as 1.0. */
		if (format == FORMAT_OPENMETRICS && !strpbrk(bound, ".e"))
			buffer_puts(out, ".0");
		buffer_append(out, "", 1);
	}
	buffer_append(out, "+Inf", sizeof("+Inf"));
}

static struct family_text *family_text_new(const struct family_spec *spec)
{
	CLEANUP(buffer_release) struct buffer text = {0};
	struct family_text head;

	buffer_printf(&text, "%s%s", spec->name, sample_suffix(spec->type));
	head.name_length = text.length;
	for (enum exposition_format format = 0; format < N_FORMATS; format++) {
		head.offsets[format].header = (uint32_t)text.length;
		append_header(&text, spec, format);
		head.offsets[format].bounds = (uint32_t)text.length;
		if (spec->type == FAMILY_HISTOGRAM)
			append_bounds(&text, spec, format);
	}

	struct family_text *kept = text.failed ? NULL : malloc(sizeof(head) + text.length);
	if (!kept)
		return NULL;
	*kept = head;
	memcpy(kept->text, text.data, text.length);
	return kept;
}

/* Starts a line with the name. Returns where it goes on, with room for the rest, or NULL. */
static inline char *begin_line(struct buffer *out, const struct family_text *text,
			       const struct series *series)
{
	const size_t room = text->name_length + series->labels_length + LINE_ROOM;

	if (out->capacity - out->length <= room && !buffer_reserve(out, room))
		return NULL;
	return mempcpy(out->data + out->length, text->text, text->name_length);
}

static inline void end_line(struct buffer *out, char *end)
{
	*end++ = '\n';
	out->length = (size_t)(end - out->data);
}

static inline char *put_labels(char *at, const struct series *series)
{
	if (series->labels_length > 0) {
		*at++ = '{';
		at = mempcpy(at, series->labels, series->labels_length);
		*at++ = '}';
	}
	*at++ = ' ';
	return at;
}

static inline void append_value(struct buffer *out, const struct family *family,
				const struct series *series, const char *suffix)
{
	char *at = begin_line(out, family->rendered, series);

	if (!at)
		return;
	at = put_labels(suffix ? stpcpy(at, suffix) : at, series);
	end_line(out, family->spec.nanoseconds ? number_put_seconds(at, series->value)
					       : number_put(at, series->value));
}

static void append_histogram(struct buffer *out, const struct family *family,
			     const struct series *series, enum exposition_format format)
{
	const struct family_spec *spec = &family->spec;
	const struct family_text *text = family->rendered;
	const char *bound = text->text + text->offsets[format].bounds;
	uint64_t count = 0;
	char *at;

	for (size_t i = 0; i <= spec->n_bounds; i++, bound += strlen(bound) + 1) {
		at = begin_line(out, text, series);
		if (!at)
			return;
		at = mempcpy(stpcpy(at, "_bucket{"), series->labels, series->labels_length);
		at = stpcpy(at, series->labels_length > 0 ? ",le=\"" : "le=\"");
		count += series->buckets[i];
		end_line(out, number_put_integer(stpcpy(stpcpy(at, bound), "\"} "), count));
	}

	/* OpenMetrics takes the sum for a counter, and allows no count without it. */
	if (format == FORMAT_OPENMETRICS &&
	    (!(series->value >= 0) || (spec->n_bounds > 0 && spec->bounds[0] < 0)))
		return;
	append_value(out, family, series, "_sum");
	at = begin_line(out, text, series);
	if (at)
		end_line(out, number_put_integer(put_labels(stpcpy(at, "_count"), series), count));
}

/* A family's series lie far apart, as each target makes one of every family in turn. */
static inline void prefetch_lines(const void *start)
{
	__builtin_prefetch(start);
	__builtin_prefetch((const char *)start + CACHE_LINE);
	__builtin_prefetch((const char *)start + CACHE_LINE + CACHE_LINE);
}

HOT int exposition_render_family(struct family *family, enum exposition_format format,
				 struct buffer *out)
{
	size_t i = 0;

	while (i < family->n_series && !family->series[i]->present)
		i++;
	if (i == family->n_series)
		return 0;
	if (!family->rendered)
		family->rendered = family_text_new(&family->spec);

	const struct family_text *text = family->rendered;
	if (!text)
		return -ENOMEM;
	buffer_append(out, text->text + text->offsets[format].header,
		      text->offsets[format].bounds - text->offsets[format].header);

	for (; i < family->n_series; i++) {
		const struct series *series = family->series[i];

		if (i + PREFETCH_DISTANCE < family->n_series)
			prefetch_lines(family->series[i + PREFETCH_DISTANCE]);
		if (!series->present)
			continue;
		if (family->spec.type == FAMILY_HISTOGRAM)
			append_histogram(out, family, series, format);
		else
			append_value(out, family, series, NULL);
	}
	return out->failed ? -ENOMEM : 0;
}

/* Between scrapes the caches go cold, and small families would then wait on each miss in turn. */
void exposition_prefetch(const struct family *family)
{
	const struct family *next = family ? TAILQ_NEXT(family, link) : NULL;

	if (next && next->rendered && TAILQ_NEXT(next, link)) {
		prefetch_lines(TAILQ_NEXT(next, link));
		prefetch_lines(next->rendered);
		__builtin_prefetch(next->series);
	}
	if (!family)
		return;
	for (size_t i = 0; i < MIN(family->n_series, PREFETCH_DISTANCE); i++)
		prefetch_lines(family->series[i]);
}

static int append_families(struct store *store, bool steady, enum exposition_format format,
			   struct buffer *out)
{
	struct family *family;

	store_compact(store);
	TAILQ_FOREACH (family, &store->families, link) {
		if (family->spec.steady != steady)
			continue;
		exposition_prefetch(TAILQ_NEXT(family, link));
		if (exposition_render_family(family, format, out) < 0)
			return -ENOMEM;
	}
	if (steady && format == FORMAT_OPENMETRICS)
		buffer_puts(out, "# EOF\n");
	return out->failed ? -ENOMEM : 0;
}

int exposition_render_steady(struct store *store, enum exposition_format format, struct buffer *out)
{
	return append_families(store, true, format, out);
}

int exposition_render(struct store *store, enum exposition_format format, struct buffer *out)
{
	return append_families(store, false, format, out)
		       ?: exposition_render_steady(store, format, out);
}
