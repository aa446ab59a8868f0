#include "daemon/log/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/text.h"

enum {
	LINE_SIZE = 2048,
};

static const struct {
	const char *name;
	int priority;
} levels[] = {
	{"error", LOG_ERR}, {"warning", LOG_WARNING}, {"warn", LOG_WARNING},
	{"info", LOG_INFO}, {"debug", LOG_DEBUG},
};

static int threshold = LOG_INFO;
static bool known_to_be_journal;

int log_set_level(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
		if (strcasecmp(name, levels[i].name) == 0) {
			threshold = levels[i].priority;
			return 0;
		}
	}
	return -EINVAL;
}

static const char *level_name(int priority)
{
	for (size_t i = 0; i < ARRAY_SIZE(levels); i++)
		if (levels[i].priority >= priority)
			return levels[i].name;
	return "debug";
}

/* The variable is inherited, so it only counts while it names our own stderr. */
static bool stderr_is_journal(void)
{
	const char *stream = getenv("JOURNAL_STREAM");
	struct stat status;
	char ours[48];

	if (!stream || fstat(STDERR_FILENO, &status) < 0)
		return false;
	snprintf(ours, sizeof(ours), "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
	return strcmp(stream, ours) == 0;
}

int log_threshold(void)
{
	return threshold;
}

void log_adopt(int parents_threshold)
{
	threshold = parents_threshold;
	known_to_be_journal = stderr_is_journal();
}

void log_message(int priority, const char *format, ...)
{
	char raw[LINE_SIZE];
	char line[LINE_SIZE];
	va_list arguments;

	if (priority > threshold)
		return;
	va_start(arguments, format);
	vsnprintf(raw, sizeof(raw), format, arguments);
	va_end(arguments);
	text_printable(raw, line, sizeof(line));

	if (known_to_be_journal || stderr_is_journal())
		fprintf(stderr, "<%d>%s\n", priority, line);
	else
		fprintf(stderr, "%s: %s\n", level_name(priority), line);
}

void log_debug_lines(const char *text)
{
	while (text && *text) {
		const size_t length = strcspn(text, "\n");

		log_debug("%.*s", (int)length, text);
		text += length + (text[length] != '\0');
	}
}
