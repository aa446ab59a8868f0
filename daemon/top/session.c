#include "daemon/top/session.h"

#include <curses.h>
#include <limits.h>
#include <string.h>

enum {
	KEY_ESCAPE = 27,
	KEY_DELETE = 127,
	FAR = INT_MAX / 2,
};

static bool is_offered(const struct session *session, size_t view)
{
	return session->frame->tables[view].n_rows > 0;
}

const struct row *session_chosen_row(const struct session *session)
{
	return session->has_chosen ? frame_find_row(session->frame, session->view,
						    session->chosen.data, session->chosen.length)
				   : NULL;
}

static void refill(struct session *session)
{
	struct listing *listing = &session->listing;
	const struct row *chosen = session_chosen_row(session);

	listing_fill(listing, &session->frame->tables[session->view], session->filter,
		     &session->orders[session->view]);
	for (size_t i = 0; chosen && i < listing->n_rows; i++)
		if (listing->rows[i] == chosen)
			session->cursor = i;
	session->cursor = MIN(session->cursor, MAX(listing->n_rows, 1) - 1);
}

static void refill_from_top(struct session *session)
{
	session->has_chosen = false;
	session->cursor = 0;
	refill(session);
}

void session_show(struct session *session, struct frame *frame)
{
	frame_releasep(&session->frame);
	session->frame = frame;
	for (size_t view = 0;
	     session->page == PAGE_LIST && view < N_VIEWS && !is_offered(session, session->view);
	     view++)
		if (is_offered(session, view))
			session->view = view;
	refill(session);
}

void session_release(struct session *session)
{
	frame_releasep(&session->frame);
	listing_release(&session->listing);
	buffer_release(&session->chosen);
}

static void choose_row(struct session *session)
{
	if (session->listing.n_rows == 0)
		return;

	const struct scrape_target *target = session->listing.rows[session->cursor]->target;
	buffer_clear(&session->chosen);
	buffer_append(&session->chosen, target->key, target->key_length);
	session->has_chosen = buffer_text(&session->chosen) != NULL;
}

static void move_by(struct session *session, long lines)
{
	if (session->page != PAGE_LIST) {
		session->scroll = (int)MIN(MAX(session->scroll + lines, 0), FAR);
		return;
	}
	session->cursor = (size_t)MAX(
		MIN((long)session->cursor + lines, (long)session->listing.n_rows - 1), 0);
	choose_row(session);
	/* In the first row the cursor stays with whatever leads. */
	session->has_chosen &= session->cursor > 0;
}

/* Counts only the views that have targets, as the tabs do. */
static void open_view(struct session *session, int number)
{
	for (size_t view = 0; view < N_VIEWS; view++)
		if (is_offered(session, view) && --number == 0)
			session->view = view;
	refill_from_top(session);
}

static void step_view(struct session *session, size_t step)
{
	for (size_t i = 0; i < N_VIEWS; i++) {
		session->view = (session->view + step) % N_VIEWS;
		if (is_offered(session, session->view))
			break;
	}
	refill_from_top(session);
}

static void open_page(struct session *session, enum page page)
{
	session->page = session->page == page ? PAGE_LIST : page;
	session->scroll = 0;
}

static bool is_enter(int key)
{
	return key == '\n' || key == '\r' || key == KEY_ENTER;
}

static void type(struct session *session, int key)
{
	size_t length = strlen(session->filter);

	if (key == KEY_ESCAPE) {
		length = 0;
	} else if (key == KEY_BACKSPACE || key == KEY_DELETE || key == '\b') {
		/* All the bytes of a UTF-8 character go together. */
		while (length > 0 && (session->filter[--length] & 0xc0) == 0x80)
			continue;
	} else if (key >= ' ' && key <= UCHAR_MAX && length + 1 < sizeof(session->filter)) {
		session->filter[length++] = (char)key;
	}
	session->filter[length] = '\0';
	session->searching = key != KEY_ESCAPE && !is_enter(key);
	refill_from_top(session);
}

static void press_in_list(struct session *session, int key)
{
	struct order *order = &session->orders[session->view];

	if (key >= '1' && key <= '9') {
		open_view(session, key - '0');
	} else if (key == '\t' || key == KEY_BTAB) {
		step_view(session, key == '\t' ? 1 : N_VIEWS - 1);
	} else if (key == KEY_LEFT || key == KEY_RIGHT || key == '<' || key == '>') {
		listing_step_order(&session->listing, key == KEY_LEFT || key == '<' ? -1 : 1,
				   order);
		refill_from_top(session);
	} else if (key == 'r') {
		order->reversed = !order->reversed;
		refill_from_top(session);
	} else if (key == '/') {
		session->searching = true;
	} else if (key == KEY_ESCAPE) {
		type(session, key);
	} else if (is_enter(key) && session->listing.n_rows > 0) {
		choose_row(session);
		open_page(session, PAGE_DETAILS);
	}
}

static long lines_to_move(const struct session *session, int key)
{
	switch (key) {
	case KEY_UP:
	case 'k':
		return -1;
	case KEY_DOWN:
	case 'j':
		return 1;
	case KEY_PPAGE:
		return -session->page_height;
	case KEY_NPAGE:
		return session->page_height;
	case KEY_HOME:
	case 'g':
		return -FAR;
	case KEY_END:
	case 'G':
		return FAR;
	default:
		return 0;
	}
}

bool session_press(struct session *session, int key)
{
	if (session->searching && (key < KEY_MIN || key == KEY_BACKSPACE || key == KEY_ENTER))
		type(session, key);
	else if (key == 'q')
		return false;
	else if (lines_to_move(session, key))
		move_by(session, lines_to_move(session, key));
	else if (key == 'p' || key == ' ')
		session->paused = !session->paused;
	else if (key == '?' || key == '!')
		open_page(session, key == '?' ? PAGE_HELP : PAGE_NOTICES);
	else if (session->page == PAGE_LIST)
		press_in_list(session, key);
	else if (key == KEY_ESCAPE || key == KEY_LEFT || is_enter(key))
		session->page = PAGE_LIST;
	return true;
}
