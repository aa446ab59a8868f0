#include "daemon/collect/providers/bpf-cgroups.h"

#include <linux/magic.h>
#include <sys/vfs.h>

/* A cgroup that some group counts, or one above such a cgroup. All groups share it. */
struct shared_cgroup {
	uint64_t inode;
	struct shared_cgroup *parent;
	unsigned depth;

	/* The workers', under the meter's lock. */
	size_t holders; /* its sources and its children */
	size_t n_sources;
	int row; /* while it has a source */

	/* The loop's. It is watched while its branch has a row. */
	struct branch branch;
	uint64_t sum[];
};

struct cgroup_source {
	struct bpf_source bpf;
	struct shared_meter *shared;
	struct shared_cgroup *cgroup;
	bool is_new;
	atomic_bool closing; /* its next reading is its last */
	LIST_ENTRY(cgroup_source) in_changes;
	LIST_ENTRY(cgroup_source) in_force;
};

LIST_HEAD(cgroup_sources, cgroup_source);

struct cgroups_provider {
	struct bpf_provider bpf;
	struct cgroup_sources changes;  /* that this scan has opened or stopped */
	struct cgroup_sources in_force; /* the loop's */
};

static struct cgroups_provider *provider_of(struct provider *provider)
{
	return CONTAINER_OF(provider, struct cgroups_provider, bpf.provider);
}

static struct cgroup_source *source_of(struct source *source)
{
	return CONTAINER_OF(source, struct cgroup_source, bpf.source);
}

static struct shared_cgroup *cgroup_of(struct branch *branch)
{
	return CONTAINER_OF(branch, struct shared_cgroup, branch);
}

static void release_cgroup(struct shared_meter *shared, struct shared_cgroup *cgroup)
{
	while (cgroup && --cgroup->holders == 0) {
		struct shared_cgroup *parent = cgroup->parent;

		map_remove(&shared->cgroups, &cgroup->inode, sizeof(cgroup->inode));
		free(cgroup);
		cgroup = parent;
	}
}

/* NULL when out of memory. */
static struct shared_cgroup *hold_cgroup(struct shared_meter *shared,
					 const struct cgroup_node *node)
{
	struct shared_cgroup *cgroup = map_get(&shared->cgroups, &node->inode, sizeof(node->inode));

	if (cgroup) {
		cgroup->holders++;
		return cgroup;
	}
	cgroup = calloc(1, sizeof(*cgroup) + meter_count_words(shared->meter) * sizeof(uint64_t));
	if (!cgroup)
		return NULL;
	cgroup->inode = node->inode;
	cgroup->depth = node->depth;
	cgroup->holders = 1;
	cgroup->branch.sum = cgroup->sum;
	if ((!node->parent || (cgroup->parent = hold_cgroup(shared, node->parent))) &&
	    map_put(&shared->cgroups, &cgroup->inode, sizeof(cgroup->inode), cgroup) == 0)
		return cgroup;
	release_cgroup(shared, cgroup);
	return NULL;
}

static int join_cgroup(struct cgroup_source *source, const struct cgroup_node *node)
{
	struct shared_cgroup *cgroup = hold_cgroup(source->shared, node);

	if (!cgroup)
		return -ENOMEM;
	if (cgroup->n_sources == 0) {
		const int row = meter_take_row(source->shared->meter);

		if (row < 0) {
			release_cgroup(source->shared, cgroup);
			return row;
		}
		cgroup->row = row;
	}
	cgroup->n_sources++;
	source->cgroup = cgroup;
	return 0;
}

static void close_source(struct source *source)
{
	struct cgroup_source *own = source_of(source);

	pthread_mutex_lock(&own->shared->lock);
	if (own->cgroup && --own->cgroup->n_sources == 0)
		meter_free_row(own->shared->meter, own->cgroup->row);
	release_cgroup(own->shared, own->cgroup);
	pthread_mutex_unlock(&own->shared->lock);
	shared_meter_release(own->shared);
	account_release(&own->bpf.account);
}

static int open_source(struct provider *provider, const struct source_spec *spec,
		       UNUSED struct availability *trouble, struct source **ret)
{
	struct cgroups_provider *own = provider_of(provider);
	struct bpf_source *made = bpf_source_new(&own->bpf, sizeof(struct cgroup_source));

	if (!made)
		return -ENOMEM;

	struct cgroup_source *source = source_of(&made->source);
	source->shared = shared_meter_hold(own->bpf.shared);
	pthread_mutex_lock(&source->shared->lock);

	const int r = join_cgroup(source, spec->cgroup);
	pthread_mutex_unlock(&source->shared->lock);
	if (r < 0) {
		source_close(&made->source);
		return r;
	}
	source->is_new = true;
	LIST_INSERT_HEAD(&own->changes, source, in_changes);
	*ret = &made->source;
	return 0;
}

static void stop_source(struct provider *provider, struct source *source)
{
	struct cgroup_source *own = source_of(source);

	own->closing = true;
	if (own->is_new)
		LIST_REMOVE(own, in_changes);
	else
		LIST_INSERT_HEAD(&provider_of(provider)->changes, own, in_changes);
}

static bool stays(const struct shared_cgroup *cgroup)
{
	return !LIST_EMPTY(&cgroup->branch.accounts);
}

/* Gives it the nearest ancestor that stays watched, and tells the kernel if that needs to know. */
static void place_branch(struct shared_meter *shared, struct shared_cgroup *cgroup)
{
	struct meter_branch *shown = meter_program(shared->meter)->branches;
	struct shared_cgroup *parent = cgroup->parent;
	struct meter_branch place = {.parent = METER_NO_ROW};
	const struct account *account;

	while (parent && !stays(parent))
		parent = parent->parent;
	cgroup->branch.parent = parent ? &parent->branch : NULL;
	if (!shown)
		return;
	if (parent)
		place = (struct meter_branch){parent->row, shown[parent->row].depth + 1,
					      shown[parent->row].selections};
	LIST_FOREACH (account, &cgroup->branch.accounts, link)
		place.selections |= account->ledger->selections;
	shown[cgroup->row] = place;
}

/* Goes from the root down, which leaves the list with children before their parents. */
static void arrange_branches(struct shared_meter *shared)
{
	struct branch *by_depth[BPF_DEEPEST_CGROUP + 1] = {0};

	for (struct branch *branch = STEAL(shared->branches), *next; branch; branch = next) {
		next = branch->next;
		branch->next = by_depth[cgroup_of(branch)->depth];
		by_depth[cgroup_of(branch)->depth] = branch;
	}
	for (size_t depth = 0; depth < ARRAY_SIZE(by_depth); depth++) {
		for (struct branch *branch = by_depth[depth], *next; branch; branch = next) {
			struct shared_cgroup *cgroup = cgroup_of(branch);

			next = branch->next;
			branch->next = shared->branches;
			shared->branches = branch;
			place_branch(shared, cgroup);
			if (!stays(cgroup)) {
				meter_unwatch(shared->meter, cgroup->inode);
			} else if (!branch->row) {
				branch->row = meter_row(shared->meter, cgroup->row);
				meter_watch(shared->meter, cgroup->inode, cgroup->row);
			}
		}
	}
}

/* The reading tells every CPU of the change, and gives what leaves to its ancestors. */
static void put_in_force(struct shared_meter *shared)
{
	arrange_branches(shared);
	shared_meter_read(shared, UINT64_MAX);
	for (struct branch **link = &shared->branches; *link;) {
		struct branch *branch = *link;

		if (stays(cgroup_of(branch))) {
			link = &branch->next;
		} else {
			*link = branch->next;
			branch->row = NULL;
		}
	}
}

static void add_account(struct cgroups_provider *own, struct cgroup_source *source)
{
	struct branch *branch = &source->cgroup->branch;

	if (!branch->row && LIST_EMPTY(&branch->accounts)) {
		branch->next = source->shared->branches;
		source->shared->branches = branch;
	}
	LIST_INSERT_HEAD(&branch->accounts, &source->bpf.account, link);
	LIST_INSERT_HEAD(&own->in_force, source, in_force);
}

static void remove_account(struct cgroup_source *source)
{
	LIST_REMOVE(&source->bpf.account, link);
	LIST_REMOVE(source, in_force);
}

static void settle(struct provider *provider)
{
	struct cgroups_provider *own = provider_of(provider);
	struct cgroup_source *source;

	bpf_provider_settle(&own->bpf);
	CPUSET_FOREACH (cpu, &own->bpf.ledger.cpus)
		cpuset_add(&own->bpf.shared->cgroup_cpus, cpu);
	if (LIST_EMPTY(&own->changes))
		return;
	LIST_FOREACH (source, &own->changes, in_changes) {
		if (source->is_new)
			add_account(own, source);
		else
			remove_account(source);
	}
	put_in_force(own->bpf.shared);
	/* A cgroup that another group watches already has counts from before. */
	LIST_FOREACH (source, &own->changes, in_changes) {
		account_clear(&source->bpf.account);
		source->is_new = false;
	}
	LIST_INIT(&own->changes);
}

static void retire(struct provider *provider)
{
	struct cgroups_provider *own = provider_of(provider);

	if (LIST_EMPTY(&own->in_force))
		return;
	while (!LIST_EMPTY(&own->in_force))
		remove_account(LIST_FIRST(&own->in_force));
	put_in_force(own->bpf.shared);
}

static void read_all(struct provider *provider, uint64_t as_of)
{
	struct cgroups_provider *own = provider_of(provider);
	struct cgroup_source *source;

	if (LIST_EMPTY(&own->in_force))
		return;
	shared_meter_read(own->bpf.shared, as_of);
	LIST_FOREACH (source, &own->in_force, in_force) {
		if (source->closing)
			account_close(&source->bpf.account, own->bpf.shared->read_at);
		bpf_source_credit(&own->bpf, &source->bpf);
	}
}

static const struct provider_ops ops = {
	.open = open_source,
	.stop = stop_source,
	.settle = settle,
	.read_all = read_all,
	.retire = retire,
	.close = close_source,
};

void bpf_cgroups_free(struct provider *provider)
{
	bpf_provider_release(&provider_of(provider)->bpf);
	free(provider_of(provider));
}

int bpf_cgroups_new(const struct group_context *context, const struct cgroup_mount *mount,
		    struct provider **ret, enum reason *reason, struct error *error)
{
	struct statfs filesystem;

	*reason = REASON_UNSUPPORTED;
	if (statfs(mount->point, &filesystem) < 0 ||
	    (filesystem.f_type != CGROUP2_SUPER_MAGIC && filesystem.f_type != CGROUP_SUPER_MAGIC))
		return error_set(error, -EOPNOTSUPP, "the cgroup tree is not the running kernel's");

	struct cgroups_provider *own = calloc(1, sizeof(*own));
	if (!own)
		return error_no_memory(error);

	const int r = bpf_provider_init(&own->bpf, &ops, context, reason, error);
	if (r < 0)
		bpf_cgroups_free(&own->bpf.provider);
	else
		*ret = &own->bpf.provider;
	return r;
}
