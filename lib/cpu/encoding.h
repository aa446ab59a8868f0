#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Why something cannot be counted. */
enum reason {
	REASON_NONE,
	REASON_NO_PMU,
	REASON_PERMISSION,
	REASON_UNSUPPORTED,
	REASON_UNKNOWN,
	REASON_STARVED,
	REASON_LIMIT,
	REASON_PAUSED,
};

/* Where an event's code came from. */
enum via {
	VIA_FIXED,
	VIA_ARCHITECTURAL,
	VIA_MODEL,
	VIA_FILE,
	VIA_LIBPFM,
	VIA_SYSFS,
	VIA_GENERIC,
	VIA_SOFTWARE,
	VIA_SCHEDULER, /* no perf event */
	VIA_TRACEPOINT,
	VIA_RAW,
};

/* The words that users see; REASON_NONE is "". */
const char *reason_name(enum reason reason);
const char *via_name(enum via via);

enum event_class {
	EVENT_CORE,     /* takes a counter of a core PMU */
	EVENT_SOFTWARE, /* software events and tracepoints */
	EVENT_PER_CPU,  /* another PMU that works on every CPU, such as msr */
	EVENT_UNCORE,   /* a PMU with a cpumask */
};

/* The fields of perf_event_attr that say what is counted. */
struct event_code {
	uint32_t type;
	bool exclude_user;
	bool exclude_kernel;
	bool exclude_guest;
	bool exclude_host;
	bool pinned;  /* only for a group's leader */
	bool stopped; /* only for a member: it never counts, and takes no counter */
	/*
	 * From Linux 6.1, the Pentium 4's driver starts a counter from the period that was left to
	 * its last user. An endless period is always the same, so only a counter's first use is
	 * wrong.
	 */
	bool endless_period;
	uint8_t precise_ip;
	uint64_t config;
	uint64_t config1;
	uint64_t config2;
	const char *filter; /* of a tracepoint, or NULL; it is set once the event is open */

	/* Only for a sampled event. */
	uint64_t sample_period;
	uint64_t sample_type;
	uint64_t branch_filter;
};

bool event_code_equal(const struct event_code *a, const struct event_code *b);

/* Clears attr and fills in its size and the code. */
void event_code_to_attr(const struct event_code *code, struct perf_event_attr *attr);

/* What an event occupies while it counts. */
struct counter_needs {
	uint64_t general; /* the general counters that it may use, one bit each */
	uint32_t fixed;   /* likewise; with neither, it takes no counter */
	/* A register beside the counter: one of these, shared only by events with one value. */
	uint32_t registers;
	uint64_t register_value;
	bool halves_counters; /* while it counts, Linux uses only half of the general counters */
};

/* One way to count an event. */
struct encoding {
	struct event_code code;
	enum via via;
	struct counter_needs needs;
	double scale; /* from the raw count to the resolution's unit; 1 for a plain count */
	bool per_package;
	bool snapshot; /* a level, not a running count */
	/* An event that must be in the same kernel group: a Pentium 4 tagger, or `slots`. */
	const struct encoding *companion;
	bool leads; /* must be its kernel group's leader */
};
