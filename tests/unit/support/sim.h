#pragma once

#include <pthread.h>

#include "lib/base/cpuset.h"
#include "lib/kernel/kernel.h"

/*
 * A simulated kernel: perf events, CPUID and a clock in memory, with sysfs and procfs as a tree of
 * files in a temporary directory. Time passes only in sim_advance().
 */
struct sim;

struct sim_event {
	int fd;
	struct perf_event_attr attr;
	pid_t pid;    /* -1 for a CPU or a cgroup */
	ino_t cgroup; /* the inode of its directory, or 0 */
	int cpu;
	struct sim_event *leader; /* itself, for a leader */
	struct sim_event *next_member;
	bool started;
	bool frozen;      /* by hotplug or an exit */
	bool reads_empty; /* read() gives 0 bytes, as for a group in the error state */
	uint64_t value;
	uint64_t enabled; /* a leader's times are the group's */
	uint64_t running;
	void *ring;
	size_t ring_size;
};

struct sim {
	struct kernel kernel;
	char root[64];
	uint64_t now;
	uint64_t capabilities;
	struct cpuset online;
	bool confined;        /* pmcd may run on one CPU only */
	unsigned group_limit; /* hardware events that one kernel group may hold; default 64 */

	bool has_pmu;     /* set by sim_add_pmu(); without it hardware events give ENOENT */
	size_t map_limit; /* bytes of rings, past which a map gives EPERM */

	/* Hooks, each optional. */
	void *data;
	/* Not 0: the open fails with this negative errno. */
	int (*refuse)(struct sim *sim, const struct sim_event *event);
	/* Events a second while it runs. Default: sim_default_rate(). */
	double (*rate)(struct sim *sim, const struct sim_event *event);
	/* The share of the time that a leader's task or cgroup runs. Default 1. */
	double (*activity)(struct sim *sim, const struct sim_event *leader);
	/* The share of that in which the group is on the PMU. Default 1. */
	double (*share)(struct sim *sim, const struct sim_event *leader);
	/* Not 0: this open, read, ioctl or map fails with this negative errno. */
	int (*fault)(struct sim *sim);

	unsigned long n_opens; /* attempts */
	unsigned long n_hardware_opens;
	unsigned long n_reads;
	size_t n_open; /* descriptors now */

	struct sim_event **events; /* by descriptor; NULL where closed */
	size_t n_events;

	size_t lowest_free;
	size_t mapped;
	struct sim_event *storage;
	char sysfs[80];
	char procfs[80];
	struct {
		uint32_t leaf;
		struct cpuid_leaf value;
	} leaves[16];
	size_t n_leaves;
	pthread_mutex_t lock;
};

/* A virtual machine with these CPUs online and no hardware PMU; root at paranoid level 2. */
struct sim *sim_new(const char *online);
void sim_free(struct sim *sim);

/* Writes a file such as "sys/devices/system/cpu/isolated", making its directories. */
void sim_write(struct sim *sim, const char *text, const char *format, ...) PRINTF_LIKE(3, 4);
void sim_remove(struct sim *sim, const char *format, ...) PRINTF_LIKE(2, 3);

/* Every CPU starts on socket 0. */
void sim_place_cpu(struct sim *sim, int cpu, int socket);

void sim_set_cpuid(struct sim *sim, uint32_t leaf, struct cpuid_leaf value);

/* Sets the CPUID leaves 0 and 1. */
void sim_set_model(struct sim *sim, const char *vendor, unsigned family, unsigned model);

/* Sets leaf 0xA, with all seven architectural events. */
void sim_set_counters(struct sim *sim, unsigned version, unsigned general, unsigned fixed);

/* Adds a PMU with the x86 formats. `file` is "cpus", "cpumask" or NULL, and holds `cpus`. */
void sim_add_pmu(struct sim *sim, const char *name, uint32_t type, const char *file,
		 const char *cpus);

/* Machines with a PMU. */
struct sim *sim_new_skylake(const char *online);
struct sim *sim_new_zen(const char *online);
/* Alder Lake: cpu_core (type 4) on CPUs 0-7, cpu_atom (type 10) on 8-15. */
struct sim *sim_new_hybrid(void);

/* 1e9 cycles, 2e9 instructions, 1e9 clock nanoseconds, and 1,000 of anything else. */
double sim_default_rate(const struct sim_event *event);
bool sim_is_cycles(const struct sim_event *event);
bool sim_is_instructions(const struct sim_event *event);

void sim_advance(struct sim *sim, uint64_t nanoseconds);

/* Going offline freezes the CPU's events and dissolves their groups; going online mends nothing. */
void sim_set_online(struct sim *sim, int cpu, bool online);

/* Freezes the events of a thread, which keep their values. */
void sim_exit_task(struct sim *sim, pid_t tid);

/* Appends a record to the event's ring. False if it has no room. */
bool sim_write_record(struct sim_event *event, uint32_t type, const void *body, size_t size);

/* The first open event with this config on this CPU (-1 for a task's), or NULL. */
struct sim_event *sim_find(struct sim *sim, uint32_t type, uint64_t config, int cpu);

/* Between the two halves of the simulation. */
void sim_start_events(struct sim *sim);
void sim_stop_events(struct sim *sim);
void sim_write_online(struct sim *sim);
