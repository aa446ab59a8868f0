#include "daemon/collect/scopes/task-match.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "daemon/collect/scopes/task-cgroups.h"
#include "daemon/collect/scopes/task-newcomers.h"
#include "lib/base/file.h"
#include "lib/base/map.h"
#include "lib/base/text.h"
#include "lib/host/cgroup-glob.h"

/* A file names the process that had the id when it was written, and no later one. */
struct pidfile {
	uint64_t stamp; /* a digest of the id and of when it was written */
	pid_t pid;      /* 0 if it names none */
	uint64_t start;
};

int matcher_init(struct matcher *matcher, struct kernel *kernel, const struct config_group *group)
{
	*matcher = (struct matcher){
		.kernel = kernel,
		.table = process_table_hold(kernel),
		.group = group,
		.pidfiles = calloc(group->n_matches + 1, sizeof(struct pidfile)),
	};
	for (size_t i = 0; i < group->n_matches; i++)
		if (!group->matches[i].pid && !group->matches[i].pidfile)
			matcher->searches = true;
	return matcher->table && matcher->pidfiles ? 0 : -ENOMEM;
}

void matcher_release(struct matcher *matcher)
{
	process_table_release(matcher->table);
	free(matcher->pidfiles);
}

/* Returns 0, -EINVAL for what is no pid file, or -errno. */
static int read_pidfile(const char *path, pid_t *pid, uint64_t *stamp)
{
	CLEANUP(closep) const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	char text[64] = "";
	struct stat file;

	if (fd < 0 || fstat(fd, &file) < 0)
		return -errno;
	if (!S_ISREG(file.st_mode))
		return -EINVAL;
	if (read(fd, text, sizeof(text) - 1) < 0)
		return -errno;
	if (!text[0])
		return -ENOENT; /* made, and not yet written */
	if (task_parse_pidfile(text, pid) < 0)
		return -EINVAL;

	const uint64_t facts[] = {(uint64_t)*pid, file.st_ino, (uint64_t)file.st_mtim.tv_sec,
				  (uint64_t)file.st_mtim.tv_nsec};
	*stamp = hash_bytes(0, facts, sizeof(facts));
	return 0;
}

static int refresh_pidfile(struct matcher *matcher, const char *path, struct pidfile *known,
			   bool *renamed)
{
	struct pidfile fresh = {0};
	int r = read_pidfile(path, &fresh.pid, &fresh.stamp);

	if (r < 0 && task_failure(r) != -ESRCH)
		return r;
	if (r < 0 && r != -ENOENT)
		error_format(&matcher->complaint, "cannot use the pid file %s: %s", path,
			     r == -EINVAL ? "it does not begin with a process id" : strerror(-r));
	if (fresh.stamp == known->stamp)
		return 0;
	r = fresh.pid ? process_table_examine(matcher->table, fresh.pid) : 0;
	if (r < 0)
		return r;

	const struct process *process = process_table_find(matcher->table, fresh.pid);
	if (process && !process->ended)
		fresh.start = process->start;
	else
		fresh.pid = 0;
	*renamed = *renamed || fresh.pid != known->pid || fresh.start != known->start;
	*known = fresh;
	return 0;
}

int matcher_refresh(struct matcher *matcher, bool *renamed)
{
	const struct config_group *group = matcher->group;
	int r = process_table_refresh(matcher->table, group->interval, matcher->searches);

	matcher->complaint.text[0] = '\0';
	for (size_t i = 0; i < group->n_matches && r == 0; i++) {
		const struct config_match *match = &group->matches[i];

		if (match->pidfile)
			r = refresh_pidfile(matcher, match->pidfile, &matcher->pidfiles[i],
					    renamed);

		const pid_t named = match->pid ?: matcher->pidfiles[i].pid;
		if (r == 0 && named)
			r = process_table_examine(matcher->table, named);
		else if (r == 0 && !match->pidfile)
			r = examine_newcomers(matcher->table, match);
	}
	return r;
}

/* The keys that cost a read come last. Returns 1, 0 or -errno. */
static int entry_selects(const struct matcher *matcher, size_t entry, struct process *process)
{
	const struct config_match *match = &matcher->group->matches[entry];
	const struct pidfile *pidfile = &matcher->pidfiles[entry];
	const char *text;
	int r;

	if ((match->pid && match->pid != process->pid) ||
	    (match->pidfile &&
	     (pidfile->pid != process->pid || pidfile->start != process->start)) ||
	    (match->comm && fnmatch(match->comm, process->name, 0) != 0))
		return 0;
	if (match->unit || match->cgroup) {
		r = process_cgroups(matcher->table, process, &text);
		if (r < 0 || !cgroups_match(match, text))
			return r;
	}
	if (!match->cmdline_regex)
		return 1;
	r = process_cmdline(matcher->table, process, &text);
	if (r < 0 || !*text)
		return r;
	return regex_matches(match->cmdline_regex, text);
}

int regex_matches(const regex_t *regex, const char *text)
{
	/* glibc reports a lack of memory as no match. */
	errno = 0;

	const int r = regexec(regex, text, 0, NULL, 0);
	if (r == 0)
		return 1;
	return r == REG_NOMATCH && errno != ENOMEM ? 0 : -ENOMEM;
}

int matcher_select(const struct matcher *matcher, struct process *process,
		   const struct config_match **ret)
{
	*ret = NULL;
	for (size_t i = 0; i < matcher->group->n_matches && !process->ended; i++) {
		const int r = entry_selects(matcher, i, process);

		if (r > 0)
			*ret = &matcher->group->matches[i];
		if (r != 0)
			return MIN(r, 0);
	}
	return 0;
}
