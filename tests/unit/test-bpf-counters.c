/* The BPF back end's counters on a simulated kernel. */
#include "daemon/collect/providers/bpf-meter.h"
#include "lib/kernel/bpf.h"
#include "tests/unit/support/rig.h"
#include "tests/unit/support/suite.h"

enum {
	N_CPUS = 16,
};

/* The program's map of counters; 0 where it has none. */
static uint32_t installed[N_CPUS * METER_MAX_MEMBERS];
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

static int map_set(UNUSED int map, const void *key, const void *value, UNUSED bool only_new)
{
	installed[*(const uint32_t *)key] = *(const uint32_t *)value;
	return 0;
}

static int map_delete(UNUSED int map, const void *key)
{
	installed[*(const uint32_t *)key] = 0;
	return 0;
}

static int map_zeros(UNUSED struct kernel *kernel, UNUSED int map, size_t size, void **ret)
{
	*ret = calloc(1, size);
	return 0;
}

static void unmap(UNUSED struct kernel *kernel, void *address, UNUSED size_t size)
{
	free(address);
}

static const struct bpf_calls simulated_bpf = {
	.prepare = prepare,
	.load = load,
	.find_map = find,
	.find_program = find,
	.attach = attach,
	.run = run,
	.new_array = new_array,
	.map_set = map_set,
	.map_delete = map_delete,
};

static struct rig *rig;
static struct sim *sim;
static struct plan *plan;
static struct shared_meter *shared;
static struct error error;

/* With no cgroups mounted the rig opens nothing. The two groups share one set of counters. */
static void set_up(struct sim *machine)
{
	sim = machine;
	sim->kernel.bpf = &simulated_bpf;
	sim->kernel.event_map = map_zeros;
	sim->kernel.event_unmap = unmap;
	rig = rig_new(sim,
		      "groups:\n"
		      "- {name: c, scope: cgroup, cgroups: [/], events: [cycles, instructions]}\n"
		      "- {name: d, scope: cgroup, cgroups: [/a], events: [cycles, instructions]}");
	plan = (struct plan *)collector_plan(rig->collector);
	shared = shared_meter_new(plan);
	ck_assert_int_eq(shared_meter_start(shared, &error), 0);
}

static void tear_down(void)
{
	shared_meter_release(shared);
	rig_free(rig);
}

static void follow(void)
{
	ck_assert_int_eq(shared_counters_follow(&shared->counters), 0);
}

static struct part_standing standing(size_t part, const char *list)
{
	struct cpuset cpus;

	ck_assert_int_eq(cpuset_parse(list, &cpus), 0);
	return shared_counters_standing(&shared->counters, part, &cpus);
}

static const struct sim_event *counter(int cpu, size_t event)
{
	const uint32_t fd = installed[(size_t)cpu * shared->counters.n_events + event];

	return fd ? sim->events[fd] : NULL;
}

START_TEST(each_kind_of_core_opens_only_its_own_part)
{
	set_up(sim_new_hybrid());

	const size_t big = strcmp(plan->groups->parts[0].pmu, "cpu_core") == 0 ? 0 : 1;
	follow();
	ck_assert_uint_eq(sim->n_open, 16 * 3); /* two events and the clock */
	for (int cpu = 0; cpu < N_CPUS; cpu++) {
		const size_t own = cpu < 8 ? big : 1 - big;

		ck_assert(started[cpu]);
		ck_assert_int_eq(counter(cpu, 3 * own)->cpu, cpu);
		ck_assert_ptr_null(counter(cpu, 3 * (1 - own)));
	}

	for (int cpu = 0; cpu < 8; cpu++)
		sim_set_online(sim, cpu, false);
	follow();
	ck_assert_uint_eq(sim->n_open, 8 * 3);
	ck_assert(!started[0] && !standing(big, "0-15").offered &&
		  standing(1 - big, "0-15").offered);
	tear_down();
}
END_TEST

START_TEST(only_a_cpu_that_was_away_is_opened_again)
{
	set_up(sim_new_skylake("0-3"));
	follow();

	const unsigned long n_opens = sim->n_opens;
	sim_advance(sim, NSEC_PER_SEC);
	sim_set_online(sim, 2, false);
	sim_set_online(sim, 2, true);
	follow();
	ck_assert_uint_eq(sim->n_opens, n_opens + 3);
	ck_assert(started[2] && !counter(2, 0)->frozen && !counter(2, 1)->frozen);
	tear_down();
}
END_TEST

static int refuse_instructions_on_one_cpu(UNUSED struct sim *machine, const struct sim_event *event)
{
	return event->cpu == 1 && sim_is_instructions(event) ? -EACCES : 0;
}

START_TEST(a_part_that_one_cpu_refuses_is_lacking_until_it_opens)
{
	set_up(sim_new_skylake("0-1"));
	sim->refuse = refuse_instructions_on_one_cpu;
	follow();

	const struct refusal lacking = standing(0, "0-1").lacking;
	ck_assert(lacking.code == -EACCES && lacking.cpu == 1);
	ck_assert_contains(plan->groups->parts[0].names[lacking.member], "instructions");
	ck_assert_int_eq(standing(0, "0").lacking.code, 0);
	ck_assert_uint_eq(sim->n_open, 3);

	sim->refuse = NULL;
	follow();
	ck_assert(standing(0, "0-1").lacking.code == 0 && started[1]);
	tear_down();
}
END_TEST

START_TEST(more_events_than_the_program_takes_are_refused)
{
	static const struct event_code codes[METER_MAX_MEMBERS];
	struct meter_part parts[] = {{.codes = codes, .n_members = METER_MAX_MEMBERS},
				     {.codes = codes, .n_members = 1}};
	struct meter *meter;
	const struct meter_spec spec = {.parts = parts, .n_parts = 2, .n_cpus = 1, .n_rows = 1};

	ck_assert_int_eq(meter_new(&(struct kernel){0}, &spec, NULL, &meter, &error), -E2BIG);
	ck_assert_contains(error.text, "more events than");
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("bpf counters");
	TCase *tests = tcase_create("bpf counters");

	tcase_add_test(tests, each_kind_of_core_opens_only_its_own_part);
	tcase_add_test(tests, only_a_cpu_that_was_away_is_opened_again);
	tcase_add_test(tests, a_part_that_one_cpu_refuses_is_lacking_until_it_opens);
	tcase_add_test(tests, more_events_than_the_program_takes_are_refused);
	suite_add_tcase(suite, tests);
	return suite;
}
