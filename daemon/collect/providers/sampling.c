#include "daemon/collect/providers/sampling.h"

struct sampling_source {
	struct perf_source perf;
	struct ring ring;
};

static int map_ring(struct sampling_source *sampling, const struct plan_group *group)
{
	struct counter *counter = sampling->perf.counters;

	if (sampling->perf.source.n_parts == 0 || counter->part->state == PART_REFUSED)
		return 0;

	/* The sampled event is the last, behind any leader that it needs. */
	const size_t sampled = group->parts[counter->part->number].n_members - 1;
	const int r = ring_map(sampling->perf.kernel, counter->fds[sampled],
			       group->sample->ring_size, &sampling->ring);
	return r < 0 ? perf_refuse(&sampling->perf, counter, r, sampled) : 0;
}

static int open_source(struct provider *provider, const struct source_spec *spec,
		       struct availability *trouble, struct source **ret)
{
	struct perf_source *perf;
	int r = perf_open(provider, spec, sizeof(struct sampling_source), trouble, &perf);

	if (r < 0)
		return r;
	r = map_ring(CONTAINER_OF(perf, struct sampling_source, perf), provider->context->group);
	if (r < 0)
		source_close(&perf->source);
	else
		*ret = &perf->source;
	return r;
}

static void read_source(struct source *source, uint64_t now, bool final)
{
	const struct ring *ring = &CONTAINER_OF(source, struct sampling_source, perf.source)->ring;
	struct target *target = source->target;

	perf_source_read(source, now, final);

	const double filled = ring->header ? sample_series_drain(target->samples, ring) : 0;
	target->group->fullest_ring = MAX(target->group->fullest_ring, filled);
	sample_series_show(target->samples,
			   target->slots[0].measured && target->slots[0].blocked == 0);
}

static void close_source(struct source *source)
{
	struct sampling_source *sampling =
		CONTAINER_OF(source, struct sampling_source, perf.source);

	ring_unmap(sampling->perf.kernel, &sampling->ring);
	perf_close(source);
}

const struct provider_ops sampling_provider_ops = {
	.open = open_source,
	.end_scan = perf_end_scan,
	.read = read_source,
	.close = close_source,
};
