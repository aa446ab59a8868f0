#include "daemon/cli/probe-findings.h"

#include <stdio.h>

#include "daemon/cli/cli.h"
#include "daemon/cli/describe.h"
#include "lib/base/text.h"
#include "lib/host/detect.h"

static const char *const status_names[] = {
	[FINDING_OK] = "ok",
	[FINDING_SKIPPED] = "skipped",
	[FINDING_WARNING] = "warning",
	[FINDING_PROBLEM] = "problem",
};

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
	probe_front(&probe);
	probe_self_test(&probe);
	if (probe.out_of_memory || (options->json && print_json(describe_probe(&probe)) == -ENOMEM))
		return cli_fail(error_no_memory(&error), &error);
	if (!options->json)
		print_text(&probe);
	return worst_status(&probe) == FINDING_PROBLEM ? EXIT_CANNOT : EXIT_FINE;
}
