/*
 * Runs in the guest, and talks to the model of the PMU. Its arguments are steps:
 *
 *   hold, release   every counter stands still, or goes on
 *   sleep MS        lets that much time pass
 *   stall, flow     top-down is bound by the back end, or is as it was
 *   ledger          prints "CPU UNIT SELECT EXTRA EXTRA COUNT" for all counted since the last time
 *   register MSR    prints what that register of this CPU holds
 *   branch MS       runs for that long where the branch records point
 */
#include <cpuid.h>
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "lib/base/macros.h"
#include "tests/lab/x86/model/protocol.h"

union answer {
	struct {
		uint32_t eax, ebx, ecx, edx;
	};
	char text[16];
};

static union answer ask(enum model_request request, uint32_t argument)
{
	union answer answer;

	__cpuid_count(request, argument, answer.eax, answer.ebx, answer.ecx, answer.edx);
	return answer;
}

static void print_ledger(void)
{
	for (uint32_t offset = 0;; offset += sizeof(union answer)) {
		const union answer answer = ask(REQUEST_LEDGER, offset);

		if (printf("%.*s", (int)sizeof(answer), answer.text) < (int)sizeof(answer))
			return;
	}
}

static void print_register(uint32_t msr)
{
	const union answer answer = ask(REQUEST_REGISTER, msr);

	printf("0x%" PRIx64 "\n", (uint64_t)answer.edx << 32 | answer.eax);
}

static void run_beside_branches(uint32_t milliseconds)
{
	static const unsigned char instructions[N_BRANCH_KINDS][BRANCH_SPACING] = {
		[BRANCH_CONDITIONAL] = {0x75, 0x10},   [BRANCH_CALL] = {0xe8, 0x10},
		[BRANCH_INDIRECT_CALL] = {0xff, 0xd0}, [BRANCH_RETURN] = {0xc3},
		[BRANCH_INDIRECT_JUMP] = {0xff, 0xe0}, [BRANCH_JUMP] = {0xeb, 0x10},
	};
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	void *page = mmap((void *)BRANCH_PAGE, sizeof(instructions), PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	const clock_t end = clock() + (clock_t)milliseconds * (CLOCKS_PER_SEC / 1000);

	if (page == MAP_FAILED)
		err(EXIT_FAILURE, "mmap");
	memcpy(page, instructions, sizeof(instructions));
	while (clock() < end)
		for (volatile int i = 0; i < 10000; i++)
			continue;
}

static uint32_t number(const char *text)
{
	if (!text)
		errx(EXIT_FAILURE, "the last step lacks its number");
	return (uint32_t)strtoul(text, NULL, 0);
}

int main(UNUSED int argc, char **argv)
{
	for (char **word = argv + 1; *word; word++) {
		if (strcmp(*word, "hold") == 0 || strcmp(*word, "release") == 0)
			ask(REQUEST_HOLD, strcmp(*word, "hold") == 0);
		else if (strcmp(*word, "stall") == 0 || strcmp(*word, "flow") == 0)
			ask(REQUEST_STALL, strcmp(*word, "stall") == 0);
		else if (strcmp(*word, "sleep") == 0)
			usleep((useconds_t)(number(*++word) * USEC_PER_MSEC));
		else if (strcmp(*word, "ledger") == 0)
			print_ledger();
		else if (strcmp(*word, "register") == 0)
			print_register(number(*++word));
		else if (strcmp(*word, "branch") == 0)
			run_beside_branches(number(*++word));
		else
			errx(EXIT_FAILURE, "unknown step: %s", *word);
	}
	return EXIT_SUCCESS;
}
