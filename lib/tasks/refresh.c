/* Keeps the process table current, at a cost that follows what changes and not what exists. */
#include "lib/tasks/table.h"

enum {
	/* The rotation's pace, until that would take longer than LONGEST_ROTATION. */
	ROTATED_PER_SECOND = 32,
	/* Trying one id costs about as much as listing this many processes. */
	LISTED_PER_PROBE = 16,
};

#define LONGEST_ROTATION (30 * NSEC_PER_SEC)
#define LONGEST_SHARED_ROUND (100 * NSEC_PER_MSEC)

static void take_news(void *data, pid_t pid, enum task_news news)
{
	struct process_table *table = data;
	struct process *process = process_table_find(table, pid);

	/* Its id need not be among the newest: a restored process chooses its own. */
	if (!process && news == TASK_BEGAN && table->discovered)
		process_table_add(table, pid, true);
	if (!process)
		return;
	process->due = 0;
	process->young_since = table->round_time;
	process->execs += news == TASK_EXEC;
}

static int list_processes(struct process_table *table)
{
	const int r = task_list_processes(table->kernel, &table->listing);
	size_t cursor = 0;

	if (r < 0)
		return r;
	for (size_t i = 0; i < table->listing.count; i++) {
		const struct task_entry *entry = &table->listing.entries[i];
		struct process *process = process_table_find(table, entry->id);

		if (!process && !(process = process_table_add(table, entry->id, table->discovered)))
			return -ENOMEM;
		if (process->inode != entry->inode)
			process->due = 0;
		process->inode = entry->inode;
	}
	/* Every listed process is in the table now, so with equal counts none has left. */
	for (struct process *process; table->by_pid.count > table->listing.count &&
				      (process = map_next(&table->by_pid, &cursor));)
		if (!task_list_has(&table->listing, process->pid))
			process_table_remove(table, process);
	table->listed_at = table->round_time;
	return 0;
}

/*
 * Ids are given out in rising order, so when few are new, trying each is cheaper than a listing.
 * They are tried in two rounds, as a task has its id a moment before procfs shows it.
 */
static int discover_processes(struct process_table *table)
{
	const pid_t from = table->last_ids[1];
	const pid_t to = task_last_id(table->kernel);
	int r = 0;

	if (from == 0 || from > table->last_ids[0] || table->last_ids[0] > to ||
	    (size_t)(to - from) > table->by_pid.count / LISTED_PER_PROBE ||
	    table->round_time - table->listed_at >= table->rotation)
		r = list_processes(table);
	else
		for (pid_t id = from; id < to && r == 0; id++)
			r = process_table_examine(table, id + 1);
	if (r < 0)
		return r;
	table->last_ids[1] = table->last_ids[0];
	table->last_ids[0] = to;
	table->discovered = table->round;
	return 0;
}

/* The kernel reports a new name, but neither a new command line nor a new cgroup. */
static bool may_have_changed(const struct process_table *table, const struct process *process)
{
	return process->due == 0 || process->ended || process->examined < table->missed_news ||
	       process->cmdline.digest || process->cgroups.digest;
}

static int examine_due(struct process_table *table)
{
	size_t cursor = 0;
	int r = 0;

	for (struct process *process; r == 0 && (process = map_next(&table->by_pid, &cursor));) {
		if (process->due > table->round_time)
			continue;
		if (may_have_changed(table, process))
			r = process_table_examine(table, process->pid);
		else
			process_table_schedule(table, process);
	}
	return r;
}

int process_table_refresh(struct process_table *table, uint64_t interval, bool discover)
{
	const uint64_t now = table->kernel->now(table->kernel);
	const bool shared =
		table->round && now - table->round_time < MIN(interval / 10, LONGEST_SHARED_ROUND);
	int r = 0;

	if (shared && (!discover || table->discovered == table->round))
		return 0;
	if (!shared) {
		table->round++;
		table->round_time = now;
		if (!task_watch_poll(&table->watch, take_news, table))
			table->missed_news = table->round;
	}
	if (discover)
		r = discover_processes(table);
	table->rotation =
		MIN(LONGEST_ROTATION, table->by_pid.count * NSEC_PER_SEC / ROTATED_PER_SECOND);
	if (r == 0)
		r = examine_due(table);
	/* A round that took long is still fresh for the next group. */
	table->round_time = table->kernel->now(table->kernel);
	return r;
}
