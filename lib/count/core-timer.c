#include "lib/count/core-timer.h"
#include "lib/base/macros.h"

int core_timer_open(struct kernel *kernel, const struct event_code *kind,
		    const struct counter_place *place, struct core_timer *ret)
{
	struct event_code codes[CORE_TIMER_DESCRIPTORS] = {
		{
			.type = PERF_TYPE_SOFTWARE,
			.config = PERF_COUNT_SW_DUMMY,
			.exclude_kernel = true,
			.pinned = true,
		},
		*kind,
	};
	size_t refused;

	codes[1].pinned = false;
	codes[1].stopped = true;
	*ret = (struct core_timer){0};
	return counter_open(kernel, codes, ARRAY_SIZE(codes), place, ret->fds, &refused);
}

int core_timer_read(struct kernel *kernel, struct core_timer *timer)
{
	struct reading reading;
	int r = counter_read(kernel, timer->fds[0], ARRAY_SIZE(timer->fds), &reading);

	if (r == -ESTALE)
		r = counter_read(kernel, timer->fds[0], 1, &reading);
	if (r == 0) {
		timer->enabled = reading.enabled;
		timer->on_type = reading.running;
	}
	return r;
}

void core_timer_close(struct kernel *kernel, const struct core_timer *timer)
{
	counter_close(kernel, timer->fds, ARRAY_SIZE(timer->fds));
}
