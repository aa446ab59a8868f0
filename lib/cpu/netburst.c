/* The Pentium 4 encoder. Linux packs the ESCR above the CCCR, with its own index as the event. */
#include <inttypes.h>

#include "lib/cpu/encoder.h"

#define INDEX (UINT64_C(0x3f) << 57)
#define MASK (UINT64_C(0xffff) << 41)
#define TAG_VALUE (UINT64_C(0xf) << 37)
#define TAG_ENABLE (UINT64_C(1) << 36)
#define CASCADE (UINT64_C(1) << 30)
#define FORCE_OVERFLOW (UINT64_C(1) << 25)
#define EDGE (UINT64_C(1) << 24)
#define THRESHOLD (UINT64_C(0xf) << 20)
#define COMPLEMENT (UINT64_C(1) << 19)
#define COMPARE (UINT64_C(1) << 18)
#define PEBS (UINT64_C(1) << 7)
#define METRIC UINT64_C(0x3f)
#define USER_FIELDS \
	(INDEX | MASK | TAG_VALUE | TAG_ENABLE | EDGE | THRESHOLD | COMPLEMENT | COMPARE | METRIC)
/* The ESCR's privilege bits, which the kernel fills in. */
#define LEVEL_USER (UINT64_C(1) << 34)
#define LEVEL_KERNEL (UINT64_C(1) << 35)

#define LAST_METRIC 9
#define OTHER_BUS_AGENTS (UINT64_C(0x24) << 41)

enum {
	INDEX_ITLB_REFERENCE = 2,
	INDEX_CACHE_REFERENCE = 9,
	INDEX_BUS_DATA = 12,
	INDEX_POWER = 24,
	INDEX_BRANCH_TYPE = 28,
	INDEX_EXECUTION = 36,
	INDEX_REPLAY = 37,
	INDEX_INSTRUCTIONS = 38,
	INDEX_MISPREDICTED = 42,
};

/* A hyper-thread gets one ESCR of each pair. */
enum escr {
	BPU,
	BSU,
	FSB,
	ITLB,
	MOB,
	PMH,
	MS,
	TBPU,
	TC,
	DAC,
	FIRM,
	SAAT,
	ALF,
	CRU0,
	CRU2,
	RAT,
};

/* By Linux's index. A shared event cannot tell the hyper-threads apart. */
static const struct {
	uint8_t escr;
	bool shared;
} events[] = {
	{TC, true},    {BPU, false},  {ITLB, false}, {DAC, false},  {SAAT, false}, {SAAT, false},
	{SAAT, false}, {MOB, false},  {PMH, true},   {BSU, false},  {FSB, false},  {FSB, true},
	{FSB, true},   {BSU, true},   {BSU, true},   {FIRM, true},  {FIRM, true},  {FIRM, true},
	{FIRM, true},  {FIRM, true},  {FIRM, true},  {FIRM, true},  {FIRM, true},  {TC, false},
	{FSB, false},  {MS, false},   {MS, false},   {TBPU, false}, {TBPU, false}, {ALF, false},
	{DAC, true},   {FSB, false},  {FSB, false},  {FSB, false},  {FSB, false},  {CRU2, false},
	{CRU2, false}, {CRU2, false}, {CRU0, false}, {CRU0, false}, {RAT, false},  {CRU2, false},
	{CRU0, false}, {CRU2, false}, {CRU2, false}, {CRU0, false},
};

/* The counters that an ESCR feeds, as the first hyper-thread numbers them. */
static uint64_t counters_of(enum escr escr)
{
	if (escr <= PMH)
		return 1 << 0;
	if (escr <= TC)
		return 1 << 4 | 1 << 5;
	if (escr <= SAAT)
		return 1 << 8 | 1 << 9;
	return 1 << 12 | 1 << 13 | 1 << 16;
}

static unsigned index_of(const struct event_code *code)
{
	static const uint8_t generic[] = {
		[PERF_COUNT_HW_CPU_CYCLES] = INDEX_POWER,
		[PERF_COUNT_HW_INSTRUCTIONS] = INDEX_INSTRUCTIONS,
		[PERF_COUNT_HW_CACHE_REFERENCES] = INDEX_CACHE_REFERENCE,
		[PERF_COUNT_HW_CACHE_MISSES] = INDEX_CACHE_REFERENCE,
		[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = INDEX_BRANCH_TYPE,
		[PERF_COUNT_HW_BRANCH_MISSES] = INDEX_MISPREDICTED,
		[PERF_COUNT_HW_BUS_CYCLES] = INDEX_BUS_DATA,
	};
	const uint8_t id = (uint8_t)code->config;

	if (code->type == PERF_TYPE_HARDWARE)
		return id < ARRAY_SIZE(generic) ? generic[id] : UINT8_MAX;
	if (code->type == PERF_TYPE_HW_CACHE)
		return id == PERF_COUNT_HW_CACHE_ITLB ? INDEX_ITLB_REFERENCE : INDEX_REPLAY;
	return (unsigned)((code->config & INDEX) >> 57);
}

/* All replay metrics go through one ESCR, which keeps them from counting at the same time. */
void netburst_needs(const struct event_code *code, struct counter_needs *ret)
{
	const unsigned index = index_of(code);

	*ret = (struct counter_needs){.general = UINT64_MAX};
	if (index >= ARRAY_SIZE(events))
		return;
	ret->general = counters_of(events[index].escr);
	ret->registers = (uint32_t)REGISTER_FIRST_ESCR << events[index].escr;
	ret->register_value = code->config | (code->exclude_user ? 0 : LEVEL_USER) |
			      (code->exclude_kernel ? 0 : LEVEL_KERNEL);
}

void netburst_fillers(struct event_code ret[NETBURST_FILLERS])
{
	static const uint8_t escrs[NETBURST_FILLERS] = {BPU, MS, TBPU, DAC, SAAT, ALF, CRU0, CRU2};

	for (size_t i = 0; i < NETBURST_FILLERS; i++) {
		uint64_t index = 0;

		while (events[index].escr != escrs[i])
			index++;
		ret[i] = (struct event_code){.type = PERF_TYPE_RAW, .config = index << 57};
	}
}

/*
 * The watchdog came first, and keeps the counter and the ESCR that it got then. Linux's stand-in
 * for cycles beside it is of no use: it would count halted cycles too, and as programmed it reads
 * zero.
 */
void netburst_watchdog_needs(struct counter_needs *ret)
{
	netburst_needs(&(struct event_code){.type = PERF_TYPE_HARDWARE}, ret);
}

static int check_code(const struct encoding *encoding, struct error *error)
{
	const uint64_t config = encoding->code.config;
	const unsigned index = index_of(&encoding->code);

	if (config & (CASCADE | FORCE_OVERFLOW))
		return error_set(error, -EOPNOTSUPP, "Linux does not offer %s",
				 config & CASCADE ? "cascading of counters" : "forced overflow");
	if (index >= ARRAY_SIZE(events) || (config & METRIC) > LAST_METRIC || (config & PEBS))
		return error_set(error, -EOPNOTSUPP,
				 "%#" PRIx64 " is no event in Linux's packing for the Pentium 4",
				 config);
	if (index == INDEX_REPLAY && encoding->via == VIA_LIBPFM)
		return error_set(error, -EOPNOTSUPP,
				 "libpfm4 drops the replay metric; use a name from `pmcd list`");
	return 0;
}

static int check_reach(const struct core_query *query, const struct event_code *code,
		       struct error *error)
{
	const unsigned index = index_of(code);

	if (!query->confined)
		return 0;
	if (index == INDEX_BUS_DATA && (code->config & OTHER_BUS_AGENTS))
		return encoder_refuse_confined("an event for other bus agents", error);
	if (events[index].shared && query->smt)
		return error_set(
			error, -EOPNOTSUPP,
			"this event counts both hyper-threads, and so other people's work; "
			"use the cpu or system scope");
	return 0;
}

int netburst_apply(const struct core_query *query, struct encoding *encoding, struct error *error)
{
	const struct modifiers *modifiers = &query->modifiers;
	const uint32_t offered = MODIFIERS_OF_LEVEL | MODIFIER_BIT(EDGE) | MODIFIER_BIT(THRESHOLD) |
				 MODIFIER_BIT(COMPARE) | MODIFIER_BIT(COMPLEMENT);
	uint64_t *config = &encoding->code.config;
	int r;

	r = encoder_refuse_others(modifiers, offered, "a Pentium 4", error);
	if (r == 0)
		r = check_code(encoding, error);
	if (r < 0)
		return r;

	*config &= USER_FIELDS;
	encoder_place(modifiers, MODIFIER_EDGE, EDGE, config);
	encoder_place(modifiers, MODIFIER_THRESHOLD, THRESHOLD, config);
	encoder_place(modifiers, MODIFIER_COMPLEMENT, COMPLEMENT, config);
	encoder_place(modifiers, MODIFIER_COMPARE, COMPARE, config);
	if (*config & (EDGE | THRESHOLD | COMPLEMENT)) {
		if (modifiers_have(modifiers, MODIFIER_COMPARE) && !(*config & COMPARE))
			return error_set(error, -EINVAL,
					 "edge, threshold and complement need compare");
		*config |= COMPARE;
	}
	if (!(*config & MASK))
		return error_set(error, -EOPNOTSUPP, "with no mask bit, this event counts nothing");
	return check_reach(query, &encoding->code, error);
}

size_t netburst_decode(const struct event_code *code, struct code_field *ret)
{
	static const struct layout fields[] = {
		{"event", INDEX},           {"mask", MASK},       {"tag_value", TAG_VALUE},
		{"tag_enable", TAG_ENABLE}, {"edge", EDGE},       {"threshold", THRESHOLD},
		{"complement", COMPLEMENT}, {"compare", COMPARE}, {"metric", METRIC},
	};

	return encoder_split(fields, ARRAY_SIZE(fields), code->config, ret, 0);
}
