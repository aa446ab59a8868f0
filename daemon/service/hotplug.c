#include "daemon/service/hotplug.h"

#include <linux/filter.h>
#include <linux/netlink.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "daemon/collect/schedule.h"

/* The inode of the host's user namespace, which is the same on every Linux. */
#define HOST_USER_NAMESPACE 0xEFFFFFFDU

enum {
	KERNELS_REPORTS = 1, /* the netlink group; udev repeats them in another */
};

/* A report begins with its action, and only "online" and "offline" begin with this letter. */
static int keep_only_hotplug(int fd)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_B | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 'o', 0, 1),
		BPF_STMT(BPF_RET | BPF_K, 1),
		BPF_STMT(BPF_RET | BPF_K, 0),
	};
	const struct sock_fprog program = {ARRAY_SIZE(code), code};

	return setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof(program));
}

/* What a report says is not read: the collector asks sysfs. */
static int on_report(UNUSED sd_event_source *source, int fd, UNUSED uint32_t events, void *data)
{
	recv(fd, NULL, 0, 0);
	collector_note_hotplug(data);
	return 0;
}

sd_event_source *hotplug_listen(sd_event *loop, struct collector *collector)
{
	const struct sockaddr_nl address = {.nl_family = AF_NETLINK, .nl_groups = KERNELS_REPORTS};
	sd_event_source *source = NULL;
	struct stat users;

	/* Linux sends none to the networks of other user namespaces. */
	if (stat("/proc/self/ns/user", &users) < 0 || users.st_ino != HOST_USER_NAMESPACE)
		return NULL;

	const int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
			      NETLINK_KOBJECT_UEVENT);
	if (fd < 0)
		return NULL;
	if (keep_only_hotplug(fd) < 0 ||
	    bind(fd, (const struct sockaddr *)&address, sizeof(address)) < 0 ||
	    sd_event_add_io(loop, &source, fd, EPOLLIN, on_report, collector) < 0) {
		close(fd);
		return NULL;
	}
	sd_event_source_set_io_fd_own(source, true);
	collector_rely_on_hotplug_reports(collector);
	return source;
}
