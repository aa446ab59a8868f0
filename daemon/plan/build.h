#pragma once

#include "daemon/plan/plan.h"

/*
 * Resolves the events, asks the kernel which it takes, and fits them into parts. It may block, and
 * may run on any thread. Takes over the config and the host, also when it fails.
 *
 * Returns 0, -ENOMEM, -EINVAL for a wrong config, or -ENODEV if a required group cannot count.
 */
int plan_build(struct config *config, struct host *host, const struct plan_options *options,
	       struct plan **ret, struct error *error);

/* The same config for this host once more, now that its BPF program has failed to load. */
int plan_build_without_bpf(const struct plan *plan, int refusal, const struct error *cause,
			   struct plan **ret, struct error *error);
