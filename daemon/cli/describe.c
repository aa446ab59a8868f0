#include "daemon/cli/describe.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/cpu/capacity.h"

json_t *describe_hex(uint64_t value)
{
	return json_sprintf("0x%" PRIx64, value);
}

json_t *describe_available(const char *event, const char *pmu, const struct encoding *encoding)
{
	const struct event_code *code = &encoding->code;

	return json_pack("{s:o, s:b, s:s, s:o, s:o, s:o, s:o, s:o, s:b, s:b, s:b, s:b, s:i, s:s*}",
			 "event", json_text(event), "available", true, "via",
			 via_name(encoding->via), "pmu", json_text(pmu), "type",
			 encoding->via == VIA_SCHEDULER ? json_null() : json_integer(code->type),
			 "config", describe_hex(code->config), "config1",
			 describe_hex(code->config1), "config2", describe_hex(code->config2),
			 "exclude_user", code->exclude_user, "exclude_kernel", code->exclude_kernel,
			 "exclude_guest", code->exclude_guest, "exclude_host", code->exclude_host,
			 "precise_ip", code->precise_ip, "filter", code->filter);
}

json_t *describe_unavailable(const char *event, enum reason reason, const char *detail)
{
	return json_pack("{s:o, s:b, s:s, s:o}", "event", json_text(event), "available", false,
			 "reason", reason_name(reason), "detail", json_text(detail));
}

json_t *describe_words(const char *list, const char *separator)
{
	json_t *words = json_array();
	char word[256];

	while (list && *(list += strspn(list, separator))) {
		const size_t length = strcspn(list, separator);

		snprintf(word, sizeof(word), "%.*s", (int)length, list);
		words = json_with(words, json_text(word));
		list += length;
	}
	return words;
}

static void append_bits(uint64_t bits, struct buffer *out)
{
	const struct cpuset set = {.words = {bits}};

	cpuset_format(&set, out);
}

void describe_counters(const struct counter_needs *needs, struct buffer *out)
{
	const uint32_t fixed =
		needs->fixed == UINT32_MAX ? FIXED_CLOCK : needs->fixed & ~(uint32_t)FIXED_METRICS;

	if (needs->general == UINT64_MAX)
		buffer_puts(out, "any");
	else if (needs->general)
		append_bits(needs->general, out);
	if (fixed) {
		buffer_puts(out, needs->general ? ", fixed " : "fixed ");
		append_bits(fixed, out);
	} else if (needs->fixed) {
		buffer_puts(out, "top-down metrics");
	}
}

json_t *describe_with(json_t *object, const char *key, json_t *value)
{
	if (json_object_set_new(object, key, value) == 0)
		return object;
	json_decref(object);
	return NULL;
}

static int append_text(const char *text, size_t length, void *buffer)
{
	buffer_append(buffer, text, length);
	return 0;
}

int print_json(json_t *value)
{
	/* json_dumps() overlooks a failed allocation while it writes a key. */
	CLEANUP(buffer_release) struct buffer text = {0};
	const int r = value ? json_dump_callback(value, append_text, &text, JSON_INDENT(2)) : -1;

	json_decref(value);
	if (r < 0 || !buffer_text(&text))
		return -ENOMEM;
	return puts(text.data) < 0 ? -EIO : 0;
}
