#include "daemon/service/service.h"

#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>

#include "daemon/collect/report.h"
#include "daemon/collect/schedule.h"
#include "daemon/http/web-pack.h"
#include "daemon/log/log.h"
#include "daemon/metrics/status.h"
#include "daemon/service/capabilities.h"
#include "daemon/service/hotplug.h"
#include "daemon/service/notify.h"
#include "daemon/service/pause.h"
#include "daemon/service/process.h"
#include "daemon/service/watch.h"
#include "daemon/service/workers.h"

enum {
	/* How long a stop waits for a job that blocks. The kernel closes whatever is left. */
	STOP_PATIENCE_SEC = 3,
	SHORTAGE_PAUSE_USEC = 10000,
};

struct service {
	sd_event *loop;
	struct executor *executor;
	struct deployment deployment;
	struct reloader reloader;
	struct watch watch;
	struct pause *pause;
	sd_event_source *hotplug;
	struct process_metrics *process;
	struct snapshot snapshot;
	bool collecting;   /* collector_work() has more to do */
	bool scrape_waits; /* for the reading under way */
	bool stopping;
};

static void exit_at_once(UNUSED int number)
{
	_exit(EXIT_SUCCESS);
}

static void block_signal(int how, int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	sigprocmask(how, &set, NULL);
}

static void exit_on_signal(int number)
{
	sigaction(number, &(struct sigaction){.sa_handler = exit_at_once}, NULL);
	block_signal(SIG_UNBLOCK, number);
}

/* Until the loop runs, SIGHUP waits for it, and a stop has nothing to finish. */
static void prepare_process(void)
{
	block_signal(SIG_BLOCK, SIGHUP);
	exit_on_signal(SIGTERM);
	exit_on_signal(SIGINT);
	signal(SIGPIPE, SIG_IGN);
#ifdef M_ARENA_MAX
	/* A worker's own arena would keep free memory that the loop cannot use. */
	mallopt(M_ARENA_MAX, 1);
#endif
}

static int on_signal(UNUSED sd_event_source *source, const struct signalfd_siginfo *info,
		     void *data)
{
	struct service *service = data;

	if (info->ssi_signo == SIGHUP)
		reloader_request(&service->reloader);
	else
		service->stopping = true;
	return 0;
}

static int add_signal(struct service *service, int number)
{
	block_signal(SIG_BLOCK, number);
	return sd_event_add_signal(service->loop, NULL, number, on_signal, service);
}

/* Made before the daemon says that it is ready, and put in force by serve(). */
static int prepare_stop_signal(struct service *service, int number)
{
	const int r = add_signal(service, number);

	block_signal(SIG_UNBLOCK, number);
	return r;
}

/* On most hosts one slice is the whole reading, and the scrape is answered in the same turn. */
static bool refresh(void *data)
{
	struct service *service = data;
	struct collector *collector = service->deployment.collector;
	struct kernel *kernel = service->deployment.kernel;

	process_metrics_refresh(service->process, kernel->now(kernel));
	collector_request_reading(collector);
	if (!service->collecting && !collector_is_fresh(collector))
		service->collecting = collector_work(collector);
	if (collector_is_fresh(collector))
		return true;
	service->scrape_waits = true;
	return false;
}

static const struct snapshot *take_metrics(void *data)
{
	struct service *service = data;

	return snapshot_take(&service->snapshot, &service->deployment.store) < 0
		       ? NULL
		       : &service->snapshot;
}

static void put_status(void *data, struct buffer *out)
{
	const struct service *service = data;

	status_put_daemon(out,
			  &(struct status_daemon){service->deployment.health.reload_error.text});
	collector_put_status(service->deployment.collector, out);
}

static int do_nothing(UNUSED sd_event_source *source, UNUSED void *data)
{
	return 0;
}

static int make_parts(struct service *service)
{
	struct deployment *deployment = &service->deployment;
	struct kernel *kernel = deployment->kernel;

	int r = sd_event_new(&service->loop);
	/* The loop makes its queue at the first event, and would lose a signal if that failed. */
	if (r >= 0)
		r = sd_event_add_defer(service->loop, NULL, do_nothing, NULL);
	if (r >= 0)
		r = workers_new(service->loop, &service->executor);
	if (r >= 0)
		r = service_health_init(&deployment->health, &deployment->store);
	if (r < 0)
		return r;

	service->process = process_metrics_new(&deployment->store, kernel->descriptor_limit);
	deployment->collector = collector_new(kernel, service->executor, &deployment->store);
	if (!service->process || !deployment->collector)
		return -ENOMEM;

	collector_allow_gathering(deployment->collector);
	service->hotplug = hotplug_listen(service->loop, deployment->collector);
	deployment->supervisor = (struct supervisor){
		.listeners = &deployment->listeners,
		.packed_web_config = &deployment->packed_web_config,
		.process = service->process,
		.answers.source = {refresh, take_metrics, put_status, service},
	};
	r = add_signal(service, SIGHUP);
	if (r >= 0)
		r = pause_new(service->loop, &service->reloader, &service->pause);
	if (r >= 0)
		r = prepare_stop_signal(service, SIGTERM);
	if (r >= 0)
		r = prepare_stop_signal(service, SIGINT);
	if (r >= 0 && deployment->settings->watch)
		r = watch_start(&service->watch, service->loop, &service->reloader);
	return r;
}

static int loop_failure(int code, struct error *error)
{
	return error_set(error, code == -EINVAL ? -EIO : code, "cannot run the event loop: %s",
			 strerror(-code));
}

static int start(struct service *service, struct error *error)
{
	struct deployment *deployment = &service->deployment;

	int r = listeners_inherit(&deployment->listeners, error);
	if (r < 0)
		return r;
	deployment->activated = deployment->listeners.count > 0;
	if (deployment->activated)
		log_info("the sockets come from systemd, so `listen` does not apply");

	if (capabilities_reduce(deployment->kernel, !deployment->activated) < 0)
		return error_no_memory(error);
	r = make_parts(service);
	if (r < 0)
		return loop_failure(r, error);
	return supervisor_start(&deployment->supervisor, service->loop, &deployment->store, error)
		       ?: reloader_start(&service->reloader, deployment, service->executor, error);
}

/* In microseconds; UINT64_MAX for no end. */
static uint64_t time_to_next_work(const struct service *service)
{
	struct kernel *kernel = service->deployment.kernel;

	if (service->collecting || service->scrape_waits)
		return 0;

	const uint64_t due = collector_next_tick(service->deployment.collector);
	if (due == UINT64_MAX)
		return UINT64_MAX;

	const uint64_t now = kernel->now(kernel);
	return due <= now ? 0 : (due - now + NSEC_PER_USEC - 1) / NSEC_PER_USEC;
}

static void collect(struct service *service)
{
	service->collecting = collector_work(service->deployment.collector);
	if (service->scrape_waits && collector_is_fresh(service->deployment.collector)) {
		service->scrape_waits = false;
		answers_reading_done(&service->deployment.supervisor.answers);
	}
}

/*
 * Slices of collecting alternate with the loop's sources. The wait's own timeout is the
 * timer of the ticks: it is good to a millisecond or so, and saves a timerfd's two system calls a
 * tick.
 */
static int serve(struct service *service, struct error *error)
{
	block_signal(SIG_BLOCK, SIGTERM);
	block_signal(SIG_BLOCK, SIGINT);

	int r = sd_event_set_watchdog(service->loop, true);
	while (r >= 0 && !service->stopping) {
		if (time_to_next_work(service) == 0)
			collect(service);
		if (collector_needs_new_plan(service->deployment.collector))
			reloader_replan(&service->reloader);
		r = sd_event_run(service->loop, time_to_next_work(service));
		/* The loop's own queues grow on demand, and it is left fit for another try. */
		if (r == -ENOMEM) {
			usleep(SHORTAGE_PAUSE_USEC);
			r = 0;
		}
	}
	return r < 0 ? loop_failure(r, error) : 0;
}

/* The ports go first, so that a successor can have them while the counters close. */
static void release(struct service *service)
{
	struct deployment *deployment = &service->deployment;

	reloader_cancel(&service->reloader);
	watch_stop(&service->watch);
	sd_event_source_disable_unref(service->hotplug);
	supervisor_stop(&deployment->supervisor);
	listeners_release(&deployment->listeners, NULL);
	if (service->executor)
		service->executor->drain(service->executor);
	pause_free(service->pause);
	kept_totals_release(&deployment->kept_totals);
	packed_web_config_release(&deployment->packed_web_config);
	collector_freep(&deployment->collector);
	workers_free(service->executor);
	process_metrics_free(service->process);
	service_health_release(&deployment->health);
	snapshot_release(&service->snapshot);
	store_release(&deployment->store);
	sd_event_unref(service->loop);
}

int service_run(const struct service_settings *settings, struct kernel *kernel, struct error *error)
{
	struct service service = {.deployment = {.settings = settings, .kernel = kernel}};

	prepare_process();
	store_init(&service.deployment.store);

	int r = start(&service, error);
	if (r < 0)
		notify_failed_start(error);
	else
		r = serve(&service, error);
	if (service.stopping) {
		log_info("stopping");
		notify_stopping();
		exit_on_signal(SIGALRM);
		alarm(STOP_PATIENCE_SEC);
	}
	release(&service);
	alarm(0);
	return r;
}
