#include "daemon/top/screen.h"

#include <curses.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "daemon/figures/readable.h"
#include "daemon/top/pages.h"

enum {
	/* How long a new frame may wait to be seen, and a lone Esc to be told from a sequence. */
	LOOK_MSEC = 100,
	ESCAPE_MSEC = 25,
};

struct screen {
	struct canvas canvas;
	attr_t attributes[N_STYLES];
};

static void put_on_screen(struct canvas *canvas, enum style style, const char *bytes, size_t length)
{
	const struct screen *screen = CONTAINER_OF(canvas, struct screen, canvas);

	attrset(canvas->highlighted ? A_REVERSE : screen->attributes[style]);
	mvaddnstr(canvas->y, canvas->x, bytes, (int)length);
}

static void choose_attributes(attr_t attributes[N_STYLES])
{
	static const short colours[N_STYLES] = {
		[STYLE_WARNING] = COLOR_RED,
		[STYLE_RETIRING] = COLOR_GREEN,
		[STYLE_BAD_SPECULATION] = COLOR_MAGENTA,
		[STYLE_FRONT_END] = COLOR_CYAN,
		[STYLE_BACK_END] = COLOR_YELLOW,
	};
	const char *no_colour = getenv("NO_COLOR");

	attributes[STYLE_BOLD] = attributes[STYLE_WARNING] = A_BOLD;
	attributes[STYLE_FAINT] = A_DIM;
	attributes[STYLE_REVERSE] = A_REVERSE;
	if ((no_colour && *no_colour) || !has_colors() || start_color() == ERR ||
	    use_default_colors() == ERR)
		return;
	for (int style = 0; style < N_STYLES; style++)
		if (colours[style] && init_pair((short)style, colours[style], -1) == OK)
			attributes[style] |= COLOR_PAIR(style);
}

static void draw(struct screen *screen, struct session *session,
		 const struct connection *connection)
{
	screen->canvas.width = COLS;
	screen->canvas.x = screen->canvas.y = 0;
	erase();
	pages_draw(session, connection, &screen->canvas, LINES);
	refresh();
}

/* Takes the poller's news. Returns whether the screen is out of date. */
static bool look(struct poller *poller, struct session *session, struct connection *connection)
{
	const struct connection before = *connection;
	struct frame *frame = poller_look(poller, &connection->period, &connection->failure);
	const bool is_new = frame != session->frame && !session->paused;

	if (is_new)
		session_show(session, frame);
	else
		frame_release(frame);
	connection->age = poller->kernel->now(poller->kernel) - session->frame->time;
	return is_new || connection->age / NSEC_PER_SEC != before.age / NSEC_PER_SEC ||
	       strcmp(connection->failure.text, before.failure.text) != 0;
}

static void interact(struct screen *screen, struct poller *poller, struct session *session,
		     unsigned n_frames)
{
	struct connection connection = {.name = poller->source->name};
	uint64_t shown_time = 0;
	unsigned n_shown = 0;

	for (int key = ERR;;) {
		if (look(poller, session, &connection) || key != ERR)
			draw(screen, session, &connection);
		if (session->frame->has_rates && session->frame->time != shown_time && n_frames &&
		    n_shown++ == n_frames)
			return;
		shown_time = session->frame->time;
		key = getch();
		/* A terminal that has hung up gives no key, and does not wait either. */
		if (key == ERR ? !isatty(STDIN_FILENO)
			       : key != KEY_RESIZE && !session_press(session, key))
			return;
	}
}

int screen_run(struct poller *poller, const char *filter, unsigned n_frames, struct error *error)
{
	CLEANUP(session_release) struct session session = {0};
	struct screen screen = {.canvas = {.put = put_on_screen, .utf8 = readable_use_locale()}};

	if (!poller_start(poller))
		return error_set(error, -EAGAIN, "cannot start a thread");

	/* ncurses restores the terminal by itself on SIGINT, SIGTERM and SIGTSTP. */
	SCREEN *terminal = newterm(NULL, stdout, stdin);
	if (!terminal || !tigetstr("cup")) {
		if (terminal)
			endwin();
		return error_set(
			error, -ENOTTY,
			"cannot draw on a terminal of type \"%s\": set TERM, or use --batch",
			getenv("TERM") ?: "");
	}
	signal(SIGQUIT, SIG_IGN); /* it would end the program with the terminal still raw */
	cbreak();
	noecho();
	keypad(stdscr, true);
	curs_set(0);
	timeout(LOOK_MSEC);
	set_escdelay(ESCAPE_MSEC);
	choose_attributes(screen.attributes);
	snprintf(session.filter, sizeof(session.filter), "%s", filter);
	interact(&screen, poller, &session, n_frames);
	endwin();
	delscreen(terminal);
	return 0;
}
