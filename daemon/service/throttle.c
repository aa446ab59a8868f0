#include "daemon/service/throttle.h"

#include "daemon/service/timer.h"

static int on_rested(sd_event_source *timer, UNUSED uint64_t time, void *data)
{
	struct throttle *throttle = data;

	if (sd_event_source_set_enabled(throttle->source, SD_EVENT_ON) < 0)
		timer_set_in(timer, throttle->spacing);
	return 0;
}

int throttle_start(struct throttle *throttle, sd_event *loop, int fd,
		   sd_event_io_handler_t on_input, void *data)
{
	const int r = timer_new(loop, &throttle->timer, on_rested, throttle);

	return r < 0 ? r : sd_event_add_io(loop, &throttle->source, fd, EPOLLIN, on_input, data);
}

void throttle_stop(struct throttle *throttle)
{
	throttle->source = sd_event_source_disable_unref(throttle->source);
	throttle->timer = sd_event_source_disable_unref(throttle->timer);
}

void throttle_count(struct throttle *throttle)
{
	const uint64_t now = timer_now(throttle->timer);

	pace_take(&throttle->pace, throttle->spacing, now);

	const uint64_t next = pace_next(&throttle->pace, throttle->spacing, throttle->burst);
	if (next <= now)
		return;
	sd_event_source_set_enabled(throttle->source, SD_EVENT_OFF);
	timer_set(throttle->timer, next);
}
