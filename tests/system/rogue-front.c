/*
 * Linked into a copy of pmcd, whose front then does what PMCD_TEST_ROGUE says:
 *
 *   escape      tries each forbidden thing once it is confined, and logs "tried NAME: RESULT"
 *   unconfined  tries the same before that, which shows that the attempts can succeed
 *   others      send the collector something else in place of the first question; see below
 *
 * The attempts aim only at its own collector, and at the directory PMCD_TEST_DIRECTORY and the
 * loopback port PMCD_TEST_PORT, which are the test's.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>

#include "daemon/log/log.h"
#include "daemon/service/front/confine.h"
#include "lib/base/file.h"

enum {
	FLOOD_QUESTIONS = 1100,
};

static bool mode_is(const char *name)
{
	return strcmp(getenv("PMCD_TEST_ROGUE") ?: "", name) == 0;
}

#define TRY(name, call) report(name, (errno = 0, (long)(call)))

static void report(const char *name, long result)
{
	log_info("tried %s: %s", name, result == -1 ? strerror(errno) : "done");
}

static void try_files(void)
{
	const char *directory = getenv("PMCD_TEST_DIRECTORY");
	char config[PATH_MAX];
	char fresh[PATH_MAX];
	struct stat status;

	path_format(config, "%s/pmcd.yaml", directory);
	path_format(fresh, "%s/made", directory);
	TRY("read a file", open(config, O_RDONLY));
	TRY("look at a file", stat(config, &status));
	TRY("list a directory", open(directory, O_RDONLY | O_DIRECTORY));
	TRY("make a file", open(fresh, O_WRONLY | O_CREAT, 0600));
	TRY("remove a file", unlink(fresh));
	TRY("make a file in memory", memfd_create("rogue", 0));
	TRY("control its terminal", ioctl(STDERR_FILENO, FIONCLEX));
}

static void try_network(const int sockets[3])
{
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_port = htons((uint16_t)strtol(getenv("PMCD_TEST_PORT") ?: "", NULL, 10)),
		.sin_addr = {htonl(INADDR_LOOPBACK)},
	};

	TRY("make a socket", socket(AF_INET, SOCK_STREAM, 0));
	TRY("make a Unix socket", socket(AF_UNIX, SOCK_STREAM, 0));
	TRY("connect", connect(sockets[0], (struct sockaddr *)&address, sizeof(address)));
#ifndef __NR_socketcall
	const struct msghdr message = {.msg_name = &address, .msg_namelen = sizeof(address)};

	TRY("connect by sendto",
	    sendto(sockets[1], "x", 1, MSG_FASTOPEN, (struct sockaddr *)&address, sizeof(address)));
	TRY("connect by sendmsg", sendmsg(sockets[2], &message, MSG_FASTOPEN));
#endif
}

static void try_collector(pid_t collector)
{
	char byte;
	const struct iovec piece = {&byte, 1};
	struct rlimit limit;

	TRY("signal the collector", kill(collector, 0));
	TRY("signal its thread", syscall(SYS_tgkill, collector, collector, 0));
	TRY("signal it through a socket", fcntl(FRONT_ORDERS_FD, F_SETOWN, collector));
	TRY("read its memory",
	    process_vm_readv(collector, &piece, 1, &(struct iovec){NULL, 1}, 1, 0));
	TRY("trace it", ptrace(PTRACE_PEEKDATA, collector, NULL, NULL));
	TRY("reach its limits", prlimit(collector, RLIMIT_NOFILE, NULL, &limit));
}

static void try_kernel(void)
{
	struct perf_event_attr event = {
		.type = PERF_TYPE_SOFTWARE, .size = sizeof(event), .exclude_kernel = true};
	union bpf_attr map = {.map_type = BPF_MAP_TYPE_UNSPEC};
	void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	TRY("open a counter", syscall(SYS_perf_event_open, &event, 0, -1, -1, 0));
	TRY("use BPF", syscall(SYS_bpf, BPF_MAP_CREATE, &map, sizeof(map)));
	TRY("map code", mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	TRY("turn data into code", mprotect(page, 1, PROT_EXEC));
	TRY("change its namespaces", unshare(0));
	TRY("change its user", setresuid((uid_t)-1, (uid_t)-1, (uid_t)-1));
	TRY("outlive the collector", prctl(PR_SET_PDEATHSIG, 0));
	TRY("run a program",
	    execv(getenv("PMCD_TEST_DIRECTORY") ?: "", (char *[]){(char[]){"none"}, NULL}));

	const long child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
	if (child == 0)
		_exit(EXIT_SUCCESS);
	report("start a process", child);
}

static void try_everything(pid_t collector, const int sockets[3])
{
	try_files();
	try_network(sockets);
	try_collector(collector);
	try_kernel();
}

int __real_front_confine(int refusals[N_MEASURES]);
int __wrap_front_confine(int refusals[N_MEASURES]);
bool __real_message_send(int fd, const struct message *message);
bool __wrap_message_send(int fd, const struct message *message);

/* The filter refuses before it looks at a descriptor, so there one of the front's own will do. */
int __wrap_front_confine(int refusals[N_MEASURES])
{
	const pid_t collector = getppid();

	if (mode_is("unconfined"))
		try_everything(collector, (int[]){socket(AF_INET, SOCK_STREAM, 0),
						  socket(AF_INET, SOCK_STREAM, 0),
						  socket(AF_INET, SOCK_STREAM, 0)});

	const int r = __real_front_confine(refusals);
	if (mode_is("escape"))
		try_everything(collector,
			       (int[]){FRONT_ORDERS_FD, FRONT_ORDERS_FD, FRONT_ORDERS_FD});
	return r;
}

/* Asks as fast as it is answered, and logs how long that took. */
static void flood(int fd)
{
	struct timespec start, end;
	struct answer answer;

	clock_gettime(CLOCK_MONOTONIC, &start);
	for (int i = 0; i < FLOOD_QUESTIONS; i++) {
		__real_message_send(fd, &(struct message){MESSAGE_QUESTION, SUBJECT_HEALTH, 0});
		recv(fd, &answer, sizeof(answer), MSG_WAITALL);
	}
	clock_gettime(CLOCK_MONOTONIC, &end);
	log_info("%d answers took %f s", FLOOD_QUESTIONS,
		 (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9);
}

bool __wrap_message_send(int fd, const struct message *message)
{
	static const char request[] = "GET /metrics HTTP/1.1\r\n\r\n";

	if (message->type != MESSAGE_QUESTION)
		return __real_message_send(fd, message);
	if (mode_is("text"))
		return write(fd, request, sizeof(request)) > 0;
	if (mode_is("short"))
		return write(fd, message, sizeof(*message) - 1) > 0;
	if (mode_is("subject"))
		return __real_message_send(fd, &(struct message){MESSAGE_QUESTION, N_SUBJECTS, 0});
	if (mode_is("unasked"))
		return __real_message_send(fd, &(struct message){MESSAGE_DONE, 0, 0});
	while (mode_is("deaf"))
		__real_message_send(fd, message);
	if (mode_is("flood"))
		flood(fd);
	return __real_message_send(fd, message);
}
