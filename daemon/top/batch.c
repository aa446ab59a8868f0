#include "daemon/top/batch.h"

#include <limits.h>
#include <stdio.h>
#include <time.h>

#include "daemon/figures/readable.h"
#include "daemon/log/log.h"
#include "daemon/top/listing.h"

/* Long enough for a restart. */
#define PATIENCE (30 * NSEC_PER_SEC)

/* Spaces are held back, so that no line ends in them. */
struct printer {
	struct canvas canvas;
	int spaces;
};

static void print_character(struct canvas *canvas, UNUSED enum style style, const char *bytes,
			    size_t length)
{
	struct printer *printer = CONTAINER_OF(canvas, struct printer, canvas);

	if (*bytes == ' ') {
		printer->spaces++;
		return;
	}
	for (; printer->spaces > 0; printer->spaces--)
		putchar(' ');
	fwrite(bytes, 1, length, stdout);
}

static void print_newline(struct canvas *canvas)
{
	CONTAINER_OF(canvas, struct printer, canvas)->spaces = 0;
	putchar('\n');
}

static int print_table(const struct table *table, const char *filter, struct canvas *canvas)
{
	CLEANUP(listing_release) struct listing listing = {.full_names = true};

	if (listing_fill(&listing, table, filter, &(const struct order){0}) < 0)
		return -ENOMEM;
	if (listing.n_rows == 0)
		return 0;
	canvas_end_line(canvas);
	canvas_printf(canvas, STYLE_PLAIN, "%s: %zu of %zu", table->view->title, listing.n_rows,
		      table->n_rows);
	canvas_end_line(canvas);
	listing_lay_out(&listing, canvas);
	listing_draw_heading(&listing, canvas);
	canvas_end_line(canvas);
	for (size_t i = 0; i < listing.n_rows; i++) {
		listing_draw_row(&listing, listing.rows[i], canvas);
		canvas_end_line(canvas);
	}
	return 0;
}

static int print_frame(const struct poller *poller, const char *filter, struct canvas *canvas,
		       struct error *error)
{
	const time_t now = time(NULL);
	char when[32];
	struct tm parts;

	strftime(when, sizeof(when), "%F %T", localtime_r(&now, &parts));
	if (canvas->y > 0)
		canvas_end_line(canvas);
	canvas_printf(canvas, STYLE_PLAIN, "pmcd top  %s  %s", poller->source->name, when);
	canvas_end_line(canvas);
	for (size_t i = 0; i < poller->frame->n_notices; i++) {
		canvas_printf(canvas, STYLE_PLAIN, "! %s", poller->frame->notices[i]);
		canvas_end_line(canvas);
	}
	for (size_t view = 0; view < N_VIEWS; view++)
		if (print_table(&poller->frame->tables[view], filter, canvas) < 0)
			return error_no_memory(error);
	return fflush(stdout) == 0 ? 0 : error_set(error, -EIO, "cannot write the output: %m");
}

int batch_run(struct poller *poller, const char *filter, unsigned n_frames, struct error *error)
{
	struct printer printer = {.canvas = {print_character, print_newline, .width = INT_MAX / 2,
					     .utf8 = readable_use_locale()}};
	bool failing = false;
	int r = 0;

	for (unsigned printed = 0; r == 0 && (!n_frames || printed < n_frames);) {
		poller_wait(poller);
		r = poller_poll(poller);
		if (r == 0) {
			failing = false;
			printed += poller->frame->has_rates;
			if (poller->frame->has_rates)
				r = print_frame(poller, filter, &printer.canvas, error);
			continue;
		}
		error_format(error, "cannot read %s: %s", poller->source->name,
			     poller->failure.text);
		if (n_frames && poller->kernel->now(poller->kernel) - poller->frame->time >
					PATIENCE + poller->period)
			break;
		if (!failing)
			log_warning("%s", error->text);
		failing = true;
		r = 0;
	}
	return r;
}
