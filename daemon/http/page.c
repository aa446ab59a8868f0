#include "daemon/http/page.h"

#include <limits.h>
#include <string.h>

#include "daemon/figures/figures-json.h"
#include "daemon/http/page-files.h"
#include "lib/base/text.h"

#define JAVASCRIPT "text/javascript; charset=utf-8"

bool page_find_asset(const char *path, struct asset *ret)
{
	/* Each array ends in a NUL that is not part of the file. */
	const struct {
		const char *path;
		struct asset asset;
	} files[] = {
		{"/icon.svg", {"image/svg+xml", icon_svg, sizeof(icon_svg) - 1}},
		{"/dom.js", {JAVASCRIPT, dom_js, sizeof(dom_js) - 1}},
		{"/figures.js", {JAVASCRIPT, figures_js, sizeof(figures_js) - 1}},
		{"/main.js", {JAVASCRIPT, main_js, sizeof(main_js) - 1}},
		{"/model.js", {JAVASCRIPT, model_js, sizeof(model_js) - 1}},
		{"/overview.js", {JAVASCRIPT, overview_js, sizeof(overview_js) - 1}},
		{"/parts.js", {JAVASCRIPT, parts_js, sizeof(parts_js) - 1}},
		{"/scrape.js", {JAVASCRIPT, scrape_js, sizeof(scrape_js) - 1}},
		{"/status.js", {JAVASCRIPT, status_js, sizeof(status_js) - 1}},
		{"/targets.js", {JAVASCRIPT, targets_js, sizeof(targets_js) - 1}},
		{"/style.css", {"text/css; charset=utf-8", style_css, sizeof(style_css) - 1}},
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		if (strcmp(path, files[i].path) == 0) {
			*ret = files[i].asset;
			return true;
		}
	}

	const char *tables = strcmp(path, "/figures.json") == 0 ? figures_json() : NULL;
	if (tables)
		*ret = (struct asset){"application/json", tables, strlen(tables)};
	return tables != NULL;
}

static void append_text(struct buffer *out, const char *text)
{
	while (*text) {
		const size_t length = utf8_length(text);

		if (strchr("<>&\"'", *text))
			buffer_printf(out, "&#%d;", *text);
		else if (length == 0)
			buffer_puts(out, UTF8_REPLACEMENT);
		else
			buffer_append(out, text, length);
		text += length ? length : 1;
	}
}

static void append_between(struct buffer *out, const char *before, const char *text,
			   const char *after)
{
	buffer_puts(out, before);
	append_text(out, text);
	buffer_puts(out, after);
}

static void append_row(struct buffer *out, const struct status_group *group,
		       const struct status_row *row)
{
	append_between(out, "<tr><td class=\"name\" title=\"", row->help, "\">");
	append_between(out, "", row->name, "</td>");
	if (row->available && group->matches_nothing)
		buffer_puts(out, "<td><span class=\"state off\">matches nothing</span></td>");
	else if (row->available)
		buffer_puts(out, "<td><span class=\"state on\">counting</span></td>");
	else
		append_between(out, "<td><span class=\"state off\">", row->reason, "</span></td>");
	append_between(out, "<td class=\"number live\"></td><td><code>",
		       row->is_formula ? "formula" : row->route, "</code>");
	append_between(out, "<p>", row->detail, "</p></td></tr>\n");
}

static void append_groups(struct buffer *out, struct record_reader reader)
{
	struct status_group group;
	struct status_row row;
	const char *labels;

	while (status_next_group(&reader, &group)) {
		append_between(out, "<tbody><tr><th colspan=\"4\">", group.name, "");
		append_between(out, "<small>", group.scope, " scope</small>");
		append_between(out, "<small>", group.note, "</small></th></tr>\n");
		for (size_t i = 0; i < group.n_rows && status_next_row(&reader, &row); i++)
			append_row(out, &group, &row);
		for (size_t i = 0; i < group.n_ended && status_next_ended(&reader, &labels); i++)
			continue;
		buffer_puts(out, "</tbody>\n");
	}
}

static void append_notices(struct buffer *out, const struct status_daemon *daemon)
{
	if (daemon->reload_error && *daemon->reload_error)
		append_between(out,
			       "<p class=\"notice\">The last reload failed, so the config before "
			       "it is still in force: ",
			       daemon->reload_error, "</p>");
}

/* The template's fields are {{host}}, {{version}}, {{notices}} and {{groups}}. */
void page_append_html(struct buffer *out, const struct buffer *status)
{
	const char *rest = (const char *)index_html, *field;
	char host[HOST_NAME_MAX + 1] = "";
	struct record_reader reader = record_read(status);
	struct status_daemon daemon;

	status_next_daemon(&reader, &daemon);
	gethostname(host, sizeof(host) - 1);
	while ((field = strstr(rest, "{{"))) {
		buffer_append(out, rest, (size_t)(field - rest));
		if (text_after(field, "{{host}}"))
			append_text(out, host);
		else if (text_after(field, "{{version}}"))
			append_text(out, PACKAGE_VERSION);
		else if (text_after(field, "{{notices}}"))
			append_notices(out, &daemon);
		else
			append_groups(out, reader);
		rest = strstr(field, "}}") + 2;
	}
	buffer_puts(out, rest);
}
