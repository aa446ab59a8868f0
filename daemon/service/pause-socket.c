#include "daemon/service/pause-socket.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "lib/base/file.h"

#define PREFIX "pmcd/"

enum {
	BACKLOG = 16,
	STATUS_SIZE = 8192,
	CONNECT_PATIENCE_SEC = 10,
};

DEFINE_CLEANUP(FILE *, fclose)

static socklen_t make_address(struct sockaddr_un *address, const char *name)
{
	*address = (struct sockaddr_un){.sun_family = AF_UNIX};
	snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1, "%s", name);
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 +
			   strlen(address->sun_path + 1));
}

int pause_socket_listen(void)
{
	struct sockaddr_un address;
	char name[64];
	uint64_t salt = 0;

	/* Early in a boot there may be no randomness yet, and no other user either. */
	if (getrandom(&salt, sizeof(salt), GRND_NONBLOCK) < 0)
		salt = (uintptr_t)&salt;
	snprintf(name, sizeof(name), PREFIX "%d/%016" PRIx64, (int)getpid(), salt);

	const socklen_t length = make_address(&address, name);
	const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd >= 0 && bind(fd, (struct sockaddr *)&address, length) == 0 &&
	    listen(fd, BACKLOG) == 0)
		return fd;

	const int code = -errno;
	closep(&fd);
	return code;
}

/* The sockets of a network namespace. A connection is listed under its listener's name too. */
struct listing {
	FILE *file;
	char line[512];
	const char *name;
	pid_t pid; /* as the daemon knows itself */
};

static void listing_close(struct listing *listing)
{
	fclosep(&listing->file);
}

static bool listing_next(struct listing *listing)
{
	while (listing->file && fgets(listing->line, sizeof(listing->line), listing->file)) {
		const char *found = strstr(listing->line, " @" PREFIX);

		if (!found)
			continue;
		listing->line[strcspn(listing->line, "\n")] = '\0';
		listing->name = found + strlen(" @");
		listing->pid = (pid_t)strtol(listing->name + strlen(PREFIX), NULL, 10);
		if (listing->pid > 0)
			return true;
	}
	return false;
}

int pause_socket_find(pid_t *ret, struct error *error)
{
	CLEANUP(listing_close)
	struct listing listing = {.file = fopen("/proc/self/net/unix", "re")};

	for (*ret = 0; listing_next(&listing); *ret = listing.pid)
		if (*ret && *ret != listing.pid)
			return error_set(error, -ESRCH,
					 "several daemons run here, such as processes %d and %d; "
					 "name one with --pid",
					 (int)*ret, (int)listing.pid);
	return *ret ? 0
		    : error_set(error, -ESRCH,
				"no daemon runs here; name one in a container with --pid");
}

/* A process in a container has a number in each pid namespace, and its own is the last. */
static pid_t innermost_pid(pid_t pid)
{
	char status[STATUS_SIZE];
	char *line = file_read_line(status, sizeof(status), "/proc/%d/status", (int)pid) < 0
			     ? NULL
			     : strstr(status, "\nNSpid:\t");

	if (!line)
		return pid;
	*strchrnul(line + 1, '\n') = '\0';
	return (pid_t)strtol(strrchr(line, '\t'), NULL, 10);
}

/* Only root can enter the process's network namespace. Anyone else has to be in it already. */
static int socket_beside(pid_t pid)
{
	char path[PATH_MAX];

	path_format(path, "/proc/%d/ns/net", (int)pid);

	CLEANUP(closep) const int ours = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
	CLEANUP(closep) const int theirs = open(path, O_RDONLY | O_CLOEXEC);
	const bool moved = ours >= 0 && theirs >= 0 && setns(ours, CLONE_NEWNET) == 0 &&
			   setns(theirs, CLONE_NEWNET) == 0;
	const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	if (!moved || setns(ours, CLONE_NEWNET) == 0)
		return fd;
	closep(&fd);
	return -1;
}

/* Anyone can choose such a name, so the kernel is asked who listens. */
static int connect_to(const char *name, pid_t pid)
{
	const struct timeval patience = {.tv_sec = CONNECT_PATIENCE_SEC};
	struct sockaddr_un address;
	struct ucred peer;
	socklen_t peer_length = sizeof(peer);
	const socklen_t length = make_address(&address, name);
	const int fd = socket_beside(pid);

	if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) == 0 &&
	    connect(fd, (struct sockaddr *)&address, length) == 0 &&
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &peer_length) == 0 && peer.pid == pid)
		return fd;
	closep(&fd);
	return -1;
}

int pause_socket_connect(pid_t pid, struct error *error)
{
	const pid_t own_pid = innermost_pid(pid);
	char path[PATH_MAX];

	path_format(path, "/proc/%d/net/unix", (int)pid);

	CLEANUP(listing_close) struct listing listing = {.file = fopen(path, "re")};
	if (!listing.file)
		return error_set(error, -ESRCH, "there is no process %d", (int)pid);
	while (listing_next(&listing)) {
		const int fd = listing.pid == own_pid ? connect_to(listing.name, pid) : -1;

		if (fd >= 0)
			return fd;
	}
	return error_set(error, -ESRCH, "process %d is no pmcd daemon that this user can reach",
			 (int)pid);
}
