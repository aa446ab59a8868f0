#pragma once

#include "daemon/collect/series.h"
#include "lib/host/host.h"

/* The info series of the machine: its model, its PMUs and its online CPUs. */
struct inventory;

/* NULL when out of memory. */
struct inventory *inventory_new(struct kernel *kernel, struct store *store);
void inventory_free(struct inventory *inventory);

/* What cannot be read or stored now is made up for by the next inventory_follow_hotplug(). */
void inventory_describe(struct inventory *inventory, const struct host *host);

/* True if the online CPUs have changed since the last call. Otherwise it costs one system call. */
bool inventory_follow_hotplug(struct inventory *inventory, const struct host *host);
