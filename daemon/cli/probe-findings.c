#include "daemon/cli/probe-findings.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/text.h"

void probe_note(struct probe *probe, const char *check, enum finding_status status, const char *fix,
		const char *format, ...)
{
	char raw[sizeof(struct error)];
	char detail[sizeof(struct error)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(raw, sizeof(raw), format, arguments);
	va_end(arguments);

	struct finding *finding = ARENA_NEW(&probe->arena, struct finding, 1);
	const char *copy = arena_strdup(&probe->arena, text_printable(raw, detail, sizeof(detail)));
	if (!finding || !copy) {
		probe->out_of_memory = true;
		return;
	}
	*finding = (struct finding){.check = check, .status = status, .detail = copy, .fix = fix};
	if (probe->last)
		probe->last->next = finding;
	else
		probe->first = finding;
	probe->last = finding;
}

void probe_note_refusal(struct probe *probe, const char *check, enum finding_status status,
			const char *sentence)
{
	char printable[sizeof(struct error)];
	const char *mark = strstr(text_printable(sentence, printable, sizeof(printable)), "; ");
	const char *aside = strstr(printable, "): ");

	/* A refused permission gives its remedy after the facts in brackets. */
	if (aside && (!mark || aside < mark))
		mark = aside + 1;

	const char *fix = mark ? arena_strdup(&probe->arena, mark + 2) : NULL;
	probe->out_of_memory |= mark && !fix;
	probe_note(probe, check, status, fix, "%.*s", mark ? (int)(mark - printable) : -1,
		   printable);
}

void probe_release(struct probe *probe)
{
	arena_release(&probe->arena);
}
