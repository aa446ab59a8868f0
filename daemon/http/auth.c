/*
 * Basic authentication. Verdicts are remembered, so a known password costs no bcrypt and never
 * waits. The suspended clients are the queue, and whoever has failed least goes first.
 */

#include <gnutls/crypto.h>
#include <netinet/in.h>
#include <string.h>
#include <strings.h>

#include "daemon/http/bcrypt.h"
#include "daemon/http/server.h"
#include "lib/base/map.h"

#define FORGIVEN_AFTER (60 * USEC_PER_SEC)

enum {
	REMEMBERED = 128,
	FAILURE_SLOTS = 1024,
	MAX_CREDENTIALS = 1024,
};

struct verdicts {
	struct credentials_digest digests[REMEMBERED];
	size_t n_added;
};

struct auth {
	struct http *http;
	struct bcrypt *bcrypt;
	uint8_t key[32];
	/* Apart, so that wrong passwords cannot push the right ones out. */
	struct verdicts right;
	struct verdicts wrong;

	/* Wrong passwords by a hash of the address, and of the address with the user. */
	unsigned failures[FAILURE_SLOTS];
	uint64_t last_failure;

	struct login checking;
};

struct credentials {
	char text[MAX_CREDENTIALS + BCRYPT_HASH_LENGTH + 2]; /* user, password, hash */
	size_t length;
	const char *password;
	const char *hash;
	bool known_user;
};

static void credentials_wipe(struct credentials *credentials)
{
	explicit_bzero(credentials, sizeof(*credentials));
}

static int decode_header(const struct client *client, struct credentials *out)
{
	const char *header = client_header(client, MHD_HTTP_HEADER_AUTHORIZATION);
	gnutls_datum_t decoded;

	if (!header || strncasecmp(header, "Basic ", 6) != 0)
		return -EINVAL;

	const gnutls_datum_t encoded = {(unsigned char *)header + 6, (unsigned)strlen(header + 6)};
	const int r = gnutls_base64_decode2(&encoded, &decoded);
	if (r < 0)
		return r == GNUTLS_E_MEMORY_ERROR ? -ENOMEM : -EINVAL;
	if (decoded.size <= MAX_CREDENTIALS)
		memcpy(out->text, decoded.data, decoded.size);
	explicit_bzero(decoded.data, decoded.size);
	gnutls_free(decoded.data);
	return strlen(out->text) == decoded.size ? 0 : -EINVAL;
}

/* Fills zeroed credentials in. Returns 0, -ENOMEM, or -EINVAL if the request has none. */
static int read_credentials(const struct client *client, struct credentials *out)
{
	const struct web_config *web = client->http->web;
	const int r = decode_header(client, out);

	if (r < 0)
		return r;

	char *colon = strchr(out->text, ':');
	if (!colon)
		return -EINVAL;
	*colon = '\0';
	out->password = colon + 1;

	/* An unknown user is checked like any other, so that the time taken gives no name away. */
	out->hash = web->users[0].hash;
	for (size_t i = 0; i < web->n_users; i++) {
		if (strcmp(web->users[i].name, out->text) != 0)
			continue;
		out->hash = web->users[i].hash;
		out->known_user = true;
	}

	char *end = stpcpy(strchr(out->password, '\0') + 1, out->hash);
	*end++ = (char)out->known_user;
	out->length = (size_t)(end - out->text);
	return 0;
}

static uint64_t hash_of_address(const struct client *client)
{
	const struct sockaddr *peer =
		MHD_get_connection_info(client->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
			->client_addr;
	const struct sockaddr_in *ipv4 = (const void *)peer;
	const struct sockaddr_in6 *ipv6 = (const void *)peer;

	if (peer->sa_family == AF_INET)
		return hash_bytes(0, &ipv4->sin_addr, sizeof(ipv4->sin_addr));
	if (peer->sa_family == AF_INET6)
		return hash_bytes(0, &ipv6->sin6_addr, sizeof(ipv6->sin6_addr));
	return 0;
}

static int read_login(const struct auth *auth, struct client *client)
{
	CLEANUP(credentials_wipe) struct credentials credentials = {0};
	struct login *login = &client->request.login;
	const int r = read_credentials(client, &credentials);

	if (r < 0)
		return r;
	if (gnutls_hmac_fast(GNUTLS_MAC_SHA256, auth->key, sizeof(auth->key), credentials.text,
			     credentials.length, login->digest.bytes) < 0)
		return -ENOMEM;

	const uint64_t address = hash_of_address(client);
	login->address_slot = address % FAILURE_SLOTS;
	login->user_slot =
		hash_bytes(address, credentials.text, strlen(credentials.text)) % FAILURE_SLOTS;
	login->known_user = credentials.known_user;
	return 0;
}

static bool digests_equal(const struct credentials_digest *a, const struct credentials_digest *b)
{
	return memcmp(a, b, sizeof(*a)) == 0;
}

static bool verdicts_hold(const struct verdicts *verdicts, const struct login *login)
{
	for (size_t i = 0; i < MIN(verdicts->n_added, REMEMBERED); i++)
		if (digests_equal(&verdicts->digests[i], &login->digest))
			return true;
	return false;
}

static uint64_t recent_failures(const struct auth *auth, const struct client *client)
{
	const struct login *login = &client->request.login;

	return (uint64_t)auth->failures[login->address_slot] + auth->failures[login->user_slot] +
	       client->wrong_passwords;
}

static bool goes_before(const struct auth *auth, const struct client *a, const struct client *b)
{
	const uint64_t of_a = recent_failures(auth, a), of_b = recent_failures(auth, b);

	return of_a != of_b ? of_a < of_b : a->since < b->since;
}

static void wake_with(struct client *client, enum admission admission)
{
	client->request.admission = admission;
	client_resume(client);
}

/* The queue takes half of the connections. When it is full, its last gives way to a better one. */
static enum admission join_queue(struct auth *auth, const struct client *newcomer)
{
	struct client *client, *last = NULL;
	size_t length = 0;

	TAILQ_FOREACH (client, &auth->http->clients, link) {
		if (client->state != CLIENT_AWAITS_PASSWORD_CHECK)
			continue;
		length++;
		if (!last || goes_before(auth, last, client))
			last = client;
	}
	if (!last || length < auth->http->limits.connections / 2)
		return ADMISSION_PENDING;
	if (!goes_before(auth, newcomer, last))
		return ADMISSION_BUSY;
	wake_with(last, ADMISSION_BUSY);
	return ADMISSION_PENDING;
}

enum admission auth_admit(struct auth *auth, struct client *client)
{
	const int r = read_login(auth, client);

	if (r < 0)
		return r == -EINVAL ? ADMISSION_DENIED : ADMISSION_FAILED;
	if (verdicts_hold(&auth->right, &client->request.login))
		return ADMISSION_GRANTED;
	if (!verdicts_hold(&auth->wrong, &client->request.login))
		return join_queue(auth, client);
	client->wrong_passwords++;
	http_warn(auth->http, &auth->http->auth_log, "refused a wrong user name or password");
	return ADMISSION_DENIED;
}

static void finish_check(int result, void *data)
{
	struct auth *auth = data;
	struct http *http = auth->http;
	const struct login *login = &auth->checking;
	struct client *client;

	http_read_clock(http);
	if (result < 0) {
		http_warn(http, &http->failure_log, "cannot check a password: %s",
			  strerror(-result));
	} else if (result > 0 && login->known_user) {
		auth->right.digests[auth->right.n_added++ % REMEMBERED] = login->digest;
	} else {
		auth->wrong.digests[auth->wrong.n_added++ % REMEMBERED] = login->digest;
		if (auth->last_failure + FORGIVEN_AFTER < http->now)
			memset(auth->failures, 0, sizeof(auth->failures));
		auth->last_failure = http->now;
		auth->failures[login->address_slot]++;
		auth->failures[login->user_slot]++;
	}

	/* Those who sent the same ask again, and find the verdict. */
	TAILQ_FOREACH (client, &http->clients, link)
		if (client->state == CLIENT_AWAITS_PASSWORD_CHECK &&
		    digests_equal(&client->request.login.digest, &login->digest))
			wake_with(client, result < 0 ? ADMISSION_FAILED : ADMISSION_PENDING);
	http_pass_soon(http);
}

void auth_tend(struct auth *auth)
{
	struct client *client, *first = NULL;

	if (!auth || bcrypt_is_busy(auth->bcrypt))
		return;
	TAILQ_FOREACH (client, &auth->http->clients, link)
		if (client->state == CLIENT_AWAITS_PASSWORD_CHECK &&
		    (!first || goes_before(auth, client, first)))
			first = client;
	if (!first)
		return;

	CLEANUP(credentials_wipe) struct credentials credentials = {0};
	auth->checking = first->request.login;

	int r = read_credentials(first, &credentials);
	if (r >= 0)
		r = bcrypt_start(auth->bcrypt, credentials.password, credentials.hash);
	if (r < 0)
		finish_check(r, auth);
}

int auth_new(struct http *http, struct auth **ret)
{
	CLEANUP(freep) struct auth *auth = calloc(1, sizeof(*auth));

	if (!auth)
		return -ENOMEM;
	auth->http = http;
	if (gnutls_rnd(GNUTLS_RND_KEY, auth->key, sizeof(auth->key)) < 0)
		return -EIO;

	const int r = bcrypt_new(http->loop, finish_check, auth, &auth->bcrypt);
	if (r < 0)
		return r;
	*ret = STEAL(auth);
	return 0;
}

void auth_free(struct auth *auth)
{
	if (!auth)
		return;
	bcrypt_free(auth->bcrypt);
	free(auth);
}
