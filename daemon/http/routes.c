#include <string.h>

#include "daemon/http/accept.h"
#include "daemon/http/collect-query.h"
#include "daemon/http/page.h"
#include "daemon/http/server.h"
#include "daemon/http/status-json.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"

static const struct header no_sniffing = {"X-Content-Type-Options", "nosniff"};

static enum MHD_Result send_text_with(struct client *client, unsigned status, const char *text,
				      struct header header)
{
	return reply_send(client, &(struct reply){status, PLAIN_TEXT, text, strlen(text), header});
}

static enum MHD_Result send_text(struct client *client, unsigned status, const char *text)
{
	return send_text_with(client, status, text, (struct header){0});
}

/* A NULL body means that memory ran out. */
static enum MHD_Result send_body_as(struct client *client, unsigned status, struct body *body,
				    const char *type, struct header header)
{
	if (!body) {
		http_warn(client->http, &client->http->failure_log, "out of memory for a reply");
		return send_text(client, MHD_HTTP_SERVICE_UNAVAILABLE, "Out of memory.\n");
	}
	client->request.body = body_hold(body);
	return reply_send(client, &(struct reply){status, type, body->bytes.data,
						  body->bytes.length, header});
}

static enum MHD_Result send_body(struct client *client, struct body *body, const char *type,
				 struct header header)
{
	return send_body_as(client, MHD_HTTP_OK, body, type, header);
}

static enum MHD_Result wait_for(struct client *client, enum client_state state)
{
	client_suspend(client, state);
	return MHD_YES;
}

/* Suspends the client unless a body can be made for it now, or another request's will do. */
static bool must_wait(struct client *client, enum subject subject, const struct body *shared)
{
	if (!shared && !clients_have_room(client->http)) {
		client->request.answer_needed = 0;
		client_suspend(client, CLIENT_AWAITS_ROOM);
		return true;
	}
	if (inquiry_is_answered(client, subject))
		return false;
	client_suspend(client, CLIENT_AWAITS_ANSWER);
	return true;
}

static struct header encoding_header(bool gzip)
{
	return (struct header){gzip ? MHD_HTTP_HEADER_CONTENT_ENCODING : NULL, "gzip"};
}

/* The backend is asked what it is always asked, so nothing of the query reaches it. */
static enum MHD_Result serve_some_groups(struct client *client, size_t format, bool gzip)
{
	CLEANUP(snapshot_release) struct snapshot excerpt = {0};
	CLEANUP(buffer_release) struct buffer complaint = {0};
	struct http *http = client->http;
	struct body *body = NULL;
	enum MHD_Result result;

	if (must_wait(client, SUBJECT_METRICS, NULL))
		return MHD_YES;

	const struct snapshot *snapshot = http->backend.metrics(http->backend.data);
	const int r =
		snapshot ? collect_query_apply(client->connection, snapshot, &excerpt, &complaint)
			 : -ENOMEM;
	if (r == -ENOENT) {
		body = body_of_text(&http->bodies, &complaint);
		result = send_body_as(client, MHD_HTTP_BAD_REQUEST, body, PLAIN_TEXT, no_sniffing);
	} else {
		body = r == 0 ? body_of_excerpt(&http->bodies, &excerpt, format, gzip) : NULL;
		result = send_body(client, body, formats[format]->content_type,
				   encoding_header(gzip));
	}
	body_release(body);
	return result;
}

static enum MHD_Result serve_metrics(struct client *client)
{
	struct http *http = client->http;
	const size_t format = accept_format(client_header(client, MHD_HTTP_HEADER_ACCEPT));
	const bool gzip = accept_gzip(client_header(client, MHD_HTTP_HEADER_ACCEPT_ENCODING));
	struct body **shared = &http->shared[SHARED_METRICS + 2 * format + gzip];

	if (collect_query_is_given(client->connection))
		return serve_some_groups(client, format, gzip);
	if (must_wait(client, SUBJECT_METRICS, *shared))
		return MHD_YES;
	if (!*shared) {
		const struct snapshot *snapshot = http->backend.metrics(http->backend.data);

		*shared = snapshot ? body_of_metrics(&http->bodies, snapshot, format, gzip) : NULL;
	}
	return send_body(client, *shared, formats[format]->content_type, encoding_header(gzip));
}

/* The page, or the same facts as JSON. */
static enum MHD_Result serve_status(struct client *client, bool html)
{
	struct http *http = client->http;
	struct body **shared = &http->shared[html ? SHARED_PAGE : SHARED_STATUS];

	if (must_wait(client, SUBJECT_STATUS, *shared))
		return MHD_YES;
	if (!*shared) {
		const struct buffer *status = http->backend.status(http->backend.data);
		struct buffer text = {.failed = !status};

		if (status && html)
			page_append_html(&text, status);
		else if (status)
			status_append_json(&text, status);
		*shared = body_of_text(&http->bodies, &text);
	}
	if (html)
		return send_body(client, *shared, "text/html; charset=utf-8",
				 (struct header){"Content-Security-Policy", PAGE_POLICY});
	return send_body(client, *shared, "application/json", no_sniffing);
}

static enum MHD_Result serve_health(struct client *client, const char *text)
{
	return inquiry_is_answered(client, SUBJECT_HEALTH) ? send_text(client, MHD_HTTP_OK, text)
							   : wait_for(client, CLIENT_AWAITS_ANSWER);
}

static enum MHD_Result serve_path(struct client *client, const char *path)
{
	struct asset asset;

	if (strcmp(path, "/metrics") == 0)
		return serve_metrics(client);
	if (strcmp(path, "/-/healthy") == 0)
		return serve_health(client, "pmcd is healthy.\n");
	/* Nothing is served before the first config is in force. */
	if (strcmp(path, "/-/ready") == 0)
		return serve_health(client, "pmcd is ready.\n");
	if (strcmp(path, "/") == 0)
		return serve_status(client, true);
	if (strcmp(path, "/status.json") == 0)
		return serve_status(client, false);
	if (page_find_asset(path, &asset))
		return reply_send(client, &(struct reply){MHD_HTTP_OK, asset.type, asset.bytes,
							  asset.length, no_sniffing});
	return send_text(client, MHD_HTTP_NOT_FOUND, "Not found. The metrics are at /metrics.\n");
}

static enum MHD_Result serve_if_admitted(struct client *client, const char *path)
{
	struct http *http = client->http;
	enum admission *admission = &client->request.admission;

	if (*admission == ADMISSION_PENDING)
		*admission = web_config_has_users(http->web) ? auth_admit(http->auth, client)
							     : ADMISSION_GRANTED;
	switch (*admission) {
	case ADMISSION_GRANTED:
		return serve_path(client, path);
	case ADMISSION_PENDING:
		return wait_for(client, CLIENT_AWAITS_PASSWORD_CHECK);
	case ADMISSION_DENIED:
		return send_text_with(client, MHD_HTTP_UNAUTHORIZED,
				      "A user name and password are needed.\n",
				      (struct header){MHD_HTTP_HEADER_WWW_AUTHENTICATE,
						      "Basic realm=\"pmcd\", charset=\"UTF-8\""});
	case ADMISSION_BUSY:
		return send_text_with(client, MHD_HTTP_TOO_MANY_REQUESTS,
				      "Too many passwords are waiting to be checked.\n",
				      (struct header){MHD_HTTP_HEADER_RETRY_AFTER, "1"});
	default:
		return send_text(client, MHD_HTTP_SERVICE_UNAVAILABLE,
				 "The password cannot be checked now.\n");
	}
}

static bool is_within_rate_limit(struct http *http)
{
	const struct rate_limit *limit = http->web ? &http->web->rate_limit : NULL;

	if (!limit || limit->interval == 0)
		return true;
	if (limit->burst == 0 ||
	    pace_next(&http->request_pace, limit->interval, limit->burst) > http->now)
		return false;
	pace_take(&http->request_pace, limit->interval, http->now);
	return true;
}

/* A reply to the first call closes the connection, which suits only a request that is refused. */
static enum MHD_Result check_headers(struct client *client, const char *method)
{
	const union MHD_ConnectionInfo *info = MHD_get_connection_info(
		client->connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE);

	client->request.headers_seen = true;
	/* libmicrohttpd 0.9.72 gives a size that no connection's memory could hold. */
	if (info && info->header_size > MAX_HEADER_BYTES && info->header_size <= CONNECTION_MEMORY)
		return send_text(client, MHD_HTTP_REQUEST_HEADER_FIELDS_TOO_LARGE,
				 "The headers are over 16 KiB.\n");
	if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
		return send_text_with(client, MHD_HTTP_METHOD_NOT_ALLOWED,
				      "Only GET and HEAD are served.\n",
				      (struct header){MHD_HTTP_HEADER_ALLOW, "GET, HEAD"});
	if (!is_within_rate_limit(client->http))
		return send_text(client, MHD_HTTP_TOO_MANY_REQUESTS,
				 "The web config's rate_limit is reached.\n");
	return MHD_YES;
}

enum MHD_Result route_request(UNUSED void *data, UNUSED struct MHD_Connection *connection,
			      const char *path, const char *method, UNUSED const char *version,
			      UNUSED const char *upload, size_t *upload_size, void **context)
{
	struct client *client = *context;

	if (!client || client->state == CLIENT_DROPPED)
		return MHD_NO;
	if (!client->request.headers_seen)
		return check_headers(client, method);
	if (*upload_size > 0) {
		*upload_size = 0;
		return MHD_YES;
	}
	return serve_if_admitted(client, path);
}
