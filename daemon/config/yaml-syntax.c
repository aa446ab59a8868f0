#include "daemon/config/yaml-syntax.h"

#include <stdbool.h>
#include <string.h>

#include "lib/base/text.h"

enum {
	MAX_TAG_DIRECTIVES = 16, /* libyaml compares each with all before it */
	LINE_SIZE = 512,
	NOT_ASCII = '?',
};

#define TAB_HINT "a tab cannot indent YAML: use spaces"
#define SMART_QUOTE_HINT "smart quotes are not quotes to YAML: use \" or '"

/* Walks a source by characters, in either encoding. */
struct cursor {
	const struct yaml_source *source;
	size_t offset;
	size_t width;
	bool big_endian;
	struct origin origin;
};

static bool starts_with(const struct yaml_source *source, const char *bytes)
{
	return source->length >= strlen(bytes) && !memcmp(source->bytes, bytes, strlen(bytes));
}

static struct cursor cursor_start(const struct yaml_source *source)
{
	struct cursor cursor = {.source = source, .width = 1, .origin = {source->name, 1, 1}};

	cursor.big_endian = starts_with(source, "\xfe\xff");
	if (cursor.big_endian || starts_with(source, "\xff\xfe"))
		cursor.offset = cursor.width = 2;
	else if (starts_with(source, "\xef\xbb\xbf"))
		cursor.offset = 3;
	return cursor;
}

/* The next character if it is ASCII, else NOT_ASCII; or -1 at the end. */
static int cursor_next(struct cursor *cursor)
{
	const struct yaml_source *source = cursor->source;

	if (cursor->offset + cursor->width > source->length)
		return -1;

	const unsigned char *at = source->bytes + cursor->offset;
	const int unit =
		cursor->width == 1 ? *at : at[cursor->big_endian] | at[!cursor->big_endian] << 8;

	cursor->offset += cursor->width;
	if (cursor->width == 1 && unit >= 0xc0)
		while (cursor->offset < source->length &&
		       (source->bytes[cursor->offset] & 0xc0) == 0x80)
			cursor->offset++;
	cursor->origin.line += unit == '\n';
	cursor->origin.column = unit == '\n' ? 1 : cursor->origin.column + 1;
	return unit < 0x80 ? unit : NOT_ASCII;
}

static void copy_line(const struct yaml_source *source, unsigned number, char line[LINE_SIZE])
{
	struct cursor cursor = cursor_start(source);
	size_t length = 0;
	int c = 0;

	while (cursor.origin.line < number && c >= 0)
		c = cursor_next(&cursor);
	while (length + 1 < LINE_SIZE && (c = cursor_next(&cursor)) > 0 && c != '\n')
		line[length++] = (char)c;
	line[length] = '\0';
}

int yaml_source_check(const struct yaml_source *source, struct error *error)
{
	static const uint32_t directive = '%' << 24 | 'T' << 16 | 'A' << 8 | 'G';
	struct cursor cursor = cursor_start(source);
	unsigned directives = 0;
	uint32_t recent = 0;

	if (source->length >= 2 && !source->bytes[0] != !source->bytes[1])
		return config_fail(
			error, &cursor.origin,
			"this looks like UTF-16 with no byte order mark: save it as UTF-8");
	for (int c; (c = cursor_next(&cursor)) >= 0;) {
		recent = recent << 8 | (uint32_t)c;
		if (recent == directive && ++directives > MAX_TAG_DIRECTIVES)
			return config_fail(error, &cursor.origin, "more than %d %%TAG directives",
					   MAX_TAG_DIRECTIVES);
	}
	return 0;
}

static int encoding_fail(const struct yaml_source *source, const yaml_parser_t *parser,
			 struct error *error)
{
	struct cursor cursor = cursor_start(source);

	while (cursor.offset < parser->problem_offset && cursor_next(&cursor) >= 0)
		continue;
	return config_fail(error, &cursor.origin, "%s: save the file as plain text in UTF-8",
			   parser->problem);
}

static bool has_smart_quote(const char *text, size_t length)
{
	static const char quotes[][4] = {"\xe2\x80\x98", "\xe2\x80\x99", "\xe2\x80\x9c",
					 "\xe2\x80\x9d", "\xe2\x80\x9e"};

	for (size_t i = 0; i < ARRAY_SIZE(quotes); i++)
		if (memmem(text, length, quotes[i], strlen(quotes[i])))
			return true;
	return false;
}

static const char *likely_slip(const struct yaml_source *source, const yaml_parser_t *parser,
			       const char *line)
{
	const char *context = parser->context ? parser->context : "";
	const size_t column = parser->problem_mark.column;
	const char *at = column < strlen(line) ? line + column : "";

	if (strstr(context, "alias"))
		return "put quotes around a value that starts with *";
	if (strstr(context, "quoted scalar") && strstr(parser->problem, "escape"))
		return "put text with backslashes in single quotes";
	if (strstr(context, "quoted scalar"))
		return has_smart_quote((const char *)source->bytes, source->length)
			       ? SMART_QUOTE_HINT
			       : "a quote is not closed";
	if (strstr(line, "]:"))
		return "put quotes around an IPv6 address, as in \"[::1]:19185\"";
	if (*at == ':' && strstr(context, "flow"))
		return "put quotes around a value that starts with a colon";
	if (text_after(at, "```"))
		return "leave out the fences of a Markdown code block";
	if (*at && strchr("@`%", *at))
		return "put quotes around this value";
	if (strstr(parser->problem, "mapping values"))
		return "check the indentation, and put quotes around a value that holds \": \"";
	if (strstr(context, "simple key"))
		return "a key needs a colon and a space after it";
	if (strstr(context, "flow"))
		return "close each [ and {, and put quotes around a value that holds one";
	return "check the indentation and the quotes";
}

int yaml_syntax_fail(const struct yaml_source *source, const yaml_parser_t *parser,
		     struct error *error)
{
	char line[LINE_SIZE];

	/* Some of libyaml's failed allocations leave no error code. */
	if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
		return error_no_memory(error);
	if (parser->error == YAML_READER_ERROR)
		return encoding_fail(source, parser, error);

	/* These are noticed only later, so the place where they began says more. */
	const bool late = parser->context && (strstr(parser->context, "simple key") ||
					      strstr(parser->context, "quoted scalar"));
	const yaml_mark_t *mark = late ? &parser->context_mark : &parser->problem_mark;
	struct origin origin = {source->name, (unsigned)mark->line + 1, (unsigned)mark->column + 1};

	copy_line(source, origin.line, line);
	if (!late && mark->column < strlen(line) && line[mark->column] == '\t')
		return config_fail(error, &origin, TAB_HINT);
	if (parser->context && !late && parser->context_mark.line != mark->line)
		return config_fail(error, &origin, "%s %s from line %zu: %s", parser->problem,
				   parser->context, parser->context_mark.line + 1,
				   likely_slip(source, parser, line));
	return config_fail(error, &origin, "%s: %s", parser->problem,
			   likely_slip(source, parser, line));
}

int yaml_plain_check(const char *text, const struct origin *origin, struct error *error)
{
	if (has_smart_quote(text, strnlen(text, strlen("\xe2\x80\x9c"))))
		return config_fail(error, origin, SMART_QUOTE_HINT);
	if (text_after(text, "\xc2\xa0") || strstr(text, ":\xc2\xa0") ||
	    text_after(text, "-\xc2\xa0"))
		return config_fail(error, origin,
				   "a no-break space (U+00A0) is not a space to YAML: retype it");
	if (text_after(text, "\xe2\x80\x93 ") || text_after(text, "\xe2\x80\x94 "))
		return config_fail(error, origin, "a long dash does not start a list item: use -");
	return 0;
}
