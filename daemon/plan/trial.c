/* Trial opens: the tables say what a CPU should count, and the kernel has the last word. */
#include <string.h>

#include "daemon/plan/draft.h"
#include "lib/count/diagnose.h"
#include "lib/count/scheduler-event.h"
#include "lib/host/pmu.h"
#include "lib/host/topology.h"

/* The first CPU on which the group would open this PMU, -1 if there is none now, or -ENOMEM. */
static int trial_cpu(const struct draft *draft, const struct route *route)
{
	const struct kernel *kernel = draft->planner->plan->host->kernel;
	const struct pmu *unit = route->n_units > 0 ? route->units[0] : NULL;
	struct cpuset cpus;
	struct cpuset own;
	const int listed = pmu_read_cpus(kernel, unit ? unit->name : route->pmu, &own);

	if (listed == 0 && unit && unit->has_cpumask)
		return cpuset_next(&own, -1);

	const int r = topology_select(kernel, draft->config->cpus, &cpus);
	if (r == -ENOMEM || listed == -ENOMEM)
		return -ENOMEM;
	if (r < 0)
		return -1;
	if (listed == 0)
		cpuset_intersect(&cpus, &own);
	return cpuset_next(&cpus, -1);
}

/* The answer for a group and a PMU is kept, since 4,096 events would each read sysfs. */
static int trial_place(struct draft *draft, const struct route *route, struct counter_place *ret)
{
	if (plan_follows_tasks(draft->config)) {
		*ret = (struct counter_place){.kind = PLACE_TASK};
		return 0;
	}
	if (!draft->trial_pmu || strcmp(draft->trial_pmu, route->pmu) != 0) {
		draft->trial_cpu = trial_cpu(draft, route);
		if (draft->trial_cpu == -ENOMEM)
			return -ENOMEM;
		draft->trial_pmu = route->pmu;
	}
	*ret = (struct counter_place){.kind = PLACE_CPU, .cpu = draft->trial_cpu};
	return 0;
}

/* Only a tracepoint's last close is slow, and each one kept takes a real counter's descriptor. */
static int keep_open(struct planner *planner, uint64_t tracepoint, int fd)
{
	struct plan *plan = planner->plan;

	if (map_get(&planner->kept_tracepoints, &tracepoint, sizeof(tracepoint))) {
		counter_close(plan->host->kernel, &fd, 1);
		return 0;
	}

	uint64_t *key = ARENA_NEW(&planner->scratch, uint64_t, 1);
	if (key)
		*key = tracepoint;
	if (!key || map_put(&planner->kept_tracepoints, key, sizeof(*key), key) < 0 ||
	    ARRAY_RESERVE(plan->trial_fds, planner->trial_capacity, plan->n_trial_fds + 1) < 0) {
		counter_close(plan->host->kernel, &fd, 1);
		return -ENOMEM;
	}
	plan->trial_fds[plan->n_trial_fds++] = fd;
	return 0;
}

/* A shortage says nothing about the event. The real open meets it, reports it and tries again. */
static bool is_passing(int code)
{
	return is_shortage(code) || code == -EBUSY || code == -EINTR;
}

int trial_group(struct draft *draft, const struct route *route, const struct event_code *codes,
		size_t n, struct counter_place *place)
{
	struct planner *planner = draft->planner;
	struct kernel *kernel = planner->plan->host->kernel;
	int fds[PART_MAX_MEMBERS];
	size_t refused;

	if (planner->options->untried || planner->plan->host->described ||
	    is_scheduler_event(codes))
		return 0;

	int r = trial_place(draft, route, place);
	if (r < 0 || place->cpu < 0)
		return r;
	r = counter_try(kernel, codes, n, place, fds, &refused);
	if (r == -ENOMEM)
		return r;
	if (r < 0)
		return is_passing(r) ? 0 : -r;
	if (n == 1 && codes[0].type == PERF_TYPE_TRACEPOINT)
		return keep_open(planner, codes[0].config, fds[0]);
	counter_close(kernel, fds, n);
	return 0;
}

int trial_run(struct draft *draft, const struct route *route, const struct event_code *codes,
	      size_t n)
{
	const struct planner *planner = draft->planner;
	struct kernel *kernel = planner->plan->host->kernel;
	struct event_code pinned[PART_MAX_MEMBERS];
	struct counter_place place;
	struct reading reading;
	int fds[PART_MAX_MEMBERS];
	size_t refused;

	if (planner->options->untried || planner->plan->host->described)
		return 1;
	memcpy(pinned, codes, n * sizeof(*codes));
	pinned[0].pinned = true;

	int r = trial_place(draft, route, &place);
	if (r == 0)
		r = place.cpu < 0 ? -ENODEV
				  : counter_open(kernel, pinned, n, &place, fds, &refused);
	if (r < 0)
		return r == -ENOMEM ? r : 1;
	r = counter_read(kernel, fds[0], n, &reading);
	counter_close(kernel, fds, n);
	return r != -ENODATA;
}

static int trial_encoding(struct draft *draft, const struct route *route,
			  const struct encoding *encoding, struct counter_place *place)
{
	struct event_code codes[2] = {encoding->code, encoding->code};

	if (encoding->companion) {
		codes[encoding->companion->leads ? 0 : 1] = encoding->companion->code;
	} else if (encoding->via == VIA_TRACEPOINT && !encoding->code.filter &&
		   draft->planner->options->trust_tracepoints) {
		codes[0].type = PERF_TYPE_SOFTWARE;
		codes[0].config = PERF_COUNT_SW_DUMMY;
	}
	return trial_group(draft, route, codes, encoding->companion ? 2 : 1, place);
}

/* Drivers that cannot count one mode alone say only EINVAL. Gives the errno to explain. */
static int find_cause(struct draft *draft, const struct route *route, int refused)
{
	struct encoding plain = route->encodings[0];
	struct counter_place place;

	if (refused != EINVAL || plain.companion ||
	    !(plain.code.exclude_user || plain.code.exclude_kernel))
		return refused;
	plain.code.exclude_user = plain.code.exclude_kernel = false;

	const int r = trial_encoding(draft, route, &plain, &place);
	return r < 0 ? r : r == 0 ? EOPNOTSUPP : refused;
}

/* A filter whose fields all exist is refused for its syntax, and so on every host. */
static int check_filter(struct draft *draft, const char *spelling, const struct route *route)
{
	struct encoding plain = route->encodings[0];
	struct counter_place place;

	plain.code.filter = NULL;

	const int r = trial_encoding(draft, route, &plain, &place);
	if (r != 0)
		return MIN(r, 0);
	return config_fail(draft->planner->error, &draft->config->origin,
			   "%s: the kernel refuses the filter \"%.200s\"; compare fields with "
			   "numbers or quoted text, as in fd == 1 && comm ~ \"post*\"",
			   spelling, route->encodings[0].code.filter);
}

static bool is_core_route(const struct route *route, const struct encoding *encoding)
{
	return route->n_units == 0 && encoding->via != VIA_SOFTWARE &&
	       encoding->via != VIA_SCHEDULER && encoding->via != VIA_TRACEPOINT;
}

/* NULL when out of memory. */
static const struct encoding *without_guests(struct arena *arena, const struct encoding *encoding)
{
	struct encoding *copy = arena_copy(arena, encoding, 1, sizeof(*encoding));

	if (!copy)
		return NULL;
	copy->code.exclude_guest = true;
	if (encoding->companion && !(copy->companion = without_guests(arena, encoding->companion)))
		return NULL;
	return copy;
}

static int warn_of_guests(struct draft *draft)
{
	struct planner *planner = draft->planner;

	if (planner->warned_of_guests)
		return 0;
	planner->warned_of_guests = true;
	return planner_warn(planner, &draft->config->origin,
			    "this kernel counts hardware events only without the work of virtual "
			    "machines, so that is left out; `exclude_guest: true` says so");
}

/* Apple's PMU, and one that KVM has handed to a guest, count only for the host. */
static int trial_for_guests(struct draft *draft, const struct route *route,
			    const struct encoding **encoding, struct counter_place *place)
{
	struct plan *plan = draft->planner->plan;
	const bool core = is_core_route(route, *encoding);
	const bool configured = core && plan->config->exclude_guest;
	const int refused =
		configured ? EOPNOTSUPP : trial_encoding(draft, route, *encoding, place);

	if (refused != EOPNOTSUPP || !core || (*encoding)->code.exclude_host)
		return refused;
	*encoding = without_guests(&plan->arena, *encoding);

	const int r = *encoding ? trial_encoding(draft, route, *encoding, place) : -ENOMEM;
	return r == 0 && !configured ? warn_of_guests(draft) : r;
}

int trial_route(struct draft *draft, const char *spelling, const struct route *route,
		const struct encoding **ret, struct route *refusal)
{
	struct plan *plan = draft->planner->plan;
	struct counter_place place = {0};
	struct error detail;
	int refused = 0;

	*ret = NULL;
	*refusal = *route;
	for (size_t i = 0; i < route->n_encodings; i++) {
		const struct encoding *encoding = &route->encodings[i];
		const int r = trial_for_guests(draft, route, &encoding, &place);

		if (r == 0)
			*ret = encoding;
		if (r <= 0)
			return r;
		if (refused == 0)
			refused = r;
	}
	if (refused > 0 && route->encodings[0].code.filter)
		refused = check_filter(draft, spelling, route) ?: refused;
	if (refused > 0)
		refused = find_cause(draft, route, refused);
	if (refused <= 0)
		return refused;
	refusal->reason = diagnose_open(plan->host->kernel, -refused, spelling, &place, &detail);
	refusal->detail = arena_strdup(&plan->arena, detail.text);
	return refusal->detail ? 0 : -ENOMEM;
}
