#pragma once

#include "daemon/plan/draft.h"
#include "lib/events/sources/metric-file.h"

/* What a group's `vendor_metrics` select on this CPU. */
struct vendor_selection {
	struct vendor_choice {
		const struct file_metric *metric; /* NULL for a word that selects nothing */
		const char *word;
	} * items;
	size_t count;
	size_t capacity;
};

void vendor_selection_release(struct vendor_selection *selection);

/* Each returns as plan_build(). */
int draft_select_vendor_metrics(struct draft *draft, struct vendor_selection *ret);
int draft_add_vendor_metric(struct draft *draft, const struct vendor_choice *choice);
