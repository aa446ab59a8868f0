#include "daemon/loop/loop.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <sys/epoll.h>

enum {
	MAX_READY = 4,
};

struct loop {
	sd_event *events;
	int epoll_fd;
	int state; /* sd-event's, kept here so that asking touches none of its memory */
	bool timers_changed;
};

/* sd-event's own descriptor is the one without a shortcut. */
int loop_add_shortcut(struct loop *loop, int fd, struct shortcut *shortcut)
{
	struct epoll_event event = {.events = EPOLLIN, .data.ptr = shortcut};

	return epoll_ctl(loop->epoll_fd, EPOLL_CTL_ADD, fd, &event) < 0 ? -errno : 0;
}

int loop_new(struct loop **ret)
{
	struct loop *loop = malloc(sizeof(*loop));

	if (!loop)
		return -ENOMEM;
	*loop = (struct loop){.epoll_fd = epoll_create1(EPOLL_CLOEXEC), .state = SD_EVENT_INITIAL};

	int r = loop->epoll_fd < 0 ? -errno : sd_event_new(&loop->events);
	if (r >= 0)
		r = loop_add_shortcut(loop, sd_event_get_fd(loop->events), NULL);
	if (r < 0) {
		loop_free(loop);
		return r;
	}
	*ret = loop;
	return 0;
}

void loop_free(struct loop *loop)
{
	if (!loop)
		return;
	sd_event_unref(loop->events);
	closep(&loop->epoll_fd);
	free(loop);
}

sd_event *loop_events(const struct loop *loop)
{
	return loop->events;
}

void loop_timers_changed(struct loop *loop)
{
	loop->timers_changed = true;
}

static int after_step(struct loop *loop, int result)
{
	loop->state = sd_event_get_state(loop->events);
	return result;
}

/* Timers are armed only by a preparation, and the way from one to the next leads through a wait. */
static int prepare(struct loop *loop)
{
	int r = 0;

	if (loop->state == SD_EVENT_ARMED && loop->timers_changed)
		r = after_step(loop, sd_event_wait(loop->events, 0));
	if (r >= 0 && loop->state == SD_EVENT_INITIAL) {
		loop->timers_changed = false;
		r = after_step(loop, sd_event_prepare(loop->events));
	}
	return r;
}

static int dispatch(struct loop *loop, bool readable)
{
	int r = 0;

	if (loop->state == SD_EVENT_ARMED && readable)
		r = after_step(loop, sd_event_wait(loop->events, 0));
	if (r < 0 || loop->state != SD_EVENT_PENDING)
		return MIN(r, 0);
	r = after_step(loop, sd_event_dispatch(loop->events));
	return r < 0 ? r : 1;
}

static int milliseconds(uint64_t timeout)
{
	return timeout == UINT64_MAX ? -1 : (int)MIN(howmany(timeout, USEC_PER_MSEC), INT_MAX);
}

HOT int loop_run(struct loop *loop, uint64_t timeout)
{
	struct epoll_event ready[MAX_READY];
	bool events_readable = false;
	const int r = prepare(loop);

	if (r < 0)
		return r;

	const int n_ready = epoll_wait(loop->epoll_fd, ready, MAX_READY,
				       loop->state == SD_EVENT_ARMED ? milliseconds(timeout) : 0);
	if (n_ready < 0)
		return errno == EINTR ? 0 : -errno;
	for (int i = 0; i < n_ready; i++)
		events_readable |= !ready[i].data.ptr;

	int n_run = dispatch(loop, events_readable);
	for (int i = 0; i < n_ready && n_run >= 0; i++) {
		const struct shortcut *shortcut = ready[i].data.ptr;

		if (shortcut) {
			shortcut->on_readable(shortcut->data);
			n_run++;
		}
	}
	return n_run;
}
