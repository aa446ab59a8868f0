#pragma once

#include "lib/events/catalog.h"
#include "tests/unit/support/sim.h"
#include "tests/unit/support/suite.h"

#define DEVICES "sys/bus/event_source/devices"

#define CORE2 "GenuineIntel-6-F"
#define NEHALEM "GenuineIntel-6-1A"
#define SKYLAKE "GenuineIntel-6-55-4"
#define ICE_LAKE "GenuineIntel-6-6A"
#define ALDER_LAKE "GenuineIntel-6-97"
#define EMERALD_RAPIDS "GenuineIntel-6-CF"
#define FUTURE_INTEL "GenuineIntel-6-F0"
#define ZEN3 "AuthenticAMD-25-1"
#define ZEN4 "AuthenticAMD-25-11"
#define NEOVERSE_N1 "0x00000000410fd0c0"

/* A catalog on a simulated machine, whose event directory is "events" in the sim's tree. */
struct resolver {
	struct sim *sim;
	struct host *host;
	struct catalog *catalog;
	struct arena arena;
	struct error error; /* of the last call */
	char directory[96];
	const char *directories[1];
};

/* Takes over the sim, or with NULL makes one that has no PMU. `model` is as --model, or NULL. */
struct resolver *resolver_new(struct sim *sim, const char *model);
void resolver_free(struct resolver *resolver);
DEFINE_CLEANUP(struct resolver *, resolver_free)

#define RESOLVER(name, sim, model) \
	CLEANUP(resolver_freep) struct resolver *name = resolver_new(sim, model)

/* The resolution of a spelling, which must not be refused. */
struct resolution resolved(struct resolver *resolver, const char *spelling);

/* The best encoding on the only PMU, which must exist. */
const struct encoding *encoded(struct resolver *resolver, const char *spelling);

/* The detail of an event, which must be unavailable for this reason. */
const char *unavailable(struct resolver *resolver, const char *spelling, enum reason reason);

/* The sentence for a request, which must fail with -EINVAL. */
const char *refused(struct resolver *resolver, struct event_request request);

/* NULL if the spelling is no typo, else the nearest name or "". */
const char *typo_of(struct resolver *resolver, const char *spelling);
