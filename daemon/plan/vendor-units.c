#include "daemon/plan/vendor-units.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "lib/base/text.h"

#define MEBI (1024.0 * 1024)

/* The first row whose text starts the vendor's unit applies. */
static const struct {
	const char *text;
	const char *unit;
	double scale;
} units[] = {
	{"%", "ratio", 0.01},
	{"percent", "ratio", 0.01},
	{"GHz", "hertz", 1e9},
	{"MHz", "hertz", 1e6},
	{"ns", "seconds", 1e-9},
	{"GB/s", "bytes_per_second", 1e9},
	{"MB/sec", "bytes_per_second", MEBI}, /* the files' factor for it is 64 / 2^20 */
	{"MB/s", "bytes_per_second", 1e6},
	{"MiB/s", "bytes_per_second", MEBI},
	{"Bytes/s", "bytes_per_second", 1},
	{"MiB", "bytes", MEBI},
	{"KB", "bytes", 1024},
	{"Bytes", "bytes", 1},
};

static void write_stem(const char *name, char *stem)
{
	static const char percent[] = "percent";
	const char *end = stem + VENDOR_STEM_SIZE - sizeof(percent);
	char *to = stem;

	for (; *name && to < end; name++) {
		if (*name == '%')
			to = stpcpy(to, percent);
		else if (isalnum((unsigned char)*name))
			*to++ = (char)tolower((unsigned char)*name);
		else if (to > stem && to[-1] != '_')
			*to++ = '_';
	}
	*to = '\0';
}

/* AMD's files write a line of 64 bytes as 6.1e-5 MiB, and one of 32 as 3e-5. */
static double round_to_line(double bytes)
{
	const double line = exp2(round(log2(bytes)));

	return fabs(bytes / line - 1) < 0.02 ? line : bytes;
}

void vendor_export(const char *name, const char *scale_unit, struct vendor_export *ret)
{
	char *text;
	const double factor = strtod(scale_unit, &text);

	*ret = (struct vendor_export){.vendor_unit = text + strspn(text, " "),
				      .scale = factor > 0 && isfinite(factor) ? factor : 1};
	write_stem(name, ret->stem);
	for (size_t i = 0; i < ARRAY_SIZE(units) && !ret->unit; i++) {
		const char *rest = text_after(ret->vendor_unit, units[i].text);

		if (!rest || (*rest && strcmp(units[i].unit, "ratio") != 0))
			continue;
		ret->unit = units[i].unit;
		ret->scale *= units[i].scale;
		if (strcmp(ret->unit, "bytes") == 0)
			ret->scale = round_to_line(ret->scale);
	}
}
