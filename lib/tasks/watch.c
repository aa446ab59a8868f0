#include "lib/tasks/watch.h"

#include "lib/count/hotplug-check.h"
#include "lib/count/ring.h"
#include "lib/host/topology.h"

enum {
	RING_BYTES = 16 * 1024, /* the start, exec and end of some 170 processes */
	LONGEST_RECORD = 64,    /* with the record of a loss before it */
};

#define REPAIR_PERIOD (30 * NSEC_PER_SEC)

struct watch_ring {
	int cpu;
	int fd;
	struct ring records;
	struct hotplug_check check;
};

/* The records that are asked for, as far as they are used. None is shorter. */
union record {
	struct {
		pid_t pid;
		pid_t tid;
	} comm;
	struct {
		pid_t pid;
		pid_t parent;
		pid_t tid;
	} task;
};

struct recipient {
	task_watch_handler *handler;
	void *data;
};

static bool ring_open(struct kernel *kernel, int cpu, struct watch_ring *ring)
{
	const struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
		.comm = true,
		.comm_exec = true,
		.task = true,
	};
	const int fd = kernel->event_open(kernel, &attr, -1, cpu, -1, 0);
	struct ring records;

	if (fd < 0)
		return false;
	if ((unsigned)fd >= counter_descriptor_ceiling(kernel) ||
	    ring_map(kernel, fd, RING_BYTES, &records) < 0) {
		kernel->event_close(kernel, fd);
		return false;
	}
	*ring = (struct watch_ring){.cpu = cpu, .fd = fd, .records = records};
	hotplug_check_start(&ring->check, kernel);
	return true;
}

static void ring_close(struct kernel *kernel, struct watch_ring *ring)
{
	ring_unmap(kernel, &ring->records);
	kernel->event_close(kernel, ring->fd);
}

static void hand_over(void *data, const struct perf_event_header *header, const void *body,
		      size_t size)
{
	const struct recipient *recipient = data;
	const union record *record = body;
	const uint32_t type = header->type;
	const bool exec = header->misc & PERF_RECORD_MISC_COMM_EXEC;

	/* A task outside our pid namespace has the id 0. */
	if (size < sizeof(*record) || record->task.pid <= 0)
		return;
	if (type == PERF_RECORD_COMM && record->comm.pid == record->comm.tid)
		recipient->handler(recipient->data, record->comm.pid,
				   exec ? TASK_EXEC : TASK_RENAMED);
	if ((type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT) &&
	    record->task.pid == record->task.tid)
		recipient->handler(recipient->data, record->task.pid,
				   type == PERF_RECORD_FORK ? TASK_BEGAN : TASK_ENDED);
}

/* Returns false if records may have been lost. */
static bool ring_poll(const struct watch_ring *ring, task_watch_handler *handler, void *data)
{
	const struct ring_report report =
		ring_drain(&ring->records, hand_over, &(struct recipient){handler, data});

	/* The kernel tells of a loss only with the next record that fits. */
	return report.lost == 0 && report.filled + LONGEST_RECORD < ring->records.size;
}

/* Returns false if a CPU had no working ring. */
static bool repair(struct task_watch *watch)
{
	struct cpuset online;
	struct cpuset missing;
	size_t kept = 0;

	watch->hears_every_cpu = false;
	if (topology_online(watch->kernel, &online) < 0 ||
	    topology_select(watch->kernel, NULL, &missing) < 0)
		return false;
	for (size_t i = 0; i < watch->n_rings; i++) {
		struct watch_ring *ring = &watch->rings[i];

		if (cpuset_has(&missing, ring->cpu) &&
		    !hotplug_check_failed(&ring->check, watch->kernel, ring->fd, 1)) {
			cpuset_remove(&missing, ring->cpu);
			watch->rings[kept++] = *ring;
		} else {
			ring_close(watch->kernel, ring);
		}
	}
	watch->n_rings = kept;
	CPUSET_FOREACH (cpu, &missing) {
		if (ARRAY_RESERVE(watch->rings, watch->capacity, watch->n_rings + 1) < 0 ||
		    !ring_open(watch->kernel, cpu, &watch->rings[watch->n_rings]))
			return false;
		watch->n_rings++;
	}
	watch->hears_every_cpu = watch->n_rings == cpuset_count(&online);
	return watch->n_rings == kept;
}

bool task_watch_poll(struct task_watch *watch, task_watch_handler *handler, void *data)
{
	const uint64_t now = watch->kernel->now(watch->kernel);
	bool whole = watch->hears_every_cpu;

	for (size_t i = 0; i < watch->n_rings; i++)
		whole &= ring_poll(&watch->rings[i], handler, data);
	if (now >= watch->next_repair) {
		watch->next_repair = now + REPAIR_PERIOD;
		whole &= repair(watch);
	}
	return whole;
}

void task_watch_release(struct task_watch *watch)
{
	for (size_t i = 0; i < watch->n_rings; i++)
		ring_close(watch->kernel, &watch->rings[i]);
	free(watch->rings);
	*watch = (struct task_watch){0};
}
