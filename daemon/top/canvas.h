#pragma once

/*
 * Lines of text, for the screen or for a pipe. All that is drawn passes through here, where a
 * character that is not plainly printable becomes \xNN. So no name can steer the terminal.
 */

#include <stdbool.h>

#include "lib/base/macros.h"

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_FAINT,
	STYLE_REVERSE,
	STYLE_WARNING,
	/* In the order of the top-down figures. */
	STYLE_RETIRING,
	STYLE_BAD_SPECULATION,
	STYLE_FRONT_END,
	STYLE_BACK_END,
	N_STYLES,
};

enum alignment {
	ALIGN_LEFT,
	ALIGN_RIGHT,
	ALIGN_LEFT_KEEP_END, /* for a path, whose end says most */
};

struct canvas {
	/* Puts one character at x and y. */
	void (*put)(struct canvas *canvas, enum style style, const char *bytes, size_t length);
	void (*end_line)(struct canvas *canvas);
	int width; /* what goes past it is left out */
	bool utf8;
	bool highlighted; /* the line is the one under the cursor */
	int x;
	int y;
};

/* How many columns the text takes. */
int canvas_measure(const struct canvas *canvas, const char *text);

void canvas_text(struct canvas *canvas, enum style style, const char *text);
void canvas_printf(struct canvas *canvas, enum style style, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* Fills exactly `width` columns. Text that is cut is marked so. */
void canvas_cell(struct canvas *canvas, enum style style, const char *text, int width,
		 enum alignment alignment);

/* Breaks the text into lines between words, and ends the last. */
void canvas_paragraph(struct canvas *canvas, enum style style, const char *text);

/* Adds spaces up to that column. */
void canvas_pad(struct canvas *canvas, enum style style, int x);
void canvas_end_line(struct canvas *canvas);
