/* The back end in which a BPF program shares out each CPU's counters: one source a cgroup. */
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>

#include "daemon/collect/scopes/cgroup-counters.h"
#include "daemon/log/log.h"
#include "lib/base/file.h"
#include "lib/count/bpf-ledger.h"
#include "lib/host/privilege.h"
#include "lib/host/topology.h"

enum {
	MOST_ROWS = 1 << 17,
	/* Leaves room for the levels above a mount that shows only a branch. */
	DEEPEST_WATCH = METER_MAX_LEVEL * 3 / 4,
};

/* A node's data. */
struct watch {
	struct account account;
	struct source *source;
	int row;
	SLIST_ENTRY(watch) link;
};

SLIST_HEAD(watches, watch);

struct bpf_backend {
	struct cgroup_view *view;
	struct meter *meter;
	struct meter_part parts[METER_MAX_EVENTS + 1];
	struct ledger ledger;

	/* The worker's, and the loop's in settle(). */
	struct shared_counters counters;
	bool changed;
	struct watches closing; /* dropped in this scan, and still to be read */
	struct watches spent;

	/* The loop's. */
	struct account *accounts;
	struct cpuset cpus;
	bool offered[METER_MAX_EVENTS];
	struct refusal lacking[METER_MAX_EVENTS];
	struct refusal unread; /* a CPU that gave nothing to this reading */
	bool has_new_rows;     /* they were filled unseen, so both halves may hold counts */
};

static int check_host(const struct cgroup_view *view, enum reason *reason, struct error *error)
{
	struct privilege privilege;
	struct statfs filesystem;

	*reason = REASON_UNSUPPORTED;
	if (statfs(view->mounts.perf.point, &filesystem) < 0 ||
	    (filesystem.f_type != CGROUP2_SUPER_MAGIC && filesystem.f_type != CGROUP_SUPER_MAGIC))
		return error_set(error, -EOPNOTSUPP, "the cgroup tree is not the running kernel's");

	privilege_read(view->context->kernel, &privilege);
	if (privilege.sys_admin || (privilege.bpf && privilege.perfmon))
		return 0;
	*reason = REASON_PERMISSION;
	return error_set(error, -EPERM, "it needs CAP_BPF and CAP_PERFMON; grant both");
}

/* Makes room for each CPU that may ever join the group. */
static int count_cpus(const struct scope_context *context, unsigned *ret, struct error *error)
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

static int start(struct bpf_backend *backend, enum reason *reason, struct error *error)
{
	const struct scope_context *context = backend->view->context;
	const struct plan_group *group = context->group;
	struct meter_spec spec = {
		.parts = backend->parts,
		.n_parts = MIN(group->n_parts, ARRAY_SIZE(backend->parts)),
		.version = backend->view->mounts.perf.version,
		/* A row is in use for one scan longer than its target. */
		.n_rows = 2 * MIN(MAX(group->config->max_targets, 1U), MOST_ROWS / 2U),
	};
	CLEANUP(buffer_release) struct buffer verifier = {0};
	struct cpuset cpus;

	for (size_t p = 0; p < spec.n_parts; p++)
		backend->parts[p] = (struct meter_part){
			.codes = group->parts[p].codes,
			.n_members = group->parts[p].n_members - group->parts[p].has_clock,
			.has_clock = group->parts[p].has_clock,
		};

	int r = count_cpus(context, &spec.n_cpus, error);
	if (r == 0)
		r = meter_new(&spec, &verifier, &backend->meter, error);
	if (r < 0) {
		log_debug_lines(buffer_text(&verifier));
		if (r == -EPERM)
			*reason = REASON_PERMISSION;
		else if (r == -E2BIG || is_shortage(r))
			*reason = REASON_LIMIT;
		return r;
	}
	ledger_init(&backend->ledger, &spec);
	if (shared_counters_init(&backend->counters, context, backend->meter, spec.n_cpus) < 0)
		return error_no_memory(error);
	r = topology_select(context->kernel, group->config->cpus, &cpus);
	if (r < 0)
		return error_set(error, r, "cannot read the online CPUs: %s", strerror(-r));
	r = shared_counters_follow(&backend->counters, &cpus, reason, error);
	/* A CPU that went offline just now is no reason to do without. */
	return r == -ENODEV ? 0 : r;
}

static void free_watches(struct bpf_backend *backend, struct watches *watches)
{
	while (!SLIST_EMPTY(watches)) {
		struct watch *watch = SLIST_FIRST(watches);

		SLIST_REMOVE_HEAD(watches, link);
		if (backend->meter)
			meter_free_row(backend->meter, watch->row);
		account_release(&watch->account);
		free(watch);
	}
}

static void bpf_destroy(void *state)
{
	struct bpf_backend *backend = state;

	shared_counters_release(&backend->counters);
	meter_free(STEAL(backend->meter));
	free_watches(backend, &backend->closing);
	free_watches(backend, &backend->spent);
	free(backend);
}

static int bpf_create(struct cgroup_view *view, void **state, enum reason *reason,
		      struct error *error)
{
	int r = check_host(view, reason, error);

	if (r < 0)
		return r;

	struct bpf_backend *backend = calloc(1, sizeof(*backend));
	if (!backend)
		return error_no_memory(error);
	backend->view = view;
	r = start(backend, reason, error);
	if (r < 0) {
		bpf_destroy(backend);
		return r;
	}
	*reason = REASON_NONE;
	*state = backend;
	return 0;
}

static int bpf_follow_cpus(void *state)
{
	struct bpf_backend *backend = state;
	struct cgroup_view *view = backend->view;
	enum reason reason;

	free_watches(backend, &backend->spent);
	/* A part that fails is absent until it opens, and the others go on. */
	shared_counters_follow(&backend->counters, &view->cpus, &reason, &view->trouble);
	return 0;
}

static int open_watch(struct bpf_backend *backend, struct scan *scan,
		      const struct cgroup_node *node, struct watch *watch)
{
	CLEANUP(cgroup_labels_release) struct cgroup_labels labels = {0};
	struct source_spec spec = {.external = true};
	int r = cgroup_labels_build(&labels, node->path, &spec);

	if (r == 0)
		r = scan_open(scan, &spec, &watch->source);
	if (r < 0)
		return r;
	watch->row = meter_watch(backend->meter, node->inode);
	if (watch->row < 0) {
		scan_close(scan, watch->source);
		return watch->row;
	}
	watch->account.row = meter_row(backend->meter, watch->row);
	return 0;
}

/* A cgroup that gets no row is absent, and what runs in it still counts in its ancestors. */
static int bpf_count(void *state, struct scan *scan, struct cgroup_node *node)
{
	struct bpf_backend *backend = state;

	if (node->data)
		return 0;
	if (node->depth > DEEPEST_WATCH)
		return -ENAMETOOLONG;

	CLEANUP(freep) struct watch *watch = calloc(1, sizeof(*watch));
	if (!watch || account_init(&backend->ledger, &watch->account) < 0)
		return -ENOMEM;

	const int r = open_watch(backend, scan, node, watch);
	if (r < 0) {
		account_release(&watch->account);
		return r;
	}
	node->data = STEAL(watch);
	backend->changed = true;
	return 0;
}

static void bpf_drop(void *state, struct scan *scan, struct cgroup_node *node)
{
	struct bpf_backend *backend = state;
	struct watch *watch = STEAL(node->data);

	if (scan) {
		meter_unwatch(backend->meter, node->inode);
		scan_close(scan, watch->source);
	}
	watch->account.closing = true;
	SLIST_INSERT_HEAD(&backend->closing, watch, link);
	backend->changed = true;
}

static struct account *nearest_account(const struct cgroup_node *node)
{
	while (node && !node->data)
		node = node->parent;
	return node ? &((struct watch *)node->data)->account : NULL;
}

static void publish_accounts(struct bpf_backend *backend)
{
	struct cgroup_node *node;

	backend->accounts = NULL;
	TAILQ_FOREACH (node, &backend->view->tree.nodes, link) {
		struct watch *watch = node->data;

		if (!watch)
			continue;
		watch->account.parent = nearest_account(node->parent);
		watch->account.next = backend->accounts;
		backend->accounts = &watch->account;
	}
	while (!SLIST_EMPTY(&backend->closing)) {
		struct watch *watch = SLIST_FIRST(&backend->closing);

		SLIST_REMOVE_HEAD(&backend->closing, link);
		SLIST_INSERT_HEAD(&backend->spent, watch, link);
	}
}

static void bpf_settle(void *state)
{
	struct bpf_backend *backend = state;

	backend->cpus = backend->counters.used;
	memcpy(backend->offered, backend->counters.offered, sizeof(backend->offered));
	memcpy(backend->lacking, backend->counters.lacking, sizeof(backend->lacking));
	if (!backend->changed)
		return;
	backend->changed = false;
	backend->has_new_rows = true;
	publish_accounts(backend);
	/* Or a new cgroup that is running now would be counted only from its next switch. */
	CPUSET_FOREACH (cpu, &backend->cpus)
		meter_refresh(backend->meter, cpu);
}

static void collect_cpu(struct bpf_backend *backend, int cpu)
{
	const int turned = meter_turn(backend->meter, cpu);

	/* What it holds comes with a later reading. Until then, a total would seem to stand still.
	 */
	if (turned < 0 && turned != -ENXIO)
		backend->unread = (struct refusal){.code = turned, .cpu = cpu};
	for (int half = 0; half < 2; half++)
		if (turned == half || turned == -ENXIO)
			ledger_collect(&backend->ledger, backend->accounts, cpu,
				       meter_offset(backend->meter, cpu, half));
}

static void credit_part(const struct bpf_backend *backend, struct watch *watch, size_t part)
{
	struct takings *takings = &watch->account.takings[part];
	/* It ran, but nothing was measured: zeros would say that it was idle. */
	const bool unknown = takings->running == 0 && (takings->waiting || takings->enabled > 0);
	const struct credit credit = {
		.enabled = takings->enabled,
		.running = takings->running,
		.values = unknown ? NULL : takings->values,
		.starved = takings_are_starved(takings),
		.refusal = backend->lacking[part].code ? backend->lacking[part] : backend->unread,
	};

	if (backend->offered[part])
		source_credit(watch->source, part, &credit);
	takings_clear(takings, backend->parts[part].n_members);
}

static void bpf_read(void *state)
{
	struct bpf_backend *backend = state;
	struct kernel *kernel = backend->view->context->kernel;

	if (!backend->accounts)
		return;
	backend->unread = (struct refusal){0};
	backend->ledger.now = kernel->now(kernel);
	CPUSET_FOREACH (cpu, &backend->cpus) {
		collect_cpu(backend, cpu);
		if (backend->has_new_rows)
			collect_cpu(backend, cpu);
	}
	backend->has_new_rows = false;
	for (struct account *account = backend->accounts; account; account = account->next)
		for (size_t part = 0; part < backend->ledger.n_parts; part++)
			credit_part(backend, CONTAINER_OF(account, struct watch, account), part);
}

const struct cgroup_backend_ops cgroup_backend_bpf = {
	.create = bpf_create,
	.follow_cpus = bpf_follow_cpus,
	.count = bpf_count,
	.drop = bpf_drop,
	.settle = bpf_settle,
	.read = bpf_read,
	.destroy = bpf_destroy,
};
