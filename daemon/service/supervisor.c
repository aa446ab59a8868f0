#include "daemon/service/supervisor.h"

#include <systemd/sd-daemon.h>

#include "daemon/log/log.h"
#include "daemon/service/timer.h"

#define FIRST_RESTART_DELAY (100 * USEC_PER_MSEC)
#define LONGEST_RESTART_DELAY (10 * USEC_PER_SEC)
/* A front that lasted this long is followed by the first delay again. */
#define SOUND_LIFE (60 * USEC_PER_SEC)

enum {
	BEATS_PER_WATCHDOG_PERIOD = 4,
};

static const struct family_spec restarts_family = {
	.name = "pmcd_front_restarts",
	.help = "Times that the process which serves HTTP was started again.",
	.type = FAMILY_COUNTER,
	.steady = true,
};

static void end_front(struct supervisor *supervisor, int code, struct error *story)
{
	answers_stop(&supervisor->answers);
	process_metrics_drop_front(supervisor->process,
				   front_process_end(&supervisor->front, code, story));
}

/* Meanwhile new connections wait in the sockets' queues. */
static void replace_front(struct supervisor *supervisor, int code, struct error *story)
{
	const bool was_sound = timer_now(supervisor->timer) - supervisor->started_at > SOUND_LIFE;

	end_front(supervisor, code, story);
	supervisor->restart_delay =
		was_sound ? FIRST_RESTART_DELAY
			  : MIN(MAX(2 * supervisor->restart_delay, FIRST_RESTART_DELAY),
				LONGEST_RESTART_DELAY);
	log_error("the front %s; starting another in %g s", story->text,
		  (double)supervisor->restart_delay / USEC_PER_SEC);
	timer_set_in(supervisor->timer, supervisor->restart_delay);
}

static void on_failure(struct answers *answers, int code)
{
	replace_front(CONTAINER_OF(answers, struct supervisor, answers), code, &(struct error){""});
}

/* Returns as front_process_confine(). */
static int launch(struct supervisor *supervisor)
{
	struct front_process *front = &supervisor->front;

	supervisor->started_at = timer_now(supervisor->timer);
	supervisor->missed_beats = 0;
	if (supervisor->heartbeat > 0)
		timer_set_in(supervisor->timer, supervisor->heartbeat);

	int r = front_process_spawn(front);
	if (r < 0)
		return -r;
	process_metrics_add_front(supervisor->process, front->pid);
	r = answers_start(&supervisor->answers, sd_event_source_get_event(supervisor->timer),
			  front->questions);
	return r < 0 ? -r : front_process_confine(front, supervisor->heartbeat);
}

static int restart(struct supervisor *supervisor)
{
	const struct listeners *listeners = supervisor->listeners;

	series_add(supervisor->restarts, 1);

	const int r =
		launch(supervisor)
			?: front_process_prepare(&supervisor->front, listeners->fds,
						 listeners->count, supervisor->packed_web_config);
	return r ?: front_process_order(&supervisor->front, ORDER_COMMIT);
}

/* Beats are counted, and not time, so that a daemon that was frozen as a whole is not blamed. */
static int check_heartbeat(struct supervisor *supervisor)
{
	supervisor->missed_beats = supervisor->answers.heard ? 0 : supervisor->missed_beats + 1;
	supervisor->answers.heard = false;
	timer_set_in(supervisor->timer, supervisor->heartbeat);
	return supervisor->missed_beats < BEATS_PER_WATCHDOG_PERIOD ? 0 : -ETIMEDOUT;
}

static int on_timer(UNUSED sd_event_source *timer, UNUSED uint64_t time, void *data)
{
	struct supervisor *supervisor = data;
	const int r = supervisor->front.pid ? check_heartbeat(supervisor) : restart(supervisor);

	if (r != 0)
		replace_front(supervisor, r, &(struct error){""});
	return 0;
}

static void log_measures(const struct front_process *front)
{
	bool all = true;

	for (size_t i = 0; i < N_MEASURES; i++) {
		if (front->refusals[i] == 0)
			continue;
		log_warning("the front %s (%s); %s", measure_texts[i].lack,
			    strerror(front->refusals[i]), measure_texts[i].fix);
		all = false;
	}
	if (all)
		log_info("the front serves HTTP without privileges, under a system call filter");
}

static int refuse_start(struct supervisor *supervisor, int code, struct error *error)
{
	struct error story;

	end_front(supervisor, code, &story);
	return error_set(error, -EIO, "cannot serve HTTP: the front %s", story.text);
}

int supervisor_start(struct supervisor *supervisor, sd_event *loop, struct store *store,
		     struct error *error)
{
	uint64_t period;

	supervisor->answers.on_failure = on_failure;
	if (sd_watchdog_enabled(false, &period) > 0)
		supervisor->heartbeat = MAX(period / BEATS_PER_WATCHDOG_PERIOD, USEC_PER_SEC);
	supervisor->restarts = series_hold(store, &restarts_family, "");
	if (!supervisor->restarts)
		return error_no_memory(error);
	series_set(supervisor->restarts, 0);

	const int r = timer_new(loop, &supervisor->timer, on_timer, supervisor) < 0
			      ? ENOMEM
			      : launch(supervisor);
	if (r != 0)
		return refuse_start(supervisor, r, error);
	log_measures(&supervisor->front);
	return 0;
}

void supervisor_stop(struct supervisor *supervisor)
{
	answers_stop(&supervisor->answers);
	front_process_end(&supervisor->front, 0, NULL);
	supervisor->timer = sd_event_source_disable_unref(supervisor->timer);
	series_release(STEAL(supervisor->restarts));
}

/* Between two fronts there is nothing to prepare: the next gets whatever is then in force. */
int supervisor_prepare(struct supervisor *supervisor, const struct listeners *listeners,
		       const struct buffer *packed_web_config, struct error *error)
{
	struct error story;
	const int r = supervisor->front.pid
			      ? front_process_prepare(&supervisor->front, listeners->fds,
						      listeners->count, packed_web_config)
			      : 0;

	if (r == 0)
		return 0;
	if (r > 0)
		return error_set(error, -EIO, "cannot serve HTTP: %s", strerror(r));
	if (!supervisor->has_served)
		return refuse_start(supervisor, r, error);
	replace_front(supervisor, r, &story);
	return error_set(error, -EIO, "cannot serve HTTP: the front %s", story.text);
}

void supervisor_conclude(struct supervisor *supervisor, bool commit)
{
	const int r = supervisor->front.pid
			      ? front_process_order(&supervisor->front,
						    commit ? ORDER_COMMIT : ORDER_DISCARD)
			      : 0;

	supervisor->has_served |= commit;
	if (r != 0)
		replace_front(supervisor, r, &(struct error){""});
}
