#pragma once

#include "daemon/http/tls.h"
#include "lib/base/arena.h"

struct web_user {
	const char *name;
	const char *hash; /* bcrypt */
};

struct header {
	const char *name;
	const char *value;
};

/* For all clients together, a token bucket. */
struct rate_limit {
	uint64_t interval; /* in microseconds; 0 for no limit */
	uint64_t burst;
};

/* TLS and passwords, from a --web.config.file. Immutable. */
struct web_config {
	struct tls *tls; /* NULL for plain HTTP */
	struct tls_settings tls_settings;
	const struct web_user *users;
	size_t n_users;
	const struct header *headers; /* added to every reply */
	size_t n_headers;
	struct rate_limit rate_limit;
	struct arena arena;
	unsigned holders;
};

/* These take NULL. */
bool web_config_has_users(const struct web_config *web);
bool web_config_uses_tls(const struct web_config *web);

/* Each hold is ended by a web_config_free(). */
struct web_config *web_config_hold(struct web_config *web);

/* Takes NULL. */
void web_config_free(struct web_config *web);
DEFINE_CLEANUP(struct web_config *, web_config_free)
