/* Reads the web config format of the Prometheus exporter toolkit. */

#include "daemon/http/web-config.h"

#include <limits.h>
#include <string.h>

#include "daemon/http/bcrypt.h"
#include "daemon/http/web-load.h"
#include "daemon/http/web-reader.h"
#include "lib/base/text.h"

enum {
	MAX_USERS = 1024,
	MAX_HEADER_VALUE = 1024,
	MAX_BURST = 1000000,
	MIN_COST = 4,
	MAX_COST = 16, /* seconds a check; more would outlast a scrape */
};

enum {
	TLS_SERVER_CONFIG,
	HTTP_SERVER_CONFIG,
	BASIC_AUTH_USERS,
	RATE_LIMIT
};
static const char *const top_keys[] = {
	"tls_server_config",
	"http_server_config",
	"basic_auth_users",
	"rate_limit",
};

enum {
	HTTP2,
	HEADERS
};
static const char *const http_keys[] = {"http2", "headers"};

static const char *const header_names[] = {
	"Content-Security-Policy", "Strict-Transport-Security", "X-Content-Type-Options",
	"X-Frame-Options",         "X-XSS-Protection",
};

enum {
	INTERVAL,
	BURST
};
static const char *const rate_keys[] = {"interval", "burst"};

/* Two of the headers have a fixed set of values. */
static int check_header_value(const char *name, const struct yaml_field *field, struct error *error)
{
	static const char *const content_type_options[] = {"nosniff"};
	static const char *const frame_options[] = {"deny", "sameorigin"};
	const struct yaml_words *values = strcmp(name, "X-Content-Type-Options") == 0
						  ? YAML_WORDS("value", content_type_options)
					  : strcmp(name, "X-Frame-Options") == 0
						  ? YAML_WORDS("value", frame_options)
						  : NULL;
	int which;

	if (!values || !field->key)
		return 0;
	return field->value ? web_read_word(field, values, &which, error)
			    : config_fail(error, &field->key->origin, "%s needs a value", name);
}

static int read_headers(struct web_config *web, const struct yaml_field *field, struct error *error)
{
	struct yaml_field fields[ARRAY_SIZE(header_names)];
	struct header *headers = ARENA_NEW(&web->arena, struct header, ARRAY_SIZE(header_names));

	if (!headers)
		return error_no_memory(error);
	web->headers = headers;

	int r = web_read_fields(field, YAML_WORDS("header", header_names), fields, error);
	for (size_t i = 0; r >= 0 && i < ARRAY_SIZE(fields); i++) {
		const char *value = NULL;

		r = yaml_string(&fields[i], &value, error)
			    ?: check_header_value(header_names[i], &fields[i], error);
		if (r < 0 || !value)
			continue;
		if (strlen(value) > MAX_HEADER_VALUE)
			return config_fail(error, &fields[i].value->origin,
					   "a header may have %d bytes", MAX_HEADER_VALUE);
		value = arena_strdup(&web->arena, value);
		if (!value)
			return error_no_memory(error);
		headers[web->n_headers++] = (struct header){header_names[i], value};
	}
	return r;
}

/* HTTP/2 is never offered, so a client that would use it speaks HTTP/1.1. */
static int read_http(struct web_config *web, const struct yaml_field *field, struct error *error)
{
	struct yaml_field fields[ARRAY_SIZE(http_keys)];
	bool http2;

	const int r = web_read_fields(field, YAML_WORDS("key", http_keys), fields, error)
			      ?: yaml_bool(&fields[HTTP2], &http2, error);
	return r ?: read_headers(web, &fields[HEADERS], error);
}

static int read_rate_limit(struct rate_limit *limit, const struct yaml_field *field,
			   struct error *error)
{
	struct yaml_field fields[ARRAY_SIZE(rate_keys)];
	uint64_t interval = 0;

	int r = web_read_fields(field, YAML_WORDS("key", rate_keys), fields, error);
	r = r ?: yaml_duration(&fields[INTERVAL], &interval, error);
	r = r ?: yaml_unsigned(&fields[BURST], 0, MAX_BURST, &limit->burst, error);
	limit->interval = howmany(interval, NSEC_PER_USEC);
	return r;
}

/* No error quotes the value, which may be a password written by mistake. */
static int read_user(struct web_config *web, const struct yaml_pair *pair, struct web_user *user,
		     struct error *error)
{
	const char *name = pair->key->text;
	const int cost = bcrypt_cost(pair->value->text);

	if (name[0] == '\0' || strchr(name, ':') || strlen(name) > NAME_MAX)
		return config_fail(error, &pair->key->origin,
				   "a user name has 1 to %d bytes and no colon", NAME_MAX);
	if (cost < 0)
		return config_fail(
			error, &pair->value->origin,
			"this is not a bcrypt hash; make one with: htpasswd -nBC 10 USER");
	if (cost < MIN_COST || cost > MAX_COST)
		return config_fail(error, &pair->value->origin,
				   "the cost of a bcrypt hash must be from %d to %d, not %d",
				   MIN_COST, MAX_COST, cost);
	user->name = arena_strdup(&web->arena, name);
	user->hash = arena_strdup(&web->arena, pair->value->text);
	return user->name && user->hash ? 0 : error_no_memory(error);
}

static int read_users(struct web_config *web, const struct yaml_field *field, struct error *error)
{
	const struct yaml_pair *pairs = NULL;

	int r = yaml_pairs(field, &pairs, &web->n_users, error);
	if (r < 0)
		return r;
	if (web->n_users > MAX_USERS)
		return config_fail(error, &field->key->origin, "there may be %d users", MAX_USERS);

	struct web_user *users = ARENA_NEW(&web->arena, struct web_user, web->n_users);
	if (!users)
		return error_no_memory(error);
	web->users = users;
	for (size_t i = 0; r >= 0 && i < web->n_users; i++)
		r = read_user(web, &pairs[i], &users[i], error);
	return r;
}

static int read_top(struct yaml_reader *reader, const char *path, struct yaml_field *fields,
		    struct error *error)
{
	struct yaml_field top = {.name = "a web config"};

	return yaml_read_file(reader, path, &top.value, error)
		       ?: web_read_fields(&top, YAML_WORDS("key", top_keys), fields, error);
}

int web_config_load(const char *path, struct web_config **ret, struct error *error)
{
	CLEANUP(yaml_reader_release) struct yaml_reader reader = {0};
	CLEANUP(web_config_freep) struct web_config *web = calloc(1, sizeof(*web));
	struct yaml_field fields[ARRAY_SIZE(top_keys)];

	if (!web)
		return error_no_memory(error);
	web->holders = 1;

	int r = read_top(&reader, path, fields, error);
	r = r ?: read_rate_limit(&web->rate_limit, &fields[RATE_LIMIT], error);
	r = r ?: web_read_tls(web, &fields[TLS_SERVER_CONFIG], error);
	r = r ?: read_http(web, &fields[HTTP_SERVER_CONFIG], error);
	r = r ?: read_users(web, &fields[BASIC_AUTH_USERS], error);
	if (r < 0)
		return r;
	*ret = STEAL(web);
	return 0;
}

int web_config_digest_files(const char *path, uint64_t *ret)
{
	CLEANUP(yaml_reader_release) struct yaml_reader reader = {0};
	struct yaml_field top[ARRAY_SIZE(top_keys)];
	struct error ignored;

	*ret = 0;
	int r = web_digest_file(path, ret) ?: read_top(&reader, path, top, &ignored);
	r = r ?: web_digest_pem_files(&top[TLS_SERVER_CONFIG], ret);
	return r == -ENOMEM ? r : 0;
}
