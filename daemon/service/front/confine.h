#pragma once

#include "daemon/service/protocol.h"

/*
 * Closes inherited descriptors and applies every measure, before there is a second thread. One that
 * the kernel or a runtime refuses leaves its -errno in `refusals`, and the rest still apply.
 * Returns 0, or -errno if the front must not serve.
 */
int front_confine(int refusals[N_MEASURES]);
