#pragma once

/* The provider that opens a kernel group for each part at each place. */

#include "daemon/collect/providers/perf-source.h"

struct perf_provider {
	struct provider provider;
	struct cpuset *part_cpus; /* of a hybrid CPU's PMUs, read once a scan */
};

extern const struct provider_ops perf_provider_ops;

/* For a provider that builds on this one. Its sources are `size` bytes, perf_source first. */
int perf_open(struct provider *provider, const struct source_spec *spec, size_t size,
	      struct availability *trouble, struct perf_source **ret);
void perf_end_scan(struct provider *provider);
void perf_close(struct source *source);

/* Any thread: for how long an open source has counted in all, or UINT64_MAX if that is unknown. */
uint64_t perf_enabled_time(struct source *source);

/* Closes a counter that is of no use after all. Returns 0, or -ESRCH if the place is gone. */
int perf_refuse(struct perf_source *perf, struct counter *counter, int code, size_t member);
