/* The preset topdown2 against the vendors' own formulas, on the same simulated counts. */

#include <math.h>
#include <stdio.h>

#include "lib/base/file.h"
#include "lib/host/pmu-arm.h"
#include "tests/unit/support/rig.h"
#include "tests/unit/support/sim-cgroups.h"
#include "tests/unit/support/suite.h"

#define PMUS "sys/bus/event_source/devices"
#define ARM_PMU PMUS "/armv8_pmuv3_0"

enum {
	N_SHARES = 12,
	ARM_PMU_TYPE = 8,
};

struct rate {
	uint64_t config;
	double billions;
};

/* Other events get a small rate that follows from their code, so a wrong code shows. */
static const struct rate four_wide[] = {
	{0x20003c, 1.9}, {0x010e, 1.9},     {0x02c2, 1.6}, {0x04c2, 0.7},
	{0x019c, 0.8},   {0x040004a3, 0.4}, {0},
};
/* Each share of the core's register, beside the general event for the same slots. */
static const struct rate with_slots[] = {
	{0x0400, 6},        {0x01a4, 6},   {0x8000, 2.3}, {0x02c2, 2.3},     {0x8100, 0.7},
	{0x8200, 1.1},      {0x019c, 1.1}, {0x8300, 1.9}, {0x02a4, 1.9},     {0x8400, 0.3},
	{0x01c2, 0.3},      {0x8500, 0.5}, {0x08a4, 0.5}, {0x8600, 0.48},    {0x0600019c, 0.08},
	{0x0800019c, 0.06}, {0x8700, 1.2}, {0x10a4, 1.2}, {0x040004a3, 0.4}, {0x010e, 2.6},
	{0x0479, 0.9},      {0x0156, 0.1}, {0},
};
static const struct rate small_core[] = {{0}};
/* The preset leaves the sibling's slots out of the whole and AMD does not, so it takes none. */
static const struct rate zen[] = {
	{0x1000060a0, 0}, {0x07aa, 2.6}, {0x00c1, 2.3}, {0x1000001a0, 1.1}, {0x02d6, 0.4}, {0},
};
static const struct rate neoverse[] = {
	{0x3a, 2.3}, {0x3b, 2.6}, {0x3d, 1.6}, {0x3e, 1.7}, {0x3f, 3.3}, {0x24, 0.4}, {0},
};

static const char *const shares[N_SHARES] = {
	"retiring",           "bad_speculation", "frontend_bound",   "backend_bound",
	"memory_bound",       "core_bound",      "fetch_latency",    "fetch_bandwidth",
	"branch_mispredicts", "machine_clears",  "heavy_operations", "light_operations",
};

/* The same in the vendors' terms, each as a formula. */
static const char *const intel[N_SHARES] = {
	"tma_retiring",       "tma_bad_speculation",  "tma_frontend_bound",
	"tma_backend_bound",  "tma_memory_bound",     "tma_core_bound",
	"tma_fetch_latency",  "tma_fetch_bandwidth",  "tma_branch_mispredicts",
	"tma_machine_clears", "tma_heavy_operations", "tma_light_operations",
};
#define LEVEL_1(prefix, suffix)                                                                    \
	prefix "retiring" suffix, prefix "bad_speculation" suffix, prefix "frontend_bound" suffix, \
		prefix "backend_bound" suffix
static const char *const early_intel[N_SHARES] = {LEVEL_1("tma_", "")};
static const char *const atom[N_SHARES] = {
	LEVEL_1("tma_", ""),
	NULL,
	NULL,
	"tma_ifetch_latency",
	"tma_ifetch_bandwidth",
	"tma_branch_mispredicts",
	"tma_machine_clears",
};
static const char *const zen4[N_SHARES] = {
	LEVEL_1("", ""),
	"backend_bound_memory",
	"backend_bound_cpu",
	"frontend_bound_latency",
	"frontend_bound_bandwidth",
	"bad_speculation_mispredicts",
	"bad_speculation_pipeline_restarts",
	"retiring_microcode",
	"retiring_fastpath",
};
static const char *const zen5[N_SHARES] = {
	LEVEL_1("", ""),
	"backend_bound_by_memory",
	"backend_bound_by_cpu",
	"frontend_bound_by_latency",
	"frontend_bound_by_bandwidth",
	"bad_speculation_from_mispredicts",
	"bad_speculation_from_pipeline_restarts",
	"retiring_from_microcode",
	"retiring_from_fastpath",
};
static const char *const arm[N_SHARES] = {LEVEL_1("", " / 100")};
static const char *const later_arm[N_SHARES] = {
	LEVEL_1("", " / 100"),
	"backend_bound * backend_mem_bound / 10000",
	"backend_bound * (100 - backend_mem_bound) / 10000",
};

static const struct core {
	const char *name;
	const struct rate *rates;
	const char *const *formulas;
	unsigned family, model;
	const char *midr, *width;
	bool smt;
	bool after_6_12; /* its metrics are only in later files */
} cores[] = {
	{"Sandy Bridge", four_wide, early_intel, .family = 6, 0x2d},
	{"Broadwell with SMT", four_wide, early_intel, .family = 6, 0x4f, .smt = true},
	{"Skylake", four_wide, intel, .family = 6, 0x55},
	{"Skylake with SMT", four_wide, intel, .family = 6, 0x55, .smt = true},
	{"Ice Lake", with_slots, intel, .family = 6, 0x6a},
	{"Sapphire Rapids", with_slots, intel, .family = 6, 0x8f},
	{"Granite Rapids", with_slots, intel, .family = 6, 0xad, .after_6_12 = true},
	{"Alder Lake-N", small_core, atom, .family = 6, 0xbe},
	{"Sierra Forest", small_core, atom, .family = 6, 0xaf},
	{"Zen 4", zen, zen4, .family = 25, 0x11},
	{"Zen 5", zen, zen5, .family = 26, 0x02},
	{"Zen 6", zen, zen5, .family = 26, 0x50, .after_6_12 = true},
	{"Neoverse V1", neoverse, arm, .midr = "0x411fd401", "8"},
	{"Neoverse N2 r0p0", neoverse, arm, .midr = "0x410fd490", "5"},
	{"Neoverse N2 r0p3", neoverse, arm, .midr = "0x410fd493", "5"},
	{"Neoverse V2", neoverse, arm, .midr = "0x410fd4f0", "8"},
	{"Neoverse N3", neoverse, later_arm, .midr = "0x410fd8e0", "5", .after_6_12 = true},
	{"Neoverse V3", neoverse, later_arm, .midr = "0x410fd840", "10", .after_6_12 = true},
};

static double rate_of(struct sim *sim, const struct sim_event *event)
{
	const struct core *core = sim->data;
	uint64_t state = event->attr.config;

	if (event->attr.type == PERF_TYPE_SOFTWARE || event->attr.type == PERF_TYPE_HARDWARE)
		return sim_default_rate(event);
	if (state == (core->midr ? 0x11 : core->family == 6 ? 0x3c : 0x76))
		return 1e9;
	if (state == 0xc0)
		return 2e9;
	for (const struct rate *rate = core->rates; rate->config; rate++)
		if (rate->config == state)
			return rate->billions * 1e9;
	return (double)(20000000 + test_random(&state) % 20000000);
}

static struct sim *new_arm(const struct core *core)
{
	struct sim *sim = sim_new("0");
	char terms[32];

	sim->n_leaves = 0;
	sim_write(sim, core->midr, "sys/devices/system/cpu/cpu0/regs/identification/midr_el1");
	sim_add_pmu(sim, "armv8_pmuv3_0", ARM_PMU_TYPE, "cpus", "0\n");
	sim_write(sim, "config:0-15\n", ARM_PMU "/format/event");
	sim_write(sim, core->width, ARM_PMU "/caps/slots");
	for (size_t i = 0; i < n_arm_events; i++) {
		snprintf(terms, sizeof(terms), "event=%#x\n", arm_events[i].number);
		sim_write(sim, terms, ARM_PMU "/events/%s", arm_events[i].name);
	}
	return sim;
}

static struct sim *new_x86(const struct core *core)
{
	static const char *const registers[] = {"retiring",  "bad-spec",  "fe-bound",
						"be-bound",  "heavy-ops", "br-mispredict",
						"fetch-lat", "mem-bound"};
	struct sim *sim = core->family == 6 ? sim_new_skylake("0") : sim_new_zen("0");
	char terms[32];

	sim_set_model(sim, core->family == 6 ? "GenuineIntel" : "AuthenticAMD", core->family,
		      core->model);
	sim_write(sim, core->smt ? "1\n" : "0\n", "sys/devices/system/cpu/smt/active");
	if (core->rates == small_core)
		sim_set_counters(sim, 5, 6, 3);
	if (core->rates != with_slots)
		return sim;
	sim_set_counters(sim, 5, 8, 4);
	sim_write(sim, "event=0x00,umask=0x4\n", PMUS "/cpu/events/slots");
	for (unsigned i = 0; i < ARRAY_SIZE(registers); i++) {
		snprintf(terms, sizeof(terms), "event=0x00,umask=%#x\n", 0x80 + i);
		sim_write(sim, terms, PMUS "/cpu/events/topdown-%s", registers[i]);
	}
	return sim;
}

/* With the NMI watchdog on, as it is by default, so that the preset must do with a counter less. */
static struct rig *run(const struct core *core, const char *yaml)
{
	struct sim *sim = core->midr ? new_arm(core) : new_x86(core);

	rig_capture_log();
	sim->data = (void *)core;
	sim->rate = rate_of;
	sim_write(sim, "1\n", "proc/sys/kernel/nmi_watchdog");
	sim_mount_cgroups(sim, SIM_CGROUP_V2);
	sim_add_cgroup(sim, "/a");

	struct rig *rig = rig_new(sim, yaml);
	rig_run(rig, 3);
	rig_scrape(rig);
	return rig;
}

static void ask_vendor(const struct core *core, double expected[N_SHARES])
{
	CLEANUP(buffer_release) struct buffer yaml = {0};
	const char *build = getenv("PMCD_BUILDDIR") ?: ".";
	char version[64];

	if (file_read_line(version, sizeof(version), "%s/events/version", build) <= 0)
		test_skip("needs the event files that ./bootstrap fetches");
	if (core->after_6_12 && strverscmp(version, "7.3") < 0)
		test_skip("needs the event files of Linux 7.3 or later");
	buffer_printf(&yaml,
		      "{event_dirs: '%s/events', groups: {name: g, scope: system, metrics: {",
		      build);
	for (size_t i = 0; i < N_SHARES; i++)
		if (core->formulas[i])
			buffer_printf(&yaml, "v%zu: {formula: %s, take_turns: true}, ", i,
				      core->formulas[i]);
	buffer_puts(&yaml, "}}}");

	struct rig *rig = run(core, buffer_text(&yaml));
	for (size_t i = 0; i < N_SHARES; i++) {
		expected[i] = rig_value(rig, "pmcd_system_v%zu", i);
		ck_assert_msg(!core->formulas[i] || expected[i] > 0, "%s: the vendor's %s is %g",
			      core->name, shares[i], expected[i]);
	}
	rig_free(rig);
}

static void assert_shares(const struct core *core, const char *yaml, const char *scope,
			  const char *labels, const double expected[N_SHARES])
{
	struct rig *rig = run(core, yaml);
	const double slots = rig_value(rig, "pmcd_%s_topdown_slots_total%s", scope, labels);

	for (size_t i = 0; i < N_SHARES; i++) {
		const double found[] = {
			rig_value(rig, "pmcd_%s_topdown_%s_ratio%s", scope, shares[i], labels),
			rig_value(rig, "pmcd_%s_topdown_%s_slots_total%s", scope, shares[i],
				  labels) /
				slots,
		};

		for (size_t j = 0; j < ARRAY_SIZE(found); j++)
			ck_assert_msg(isnan(expected[i]) ? isnan(found[j])
							 : fabs(found[j] - expected[i]) < 1e-6,
				      "%s, scope %s: %s is %g, not %g", core->name, scope,
				      shares[i], found[j], expected[i]);
	}
	rig_free(rig);
}

START_TEST(each_share_and_its_counter_is_the_vendors_or_absent)
{
	const struct core *core = &cores[_i];
	double expected[N_SHARES];

	ask_vendor(core, expected);
	assert_shares(core, "groups: {preset: topdown2, scope: system}", "system", "", expected);
	assert_shares(core, "groups: {preset: topdown2, scope: core}", "core",
		      "{socket=\"0\",core=\"0\"}", expected);
	if (!core->smt)
		assert_shares(
			core,
			"groups: {preset: topdown2, scope: cgroup, cgroups: /a, backend: kernel}",
			"cgroup", "{cgroup=\"/a\"}", expected);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("topdown");
	TCase *tests = tcase_create("topdown");

	tcase_set_timeout(tests, 60);
	tcase_add_loop_test(tests, each_share_and_its_counter_is_the_vendors_or_absent, 0,
			    ARRAY_SIZE(cores));
	suite_add_tcase(suite, tests);
	return suite;
}
