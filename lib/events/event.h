#pragma once

#include "lib/cpu/encoding.h"
#include "lib/host/host.h"

/*
 * How an event is counted on one kind of PMU. The encodings all count the same thing, and the first
 * that the kernel accepts is used. If there is none, the reason says why.
 */
struct route {
	const char *pmu; /* the PMU's kind: "cpu", "cpu_atom", "software", "uncore_imc" */
	/* For EVENT_UNCORE and EVENT_PER_CPU: the PMUs to open, each under its own type. */
	const struct pmu *const *units;
	size_t n_units;
	const struct encoding *encodings;
	size_t n_encodings;
	enum reason reason;
	const char *detail;
};

struct event_request {
	/* As perf or libpfm4 spells it, modifiers included. */
	const char *spelling;
	/* More modifiers, from a config's keys: "cmask=1,inv=1,u=1". May be NULL. */
	const char *modifiers;
	/* Counted for a task or a cgroup, so it must not watch other people's work. */
	bool confined;
	/* For a tracepoint, such as "fd == 1"; or NULL. It must outlive the resolution. */
	const char *filter;
};

/* What a spelling means on this host. */
struct resolution {
	/* The middle of the metric's name, such as cycles_user. An unavailable event has one too.
	 */
	const char *stem;
	const char *unit; /* "seconds", "bytes", "joules", or NULL for a plain count */
	const char *description;
	enum event_class class;
	const char *mode; /* how the stem ends: one of mode_suffixes */
	bool pinned;      /* :D */
	bool user_only;
	bool kernel_only;
	bool raw;       /* a bare code, whose meaning depends on the CPU model */
	bool pmu_named; /* the spelling picks one PMU, as in cpu_atom/cycles/ */
	bool precise;   /* can be sampled precisely */

	/* A core event has a route for each core PMU (or the named one); any other has one. */
	const struct route *routes;
	size_t n_routes;

	/* REASON_NONE if any route has an encoding. The detail is a sentence with the remedy. */
	enum reason reason;
	const char *detail;
};
