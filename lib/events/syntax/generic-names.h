#pragma once

#include "lib/events/event.h"

/* An event that Linux defines for every CPU: hardware, cache or software. */
struct generic_event {
	char name[32];       /* perf's first name for it */
	const char *aliases; /* comma-separated, or "" */
	char description[96];
	uint32_t type;
	uint64_t config;
};

/* Takes any of an event's names, in any letter case. */
bool generic_find(const char *name, struct generic_event *ret);

/* Gives the events in turn from index 0; false past the last. */
bool generic_at(size_t index, struct generic_event *ret);

/* Whether a comma-separated list holds these `length` characters, in any letter case. */
bool names_include(const char *names, const char *name, size_t length);
