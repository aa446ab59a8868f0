#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "daemon/cli/check-print.h"
#include "daemon/plan/needs.h"
#include "lib/base/text.h"
#include "lib/count/counter.h"

/* Names come from the config, so no line goes to the terminal as it is. */
PRINTF_LIKE(1, 2) static void line(const char *format, ...)
{
	char raw[2 * sizeof(struct error)];
	char safe[sizeof(raw)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(raw, sizeof(raw), format, arguments);
	va_end(arguments);
	puts(text_printable(raw, safe, sizeof(safe)));
}

static const char *plural(size_t n)
{
	return n == 1 ? "" : "s";
}

static void print_use(const struct plan_count *count, const struct plan_use *use)
{
	const struct event_code *code = &use->encoding->code;
	char term[640] = "";
	char extra[32] = "";
	char period[48] = "";

	/* The events of a formula that is no sum have no weight. */
	if (use->spelling != count->label && use->weight != 1 && use->weight != 0)
		snprintf(term, sizeof(term), "%g * %s: ", use->weight, use->spelling);
	else if (use->spelling != count->label)
		snprintf(term, sizeof(term), "%s: ", use->spelling);
	if (use->encoding->via == VIA_SCHEDULER) {
		line("      %spart %zu, via scheduler", term, use->part);
		return;
	}
	if (code->config1 != 0)
		snprintf(extra, sizeof(extra), " config1=0x%" PRIx64, code->config1);
	if (code->sample_period != 0)
		snprintf(period, sizeof(period), ", sampled once in %" PRIu64, code->sample_period);
	line("      %spart %zu, via %s, %s type=%" PRIu32 " config=0x%" PRIx64 "%s%s%s%s%s%s%s%s",
	     term, use->part, via_name(use->encoding->via), use->pmu, code->type, code->config,
	     extra, code->exclude_kernel ? ", user mode" : "",
	     code->exclude_user ? ", kernel mode" : "",
	     code->exclude_guest ? ", without guests" : "",
	     code->exclude_host ? ", guests only" : "", period, code->filter ? ", where " : "",
	     code->filter ?: "");
}

static void print_count(const struct config_group *group, const struct plan_count *count)
{
	if (count->reason != REASON_NONE) {
		line("  %s: unavailable (%s)", count->label, reason_name(count->reason));
		line("      %s", count->detail);
		return;
	}
	if (group_exports(group, EXPORT_COUNTS))
		line("  %s: %s%s", count->label, count->family.name,
		     count->family.type == FAMILY_COUNTER ? "_total" : "");
	else
		line("  %s: not exported", count->label);
	for (size_t i = 0; i < count->n_uses; i++)
		print_use(count, &count->uses[i]);
	if (count->detail)
		line("      %s", count->detail);
}

static void print_turns(const struct plan_group *group, const struct plan_metric *metric)
{
	const double coverage = plan_metric_coverage(group, metric);
	struct error parts = {""};

	for (size_t i = 0; i < metric->n_parts; i++)
		error_format(&parts, "%s%s%" PRIu32, parts.text, i ? ", " : "", metric->parts[i]);
	if (!isnan(coverage))
		error_format(&parts, "%s; expected coverage %.3g%%", parts.text, 100 * coverage);
	line("      part%s %s", plural(metric->n_parts), parts.text);
}

/* The first in full, and the others by their endings. */
static void print_families(const struct config_group *group, const struct plan_metric *metric,
			   const char *name)
{
	const char *endings[3];
	struct error text;
	size_t n = 0;

	if (group_exports(group, EXPORT_FORMULAS))
		endings[n++] = "";
	if (group_exports(group, EXPORT_AVERAGES))
		endings[n++] = "_average";
	if (metric->distribution.name)
		endings[n++] = "_distribution";
	error_format(&text, "%s", n > 0 ? metric->last.name : "not exported");
	for (size_t i = 0; i < n; i++) {
		const char *joint = i + 1 < n ? ", " : " and ";

		error_format(&text, "%s%s%s", text.text, i > 0 ? joint : "", endings[i]);
	}
	line("  %s: %s", name, text.text);
}

/* A vendor's formula is too long for a line; `pmcd list metrics --json` has it. */
static void print_metric(const struct plan_group *group, const struct plan_metric *metric)
{
	struct error name;

	if (metric->vendor)
		error_format(&name, "%s%s%s", metric->name, metric->pmu ? " on " : "",
			     metric->pmu ?: "");
	else
		error_format(&name, "%s = %s", metric->name, metric->formula->text);
	if (metric->reason != REASON_NONE) {
		line("  %s: absent (%s)", name.text, reason_name(metric->reason));
		if (metric->own_reason)
			line("      %s", metric->detail);
		return;
	}
	print_families(group->config, metric, name.text);
	if (metric->n_parts > 0)
		print_turns(group, metric);
}

static void print_part(const struct plan_part *part, size_t index)
{
	const size_t n_events = part->n_members - part->has_clock;
	char coverage[16] = "unknown";

	if (!isnan(part->coverage))
		snprintf(coverage, sizeof(coverage), "%.3g%%", 100 * part->coverage);
	line("  part %zu: %zu event%s on %s%s, expected coverage %s", index, n_events,
	     plural(n_events), part->pmu, part->codes[0].pinned ? ", pinned" : "", coverage);
}

static void print_needs(const struct config_group *group, const struct plan_needs *needs)
{
	if (group->scope->place == PLACE_CGROUP)
		line("  needs %zu descriptors in all with BPF, or for each cgroup without; %zu "
		     "series a "
		     "cgroup",
		     needs->descriptors, needs->series);
	else if (group->backend == BACKEND_BPF)
		line("  needs %zu descriptor%s in all and %zu series a %s", needs->descriptors,
		     plural(needs->descriptors), needs->series, needs->each);
	else if (needs->each)
		line("  needs %zu descriptor%s a thread and %zu series a %s", needs->descriptors,
		     plural(needs->descriptors), needs->series, needs->each);
	else
		line("  needs %zu descriptor%s and %zu series", needs->descriptors,
		     plural(needs->descriptors), needs->series);
}

static void print_group(const struct plan_group *group, const struct plan_needs *needs)
{
	line("group %s: scope %s, every %g s, %zu part%s", group->config->name,
	     group->config->scope->name, (double)group->config->interval / NSEC_PER_SEC,
	     group->n_parts, plural(group->n_parts));
	for (size_t i = 0; i < group->n_counts; i++)
		print_count(group->config, &group->counts[i]);
	for (size_t i = 0; i < group->n_metrics; i++)
		print_metric(group, &group->metrics[i]);
	for (size_t i = 0; i < group->n_parts; i++)
		print_part(&group->parts[i], i);
	print_needs(group->config, needs);
}

int check_print_text(const struct plan *plan)
{
	const struct kernel *kernel = plan->host->kernel;
	struct plan_needs total = {0};

	line("%s is valid; the plan for %s:", plan->config->path ?: "The built-in config",
	     plan->host->cpu.name);
	for (size_t i = 0; i < plan->n_groups; i++) {
		struct plan_needs needs;
		const int r = plan_estimate_needs(plan, &plan->groups[i], &needs);

		if (r < 0)
			return r;
		puts("");
		print_group(&plan->groups[i], &needs);
		plan_needs_add(&total, &needs);
	}
	puts("");
	line("In all: %zu descriptors and %zu series%s.", total.descriptors, total.series,
	     total.each ? ", and more for each thread, process or cgroup" : "");
	if (counter_limit_for(total.descriptors) > kernel->descriptor_limit)
		line("With those kept for HTTP and files that is %zu descriptors, above the limit "
		     "of %u; raise it.",
		     counter_limit_for(total.descriptors), kernel->descriptor_limit);
	return 0;
}
