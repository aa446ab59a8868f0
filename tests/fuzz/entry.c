/* libFuzzer's way in. PMCD_FUZZ_TARGET names the target; paths among the arguments are absolute. */
#include <stdio.h>

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const struct fuzz_target *target = fuzz_targets;

int LLVMFuzzerInitialize(UNUSED int *argc, UNUSED char ***argv)
{
	const char *name = getenv("PMCD_FUZZ_TARGET") ?: "";

	while (target->name && strcmp(target->name, name) != 0)
		target++;
	if (!target->name) {
		fprintf(stderr, "PMCD_FUZZ_TARGET: there is no target '%s'\n", name);
		exit(2);
	}
	fuzz_enter_scratch();
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	fuzz_run(target, bytes, size);
	return 0;
}
