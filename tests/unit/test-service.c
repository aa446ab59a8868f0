#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>

#include "daemon/service/listeners.h"
#include "daemon/service/process.h"
#include "daemon/service/workers.h"
#include "tests/unit/support/suite.h"

enum {
	N_JOBS = 1000,
};

struct task {
	struct job job;
	sem_t *gate;           /* if set, the work waits for it */
	struct task *follower; /* if set, done() submits it */
	pthread_t worker;
	unsigned rank; /* 1 for the first to be done */
};

static sd_event *loop;
static struct executor *executor;
static pthread_t loop_thread;
static unsigned n_done;

static void work(struct job *job)
{
	struct task *task = CONTAINER_OF(job, struct task, job);

	if (task->gate)
		sem_wait(task->gate);
	task->worker = pthread_self();
}

static void submit(struct task *task, enum worker_role role);

static void done(struct job *job)
{
	struct task *task = CONTAINER_OF(job, struct task, job);

	ck_assert(pthread_equal(pthread_self(), loop_thread));
	ck_assert(!pthread_equal(task->worker, loop_thread));
	task->rank = ++n_done;
	if (task->follower)
		submit(task->follower, WORKER_CLOSE);
}

static void submit(struct task *task, enum worker_role role)
{
	task->job = (struct job){.work = work, .done = done};
	executor->submit(executor, role, &task->job);
}

static void run_until_done(const struct task *task)
{
	while (task->rank == 0)
		ck_assert_int_ge(sd_event_run(loop, UINT64_MAX), 0);
}

static void setup(void)
{
	loop_thread = pthread_self();
	n_done = 0;
	ck_assert_int_ge(sd_event_new(&loop), 0);
	ck_assert_int_eq(workers_new(loop, &executor), 0);
}

static void teardown(void)
{
	workers_free(executor);
	sd_event_unref(loop);
}

static long count_entries(const char *path)
{
	DIR *directory = opendir(path);
	long count = 0;

	ck_assert_ptr_nonnull(directory);
	for (const struct dirent *entry = readdir(directory); entry; entry = readdir(directory))
		count += entry->d_name[0] != '.';
	closedir(directory);
	return count;
}

START_TEST(a_workers_jobs_are_done_in_order_on_the_loop)
{
	static struct task tasks[N_JOBS];

	for (size_t i = 0; i < N_JOBS; i++)
		submit(&tasks[i], WORKER_LOAD);
	ck_assert_uint_eq(n_done, 0);
	run_until_done(&tasks[N_JOBS - 1]);
	for (size_t i = 0; i < N_JOBS; i++)
		ck_assert_uint_eq(tasks[i].rank, i + 1);
}
END_TEST

START_TEST(a_slow_close_does_not_hold_up_an_open)
{
	sem_t gate;
	struct task closing = {.gate = &gate};
	struct task opening = {0};

	sem_init(&gate, 0, 0);
	submit(&closing, WORKER_CLOSE);
	submit(&opening, WORKER_LOAD);
	run_until_done(&opening);
	ck_assert_uint_eq(closing.rank, 0);
	sem_post(&gate);
	run_until_done(&closing);
}
END_TEST

START_TEST(draining_includes_the_jobs_that_done_submits)
{
	struct task second = {0};
	struct task first = {.follower = &second};

	submit(&first, WORKER_LOAD);
	executor->drain(executor);
	ck_assert_uint_eq(second.rank, 2);
}
END_TEST

START_TEST(a_worker_has_no_thread_until_its_first_job)
{
	const long before = count_entries("/proc/self/task");
	struct task task = {0};

	submit(&task, WORKER_LOAD);
	run_until_done(&task);
	ck_assert_int_eq(count_entries("/proc/self/task"), before + 1);
}
END_TEST

START_TEST(descriptors_are_counted_across_gaps_without_the_kernels_help)
{
	const long before = process_count_descriptors(1000);
	CLEANUP(closep) const int low = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 255);
	CLEANUP(closep) const int next = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 256);
	CLEANUP(closep) const int high = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 999);

	ck_assert(low == 255 && next == 256 && high == 999);
	ck_assert_int_eq(process_count_descriptors(1000), before + 3);
	ck_assert_int_eq(process_count_descriptors(999), before + 2);
}
END_TEST

START_TEST(process_metrics_are_gathered_at_most_every_five_seconds)
{
	struct store store;

	store_init(&store);

	struct process_metrics *metrics = process_metrics_new(&store, 1024);
	const struct series *open_fds = metrics->series[PROCESS_OPEN_FDS];
	ck_assert(!open_fds->present);
	process_metrics_refresh(metrics, 0);

	const double first = open_fds->value;
	CLEANUP(closep) UNUSED const int another = dup(STDOUT_FILENO);
	process_metrics_refresh(metrics, 4 * NSEC_PER_SEC);
	ck_assert_double_eq(open_fds->value, first);
	process_metrics_refresh(metrics, 5 * NSEC_PER_SEC);
	ck_assert_double_eq(open_fds->value, first + 1);
	process_metrics_free(metrics);
	store_release(&store);
}
END_TEST

START_TEST(an_address_that_is_listed_twice_is_bound_once)
{
	struct listen_address addresses[2];
	struct listeners set;

	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++)
		ck_assert_int_eq(listen_address_parse("127.0.0.1:0", &addresses[i], NULL), 0);
	ck_assert_int_eq(listeners_bind(&(struct listeners){0}, addresses, 2, &set, NULL), 0);
	ck_assert_uint_eq(set.count, 1);
	listeners_release(&set, NULL);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("service");
	TCase *workers = tcase_create("workers");
	TCase *others = tcase_create("others");

	tcase_add_checked_fixture(workers, setup, teardown);
	tcase_add_test(workers, a_workers_jobs_are_done_in_order_on_the_loop);
	tcase_add_test(workers, a_slow_close_does_not_hold_up_an_open);
	tcase_add_test(workers, draining_includes_the_jobs_that_done_submits);
	tcase_add_test(workers, a_worker_has_no_thread_until_its_first_job);
	suite_add_tcase(suite, workers);
	tcase_add_test(others, descriptors_are_counted_across_gaps_without_the_kernels_help);
	tcase_add_test(others, process_metrics_are_gathered_at_most_every_five_seconds);
	tcase_add_test(others, an_address_that_is_listed_twice_is_bound_once);
	suite_add_tcase(suite, others);
	return suite;
}
