#pragma once

#include "daemon/config/scope.h"

extern const struct scope_list all_scopes;
