#include "daemon/http/web-pack.h"

#include "daemon/metrics/record.h"

/* The texts follow it: names of clients, users, headers, and then the PEM files. */
struct web_record {
	struct rate_limit rate_limit;
	struct tls_choices choices;
	uint32_t n_allowed_names;
	uint32_t n_users;
	uint32_t n_headers;
};

static void put_pem(struct buffer *out, const struct pem *pem)
{
	record_put_text(out, pem->source ? "the web config" : NULL);
	buffer_append(out, &pem->text.length, sizeof(pem->text.length));
	if (pem->text.length > 0)
		buffer_append(out, pem->text.data, pem->text.length);
}

void web_config_pack(const struct web_config *web, struct buffer *out)
{
	if (!web)
		return;

	const struct tls_settings *tls = &web->tls_settings;
	const struct web_record record = {web->rate_limit, tls->choices,
					  (uint32_t)tls->allowed_names.count,
					  (uint32_t)web->n_users, (uint32_t)web->n_headers};
	buffer_append(out, &record, sizeof(record));
	for (size_t i = 0; i < tls->allowed_names.count; i++)
		record_put_text(out, tls->allowed_names.items[i]);
	for (size_t i = 0; i < web->n_users; i++) {
		record_put_text(out, web->users[i].name);
		record_put_text(out, web->users[i].hash);
	}
	for (size_t i = 0; i < web->n_headers; i++) {
		record_put_text(out, web->headers[i].name);
		record_put_text(out, web->headers[i].value);
	}
	put_pem(out, &tls->certificate);
	put_pem(out, &tls->client_ca);
	put_pem(out, &tls->key); /* last, so that a growing buffer leaves no copy of it behind */
}

/* When memory runs out, the reader fails from then on. */
static const char *take_text(struct record_reader *reader, struct arena *arena)
{
	const char *text = record_take_text(reader);
	const char *copy = text ? arena_strdup(arena, text) : NULL;

	if (!copy)
		reader->at = NULL;
	return copy;
}

static void take_pem(struct record_reader *reader, struct arena *arena, struct pem *pem)
{
	const char *source = take_text(reader, arena);
	size_t length = 0;

	record_copy(reader, &length, sizeof(length));

	const void *text = record_take(reader, length);
	if (!text || !source || !*source)
		return;
	pem->source = pem->origin.file = source;
	buffer_append(&pem->text, text, length);
	if (pem->text.failed)
		reader->at = NULL;
}

static bool take_fields(struct record_reader *reader, const struct web_record *record,
			struct web_config *web)
{
	struct tls_settings *tls = &web->tls_settings;
	const char **names = ARENA_NEW(&web->arena, const char *, record->n_allowed_names);
	struct web_user *users = ARENA_NEW(&web->arena, struct web_user, record->n_users);
	struct header *headers = ARENA_NEW(&web->arena, struct header, record->n_headers);

	if (!names || !users || !headers)
		return false;
	for (size_t i = 0; i < record->n_allowed_names; i++)
		names[i] = take_text(reader, &web->arena);
	for (size_t i = 0; i < record->n_users; i++) {
		users[i].name = take_text(reader, &web->arena);
		users[i].hash = take_text(reader, &web->arena);
	}
	for (size_t i = 0; i < record->n_headers; i++) {
		headers[i].name = take_text(reader, &web->arena);
		headers[i].value = take_text(reader, &web->arena);
	}
	take_pem(reader, &web->arena, &tls->certificate);
	take_pem(reader, &web->arena, &tls->client_ca);
	take_pem(reader, &web->arena, &tls->key);

	tls->allowed_names = (struct string_list){names, record->n_allowed_names};
	tls->choices = record->choices;
	tls->may_have_expired = true;
	web->users = users;
	web->n_users = record->n_users;
	web->headers = headers;
	web->n_headers = record->n_headers;
	web->rate_limit = record->rate_limit;
	return reader->at != NULL;
}

int web_config_unpack(const struct buffer *packed, struct web_config **ret, struct error *error)
{
	struct record_reader reader = record_read(packed);
	struct web_record record;

	*ret = NULL;
	if (packed->failed)
		return error_no_memory(error);
	if (!record_copy(&reader, &record, sizeof(record)))
		return 0;

	CLEANUP(web_config_freep) struct web_config *web = calloc(1, sizeof(*web));
	if (!web)
		return error_no_memory(error);
	web->holders = 1;
	if (!take_fields(&reader, &record, web))
		return error_no_memory(error);

	const int r = web->tls_settings.certificate.source
			      ? tls_new(&web->tls_settings, &web->tls, error)
			      : 0;
	if (r == 0)
		*ret = STEAL(web);
	return r;
}

void packed_web_config_release(struct buffer *packed)
{
	if (packed->data)
		explicit_bzero(packed->data, packed->length);
	buffer_release(packed);
}
