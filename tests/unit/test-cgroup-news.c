/* Cgroups that are found through inotify. It is the real one, on the simulated kernel's files. */
#include <math.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "daemon/collect/status.h"
#include "lib/base/file.h"
#include "lib/host/cgroup-tree.h"
#include "tests/unit/support/rig.h"
#include "tests/unit/support/sim-cgroups.h"
#include "tests/unit/support/suite.h"

#define GROUP(name, keys) "- {name: " name ", scope: cgroup, events: cycles, " keys "}\n"
#define CONFIG(groups) "linger: 0s\ngroups:\n" groups
#define WATCH_LIMIT "proc/sys/fs/inotify/max_user_watches"

static struct sim *sim;
static struct cgroup_mounts mounts;

static void make_host(enum sim_cgroup_layout layout)
{
	sim = sim_new_skylake("0-1");
	sim_mount_cgroups(sim, layout);
	ck_assert_int_eq(cgroup_mounts_find(&sim->kernel, &mounts, NULL), 0);
}

static void listen_to_all(struct cgroup_tree *tree)
{
	static const char *const all[] = {"/**"};

	cgroup_tree_init(tree, &mounts.perf, &(struct cgroup_filter){.globs = all, .n_globs = 1});
	cgroup_tree_listen(tree, &sim->kernel, false);
	ck_assert_int_eq(cgroup_tree_walk(tree), 0);
}

/* 0 if there is no such cgroup. */
static uint64_t inode_on_disk(const char *path)
{
	char directory[PATH_MAX];
	struct stat status;

	ck_assert_int_eq(cgroup_directory(&mounts.perf, path, directory), 0);
	return stat(directory, &status) == 0 ? status.st_ino : 0;
}

static uint64_t inode_in_tree(const struct cgroup_tree *tree, const char *path)
{
	const struct cgroup_node *node = map_get(&tree->by_path, path, strlen(path));

	return node ? node->inode : 0;
}

static const char *const watch_limits[] = {"1000", "12", "0"};

START_TEST(trees_follow_any_changes_with_all_some_or_no_watches)
{
	static const char *const paths[] = {"/a",     "/a/a", "/a/b", "/a/a/a",
					    "/a/a/b", "/b",   "/b/a", "/b/a/a"};
	struct cgroup_tree trees[2];
	uint64_t seed = 1;

	make_host(SIM_CGROUP_V2);
	sim_write(sim, watch_limits[_i], WATCH_LIMIT);
	listen_to_all(&trees[0]);
	listen_to_all(&trees[1]);
	for (int round = 0; round < 200; round++) {
		struct cgroup_tree *tree = &trees[test_random(&seed) % 2];

		for (uint64_t left = test_random(&seed) % 4; left > 0; left--) {
			const char *path = paths[test_random(&seed) % ARRAY_SIZE(paths)];

			if (inode_on_disk(path))
				sim_remove_cgroup(sim, "%s", path);
			else
				sim_add_cgroup(sim, "%s", path);
		}
		/* As at a reload. The other must keep the watches that the two shared. */
		if (test_random(&seed) % 20 == 0) {
			cgroup_tree_release(tree);
			listen_to_all(tree);
		}
		ck_assert_int_eq(cgroup_tree_walk(tree), 0);
		for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
			ck_assert_uint_eq(inode_in_tree(tree, paths[i]), inode_on_disk(paths[i]));
	}
	cgroup_tree_release(&trees[0]);
	cgroup_tree_release(&trees[1]);
	sim_free(sim);
}
END_TEST

START_TEST(a_change_that_a_full_queue_lost_is_found)
{
	struct cgroup_tree tree;
	long capacity = 0;

	make_host(SIM_CGROUP_V2);
	sim_add_cgroup(sim, "/busy/0");
	sim_add_cgroup(sim, "/quiet");
	listen_to_all(&tree);
	ck_assert_int_eq(file_read_long(&capacity, "/proc/sys/fs/inotify/max_queued_events"), 0);
	ck_assert_int_eq(chdir(mounts.perf.point), 0);
	/* Each rename is two events. A far longer queue than the usual is left unfilled. */
	for (long events = 0; events <= MIN(capacity, 65536L); events += 4)
		ck_assert(rename("busy/0", "busy/1") == 0 && rename("busy/1", "busy/0") == 0);
	ck_assert_int_eq(chdir("/"), 0);

	const ino_t late = sim_add_cgroup(sim, "/quiet/late");
	ck_assert_int_eq(cgroup_tree_walk(&tree), 0);
	ck_assert_uint_eq(inode_in_tree(&tree, "/quiet/late"), late);
	cgroup_tree_release(&tree);
	sim_free(sim);
}
END_TEST

static bool is_counted(struct rig *rig, const char *path)
{
	return !isnan(rig_value(rig, "pmcd_cgroup_cycles_total{cgroup=\"%s\"}", path));
}

/* Whether anything opens the cgroup's directory or a file in it, while some seconds pass. */
static bool is_read(struct rig *rig, const struct cgroup_mount *mount, const char *path)
{
	CLEANUP(closep) const int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	char bytes[PATH_MAX];

	ck_assert_int_eq(cgroup_directory(mount, path, bytes), 0);
	ck_assert_int_ge(inotify_add_watch(fd, bytes, IN_OPEN), 0);
	rig_run(rig, 3);
	return read(fd, bytes, sizeof(bytes)) > 0;
}

START_TEST(too_few_watches_are_reported_until_the_limit_is_raised)
{
	make_host(SIM_CGROUP_V2);
	sim_write(sim, "4", WATCH_LIMIT);
	sim_add_cgroup(sim, "/a.slice/a.service");

	struct rig *rig = rig_new(sim, CONFIG(GROUP("c", "kinds: service")));
	sim_add_cgroup(sim, "/a.slice/b.service");
	ck_assert(is_read(rig, &mounts.perf, "/a.slice"));
	ck_assert(is_counted(rig, "/a.slice/b.service"));
	ck_assert_contains(collector_group_note(rig->collector, 0), "max_user_watches");

	sim_write(sim, "16", WATCH_LIMIT);
	rig_run(rig, 1);
	ck_assert(!strstr(collector_group_note(rig->collector, 0), "inotify"));
	ck_assert(!is_read(rig, &mounts.perf, "/a.slice"));
	rig_free(rig);
}
END_TEST

START_TEST(many_cpusets_are_read_only_after_a_change)
{
	const bool can_watch = _i <= SIM_CGROUP_MIXED;

	make_host(can_watch ? _i : SIM_CGROUP_V2);
	sim_write(sim, can_watch ? "1000" : "12", WATCH_LIMIT);
	for (int i = 0; i < 40; i++)
		sim_add_cgroup(sim, "/jobs/%d", i);
	sim_confine_cgroup(sim, "/jobs/7", "0-1\n");

	struct rig *rig = rig_new(sim, CONFIG(GROUP("c", "cgroups: '/jobs/*', cpus: 0")));
	rig_run(rig, 2);
	ck_assert_int_eq(is_read(rig, &mounts.cpuset, "/jobs/7"), !can_watch);
	ck_assert(is_counted(rig, "/jobs/7"));

	/* The second has had no cpuset so far, and under v1 no directory for one. */
	for (int i = 7; i <= 8; i++) {
		const char *path = i == 7 ? "/jobs/7" : "/jobs/8";

		sim_confine_cgroup(sim, path, "1\n");
		rig_run(rig, 2);
		ck_assert(!is_counted(rig, path));
		sim_confine_cgroup(sim, path, "0\n");
		rig_run(rig, 2);
		ck_assert(is_counted(rig, path));
	}
	rig_free(rig);
}
END_TEST

START_TEST(a_dropped_cgroup_takes_the_room_that_another_group_frees)
{
	make_host(SIM_CGROUP_V2);
	for (int i = 0; i < 50; i++)
		sim_add_cgroup(sim, "/old/%d", i);
	sim_add_cgroup(sim, "/new");

	struct rig *rig =
		rig_new(sim, "max_series: 100\n" CONFIG(GROUP("old", "cgroups: '/old/*'")
								GROUP("new", "cgroups: '/new/*'")));
	sim_add_cgroup(sim, "/new/a");
	/* By the end, retries are far apart. */
	for (int second = 0; second < 40; second++) {
		rig_run(rig, 1);
		ck_assert_double_eq(rig_value(rig, "pmcd_targets_dropped{group=\"new\"}"), 1);
	}
	sim_remove_cgroup(sim, "/old");
	rig_run(rig, 3);
	ck_assert(is_counted(rig, "/new/a"));
	ck_assert_double_eq(rig_value(rig, "pmcd_targets_dropped{group=\"new\"}"), 0);
	rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("cgroup news");
	TCase *tests = tcase_create("cgroup news");

	tcase_add_loop_test(tests, trees_follow_any_changes_with_all_some_or_no_watches, 0,
			    ARRAY_SIZE(watch_limits));
	tcase_add_test(tests, a_change_that_a_full_queue_lost_is_found);
	tcase_add_test(tests, too_few_watches_are_reported_until_the_limit_is_raised);
	tcase_add_loop_test(tests, many_cpusets_are_read_only_after_a_change, 0, 4);
	tcase_add_test(tests, a_dropped_cgroup_takes_the_room_that_another_group_frees);
	suite_add_tcase(suite, tests);
	return suite;
}
