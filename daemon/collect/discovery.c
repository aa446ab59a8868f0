#include "daemon/collect/discovery.h"

#include <string.h>

#include "daemon/collect/providers/bpf-meter.h"
#include "daemon/collect/providers/sampling.h"
#include "lib/count/diagnose.h"

static int create_scope(struct discovery *discovery, struct error *error)
{
	const struct config_group *config = discovery->context.group->config;
	struct error cause = {"out of memory"};
	enum reason reason = REASON_NONE;
	const int r =
		config->scope->ops->create(&discovery->context, &discovery->state, &reason, &cause);

	if (is_shortage(r))
		return error_set(error, r, "group \"%s\": %s", config->name, cause.text);
	if (r == 0) {
		discovery->ops = config->scope->ops;
		return 0;
	}
	discovery->failure = reason ?: REASON_UNSUPPORTED;
	discovery->failure_detail = strdup(cause.text);
	return discovery->failure_detail ? 0 : error_no_memory(error);
}

static struct provider *choose_provider(struct discovery *discovery)
{
	struct provider *own =
		discovery->ops->provider ? discovery->ops->provider(discovery->state) : NULL;

	discovery->perf.provider = (struct provider){
		discovery->context.group->sample ? &sampling_provider_ops : &perf_provider_ops,
		&discovery->context};
	return own ?: &discovery->perf.provider;
}

int discovery_start(struct discovery *discovery, struct group_state *group,
		    atomic_size_t *all_series, size_t series_limit, struct error *error)
{
	const int r = discovery->context.group->n_parts > 0 ? create_scope(discovery, error) : 0;

	if (!discovery->ops)
		return r;
	discovery->provider = choose_provider(discovery);
	discovery->scan = scan_new(discovery->provider, group, all_series);
	/* A reload is whole or not at all. Any other failure is for the next scan to mend. */
	if (!discovery->scan ||
	    discovery_scan(discovery, &(struct scan_limits){.series = series_limit}) == -ENOMEM)
		return error_no_memory(error);
	return 0;
}

int discovery_scan(struct discovery *discovery, const struct scan_limits *limits)
{
	scan_begin(discovery->scan, limits);

	const int r = discovery->ops->scan(discovery->state, discovery->scan);
	scan_end(discovery->scan, r);
	discovery->concluded = false;
	return r;
}

int discovery_conclude(struct discovery *discovery)
{
	if (!discovery->ops->conclude || discovery->concluded)
		return 0;

	const int r = discovery->ops->conclude(discovery->state, discovery->scan);
	scan_end(discovery->scan, r);
	discovery->concluded = true;
	return r;
}

void discovery_settle(struct discovery *discovery)
{
	if (discovery->provider->ops->settle)
		discovery->provider->ops->settle(discovery->provider);
	if (discovery->ops->settle)
		discovery->ops->settle(discovery->state);
}

void discovery_retire(struct discovery *discovery)
{
	if (discovery->ops && discovery->ops->retire)
		discovery->ops->retire(discovery->state);
	if (discovery->provider && discovery->provider->ops->retire)
		discovery->provider->ops->retire(discovery->provider);
}

static bool explain_refusal(const struct group_context *context, const struct source *source,
			    struct error *cause)
{
	for (const struct source_part *part = source->parts; part < source->parts + source->n_parts;
	     part++) {
		if (part->refusal == 0)
			continue;
		diagnose_open(context->kernel, part->refusal,
			      context->group->parts[part->number].names[part->refused_member],
			      &source->place, cause);
		return true;
	}
	return false;
}

bool discovery_first_trouble(const struct discovery *discovery, struct error *cause)
{
	const struct source_change *change;

	if (!discovery->scan)
		return discovery->failure_detail &&
		       error_set(cause, true, "%s", discovery->failure_detail);

	const struct changes *changes = scan_changes(discovery->scan);
	if (changes->outcome.report.detail)
		return error_set(cause, true, "%s", changes->outcome.report.detail);
	TAILQ_FOREACH (change, &changes->sources, link)
		if (explain_refusal(&discovery->context, change->source, cause))
			return true;
	return false;
}

bool discovery_lacks_descriptors(const struct discovery *discovery)
{
	const struct source_change *change;

	if (!discovery->scan)
		return false;
	TAILQ_FOREACH (change, &scan_changes(discovery->scan)->sources, link)
		for (size_t i = 0; i < change->source->n_parts; i++)
			if (change->source->parts[i].refusal == -EMFILE)
				return true;
	return false;
}

void discovery_stop(struct discovery *discovery, struct source_list *left)
{
	if (discovery->ops)
		discovery->ops->destroy(discovery->state);
	scan_free(discovery->scan, left);
	free(discovery->failure_detail);
	shared_meter_release(discovery->context.meter);
}
