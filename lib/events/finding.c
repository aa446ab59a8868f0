#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/events/finding.h"
#include "lib/events/syntax/generic-names.h"

struct encoding *finding_add(struct finding *finding, enum via via, uint32_t type, uint64_t config)
{
	struct encoding *encoding = &finding->encodings[finding->n_encodings++];

	finding->known = true;
	*encoding =
		(struct encoding){.code = {.type = type, .config = config}, .via = via, .scale = 1};
	return encoding;
}

int finding_refuse(const struct lookup *lookup, struct finding *finding, enum reason reason,
		   const char *format, ...)
{
	struct error sentence;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(sentence.text, sizeof(sentence.text), format, arguments);
	va_end(arguments);
	finding->known = true;
	finding->n_encodings = 0;
	finding->reason = reason;
	finding->detail = arena_strdup(lookup->arena, sentence.text);
	return finding->detail ? 0 : error_no_memory(lookup->error);
}

int read_failure(struct error *error, int code, const char *what)
{
	if (code == -ENOMEM)
		return error_no_memory(error);
	return error_set(error, code, "cannot read %s: %s", what, strerror(-code));
}

const char *scale_parse(const char *text, double *ret)
{
	const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
	char *end;

	if (!plain)
		return NULL;
	*ret = strtod_l(text, &end, plain);
	freelocale(plain);
	return isfinite(*ret) && *ret > 0 ? end : NULL;
}

int finding_scale(const struct lookup *lookup, struct finding *finding, double scale,
		  const char *unit)
{
	static const struct {
		char names[24];
		char base[8];
		double factor;
	} units[] = {
		{"b,byte,bytes", "bytes", 1},
		{"kib", "bytes", 0x1p10},
		{"mib", "bytes", 0x1p20},
		{"gib", "bytes", 0x1p30},
		{"kb", "bytes", 1e3},
		{"mb", "bytes", 1e6},
		{"gb", "bytes", 1e9},
		{"j,joule,joules", "joules", 1},
		{"mj", "joules", 1e-3},
		{"uj", "joules", 1e-6},
		{"s,sec,seconds", "seconds", 1},
		{"ms,msec", "seconds", 1e-3},
		{"us,usec", "seconds", 1e-6},
		{"ns,nsec", "seconds", 1e-9},
		{"c", "celsius", 1},
		{"mhz", "hertz", 1e6},
	};

	finding->unit = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(units) && !finding->unit; i++) {
		if (names_include(units[i].names, unit, strlen(unit))) {
			finding->unit = units[i].base;
			scale *= units[i].factor;
		}
	}
	if (!finding->unit && *unit) {
		const char *own = stem_of(lookup->arena, unit);

		if (!own)
			return error_no_memory(lookup->error);
		finding->unit = *own ? own : NULL;
	}
	for (size_t i = 0; i < finding->n_encodings; i++)
		finding->encodings[i].scale = scale;
	return 0;
}

int offer_name(const char *name, void *nearest)
{
	nearest_offer(nearest, name);
	return strcasecmp(name, ((struct nearest *)nearest)->wanted) == 0;
}
