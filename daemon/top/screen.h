#pragma once

#include "daemon/top/poller.h"

/*
 * Shows the poller's frames on the terminal until the user quits, or until `n_frames` with rates
 * were shown if that is not 0. Returns 0 or -errno.
 */
int screen_run(struct poller *poller, const char *filter, unsigned n_frames, struct error *error);
