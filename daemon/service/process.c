#include "daemon/service/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/file.h"

enum {
	GATHERING_PERIOD_SEC = 5,
	POLL_BATCH = 256,
	STATUS_SIZE = 8192,
};

static const struct family_spec families[N_PROCESS_METRICS] = {
	[PROCESS_CPU] = {"process_cpu_seconds", "User and system CPU time that pmcd has used.",
			 FAMILY_COUNTER, .unit = "seconds", .nanoseconds = true},
	[PROCESS_RESIDENT] = {"process_resident_memory_bytes", "Resident memory of pmcd.",
			      FAMILY_GAUGE, .unit = "bytes"},
	[PROCESS_VIRTUAL] = {"process_virtual_memory_bytes", "Virtual memory of pmcd.",
			     FAMILY_GAUGE, .unit = "bytes"},
	[PROCESS_OPEN_FDS] = {"process_open_fds", "File descriptors that pmcd has open.",
			      .type = FAMILY_GAUGE},
	[PROCESS_MAX_FDS] = {"process_max_fds", "File descriptors that pmcd may have open.",
			     FAMILY_GAUGE, .steady = true},
	[PROCESS_START_TIME] = {"process_start_time_seconds",
				"When pmcd started, since the Unix epoch.", FAMILY_GAUGE,
				.unit = "seconds", .steady = true},
};

/* What cannot be learnt is negative, and then absent. */
static void publish(struct series *series, double value)
{
	if (value < 0)
		series_hide(series);
	else
		series_set(series, value);
}

static double clock_nanoseconds(clockid_t clock)
{
	struct timespec time;

	if (clock_gettime(clock, &time) < 0)
		return -1;
	return (double)time.tv_sec * NSEC_PER_SEC + (double)time.tv_nsec;
}

struct process_metrics *process_metrics_new(struct store *store, unsigned descriptor_limit)
{
	struct process_metrics *metrics = malloc(sizeof(*metrics));

	if (!metrics)
		return NULL;
	/* Not --path.procfs, which may be of another pid namespace. */
	*metrics = (struct process_metrics){
		.descriptor_limit = descriptor_limit,
		.statm_fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC),
		.table_fd = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC),
	};
	for (size_t i = 0; i < N_PROCESS_METRICS; i++) {
		metrics->series[i] = series_hold(store, &families[i], "");
		if (!metrics->series[i]) {
			process_metrics_free(metrics);
			return NULL;
		}
	}
	publish(metrics->series[PROCESS_MAX_FDS], descriptor_limit);
	publish(metrics->series[PROCESS_START_TIME],
		clock_nanoseconds(CLOCK_REALTIME) / NSEC_PER_SEC);
	return metrics;
}

/* A /proc of another pid namespace has other processes under our numbers. */
static bool proc_is_ours(void)
{
	char self[16] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	       strtol(self, NULL, 10) == getpid();
}

void process_metrics_add_front(struct process_metrics *metrics, pid_t pid)
{
	struct front_files *front = &metrics->front;
	char path[PATH_MAX];

	*front = (struct front_files){.pid = pid, .statm_fd = -1};
	clock_getcpuclockid(pid, &front->clock);
	if (!proc_is_ours())
		return;
	path_format(path, "/proc/%d/statm", (int)pid);
	front->statm_fd = open(path, O_RDONLY | O_CLOEXEC);
	path_format(path, "/proc/%d/fd", (int)pid);
	front->table = opendir(path);
}

void process_metrics_drop_front(struct process_metrics *metrics, uint64_t cpu_time)
{
	metrics->cpu_of_past_fronts += cpu_time;
	if (metrics->front.pid)
		closep(&metrics->front.statm_fd);
	if (metrics->front.table)
		closedir(metrics->front.table);
	metrics->front = (struct front_files){0};
}

void process_metrics_free(struct process_metrics *metrics)
{
	if (!metrics)
		return;
	for (size_t i = 0; i < N_PROCESS_METRICS; i++)
		series_release(metrics->series[i]);
	process_metrics_drop_front(metrics, 0);
	closep(&metrics->statm_fd);
	closep(&metrics->table_fd);
	free(metrics);
}

/* poll() marks the closed ones. Listing /proc/self/fd would make an inode for each open one. */
long process_count_descriptors(unsigned n_slots)
{
	struct pollfd batch[POLL_BATCH];
	long count = 0;

	for (unsigned first = 0; first < n_slots; first += POLL_BATCH) {
		const unsigned n = MIN(n_slots - first, (unsigned)POLL_BATCH);

		for (unsigned i = 0; i < n; i++)
			batch[i] = (struct pollfd){.fd = (int)(first + i)};
		if (poll(batch, n, 0) < 0)
			return -errno;
		for (unsigned i = 0; i < n; i++)
			count += !(batch[i].revents & POLLNVAL);
	}
	return count;
}

static long count_open_descriptors(const struct process_metrics *metrics)
{
	static const char key[] = "\nFDSize:";
	char status[STATUS_SIZE];
	struct stat table;

	/* Since Linux 6.2 the directory's size is the count. */
	if (fstat(metrics->table_fd, &table) == 0 && table.st_size > 0)
		return (long)table.st_size;

	const int r = file_read_line(status, sizeof(status), "/proc/self/status");
	const char *line = r < 0 ? NULL : strstr(status, key);
	if (!line)
		return -ENODATA;

	const unsigned long n_slots = strtoul(line + strlen(key), NULL, 10);
	return process_count_descriptors((unsigned)MIN(n_slots, metrics->descriptor_limit));
}

static long count_front_descriptors(const struct front_files *front)
{
	struct stat table;
	char path[PATH_MAX];
	long count = 0;

	if (!front->pid)
		return 0;
	path_format(path, "/proc/%d/fd", (int)front->pid);
	if (front->statm_fd >= 0 && stat(path, &table) == 0 && table.st_size > 0)
		return (long)table.st_size;
	if (!front->table)
		return -ENODATA;
	rewinddir(front->table);
	for (const struct dirent *entry = readdir(front->table); entry;
	     entry = readdir(front->table))
		count += entry->d_name[0] != '.';
	return count;
}

static bool add_pages(int statm_fd, double *size, double *resident)
{
	char text[128] = "";
	char *rest = text;
	const bool known = pread(statm_fd, text, sizeof(text) - 1, 0) > 0;

	*size += (double)strtoull(rest, &rest, 10);
	*resident += (double)strtoull(rest, &rest, 10);
	return known;
}

static void gather_memory(struct process_metrics *metrics)
{
	const double page = (double)sysconf(_SC_PAGESIZE);
	double size = 0, resident = 0;
	const bool known =
		add_pages(metrics->statm_fd, &size, &resident) &&
		(!metrics->front.pid || add_pages(metrics->front.statm_fd, &size, &resident));

	publish(metrics->series[PROCESS_VIRTUAL], known ? size * page : -1);
	publish(metrics->series[PROCESS_RESIDENT], known ? resident * page : -1);
}

/* The time of a past front is rounded down, which must not make the total fall. */
static void gather_cpu(struct process_metrics *metrics)
{
	struct series *total = metrics->series[PROCESS_CPU];
	const double own = clock_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
	const double front = metrics->front.pid ? clock_nanoseconds(metrics->front.clock) : 0;

	publish(total, own < 0 || front < 0 ? -1
					    : MAX(own + front + (double)metrics->cpu_of_past_fronts,
						  total->value));
}

void process_metrics_refresh(struct process_metrics *metrics, uint64_t now)
{
	if (now < metrics->next_gathering)
		return;
	metrics->next_gathering = now + GATHERING_PERIOD_SEC * NSEC_PER_SEC;

	const long own = count_open_descriptors(metrics);
	const long front = count_front_descriptors(&metrics->front);
	publish(metrics->series[PROCESS_OPEN_FDS],
		own < 0 || front < 0 ? -1 : (double)(own + front));
	gather_cpu(metrics);
	gather_memory(metrics);
}
