#include "daemon/service/front/front.h"

#include <malloc.h>
#include <signal.h>
#include <sys/prctl.h>
#include <systemd/sd-id128.h>

#include "daemon/log/log.h"
#include "daemon/service/front/confine.h"
#include "daemon/service/front/orders.h"
#include "daemon/service/front/questions.h"
#include "daemon/service/timer.h"

enum {
	SHORTAGE_PAUSE_USEC = 10000,
};

struct front {
	sd_event *loop;
	struct questions questions;
	struct orders orders;
	uint64_t heartbeat;
};

static int on_heartbeat(sd_event_source *timer, UNUSED uint64_t time, void *data)
{
	const struct front *front = data;

	message_send(FRONT_QUESTIONS_FD, &(struct message){.type = MESSAGE_ALIVE});
	timer_set_in(timer, front->heartbeat);
	return 0;
}

static int make_parts(struct front *front)
{
	const struct http_backend backend = questions_backend(&front->questions);
	struct http *http = NULL;
	sd_event_source *timer = NULL;

	int r = sd_event_new(&front->loop);
	if (r >= 0)
		r = http_new(front->loop, &backend, &http);
	if (r >= 0)
		r = questions_start(&front->questions, front->loop, http);
	if (r >= 0)
		r = orders_start(&front->orders, front->loop, http);
	if (r >= 0 && front->heartbeat > 0)
		r = timer_new(front->loop, &timer, on_heartbeat, front);
	if (timer)
		timer_set_in(timer, front->heartbeat);
	return r;
}

/* It leaves by _exit(), since what libraries do at exit was not written for the filter. */
void front_run(void)
{
	static struct front front;
	struct order start;
	int refusals[N_MEASURES];

	prctl(PR_SET_NAME, FRONT_NAME);
	signal(SIGPIPE, SIG_IGN);
#ifdef M_ARENA_MAX
	mallopt(M_ARENA_MAX, 1);
#endif
	orders_read(&start, sizeof(start));
	log_adopt(start.log_threshold);
	front.heartbeat = start.heartbeat;
	/* The loop wants it for each timer, and libsystemd keeps it once it has been read. */
	sd_id128_get_boot(&(sd_id128_t){0});

	int r = front_confine(refusals);
	for (size_t i = 0; i < N_MEASURES; i++)
		orders_report(refusals[i]);
	r = r ?: make_parts(&front);
	orders_report(r);
	while (r >= 0) {
		r = sd_event_run(front.loop, UINT64_MAX);
		/* The loop's own queues grow on demand, and it is left fit for another try. */
		if (r == -ENOMEM) {
			usleep(SHORTAGE_PAUSE_USEC);
			r = 0;
		}
	}
	_exit(EXIT_FAILURE);
}
