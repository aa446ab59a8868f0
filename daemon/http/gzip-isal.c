#include "daemon/http/gzip.h"

#include <endian.h>
#include <errno.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

struct gzip {
	struct isal_zstream stream;
	_Alignas(max_align_t) uint8_t level_memory[ISAL_DEF_LVL1_SMALL];
};

struct gzip *gzip_new(void)
{
	return calloc(1, sizeof(struct gzip));
}

void gzip_free(struct gzip *gzip)
{
	free(gzip);
}

/* Appends deflate blocks that end on a byte and refer to nothing before them. */
static int deflate_piece(struct gzip *gzip, const struct buffer *text, bool last,
			 struct buffer *out)
{
	struct isal_zstream *stream = &gzip->stream;
	/* Enough to store it uncompressed. Pages that are not written cost nothing. */
	const size_t room = text->length + text->length / 1024 + 1024;
	char *end = room < UINT32_MAX ? buffer_reserve(out, room) : NULL;

	if (!end)
		return -ENOMEM;
	isal_deflate_stateless_init(stream);
	stream->level = 1;
	stream->level_buf = gzip->level_memory;
	stream->level_buf_size = sizeof(gzip->level_memory);
	stream->flush = last ? NO_FLUSH : FULL_FLUSH;
	stream->end_of_stream = last;
	stream->next_in = (uint8_t *)(text->length > 0 ? text->data : end);
	stream->avail_in = (uint32_t)text->length;
	stream->next_out = (uint8_t *)end;
	stream->avail_out = (uint32_t)room;
	if (isal_deflate_stateless(stream) != COMP_OK)
		return -ENOMEM;
	out->length += stream->total_out;
	return 0;
}

static uint32_t add_to_crc(uint32_t crc, const struct buffer *text)
{
	return text->length ? crc32_gzip_refl(crc, (const uint8_t *)text->data, text->length) : crc;
}

int gzip_pack(struct gzip *gzip, struct buffer *head, struct gzip_tail *tail, struct buffer *out)
{
	/* RFC 1952: the magic, deflate, no flags, no time, the fastest level, Unix. */
	static const uint8_t header[] = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 4, 3};
	const uint32_t trailer[] = {
		htole32(add_to_crc(add_to_crc(0, head), &tail->text)),
		htole32((uint32_t)(head->length + tail->text.length)),
	};

	if (tail->packed.length == 0) {
		buffer_clear(&tail->packed);
		if (deflate_piece(gzip, &tail->text, true, &tail->packed) < 0)
			return -ENOMEM;
	}
	buffer_append(out, header, sizeof(header));
	if (head->length > 0 && deflate_piece(gzip, head, false, out) < 0)
		return -ENOMEM;
	buffer_append(out, tail->packed.data, tail->packed.length);
	buffer_append(out, trailer, sizeof(trailer));
	return out->failed ? -ENOMEM : 0;
}
