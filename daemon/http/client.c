#include <netinet/in.h>
#include <netinet/tcp.h>

#include "daemon/http/server.h"

#define RETIRED_IDLE_TIME (2 * USEC_PER_SEC)
#define TCP_CLOCK_SLACK (20 * USEC_PER_MSEC)

/* What the kernel may hold for a client that does not read. */
static const int max_unsent_bytes = 128 * 1024;

static void begin_request(struct client *client, uint64_t start)
{
	client->state = CLIENT_ASKING;
	client->since = start;
	client->deadline = start + client->http->limits.request_time;
}

/* Each session gets the certificate in force, so a renewal restarts nothing. */
static void set_up_tls(struct client *client)
{
	const union MHD_ConnectionInfo *info =
		MHD_get_connection_info(client->connection, MHD_CONNECTION_INFO_GNUTLS_SESSION);

	client->web = web_config_hold(client->http->web);
	client->session = info ? info->tls_session : NULL;
	if (!client->session || !tls_apply(client->web->tls, client->session))
		client_drop(client);
}

static struct client *client_new(struct http *http, struct MHD_Connection *connection)
{
	const int fd =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	struct client *client = malloc(sizeof(*client));

	if (!client) {
		shutdown(fd, SHUT_RDWR);
		return NULL;
	}
	*client = (struct client){
		.http = http,
		.connection = connection,
		.fd = fd,
		.listener = http->accepting,
		.retired = http->draining,
	};
	setsockopt(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &max_unsent_bytes, sizeof(max_unsent_bytes));
	begin_request(client, http->now);
	TAILQ_INSERT_TAIL(&http->clients, client, link);
	http->n_clients++;
	if (web_config_uses_tls(http->web))
		set_up_tls(client);
	return client;
}

static void end_request(struct client *client)
{
	body_release(client->request.body);
	client->request = (struct request){0};
}

static void client_free(struct client *client)
{
	if (!client)
		return;
	end_request(client);
	if (client->state != CLIENT_DROPPED)
		client->http->n_clients--;
	TAILQ_REMOVE(&client->http->clients, client, link);
	web_config_free(client->web);
	free(client);
}

void client_on_connection(void *data, struct MHD_Connection *connection, void **context,
			  enum MHD_ConnectionNotificationCode code)
{
	if (code == MHD_CONNECTION_NOTIFY_STARTED)
		*context = client_new(data, connection);
	else
		client_free(STEAL(*context));
}

/* What it returns is the context of the request. */
void *client_on_request_line(void *data, UNUSED const char *uri, struct MHD_Connection *connection)
{
	struct http *http = data;
	struct client *client =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
			->socket_context;

	http->request_seen = true;
	if (client && client->state == CLIENT_IDLE)
		begin_request(client, http->now);
	return client;
}

void client_on_request_end(void *data, UNUSED struct MHD_Connection *connection, void **context,
			   UNUSED enum MHD_RequestTerminationCode code)
{
	struct http *http = data;
	struct client *client = *context;

	if (!client)
		return;
	end_request(client);
	if (client->state == CLIENT_DROPPED)
		return;
	client->state = CLIENT_IDLE;
	client->since = http->now;
	client->deadline =
		http->now + (client->retired ? RETIRED_IDLE_TIME : http->limits.idle_time);
}

const char *client_header(const struct client *client, const char *name)
{
	return MHD_lookup_connection_value(client->connection, MHD_HEADER_KIND, name);
}

void client_suspend(struct client *client, enum client_state state)
{
	client->state = state;
	MHD_suspend_connection(client->connection);
}

void client_resume(struct client *client)
{
	if (client->state != CLIENT_AWAITS_PASSWORD_CHECK &&
	    client->state != CLIENT_AWAITS_ANSWER && client->state != CLIENT_AWAITS_ROOM)
		return;
	client->state = CLIENT_RESUMED;
	MHD_resume_connection(client->connection);
	http_pass_soon(client->http);
}

/* libmicrohttpd has no call to close a connection, but does so when it finds the socket dead. */
void client_drop(struct client *client)
{
	static const struct linger discard_unsent = {.l_onoff = 1};

	if (client->state == CLIENT_DROPPED)
		return;
	if (client->state == CLIENT_RECEIVING)
		setsockopt(client->fd, SOL_SOCKET, SO_LINGER, &discard_unsent,
			   sizeof(discard_unsent));
	client_resume(client);
	shutdown(client->fd, SHUT_RDWR);
	client->state = CLIENT_DROPPED;
	client->deadline = NEVER;
	client->http->n_clients--;
}

void client_retire(struct client *client)
{
	client->retired = true;
	if (client->state == CLIENT_IDLE)
		client->deadline = MIN(client->deadline, client->http->now + RETIRED_IDLE_TIME);
}

/* The oldest goes first, but one that is being answered counts as younger than it is. */
static uint64_t eviction_rank(const struct client *client)
{
	const bool answering = client->state != CLIENT_IDLE && client->state != CLIENT_ASKING &&
			       client->state != CLIENT_AWAITS_PASSWORD_CHECK;

	return client->since + (answering ? client->http->limits.reply_grace : 0);
}

bool clients_evict(struct http *http, uint64_t min_age)
{
	struct client *client, *victim = NULL;

	TAILQ_FOREACH (client, &http->clients, link)
		if (client->state != CLIENT_DROPPED &&
		    (!victim || eviction_rank(client) < eviction_rank(victim)))
			victim = client;
	if (!victim || victim->since + min_age > http->now)
		return false;
	http_warn(http, &http->drop_log, "closed the oldest of %zu connections to let a new one in",
		  http->n_clients);
	client_drop(victim);
	return true;
}

/* Two replies always fit, however large, so that one slow reader holds nobody up. */
bool clients_have_room(const struct http *http)
{
	return http->bodies.n_held < 2 || http->bodies.bytes_held < http->limits.reply_bytes;
}

/* Starts the clock of a request whose first line is still on its way. */
static void notice_partial_request(struct client *client)
{
	const uint64_t now = client->http->now;
	struct tcp_info info;
	socklen_t length = sizeof(info);

	if (getsockopt(client->fd, IPPROTO_TCP, TCP_INFO, &info, &length) < 0)
		return;

	const uint64_t silence = info.tcpi_last_data_recv * USEC_PER_MSEC;
	if (client->since + silence + TCP_CLOCK_SLACK < now)
		begin_request(client, now - silence);
}

/* Drops the slowest readers, who share the oldest body. Returns when to try again. */
static uint64_t make_room(struct http *http)
{
	struct client *client, *slowest = NULL;

	TAILQ_FOREACH (client, &http->clients, link) {
		if (!client->request.body)
			continue;
		if (client->state == CLIENT_DROPPED)
			return NEVER; /* its closing brings another pass */
		if (!slowest || client->request.answered_at < slowest->request.answered_at)
			slowest = client;
	}
	if (!slowest)
		return NEVER;

	const uint64_t due = slowest->request.answered_at + http->limits.reply_grace;
	if (due > http->now)
		return due;
	http_warn(http, &http->drop_log, "closed a connection that was too slow to read its reply");
	TAILQ_FOREACH (client, &http->clients, link)
		if (client->request.body == slowest->request.body)
			client_drop(client);
	return NEVER;
}

uint64_t clients_tend(struct http *http)
{
	const bool checking_idle = http->idle_check_due <= http->now;
	const bool room = clients_have_room(http);
	bool crowded = false;
	struct client *client;

	if (checking_idle)
		http->idle_check_due = NEVER;

	uint64_t next = http->idle_check_due;
	TAILQ_FOREACH (client, &http->clients, link) {
		if (checking_idle && client->state == CLIENT_IDLE)
			notice_partial_request(client);
		if (client->deadline <= http->now)
			client_drop(client);
		if (client->state == CLIENT_AWAITS_ROOM && room)
			client_resume(client);
		crowded |= client->state == CLIENT_AWAITS_ROOM;
		next = MIN(next, client->deadline);
	}

	const uint64_t retry = crowded ? make_room(http) : NEVER;
	return MIN(next, retry);
}
