#pragma once

#include "lib/base/error.h"

/* Comes before any use of GnuTLS, on any thread. Returns 0 or -errno. */
int crypto_start(struct error *error);
