/* Reads one JSON file of events, Intel's or the kernel's: their fields are the same. */
#include "lib/events/sources/event-file.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/base/text.h"
#include "lib/events/sources/records.h"
#include "lib/events/syntax/spelling.h"

/* A missing field is 0. Of alternatives, as in "0xB7, 0xBB", Linux wants the first. */
static uint64_t number_of(struct record *record, const char *key, uint64_t max)
{
	const json_t *value = record_field(record, key);
	const char *text = record_text(record, key);
	uint64_t number = 0;
	char first[32];

	text += strspn(text, " ");
	snprintf(first, sizeof(first), "%.*s", (int)strcspn(text, ", "), text);
	if (json_is_integer(value) && json_integer_value(value) >= 0)
		number = (uint64_t)json_integer_value(value);
	else if (value && !json_is_null(value) &&
		 (!json_is_string(value) || (*first && text_to_u64(first, &number) < 0)))
		record->malformed = true;
	record->malformed |= number > max;
	return number;
}

/* For what only informs: a value that makes no sense is 0, and harms nothing. */
static uint64_t hint_of(struct record record, const char *key)
{
	record.malformed = false;

	const uint64_t number = number_of(&record, key, UINT32_MAX);
	return record.malformed ? 0 : number;
}

static uint64_t counters_of(const struct record *record, const struct host *host)
{
	const char *text = record_text(record, "CounterHTOff");
	struct cpuset set;

	if (host->smt || host->described || !*text)
		text = record_text(record, "Counter");
	return cpuset_parse(text, &set) == 0 ? set.words[0] : 0;
}

/* The files give fixed counters codes that select nothing; Linux has its own for them. */
static bool translate_fixed(const char *name, uint64_t *select)
{
	static const struct {
		char name[32];
		uint16_t select;
	} fixed[] = {
		{"inst_retired.any", 0x00c0},
		{"cpu_clk_unhalted.thread", 0x003c},
		{"cpu_clk_unhalted.core", 0x003c},
		{"cpu_clk_unhalted.thread_any", 0x003c},
		{"cpu_clk_unhalted.ref", 0x0300},
		{"cpu_clk_unhalted.ref_tsc", 0x0300},
		{"topdown_bad_speculation.all", 0x0073},
		{"topdown_fe_bound.all", 0x019c},
		{"topdown_retiring.all", 0x02c2},
	};

	for (size_t i = 0; i < ARRAY_SIZE(fixed); i++) {
		if (strcmp(fixed[i].name, name) == 0) {
			*select = fixed[i].select;
			return true;
		}
	}
	return *select != 0x00 && *select != 0x0a;
}

static void encode_core(struct record *record, const struct host *host, struct file_event *event)
{
	if (host->cpu.vendor == VENDOR_ARM) {
		event->config = number_of(record, "EventCode", 0xffff);
		return;
	}

	const uint64_t code = number_of(record, "EventCode", 0xfff);
	const uint64_t umask = number_of(record, "UMask", 0xffff);
	uint64_t select = (code & 0xff) | (code >> 8) << 32 | (umask & 0xff) << 8 |
			  (umask >> 8 | number_of(record, "UMaskExt", 0xff)) << 40;

	/* Some files number the fixed counters from 32. */
	if (host->cpu.vendor == VENDOR_INTEL && !(uint32_t)event->counters &&
	    (code == 0 || code == 0x0a) && !translate_fixed(event->name, &select))
		event->unusable = "its file gives it a fixed counter that Linux has no code for";
	event->config =
		select | number_of(record, "EdgeDetect", 1) << 18 |
		number_of(record, "AnyThread", 1) << 21 | number_of(record, "Invert", 1) << 23 |
		number_of(record, "CounterMask", 0xff) << 24 | number_of(record, "Equal", 1) << 36;
	if (number_of(record, "MSRIndex", UINT32_MAX))
		event->config1 = number_of(record, "MSRValue", UINT64_MAX);
}

static void write_filter(struct record *record, struct file_event *event, struct buffer *terms)
{
	const char *filter = record_text(record, "Filter");
	const uint64_t value = number_of(record, "FILTER_VALUE", UINT32_MAX);

	if (strchr(filter, '='))
		buffer_printf(terms, ",%s", filter);
	else if (value && text_ends_with(filter, "Filter1"))
		buffer_printf(terms, ",config1=0x%" PRIx64, value << 32);
	else
		event->needs_filter = strcasestr(filter, "filter") || strcasestr(filter, "match");
}

static void write_uncore_terms(struct record *record, struct file_event *event,
			       struct buffer *terms)
{
	static const char plain[][2][12] = {
		{"EdgeDetect", "edge"},       {"Invert", "inv"},
		{"PortMask", "ch_mask"},      {"FCMask", "fc_mask"},
		{"RdWrMask", "rdwrmask"},     {"EnAllCores", "enallcores"},
		{"SliceId", "sliceid"},       {"EnAllSlices", "enallslices"},
		{"ThreadMask", "threadmask"}, {"CounterMask", "cmask"},
	};
	const bool fixed = strcasecmp(record_text(record, "Counter"), "FIXED") == 0 ||
			   strcasecmp(record_text(record, "CounterType"), "FIXED") == 0;
	/* Where Intel gives these two, the umask's upper bits repeat them. */
	const bool repeats = hint_of(*record, "PortMask") || hint_of(*record, "FCMask");
	const uint64_t code =
		number_of(record, "EventCode", 0xffff) | number_of(record, "ExtSel", 1) << 8;
	const uint64_t whole = number_of(record, "UMask", UINT64_MAX) |
			       number_of(record, "UMaskExt", UINT32_MAX) << 8;
	const uint64_t umask = repeats ? whole & 0xff : whole;

	if (strcasecmp(record_text(record, "CounterType"), "FREERUN") == 0)
		event->unusable = "it is a free-running counter, which Linux names in sysfs; "
				  "see `pmcd list free_running`";
	buffer_printf(terms, "event=0x%" PRIx64 ",umask=0x%" PRIx64, fixed ? 0xff : code,
		      fixed ? 0 : umask);
	for (size_t i = 0; i < ARRAY_SIZE(plain); i++) {
		const uint64_t value = number_of(record, plain[i][0], UINT32_MAX);

		if (value)
			buffer_printf(terms, ",%s=0x%" PRIx64, plain[i][1], value);
	}
	write_filter(record, event, terms);
}

static char *lower_copy(struct arena *arena, const char *prefix, const char *text)
{
	char *copy = arena_printf(arena, "%s%s", prefix, text);

	for (char *at = copy; at && *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return copy;
}

static char *folded_copy(struct arena *arena, const char *name)
{
	char *copy = arena_strdup(arena, name);

	if (copy)
		spelling_fold(copy, strlen(copy), copy);
	return copy;
}

/* Sets the PMU from the event's Unit. False when out of memory. */
static bool place(const char *unit, struct arena *arena, struct file_event *event)
{
	static const char renamed[][2][16] = {
		{"CBO", "uncore_cbox"},   {"SBO", "uncore_sbox"},   {"QPI LL", "uncore_qpi"},
		{"UPI LL", "uncore_upi"}, {"iMPH-U", "uncore_arb"}, {"NCU", "uncore_clock"},
		{"L3PMC", "amd_l3"},      {"DFPMC", "amd_df"},      {"UMCPMC", "amd_umc"},
	};

	if (!*unit || strcmp(unit, "core") == 0 || strcmp(unit, "cpu") == 0)
		return true;
	event->uncore = !text_after(unit, "cpu_");
	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++) {
		if (strcasecmp(renamed[i][0], unit) == 0) {
			event->pmu = renamed[i][1];
			return true;
		}
	}
	event->pmu = lower_copy(arena, event->uncore ? "uncore_" : "", unit);
	return event->pmu;
}

static bool same_pmu(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

static int insert(struct event_table *table, struct file_event *event)
{
	const size_t length = strlen(event->name);

	event->same_name = map_get(&table->by_name, event->name, length);
	for (const struct file_event *other = event->same_name; other; other = other->same_name) {
		if (same_pmu(other->pmu, event->pmu))
			return 0;
	}
	if (map_put(&table->by_name, event->name, length, event) < 0)
		return -ENOMEM;
	*(table->last ? &table->last->next : &table->first) = event;
	table->last = event;
	return 0;
}

static int add_event(struct event_table *table, const struct host *host,
		     const struct mapped_file *file, struct record *record)
{
	CLEANUP(buffer_release) struct buffer terms = {0};
	struct arena *arena = &table->arena;
	struct file_event *event = ARENA_NEW(arena, struct file_event, 1);
	const char *brief = record_text(record, "BriefDescription");

	if (!event)
		return -ENOMEM;
	*event = (struct file_event){
		.name = folded_copy(arena, record_text(record, "EventName")),
		.description = arena_strdup(
			arena, *brief ? brief : record_text(record, "PublicDescription")),
		.scale_unit = arena_strdup(arena, record_text(record, "ScaleUnit")),
		.pmu = file->pmu,
		.precise = hint_of(*record, "PEBS") || hint_of(*record, "Precise"),
		.counters = counters_of(record, host),
		.period = (uint32_t)hint_of(*record, "SampleAfterValue"),
	};
	if (!event->name || !event->description || !event->scale_unit ||
	    !place(record_text(record, "Unit"), arena, event))
		return -ENOMEM;
	if (event->uncore) {
		write_uncore_terms(record, event, &terms);
		event->terms = terms.failed ? NULL : arena_strdup(arena, terms.data);
		if (!event->terms)
			return -ENOMEM;
	} else {
		encode_core(record, host, event);
	}
	/* The kernel's x86 files leave out a code of zero. */
	if (record->malformed ||
	    (!record_field(record, "EventCode") && !event->config && !event->uncore))
		event->unusable = "its entry in the event file has a missing or malformed code";
	return insert(table, event);
}

struct reading_events {
	struct event_table *table;
	const struct host *host;
	const struct mapped_file *file;
};

static int visit_event(struct record *record, void *data)
{
	const struct reading_events *reading = data;

	if (!*record_text(record, "EventName"))
		return 0;
	return add_event(reading->table, reading->host, reading->file, record);
}

int event_table_read(struct event_table *table, const struct host *host,
		     const struct mapped_file *file, struct error *error)
{
	return records_each(file, NULL, visit_event, &(struct reading_events){table, host, file},
			    error);
}

void event_table_release(struct event_table *table)
{
	map_release(&table->by_name);
	arena_release(&table->arena);
	*table = (struct event_table){0};
}
