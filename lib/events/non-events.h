#pragma once

#define VENDOR_METRIC_ADVICE                                                       \
	"this is a vendor's metric, which is a formula over events; put it under " \
	"`vendor_metrics` or after -M"

/* For what perf takes after -e, and pmcd cannot count: what it is, and what to write. Else NULL. */
const char *non_event_advice(const char *spelling);

/* Likewise for a PMU that gives samples or traces, and no counts. */
const char *non_counting_pmu_advice(const char *pmu);
