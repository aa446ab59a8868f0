#include "daemon/collect/scopes/process-heirs.h"

#include <string.h>

#define LONGEST_RESTART_DELAY (300 * NSEC_PER_SEC)

static void follow_again(struct task_scope *scope, struct member *member)
{
	member->followed_in = 0;
	scope->follows_again = true;
}

static void leave_root(struct member *member)
{
	if (member->lineage.root)
		LIST_REMOVE(member, lineage.link);
	member->lineage.root = NULL;
	member->lineage.is_doubtful = false;
}

void heirs_leave(struct task_scope *scope, struct member *member)
{
	leave_root(member);
	member->lineage.bequeaths = false;
	for (struct member *heir; (heir = LIST_FIRST(&member->lineage.heirs));) {
		leave_root(heir);
		heir->lineage.is_stale = true;
		follow_again(scope, heir);
	}
}

enum inherit heirs_begin_attach(struct task_scope *scope, struct member *member)
{
	struct member_lineage *lineage = &member->lineage;

	heirs_leave(scope, member);
	lineage->is_stale = false;
	lineage->layout = process_table_find(scope->matcher.table, member->pid)->layout;
	lineage->opened_in = scope->n_scans;
	lineage->opened_from = task_ticks_now(scope->kernel);
	lineage->bequeaths = match_takes_children(member->match) && !lineage->has_strays &&
			     lineage->opened_from != 0 && lineage->layout != 0;
	return lineage->bequeaths ? INHERIT_FORKS : INHERIT_THREADS;
}

void heirs_end_attach(const struct task_scope *scope, struct member *member)
{
	member->lineage.opened_until = task_ticks_now(scope->kernel) ?: UINT64_MAX;
}

/* One that was opened in this scan came after every process that the scan knows. */
static bool may_have_bequeathed(const struct task_scope *scope, const struct member *root,
				const struct process *process)
{
	return root->lineage.bequeaths && root->lineage.layout == process->layout &&
	       root->lineage.opened_in != scope->n_scans &&
	       process->start >= root->lineage.opened_from;
}

/*
 * A fork keeps the addresses of the program and its stack, which an exec picks at random. So they
 * tell a true parent from one that took an orphan in. Of an orphan, only its kin is known.
 */
static struct member *find_root(const struct task_scope *scope, const struct process *process,
				bool *is_doubtful)
{
	const struct process *parent = process_table_find(scope->matcher.table, process->parent);
	struct member *root = task_scope_find(scope, process->parent);

	*is_doubtful = true;
	if (!process->forked || process->ended)
		return NULL;
	if (parent && parent->layout == process->layout) {
		*is_doubtful = root && root->lineage.is_doubtful;
		root = root && root->lineage.root ? root->lineage.root : root;
		if (!root || !may_have_bequeathed(scope, root, process))
			return NULL;
		*is_doubtful |= process->start <= root->lineage.opened_until;
		return root;
	}
	TAILQ_FOREACH (root, &scope->members, link)
		if (root->pid != process->pid && may_have_bequeathed(scope, root, process))
			return root;
	return NULL;
}

/* All that are of one kin open their sources anew, which leaves none of them an heir. */
static void restart_kin(struct task_scope *scope, uint64_t layout, bool has_strays)
{
	struct member *member;

	TAILQ_FOREACH (member, &scope->members, link) {
		if (!member->lineage.bequeaths || member->lineage.layout != layout)
			continue;
		member->lineage.has_strays |= has_strays;
		member->lineage.is_stale = true;
		follow_again(scope, member);
	}
}

/* A restart can leave new children in doubt, so restarts that follow each other slow down. */
static void settle_doubt(struct task_scope *scope, uint64_t layout)
{
	const uint64_t now = scope->kernel->now(scope->kernel);

	if (now < scope->next_restart)
		return;
	if (now - scope->next_restart > LONGEST_RESTART_DELAY)
		scope->restart_delay = 0;
	scope->restart_delay =
		MIN(MAX(2 * scope->restart_delay, scope->group->interval), LONGEST_RESTART_DELAY);
	scope->next_restart = now + scope->restart_delay;
	restart_kin(scope, layout, false);
}

int heirs_place(struct task_scope *scope, struct member *member, struct scan *scan)
{
	const struct process *process = process_table_find(scope->matcher.table, member->pid);
	struct member_lineage *lineage = &member->lineage;

	if (lineage->root && !process->forked)
		leave_root(member);
	else if (lineage->is_doubtful)
		settle_doubt(scope, process->layout);
	if (lineage->root || lineage->is_stale || member->threads.count > 0)
		return 0;

	struct member *parent = task_scope_find(scope, process->parent);
	const int r = parent && process->forked ? task_scope_follow(scope, parent, scan) : 0;
	bool is_doubtful;
	struct member *root = r == 0 ? find_root(scope, process, &is_doubtful) : NULL;

	if (root) {
		lineage->root = root;
		lineage->is_doubtful = is_doubtful;
		LIST_INSERT_HEAD(&root->lineage.heirs, member, lineage.link);
	}
	return r;
}

void heirs_check_stray(struct task_scope *scope, const struct process *process,
		       struct member *member)
{
	bool is_doubtful;

	if (member && member->threads.count > 0)
		return;

	const struct member *root = find_root(scope, process, &is_doubtful);
	if (root && (!member || strcmp(member_label(member), member_label(root)) != 0) &&
	    !task_scope_is_ending(scope, process))
		restart_kin(scope, process->layout, true);
}
