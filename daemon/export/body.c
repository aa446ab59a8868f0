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
	live_text_release(&pool->live);
	body_free(pool->plain);
	body_free(pool->packed);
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

/* A body that is still being sent is left to its holders. */
static struct body *reuse(struct body **latest)
{
	if (!*latest || (*latest)->holders > 0)
		*latest = calloc(1, sizeof(**latest));
	return *latest;
}

static HOT void trim(struct body_pool *pool)
{
	const size_t needed = pool->plain ? pool->plain->bytes.length : 0;

	if (pool->packed && pool->packed->holders == 0 &&
	    is_oversized(&pool->packed->bytes, needed))
		body_free(STEAL(pool->packed));
	if (pool->plain && pool->plain->holders == 0 && is_oversized(&pool->plain->bytes, needed))
		body_free(STEAL(pool->plain));
}

static bool is_current(const struct steady_text *steady, const struct store *store)
{
	return steady->valid && steady->version == store->steady_version;
}

static int render_steady(struct steady_text *steady, struct store *store,
			 enum exposition_format format)
{
	buffer_clear(&steady->tail.text);
	buffer_clear(&steady->tail.packed);
	steady->version = store->steady_version;
	steady->valid = exposition_render_steady(store, format, &steady->tail.text) == 0;
	return steady->valid ? 0 : -ENOMEM;
}

static struct body *finish_plain(struct body_pool *pool, const struct gzip_tail *tail)
{
	struct buffer *text = &pool->plain->bytes;

	if (text->length == pool->live.length)
		buffer_append(text, tail->text.data, tail->text.length);
	return text->failed ? NULL : pool->plain;
}

static struct body *pack(struct body_pool *pool, struct gzip_tail *tail)
{
	struct body *body = reuse(&pool->packed);

	if (!pool->gzip)
		pool->gzip = gzip_new();
	if (!body || !pool->gzip)
		return NULL;
	buffer_clear(&body->bytes);
	return gzip_pack(pool->gzip, &pool->plain->bytes, tail, &body->bytes) < 0 ? NULL : body;
}

HOT struct body *body_of_metrics(struct body_pool *pool, struct store *store,
				 enum exposition_format format, bool gzip)
{
	struct steady_text *steady = &pool->steady[format];
	const bool same_tail = is_current(steady, store);

	if (!reuse(&pool->plain))
		return NULL;

	/* The tail that follows the live text stays there for as long as it is right. */
	struct buffer *text = &pool->plain->bytes;
	if (gzip || !same_tail)
		text->length = MIN(text->length, pool->live.length);
	if (live_text_update(&pool->live, store, format, text) < 0 ||
	    (!same_tail && render_steady(steady, store, format) < 0))
		return NULL;

	struct body *body = gzip ? pack(pool, &steady->tail) : finish_plain(pool, &steady->tail);
	return body ? hand_out(pool, body) : NULL;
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

HOT struct body *body_hold(struct body *body)
{
	body->holders++;
	return body;
}

HOT void body_release(struct body *body)
{
	if (!body || --body->holders > 0)
		return;

	struct body_pool *pool = body->pool;
	pool->bytes_held -= body->counted;
	pool->n_held--;
	if (body != pool->plain && body != pool->packed)
		body_free(body);
	trim(pool);
}
