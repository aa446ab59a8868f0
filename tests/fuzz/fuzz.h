#pragma once

#include <string.h>

#include "lib/base/error.h"
#include "lib/host/host.h"

/* Takes any bytes, which it may change. A NUL follows them, and nothing else. */
typedef void fuzz_function(char *text, size_t size);

struct fuzz_target {
	const char *name; /* also that of its directory in the corpus */
	fuzz_function *run;
};

/* Ends with an entry that has no name. */
extern const struct fuzz_target fuzz_targets[];

void fuzz_run(const struct fuzz_target *target, const void *bytes, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, "", __FILE__, __LINE__))
#define REQUIRE_OF(text, condition) \
	((condition) ? (void)0 : fuzz_fail(#condition, text, __FILE__, __LINE__))
void fuzz_fail(const char *condition, const char *text, const char *file, int line)
	__attribute__((noreturn));

/* Makes a temporary directory the current one, until the process ends. All files are in it. */
void fuzz_enter_scratch(void);
void fuzz_write(const char *path, const char *bytes, size_t size);

/* A machine whose sysfs and procfs are "sys" and "proc", and on which no event may be opened. */
extern struct kernel fuzz_kernel;

/* That model, or with one that cannot be read, a Skylake server. */
struct host *fuzz_host(const char *model);

/* Cuts the first line off *rest. Past the end, lines are empty. */
char *fuzz_line(char **rest);

/* Whether text is UTF-8 with no control character. */
bool is_printable(const char *text);
/* Whether text is one or more of a-z, 0-9 and _. */
bool is_stem(const char *text);

fuzz_function fuzz_accept, fuzz_cgroup_path, fuzz_config, fuzz_cpu_list, fuzz_event,
	fuzz_event_file, fuzz_formula, fuzz_front, fuzz_mapfile, fuzz_procfs, fuzz_ring, fuzz_sysfs,
	fuzz_web_config;
