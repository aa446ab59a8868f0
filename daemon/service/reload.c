#include "daemon/service/reload.h"

#include <malloc.h>
#include <string.h>

#include "daemon/config/load.h"
#include "daemon/http/web-load.h"
#include "daemon/log/log.h"
#include "daemon/service/notify.h"
#include "lib/base/text.h"

int reloader_digest_files(const struct service_settings *settings, uint64_t *ret)
{
	uint64_t digests[2] = {0};

	int r = config_digest_files(settings->config_file, &digests[0]);
	if (r >= 0 && settings->web_config_file)
		r = web_config_digest_files(settings->web_config_file, &digests[1]);
	if (r >= 0)
		*ret = hash_bytes(0, digests, sizeof(digests));
	return r;
}

/* A load needs far more memory than counting does, and malloc would keep it all. */
static void return_free_memory(void)
{
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}

static void load(struct job *job)
{
	struct reloader *reloader = CONTAINER_OF(job, struct reloader, job);
	const struct deployment *deployment = reloader->deployment;

	reloader->outcome.began = deployment->kernel->now(deployment->kernel);
	/* The digest comes first: a change during the load then brings another reload. */
	if (deployment->settings->watch)
		reloader_digest_files(deployment->settings, &reloader->files_digest);
	reloader->result =
		candidate_load(&reloader->candidate, deployment, &reloader->outcome.error);
	return_free_memory();
}

static int apply(struct reloader *reloader)
{
	int r = reloader->result;

	if (r >= 0 && !reloader->cancelled)
		r = candidate_apply(&reloader->candidate, reloader->deployment,
				    &reloader->outcome.error);
	candidate_release(&reloader->candidate, reloader->deployment);
	reloader->outcome.failed = r < 0;
	return r;
}

static void publish_outcome(const struct reloader *reloader)
{
	const struct outcome *outcome = &reloader->outcome;
	const int r = outcome_write(outcome);

	if (r < 0)
		log_warning(
			"cannot write to RUNTIME_DIRECTORY, so `pmcd reload` gets no answer: %s",
			strerror(-r));
	if (!reloader->again)
		notify_ready(collector_plan(reloader->deployment->collector)->n_groups,
			     outcome->failed ? &outcome->error : NULL);
}

static const char *config_name(const struct reloader *reloader)
{
	const char *path = collector_plan(reloader->deployment->collector)->config->path;

	return path ? path : "the built-in config";
}

static void replan(struct job *job)
{
	struct reloader *reloader = CONTAINER_OF(job, struct reloader, job);

	reloader->result = candidate_replan(&reloader->candidate, reloader->deployment,
					    &reloader->outcome.error);
	return_free_memory();
}

static void finish_reload(struct job *job);
static void finish_replan(struct job *job);

static void start_next(struct reloader *reloader)
{
	if (reloader->running || reloader->cancelled ||
	    !(reloader->again || reloader->wants_replan))
		return;
	if (reloader->again) {
		reloader->job = (struct job){.work = load, .done = finish_reload};
		reloader->again = false;
	} else {
		reloader->job = (struct job){.work = replan, .done = finish_replan};
		reloader->wants_replan = false;
	}
	reloader->running = true;
	reloader->candidate.paused = reloader->wants_pause;
	reloader->executor->submit(reloader->executor, WORKER_LOAD, &reloader->job);
}

static void report_finished(struct reloader *reloader, const struct error *failure)
{
	/* The callback may start the next job, whose worker would write over the cause. */
	const struct error cause = reloader->outcome.error;

	if (reloader->on_finished && !reloader->cancelled)
		reloader->on_finished(reloader->data, failure ? &cause : NULL);
	start_next(reloader);
}

static void finish_replan(struct job *job)
{
	struct reloader *reloader = CONTAINER_OF(job, struct reloader, job);
	struct error *error = &reloader->outcome.error;
	int r = reloader->result;

	if (r >= 0 && !reloader->cancelled)
		r = candidate_apply_plan(&reloader->candidate, reloader->deployment, error);
	candidate_release(&reloader->candidate, reloader->deployment);
	if (r < 0)
		log_warning("cannot fit the config to the counters anew, so reload it: %s",
			    error->text);
	reloader->running = false;
	report_finished(reloader, r < 0 ? error : NULL);
}

/* The cause is served to clients. One in the web config may quote a secret, so it stays out. */
static void show_failure(const struct reloader *reloader)
{
	const char *web_config = reloader->deployment->settings->web_config_file;
	struct error cause = reloader->outcome.error;
	const char *place = web_config ? text_after(cause.text, web_config) : NULL;

	if (place)
		error_format(&cause, "%s%.*s the log has the cause", web_config,
			     (int)strspn(place, ":0123456789"), place);
	service_health_config_refused(&reloader->deployment->health, &cause);
}

static void finish_reload(struct job *job)
{
	struct reloader *reloader = CONTAINER_OF(job, struct reloader, job);
	const int r = apply(reloader);

	reloader->running = false;
	if (reloader->cancelled)
		return;
	if (r < 0) {
		show_failure(reloader);
		log_error("reload failed, the old config stays: %s", reloader->outcome.error.text);
	} else {
		log_info("reloaded %s", config_name(reloader));
	}
	publish_outcome(reloader);
	report_finished(reloader, NULL);
}

int reloader_start(struct reloader *reloader, struct deployment *deployment,
		   struct executor *executor, struct error *error)
{
	reloader->deployment = deployment;
	reloader->executor = executor;
	reloader->outcome.pid = getpid();
	load(&reloader->job);

	const int r = apply(reloader);
	if (r < 0)
		return error_set(error, r, "%s", reloader->outcome.error.text);
	log_info("%s is running with %s", PACKAGE_STRING, config_name(reloader));
	publish_outcome(reloader);
	return 0;
}

void reloader_request(struct reloader *reloader)
{
	struct kernel *kernel = reloader->deployment->kernel;

	notify_reloading(kernel->now(kernel));
	reloader->again = true;
	start_next(reloader);
}

void reloader_replan(struct reloader *reloader)
{
	reloader->wants_replan = true;
	start_next(reloader);
}

void reloader_cancel(struct reloader *reloader)
{
	reloader->cancelled = true;
}
