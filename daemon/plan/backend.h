#pragma once

#include "daemon/plan/draft.h"

/*
 * First of all: gives a group of tasks or cgroups a config in which `backend` is no longer auto, as
 * its parts depend on that. Returns 0 or -ENOMEM.
 */
int draft_choose_backend(struct draft *draft, size_t n_counts);

/* A group that was given to BPF turns out to have nothing for it to count. */
int draft_do_without_bpf(struct draft *draft);
