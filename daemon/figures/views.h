#pragma once

#include <stdbool.h>

enum {
	N_VIEWS = 11,
	VIEW_MAX_LABELS = 4,
};

/* How `pmcd top` and the page show the targets of one scope. */
struct view {
	const char *scope;
	const char *title;
	const char *labels[VIEW_MAX_LABELS]; /* that tell its targets apart */
	bool is_work; /* as in struct terms; but the root cgroup's clock also runs while idle */
};

/* In the order in which they are offered. */
extern const struct view views[N_VIEWS];
