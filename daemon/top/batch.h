#pragma once

#include "daemon/top/poller.h"

/*
 * Prints every view of each frame that has rates, as plain text. It stops after `n_frames` if that
 * is not 0, and then also when the daemon stays away. Returns 0 or -errno.
 */
int batch_run(struct poller *poller, const char *filter, unsigned n_frames, struct error *error);
