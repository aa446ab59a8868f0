#include "daemon/collect/executor.h"

#include "lib/base/macros.h"

static void deferred_submit(struct executor *executor, UNUSED enum worker_role role,
			    struct job *job)
{
	struct deferred_executor *deferred =
		CONTAINER_OF(executor, struct deferred_executor, executor);

	job->next = NULL;
	if (deferred->first)
		deferred->last->next = job;
	else
		deferred->first = job;
	deferred->last = job;
}

static void deferred_drain(struct executor *executor)
{
	struct deferred_executor *deferred =
		CONTAINER_OF(executor, struct deferred_executor, executor);

	while (deferred->first) {
		struct job *job = deferred->first;

		deferred->first = job->next;
		job->work(job);
		job->done(job);
	}
}

void deferred_executor_init(struct deferred_executor *deferred)
{
	*deferred = (struct deferred_executor){
		.executor = {.submit = deferred_submit, .drain = deferred_drain},
	};
}
