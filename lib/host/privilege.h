#pragma once

#include "lib/kernel/kernel.h"

/* What decides whether this process may count. */
struct privilege {
	bool has_perf; /* false: the kernel was built without perf events */
	int paranoid;
	bool perfmon;
	bool sys_admin;
	bool bpf;
	/* Before Linux 5.9, another user's threads need CAP_SYS_PTRACE too, and it is not held. */
	bool lacks_ptrace;
};

void privilege_read(struct kernel *kernel, struct privilege *ret);
