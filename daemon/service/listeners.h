#pragma once

#include "daemon/config/config.h"
#include "lib/base/error.h"

/* A set of listening sockets. Start from {0}. Two sets may share a socket during a reload. */
struct listeners {
	struct listening_socket *items;
	int *fds; /* of the items, in their order */
	size_t count;
};

/* Takes the sockets that systemd passed, if any. Returns 0 or -errno. */
int listeners_inherit(struct listeners *ret, struct error *error);

/*
 * Makes the set that serves the addresses. It shares the sockets of `current` that are still of
 * use, and leaves them all listening whatever happens. Returns 0 or -errno, but never -EINVAL.
 */
int listeners_bind(const struct listeners *current, const struct listen_address *addresses,
		   size_t n_addresses, struct listeners *ret, struct error *error);

/* Logs the URL of each socket that `known` lacks. */
void listeners_announce(const struct listeners *set, const struct listeners *known, bool tls);

/* Empties the set, and closes its sockets but for those that `keep` has. `keep` may be NULL. */
void listeners_release(struct listeners *set, const struct listeners *keep);
