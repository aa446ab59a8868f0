#include "tests/unit/support/sim-tasks.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/file.h"

#define TASK_DIRECTORY "proc/%d/task/%d"

enum {
	MOST_TASKS = 4096,
	MOST_HELD = 64,
	MOST_FDS = 1 << 18,
};

struct task {
	pid_t tid; /* 0 for a free slot */
	pid_t pid;
	pid_t parent;
	bool zombie;
	bool forked; /* and has made no exec since */
	unsigned long start;
	unsigned long stack;
	double busy;
	char name[16];
	char cmdline[1024];
	char cgroup[128];
	int held[MOST_HELD];
	size_t n_held;
};

/* Static, so that tests which fail or count allocations see only pmcd's. */
static struct {
	struct sim_tasks settings;
	struct kernel plain;
	struct task tasks[MOST_TASKS];
	size_t n_tasks;
	unsigned long serial;
	unsigned long n_programs;
	double busy_by_fd[MOST_FDS];
} world;

/* The threads of a process in turn, starting from NULL. */
static struct task *next_thread(pid_t pid, const struct task *after)
{
	for (size_t i = after ? (size_t)(after - world.tasks) + 1 : 0; i < world.n_tasks; i++)
		if (world.tasks[i].tid && world.tasks[i].pid == pid)
			return &world.tasks[i];
	return NULL;
}

static struct task *find(pid_t tid)
{
	for (struct task *task = world.tasks; task < world.tasks + world.n_tasks; task++) {
		if (task->tid == tid)
			return task;
	}
	return NULL;
}

static struct task *require(pid_t tid)
{
	struct task *task = find(tid);

	if (!task)
		abort();
	return task;
}

static void add_busy(const struct task *task, double change)
{
	for (size_t i = 0; i < task->n_held; i++)
		world.busy_by_fd[task->held[i]] += change;
}

static void hold(struct task *task, int fd)
{
	if (task->n_held == MOST_HELD || fd >= MOST_FDS)
		abort();
	task->held[task->n_held++] = fd;
	world.busy_by_fd[fd] += task->busy;
}

static void lose_counters(struct task *task)
{
	add_busy(task, -task->busy);
	task->n_held = 0;
}

static double task_activity(UNUSED struct sim *sim, const struct sim_event *leader)
{
	return leader->pid > 0 ? MAX(world.busy_by_fd[leader->fd], 0) : 1;
}

static int task_open(struct kernel *kernel, const struct perf_event_attr *attr, pid_t pid, int cpu,
		     int leader_fd, unsigned long flags)
{
	struct sim *sim = CONTAINER_OF(kernel, struct sim, kernel);

	if (attr_flags(attr).inherit_thread && world.settings.before_5_13)
		return -EINVAL;
	if (pid <= 0 || (flags & PERF_FLAG_PID_CGROUP))
		return world.plain.event_open(kernel, attr, pid, cpu, leader_fd, flags);
	if (leader_fd < 0 && world.settings.before_open)
		world.settings.before_open(sim, pid);

	struct task *task = find(pid);
	if (!task || task->zombie)
		return -ESRCH;

	const int fd = world.plain.event_open(kernel, attr, pid, cpu, leader_fd, flags);
	if (fd >= 0 && leader_fd < 0) {
		hold(task, fd);
		if (world.settings.after_open)
			world.settings.after_open(sim, pid);
	}
	return fd;
}

static void task_close(struct kernel *kernel, int fd)
{
	for (struct task *task = world.tasks; task < world.tasks + world.n_tasks; task++) {
		for (size_t i = 0; i < task->n_held; i++)
			if (task->held[i] == fd)
				task->held[i] = task->held[--task->n_held];
	}
	if (fd >= 0 && fd < MOST_FDS)
		world.busy_by_fd[fd] = 0;
	world.plain.event_close(kernel, fd);
}

/* Writes to the ring of the first CPU that listens. A full ring loses the record. */
static void report(struct sim *sim, uint32_t type, uint16_t misc, const struct task *task)
{
	const struct {
		struct perf_event_header header;
		pid_t ids[4];
	} record = {{type, misc, sizeof(record)},
		    {task->pid, type == PERF_RECORD_COMM ? task->tid : 1, task->tid}};
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);

	for (size_t fd = 0; fd < sim->n_events; fd++) {
		const struct sim_event *event = sim->events[fd];

		if (!event || !event->attr.comm || !event->ring || event->frozen)
			continue;

		struct perf_event_mmap_page *ring = event->ring;
		const size_t size = event->ring_size - page;
		if (ring->data_head - ring->data_tail + sizeof(record) > size)
			return;
		for (size_t i = 0; i < sizeof(record); i++)
			((char *)ring)[page + ring->data_head++ % size] =
				((const char *)&record)[i];
		return;
	}
}

/* Some file systems wait for the disk when a file is overwritten. */
static void replace_file(struct sim *sim, const char *text, const char *path)
{
	sim_remove(sim, "%s", path);
	sim_write(sim, text, "%s", path);
}

static void write_stats(struct sim *sim, pid_t pid)
{
	const bool hidden = world.settings.hides_layout;
	unsigned n_threads = 0;

	for (struct task *task = NULL; (task = next_thread(pid, task));)
		n_threads++;
	for (struct task *task = NULL; (task = next_thread(pid, task));) {
		char path[PATH_MAX];
		char text[256];

		snprintf(text, sizeof(text),
			 "%d (%s) %c %d 1 1 0 -1 %d 0 0 0 0 0 0 0 0 20 0 %u 0 %lu %d 1 1 1 1 "
			 "%lu 0\n",
			 task->tid, task->name, task->zombie ? 'Z' : 'R', task->parent,
			 0x400000 | (task->forked ? 0x40 : 0), n_threads, task->start,
			 task->zombie ? 0 : 4096, hidden ? 0 : task->stack);
		path_format(path, TASK_DIRECTORY "/stat", pid, task->tid);
		replace_file(sim, text, path);
	}
}

static void write_facts(struct sim *sim, const struct task *task)
{
	char path[PATH_MAX];
	char text[256];

	snprintf(text, sizeof(text), "Name:\tx\nTgid:\t%d\n", task->pid);
	sim_write(sim, text, TASK_DIRECTORY "/status", task->pid, task->tid);
	snprintf(text, sizeof(text), "3:cpu,cpuacct:/other\n0::%s\n", task->cgroup);
	sim_write(sim, text, TASK_DIRECTORY "/cgroup", task->pid, task->tid);

	path_format(path, "%s/" TASK_DIRECTORY "/cmdline", sim->root, task->pid, task->tid);
	FILE *file = fopen(path, "we");
	if (!file)
		abort();
	for (size_t i = 0; !task->zombie && i <= strlen(task->cmdline); i++)
		fputc(task->cmdline[i] == ' ' ? '\0' : task->cmdline[i], file);
	fclose(file);
}

static struct task *clone_task(struct sim *sim, const struct task *maker, pid_t pid, pid_t tid)
{
	struct task *task = find(0) ?: &world.tasks[world.n_tasks++];

	if (world.n_tasks > MOST_TASKS || find(tid))
		abort();
	*task = *maker;
	task->tid = tid;
	task->pid = pid;
	task->parent = pid == tid ? maker->pid : maker->parent;
	task->start = world.serial += 2;
	task->busy = 1;
	task->n_held = 0;
	for (size_t i = 0; i < maker->n_held; i++) {
		const struct perf_event_attr *attr = &sim->events[maker->held[i]]->attr;

		if (attr->inherit && (pid != tid || !attr_flags(attr).inherit_thread))
			hold(task, maker->held[i]);
	}
	report(sim, PERF_RECORD_FORK, 0, task);

	char text[64];
	snprintf(text, sizeof(text), "0.00 0.00 0.00 1/%zu %d\n", world.n_tasks, tid);
	replace_file(sim, text, "proc/loadavg");
	/* A tick passes before each start, and another after it. */
	snprintf(text, sizeof(text), "%lu.%02lu 0.00\n", (task->start + 1) / 100,
		 (task->start + 1) % 100);
	replace_file(sim, text, "proc/uptime");
	return task;
}

static void load_program(struct sim *sim, struct task *task)
{
	task->stack = ++world.n_programs;
	task->forked = false;
	for (size_t i = task->n_held; i-- > 0;) {
		if (!attr_flags(&sim->events[task->held[i]]->attr).remove_on_exec)
			continue;
		world.busy_by_fd[task->held[i]] -= task->busy;
		task->held[i] = task->held[--task->n_held];
	}
}

#define SET_TEXT(field, text) snprintf(field, sizeof(field), "%s", text)

void sim_spawn(struct sim *sim, struct sim_process process)
{
	static const struct task origin;
	const struct task *parent = process.pid == 1 ? &origin : require(process.parent ?: 1);
	struct task *task = clone_task(sim, parent, process.pid, process.pid);

	load_program(sim, task);
	SET_TEXT(task->name, process.name);
	SET_TEXT(task->cmdline, process.cmdline ?: process.name);
	SET_TEXT(task->cgroup, process.cgroup ?: "/");
	write_facts(sim, task);
	write_stats(sim, task->pid);
}

void sim_fork(struct sim *sim, pid_t parent, pid_t pid)
{
	struct task *task = clone_task(sim, require(parent), pid, pid);

	task->forked = true;
	write_facts(sim, task);
	write_stats(sim, pid);
}

void sim_spawn_thread(struct sim *sim, pid_t maker, pid_t tid, const char *name)
{
	struct task *task = clone_task(sim, require(maker), require(maker)->pid, tid);

	SET_TEXT(task->name, name);
	write_facts(sim, task);
	write_stats(sim, task->pid);
}

void sim_set_busy(UNUSED struct sim *sim, pid_t tid, double share)
{
	struct task *task = require(tid);

	add_busy(task, share - task->busy);
	task->busy = share;
}

void sim_rename(struct sim *sim, pid_t tid, const char *name)
{
	struct task *task = require(tid);

	SET_TEXT(task->name, name);
	write_stats(sim, task->pid);
	report(sim, PERF_RECORD_COMM, 0, task);
}

void sim_set_cmdline(struct sim *sim, pid_t pid, const char *cmdline)
{
	for (struct task *task = NULL; (task = next_thread(pid, task));) {
		SET_TEXT(task->cmdline, cmdline);
		write_facts(sim, task);
	}
}

void sim_set_cgroup(struct sim *sim, pid_t pid, const char *cgroup)
{
	for (struct task *task = NULL; (task = next_thread(pid, task));) {
		SET_TEXT(task->cgroup, cgroup);
		write_facts(sim, task);
	}
}

static void remove_task(struct sim *sim, struct task *task)
{
	lose_counters(task);
	report(sim, PERF_RECORD_EXIT, 0, task);
	sim_remove(sim, TASK_DIRECTORY, task->pid, task->tid);
	task->tid = 0;
}

void sim_exec(struct sim *sim, pid_t tid, const char *name, bool setuid)
{
	struct task *survivor = require(tid);
	const pid_t pid = survivor->pid;

	survivor->start = require(pid)->start;
	for (struct task *task = NULL; (task = next_thread(pid, task));) {
		if (task != survivor)
			remove_task(sim, task);
	}
	sim_remove(sim, TASK_DIRECTORY, pid, tid);
	survivor->tid = pid;
	load_program(sim, survivor);
	for (size_t i = 0; i < survivor->n_held; i++)
		if (sim->events[survivor->held[i]]->attr.enable_on_exec)
			sim->events[survivor->held[i]]->started = true;
	if (setuid)
		lose_counters(survivor);
	SET_TEXT(survivor->name, name);
	SET_TEXT(survivor->cmdline, name);
	write_facts(sim, survivor);
	write_stats(sim, pid);
	report(sim, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, survivor);
}

void sim_end_process(struct sim *sim, pid_t pid)
{
	char directory[PATH_MAX];
	char grave[PATH_MAX];

	for (struct task *task = NULL; (task = next_thread(pid, task));)
		remove_task(sim, task);
	/* The directory is kept, so that the next process with this id gets another inode. */
	sim_remove(sim, "proc/%d/task", pid);
	path_format(directory, "%s/%d", sim->procfs, pid);
	path_format(grave, "%s/ended/%d", sim->root, pid);
	if (rename(directory, grave) < 0)
		abort();
}

void sim_end_thread(struct sim *sim, pid_t tid)
{
	struct task *ending = require(tid);
	const pid_t pid = ending->pid;
	bool last = true;

	for (struct task *task = NULL; (task = next_thread(pid, task));)
		last = last && (task->zombie || task == ending);
	if (last) {
		sim_end_process(sim, pid);
		return;
	}
	if (tid == pid) {
		lose_counters(ending);
		ending->zombie = true;
		write_facts(sim, ending);
	} else {
		remove_task(sim, ending);
	}
	write_stats(sim, pid);
}

size_t sim_counters_on(UNUSED struct sim *sim, pid_t tid)
{
	return require(tid)->n_held;
}

struct sim_tasks *sim_start_tasks(struct sim *sim)
{
	memset(world.busy_by_fd, 0, sizeof(world.busy_by_fd));
	memset(world.tasks, 0, world.n_tasks * sizeof(*world.tasks));
	world.n_tasks = 0;
	world.settings = (struct sim_tasks){0};
	world.plain = sim->kernel;
	sim->kernel.event_open = task_open;
	sim->kernel.event_close = task_close;
	sim->activity = task_activity;
	sim_write(sim, "Name:\tpmcd\nNSpid:\t2\n", "proc/self/status");
	sim_write(sim, "", "ended/none");
	sim_spawn(sim, (struct sim_process){.pid = 1, .name = "init", .cgroup = "/init.scope"});
	return &world.settings;
}
