#pragma once

/* What the user of `pmcd top` is looking at, and how keys change that. */

#include "daemon/top/frame.h"
#include "daemon/top/listing.h"
#include "lib/base/buffer.h"

enum page {
	PAGE_LIST,
	PAGE_DETAILS,
	PAGE_NOTICES,
	PAGE_HELP,
};

/* Start from {0}. */
struct session {
	struct frame *frame;
	enum page page;
	size_t view;
	struct order orders[N_VIEWS];
	char filter[128];
	bool searching; /* keys go to the filter */
	bool paused;

	struct listing listing;
	size_t cursor;
	size_t first_row;
	struct buffer chosen; /* the key of the target that the cursor follows */
	bool has_chosen;

	/* The screen sets these two as it draws. */
	int page_height;
	int scroll; /* of the pages other than the list */
};

/* Takes over the frame. */
void session_show(struct session *session, struct frame *frame);
void session_release(struct session *session);

/* Takes a key as ncurses gives it. False means quit. */
bool session_press(struct session *session, int key);

/* The target that was opened, or NULL if it is gone. */
const struct row *session_chosen_row(const struct session *session);
