/* Prints the mean nanoseconds that a group read takes: of the reader's CPU, and of an idle one. */
#include <err.h>
#include <sched.h>
#include <stdio.h>

#include "lib/count/counter.h"
#include "lib/host/topology.h"

enum {
	READS = 200,
	PAUSE_USEC = 2000, /* lets the other CPU fall asleep */
};

static double time_reads(struct kernel *kernel, int cpu)
{
	const struct counter_place place = {.kind = PLACE_CPU, .cpu = cpu};
	const struct event_code code = {.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_PAGE_FAULTS};
	struct reading reading;
	uint64_t spent = 0;
	size_t refused;
	int fd;

	if (counter_open(kernel, &code, 1, &place, &fd, &refused) < 0)
		errx(EXIT_FAILURE, "cannot count on CPU %d", cpu);
	for (int i = 0; i < READS; i++) {
		usleep(PAUSE_USEC);

		const uint64_t began = kernel->now(kernel);
		if (counter_read(kernel, fd, 1, &reading) < 0)
			errx(EXIT_FAILURE, "cannot read CPU %d", cpu);
		spent += kernel->now(kernel) - began;
	}
	counter_close(kernel, &fd, 1);
	return (double)spent / READS;
}

int main(void)
{
	struct kernel kernel;
	struct cpuset online;
	cpu_set_t here;

	kernel_init_linux(&kernel, NULL, NULL);
	if (topology_online(&kernel, &online) < 0 || cpuset_count(&online) < 2)
		errx(EXIT_FAILURE, "two CPUs are needed");

	const int own = cpuset_next(&online, -1);
	CPU_ZERO(&here);
	CPU_SET((size_t)own, &here);
	if (sched_setaffinity(0, sizeof(here), &here) < 0)
		err(EXIT_FAILURE, "moving to CPU %d", own);
	printf("%.0f\n", time_reads(&kernel, own));
	printf("%.0f\n", time_reads(&kernel, cpuset_next(&online, own)));
	return EXIT_SUCCESS;
}
