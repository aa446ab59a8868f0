#pragma once

/* node_exporter's ?collect[]=GROUP, which may be given several times. */

#include <microhttpd.h>

#include "daemon/metrics/snapshot.h"

bool collect_query_is_given(struct MHD_Connection *connection);

/*
 * Copies the series that it asks for to a snapshot that is {0}. Returns 0, -ENOMEM, or -ENOENT with
 * a text for the client.
 */
int collect_query_apply(struct MHD_Connection *connection, const struct snapshot *snapshot,
			struct snapshot *ret, struct buffer *complaint);
