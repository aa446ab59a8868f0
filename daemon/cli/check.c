/* pmcd check: builds the plan as the daemon would, and prints it. */
#include <stdio.h>
#include <string.h>

#include "daemon/cli/check-matches.h"
#include "daemon/cli/check-print.h"
#include "daemon/cli/cli.h"
#include "daemon/cli/describe-host.h"
#include "daemon/collect/scopes/all.h"
#include "daemon/config/load.h"
#include "daemon/http/http.h"
#include "daemon/http/web-load.h"
#include "daemon/plan/build.h"
#include "lib/base/text.h"
#include "lib/host/detect.h"

static int build_plan(const struct options *options, struct kernel *kernel, struct plan **ret,
		      struct error *error)
{
	CLEANUP(config_freep) struct config *config = NULL;
	struct host *host = NULL;
	const struct plan_options plan_options = {
		.event_dirs = options->event_dirs,
		.refuse_typos = true,
		.trust_tracepoints = !options->strict,
	};
	const int r = check_event_dirs(&options->event_dirs, error) ?: config_load(&all_scopes, options->config_file, &config, error)
			      ?: host_new(kernel, options->model, options->leaf_0a, &host, error);

	if (r != 0)
		return r;
	host->cpu.counters.general_limit = options->counters;
	return plan_build(STEAL(config), host, &plan_options, ret, error);
}

static int check_web_config(const char *path, struct error *error)
{
	struct web_config *web = NULL;
	const int r = path ? web_config_load(path, &web, error) : 0;

	if (web)
		web_config_free(web);
	return r;
}

static bool will_starve(const struct plan_group *group, const struct plan_count *count)
{
	for (size_t i = 0; i < count->n_uses; i++)
		if (group->parts[count->uses[i].part].coverage == 0)
			return true;
	return false;
}

static size_t count_unavailable(const struct plan *plan)
{
	size_t n = 0;

	for (const struct plan_group *group = plan->groups; group < plan->groups + plan->n_groups;
	     group++) {
		for (size_t i = 0; i < group->n_counts; i++)
			n += (group->counts[i].reason != REASON_NONE &&
			      !group->counts[i].ruled_out) ||
			     will_starve(group, &group->counts[i]);
		for (size_t i = 0; i < group->n_metrics; i++)
			n += group->metrics[i].own_reason ||
			     plan_metric_coverage(group, &group->metrics[i]) == 0;
	}
	return n;
}

static void print_warnings(const struct plan *plan)
{
	char line[2 * sizeof(struct error)];

	for (size_t i = 0; i < plan->warnings.count; i++)
		fprintf(stderr, "warning: %s\n",
			text_printable(plan->warnings.items[i], line, sizeof(line)));
}

enum exit_status command_check(const struct options *options, struct kernel *kernel)
{
	CLEANUP(plan_releasep) struct plan *plan = NULL;
	struct error error;
	int r = check_web_config(options->web_config_file, &error)
			?: build_plan(options, kernel, &plan, &error);

	if (r != 0)
		return cli_fail(r, &error);
	print_warnings(plan);
	check_warn_of_empty_groups(plan, kernel);
	r = options->json ? check_print_json(plan) : check_print_text(plan);
	if (r < 0)
		return cli_fail(error_set(&error, r, "cannot print the plan: %s", strerror(-r)),
				&error);

	const size_t unavailable = count_unavailable(plan);
	if (!options->strict || unavailable == 0)
		return EXIT_FINE;
	return cli_fail(error_set(&error, -ENODEV,
				  "--strict: %zu of the events and formulas %s "
				  "unavailable",
				  unavailable, unavailable == 1 ? "is" : "are"),
			&error);
}
