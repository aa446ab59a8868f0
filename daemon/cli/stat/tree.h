#pragma once

#include "daemon/cli/stat/result.h"

/* Joins the top-down lines of each target into a tree, and marks its bottleneck. */
void stat_link_trees(struct stat_result *result);

/* Appends one target's tree with bars, and a sentence on its bottleneck. */
void stat_append_tree(struct buffer *out, const struct stat_result *result, const char *target,
		      bool utf8);
