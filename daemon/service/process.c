#include "daemon/service/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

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
			      FAMILY_GAUGE},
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

void process_metrics_free(struct process_metrics *metrics)
{
	if (!metrics)
		return;
	for (size_t i = 0; i < N_PROCESS_METRICS; i++)
		series_release(metrics->series[i]);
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

static void gather_memory(struct process_metrics *metrics)
{
	const double page = (double)sysconf(_SC_PAGESIZE);
	char text[128] = "";
	char *rest = text;
	const bool known = pread(metrics->statm_fd, text, sizeof(text) - 1, 0) > 0;
	const double size = (double)strtoull(rest, &rest, 10);
	const double resident = (double)strtoull(rest, &rest, 10);

	publish(metrics->series[PROCESS_VIRTUAL], known ? size * page : -1);
	publish(metrics->series[PROCESS_RESIDENT], known ? resident * page : -1);
}

void process_metrics_refresh(struct process_metrics *metrics, uint64_t now)
{
	if (now < metrics->next_gathering)
		return;
	metrics->next_gathering = now + GATHERING_PERIOD_SEC * NSEC_PER_SEC;
	publish(metrics->series[PROCESS_CPU], clock_nanoseconds(CLOCK_PROCESS_CPUTIME_ID));
	publish(metrics->series[PROCESS_OPEN_FDS], (double)count_open_descriptors(metrics));
	gather_memory(metrics);
}
