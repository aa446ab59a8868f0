#include "lib/tasks/table.h"

#include <string.h>

enum {
	KEPT_TEXT_LIMIT = 512,
};

/* Reads into table->text. */
typedef int fact_reader(struct process_table *table, const struct process *process);

/* The newest of each kernel is the one that is handed out. */
static struct process_table *tables;
static pthread_mutex_t tables_lock = PTHREAD_MUTEX_INITIALIZER; /* also over `holders` */

static struct process_table *hold_table(struct kernel *kernel, const struct process_table *unwanted)
{
	pthread_mutex_lock(&tables_lock);

	struct process_table *table = tables;
	while (table && table->kernel != kernel)
		table = table->next;
	if ((!table || table == unwanted) && (table = calloc(1, sizeof(*table)))) {
		table->kernel = kernel;
		table->watch.kernel = kernel;
		pthread_mutex_init(&table->lock, NULL);
		TAILQ_INIT(&table->by_version);
		table->next = tables;
		tables = table;
	}
	if (table)
		table->holders++;
	pthread_mutex_unlock(&tables_lock);
	return table;
}

struct process_table *process_table_hold(struct kernel *kernel)
{
	return hold_table(kernel, NULL);
}

void process_table_lock(struct process_table *table)
{
	pthread_mutex_lock(&table->lock);
}

void process_table_unlock(struct process_table *table)
{
	pthread_mutex_unlock(&table->lock);
}

/* It polls, as ThreadSanitizer does not follow a lock that is taken with a monotonic deadline. */
static bool lock_in_time(struct process_table *table)
{
	for (uint64_t waited = 0; pthread_mutex_trylock(&table->lock) != 0;
	     waited += NSEC_PER_MSEC) {
		if (waited >= table->kernel->read_timeout)
			return false;
		usleep(USEC_PER_MSEC);
	}
	return true;
}

int process_table_lock_or_replace(struct process_table **table)
{
	while (!lock_in_time(*table)) {
		struct process_table *other = hold_table((*table)->kernel, *table);

		if (!other)
			return -ENOMEM;
		process_table_release(*table);
		*table = other;
	}
	return 0;
}

/* Returns whether that was the last hold. */
static bool drop_hold(struct process_table *table)
{
	struct process_table **link = &tables;

	pthread_mutex_lock(&tables_lock);

	const bool last = --table->holders == 0;
	while (*link && *link != table)
		link = &(*link)->next;
	if (last)
		*link = table->next;
	pthread_mutex_unlock(&tables_lock);
	return last;
}

static void forget_facts(struct process *process)
{
	free(process->cmdline.text);
	free(process->cgroups.text);
	process->cmdline = process->cgroups = (struct process_fact){0};
}

void process_table_remove(struct process_table *table, struct process *process)
{
	map_remove(&table->by_pid, &process->pid, sizeof(process->pid));
	TAILQ_REMOVE(&table->by_version, process, by_version);
	forget_facts(process);
	free(process);
}

void process_table_release(struct process_table *table)
{
	size_t cursor = 0;

	if (!table || !drop_hold(table))
		return;
	pthread_mutex_destroy(&table->lock);
	for (struct process *process; (process = map_next(&table->by_pid, &cursor));)
		process_table_remove(table, process);
	map_release(&table->by_pid);
	task_watch_release(&table->watch);
	task_list_release(&table->listing);
	buffer_release(&table->text);
	buffer_release(&table->scratch);
	buffer_release(&table->pids);
	free(table);
}

struct process *process_table_find(const struct process_table *table, pid_t pid)
{
	return map_get(&table->by_pid, &pid, sizeof(pid));
}

struct process *process_table_changes(const struct process_table *table, uint64_t version)
{
	struct process *first = NULL;

	for (struct process *process = TAILQ_LAST(&table->by_version, process_queue);
	     process && process->version > version;
	     process = TAILQ_PREV(process, process_queue, by_version))
		first = process;
	return first;
}

static void mark_changed(struct process_table *table, struct process *process)
{
	process->version = ++table->version;
	TAILQ_REMOVE(&table->by_version, process, by_version);
	TAILQ_INSERT_TAIL(&table->by_version, process, by_version);
}

struct process *process_table_add(struct process_table *table, pid_t pid, bool young)
{
	struct process *process = calloc(1, sizeof(*process));

	if (!process)
		return NULL;
	process->pid = pid;
	process->ended = true;
	process->young_since = young ? table->round_time : 0;
	if (map_put(&table->by_pid, &process->pid, sizeof(process->pid), process) < 0) {
		free(process);
		return NULL;
	}
	TAILQ_INSERT_HEAD(&table->by_version, process, by_version);
	return process;
}

static int read_cmdline(struct process_table *table, const struct process *process)
{
	return task_read_cmdline(table->kernel, process->pid, process->live_tid, &table->text);
}

static int read_cgroups(struct process_table *table, const struct process *process)
{
	return task_read_cgroups(table->kernel, process->pid, process->live_tid, &table->scratch,
				 &table->text);
}

/* Leaves the text in table->text. Returns 1 if it differs from the last, 0, or -errno. */
static int read_fact(struct process_table *table, const struct process *process,
		     struct process_fact *fact, fact_reader *reader)
{
	struct buffer *text = &table->text;
	char *copy = NULL;

	if (text->failed)
		buffer_release(text);

	const int r = process->live_tid ? reader(table, process) : -ESRCH;
	if (r < 0 && r != -ESRCH)
		return r;
	if (r < 0)
		buffer_clear(text);
	if (!buffer_text(text))
		return -ENOMEM;

	/* A process shows nothing for a moment of its exec and of its exit. */
	const uint64_t digest = hash_bytes(0, text->data, text->length) | 1;
	if (digest == fact->digest || (text->length == 0 && fact->digest))
		return 0;
	if (text->length <= KEPT_TEXT_LIMIT && !(copy = strdup(text->data)))
		return -ENOMEM;
	free(fact->text);
	*fact = (struct process_fact){digest, copy};
	return 1;
}

static int get_fact(struct process_table *table, struct process *process, struct process_fact *fact,
		    fact_reader *reader, const char **ret)
{
	/* Only an examination may change a known fact, as it tells every group. */
	struct process_fact unkept = {0};
	const int r =
		fact->text ? 0 : read_fact(table, process, fact->digest ? &unkept : fact, reader);

	free(unkept.text);
	*ret = fact->text ?: table->text.data;
	return MIN(r, 0);
}

int process_cmdline(struct process_table *table, struct process *process, const char **ret)
{
	return get_fact(table, process, &process->cmdline, read_cmdline, ret);
}

int process_cgroups(struct process_table *table, struct process *process, const char **ret)
{
	return get_fact(table, process, &process->cgroups, read_cgroups, ret);
}

static int renew_fact(struct process_table *table, struct process *process,
		      struct process_fact *fact, fact_reader *reader)
{
	const int r = fact->digest ? read_fact(table, process, fact, reader) : 0;

	if (r > 0)
		mark_changed(table, process);
	return MIN(r, 0);
}

static int find_live_thread(const struct kernel *kernel, struct process *process,
			    const struct task_stat *leader)
{
	CLEANUP(task_list_release) struct task_list threads = {0};

	process->live_tid = leader->exiting ? 0 : process->pid;
	if (!leader->exiting || leader->n_threads <= 1)
		return 0;

	int r = task_list_threads(kernel, process->pid, &threads);
	for (size_t i = 0; i < threads.count && !process->live_tid && (r == 0 || r == -ESRCH);
	     i++) {
		struct task_stat thread;

		r = task_read_stat(kernel, process->pid, threads.entries[i].id, &thread);
		if (r == 0 && !thread.exiting)
			process->live_tid = threads.entries[i].id;
	}
	return r == -ESRCH ? 0 : r;
}

static void take_stat(struct process_table *table, struct process *process,
		      const struct task_stat *stat)
{
	const bool ended = stat->ended && stat->n_threads <= 1;
	const bool reused = process->version && stat->start != process->start;
	const bool exec = process->image && stat->image && stat->image != process->image;

	if (reused)
		forget_facts(process);
	if (reused || exec) {
		process->execs++;
		process->young_since = table->round_time;
	}
	if (reused || ended != process->ended || strcmp(stat->name, process->name) != 0)
		mark_changed(table, process);
	process->ended = ended;
	process->start = stat->start;
	process->image = stat->image ?: process->image;
	process->layout = stat->layout ?: process->layout;
	process->leader_time = stat->cpu_time;
	process->children_time = stat->children_time;
	process->parent = stat->parent;
	process->forked = stat->forked;
	process->n_threads = stat->n_threads;
	memcpy(process->name, stat->name, sizeof(process->name));
}

/*
 * A fork comes before its exec, its move to a cgroup and its new title, so the wait starts at
 * nothing and grows with age. The scatter keeps those that began together from staying in step.
 */
void process_table_schedule(const struct process_table *table, struct process *process)
{
	const uint64_t age = table->round_time - process->young_since;
	const uint64_t wait = process->young_since ? MIN(age, table->rotation) : table->rotation;
	const uint64_t scatter = hash_bytes(table->round, &process->pid, sizeof(process->pid));

	process->due = table->round_time + wait - scatter % (wait / 2 + 1);
}

/* One that is listed but unreadable stays, or it would be new in every round. */
static void lose_sight(struct process_table *table, struct process *process)
{
	if (table->discovered != table->round || !task_list_has(&table->listing, process->pid)) {
		process_table_remove(table, process);
		return;
	}
	if (!process->ended)
		process->young_since = table->round_time;
	process->ended = true;
	process->examined = table->round;
	process_table_schedule(table, process);
}

static int examine(struct process_table *table, struct process *process)
{
	struct task_stat stat;

	process->read_at = table->kernel->now(table->kernel);

	int r = task_read_stat(table->kernel, process->pid, process->pid, &stat);

	process->due = 0; /* until it has all been read */
	if (r == 0 && process->version && stat.start != process->start)
		r = task_check_process(table->kernel, process->pid);
	if (r == -ESRCH) {
		lose_sight(table, process);
		return 0;
	}
	if (r == 0)
		r = find_live_thread(table->kernel, process, &stat);
	if (r < 0)
		return r;
	take_stat(table, process, &stat);
	r = renew_fact(table, process, &process->cmdline, read_cmdline);
	if (r == 0)
		r = renew_fact(table, process, &process->cgroups, read_cgroups);
	if (r < 0)
		return r;
	process->examined = table->round;
	process_table_schedule(table, process);
	return 0;
}

int process_table_examine(struct process_table *table, pid_t pid)
{
	struct process *process = process_table_find(table, pid);

	if (process)
		return process->examined == table->round ? 0 : examine(table, process);

	const int r = task_check_process(table->kernel, pid);
	if (r < 0)
		return r == -ESRCH ? 0 : r;
	process = process_table_add(table, pid, true);
	return process ? examine(table, process) : -ENOMEM;
}
