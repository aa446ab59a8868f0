#pragma once

#include <check.h>
#include <stdint.h>
#include <string.h>

/* Each test program defines this; main() runs it and reports in TAP. */
Suite *test_suite(void);

/* Ends the running test as skipped. */
void test_skip(const char *why) __attribute__((noreturn));

/* A seeded generator for property tests: the same state gives the same numbers everywhere. */
uint64_t test_random(uint64_t *state);

#define ck_assert_contains(text, part)                                                 \
	do {                                                                           \
		const char *text_ = (text);                                            \
		ck_assert_msg(text_ &&strstr(text_, part), "\"%.3000s\" lacks \"%s\"", \
			      text_ ? text_ : "(null)", part);                         \
	} while (0)
