#pragma once

#include "lib/kernel/kernel.h"

/* What decides whether this process may count. */
struct privilege {
	bool has_perf; /* false: the kernel was built without perf events */
	int paranoid;
	bool perfmon;
	bool sys_admin;
	bool bpf;
};

void privilege_read(struct kernel *kernel, struct privilege *ret);
