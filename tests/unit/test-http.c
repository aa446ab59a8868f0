/* The server and its clients take turns on one thread, with limits small enough to reach. */

#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>

#include "daemon/http/http.h"
#include "daemon/http/server.h"
#include "daemon/metrics/series.h"
#include "tests/unit/support/suite.h"

#define GET_METRICS "GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n"
#define SHORT_TIME (300 * USEC_PER_MSEC)

/* Runs the loop until the condition holds. Check's own timeout ends a hang. */
#define RUN_UNTIL(condition) \
	while (!(condition)) \
	run_loop()

static const struct family_spec readings_spec = {
	.name = "readings", .help = "Readings.", .type = FAMILY_COUNTER};

static sd_event *loop;
static struct http *http;
static struct store store;
static struct snapshot snapshot;
static struct series *readings, *ballast;
static bool reading_is_slow;
static unsigned n_questions;
static int listener;
static struct buffer reply;
static unsigned long dispatches;

static void run_loop(void)
{
	const int r = sd_event_run(loop, 2 * USEC_PER_MSEC);

	if (r < 0)
		ck_abort_msg("the loop failed with %d", r);
	dispatches += r > 0;
}

static void finish_reading(void)
{
	series_set(readings, readings->value + 1);
	ck_assert_int_eq(snapshot_take(&snapshot, &store), 0);
	http_answered(http, SUBJECT_METRICS);
}

static void ask_backend(UNUSED void *data, enum subject subject)
{
	n_questions++;
	if (subject != SUBJECT_METRICS)
		http_answered(http, subject);
	else if (!reading_is_slow)
		finish_reading();
}

static const struct snapshot *last_metrics(UNUSED void *data)
{
	return &snapshot;
}

static int new_listener(void)
{
	const struct sockaddr_in address = {.sin_family = AF_INET,
					    .sin_addr = {htonl(INADDR_LOOPBACK)}};
	const int fd = socket(AF_INET, SOCK_STREAM, 0);

	ck_assert_int_eq(bind(fd, (const struct sockaddr *)&address, sizeof(address)), 0);
	ck_assert_int_eq(listen(fd, 512), 0);
	return fd;
}

static void serve(int socket)
{
	struct http_change *change;

	ck_assert_int_eq(http_prepare(http, &socket, 1, NULL, &change, NULL), 0);
	http_commit(http, change);
	listener = socket;
}

static void set_up(void)
{
	store_init(&store);
	readings = series_hold(&store, &readings_spec, "");
	ck_assert_int_ge(sd_event_new(&loop), 0);
	ck_assert_int_eq(
		http_new(loop, &(struct http_backend){.ask = ask_backend, .metrics = last_metrics},
			 &http),
		0);
	serve(new_listener());
}

static void tear_down(void)
{
	http_free(http);
	sd_event_unref(loop);
	series_release(readings);
	series_release(ballast);
	snapshot_release(&snapshot);
	store_release(&store);
	buffer_release(&reply);
}

/* Makes a reply too large for the sockets to hold. */
static void add_ballast(void)
{
	CLEANUP(buffer_release) struct buffer labels = {0};

	buffer_printf(&labels, "ballast" LABEL_END "%2000000d" LABEL_END, 0);
	ballast = series_hold(&store, &readings_spec, buffer_text(&labels));
	series_set(ballast, 1);
}

static void put(int fd, const char *text)
{
	ck_assert_int_eq(send(fd, text, strlen(text), MSG_NOSIGNAL), strlen(text));
}

static int connect_socket(int fd, const char *text)
{
	struct sockaddr_in address;
	socklen_t length = sizeof(address);

	ck_assert_int_eq(getsockname(listener, (struct sockaddr *)&address, &length), 0);
	ck_assert_int_eq(connect(fd, (struct sockaddr *)&address, length), 0);
	put(fd, text);
	return fd;
}

static int ask(const char *text)
{
	return connect_socket(socket(AF_INET, SOCK_STREAM, 0), text);
}

static bool is_closed(int fd)
{
	return poll(&(struct pollfd){.fd = fd, .events = POLLRDHUP}, 1, 0) > 0;
}

static bool reply_is_complete(bool has_body)
{
	const char *text = buffer_text(&reply);
	const char *end = strstr(text, "\r\n\r\n"), *length = strstr(text, "Content-Length: ");

	return end && length && (!has_body || strlen(end + 4) == strtoul(length + 16, NULL, 10));
}

static const char *receive(int fd, bool has_body)
{
	buffer_clear(&reply);
	while (!reply_is_complete(has_body)) {
		const ssize_t got =
			recv(fd, buffer_reserve(&reply, 1 << 20), 1 << 20, MSG_DONTWAIT);

		if (got > 0)
			reply.length += (size_t)got;
		else if (got < 0 && errno == EAGAIN)
			run_loop();
		else
			ck_abort_msg("the connection ended after %zu bytes", reply.length);
	}
	return buffer_text(&reply);
}

static const char *answer(int fd)
{
	return receive(fd, true);
}

static size_t clients_in(enum client_state state)
{
	const struct client *client;
	size_t count = 0;

	TAILQ_FOREACH (client, &http->clients, link)
		count += client->state == state;
	return count;
}

START_TEST(each_scrape_of_a_kept_connection_is_a_fresh_reading)
{
	const int fd = ask(GET_METRICS);

	ck_assert_contains(answer(fd), "\nreadings_total 1\n");
	ck_assert_contains(reply.data, "Content-Type: text/plain; version=0.0.4");
	put(fd, GET_METRICS);
	ck_assert_contains(answer(fd), "\nreadings_total 2\n");
}
END_TEST

/* As in Debian 11. It answers HTTP/1.0 in kind, and does not tell how long the headers are. */
static bool is_old_library(void)
{
	return strverscmp(MHD_get_version(), "0.9.74") < 0;
}

START_TEST(replies_of_one_length_each_have_their_own_headers)
{
	const int fd = ask(GET_METRICS);

	answer(fd);
	put(fd, "HEAD /metrics HTTP/1.1\r\nHost: x\r\n\r\n");
	ck_assert_str_eq(strstr(receive(fd, false), "\r\n\r\n"), "\r\n\r\n");
	ck_assert_contains(answer(ask("GET /metrics HTTP/1.0\r\n\r\n")),
			   is_old_library() ? "HTTP/1.0 200" : "Connection: close\r\n");
	put(fd, GET_METRICS);
	ck_assert_contains(answer(fd), "\nreadings_total 4\n");
	ck_assert_ptr_null(strstr(reply.data, "Connection: close"));
}
END_TEST

START_TEST(head_gives_the_length_and_no_body)
{
	const int fd = ask("HEAD /-/ready HTTP/1.1\r\nHost: x\r\n\r\n");

	ck_assert_contains(receive(fd, false), "Content-Length: 15\r\n");
	ck_assert_str_eq(strstr(reply.data, "\r\n\r\n"), "\r\n\r\n");
	put(fd, GET_METRICS);
	ck_assert_mem_eq(answer(fd), "HTTP/1.1 200", 12);
}
END_TEST

START_TEST(other_methods_and_paths_are_refused)
{
	ck_assert_contains(answer(ask("POST /metrics HTTP/1.1\r\nHost: x\r\n\r\n")), " 405 ");
	ck_assert_contains(reply.data, "Allow: GET, HEAD\r\n");
	ck_assert_contains(answer(ask("GET /metric HTTP/1.1\r\nHost: x\r\n\r\n")), " 404 ");
	ck_assert_contains(answer(ask("GET /metrics?a=b HTTP/1.0\r\n\r\n")), " 200 ");
}
END_TEST

static const char *answer_to_headers_of(int size)
{
	CLEANUP(buffer_release) struct buffer request = {0};

	buffer_puts(&request, "GET /metrics HTTP/1.1\r\nHost: x\r\nPad: ");
	buffer_printf(&request, "%0*d\r\n\r\n", size - (int)request.length - 4, 0);
	return answer(ask(buffer_text(&request)));
}

START_TEST(headers_may_have_16_kib)
{
	ck_assert_contains(answer_to_headers_of(16384), " 200 ");
	ck_assert_contains(answer_to_headers_of(16385), is_old_library() ? " 200 " : " 431 ");
}
END_TEST

START_TEST(scrapes_wait_for_a_slow_reading_and_others_do_not)
{
	reading_is_slow = true;
	const int fd = ask(GET_METRICS);

	RUN_UNTIL(clients_in(CLIENT_AWAITS_ANSWER) == 1);
	ck_assert_contains(answer(ask("GET /-/healthy HTTP/1.1\r\nHost: x\r\n\r\n")), " 200 ");
	finish_reading();
	ck_assert_contains(answer(fd), "\nreadings_total 1\n");
}
END_TEST

START_TEST(scrapes_that_come_after_a_question_share_the_next_answer)
{
	reading_is_slow = true;
	const int early = ask(GET_METRICS);

	RUN_UNTIL(clients_in(CLIENT_AWAITS_ANSWER) == 1);

	const int late = ask(GET_METRICS), later = ask(GET_METRICS);
	RUN_UNTIL(clients_in(CLIENT_AWAITS_ANSWER) == 3);
	ck_assert_uint_eq(n_questions, 1);
	finish_reading();
	ck_assert_contains(answer(early), "\nreadings_total 1\n");
	RUN_UNTIL(n_questions == 2);
	finish_reading();
	ck_assert_contains(answer(late), "\nreadings_total 2\n");
	ck_assert_contains(answer(later), "\nreadings_total 2\n");
	ck_assert_uint_eq(n_questions, 2);
}
END_TEST

START_TEST(stopping_with_a_scrape_waiting_is_clean)
{
	reading_is_slow = true;
	const int fd = ask(GET_METRICS);

	RUN_UNTIL(clients_in(CLIENT_AWAITS_ANSWER) == 1);
	http_free(STEAL(http));
	ck_assert_int_le(recv(fd, &(char){0}, 1, 0), 0);
}
END_TEST

START_TEST(a_request_that_takes_too_long_loses_its_connection)
{
	http->limits.request_time = SHORT_TIME;
	add_ballast();

	const int silent = ask(""), stalled = ask("GET /metrics HTTP/1.1\r\n"),
		  deaf = ask(GET_METRICS);
	RUN_UNTIL(is_closed(silent) && is_closed(stalled) && is_closed(deaf));
	reading_is_slow = true;

	const int waiting = ask(GET_METRICS);
	RUN_UNTIL(is_closed(waiting) && TAILQ_EMPTY(&http->clients));
	ck_assert_uint_eq(http->bodies.n_held, 0);
}
END_TEST

START_TEST(trickling_gains_no_time_on_a_kept_connection)
{
	const int trickler = ask(GET_METRICS), idle = ask(GET_METRICS);
	size_t sent = 0;

	answer(trickler);
	answer(idle);
	http->limits.request_time = SHORT_TIME;
	for (; !is_closed(trickler); sent++) {
		send(trickler, "G", 1, MSG_NOSIGNAL);
		usleep(5000);
		run_loop();
	}
	ck_assert_uint_lt(sent, MAX_HEADER_BYTES);
	ck_assert(!is_closed(idle));
}
END_TEST

START_TEST(an_idle_connection_is_closed_in_the_end)
{
	http->limits.idle_time = SHORT_TIME;

	const int fd = ask(GET_METRICS);
	ck_assert_contains(answer(fd), " 200 ");
	RUN_UNTIL(is_closed(fd));
}
END_TEST

START_TEST(a_scrape_gets_in_past_a_full_house)
{
	static const char *const squatters[] = {"", "GET /met", GET_METRICS};
	const int oldest = ask("");

	for (size_t i = 0; i < 300; i++)
		ask(squatters[i % ARRAY_SIZE(squatters)]);
	ck_assert_contains(answer(ask(GET_METRICS)), " 200 ");
	ck_assert_uint_eq(http->n_clients, 256);
	RUN_UNTIL(is_closed(oldest));
}
END_TEST

START_TEST(clients_that_never_read_hold_a_bounded_number_of_replies)
{
	http->limits.reply_bytes = 5000000;
	add_ballast();
	for (size_t i = 1; i <= 20; i++) {
		ask(GET_METRICS);
		RUN_UNTIL(clients_in(CLIENT_RECEIVING) + clients_in(CLIENT_AWAITS_ROOM) >=
			  MIN(i, 4));
		run_loop();
		ck_assert_uint_le(http->bodies.n_held, 3);
	}
	ck_assert_contains(answer(ask(GET_METRICS)), " 200 ");
	ck_assert_uint_le(http->bodies.n_held, 3);
}
END_TEST

START_TEST(a_flood_of_requests_takes_turns_with_other_clients)
{
	CLEANUP(buffer_release) struct buffer flood = {0};

	for (size_t i = 0; i < 500; i++)
		buffer_puts(&flood, GET_METRICS);
	ask(buffer_text(&flood));
	RUN_UNTIL(readings->value > 3);
	ck_assert_contains(answer(ask(GET_METRICS)), " 200 ");
	ck_assert_double_lt(readings->value, 100);
}
END_TEST

START_TEST(a_change_of_socket_fails_no_scrape)
{
	const int old_socket = listener, kept = ask(GET_METRICS);

	answer(kept);

	const int begun = ask("GET /metrics HTTP/1.1\r\n");
	RUN_UNTIL(clients_in(CLIENT_ASKING) == 1);

	const int queued = ask(GET_METRICS);
	RUN_UNTIL(poll(&(struct pollfd){.fd = old_socket, .events = POLLIN}, 1, 1000) > 0);
	serve(new_listener());
	close(old_socket);
	put(begun, "Host: x\r\n\r\n");
	put(kept, GET_METRICS);
	for (size_t i = 0; i < 3; i++) {
		ck_assert_contains(answer(((int[]){kept, begun, queued})[i]), " 200 ");
		ck_assert_contains(reply.data, "Connection: close\r\n");
	}
	ck_assert_contains(answer(ask(GET_METRICS)), " 200 ");
	ck_assert_ptr_null(strstr(reply.data, "Connection: close"));
}
END_TEST

START_TEST(a_reload_or_a_discarded_change_keeps_connections)
{
	const int fd = ask(GET_METRICS), other = new_listener();
	struct http_change *change;

	answer(fd);
	ck_assert_int_eq(http_prepare(http, &other, 1, NULL, &change, NULL), 0);
	http_discard(change);
	serve(listener);
	put(fd, GET_METRICS);
	ck_assert_ptr_null(strstr(answer(fd), "Connection: close"));
	ck_assert_contains(answer(ask(GET_METRICS)), " 200 ");
}
END_TEST

static void limit_descriptors(rlim_t most)
{
	struct rlimit limit;

	ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
	if (limit.rlim_max < most)
		test_skip("the hard limit on descriptors is too low");
	limit.rlim_cur = most;
	ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

START_TEST(descriptors_above_1024_are_served)
{
	limit_descriptors(1200);
	while (dup(listener) < 1100)
		continue;
	ck_assert_contains(answer(ask(GET_METRICS)), " 200 ");
}
END_TEST

START_TEST(running_out_of_descriptors_neither_spins_nor_lasts)
{
	const int first = socket(AF_INET, SOCK_STREAM, 0), second = socket(AF_INET, SOCK_STREAM, 0);

	http->limits.reply_grace = 60 * USEC_PER_SEC;
	RUN_UNTIL(http->spare_fd >= 0);
	limit_descriptors(64);
	while (dup(listener) >= 0)
		continue;
	ck_assert_contains(answer(connect_socket(first, GET_METRICS)), " 200 ");

	const uint64_t start = http->now, next_log = http->accept_log.next;
	dispatches = 0;
	connect_socket(second, GET_METRICS);
	RUN_UNTIL(http->accept_log.held_back >= 4);
	ck_assert_uint_ge(http->now - start, 300 * USEC_PER_MSEC);
	ck_assert_uint_le(dispatches, 20);
	ck_assert_uint_eq(http->accept_log.next, next_log);

	limit_descriptors(128);
	ck_assert_contains(answer(second), " 200 ");
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("http");
	TCase *tests = tcase_create("http");

	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_set_timeout(tests, 60);
	tcase_add_test(tests, each_scrape_of_a_kept_connection_is_a_fresh_reading);
	tcase_add_test(tests, replies_of_one_length_each_have_their_own_headers);
	tcase_add_test(tests, head_gives_the_length_and_no_body);
	tcase_add_test(tests, other_methods_and_paths_are_refused);
	tcase_add_test(tests, headers_may_have_16_kib);
	tcase_add_test(tests, scrapes_wait_for_a_slow_reading_and_others_do_not);
	tcase_add_test(tests, scrapes_that_come_after_a_question_share_the_next_answer);
	tcase_add_test(tests, stopping_with_a_scrape_waiting_is_clean);
	tcase_add_test(tests, a_request_that_takes_too_long_loses_its_connection);
	tcase_add_test(tests, trickling_gains_no_time_on_a_kept_connection);
	tcase_add_test(tests, an_idle_connection_is_closed_in_the_end);
	tcase_add_test(tests, a_scrape_gets_in_past_a_full_house);
	tcase_add_test(tests, clients_that_never_read_hold_a_bounded_number_of_replies);
	tcase_add_test(tests, a_flood_of_requests_takes_turns_with_other_clients);
	tcase_add_test(tests, a_change_of_socket_fails_no_scrape);
	tcase_add_test(tests, a_reload_or_a_discarded_change_keeps_connections);
	tcase_add_test(tests, descriptors_above_1024_are_served);
	tcase_add_test(tests, running_out_of_descriptors_neither_spins_nor_lasts);
	suite_add_tcase(suite, tests);
	return suite;
}
