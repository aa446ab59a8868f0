#include "lib/tasks/procfs.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/directory.h"
#include "lib/base/file.h"
#include "lib/tasks/timed-read.h"

enum {
	STAT_SIZE = 2048,
	CGROUP_FILE_LIMIT = 128 * 1024,
	STATUS_FILE_LIMIT = 1024 * 1024, /* it lists up to 65,536 groups */
};

static _Thread_local bool times_every_read;

void task_time_every_read(bool on)
{
	times_every_read = on;
}

static int read_thread_file(const struct kernel *kernel, pid_t pid, pid_t tid, const char *name,
			    size_t limit, struct buffer *out)
{
	const bool timed = times_every_read || strcmp(name, "cmdline") == 0;
	char path[PATH_MAX];
	const int r = path_format(path, "%s/%d/task/%d/%s", kernel->procfs, pid, tid, name);

	if (r < 0)
		return r;
	if (timed && kernel->read_timeout > 0)
		return timed_read(path, pid, kernel->read_timeout, limit, out);
	return file_read(path, limit, out);
}

int task_failure(int code)
{
	return is_shortage(code) ? code : -ESRCH;
}

pid_t task_last_id(const struct kernel *kernel)
{
	char text[128];
	pid_t id;

	if (file_read_line(text, sizeof(text), "%s/loadavg", kernel->procfs) < 0 ||
	    task_parse_last_id(text, &id) < 0)
		return 0;
	return id;
}

int task_read_stat(const struct kernel *kernel, pid_t pid, pid_t tid, struct task_stat *ret)
{
	CLEANUP(buffer_release) struct buffer timed = {0};
	char text[STAT_SIZE];
	/* The process's own file would add up all its threads. */
	int r = times_every_read ? read_thread_file(kernel, pid, tid, "stat", STAT_SIZE, &timed)
				 : file_read_line(text, sizeof(text), "%s/%d/task/%d/stat",
						  kernel->procfs, pid, tid);

	if (r >= 0)
		r = task_parse_stat(timed.data ?: text, ret);
	return r < 0 ? task_failure(r) : 0;
}

uint64_t task_ticks_now(const struct kernel *kernel)
{
	char text[64];
	char *point;

	if (file_read_line(text, sizeof(text), "%s/uptime", kernel->procfs) < 0)
		return 0;

	const uint64_t seconds = strtoull(text, &point, 10);
	return *point == '.' ? seconds * (NSEC_PER_SEC / TASK_TICK) + strtoull(point + 1, NULL, 10)
			     : 0;
}

int task_read_process_time(const struct kernel *kernel, pid_t pid, uint64_t *ret)
{
	struct task_stat stat;
	char text[STAT_SIZE];
	const int r = file_read_line(text, sizeof(text), "%s/%d/stat", kernel->procfs, pid);

	if (r < 0 || task_parse_stat(text, &stat) < 0)
		return task_failure(r);
	*ret = stat.cpu_time;
	return 0;
}

int task_read_thread_time(const struct kernel *kernel, pid_t pid, pid_t tid, uint64_t *ret)
{
	char text[80];
	const int r = file_read_line(text, sizeof(text), "%s/%d/task/%d/schedstat", kernel->procfs,
				     pid, tid);

	if (r < 0)
		return task_failure(r);
	*ret = strtoull(text, NULL, 10);
	return 0;
}

int task_read_cmdline(const struct kernel *kernel, pid_t pid, pid_t tid, struct buffer *out)
{
	const int r = read_thread_file(kernel, pid, tid, "cmdline", TASK_CMDLINE_LIMIT, out);

	if (r < 0 && r != -EFBIG)
		return task_failure(r);
	out->length = MIN(out->length, (size_t)TASK_CMDLINE_LIMIT);
	task_parse_cmdline(out);
	return buffer_text(out) ? 0 : -ENOMEM;
}

int task_read_cgroups(const struct kernel *kernel, pid_t pid, pid_t tid, struct buffer *scratch,
		      struct buffer *paths)
{
	const int r = read_thread_file(kernel, pid, tid, "cgroup", CGROUP_FILE_LIMIT, scratch);

	if (r < 0)
		return task_failure(r);
	buffer_clear(paths);
	task_parse_cgroups(scratch->data, paths);
	return buffer_text(paths) ? 0 : -ENOMEM;
}

int task_check_process(const struct kernel *kernel, pid_t pid)
{
	CLEANUP(buffer_release) struct buffer text = {0};
	const int r = read_thread_file(kernel, pid, pid, "status", STATUS_FILE_LIMIT, &text);

	if (r < 0)
		return task_failure(r);

	const char *line = strstr(text.data, "\nTgid:");
	return line && strtol(line + strlen("\nTgid:"), NULL, 10) == pid ? 0 : -ESRCH;
}

static int compare_entries(const void *a, const void *b)
{
	const pid_t first = ((const struct task_entry *)a)->id;
	const pid_t second = ((const struct task_entry *)b)->id;

	return (first > second) - (first < second);
}

static int list_directory(const char *path, struct task_list *list)
{
	CLEANUP(directory_close) struct directory directory;
	const int r = directory_open(&directory, path);
	bool sorted = true;

	list->count = 0;
	if (r < 0)
		return task_failure(r);
	for (const struct dirent *entry; (entry = directory_next(&directory));) {
		pid_t id;

		if (task_parse_pidfile(entry->d_name, &id) < 0)
			continue;
		if (ARRAY_RESERVE(list->entries, list->capacity, list->count + 1) < 0)
			return -ENOMEM;
		sorted = sorted && (list->count == 0 || list->entries[list->count - 1].id < id);
		list->entries[list->count++] = (struct task_entry){id, (uint32_t)entry->d_ino};
	}
	if (directory.error < 0)
		return task_failure(directory.error);
	if (!sorted)
		qsort(list->entries, list->count, sizeof(*list->entries), compare_entries);
	return 0;
}

int task_list_processes(const struct kernel *kernel, struct task_list *list)
{
	return list_directory(kernel->procfs, list);
}

int task_list_threads(const struct kernel *kernel, pid_t pid, struct task_list *list)
{
	char path[PATH_MAX];
	size_t kept = 0;

	if (path_format(path, "%s/%d/task", kernel->procfs, pid) < 0)
		return -ESRCH;

	const int r = list_directory(path, list);
	if (r < 0)
		return r;
	/* The kernel resumes this listing by position, so under churn it may repeat. */
	for (size_t i = 0; i < list->count; i++)
		if (kept == 0 || list->entries[kept - 1].id != list->entries[i].id)
			list->entries[kept++] = list->entries[i];
	list->count = kept;
	return 0;
}

bool task_list_has(const struct task_list *list, pid_t id)
{
	const struct task_entry key = {.id = id};

	return list->count > 0 &&
	       bsearch(&key, list->entries, list->count, sizeof(key), compare_entries);
}

void task_list_release(struct task_list *list)
{
	free(list->entries);
	*list = (struct task_list){0};
}

/* NSpid has one id for each namespace from that of the procfs down to the task's own. */
static bool has_several_ids(const char *status)
{
	const char *ids = strstr(status, "\nNSpid:\t");

	if (!ids)
		return false;
	ids += strlen("\nNSpid:\t");
	return ids[strcspn(ids, "\t\n")] == '\t';
}

int task_check_namespace(const struct kernel *kernel, struct error *error)
{
	CLEANUP(buffer_release) struct buffer status = {0};
	char path[PATH_MAX];
	struct stat link;

	int r = path_format(path, "%s/self", kernel->procfs);
	if (r == 0 && lstat(path, &link) < 0)
		r = -errno;
	if (r == 0)
		r = path_format(path, "%s/self/status", kernel->procfs);
	if (r < 0)
		return error_set(error, r,
				 "%s is not a procfs (%s): mount one there, or mend --path.procfs",
				 kernel->procfs, strerror(-r));

	/* The link leads nowhere in a namespace that this process is no part of. */
	r = file_read(path, STATUS_FILE_LIMIT, &status);
	if (r == -ENOENT || (r == 0 && has_several_ids(status.data)))
		return error_set(
			error, -EXDEV,
			"%s shows another pid namespace than pmcd's, so its ids would name "
			"the wrong tasks: run pmcd in that namespace (hostPID: true, or "
			"--pid=host)",
			kernel->procfs);
	return r < 0 ? error_set(error, r, "cannot read %s: %s", path, strerror(-r)) : 0;
}
