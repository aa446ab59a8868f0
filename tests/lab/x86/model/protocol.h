#pragma once

/* How a program in the guest talks to the model: CPUID with one of these leaves. */
enum model_request {
	REQUEST_HOLD = 0x4c414200, /* ECX: whether every counter stands still */
	REQUEST_STALL,             /* ECX: whether top-down is bound by the back end */
	REQUEST_LEDGER,   /* 16 bytes of text from offset ECX; offset 0 empties the ledger */
	REQUEST_REGISTER, /* EDX:EAX is what MSR ECX of this CPU holds */
	REQUEST_END,
};

/*
 * Linux tells the kind of a branch from its instruction. So the branch records point into a page at
 * this address, which has one instruction of each kind.
 */
#define BRANCH_PAGE 0x70000000U
#define BRANCH_SPACING 16U

enum branch_kind {
	BRANCH_CONDITIONAL,
	BRANCH_CALL,
	BRANCH_INDIRECT_CALL,
	BRANCH_RETURN,
	BRANCH_INDIRECT_JUMP,
	BRANCH_JUMP,
	N_BRANCH_KINDS,
};
