/* From what a source found to what may be opened: modifiers, checks and counter needs. */
#include <inttypes.h>
#include <string.h>

#include "lib/cpu/capacity.h"
#include "lib/cpu/constraints.h"
#include "lib/cpu/features.h"
#include "lib/events/finding.h"
#include "lib/events/finish.h"
#include "lib/events/sources/builtin.h"
#include "lib/events/syntax/modifier-words.h"
#include "lib/events/terms.h"
#include "lib/host/capacity.h"
#include "lib/host/pmu-arm.h"

enum {
	SLOTS_CONFIG = 0x0400,
	TOPDOWN_METRIC_CONFIG = 0x8000, /* and the metric's number in bits 8 to 10 */
	UPPER_UMASK_SHIFT = 40,
	UNCORE_CLOCK_CONFIG = 0xff,
	NEHALEM_OCCUPANCY_RESET = 1 << 17,
	ARM_STALL_FRONTEND = 0x23,
	ARM_STALL = 0x3c,
	ARM_STALL_SLOT_FRONTEND = 0x3e,
};

static int has_sysfs_event(const struct lookup *lookup, const struct pmu *pmu, const char *name,
			   struct error *why)
{
	char text[PMU_TEXT_SIZE];
	const int r = pmu_read_file(lookup->host, pmu, "events", name, "", text);

	if (r < 0 && r != -ENOENT)
		return read_failure(why, r, pmu->name);
	return r == 0;
}

/* An Arm core opens a common event that it lacks, and reads zero. */
static int check_arm_event(const struct lookup *lookup, const struct pmu *pmu, uint64_t config,
			   struct error *why)
{
	int listed = 0;

	if ((config & ~UINT64_C(0x403f)) != 0)
		return 0;
	for (size_t i = 0; i < n_arm_events; i++) {
		if (arm_events[i].number == config)
			listed = has_sysfs_event(lookup, pmu, arm_events[i].name, why);
	}
	if (listed != 0)
		return MIN(listed, 0);
	return error_set(why, -EOPNOTSUPP,
			 "%s does not list the common event 0x%" PRIx64 ", so it would read zero",
			 pmu->name, config);
}

/* A raw code is passed on, since Ampere's own formulas build on these events. */
static bool is_miscounted_stall(const struct cpu_identity *cpu, const struct encoding *encoding)
{
	const uint32_t code = (uint32_t)encoding->code.config;

	if (!cpu_has(cpu, CPU_MISCOUNTS_FRONTEND_STALLS) || encoding->via == VIA_RAW)
		return false;
	if (encoding->via == VIA_GENERIC)
		return encoding->code.type == PERF_TYPE_HARDWARE &&
		       code == PERF_COUNT_HW_STALLED_CYCLES_FRONTEND;
	return code == ARM_STALL_FRONTEND || code == ARM_STALL || code == ARM_STALL_SLOT_FRONTEND;
}

const char *no_slots_counter(const struct host *host)
{
	return host->cpu.hypervisor[0] ? "this virtual machine's PMU has no slots counter, which "
					 "top-down needs; most "
					 "hypervisors hide it, so count top-down on the host"
				       : "these cores have no slots counter; Intel's big cores "
					 "have one from Ice Lake on";
}

/* Linux reads the top-down metrics only in a group that `slots` leads. */
static int attach_slots(const struct lookup *lookup, const struct pmu *pmu,
			struct encoding *encoding, struct error *why)
{
	const uint64_t select = encoding->code.config & 0xffff;

	if (select != SLOTS_CONFIG && (select & ~UINT64_C(0x0700)) != TOPDOWN_METRIC_CONFIG)
		return 0;

	const int listed = has_sysfs_event(lookup, pmu, "slots", why);
	if (listed < 0)
		return listed;
	if (!listed)
		return error_set(why, -EOPNOTSUPP, "%s", no_slots_counter(lookup->host));
	if (encoding->code.config != select)
		return error_set(why, -EOPNOTSUPP,
				 "the top-down counters take no cmask, inv, edge or any");
	encoding->leads = select == SLOTS_CONFIG;
	if (encoding->leads)
		return 0;

	struct encoding *slots = ARENA_NEW(lookup->arena, struct encoding, 1);
	if (!slots)
		return error_no_memory(why);
	*slots = (struct encoding){
		.code = encoding->code, .via = VIA_SYSFS, .scale = 1, .leads = true};
	slots->code.config = SLOTS_CONFIG;
	core_needs(&(struct core_query){.cpu = &lookup->host->cpu, .pmu = pmu->kind}, &slots->code,
		   &slots->needs);
	encoding->companion = slots;
	return 0;
}

/* Before version 6.11, Linux drops the upper half of a umask, and would count another event. */
static int check_wide_umask(const struct lookup *lookup, const struct pmu *pmu, uint64_t config,
			    struct error *why)
{
	char format[PMU_TEXT_SIZE];

	if (!(config >> UPPER_UMASK_SHIFT & 0xff) || pmu->assumed)
		return 0;

	const int r = pmu_read_file(lookup->host, pmu, "format", "umask", "", format);
	if (r < 0 && r != -ENOENT)
		return read_failure(why, r, pmu->name);
	if (r == 0 && strchr(format, ','))
		return 0;
	return error_set(why, -EOPNOTSUPP, "its umask has 16 bits, and this kernel takes only 8");
}

static int finish_core_encoding(const struct lookup *lookup, const struct pmu *pmu,
				const struct finding *finding, struct encoding *encoding,
				struct error *why)
{
	const struct core_query query = {&lookup->host->cpu, pmu->kind, finding->modifiers,
					 lookup->confined, lookup->host->smt};
	const struct cpu_identity *cpu = &lookup->host->cpu;

	if (is_miscounted_stall(cpu, encoding))
		return error_set(
			why, -EOPNOTSUPP,
			"AmpereOne miscounts stalls of the front end (erratum AC03_CPU_29); "
			"its raw code still gives the count");
	if (encoding->via == VIA_GENERIC)
		return 0;
	if (!finding->finished) {
		encoding->code.type = PERF_TYPE_RAW;

		const int r = encoder_apply(&query, encoding, why);
		if (r < 0)
			return r;
		encoding->code.type = pmu->type;
	}
	if (cpu->vendor == VENDOR_ARM || text_after(pmu->name, "armv"))
		return check_arm_event(lookup, pmu, encoding->code.config, why);
	if (cpu->vendor == VENDOR_INTEL && !cpu_has(cpu, CPU_ESCR))
		return check_wide_umask(lookup, pmu, encoding->code.config, why)
			       ?: attach_slots(lookup, pmu, encoding, why);
	return 0;
}

static bool has_code(const struct finding *finding, size_t n, const struct event_code *code)
{
	for (size_t i = 0; i < n; i++) {
		if (event_code_equal(&finding->encodings[i].code, code))
			return true;
	}
	return false;
}

static int finish_core(const struct lookup *lookup, const struct pmu *pmu, struct finding *finding)
{
	struct error why = {""};
	size_t kept = 0;

	for (size_t i = 0; i < finding->n_encodings; i++) {
		struct encoding encoding = finding->encodings[i];
		const int r = finish_core_encoding(lookup, pmu, finding, &encoding, &why);

		if (r < 0 && r != -EOPNOTSUPP)
			return error_set(lookup->error, r, "%s", why.text);
		if (r == 0 && !has_code(finding, kept, &encoding.code))
			finding->encodings[kept++] = encoding;
	}
	finding->n_encodings = kept;
	return kept ? 0 : finding_refuse(lookup, finding, REASON_UNSUPPORTED, "%s", why.text);
}

static int finish_software(const struct lookup *lookup, struct finding *finding)
{
	const struct modifiers *modifiers = &finding->modifiers;

	for (enum modifier m = 0; m < N_MODIFIERS; m++) {
		if (modifiers->value[m] && !(MODIFIERS_OF_LEVEL >> m & 1))
			return error_set(lookup->error, -EINVAL,
					 "%s is refused: only a hardware event takes it",
					 modifier_name(m));
	}
	for (size_t i = 0; i < finding->n_encodings; i++) {
		finding->encodings[i].code.exclude_kernel = modifiers_user_only(modifiers);
		finding->encodings[i].code.exclude_user = modifiers_kernel_only(modifiers);
	}
	return 0;
}

static int set_modifier_field(const struct lookup *lookup, const struct pmu *pmu,
			      enum modifier modifier, struct finding *finding)
{
	const uint64_t value = finding->modifiers.value[modifier];
	const char *name = modifier_name(modifier);
	int r = finding_set_field(lookup, pmu, name, value, finding);

	if (r == 0 && (modifier == MODIFIER_CMASK || modifier == MODIFIER_THRESHOLD))
		r = finding_set_field(lookup, pmu, "thresh", value, finding);
	if (r == -ERANGE || (r == 0 && value != 0))
		return finding_refuse(lookup, finding, REASON_UNSUPPORTED,
				      "%s cannot take %s=%" PRIu64, pmu->kind, name, value);
	return MIN(r, 0);
}

static void set_uncore_needs(const struct lookup *lookup, const struct pmu *pmu,
			     struct encoding *encoding)
{
	struct pmu_capacity capacity;

	/* Energy counters, and those that Linux selects with event 0xff, are always running. */
	if (!text_after(pmu->kind, "uncore") && !text_after(pmu->kind, "amd_"))
		return;
	fit_capacity(lookup->host, pmu->kind, &capacity);
	if (text_after(pmu->kind, "uncore") &&
	    (encoding->code.config & 0xff) == UNCORE_CLOCK_CONFIG)
		encoding->needs = (struct counter_needs){
			.fixed = encoding->code.config == UNCORE_CLOCK_CONFIG ? capacity.fixed : 0};
	else if (!encoding->needs.general)
		encoding->needs.general = capacity.general;
}

static int finish_other(const struct lookup *lookup, const struct pmu *pmu, struct finding *finding)
{
	const struct modifiers *modifiers = &finding->modifiers;

	if (modifiers_user_only(modifiers) || modifiers_kernel_only(modifiers) ||
	    modifiers->value[MODIFIER_PRECISE])
		return error_set(lookup->error, -EINVAL,
				 ":u, :k and :p are refused on %s: only a core's PMU takes them",
				 pmu->kind);

	const uint32_t fields = modifiers->given & ~(MODIFIERS_OF_LEVEL | MODIFIER_BIT(ONE_UNIT));
	for (enum modifier m = 0; m < N_MODIFIERS && !finding->finished; m++) {
		const int r = fields >> m & 1 ? set_modifier_field(lookup, pmu, m, finding) : 0;

		if (r < 0)
			return r;
	}
	for (size_t i = 0; i < finding->n_encodings; i++) {
		if (strcmp(pmu->kind, BUILTIN_UNCORE_PMU) == 0 &&
		    (finding->encodings[i].code.config & NEHALEM_OCCUPANCY_RESET))
			return error_set(lookup->error, -EINVAL,
					 "bit 17 is refused: Linux masks off the occupancy reset");
		if (strcmp(pmu->kind, BUILTIN_UNCORE_PMU) == 0 &&
		    (finding->encodings[i].code.config & 0xff) == UNCORE_CLOCK_CONFIG &&
		    finding->encodings[i].code.config != UNCORE_CLOCK_CONFIG)
			return error_set(lookup->error, -EINVAL,
					 "the uncore's fixed clock takes no other term");
		set_uncore_needs(lookup, pmu, &finding->encodings[i]);
	}
	return 0;
}

int finding_finish(const struct lookup *lookup, const struct pmu *pmu, struct finding *finding)
{
	if (!finding->finished)
		finding->modifiers = lookup->spelling->modifiers;
	if (modifiers_check_ambiguity(&finding->modifiers, lookup->error) < 0)
		return -EINVAL;
	if ((!pmu || !pmu->core) &&
	    (modifiers_guest_only(&finding->modifiers) || modifiers_host_only(&finding->modifiers)))
		return error_set(
			lookup->error, -EINVAL,
			":G and :H are refused here: only a core's PMU can tell guests from "
			"their host");
	if (!pmu)
		return finish_software(lookup, finding);
	if (!pmu->core)
		return finish_other(lookup, pmu, finding);
	return finding->n_encodings ? finish_core(lookup, pmu, finding) : 0;
}
