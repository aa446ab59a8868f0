#include "daemon/cli/probe.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "daemon/cli/cli.h"
#include "daemon/cli/describe.h"
#include "lib/base/text.h"

static const char *const status_names[] = {
	[FINDING_OK] = "ok",
	[FINDING_SKIPPED] = "skipped",
	[FINDING_WARNING] = "warning",
	[FINDING_PROBLEM] = "problem",
};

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

static enum finding_status worst_status(const struct probe *probe)
{
	enum finding_status worst = FINDING_OK;

	for (const struct finding *finding = probe->first; finding; finding = finding->next)
		if (finding->status != FINDING_SKIPPED)
			worst = MAX(worst, finding->status);
	return worst;
}

static void print_text(const struct probe *probe)
{
	for (const struct finding *finding = probe->first; finding; finding = finding->next) {
		printf("%-8s %-14s %s\n", status_names[finding->status], finding->check,
		       finding->detail);
		if (finding->fix)
			printf("%-8s %-14s fix: %s\n", "", "", finding->fix);
	}
}

static json_t *describe_finding(const struct finding *finding)
{
	json_t *object = json_pack("{s:s, s:s, s:s}", "name", finding->check, "status",
				   status_names[finding->status], "detail", finding->detail);

	if (!finding->fix || json_object_set_new(object, "fix", json_string(finding->fix)) == 0)
		return object;
	json_decref(object);
	return NULL;
}

static json_t *describe_probe(const struct probe *probe)
{
	json_t *checks = json_array();

	for (const struct finding *finding = probe->first; finding; finding = finding->next) {
		if (json_array_append_new(checks, describe_finding(finding)) < 0) {
			json_decref(checks);
			return NULL;
		}
	}
	return json_pack("{s:s, s:o}", "status", status_names[worst_status(probe)], "checks",
			 checks);
}

enum exit_status command_probe(const struct options *options, struct kernel *kernel)
{
	CLEANUP(host_freep) struct host *host = NULL;
	struct error error;

	const int r = host_new(kernel, NULL, NULL, &host, &error);
	if (r < 0)
		return cli_fail(r, &error);

	CLEANUP(probe_release) struct probe probe = {.host = host};
	probe_host(&probe);
	probe_self_test(&probe);
	if (probe.out_of_memory || (options->json && print_json(describe_probe(&probe)) == -ENOMEM))
		return cli_fail(error_no_memory(&error), &error);
	if (!options->json)
		print_text(&probe);
	return worst_status(&probe) == FINDING_PROBLEM ? EXIT_CANNOT : EXIT_FINE;
}
