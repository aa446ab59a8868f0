#pragma once

#include <systemd/sd-event.h>

#include "daemon/http/backend.h"
#include "daemon/http/web-config.h"
#include "lib/base/error.h"

/* Serves /metrics, the health routes and the page on any number of sockets. */
struct http;

/* Serves nothing until the first commit. Returns 0 or -errno. */
int http_new(sd_event *loop, const struct http_backend *backend, struct http **ret);
void http_free(struct http *http);

void http_answered(struct http *http, enum subject subject);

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
