#pragma once

#include "lib/kernel/kernel.h"

/*
 * Gives up CAP_SYS_ADMIN for good, unless counting or a later reload could need it. Capabilities
 * belong to a thread, so call it before there is a second one.
 */
void capabilities_reduce(struct kernel *kernel);
