#include "daemon/http/gzip.h"

#include <errno.h>
#include <libdeflate.h>

struct gzip {
	struct libdeflate_compressor *compressor;
};

struct gzip *gzip_new(void)
{
	CLEANUP(freep) struct gzip *gzip = malloc(sizeof(*gzip));

	if (!gzip)
		return NULL;
	gzip->compressor = libdeflate_alloc_compressor(1);
	return gzip->compressor ? STEAL(gzip) : NULL;
}

void gzip_free(struct gzip *gzip)
{
	if (!gzip)
		return;
	libdeflate_free_compressor(gzip->compressor);
	free(gzip);
}

/* libdeflate writes only whole streams, so the tail is compressed each time. */
int gzip_pack(struct gzip *gzip, struct buffer *head, struct gzip_tail *tail, struct buffer *out)
{
	buffer_append(head, tail->text.data, tail->text.length);

	const size_t room = libdeflate_gzip_compress_bound(gzip->compressor, head->length);
	char *end = buffer_reserve(out, room);
	if (!end || head->failed)
		return -ENOMEM;
	out->length +=
		libdeflate_gzip_compress(gzip->compressor, head->data, head->length, end, room);
	return 0;
}
