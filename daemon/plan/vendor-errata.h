#pragma once

#include "daemon/plan/draft.h"
#include "lib/events/sources/metric-file.h"

/*
 * The vendor's formula, times a correction where a sum over CPUs would belie the metric's name.
 * `exported` is false where another formula refers to it. NULL when out of memory.
 */
const char *vendor_formula(const struct draft *draft, const struct file_metric *metric,
			   bool exported);
