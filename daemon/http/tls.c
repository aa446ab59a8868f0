#include "daemon/http/tls.h"

#include <arpa/inet.h>
#include <endian.h>
#include <gnutls/x509.h>
#include <string.h>
#include <time.h>

#include "lib/base/map.h"

/* Only forward secrecy and authenticated encryption. */
#define PRIORITIES "NORMAL:-RSA:-DHE-RSA:-MAC-ALL:+AEAD:-VERS-ALL"

struct tls {
	gnutls_certificate_credentials_t credentials;
	gnutls_priority_t priorities;
	enum client_policy policy;
	struct string_list allowed_names;
	uint64_t digest;
};

DEFINE_CLEANUP(struct tls *, tls_free)
DEFINE_CLEANUP(gnutls_x509_crt_t, gnutls_x509_crt_deinit)
DEFINE_CLEANUP(gnutls_x509_privkey_t, gnutls_x509_privkey_deinit)

static gnutls_datum_t datum_of(const struct pem *pem)
{
	return (gnutls_datum_t){(unsigned char *)pem->text.data, (unsigned)pem->text.length};
}

static int refuse(const struct pem *pem, const char *fault, int code, struct error *error)
{
	/* The ASN.1 parser reports a lack of memory as a fault in the text. */
	if (code == GNUTLS_E_MEMORY_ERROR || errno == ENOMEM)
		return error_no_memory(error);
	return config_fail(error, &pem->origin, "%s %s: %s", pem->source, fault,
			   gnutls_strerror(code));
}

static int check_certificate(const struct tls_settings *settings, bool *is_rsa, struct error *error)
{
	const struct pem *pem = &settings->certificate;
	CLEANUP(gnutls_x509_crt_deinitp) gnutls_x509_crt_t certificate = NULL;
	const gnutls_datum_t text = datum_of(pem);
	char date[32] = "";
	struct tm fields;

	int r = gnutls_x509_crt_init(&certificate);
	if (r >= 0)
		r = gnutls_x509_crt_import(certificate, &text, GNUTLS_X509_FMT_PEM);
	if (r < 0)
		return refuse(pem, "is not a PEM certificate", r, error);

	const int algorithm = gnutls_x509_crt_get_pk_algorithm(certificate, NULL);
	*is_rsa = algorithm == GNUTLS_PK_RSA || algorithm == GNUTLS_PK_RSA_PSS;

	const time_t end = gnutls_x509_crt_get_expiration_time(certificate);
	if (settings->may_have_expired || end == (time_t)-1 || end >= time(NULL))
		return 0;
	if (gmtime_r(&end, &fields))
		strftime(date, sizeof(date), "%F %R UTC", &fields);
	return config_fail(error, &pem->origin, "%s expired at %s", pem->source, date);
}

static int check_key(const struct pem *pem, struct error *error)
{
	CLEANUP(gnutls_x509_privkey_deinitp) gnutls_x509_privkey_t key = NULL;
	const gnutls_datum_t text = datum_of(pem);

	int r = gnutls_x509_privkey_init(&key);
	if (r >= 0)
		r = gnutls_x509_privkey_import2(key, &text, GNUTLS_X509_FMT_PEM, NULL, 0);
	return r < 0 ? refuse(pem, "is not a PEM key without a passphrase", r, error) : 0;
}

static int load_identity(struct tls *tls, const struct tls_settings *settings, struct error *error)
{
	const gnutls_datum_t chain = datum_of(&settings->certificate);
	const gnutls_datum_t key = datum_of(&settings->key);

	int r = check_key(&settings->key, error);
	if (r < 0)
		return r;
	r = gnutls_certificate_set_x509_key_mem(tls->credentials, &chain, &key,
						GNUTLS_X509_FMT_PEM);
	if (r == GNUTLS_E_CERTIFICATE_KEY_MISMATCH)
		return config_fail(error, &settings->key.origin, "%s is not the key of %s",
				   settings->key.source, settings->certificate.source);
	return r < 0 ? refuse(&settings->certificate, "cannot be used", r, error) : 0;
}

static int load_client_ca(struct tls *tls, const struct pem *pem, struct error *error)
{
	const gnutls_datum_t text = datum_of(pem);
	const int count =
		gnutls_certificate_set_x509_trust_mem(tls->credentials, &text, GNUTLS_X509_FMT_PEM);

	if (count > 0)
		return 0;
	return refuse(pem, "is not a list of PEM certificates",
		      count < 0 ? count : GNUTLS_E_NO_CERTIFICATE_FOUND, error);
}

/* The key is left out, as the certificate determines it. */
static uint64_t digest_of(const struct tls_settings *settings)
{
	uint64_t digest = hash_bytes(0, &settings->choices, sizeof(settings->choices));

	digest = hash_bytes(digest, settings->certificate.text.data,
			    settings->certificate.text.length);
	digest = hash_bytes(digest, settings->client_ca.text.data, settings->client_ca.text.length);
	for (size_t i = 0; i < settings->allowed_names.count; i++)
		digest = hash_bytes(digest, settings->allowed_names.items[i],
				    strlen(settings->allowed_names.items[i]) + 1);
	return digest;
}

/*
 * GnuTLS has one list of ciphers for both versions, so a limit on those of TLS 1.2 holds for
 * TLS 1.3 too. If it leaves TLS 1.2 none, only TLS 1.3 is spoken, with all of its own.
 */
static int spell_priorities(const struct tls_settings *settings, bool is_rsa, struct buffer *out,
			    struct error *error)
{
	/* In the order of the bits of enum tls_cipher. */
	static const char *const cipher_names[] = {"AES-256-GCM", "CHACHA20-POLY1305",
						   "AES-128-GCM"};
	static const char *const curve_names[N_CURVES] = {"SECP256R1", "SECP384R1", "SECP521R1",
							  "X25519"};
	const struct tls_choices *choices = &settings->choices;
	const unsigned ciphers = is_rsa ? choices->rsa_ciphers : choices->ecdsa_ciphers;
	const bool speaks_1_2 = choices->allow_1_2 && (!choices->limits_ciphers || ciphers);
	const bool limits_ciphers = speaks_1_2 && choices->limits_ciphers;

	if (!speaks_1_2 && !choices->allow_1_3)
		return config_fail(error, &settings->certificate.origin,
				   "cipher_suites has no TLS_ECDHE_%s suite with GCM or CHACHA20, "
				   "which %s needs; add one, or allow TLS13",
				   is_rsa ? "RSA" : "ECDSA", settings->certificate.source);
	buffer_printf(out, "%s%s%s%s%s", PRIORITIES, choices->allow_1_3 ? ":+VERS-TLS1.3" : "",
		      speaks_1_2 ? ":+VERS-TLS1.2" : "",
		      choices->server_precedence ? ":%SERVER_PRECEDENCE" : "",
		      limits_ciphers ? ":-CIPHER-ALL" : "");
	for (size_t i = 0; limits_ciphers && i < ARRAY_SIZE(cipher_names); i++)
		if (ciphers >> i & 1)
			buffer_printf(out, ":+%s", cipher_names[i]);
	for (size_t i = 0; i < choices->n_curves; i++)
		buffer_printf(out, "%s:+GROUP-%s", i == 0 ? ":-GROUP-ALL" : "",
			      curve_names[choices->curves[i]]);
	return buffer_text(out) ? 0 : error_no_memory(error);
}

void tls_settings_release(struct tls_settings *settings)
{
	if (settings->key.text.data)
		explicit_bzero(settings->key.text.data, settings->key.text.length);
	buffer_release(&settings->key.text);
	buffer_release(&settings->certificate.text);
	buffer_release(&settings->client_ca.text);
}

int tls_new(const struct tls_settings *settings, struct tls **ret, struct error *error)
{
	CLEANUP(tls_freep) struct tls *tls = calloc(1, sizeof(*tls));
	CLEANUP(buffer_release) struct buffer priorities = {0};
	bool is_rsa = false;

	if (!tls)
		return error_no_memory(error);
	tls->policy = settings->choices.policy;
	tls->allowed_names = settings->allowed_names;
	tls->digest = digest_of(settings);

	errno = 0;
	int r = check_certificate(settings, &is_rsa, error)
			?: spell_priorities(settings, is_rsa, &priorities, error);
	if (r < 0)
		return r;
	r = gnutls_priority_init(&tls->priorities, priorities.data, NULL);
	if (r >= 0)
		r = gnutls_certificate_allocate_credentials(&tls->credentials);
	if (r < 0)
		return refuse(&settings->certificate, "cannot be served", r, error);

	r = load_identity(tls, settings, error);
	if (r >= 0 && settings->client_ca.source)
		r = load_client_ca(tls, &settings->client_ca, error);
	if (r < 0)
		return r;
	*ret = STEAL(tls);
	return 0;
}

void tls_free(struct tls *tls)
{
	if (!tls)
		return;
	if (tls->credentials)
		gnutls_certificate_free_credentials(tls->credentials);
	if (tls->priorities)
		gnutls_priority_deinit(tls->priorities);
	free(tls);
}

bool tls_equal(const struct tls *a, const struct tls *b)
{
	return a && b ? a->digest == b->digest : a == b;
}

static bool name_is(int type, const char *name, size_t length, const char *allowed)
{
	struct in6_addr address;

	if (type == GNUTLS_SAN_IPADDRESS)
		return (length == 4 || length == sizeof(address)) &&
		       inet_pton(length == 4 ? AF_INET : AF_INET6, allowed, &address) == 1 &&
		       memcmp(name, &address, length) == 0;
	return (type == GNUTLS_SAN_DNSNAME || type == GNUTLS_SAN_RFC822NAME ||
		type == GNUTLS_SAN_URI) &&
	       length == strlen(allowed) && memcmp(name, allowed, length) == 0;
}

static bool has_allowed_name(const struct tls *tls, const gnutls_datum_t *der)
{
	CLEANUP(gnutls_x509_crt_deinitp) gnutls_x509_crt_t certificate = NULL;

	if (gnutls_x509_crt_init(&certificate) < 0 ||
	    gnutls_x509_crt_import(certificate, der, GNUTLS_X509_FMT_DER) < 0)
		return false;
	for (unsigned position = 0;; position++) {
		char name[2048];
		size_t length = sizeof(name);
		const int type = gnutls_x509_crt_get_subject_alt_name(certificate, position, name,
								      &length, NULL);

		if (type < 0)
			return false;
		for (size_t i = 0; i < tls->allowed_names.count; i++)
			if (name_is(type, name, length, tls->allowed_names.items[i]))
				return true;
	}
}

static int verify_client(gnutls_session_t session)
{
	const struct tls *tls = gnutls_session_get_ptr(session);
	gnutls_typed_vdata_st purpose = {
		.type = GNUTLS_DT_KEY_PURPOSE_OID,
		.data = (unsigned char *)GNUTLS_KP_TLS_WWW_CLIENT,
	};
	unsigned length = 0, faults = 0;
	const gnutls_datum_t *chain = gnutls_certificate_get_peers(session, &length);

	if (!chain || length == 0)
		return tls->policy == CLIENT_CERT_VERIFIED_IF_GIVEN ? 0
								    : GNUTLS_E_CERTIFICATE_ERROR;
	if (tls->policy >= CLIENT_CERT_VERIFIED_IF_GIVEN &&
	    (gnutls_certificate_verify_peers(session, &purpose, 1, &faults) < 0 || faults != 0))
		return GNUTLS_E_CERTIFICATE_ERROR;
	if (tls->allowed_names.count > 0 && !has_allowed_name(tls, &chain[0]))
		return GNUTLS_E_CERTIFICATE_ERROR;
	return 0;
}

bool tls_apply(struct tls *tls, gnutls_session_t session)
{
	const bool required = tls->policy == CLIENT_CERT_REQUIRED ||
			      tls->policy == CLIENT_CERT_REQUIRED_AND_VERIFIED;

	if (tls->policy != CLIENT_CERT_IGNORED)
		gnutls_certificate_server_set_request(session, required ? GNUTLS_CERT_REQUIRE
									: GNUTLS_CERT_REQUEST);
	if (tls->policy >= CLIENT_CERT_VERIFIED_IF_GIVEN || tls->allowed_names.count > 0) {
		/* libmicrohttpd needs this pointer only for pre-shared keys. */
		gnutls_session_set_ptr(session, tls);
		gnutls_session_set_verify_function(session, verify_client);
	}
	return gnutls_priority_set(session, tls->priorities) >= 0 &&
	       gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, tls->credentials) >= 0;
}

static uint64_t sequence_number(gnutls_session_t session, bool incoming)
{
	uint64_t number;

	if (gnutls_record_get_state(session, incoming, NULL, NULL, NULL, (unsigned char *)&number) <
	    0)
		return 0;
	return be64toh(number);
}

uint64_t tls_count_records(gnutls_session_t session)
{
	return sequence_number(session, true) + sequence_number(session, false);
}
