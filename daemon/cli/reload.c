#include <limits.h>
#include <signal.h>

#include "daemon/cli/cli.h"
#include "daemon/service/outcome.h"
#include "lib/base/text.h"

enum {
	POLL_USEC = 20000,
	/* Just under the 90 s after which systemd would kill this command without a word. */
	PATIENCE_SEC = 85,
};

/* A reload that began before the signal may have read the old files, so it is no answer. */
static int await_outcome(struct kernel *kernel, pid_t pid, uint64_t asked, struct error *error)
{
	struct outcome outcome;

	while (kernel->now(kernel) - asked < PATIENCE_SEC * NSEC_PER_SEC) {
		usleep(POLL_USEC);
		if (outcome_read(&outcome, NULL) == 0 && outcome.pid == pid &&
		    outcome.began >= asked)
			return outcome.failed ? error_set(error, -ECANCELED, "reload failed: %s",
							  outcome.error.text)
					      : 0;
		if (kill(pid, 0) < 0)
			return error_set(error, -ESRCH, "the daemon ended during the reload");
	}
	return error_set(error, -ETIMEDOUT, "the daemon has not finished its reload after %d s",
			 PATIENCE_SEC);
}

static int reload(struct kernel *kernel, const char *argument, struct error *error)
{
	struct outcome outcome;
	uint64_t number = 0;

	if (text_to_u64(argument, &number) < 0 || number == 0 || number > INT_MAX)
		return error_set(error, -EINVAL, "\"%s\" is not a process id", argument);

	const pid_t pid = (pid_t)number;
	const int r = outcome_read(&outcome, error);
	if (r < 0)
		return r;
	/* SIGHUP would end most other programs. */
	if (outcome.pid != pid)
		return error_set(error, -ESRCH, "the daemon is process %d, not %d",
				 (int)outcome.pid, (int)pid);

	const uint64_t asked = kernel->now(kernel);
	if (kill(pid, SIGHUP) < 0)
		return error_set(error, -ESRCH, "cannot signal process %d: %m", (int)pid);
	return await_outcome(kernel, pid, asked, error);
}

enum exit_status command_reload(const struct options *options, struct kernel *kernel)
{
	struct error error;
	const int r = reload(kernel, options->arguments.items[0], &error);

	return r < 0 ? cli_fail(r, &error) : EXIT_FINE;
}
