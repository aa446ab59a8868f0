#include "daemon/config/duration.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "lib/base/text.h"

#define DIGITS "0123456789"

static const struct {
	char name[4];
	uint64_t ns;
} units[] = {
	{"ns", 1},
	{"us", NSEC_PER_USEC},
	{"\xc2\xb5s", NSEC_PER_USEC},
	{"ms", NSEC_PER_MSEC},
	{"s", NSEC_PER_SEC},
	{"m", 60 * NSEC_PER_SEC},
	{"min", 60 * NSEC_PER_SEC},
	{"h", 3600 * NSEC_PER_SEC},
	{"d", 86400 * NSEC_PER_SEC},
};

static uint64_t unit_named(const char *name, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (strlen(units[i].name) == length && !strncasecmp(units[i].name, name, length))
			return units[i].ns;
	return 0;
}

/* Adds the decimal number at `digits`, in `unit`s, to *total. False if it overflows. */
static bool add_amount(const char *digits, uint64_t unit, uint64_t *total)
{
	uint64_t amount = 0;

	for (; isdigit((unsigned char)*digits); digits++)
		if (__builtin_mul_overflow(amount, 10, &amount) ||
		    __builtin_add_overflow(amount, (uint64_t)(*digits - '0') * unit, &amount))
			return false;
	if (*digits == '.')
		while (isdigit((unsigned char)*++digits)) {
			unit /= 10;
			if (__builtin_add_overflow(amount, (uint64_t)(*digits - '0') * unit,
						   &amount))
				return false;
		}
	return !__builtin_add_overflow(*total, amount, total);
}

/* The length of the decimal number that text starts with, or 0. */
static size_t number_length(const char *text)
{
	const size_t whole = strspn(text, DIGITS);
	const size_t fraction = text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;

	return fraction > 0 ? whole + 1 + fraction : whole;
}

int duration_parse(const char *text, uint64_t *ret_ns, struct error *error)
{
	const char *at = text;
	uint64_t total = 0;
	char shown[64];

	if (strcmp(text, "0") == 0) {
		*ret_ns = 0;
		return 0;
	}
	text_printable(text, shown, sizeof(shown));
	if (*text && !text[number_length(text)])
		return error_set(error, -EINVAL,
				 "the duration \"%s\" has no unit: write %ss or %sms", shown, shown,
				 shown);
	do {
		const size_t digits = number_length(at);
		const char *name = at + digits + strspn(at + digits, " ");
		const size_t letters = strcspn(name, DIGITS ". ");
		const uint64_t unit = unit_named(name, letters);

		if (digits == 0 || unit == 0)
			return error_set(
				error, -EINVAL,
				"\"%s\" is not a duration: write a number and one of ms, s, m "
				"and h, such as 1.5s",
				shown);
		if (!add_amount(at, unit, &total))
			return error_set(error, -EINVAL, "the duration \"%s\" is too long", shown);
		at = name + letters + strspn(name + letters, " ");
	} while (*at);
	*ret_ns = total;
	return 0;
}
