#pragma once

#include "lib/cpu/cpuid.h"

/* A JSON file that a mapfile.csv names. The strings last until the visitor returns. */
struct mapped_file {
	const char *path;
	const char *root; /* the mapfile's directory */
	const char *pmu;  /* the one kind of core that the file is for, or NULL */
	bool uncore;
	bool missing; /* as after a partial download */
	bool in_tree; /* found in a directory of the kernel's layout, which has other JSON too */
	bool metrics; /* it has no events */
};

typedef int mapfile_visitor(const struct mapped_file *file, void *data);

/*
 * Visits the files for a CPU, or with NULL for every CPU, by the mapfiles of a directory in Intel's
 * layout or the kernel's. Returns the first result that is not 0, -EINVAL for a broken mapfile, or
 * -errno. A directory without a mapfile has no files.
 */
int mapfile_each(const char *directory, const struct cpu_identity *cpu, mapfile_visitor *visit,
		 void *data, struct error *error);
