/* The stack of last branch records, from Nehalem to Ice Lake. */
#include "tests/lab/x86/model/intel.h"
#include "tests/lab/x86/model/protocol.h"

#define RECORDING BIT(0)
#define MISPREDICTED BIT(63)

enum {
	FORMAT_WITH_INFO = 5,
	/* The bits of LBR_SELECT, each of which leaves something out. */
	WITHOUT_USER = 1 << 1,
	WITHOUT_FIRST_KIND = 1 << 2, /* the others follow, in the order of enum branch_kind */
};

/* The branches that the guest seems to take in user mode, in turn. */
static const struct branch {
	enum branch_kind kind;
	bool mispredicted;
} branches[] = {
	{BRANCH_CONDITIONAL, false},  {BRANCH_CONDITIONAL, false}, {BRANCH_CALL, false},
	{BRANCH_CONDITIONAL, true},   {BRANCH_RETURN, false},      {BRANCH_CONDITIONAL, false},
	{BRANCH_INDIRECT_CALL, true}, {BRANCH_JUMP, false},
};

void lbr_fill(struct cpu *cpu)
{
	const bool has_info = (machine.capabilities & 0x3f) >= FORMAT_WITH_INFO;
	const unsigned depth = has_info ? 32 : 16;
	const uint64_t filter = cpu->msr[MSR_LBR_SELECT];
	unsigned n = 0;

	if (!(cpu->msr[MSR_DEBUG_CONTROL] & RECORDING) || (filter & WITHOUT_USER))
		return;
	for (size_t i = 0; n < depth && i < depth * ARRAY_SIZE(branches); i++) {
		const struct branch *branch = &branches[i % ARRAY_SIZE(branches)];
		const uint64_t flags = branch->mispredicted ? MISPREDICTED : 0;

		if (filter & WITHOUT_FIRST_KIND << branch->kind)
			continue;
		cpu->msr[MSR_LBR_FROM + n] =
			(BRANCH_PAGE + branch->kind * BRANCH_SPACING) | (has_info ? 0 : flags);
		cpu->msr[MSR_LBR_TO + n] = BRANCH_PAGE;
		cpu->msr[MSR_LBR_INFO + n] = flags;
		cpu->msr[MSR_LBR_TOP] = n++;
	}
}
