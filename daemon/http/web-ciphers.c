/* Reads cipher_suites and curve_preferences, which have the names of Go's crypto/tls. */

#include <string.h>

#include "daemon/http/web-reader.h"

enum {
	N_CIPHERS = 3,
};

static const char *const suite_names[] = {
	/* For each kind of key, in the order of the bits of enum tls_cipher. */
	"TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384",
	"TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256",
	"TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
	"TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
	"TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256",
	"TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256",
	/* Those of TLS 1.3, which the list does not govern. */
	"TLS_AES_128_GCM_SHA256",
	"TLS_AES_256_GCM_SHA384",
	"TLS_CHACHA20_POLY1305_SHA256",
	/* Never offered, as they lack forward secrecy or authenticated encryption. */
	"TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA",
	"TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA",
	"TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA",
	"TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA",
	"TLS_RSA_WITH_AES_128_CBC_SHA",
	"TLS_RSA_WITH_AES_256_CBC_SHA",
	"TLS_RSA_WITH_AES_128_GCM_SHA256",
	"TLS_RSA_WITH_AES_256_GCM_SHA384",
};

static const char *const curve_names[N_CURVES] = {
	[CURVE_P256] = "CurveP256",
	[CURVE_P384] = "CurveP384",
	[CURVE_P521] = "CurveP521",
	[CURVE_X25519] = "X25519",
};

/* pmcd's own config takes one item for a list, but the other exporters do not. */
static int read_list(const struct yaml_field *field, struct arena *arena, struct yaml_list *ret,
		     struct error *error)
{
	if (field->value && field->value->kind != NODE_LIST)
		return config_fail(error, &field->value->origin, "%s must be a list", field->name);
	return yaml_list(field, arena, ret, error);
}

int web_read_suites(const struct yaml_field *field, struct tls_choices *choices,
		    struct error *error)
{
	CLEANUP(arena_release) struct arena arena = {0};
	struct yaml_list list = {0};
	int r = read_list(field, &arena, &list, error);

	for (size_t i = 0; r == 0 && i < list.count; i++) {
		int suite = 0;

		r = web_read_word(&list.items[i], YAML_WORDS("cipher suite", suite_names), &suite,
				  error);
		choices->limits_ciphers = true;
		if (suite < N_CIPHERS)
			choices->rsa_ciphers |= 1 << suite;
		else if (suite < 2 * N_CIPHERS)
			choices->ecdsa_ciphers |= 1 << (suite - N_CIPHERS);
	}
	return r;
}

int web_read_curves(const struct yaml_field *field, struct tls_choices *choices,
		    struct error *error)
{
	CLEANUP(arena_release) struct arena arena = {0};
	struct yaml_list list = {0};
	int r = read_list(field, &arena, &list, error);

	for (size_t i = 0; r == 0 && i < list.count; i++) {
		int curve = 0;

		r = web_read_word(&list.items[i], YAML_WORDS("curve", curve_names), &curve, error);
		if (!memchr(choices->curves, curve, choices->n_curves))
			choices->curves[choices->n_curves++] = (uint8_t)curve;
	}
	return r;
}
