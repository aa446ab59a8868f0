/* Globs, mounts, the walk, and what a path says about a cgroup. */
#include <fnmatch.h>
#include <stdio.h>

#include "lib/host/cgroup-glob.h"
#include "lib/host/cgroup-identity.h"
#include "lib/host/cgroup-tree.h"
#include "tests/unit/support/sim-cgroups.h"
#include "tests/unit/support/suite.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define ID2 "fedcba9876543210fedcba9876543210fedcba9876543210fedcba9876543210"
#define UID "6f1c2a34-0b7d-4e59-9a10-52c8d3e7f601"
#define UID_IN_SLICE "6f1c2a34_0b7d_4e59_9a10_52c8d3e7f601"
#define STATIC_UID "8d2f6a0c41b97e53d8a1c6f0b3e49a72"
#define POD_SLICE "kubepods-burstable-pod" UID_IN_SLICE ".slice"
#define POD_PATH "/kubepods.slice/kubepods-burstable.slice/" POD_SLICE

static const struct {
	const char *glob;
	const char *path;
	bool matches;
	bool reaches_below;
} globs[] = {
	{"/", "/", true, false},
	{"/*", "/", false, true},
	{"/**", "/", true, true},
	{"/*", "/a", true, false},
	{"/a/*", "/a", false, true},
	{"/a/*", "/b", false, false},
	{"/a/*", "/a/b/c", false, false},
	{"/a/**", "/a", true, true},
	{"/a/**", "/ab", false, false},
	{"/a/**/z", "/a/z", true, true},
	{"/a/**/z", "/a/b/c/z", true, true},
	{"/a/**/z", "/a/bz", false, true},
	{"/**.scope", "/a/b.scope", true, true},
	{"**/b", "/b", true, true},
	{"a//b/", "/a/b", true, false},
	{"/a?c", "/a/c", false, false},
	{"/a[!x]c", "/a/c", false, false},
	{"/[a-c]x", "/bx", true, false},
	{"/[", "/[", true, false},
	{"/system-a\\x2db.slice", "/system-a\\x2db.slice", true, false},
	{"/*\\x2d*", "/ax2db", false, false},
};

START_TEST(globs_match_whole_paths)
{
	ck_assert_int_eq(cgroup_glob_match(globs[_i].glob, globs[_i].path), globs[_i].matches);
	ck_assert_int_eq(cgroup_glob_reaches_below(globs[_i].glob, globs[_i].path),
			 globs[_i].reaches_below);
}
END_TEST

static void random_path(uint64_t *seed, const char *const *pieces, size_t n_pieces, char *out)
{
	for (uint64_t names = 1 + test_random(seed) % 3; names > 0; names--) {
		out = stpcpy(out, "/");
		for (uint64_t left = 1 + test_random(seed) % 2; left > 0; left--)
			out = stpcpy(out, pieces[test_random(seed) % n_pieces]);
	}
}

START_TEST(globs_without_a_double_star_agree_with_fnmatch)
{
	static const char *const pieces[] = {"a", "b", "\\", "*", "?", "[ab]", "[!a]", "[]a-b]"};
	uint64_t seed = 1;
	unsigned matches = 0;

	for (int round = 0; round < 20000; round++) {
		char glob[64];
		char path[64];

		random_path(&seed, pieces, ARRAY_SIZE(pieces), glob);
		random_path(&seed, pieces, 3, path);
		if (strstr(glob, "**"))
			continue;

		const bool expected = fnmatch(glob, path, FNM_PATHNAME | FNM_NOESCAPE) == 0;
		if (cgroup_glob_match(glob, path) != expected)
			ck_abort_msg("%s on %s", glob, path);
		matches += expected;
	}
	ck_assert_uint_gt(matches, 100);
}
END_TEST

START_TEST(a_glob_of_many_stars_does_not_take_for_ever)
{
	CLEANUP(buffer_release) struct buffer glob = {0};
	CLEANUP(buffer_release) struct buffer path = {0};

	for (int i = 0; i < 200; i++) {
		buffer_puts(&glob, "/**/*a*");
		buffer_puts(&path, "/aaa/aaa");
	}
	ck_assert(cgroup_glob_match(buffer_text(&glob), buffer_text(&path)));
	buffer_puts(&glob, "b");
	ck_assert(!cgroup_glob_match(buffer_text(&glob), buffer_text(&path)));
}
END_TEST

static const struct {
	const char *path;
	const char *kind;
	const char *unit;
	const char *pod_uid;
	const char *container_id;
} identities[] = {
	{"/", "other", "", "", ""},
	{"/system.slice", "slice", "system.slice", "", ""},
	{"/system.slice/ssh.service", "service", "ssh.service", "", ""},
	{"/system.slice/_cpu.service", "service", "cpu.service", "", ""},
	{"/system.slice/a\\x2db@1.service/worker", "other", "a\\x2db@1.service", "", ""},
	{"/system.slice/dbus.socket", "other", "dbus.socket", "", ""},
	{"/user.slice/user@0.service/app.slice/x.scope", "scope", "x.scope", "", ""},
	{"/docker/" ID, "container", "", "", ID},
	{"/system.slice/docker-" ID ".scope", "container", "docker-" ID ".scope", "", ID},
	{"/docker/" ID "/system.slice/a.service", "service", "a.service", "", ID},
	{"/docker/" ID "0", "other", "", "", ""},
	{"/default/" ID, "container", "", "", ID},
	{"/kubepods/besteffort/pod" UID, "pod", "", UID, ""},
	{"/kubepods/pod" STATIC_UID "/" ID, "container", "", STATIC_UID, ID},
	{"/kubepods/burstable/pod" UID "/crio-" ID, "container", "", UID, ID},
	{"/kubepods.slice/kubepods-burstable.slice", "slice", "kubepods-burstable.slice", "", ""},
	{POD_PATH, "pod", POD_SLICE, UID, ""},
	{POD_PATH "/cri-containerd-" ID ".scope", "container", "cri-containerd-" ID ".scope", UID,
	 ID},
	{POD_PATH "/crio-" ID ".scope/container", "other", "crio-" ID ".scope", UID, ID},
	{POD_PATH "/crio-conmon-" ID ".scope", "scope", "crio-conmon-" ID ".scope", UID, ""},
	{"/system.slice/" POD_SLICE ":cri-containerd:" ID, "container", "system.slice", UID, ID},
	{"/docker/" ID "/kubepods/pod" UID, "pod", "", UID, ""},
	{"/docker/" ID "/kubepods/pod" UID "/" ID2, "container", "", UID, ID2},
	{"/machine.slice/libpod-" ID ".scope", "container", "libpod-" ID ".scope", "", ID},
	{"/machine.slice/libpod-conmon-" ID ".scope", "scope", "libpod-conmon-" ID ".scope", "",
	 ""},
	{"/libpod_parent/libpod-" ID, "container", "", "", ID},
	{"/machine-libpod_pod_" ID ".slice", "pod", "machine-libpod_pod_" ID ".slice", ID, ""},
	{"/system.slice/podman.service", "service", "podman.service", "", ""},
	{"/my-pods-kubepods-pod" UID_IN_SLICE ".slice", "pod",
	 "my-pods-kubepods-pod" UID_IN_SLICE ".slice", UID, ""},
	{"/pod" UID "x", "other", "", "", ""},
};

START_TEST(a_path_tells_the_kind_unit_pod_and_container)
{
	struct cgroup_identity identity;

	cgroup_identify(identities[_i].path, &identity);
	ck_assert_str_eq(cgroup_kind_name(identity.kind), identities[_i].kind);
	ck_assert_str_eq(identity.unit, identities[_i].unit);
	ck_assert_str_eq(identity.pod_uid, identities[_i].pod_uid);
	ck_assert_str_eq(identity.container_id, identities[_i].container_id);
}
END_TEST

START_TEST(a_cut_off_path_gives_whole_ids_or_none)
{
	for (size_t length = 0; length < strlen(identities[_i].path); length++) {
		CLEANUP(freep) char *path = strndup(identities[_i].path, length);
		struct cgroup_identity identity;

		cgroup_identify(path, &identity);
		ck_assert(!identity.container_id[0] || strlen(identity.container_id) == 64);
		ck_assert(!identity.pod_uid[0] || strlen(identity.pod_uid) >= 32);
	}
}
END_TEST

#define MACHINE(name) "/machine.slice/machine-" name ".scope"

static const struct {
	const char *path;
	const char *vm;
	bool is_vm;
} vms[] = {
	{MACHINE("qemu\\x2d2\\x2dinstance\\x2d00000001"), "instance-00000001", true},
	{MACHINE("qemu\\x2d2\\x2dweb") "/libvirt/vcpu0", "web", false},
	{MACHINE("qemu\\x2d12\\x2d7\\x2ddb.example"), "7-db.example", true},
	{MACHINE("qemu\\x2dsome\\x2duser\\x2d3\\x2dweb"), "web", true},
	{MACHINE("qemu\\x2dembed\\x2d12345678\\x2d1\\x2dweb"), "web", true},
	{MACHINE("ch\\x2d4711\\x2dweb"), "web", true},
	{MACHINE("build\\x2d1\\x2da"), "build-1-a", true},
	{MACHINE("qemu\\x2dtest"), "qemu-test", true},
	{MACHINE("caf\\xc3\\xa9"), "caf\xc3\xa9", true},
	{MACHINE("a\\x00\\x2"), "a\\x00\\x2", true},
	{"/machine.slice/machine-prod.slice/machine-qemu\\x2d1\\x2dweb.scope", "web", true},
	{"/machine.slice/systemd-vmspawn@my-vm.service", "my-vm", true},
	{"/machine/qemu-1-vm1.libvirt-qemu", "vm1", true},
	{"/machine/qemu-1-vm1.libvirt-qemu/emulator", "vm1", false},
	{"/machine/ftp.libvirt-qemu", "ftp", true},
	{"/qemu.slice/100.scope", "100", true},
	{"/qemu.slice/helper.scope", "", false},
	{"/system.slice/100.scope", "", false},
	{MACHINE("lxc\\x2d7\\x2dct"), "", false},
	{MACHINE(""), "", false},
	{"/machine/lxc-7-ct.libvirt-lxc", "", false},
	{"/machine.slice/libpod-" ID ".scope", "", false},
	{"/machine.slice/systemd-nspawn@ct.service", "", false},
};

START_TEST(a_path_tells_the_vm)
{
	struct cgroup_identity identity;

	cgroup_identify(vms[_i].path, &identity);
	ck_assert_str_eq(identity.vm, vms[_i].vm);
	ck_assert_int_eq(identity.workload == WORKLOAD_VM, vms[_i].is_vm);
}
END_TEST

#define V2(root, point) "31 20 0:27 " root " " point " rw shared:9 master:1 - cgroup2 none rw\n"
#define V1(root, point, options) "32 20 0:28 " root " " point " rw - cgroup cgroup rw," options "\n"

static const struct {
	const char *mountinfo;
	const char *under;
	int version;
	const char *point;
	const char *root;
} mounts[] = {
	{"", "", 0, "", ""},
	{V2("/", "/sys/fs/cgroup"), "", 2, "/sys/fs/cgroup", "/"},
	{V2("/", "/u") V1("/", "/p", "cpu,perf_event"), "", 1, "/p", "/"},
	{V1("/", "/p", "perf_event") V2("/", "/u"), "", 1, "/p", "/"},
	{V1("/", "/c", "cpu,name=perf_event") V2("/", "/u"), "", 2, "/u", "/"},
	{V1("/", "/c", "cpu"), "", 0, "", ""},
	{V2("/", "/my\\040cgroups"), "", 2, "/my cgroups", "/"},
	{V2("/a", "/branch") V2("/", "/all") V2("/b", "/other"), "", 2, "/all", "/"},
	{V2("/", "/same") V2("/a\\134x2db", "/same"), "", 2, "/same", "/a\\x2db"},
	{V2("/", "/sys/fs/cgroup") V2("/../..", "/host/cg"), "", 2, "/host/cg", "/"},
	{V2("/", "/sys/fs/cgroup") V2("/", "/host/sys/cg"), "/host/sys", 2, "/host/sys/cg", "/"},
	{V2("/", "/sys/fs/cgroup") V2("/", "/host/system"), "/host/sys", 0, "", ""},
	{"1 2 0:1 / /cgroup2 rw - tmpfs cgroup2 rw\n\n-\n", "", 0, "", ""},
};

START_TEST(mountinfo_names_the_hierarchy_of_perf_events)
{
	struct cgroup_mounts found;

	cgroup_mounts_parse(mounts[_i].mountinfo, mounts[_i].under, &found);
	ck_assert_int_eq(found.perf.version, mounts[_i].version);
	ck_assert_str_eq(found.perf.point, mounts[_i].point);
	ck_assert_str_eq(found.perf.root, mounts[_i].root);
}
END_TEST

START_TEST(damaged_mountinfo_gives_absolute_paths_or_nothing)
{
	static const char noise[] = " \n\\-/.07,";
	uint64_t seed = 1;

	for (int round = 0; round < 2000; round++) {
		const char *whole =
			mounts[1 + test_random(&seed) % (ARRAY_SIZE(mounts) - 1)].mountinfo;
		CLEANUP(freep) char *text = strndup(whole, 1 + test_random(&seed) % 200);
		struct cgroup_mounts found;

		for (int hit = 0; hit < 3; hit++)
			text[test_random(&seed) % strlen(text)] =
				noise[test_random(&seed) % strlen(noise)];
		cgroup_mounts_parse(text, "", &found);
		if (found.perf.version != 0)
			ck_assert(found.perf.point[0] == '/' && found.perf.root[0] == '/');
	}
}
END_TEST

START_TEST(a_tree_that_mountinfo_does_not_list_is_found_under_sysfs)
{
	struct sim *sim = sim_new("0");
	struct cgroup_mounts found;
	struct error error;

	sim_write(sim, V2("/", "/sys/fs/cgroup"), "proc/self/mountinfo");
	ck_assert_int_eq(cgroup_mounts_find(&sim->kernel, &found, &error), -ENOENT);
	ck_assert_contains(error.text, "--path.sysfs");

	sim_mount_cgroups(sim, _i);
	sim_write(sim, V2("/", "/sys/fs/cgroup"), "proc/self/mountinfo");
	ck_assert_int_eq(cgroup_mounts_find(&sim->kernel, &found, &error), 0);
	ck_assert_contains(found.perf.point, sim->sysfs);
	ck_assert_int_eq(found.perf.version, _i == SIM_CGROUP_V1 ? 1 : 2);
	ck_assert_int_eq(found.cpuset.version, _i == SIM_CGROUP_V2 ? 2 : 1);
	sim_free(sim);
}
END_TEST

static void assert_nodes(const struct cgroup_nodes *nodes, const char *expected)
{
	CLEANUP(buffer_release) struct buffer text = {0};
	const struct cgroup_node *node;

	TAILQ_FOREACH (node, nodes, link)
		buffer_printf(&text, node->selected ? "[%s]" : "(%s)", node->path);
	ck_assert_str_eq(buffer_text(&text), expected);
}

START_TEST(the_walk_enters_only_where_a_glob_can_match)
{
	static const char *const wanted[] = {"/a/*.service", "/c/**"};
	static const char *const unwanted[] = {"/a/getty*", "/c/x/**"};
	struct sim *sim = sim_new("0");
	struct cgroup_mounts found;
	struct cgroup_tree tree;

	sim_mount_cgroups(sim, SIM_CGROUP_V2);
	sim_add_cgroup(sim, "/a/web.service/inner");
	sim_add_cgroup(sim, "/a/getty.service");
	sim_add_cgroup(sim, "/b/inner");
	sim_add_cgroup(sim, "/c/x/inner");
	ck_assert_int_eq(cgroup_mounts_find(&sim->kernel, &found, NULL), 0);
	cgroup_tree_init(&tree, &found.perf, &(struct cgroup_filter){wanted, 2, unwanted, 2, 0});
	ck_assert_int_eq(cgroup_tree_walk(&tree), 0);
	assert_nodes(&tree.nodes, "(/)(/a)(/b)[/c](/a/getty.service)[/a/web.service](/c/x)");

	sim_remove_cgroup(sim, "/a");
	sim_add_cgroup(sim, "/a/web.service");
	ck_assert_int_eq(cgroup_tree_walk(&tree), 0);
	assert_nodes(&tree.gone, "(/a)(/a/getty.service)[/a/web.service]");
	assert_nodes(&tree.nodes, "(/)(/b)[/c](/c/x)(/a)[/a/web.service]");
	ck_assert_int_eq(cgroup_tree_open(&tree, TAILQ_FIRST(&tree.gone)), -ESRCH);
	cgroup_tree_release(&tree);
	sim_free(sim);
}
END_TEST

START_TEST(a_cgroup_that_a_listing_skips_is_not_taken_for_gone)
{
	static const char *const wanted[] = {"/*"};
	struct sim *sim = sim_new("0");
	struct cgroup_mounts found;
	struct cgroup_tree tree;

	sim_mount_cgroups(sim, SIM_CGROUP_V2);
	sim_add_cgroup(sim, "/a");
	ck_assert_int_eq(cgroup_mounts_find(&sim->kernel, &found, NULL), 0);
	cgroup_tree_init(&tree, &found.perf,
			 &(struct cgroup_filter){.globs = wanted, .n_globs = 1});
	ck_assert_int_eq(cgroup_tree_walk(&tree), 0);

	/* Behind a link it is still there, but is not listed as a directory. */
	ck_assert(chdir(found.perf.point) == 0 && rename("a", "../a") == 0 &&
		  symlink("../a", "a") == 0);
	ck_assert_int_eq(cgroup_tree_walk(&tree), 0);
	assert_nodes(&tree.nodes, "(/)[/a]");
	ck_assert(unlink("a") == 0 && chdir("/") == 0);
	ck_assert_int_eq(cgroup_tree_walk(&tree), 0);
	assert_nodes(&tree.gone, "[/a]");
	cgroup_tree_release(&tree);
	sim_free(sim);
}
END_TEST

START_TEST(paths_start_at_the_root_where_only_a_branch_is_mounted)
{
	static const char *const wanted[] = {"/docker/x/*"};
	struct sim *sim = sim_new("0");
	struct cgroup_mount mount = {.version = 2, .root = "/docker/x"};
	struct cgroup_tree tree;

	sim_mount_cgroups(sim, SIM_CGROUP_V2);
	sim_add_cgroup(sim, "/app");
	snprintf(mount.point, sizeof(mount.point), "%s/fs/cgroup", sim->sysfs);
	cgroup_tree_init(&tree, &mount, &(struct cgroup_filter){.globs = wanted, .n_globs = 1});
	ck_assert_int_eq(cgroup_tree_walk(&tree), 0);
	assert_nodes(&tree.nodes, "(/docker/x)[/docker/x/app]");
	cgroup_tree_release(&tree);
	sim_free(sim);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("cgroup paths");
	TCase *tests = tcase_create("cgroup paths");
	const int n_identities = ARRAY_SIZE(identities);

	tcase_add_loop_test(tests, globs_match_whole_paths, 0, ARRAY_SIZE(globs));
	tcase_add_test(tests, globs_without_a_double_star_agree_with_fnmatch);
	tcase_add_test(tests, a_glob_of_many_stars_does_not_take_for_ever);
	tcase_add_loop_test(tests, a_path_tells_the_kind_unit_pod_and_container, 0, n_identities);
	tcase_add_loop_test(tests, a_cut_off_path_gives_whole_ids_or_none, 0, n_identities);
	tcase_add_loop_test(tests, a_path_tells_the_vm, 0, ARRAY_SIZE(vms));
	tcase_add_loop_test(tests, mountinfo_names_the_hierarchy_of_perf_events, 0,
			    ARRAY_SIZE(mounts));
	tcase_add_test(tests, damaged_mountinfo_gives_absolute_paths_or_nothing);
	tcase_add_loop_test(tests, a_tree_that_mountinfo_does_not_list_is_found_under_sysfs, 0, 3);
	tcase_add_test(tests, the_walk_enters_only_where_a_glob_can_match);
	tcase_add_test(tests, a_cgroup_that_a_listing_skips_is_not_taken_for_gone);
	tcase_add_test(tests, paths_start_at_the_root_where_only_a_branch_is_mounted);
	suite_add_tcase(suite, tests);
	return suite;
}
