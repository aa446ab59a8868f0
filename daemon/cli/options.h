#pragma once

#include "daemon/cli/invocation.h"

/* Returns 0, -EINVAL or -ENOMEM. Release *ret in every case. */
int options_parse(int argc, char *const *argv, struct invocation *ret, struct error *error);
void invocation_release(struct invocation *invocation);
