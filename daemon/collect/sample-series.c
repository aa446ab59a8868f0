#include "daemon/collect/sample-series.h"

#include "daemon/plan/plan.h"
#include "lib/count/sample.h"

enum {
	N_BRANCH_SERIES = N_BRANCH_KINDS * N_BRANCH_OUTCOMES,
};

struct sample_series {
	bool loads;
	struct series *lost;
	struct series *throttles;
	struct branch_tally branches; /* of the drain under way */
	size_t n_series;
	struct claim claims[]; /* which say whose series they are; all of them write */
};

static struct series *hold(struct store *store, const struct family_spec *family, const char *base,
			   const char *const *more)
{
	CLEANUP(buffer_release) struct buffer labels = {0};

	buffer_puts(&labels, base);
	for (; *more; more += 2)
		labels_add(&labels, more[0], more[1]);
	return buffer_text(&labels) ? series_hold(store, family, labels.data) : NULL;
}

static struct series *hold_records(struct store *store, const struct plan_group *group,
				   const char *labels, bool loads, unsigned index)
{
	const struct family_spec *family = &group->counts[0].family;

	if (loads)
		return hold(store, family, labels,
			    (const char *[]){"source", load_source_name(index), NULL});
	return hold(store, family, labels,
		    (const char *[]){"kind", branch_kind_name(index / N_BRANCH_OUTCOMES), "outcome",
				     branch_outcome_name(index % N_BRANCH_OUTCOMES), NULL});
}

struct sample_series *sample_series_new(struct store *store, const struct plan_group *group,
					const char *labels)
{
	const bool loads = group->config->sample.kind == SAMPLE_LOAD_LATENCY;
	const size_t n = loads ? N_LOAD_SOURCES : N_BRANCH_SERIES;
	const char *const by_group[] = {"group", group->config->name, NULL};
	struct sample_series *sampled = calloc(1, sizeof(*sampled) + n * sizeof(struct claim));

	if (!sampled)
		return NULL;
	sampled->loads = loads;
	sampled->n_series = n;
	sampled->lost = hold(store, &group->sample->lost, labels, by_group);
	sampled->throttles = hold(store, &group->sample->throttles, labels, by_group);

	bool held = sampled->lost && sampled->throttles;
	for (unsigned i = 0; i < n && held; i++) {
		sampled->claims[i].series = hold_records(store, group, labels, loads, i);
		held = sampled->claims[i].series != NULL;
	}
	if (held)
		return sampled;
	sample_series_free(sampled);
	return NULL;
}

void sample_series_lodge(struct sample_series *sampled, struct target *target)
{
	for (size_t i = 0; i < sampled->n_series; i++)
		claim_lodge(&sampled->claims[i], target);
}

void sample_series_free(struct sample_series *sampled)
{
	if (!sampled)
		return;
	for (size_t i = 0; i < sampled->n_series; i++)
		claim_release(&sampled->claims[i]);
	series_release(sampled->lost);
	series_release(sampled->throttles);
	free(sampled);
}

static void take_record(void *data, const struct perf_event_header *header, const void *body,
			size_t size)
{
	struct sample_series *sampled = data;
	struct load_sample load;

	if (header->type != PERF_RECORD_SAMPLE)
		return;
	if (sampled->loads && sample_decode_load(body, size, &load))
		series_observe(sampled->claims[load.source].series, (double)load.cycles);
	else if (sampled->loads || !sample_tally_branches(body, size, &sampled->branches))
		series_add(sampled->lost, 1);
}

double sample_series_drain(struct sample_series *sampled, const struct ring *ring)
{
	const struct ring_report report = ring_drain(ring, take_record, sampled);

	series_add(sampled->lost, (double)report.lost);
	series_add(sampled->throttles, (double)report.throttles);
	for (size_t kind = 0, i = 0; !sampled->loads && kind < N_BRANCH_KINDS; kind++)
		for (size_t outcome = 0; outcome < N_BRANCH_OUTCOMES; outcome++)
			series_add(sampled->claims[i++].series,
				   sampled->branches.counts[kind][outcome]);
	sampled->branches = (struct branch_tally){0};
	return (double)report.filled / (double)ring->size;
}

void sample_series_show(struct sample_series *sampled, bool shown)
{
	series_show(sampled->lost, shown);
	series_show(sampled->throttles, shown);
	for (size_t i = 0; i < sampled->n_series; i++)
		series_show(sampled->claims[i].series,
			    shown && sampled->claims[i].series->value > 0);
}
