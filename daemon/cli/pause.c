/* `pmcd pause` and `pmcd resume`. */
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include "daemon/cli/child.h"
#include "daemon/cli/cli.h"
#include "daemon/log/log.h"
#include "daemon/service/outcome.h"
#include "daemon/service/pause-socket.h"

enum {
	DEFAULT_PAUSE_SEC = 600,
	/* A reload that is under way comes first. */
	PATIENCE_SEC = 90,
};

/* Returns the socket or -errno. */
static int reach_daemon(const struct options *options, struct error *error)
{
	struct outcome service;
	pid_t pid = (pid_t)options->pid;

	if (pid)
		return pause_socket_connect(pid, error);

	const int fd =
		outcome_read(&service, NULL) == 0 ? pause_socket_connect(service.pid, NULL) : -1;
	return fd >= 0 ? fd : pause_socket_find(&pid, error) ?: pause_socket_connect(pid, error);
}

/* A daemon that has gone, or says nothing, gives a failure too. */
static struct pause_reply receive(int fd)
{
	struct pause_reply reply;
	ssize_t got;

	/* A daemon that refuses closes with the request unread, and the reset comes first. */
	do
		got = recv(fd, &reply, sizeof(reply), 0);
	while (got < 0 && (errno == ECONNRESET || errno == EINTR));

	if (got == sizeof(reply)) {
		reply.sentence.text[sizeof(reply.sentence.text) - 1] = '\0';
		return reply;
	}
	if (got < 0 && errno == EAGAIN)
		error_format(&reply.sentence, "the daemon has not answered after %d s",
			     PATIENCE_SEC);
	else
		error_format(&reply.sentence, "the daemon has ended");
	reply.result = PAUSE_FAILED;
	return reply;
}

/* The duration is in nanoseconds. Returns 0 or -errno. */
static int ask(int fd, enum pause_verb verb, uint64_t duration, struct error *error)
{
	const struct pause_request request = {verb, duration / NSEC_PER_USEC};
	const struct timeval patience = {.tv_sec = PATIENCE_SEC};

	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	send(fd, &request, sizeof(request), MSG_NOSIGNAL);

	struct pause_reply reply = receive(fd);
	if (verb == PAUSE_RELEASE && reply.result == PAUSE_HOLD_ENDED)
		reply = receive(fd);
	if (reply.result != PAUSE_DONE)
		return error_set(error, -ECANCELED, "%s", reply.sentence.text);
	log_info("%s", reply.sentence.text);
	return 0;
}

/* Returns a descriptor that brings the signals, or -1. The command gets the old settings. */
static int take_signals(struct child_settings *settings)
{
	static const int numbers[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
	sigset_t signals;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaddset(&signals, numbers[i]);
	sigaction(SIGCHLD, &(const struct sigaction){.sa_handler = SIG_DFL}, &settings->on_sigchld);
	sigprocmask(SIG_BLOCK, &signals, &settings->signal_mask);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

static void pass_signal_on(int signals, const struct child *child)
{
	struct signalfd_siginfo info;

	if (read(signals, &info, sizeof(info)) != sizeof(info) || info.ssi_signo == SIGCHLD)
		return;
	/* A terminal sends the signals of its keys to the command as well. */
	if (info.ssi_code != SI_KERNEL || info.ssi_signo == SIGHUP)
		kill(child->pid, (int)info.ssi_signo);
}

/* Returns whether the pause lasted. */
static bool await_command(struct child *child, int signals, int daemon)
{
	struct pollfd sources[] = {{signals, POLLIN, 0}, {daemon, POLLIN, 0}};

	while (!child_reap(child)) {
		if (poll(sources, ARRAY_SIZE(sources), -1) < 0)
			continue;
		if (sources[0].revents)
			pass_signal_on(signals, child);
		if (sources[1].revents) {
			const struct pause_reply news = receive(daemon);

			log_warning("%s runs on without a pause: %s", child->name,
				    news.sentence.text);
			sources[1].fd = -1;
		}
	}
	return sources[1].fd >= 0;
}

/* The pause lasts only as long as the connection, so it also ends if this process is killed. */
static int run_command(int daemon, const char *const *arguments, const struct kernel *kernel)
{
	struct child_settings settings = {
		.descriptor_limit = kernel->inherited_descriptor_limit,
		.stdout_fd = STDOUT_FILENO,
	};
	CLEANUP(child_release) struct child child = {.socket = -1};
	CLEANUP(closep) const int signals = take_signals(&settings);
	struct error error;

	int r = signals < 0 ? error_set(&error, -EIO, "cannot wait for signals: %m")
			    : child_prepare(&child, arguments, &settings, &error);
	if (r < 0)
		return (int)cli_fail(r, &error);
	r = child_start(&child, &error);
	if (r < 0)
		cli_fail(r, &error);

	const bool lasted = r < 0 || await_command(&child, signals, daemon);
	if (lasted && ask(daemon, PAUSE_RELEASE, 0, &error) < 0)
		log_warning("%s", error.text);
	return child_exit_status(&child, r);
}

enum exit_status command_pause(const struct options *options, struct kernel *kernel)
{
	const struct string_list *command = &options->arguments;
	struct error error;
	CLEANUP(closep) const int daemon = reach_daemon(options, &error);
	const int r = daemon < 0
			      ? daemon
			      : ask(daemon, command->count ? PAUSE_HOLD : PAUSE_BEGIN,
				    options->duration ?: DEFAULT_PAUSE_SEC * NSEC_PER_SEC, &error);

	if (r < 0)
		return cli_fail(r, &error);
	return command->count ? (enum exit_status)run_command(daemon, command->items, kernel)
			      : EXIT_FINE;
}

enum exit_status command_resume(const struct options *options, UNUSED struct kernel *kernel)
{
	struct error error;
	CLEANUP(closep) const int daemon = reach_daemon(options, &error);
	const int r = daemon < 0 ? daemon : ask(daemon, PAUSE_RESUME, 0, &error);

	return r < 0 ? cli_fail(r, &error) : EXIT_FINE;
}
