#pragma once

#include "daemon/format/formats.h"

/* The index in `formats` of the best that an Accept header allows, or else 0. Takes NULL. */
size_t accept_format(const char *header);

/* Whether an Accept-Encoding header asks for gzip. Takes NULL. */
bool accept_gzip(const char *header);
