#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "daemon/loop/loop.h"
#include "tests/unit/support/suite.h"

static struct loop *loop;
static sd_event_source *timer;
static unsigned n_timers, n_handled, n_shortcuts;

static int on_timer(UNUSED sd_event_source *source, UNUSED uint64_t time, UNUSED void *data)
{
	n_timers++;
	return 0;
}

static int on_io(UNUSED sd_event_source *source, UNUSED int fd, UNUSED uint32_t events,
		 UNUSED void *data)
{
	n_handled++;
	return 0;
}

static void count_shortcut(UNUSED void *data)
{
	n_shortcuts++;
}

static void set_timer_once(void *data)
{
	eventfd_t count;

	eventfd_read(*(int *)data, &count);
	sd_event_source_set_time(timer, 0);
	loop_timers_changed(loop);
}

static void set_up(void)
{
	n_timers = n_handled = n_shortcuts = 0;
	ck_assert_int_eq(loop_new(&loop), 0);
	ck_assert_int_ge(sd_event_add_time(loop_events(loop), &timer, CLOCK_MONOTONIC, UINT64_MAX,
					   1, on_timer, NULL),
			 0);
}

static void tear_down(void)
{
	sd_event_source_unref(timer);
	loop_free(loop);
}

START_TEST(a_timeout_or_a_shortcut_costs_no_turn_of_sd_event)
{
	CLEANUP(closep) const int fd = eventfd(0, 0);
	struct shortcut shortcut = {count_shortcut, NULL};
	uint64_t turns;

	ck_assert_int_eq(loop_add_shortcut(loop, fd, &shortcut), 0);
	for (int i = 0; i < 3; i++)
		ck_assert_int_eq(loop_run(loop, 1), 0);
	eventfd_write(fd, 1);
	for (int i = 0; i < 3; i++)
		ck_assert_int_eq(loop_run(loop, UINT64_MAX), 1);
	ck_assert_uint_eq(n_shortcuts, 3);
	sd_event_get_iteration(loop_events(loop), &turns);
	ck_assert_uint_eq(turns, 1);
}
END_TEST

START_TEST(a_timer_that_a_shortcut_sets_goes_off)
{
	CLEANUP(closep) int fd = eventfd(1, 0);
	struct shortcut shortcut = {set_timer_once, &fd};

	ck_assert_int_eq(loop_add_shortcut(loop, fd, &shortcut), 0);
	ck_assert_int_eq(loop_run(loop, UINT64_MAX), 1);
	ck_assert_uint_eq(n_timers, 0);
	ck_assert_int_eq(loop_run(loop, 5 * USEC_PER_SEC), 1);
	ck_assert_uint_eq(n_timers, 1);
}
END_TEST

START_TEST(busy_sources_and_a_busy_shortcut_starve_none)
{
	CLEANUP(closep) const int first = eventfd(1, 0);
	CLEANUP(closep) const int second = eventfd(1, 0);
	CLEANUP(closep) const int third = eventfd(1, 0);
	struct shortcut shortcut = {count_shortcut, NULL};

	ck_assert_int_ge(sd_event_add_io(loop_events(loop), NULL, first, EPOLLIN, on_io, NULL), 0);
	ck_assert_int_ge(sd_event_add_io(loop_events(loop), NULL, second, EPOLLIN, on_io, NULL), 0);
	ck_assert_int_eq(loop_add_shortcut(loop, third, &shortcut), 0);
	sd_event_source_set_time(timer, 0);
	for (int i = 0; i < 10; i++)
		ck_assert_int_eq(loop_run(loop, UINT64_MAX), 2);
	ck_assert_uint_eq(n_shortcuts, 10);
	ck_assert_uint_eq(n_handled, 9);
	ck_assert_uint_eq(n_timers, 1);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("loop");
	TCase *tests = tcase_create("loop");

	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, a_timeout_or_a_shortcut_costs_no_turn_of_sd_event);
	tcase_add_test(tests, a_timer_that_a_shortcut_sets_goes_off);
	tcase_add_test(tests, busy_sources_and_a_busy_shortcut_starve_none);
	suite_add_tcase(suite, tests);
	return suite;
}
