/* The list of targets, and what they share. */
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/events/sources/libpfm-environment.h"
#include "lib/host/detect.h"

const struct fuzz_target fuzz_targets[] = {
	{"accept", fuzz_accept},
	{"cgroup-path", fuzz_cgroup_path},
	{"config", fuzz_config},
	{"cpu-list", fuzz_cpu_list},
	{"event", fuzz_event},
	{"event-file", fuzz_event_file},
	{"formula", fuzz_formula},
	{"front", fuzz_front},
	{"mapfile", fuzz_mapfile},
	{"procfs", fuzz_procfs},
	{"ring", fuzz_ring},
	{"sysfs", fuzz_sysfs},
	{"web-config", fuzz_web_config},
	{NULL, NULL},
};

void fuzz_run(const struct fuzz_target *target, const void *bytes, size_t size)
{
	CLEANUP(freep) char *text = malloc(size + 1);

	REQUIRE(text);
	memcpy(text, bytes, size);
	text[size] = '\0';
	target->run(text, size);
}

void fuzz_fail(const char *condition, const char *text, const char *file, int line)
{
	char shown[2048];

	fprintf(stderr, "%s:%d: not so: %s\n%s\n", file, line, condition,
		text_printable(text, shown, sizeof(shown)));
	abort();
}

static char scratch[PATH_MAX];

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
			UNUSED struct FTW *place)
{
	return remove(path);
}

static void remove_scratch(void)
{
	nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void fuzz_enter_scratch(void)
{
	REQUIRE(libpfm_set_environment() == 0);
	REQUIRE(path_format(scratch, "%s/pmcd-fuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp") == 0);
	REQUIRE(mkdtemp(scratch) && chdir(scratch) == 0 && atexit(remove_scratch) == 0);
	fuzz_write("sys/devices/system/cpu/online", "0-3\n", 4);
}

static void make_parents(const char *path)
{
	char parent[PATH_MAX];

	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		REQUIRE(path_format(parent, "%.*s", (int)(slash - path), path) == 0);
		REQUIRE(mkdir(parent, 0700) == 0 || errno == EEXIST);
	}
}

void fuzz_write(const char *path, const char *bytes, size_t size)
{
	if (access(path, F_OK) < 0)
		make_parents(path);

	/* Emptying a file first would make ext4 write it out when it is closed. */
	CLEANUP(closep) const int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	REQUIRE(fd >= 0 && write(fd, bytes, size) == (ssize_t)size);
	REQUIRE(ftruncate(fd, (off_t)size) == 0);
}

static bool no_cpuid(UNUSED struct kernel *kernel, UNUSED uint32_t leaf, UNUSED uint32_t subleaf,
		     UNUSED struct cpuid_leaf *ret)
{
	return false;
}

static uint64_t nothing(UNUSED struct kernel *kernel)
{
	return 0;
}

struct kernel fuzz_kernel = {
	.sysfs = "sys",
	.procfs = "proc",
	.descriptor_limit = 65536,
	.cpuid = no_cpuid,
	.capabilities = nothing,
	.now = nothing,
};

struct host *fuzz_host(const char *model)
{
	struct host *host = NULL;
	struct error error;
	int r = host_new(&fuzz_kernel, model, NULL, &host, &error);

	if (r == -EINVAL)
		r = host_new(&fuzz_kernel, "GenuineIntel-6-55-4", NULL, &host, &error);
	REQUIRE_OF(error.text, r == 0);
	return host;
}

char *fuzz_line(char **rest)
{
	char *line = *rest;

	*rest = strchrnul(line, '\n');
	if (**rest)
		*(*rest)++ = '\0';
	return line;
}

bool is_printable(const char *text)
{
	for (size_t length; *text; text += length) {
		length = utf8_length(text);
		if (length == 0 || (unsigned char)*text < ' ' || *text == '\x7f')
			return false;
	}
	return true;
}

bool is_stem(const char *text)
{
	return *text && !text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_")];
}
