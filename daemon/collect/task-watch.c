#include "daemon/collect/task-watch.h"

#include "lib/count/counter.h"
#include "lib/host/topology.h"

enum {
	RING_BYTES = 16 * 1024, /* the start, exec and end of some 170 processes */
	LONGEST_RECORD = 64,    /* with the record of a loss before it */
};

#define REPAIR_PERIOD (30 * NSEC_PER_SEC)

struct watch_ring {
	int cpu;
	int fd;
	struct perf_event_mmap_page *header;
	uint64_t checked_at;
	uint64_t enabled; /* then */
};

/* The records that are asked for, as far as they are used. None is shorter. */
union record {
	struct perf_event_header header;
	struct {
		struct perf_event_header header;
		pid_t pid;
		pid_t tid;
	} comm;
	struct {
		struct perf_event_header header;
		pid_t pid;
		pid_t parent;
		pid_t tid;
	} task;
};

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t data_size(void)
{
	return MAX((size_t)RING_BYTES, page_size());
}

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
	void *address;

	if (fd < 0)
		return false;
	if ((unsigned)fd >= kernel->descriptor_limit - counter_descriptor_reserve(kernel) ||
	    kernel->event_map(kernel, fd, page_size() + data_size(), &address) < 0) {
		kernel->event_close(kernel, fd);
		return false;
	}
	*ring = (struct watch_ring){
		.cpu = cpu, .fd = fd, .header = address, .checked_at = kernel->now(kernel)};
	return true;
}

static void ring_close(struct kernel *kernel, const struct watch_ring *ring)
{
	kernel->event_unmap(kernel, ring->header, page_size() + data_size());
	kernel->event_close(kernel, ring->fd);
}

/* A CPU that has been offline leaves its event frozen, so its time falls behind the clock. */
static bool ring_is_alive(struct kernel *kernel, struct watch_ring *ring)
{
	const uint64_t now = kernel->now(kernel);
	struct reading reading;

	if (counter_read(kernel, ring->fd, 1, &reading) < 0)
		return false;

	const uint64_t lag = count_delta(reading.enabled - ring->enabled, now - ring->checked_at);
	ring->enabled = reading.enabled;
	ring->checked_at = now;
	return lag < NSEC_PER_SEC;
}

static void hand_over(const union record *record, task_watch_handler *handler, void *data)
{
	const uint32_t type = record->header.type;
	const bool exec = record->header.misc & PERF_RECORD_MISC_COMM_EXEC;

	/* A task outside our pid namespace has the id 0. */
	if (record->task.pid <= 0)
		return;
	if (type == PERF_RECORD_COMM && record->comm.pid == record->comm.tid)
		handler(data, record->comm.pid, exec ? TASK_EXEC : TASK_RENAMED);
	if ((type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT) &&
	    record->task.pid == record->task.tid)
		handler(data, record->task.pid, type == PERF_RECORD_FORK ? TASK_BEGAN : TASK_ENDED);
}

/* Returns false if records may have been lost. */
static bool ring_drain(const struct watch_ring *ring, task_watch_handler *handler, void *data)
{
	const unsigned char *bytes = (const unsigned char *)ring->header + page_size();
	const uint64_t size = data_size();
	const uint64_t head = __atomic_load_n(&ring->header->data_head, __ATOMIC_ACQUIRE);
	/* The kernel tells of a loss only with the next record that fits. */
	bool whole = head - ring->header->data_tail + LONGEST_RECORD < size;
	union record record;

	for (uint64_t at = ring->header->data_tail; at < head; at += record.header.size) {
		for (size_t i = 0; i < sizeof(record); i++)
			((unsigned char *)&record)[i] = bytes[(at + i) & (size - 1)];
		if (record.header.size < sizeof(record) || record.header.type == PERF_RECORD_LOST)
			whole = false;
		if (record.header.size < sizeof(record))
			break;
		hand_over(&record, handler, data);
	}
	__atomic_store_n(&ring->header->data_tail, head, __ATOMIC_RELEASE);
	return whole;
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

		if (cpuset_has(&missing, ring->cpu) && ring_is_alive(watch->kernel, ring)) {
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
		whole &= ring_drain(&watch->rings[i], handler, data);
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
