#include <string.h>

#include "daemon/http/server.h"

static bool add_header(struct MHD_Response *response, const char *name, const char *value)
{
	return MHD_add_response_header(response, name, value) == MHD_YES;
}

static bool add_configured_headers(struct MHD_Response *response, const struct web_config *web,
				   const struct header *own)
{
	for (size_t i = 0; web && i < web->n_headers; i++) {
		const struct header *header = &web->headers[i];
		const bool repeated = own->name && strcmp(own->name, header->name) == 0 &&
				      strcmp(own->value, header->value) == 0;

		if (!repeated && !add_header(response, header->name, header->value))
			return false;
	}
	return true;
}

static struct MHD_Response *response_new(const struct reply *reply, const struct web_config *web,
					 bool closes)
{
	struct MHD_Response *response = MHD_create_response_from_buffer(
		reply->length, (void *)reply->bytes, MHD_RESPMEM_PERSISTENT);

	if (!response)
		return NULL;
	if (add_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, reply->type) &&
	    (!reply->header.name ||
	     add_header(response, reply->header.name, reply->header.value)) &&
	    add_configured_headers(response, web, &reply->header) &&
	    (!closes || add_header(response, MHD_HTTP_HEADER_CONNECTION, "close")))
		return response;
	MHD_destroy_response(response);
	return NULL;
}

static bool have_one_response(const struct reply *a, const struct reply *b)
{
	return a->bytes == b->bytes && a->length == b->length && a->type == b->type &&
	       a->header.name == b->header.name && a->header.value == b->header.value;
}

void reply_forget(struct last_reply *last)
{
	if (last->response)
		MHD_destroy_response(STEAL(last->response));
}

enum MHD_Result reply_send(struct client *client, const struct reply *reply)
{
	struct http *http = client->http;
	struct last_reply *last = &http->last_reply;

	if (last->closes != client->retired || !have_one_response(&last->reply, reply))
		reply_forget(last);
	if (!last->response)
		*last = (struct last_reply){*reply, client->retired,
					    response_new(reply, http->web, client->retired)};
	client->state = CLIENT_RECEIVING;
	client->request.answered_at = http->now;
	return last->response
		       ? MHD_queue_response(client->connection, reply->status, last->response)
		       : MHD_NO;
}
