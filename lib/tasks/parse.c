#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "lib/base/map.h"
#include "lib/base/text.h"
#include "lib/tasks/parse.h"

/* Fields of a `stat` file, numbered as in proc(5). */
enum {
	FIELD_STATE = 3,
	FIELD_PARENT = 4,
	FIELD_FLAGS = 9,
	FIELD_USER_TIME = 14,
	FIELD_SYSTEM_TIME = 15,
	FIELD_CHILDREN_USER_TIME = 16,
	FIELD_CHILDREN_SYSTEM_TIME = 17,
	FIELD_THREADS = 20,
	FIELD_START = 22,
	FIELD_VIRTUAL_SIZE = 23,
	FIELD_CODE_START = 26,
	FIELD_CODE_END = 27,
	FIELD_STACK = 28,
	N_FIELDS,
};

enum {
	FLAG_EXITING = 0x04,
	FLAG_FORKED_WITHOUT_EXEC = 0x40,
};

static uint64_t digest_layout(const uint64_t *fields, const char *name)
{
	const uint64_t layout[] = {fields[FIELD_CODE_START], fields[FIELD_CODE_END],
				   fields[FIELD_STACK]};

	if (fields[FIELD_VIRTUAL_SIZE] == 0)
		return 0;

	/* The addresses are hidden from those who may not trace it, which leaves the name. */
	const uint64_t digest = hash_bytes(0, layout, sizeof(layout));
	return (fields[FIELD_STACK] ? digest : hash_bytes(digest, name, strlen(name))) | 1;
}

int task_parse_stat(const char *text, struct task_stat *ret)
{
	/* A name may hold any byte, brackets included, but nothing after it holds one. */
	const char *open = strchr(text, '(');
	const char *close = strrchr(text, ')');
	uint64_t fields[N_FIELDS] = {0};

	if (!open || !close || close < open || close[1] != ' ' || !close[2])
		return -EINVAL;

	const char state = close[2];
	const char *next = close + 3;
	for (int field = FIELD_STATE + 1; field < N_FIELDS; field++) {
		char *end;

		fields[field] = strtoull(next, &end, 10);
		if (*next != ' ' || end == next)
			return -EINVAL;
		next = end;
	}

	const bool ended = state == 'Z' || state == 'X';
	*ret = (struct task_stat){
		.start = fields[FIELD_START],
		.n_threads = (uint32_t)MIN(fields[FIELD_THREADS], UINT32_MAX),
		.exiting = ended || (fields[FIELD_FLAGS] & FLAG_EXITING),
		.ended = ended,
		.parent = (pid_t)fields[FIELD_PARENT],
		.forked = fields[FIELD_FLAGS] & FLAG_FORKED_WITHOUT_EXEC,
		.cpu_time = (fields[FIELD_USER_TIME] + fields[FIELD_SYSTEM_TIME]) * TASK_TICK,
		.children_time =
			(fields[FIELD_CHILDREN_USER_TIME] + fields[FIELD_CHILDREN_SYSTEM_TIME]) *
			TASK_TICK,
	};
	memcpy(ret->name, open + 1, MIN((size_t)(close - open - 1), sizeof(ret->name) - 1));
	ret->layout = digest_layout(fields, ret->name);
	ret->image = ret->layout ? ret->layout ^ (uint64_t)ret->forked << 1 : 0;
	return 0;
}

void task_parse_cmdline(struct buffer *bytes)
{
	/* A program that rewrites its arguments pads them. */
	while (bytes->length > 0 && bytes->data[bytes->length - 1] == '\0')
		bytes->length--;
	for (size_t i = 0; i < bytes->length; i++)
		if (bytes->data[i] == '\0')
			bytes->data[i] = ' ';
}

static bool is_word(const char *text, size_t length, const char *word)
{
	return length == strlen(word) && memcmp(text, word, length) == 0;
}

/* `controllers` is a list with commas, up to a colon. */
static bool is_wanted_hierarchy(const char *controllers)
{
	if (*controllers == ':')
		return true;
	for (const char *name = controllers;; name++) {
		const size_t length = strcspn(name, ",:");

		if (is_word(name, length, "name=systemd") || is_word(name, length, "perf_event"))
			return true;
		name += length;
		if (*name != ',')
			return false;
	}
}

static bool has_line(const struct buffer *lines, const char *line, size_t length)
{
	for (size_t at = 0; at < lines->length;) {
		const char *start = lines->data + at;
		const char *end = memchr(start, '\n', lines->length - at);

		if (!end)
			break;
		if ((size_t)(end - start) == length && memcmp(start, line, length) == 0)
			return true;
		at += (size_t)(end - start) + 1;
	}
	return false;
}

void task_parse_cgroups(const char *text, struct buffer *paths)
{
	for (const char *line = text; *line;) {
		const char *end = strchrnul(line, '\n');
		const char *first = memchr(line, ':', (size_t)(end - line));
		const char *second =
			first ? memchr(first + 1, ':', (size_t)(end - first - 1)) : NULL;

		if (second && second[1] == '/' && is_wanted_hierarchy(first + 1) &&
		    !has_line(paths, second + 1, (size_t)(end - second - 1))) {
			buffer_append(paths, second + 1, (size_t)(end - second - 1));
			buffer_puts(paths, "\n");
		}
		line = *end ? end + 1 : end;
	}
}

int task_parse_pidfile(const char *text, pid_t *ret)
{
	const char *digits = text_after(text, "\xef\xbb\xbf") ?: text;
	char *end;

	digits += strspn(digits, " \t");
	if (!isdigit((unsigned char)*digits))
		return -EINVAL;

	const unsigned long long pid = strtoull(digits, &end, 10);
	if (pid == 0 || pid > INT_MAX || (*end && !isspace((unsigned char)*end)))
		return -EINVAL;
	*ret = (pid_t)pid;
	return 0;
}

int task_parse_last_id(const char *text, pid_t *ret)
{
	const char *space = strrchr(text, ' ');

	return space ? task_parse_pidfile(space, ret) : -EINVAL;
}
