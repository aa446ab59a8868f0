#include "lib/events/sources/scheduler.h"

#include <strings.h>

#include "lib/count/scheduler-event.h"

/* clang-format off */
static const struct {
	char name[24];
	char description[80];
} events[] = {
	[SCHEDULER_WAIT] = {"runqueue-wait", "Time for which threads were ready to run, and had no CPU"},
	[SCHEDULER_THROTTLED] = {"throttled", "Time for which a cgroup's CPU quota held it back, summed over CPUs"},
	[SCHEDULER_PREEMPTED_BY_SELF] = {"preempted-by-self", "Times that a task lost its CPU to another of its cgroup"},
	[SCHEDULER_PREEMPTED_BY_NEIGHBOUR] = {"preempted-by-neighbour", "Times that a task lost its CPU to another cgroup that is selected"},
	[SCHEDULER_PREEMPTED_BY_SYSTEM] = {"preempted-by-system", "Times that a task lost its CPU to one outside all selected cgroups"},
	[SCHEDULER_PREEMPTED_OTHERS] = {"preempted-others", "Times that a task took the CPU from one outside its cgroup"},
};
/* clang-format on */

int find_scheduler_event(const struct lookup *lookup, struct finding *ret)
{
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		if (strcasecmp(events[i].name, lookup->spelling->name) != 0)
			continue;
		if (strcasecmp(events[i].name, lookup->spelling->text) != 0)
			return error_set(lookup->error, -EINVAL,
					 "%s comes from the scheduler, and takes no modifier",
					 events[i].name);
		ret->stem = events[i].name;
		ret->description = events[i].description;
		finding_add(ret, VIA_SCHEDULER, SCHEDULER_EVENT_TYPE, i);
		return i <= SCHEDULER_THROTTLED ? finding_scale(lookup, ret, 1, "ns") : 0;
	}
	return 0;
}

int list_scheduler_events(UNUSED struct catalog *catalog, catalog_visitor *visit, void *data,
			  UNUSED struct error *error)
{
	int r = 0;

	for (size_t i = 0; i < ARRAY_SIZE(events) && r == 0; i++)
		r = visit(&(struct catalog_entry){.name = events[i].name,
						  .source = "scheduler",
						  .pmu = "software",
						  .description = events[i].description,
						  .class = EVENT_SOFTWARE},
			  data);
	return r;
}

int scheduler_event_is_known(UNUSED struct catalog *catalog, const struct spelling *spelling,
			     struct nearest *nearest)
{
	int r = 0;

	for (size_t i = 0; i < ARRAY_SIZE(events) && r == 0 && !spelling->pmu; i++)
		r = offer_name(events[i].name, nearest);
	return r;
}
