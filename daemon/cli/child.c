#include "daemon/cli/child.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "lib/events/sources/libpfm-environment.h"

enum {
	EXIT_NOT_EXECUTABLE = 126,
	EXIT_NOT_FOUND = 127,
	EXIT_BY_SIGNAL = 128,
};

static void restore(const struct child_settings *settings)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = settings->descriptor_limit;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
	sigaction(SIGCHLD, &settings->on_sigchld, NULL);
	sigprocmask(SIG_SETMASK, &settings->signal_mask, NULL);
}

/* A byte on the socket starts it. An errno comes back, or the exec closes the socket. */
__attribute__((noreturn)) static void wait_and_exec(int parent, const char *const *arguments,
						    const struct child_settings *settings)
{
	char go;

	if (TEMP_FAILURE_RETRY(read(parent, &go, 1)) != 1)
		_exit(EXIT_NOT_FOUND);
	restore(settings);
	libpfm_restore_environment();
	if (dup2(settings->stdout_fd, STDOUT_FILENO) >= 0)
		execvp(arguments[0], (char *const *)arguments);

	const int cause = errno;
	send(parent, &cause, sizeof(cause), MSG_NOSIGNAL);
	_exit(EXIT_NOT_FOUND);
}

static int cannot_run(const struct child *child, int cause, struct error *error)
{
	/* EINVAL would pass for bad usage. */
	return error_set(error, cause == EINVAL ? -ENOEXEC : -cause, "cannot run %s: %s",
			 child->name, strerror(cause));
}

int child_prepare(struct child *child, const char *const *arguments,
		  const struct child_settings *settings, struct error *error)
{
	int ends[2];

	child->name = arguments[0];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return cannot_run(child, errno, error);

	const pid_t pid = fork();
	const int cause = errno;
	if (pid == 0) {
		close(ends[0]);
		wait_and_exec(ends[1], arguments, settings);
	}
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return cannot_run(child, cause, error);
	}
	child->pid = pid;
	child->socket = ends[0];
	return 0;
}

int child_start(struct child *child, struct error *error)
{
	int cause = 0;

	if (send(child->socket, "", 1, MSG_NOSIGNAL) < 0 ||
	    TEMP_FAILURE_RETRY(recv(child->socket, &cause, sizeof(cause), MSG_WAITALL)) < 0)
		cause = errno;
	if (cause)
		return cannot_run(child, cause, error);
	close(child->socket);
	child->socket = -1;
	return 0;
}

bool child_reap(struct child *child)
{
	if (child->pid && waitpid(child->pid, &child->status, WNOHANG) == 0)
		return false;
	child->pid = 0;
	return true;
}

int child_exit_status(const struct child *child, int start_result)
{
	if (start_result < 0)
		return start_result == -ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
	return WIFSIGNALED(child->status) ? EXIT_BY_SIGNAL + WTERMSIG(child->status)
					  : WEXITSTATUS(child->status);
}

void child_release(struct child *child)
{
	if (child->socket < 0)
		return;
	close(child->socket);
	kill(child->pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(child->pid, NULL, 0));
}
