#include "daemon/service/pause.h"

#include <sys/socket.h>

#include "daemon/log/log.h"
#include "daemon/service/pause-socket.h"
#include "daemon/service/timer.h"

#define RETRY_DELAY (5 * USEC_PER_SEC)

enum {
	MOST_BORROWERS = 16,
	CONNECTION_SPACING_USEC = 10000,
	SHORTEST_HOLD_USEC = 10000,
};

/* A connection from `pmcd pause` or `pmcd resume`. */
struct borrower {
	struct pause *pause;
	sd_event_source *source; /* owns the socket; NULL for a free place */
	struct ucred peer;
	bool awaits_reply;
	uint64_t holds_until; /* 0 if it holds no pause */
};

/* Times are in microseconds. */
struct pause {
	struct reloader *reloader;
	int listener;
	struct throttle throttle;
	sd_event_source *timer;
	struct borrower borrowers[MOST_BORROWERS];
	uint64_t until;    /* of the pause that no connection holds; 0 for none */
	uint64_t retry_at; /* of a resume that failed; 0 for none */

	/* Follows the old counters through the workers, to learn when they are closed. */
	struct job barrier;
	enum {
		COUNTERS_OPEN,
		COUNTERS_CLOSING,
		COUNTERS_CLOSED,
	} counters;
};

static void reply(int fd, enum pause_result result, const char *sentence)
{
	struct pause_reply message = {.result = result};

	error_format(&message.sentence, "%s", sentence);
	send(fd, &message, sizeof(message), MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void tell(struct borrower *borrower, enum pause_result result, const char *sentence)
{
	reply(sd_event_source_get_io_fd(borrower->source), result, sentence);
	borrower->awaits_reply = false;
}

static void tell_waiting(struct pause *pause, enum pause_result result, const char *sentence)
{
	for (size_t i = 0; i < MOST_BORROWERS; i++)
		if (pause->borrowers[i].awaits_reply)
			tell(&pause->borrowers[i], result, sentence);
}

static void end_hold(struct borrower *borrower, const char *why)
{
	if (borrower->holds_until > 0)
		tell(borrower, PAUSE_HOLD_ENDED, why);
	borrower->holds_until = 0;
}

static void end_every_pause(struct pause *pause, const char *why)
{
	pause->until = 0;
	for (size_t i = 0; i < MOST_BORROWERS; i++)
		end_hold(&pause->borrowers[i], why);
}

/* Ends what is over, and sets the timer. Returns when the last pause ends; 0 if there is none. */
static uint64_t expire(struct pause *pause, uint64_t now)
{
	if (pause->until <= now)
		pause->until = 0;

	uint64_t last = pause->until;
	uint64_t next = MIN(pause->until ?: TIMER_NEVER, pause->retry_at ?: TIMER_NEVER);
	for (size_t i = 0; i < MOST_BORROWERS; i++) {
		struct borrower *borrower = &pause->borrowers[i];

		/* However long the counters take to close, a command gets to start. */
		if (borrower->holds_until > 0 && borrower->awaits_reply)
			borrower->holds_until =
				MAX(borrower->holds_until, now + SHORTEST_HOLD_USEC);
		if (borrower->holds_until <= now)
			end_hold(borrower, "the time is up; ask for more with --for");
		last = MAX(last, borrower->holds_until);
		next = MIN(next, borrower->holds_until ?: TIMER_NEVER);
	}
	timer_set(pause->timer, next);
	return last;
}

static size_t count_paused_events(const struct plan *plan)
{
	size_t n = 0;

	for (const struct plan_group *group = plan->groups; group < plan->groups + plan->n_groups;
	     group++)
		for (size_t i = 0; i < group->n_counts; i++)
			n += group->counts[i].reason == REASON_PAUSED;
	return n;
}

static void report_state(struct pause *pause, uint64_t time_left)
{
	const size_t n =
		count_paused_events(collector_plan(pause->reloader->deployment->collector));
	struct error sentence;

	if (time_left > 0)
		error_format(&sentence, "process %d has paused %zu hardware event%s for %.0f s",
			     (int)getpid(), n, n == 1 ? "" : "s", (double)time_left / USEC_PER_SEC);
	else
		error_format(&sentence, "process %d is counting", (int)getpid());
	tell_waiting(pause, PAUSE_DONE, sentence.text);
}

static void reconcile(struct pause *pause);

static void do_nothing(UNUSED struct job *job)
{
}

static void after_close_worker(struct job *job)
{
	struct pause *pause = CONTAINER_OF(job, struct pause, barrier);

	pause->counters = COUNTERS_CLOSED;
	if (!pause->reloader->cancelled)
		reconcile(pause);
}

static void after_scan_worker(struct job *job)
{
	struct executor *executor = CONTAINER_OF(job, struct pause, barrier)->reloader->executor;

	job->done = after_close_worker;
	executor->submit(executor, WORKER_CLOSE, job);
}

/* Takes the next step from the plan in force to the one that is wanted. Each step ends here. */
static void reconcile(struct pause *pause)
{
	struct reloader *reloader = pause->reloader;
	const uint64_t now = timer_now(pause->timer);
	const uint64_t end = expire(pause, now);
	const bool wanted = end > 0;

	if (pause->counters == COUNTERS_CLOSING)
		return;
	reloader->wants_pause = wanted;
	if (reloader->running)
		return;
	if (reloader->deployment->paused != wanted) {
		if (pause->retry_at == 0)
			reloader_replan(reloader);
	} else if (wanted && pause->counters == COUNTERS_OPEN) {
		pause->counters = COUNTERS_CLOSING;
		pause->barrier = (struct job){.work = do_nothing, .done = after_scan_worker};
		reloader->executor->submit(reloader->executor, WORKER_SCAN, &pause->barrier);
	} else {
		report_state(pause, wanted ? end - now : 0);
	}
}

static void on_plan_finished(void *data, const struct error *failure)
{
	struct pause *pause = data;
	const bool paused = pause->reloader->deployment->paused;

	if (!paused && pause->counters == COUNTERS_CLOSED) {
		log_info("the pause is over");
		pause->counters = COUNTERS_OPEN;
	}
	if (failure && paused != pause->reloader->wants_pause) {
		end_every_pause(pause, failure->text);
		tell_waiting(pause, PAUSE_FAILED, failure->text);
		pause->retry_at = paused ? timer_now(pause->timer) + RETRY_DELAY : 0;
	}
	reconcile(pause);
}

static int on_timer(UNUSED sd_event_source *timer, UNUSED uint64_t time, void *data)
{
	struct pause *pause = data;

	pause->retry_at = 0;
	reconcile(pause);
	return 0;
}

static bool obey(struct borrower *borrower, const struct pause_request *request)
{
	struct pause *pause = borrower->pause;
	const uint64_t end = timer_now(pause->timer) + MIN(request->duration, TIMER_NEVER / 2);

	if (request->verb == PAUSE_BEGIN)
		pause->until = MAX(pause->until, end);
	else if (request->verb == PAUSE_HOLD)
		borrower->holds_until = end;
	else if (request->verb == PAUSE_RELEASE)
		borrower->holds_until = 0;
	else if (request->verb == PAUSE_RESUME)
		end_every_pause(pause, "`pmcd resume` has ended the pause");
	else
		return false;
	if (request->verb == PAUSE_BEGIN || request->verb == PAUSE_HOLD)
		log_info("user %u asks for a pause of %g s%s", (unsigned)borrower->peer.uid,
			 (double)request->duration / USEC_PER_SEC,
			 request->verb == PAUSE_HOLD ? " at most, for a command" : "");
	borrower->awaits_reply = true;
	pause->retry_at = 0;
	return true;
}

static int on_request(UNUSED sd_event_source *source, int fd, UNUSED uint32_t events, void *data)
{
	struct borrower *borrower = data;
	struct pause *pause = borrower->pause;
	struct pause_request request;
	const ssize_t got = recv(fd, &request, sizeof(request), MSG_DONTWAIT | MSG_TRUNC);

	if (got < 0 && errno == EAGAIN)
		return 0;
	if (got != sizeof(request) || !obey(borrower, &request)) {
		sd_event_source_disable_unref(borrower->source);
		*borrower = (struct borrower){0};
	}
	reconcile(pause);
	return 0;
}

/* Returns why it is turned away, or NULL. Not a byte is read from such a peer. */
static const char *admit(struct pause *pause, int fd)
{
	struct borrower *borrower = pause->borrowers;
	struct ucred peer;
	socklen_t length = sizeof(peer);

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &length) < 0 ||
	    (peer.uid != 0 && peer.uid != geteuid()))
		return "only root and the daemon's own user may pause or resume it";
	while (borrower->source)
		if (++borrower == pause->borrowers + MOST_BORROWERS)
			return "the daemon takes 16 such commands at a time";
	*borrower = (struct borrower){.pause = pause, .peer = peer};
	if (sd_event_add_io(sd_event_source_get_event(pause->timer), &borrower->source, fd, EPOLLIN,
			    on_request, borrower) < 0)
		return "the daemon is out of memory";
	sd_event_source_set_io_fd_own(borrower->source, true);
	return NULL;
}

static int on_connection(UNUSED sd_event_source *source, int listener, UNUSED uint32_t events,
			 void *data)
{
	struct pause *pause = data;
	const int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	const char *refusal = fd < 0 ? NULL : admit(pause, fd);

	throttle_count(&pause->throttle);
	if (refusal) {
		reply(fd, PAUSE_FAILED, refusal);
		close(fd);
	}
	return 0;
}

int pause_new(sd_event *loop, struct reloader *reloader, struct pause **ret)
{
	struct pause *pause = malloc(sizeof(*pause));

	*ret = pause;
	if (!pause)
		return -ENOMEM;
	*pause = (struct pause){
		.reloader = reloader,
		.listener = pause_socket_listen(),
		.throttle = {.spacing = CONNECTION_SPACING_USEC, .burst = MOST_BORROWERS},
	};
	if (pause->listener < 0) {
		log_warning("`pmcd pause` will not reach this daemon: %s",
			    strerror(-pause->listener));
		return 0;
	}
	reloader->on_finished = on_plan_finished;
	reloader->data = pause;

	const int r = timer_new(loop, &pause->timer, on_timer, pause);
	return r < 0 ? r
		     : throttle_start(&pause->throttle, loop, pause->listener, on_connection,
				      pause);
}

void pause_free(struct pause *pause)
{
	if (!pause)
		return;
	for (size_t i = 0; i < MOST_BORROWERS; i++)
		sd_event_source_disable_unref(pause->borrowers[i].source);
	throttle_stop(&pause->throttle);
	sd_event_source_disable_unref(pause->timer);
	closep(&pause->listener);
	free(pause);
}
