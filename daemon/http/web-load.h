#pragma once

#include "daemon/http/web-config.h"

/* May run on any thread. Returns 0, -ENOMEM, or -EINVAL with "FILE:LINE:COL: cause". */
int web_config_load(const char *path, struct web_config **ret, struct error *error);

/*
 * A digest of the bytes of the file and of the certificates and key that it names, valid or not,
 * for --config.watch. May run on any thread. Returns 0 or -ENOMEM.
 */
int web_config_digest_files(const char *path, uint64_t *ret);
