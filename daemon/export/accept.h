#pragma once

#include "daemon/export/exposition.h"

/* The best format that an Accept header allows; text 0.0.4 if there is none. Takes NULL. */
enum exposition_format accept_format(const char *header);

/* Whether an Accept-Encoding header asks for gzip. Takes NULL. */
bool accept_gzip(const char *header);
