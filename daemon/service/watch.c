#include "daemon/service/watch.h"

#include "daemon/log/log.h"
#include "daemon/service/timer.h"

enum {
	PERIOD_USEC = 2000000,
	/* A change must hold this long, so that a file is not loaded half written. */
	SETTLE_USEC = 200000,
};

static void digest_files(struct job *job)
{
	struct watch *watch = CONTAINER_OF(job, struct watch, job);

	watch->earlier_digest = watch->digest;
	watch->result =
		reloader_digest_files(watch->reloader->deployment->settings, &watch->digest);
}

static void reload_if_changed(struct job *job)
{
	struct watch *watch = CONTAINER_OF(job, struct watch, job);
	struct reloader *reloader = watch->reloader;

	if (!watch->timer)
		return;

	const bool changed =
		watch->result >= 0 && !reloader->running && watch->digest != reloader->files_digest;
	const bool settled = watch->digest == watch->earlier_digest;

	if (changed && settled) {
		log_info("the config's files have changed");
		reloader_request(reloader);
	}
	timer_set_in(watch->timer, changed && !settled ? SETTLE_USEC : PERIOD_USEC);
}

static int on_timer(UNUSED sd_event_source *source, UNUSED uint64_t time, void *data)
{
	struct watch *watch = data;
	struct executor *executor = watch->reloader->executor;

	executor->submit(executor, WORKER_LOAD, &watch->job);
	return 0;
}

int watch_start(struct watch *watch, sd_event *loop, struct reloader *reloader)
{
	*watch = (struct watch){.reloader = reloader,
				.job = {.work = digest_files, .done = reload_if_changed}};

	const int r =
		sd_event_add_time(loop, &watch->timer, CLOCK_MONOTONIC, 0, 0, on_timer, watch);
	if (r >= 0)
		timer_set_in(watch->timer, PERIOD_USEC);
	return r;
}

void watch_stop(struct watch *watch)
{
	watch->timer = sd_event_source_unref(watch->timer);
}
