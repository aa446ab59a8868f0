#include "lib/events/syntax/event-list.h"

#include <string.h>

enum {
	MAX_GROUP_MODIFIERS = 64,
};

struct list_walk {
	struct arena *arena;
	event_list_visitor *visit;
	void *data;
	struct error *error;
};

size_t event_list_first_length(const char *text, bool *unclosed)
{
	size_t length = 0;

	for (*unclosed = false; text[length] && (*unclosed || text[length] != ','); length++)
		*unclosed ^= text[length] == '/';
	return length;
}

static int visit_event(const struct list_walk *walk, const char *text, size_t length,
		       const char *modifiers, struct listed_event event)
{
	while (length > 0 && *text == ' ') {
		text++;
		length--;
	}
	while (length > 0 && text[length - 1] == ' ')
		length--;
	event.spelling = arena_printf(walk->arena, "%.*s%s", (int)length, text, modifiers);
	return event.spelling ? walk->visit(&event, walk->data) : error_no_memory(walk->error);
}

/* Reads `{a,b}:u` from its opening brace, and moves to the comma or the end that follows. */
static int visit_group(const struct list_walk *walk, const char **text)
{
	const size_t length = strcspn(*text + 1, "{}");
	const char *closing = *text + 1 + length;

	if (*closing != '}')
		return error_set(walk->error, -EINVAL, "%s",
				 *closing
					 ? "a {group} cannot hold another"
					 : "the closing } is missing; in a YAML [list], put quotes "
					   "around the whole {group}");

	const size_t tail = strcspn(closing + 1, ", ");
	const char *end = closing + 1 + tail + strspn(closing + 1 + tail, " ");
	if ((tail > 0 && closing[1] != ':') || tail > MAX_GROUP_MODIFIERS || (*end && *end != ','))
		return error_set(
			walk->error, -EINVAL,
			"only modifiers may follow a group, as in {cycles,instructions}:u");

	const char *members = arena_strndup(walk->arena, *text + 1, length);
	const char *modifiers = arena_strndup(walk->arena, closing + 1, tail);
	if (!members || !modifiers)
		return error_no_memory(walk->error);
	*text = end;

	struct listed_event event = {.weak = strchr(modifiers, 'W')};
	for (;; event.follows = true) {
		bool unclosed;
		const size_t own = event_list_first_length(members, &unclosed);
		const int r = visit_event(walk, members, own, modifiers, event);

		if (r != 0 || !members[own])
			return r;
		members += own + 1;
	}
}

int event_list_each(const char *text, struct arena *arena, event_list_visitor *visit, void *data,
		    struct error *error)
{
	const struct list_walk walk = {arena, visit, data, error};

	for (;; text++) {
		bool unclosed;
		const size_t length = event_list_first_length(text, &unclosed);
		/* perf lets a name stand before the brace, and makes no use of it. */
		const char *brace = memchr(text, '{', length);
		const int r =
			brace ? visit_group(&walk, &brace)
			      : visit_event(&walk, text, length, "", (struct listed_event){0});

		text = brace ?: text + length;
		if (r != 0 || !*text)
			return r;
	}
}
