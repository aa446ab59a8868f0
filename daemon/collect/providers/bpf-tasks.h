#pragma once

/*
 * The BPF provider for threads. A thread may be over before any scan could find it, so its segments
 * are gathered in the *sum* of their labels from the start. The next scan gives the sum a source,
 * whose first reading has all that was gathered. All but new and free are for the loop.
 */

#include "daemon/collect/providers/bpf.h"
#include "daemon/collect/scan.h"

struct task_sum;

/* Worker. Returns 0, or -errno with the reason and a sentence. */
int bpf_tasks_new(const struct group_context *context, struct provider **ret, enum reason *reason,
		  struct error *error);
void bpf_tasks_free(struct provider *provider);

/* A sum's target is live while it is held, or is added to. NULL when out of memory. */
struct task_sum *task_sum_hold(struct provider *provider, const char *labels);

/* Takes NULL. */
void task_sum_release(struct provider *provider, struct task_sum *sum);

void task_sum_add(struct provider *provider, struct task_sum *sum, const struct segment *segment);

/* If `from` has no source yet, moves all that it has gathered. */
void task_sum_move(struct provider *provider, struct task_sum *from, struct task_sum *to);

/* Ends a scan: opens the sources of new sums, and closes those of idle ones. Returns 0 or -ENOMEM.
 */
int bpf_tasks_conclude(struct provider *provider, struct scan *scan);
