#include "daemon/cli/run.h"

#include <time.h>

#include "daemon/collect/schedule.h"
#include "daemon/log/log.h"

/* How long a command may take to end once it is asked to. */
#define GRACE NSEC_PER_SEC

int run_prepare(struct run *run, struct kernel *kernel, const struct string_list *command,
		int stdout_fd, struct error *error)
{
	struct child_settings settings = {
		.descriptor_limit = kernel->inherited_descriptor_limit,
		.stdout_fd = stdout_fd,
	};

	*run = (struct run){.child.socket = -1, .ending_signal = SIGTERM};
	local_collector_init(&run->local, kernel);
	/* With SIGCHLD ignored, the kernel would send none, and discard the command's status. */
	sigaction(SIGCHLD, &(const struct sigaction){.sa_handler = SIG_DFL}, &settings.on_sigchld);
	sigemptyset(&run->signals);
	sigaddset(&run->signals, SIGINT);
	sigaddset(&run->signals, SIGTERM);
	sigaddset(&run->signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &run->signals, &settings.signal_mask);
	return command->count ? child_prepare(&run->child, command->items, &settings, error) : 0;
}

void run_release(struct run *run)
{
	child_release(&run->child);
	local_collector_stop(&run->local);
}

uint64_t run_now(const struct run *run)
{
	return run->local.kernel->now(run->local.kernel);
}

/* Returns the signal that came before the deadline, or 0. */
static int wait_for_signal(const struct run *run, uint64_t deadline, siginfo_t *info)
{
	const uint64_t start = run_now(run);
	const uint64_t wait = deadline > start ? MIN(deadline - start, 3600 * NSEC_PER_SEC) : 0;
	const struct timespec timeout = {(time_t)(wait / NSEC_PER_SEC),
					 (long)(wait % NSEC_PER_SEC)};
	const int number = sigtimedwait(&run->signals, info, &timeout);

	return MAX(number, 0);
}

bool run_until(struct run *run, uint64_t deadline)
{
	for (bool busy = false;;) {
		siginfo_t info;
		const uint64_t next =
			busy ? 0 : MIN(deadline, collector_next_tick(run->local.collector));
		const int number = wait_for_signal(run, next, &info);

		if (number == SIGINT || number == SIGTERM) {
			/* A terminal sends its Ctrl-C to the command as well. */
			run->ending_signal = info.si_code == SI_KERNEL ? 0 : number;
			return false;
		}
		if (run->child.pid && child_reap(&run->child))
			return false;
		if (run_now(run) >= deadline)
			return true;
		busy = local_collector_work(&run->local);
	}
}

bool run_stop_command(struct run *run)
{
	const uint64_t deadline = run_now(run) + GRACE;
	siginfo_t info;

	if (run->child.pid && run->ending_signal)
		kill(run->child.pid, run->ending_signal);
	while (!child_reap(&run->child)) {
		if (wait_for_signal(run, deadline, &info) != SIGCHLD) {
			log_warning("%s goes on running as process %d", run->child.name,
				    run->child.pid);
			return false;
		}
	}
	return true;
}
