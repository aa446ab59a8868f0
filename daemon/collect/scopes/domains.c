/* The scopes core, l3, node and socket: the CPUs of each add to one target. */
#include <stdio.h>

#include "daemon/collect/scopes/cpu-sources.h"

struct labelling {
	const struct scope *scope;
	struct seating seating;
	struct cpuset selected; /* the first CPU of each domain in which the group has a CPU */
};

static void labelling_release(struct labelling *labelling)
{
	seating_release(&labelling->seating);
}

static bool label_domain(const void *data, int cpu, struct buffer *labels)
{
	const struct labelling *labelling = data;
	const enum cpu_domain domain = labelling->scope->domain;
	const struct seat *seat = seating_find(&labelling->seating, cpu);
	char name[24];

	if (!seat || seat->first[domain] < 0 ||
	    !cpuset_has(&labelling->selected, seat->first[domain]))
		return false;
	if (domain == DOMAIN_CORE)
		labels_add_number(labels, "socket", seat->position.socket);
	if (labelling->seating.lacks_ids[domain])
		snprintf(name, sizeof(name), "cpu%d", seat->first[domain]);
	else
		snprintf(name, sizeof(name), "%ld", seat_id(seat, domain));
	labels_add(labels, labelling->scope->name, name);
	return true;
}

static int keep_domains(struct cpu_sources *sources, struct scan *scan)
{
	CLEANUP(labelling_release)
	struct labelling labelling = {.scope = sources->context->group->config->scope};
	struct cpuset cpus;
	const int r = cpu_sources_select(sources, scan, &cpus)
			      ?: seating_read(&labelling.seating, sources->context->kernel,
					      &sources->online);

	if (r < 0 && !is_shortage(r))
		scan_report(scan, REASON_UNSUPPORTED,
			    "the layout of the CPUs cannot be read; mount sysfs, or correct "
			    "--path.sysfs");
	if (r < 0)
		return r;
	seating_firsts(&labelling.seating, labelling.scope->domain, &cpus, &labelling.selected);
	if (cpuset_count(&cpus) > 0 && cpuset_count(&labelling.selected) == 0)
		scan_report(scan, REASON_UNSUPPORTED,
			    "Linux shows no L3 cache for the group's CPUs; use scope socket");
	return cpu_sources_keep_all(sources, scan, &cpus,
				    &(struct cpu_labeller){label_domain, &labelling});
}

static int scan_domains(void *state, struct scan *scan)
{
	struct cpu_sources *sources = state;
	const struct cpuset before = sources->online;
	const int r = cpu_sources_begin(sources, scan);

	/* Linux lists a CPU as online a moment before it shows the CPU's caches. */
	sources->scan_again = !scan_is_first(scan) && !cpuset_equal(&before, &sources->online);
	return cpu_sources_finish(sources, scan, r ?: keep_domains(sources, scan));
}

static const struct scope_ops ops = {
	.create = cpu_sources_create,
	.needs_scan = cpu_sources_need_scan,
	.scan = scan_domains,
	.destroy = cpu_sources_destroy,
};

#define DOMAIN_SCOPE(scope_name, scope_domain)                                              \
	{                                                                                   \
		.name = (scope_name), .keys = SCOPE_KEY_CPUS | SCOPE_KEY_MAX_TARGETS,       \
		.place = PLACE_CPU, .targets = TARGETS_BY_DOMAIN, .domain = (scope_domain), \
		.sums = true, .ops = &ops,                                                  \
	}

const struct scope scope_core = DOMAIN_SCOPE("core", DOMAIN_CORE);
const struct scope scope_l3 = DOMAIN_SCOPE("l3", DOMAIN_L3);
const struct scope scope_node = DOMAIN_SCOPE("node", DOMAIN_NODE);
const struct scope scope_socket = DOMAIN_SCOPE("socket", DOMAIN_SOCKET);
