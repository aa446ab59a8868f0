#pragma once

#include "daemon/collect/collector.h"

/* Appends what each group counts and why not, as the records of daemon/metrics/status.h. */
void collector_put_status(const struct collector *collector, struct buffer *out);
