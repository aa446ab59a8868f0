#include "daemon/collect/providers/scheduler.h"

#include <string.h>

#include "lib/count/scheduler-event.h"
#include "lib/count/scheduler-files.h"

struct file_source {
	struct source source;
	struct source_part part;
	enum scheduler_event event;
	bool has_baseline;
	uint64_t baseline;
	uint64_t read_at;
	char path[];
};

static int read_total(const struct file_source *own, uint64_t *ret)
{
	return own->event == SCHEDULER_WAIT ? read_runqueue_wait(own->path, ret)
					    : read_throttled_time(own->path, ret);
}

static int open_source(struct provider *provider, const struct source_spec *spec,
		       UNUSED struct availability *trouble, struct source **ret)
{
	const struct group_context *context = provider->context;
	const struct plan_part *part = plan_file_part(context->group);
	struct file_source *own = calloc(1, sizeof(*own) + strlen(spec->file) + 1);

	if (!own)
		return -ENOMEM;
	memcpy(own->path, spec->file, strlen(spec->file) + 1);
	own->event = (enum scheduler_event)part->codes[0].config;
	own->part.number = (uint32_t)(part - context->group->parts);
	own->source.ops = &scheduler_provider_ops;
	own->source.parts = &own->part;
	own->source.n_parts = 1;
	own->source.opened_at = own->read_at = context->kernel->now(context->kernel);
	own->has_baseline = read_total(own, &own->baseline) == 0;
	*ret = &own->source;
	return 0;
}

/* The file goes with its thread or cgroup, and the next with that path starts from less. */
static void read_source(struct source *source, uint64_t now, UNUSED bool final)
{
	struct file_source *own = CONTAINER_OF(source, struct file_source, source);
	const uint64_t elapsed = MAX(count_delta(own->read_at, now), 1U);
	uint64_t total;
	const int r = read_total(own, &total);

	if (is_shortage(r)) {
		source_refuse(source, &own->part, &(struct refusal){.code = r});
		return;
	}
	source_set_state(source, &own->part, PART_COUNTING);
	if (r < 0) {
		/* For one that has ended, the other threads of its pool still stand. */
		source_add_counts(source, &own->part, NULL, 0, now);
		return;
	}

	const double delta = own->has_baseline ? (double)count_delta(own->baseline, total) : 0;
	if (!source->discards) {
		source_add_times(source, &own->part, elapsed, elapsed);
		source_add_counts(source, &own->part, &delta, elapsed, now);
	}
	own->has_baseline = true;
	own->baseline = total;
	own->read_at = now;
}

const struct provider_ops scheduler_provider_ops = {
	.open = open_source,
	.read = read_source,
};
