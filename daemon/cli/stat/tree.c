#include "daemon/cli/stat/tree.h"

#include <math.h>
#include <string.h>

#include "daemon/figures/readable.h"
#include "lib/base/text.h"

enum {
	BAR_WIDTH = 20,
	INDENT = 2,
};

#define FOR_EACH_LINE(line, result)                                                                \
	for (struct stat_line *line = (result)->lines; line < (result)->lines + (result)->n_lines; \
	     line++)

static bool is_child(const struct stat_line *line, const struct stat_line *parent,
		     const char *target)
{
	return line->is_top_down && line->parent == parent && strcmp(line->target, target) == 0;
}

static bool is_parent(const struct stat_line *parent, const struct stat_line *line)
{
	if (!parent->is_top_down || !parent->vendor != !line->vendor ||
	    strcmp(parent->target, line->target) != 0)
		return false;
	if (line->vendor)
		return line->vendor->parent && parent->vendor->level < line->vendor->level &&
		       strcasecmp(parent->name, line->vendor->parent) == 0;
	return parent->figure == line->figure->parent;
}

/* A node that has no threshold of its vendor's takes that of its figure. */
static bool is_over_threshold(const struct stat_line *line)
{
	for (; line && !(line->vendor && line->vendor->threshold); line = line->parent)
		if (!line->figure || !(line->value > line->figure->threshold))
			return false;
	return !line || line->over_threshold;
}

/* Retiring slots did useful work, so no bottleneck is looked for among them. */
static struct stat_line *worst_child(const struct stat_result *result,
				     const struct stat_line *parent, const char *target)
{
	struct stat_line *worst = NULL;

	FOR_EACH_LINE (line, result)
		if (is_child(line, parent, target) && line->over_threshold &&
		    !(line->figure && line->figure->cause == CAUSE_NONE) &&
		    (!worst || line->value > worst->value))
			worst = line;
	return worst;
}

static struct stat_line *bottleneck(const struct stat_result *result, const char *target)
{
	struct stat_line *found = NULL;

	for (struct stat_line *next; (next = worst_child(result, found, target));)
		found = next;
	return found;
}

void stat_link_trees(struct stat_result *result)
{
	FOR_EACH_LINE (line, result)
		line->is_top_down = line->vendor ? line->vendor->level > 0
						 : line->figure && figure_is_top_down(line->figure);
	FOR_EACH_LINE (line, result)
		FOR_EACH_LINE (other, result)
			if (line->is_top_down && is_parent(other, line))
				line->parent = other;
	FOR_EACH_LINE (line, result)
		if (line->is_top_down)
			line->over_threshold = is_over_threshold(line);
	FOR_EACH_LINE (line, result)
		line->is_bottleneck =
			line->over_threshold && line == bottleneck(result, line->target);
}

static const char *title_of(const struct stat_line *line)
{
	return line->vendor ? line->name : line->figure->title;
}

/* A vendor's description may go on for a page. */
static void append_meaning(struct buffer *out, const struct stat_line *line)
{
	const struct readable_text meaning =
		readable_text(line->figure ? line->figure->meaning : line->vendor->description);
	const char *end = strstr(meaning.text, ". ")
				  ?: strchr(meaning.text, '\0') - text_ends_with(meaning.text, ".");

	buffer_printf(out, "Bottleneck: %s. %.*s.\n", readable_text(title_of(line)).text,
		      (int)(end - meaning.text), meaning.text);
}

static int depth_of(const struct stat_line *line)
{
	int depth = 1;

	while ((line = line->parent))
		depth++;
	return depth;
}

static void append_node(struct buffer *out, const struct stat_line *line, int title_width,
			bool utf8)
{
	const int indent = INDENT * depth_of(line);
	const long filled = lround(fmin(fmax(line->value, 0), 1) * BAR_WIDTH);

	buffer_printf(out, "%*s%-*s %6s  ", indent, "", title_width - indent,
		      readable_text(title_of(line)).text, readable_percent(line->value).text);
	for (long i = 0; i < BAR_WIDTH; i++)
		buffer_puts(out, i < filled ? (utf8 ? "█" : "#") : (utf8 ? "·" : "."));
	buffer_puts(out, line->is_bottleneck    ? "  <- bottleneck"
			 : line->over_threshold ? "  high"
						: "");
	buffer_printf(out, "%s\n", readable_coverage(line->coverage).text);
}

/* The first child of `parent` that comes after `sibling`, or NULL. Both may be NULL. */
static const struct stat_line *next_child(const struct stat_result *result, const char *target,
					  const struct stat_line *parent,
					  const struct stat_line *sibling)
{
	for (const struct stat_line *line = sibling ? sibling + 1 : result->lines;
	     line < result->lines + result->n_lines; line++)
		if (is_child(line, parent, target))
			return line;
	return NULL;
}

/* Depth first. */
static const struct stat_line *next_node(const struct stat_result *result,
					 const struct stat_line *line)
{
	const struct stat_line *next = next_child(result, line->target, line, NULL);

	for (; !next && line; line = line->parent)
		next = next_child(result, line->target, line->parent, line);
	return next;
}

void stat_append_tree(struct buffer *out, const struct stat_result *result, const char *target,
		      bool utf8)
{
	const struct stat_line *first = next_child(result, target, NULL, NULL);
	const struct stat_line *worst = bottleneck(result, target);
	int title_width = 0;

	if (!first)
		return;
	for (const struct stat_line *line = first; line; line = next_node(result, line))
		title_width =
			MAX(title_width, INDENT * depth_of(line) +
						 (int)strlen(readable_text(title_of(line)).text));
	buffer_puts(out, "\nTop-down: where the pipeline's slots went\n");
	for (const struct stat_line *line = first; line; line = next_node(result, line))
		append_node(out, line, title_width, utf8);
	if (worst)
		append_meaning(out, worst);
	else
		buffer_puts(out, "None of these stands out as a bottleneck.\n");
}
