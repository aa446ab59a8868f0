#include "tests/unit/support/suite.h"

#include <stdio.h>
#include <stdlib.h>

#include "lib/base/text.h"
#include "lib/events/sources/libpfm-environment.h"

#define SKIP_MARK "skipped: "

void test_skip(const char *why)
{
	ck_abort_msg(SKIP_MARK "%s", why);
	abort();
}

uint64_t test_random(uint64_t *state)
{
	uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);

	bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
	return bits ^ (bits >> 31);
}

/* Check knows no skip, so its own TAP log is rewritten. */
static int print_tap(FILE *log)
{
	CLEANUP(freep) char *line = NULL;
	size_t size = 0;
	int status = EXIT_SUCCESS;

	while (getline(&line, &size, log) > 0) {
		const char *failed = text_after(line, "not ");
		const char *skip = failed ? strstr(failed, SKIP_MARK) : NULL;

		if (skip) {
			printf("%.*s# SKIP %s", (int)(skip - failed), failed,
			       skip + strlen(SKIP_MARK));
			continue;
		}
		fputs(line, stdout);
		if (failed)
			status = EXIT_FAILURE;
	}
	return status;
}

int main(void)
{
	FILE *log = tmpfile();
	char path[32];

	if (!log)
		return EXIT_FAILURE;
	snprintf(path, sizeof(path), "/dev/fd/%d", fileno(log));

	/* The timeout only ends a hang; no test measures speed. */
	setenv("CK_DEFAULT_TIMEOUT", "300", 0);

	if (libpfm_set_environment() < 0)
		return EXIT_FAILURE;

	SRunner *runner = srunner_create(test_suite());
	srunner_set_tap(runner, path);
	srunner_run_all(runner, CK_SILENT);
	srunner_free(runner);

	const int status = print_tap(log);
	fclose(log);
	return status;
}
