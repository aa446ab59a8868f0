#include "lib/events/sources/tracepoint-filter.h"

#include <ctype.h>
#include <stdio.h>

#include "lib/host/tracefs.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* Every tracepoint has these, beside those of its format. */
static const char general_fields[] = " comm COMM common_comm cpu CPU common_cpu ";

/* Lists the names of lines such as "field:char prev_comm[16];", each between spaces. */
static void list_fields(const char *format, struct buffer *out)
{
	buffer_puts(out, " ");
	for (const char *line = format; (line = strstr(line, "\tfield:"));) {
		const char *end = strchrnul(line, ';');
		const char *space = memrchr(line, ' ', (size_t)(end - line));

		if (space)
			buffer_printf(out, "%.*s ", (int)strspn(space + 1, NAME_CHARACTERS),
				      space + 1);
		line = end;
	}
}

/* Moves to the start of the next comparison, which follows && or || outside quotes. */
static const char *next_comparison(const char *text)
{
	for (char quote = 0; *text; text++) {
		if (quote ? *text == quote : *text == '"' || *text == '\'')
			quote = (char)(quote ^ *text);
		else if (!quote && (text_after(text, "&&") || text_after(text, "||")))
			return text + 2;
	}
	return text;
}

/* A near miss is wrong everywhere. Any other field may be one that another kernel has. */
static int refuse_field(const struct lookup *lookup, const char *name, char *fields,
			struct finding *finding)
{
	CLEANUP(buffer_release) struct buffer shown = {0};
	struct nearest nearest = {.wanted = name};

	for (const char *field; (field = strsep(&fields, " "));) {
		nearest_offer(&nearest, field);
		if (*field && !text_after(field, "common_") && !text_after(field, "__"))
			buffer_printf(&shown, "%s, ", field);
	}
	if (!buffer_text(&shown))
		return error_no_memory(lookup->error);
	if (nearest.name[0] && nearest.distance == 1)
		return error_set(lookup->error, -EINVAL,
				 "the filter tests '%s', which is no field of this tracepoint; did "
				 "you mean '%s'?",
				 name, nearest.name);
	return finding_refuse(lookup, finding, REASON_UNSUPPORTED,
			      "the filter tests '%s', but on this kernel the tracepoint's fields "
			      "are %scommon_pid, comm and cpu",
			      name, buffer_text(&shown));
}

static int check_fields(const struct lookup *lookup, const char *filter, char *fields,
			struct finding *finding)
{
	for (const char *at = filter; *at; at = next_comparison(at)) {
		char name[64];
		char word[sizeof(name) + 2];

		at += strspn(at, " \t(!");
		snprintf(name, sizeof(name), "%.*s", (int)strspn(at, NAME_CHARACTERS), at);
		snprintf(word, sizeof(word), " %s ", name);
		if (*name && !isdigit((unsigned char)*name) && !strstr(fields, word) &&
		    !strstr(general_fields, word))
			return refuse_field(lookup, name, fields, finding);
	}
	return 0;
}

int tracepoint_set_filter(const struct lookup *lookup, const char *filter, struct finding *finding)
{
	CLEANUP(buffer_release) struct buffer format = {0};
	CLEANUP(buffer_release) struct buffer fields = {0};
	const char *name = lookup->spelling->name;
	char path[SPELLING_MAX_LENGTH + sizeof("/format")];

	if (finding->n_encodings == 0)
		return 0;
	finding->encodings[0].code.filter = filter;
	snprintf(path, sizeof(path), "%.*s/%s/format", (int)strcspn(name, ":"), name,
		 lookup->spelling->qualifier);

	/* Where the format cannot be read, the kernel is the only judge. */
	const int r = tracefs_read(lookup->catalog->tracefs, path, &format);
	if (r < 0)
		return r == -ENOMEM ? error_no_memory(lookup->error) : 0;
	list_fields(format.data, &fields);
	return buffer_text(&fields) ? check_fields(lookup, filter, fields.data, finding)
				    : error_no_memory(lookup->error);
}
