#pragma once

#include "daemon/collect/providers/perf.h"

/* For a `sample` group: the perf provider with a ring on its one part. It has a perf_provider. */
extern const struct provider_ops sampling_provider_ops;
