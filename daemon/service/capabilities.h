#pragma once

#include "lib/kernel/kernel.h"

/*
 * Gives up for good each capability that counting, a later reload or a new front cannot need.
 * Capabilities belong to a thread, so call it before there is a second one. Returns 0 or
 * -ENOMEM.
 */
int capabilities_reduce(struct kernel *kernel, bool binds_sockets);
