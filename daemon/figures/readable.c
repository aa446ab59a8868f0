#include "daemon/figures/readable.h"

#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/text.h"

#define LARGEST_PLAIN 1e20
/* Two times that are read one after the other differ a little. */
#define FULL_COVERAGE 0.9995

struct readable readable_grouped(double value)
{
	struct readable result = {""};
	char digits[24];
	char *end = result.text;

	if (!(fabs(value) < LARGEST_PLAIN))
		return readable_short(value);

	const int length = snprintf(digits, sizeof(digits), "%.0f", fabs(value));
	if (value <= -1)
		*end++ = '-';
	for (int i = 0; i < length; i++) {
		if (i > 0 && (length - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits[i];
	}
	return result;
}

struct readable readable_short(double value)
{
	static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
	struct readable result;
	double size = fabs(value);
	size_t prefix = 0;

	if (!isfinite(value))
		return (struct readable){"-"};
	if (value == 0)
		return (struct readable){"0"};
	if (size < 0.001 || size >= LARGEST_PLAIN) {
		snprintf(result.text, sizeof(result.text), "%.0e", value);
		return result;
	}
	for (; size >= 999.5; prefix++)
		size /= 1000;

	const int decimals = (size < 99.95) + (size < 9.995) + (size < 0.09995);
	snprintf(result.text, sizeof(result.text), "%.*f%s", decimals, copysign(size, value),
		 prefixes[prefix]);
	return result;
}

struct readable readable_percent(double share)
{
	struct readable result;

	if (!(fabs(share) < LARGEST_PLAIN))
		return (struct readable){"-"};
	if (share > 0 && share < 0.0005)
		return (struct readable){"<0.1%"};
	snprintf(result.text, sizeof(result.text), "%.*f%%", share != 0 && fabs(share) < 0.9995,
		 100 * share);
	return result;
}

struct readable readable_duration(double seconds)
{
	const bool is_short = seconds > 0 && seconds < 1;
	struct readable result;

	snprintf(result.text, sizeof(result.text), is_short ? "%.2f ms" : "%.3f s",
		 is_short ? 1000 * seconds : seconds);
	return result;
}

struct readable readable_coverage(double coverage)
{
	struct readable result = {""};

	if (coverage < FULL_COVERAGE)
		snprintf(result.text, sizeof(result.text), "  (%.0f%%)",
			 fmin(fmax(100 * coverage, 1), 99));
	return result;
}

struct readable_text readable_text(const char *text)
{
	struct readable_text result;

	text_printable(text, result.text, sizeof(result.text));
	return result;
}

bool readable_use_locale(void)
{
	return setlocale(LC_CTYPE, "") && strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}
