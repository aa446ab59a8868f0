#include "daemon/format/formats.h"

#define FORMATS(ROW)           \
	ROW(format_prometheus) \
	ROW(format_openmetrics)

#define DECLARATION(name) extern const struct format name;
#define ADDRESS(name) &(name),

FORMATS(DECLARATION)
const struct format *const formats[MAX_FORMATS + 1] = {FORMATS(ADDRESS) NULL};

static void append_families(const struct format *format, const struct buffer *records,
			    struct buffer *out)
{
	struct record_reader reader = record_read(records);
	struct snapshot_family family;

	while (snapshot_next_family(&reader, &family))
		format->append_family(out, &family);
}

void format_append_live(const struct format *format, const struct snapshot *snapshot,
			struct buffer *out)
{
	append_families(format, &snapshot->live, out);
}

void format_append_steady(const struct format *format, const struct snapshot *snapshot,
			  struct buffer *out)
{
	append_families(format, &snapshot->steady, out);
	if (format->ending)
		buffer_puts(out, format->ending);
}

void format_append(const struct format *format, const struct snapshot *snapshot, struct buffer *out)
{
	format_append_live(format, snapshot, out);
	format_append_steady(format, snapshot, out);
}
