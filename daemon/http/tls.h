#pragma once

#include <gnutls/gnutls.h>

#include "daemon/config/origin.h"
#include "lib/base/buffer.h"

/* A server's checked certificate and key, and what it asks of clients. */
struct tls;

enum client_policy {
	CLIENT_CERT_IGNORED,
	CLIENT_CERT_REQUESTED,
	CLIENT_CERT_REQUIRED,
	CLIENT_CERT_VERIFIED_IF_GIVEN,
	CLIENT_CERT_REQUIRED_AND_VERIFIED,
};

struct pem {
	struct buffer text;
	const char *source; /* what to call it in an error; NULL if it was not given */
	struct origin origin;
};

struct tls_settings {
	struct pem certificate;
	struct pem key;
	struct pem client_ca;
	enum client_policy policy;
	struct string_list allowed_names; /* must outlive the struct tls */
	bool allow_1_2;
	bool allow_1_3;
};

/* Returns 0, -ENOMEM, or -EINVAL with the place and the cause. */
int tls_new(const struct tls_settings *settings, struct tls **ret, struct error *error);

/* Takes NULL. */
void tls_free(struct tls *tls);

/* Whether the two would make the same handshakes. Takes NULL. */
bool tls_equal(const struct tls *a, const struct tls *b);

/* Sets a session up before its handshake. The struct tls must outlive it. */
bool tls_apply(struct tls *tls, gnutls_session_t session);

/* Records sent and received under the current keys; 0 during the handshake. */
uint64_t tls_count_records(gnutls_session_t session);
