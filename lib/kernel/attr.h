#pragma once

/* The flags of perf_event_attr that are newer than the oldest headers with which pmcd builds. */

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define ATTR_FLAGS_OFFSET (offsetof(struct perf_event_attr, read_format) + sizeof(__u64))

struct attr_flags {
	__u64 earlier : 35;
	__u64 inherit_thread : 1; /* Linux 5.13 */
	__u64 remove_on_exec : 1; /* Linux 5.13 */
	__u64 later : 27;
};

static inline struct attr_flags attr_flags(const struct perf_event_attr *attr)
{
	struct attr_flags flags;

	memcpy(&flags, (const char *)attr + ATTR_FLAGS_OFFSET, sizeof(flags));
	return flags;
}

static inline void attr_set_flags(struct perf_event_attr *attr, struct attr_flags flags)
{
	memcpy((char *)attr + ATTR_FLAGS_OFFSET, &flags, sizeof(flags));
}
