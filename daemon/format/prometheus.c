/* Prometheus's text format, version 0.0.4. */
#include "daemon/format/format.h"
#include "daemon/format/lines.h"

static void append_histograms(struct buffer *out, struct snapshot_family *family)
{
	CLEANUP(buffer_release) struct buffer bounds = {0};
	struct snapshot_series series;

	lines_spell_bounds(&bounds, &family->spec, "");
	while (snapshot_next_series(family, &series)) {
		lines_append_buckets(out, &family->spec, &series, &bounds);
		lines_append_sum_and_count(out, &family->spec, &series);
	}
}

static void append_family(struct buffer *out, struct snapshot_family *family)
{
	static const char *const types[] = {[FAMILY_COUNTER] = "counter",
					    [FAMILY_GAUGE] = "gauge",
					    [FAMILY_INFO] = "gauge",
					    [FAMILY_HISTOGRAM] = "histogram"};
	const struct family_spec *spec = &family->spec;
	const char *suffix = lines_suffix(spec->type);

	lines_append_comment(out, "HELP", spec->name, suffix, spec->help, "\\\n");
	lines_append_comment(out, "TYPE", spec->name, suffix, types[spec->type], "");
	if (spec->type == FAMILY_HISTOGRAM)
		append_histograms(out, family);
	else
		lines_append_values(out, family);
}

const struct format format_prometheus = {
	.media_type = "text/plain",
	.version = "0.0.4",
	.content_type = "text/plain; version=0.0.4; charset=utf-8",
	.append_family = append_family,
};
