#include "daemon/top/pages.h"

#include <inttypes.h>
#include <stdio.h>

#include "daemon/figures/readable.h"
#include "daemon/top/details.h"

static void draw_title(const struct session *session, const struct connection *connection,
		       struct canvas *canvas)
{
	const struct scrape *scrape = &session->frame->scrape;
	const bool stale =
		session->paused || connection->age > 2 * connection->period + NSEC_PER_SEC;
	char age[64];
	char title[512];

	const int length =
		snprintf(age, sizeof(age), " %s%" PRIu64 " s old",
			 session->paused ? "paused, " : "", connection->age / NSEC_PER_SEC);
	if (scrape->model && scrape->n_cpus)
		snprintf(title, sizeof(title), "%s  %u CPU%s, %s", connection->name, scrape->n_cpus,
			 scrape->n_cpus == 1 ? "" : "s", scrape->model);
	else
		snprintf(title, sizeof(title), "%s", connection->name);
	canvas_text(canvas, STYLE_BOLD, "pmcd top  ");
	canvas_cell(canvas, STYLE_PLAIN, title, MAX(canvas->width - canvas->x - length, 1),
		    ALIGN_LEFT);
	canvas_text(canvas, stale ? STYLE_WARNING : STYLE_FAINT, age);
	canvas_end_line(canvas);
}

static void draw_tabs(const struct session *session, struct canvas *canvas)
{
	int number = 0;

	for (size_t view = 0; view < N_VIEWS; view++) {
		const bool current = view == session->view;

		if (session->frame->tables[view].n_rows > 0)
			canvas_printf(canvas, current ? STYLE_REVERSE : STYLE_PLAIN,
				      current ? "[%d %s]" : " %d %s ", ++number, views[view].title);
	}
	canvas_end_line(canvas);
}

static void draw_notice(const struct session *session, const struct connection *connection,
			struct canvas *canvas)
{
	const struct frame *frame = session->frame;
	char text[sizeof(struct error) + 32];

	if (connection->failure.text[0]) {
		snprintf(text, sizeof(text), "No new figures: %s", connection->failure.text);
		canvas_cell(canvas, STYLE_WARNING, text, canvas->width, ALIGN_LEFT);
	} else if (!frame->has_rates) {
		canvas_text(canvas, STYLE_FAINT, "Rates come with the next reading.");
	} else if (frame->n_notices > 0) {
		canvas_text(canvas, STYLE_WARNING, "! ");
		canvas_cell(canvas, STYLE_PLAIN, frame->notices[0],
			    MAX(canvas->width - canvas->x, 1), ALIGN_LEFT);
	}
	canvas_end_line(canvas);
}

static void draw_list(struct session *session, struct canvas *canvas, int end)
{
	struct listing *listing = &session->listing;

	if (listing->table->n_rows == 0) {
		canvas_paragraph(canvas, STYLE_PLAIN,
				 "The daemon counts nothing now. Press ! to see why.");
		return;
	}
	listing_lay_out(listing, canvas);
	listing_draw_heading(listing, canvas);
	canvas_end_line(canvas);

	const size_t height = (size_t)MAX(end - canvas->y, 1);
	session->page_height = (int)height;
	session->first_row = MIN(session->first_row,
				 MIN(session->cursor, MAX(listing->n_rows, height) - height));
	session->first_row = MAX(session->first_row + height, session->cursor + 1) - height;
	for (size_t i = session->first_row; i < MIN(listing->n_rows, session->first_row + height);
	     i++) {
		canvas->highlighted = i == session->cursor;
		listing_draw_row(listing, listing->rows[i], canvas);
		canvas_pad(canvas, STYLE_PLAIN, canvas->width);
		canvas_end_line(canvas);
	}
	if (listing->n_rows == 0)
		canvas_paragraph(canvas, STYLE_FAINT,
				 "No name here has that text. Esc clears the search.");
}

static void draw_help(struct canvas *canvas)
{
	static const char *const lines[][2] = {
		{"1 to 9, Tab", "Choose a view"},
		{"Up, Down, k, j", "Move; also PgUp, PgDn, Home and End"},
		{"Left, Right, <, >", "Sort by another column, and bring it into view"},
		{"r", "Reverse the order"},
		{"/", "Search the names; Esc clears the search"},
		{"Enter", "Open a target, with its details and trend; Esc goes back"},
		{"p, Space", "Pause and resume"},
		{"!", "Show what is not counted, and why"},
		{"q", "Quit"},
		{"", ""},
		{"CPU", "Time on a CPU; 100% is one whole CPU"},
		{"wait", "The share of its time ready to run that it had no CPU"},
		{"MPKI", "Misses per 1,000 instructions"},
		{"top-down", "R retiring, S bad speculation, F front end, B back end"},
		{"held back by", "For a busy target, the figure that is over its threshold"},
		{"-", "Not counted, which is not the same as 0"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		canvas_cell(canvas, STYLE_BOLD, lines[i][0], 20, ALIGN_LEFT);
		canvas_paragraph(canvas, STYLE_PLAIN, lines[i][1]);
	}
}

static void draw_text_page(const struct session *session, struct canvas *canvas)
{
	const struct frame *frame = session->frame;
	const struct row *row = session_chosen_row(session);

	if (session->page == PAGE_HELP) {
		draw_help(canvas);
	} else if (session->page == PAGE_NOTICES) {
		for (size_t i = 0; i < frame->n_notices; i++) {
			canvas_paragraph(canvas, STYLE_PLAIN, frame->notices[i]);
			canvas_end_line(canvas);
		}
		if (frame->n_notices == 0)
			canvas_paragraph(canvas, STYLE_PLAIN, "The daemon reports nothing amiss.");
	} else if (row) {
		details_draw(canvas, &frame->tables[session->view], row);
	} else {
		canvas_paragraph(canvas, STYLE_WARNING, "This target is gone.");
	}
}

/* A part of a canvas, behind which a longer page is moved. */
struct window {
	struct canvas canvas;
	struct canvas *screen;
	int top;
	int end;
};

static void put_in_window(struct canvas *canvas, enum style style, const char *bytes, size_t length)
{
	struct window *window = CONTAINER_OF(canvas, struct window, canvas);

	if (canvas->y < window->top || canvas->y >= window->end)
		return;
	window->screen->x = canvas->x;
	window->screen->y = canvas->y;
	window->screen->put(window->screen, style, bytes, length);
}

/* Returns whether the page goes on below. */
static bool draw_scrolled(struct session *session, struct canvas *canvas, int end)
{
	struct window window = {
		{.put = put_in_window, .width = canvas->width, .utf8 = canvas->utf8}, canvas, 0, 0};

	/* A first pass shows nothing, and gives the page's length. */
	draw_text_page(session, &window.canvas);
	session->page_height = MAX(end - canvas->y, 1);
	session->scroll = MAX(MIN(session->scroll, window.canvas.y - session->page_height), 0);
	window.top = canvas->y;
	window.end = end;
	window.canvas.y = canvas->y - session->scroll;
	draw_text_page(session, &window.canvas);
	return window.canvas.y > end;
}

static void draw_footer(const struct session *session, bool goes_on, struct canvas *canvas)
{
	const struct listing *listing = &session->listing;

	if (session->page != PAGE_LIST) {
		canvas_printf(canvas, STYLE_FAINT, "Esc back  %sp pause  q quit",
			      goes_on ? "Down more  " : "");
		return;
	}
	if (session->searching || session->filter[0])
		canvas_printf(canvas, STYLE_BOLD, "/%s%s  %s of ", session->filter,
			      session->searching ? "_" : "",
			      readable_grouped((double)listing->n_rows).text);
	canvas_printf(canvas, STYLE_BOLD, "%s target%s  ",
		      readable_grouped((double)listing->table->n_rows).text,
		      listing->table->n_rows == 1 ? "" : "s");
	canvas_text(canvas, STYLE_FAINT,
		    session->searching ? "Enter keeps it  Esc clears it"
				       : "? keys  q quit  / search  < > sort  Enter open  p pause");
}

void pages_draw(struct session *session, const struct connection *connection, struct canvas *canvas,
		int height)
{
	bool goes_on = false;

	draw_title(session, connection, canvas);
	draw_tabs(session, canvas);
	draw_notice(session, connection, canvas);
	if (session->page == PAGE_LIST)
		draw_list(session, canvas, height - 1);
	else
		goes_on = draw_scrolled(session, canvas, height - 1);
	canvas->x = 0;
	canvas->y = height - 1;
	draw_footer(session, goes_on, canvas);
}
