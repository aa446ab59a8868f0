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

enum tls_cipher {
	CIPHER_AES_256_GCM = 1 << 0,
	CIPHER_CHACHA20_POLY1305 = 1 << 1,
	CIPHER_AES_128_GCM = 1 << 2,
};

enum tls_curve {
	CURVE_P256,
	CURVE_P384,
	CURVE_P521,
	CURVE_X25519,
	N_CURVES,
};

/* Single bytes, so that it has no padding and can be hashed and copied whole. */
struct tls_choices {
	uint8_t policy; /* an enum client_policy */
	bool allow_1_2;
	bool allow_1_3;
	bool server_precedence;
	/* If set, TLS 1.2 has only these ciphers, by the kind of the certificate's key. */
	bool limits_ciphers;
	uint8_t rsa_ciphers;
	uint8_t ecdsa_ciphers;
	uint8_t n_curves; /* 0 for the library's own */
	uint8_t curves[N_CURVES];
};

struct tls_settings {
	struct pem certificate;
	struct pem key;
	struct pem client_ca;
	struct string_list allowed_names; /* must outlive the struct tls */
	struct tls_choices choices;
	bool may_have_expired; /* the certificate was checked when its file was read */
};

/* Wipes the key. */
void tls_settings_release(struct tls_settings *settings);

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
