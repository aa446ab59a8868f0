#include "daemon/http/body.h"

static void body_free(struct body *body)
{
	if (!body)
		return;
	buffer_release(&body->bytes);
	free(body);
}

static void steady_text_release(struct steady_text *steady)
{
	buffer_release(&steady->tail.text);
	buffer_release(&steady->tail.packed);
}

void body_pool_release(struct body_pool *pool)
{
	for (size_t i = 0; i < MAX_FORMATS; i++)
		steady_text_release(&pool->steady[i]);
	gzip_free(pool->gzip);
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

static void trim(struct body_pool *pool)
{
	const size_t needed = pool->plain ? pool->plain->bytes.length : 0;

	if (pool->packed && pool->packed->holders == 0 &&
	    buffer_is_oversized(&pool->packed->bytes, needed))
		body_free(STEAL(pool->packed));
	if (pool->plain && pool->plain->holders == 0 &&
	    buffer_is_oversized(&pool->plain->bytes, needed))
		body_free(STEAL(pool->plain));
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

static bool update_steady(struct steady_text *steady, const struct snapshot *snapshot,
			  const struct format *format)
{
	if (steady->valid && steady->version == snapshot->steady_version)
		return true;
	buffer_clear(&steady->tail.text);
	buffer_clear(&steady->tail.packed);
	format_append_steady(format, snapshot, &steady->tail.text);
	steady->version = snapshot->steady_version;
	steady->valid = !steady->tail.text.failed;
	return steady->valid;
}

static struct body *render(struct body_pool *pool, const struct snapshot *snapshot, size_t format,
			   bool gzip, struct steady_text *steady)
{
	if (!reuse(&pool->plain) || !update_steady(steady, snapshot, formats[format]))
		return NULL;

	struct buffer *text = &pool->plain->bytes;
	buffer_clear(text);
	format_append_live(formats[format], snapshot, text);
	if (!gzip)
		buffer_append(text, steady->tail.text.data, steady->tail.text.length);
	if (text->failed)
		return NULL;

	struct body *body = gzip ? pack(pool, &steady->tail) : pool->plain;
	return body ? hand_out(pool, body) : NULL;
}

struct body *body_of_metrics(struct body_pool *pool, const struct snapshot *snapshot, size_t format,
			     bool gzip)
{
	return render(pool, snapshot, format, gzip, &pool->steady[format]);
}

struct body *body_of_excerpt(struct body_pool *pool, const struct snapshot *snapshot, size_t format,
			     bool gzip)
{
	CLEANUP(steady_text_release) struct steady_text ending = {0};

	return render(pool, snapshot, format, gzip, &ending);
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
	if (body != pool->plain && body != pool->packed)
		body_free(body);
	trim(pool);
}
