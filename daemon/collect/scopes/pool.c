/* The pool scope: the threads of a process that have like names add to one target. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "daemon/collect/scopes/task-threads.h"
#include "lib/base/text.h"

/* "worker-12" is in "worker". A name that would be left empty stays whole. */
static size_t pool_name_length(const char *name)
{
	size_t length = strlen(name);

	while (length > 0 && isdigit((unsigned char)name[length - 1]))
		length--;
	while (length > 0 && strchr("-_#:/. ", name[length - 1]))
		length--;
	return length ?: strlen(name);
}

/* QEMU numbers its vCPU threads in the middle. For "CPU 3/KVM" this is "/KVM"; else NULL. */
static const char *vcpu_accelerator(const char *name)
{
	const char *number = text_after(name, "CPU ");
	const size_t digits = number ? strspn(number, "0123456789") : 0;

	return digits > 0 && number[digits] == '/' ? number + digits : NULL;
}

static int label_pool(const struct config_group *group, UNUSED pid_t pid, UNUSED pid_t tid,
		      const char *name, struct buffer *labels)
{
	char pool[TASK_NAME_SIZE] = "";

	for (size_t i = 0; i < group->n_thread_names; i++) {
		const struct config_thread_name *rule = &group->thread_names[i];
		const int r = regex_matches(rule->regex, name);

		if (r > 0)
			labels_add(labels, "pool", rule->as);
		if (r != 0)
			return MIN(r, 0);
	}

	const char *accelerator = vcpu_accelerator(name);
	if (accelerator)
		snprintf(pool, sizeof(pool), "CPU%s", accelerator);
	else
		memcpy(pool, name, pool_name_length(name));
	labels_add(labels, "pool", pool);
	return 0;
}

static int create(const struct group_context *context, void **state, enum reason *reason,
		  struct error *error)
{
	return task_scope_create(context, &each_thread, label_pool, state, reason, error);
}

static const struct scope_ops ops = TASK_SCOPE_OPS(create, task_scope_scan);

const struct scope scope_pool = {
	.name = "pool",
	.keys = SCOPE_KEY_MAX_TARGETS | SCOPE_KEY_THREAD_NAMES | SCOPE_KEY_MATCH |
		SCOPE_KEY_BACKEND,
	.place = PLACE_TASK,
	.targets = TARGETS_DISCOVERED,
	.sums = true,
	.ops = &ops,
};
