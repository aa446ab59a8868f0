#include "daemon/collect/providers/bpf.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>

#include "daemon/collect/providers/bpf-counters.h"
#include "daemon/log/log.h"
#include "lib/base/file.h"
#include "lib/bpf/ledger.h"
#include "lib/host/privilege.h"
#include "lib/host/topology.h"

enum {
	MOST_ROWS = 1 << 17,
};

/* A cgroup's row of the meter. It outlives its source by a scan, until the kernel is done with it.
 */
struct watch {
	struct account account;
	struct source *source;
	uint64_t cgroup_id;
	int row;
	LIST_ENTRY(watch) link;
};

LIST_HEAD(watches, watch);

struct bpf_source {
	struct source source;
	struct watch *watch;
	struct source_part parts[];
};

struct bpf_provider {
	struct provider provider;
	struct meter *meter;
	struct meter_part parts[METER_MAX_EVENTS + 1];
	struct ledger ledger;

	/* The worker's, and the loop's in settle(). */
	struct shared_counters counters;
	bool changed;
	struct watches open;
	struct watches closing; /* stopped in this scan, and still to be read */
	struct watches spent;

	/* The loop's. */
	struct account *accounts;
	struct cpuset cpus;
	bool offered[METER_MAX_EVENTS];
	struct refusal lacking[METER_MAX_EVENTS];
	struct refusal unread; /* a CPU that gave nothing to this reading */
	bool has_new_rows;     /* they were filled unseen, so both halves may hold counts */
};

static struct bpf_provider *bpf_of(struct provider *provider)
{
	return CONTAINER_OF(provider, struct bpf_provider, provider);
}

static struct watch *watch_of(struct source *source)
{
	return CONTAINER_OF(source, struct bpf_source, source)->watch;
}

static int check_host(struct kernel *kernel, const struct cgroup_mount *mount, enum reason *reason,
		      struct error *error)
{
	struct privilege privilege;
	struct statfs filesystem;

	*reason = REASON_UNSUPPORTED;
	if (statfs(mount->point, &filesystem) < 0 ||
	    (filesystem.f_type != CGROUP2_SUPER_MAGIC && filesystem.f_type != CGROUP_SUPER_MAGIC))
		return error_set(error, -EOPNOTSUPP, "the cgroup tree is not the running kernel's");

	privilege_read(kernel, &privilege);
	if (privilege.sys_admin || (privilege.bpf && privilege.perfmon))
		return 0;
	*reason = REASON_PERMISSION;
	return error_set(error, -EPERM, "it needs CAP_BPF and CAP_PERFMON; grant both");
}

/* Makes room for each CPU that may ever join the group. */
static int count_cpus(const struct group_context *context, unsigned *ret, struct error *error)
{
	char text[4096];
	struct cpuset cpus;
	int r = file_read_line(text, sizeof(text), "%s/devices/system/cpu/possible",
			       context->kernel->sysfs);

	if (r >= 0)
		r = cpuset_parse(text, &cpus);
	if (r < 0)
		return error_set(error, r, "cannot read the possible CPUs: %s", strerror(-r));
	if (context->group->config->cpus)
		cpuset_intersect(&cpus, context->group->config->cpus);
	*ret = 1;
	CPUSET_FOREACH (cpu, &cpus)
		*ret = (unsigned)cpu + 1;
	return 0;
}

static int start(struct bpf_provider *bpf, const struct cgroup_mount *mount, enum reason *reason,
		 struct error *error)
{
	const struct group_context *context = bpf->provider.context;
	const struct plan_group *group = context->group;
	struct meter_spec spec = {
		.parts = bpf->parts,
		.n_parts = MIN(group->n_parts, ARRAY_SIZE(bpf->parts)),
		.version = mount->version,
		/* A row is in use for one scan longer than its target. */
		.n_rows = 2 * MIN(MAX(group->config->max_targets, 1U), MOST_ROWS / 2U),
	};
	CLEANUP(buffer_release) struct buffer verifier = {0};
	struct cpuset cpus;

	for (size_t p = 0; p < spec.n_parts; p++)
		bpf->parts[p] = (struct meter_part){
			.codes = group->parts[p].codes,
			.n_members = group->parts[p].n_members - group->parts[p].has_clock,
			.has_clock = group->parts[p].has_clock,
		};

	int r = count_cpus(context, &spec.n_cpus, error);
	if (r == 0)
		r = meter_new(context->kernel, &spec, &verifier, &bpf->meter, error);
	if (r < 0) {
		log_debug_lines(buffer_text(&verifier));
		if (r == -EPERM)
			*reason = REASON_PERMISSION;
		else if (r == -E2BIG || is_shortage(r))
			*reason = REASON_LIMIT;
		return r;
	}
	ledger_init(&bpf->ledger, &spec);
	if (shared_counters_init(&bpf->counters, context, bpf->meter, spec.n_cpus) < 0)
		return error_no_memory(error);
	r = topology_select(context->kernel, group->config->cpus, &cpus);
	if (r < 0)
		return error_set(error, r, "cannot read the online CPUs: %s", strerror(-r));
	r = shared_counters_follow(&bpf->counters, &cpus, reason, error);
	/* A CPU that went offline just now is no reason to do without. */
	return r == -ENODEV ? 0 : r;
}

static void free_watch(struct bpf_provider *bpf, struct watch *watch)
{
	if (bpf->meter && watch->row >= 0)
		meter_free_row(bpf->meter, watch->row);
	account_release(&watch->account);
	free(watch);
}

static void free_watches(struct bpf_provider *bpf, struct watches *watches)
{
	for (struct watch *watch = LIST_FIRST(watches), *next; watch; watch = next) {
		next = LIST_NEXT(watch, link);
		free_watch(bpf, watch);
	}
	LIST_INIT(watches);
}

static void move_watch(struct watch *watch, struct watches *to)
{
	LIST_REMOVE(watch, link);
	LIST_INSERT_HEAD(to, watch, link);
}

void bpf_provider_follow_cpus(struct provider *provider, const struct cpuset *cpus,
			      struct error *trouble)
{
	struct bpf_provider *bpf = bpf_of(provider);
	enum reason reason;

	free_watches(bpf, &bpf->spent);
	shared_counters_follow(&bpf->counters, cpus, &reason, trouble);
}

static int open_source(struct provider *provider, const struct source_spec *spec,
		       UNUSED struct availability *trouble, struct source **ret)
{
	struct bpf_provider *bpf = bpf_of(provider);
	struct kernel *kernel = provider->context->kernel;
	const size_t n_parts = bpf->ledger.n_parts;
	CLEANUP(freep)
	struct bpf_source *source = calloc(1, sizeof(*source) + n_parts * sizeof(source->parts[0]));
	struct watch *watch = source ? calloc(1, sizeof(*watch)) : NULL;

	if (!watch)
		return -ENOMEM;

	const int row = account_init(&bpf->ledger, &watch->account)
				?: meter_watch(bpf->meter, spec->cgroup_id);
	watch->row = row;
	if (row < 0) {
		free_watch(bpf, watch);
		return row;
	}
	watch->account.row = meter_row(bpf->meter, row);
	watch->cgroup_id = spec->cgroup_id;
	LIST_INSERT_HEAD(&bpf->open, watch, link);
	bpf->changed = true;

	source->watch = watch;
	source->source.ops = provider->ops;
	source->source.parts = source->parts;
	source->source.n_parts = n_parts;
	source->source.opened_at = kernel->now(kernel);
	for (size_t i = 0; i < n_parts; i++)
		source->parts[i].number = (uint32_t)i;
	*ret = watch->source = &STEAL(source)->source;
	return 0;
}

static void stop_source(struct provider *provider, struct source *source)
{
	struct bpf_provider *bpf = bpf_of(provider);
	struct watch *watch = watch_of(source);

	meter_unwatch(bpf->meter, watch->cgroup_id);
	watch->account.closing = true;
	move_watch(watch, &bpf->closing);
	bpf->changed = true;
}

bool bpf_provider_settle(struct provider *provider)
{
	struct bpf_provider *bpf = bpf_of(provider);

	bpf->cpus = bpf->counters.used;
	memcpy(bpf->offered, bpf->counters.offered, sizeof(bpf->offered));
	memcpy(bpf->lacking, bpf->counters.lacking, sizeof(bpf->lacking));
	if (!bpf->changed)
		return false;
	bpf->changed = false;
	bpf->has_new_rows = true;
	bpf->accounts = NULL;
	while (!LIST_EMPTY(&bpf->closing))
		move_watch(LIST_FIRST(&bpf->closing), &bpf->spent);
	/* Or a new cgroup that is running now would be counted only from its next switch. */
	CPUSET_FOREACH (cpu, &bpf->cpus)
		meter_refresh(bpf->meter, cpu);
	return true;
}

void bpf_provider_place(struct provider *provider, struct source *source, struct source *parent)
{
	struct bpf_provider *bpf = bpf_of(provider);
	struct account *account = &watch_of(source)->account;

	account->parent = parent ? &watch_of(parent)->account : NULL;
	account->next = bpf->accounts;
	bpf->accounts = account;
}

static void collect_cpu(struct bpf_provider *bpf, int cpu)
{
	const int turned = meter_turn(bpf->meter, cpu);

	/* Its counts come with a later reading. Until then, a total would seem to stand still. */
	if (turned < 0 && turned != -ENXIO)
		bpf->unread = (struct refusal){.code = turned, .cpu = cpu};
	for (int half = 0; half < 2; half++)
		if (turned == half || turned == -ENXIO)
			ledger_collect(&bpf->ledger, bpf->accounts, cpu,
				       meter_offset(bpf->meter, cpu, half));
}

static void credit(const struct bpf_provider *bpf, struct source *source, size_t number,
		   const struct part_counts *counts, bool starved)
{
	const struct refusal *refusal =
		bpf->lacking[number].code ? &bpf->lacking[number] : &bpf->unread;
	/* It ran, but nothing was measured: zeros would say that it was idle. */
	const bool unknown = counts->running == 0 && (counts->waiting || counts->enabled > 0);
	struct source_part *part = &source->parts[number];

	if (refusal->code != 0)
		source_refuse(source, part, refusal);
	else
		source_set_state(source, part, starved ? PART_STARVED : PART_COUNTING);
	source_add_times(source, part, counts->enabled, counts->running);
	source_add_counts(source, part, unknown ? NULL : counts->values, counts->running,
			  bpf->ledger.now);
}

static void credit_part(const struct bpf_provider *bpf, struct watch *watch, size_t part)
{
	struct part_counts *counts = &watch->account.counts[part];
	const bool starved = part_counts_are_starved(counts);

	if (bpf->offered[part] && !watch->source->discards && watch->source->target)
		credit(bpf, watch->source, part, counts, starved);
	part_counts_clear(counts, bpf->parts[part].n_members);
}

static void read_all(struct provider *provider)
{
	struct bpf_provider *bpf = bpf_of(provider);
	struct kernel *kernel = bpf->provider.context->kernel;

	if (!bpf->accounts)
		return;
	bpf->unread = (struct refusal){0};
	bpf->ledger.now = kernel->now(kernel);
	CPUSET_FOREACH (cpu, &bpf->cpus) {
		collect_cpu(bpf, cpu);
		if (bpf->has_new_rows)
			collect_cpu(bpf, cpu);
	}
	bpf->has_new_rows = false;
	for (struct account *account = bpf->accounts; account; account = account->next)
		for (size_t part = 0; part < bpf->ledger.n_parts; part++)
			credit_part(bpf, CONTAINER_OF(account, struct watch, account), part);
}

static const struct provider_ops ops = {
	.open = open_source,
	.stop = stop_source,
	.read_all = read_all,
};

void bpf_provider_free(struct provider *provider)
{
	struct bpf_provider *bpf = bpf_of(provider);

	shared_counters_release(&bpf->counters);
	meter_free(STEAL(bpf->meter));
	free_watches(bpf, &bpf->open);
	free_watches(bpf, &bpf->closing);
	free_watches(bpf, &bpf->spent);
	free(bpf);
}

int bpf_provider_new(const struct group_context *context, const struct cgroup_mount *mount,
		     struct provider **ret, enum reason *reason, struct error *error)
{
	int r = check_host(context->kernel, mount, reason, error);

	if (r < 0)
		return r;

	struct bpf_provider *bpf = calloc(1, sizeof(*bpf));
	if (!bpf)
		return error_no_memory(error);
	bpf->provider = (struct provider){&ops, context};
	r = start(bpf, mount, reason, error);
	if (r < 0) {
		bpf_provider_free(&bpf->provider);
		return r;
	}
	*reason = REASON_NONE;
	*ret = &bpf->provider;
	return 0;
}
