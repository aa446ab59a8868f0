#include "lib/count/scheduler-files.h"

#include <errno.h>
#include <string.h>

#include "lib/base/file.h"

int read_runqueue_wait(const char *path, uint64_t *ret)
{
	char text[80];
	char *end;
	const int r = file_read_line(text, sizeof(text), "%s", path);

	if (r < 0)
		return r;
	/* The time on a CPU, the wait, and the number of turns. */
	if (strcmp(text, "0 0 0") == 0)
		return -ENODATA;
	*ret = strtoull(strchrnul(text, ' '), &end, 10);
	return *end == ' ' ? 0 : -EINVAL;
}

static uint64_t value_of(const char *text, const char *key)
{
	const char *line = strstr(text, key);

	return line ? strtoull(line + strlen(key), NULL, 10) : 0;
}

int read_throttled_time(const char *path, uint64_t *ret)
{
	char text[1024];
	const int r = file_read_line(text, sizeof(text), "%s", path);

	if (r < 0)
		return r;
	*ret = value_of(text, "\nthrottled_usec ") * NSEC_PER_USEC +
	       value_of(text, "\nthrottled_time ");
	return 0;
}
