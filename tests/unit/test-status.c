#include "daemon/collect/report.h"
#include "daemon/http/page.h"
#include "daemon/http/status-json.h"
#include "tests/unit/support/rig.h"
#include "tests/unit/support/suite.h"

static const struct buffer *status_of(const struct rig *rig)
{
	static struct buffer status;

	buffer_clear(&status);
	status_put_daemon(&status, &(struct status_daemon){0});
	collector_put_status(rig->collector, &status);
	return &status;
}

START_TEST(status_names_the_families_that_the_page_needs_for_ipc)
{
	CLEANUP(buffer_release) struct buffer json = {0};
	struct rig *rig = rig_new(sim_new_skylake("0"),
				  "groups: [{name: g, events: [cpu-cycles, instructions]}]");

	status_append_json(&json, status_of(rig));
	ck_assert_contains(buffer_text(&json),
			   "\"stem\":\"cycles\",\"family\":\"pmcd_cpu_cycles\"");
	ck_assert_contains(json.data, "\"stem\":\"instructions\"");
	ck_assert_contains(json.data, "\"route\":\"fixed on cpu 0xc0\",\"parts\":[0]");
	ck_assert_contains(json.data, "\"kind\":\"formula\",\"family\":\"pmcd_cpu_ipc\"");
	ck_assert_ptr_null(strstr(json.data, "\"available\":false"));
	rig_free(rig);
}
END_TEST

START_TEST(a_hybrid_event_shows_a_route_for_each_kind_of_core)
{
	CLEANUP(buffer_release) struct buffer html = {0};
	struct rig *rig = rig_new(sim_new_hybrid(), "groups: [{name: g, events: [cycles]}]");

	page_append_html(&html, status_of(rig));
	ck_assert_contains(buffer_text(&html), " on cpu_core 0x");
	ck_assert_contains(html.data, " on cpu_atom 0x");
	rig_free(rig);
}
END_TEST

START_TEST(text_from_a_config_is_not_markup)
{
	CLEANUP(buffer_release) struct buffer html = {0};
	struct rig *rig =
		rig_new(sim_new("0"),
			"groups: [{name: g, events: [{event: cs, help: '\"><i>{{host}}&'}]}]");

	page_append_html(&html, status_of(rig));
	ck_assert_contains(buffer_text(&html), "&#34;&#62;&#60;i&#62;{{host}}&#38;");
	rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("status");
	TCase *tests = tcase_create("status");

	tcase_set_timeout(tests, 60);
	tcase_add_test(tests, status_names_the_families_that_the_page_needs_for_ipc);
	tcase_add_test(tests, a_hybrid_event_shows_a_route_for_each_kind_of_core);
	tcase_add_test(tests, text_from_a_config_is_not_markup);
	suite_add_tcase(suite, tests);
	return suite;
}
