#pragma once

#include "daemon/config/config.h"

/* Equal for those that say the same. */
uint64_t digest_group(const struct config_group *group);
uint64_t digest_config(const struct config *config);
