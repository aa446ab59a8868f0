/* Configs in files: includes, relative paths, and the shipped one. */

#include "daemon/collect/scopes/all.h"
#include "daemon/config/config.h"
#include "daemon/config/load.h"
#include "tests/unit/support/loading.h"
#include "tests/unit/support/sim.h"
#include "tests/unit/support/suite.h"

static struct sim *sim; /* for its scratch directory */
static struct arena arena;
static struct config *config;
static struct error error;

static void start(void)
{
	sim = sim_new("0");
}

static void release(void)
{
	config_free(STEAL(config));
	arena_release(&arena);
	loading_release();
	sim_free(sim);
}

/* The directory's own name looks like a glob, and must not be taken for one. */
static void put(const char *name, const char *text)
{
	sim_write(sim, text, "[etc]/%s", name);
}

static const char *path_of(const char *name)
{
	return arena_printf(&arena, "%s/[etc]/%s", sim->root, name);
}

static int load(void)
{
	config_free(STEAL(config));
	return config_load(&all_scopes, path_of("main.yaml"), &config, &error);
}

static const char *refusal(void)
{
	ck_assert_int_eq(load(), -EINVAL);
	return error.text;
}

static uint64_t digest_now(void)
{
	uint64_t digest;

	ck_assert_int_eq(config_digest_files(path_of("main.yaml"), &digest), 0);
	return digest;
}

START_TEST(includes_add_groups_in_name_order_and_each_once)
{
	static const char *const names[] = {"own", "a", "b", "beside"};

	put("main.yaml", "interval: 3s\ninclude: [conf.d/*.yaml, conf.d/a.yaml, '*.yaml', "
			 "none/*]\ngroups: {name: own, events: cs}");
	put("conf.d/b.yaml", "- {name: b, events: cs}");
	put("conf.d/a.yaml", "groups: [{name: a, events: cs}]");
	put("conf.d/off.yaml", "# - preset: cache");
	put("conf.d/.hidden.yaml", "[");
	put("conf.d/a.yaml~", "[");
	put("conf.d/dir.yaml/file", "[");
	put("beside.yaml", "groups: {name: beside, events: cs}");
	ck_assert_msg(load() == 0, "%s", error.text);
	ck_assert_uint_eq(config->n_groups, ARRAY_SIZE(names));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		ck_assert_str_eq(config->groups[i].name, names[i]);
		ck_assert_uint_eq(config->groups[i].interval, 3 * NSEC_PER_SEC);
	}
	ck_assert_str_eq(config->path, path_of("main.yaml"));
}
END_TEST

START_TEST(a_fault_in_an_include_names_that_file)
{
	ck_assert_contains(refusal(), "main.yaml: cannot be read: No such file");
	put("main.yaml", "include: more.yaml");
	ck_assert_contains(refusal(), "main.yaml:1:10: cannot include");
	put("more.yaml", "groups:\n- {name: a, evnets: cs}");
	ck_assert_contains(refusal(), "more.yaml:2:13: unknown key \"evnets\"");
	put("more.yaml", "include: main.yaml");
	ck_assert_contains(refusal(), "more.yaml:1:1: include belongs in the main file");
	put("main.yaml", "include: /dev/zero");
	ck_assert_contains(refusal(), "it is not a file");
	put("main.yaml", "include: '*/a.yaml'");
	ck_assert_contains(refusal(), "not in a directory's");
}
END_TEST

START_TEST(the_size_limit_covers_all_files_together)
{
	const char *padding = arena_printf(&arena, "#%600000s", "");

	put("main.yaml", "include: d/*");
	put("d/a", padding);
	ck_assert_int_eq(load(), 0);
	put("d/b", padding);
	ck_assert_contains(refusal(), "d/b:1:1: the config is larger than 1 MiB");
	ck_assert_int_eq(config_load(&all_scopes, "/dev/zero", &config, &error), -EINVAL);
	ck_assert_contains(error.text, "larger than 1 MiB");
}
END_TEST

START_TEST(paths_are_relative_to_the_file_that_holds_them)
{
	put("main.yaml", "event_dirs: [events, /opt/events]\ninclude: d/a");
	put("d/a", "- {name: a, scope: process, match: {pidfile: a.pid}, events: cs}");
	ck_assert_int_eq(load(), 0);
	ck_assert_str_eq(config->event_dirs.items[0], path_of("events"));
	ck_assert_str_eq(config->event_dirs.items[1], "/opt/events");
	ck_assert_str_eq(config->groups->matches->pidfile, path_of("d/a.pid"));
}
END_TEST

START_TEST(the_digest_of_the_files_follows_every_change_also_in_a_wrong_config)
{
	static const char *const changes[][2] = {
		{"main.yaml", "["}, {"main.yaml", "wrong: 1\ninclude: d/*"},
		{"d/a", ""},        {"d/a", "["},
		{"d/b", ""},
	};
	uint64_t before = digest_now();

	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		ck_assert_uint_eq(digest_now(), before);
		put(changes[i][0], changes[i][1]);
		ck_assert_uint_ne(digest_now(), before);
		before = digest_now();
	}
}
END_TEST

START_TEST(the_shipped_config_says_the_same_as_the_built_in_default)
{
	const char *source = getenv("PMCD_SRCDIR");

	if (!source)
		test_skip("PMCD_SRCDIR is not set: run it through make check");
	ck_assert_int_eq(config_load(&all_scopes, arena_printf(&arena, "%s/conf/pmcd.yaml", source),
				     &config, &error),
			 0);
	ck_assert_uint_eq(config->digest, loaded("{}")->digest);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("config-files");
	TCase *tests = tcase_create("config-files");

	tcase_add_checked_fixture(tests, start, release);
	tcase_add_test(tests, includes_add_groups_in_name_order_and_each_once);
	tcase_add_test(tests, a_fault_in_an_include_names_that_file);
	tcase_add_test(tests, the_size_limit_covers_all_files_together);
	tcase_add_test(tests, paths_are_relative_to_the_file_that_holds_them);
	tcase_add_test(tests, the_digest_of_the_files_follows_every_change_also_in_a_wrong_config);
	tcase_add_test(tests, the_shipped_config_says_the_same_as_the_built_in_default);
	suite_add_tcase(suite, tests);
	return suite;
}
