#pragma once

#include <systemd/sd-event.h>

#include "daemon/collect/collector.h"

/*
 * Tells the collector when Linux reports that a CPU came or went, so that it need not look at each
 * interval. Gives no source where such reports do not arrive, and the collector then keeps looking.
 */
sd_event_source *hotplug_listen(sd_event *loop, struct collector *collector);
