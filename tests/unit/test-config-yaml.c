/* The forms in which a config may be written, its near misses, and its limits. */

#include "daemon/config/duration.h"
#include "daemon/config/yaml-tree.h"
#include "lib/base/pattern.h"
#include "tests/unit/support/loading.h"
#include "tests/unit/support/suite.h"

#define PLAIN \
	"interval: 1500ms\ngroups:\n  - name: g\n    scope: system\n    events: [cycles, cs]\n"

static struct buffer text;

static void release(void)
{
	buffer_release(&text);
	loading_release();
}

/* Replaces `text` with the head, the line for each number from 0, and the tail. */
static const char *repeated(const char *head, const char *before, const char *after, int count,
			    const char *tail)
{
	buffer_clear(&text);
	buffer_puts(&text, head);
	for (int i = 0; i < count; i++)
		buffer_printf(&text, "%s%d%s", before, i, after);
	buffer_puts(&text, tail);
	return buffer_text(&text);
}

static void set_utf16(const char *ascii, bool big_endian)
{
	buffer_clear(&text);
	buffer_puts(&text, big_endian ? "\xfe\xff" : "\xff\xfe");
	for (; *ascii; ascii++)
		buffer_append(&text, big_endian ? (char[]){0, *ascii} : (char[]){*ascii, 0}, 2);
}

START_TEST(yaml_loads_as_people_save_it)
{
	static const char *const forms[] = {
		"\xef\xbb\xbf" PLAIN,
		"# note\n---\n" PLAIN "...\n",
		"%YAML 1.1\n---\n" PLAIN "---\n",
		"interval: 1.5s\r\ngroups:\r\n- name: g # note\r\n  scope: system\r\n  events:\r\n "
		" - cycles\r\n  - cs",
		"{\n\t\"interval\": \"1s500ms\",\n\t\"groups\": "
		"[{\"name\":\"g\",\"scope\":\"system\",\"events\":[\"cycles\",\"cs\"]}]\n}",
		"Interval: 1.5 S\nGROUPS: {name: !!str g, scope: System, events: 'cycles, cs'}",
		"x-base: &base {scope: system, name: other, interval: 1.5s}\nx-first: &first "
		"[cycles]\n"
		"groups: [{name: g, <<: *base, events: [*first, cs]}]",
		"x-a: &a {scope: system}\nx-b: &b {scope: cpu, interval: 1.5s}\n"
		"groups: [{<<: [*a, *b], name: g, events: [cycles, cs]}]",
	};
	const uint64_t digest = loaded(PLAIN)->digest;

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
		ck_assert_msg(loaded(forms[i])->digest == digest, "%s", forms[i]);
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		set_utf16(PLAIN, big_endian);
		ck_assert_uint_eq(loaded_bytes(text.data, text.length)->digest, digest);
	}
}
END_TEST

START_TEST(near_misses_name_their_place_and_cause)
{
	static const char *const cases[][2] = {
		{"groups:\n\t- name: g\n", "2:1: a tab cannot indent"},
		{"groups:\n  - name: g\n\tevents: cs\n", "3:1: a tab cannot indent"},
		{"listen: \xe2\x80\x9c:80\xe2\x80\x9d\n", "1:9: smart quotes"},
		{"listen: \":80\xe2\x80\x9d\n", "smart quotes"},
		{"listen: \":80\nlinger: 1s\n",
		 "1:9: found unexpected end of stream: a quote is not closed"},
		{"groups:\n\xc2\xa0\xc2\xa0- name: g\n", "2:1: a no-break space"},
		{"linger: 1s\ninterval: 1s\nlinger: 2s\n",
		 "3:1: the key \"linger\" is repeated: it is also on line 1"},
		{"linger: 1s\nLinger: 2s\n", "2:1: the key \"Linger\" is repeated"},
		{"interval: 5\n", "1:11: interval: the duration \"5\" has no unit"},
		{"intreval: 5s\n", "1:1: unknown key \"intreval\": did you mean \"interval\"?"},
		{"colour: red\n", "1:1: unknown key \"colour\": expected one of listen, interval,"},
		{"```yaml\n{}\n```\n", "Markdown code block"},
		{"interval:1s\n", "a key needs a space after its colon"},
		{"interval:\n", "1:1: interval needs a value"},
		{"listen: [::1]:80\n", "put quotes around an IPv6 address"},
		{"groups: [{name: g, events: [cpu/event=0x3c,umask=1/]}]",
		 "1:29: \"cpu/event=0x3c\" lacks its closing /: if YAML split"},
		{"groups: [{name: g, events: [{event: cpu/event=1,umask=1/}]}]",
		 "1:37: YAML split \"cpu/event=1,umask=1/\" at the comma"},
		{"groups: [{name: g, cpus: 0-3,8}]", "1:26: YAML split \"0-3,8\""},
		{"groups: [{name: g, metrics: {m: min(a, b)}, events: a}]",
		 "YAML split \"min(a,b)\""},
		{"include: *.yaml\n", "put quotes around a value that starts with *"},
		{"groups: &self [*self]\n", "1:16: *self is an alias, but no anchor"},
		{"groups: [{<<: 3}]\n", "1:15: << takes a mapping"},
		{"listen: !secret x\n", "1:9: the tag \"!secret\" is not supported"},
		{"listen: \"a\\0b\"\n", "1:9: text cannot hold a NUL"},
		{"linger: 1s\n---\nlinger: 2s\n", "2:1: a second document"},
		{"# nothing\n", "1:1: the file is empty"},
		{"linger: 1s\n# caf\xe9 au lait\n", "test.yaml:2:"},
		{"max_series: 010\n", "could be octal"},
		{"\"\\e[31m\": 1\n", "unknown key \"\\x1b[31m\""},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		ck_assert_contains(refusal_of(cases[i][0]), cases[i][1]);
	set_utf16("groups:\n\t- name: g\n", false);
	ck_assert_contains(refusal_of_bytes(text.data, text.length), "2:1: a tab cannot indent");
	ck_assert_contains(refusal_of_bytes(text.data + 2, text.length - 2), "no byte order mark");
}
END_TEST

START_TEST(durations_need_a_unit_and_cannot_overflow)
{
	static const struct {
		const char *text;
		uint64_t ms;
	} good[] = {{"0", 0},         {"1000ms", 1000}, {"1.5s", 1500},   {".25S", 250},
		    {"1m30s", 90000}, {"2000us", 2},    {"0.5h", 1800000}};
	static const char *const bad[] = {"",
					  "1",
					  "1.5",
					  "s",
					  "-1s",
					  "1x",
					  "1.s",
					  "1s2",
					  "1e3ms",
					  "999999999999h",
					  "18446744073s18446744073s"};
	uint64_t ns;

	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		ck_assert_int_eq(duration_parse(good[i].text, &ns, NULL), 0);
		ck_assert_uint_eq(ns, good[i].ms * NSEC_PER_MSEC);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		ck_assert_msg(duration_parse(bad[i], &ns, NULL) == -EINVAL, "%s", bad[i]);
}
END_TEST

START_TEST(a_config_may_be_one_mebibyte_and_no_more)
{
	buffer_printf(&text, "{}%*s", YAML_MAX_BYTES - 2, "");
	loaded(buffer_text(&text));
	buffer_puts(&text, " ");
	ck_assert_contains(refusal_of(buffer_text(&text)), "larger than 1 MiB");
}
END_TEST

START_TEST(nesting_stops_at_sixteen_levels_also_through_aliases)
{
	loaded("x-a: [[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]");
	ck_assert_contains(refusal_of("x-a: [[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]"),
			   "1:21: nested more than 16");
	loaded("x-a: &a [[[[[[[[1]]]]]]]]\nx-b: [[[[[[[*a]]]]]]]");
	ck_assert_contains(refusal_of("x-a: &a [[[[[[[[1]]]]]]]]\nx-b: [[[[[[[[*a]]]]]]]]"),
			   "2:14: nested more than 16");
	for (int i = 0; i < YAML_MAX_BYTES; i++)
		buffer_puts(&text, "[");
	ck_assert_contains(refusal_of(buffer_text(&text)), "1:17: nested more than 16");
}
END_TEST

START_TEST(aliases_count_as_what_they_stand_for)
{
	loaded(repeated("x-a: [", "", ",", YAML_MAX_NODES - 3, "]"));
	ck_assert_contains(refusal_of(repeated("x-a: [", "", ",", YAML_MAX_NODES - 2, "]")),
			   "more than 100000 nodes");

	buffer_clear(&text);
	buffer_puts(&text, "x-0: &a0 [x]\n");
	for (int i = 1; i < 15; i++)
		buffer_printf(&text, "x-%d: &a%d [*a%d, *a%d, *a%d, *a%d]\n", i, i, i - 1, i - 1,
			      i - 1, i - 1);
	ck_assert_contains(refusal_of(buffer_text(&text)), "more than 100000 nodes");

	buffer_clear(&text);
	buffer_printf(&text, "x-a: &a '%900000s'\nx-b: [*a, *a, *a, *a]", "");
	ck_assert_contains(refusal_of(buffer_text(&text)), "more than 4 MiB of text");
	ck_assert_contains(refusal_of(repeated("", "%TAG !t", "! tag:x\n", 17, "--- {}")),
			   "more than 16 %TAG");
}
END_TEST

START_TEST(groups_events_and_formulas_are_limited)
{
	ck_assert_uint_eq(
		loaded(repeated("groups:\n", "- {name: g", ", events: cs}\n", 1024, ""))->n_groups,
		1024);
	ck_assert_contains(
		refusal_of(repeated("groups:\n", "- {name: g", ", events: cs}\n", 1025, "")),
		"1026:3: more than 1024 groups");
	ck_assert_uint_eq(loaded_group(repeated("events: [", "e", ",", 4096, "]"))->n_counts, 4096);
	ck_assert_contains(refusal_of_group(repeated("events: [", "e", ",", 4097, "]")),
			   "more than 4096 events");
	ck_assert_contains(
		refusal_of(repeated("groups:\n", "- {name: g", ", preset: topdown}\n", 1000, "")),
		"more than 4096 events");
	ck_assert_contains(
		refusal_of_group(repeated("events: a, metrics: {", "m", ": a,", 4097, "}")),
		"more than 4096 formulas");
}
END_TEST

START_TEST(ordinary_regular_expressions_compile)
{
	static const char *const patterns[] = {
		"^java .*-jar (app|svc)\\.jar( |$)",
		"(^|/)nginx: worker",
		"^[[:alpha:]]+-[0-9]{1,5}$",
		"[]{(*]+",
		"^a$|^b$|^c$|^d$|^e$",
		"(\\w+\\s)*x\\{",
		"(.*/)?python[0-9.]*",
	};
	struct pattern *list = NULL;
	struct error error;

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		ck_assert_msg(pattern_add(&list, patterns[i], &error) == 0, "%s: %s", patterns[i],
			      error.text);
	ck_assert_int_eq(regexec(&list->regex, "/usr/bin/python3.11", 0, NULL, 0), 0);
	pattern_free_all(list);
}
END_TEST

START_TEST(regular_expressions_that_would_blow_up_are_refused)
{
	static const char *const cases[][2] = {
		{"((a{255}){255}){255}", "longer than 512"},
		{"a{1,32767}", "longer than 512"},
		{"a{99999999999999999999}", "longer than 512"},
		{"a++++++++++++++++++++++++++++++", "longer than 512"},
		{"(a*)*", "can match no text"},
		{"(a|b|)+", "can match no text"},
		{"(^|$)(^|$)(^|$)(^|$)(^|$)", "more than 8 alternatives"},
		{"$$$$$$$$$$$$$$$$$", "more than 16 of ^ and $"},
		{"(^|$)(^|$)(^|$).{0,200}", "too intricate"},
		{"(a)\\1", "back-references"},
		{"\\bx", "only \\w"},
		{"\\d+", "write [0-9]"},
		{"(?i)x", "plain brackets"},
		{"(((((((((((((((((a)))))))))))))))))", "nested more than 16"},
		{"a{x}", "a repeat is written"},
		{"(a", "("},
	};
	struct pattern *list = NULL;
	struct error error;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ck_assert_msg(pattern_add(&list, cases[i][0], &error) == -EINVAL, "%s",
			      cases[i][0]);
		ck_assert_contains(error.text, cases[i][1]);
	}
	ck_assert_ptr_null(list);
	ck_assert_contains(refusal_of_group(repeated("scope: thread, events: cs, match: [",
						     "{cmdline: 'a{500}", "'},", 100, "]")),
			   "32768 plain characters");
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("config-yaml");
	TCase *tests = tcase_create("config-yaml");

	tcase_add_checked_fixture(tests, NULL, release);
	tcase_add_test(tests, yaml_loads_as_people_save_it);
	tcase_add_test(tests, near_misses_name_their_place_and_cause);
	tcase_add_test(tests, durations_need_a_unit_and_cannot_overflow);
	tcase_add_test(tests, a_config_may_be_one_mebibyte_and_no_more);
	tcase_add_test(tests, nesting_stops_at_sixteen_levels_also_through_aliases);
	tcase_add_test(tests, aliases_count_as_what_they_stand_for);
	tcase_add_test(tests, groups_events_and_formulas_are_limited);
	tcase_add_test(tests, ordinary_regular_expressions_compile);
	tcase_add_test(tests, regular_expressions_that_would_blow_up_are_refused);
	suite_add_tcase(suite, tests);
	return suite;
}
