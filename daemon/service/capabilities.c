#include "daemon/service/capabilities.h"

#include <errno.h>
#include <limits.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "daemon/log/log.h"
#include "lib/base/file.h"
#include "lib/count/counter.h"
#include "lib/host/privilege.h"
#include "lib/host/tracefs.h"

/* The headers of Linux 5.4 lack these two. */
#ifndef CAP_PERFMON
#define CAP_PERFMON 38
#define CAP_BPF 39
#endif

#define BIT(capability) (UINT64_C(1) << (capability))
#define PROGRAM "/proc/self/exe"

enum {
	MOST_CAPABILITIES = 64,
};

DEFINE_CLEANUP(cap_t, cap_free)

static void fill(cap_t sets, cap_flag_t set, uint64_t capabilities)
{
	for (cap_value_t number = 0; number < MOST_CAPABILITIES; number++)
		if (capabilities & BIT(number))
			cap_set_flag(sets, set, 1, &number, CAP_SET);
}

static uint64_t permitted_of(cap_t sets)
{
	uint64_t permitted = 0;

	for (cap_value_t number = 0; number < MOST_CAPABILITIES; number++) {
		cap_flag_value_t flag = CAP_CLEAR;

		cap_get_flag(sets, number, CAP_PERMITTED, &flag);
		permitted |= flag == CAP_SET ? BIT(number) : 0;
	}
	return permitted;
}

/* `sets` is only room to work in, so that no step can fail for lack of memory. */
static bool set_capabilities(cap_t sets, uint64_t permitted, uint64_t effective,
			     uint64_t inheritable)
{
	cap_clear(sets);
	fill(sets, CAP_PERMITTED, permitted);
	fill(sets, CAP_EFFECTIVE, effective);
	fill(sets, CAP_INHERITABLE, inheritable);
	return cap_set_proc(sets) == 0;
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

/* False before Linux 5.9 without CAP_SYS_PTRACE, and where `hidepid` hides their processes. */
static bool can_follow_other_users(struct kernel *kernel)
{
	struct privilege privilege;
	char name[NAME_MAX];

	privilege_read(kernel, &privilege);
	return !privilege.lacks_ptrace &&
	       file_read_line(name, sizeof(name), "%s/1/comm", kernel->procfs) >= 0;
}

static bool works_without(struct kernel *kernel, cap_t sets, uint64_t held, int capability,
			  bool (*works)(struct kernel *kernel))
{
	if (!(held & BIT(capability)))
		return true;

	const bool result =
		set_capabilities(sets, held, held & ~BIT(capability), 0) && works(kernel);
	set_capabilities(sets, held, held, 0);
	return result;
}

static bool needs_sys_admin(struct kernel *kernel, cap_t sets, uint64_t held)
{
	if (!(held & BIT(CAP_SYS_ADMIN)))
		return false;
	if (!(held & BIT(CAP_PERFMON)) || !(held & BIT(CAP_BPF))) {
		log_info("keeping CAP_SYS_ADMIN: it stands in for CAP_PERFMON and CAP_BPF (Linux "
			 "5.8)");
		return true;
	}
	if (!works_without(kernel, sets, held, CAP_SYS_ADMIN, can_count)) {
		log_info("keeping CAP_SYS_ADMIN: this kernel opens no counter without it");
		return true;
	}
	/* Mounting needs it, and a reload may bring the first tracepoint. */
	tracefs_keep(kernel);
	return false;
}

/* It stands in for CAP_DAC_READ_SEARCH, or lets root run another user's private build again. */
static bool needs_dac_override(uint64_t held)
{
	struct stat program;

	return !(held & BIT(CAP_DAC_READ_SEARCH)) ||
	       (stat(PROGRAM, &program) == 0 && program.st_uid != geteuid() &&
		!(program.st_mode & S_IXOTH));
}

static uint64_t find_needed(struct kernel *kernel, cap_t sets, uint64_t held, bool binds_sockets)
{
	uint64_t needed = BIT(CAP_PERFMON) | BIT(CAP_BPF) | BIT(CAP_DAC_READ_SEARCH);

	if (needs_sys_admin(kernel, sets, held))
		needed |= BIT(CAP_SYS_ADMIN);
	if (!works_without(kernel, sets, held, CAP_SYS_PTRACE, can_follow_other_users))
		needed |= BIT(CAP_SYS_PTRACE);
	if (needs_dac_override(held))
		needed |= BIT(CAP_DAC_OVERRIDE);
	if (binds_sockets)
		needed |= BIT(CAP_NET_BIND_SERVICE);
	/* Sample rings are locked memory, and so are BPF maps before Linux 5.11. */
	if (!(held & BIT(CAP_SYS_RESOURCE)) ||
	    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}) < 0)
		needed |= BIT(CAP_IPC_LOCK);
	/* To give the front another user, and then to end it. */
	if (getuid() == 0 || geteuid() == 0)
		needed |= BIT(CAP_SETUID) | BIT(CAP_SETGID) | BIT(CAP_KILL);
	return needed & held;
}

/* Only root may. A file with capabilities of its own could not be run again with fewer. */
static void empty_bounding_set(void)
{
	CLEANUP(cap_freep) cap_t of_file = cap_get_file(PROGRAM);

	for (cap_value_t number = 0; !of_file && number < MOST_CAPABILITIES; number++)
		cap_drop_bound(number);
}

static void log_kept(uint64_t kept)
{
	CLEANUP(buffer_release) struct buffer names = {0};

	for (cap_value_t number = 0; number < MOST_CAPABILITIES; number++) {
		char *name = kept & BIT(number) ? cap_to_name(number) : NULL;

		if (name)
			buffer_printf(&names, "%s%s", names.length > 0 ? ", " : "", name);
		cap_free(name);
	}
	if (buffer_text(&names))
		log_info("the collector keeps %s", kept ? names.data : "no capability");
}

int capabilities_reduce(struct kernel *kernel, bool binds_sockets)
{
	CLEANUP(cap_freep) cap_t sets = cap_get_proc();

	if (!sets && errno == ENOMEM)
		return -ENOMEM;

	const uint64_t held = sets ? permitted_of(sets) : 0;
	if (held == 0)
		return 0;

	const uint64_t kept = find_needed(kernel, sets, held, binds_sockets);
	/* What root's front has between its exec and its confinement. Any other front has nothing.
	 */
	const uint64_t for_front =
		geteuid() != 0 ? 0
			       : kept & (BIT(CAP_SETUID) | BIT(CAP_SETGID) |
					 BIT(CAP_DAC_READ_SEARCH) | BIT(CAP_DAC_OVERRIDE));

	if (set_capabilities(sets, held, held, for_front))
		empty_bounding_set();
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	if (!set_capabilities(sets, kept, kept, for_front)) {
		log_warning("the collector cannot give up any capability: %m");
		return 0;
	}
	if (held & ~kept & BIT(CAP_SYS_ADMIN))
		log_info("dropped CAP_SYS_ADMIN, as counters open without it");
	log_kept(kept);
	return 0;
}
