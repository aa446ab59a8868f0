#include "lib/host/cgroup-news.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>

#include "lib/base/file.h"
#include "lib/base/map.h"
#include "lib/base/text.h"

enum {
	SMALLEST_USUAL_WATCH_LIMIT = 8192,
	SHARE_OF_WATCHES = 4,
	/* Only cgroup v1 can rename. */
	CHILD_EVENTS = IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO,
};

struct watched_directory {
	int number; /* inotify's */
	LIST_HEAD(, cgroup_watch) watches;
};

static struct {
	pthread_mutex_t lock;
	int fd; /* open while a directory is watched */
	struct map directories;
	size_t most_directories;
} news = {.lock = PTHREAD_MUTEX_INITIALIZER, .fd = -1};

static void close_if_unused(void)
{
	if (news.directories.count > 0 || news.fd < 0)
		return;
	close(news.fd);
	news.fd = -1;
	news.most_directories = 0;
	map_release(&news.directories);
}

/* The limit is read again each time that it is reached, as it may have been raised. */
static bool has_room(const struct kernel *kernel)
{
	long limit;

	if (news.directories.count < news.most_directories)
		return true;
	if (file_read_long(&limit, "%s/sys/fs/inotify/max_user_watches", kernel->procfs) < 0)
		limit = SMALLEST_USUAL_WATCH_LIMIT;
	news.most_directories = (size_t)MAX(limit, 0L) / SHARE_OF_WATCHES;
	return news.directories.count < news.most_directories;
}

static int add_directory(const struct kernel *kernel, int number, struct watched_directory **ret)
{
	if (!has_room(kernel))
		return -ENOSPC;

	CLEANUP(freep) struct watched_directory *directory = calloc(1, sizeof(*directory));
	if (!directory)
		return -ENOMEM;
	directory->number = number;
	if (map_put(&news.directories, &directory->number, sizeof(number), directory) < 0)
		return -ENOMEM;
	*ret = STEAL(directory);
	return 0;
}

static int start(struct cgroup_watch *watch, struct cgroup_listener *listener, const char *path)
{
	const uint32_t events = CHILD_EVENTS | (listener->follows_cpusets ? IN_MODIFY : 0);

	if (news.fd < 0)
		news.fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (news.fd < 0)
		return -errno;

	const int number = inotify_add_watch(news.fd, path, events | IN_ONLYDIR | IN_MASK_ADD);
	if (number < 0)
		return -errno;

	struct watched_directory *directory = map_get(&news.directories, &number, sizeof(number));
	const int r = directory ? 0 : add_directory(listener->kernel, number, &directory);
	if (r < 0) {
		inotify_rm_watch(news.fd, number);
		return r;
	}
	watch->listener = listener;
	watch->directory = directory;
	LIST_INSERT_HEAD(&directory->watches, watch, link);
	return 0;
}

int cgroup_watch_start(struct cgroup_watch *watch, struct cgroup_listener *listener,
		       const char *directory)
{
	pthread_mutex_lock(&news.lock);

	const int r = watch->directory ? 0 : start(watch, listener, directory);
	close_if_unused();
	pthread_mutex_unlock(&news.lock);
	return r;
}

static void forget_directory(struct watched_directory *directory)
{
	struct cgroup_watch *watch;

	LIST_FOREACH (watch, &directory->watches, link)
		watch->directory = NULL;
	map_remove(&news.directories, &directory->number, sizeof(directory->number));
	free(directory);
}

void cgroup_watch_stop(struct cgroup_watch *watch)
{
	pthread_mutex_lock(&news.lock);

	struct watched_directory *directory = STEAL(watch->directory);
	if (directory)
		LIST_REMOVE(watch, link);
	/* Most kernels keep the watch of a removed cgroup until they are told. */
	if (directory && LIST_EMPTY(&directory->watches)) {
		inotify_rm_watch(news.fd, directory->number);
		forget_directory(directory);
	}
	close_if_unused();
	pthread_mutex_unlock(&news.lock);
}

static void report_children(const struct watched_directory *directory)
{
	struct cgroup_watch *watch;

	LIST_FOREACH (watch, &directory->watches, link) {
		atomic_store(&watch->changed, true);
		atomic_store(&watch->listener->has_news, true);
	}
}

static void report_cpuset(const struct watched_directory *directory)
{
	struct cgroup_watch *watch;

	LIST_FOREACH (watch, &directory->watches, link)
		atomic_store(&watch->listener->cpuset_written, true);
}

static void report_everything(void)
{
	size_t cursor = 0;

	for (const struct watched_directory *directory;
	     (directory = map_next(&news.directories, &cursor));) {
		report_children(directory);
		report_cpuset(directory);
	}
}

static bool sets_cpus(const char *file)
{
	return text_after(file, "cpuset.") || strcmp(file, "cgroup.subtree_control") == 0;
}

static void report(const struct inotify_event *event, const char *name)
{
	struct watched_directory *directory =
		map_get(&news.directories, &event->wd, sizeof(event->wd));

	if (event->mask & IN_Q_OVERFLOW)
		report_everything();
	if (!directory)
		return;
	if (event->mask & (IN_ISDIR | IN_IGNORED))
		report_children(directory);
	else if (event->len > 0 && sets_cpus(name))
		report_cpuset(directory);
	if (event->mask & IN_IGNORED)
		forget_directory(directory);
}

/* It takes only what waits now, so that a busy host cannot keep it reading. */
static bool read_queue(void)
{
	char bytes[16 * (sizeof(struct inotify_event) + NAME_MAX + 1)];
	struct inotify_event event;
	int waiting;

	if (ioctl(news.fd, FIONREAD, &waiting) < 0)
		return false;
	while (waiting > 0) {
		const ssize_t length = read(news.fd, bytes, sizeof(bytes));

		if (length <= 0)
			return false;
		for (size_t at = 0; at < (size_t)length; at += sizeof(event) + event.len) {
			memcpy(&event, bytes + at, sizeof(event));
			report(&event, bytes + at + sizeof(event));
		}
		waiting -= (int)length;
	}
	return true;
}

void cgroup_news_fetch(void)
{
	pthread_mutex_lock(&news.lock);
	if (news.fd >= 0 && !read_queue())
		report_everything();
	close_if_unused();
	pthread_mutex_unlock(&news.lock);
}
