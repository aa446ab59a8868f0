#include "daemon/service/front/confine.h"

#include <dirent.h>
#include <errno.h>
#include <grp.h>
#include <signal.h>
#include <sys/capability.h>
#include <sys/prctl.h>

#include "daemon/service/front/filter.h"

enum {
	/* By number, since a container or an initramfs may have no user database. */
	NOBODY = 65534,
};

DEFINE_CLEANUP(cap_t, cap_free)

/* The collector's own close on exec, but those that it was started with do not. */
static int close_inherited(void)
{
	DIR *directory = opendir("/proc/self/fd");

	if (!directory && errno == ENOENT) {
		for (long fd = sysconf(_SC_OPEN_MAX) - 1; fd > STDERR_FILENO; fd--)
			close((int)fd);
		return 0;
	}
	if (!directory)
		return -errno;
	for (const struct dirent *entry = readdir(directory); entry; entry = readdir(directory)) {
		const int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd > STDERR_FILENO && fd != dirfd(directory))
			close(fd);
	}
	closedir(directory);
	return 0;
}

static int leave_root(void)
{
	if (getuid() != 0 && geteuid() != 0)
		return 0;

	const int groups =
		setgroups(0, NULL) < 0 || setresgid(NOBODY, NOBODY, NOBODY) < 0 ? -errno : 0;
	return setresuid(NOBODY, NOBODY, NOBODY) < 0 ? -errno : groups;
}

static int drop_capabilities(void)
{
	CLEANUP(cap_freep) cap_t none = cap_init();

	return !none ? -ENOMEM : cap_set_proc(none) < 0 ? -errno : 0;
}

int front_confine(int refusals[N_MEASURES])
{
	int r = close_inherited();

	refusals[MEASURE_NOT_ROOT] = leave_root();
	refusals[MEASURE_NO_CAPABILITIES] = drop_capabilities();
	/* A change of user clears this. If the collector has gone already, its sockets say so. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	refusals[MEASURE_NO_NEW_PRIVILEGES] =
		prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ? -errno : 0;
	refusals[MEASURE_FILTER] = front_load_filter();

	/* A shortage is no refusal: the next try may have the measure. */
	for (size_t i = 0; i < N_MEASURES; i++)
		if (refusals[i] == -ENOMEM)
			r = -ENOMEM;
	return r;
}
