#include "daemon/http/collect-query.h"

#include <errno.h>

#include "daemon/metrics/selection.h"
#include "lib/base/macros.h"
#include "lib/base/text.h"

#define KEY "collect[]"

struct reading {
	struct selection selection;
	int result;
	const char *last_name;
};

static void reading_release(struct reading *reading)
{
	selection_release(&reading->selection);
}

bool collect_query_is_given(struct MHD_Connection *connection)
{
	return MHD_lookup_connection_value_n(connection, MHD_GET_ARGUMENT_KIND, KEY, strlen(KEY),
					     NULL, NULL) == MHD_YES;
}

static enum MHD_Result read_argument(void *data, UNUSED enum MHD_ValueKind kind, const char *key,
				     size_t key_length, const char *value, size_t length)
{
	struct reading *reading = data;

	/* libmicrohttpd's own look-up takes any letter case too. */
	if (key_length != strlen(KEY) || strcasecmp(key, KEY) != 0)
		return MHD_YES;
	reading->last_name = value ?: "";
	reading->result = selection_add(&reading->selection, reading->last_name, length);
	return reading->result == 0 ? MHD_YES : MHD_NO;
}

int collect_query_apply(struct MHD_Connection *connection, const struct snapshot *snapshot,
			struct snapshot *ret, struct buffer *complaint)
{
	CLEANUP(reading_release) struct reading reading = {0};
	char name[256];

	if (selection_init(&reading.selection, snapshot) < 0)
		return -ENOMEM;
	MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, read_argument, &reading);
	if (reading.result != -ENOENT)
		return reading.result ?: selection_apply(&reading.selection, ret);
	buffer_printf(complaint, KEY ": there is no group \"%s\". The groups are: ",
		      text_printable(reading.last_name, name, sizeof(name)));
	selection_list_groups(snapshot, complaint);
	buffer_puts(complaint, "\n");
	return -ENOENT;
}
