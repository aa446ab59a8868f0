#include <string.h>

#include "daemon/cli/local-collector.h"
#include "daemon/collect/report.h"
#include "daemon/collect/schedule.h"
#include "daemon/collect/scopes/all.h"
#include "daemon/collect/status.h"
#include "daemon/config/load.h"
#include "daemon/format/formats.h"
#include "daemon/http/status-json.h"
#include "daemon/metrics/status.h"
#include "daemon/top/source.h"

/* Only services get top-down, as each further group would take turns on the same counters. */
static const char config_text[] =
	"linger: 10s\n"
	"max_series: 1000000\n"
	"groups:\n"
	"- {name: cpus, events: [context-switches, cpu-migrations, page-faults]}\n"
	"- {name: cpu-ipc, preset: ipc}\n"
	"- &services\n"
	"  name: services\n"
	"  scope: cgroup\n"
	"  kinds: [service, pod, container, vm]\n"
	"  events: [cpu-clock, runqueue-wait, throttled]\n"
	"- {<<: *services, name: service-ipc, events: [cycles, instructions]}\n"
	"- {<<: *services, name: service-topdown, preset: topdown, events: null}\n"
	"- &tasks\n"
	"  name: processes\n"
	"  scope: process\n"
	"  match: [{comm: '*'}]\n"
	"  max_targets: 20000\n"
	"  events: [cpu-clock, runqueue-wait, cycles, instructions]\n"
	"- {<<: *tasks, name: pools, scope: pool}\n"
	"- {<<: *tasks, name: threads, scope: thread}\n";

struct local_source {
	struct reading_source source;
	struct local_collector local;
	struct snapshot snapshot;
};

static int local_read(struct reading_source *source, struct answer *answer, struct error *error)
{
	struct local_source *own = CONTAINER_OF(source, struct local_source, source);
	struct local_collector *local = &own->local;
	CLEANUP(buffer_release) struct buffer status = {0};

	collector_request_reading(local->collector);
	while (!collector_is_fresh(local->collector))
		collector_work(local->collector);
	answer->time = local->kernel->now(local->kernel);
	if (snapshot_take(&own->snapshot, &local->store) < 0)
		return error_no_memory(error);
	buffer_clear(&answer->metrics);
	buffer_clear(&answer->status);
	format_append(formats[0], &own->snapshot, &answer->metrics);
	status_put_daemon(&status, &(struct status_daemon){0});
	collector_put_status(local->collector, &status);
	status_append_json(&answer->status, &status);
	/* New targets are looked for only now, so that it does not stretch the reading. */
	local_collector_work(local);
	return 0;
}

static void local_free(struct reading_source *source)
{
	struct local_source *own = CONTAINER_OF(source, struct local_source, source);

	snapshot_release(&own->snapshot);
	local_collector_stop(&own->local);
	free(own);
}

static int start(struct local_collector *local, const struct options *options, struct error *error)
{
	const struct plan_options how = {.event_dirs = options->event_dirs};
	struct config *config = NULL;
	const int r = config_parse(&all_scopes, "pmcd top", config_text, strlen(config_text),
				   &config, error)
			      ?: local_collector_start(local, config, &how, error);

	if (r < 0)
		return r;

	/* Whoever may count context switches on whole CPUs may count the rest. */
	const struct availability first = collector_count_status(local->collector, 0, 0);
	return first.reason == REASON_NONE ? 0 : error_set(error, -EPERM, "%s", first.detail);
}

int local_source_new(const struct options *options, struct kernel *kernel,
		     struct reading_source **ret, struct error *error)
{
	struct local_source *own = calloc(1, sizeof(*own));

	if (!own)
		return error_no_memory(error);
	own->source.name = "no daemon: counting by itself";
	own->source.read = local_read;
	own->source.free = local_free;
	local_collector_init(&own->local, kernel);

	const int r = start(&own->local, options, error);
	if (r < 0)
		local_free(&own->source);
	else
		*ret = &own->source;
	return r;
}
