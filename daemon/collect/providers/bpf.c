#include "daemon/collect/providers/bpf.h"

#include <string.h>

#include "lib/base/carve.h"
#include "lib/host/topology.h"

static const struct plan_part *planned_part(const struct bpf_provider *bpf, size_t index)
{
	return &bpf->provider.context->group->parts[bpf->numbers[index]];
}

static int make_ledger(struct bpf_provider *bpf)
{
	const struct plan_group *group = bpf->provider.context->group;
	struct ledger *ledger = &bpf->ledger;

	ledger->parts = calloc(group->n_parts, sizeof(const struct meter_part *));
	bpf->numbers = calloc(group->n_parts, sizeof(*bpf->numbers));
	bpf->found = calloc(group->n_parts, sizeof(*bpf->found));
	bpf->standings = calloc(group->n_parts, sizeof(*bpf->standings));
	if (!ledger->parts || !bpf->numbers || !bpf->found || !bpf->standings)
		return -ENOMEM;
	ledger->n_words = meter_count_words(bpf->shared->meter);
	ledger->n_cpus = meter_program(bpf->shared->meter)->sizes.n_cpus;
	for (size_t p = 0; p < group->n_parts; p++) {
		if (group->parts[p].from_file)
			continue;
		bpf->numbers[ledger->n_parts] = (uint32_t)p;
		ledger->parts[ledger->n_parts] = &bpf->shared->parts[group->parts[p].in_meter];
		ledger->selections |= ledger->parts[ledger->n_parts++]->selection;
	}
	return 0;
}

int bpf_provider_init(struct bpf_provider *bpf, const struct provider_ops *ops,
		      const struct group_context *context, enum reason *reason, struct error *error)
{
	const struct plan_backend *backend = &context->group->backend;

	bpf->provider = (struct provider){ops, context};
	bpf->shared = context->meter;
	*reason = backend->failure;
	if (backend->failure != REASON_NONE)
		return error_set(error, -EOPNOTSUPP, "%s", backend->cause);
	return make_ledger(bpf) < 0 ? error_no_memory(error) : 0;
}

void bpf_provider_release(struct bpf_provider *bpf)
{
	free(bpf->ledger.parts);
	free(bpf->numbers);
	free(bpf->found);
	free(bpf->standings);
}

/* Of the groups that are scanned after one tick, the first does it for all. */
static int tend_counters(struct shared_meter *shared, const struct group_context *context)
{
	const uint64_t now = context->kernel->now(context->kernel);

	if (shared->followed_at != 0 &&
	    now - shared->followed_at < MIN(context->group->config->interval, NSEC_PER_SEC) / 4)
		return 0;

	const int r = shared_counters_follow(&shared->counters);
	shared->followed_at = r == 0 ? now : 0;
	return r;
}

int bpf_provider_follow_cpus(struct provider *provider)
{
	struct bpf_provider *bpf = CONTAINER_OF(provider, struct bpf_provider, provider);
	const struct group_context *context = provider->context;
	const struct config_group *config = context->group->config;
	struct cpuset cpus;
	int r = config->scope->place == PLACE_TASK
			? topology_online(context->kernel, &cpus)
			: topology_select(context->kernel, config->cpus, &cpus);

	if (r < 0)
		return r;
	/* One that has gone offline may still hold counts. */
	CPUSET_FOREACH (cpu, &cpus)
		cpuset_add(&bpf->found_cpus, cpu);
	pthread_mutex_lock(&bpf->shared->lock);
	r = tend_counters(bpf->shared, context);
	for (size_t i = 0; i < bpf->ledger.n_parts; i++) {
		bpf->found[i] = shared_counters_standing(&bpf->shared->counters,
							 planned_part(bpf, i)->in_meter, &cpus);
		/* Descriptors may be free again at any moment. */
		if (bpf->found[i].lacking.code == -EMFILE)
			bpf->shared->followed_at = 0;
	}
	pthread_mutex_unlock(&bpf->shared->lock);
	return r;
}

void bpf_provider_settle(struct bpf_provider *bpf)
{
	bpf->ledger.cpus = bpf->found_cpus;
	memcpy(bpf->standings, bpf->found, bpf->ledger.n_parts * sizeof(*bpf->found));
}

struct bpf_source *bpf_source_new(const struct bpf_provider *bpf, size_t size)
{
	const size_t n_parts = bpf->ledger.n_parts;
	size_t used = roundup(size, sizeof(uint64_t));
	CLEANUP(freep)
	struct bpf_source *own = calloc(1, used + n_parts * sizeof(struct source_part));

	if (!own || account_init(&bpf->ledger, &own->account) < 0)
		return NULL;
	own->source.ops = bpf->provider.ops;
	own->source.n_parts = n_parts;
	own->source.parts = carve(own, &used, n_parts * sizeof(struct source_part));
	for (size_t i = 0; i < n_parts; i++) {
		const struct refusal *lacking = &bpf->found[i].lacking;

		own->source.parts[i] = (struct source_part){
			.number = bpf->numbers[i],
			.state = lacking->code != 0 ? PART_REFUSED : PART_COUNTING,
			.refusal = lacking->code,
			.refused_member = lacking->member,
		};
		if (lacking->code != 0)
			own->source.place.cpu = lacking->cpu;
	}
	return STEAL(own);
}

static void credit_part(const struct bpf_provider *bpf, struct source *source, size_t index,
			const struct part_counts *counts, bool starved)
{
	const struct refusal *lacking = &bpf->standings[index].lacking;
	const struct refusal *refusal = lacking->code ? lacking : &bpf->shared->unread;
	/* It ran, but nothing was measured: zeros would say that it was idle. */
	const bool unknown = counts->running == 0 && (counts->waiting || counts->enabled > 0);
	struct source_part *part = &source->parts[index];

	if (refusal->code == -EMFILE && source->target->group->awaits_descriptors)
		return;
	if (refusal->code != 0)
		source_refuse(source, part, refusal);
	else
		source_set_state(source, part, starved ? PART_STARVED : PART_COUNTING);
	source_add_times(source, part, counts->enabled, counts->running);
	source_add_counts(source, part, unknown ? NULL : counts->values, counts->running,
			  bpf->shared->read_at);
}

void bpf_source_credit(const struct bpf_provider *bpf, struct bpf_source *source)
{
	for (size_t i = 0; i < bpf->ledger.n_parts; i++) {
		struct part_counts *counts = &source->account.counts[i];
		const bool starved = part_counts_are_starved(counts);

		if (bpf->standings[i].offered && !source->source.discards)
			credit_part(bpf, &source->source, i, counts, starved);
		part_counts_clear(counts, bpf->ledger.parts[i]->n_members);
	}
}
