#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include "daemon/cli/list-print.h"
#include "lib/base/text.h"

enum {
	TEXT_SIZE = 4096,
	INDENT = 6,
	USUAL_WIDTH = 80,
	NARROWEST = 40,
	WIDEST = 120,
};

static const char *text_at(const json_t *entry, const char *key)
{
	const char *text = json_string_value(json_object_get(entry, key));

	return text ? text : "";
}

static void add_note(char *notes, const char *label, const char *text)
{
	const size_t used = strlen(notes);

	snprintf(notes + used, TEXT_SIZE - used, "%s%s%s", used ? "; " : "", label, text);
}

static void add_words(char *notes, const char *label, const json_t *words)
{
	for (size_t i = 0; i < json_array_size(words); i++) {
		const char *word = json_string_value(json_array_get(words, i));
		const size_t used = strlen(notes);

		if (i == 0)
			add_note(notes, label, word);
		else
			snprintf(notes + used, TEXT_SIZE - used, ", %s", word);
	}
}

/* All that is known of an entry beside its name and description, fit for a terminal. */
static const char *notes_of(const json_t *entry, char *out)
{
	const char *pmu = text_at(entry, "pmu");
	const json_t *period = json_object_get(entry, "period");
	char notes[TEXT_SIZE] = "";
	char number[24];

	if (json_is_true(json_object_get(entry, "uncore")))
		add_note(notes, "uncore: ", pmu);
	else if (text_after(pmu, "cpu_"))
		add_note(notes, "", pmu);
	if (json_is_true(json_object_get(entry, "precise")))
		add_note(notes, "precise", "");
	if (*text_at(entry, "counters"))
		add_note(notes, "counters ", text_at(entry, "counters"));
	snprintf(number, sizeof(number), "%" JSON_INTEGER_FORMAT, json_integer_value(period));
	if (period)
		add_note(notes, "period ", number);
	if (*text_at(entry, "unit") || *text_at(entry, "vendor_unit"))
		add_note(notes, "unit ",
			 text_at(entry, *text_at(entry, "unit") ? "unit" : "vendor_unit"));
	if (*text_at(entry, "model"))
		add_note(notes, "", text_at(entry, "model"));
	if (json_is_true(json_object_get(entry, "matches")))
		add_note(notes, "this CPU", "");
	add_words(notes, "groups ", json_object_get(entry, "groups"));
	add_words(notes, "also ", json_object_get(entry, "aliases"));
	add_words(notes, "qualifiers ", json_object_get(entry, "qualifiers"));
	return text_printable(notes, out, TEXT_SIZE);
}

/* How far a node of the top-down tree is indented. */
static int depth_of(const json_t *entry)
{
	return 2 * (int)MAX(json_integer_value(json_object_get(entry, "level")) - 1, 0);
}

void list_print_plain(const json_t *entries)
{
	char text[TEXT_SIZE];

	for (size_t i = 0; i < json_array_size(entries); i++) {
		const json_t *entry = json_array_get(entries, i);

		printf("%*s%s\t", depth_of(entry), "",
		       text_printable(text_at(entry, "name"), text, sizeof(text)));
		printf("%s\t%s\t", text_at(entry, "source"), notes_of(entry, text));
		puts(text_printable(text_at(entry, "description"), text, sizeof(text)));
	}
}

struct style {
	size_t width;
	const char *bold;
	const char *dim;
	const char *reset;
};

static struct style terminal_style(void)
{
	const char *term = getenv("TERM");
	const char *no_color = getenv("NO_COLOR");
	struct winsize size;
	size_t width = USUAL_WIDTH;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
		width = MIN(MAX(size.ws_col, NARROWEST), WIDEST);
	if ((no_color && *no_color) || !term || strcmp(term, "dumb") == 0)
		return (struct style){width, "", "", ""};
	return (struct style){width, "\033[1m", "\033[2m", "\033[0m"};
}

static void print_wrapped(const char *text, size_t width, const char *on, const char *off)
{
	while (*(text += strspn(text, " "))) {
		size_t length = strlen(text);

		if (length > width - INDENT) {
			const char *space = memrchr(text, ' ', width - INDENT + 1);

			length = space ? (size_t)(space - text) : strcspn(text, " ");
		}
		printf("%*s%s%.*s%s\n", INDENT, "", on, (int)length, text, off);
		text += length;
	}
}

static void print_heading(const char *source, const struct style *style)
{
	static const char headings[][2][32] = {
		{"generic", "Generic hardware events"},
		{"software", "Software events"},
		{"file", "Events from event files"},
		{"sysfs", "Events from sysfs"},
		{"libpfm", "Events from libpfm4"},
		{"tracepoint", "Tracepoints"},
		{"preset", "Presets"},
		{"metric", "Vendor metrics"},
		{"model", "CPUs, for --model and when"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(headings); i++) {
		if (strcmp(headings[i][0], source) == 0) {
			printf("%s%s%s\n", style->bold, headings[i][1], style->reset);
			return;
		}
	}
	printf("%sBuilt-in events: %s%s\n", style->bold, source, style->reset);
}

/* The names alone, so that its shape shows. */
static void print_tree(const json_t *entries, const struct style *style)
{
	char name[TEXT_SIZE];
	size_t n = 0;

	for (; json_integer_value(json_object_get(json_array_get(entries, n), "level")) > 0; n++) {
		const json_t *entry = json_array_get(entries, n);

		if (n == 0)
			printf("%sThe top-down tree%s\n  ", style->bold, style->reset);
		else
			fputs("  ", stdout);
		for (int depth = 0; depth < depth_of(entry); depth += 2)
			printf("%s|%s  ", style->dim, style->reset);
		fputs(text_printable(text_at(entry, "name"), name, sizeof(name)), stdout);
		if (*text_at(entry, "pmu"))
			printf(" (%s)", text_printable(text_at(entry, "pmu"), name, sizeof(name)));
		putchar('\n');
	}
	if (n > 0)
		putchar('\n');
}

void list_print_terminal(const json_t *entries)
{
	const struct style style = terminal_style();
	const char *previous = "";
	char text[TEXT_SIZE];

	print_tree(entries, &style);
	for (size_t i = 0; i < json_array_size(entries); i++) {
		const json_t *entry = json_array_get(entries, i);
		const char *source = text_at(entry, "source");

		if (strcmp(source, previous) != 0) {
			fputs(i ? "\n" : "", stdout);
			print_heading(source, &style);
		}
		previous = source;
		printf("  %s%s%s\n", style.bold,
		       text_printable(text_at(entry, "name"), text, sizeof(text)), style.reset);
		/* Tracepoints have nothing to say beyond their names. */
		if (strcmp(source, "tracepoint") == 0)
			continue;
		print_wrapped(text_printable(text_at(entry, "description"), text, sizeof(text)),
			      style.width, "", "");
		print_wrapped(notes_of(entry, text), style.width, style.dim, style.reset);
	}
}

bool list_matches(const char *pattern, const char *name)
{
	if (!pattern)
		return true;
	return strpbrk(pattern, "*?[") ? fnmatch(pattern, name, FNM_CASEFOLD) == 0
				       : !!strcasestr(name, pattern);
}
