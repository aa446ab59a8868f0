#include "lib/host/tracefs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/mount.h>
#include <string.h>
#include <sys/syscall.h>

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/text.h"

enum {
	DIRECTORY_FLAGS = O_RDONLY | O_DIRECTORY | O_CLOEXEC,
	MAX_FILE_SIZE = 16 << 20,
};

/* The events directory of a detached mount that lasts as long as the process. */
static int kept = -1;

/* No mount flag is given: read-only would be a property of the one tracefs that all share. */
static int open_detached(void)
{
	CLEANUP(closep) const int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);

	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return is_shortage(-errno) ? -errno : -ENOENT;

	CLEANUP(closep) const int root = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
	const int fd = root < 0 ? -1 : openat(root, "events", DIRECTORY_FLAGS);
	if (fd < 0)
		return is_shortage(-errno) ? -errno : -ENOENT;
	return fd;
}

void tracefs_keep(const struct kernel *kernel)
{
	if (kept < 0 && strcmp(kernel->sysfs, "/sys") == 0 &&
	    access("/sys/kernel/tracing/events", F_OK) < 0 && errno == ENOENT)
		kept = open_detached();
}

int tracefs_open_events(const struct kernel *kernel)
{
	char path[PATH_MAX];

	if (path_format(path, "%s/kernel/tracing/events", kernel->sysfs) < 0)
		return -ENAMETOOLONG;

	int fd = open(path, DIRECTORY_FLAGS);
	if (fd >= 0 || (errno != ENOENT && errno != ENOTDIR))
		return fd < 0 ? -errno : fd;
	if (strcmp(kernel->sysfs, "/sys") == 0 && kept >= 0) {
		fd = fcntl(kept, F_DUPFD_CLOEXEC, 0);
		return fd < 0 ? -errno : fd;
	}
	if (strcmp(kernel->sysfs, "/sys") == 0) {
		fd = open_detached();
		if (fd != -ENOENT)
			return fd;
	}
	if (path_format(path, "%s/kernel/debug/tracing/events", kernel->sysfs) < 0)
		return -ENAMETOOLONG;
	fd = open(path, DIRECTORY_FLAGS);
	if (fd < 0)
		return is_shortage(-errno) ? -errno : -ENOENT;
	return fd;
}

int tracefs_read_id(int events_fd, const char *system, const char *name, uint64_t *ret)
{
	char path[PATH_MAX];
	char text[32] = "";

	if (*system == '.' || *name == '.' || strchr(system, '/') || strchr(name, '/') ||
	    path_format(path, "%s/%s/id", system, name) < 0)
		return -ENOENT;

	CLEANUP(closep) const int fd = openat(events_fd, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return errno == ENOTDIR || errno == ENAMETOOLONG ? -ENOENT : -errno;
	if (read(fd, text, sizeof(text) - 1) < 0)
		return -errno;
	text[strcspn(text, "\n")] = '\0';
	return text_to_u64(text, ret) < 0 ? -EBADMSG : 0;
}

int tracefs_read(int events_fd, const char *path, struct buffer *out)
{
	CLEANUP(closep) const int fd = openat(events_fd, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char chunk[4096];
	ssize_t n;

	if (fd < 0)
		return -errno;
	while ((n = read(fd, chunk, sizeof(chunk))) > 0 && out->length < MAX_FILE_SIZE)
		buffer_append(out, chunk, (size_t)n);
	if (n != 0)
		return n < 0 ? -errno : -EFBIG;
	return buffer_text(out) ? 0 : -ENOMEM;
}

struct walk {
	int events_fd;
	const char *system; /* NULL at the top */
	int (*visit)(const char *name, void *data);
	void *data;
};

static int is_folder(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && entry->d_type != DT_REG;
}

static int each_folder(const struct walk *walk, int (*step)(const struct walk *, const char *))
{
	struct dirent **entries;
	const int n = scandirat(walk->events_fd, walk->system ? walk->system : ".", &entries,
				is_folder, versionsort);
	int r = 0;

	if (n < 0)
		return is_shortage(-errno) ? -errno : 0;
	for (int i = 0; i < n; i++) {
		if (r == 0)
			r = step(walk, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return r;
}

static int visit_tracepoint(const struct walk *walk, const char *name)
{
	char both[PATH_MAX];
	const int r = path_format(both, "%s:%s", walk->system, name);

	return r < 0 ? r : walk->visit(both, walk->data);
}

static int visit_system(const struct walk *top, const char *system)
{
	struct walk walk = *top;

	walk.system = system;
	return each_folder(&walk, visit_tracepoint);
}

int tracefs_each(int events_fd, int (*visit)(const char *name, void *data), void *data)
{
	return each_folder(&(struct walk){events_fd, NULL, visit, data}, visit_system);
}
