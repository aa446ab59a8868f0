#include "daemon/service/capabilities.h"

#include <sys/capability.h>

#include "daemon/log/log.h"
#include "lib/count/counter.h"
#include "lib/host/privilege.h"
#include "lib/host/tracefs.h"

DEFINE_CLEANUP(cap_t, cap_free)

static bool set_sys_admin(cap_t sets, cap_flag_t set, cap_flag_value_t value)
{
	return cap_set_flag(sets, set, 1, &(cap_value_t){CAP_SYS_ADMIN}, value) == 0 &&
	       cap_set_proc(sets) == 0;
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
	CLEANUP(cap_freep) cap_t sets = cap_get_proc();

	if (!sets)
		return "the capabilities cannot be read";
	if (!set_sys_admin(sets, CAP_EFFECTIVE, CAP_CLEAR))
		return "the capabilities cannot be changed";

	const bool needed = !can_count(kernel);
	set_sys_admin(sets, CAP_EFFECTIVE, CAP_SET);
	if (needed)
		return "this kernel opens no counter without it";

	/* Mounting needs it, and a reload may bring the first tracepoint. */
	tracefs_keep(kernel);

	/* Only root may shrink the bounding set, and only root would regain it from there. */
	cap_drop_bound(CAP_SYS_ADMIN);

	const bool dropped = set_sys_admin(sets, CAP_EFFECTIVE, CAP_CLEAR) &&
			     set_sys_admin(sets, CAP_PERMITTED, CAP_CLEAR) &&
			     set_sys_admin(sets, CAP_INHERITABLE, CAP_CLEAR);
	return dropped ? NULL : "the capabilities cannot be changed";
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
