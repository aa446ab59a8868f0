#include "lib/host/privilege.h"

#include <errno.h>
#include <string.h>

#include "lib/base/file.h"

/* By number, since the headers of Linux 5.4 lack the last two. */
enum {
	BIT_SYS_PTRACE = 19,
	BIT_SYS_ADMIN = 21,
	BIT_PERFMON = 38,
	BIT_BPF = 39,
	KERNEL_DEFAULT_PARANOID = 2,
};

static bool is_before_5_9(const struct kernel *kernel)
{
	char release[128];

	return file_read_line(release, sizeof(release), "%s/sys/kernel/osrelease", kernel->procfs) >
		       0 &&
	       strverscmp(release, "5.9") < 0;
}

void privilege_read(struct kernel *kernel, struct privilege *ret)
{
	const uint64_t held = kernel->capabilities(kernel);
	long paranoid = KERNEL_DEFAULT_PARANOID;
	const int r =
		file_read_long(&paranoid, "%s/sys/kernel/perf_event_paranoid", kernel->procfs);

	*ret = (struct privilege){
		.has_perf = r != -ENOENT,
		.paranoid = (int)paranoid,
		.perfmon = (held >> BIT_PERFMON) & 1,
		.sys_admin = (held >> BIT_SYS_ADMIN) & 1,
		.bpf = (held >> BIT_BPF) & 1,
		.lacks_ptrace = !((held >> BIT_SYS_PTRACE) & 1) && is_before_5_9(kernel),
	};
}
