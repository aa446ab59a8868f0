#include "daemon/collect/task-watch.h"

#include "lib/count/counter.h"
#include "lib/host/topology.h"

enum {
	RING_BYTES = 16 * 1024, /* the start, exec and end of some 170 processes */
};

#define REPAIR_PERIOD (30 * NSEC_PER_SEC)

struct watch_ring {
	int cpu;
	int fd;
	struct perf_event_mmap_page *header;
	uint64_t enabled; /* at the last repair */
};

/* How the records of a name and of a fork both begin. */
struct task_record {
	struct perf_event_header header;
	uint32_t pid;
	uint32_t tid_or_parent;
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
	*ring = (struct watch_ring){.cpu = cpu, .fd = fd, .header = address};
	return true;
}

static void ring_close(struct kernel *kernel, const struct watch_ring *ring)
{
	kernel->event_unmap(kernel, ring->header, page_size() + data_size());
	kernel->event_close(kernel, ring->fd);
}

/* A CPU that has been offline leaves its event frozen. */
static bool ring_is_alive(struct kernel *kernel, struct watch_ring *ring)
{
	struct reading reading;

	if (counter_read(kernel, ring->fd, 1, &reading) < 0 || reading.enabled == ring->enabled)
		return false;
	ring->enabled = reading.enabled;
	return true;
}

static void ring_drain(const struct watch_ring *ring, task_watch_handler *handler, void *data)
{
	const unsigned char *bytes = (const unsigned char *)ring->header + page_size();
	const uint64_t mask = data_size() - 1;
	const uint64_t head = __atomic_load_n(&ring->header->data_head, __ATOMIC_ACQUIRE);

	for (uint64_t at = ring->header->data_tail; at < head;) {
		struct task_record record;

		for (size_t i = 0; i < sizeof(record); i++)
			((unsigned char *)&record)[i] = bytes[(at + i) & mask];
		if (record.header.size < sizeof(record))
			break;
		if (record.header.type == PERF_RECORD_COMM && record.pid == record.tid_or_parent)
			handler(data, (pid_t)record.pid,
				record.header.misc & PERF_RECORD_MISC_COMM_EXEC);
		else if (record.header.type == PERF_RECORD_FORK &&
			 record.pid != record.tid_or_parent)
			handler(data, (pid_t)record.pid, false);
		at += record.header.size;
	}
	__atomic_store_n(&ring->header->data_tail, head, __ATOMIC_RELEASE);
}

static void repair(struct task_watch *watch)
{
	struct cpuset missing;
	size_t kept = 0;

	if (topology_select(watch->kernel, NULL, &missing) < 0)
		return;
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
			return;
		watch->n_rings++;
	}
}

void task_watch_poll(struct task_watch *watch, task_watch_handler *handler, void *data)
{
	const uint64_t now = watch->kernel->now(watch->kernel);

	for (size_t i = 0; i < watch->n_rings; i++)
		ring_drain(&watch->rings[i], handler, data);
	if (now >= watch->next_repair) {
		watch->next_repair = now + REPAIR_PERIOD;
		repair(watch);
	}
}

void task_watch_release(struct task_watch *watch)
{
	for (size_t i = 0; i < watch->n_rings; i++)
		ring_close(watch->kernel, &watch->rings[i]);
	free(watch->rings);
	*watch = (struct task_watch){0};
}
