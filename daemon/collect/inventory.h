#pragma once

#include "daemon/metrics/series.h"
#include "lib/host/host.h"

/* The info series of the machine: its model, its PMUs and its online CPUs. */
struct inventory;

/* NULL when out of memory. */
struct inventory *inventory_new(struct kernel *kernel, struct store *store);
void inventory_free(struct inventory *inventory);

/* What cannot be read or stored now is made up for by the next inventory_follow_hotplug(). */
void inventory_describe(struct inventory *inventory, const struct host *host);

/* The online CPUs as of the last inventory_follow_hotplug(). */
const struct cpuset *inventory_online(const struct inventory *inventory);

/* Returns whether they have changed. It asks the kernel only if that is `suspected`. */
bool inventory_follow_hotplug(struct inventory *inventory, const struct host *host, bool suspected);
