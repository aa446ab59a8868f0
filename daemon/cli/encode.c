/* pmcd encode: the perf_event_attr of each event. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "daemon/cli/describe-host.h"
#include "daemon/cli/describe.h"
#include "lib/events/catalog.h"
#include "lib/events/sources/builtin.h"
#include "lib/events/syntax/event-list.h"
#include "lib/host/pmu.h"

/* An event on one PMU. */
struct subject {
	const struct host *host;
	const char *spelling;
	const struct resolution *resolution;
	const struct route *route;
};

struct format_walk {
	const struct subject *subject;
	json_t *fields;
};

static int add_format_field(const char *term, void *data)
{
	struct format_walk *walk = data;
	const struct route *route = walk->subject->route;
	const struct event_code *code = &route->encodings[0].code;
	const uint64_t words[PMU_CONFIG_WORDS] = {code->config, code->config1, code->config2};
	struct pmu_field field;
	char key[128];

	if (pmu_read_field(walk->subject->host, route->units[0], term, &field) < 0)
		return 0;
	walk->fields = describe_with(walk->fields, text_printable(term, key, sizeof(key)),
				     describe_hex(pmu_field_get(&field, words[field.word])));
	return walk->fields ? 0 : -ENOMEM;
}

/* A raw code's fields by name; empty for an event that Linux numbers itself. */
static json_t *decode(const struct subject *subject)
{
	const struct encoding *encoding = &subject->route->encodings[0];
	struct format_walk walk = {subject, json_object()};
	struct code_field fields[MAX_CODE_FIELDS];
	size_t n = 0;

	if (subject->route->n_units > 0 &&
	    pmu_each_file(subject->host, subject->route->units[0], "format", add_format_field,
			  &walk) == -ENOMEM) {
		json_decref(walk.fields);
		return NULL;
	}
	if (subject->resolution->class == EVENT_CORE && encoding->via != VIA_GENERIC)
		n = encoder_decode(&subject->host->cpu, EVENT_CORE, &encoding->code, fields);
	for (size_t i = 0; i < n; i++)
		walk.fields =
			describe_with(walk.fields, fields[i].name, describe_hex(fields[i].value));
	return walk.fields;
}

static json_t *describe_encoding(const struct encoding *encoding)
{
	return json_pack("{s:s, s:I, s:o}", "via", via_name(encoding->via), "type",
			 (json_int_t)encoding->code.type, "config",
			 describe_hex(encoding->code.config));
}

static json_t *with_item(json_t *array, json_t *item)
{
	if (json_array_append_new(array, item) == 0)
		return array;
	json_decref(array);
	return NULL;
}

static json_t *describe_subject(const struct subject *subject)
{
	CLEANUP(buffer_release) struct buffer counters = {0};
	const struct resolution *resolution = subject->resolution;
	const struct route *route = subject->route;

	if (route->n_encodings == 0)
		return describe_with(
			describe_unavailable(subject->spelling, route->reason, route->detail),
			"pmu", json_text(route->pmu));

	const struct encoding *first = &route->encodings[0];
	json_t *object = describe_available(subject->spelling, route->pmu, first);
	json_t *fallbacks = json_array();
	json_t *units = json_array();

	for (size_t i = 1; i < route->n_encodings; i++)
		fallbacks = with_item(fallbacks, describe_encoding(&route->encodings[i]));
	for (size_t i = 0; i < route->n_units; i++)
		units = with_item(units, json_text(route->units[i]->name));
	describe_counters(&first->needs, &counters);
	object = describe_with(object, "fields", decode(subject));
	object = describe_with(object, "counters", json_string(buffer_text(&counters)));
	object = describe_with(object, "precise", json_boolean(resolution->precise));
	object = describe_with(object, "pinned", json_boolean(resolution->pinned));
	object = describe_with(object, "uncore", json_boolean(resolution->class == EVENT_UNCORE));
	object = describe_with(object, "stem", json_text(resolution->stem));
	object = describe_with(object, "unit", json_text(resolution->unit));
	object = describe_with(object, "scale", json_real(first->scale));
	object = describe_with(object, "description", json_text(resolution->description));
	object = describe_with(object, "fallbacks", fallbacks);
	object = describe_with(object, "units", units);
	if (first->companion)
		object = describe_with(object, "companion", describe_encoding(first->companion));
	return object;
}

static const char *text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static void print_row(const char *label, const char *text)
{
	char shown[sizeof(struct error) * 2];

	if (text && *text)
		printf("  %-12s %s\n", label, text_printable(text, shown, sizeof(shown)));
}

static void print_code(const char *label, const json_t *code)
{
	printf("  %-12s type=%" JSON_INTEGER_FORMAT " config=%s (%s)\n", label,
	       json_integer_value(json_object_get(code, "type")), text_at(code, "config"),
	       text_at(code, "via"));
}

static void print_attr(const json_t *object)
{
	printf("  %-12s type=%" JSON_INTEGER_FORMAT " config=%s config1=%s", "attr",
	       json_integer_value(json_object_get(object, "type")), text_at(object, "config"),
	       text_at(object, "config1"));
	if (strcmp(text_at(object, "config2"), "0x0") != 0)
		printf(" config2=%s", text_at(object, "config2"));
	if (json_is_true(json_object_get(object, "exclude_guest")))
		fputs(" exclude_guest=1", stdout);
	if (json_is_true(json_object_get(object, "exclude_host")))
		fputs(" exclude_host=1", stdout);
	if (json_is_true(json_object_get(object, "pinned")))
		fputs(" pinned=1", stdout);
	printf(" exclude_user=%d exclude_kernel=%d precise_ip=%" JSON_INTEGER_FORMAT "\n",
	       json_is_true(json_object_get(object, "exclude_user")),
	       json_is_true(json_object_get(object, "exclude_kernel")),
	       json_integer_value(json_object_get(object, "precise_ip")));
}

static void print_fields(json_t *fields)
{
	const char *name;
	const json_t *value;

	if (json_object_size(fields) == 0)
		return;
	printf("  %-12s", "fields");
	json_object_foreach(fields, name, value) printf(" %s=%s", name, json_string_value(value));
	putchar('\n');
}

static void print_available(const json_t *object)
{
	const json_t *fallbacks = json_object_get(object, "fallbacks");
	const size_t n_units = json_array_size(json_object_get(object, "units"));
	const double scale = json_real_value(json_object_get(object, "scale"));
	const char *unit = text_at(object, "unit");

	print_row("via", text_at(object, "via"));
	if (json_is_integer(json_object_get(object, "type")))
		print_attr(object);
	print_fields(json_object_get(object, "fields"));
	print_row("counters", text_at(object, "counters"));
	if (json_is_true(json_object_get(object, "precise")))
		print_row("precise", "yes");
	if (json_is_true(json_object_get(object, "uncore")))
		printf("  %-12s yes, %zu unit%s\n", "uncore", n_units, n_units == 1 ? "" : "s");
	if (scale != 1 || *unit)
		printf("  %-12s %g%s%s\n", "scale", scale, *unit ? " " : "", unit);
	if (json_object_get(object, "companion"))
		print_code("companion", json_object_get(object, "companion"));
	for (size_t i = 0; i < json_array_size(fallbacks); i++)
		print_code("fallback", json_array_get(fallbacks, i));
	print_row("stem", text_at(object, "stem"));
}

static void print_plain(const json_t *objects)
{
	for (size_t i = 0; i < json_array_size(objects); i++) {
		const json_t *object = json_array_get(objects, i);

		printf("%s%s\n", i ? "\n" : "", text_at(object, "event"));
		print_row("description", text_at(object, "description"));
		print_row("pmu", text_at(object, "pmu"));
		print_row("unavailable", text_at(object, "reason"));
		print_row("detail", text_at(object, "detail"));
		if (json_is_true(json_object_get(object, "available")))
			print_available(object);
	}
}

/* Puts the nearest name into the detail of an unknown one. */
static int suggest(struct catalog *catalog, const char *spelling, struct arena *arena,
		   struct route *route)
{
	struct nearest nearest;
	const int r =
		route->reason == REASON_UNKNOWN ? catalog_is_typo(catalog, spelling, &nearest) : 0;

	if (r > 0 && nearest.name[0])
		route->detail =
			arena_printf(arena, "%s. Did you mean '%s'?", route->detail, nearest.name);
	return r < 0 || (r > 0 && !route->detail) ? -ENOMEM : 0;
}

struct encodings {
	const struct host *host;
	struct catalog *catalog;
	json_t *objects;
	bool some_unavailable;
	struct arena arena;
	struct error *error;
};

static void encodings_release(struct encodings *encodings)
{
	json_decref(encodings->objects);
	arena_release(&encodings->arena);
}

static int encode_event(const char *spelling, void *data)
{
	CLEANUP(arena_release) struct arena arena = {0};
	struct encodings *encodings = data;
	struct error *error = encodings->error;
	struct resolution resolution;
	char shown[128];

	const int r =
		catalog_resolve(encodings->catalog, &(struct event_request){.spelling = spelling},
				&arena, &resolution, error);
	if (r < 0)
		return error_set(error, r, "%s: %s", text_printable(spelling, shown, sizeof(shown)),
				 error->text);
	/* Backwards, so that cpu_core comes before cpu_atom. */
	for (size_t i = resolution.n_routes; i-- > 0;) {
		struct route route = resolution.routes[i];
		const struct subject subject = {encodings->host, spelling, &resolution, &route};

		if (suggest(encodings->catalog, spelling, &arena, &route) < 0 ||
		    json_array_append_new(encodings->objects, describe_subject(&subject)) < 0)
			return error_no_memory(error);
	}
	encodings->some_unavailable |= resolution.reason != REASON_NONE;
	return 0;
}

static int encode_matches(const struct listed_event *event, void *data)
{
	struct encodings *encodings = data;

	return catalog_expand(encodings->catalog, event->spelling, &encodings->arena, encode_event,
			      encodings, encodings->error);
}

enum exit_status command_encode(const struct options *options, struct kernel *kernel)
{
	CLEANUP(host_freep) struct host *host = NULL;
	CLEANUP(catalog_freep) struct catalog *catalog = NULL;
	struct error error;

	int r = open_catalog(options, kernel, &host, &catalog, &error);
	CLEANUP(encodings_release)
	struct encodings encodings = {
		.host = host, .catalog = catalog, .objects = json_array(), .error = &error};
	for (size_t i = 0; i < options->arguments.count && r == 0; i++)
		r = event_list_each(options->arguments.items[i], &encodings.arena, encode_matches,
				    &encodings, &error);
	if (r < 0)
		return cli_fail(r, &error);
	if (!options->json)
		print_plain(encodings.objects);
	else if (print_json(STEAL(encodings.objects)) == -ENOMEM)
		return cli_fail(error_no_memory(&error), &error);
	return encodings.some_unavailable ? EXIT_CANNOT : EXIT_FINE;
}
