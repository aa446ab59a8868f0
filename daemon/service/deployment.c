#include "daemon/service/deployment.h"
#include "daemon/collect/scopes/all.h"
#include "daemon/collect/stage.h"
#include "daemon/config/load.h"
#include "daemon/http/web-load.h"
#include "daemon/plan/build.h"
#include "lib/host/detect.h"

/* Takes over the config. */
static int stage_config(struct candidate *candidate, const struct deployment *deployment,
			struct config *config, struct error *error)
{
	const struct plan_options options = {.event_dirs = deployment->settings->event_dirs};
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

int candidate_load(struct candidate *candidate, const struct deployment *deployment,
		   struct error *error)
{
	const struct service_settings *settings = deployment->settings;
	CLEANUP(config_freep) struct config *config = NULL;

	int r = config_load(&all_scopes, settings->config_file, &config, error);
	if (r >= 0 && settings->web_config_file)
		r = web_config_load(settings->web_config_file, &candidate->web, error);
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

/* The collector's commit is the last step that can fail; all before it can be undone. */
static int switch_over(struct candidate *candidate, struct deployment *deployment,
		       const struct listeners *sockets, struct error *error)
{
	struct http_change *change = NULL;
	struct series *info =
		service_health_prepare_config(&deployment->store, candidate->plan->config->digest);

	if (!info)
		return error_no_memory(error);

	int r = http_prepare(deployment->http, sockets->fds, sockets->count, STEAL(candidate->web),
			     &change, error);
	if (r >= 0)
		r = collector_commit(deployment->collector, STEAL(candidate->stage), error);
	if (r < 0) {
		http_discard(change);
		series_release(info);
		return r;
	}
	service_health_config_applied(&deployment->health, info);
	http_commit(deployment->http, change);
	return 0;
}

int candidate_apply(struct candidate *candidate, struct deployment *deployment, struct error *error)
{
	const bool tls = web_config_uses_tls(candidate->web);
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
	if (candidate->web)
		web_config_free(candidate->web);
	*candidate = (struct candidate){0};
}
