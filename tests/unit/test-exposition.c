#include <float.h>
#include <libdeflate.h>
#include <math.h>
#include <stdio.h>

#include "daemon/format/number.h"
#include "daemon/http/accept.h"
#include "tests/unit/support/scraper.h"
#include "tests/unit/support/spelled-labels.h"
#include "tests/unit/support/suite.h"

/* By their places in `formats`. */
enum {
	FORMAT_TEXT,
	FORMAT_OPENMETRICS,
};

static const double bounds[] = {0.1, 1};
static const struct family_spec clock_spec = {
	.name = "clock_seconds",
	.help = "A \"quote\", a \\ and a\nbreak.",
	.type = FAMILY_COUNTER,
	.unit = "seconds",
	.nanoseconds = true,
};
static const struct family_spec ipc_spec = {.name = "ipc", .help = "IPC.", .type = FAMILY_GAUGE};
static const struct family_spec build_spec = {
	.name = "build", .help = "Build.", .type = FAMILY_INFO, .steady = true};
static const struct family_spec spread_spec = {.name = "spread",
					       .help = "Spread.",
					       .type = FAMILY_HISTOGRAM,
					       .bounds = bounds,
					       .n_bounds = ARRAY_SIZE(bounds)};

static struct store store;
static struct scraper scraper;
static struct buffer text;
static struct series *held[5000];
static size_t n_held;

static void set_up(void)
{
	store_init(&store);
}

static void tear_down(void)
{
	while (n_held > 0)
		series_release(held[--n_held]);
	store_release(&store);
	ck_assert_uint_eq(scraper.pool.bytes_held, 0);
	scraper_release(&scraper);
	buffer_release(&text);
}

static struct series *hold(const struct family_spec *spec, const char *labels)
{
	held[n_held] = series_hold(&store, spec, spelled_labels(labels));
	ck_assert_ptr_nonnull(held[n_held]);
	return held[n_held++];
}

static const char *render(size_t format)
{
	CLEANUP(snapshot_release) struct snapshot snapshot = {0};

	ck_assert_int_eq(snapshot_take(&snapshot, &store), 0);
	buffer_clear(&text);
	format_append(formats[format], &snapshot, &text);
	return buffer_text(&text);
}

static void add_one_of_each_type(void)
{
	struct series *spread = hold(&spread_spec, "cpu=\"0\"");

	series_set(hold(&build_spec, "version=\"1\""), 1);
	series_set(hold(&clock_spec, "cpu=\"0\""), 1500000001);
	series_set(hold(&ipc_spec, ""), 0.5);
	series_observe(spread, 0.1);
	series_observe(spread, 0.4);
	series_observe(spread, 7);
}

static const char *spelled(char *(*put)(char *, double), double value)
{
	static char out[NUMBER_MAX];

	*put(out, value) = '\0';
	return out;
}

START_TEST(numbers_are_spelled_plainly)
{
	static const struct {
		double value;
		const char *text;
	} cases[] = {
		{0, "0"},
		{9, "9"},
		{10, "10"},
		{-3, "-3"},
		{0.1, "0.1"},
		{-0.25, "-0.25"},
		{1.0 / 3, "0.333333333333333"},
		{0.000123, "0.000123"},
		{1.5e-9, "1.5e-09"},
		{1 - DBL_EPSILON, "1"},
		{1798200000.25, "1798200000.25"},
		{0x1p53 - 1, "9007199254740991"},
		{0x1p62, "4611686018427387904"},
		{0x1p64, "1.8446744073709552e+19"},
		{-DBL_MAX, "-1.7976931348623157e+308"},
		{INFINITY, "+Inf"},
		{-INFINITY, "-Inf"},
		{NAN, "NaN"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		ck_assert_str_eq(spelled(number_put, cases[i].value), cases[i].text);
	ck_assert_str_eq(spelled(number_put_seconds, 1), "0.000000001");
	ck_assert_str_eq(spelled(number_put_seconds, 2e9), "2");
	ck_assert_str_eq(spelled(number_put_seconds, 2.5e9), "2.500000000");
	ck_assert_str_eq(spelled(number_put_seconds, 0x1p53 - 1), "9007199.254740991");
}
END_TEST

START_TEST(integers_agree_with_printf)
{
	uint64_t seed = 1;

	for (unsigned i = 0; i < 20000; i++) {
		const uint64_t value = i ? test_random(&seed) >> i % 64 : UINT64_MAX;
		char ours[NUMBER_MAX], theirs[NUMBER_MAX];

		*number_put_integer(ours, value) = '\0';
		snprintf(theirs, sizeof(theirs), "%llu", (unsigned long long)value);
		if (strcmp(ours, theirs) != 0)
			ck_abort_msg("%s is not %s", ours, theirs);
	}
}
END_TEST

static void check_rising_through(double value)
{
	double plain = 0, seconds = 0;

	for (int step = 0; step < 20; step++)
		value = nextafter(value, 0);
	for (int step = 0; step < 40; step++) {
		const double next_plain = strtod(spelled(number_put, value), NULL);
		const double next_seconds = strtod(spelled(number_put_seconds, value), NULL);

		if (next_plain < plain || fabs(next_plain - value) > value * 1e-14 ||
		    next_seconds < seconds ||
		    fabs(next_seconds * 1e9 - value) > 0.51 + value * 1e-14)
			ck_abort_msg("%.17g reads as %.17g and %.17g s", value, next_plain,
				     next_seconds);
		plain = next_plain;
		seconds = next_seconds;
		value = nextafter(value, INFINITY);
	}
}

START_TEST(a_rising_total_never_reads_as_falling)
{
	uint64_t seed = 2;

	for (int exponent = -30; exponent <= 70; exponent++) {
		check_rising_through(ldexp(1, exponent));
		check_rising_through(pow(10, floor(exponent / 3.0)));
		for (int i = 0; i < 10; i++)
			check_rising_through(
				ldexp((double)(test_random(&seed) | 1), exponent - 64));
	}
}
END_TEST

START_TEST(text_format_names_families_in_full)
{
	add_one_of_each_type();
	ck_assert_str_eq(render(FORMAT_TEXT),
			 "# HELP spread Spread.\n"
			 "# TYPE spread histogram\n"
			 "spread_bucket{cpu=\"0\",le=\"0.1\"} 1\n"
			 "spread_bucket{cpu=\"0\",le=\"1\"} 2\n"
			 "spread_bucket{cpu=\"0\",le=\"+Inf\"} 3\n"
			 "spread_sum{cpu=\"0\"} 7.5\n"
			 "spread_count{cpu=\"0\"} 3\n"
			 "# HELP clock_seconds_total A \"quote\", a \\\\ and a\\nbreak.\n"
			 "# TYPE clock_seconds_total counter\n"
			 "clock_seconds_total{cpu=\"0\"} 1.500000001\n"
			 "# HELP ipc IPC.\n"
			 "# TYPE ipc gauge\n"
			 "ipc 0.5\n"
			 "# HELP build_info Build.\n"
			 "# TYPE build_info gauge\n"
			 "build_info{version=\"1\"} 1\n");
}
END_TEST

START_TEST(openmetrics_names_families_without_suffix)
{
	add_one_of_each_type();
	ck_assert_str_eq(render(FORMAT_OPENMETRICS),
			 "# HELP spread Spread.\n"
			 "# TYPE spread histogram\n"
			 "spread_bucket{cpu=\"0\",le=\"0.1\"} 1\n"
			 "spread_bucket{cpu=\"0\",le=\"1.0\"} 2\n"
			 "spread_bucket{cpu=\"0\",le=\"+Inf\"} 3\n"
			 "spread_sum{cpu=\"0\"} 7.5\n"
			 "spread_count{cpu=\"0\"} 3\n"
			 "# HELP clock_seconds A \\\"quote\\\", a \\\\ and a\\nbreak.\n"
			 "# TYPE clock_seconds counter\n"
			 "# UNIT clock_seconds seconds\n"
			 "clock_seconds_total{cpu=\"0\"} 1.500000001\n"
			 "# HELP ipc IPC.\n"
			 "# TYPE ipc gauge\n"
			 "ipc 0.5\n"
			 "# HELP build Build.\n"
			 "# TYPE build info\n"
			 "build_info{version=\"1\"} 1\n"
			 "# EOF\n");
}
END_TEST

START_TEST(openmetrics_has_no_negative_sum)
{
	series_observe(hold(&spread_spec, ""), -2);
	ck_assert_contains(render(FORMAT_TEXT), "spread_sum -2\nspread_count 1\n");
	ck_assert_contains(render(FORMAT_OPENMETRICS), "spread_bucket{le=\"+Inf\"} 1\n# EOF\n");
}
END_TEST

START_TEST(absent_series_and_their_families_are_left_out)
{
	struct series *gone = series_hold(&store, &ipc_spec, spelled_labels("cpu=\"0\""));
	struct series *shown = hold(&ipc_spec, "cpu=\"1\"");

	hold(&ipc_spec, "cpu=\"2\"");
	hold(&clock_spec, "");
	series_set(gone, 1);
	series_release(gone);
	series_set(shown, 2);
	ck_assert_str_eq(render(FORMAT_TEXT),
			 "# HELP ipc IPC.\n# TYPE ipc gauge\nipc{cpu=\"1\"} 2\n");
	series_hide(shown);
	ck_assert_str_eq(render(FORMAT_TEXT), "");
	ck_assert_str_eq(render(FORMAT_OPENMETRICS), "# EOF\n");
}
END_TEST

static void receive(int fd, size_t length, struct buffer *ret)
{
	ck_assert_int_eq(read(fd, buffer_reserve(ret, length), length), length);
	ret->length = length;
}

/* The series exist only in the child, so a pointer among the bytes would lead nowhere. */
START_TEST(a_snapshot_from_another_process_reads_the_same)
{
	CLEANUP(snapshot_release) struct snapshot snapshot = {0};
	CLEANUP(buffer_release) struct buffer theirs = {0};
	size_t lengths[2];
	int ends[2];

	ck_assert_int_eq(pipe(ends), 0);
	if (fork() == 0) {
		add_one_of_each_type();
		snapshot_take(&snapshot, &store);
		lengths[0] = snapshot.live.length;
		lengths[1] = snapshot.steady.length;
		_exit(write(ends[1], lengths, sizeof(lengths)) < 0 ||
		      write(ends[1], snapshot.live.data, lengths[0]) < 0 ||
		      write(ends[1], snapshot.steady.data, lengths[1]) < 0);
	}
	ck_assert_int_eq(read(ends[0], lengths, sizeof(lengths)), sizeof(lengths));
	receive(ends[0], lengths[0], &snapshot.live);
	receive(ends[0], lengths[1], &snapshot.steady);
	format_append(formats[FORMAT_OPENMETRICS], &snapshot, &theirs);
	add_one_of_each_type();
	ck_assert_str_eq(buffer_text(&theirs), render(FORMAT_OPENMETRICS));

	/* Bytes that were cut off lose their family, and nothing is read past them. */
	while (snapshot.live.length-- > 0) {
		buffer_clear(&theirs);
		format_append_live(formats[FORMAT_TEXT], &snapshot, &theirs);
		ck_assert_ptr_null(strstr(buffer_text(&theirs), "ipc"));
	}
}
END_TEST

START_TEST(labels_are_kept_as_they_are_and_escaped_by_the_format)
{
	CLEANUP(buffer_release) struct buffer labels = {0};

	labels_add(&labels, "a", "\"\\\n");
	labels_add(&labels, "b", "");
	labels_add(&labels, "c", "\xff\r");
	held[n_held] = series_hold(&store, &ipc_spec, buffer_text(&labels));

	ck_assert_contains(held[n_held]->labels, "a" LABEL_END "\"\\\n" LABEL_END);
	series_set(held[n_held++], 1);
	ck_assert_contains(render(FORMAT_TEXT),
			   "ipc{a=\"\\\"\\\\\\n\",b=\"\",c=\"\uFFFD\uFFFD\"} 1\n");
}
END_TEST

static void check_body(size_t format, bool gzip)
{
	struct body *body = scraper_body(&scraper, &store, format, gzip);
	const size_t length = strlen(render(format));
	CLEANUP(freep) char *unpacked = malloc(length + 1);

	ck_assert_ptr_nonnull(body);
	if (gzip) {
		struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
		size_t used;

		ck_assert_int_eq(libdeflate_gzip_decompress_ex(inflater, body->bytes.data,
							       body->bytes.length, unpacked, length,
							       &used, NULL),
				 LIBDEFLATE_SUCCESS);
		ck_assert_uint_eq(used, body->bytes.length);
		libdeflate_free_decompressor(inflater);
	} else {
		ck_assert_uint_eq(body->bytes.length, length);
	}
	ck_assert(length == 0 ||
		  memcmp(gzip ? unpacked : body->bytes.data, text.data, length) == 0);
	body_release(body);
}

START_TEST(bodies_follow_the_store_in_every_encoding)
{
	uint64_t seed = 3;

	for (size_t size = 0; size < ARRAY_SIZE(held); size += size / 2 + 1) {
		while (n_held < size) {
			char labels[32];

			snprintf(labels, sizeof(labels), "n=\"%zu\"", n_held);
			series_set(hold(test_random(&seed) % 4 ? &clock_spec : &build_spec, labels),
				   (double)(test_random(&seed) >> 12));
		}
		for (unsigned variant = 0; variant < 8; variant++) {
			if (n_held > 0 && variant % 3 == 0)
				series_hide(held[test_random(&seed) % n_held]);
			check_body(variant & 1 ? FORMAT_TEXT : FORMAT_OPENMETRICS, variant & 2);
		}
	}
}
END_TEST

START_TEST(a_body_is_reused_only_when_nobody_holds_it)
{
	struct series *ipc = hold(&ipc_spec, "");

	series_set(ipc, 1);
	struct body *first = scraper_body(&scraper, &store, FORMAT_TEXT, false);

	series_set(ipc, 2);
	body_release(body_hold(first));
	struct body *second = scraper_body(&scraper, &store, FORMAT_TEXT, false);
	ck_assert_contains(buffer_text(&first->bytes), "\nipc 1\n");
	ck_assert_contains(buffer_text(&second->bytes), "\nipc 2\n");
	body_release(first);

	const char *memory = second->bytes.data;
	body_release(second);

	struct body *third = scraper_body(&scraper, &store, FORMAT_TEXT, false);
	ck_assert_ptr_eq(third->bytes.data, memory);
	body_release(third);
}
END_TEST

enum {
	N_FAMILIES = 40,
	SERIES_A_FAMILY = 3,
};

static struct series *hold_numbered(size_t index)
{
	const struct family_spec *const kinds[] = {&clock_spec, &ipc_spec, &spread_spec,
						   &build_spec};
	const size_t family = index / SERIES_A_FAMILY;
	struct family_spec spec = *kinds[family % ARRAY_SIZE(kinds)];
	char name[32];
	char labels[32];

	snprintf(name, sizeof(name), "family_%zu", family);
	snprintf(labels, sizeof(labels), "n=\"%zu\"", index);
	spec.name = name;
	return series_hold(&store, &spec, spelled_labels(labels));
}

static void change_a_series(uint64_t *seed)
{
	const size_t index = test_random(seed) % n_held;
	const unsigned shift = 16 + test_random(seed) % 48;
	const double value = (double)(test_random(seed) >> shift);
	const unsigned choice = test_random(seed) % 10;
	struct series **series = &held[index];

	if (!*series)
		*series = hold_numbered(index);
	else if (choice == 0)
		series_release(STEAL(*series));
	else if (choice < 3)
		series_show(*series, choice == 1);
	else if ((*series)->buckets)
		series_observe(*series, value);
	else if (choice < 6)
		series_add(*series, value);
	else
		series_set(*series, value);
}

START_TEST(kept_text_agrees_with_a_fresh_rendering_after_any_change)
{
	size_t format = FORMAT_TEXT;
	struct body *being_sent = NULL;
	uint64_t seed = 5;

	n_held = (size_t)N_FAMILIES * SERIES_A_FAMILY;
	memset(held, 0, sizeof(held));
	for (int step = 0; step < 3000; step++) {
		const unsigned choice = test_random(&seed) % 40;

		for (unsigned n = choice == 0 ? 100 : test_random(&seed) % 5; n > 0; n--)
			change_a_series(&seed);
		if (choice == 1)
			format = format == FORMAT_TEXT ? FORMAT_OPENMETRICS : FORMAT_TEXT;
		if (choice == 2 || choice == 3)
			body_release(STEAL(being_sent));
		if (choice == 3)
			being_sent = scraper_body(&scraper, &store, format, step & 1);
		check_body(format, choice > 30);
	}
	body_release(being_sent);
}
END_TEST

START_TEST(the_memory_of_a_large_reply_is_given_back_once_its_series_are_gone)
{
	CLEANUP(buffer_release) struct buffer labels = {0};

	buffer_printf(&labels, "ballast=\"%4000000d\"", 0);
	series_set(hold(&ipc_spec, ""), 1);
	series_set(hold(&ipc_spec, buffer_text(&labels)), 1);
	check_body(FORMAT_TEXT, _i);
	ck_assert_uint_gt(scraper.pool.plain->bytes.capacity, labels.length);
	series_release(held[--n_held]);
	check_body(FORMAT_TEXT, _i);
	ck_assert_ptr_null(scraper.pool.plain);
	ck_assert_ptr_null(scraper.pool.packed);
	check_body(FORMAT_TEXT, _i);
}
END_TEST

#define OPENMETRICS "application/openmetrics-text"

START_TEST(the_best_supported_format_is_chosen)
{
	static const char *const openmetrics[] = {
		OPENMETRICS ";version=1.0.0," OPENMETRICS
			    ";version=0.0.1;q=0.75,text/plain;version=0.0.4;q=0.5,*/*;q=0.1",
		OPENMETRICS ";version=1.0.0;escaping=allow-utf-8;q=0.6,text/"
			    "plain;version=1.0.0;q=0.4,text/plain;version=0.0.4;q=0.3,*/*;q=0.2",
		"application/vnd.google.protobuf;encoding=delimited;q=0.6," OPENMETRICS ";q=0.5",
		"text/plain;q=0.5 , Application/OpenMetrics-Text ; Version=\"1.0.0\" ; Q=0.501",
		"*/*," OPENMETRICS,
		OPENMETRICS ",text/plain",
	};
	static const char *const plain[] = {
		NULL,
		"",
		"*/*",
		"text/html",
		",;=,\"",
		"a;b=\"\\",
		OPENMETRICS ";q=0",
		OPENMETRICS ";q=x",
		OPENMETRICS ";version=2.0.0",
		OPENMETRICS ";q=0.2,text/*;q=0.3",
		"text/plain," OPENMETRICS,
		"a;b=\"," OPENMETRICS ",\"",
	};

	for (size_t i = 0; i < ARRAY_SIZE(openmetrics); i++)
		ck_assert_msg(accept_format(openmetrics[i]) == FORMAT_OPENMETRICS, "row %zu", i);
	for (size_t i = 0; i < ARRAY_SIZE(plain); i++)
		ck_assert_msg(accept_format(plain[i]) == FORMAT_TEXT, "row %zu", i);
}
END_TEST

START_TEST(gzip_is_used_only_when_offered)
{
	static const char *const offers[] = {"gzip", "br, GZIP;q=0.001", "x-gzip", "*",
					     "identity,gzip"};
	static const char *const others[] = {
		NULL,    "",        "identity",           "gzip;q=0", "gzip; q=0.000, *",
		"*;q=0", "notgzip", "gzip;q=0.5,identity"};

	for (size_t i = 0; i < ARRAY_SIZE(offers); i++)
		ck_assert_msg(accept_gzip(offers[i]), "row %zu", i);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		ck_assert_msg(!accept_gzip(others[i]), "row %zu", i);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("exposition");
	TCase *tests = tcase_create("exposition");

	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_set_timeout(tests, 60);
	tcase_add_test(tests, numbers_are_spelled_plainly);
	tcase_add_test(tests, integers_agree_with_printf);
	tcase_add_test(tests, a_rising_total_never_reads_as_falling);
	tcase_add_test(tests, text_format_names_families_in_full);
	tcase_add_test(tests, openmetrics_names_families_without_suffix);
	tcase_add_test(tests, openmetrics_has_no_negative_sum);
	tcase_add_test(tests, absent_series_and_their_families_are_left_out);
	tcase_add_test(tests, a_snapshot_from_another_process_reads_the_same);
	tcase_add_test(tests, labels_are_kept_as_they_are_and_escaped_by_the_format);
	tcase_add_test(tests, bodies_follow_the_store_in_every_encoding);
	tcase_add_test(tests, a_body_is_reused_only_when_nobody_holds_it);
	tcase_add_test(tests, kept_text_agrees_with_a_fresh_rendering_after_any_change);
	tcase_add_loop_test(
		tests, the_memory_of_a_large_reply_is_given_back_once_its_series_are_gone, 0, 2);
	tcase_add_test(tests, the_best_supported_format_is_chosen);
	tcase_add_test(tests, gzip_is_used_only_when_offered);
	suite_add_tcase(suite, tests);
	return suite;
}
