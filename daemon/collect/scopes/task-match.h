#pragma once

#include "daemon/config/config.h"
#include "lib/tasks/table.h"

/* The `match` entries of one group. */
struct matcher {
	struct kernel *kernel;
	struct process_table *table;
	const struct config_group *group;
	struct pidfile *pidfiles; /* one for each entry */
	bool searches;            /* some entry names no process, so all must be looked at */
	struct error complaint;   /* about a pid file, as of the last refresh; may be empty */
};

/* Returns 0 or -ENOMEM. Release it either way. */
int matcher_init(struct matcher *matcher, struct kernel *kernel, const struct config_group *group);
void matcher_release(struct matcher *matcher);

/*
 * Brings the table up to date for these entries. Sets *renamed if a pid file names another process
 * than before, which voids earlier verdicts. Returns 0 or -errno.
 */
int matcher_refresh(struct matcher *matcher, bool *renamed);

/* Gives the first entry that selects the process, or NULL. Returns 0 or -errno. */
int matcher_select(const struct matcher *matcher, struct process *process,
		   const struct config_match **ret);

/* Returns 1, 0 or -ENOMEM. */
int regex_matches(const regex_t *regex, const char *text);
