#include "daemon/service/deployment.h"
#include "daemon/collect/schedule.h"
#include "daemon/collect/scopes/all.h"
#include "daemon/collect/stage.h"
#include "daemon/config/load.h"
#include "daemon/http/web-load.h"
#include "daemon/http/web-pack.h"
#include "daemon/plan/build.h"
#include "lib/host/detect.h"

/* Takes over the config. */
static int stage_config(struct candidate *candidate, const struct deployment *deployment,
			struct config *config, struct error *error)
{
	const struct plan_options options = {.event_dirs = deployment->settings->event_dirs,
					     .paused = candidate->paused};
	struct host *host = NULL;
	const int r = host_new(deployment->kernel, NULL, NULL, &host, error);

	if (r < 0) {
		config_free(config);
		return r;
	}
	return plan_build(config, host, &options, &candidate->plan, error)
		       ?: collector_stage(deployment->collector, candidate->plan, &candidate->stage,
					  error);
}

/* It is checked here in full, so that an error has its file and line. */
static int load_web_config(struct candidate *candidate, const char *path, struct error *error)
{
	CLEANUP(web_config_freep) struct web_config *web = NULL;
	const int r = web_config_load(path, &web, error);

	if (r < 0)
		return r;
	candidate->tls = web_config_uses_tls(web);
	web_config_pack(web, &candidate->packed_web_config);
	return candidate->packed_web_config.failed ? error_no_memory(error) : 0;
}

int candidate_load(struct candidate *candidate, const struct deployment *deployment,
		   struct error *error)
{
	const struct service_settings *settings = deployment->settings;
	CLEANUP(config_freep) struct config *config = NULL;

	int r = config_load(&all_scopes, settings->config_file, &config, error);
	if (r >= 0 && settings->web_config_file)
		r = load_web_config(candidate, settings->web_config_file, error);
	return r < 0 ? r : stage_config(candidate, deployment, STEAL(config), error);
}

int candidate_replan(struct candidate *candidate, const struct deployment *deployment,
		     struct error *error)
{
	return stage_config(candidate, deployment,
			    config_hold(collector_plan(deployment->collector)->config), error);
}

static int bind_listeners(const struct deployment *deployment, const struct config *config,
			  struct listeners *ret, struct error *error)
{
	const struct service_settings *settings = deployment->settings;

	if (settings->n_listen > 0)
		return listeners_bind(&deployment->listeners, settings->listen, settings->n_listen,
				      ret, error);
	return listeners_bind(&deployment->listeners, config->listen, config->n_listen, ret, error);
}

/* What was counted since the last tick would be lost with the counters. */
static void read_everything(struct collector *collector)
{
	collector_request_reading(collector);
	while (!collector_is_fresh(collector))
		collector_work(collector);
}

int candidate_apply_plan(struct candidate *candidate, struct deployment *deployment,
			 struct error *error)
{
	const bool pause_begins = candidate->paused && !deployment->paused;

	if (pause_begins) {
		read_everything(deployment->collector);
		if (kept_totals_hold_all(&deployment->kept_totals, &deployment->store) < 0)
			return error_no_memory(error);
	}

	const int r = collector_commit(deployment->collector, STEAL(candidate->stage), error);
	if (r >= 0)
		deployment->paused = candidate->paused;
	if (!deployment->paused)
		kept_totals_release(&deployment->kept_totals);
	else if (pause_begins)
		kept_totals_keep_orphans(&deployment->kept_totals);
	return r;
}

/* The collector's commit is the last step that can fail; all before it can be undone. */
static int switch_over(struct candidate *candidate, struct deployment *deployment,
		       const struct listeners *sockets, struct error *error)
{
	struct series *info =
		service_health_prepare_config(&deployment->store, candidate->plan->config->digest);

	if (!info)
		return error_no_memory(error);

	int r = supervisor_prepare(&deployment->supervisor, sockets, &candidate->packed_web_config,
				   error);
	if (r >= 0) {
		r = candidate_apply_plan(candidate, deployment, error);
		supervisor_conclude(&deployment->supervisor, r >= 0);
	}
	if (r < 0) {
		series_release(info);
		return r;
	}
	service_health_config_applied(&deployment->health, info);
	packed_web_config_release(&deployment->packed_web_config);
	deployment->packed_web_config = candidate->packed_web_config;
	candidate->packed_web_config = (struct buffer){0};
	return 0;
}

int candidate_apply(struct candidate *candidate, struct deployment *deployment, struct error *error)
{
	const bool tls = candidate->tls;
	const bool new_urls = !collector_plan(deployment->collector) || tls != deployment->tls;
	struct listeners *current = &deployment->listeners;
	struct listeners bound = {0};
	const struct listeners *next = deployment->activated ? current : &bound;
	int r = 0;

	if (!deployment->activated)
		r = bind_listeners(deployment, candidate->plan->config, &bound, error);
	if (r >= 0)
		r = switch_over(candidate, deployment, next, error);
	if (r < 0) {
		listeners_release(&bound, current);
		return r;
	}
	deployment->tls = tls;
	listeners_announce(next, new_urls ? NULL : current, tls);
	if (!deployment->activated) {
		listeners_release(current, &bound);
		*current = bound;
	}
	return 0;
}

void candidate_release(struct candidate *candidate, const struct deployment *deployment)
{
	collector_discard(deployment->collector, candidate->stage);
	plan_releasep(&candidate->plan);
	packed_web_config_release(&candidate->packed_web_config);
	*candidate = (struct candidate){0};
}
