/* Gives each target its corpus, in a process of its own, and reports in TAP. */
#include <limits.h>
#include <stdio.h>
#include <sys/wait.h>

#include "lib/base/file.h"
#include "lib/host/pmu.h"
#include "tests/fuzz/fuzz.h"

struct replay {
	const struct fuzz_target *target;
	char directory[PATH_MAX];
	unsigned n_files;
};

static int replay_file(const char *name, void *data)
{
	CLEANUP(buffer_release) struct buffer bytes = {0};
	struct replay *replay = data;
	char path[PATH_MAX];

	printf("# %s/%s\n", replay->target->name, name);
	REQUIRE(path_format(path, "%s/%s", replay->directory, name) == 0);
	REQUIRE(file_read(path, 1 << 20, &bytes) == 0);
	fuzz_run(replay->target, bytes.data, bytes.length);
	replay->n_files++;
	return 0;
}

static void replay_target(const struct fuzz_target *target)
{
	struct replay replay = {.target = target};
	char path[PATH_MAX];

	REQUIRE(path_format(path, "%s/tests/fuzz/corpus/%s", getenv("PMCD_SRCDIR") ?: ".",
			    target->name) == 0);
	REQUIRE_OF(path, realpath(path, replay.directory));
	fuzz_enter_scratch();
	fuzz_run(target, "", 0);
	REQUIRE(directory_each(replay.directory, replay_file, &replay) == 0 && replay.n_files > 0);
}

int main(void)
{
	unsigned number = 0;

	setvbuf(stdout, NULL, _IOLBF, 0);
	for (const struct fuzz_target *target = fuzz_targets; target->name; target++) {
		const pid_t child = fork();
		int status;

		if (child == 0) {
			replay_target(target);
			return 0;
		}
		REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
		printf("%s %u - the %s target holds on its corpus\n", status == 0 ? "ok" : "not ok",
		       ++number, target->name);
	}
	printf("1..%u\n", number);
	return 0;
}
