/* The simulated kernel's perf events. */
#include "tests/unit/support/sim.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
	FIRST_FD = 3,
	MOST_FDS = 1 << 20,
};

static struct sim *lock(struct kernel *kernel)
{
	struct sim *sim = CONTAINER_OF(kernel, struct sim, kernel);

	pthread_mutex_lock(&sim->lock);
	return sim;
}

static void unlock(struct sim **sim)
{
	pthread_mutex_unlock(&(*sim)->lock);
}

#define LOCKED(sim, kernel) CLEANUP(unlock) struct sim *sim = lock(kernel)

/* Events are mapped, not allocated, so that tests which fail or count allocations see only pmcd's.
 */
static struct sim_event *slot(struct sim *sim, size_t fd)
{
	return &sim->storage[fd];
}

static struct sim_event *lookup(struct sim *sim, int fd)
{
	if (fd < 0 || (size_t)fd >= sim->n_events || !sim->events[fd])
		abort(); /* pmcd used a descriptor that it does not hold */
	return sim->events[fd];
}

static bool is_hardware(const struct perf_event_attr *attr)
{
	return attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT;
}

static int injected_fault(struct sim *sim)
{
	return sim->fault ? sim->fault(sim) : 0;
}

static int check_group(const struct sim *sim, const struct sim_event *event)
{
	const struct sim_event *leader = event->leader;
	unsigned hardware = is_hardware(&event->attr);

	if (leader == event)
		return 0;
	if (leader->leader != leader || leader->cpu != event->cpu || leader->pid != event->pid ||
	    leader->cgroup != event->cgroup || leader->attr.inherit != event->attr.inherit)
		return -EINVAL;
	if (!hardware)
		return 0;
	for (const struct sim_event *member = leader; member; member = member->next_member)
		hardware += is_hardware(&member->attr);
	return hardware > sim->group_limit ? -EINVAL : 0;
}

static int check_open(struct sim *sim, const struct sim_event *event)
{
	int r = injected_fault(sim);

	if (r == 0 && sim->refuse)
		r = sim->refuse(sim, event);
	if (r == 0 && event->cpu >= 0 && !cpuset_has(&sim->online, event->cpu))
		r = -ENODEV;
	if (r == 0 && is_hardware(&event->attr) && !sim->has_pmu)
		r = -ENOENT;
	return r < 0 ? r : check_group(sim, event);
}

static int sim_open(struct kernel *kernel, const struct perf_event_attr *attr, pid_t pid, int cpu,
		    int leader_fd, unsigned long flags)
{
	LOCKED(sim, kernel);
	size_t fd = MAX(sim->lowest_free, (size_t)FIRST_FD);
	struct stat directory = {0};

	sim->n_opens++;
	sim->n_hardware_opens += is_hardware(attr);
	while (fd < sim->n_events && sim->events[fd])
		fd++;
	if (fd >= MIN(kernel->descriptor_limit, (unsigned)MOST_FDS))
		return -EMFILE;
	if ((flags & PERF_FLAG_PID_CGROUP) && fstat(pid, &directory) < 0)
		return -EBADF;

	struct sim_event *event = slot(sim, fd);
	*event = (struct sim_event){
		.fd = (int)fd,
		.attr = *attr,
		.pid = flags & PERF_FLAG_PID_CGROUP ? -1 : pid,
		.cgroup = directory.st_ino,
		.cpu = cpu,
		.leader = leader_fd < 0 ? event : lookup(sim, leader_fd),
		.started = !attr->disabled,
	};

	const int r = check_open(sim, event);
	if (r < 0)
		return r;
	if (leader_fd >= 0) {
		struct sim_event *last = event->leader;

		while (last->next_member)
			last = last->next_member;
		last->next_member = event;
	}
	sim->events[fd] = event;
	sim->n_events = MAX(sim->n_events, fd + 1);
	sim->lowest_free = fd + 1;
	sim->n_open++;
	return (int)fd;
}

static ssize_t sim_read(struct kernel *kernel, int fd, void *into, size_t size)
{
	LOCKED(sim, kernel);
	struct sim_event *leader = lookup(sim, fd)->leader;
	uint64_t *words = into;
	size_t n = 0;
	const int r = injected_fault(sim);

	sim->n_reads++;
	if (r < 0 || leader->reads_empty)
		return r;
	for (const struct sim_event *member = leader; member; member = member->next_member) {
		if ((4 + n) * sizeof(*words) > size)
			return -ENOSPC;
		words[3 + n++] = member->value;
	}
	/* Time passes between any two reads. Only an event that counts nothing else shows it. */
	leader->enabled += leader->attr.type == PERF_TYPE_SOFTWARE &&
			   leader->attr.config == PERF_COUNT_SW_DUMMY && leader->cpu >= 0 &&
			   !leader->frozen;
	words[0] = n;
	words[1] = leader->enabled;
	words[2] = leader->running;
	return (ssize_t)((3 + n) * sizeof(*words));
}

static int sim_ioctl(struct kernel *kernel, int fd, unsigned long request,
		     UNUSED unsigned long argument)
{
	LOCKED(sim, kernel);
	struct sim_event *event = lookup(sim, fd);
	const int r = injected_fault(sim);

	if (r == 0 && (request == PERF_EVENT_IOC_ENABLE || request == PERF_EVENT_IOC_DISABLE))
		event->started = request == PERF_EVENT_IOC_ENABLE;
	return r;
}

static void dissolve(struct sim_event *leader)
{
	while (leader) {
		struct sim_event *next = leader->next_member;

		leader->leader = leader;
		leader->next_member = NULL;
		leader = next;
	}
}

static void sim_close(struct kernel *kernel, int fd)
{
	LOCKED(sim, kernel);
	struct sim_event *event = lookup(sim, fd);

	if (event->leader == event) {
		dissolve(event);
	} else {
		struct sim_event *before = event->leader;

		while (before->next_member != event)
			before = before->next_member;
		before->next_member = event->next_member;
	}
	sim->events[fd] = NULL;
	sim->lowest_free = MIN(sim->lowest_free, (size_t)fd);
	sim->n_open--;
}

static void *map_zeros(size_t size)
{
	void *address = mmap(NULL, size, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (address == MAP_FAILED)
		abort();
	return address;
}

static int sim_map(struct kernel *kernel, int fd, size_t size, void **ret)
{
	LOCKED(sim, kernel);
	struct sim_event *event = lookup(sim, fd);
	const int r = injected_fault(sim);

	if (r < 0)
		return r;
	if (sim->mapped + size > sim->map_limit)
		return -EPERM;
	sim->mapped += size;
	event->ring = map_zeros(size);
	event->ring_size = size;
	*ret = event->ring;
	return 0;
}

static void sim_unmap(struct kernel *kernel, void *address, size_t size)
{
	LOCKED(sim, kernel);

	sim->mapped -= size;
	munmap(address, size);
}

static bool sim_cpuid(struct kernel *kernel, uint32_t leaf, UNUSED uint32_t subleaf,
		      struct cpuid_leaf *ret)
{
	LOCKED(sim, kernel);

	*ret = (struct cpuid_leaf){0};
	for (size_t i = 0; i < sim->n_leaves; i++)
		if (sim->leaves[i].leaf == leaf)
			*ret = sim->leaves[i].value;
	return sim->n_leaves > 0;
}

static unsigned sim_count_usable_cpus(struct kernel *kernel)
{
	LOCKED(sim, kernel);

	return sim->confined ? 1 : cpuset_count(&sim->online);
}

static uint64_t sim_capabilities(struct kernel *kernel)
{
	LOCKED(sim, kernel);

	return sim->capabilities;
}

static uint64_t sim_now(struct kernel *kernel)
{
	LOCKED(sim, kernel);

	return sim->now;
}

void sim_start_events(struct sim *sim)
{
	pthread_mutexattr_t recursive;

	pthread_mutexattr_init(&recursive);
	pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
	pthread_mutex_init(&sim->lock, &recursive);
	sim->storage = map_zeros(MOST_FDS * sizeof(struct sim_event));
	sim->events = map_zeros(MOST_FDS * sizeof(void *));
	sim->kernel = (struct kernel){
		.descriptor_limit = MOST_FDS,
		.event_open = sim_open,
		.event_read = sim_read,
		.event_ioctl = sim_ioctl,
		.event_close = sim_close,
		.event_map = sim_map,
		.event_unmap = sim_unmap,
		.cpuid = sim_cpuid,
		.capabilities = sim_capabilities,
		.count_usable_cpus = sim_count_usable_cpus,
		.now = sim_now,
	};
}

void sim_stop_events(struct sim *sim)
{
	munmap(sim->storage, MOST_FDS * sizeof(struct sim_event));
	munmap(sim->events, MOST_FDS * sizeof(void *));
	pthread_mutex_destroy(&sim->lock);
}

bool sim_is_cycles(const struct sim_event *event)
{
	const uint32_t config = (uint32_t)event->attr.config;

	if (event->attr.type == PERF_TYPE_HARDWARE)
		return config == PERF_COUNT_HW_CPU_CYCLES;
	return is_hardware(&event->attr) && (config == 0x3c || config == 0x76);
}

bool sim_is_instructions(const struct sim_event *event)
{
	const uint32_t config = (uint32_t)event->attr.config;

	if (event->attr.type == PERF_TYPE_HARDWARE)
		return config == PERF_COUNT_HW_INSTRUCTIONS;
	return is_hardware(&event->attr) && config == 0xc0;
}

double sim_default_rate(const struct sim_event *event)
{
	const bool clock = event->attr.type == PERF_TYPE_SOFTWARE &&
			   event->attr.config <= PERF_COUNT_SW_TASK_CLOCK;

	if (sim_is_instructions(event))
		return 2e9;
	return sim_is_cycles(event) || clock ? 1e9 : 1000;
}

static void advance_group(struct sim *sim, struct sim_event *leader, uint64_t nanoseconds)
{
	const double enabled =
		(double)nanoseconds * (sim->activity ? sim->activity(sim, leader) : 1);
	const double running = enabled * (sim->share ? sim->share(sim, leader) : 1);

	leader->enabled += (uint64_t)llround(enabled);
	leader->running += (uint64_t)llround(running);
	for (struct sim_event *member = leader; member; member = member->next_member) {
		const double rate = sim->rate ? sim->rate(sim, member) : sim_default_rate(member);

		member->value += (uint64_t)llround(rate * running / 1e9);
	}
}

void sim_advance(struct sim *sim, uint64_t nanoseconds)
{
	pthread_mutex_lock(&sim->lock);
	sim->now += nanoseconds;
	for (size_t fd = 0; fd < sim->n_events; fd++) {
		struct sim_event *event = sim->events[fd];

		if (event && event->leader == event && event->started && !event->frozen &&
		    !event->reads_empty)
			advance_group(sim, event, nanoseconds);
	}
	pthread_mutex_unlock(&sim->lock);
}

void sim_set_online(struct sim *sim, int cpu, bool online)
{
	if (online)
		cpuset_add(&sim->online, cpu);
	else
		cpuset_remove(&sim->online, cpu);
	sim_write_online(sim);
	for (size_t fd = 0; fd < sim->n_events && !online; fd++) {
		struct sim_event *event = sim->events[fd];

		if (!event || event->cpu != cpu)
			continue;
		event->frozen = true;
		dissolve(event->leader);
	}
}

void sim_exit_task(struct sim *sim, pid_t tid)
{
	for (size_t fd = 0; fd < sim->n_events; fd++)
		if (sim->events[fd] && sim->events[fd]->pid == tid)
			sim->events[fd]->frozen = true;
}

struct sim_event *sim_find(struct sim *sim, uint32_t type, uint64_t config, int cpu)
{
	for (size_t fd = 0; fd < sim->n_events; fd++) {
		struct sim_event *event = sim->events[fd];

		if (event && event->attr.type == type && event->attr.config == config &&
		    event->cpu == cpu)
			return event;
	}
	return NULL;
}

bool sim_write_record(struct sim_event *event, uint32_t type, const void *body, size_t size)
{
	const struct perf_event_header header = {.type = type, .size = sizeof(header) + size};
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	const size_t room = event->ring_size - page;
	struct perf_event_mmap_page *control = event->ring;
	unsigned char *data = (unsigned char *)event->ring + page;

	if (control->data_head - control->data_tail + header.size > room)
		return false;
	memcpy(&data[control->data_head % room], &header, sizeof(header));
	for (size_t i = 0; i < size; i++)
		data[(control->data_head + sizeof(header) + i) % room] =
			((const unsigned char *)body)[i];
	control->data_head += header.size;
	return true;
}
