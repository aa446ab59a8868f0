#include "daemon/http/status-json.h"

#include "daemon/format/json.h"
#include "daemon/metrics/labels.h"

static json_t *event_json(const struct status_row *row)
{
	json_t *parts = json_array();

	for (size_t i = 0; i < row->n_parts; i++)
		parts = json_with(parts, json_integer(row->parts[i]));
	return json_pack("{ss, ss, ss, ss, ss, so}", "kind", "event", "stem", row->stem, "family",
			 row->family, "unit", row->unit, "route", row->route, "parts", parts);
}

static json_t *row_json(const struct status_row *row)
{
	json_t *object = json_pack("{so, so, sb, ss, so}", "name", json_text(row->name), "help",
				   json_text(row->help), "available", row->available, "reason",
				   row->reason, "detail", json_text(row->detail));

	return json_merged(object, row->is_formula ? json_pack("{ss, ss}", "kind", "formula",
							       "family", row->family)
						   : event_json(row));
}

static json_t *labels_json(const char *labels)
{
	CLEANUP(freep) char *copy = strdup(labels);
	json_t *object = copy ? json_object() : NULL;

	for (char *rest = copy; object && rest && *rest;) {
		const char *name = strsep(&rest, LABEL_END);

		object = json_merged(object,
				     json_pack("{so}", name, json_text(strsep(&rest, LABEL_END))));
	}
	return object;
}

static json_t *group_json(const struct status_group *group, struct record_reader *reader)
{
	json_t *rows = json_array();
	json_t *ended = json_array();
	struct status_row row;
	const char *labels;

	for (size_t i = 0; i < group->n_rows && status_next_row(reader, &row); i++)
		rows = json_with(rows, row_json(&row));
	for (size_t i = 0; i < group->n_ended && status_next_ended(reader, &labels); i++)
		ended = json_with(ended, labels_json(labels));
	return json_pack("{so, ss, so, so, sb, so}", "name", json_text(group->name), "scope",
			 group->scope, "note", json_text(group->note), "rows", rows,
			 "matches_nothing", group->matches_nothing, "ended", ended);
}

static int append_piece(const char *text, size_t length, void *out)
{
	buffer_append(out, text, length);
	return 0;
}

void status_append_json(struct buffer *out, const struct buffer *status)
{
	struct record_reader reader = record_read(status);
	json_t *groups = json_array();
	struct status_daemon daemon;
	struct status_group group;

	status_next_daemon(&reader, &daemon);
	while (status_next_group(&reader, &group))
		groups = json_with(groups, group_json(&group, &reader));

	json_t *document = json_pack("{ss, so, so}", "version", PACKAGE_VERSION, "reload_error",
				     json_text(daemon.reload_error), "groups", groups);
	if (!document || json_dump_callback(document, append_piece, out, JSON_COMPACT) < 0)
		out->failed = true;
	buffer_puts(out, "\n");
	json_decref(document);
}
