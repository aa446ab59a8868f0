#include "lib/events/sources/records.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/events/finding.h"

const json_t *record_field(const struct record *record, const char *key)
{
	return json_object_get(record->own, key) ?: json_object_get(record->standard, key);
}

const char *record_text(const struct record *record, const char *key)
{
	return json_string_value(record_field(record, key)) ?: "";
}

/* Each value costs the parser up to 250 bytes, however short it is. An empty [] counts twice. */
static size_t count_values(const struct buffer *json)
{
	bool quoted = false;
	size_t count = 1;

	for (size_t i = 0; i < json->length; i++) {
		const char c = json->data[i];

		i += c == '\\';
		quoted ^= c == '"';
		count += !quoted && (c == ',' || c == '[' || c == '{');
	}
	return count;
}

/* Gives the array of records, or with `optional`, NULL for a file that is missing or has none. */
static int load_records(const char *path, bool optional, bool (*wanted)(const char *text),
			json_t **ret, struct error *error)
{
	CLEANUP(buffer_release) struct buffer text = {0};
	json_error_t problem;

	const int r = file_read(path, MAX_EVENT_FILE_SIZE, &text);
	if (r == -ENOENT && optional)
		return 0;
	if (r == -EFBIG)
		return error_set(error, -EINVAL, "%s: an event file is at most 64 MiB", path);
	if (r < 0)
		return read_failure(error, r, path);
	if (wanted && !wanted(text.data))
		return 0;
	if (count_values(&text) > MAX_EVENT_FILE_VALUES)
		return error_set(error, -EINVAL, "%s: an event file has at most %d values", path,
				 MAX_EVENT_FILE_VALUES);

	const size_t mark = text_after(text.data, "\xef\xbb\xbf") ? 3 : 0;
	errno = 0;
	CLEANUP(json_decrefp)
	json_t *root = json_loadb(text.data + mark, text.length - mark, 0, &problem);
	/* Jansson takes some failed allocations for bad syntax, and overlooks others. */
	if (errno == ENOMEM || (!root && json_error_code(&problem) == json_error_out_of_memory))
		return error_no_memory(error);
	if (!root)
		return error_set(error, -EINVAL, "%s:%d:%d: the event file is %s: %s", path,
				 problem.line, problem.column,
				 (size_t)problem.position + mark >= text.length ? "cut off"
										: "not valid JSON",
				 problem.text);

	json_t *events = json_is_array(root) ? root : json_object_get(root, "Events");
	if (json_is_array(events))
		*ret = json_incref(events);
	else if (!optional)
		return error_set(
			error, -EINVAL,
			"%s: expected an array of events, or an object with one under \"Events\"",
			path);
	return 0;
}

/* Arm's files refer by ArchStdEvent to records that are defined once, beside the mapfile. */
struct standard {
	const char *root;
	json_t *by_name;
	struct error *error;
};

static void standard_release(struct standard *standard)
{
	json_decref(standard->by_name);
}

static int index_standard(const char *file, void *data)
{
	const struct standard *standard = data;
	CLEANUP(json_decrefp) json_t *records = NULL;
	char path[PATH_MAX];

	if (!text_ends_with(file, ".json"))
		return 0;
	if (path_format(path, "%s/%s", standard->root, file) < 0)
		return read_failure(standard->error, -ENAMETOOLONG, standard->root);

	const int r = load_records(path, true, NULL, &records, standard->error);
	for (size_t i = 0; i < json_array_size(records); i++) {
		json_t *record = json_array_get(records, i);
		const char *name =
			json_string_value(json_object_get(record, "EventName")
						  ?: json_object_get(record, "MetricName"));

		if (name && json_object_set(standard->by_name, name, record) < 0)
			return error_no_memory(standard->error);
	}
	return r;
}

static int find_standard(struct standard *standard, const char *name, const json_t **ret)
{
	char upper[128] = "";

	if (!standard->by_name) {
		standard->by_name = json_object();
		if (!standard->by_name)
			return error_no_memory(standard->error);
		error_format(standard->error, "cannot list %s", standard->root);

		const int r = directory_each(standard->root, index_standard, standard);
		if (r < 0)
			return r;
	}
	for (size_t i = 0; name[i] && i < sizeof(upper) - 1; i++)
		upper[i] = (char)toupper((unsigned char)name[i]);
	*ret = json_object_get(standard->by_name, name)
		       ?: json_object_get(standard->by_name, upper);
	return 0;
}

int records_each(const struct mapped_file *file, bool (*wanted)(const char *text),
		 int (*visit)(struct record *record, void *data), void *data, struct error *error)
{
	CLEANUP(json_decrefp) json_t *records = NULL;
	CLEANUP(standard_release) struct standard standard = {.root = file->root, .error = error};
	int r = load_records(file->path, file->in_tree, wanted, &records, error);

	for (size_t i = 0; r == 0 && i < json_array_size(records); i++) {
		struct record record = {.own = json_array_get(records, i)};
		const char *reference = record_text(&record, "ArchStdEvent");

		if (*reference)
			r = find_standard(&standard, reference, &record.standard);
		if (r == 0 && visit(&record, data) < 0)
			r = error_no_memory(error);
	}
	return r;
}
