#pragma once

#include "lib/base/arena.h"
#include "lib/base/error.h"

/* One event of a list as perf's -e takes it: `a,{b,c}:u,cpu/event=1,umask=2/`. */
struct listed_event {
	const char *spelling; /* with the modifiers of its group */
	bool follows;         /* it stands in one pair of braces with the event before it */
	bool weak;            /* the group has :W, so it may be split if it does not fit */
};

typedef int event_list_visitor(const struct listed_event *event, void *data);

/*
 * Visits the events, whose spellings are in the arena, until a result is not 0. Returns that,
 * -ENOMEM, or -EINVAL for braces that do not pair up.
 */
int event_list_each(const char *text, struct arena *arena, event_list_visitor *visit, void *data,
		    struct error *error);

/* The length of the first event. Commas between slashes are its own. */
size_t event_list_first_length(const char *text, bool *unclosed);
