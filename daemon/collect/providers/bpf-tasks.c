#include "daemon/collect/providers/bpf-tasks.h"

#include <string.h>

struct task_sum {
	const char *labels;
	size_t holders;
	bool active;    /* it was added to since the last scan */
	uint64_t since; /* when the first of `words` began; 0 if they are empty */
	struct found_source *found;
	struct bpf_source *source;
	TAILQ_ENTRY(task_sum) link;
	uint64_t words[];
};

struct task_source {
	struct bpf_source bpf;
	struct tasks_provider *provider;
	struct task_sum *sum; /* NULL once it is stopped */
	LIST_ENTRY(task_source) in_stopped;
};

struct tasks_provider {
	struct bpf_provider bpf;
	size_t n_words;
	struct map by_labels;
	TAILQ_HEAD(, task_sum) sums; /* oldest first */
	size_t n_waiting;            /* sums with no source */
	size_t n_dropped;            /* since the last scan, for want of room to wait */
	LIST_HEAD(, task_source) stopped;
};

static struct tasks_provider *provider_of(struct provider *provider)
{
	return CONTAINER_OF(provider, struct tasks_provider, bpf.provider);
}

static struct task_source *source_of(struct source *source)
{
	return CONTAINER_OF(source, struct task_source, bpf.source);
}

struct task_sum *task_sum_hold(struct provider *provider, const char *labels)
{
	struct tasks_provider *own = provider_of(provider);
	const size_t length = strlen(labels);
	struct task_sum *sum = map_get(&own->by_labels, labels, length);

	if (!sum) {
		sum = calloc(1, sizeof(*sum) + own->n_words * sizeof(uint64_t) + length + 1);
		if (sum)
			sum->labels = memcpy(sum->words + own->n_words, labels, length + 1);
		if (!sum || map_put(&own->by_labels, sum->labels, length, sum) < 0) {
			free(sum);
			return NULL;
		}
		TAILQ_INSERT_TAIL(&own->sums, sum, link);
		own->n_waiting++;
	}
	sum->holders++;
	return sum;
}

static void free_sum(struct tasks_provider *own, struct task_sum *sum)
{
	own->n_waiting -= !sum->found;
	map_remove(&own->by_labels, sum->labels, strlen(sum->labels));
	TAILQ_REMOVE(&own->sums, sum, link);
	free(sum);
}

void task_sum_release(struct provider *provider, struct task_sum *sum)
{
	struct tasks_provider *own = provider_of(provider);

	if (!sum || --sum->holders > 0 || sum->found)
		return;
	if (sum->since != 0 && own->n_waiting <= provider->context->group->config->max_targets)
		return;
	own->n_dropped += sum->since != 0;
	free_sum(own, sum);
}

static void add_words(const struct tasks_provider *own, struct task_sum *sum, const uint64_t *words,
		      uint64_t since)
{
	for (size_t i = 0; i < own->n_words; i++)
		sum->words[i] += words[i];
	sum->since = sum->since ? MIN(sum->since, since) : since;
	sum->active = true;
}

static void empty_sum(const struct tasks_provider *own, struct task_sum *sum)
{
	memset(sum->words, 0, own->n_words * sizeof(uint64_t));
	sum->since = 0;
}

void task_sum_add(struct provider *provider, struct task_sum *sum, const struct segment *segment)
{
	add_words(provider_of(provider), sum, (const uint64_t *)segment->words,
		  segment->until - segment->time);
}

void task_sum_move(struct provider *provider, struct task_sum *from, struct task_sum *to)
{
	if (from->found || from->since == 0 || from == to)
		return;
	add_words(provider_of(provider), to, from->words, from->since);
	empty_sum(provider_of(provider), from);
}

static int open_source(struct provider *provider, const struct source_spec *spec,
		       UNUSED struct availability *trouble, struct source **ret)
{
	struct tasks_provider *own = provider_of(provider);
	struct bpf_source *made = bpf_source_new(&own->bpf, sizeof(struct task_source));

	if (!made)
		return -ENOMEM;
	source_of(&made->source)->provider = own;
	source_of(&made->source)->sum = spec->sum;
	made->source.opened_at = spec->sum->since;
	made->source.has_backlog = true;
	*ret = &made->source;
	return 0;
}

static void stop_source(struct provider *provider, struct source *source)
{
	source_of(source)->sum = NULL;
	if (source->target)
		LIST_INSERT_HEAD(&provider_of(provider)->stopped, source_of(source), in_stopped);
}

static void close_source(struct source *source)
{
	account_release(&source_of(source)->bpf.account);
}

static int conclude_sum(struct tasks_provider *own, struct task_sum *sum, struct scan *scan)
{
	const bool wanted = sum->holders > 0 || sum->active;
	int r = 0;

	if (!sum->found) {
		r = scan_open(scan, &(struct source_spec){.labels = sum->labels, .sum = sum},
			      &sum->found);
		own->n_waiting -= r == 0;
		if (r == 0)
			sum->source = &source_of(scan_source(sum->found))->bpf;
	} else if (!wanted) {
		scan_close(scan, sum->found);
		free_sum(own, sum);
		return 0;
	}
	sum->active = false;
	if (r != -EDQUOT)
		return r;
	/* If it finds room later, it starts from then. */
	empty_sum(own, sum);
	if (sum->holders == 0)
		free_sum(own, sum);
	return 0;
}

int bpf_tasks_conclude(struct provider *provider, struct scan *scan)
{
	struct tasks_provider *own = provider_of(provider);
	int r = 0;

	bpf_provider_settle(&own->bpf);
	scan_drop(scan, own->n_dropped);
	own->n_dropped = 0;
	/* The oldest come first, so those that end make room for the new. */
	for (struct task_sum *sum = TAILQ_FIRST(&own->sums), *next; sum && r == 0; sum = next) {
		next = TAILQ_NEXT(sum, link);
		r = conclude_sum(own, sum, scan);
	}
	return r;
}

static void credit_sum(const struct tasks_provider *own, struct task_sum *sum)
{
	if (sum->since != 0)
		account_add(&sum->source->account, 0, sum->words, own->bpf.shared->read_at);
	empty_sum(own, sum);
	bpf_source_credit(&own->bpf, sum->source);
}

static void read_backlog(struct source *source)
{
	credit_sum(source_of(source)->provider, source_of(source)->sum);
}

static void read_all(struct provider *provider, uint64_t as_of)
{
	struct tasks_provider *own = provider_of(provider);
	struct task_source *stopped;
	struct task_sum *sum;

	shared_meter_read(own->bpf.shared, as_of);
	TAILQ_FOREACH (sum, &own->sums, link)
		if (sum->source && sum->source->source.target)
			credit_sum(own, sum);
	LIST_FOREACH (stopped, &own->stopped, in_stopped) {
		account_close(&stopped->bpf.account, own->bpf.shared->read_at);
		bpf_source_credit(&own->bpf, &stopped->bpf);
	}
}

static void settle(struct provider *provider)
{
	LIST_INIT(&provider_of(provider)->stopped);
}

static double fullness(struct provider *provider)
{
	return provider_of(provider)->bpf.shared->lives.fullness;
}

static const struct provider_ops ops = {
	.open = open_source,
	.stop = stop_source,
	.settle = settle,
	.read_all = read_all,
	.read_backlog = read_backlog,
	.fullness = fullness,
	.close = close_source,
};

void bpf_tasks_free(struct provider *provider)
{
	struct tasks_provider *own = provider_of(provider);

	for (struct task_sum *sum = TAILQ_FIRST(&own->sums), *next; sum; sum = next) {
		next = TAILQ_NEXT(sum, link);
		free(sum);
	}
	map_release(&own->by_labels);
	bpf_provider_release(&own->bpf);
	free(own);
}

int bpf_tasks_new(const struct group_context *context, struct provider **ret, enum reason *reason,
		  struct error *error)
{
	struct tasks_provider *own = calloc(1, sizeof(*own));

	if (!own)
		return error_no_memory(error);
	TAILQ_INIT(&own->sums);

	const int r = bpf_provider_init(&own->bpf, &ops, context, reason, error);
	if (r < 0) {
		bpf_tasks_free(&own->bpf.provider);
		return r;
	}

	/* A thread's segment has its counts from all CPUs. */
	const size_t segment_size = meter_program(own->bpf.shared->meter)->sizes.segment_size;
	own->n_words = (segment_size - offsetof(struct segment, words)) / sizeof(uint64_t);
	own->bpf.ledger.n_cpus = 1;
	*ret = &own->bpf.provider;
	return 0;
}
