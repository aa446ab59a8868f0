#include "daemon/format/json.h"

#include "lib/base/text.h"

json_t *json_text(const char *text)
{
	CLEANUP(buffer_release) struct buffer repaired = {0};

	text_append_utf8(&repaired, text ? text : "");

	const char *valid = buffer_text(&repaired);
	return valid ? json_string(valid) : NULL;
}

json_t *json_with(json_t *array, json_t *item)
{
	if (json_array_append_new(array, item) == 0)
		return array;
	json_decref(array);
	return NULL;
}

json_t *json_merged(json_t *object, json_t *more)
{
	const int r = json_object_update(object, more);

	json_decref(more);
	if (r == 0)
		return object;
	json_decref(object);
	return NULL;
}
