#pragma once

#include "lib/events/finding.h"

/*
 * Parses a spelling as this CPU would have it: `:E` is a umask where the event has one, and `skx::`
 * is set aside on Skylake. With `no_pmu`, an event stands before any slash. Fails as
 * catalog_resolve().
 */
int spelling_read(struct catalog *catalog, const struct event_request *request, bool no_pmu,
		  struct arena *arena, struct spelling *ret, struct error *error);
