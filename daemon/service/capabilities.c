#include "daemon/service/capabilities.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "daemon/log/log.h"
#include "lib/count/counter.h"
#include "lib/host/privilege.h"
#include "lib/host/tracefs.h"

struct capability_sets {
	struct __user_cap_data_struct words[_LINUX_CAPABILITY_U32S_3];
};

/* `call` is SYS_capget or SYS_capset. */
static bool transfer(long call, struct capability_sets *sets)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};

	return syscall(call, &header, sets->words) == 0;
}

/* The paranoid level does not tell: what it means above 2 differs between distributions. */
static bool can_count(struct kernel *kernel)
{
	const struct event_code code = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};
	size_t refused;
	int fd;

	if (counter_try(kernel, &code, 1, &(struct counter_place){.kind = PLACE_TASK}, &fd,
			&refused) < 0)
		return false;
	counter_close(kernel, &fd, 1);
	return true;
}

/* Returns why CAP_SYS_ADMIN is still held, or NULL. */
static const char *drop_sys_admin(struct kernel *kernel)
{
	struct capability_sets held = {0};

	if (!transfer(SYS_capget, &held))
		return "the capabilities cannot be read";

	struct capability_sets reduced = held;
	struct __user_cap_data_struct *word = &reduced.words[CAP_TO_INDEX(CAP_SYS_ADMIN)];
	const uint32_t others = ~(uint32_t)CAP_TO_MASK(CAP_SYS_ADMIN);

	word->effective &= others;
	if (!transfer(SYS_capset, &reduced))
		return "the capabilities cannot be changed";

	const bool needed = !can_count(kernel);
	transfer(SYS_capset, &held);
	if (needed)
		return "this kernel opens no counter without it";

	/* Mounting needs it, and a reload may bring the first tracepoint. */
	tracefs_keep(kernel);

	/* Only root may shrink the bounding set, and only root would regain it from there. */
	prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN, 0, 0, 0);
	word->permitted &= others;
	word->inheritable &= others;
	return transfer(SYS_capset, &reduced) ? NULL : "the capabilities cannot be changed";
}

void capabilities_reduce(struct kernel *kernel)
{
	struct privilege privilege;

	privilege_read(kernel, &privilege);
	if (!privilege.sys_admin)
		return;

	const char *why = privilege.perfmon && privilege.bpf
				  ? drop_sys_admin(kernel)
				  : "it stands in for CAP_PERFMON and CAP_BPF (Linux 5.8)";
	if (why)
		log_info("keeping CAP_SYS_ADMIN: %s", why);
	else
		log_info("dropped CAP_SYS_ADMIN, as counters open without it");
}
