#pragma once

#include <stdbool.h>
#include <sys/socket.h>

#include "lib/base/error.h"

struct listen_address {
	const char *text;
	struct sockaddr_storage address;
	socklen_t length;
	bool every_address; /* ":19185": IPv4 and, where the host has it, IPv6 */
};

/* Returns 0 or -EINVAL. The text is not copied. */
int listen_address_parse(const char *text, struct listen_address *ret, struct error *error);
