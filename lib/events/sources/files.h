#pragma once

#include "lib/base/text.h"
#include "lib/events/finding.h"
#include "lib/events/sources/metric-file.h"

/*
 * Intel's perfmon JSON and the kernel's pmu-events JSON for one host, read on first use. Calls
 * fail with -EINVAL for a broken file, or another negative errno.
 */
struct event_files;

/* The directories' names outlive the result. NULL when out of memory. */
struct event_files *event_files_new(const struct host *host, const char *const *dirs,
				    size_t n_dirs);
void event_files_free(struct event_files *files);

/* Sets *ret to the kind of PMU that counts this CPU's uncore event of that name, if it has one. */
int event_files_uncore_kind(struct event_files *files, const char *name, const char **ret,
			    struct error *error);

/* If no file covers this CPU, appends a sentence that says which files to put where. */
int event_files_advise(struct event_files *files, struct buffer *out, struct error *error);

/* 1 if the file of any CPU has the name; else 0, with all names offered to `nearest`; or -ENOMEM.
 */
int event_files_known_anywhere(struct event_files *files, const char *name,
			       struct nearest *nearest);

/* Visits this CPU's events. Returns the first result that is not 0. */
int event_files_each(struct event_files *files, catalog_visitor *visit, void *data,
		     struct error *error);

/* Gives this CPU's metrics. They last as long as `files`. */
int event_files_metrics(struct event_files *files, const struct metric_table **ret,
			struct error *error);

/*
 * As event_files_known_anywhere(), for the name of a metric or of a group of them. Where no file
 * has any metric, no name can be told from a typo, and it gives 1.
 */
int event_files_metric_known_anywhere(struct event_files *files, const char *name,
				      struct nearest *nearest);

/* The text of the file `version` in the first directory that files were read from; else NULL. */
const char *event_files_version(const struct event_files *files);

name_finder find_in_files;

enum {
	MAX_DEFAULT_EVENT_DIRS = 3,
};

/*
 * Appends the directories that are searched after the user's own: `events` beside the program, as
 * in a build directory, and the installed ones. Returns 0 or -ENOMEM.
 */
int event_files_add_default_dirs(struct arena *arena, const char **dirs, size_t *count);

#define CATALOG_SYSTEM_DIR "/usr/share/pmcd/events"
