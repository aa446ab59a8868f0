#include <gnutls/abstract.h>
#include <string.h>

#include "daemon/http/http.h"
#include "daemon/http/server.h"
#include "daemon/log/log.h"

#define RECHECK_DELAY (250 * USEC_PER_MSEC)

enum {
	MAX_PASSES_WITHOUT_PROGRESS = 3,
};

static const struct http_limits default_limits = {
	.connections = 256,
	.request_time = 30 * USEC_PER_SEC,
	.idle_time = 330 * USEC_PER_SEC, /* Prometheus hangs up first, after 5 minutes */
	.reply_bytes = (size_t)32 << 20,
	.reply_grace = 2 * USEC_PER_SEC,
};

struct http_change {
	struct listener *listeners;
	size_t n_listeners;
	struct web_config *web;
};

/* Returns whether it has more to do at once. It has no timeouts: the deadlines are ours. */
static bool engine_run(const struct engine *engine)
{
	MHD_UNSIGNED_LONG_LONG timeout;

	if (!engine->daemon)
		return false;
	MHD_run(engine->daemon);
	return MHD_get_timeout(engine->daemon, &timeout) == MHD_YES;
}

/*
 * While a TLS handshake waits for its peer, libmicrohttpd keeps asking to be run at once. It is
 * believed only as long as records move; new bytes wake the loop in any case.
 */
static void continue_tls(struct http *http)
{
	const struct client *client;
	uint64_t records = 0;

	TAILQ_FOREACH (client, &http->clients, link)
		if (client->session)
			records += tls_count_records(client->session);
	if (records != http->tls_records)
		http->passes_without_progress = 0;
	http->tls_records = records;
	http_wake_by(http, ++http->passes_without_progress < MAX_PASSES_WITHOUT_PROGRESS
				   ? 0
				   : http->now + RECHECK_DELAY);
}

static void forget_shared_bodies(struct http *http)
{
	for (size_t i = 0; i < N_SHARED; i++)
		body_release(STEAL(http->shared[i]));
}

/* Runs libmicrohttpd and then looks after the deadlines. Never from within its callbacks. */
static void http_pass(struct http *http)
{
	http_read_clock(http);
	if (engine_run(&http->plain))
		http_pass_soon(http);
	if (engine_run(&http->secure))
		continue_tls(http);
	forget_shared_bodies(http);
	http_wake_by(http, clients_tend(http));
	inquiries_tend(http);
	http_wake_by(http, listeners_tend(http));
	auth_tend(http->auth);
}

static int on_traffic(UNUSED sd_event_source *source, UNUSED int fd, UNUSED uint32_t events,
		      void *data)
{
	struct http *http = data;

	http->request_seen = false;
	http->passes_without_progress = 0;
	http_pass(http);
	/* It may have been the first bytes of a request, which libmicrohttpd does not report. */
	if (!http->request_seen && http->n_clients > 0 && http->idle_check_due == NEVER) {
		http->idle_check_due = http->now + RECHECK_DELAY;
		http_wake_by(http, http->idle_check_due);
	}
	return 0;
}

static int on_timer(UNUSED sd_event_source *source, UNUSED uint64_t time, void *data)
{
	struct http *http = data;

	http->timer_due = NEVER;
	http_pass(http);
	return 0;
}

static void engine_stop(struct engine *engine)
{
	sd_event_source_disable_unref(engine->traffic);
	if (engine->daemon)
		MHD_stop_daemon(engine->daemon);
	*engine = (struct engine){0};
}

/* libmicrohttpd must be given a source of certificates, though tls_apply() replaces it. */
static int no_certificate(UNUSED gnutls_session_t session, UNUSED const gnutls_datum_t *authorities,
			  UNUSED int n_authorities, UNUSED const gnutls_pk_algorithm_t *algorithms,
			  UNUSED int n_algorithms, UNUSED gnutls_pcert_st **chain,
			  UNUSED unsigned *length, UNUSED gnutls_privkey_t *key)
{
	return -1;
}

/*
 * From version 1.0, libmicrohttpd queues a new connection for its next run, unless it is told that
 * only one thread calls it. The library's version decides, as it may be newer than its header.
 */
static unsigned single_thread_flag(void)
{
	const unsigned no_thread_safety = 1U << 19;

	return strverscmp(MHD_get_version(), "1.0") >= 0 ? no_thread_safety : 0;
}

/* It has no listening socket: accepting is ours, so that a reload never restarts it. */
static int engine_start(struct http *http, bool tls)
{
	struct engine *engine = tls ? &http->secure : &http->plain;
	const unsigned flags = MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME |
			       (tls ? MHD_USE_TLS : 0) | single_thread_flag();

	if (engine->daemon)
		return 0;
	errno = 0;
	/* clang-format off */
	engine->daemon = MHD_start_daemon(flags, 0, NULL, NULL, route_request, http,
		MHD_OPTION_CONNECTION_LIMIT, (unsigned)(2 * http->limits.connections),
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
		MHD_OPTION_NOTIFY_CONNECTION, client_on_connection, http,
		MHD_OPTION_URI_LOG_CALLBACK, client_on_request_line, http,
		MHD_OPTION_NOTIFY_COMPLETED, client_on_request_end, http,
		tls ? MHD_OPTION_HTTPS_CERT_CALLBACK : MHD_OPTION_END, no_certificate,
		MHD_OPTION_END);
	/* clang-format on */
	if (!engine->daemon)
		return errno > 0 ? -errno : -EOPNOTSUPP;

	const int fd = MHD_get_daemon_info(engine->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
	const int r = sd_event_add_io(http->loop, &engine->traffic, fd, EPOLLIN, on_traffic, http);
	if (r < 0)
		engine_stop(engine);
	return r;
}

int http_new(sd_event *loop, const struct http_backend *backend, struct http **ret)
{
	struct http *http = malloc(sizeof(*http));

	if (!http)
		return -ENOMEM;
	*http = (struct http){
		.loop = loop,
		.backend = *backend,
		.limits = default_limits,
		.timer_due = NEVER,
		.idle_check_due = NEVER,
		.accept_again_at = NEVER,
		.spare_fd = -1,
	};
	TAILQ_INIT(&http->clients);

	const int r = sd_event_add_time(loop, &http->timer, CLOCK_MONOTONIC, NEVER,
					10 * USEC_PER_MSEC, on_timer, http);
	if (r < 0) {
		http_free(http);
		return r;
	}
	*ret = http;
	return 0;
}

void http_free(struct http *http)
{
	struct client *client;

	if (!http)
		return;
	listeners_free(http->listeners, http->n_listeners);
	/* libmicrohttpd aborts if it is stopped with a connection suspended. */
	TAILQ_FOREACH (client, &http->clients, link)
		client_resume(client);
	engine_stop(&http->plain);
	engine_stop(&http->secure);
	reply_forget(&http->last_reply);
	auth_free(http->auth);
	body_pool_release(&http->bodies);
	web_config_free(http->web);
	closep(&http->spare_fd);

	sd_event_source_disable_unref(http->timer);
	free(http);
}

void http_answered(struct http *http, enum subject subject)
{
	forget_shared_bodies(http);
	inquiry_end(http, subject);
}

/* One at a time, so that a flood takes turns with reading and with the clients already here. */
static int on_connection(UNUSED sd_event_source *source, UNUSED int fd, UNUSED uint32_t events,
			 void *data)
{
	struct listener *listener = data;

	http_read_clock(listener->http);
	listener_accept(listener, 1);
	http_pass(listener->http);
	return 0;
}

static int change_open(struct http_change *change, struct http *http, const int *sockets,
		       size_t n_sockets)
{
	change->listeners = calloc(n_sockets + 1, sizeof(*change->listeners));
	if (!change->listeners)
		return -ENOMEM;

	int r = engine_start(http, web_config_uses_tls(change->web));
	if (r >= 0 && web_config_has_users(change->web) && !http->auth)
		r = auth_new(http, &http->auth);
	while (r >= 0 && change->n_listeners < n_sockets) {
		const size_t i = change->n_listeners++;

		r = listener_open(&change->listeners[i], http, sockets[i], on_connection);
	}
	return r;
}

int http_prepare(struct http *http, const int *sockets, size_t n_sockets, struct web_config *web,
		 struct http_change **ret, struct error *error)
{
	struct http_change *change = calloc(1, sizeof(*change));

	if (!change) {
		web_config_free(web);
		return error_no_memory(error);
	}
	change->web = web;

	const int r = change_open(change, http, sockets, n_sockets);
	if (r < 0) {
		http_discard(change);
		return error_set(error, r, "cannot serve HTTP: %s", strerror(-r));
	}
	*ret = change;
	return 0;
}

static bool change_serves(const struct http_change *change, uint64_t listener)
{
	for (size_t i = 0; i < change->n_listeners; i++)
		if (change->listeners[i].cookie == listener)
			return true;
	return false;
}

/* A web config that was emptied by accident is a valid one. */
static void warn_of_lost_protection(const struct web_config *old, const struct web_config *new)
{
	if (web_config_uses_tls(old) && !web_config_uses_tls(new))
		log_warning("the web config no longer has tls_server_config: serving plain HTTP");
	if (web_config_has_users(old) && !web_config_has_users(new))
		log_warning("the web config no longer has basic_auth_users: no password is needed");
}

/*
 * Closing a socket would reset the connections that wait in its queue. libmicrohttpd 1.0 takes a
 * connection on only in its next run, which must come while the old settings hold.
 */
static void drain_listener(struct listener *listener)
{
	struct http *http = listener->http;

	http->draining = true;
	listener_accept(listener, http->limits.connections);
	http_pass(http);
	http->draining = false;
}

void http_commit(struct http *http, struct http_change *change)
{
	const bool same_tls =
		tls_equal(http->web ? http->web->tls : NULL, change->web ? change->web->tls : NULL);
	struct client *client;

	http_read_clock(http);
	TAILQ_FOREACH (client, &http->clients, link)
		if (!same_tls || !change_serves(change, client->listener))
			client_retire(client);
	for (size_t i = 0; i < http->n_listeners; i++)
		if (!change_serves(change, http->listeners[i].cookie))
			drain_listener(&http->listeners[i]);
	/* They ask again, as the users may have changed. */
	TAILQ_FOREACH (client, &http->clients, link)
		if (client->state == CLIENT_AWAITS_PASSWORD_CHECK)
			client_resume(client);
	warn_of_lost_protection(http->web, change->web);

	listeners_free(http->listeners, http->n_listeners);
	web_config_free(http->web);
	http->listeners = change->listeners;
	http->n_listeners = change->n_listeners;
	http->web = change->web;
	http->request_pace = (struct pace){0};
	reply_forget(&http->last_reply);
	free(change);
	listeners_enable(http, true);
	http_pass_soon(http);
}

void http_discard(struct http_change *change)
{
	if (!change)
		return;
	listeners_free(change->listeners, change->n_listeners);
	web_config_free(change->web);
	free(change);
}
