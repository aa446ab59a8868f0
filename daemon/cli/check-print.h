#pragma once

#include "daemon/plan/plan.h"

/* Each prints the plan on stdout, and returns 0 or -errno. */
int check_print_text(const struct plan *plan);
int check_print_json(const struct plan *plan);
