#include "daemon/top/canvas.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "lib/base/text.h"

enum {
	ESCAPE_WIDTH = sizeof("\\xNN") - 1,
};

struct glyph {
	size_t length; /* of the text that it stands for */
	int width;
	bool escaped;
};

/* A character with no width is escaped too, as some turn the direction of the text round. */
static struct glyph next_glyph(const struct canvas *canvas, const char *text)
{
	if (*text >= ' ' && *text <= '~')
		return (struct glyph){1, 1, false};

	const size_t length = canvas->utf8 ? utf8_length(text) : 0;
	wchar_t wide;
	const int width = length > 1 && mbrtowc(&wide, text, length, &(mbstate_t){0}) == length
				  ? wcwidth(wide)
				  : 0;

	return width > 0 ? (struct glyph){length, width, false}
			 : (struct glyph){1, ESCAPE_WIDTH, true};
}

static void put(struct canvas *canvas, enum style style, const char *bytes, size_t length,
		int width)
{
	if (canvas->x + width <= canvas->width)
		canvas->put(canvas, style, bytes, length);
	canvas->x += width;
}

/* Draws as much as fits in `room` columns, and returns the rest. */
static const char *draw(struct canvas *canvas, enum style style, const char *text, int room)
{
	while (*text) {
		const struct glyph glyph = next_glyph(canvas, text);
		char escape[ESCAPE_WIDTH + 1];

		room -= glyph.width;
		if (room < 0)
			break;
		if (glyph.escaped) {
			snprintf(escape, sizeof(escape), "\\x%02x", (unsigned char)*text);
			for (const char *c = escape; *c; c++)
				put(canvas, style, c, 1, 1);
		} else {
			put(canvas, style, text, glyph.length, glyph.width);
		}
		text += glyph.length;
	}
	return text;
}

static int measure(const struct canvas *canvas, const char *text, const char *end)
{
	int width = 0;

	while (text < end) {
		const struct glyph glyph = next_glyph(canvas, text);

		width += glyph.width;
		text += glyph.length;
	}
	return width;
}

int canvas_measure(const struct canvas *canvas, const char *text)
{
	return measure(canvas, text, strchr(text, '\0'));
}

void canvas_text(struct canvas *canvas, enum style style, const char *text)
{
	draw(canvas, style, text, canvas->width - canvas->x);
}

void canvas_printf(struct canvas *canvas, enum style style, const char *format, ...)
{
	char text[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	canvas_text(canvas, style, text);
}

void canvas_cell(struct canvas *canvas, enum style style, const char *text, int width,
		 enum alignment alignment)
{
	const char *mark = canvas->utf8 ? "…" : "~";
	const int end = canvas->x + width;
	int excess = canvas_measure(canvas, text) - width;

	if (excess <= 0) {
		if (alignment == ALIGN_RIGHT)
			canvas_pad(canvas, style, canvas->x - excess);
		canvas_text(canvas, style, text);
	} else if (alignment == ALIGN_LEFT_KEEP_END) {
		while (excess >= 0 && *text) {
			const struct glyph glyph = next_glyph(canvas, text);

			excess -= glyph.width;
			text += glyph.length;
		}
		canvas_text(canvas, style, mark);
		canvas_text(canvas, style, text);
	} else {
		draw(canvas, style, text, width - 1);
		canvas_text(canvas, style, mark);
	}
	canvas_pad(canvas, style, end);
}

void canvas_paragraph(struct canvas *canvas, enum style style, const char *text)
{
	while (*text) {
		const int word = measure(canvas, text, strchrnul(text, ' '));

		if (canvas->x > 0 && canvas->x + word > canvas->width)
			canvas_end_line(canvas);
		text = draw(canvas, style, text, MIN(word, MAX(canvas->width, ESCAPE_WIDTH)));
		if (*text == ' ')
			text = draw(canvas, style, text, 1);
	}
	canvas_end_line(canvas);
}

void canvas_pad(struct canvas *canvas, enum style style, int x)
{
	while (canvas->x < MIN(x, canvas->width))
		put(canvas, style, " ", 1, 1);
}

void canvas_end_line(struct canvas *canvas)
{
	if (canvas->end_line)
		canvas->end_line(canvas);
	canvas->highlighted = false;
	canvas->x = 0;
	canvas->y++;
}
