/* The schema. */

#include <arpa/inet.h>
#include <linux/perf_event.h>

#include "daemon/collect/scopes/all.h"
#include "daemon/config/load.h"
#include "tests/unit/support/loading.h"
#include "tests/unit/support/suite.h"

static void assert_all_refused(const char *const (*cases)[2], size_t count)
{
	for (size_t i = 0; i < count; i++)
		ck_assert_contains(refusal_of_group(cases[i][0]), cases[i][1]);
}

START_TEST(a_config_without_groups_gets_the_default_ones)
{
	const struct config *config = loaded("interval: 2s");

	ck_assert_str_eq(config->listen[0].text, "127.0.0.1:19185");
	ck_assert_uint_eq(config->linger, 300 * NSEC_PER_SEC);
	ck_assert_uint_eq(config->max_series, 500000);
	ck_assert_str_eq(config->event_dirs.items[config->event_dirs.count - 1],
			 "/usr/share/pmcd/events");
	ck_assert_uint_eq(config->n_groups, 2);
	ck_assert_str_eq(config->groups[0].name, "ipc");
	ck_assert_uint_eq(config->groups[0].interval, 2 * NSEC_PER_SEC);
	ck_assert_uint_eq(config->groups[1].n_counts, 3);
	ck_assert_uint_eq(config->groups[1].max_targets, 4096);
	ck_assert_uint_eq(loaded("groups: []")->n_groups, 0);
}
END_TEST

START_TEST(listen_takes_ipv4_ipv6_and_every_address)
{
	static const char *const bad[] = {"19185",         "::1:80",   "[::1]",       "host:80",
					  "1.2.3.4:65536", "1.2.3.4:", "1.2.3.4:0x50"};
	const struct config *config = loaded("listen: [localhost:1, '[::1]:0', ':19185']");
	const struct sockaddr_in *first = (const struct sockaddr_in *)&config->listen[0].address;
	struct listen_address address;

	ck_assert_uint_eq(config->n_listen, 3);
	ck_assert_uint_eq(ntohl(first->sin_addr.s_addr), INADDR_LOOPBACK);
	ck_assert_uint_eq(ntohs(first->sin_port), 1);
	ck_assert_int_eq(config->listen[1].address.ss_family, AF_INET6);
	ck_assert(!config->listen[1].every_address && config->listen[2].every_address);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		ck_assert_msg(listen_address_parse(bad[i], &address, NULL) == -EINVAL, "%s",
			      bad[i]);
	ck_assert_contains(refusal_of("listen: []"), "from 1 to 16");
}
END_TEST

START_TEST(an_interval_is_from_ten_milliseconds_to_an_hour)
{
	ck_assert_uint_eq(loaded_group("interval: 10ms, events: cs")->interval, 10 * NSEC_PER_MSEC);
	ck_assert_uint_eq(loaded("interval: 1h")->groups->interval, 3600 * NSEC_PER_SEC);
	ck_assert_contains(refusal_of("interval: 9ms"), "from 10ms to 1h");
	ck_assert_contains(refusal_of_group("interval: 61m, events: cs"), "from 10ms to 1h");
	ck_assert_contains(refusal_of("linger: 25h"), "at most 24h");
}
END_TEST

START_TEST(an_event_takes_modifiers_alternatives_and_a_model)
{
	const struct config_group *group = loaded_group(
		"events: ['cpu/event=1,umask=2/u', {event: a, cmask: 0x10, inv: yes, u: true, p: "
		"2, as: Stalls},"
		" {event: [b, c], as: either, when: 'X*', help: \"One\\n  line\\n\"}]");
	const struct config_count *counts = group->counts;

	ck_assert_uint_eq(group->n_counts, 3);
	ck_assert_str_eq(counts[0].variants->terms->spelling, "cpu/event=1,umask=2/u");
	ck_assert_ptr_null(counts[0].as);
	ck_assert_str_eq(counts[1].as, "stalls");
	ck_assert_str_eq(counts[1].variants->terms->modifiers, "cmask=16,inv=1,u=1,p=2");
	ck_assert_uint_eq(counts[2].n_variants, 2);
	ck_assert_str_eq(counts[2].variants[1].terms->spelling, "c");
	ck_assert_str_eq(counts[2].variants[1].when.items[0], "X*");
	ck_assert_str_eq(counts[2].help, "One line");
}
END_TEST

START_TEST(what_changes_the_count_needs_a_valid_name)
{
	static const char *const cases[][2] = {
		{"events: [{event: [a, b]}]", "a list of events needs one name"},
		{"events: [{event: a, cmask: 1}]", "cmask changes what is counted"},
		{"events: [{event: a, edge: true}]", "edge changes what is counted"},
		{"events: [{event: a, cmask: 256, as: b}]", "from 0 to 255"},
		{"events: [{event: a, inv: maybe, as: b}]", "true or false"},
		{"events: [{event: a, as: l2-miss}]", "did you mean \"l2_miss\"?"},
		{"events: [{event: a, as: 2x}]", "start it with a letter"},
		{"events: [{event: a, as: seconds}]", "pick another name"},
		{"events: [{as: a}]", "needs the key `event`"},
		{"events: [[a, b]]", "{event: [a, b], as: NAME}"},
		{"events: 'a,,b'", "an event cannot be empty"},
		{"events: []", "counts nothing"},
		{"events: a, metrics: {a.b: a}", "did you mean \"a_b\"?"},
		{"events: a, metrics: {m: a, M: a}", "is repeated"},
		{"events: a, metrics: {m: a +}", "2:37: at character 4 of \"a +\""},
		{"events: a, metrics: {m: 1}", "uses no event"},
		{"events: a, histograms: {ipc: [1, 1]}", "above the one before"},
		{"events: a, histograms: {ipc: [1, inf]}", "finite number"},
	};

	assert_all_refused(cases, ARRAY_SIZE(cases));
	loaded_group("events: [{event: a, k: true}, {event: 'cpu/event=1,name=x/', cmask: 1}]");
}
END_TEST

START_TEST(a_counter_is_a_weighted_sum_of_stems_or_events)
{
	const struct config_count *counts =
		loaded_group("events: [a, b], counters: {net: 2 * a - b, "
			     "moved: [{when: [X, Y], pmu: cpu_core, sum: {r1: 64, r2: -0.5}, unit: "
			     "bytes}, {event: r3}]}")
			->counts;
	const struct config_variant *net = counts[2].variants;
	const struct config_variant *moved = counts[3].variants;

	ck_assert_str_eq(net->terms[1].stem, "b");
	ck_assert_double_eq(net->terms[0].weight, 2);
	ck_assert_double_eq(net->terms[1].weight, -1);
	ck_assert_str_eq(counts[3].unit, "bytes");
	ck_assert_uint_eq(moved[0].when.count, 2);
	ck_assert_str_eq(moved[0].terms[1].spelling, "r2");
	ck_assert_double_eq(moved[0].terms[1].weight, -0.5);
	ck_assert_double_eq(moved[1].terms->weight, 1);
}
END_TEST

START_TEST(a_variant_applies_by_model_core_smt_and_scope)
{
	const struct config_count *count =
		loaded_group("counters: {c: [{scope: system, event: a}, {when: '*-6-55', pmu: "
			     "[cpu, cpu_core], smt: false, event: b}]}")
			->counts;
	struct host host = {0};

	ck_assert_uint_eq(count->n_variants, 1);
	ck_assert_int_eq(cpu_describe("GenuineIntel-6-55-4", NULL, &host.cpu, NULL), 0);
	ck_assert(config_variant_applies(count->variants, &host, "cpu_core"));
	ck_assert(!config_variant_applies(count->variants, &host, "cpu_atom"));
	host.smt = true;
	ck_assert(!config_variant_applies(count->variants, &host, "cpu"));
	host.smt = false;
	ck_assert_int_eq(cpu_describe("GenuineIntel-6-56", NULL, &host.cpu, NULL), 0);
	ck_assert(!config_variant_applies(count->variants, &host, "cpu"));
}
END_TEST

START_TEST(a_counter_that_is_no_rising_sum_is_refused)
{
	static const char *const cases[][2] = {
		{"counters: {c: 1 + 2}", "needs an event"},
		{"counters: {c: {sum: a, take_turns: true}}", "go with formula"},
		{"counters: {c: {formula: a, events: [b]}}", "mapping"},
		{"counters: {c: -a}", "needs a positive weight"},
		{"counters: {c: a + b - b}", "the weight of b is 0"},
		{"counters: {c: {when: X}}", "either sum or event"},
		{"counters: {c: {sum: {a: one}}}", "finite number"},
		{"counters: {c: {when: X, variants: [a]}}", "when belongs inside each"},
		{"counters: {c: [{event: a, unit: bytes}, {event: b, unit: joules}]}", "one unit"},
		{"counters: {c: []}", "needs a sum"},
	};

	assert_all_refused(cases, ARRAY_SIZE(cases));
}
END_TEST

START_TEST(keys_of_another_scope_are_errors)
{
	static const char *const cases[][2] = {
		{"events: a, match: {pid: 1}",
		 "2:24: match does not apply to scope cpu, only to: thread, pool, process"},
		{"events: a, scope: thread, match: {pid: 1}, cpus: 0", "cpus does not apply"},
		{"events: a, scope: thread, match: {pid: 1}, thread_names: []",
		 "thread_names does not apply"},
		{"events: a, scope: system, backend: bpf", "backend does not apply"},
		{"events: a, scope: uncore, exclude: /a", "exclude does not apply"},
		{"scope: cgroup, cgroups: /a, sample: {kind: branches}", "sample does not apply"},
		{"events: a, scope: process", "scope process needs match"},
		{"events: a, scope: cgroup, cgroups: []", "scope cgroup needs cgroups"},
		{"events: a, scope: cgroup", "scope cgroup needs cgroups or kinds"},
		{"events: a, scope: cgroup, kinds: []", "kinds is empty"},
		{"events: a, scope: cgroup, kinds: pod, cgroups: []",
		 "scope cgroup needs cgroups,"},
		{"events: a, scope: cgroup, kinds: [vm, pods]", "did you mean \"pod\"?"},
		{"events: a, kinds: pod", "kinds does not apply to scope cpu, only to: cgroup"},
		{"events: a, scope: cgroups", "did you mean \"cgroup\"?"},
		{"preset: power, scope: cpu", "works only with scope uncore"},
	};

	assert_all_refused(cases, ARRAY_SIZE(cases));
}
END_TEST

START_TEST(targets_are_read_and_tidied)
{
	const struct config_group *pool = loaded_group(
		"scope: pool, events: a, thread_names: [{regex: '^gc', as: GC}], match: [{name: "
		"db, comm: 'pg*', "
		"cmdline: 'a+b', unit: x.service}, {pid: 7, pidfile: /run/p, cgroup: a/b/}]");
	const struct config_group *cgroup =
		loaded_group("scope: cgroup, events: a, cgroups: [/, 'a//**/'], exclude: /b, "
			     "backend: BPF, cpus: [0-1, 8]");

	ck_assert_str_eq(pool->matches[0].comm, "pg*");
	ck_assert_int_eq(regexec(pool->matches[0].cmdline_regex, "xaab", 0, NULL, 0), 0);
	ck_assert_int_eq(pool->matches[1].pid, 7);
	ck_assert_str_eq(pool->matches[1].cgroup, "/a/b");
	ck_assert_int_eq(regexec(pool->thread_names->regex, "xgc", 0, NULL, 0), REG_NOMATCH);
	ck_assert_str_eq(cgroup->cgroups.items[0], "/");
	ck_assert_str_eq(cgroup->cgroups.items[1], "/a/**");
	ck_assert_uint_eq(cgroup->exclude.count, 1);
	ck_assert_int_eq(cgroup->backend, BACKEND_BPF);
	ck_assert(cpuset_count(cgroup->cpus) == 3 && cpuset_has(cgroup->cpus, 8));
}
END_TEST

START_TEST(targets_that_select_nothing_are_refused)
{
	static const char *const cases[][2] = {
		{"events: a, cpus: 3-1", "a list such as 0-3,8"},
		{"events: a, cpus: ' '", "a list such as 0-3,8"},
		{"events: a, cpus: 8192", "no CPU above 8191"},
		{"events: a, scope: thread, match: {name: x}", "selects nothing"},
		{"events: a, scope: thread, match: {pid: 0}", "from 1 to"},
		{"events: a, scope: pool, match: {pid: 1}, thread_names: {regex: a}",
		 "both regex and as"},
		{"events: a, scope: cgroup, cgroups: /a/../b", "cannot hold . or .."},
		{"events: a, scope: cgroup, cgroups: /sys/fs/cgroup/a", "leave out /sys/fs/cgroup"},
	};

	assert_all_refused(cases, ARRAY_SIZE(cases));
}
END_TEST

START_TEST(samples_take_a_threshold_or_a_filter)
{
	const struct config_sample *loads =
		&loaded_group("sample: {kind: load_latency, threshold: 64}")->sample;
	const struct config_sample *jumps = &loaded_group("sample: {kind: branches, filter: [cond, "
							  "any_call], mode: user, period: 99}")
						     ->sample;

	ck_assert(loads->kind == SAMPLE_LOAD_LATENCY && loads->user && loads->kernel);
	ck_assert(loads->threshold == 64 && loads->period == 10007);
	ck_assert(jumps->kind == SAMPLE_BRANCHES && jumps->user && !jumps->kernel);
	ck_assert_uint_eq(jumps->branch_filter,
			  PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_ANY_CALL);
	ck_assert_uint_eq(loaded_group("sample: {kind: branches}")->sample.branch_filter,
			  PERF_SAMPLE_BRANCH_ANY);
	ck_assert_contains(refusal_of_group("sample: {kind: branches, threshold: 4}"),
			   "does not apply");
	ck_assert_contains(refusal_of_group("sample: {kind: load_latency, period: 31}"), "from 32");
	ck_assert_contains(refusal_of_group("events: a, sample: {kind: branches}"),
			   "either samples or counts");
}
END_TEST

START_TEST(a_branch_filter_that_linux_cannot_express_is_refused_with_that_reason)
{
	ck_assert_contains(refusal_of_group("sample: {kind: branches, filter: far}"),
			   "Linux cannot express it");
	ck_assert_contains(refusal_of_group("sample: {kind: branches, filter: [cond, rel_jump]}"),
			   "relative jumps alone");
	ck_assert_contains(refusal_of_group("sample: {kind: branches, filter: anycall}"),
			   "did you mean \"any_call\"?");
}
END_TEST

START_TEST(a_groups_keys_override_its_presets)
{
	const struct config_group *group =
		loaded("groups:\n- preset: Branch\n  scope: system\n  metrics: {mine: branches}\n")
			->groups;

	ck_assert_str_eq(group->name, "branch");
	ck_assert_str_eq(group->scope->name, "system");
	ck_assert_uint_eq(group->n_metrics, 1);
	ck_assert_uint_eq(group->metrics->origin.line, 4);
	ck_assert(group->counts->from_preset);
	ck_assert_str_eq(group->counts->origin.file, "test.yaml");
	ck_assert_uint_eq(group->counts->origin.line, 2);
	ck_assert_contains(refusal_of_group("preset: cahce"), "did you mean \"cache\"?");
	ck_assert_contains(refusal_of("groups: [cache]"), "did you mean {preset: cache}?");
	ck_assert_contains(refusal_of("groups:\n- preset: ipc\n- preset: ipc"),
			   "3:3: there is already a group named \"ipc\", at test.yaml:2");
}
END_TEST

START_TEST(a_groups_digest_follows_what_it_says_and_not_where)
{
	static const char *const groups[] = {
		"events: a",
		"events: b",
		"events: [a, b]",
		"events: a, scope: system",
		"events: a, cpus: 1",
		"events: a, cpus: 2",
		"events: a, interval: 2s",
		"events: a, required: true",
		"events: a, when: X",
		"events: a, max_targets: 1",
		"events: {event: a, u: true}",
		"events: {event: a, as: x}",
		"events: a, metrics: {m: a}",
		"events: a, metrics: {m: 2 * a}",
		"events: a, histograms: {m: 1}",
		"events: a, histograms: {m: 2}",
		"events: a, counters: {c: a}",
		"events: a, counters: {c: 2 * a}",
		"sample: {kind: branches}",
		"sample: {kind: branches, mode: user}",
		"events: a, scope: pool, match: {comm: x}",
		"events: a, scope: pool, match: {unit: x}",
		"events: a, scope: pool, match: {unit: x}, thread_names: {regex: a, as: b}",
		"events: a, scope: cgroup, cgroups: [/a, /b]",
		"events: a, scope: cgroup, cgroups: /a, exclude: /b",
		"events: a, scope: cgroup, cgroups: [/a, /b], backend: bpf",
	};
	uint64_t digests[ARRAY_SIZE(groups)];

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		digests[i] = loaded_group(groups[i])->digest;
		for (size_t j = 0; j < i; j++)
			ck_assert_msg(digests[i] != digests[j], "%s and %s", groups[i], groups[j]);
	}
	ck_assert_uint_eq(
		loaded("groups:\n- preset: ipc\n- events: [a]\n  name: g")->groups[1].digest,
		digests[0]);
}
END_TEST

START_TEST(flags_give_groups_and_a_command_confines_all_but_uncore)
{
	struct config_flags flags = {
		.events = {(const char *[]){"cycles:u,cpu/event=1,umask=2/", "cs"}, 2},
		.presets = {(const char *[]){"cache,power", "cache"}, 2},
	};
	CLEANUP(config_freep) struct config *cpus = NULL;
	CLEANUP(config_freep) struct config *command = NULL;

	ck_assert_int_eq(config_from_flags(&all_scopes, &flags, &cpus, NULL), 0);
	ck_assert_uint_eq(cpus->n_groups, 3);
	ck_assert_uint_eq(cpus->groups[0].n_counts, 3);
	ck_assert_str_eq(cpus->groups[0].counts[1].variants->terms->spelling,
			 "cpu/event=1,umask=2/");
	ck_assert_str_eq(cpus->groups[1].scope->name, "cpu");

	flags.command = 42;
	flags.command_name = "make";
	ck_assert_int_eq(config_from_flags(&all_scopes, &flags, &command, NULL), 0);
	ck_assert(strcmp(command->groups[1].scope->name, "process") == 0 &&
		  command->groups[1].command);
	ck_assert_int_eq(command->groups[0].matches->pid, 42);
	ck_assert_str_eq(command->groups[0].matches->name, "make");
	ck_assert(strcmp(command->groups[2].scope->name, "uncore") == 0 &&
		  !command->groups[2].command);
}
END_TEST

START_TEST(no_flags_give_the_default_and_a_bad_one_is_named)
{
	struct config_flags flags = {0};
	CLEANUP(config_freep) struct config *config = NULL;
	struct config *refused = NULL;
	struct error error;

	ck_assert_int_eq(config_from_flags(&all_scopes, &flags, &config, NULL), 0);
	ck_assert_uint_eq(config->digest, loaded("{}")->digest);
	flags.presets = (struct string_list){(const char *[]){"tbl"}, 1};
	ck_assert_int_eq(config_from_flags(&all_scopes, &flags, &refused, &error), -EINVAL);
	ck_assert_str_eq(error.text, "--preset: unknown preset \"tbl\": did you mean \"tlb\"?");
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("config");
	TCase *tests = tcase_create("config");

	tcase_add_checked_fixture(tests, NULL, loading_release);
	tcase_add_test(tests, a_config_without_groups_gets_the_default_ones);
	tcase_add_test(tests, listen_takes_ipv4_ipv6_and_every_address);
	tcase_add_test(tests, an_interval_is_from_ten_milliseconds_to_an_hour);
	tcase_add_test(tests, an_event_takes_modifiers_alternatives_and_a_model);
	tcase_add_test(tests, what_changes_the_count_needs_a_valid_name);
	tcase_add_test(tests, a_counter_is_a_weighted_sum_of_stems_or_events);
	tcase_add_test(tests, a_variant_applies_by_model_core_smt_and_scope);
	tcase_add_test(tests, a_counter_that_is_no_rising_sum_is_refused);
	tcase_add_test(tests, keys_of_another_scope_are_errors);
	tcase_add_test(tests, targets_are_read_and_tidied);
	tcase_add_test(tests, targets_that_select_nothing_are_refused);
	tcase_add_test(tests, samples_take_a_threshold_or_a_filter);
	tcase_add_test(tests,
		       a_branch_filter_that_linux_cannot_express_is_refused_with_that_reason);
	tcase_add_test(tests, a_groups_keys_override_its_presets);
	tcase_add_test(tests, a_groups_digest_follows_what_it_says_and_not_where);
	tcase_add_test(tests, flags_give_groups_and_a_command_confines_all_but_uncore);
	tcase_add_test(tests, no_flags_give_the_default_and_a_bad_one_is_named);
	suite_add_tcase(suite, tests);
	return suite;
}
