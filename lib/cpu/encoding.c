#include "lib/cpu/encoding.h"

#include <string.h>

#define ENDLESS_PERIOD (UINT64_C(1) << 62)

const char *reason_name(enum reason reason)
{
	static const char *const names[] = {
		[REASON_NONE] = "",
		[REASON_NO_PMU] = "no_pmu",
		[REASON_PERMISSION] = "permission",
		[REASON_UNSUPPORTED] = "unsupported",
		[REASON_UNKNOWN] = "unknown",
		[REASON_STARVED] = "starved",
		[REASON_LIMIT] = "limit",
		[REASON_PAUSED] = "paused",
	};

	return names[reason];
}

const char *via_name(enum via via)
{
	static const char *const names[] = {
		[VIA_FIXED] = "fixed",
		[VIA_ARCHITECTURAL] = "architectural",
		[VIA_MODEL] = "model",
		[VIA_FILE] = "file",
		[VIA_LIBPFM] = "libpfm",
		[VIA_SYSFS] = "sysfs",
		[VIA_GENERIC] = "generic",
		[VIA_SOFTWARE] = "software",
		[VIA_SCHEDULER] = "scheduler",
		[VIA_TRACEPOINT] = "tracepoint",
		[VIA_RAW] = "raw",
	};

	return names[via];
}

bool event_code_equal(const struct event_code *a, const struct event_code *b)
{
	return a->type == b->type && a->config == b->config && a->config1 == b->config1 &&
	       a->config2 == b->config2 && a->exclude_user == b->exclude_user &&
	       a->exclude_kernel == b->exclude_kernel && a->exclude_guest == b->exclude_guest &&
	       a->exclude_host == b->exclude_host &&
	       strcmp(a->filter ?: "", b->filter ?: "") == 0 && a->precise_ip == b->precise_ip &&
	       a->sample_period == b->sample_period && a->sample_type == b->sample_type &&
	       a->branch_filter == b->branch_filter;
}

void event_code_to_attr(const struct event_code *code, struct perf_event_attr *attr)
{
	*attr = (struct perf_event_attr){
		.size = sizeof(*attr),
		.type = code->type,
		.config = code->config,
		.config1 = code->config1,
		.config2 = code->config2,
		.exclude_user = code->exclude_user,
		.exclude_kernel = code->exclude_kernel,
		.exclude_guest = code->exclude_guest,
		.exclude_host = code->exclude_host,
		.pinned = code->pinned,
		.exclude_hv = code->exclude_user || code->exclude_kernel,
		/* Precision changes no count, and Linux refuses it unless the event is sampled. */
		.precise_ip = code->sample_period ? code->precise_ip & 3 : 0,
		.sample_period = code->sample_period
					 ?: code->endless_period ? ENDLESS_PERIOD
								 : 0,
		.sample_type = code->sample_type,
		.branch_sample_type = code->branch_filter,
	};
}
