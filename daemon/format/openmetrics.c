/* OpenMetrics 1.0, as text. */
#include "daemon/format/format.h"
#include "daemon/format/lines.h"
#include "lib/base/text.h"

static bool name_ends_in_unit(const struct family_spec *spec)
{
	const size_t length = strlen(spec->name);

	return spec->unit && strlen(spec->unit) < length &&
	       text_ends_with(spec->name, spec->unit) &&
	       spec->name[length - strlen(spec->unit) - 1] == '_';
}

static void append_histograms(struct buffer *out, struct snapshot_family *family)
{
	const struct family_spec *spec = &family->spec;
	CLEANUP(buffer_release) struct buffer bounds = {0};
	struct snapshot_series series;

	lines_spell_bounds(&bounds, spec, ".0");
	while (snapshot_next_series(family, &series)) {
		lines_append_buckets(out, spec, &series, &bounds);
		/* OpenMetrics takes the sum for a counter, and allows no count without it. */
		if (series.value >= 0 && (spec->n_bounds == 0 || spec->bounds[0] >= 0))
			lines_append_sum_and_count(out, spec, &series);
	}
}

static void append_family(struct buffer *out, struct snapshot_family *family)
{
	static const char *const types[] = {[FAMILY_COUNTER] = "counter",
					    [FAMILY_GAUGE] = "gauge",
					    [FAMILY_INFO] = "info",
					    [FAMILY_HISTOGRAM] = "histogram"};
	const struct family_spec *spec = &family->spec;

	lines_append_comment(out, "HELP", spec->name, "", spec->help, "\\\n\"");
	lines_append_comment(out, "TYPE", spec->name, "", types[spec->type], "");
	if (name_ends_in_unit(spec))
		lines_append_comment(out, "UNIT", spec->name, "", spec->unit, "");
	if (spec->type == FAMILY_HISTOGRAM)
		append_histograms(out, family);
	else
		lines_append_values(out, family);
}

const struct format format_openmetrics = {
	.media_type = "application/openmetrics-text",
	.version = "1.0.0",
	.content_type = "application/openmetrics-text; version=1.0.0; charset=utf-8",
	.append_family = append_family,
	.ending = "# EOF\n",
};
