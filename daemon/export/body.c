#include "daemon/export/body.h"

#include <errno.h>

/* A buffer this much larger than its text is not kept: the series that filled it are gone. */
static bool is_oversized(const struct buffer *buffer, size_t needed)
{
	return buffer->capacity / 4 > needed + (size_t)256 * 1024;
}

static void body_free(struct body *body)
{
	if (!body)
		return;
	buffer_release(&body->bytes);
	free(body);
}

void body_pool_release(struct body_pool *pool)
{
	for (size_t i = 0; i < N_FORMATS; i++) {
		buffer_release(&pool->steady[i].tail.text);
		buffer_release(&pool->steady[i].tail.packed);
	}
	gzip_free(pool->gzip);
	buffer_release(&pool->unpacked);
	body_free(pool->spare);
	*pool = (struct body_pool){0};
}

static struct body *hand_out(struct body_pool *pool, struct body *body)
{
	body->pool = pool;
	body->holders = 1;
	body->counted = MAX(body->counted, body->bytes.length); /* pages once written stay */
	pool->bytes_held += body->counted;
	pool->n_held++;
	return body;
}

static int update_steady(struct steady_text *steady, struct store *store,
			 enum exposition_format format)
{
	if (steady->valid && steady->version == store->steady_version)
		return 0;
	buffer_clear(&steady->tail.text);
	buffer_clear(&steady->tail.packed);
	steady->version = store->steady_version;
	steady->valid = exposition_render_steady(store, format, &steady->tail.text) == 0;
	return steady->valid ? 0 : -ENOMEM;
}

static int write_metrics(struct body_pool *pool, struct store *store, enum exposition_format format,
			 bool gzip, struct buffer *out)
{
	struct gzip_tail *tail = &pool->steady[format].tail;
	struct buffer *live = gzip ? &pool->unpacked : out;

	buffer_clear(out);
	buffer_clear(live);
	if (update_steady(&pool->steady[format], store, format) < 0 ||
	    exposition_render_live(store, format, live) < 0)
		return -ENOMEM;
	if (!gzip) {
		buffer_append(out, tail->text.data, tail->text.length);
		return out->failed ? -ENOMEM : 0;
	}
	if (!pool->gzip)
		pool->gzip = gzip_new();
	return pool->gzip ? gzip_pack(pool->gzip, live, tail, out) : -ENOMEM;
}

struct body *body_of_metrics(struct body_pool *pool, struct store *store,
			     enum exposition_format format, bool gzip)
{
	struct body *body = pool->spare ? STEAL(pool->spare) : calloc(1, sizeof(*body));

	if (!body || write_metrics(pool, store, format, gzip, &body->bytes) < 0) {
		body_free(body);
		return NULL;
	}
	if (is_oversized(&pool->unpacked, pool->unpacked.length))
		buffer_release(&pool->unpacked);
	return hand_out(pool, body);
}

struct body *body_of_text(struct body_pool *pool, struct buffer *text)
{
	struct body *body = text->failed ? NULL : calloc(1, sizeof(*body));

	if (!body) {
		buffer_release(text);
		return NULL;
	}
	body->bytes = *text;
	*text = (struct buffer){0};
	return hand_out(pool, body);
}

struct body *body_hold(struct body *body)
{
	body->holders++;
	return body;
}

void body_release(struct body *body)
{
	if (!body || --body->holders > 0)
		return;

	struct body_pool *pool = body->pool;
	pool->bytes_held -= body->counted;
	pool->n_held--;
	if (is_oversized(&body->bytes, MAX(body->bytes.length, pool->unpacked.length)) ||
	    (pool->spare && pool->spare->bytes.capacity >= body->bytes.capacity)) {
		body_free(body);
		return;
	}
	body_free(pool->spare);
	pool->spare = body;
}
