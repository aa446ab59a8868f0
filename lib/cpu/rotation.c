#include "lib/cpu/rotation.h"

#include "lib/base/macros.h"

enum {
	/* More than any PMU has counters. */
	MOST_RUNNING = 128,
	/* A task's turns are tried against at most this many of the CPU's. */
	MOST_PHASES = 16,
};

/* The events that are on the PMU. */
struct schedule {
	const struct pmu_capacity *capacity;
	struct counter_needs running[MOST_RUNNING];
	size_t n_running;
};

struct queue {
	struct contender *first;
	size_t length;
};

static bool admit(struct schedule *schedule, const struct contender *contender)
{
	size_t n = schedule->n_running;

	for (size_t i = 0; i < contender->n_needs; i++) {
		if (n == MOST_RUNNING)
			return false;
		if (contender->needs[i].general || contender->needs[i].fixed)
			schedule->running[n++] = contender->needs[i];
	}
	if (!fit_possible(schedule->capacity, schedule->running, n))
		return false;
	schedule->n_running = n;
	return true;
}

/* One turn: from its head, the queue is served until a group does not fit. True if all did. */
static bool serve(struct schedule *schedule, const struct queue *queue, size_t head, double weight)
{
	for (size_t i = 0; i < queue->length; i++) {
		struct contender *contender = &queue->first[(head + i) % queue->length];

		if (!admit(schedule, contender))
			return false;
		contender->coverage += weight;
	}
	return true;
}

/* Each turn starts one group further on. The turns together have this weight. */
static void rotate(const struct schedule *taken, const struct queue *queue, double weight)
{
	struct schedule schedule = *taken;

	if (serve(&schedule, queue, 0, 0)) {
		for (size_t i = 0; i < queue->length; i++)
			queue->first[i].coverage += weight;
		return;
	}
	for (size_t head = 0; head < queue->length; head++) {
		schedule.n_running = taken->n_running;
		serve(&schedule, queue, head, weight / (double)queue->length);
	}
}

void rotation_predict(const struct pmu_capacity *capacity, struct contender *contenders, size_t n)
{
	struct schedule pinned = {.capacity = capacity};
	struct queue queues[N_PRIORITIES] = {0};

	for (struct contender *contender = contenders; contender < contenders + n; contender++) {
		struct queue *queue = &queues[contender->priority];

		contender->coverage =
			contender->priority < PRIORITY_CPU && admit(&pinned, contender);
		if (queue->length++ == 0)
			queue->first = contender;
	}

	const struct queue *cpu = &queues[PRIORITY_CPU];
	const size_t n_phases = MIN(MAX(cpu->length, 1U), (size_t)MOST_PHASES);
	rotate(&pinned, cpu, 1);
	for (size_t phase = 0; phase < n_phases && queues[PRIORITY_TASK].length > 0; phase++) {
		struct schedule schedule = pinned;

		serve(&schedule, cpu, phase * cpu->length / n_phases, 0);
		rotate(&schedule, &queues[PRIORITY_TASK], 1 / (double)n_phases);
	}
}
