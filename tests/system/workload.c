/*
 * A process that causes known amounts of work. Each argument is a step; with none, each line of
 * stdin is. A step that is done prints a number: 0, unless it is said below.
 *
 *   faults N          exactly N page faults
 *   loop N            exactly N instructions in a loop, N being even, and a few around it
 *   sleeps N          N short sleeps, and so at least N context switches
 *   spin MS           MS milliseconds of CPU time
 *   cpu N             binds the thread to that CPU
 *   name NAME         renames the thread
 *   thread NAME       starts a thread that waits for steps, and prints its id
 *   in TID STEP       that thread does the step
 *   end TID           that thread ends
 *   threads N STEP    N threads, one after the other, do the step and end
 *   children N STEP   the same in forked children
 *   calls N           exactly N calls of getpgid, which little else makes
 *   live MS           50 such calls, a sleep of MS milliseconds, and 50 more
 *   burst N US STEP   N threads do the step side by side; one starts every US microseconds
 *   brood N US STEP   the same in forked children
 *   join FILE         moves the process to the cgroup whose cgroup.procs that is
 *   volley N FILE FILE  two children join those, and pass a byte N times with a call each
 *   exec FILE STEP    runs that copy of this program, which does the step and prints nothing
 *   all STEP; STEP    one step after the other
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "lib/base/macros.h"

enum {
	MAX_WORKERS = 4096,
	STACK_SIZE = 256 * 1024,
	FAULT_BATCH = 4096
};

struct worker {
	pthread_t thread;
	long tid;
	sem_t start;
	sem_t done;
	const char *step; /* NULL ends the thread */
	long answer;
};

static struct worker workers[MAX_WORKERS];
static size_t worker_count;

static long run_step(const char *step);

/* Consumes a number and the blank after it. */
static long take_number(const char **text)
{
	char *end;
	const long number = strtol(*text, &end, 10);

	if (end == *text || number < 0 || (*end != ' ' && *end != '\0'))
		errx(EXIT_FAILURE, "not a number: %s", *text);
	*text = *end ? end + 1 : end;
	return number;
}

static long step_faults(const char *argument)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);

	for (long left = take_number(&argument); left > 0; left -= FAULT_BATCH) {
		const size_t size = (size_t)MIN(left, FAULT_BATCH) * page;
		char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				    -1, 0);

		if (memory == MAP_FAILED)
			err(EXIT_FAILURE, "mmap");
		madvise(memory, size, MADV_NOHUGEPAGE);
		for (size_t offset = 0; offset < size; offset += page)
			((volatile char *)memory)[offset] = 1;
		munmap(memory, size);
	}
	return 0;
}

static long step_loop(const char *argument)
{
	long rounds = take_number(&argument) / 2;

	if (rounds == 0)
		return 0;
#if defined(__x86_64__) || defined(__i386__)
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#elif defined(__aarch64__)
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(rounds) : : "cc");
#else
	errx(EXIT_FAILURE, "no loop of known length for this architecture");
#endif
	return 0;
}

static long step_sleeps(const char *argument)
{
	for (long left = take_number(&argument); left > 0; left--)
		usleep(200);
	return 0;
}

static uint64_t cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (uint64_t)now.tv_sec * NSEC_PER_SEC + (uint64_t)now.tv_nsec;
}

static long step_spin(const char *argument)
{
	const uint64_t end = cpu_time() + (uint64_t)take_number(&argument) * NSEC_PER_MSEC;

	/* An emulator gets through long runs of nothing far faster than through a tight loop. */
	while (cpu_time() < end)
		for (int i = 0; i < 250; i++)
			__asm__ volatile(".rept 400; nop; .endr");
	return 0;
}

static long step_cpu(const char *argument)
{
	const long cpu = take_number(&argument);
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET((size_t)cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set) < 0)
		err(EXIT_FAILURE, "cannot move to CPU %ld", cpu);
	return 0;
}

static long step_name(const char *argument)
{
	if (prctl(PR_SET_NAME, argument) < 0)
		err(EXIT_FAILURE, "cannot take the name %s", argument);
	return 0;
}

/* Touches the stack that steps will use, so that they cause no faults but their own. */
static __attribute__((noinline)) void warm_up(void)
{
	volatile char stack[32 * 1024];

	for (size_t i = 0; i < sizeof(stack); i += 512)
		stack[i] = 0;
	run_step("faults 1");
}

static void wait_for(sem_t *semaphore)
{
	while (sem_wait(semaphore) < 0)
		if (errno != EINTR)
			err(EXIT_FAILURE, "sem_wait");
}

static pthread_t start_thread(void *(*function)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	errno = pthread_create(&thread, &attributes, function, argument);
	if (errno != 0)
		err(EXIT_FAILURE, "cannot start a thread");
	pthread_attr_destroy(&attributes);
	return thread;
}

static void *serve_steps(void *argument)
{
	struct worker *worker = argument;

	step_name(worker->step);
	worker->tid = syscall(SYS_gettid);
	warm_up();
	for (;;) {
		sem_post(&worker->done);
		wait_for(&worker->start);
		if (!worker->step)
			return NULL;
		worker->answer = run_step(worker->step);
	}
}

static long step_thread(const char *argument)
{
	if (worker_count == MAX_WORKERS)
		errx(EXIT_FAILURE, "too many threads");

	struct worker *worker = &workers[worker_count++];

	worker->step = argument;
	sem_init(&worker->start, 0, 0);
	sem_init(&worker->done, 0, 0);
	worker->thread = start_thread(serve_steps, worker);
	wait_for(&worker->done);
	return worker->tid;
}

static struct worker *take_worker(const char **text)
{
	const long tid = take_number(text);

	for (size_t i = 0; i < worker_count; i++)
		if (workers[i].tid == tid)
			return &workers[i];
	errx(EXIT_FAILURE, "no thread %ld", tid);
}

static long step_in(const char *argument)
{
	struct worker *worker = take_worker(&argument);

	worker->step = argument;
	sem_post(&worker->start);
	wait_for(&worker->done);
	return worker->answer;
}

static long step_end(const char *argument)
{
	struct worker *worker = take_worker(&argument);

	worker->step = NULL;
	sem_post(&worker->start);
	pthread_join(worker->thread, NULL);
	worker->tid = -1;
	return 0;
}

static void *run_one_step(void *step)
{
	run_step(step);
	return NULL;
}

static long step_threads(const char *argument)
{
	for (long left = take_number(&argument); left > 0; left--)
		pthread_join(start_thread(run_one_step, (void *)argument), NULL);
	return 0;
}

static void start_child(const char *step)
{
	const pid_t child = fork();

	if (child < 0)
		err(EXIT_FAILURE, "cannot fork");
	if (child == 0) {
		run_step(step);
		_exit(EXIT_SUCCESS);
	}
}

/* False if none has ended. */
static bool reap_child(int options)
{
	int status;

	if (waitpid(-1, &status, options) <= 0)
		return false;
	if (status != 0)
		errx(EXIT_FAILURE, "a child failed");
	return true;
}

static long step_children(const char *argument)
{
	for (long left = take_number(&argument); left > 0; left--) {
		start_child(argument);
		reap_child(0);
	}
	return 0;
}

static long step_calls(const char *argument)
{
	for (long left = take_number(&argument); left > 0; left--)
		syscall(SYS_getpgid, 0);
	return 0;
}

static long step_live(const char *argument)
{
	step_calls("50");
	usleep((useconds_t)take_number(&argument) * 1000);
	return step_calls("50");
}

/* Keeps the pace, however long a start takes. */
static void sleep_to_next_start(struct timespec *start, long microseconds)
{
	const uint64_t next = (uint64_t)start->tv_nsec + (uint64_t)microseconds * NSEC_PER_USEC;

	start->tv_sec += (time_t)(next / NSEC_PER_SEC);
	start->tv_nsec = (long)(next % NSEC_PER_SEC);
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, start, NULL);
}

static long step_burst(const char *argument)
{
	const long n = take_number(&argument);
	const long period = take_number(&argument);
	pthread_t *threads = calloc((size_t)n + 1, sizeof(*threads));
	struct timespec start;
	long n_joined = 0;

	if (!threads)
		errx(EXIT_FAILURE, "too many threads");
	clock_gettime(CLOCK_MONOTONIC, &start);
	for (long i = 0; i < n; i++) {
		threads[i] = start_thread(run_one_step, (void *)argument);
		while (n_joined < i && pthread_tryjoin_np(threads[n_joined], NULL) == 0)
			n_joined++;
		sleep_to_next_start(&start, period);
	}
	while (n_joined < n)
		pthread_join(threads[n_joined++], NULL);
	free(threads);
	return 0;
}

static long step_brood(const char *argument)
{
	const long n = take_number(&argument);
	const long period = take_number(&argument);
	struct timespec start;

	clock_gettime(CLOCK_MONOTONIC, &start);
	for (long i = 0; i < n; i++) {
		start_child(argument);
		while (reap_child(WNOHANG))
			;
		sleep_to_next_start(&start, period);
	}
	while (reap_child(0))
		;
	return 0;
}

static long step_join(const char *argument)
{
	const int fd = open(argument, O_WRONLY | O_CLOEXEC);

	if (fd < 0 || write(fd, "0", 1) < 0)
		err(EXIT_FAILURE, "cannot join %s", argument);
	return close(fd);
}

static void play(const char *cgroup, long n, int from, int to)
{
	char byte;

	step_join(cgroup);
	for (; n > 0; n--) {
		if (read(from, &byte, 1) != 1 || write(to, &byte, 1) != 1)
			err(EXIT_FAILURE, "cannot pass the byte");
		step_calls("1");
	}
	_exit(EXIT_SUCCESS);
}

static long step_volley(const char *argument)
{
	const long n = take_number(&argument);
	char cgroups[2][256];
	int pipes[2][2];

	if (sscanf(argument, "%255s %255s", cgroups[0], cgroups[1]) != 2 || pipe(pipes[0]) < 0 ||
	    pipe(pipes[1]) < 0 || write(pipes[0][1], "", 1) != 1)
		errx(EXIT_FAILURE, "cannot begin a volley between %s", argument);
	for (int side = 0; side < 2; side++)
		if (fork() == 0)
			play(cgroups[side], n, pipes[side][0], pipes[!side][1]);
	while (reap_child(0))
		;
	return close(pipes[0][0]) | close(pipes[0][1]) | close(pipes[1][0]) | close(pipes[1][1]);
}

static long step_exec(const char *argument)
{
	const char *blank = strchrnul(argument, ' ');
	char *file = strndup(argument, (size_t)(blank - argument));

	if (file && *blank && freopen("/dev/null", "w", stdout))
		execl(file, file, blank + 1, NULL);
	err(EXIT_FAILURE, "cannot run %s", argument);
}

static long step_all(const char *argument)
{
	char step[256];

	for (const char *end; (end = strstr(argument, "; ")); argument = end + 2) {
		snprintf(step, sizeof(step), "%.*s", (int)(end - argument), argument);
		run_step(step);
	}
	return run_step(argument);
}

static long run_step(const char *step)
{
	static const struct {
		const char *prefix;
		long (*run)(const char *argument);
	} steps[] = {
		{"faults ", step_faults},     {"loop ", step_loop},
		{"sleeps ", step_sleeps},     {"spin ", step_spin},
		{"cpu ", step_cpu},           {"name ", step_name},
		{"thread ", step_thread},     {"in ", step_in},
		{"end ", step_end},           {"threads ", step_threads},
		{"children ", step_children}, {"calls ", step_calls},
		{"live ", step_live},         {"burst ", step_burst},
		{"brood ", step_brood},       {"join ", step_join},
		{"volley ", step_volley},     {"exec ", step_exec},
		{"all ", step_all},
	};

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		const size_t length = strlen(steps[i].prefix);

		if (strncmp(step, steps[i].prefix, length) == 0)
			return steps[i].run(step + length);
	}
	errx(EXIT_FAILURE, "unknown step: %s", step);
}

int main(int argc, char **argv)
{
	char line[1024];

	setlinebuf(stdout);
	if (argc > 1) {
		for (int i = 1; i < argc; i++)
			printf("%ld\n", run_step(argv[i]));
		return EXIT_SUCCESS;
	}

	/* Maps all code now. Where the limit forbids it, a step may add a fault at its first use.
	 */
	mlockall(MCL_CURRENT);
	warm_up();
	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		printf("%ld\n", run_step(line));
	}
	return EXIT_SUCCESS;
}
