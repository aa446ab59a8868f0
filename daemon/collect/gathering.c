#include "daemon/collect/gathering.h"

#include "daemon/log/log.h"
#include "lib/host/privilege.h"
#include "lib/host/topology.h"

size_t gathering_count_groups(const struct plan_group *group)
{
	size_t count = 0;

	for (size_t i = 0; i < group->n_parts && group->config->scope->place == PLACE_CPU; i++)
		count += MAX(group->parts[i].n_units, 1U);
	return count;
}

bool gathering_pays(const struct plan *plan)
{
	size_t n_reads = plan->meter.n_parts > 0;

	for (size_t i = 0; i < plan->n_groups; i++)
		n_reads += gathering_count_groups(&plan->groups[i]);
	return n_reads > 1;
}

struct gatherer *gathering_start(const struct plan *plan)
{
	CLEANUP(buffer_release) struct buffer verifier = {0};
	struct gatherer *gatherer = NULL;
	struct privilege privilege;
	struct cpuset online;
	struct error error;
	const unsigned n_cpus =
		topology_online(plan->host->kernel, &online) == 0 ? cpuset_span(&online) : 0;

	privilege_read(plan->host->kernel, &privilege);
	if (n_cpus < 2 || !(privilege.bpf || privilege.sys_admin))
		return NULL;
	if (gatherer_new(plan->host->kernel, n_cpus, &verifier, &gatherer, &error) == 0) {
		log_debug("BPF reads the groups of each CPU together");
		return gatherer;
	}
	log_debug("the groups of each CPU are read one by one: %s", error.text);
	log_debug_lines(buffer_text(&verifier));
	return NULL;
}
