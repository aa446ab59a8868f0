/* The BPF back end's counters on a simulated kernel. */
#include "daemon/collect/providers/bpf-counters.h"
#include "lib/kernel/bpf.h"
#include "tests/unit/support/rig.h"
#include "tests/unit/support/suite.h"

enum {
	N_CPUS = 16,
};

/* The program's map of counters; 0 where it has none. */
static uint32_t installed[N_CPUS * METER_MAX_EVENTS];
static bool started[N_CPUS];

static int prepare(UNUSED struct error *error)
{
	return 0;
}

static int load(UNUSED const struct bpf_image *image, UNUSED struct buffer *log,
		UNUSED struct bpf_object **ret)
{
	return 0;
}

static int find(UNUSED const struct bpf_object *object, UNUSED const char *name)
{
	return 0;
}

static int attach(UNUSED int program, UNUSED const char *tracepoint)
{
	return dup(STDERR_FILENO);
}

static int run(UNUSED int program, int cpu, uint64_t order)
{
	started[cpu] = order == METER_START;
	return 0;
}

static int new_array(UNUSED const char *name, UNUSED unsigned value_size, UNUSED unsigned n_values)
{
	return dup(STDERR_FILENO);
}

static int map_set(UNUSED int map, uint32_t key, uint32_t value)
{
	installed[key] = value;
	return 0;
}

static int map_delete(int map, uint32_t key)
{
	return map_set(map, key, 0);
}

static const struct bpf_calls simulated_bpf = {prepare, load, NULL,      find,    find,
					       attach,  run,  new_array, map_set, map_delete};

static struct rig *rig;
static struct group_context context;
static struct meter *meter;
static struct shared_counters counters;
static enum reason reason;
static struct error error;

/* With no cgroups mounted the rig opens nothing, and only lends its plan. */
static void set_up(struct sim *sim)
{
	struct meter_part parts[4];
	struct meter_spec spec = {.parts = parts, .n_cpus = N_CPUS, .n_rows = 1};

	rig = rig_new(sim, "groups: [{name: c, scope: cgroup, cgroups: [/], events: [cycles, "
			   "instructions]}]");

	const struct plan *plan = collector_plan(rig->collector);
	context = (struct group_context){&sim->kernel, plan->host, plan->groups, NULL};
	for (const struct plan_part *part = plan->groups->parts;
	     spec.n_parts < plan->groups->n_parts; part++)
		parts[spec.n_parts++] = (struct meter_part){part->codes, part->n_members, false};
	sim->kernel.bpf = &simulated_bpf;
	ck_assert_int_eq(meter_new(&sim->kernel, &spec, NULL, &meter, NULL), 0);
	ck_assert_int_eq(shared_counters_init(&counters, &context, meter, N_CPUS), 0);
}

static void tear_down(void)
{
	shared_counters_release(&counters);
	meter_free(meter);
	rig_free(rig);
}

static int follow(const char *list)
{
	struct cpuset cpus;

	ck_assert_int_eq(cpuset_parse(list, &cpus), 0);
	return shared_counters_follow(&counters, &cpus, &reason, &error);
}

static const struct sim_event *counter(int cpu, size_t event)
{
	const uint32_t fd = installed[(size_t)cpu * counters.n_events + event];

	return fd ? rig->sim->events[fd] : NULL;
}

START_TEST(each_kind_of_core_opens_only_its_own_part)
{
	set_up(sim_new_hybrid());

	const size_t big = strcmp(context.group->parts[0].pmu, "cpu_core") == 0 ? 0 : 1;
	ck_assert_int_eq(follow("0-15"), 0);
	ck_assert_uint_eq(rig->sim->n_open, 16 * 3); /* two events and the clock */
	for (int cpu = 0; cpu < N_CPUS; cpu++) {
		const size_t own = cpu < 8 ? big : 1 - big;

		ck_assert(started[cpu]);
		ck_assert_int_eq(counter(cpu, 3 * own)->cpu, cpu);
		ck_assert_ptr_null(counter(cpu, 3 * (1 - own)));
	}

	ck_assert_int_eq(follow("8-15"), 0);
	ck_assert_uint_eq(rig->sim->n_open, 8 * 3);
	ck_assert(!started[0] && !counters.offered[big] && counters.offered[1 - big]);
	tear_down();
}
END_TEST

START_TEST(only_a_cpu_that_was_away_is_opened_again)
{
	set_up(sim_new_skylake("0-3"));
	ck_assert_int_eq(follow("0-3"), 0);

	const unsigned long n_opens = rig->sim->n_opens;
	sim_advance(rig->sim, NSEC_PER_SEC);
	sim_set_online(rig->sim, 2, false);
	sim_set_online(rig->sim, 2, true);
	ck_assert_int_eq(follow("0-3"), 0);
	ck_assert_uint_eq(rig->sim->n_opens, n_opens + 3);
	ck_assert(started[2] && !counter(2, 0)->frozen && !counter(2, 1)->frozen);
	tear_down();
}
END_TEST

static int refuse_instructions_on_one_cpu(UNUSED struct sim *sim, const struct sim_event *event)
{
	return event->cpu == 1 && sim_is_instructions(event) ? -EACCES : 0;
}

START_TEST(a_part_that_one_cpu_refuses_is_lacking_until_it_opens)
{
	set_up(sim_new_skylake("0-1"));
	rig->sim->refuse = refuse_instructions_on_one_cpu;
	ck_assert_int_eq(follow("0-1"), -EACCES);
	ck_assert_int_eq(reason, REASON_PERMISSION);
	ck_assert_contains(error.text, "instructions on CPU 1");
	ck_assert(counters.lacking[0].code < 0 && counters.lacking[0].cpu == 1);
	ck_assert_uint_eq(rig->sim->n_open, 3);

	rig->sim->refuse = NULL;
	ck_assert_int_eq(follow("0-1"), 0);
	ck_assert(counters.lacking[0].code == 0 && started[1]);
	tear_down();
}
END_TEST

START_TEST(more_events_than_the_program_takes_are_refused)
{
	static const struct event_code codes[METER_MAX_EVENTS];
	const struct meter_part parts[] = {{codes, METER_MAX_EVENTS, false}, {codes, 1, false}};
	const struct meter_spec spec = {.parts = parts, .n_parts = 2, .n_cpus = 1, .n_rows = 1};

	ck_assert_int_eq(meter_new(&(struct kernel){0}, &spec, NULL, &meter, &error), -E2BIG);
	ck_assert_contains(error.text, "split the group");
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("cgroup counters");
	TCase *tests = tcase_create("cgroup counters");

	tcase_add_test(tests, each_kind_of_core_opens_only_its_own_part);
	tcase_add_test(tests, only_a_cpu_that_was_away_is_opened_again);
	tcase_add_test(tests, a_part_that_one_cpu_refuses_is_lacking_until_it_opens);
	tcase_add_test(tests, more_events_than_the_program_takes_are_refused);
	suite_add_tcase(suite, tests);
	return suite;
}
