#include "daemon/service/outcome.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

/* The file is one line: "PID BEGAN ok", or "PID BEGAN failed CAUSE". */
enum {
	LINE_SIZE = sizeof(struct error) + 64,
};

/* systemd names each directory of the unit, with colons between them. */
static int locate(char *out, const char *directories, const char *suffix)
{
	return path_format(out, "%.*s/last-reload%s", (int)strcspn(directories, ":"), directories,
			   suffix);
}

int outcome_write(const struct outcome *outcome)
{
	const char *directories = getenv("RUNTIME_DIRECTORY");
	char draft[PATH_MAX];
	char path[PATH_MAX];

	if (!directories || !*directories)
		return 0;
	if (locate(draft, directories, ".new") < 0 || locate(path, directories, "") < 0)
		return -ENAMETOOLONG;

	CLEANUP(closep)
	const int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (fd < 0 ||
	    dprintf(fd, "%d %" PRIu64 " %s%s\n", (int)outcome->pid, outcome->began,
		    outcome->failed ? "failed " : "ok",
		    outcome->failed ? outcome->error.text : "") < 0 ||
	    rename(draft, path) < 0)
		return -errno;
	return 0;
}

static int parse(char *line, struct outcome *ret)
{
	ret->pid = (pid_t)strtol(line, &line, 10);
	ret->began = strtoull(line, &line, 10);

	const char *cause = text_after(line, " failed ");
	ret->failed = cause != NULL;
	error_format(&ret->error, "%s", cause ? cause : "");
	return cause || strcmp(line, " ok") == 0 ? 0 : -EBADMSG;
}

int outcome_read(struct outcome *ret, struct error *error)
{
	const char *directories = getenv("RUNTIME_DIRECTORY");
	char path[PATH_MAX];
	char line[LINE_SIZE];

	int r = locate(path, directories && *directories ? directories : "/run/pmcd-exporter", "");
	if (r >= 0)
		r = file_read_line(line, sizeof(line), "%s", path);
	if (r >= 0)
		r = parse(line, ret);
	if (r < 0)
		return error_set(error, r,
				 "cannot read %s: %s; give the daemon and this command the same "
				 "RUNTIME_DIRECTORY, or send SIGHUP and read the daemon's log",
				 path, strerror(-r));
	return 0;
}
