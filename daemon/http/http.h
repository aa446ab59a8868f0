#pragma once

#include <systemd/sd-event.h>

#include "daemon/metrics/snapshot.h"
#include "lib/base/error.h"

/* Serves /metrics, the health routes and the page on any number of sockets. */
struct http;

/* TLS and passwords, from a --web.config.file. Immutable. */
struct web_config;

/* May run on any thread. Returns 0, -ENOMEM, or -EINVAL with "FILE:LINE:COL: cause". */
int web_config_load(const char *path, struct web_config **ret, struct error *error);

/* These take NULL. */
void web_config_free(struct web_config *web);
bool web_config_uses_tls(const struct web_config *web);

/*
 * A digest of the bytes of the file and of the certificates and key that it names, valid or not,
 * for --config.watch. May run on any thread. Returns 0 or -ENOMEM.
 */
int web_config_digest_files(const char *path, uint64_t *ret);

/* All that the server knows of where its answers come from. */
struct http_backend {
	/*
	 * Asks for a fresh reading. True: it is there already. False: the scrape waits until the
	 * service calls http_reading_done().
	 */
	bool (*refresh)(void *data);
	/* The metrics as they are now, valid until the next call. NULL when out of memory. */
	const struct snapshot *(*metrics)(void *data);
	/* Appends the records of daemon/metrics/status.h. */
	void (*status)(void *data, struct buffer *out);
	void *data;
};

/* Serves nothing until the first commit. Returns 0 or -errno. */
int http_new(sd_event *loop, const struct http_backend *backend, struct http **ret);
void http_free(struct http *http);

void http_reading_done(struct http *http);

/* What clients may take. Times are in microseconds. */
struct http_limits {
	size_t connections;
	uint64_t request_time; /* from a request's first byte to the last of its reply */
	uint64_t idle_time;    /* between the requests of a connection */
	size_t reply_bytes;    /* past this much in unsent replies, new ones wait */
	uint64_t reply_grace;  /* how long a slow reader may make them wait */
};

/* The limits in force, which may be lowered before the first commit. */
struct http_limits *http_limits(struct http *http);

/* What a reload changes: the listening sockets and the web config. */
struct http_change;

/*
 * Prepares to serve exactly these listening sockets, which stay the caller's: they are duplicated,
 * and never shut down. Takes over `web` (NULL for plain HTTP), also on failure. Nothing changes
 * until the commit.
 */
int http_prepare(struct http *http, const int *sockets, size_t n_sockets, struct web_config *web,
		 struct http_change **ret, struct error *error);

/* Cannot fail. Requests under way are finished, also on a socket that is no longer served. */
void http_commit(struct http *http, struct http_change *change);

/* Takes NULL. */
void http_discard(struct http_change *change);
