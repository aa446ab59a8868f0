#include "daemon/service/front-process.h"

#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>

#include "daemon/log/log.h"

enum {
	REAPING_TRIES = 2000,
	REAPING_PAUSE_USEC = 1000,
};

const struct measure_text measure_texts[N_MEASURES] = {
	[MEASURE_NOT_ROOT] =
		{"stays root",
		 "grant CAP_SETUID, CAP_SETGID and CAP_KILL, or start pmcd as another user"},
	[MEASURE_NO_CAPABILITIES] = {"keeps its capabilities", "allow the system call capset"},
	[MEASURE_NO_NEW_PRIVILEGES] = {"may gain privileges", "allow the system call prctl"},
	[MEASURE_FILTER] =
		{"has no system call filter, so it can open files and connections",
		 "allow the system call seccomp, on a kernel with CONFIG_SECCOMP_FILTER"},
};

/* The link is still the running program after an upgrade has replaced its file. */
static const char *own_program(void)
{
	static const char link[] = "/proc/self/exe";

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return access(link, F_OK) == 0 ? link : (const char *)getauxval(AT_EXECFN);
}

/* Signals are for the collector, so the front never takes those that go to a whole group. */
static int spawn(pid_t *ret, int orders, int questions)
{
	char *const arguments[] = {(char[]){FRONT_NAME}, NULL};
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t blocked;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGHUP);
	sigaddset(&blocked, SIGINT);
	sigaddset(&blocked, SIGTERM);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawnattr_setsigmask(&attributes, &blocked);
	posix_spawn_file_actions_init(&actions);

	int r = posix_spawn_file_actions_adddup2(&actions, orders, FRONT_ORDERS_FD);
	r = r ?: posix_spawn_file_actions_adddup2(&actions, questions, FRONT_QUESTIONS_FD);
	r = r ?: posix_spawn(ret, own_program(), &actions, &attributes, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return -r;
}

int front_process_spawn(struct front_process *front)
{
	int orders[2] = {-1, -1};
	int questions[2] = {-1, -1};
	pid_t pid = 0;

	/* If it is ignored, children are reaped before their status can be read. */
	signal(SIGCHLD, SIG_DFL);

	const int r =
		socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, orders) < 0 ||
				socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, questions) < 0
			? -errno
			: spawn(&pid, orders[1], questions[1]);
	closep(&orders[1]);
	closep(&questions[1]);
	if (r < 0) {
		closep(&orders[0]);
		closep(&questions[0]);
		return r;
	}
	*front = (struct front_process){.pid = pid, .orders = orders[0], .questions = questions[0]};
	return 0;
}

static int64_t now_in_milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* One order. All its steps share a deadline, so that a trickle gains the front no time. */
struct exchange {
	int fd;
	int64_t deadline;
};

static struct exchange exchange_begin(const struct front_process *front)
{
	return (struct exchange){front->orders,
				 now_in_milliseconds() + (int64_t)ORDER_PATIENCE_SEC * 1000};
}

static int await(const struct exchange *exchange, short events)
{
	const int64_t left = exchange->deadline - now_in_milliseconds();

	return poll(&(struct pollfd){exchange->fd, events, 0}, 1, (int)MAX(left, 0)) == 0
		       ? -ETIMEDOUT
		       : 0;
}

/* Unless `socket` is -1, it goes with the bytes, which must then be one. */
static int put(const struct exchange *exchange, const void *bytes, size_t size, int socket)
{
	union {
		char room[CMSG_SPACE(sizeof(socket))];
		struct cmsghdr header;
	} rights = {.room = {0}};
	struct iovec rest = {(void *)bytes, size};
	const struct msghdr message = {.msg_iov = &rest,
				       .msg_iovlen = 1,
				       .msg_control = &rights,
				       .msg_controllen = socket < 0 ? 0 : sizeof(rights)};

	rights.header.cmsg_len = CMSG_LEN(sizeof(socket));
	rights.header.cmsg_level = SOL_SOCKET;
	rights.header.cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(&rights.header), &socket, sizeof(socket));
	while (rest.iov_len > 0) {
		const ssize_t sent = sendmsg(exchange->fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL);

		if (sent >= 0)
			rest = (struct iovec){(char *)rest.iov_base + sent,
					      rest.iov_len - (size_t)sent};
		else if (errno != EAGAIN)
			return -EPIPE;
		else if (await(exchange, POLLOUT) < 0)
			return -ETIMEDOUT;
	}
	return 0;
}

static int await_done(const struct exchange *exchange)
{
	struct message message;
	int r;

	while ((r = message_receive(exchange->fd, &message)) == -EAGAIN)
		if (await(exchange, POLLIN) < 0)
			return -ETIMEDOUT;
	return r < 0 ? r : message.type == MESSAGE_DONE ? (int)message.value : -EBADMSG;
}

int front_process_confine(struct front_process *front, uint64_t heartbeat)
{
	const struct exchange exchange = exchange_begin(front);
	const struct order order = {
		.type = ORDER_START, .log_threshold = log_threshold(), .heartbeat = heartbeat};
	int r = put(&exchange, &order, sizeof(order), -1);

	for (size_t i = 0; r >= 0 && i < N_MEASURES; i++)
		r = front->refusals[i] = await_done(&exchange);
	return r < 0 ? r : await_done(&exchange);
}

int front_process_prepare(const struct front_process *front, const int *sockets, size_t n_sockets,
			  const struct buffer *packed_web_config)
{
	const struct exchange exchange = exchange_begin(front);
	const struct order order = {.type = ORDER_PREPARE,
				    .n_sockets = (uint32_t)n_sockets,
				    .web_size = (uint32_t)packed_web_config->length};
	int r = put(&exchange, &order, sizeof(order), -1);

	for (size_t i = 0; r == 0 && i < n_sockets; i++)
		r = put(&exchange, "", 1, sockets[i]);
	r = r ?: put(&exchange, packed_web_config->data, packed_web_config->length, -1);
	return r ?: await_done(&exchange);
}

int front_process_order(const struct front_process *front, enum order_type type)
{
	const struct exchange exchange = exchange_begin(front);
	const struct order order = {.type = type};

	return put(&exchange, &order, sizeof(order), -1) ?: await_done(&exchange);
}

static void tell_story(int code, int status, struct error *story)
{
	if (code == -EBADMSG)
		error_format(story, "sent a message that is not allowed");
	else if (code == -ETIMEDOUT)
		error_format(story, "stopped answering");
	else if (code != -EPIPE)
		error_format(story, "failed: %s", strerror(abs(code)));
	else if (WIFSIGNALED(status))
		error_format(story, "was ended by signal %d (%s)", WTERMSIG(status),
			     strsignal(WTERMSIG(status)));
	else
		error_format(story, "ended with status %d", WEXITSTATUS(status));
}

static uint64_t nanoseconds_of(struct timeval time)
{
	return (uint64_t)time.tv_sec * NSEC_PER_SEC + (uint64_t)time.tv_usec * NSEC_PER_USEC;
}

/* Without CAP_KILL only the closed sockets end a front of another user, so the wait is bounded. */
uint64_t front_process_end(struct front_process *front, int code, struct error *story)
{
	struct rusage usage = {0};
	int status = 0;

	if (front->pid) {
		kill(front->pid, SIGKILL);
		close(front->orders);
		close(front->questions);
		for (int i = 0;
		     i < REAPING_TRIES && wait4(front->pid, &status, WNOHANG, &usage) == 0; i++)
			usleep(REAPING_PAUSE_USEC);
		front->pid = 0;
	}
	tell_story(code, status, story);
	return nanoseconds_of(usage.ru_utime) + nanoseconds_of(usage.ru_stime);
}
