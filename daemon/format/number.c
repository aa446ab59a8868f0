#include "daemon/format/number.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/macros.h"

enum {
	SIGNIFICANT_DIGITS = 15,
	MAX_DECIMALS = 19,
};

static const uint64_t powers_of_ten[MAX_DECIMALS + 1] = {
	1ULL,
	10ULL,
	100ULL,
	1000ULL,
	10000ULL,
	100000ULL,
	1000000ULL,
	10000000ULL,
	100000000ULL,
	1000000000ULL,
	10000000000ULL,
	100000000000ULL,
	1000000000000ULL,
	10000000000000ULL,
	100000000000000ULL,
	1000000000000000ULL,
	10000000000000000ULL,
	100000000000000000ULL,
	1000000000000000000ULL,
	10000000000000000000ULL,
};

#define DECADE(tens) \
	tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"
static const char digit_pairs[] = DECADE("0") DECADE("1") DECADE("2") DECADE("3") DECADE("4")
	DECADE("5") DECADE("6") DECADE("7") DECADE("8") DECADE("9");

static unsigned count_digits(uint64_t value)
{
	/* 1233 / 4096 is just under log10(2). */
	const unsigned guess = (unsigned)(64 - __builtin_clzll(value | 1)) * 1233 >> 12;

	return guess + ((value | 1) >= powers_of_ten[guess]);
}

static void put_pair(char *out, size_t pair)
{
	memcpy(out, digit_pairs + 2 * pair, 2);
}

/* Writes exactly `width` digits, with leading zeros. */
static char *put_digits(char *out, uint64_t value, unsigned width)
{
	char *const end = out + width;

	for (; width >= 4; width -= 4, value /= 10000) {
		const uint32_t four = (uint32_t)(value % 10000);

		put_pair(out + width - 4, four / 100);
		put_pair(out + width - 2, four % 100);
	}
	if (width >= 2) {
		put_pair(out + width - 2, (uint32_t)value % 100);
		value = (uint32_t)value / 100;
	}
	if (width & 1)
		*out = (char)('0' + value);
	return end;
}

char *number_put_integer(char *out, uint64_t value)
{
	return put_digits(out, value, count_digits(value));
}

static char *put_fixed(char *out, uint64_t whole, uint64_t fraction, unsigned decimals)
{
	out = number_put_integer(out, whole);
	if (fraction == 0)
		return out;
	*out++ = '.';
	return put_digits(out, fraction, decimals);
}

/* Rounds a value from 0 to 2^63. Adding 0.5 would itself round, above 2^52. */
static uint64_t round_to_integer(double value)
{
	const int64_t whole = (int64_t)value;

	return (uint64_t)whole + (value - (double)whole >= 0.5);
}

/* For a value from 1e-5 to 1e15. */
static char *put_fraction(char *out, double value, uint64_t whole)
{
	unsigned decimals = SIGNIFICANT_DIGITS - (whole ? count_digits(whole) : 0);

	/* Zeros after the point are not significant. */
	for (unsigned zeros = 1;
	     decimals < MAX_DECIMALS && value * (double)powers_of_ten[zeros] < 1; zeros++)
		decimals++;

	const uint64_t one = powers_of_ten[decimals];
	const uint64_t fraction = round_to_integer(value * (double)one) - whole * one;
	if (fraction == one)
		return number_put_integer(out, whole + 1);
	out = put_fixed(out, whole, fraction, decimals);
	while (fraction > 0 && out[-1] == '0')
		out--;
	return out;
}

char *number_put_exact(char *out, double value)
{
	if (isnan(value))
		return stpcpy(out, "NaN");
	if (isinf(value))
		return stpcpy(out, value > 0 ? "+Inf" : "-Inf");
	for (int digits = SIGNIFICANT_DIGITS;; digits++) {
		const int length = snprintf(out, NUMBER_MAX - 1, "%.*g", digits, value);

		if (digits == 17 || strtod(out, NULL) == value)
			return out + length;
	}
}

char *number_put(char *out, double value)
{
	if (!(fabs(value) < 0x1p63))
		return number_put_exact(out, value);
	if (value < 0) {
		*out++ = '-';
		value = -value;
	}

	const int64_t whole = (int64_t)value;
	if ((double)whole == value || value >= 1e15)
		return number_put_integer(out, (uint64_t)whole);
	if (value < 1e-5)
		return out + snprintf(out, NUMBER_MAX - 1, "%.*g", SIGNIFICANT_DIGITS, value);
	return put_fraction(out, value, (uint64_t)whole);
}

char *number_put_seconds(char *out, double nanoseconds)
{
	if (!(nanoseconds >= 0 && nanoseconds < 0x1p63))
		return number_put_exact(out, nanoseconds / 1e9);

	const uint64_t whole = round_to_integer(nanoseconds);
	return put_fixed(out, whole / NSEC_PER_SEC, whole % NSEC_PER_SEC, 9);
}
