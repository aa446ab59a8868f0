#pragma once

/*
 * What the files behind http.h share. A pass is one run of libmicrohttpd, followed by a look at
 * every deadline. Times are microseconds on CLOCK_MONOTONIC.
 */

#include <microhttpd.h>
#include <sys/queue.h>
#include <systemd/sd-event.h>

#include "daemon/http/backend.h"
#include "daemon/http/body.h"
#include "daemon/http/web-config.h"
#include "lib/base/pace.h"

#define NEVER UINT64_MAX

enum {
	MAX_HEADER_BYTES = 16 * 1024,
	CONNECTION_MEMORY = 2 * MAX_HEADER_BYTES,
};

/* What clients may take. Times are in microseconds. */
struct http_limits {
	size_t connections;
	uint64_t request_time; /* from a request's first byte to the last of its reply */
	uint64_t idle_time;    /* between the requests of a connection */
	size_t reply_bytes;    /* past this much in unsent replies, new ones wait */
	uint64_t reply_grace;  /* how long a slow reader may make them wait */
};

/* The bodies that take work to make. The metrics have one for each format and encoding. */
enum {
	SHARED_PAGE,
	SHARED_STATUS,
	SHARED_METRICS,
	N_SHARED = SHARED_METRICS + 2 * MAX_FORMATS,
};

enum client_state {
	CLIENT_IDLE, /* between requests */
	CLIENT_ASKING,
	CLIENT_AWAITS_PASSWORD_CHECK,
	CLIENT_AWAITS_ANSWER, /* of the backend */
	CLIENT_AWAITS_ROOM,   /* too many bytes of other replies are still unsent */
	CLIENT_RESUMED,
	CLIENT_RECEIVING,
	CLIENT_DROPPED,
};

enum admission {
	ADMISSION_PENDING,
	ADMISSION_GRANTED,
	ADMISSION_DENIED,
	ADMISSION_BUSY,
	ADMISSION_FAILED,
};

/* What is kept of the user name and password that a request gave. */
struct login {
	struct credentials_digest {
		uint8_t bytes[32];
	} digest;
	/* Where its failures are counted: by its address, and by its address with its user. */
	size_t address_slot;
	size_t user_slot;
	bool known_user;
};

/* One connection. */
struct client {
	struct http *http;
	struct MHD_Connection *connection;
	int fd;
	uint64_t listener;        /* its cookie */
	gnutls_session_t session; /* NULL for plain HTTP */
	struct web_config *web;   /* held for the session */
	enum client_state state;
	uint64_t since; /* when its request or its idleness began */
	uint64_t deadline;
	bool retired; /* its socket or TLS settings are no longer served */
	unsigned wrong_passwords;

	struct request {
		bool headers_seen;
		enum admission admission;
		struct login login;
		enum subject subject;
		uint64_t answer_needed; /* the number of the first that is fresh enough; or 0 */
		struct body *body;
		uint64_t answered_at;
	} request;

	TAILQ_ENTRY(client) link;
};

struct listener {
	struct http *http;
	sd_event_source *source; /* owns the descriptor */
	uint64_t cookie;         /* the kernel's name for the socket, the same in each duplicate */
};

/* libmicrohttpd speaks either plain HTTP or TLS, so there may be one of each. */
struct engine {
	struct MHD_Daemon *daemon;
	sd_event_source *traffic;
};

/* Its type and header are string literals, so they are compared by address. */
struct reply {
	unsigned status;
	const char *type;
	const void *bytes; /* must last until the request ends */
	size_t length;
	struct header header; /* one more, if it has a name */
};

/* A response only points at its bytes, so it serves again while their place and length hold. */
struct last_reply {
	struct reply reply;
	bool closes;
	struct MHD_Response *response;
};

/* The questions about one subject. They are numbered from 1, and at most one is open. */
struct inquiry {
	uint64_t asked;
	uint64_t answered;
	bool asked_in_this_pass;
	bool wanted_again; /* by a request that came after the last was asked */
};

/* Lets a kind of message through once a minute. */
struct log_limit {
	uint64_t next;
	unsigned long held_back;
};

struct http {
	sd_event *loop;
	struct http_backend backend;
	struct http_limits limits;
	struct web_config *web;
	struct auth *auth; /* NULL until a config has users */
	uint64_t now;      /* of the current pass */

	struct engine plain;
	struct engine secure;
	uint64_t tls_records;
	unsigned passes_without_progress;
	sd_event_source *timer;
	uint64_t timer_due;

	struct listener *listeners;
	size_t n_listeners;
	uint64_t accepting; /* the listener of the connection that is being added */
	bool draining;      /* that listener is about to be closed */
	uint64_t accept_again_at;
	int spare_fd; /* given up to let a scrape in when descriptors run out */

	TAILQ_HEAD(, client) clients;
	size_t n_clients; /* without the dropped */
	bool request_seen;
	uint64_t idle_check_due;

	struct inquiry inquiries[N_SUBJECTS];
	struct pace request_pace; /* for the web config's rate_limit */
	struct body_pool bodies;
	/* The scrapes of one pass share a body, so that a crowd costs no more than one. */
	struct body *shared[N_SHARED];
	struct last_reply last_reply;

	struct log_limit accept_log;
	struct log_limit drop_log;
	struct log_limit auth_log;
	struct log_limit failure_log;
};

/* server.c */

/* Has libmicrohttpd run, and the deadlines looked after, by that time or in the next turn. */
void http_wake_by(struct http *http, uint64_t due);
void http_pass_soon(struct http *http);

/* Sets `now`. */
void http_read_clock(struct http *http);
struct MHD_Daemon *http_current_daemon(const struct http *http);
void http_warn(struct http *http, struct log_limit *limit, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* listener.c */

/* It accepts nothing until listeners_enable(). Returns 0 or -errno. */
int listener_open(struct listener *listener, struct http *http, int socket,
		  sd_event_io_handler_t on_connection);
void listeners_free(struct listener *listeners, size_t count);
void listeners_enable(struct http *http, bool enabled);
void listener_accept(struct listener *listener, size_t at_most);

/* Ends a pause that is over. Returns when to call again. */
uint64_t listeners_tend(struct http *http);

/* client.c */

void client_on_connection(void *data, struct MHD_Connection *connection, void **context,
			  enum MHD_ConnectionNotificationCode code);
void *client_on_request_line(void *data, const char *uri, struct MHD_Connection *connection);
void client_on_request_end(void *data, struct MHD_Connection *connection, void **context,
			   enum MHD_RequestTerminationCode code);

const char *client_header(const struct client *client, const char *name);
void client_suspend(struct client *client, enum client_state state);
void client_resume(struct client *client);
void client_drop(struct client *client);

/* Lets it finish the request under way, or make one more at once. */
void client_retire(struct client *client);

/* Drops the client that has least to lose, if it has been there for `min_age`. */
bool clients_evict(struct http *http, uint64_t min_age);
bool clients_have_room(const struct http *http);

/* Drops those past their deadline and wakes those that have room. Returns when to call again. */
uint64_t clients_tend(struct http *http);

/* inquiry.c */

/* Whether the backend has an answer that was asked for after the request came. If not, it asks. */
bool inquiry_is_answered(struct client *client, enum subject subject);
void inquiry_end(struct http *http, enum subject subject);

/* At the end of a pass. Asks the questions that had to wait. */
void inquiries_tend(struct http *http);

/* auth.c */

/* Returns 0 or -errno. */
int auth_new(struct http *http, struct auth **ret);
void auth_free(struct auth *auth);

/* After ADMISSION_PENDING the client must wait, and ask again when it is resumed. */
enum admission auth_admit(struct auth *auth, struct client *client);

/* Starts the next check, if none is under way. Takes NULL. */
void auth_tend(struct auth *auth);

/* reply.c */

enum MHD_Result reply_send(struct client *client, const struct reply *reply);

/* Needed when the configured headers change. */
void reply_forget(struct last_reply *last);

/* routes.c */

enum MHD_Result route_request(void *data, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version, const char *upload,
			      size_t *upload_size, void **context);
