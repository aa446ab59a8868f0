#pragma once

#include "daemon/top/session.h"

/* Where the figures come from, and how fresh they are. */
struct connection {
	const char *name;
	uint64_t age;    /* of the session's frame, in nanoseconds */
	uint64_t period; /* between polls */
	struct error failure;
};

/* Draws the whole screen, and scrolls the session so that it fits `height` lines. */
void pages_draw(struct session *session, const struct connection *connection, struct canvas *canvas,
		int height);
