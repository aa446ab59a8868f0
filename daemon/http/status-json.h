#pragma once

#include "daemon/metrics/status.h"

/* Appends the document served as /status.json. Running out of memory marks the buffer. */
void status_append_json(struct buffer *out, const struct buffer *status);
