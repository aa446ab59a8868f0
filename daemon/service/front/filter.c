#include "daemon/service/front/filter.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <seccomp.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "lib/base/macros.h"

#define IS(index, value)                     \
	{                                    \
		index, SCMP_CMP_EQ, value, 0 \
	}
#define MASKED(index, mask, value)                     \
	{                                              \
		index, SCMP_CMP_MASKED_EQ, mask, value \
	}

/* On i386, the arguments of socket calls lie in memory, where a filter cannot see them. */
#ifdef __NR_socketcall
#define ON_SOCKET(...)    \
	{                 \
		{         \
			0 \
		}         \
	}
#else
#define ON_SOCKET(...)      \
	{                   \
		__VA_ARGS__ \
	}
#endif

/* A name that this architecture or this libseccomp lacks is passed over. */
/* clang-format off */
static const char *const allowed[] = {
	/* Descriptors that it has */
	"accept4", "close", "getsockopt", "read", "recv", "recvfrom", "recvmsg", "shutdown", "write",
	"writev",
	/* The loop */
	"epoll_create1", "epoll_ctl", "epoll_pwait", "epoll_pwait2", "epoll_wait", "eventfd2", "poll",
	"ppoll", "ppoll_time64", "timerfd_create", "timerfd_settime", "timerfd_settime64",
	/* Memory */
	"brk", "madvise", "mremap", "munmap",
	/* Threads and signals */
	"exit", "exit_group", "futex", "futex_time64", "getpid", "gettid", "restart_syscall", "rseq",
	"rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "sched_getaffinity", "sched_yield",
	"set_robust_list", "sigaltstack", "sigreturn",
	/* The time, randomness, and the host's name for the page */
	"clock_gettime", "clock_gettime64", "clock_nanosleep", "clock_nanosleep_time64", "getrandom",
	"gettimeofday", "nanosleep", "time", "uname",
};
/* clang-format on */

struct rule {
	const char *name;
	struct scmp_arg_cmp conditions[2];
};

static const struct rule allowed_if[] = {
	/* No new code, and no file's pages. */
	{"mmap", {MASKED(2, PROT_EXEC, 0), MASKED(3, MAP_ANONYMOUS, MAP_ANONYMOUS)}},
	{"mmap2", {MASKED(2, PROT_EXEC, 0), MASKED(3, MAP_ANONYMOUS, MAP_ANONYMOUS)}},
	{"mprotect", {MASKED(2, PROT_EXEC, 0)}},
	/* Threads, but no processes. */
	{"clone", {MASKED(0, CLONE_THREAD, CLONE_THREAD)}},
	/* Not F_SETOWN, which sends signals. */
	{"fcntl", {IS(1, F_DUPFD_CLOEXEC)}},
	{"fcntl", {IS(1, F_GETFD)}},
	{"fcntl", {IS(1, F_SETFD)}},
	{"fcntl", {IS(1, F_GETFL)}},
	{"fcntl", {IS(1, F_SETFL)}},
	{"fcntl64", {IS(1, F_DUPFD_CLOEXEC)}},
	{"fcntl64", {IS(1, F_GETFD)}},
	{"fcntl64", {IS(1, F_SETFD)}},
	{"fcntl64", {IS(1, F_GETFL)}},
	{"fcntl64", {IS(1, F_SETFL)}},
	/* MSG_FASTOPEN is a connect() by another name. */
	{"send", {{0}}},
	{"sendto", ON_SOCKET(MASKED(3, MSG_FASTOPEN, 0), IS(4, 0))},
	{"sendmsg", ON_SOCKET(MASKED(2, MSG_FASTOPEN, 0))},
	{"setsockopt", ON_SOCKET(IS(1, SOL_SOCKET), IS(2, SO_LINGER))},
	{"setsockopt", ON_SOCKET(IS(1, IPPROTO_TCP), IS(2, TCP_CORK))},
	{"setsockopt", ON_SOCKET(IS(1, IPPROTO_TCP), IS(2, TCP_NODELAY))},
	{"setsockopt", ON_SOCKET(IS(1, IPPROTO_TCP), IS(2, TCP_NOTSENT_LOWAT))},
};

DEFINE_CLEANUP(scmp_filter_ctx, seccomp_release)

static int add(scmp_filter_ctx filter, uint32_t action, const struct rule *rule)
{
	const int number = seccomp_syscall_resolve_name(rule->name);
	const unsigned n_conditions = (rule->conditions[0].op != 0) + (rule->conditions[1].op != 0);

	return number == __NR_SCMP_ERROR ? 0
					 : seccomp_rule_add_array(filter, action, number,
								  n_conditions, rule->conditions);
}

/* A refused call fails and does not kill, so that a library which tries a new one carries on. */
static int load(void)
{
	CLEANUP(seccomp_releasep) scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));

	if (!filter)
		return -ENOMEM;

	int r = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(EPERM));
	r = r ?: seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, true);
	/* A filter cannot see the flags of clone3. This errno makes the C library use clone. */
	r = r ?: add(filter, SCMP_ACT_ERRNO(ENOSYS), &(struct rule){.name = "clone3"});
	/* For abort(). */
	r = r
		    ?: add(filter, SCMP_ACT_ALLOW,
			   &(struct rule){"tgkill", {IS(0, (scmp_datum_t)getpid())}});
	for (size_t i = 0; r == 0 && i < ARRAY_SIZE(allowed); i++)
		r = add(filter, SCMP_ACT_ALLOW, &(struct rule){.name = allowed[i]});
	for (size_t i = 0; r == 0 && i < ARRAY_SIZE(allowed_if); i++)
		r = add(filter, SCMP_ACT_ALLOW, &allowed_if[i]);
	return r ?: seccomp_load(filter);
}

/* libseccomp passes over some failed allocations, and the filter that it then makes may be wrong.
 */
int front_load_filter(void)
{
	seccomp_api_get(); /* its first call sets errno */
	errno = 0;

	const int r = load();
	return errno == ENOMEM ? -ENOMEM : r;
}
