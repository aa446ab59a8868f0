#include "daemon/collect/inventory.h"

#include <string.h>

#include "lib/host/pmu.h"
#include "lib/host/topology.h"

static const struct family_spec host_info = {
	.name = "pmcd_host",
	.help = "The machine's CPU model.",
	.type = FAMILY_INFO,
	.steady = true,
};
static const struct family_spec pmu_info = {
	.name = "pmcd_pmu",
	.help = "A PMU that the kernel offers.",
	.type = FAMILY_INFO,
	.steady = true,
};
static const struct family_spec cpu_info = {
	.name = "pmcd_cpu",
	.help = "Where an online CPU sits.",
	.type = FAMILY_INFO,
	.steady = true,
};

struct held {
	struct series **series;
	size_t count;
	size_t capacity;
};

struct inventory {
	struct kernel *kernel;
	struct store *store;
	struct online_watch watch;
	struct held machine;
	struct held cpus; /* by number; NULL for an offline one */
	bool incomplete;
};

struct inventory *inventory_new(struct kernel *kernel, struct store *store)
{
	struct inventory *inventory = calloc(1, sizeof(*inventory));

	if (!inventory)
		return NULL;
	inventory->kernel = kernel;
	inventory->store = store;
	online_watch_init(&inventory->watch, kernel);
	return inventory;
}

static void held_release(struct held *held)
{
	for (size_t i = 0; i < held->count; i++)
		series_release(held->series[i]);
	free(held->series);
}

void inventory_free(struct inventory *inventory)
{
	online_watch_release(&inventory->watch);
	held_release(&inventory->machine);
	held_release(&inventory->cpus);
	free(inventory);
}

static int show(struct inventory *inventory, struct held *held, size_t index,
		const struct family_spec *family, struct buffer *labels)
{
	if (!buffer_text(labels) || ARRAY_RESERVE(held->series, held->capacity, index + 1) < 0)
		return -ENOMEM;
	while (held->count <= index)
		held->series[held->count++] = NULL;
	held->series[index] = series_hold(inventory->store, family, labels->data);
	if (!held->series[index])
		return -ENOMEM;
	series_set(held->series[index], 1);
	return 0;
}

static void add_pmu_labels(struct buffer *labels, const struct host *host, const struct pmu *pmu)
{
	const struct cpu_counters *counters = &host->cpu.counters;

	labels_add(labels, "pmu", pmu->name);
	labels_add(labels, "core", pmu->core ? "true" : "false");
	/* CPUID speaks for the core that it ran on, so a hybrid CPU's figures are left out. */
	if (!pmu->core || host->hybrid || counters->general == 0)
		return;
	labels_add_number(labels, "general_counters", counters->general);
	labels_add_number(labels, "fixed_counters", counters->fixed);
}

static int describe_machine(struct inventory *inventory, const struct host *host)
{
	CLEANUP(buffer_release) struct buffer labels = {0};
	CLEANUP(held_release) struct held before = inventory->machine;
	struct held *held = &inventory->machine;

	*held = (struct held){0};
	labels_add(&labels, "vendor", host->cpu.vendor_name);
	labels_add(&labels, "model", host->cpu.name);
	labels_add(&labels, "hypervisor", host->cpu.hypervisor[0] ? host->cpu.hypervisor : "none");
	labels_add(&labels, "smt", host->smt ? "true" : "false");

	int r = show(inventory, held, 0, &host_info, &labels);
	for (size_t i = 0; i < host->n_pmus && r == 0; i++) {
		buffer_clear(&labels);
		add_pmu_labels(&labels, host, &host->pmus[i]);
		r = show(inventory, held, held->count, &pmu_info, &labels);
	}
	return r;
}

static void add_id(struct buffer *labels, const char *name, long id)
{
	if (id < 0)
		labels_add(labels, name, "");
	else
		labels_add_number(labels, name, id);
}

static int find_core_pmu(const struct host *host, int cpu, const char **ret)
{
	*ret = "";
	for (size_t i = 0; i < host->n_pmus; i++) {
		struct cpuset cpus;

		if (!host->pmus[i].core)
			continue;

		const int r =
			host->hybrid ? pmu_read_cpus(host->kernel, host->pmus[i].name, &cpus) : 0;
		if (r < 0 && r != -ENOENT)
			return r;
		if (!host->hybrid || (r == 0 && cpuset_has(&cpus, cpu)))
			*ret = host->pmus[i].name;
	}
	return 0;
}

static int describe_cpu(struct inventory *inventory, const struct host *host, int cpu,
			bool isolated)
{
	CLEANUP(buffer_release) struct buffer labels = {0};
	struct cpu_position position;
	const char *pmu;
	const int r = topology_position(inventory->kernel, cpu, &position)
			      ?: find_core_pmu(host, cpu, &pmu);

	if (r != 0)
		return r;
	labels_add_number(&labels, "cpu", cpu);
	add_id(&labels, "core", position.core);
	add_id(&labels, "l3", position.l3);
	add_id(&labels, "socket", position.socket);
	add_id(&labels, "node", position.node);
	labels_add(&labels, "pmu", pmu);
	labels_add(&labels, "isolated", isolated ? "true" : "false");
	return show(inventory, &inventory->cpus, (size_t)cpu, &cpu_info, &labels);
}

static int describe_cpus(struct inventory *inventory, const struct host *host)
{
	struct held *held = &inventory->cpus;
	const struct cpuset online = inventory->watch.cpus;
	struct cpuset isolated;
	int r = topology_isolated(inventory->kernel, &isolated);

	if (r != 0)
		return r;
	for (size_t cpu = 0; cpu < held->count; cpu++)
		if (!cpuset_has(&online, (int)cpu))
			series_release(STEAL(held->series[cpu]));
	CPUSET_FOREACH (cpu, &online)
		if (r == 0 && ((size_t)cpu >= held->count || !held->series[cpu]))
			r = describe_cpu(inventory, host, cpu, cpuset_has(&isolated, cpu));
	return r;
}

void inventory_describe(struct inventory *inventory, const struct host *host)
{
	inventory->incomplete =
		describe_machine(inventory, host) < 0 || describe_cpus(inventory, host) < 0;
}

const struct cpuset *inventory_online(const struct inventory *inventory)
{
	return &inventory->watch.cpus;
}

bool inventory_follow_hotplug(struct inventory *inventory, const struct host *host, bool suspected)
{
	const bool changed =
		suspected && online_watch_changed(&inventory->watch, inventory->kernel);

	if (changed || inventory->incomplete)
		inventory_describe(inventory, host);
	return changed;
}
