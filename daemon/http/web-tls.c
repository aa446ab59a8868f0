/* Reads tls_server_config. */

#include <limits.h>
#include <string.h>

#include "daemon/http/web-reader.h"
#include "lib/base/file.h"

enum {
	MAX_PEM_BYTES = 1024 * 1024,
};

enum {
	CERT_FILE,
	KEY_FILE,
	CLIENT_CA_FILE,
	CERT,
	KEY,
	CLIENT_CA,
	CLIENT_AUTH_TYPE,
	CLIENT_ALLOWED_SANS,
	MIN_VERSION,
	MAX_VERSION,
	CIPHER_SUITES,
	CURVE_PREFERENCES,
	PREFER_SERVER_CIPHER_SUITES,
};
static const char *const tls_keys[] = {
	"cert_file",
	"key_file",
	"client_ca_file",
	"cert",
	"key",
	"client_ca",
	"client_auth_type",
	"client_allowed_sans",
	"min_version",
	"max_version",
	"cipher_suites",
	"curve_preferences",
	"prefer_server_cipher_suites",
};

enum {
	OLD_NAME_OF_REQUIRED = CLIENT_CERT_REQUIRED_AND_VERIFIED + 1,
};
static const char *const policy_names[] = {
	[CLIENT_CERT_IGNORED] = "NoClientCert",
	[CLIENT_CERT_REQUESTED] = "RequestClientCert",
	[CLIENT_CERT_REQUIRED] = "RequireAnyClientCert",
	[CLIENT_CERT_VERIFIED_IF_GIVEN] = "VerifyClientCertIfGiven",
	[CLIENT_CERT_REQUIRED_AND_VERIFIED] = "RequireAndVerifyClientCert",
	[OLD_NAME_OF_REQUIRED] = "RequireClientCert",
};

enum {
	TLS_1_0,
	TLS_1_1,
	TLS_1_2,
	TLS_1_3
};
static const char *const version_names[] = {"TLS10", "TLS11", "TLS12", "TLS13"};

/* A path is relative to the file that holds it. */
static int resolve_path(const struct yaml_node *node, char *path)
{
	const char *slash = node->text[0] == '/' ? NULL : strrchr(node->origin.file, '/');

	return path_format(path, "%.*s%s", slash ? (int)(slash + 1 - node->origin.file) : 0,
			   node->origin.file, node->text);
}

static int read_pem_file(struct web_config *web, const struct yaml_field *field, struct pem *pem,
			 struct error *error)
{
	char path[PATH_MAX];
	const char *name;

	int r = yaml_string(field, &name, error);
	if (r < 0)
		return r;
	r = resolve_path(field->value, path);
	if (r >= 0) {
		name = path;
		r = file_read(path, MAX_PEM_BYTES, &pem->text);
	}
	if (r < 0 && r != -ENOMEM)
		return config_fail(error, &field->value->origin, "cannot read %s: %s", name,
				   r == -EFBIG ? "it is over 1 MiB" : strerror(-r));
	pem->origin = field->value->origin;
	pem->source = r < 0 ? NULL : arena_strdup(&web->arena, path);
	return pem->source ? 0 : error_no_memory(error);
}

static int read_pem(struct web_config *web, const struct yaml_field *file,
		    const struct yaml_field *written, struct pem *pem, struct error *error)
{
	const char *text = NULL;

	if (file->value)
		return read_pem_file(web, file, pem, error);

	const int r = yaml_text(written, &text, error);
	if (r < 0 || !text)
		return r;
	buffer_puts(&pem->text, text);
	pem->source = written->name;
	pem->origin = written->value->origin;
	return pem->text.failed ? error_no_memory(error) : 0;
}

/* A min_version below TLS12 counts as TLS12. */
static int read_versions(const struct yaml_field *fields, struct tls_choices *choices,
			 struct error *error)
{
	const struct yaml_words *names = YAML_WORDS("TLS version", version_names);
	int least = TLS_1_2, most = TLS_1_3;

	const int r = web_read_word(&fields[MIN_VERSION], names, &least, error)
			      ?: web_read_word(&fields[MAX_VERSION], names, &most, error);
	if (r < 0)
		return r;
	if (most < least && fields[MAX_VERSION].value)
		return config_fail(error, &fields[MAX_VERSION].value->origin,
				   "max_version is below min_version, which is %s",
				   version_names[least]);
	if (most < TLS_1_2 && fields[MAX_VERSION].value)
		return config_fail(error, &fields[MAX_VERSION].value->origin,
				   "pmcd speaks TLS12 and later only");
	choices->allow_1_2 = least <= TLS_1_2;
	choices->allow_1_3 = most == TLS_1_3;
	return 0;
}

static int read_policy(const struct yaml_field *field, struct tls_choices *choices,
		       struct error *error)
{
	int policy = CLIENT_CERT_IGNORED;
	const int r =
		web_read_word(field, YAML_WORDS("client_auth_type", policy_names), &policy, error);

	choices->policy = (uint8_t)(policy == OLD_NAME_OF_REQUIRED ? CLIENT_CERT_REQUIRED : policy);
	return r;
}

static int read_allowed_names(struct web_config *web, const struct yaml_field *field,
			      struct string_list *names, struct error *error)
{
	const int r = yaml_strings(field, &web->arena, names, error);

	if (r < 0)
		return r;

	const char **copies = ARENA_NEW(&web->arena, const char *, names->count);
	for (size_t i = 0; copies && i < names->count; i++) {
		copies[i] = arena_strdup(&web->arena, names->items[i]);
		if (!copies[i])
			return error_no_memory(error);
	}
	names->items = copies;
	return copies ? 0 : error_no_memory(error);
}

/* Each of these would look like a check of clients, and be none. */
static int check_client_policy(const struct yaml_field *fields, const struct tls_settings *settings,
			       struct error *error)
{
	const enum client_policy policy = settings->choices.policy;
	const bool verifies = policy >= CLIENT_CERT_VERIFIED_IF_GIVEN;
	const char *const strict = policy_names[CLIENT_CERT_REQUIRED_AND_VERIFIED];

	if (verifies && !settings->client_ca.source)
		return config_fail(error, &fields[CLIENT_AUTH_TYPE].value->origin,
				   "%s needs client_ca_file or client_ca", policy_names[policy]);
	if (policy == CLIENT_CERT_IGNORED && settings->client_ca.source)
		return config_fail(error, &settings->client_ca.origin,
				   "a client CA does nothing without client_auth_type: %s", strict);
	if (fields[CLIENT_ALLOWED_SANS].value && policy != CLIENT_CERT_REQUIRED &&
	    policy != CLIENT_CERT_REQUIRED_AND_VERIFIED)
		return config_fail(error, &fields[CLIENT_ALLOWED_SANS].key->origin,
				   "client_allowed_sans needs client_auth_type: %s", strict);
	return 0;
}

int web_read_tls(struct web_config *web, const struct yaml_field *field, struct error *error)
{
	struct tls_settings *settings = &web->tls_settings;
	struct tls_choices *choices = &settings->choices;
	struct yaml_field fields[ARRAY_SIZE(tls_keys)];

	if (!field->value)
		return 0;
	choices->server_precedence = true;

	int r = web_read_fields(field, YAML_WORDS("key", tls_keys), fields, error);
	r = r ?: read_versions(fields, choices, error);
	r = r ?: read_policy(&fields[CLIENT_AUTH_TYPE], choices, error);
	r = r ?: web_read_suites(&fields[CIPHER_SUITES], choices, error);
	r = r ?: web_read_curves(&fields[CURVE_PREFERENCES], choices, error);
	r = r
		    ?: yaml_bool(&fields[PREFER_SERVER_CIPHER_SUITES], &choices->server_precedence,
				 error);
	r = r
		    ?: read_allowed_names(web, &fields[CLIENT_ALLOWED_SANS],
					  &settings->allowed_names, error);
	r = r ?: read_pem(web, &fields[CERT_FILE], &fields[CERT], &settings->certificate, error);
	r = r ?: read_pem(web, &fields[KEY_FILE], &fields[KEY], &settings->key, error);
	r = r
		    ?: read_pem(web, &fields[CLIENT_CA_FILE], &fields[CLIENT_CA],
				&settings->client_ca, error);
	if (r < 0)
		return r;
	if (!settings->certificate.source || !settings->key.source)
		return config_fail(error, &field->key->origin, "%s needs %s", field->name,
				   settings->key.source ? "cert_file or cert" : "key_file or key");
	return check_client_policy(fields, settings, error) ?: tls_new(settings, &web->tls, error);
}

int web_digest_file(const char *path, uint64_t *digest)
{
	CLEANUP(buffer_release) struct buffer text = {0};
	const int r = file_read(path, MAX_PEM_BYTES, &text);

	*digest = r < 0 ? hash_bytes(*digest, &r, sizeof(r))
			: hash_bytes(*digest, text.data, text.length);
	if (text.data)
		explicit_bzero(text.data, text.length);
	return r == -ENOMEM ? r : 0;
}

int web_digest_pem_files(const struct yaml_field *field, uint64_t *digest)
{
	struct yaml_field fields[ARRAY_SIZE(tls_keys)];
	struct error ignored;

	int r = web_read_fields(field, YAML_WORDS("key", tls_keys), fields, &ignored);
	for (size_t i = CERT_FILE; r >= 0 && i <= CLIENT_CA_FILE; i++) {
		char path[PATH_MAX];

		if (fields[i].value && resolve_path(fields[i].value, path) >= 0)
			r = web_digest_file(path, digest);
	}
	return r;
}
