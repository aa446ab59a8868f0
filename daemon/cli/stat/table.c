#include <math.h>
#include <stdio.h>
#include <string.h>

#include "daemon/cli/stat/print.h"
#include "daemon/cli/stat/tree.h"
#include "daemon/figures/diagnosis.h"
#include "daemon/figures/readable.h"
#include "lib/base/text.h"

enum {
	VALUE_WIDTH = sizeof("999,999,999,999") - 1,
	RATE_WIDTH = sizeof("99.9M B/s") - 1,
	MOST_NAMES = 4, /* on a line of what is not counted */
};

/* The lines of one target. */
struct section {
	struct terms terms;
	const struct stat_result *result;
	const char *target;
	int name_width;
	bool has_tree;
};

static const struct unit {
	const char *name;
	const char *symbol;
	const char *rate;
} units[] = {
	{"", "", "/s"},         {"seconds", " s", " s/s"}, {"bytes", " B", " B/s"},
	{"joules", " J", " W"}, {"hertz", " Hz", "/s"},    {"bytes_per_second", " B/s", "/s"},
};

static const struct stat_line *next_line(const struct section *section,
					 const struct stat_line *line)
{
	const struct stat_result *result = section->result;

	for (line = line ? line + 1 : result->lines; line < result->lines + result->n_lines; line++)
		if (strcmp(line->target, section->target) == 0)
			return line;
	return NULL;
}

#define FOR_EACH_LINE(line, section) \
	for (const struct stat_line *line = NULL; (line = next_line(section, line));)

/* Whether its metric is pmcd_SCOPE_NAME and then `ending`. */
static bool is_named(const struct stat_line *line, const char *name, const char *ending)
{
	const char *rest = text_after(stat_line_measure(line), name);

	return rest && strcmp(rest, ending) == 0;
}

static double section_rate(const struct terms *terms, const char *count)
{
	FOR_EACH_LINE (line, CONTAINER_OF(terms, struct section, terms))
		if (is_named(line, count, "_total"))
			return line->rate;
	return NAN;
}

static double section_gauge(const struct terms *terms, const char *name)
{
	FOR_EACH_LINE (line, CONTAINER_OF(terms, struct section, terms))
		if (is_named(line, name, ""))
			return line->value;
	return NAN;
}

/* The count that a formula is printed beside, or NULL. */
static const struct stat_line *count_of(const struct section *section,
					const struct stat_line *formula)
{
	FOR_EACH_LINE (line, section)
		if (!line->is_formula && formula->stem && strcmp(line->stem, formula->stem) == 0)
			return line;
	return NULL;
}

/* The tree stands for its shares, and for the slots that they are made of. */
static bool has_own_row(const struct section *section, const struct stat_line *line)
{
	if (line->is_formula)
		return !line->is_top_down && !count_of(section, line);
	return !(section->has_tree && text_after(line->stem, "topdown_"));
}

static struct unit unit_of(const struct stat_line *line)
{
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (strcmp(units[i].name, line->unit) == 0)
			return units[i];
	return (struct unit){line->unit, NULL, "/s"};
}

static struct readable value_text(const struct stat_line *line)
{
	const struct unit unit = unit_of(line);
	const bool is_whole =
		!line->is_formula && (!*line->unit || strcmp(line->unit, "bytes") == 0);
	struct readable text = is_whole || fabs(line->value) >= 1000 ? readable_grouped(line->value)
								     : readable_short(line->value);
	const size_t length = strlen(text.text);

	if (strcmp(line->unit, "ratio") == 0)
		return readable_percent(line->value);
	if (strcmp(line->unit, "seconds") == 0)
		return readable_duration(line->value);
	snprintf(text.text + length, sizeof(text.text) - length, "%s%s", unit.symbol ?: " ",
		 unit.symbol ? "" : unit.name);
	return text;
}

/* The first figure goes on the count's own line, and each further one below it. */
static void append_figure(struct buffer *out, const struct section *section, size_t *n_figures,
			  const char *value, const char *words, double coverage)
{
	if ((*n_figures)++ > 0)
		buffer_printf(out, "\n%*s", VALUE_WIDTH + 2 + section->name_width + 1 + RATE_WIDTH,
			      "");
	buffer_printf(out, " %6s %s%s", value, readable_text(words).text,
		      readable_coverage(coverage).text);
}

static size_t append_figures(struct buffer *out, const struct section *section,
			     const struct stat_line *count)
{
	static const enum figure_id of_clocks[] = {FIGURE_CPU, FIGURE_WAIT, FIGURE_THROTTLED};
	size_t n = 0;

	for (size_t i = 0; i < ARRAY_SIZE(of_clocks); i++) {
		const struct figure *figure = &figures[of_clocks[i]];
		const double value = figure_value(figure, &section->terms);

		for (size_t j = 0; j < FIGURE_MAX_NAMES && figure->counts[j]; j++)
			if (!isnan(value) && is_named(count, figure->counts[j], "_total"))
				append_figure(out, section, &n, readable_percent(value).text,
					      figure->help, count->coverage);
	}
	FOR_EACH_LINE (line, section)
		if (line->is_formula && !line->is_top_down && count_of(section, line) == count &&
		    line->figure != &figures[FIGURE_WAIT])
			append_figure(out, section, &n, value_text(line).text,
				      line->figure ? line->figure->help : line->name,
				      fmin(line->coverage, count->coverage));
	return n;
}

static void append_row(struct buffer *out, const struct section *section,
		       const struct stat_line *line)
{
	char rate[2 * sizeof(struct readable)] = "";

	/* Seconds a second say less than the share that stands beside them. */
	if (!isnan(line->rate) && strcmp(line->unit, "seconds") != 0)
		snprintf(rate, sizeof(rate), "%s%s", readable_short(line->rate).text,
			 unit_of(line).rate);
	buffer_printf(out, "%*s  %-*s %*s", VALUE_WIDTH, value_text(line).text, section->name_width,
		      readable_text(line->name).text, RATE_WIDTH, rate);

	const size_t n_figures = line->is_formula ? 0 : append_figures(out, section, line);
	while (!out->failed && out->data[out->length - 1] == ' ')
		out->length--;
	buffer_puts(out, line->over_threshold ? "  high" : "");
	buffer_printf(out, "%s\n", n_figures > 0 ? "" : readable_coverage(line->coverage).text);
}

/* The tree speaks for the pipeline. */
static void append_diagnosis(struct buffer *out, const struct section *section)
{
	double values[N_FIGURES];

	for (size_t i = 0; i < N_FIGURES; i++)
		values[i] = figure_value(&figures[i], &section->terms);

	const struct diagnosis found = diagnose(values);
	if (is_busy(&section->terms) && found.figure && found.figure->cause != CAUSE_PIPELINE)
		buffer_printf(out, "\nHeld back: %s. %s\n", found.verdict, found.figure->meaning);
}

static void append_section(struct buffer *out, const struct stat_result *result, const char *target,
			   bool utf8)
{
	/* The root cgroup's clock also runs while a CPU is idle. */
	struct section section = {.terms = {section_rate, section_gauge,
					    result->is_work && strcmp(target, "cgroup=/") != 0},
				  .result = result,
				  .target = target};

	FOR_EACH_LINE (line, &section)
		section.has_tree |= line->is_top_down;
	FOR_EACH_LINE (line, &section)
		if (has_own_row(&section, line))
			section.name_width = MAX(section.name_width,
						 (int)strlen(readable_text(line->name).text));
	FOR_EACH_LINE (line, &section)
		if (has_own_row(&section, line))
			append_row(out, &section, line);
	stat_append_tree(out, result, target, utf8);
	append_diagnosis(out, &section);
}

static bool begins_section(const struct stat_result *result, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (strcmp(result->lines[i].target, result->lines[index].target) == 0)
			return false;
	return true;
}

static bool has_estimates(const struct stat_result *result)
{
	for (size_t i = 0; i < result->n_lines; i++)
		if (readable_coverage(result->lines[i].coverage).text[0])
			return true;
	return false;
}

void stat_append_table(struct buffer *out, const struct stat_result *result, bool utf8)
{
	size_t n_sections = 0;

	for (size_t i = 0; i < result->n_lines; i++)
		n_sections += begins_section(result, i);

	const char *only_cgroup =
		n_sections == 1 ? text_after(result->lines[0].target, "cgroup=") : NULL;
	buffer_printf(out, "\n%s%s, for %s", only_cgroup ? "Cgroup " : "",
		      readable_text(only_cgroup ?: result->subject).text,
		      readable_duration(result->seconds).text);
	if (result->start > 0)
		buffer_printf(out, " after %s", readable_duration(result->start).text);
	buffer_puts(out, ":\n");
	for (size_t i = 0; i < result->n_lines; i++) {
		const char *target = result->lines[i].target;

		if (!begins_section(result, i))
			continue;
		if (*target && !only_cgroup)
			buffer_printf(out, "\n%s\n", readable_text(target).text);
		append_section(out, result, target, utf8);
	}
	if (has_estimates(result))
		buffer_puts(out, "\nIn brackets: the share of the time that was counted. The rest "
				 "is estimated.\n");
}

/* The detail less the event that it may begin with, so that many can share one line. */
static const char *cause_of(const struct stat_absence *absence)
{
	const char *space = strchr(absence->detail, ' ');
	const char *colon = strstr(absence->detail, ": ");

	if (colon && (colon + 1 == space || text_after(absence->detail, "cannot count ")))
		return colon + 2;
	return space && text_after(absence->detail, absence->name) == space ? space + 1
									    : absence->detail;
}

static size_t count_with_cause(const struct stat_absence *from, const struct stat_absence *end,
			       const char *cause)
{
	size_t n = 0;

	for (; from < end; from++)
		n += strcmp(cause_of(from), cause) == 0;
	return n;
}

void stat_append_absences(struct buffer *out, const struct stat_result *result)
{
	const struct stat_absence *end = result->absences + result->n_absences;

	for (const struct stat_absence *first = result->absences; first < end; first++) {
		const char *cause = cause_of(first);
		const size_t n = count_with_cause(first, end, cause);
		const size_t most = n > MOST_NAMES ? MOST_NAMES - 1 : n;
		size_t named = 0;

		if (count_with_cause(result->absences, first, cause) > 0)
			continue;
		for (const struct stat_absence *each = first; named < most; each++)
			if (strcmp(cause_of(each), cause) == 0)
				buffer_printf(out, "%s%s", named++ ? ", " : "Not counted: ",
					      readable_text(each->name).text);
		if (named < n)
			buffer_printf(out, " and %zu more", n - named);
		buffer_printf(out, ": %s\n",
			      readable_text(n > 1 || text_after(first->detail, first->name)
						    ? cause
						    : first->detail)
				      .text);
	}
}
