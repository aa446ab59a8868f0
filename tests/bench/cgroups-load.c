/*
 * Loads for the benchmark. Each DIR is the directory of a cgroup.
 *
 *   cgroups-load pingpong ROUNDS DIR DIR   for each byte on stdin, two processes on one CPU pass a
 *                                          byte back and forth; prints the CPU time of a switch,
 *                                          in nanoseconds, in the batch that was least disturbed
 *   cgroups-load stir MS DIR...            a process in each cgroup wakes that often; prints a line
 *                                          when all run, and ends when stdin does
 */
#include <err.h>
#include <fcntl.h>
#include <float.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

#include "lib/base/macros.h"

enum {
	BATCH_ROUNDS = 250,
};

static void join(const char *directory, pid_t pid)
{
	CLEANUP(closep) const int at = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	CLEANUP(closep) const int fd = openat(at, "cgroup.procs", O_WRONLY | O_CLOEXEC);

	if (fd < 0 || dprintf(fd, "%d", (int)pid) < 0)
		err(EXIT_FAILURE, "%s", directory);
}

static pid_t fork_or_exit(void)
{
	const pid_t child = fork();

	if (child < 0)
		err(EXIT_FAILURE, "fork");
	return child;
}

static double cpu_nanoseconds(pid_t pid)
{
	struct timespec used;
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) < 0)
		errx(EXIT_FAILURE, "cannot read the CPU time of process %d", (int)pid);
	return (double)used.tv_sec * NSEC_PER_SEC + (double)used.tv_nsec;
}

static void serve(int out, int in, long rounds)
{
	char ball = 0;

	while (rounds-- > 0)
		if (write(out, &ball, 1) != 1 || read(in, &ball, 1) != 1)
			err(EXIT_FAILURE, "pipe");
}

static double time_a_switch(int out, int in, pid_t partner, long rounds)
{
	double least = DBL_MAX;

	for (; rounds > 0; rounds -= BATCH_ROUNDS) {
		const double before = cpu_nanoseconds(0) + cpu_nanoseconds(partner);

		serve(out, in, BATCH_ROUNDS);

		const double used = cpu_nanoseconds(0) + cpu_nanoseconds(partner) - before;
		least = MIN(least, used);
	}
	return least / (2 * BATCH_ROUNDS);
}

static void ping_pong(long rounds, char *const *directories)
{
	int there[2];
	int back[2];
	cpu_set_t here;
	char ball;

	CPU_ZERO(&here);
	CPU_SET((size_t)sched_getcpu(), &here);
	if (sched_setaffinity(0, sizeof(here), &here) < 0 || pipe(there) < 0 || pipe(back) < 0)
		err(EXIT_FAILURE, "setting up");

	const pid_t partner = fork_or_exit();
	if (partner == 0) {
		close(there[1]);
		while (read(there[0], &ball, 1) == 1 && write(back[1], &ball, 1) == 1)
			continue;
		_exit(EXIT_SUCCESS);
	}
	close(back[1]);
	join(directories[0], getpid());
	join(directories[1], partner);
	while (getchar() != EOF) {
		printf("%.1f\n", time_a_switch(there[1], back[0], partner, rounds));
		fflush(stdout);
	}
	close(there[1]);
}

static void stir(int milliseconds, char *const *directories)
{
	for (; *directories; directories++) {
		struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
		const pid_t child = fork_or_exit();

		if (child == 0) {
			while (poll(&input, 1, milliseconds) == 0)
				continue;
			_exit(EXIT_SUCCESS);
		}
		join(*directories, child);
	}
	puts("running");
	fflush(stdout);
}

int main(int argc, char **argv)
{
	const long number = argc > 3 ? strtol(argv[2], NULL, 10) : 0;

	if (number > 0 && argc == 5 && strcmp(argv[1], "pingpong") == 0)
		ping_pong(number, argv + 3);
	else if (number > 0 && strcmp(argv[1], "stir") == 0)
		stir((int)number, argv + 3);
	else
		errx(2, "usage: pingpong ROUNDS DIR DIR | stir MS DIR...");
	while (wait(NULL) > 0)
		continue;
	return EXIT_SUCCESS;
}
