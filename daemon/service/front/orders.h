#pragma once

/* The front's end of the collector's orders. Each call ends the process if the collector is gone.
 */

#include "daemon/http/http.h"
#include "daemon/service/protocol.h"

struct orders {
	struct http *http;
	struct http_change *prepared;
};

/* Obeys them from the loop. Returns 0 or more, or -errno. */
int orders_start(struct orders *orders, sd_event *loop, struct http *http);

/* Waits for that many bytes. */
void orders_read(void *into, size_t size);

/* Says that an order is done. A negative result is an -errno. */
void orders_report(int result);
