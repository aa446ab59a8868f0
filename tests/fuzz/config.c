/* The config with its plan, and the web config. */
#include <math.h>
#include <stdio.h>

#include "daemon/collect/scopes/all.h"
#include "daemon/config/load.h"
#include "daemon/config/yaml-tree.h"
#include "daemon/http/web-config.h"
#include "daemon/http/web-load.h"
#include "daemon/plan/build.h"
#include "daemon/plan/plan.h"
#include "lib/base/text.h"
#include "tests/fuzz/fuzz.h"

#define NAME "input.yaml"

static bool holds_paths(const char *key)
{
	return strcasestr(key, "include") || strcasestr(key, "_dirs") || strcasestr(key, "_file");
}

static bool node_strays(const struct yaml_node *node, bool is_path)
{
	bool strays = is_path && (node->text[0] == '/' || strstr(node->text, ".."));

	for (size_t i = 0; i < node->count && !strays; i++)
		strays = node->kind == NODE_LIST
				 ? node_strays(node->items[i], is_path)
				 : node_strays(node->pairs[i].value,
					       holds_paths(node->pairs[i].key->text));
	return strays;
}

/* Whether the input would have a file read that lies outside the scratch directory. */
static bool strays(const char *text, size_t size)
{
	CLEANUP(yaml_reader_release) struct yaml_reader reader = {0};
	const struct yaml_node *root;
	struct error error;

	return yaml_read_text(&reader, NAME, text, size, &root, &error) == 0 &&
	       node_strays(root, false);
}

static void check_refusal(int code, const struct error *error)
{
	unsigned line = 0, column = 0;
	int end = 0;

	REQUIRE_OF(error->text, code == -EINVAL && is_printable(error->text));
	/* NOLINTNEXTLINE(cert-err34-c): a number that fails stays 0 */
	sscanf(error->text, "%*[^:]:%u:%u: %n", &line, &column, &end);
	REQUIRE_OF(error->text, line > 0 && column > 0 && end > 0 && error->text[end]);
}

static void check_part(const struct plan_group *group, const struct plan_part *part)
{
	REQUIRE(part->n_members > 0 && part->first_of_set + part->n_core_types <= group->n_parts);
	for (const struct plan_addend *addend = part->addends;
	     addend < part->addends + part->n_addends; addend++)
		REQUIRE(addend->member < part->n_members && addend->slot < group->n_slots &&
			isfinite(addend->weight));
}

static void check_group(const struct plan_group *group)
{
	for (size_t i = 0; i < group->n_parts; i++)
		check_part(group, &group->parts[i]);
	for (size_t i = 0; i < group->n_counts; i++) {
		const struct plan_count *count = &group->counts[i];

		if (count->reason != REASON_NONE) {
			REQUIRE_OF(count->label, count->detail && *count->detail);
			continue;
		}
		REQUIRE_OF(count->family.name, is_stem(count->family.name) && count->n_uses > 0);
		for (size_t use = 0; use < count->n_uses; use++)
			REQUIRE(count->uses[use].part < group->n_parts);
	}
	for (size_t i = 0; i < group->n_metrics; i++) {
		const struct plan_metric *metric = &group->metrics[i];

		REQUIRE_OF(metric->last.name, is_stem(metric->last.name));
		REQUIRE(metric->first_slot + metric->formula->n_terms <= group->n_slots);
	}
}

/* A first line of "# MODEL" picks the machine. */
void fuzz_config(char *text, size_t size)
{
	static const char included[] = "- {name: more, scope: system, events: [page-faults]}\n";
	CLEANUP(plan_releasep) struct plan *plan = NULL;
	struct config *config = NULL;
	struct error error = {""};

	if (strays(text, size))
		return;
	if (access("conf.d", F_OK) < 0)
		fuzz_write("conf.d/more.yaml", included, strlen(included));

	int r = config_parse(&all_scopes, NAME, text, size, &config, &error);
	if (r == 0)
		r = plan_build(config, fuzz_host(text_after(fuzz_line(&text), "# ") ?: ""),
			       &(struct plan_options){0}, &plan, &error);
	if (r == -ENODEV) {
		REQUIRE_OF(error.text, text_after(error.text, "group \""));
		return;
	}
	if (r < 0) {
		check_refusal(r, &error);
		return;
	}
	for (size_t i = 0; i < plan->n_groups; i++)
		check_group(&plan->groups[i]);
}

void fuzz_web_config(char *text, size_t size)
{
	struct web_config *web = NULL;
	struct error error = {""};
	uint64_t digest;

	if (strays(text, size))
		return;
	fuzz_write(NAME, text, size);
	REQUIRE(web_config_digest_files(NAME, &digest) == 0);

	const int r = web_config_load(NAME, &web, &error);
	if (r < 0) {
		check_refusal(r, &error);
		return;
	}
	for (size_t i = 0; i < web->n_headers; i++)
		REQUIRE(!strpbrk(web->headers[i].value, "\r\n"));
	for (size_t i = 0; i < web->n_users; i++)
		REQUIRE(!strchr(web->users[i].name, ':') && text_after(web->users[i].hash, "$2"));
	web_config_free(web);
}
