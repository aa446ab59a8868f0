#pragma once

/* A loaded web config as bytes, for a process that can open no file. */

#include "daemon/http/web-config.h"

/* NULL packs into no bytes. Running out of memory marks the buffer. */
void web_config_pack(const struct web_config *web, struct buffer *out);

/* The bytes must come from web_config_pack(). Returns 0 or -errno. */
int web_config_unpack(const struct buffer *packed, struct web_config **ret, struct error *error);

/* Wipes them first, as they hold the key. */
void packed_web_config_release(struct buffer *packed);
