#include "daemon/collect/scopes/process-inherit.h"

#include "daemon/collect/scopes/process-heirs.h"
#include "daemon/collect/scopes/task-gaps.h"
#include "daemon/collect/scopes/task-sources.h"

#define FIRST_PATIENCE (10 * NSEC_PER_SEC)

enum {
	ATTACH_ATTEMPTS = 3,
};

/* Opens a source for each thread of scope->listing. */
static int attach_listed(struct task_scope *scope, struct member *member, struct scan *scan,
			 enum inherit inherit)
{
	for (size_t i = 0; i < scope->listing.count; i++) {
		const pid_t tid = scope->listing.entries[i].id;
		struct task_stat stat;
		int r = task_read_stat(scope->kernel, member->pid, tid, &stat);

		if (r == 0)
			r = member_attach(scope, member, scan, tid, &stat, inherit);
		if (r < 0 && r != -ESRCH)
			return r;
	}
	return 0;
}

static uint64_t digest_threads(const struct task_list *threads)
{
	return hash_bytes(0, threads->entries, threads->count * sizeof(*threads->entries));
}

/* Leaves in member->unsure the threads that are not in scope->listing. */
static int find_latecomers(struct task_scope *scope, struct member *member)
{
	struct task_list *unsure = &member->unsure;
	const int r = task_list_threads(scope->kernel, member->pid, unsure);
	size_t kept = 0;

	member->threads_digest = digest_threads(unsure);
	for (size_t i = 0; r == 0 && i < unsure->count; i++)
		if (!task_list_has(&scope->listing, unsure->entries[i].id))
			unsure->entries[kept++] = unsure->entries[i];
	unsure->count = kept;
	if (kept == 0)
		task_list_release(unsure);
	return r;
}

/*
 * A thread that begins meanwhile has inherited a counter or not, depending on whether its maker
 * had one yet, and nothing tells which. To give it one could count it twice, so all start over.
 * If threads never stop coming, the last attempt stands for a while.
 */
static int attach(struct task_scope *scope, struct member *member, struct scan *scan)
{
	int r = 0;

	member_labels(scope, member);
	for (int attempt = 0; attempt < ATTACH_ATTEMPTS; attempt++) {
		member_detach_all(member, scan);

		const enum inherit inherit = heirs_begin_attach(scope, member);
		r = task_list_threads(scope->kernel, member->pid, &scope->listing)
			    ?: attach_listed(scope, member, scan, inherit);
		heirs_end_attach(scope, member);
		r = r ?: find_latecomers(scope, member);
		if (r < 0 || member->unsure.count == 0)
			break;
	}
	member->patience = member->unsure.count > 0 ? MAX(2 * member->patience, FIRST_PATIENCE) : 0;
	member->patient_until = scope->kernel->now(scope->kernel) + member->patience;
	/* Some of its threads must not pass for the process. */
	if (r < 0) {
		member_detach_all(member, scan);
		member->lineage.bequeaths = false;
	}
	return r;
}

/*
 * Starting over while threads still come would only make new latecomers. So it waits for a calm, or
 * until one has lived for long, and for twice as long each time. Returns 1, 0 or -errno.
 */
static int should_start_over(struct task_scope *scope, struct member *member)
{
	if (member->unsure.count == 0)
		return 0;

	const int r = task_list_threads(scope->kernel, member->pid, &scope->listing);
	const uint64_t before = member->threads_digest;
	size_t kept = 0;

	if (r < 0)
		return r;
	for (size_t i = 0; i < member->unsure.count; i++)
		if (task_list_has(&scope->listing, member->unsure.entries[i].id))
			member->unsure.entries[kept++] = member->unsure.entries[i];
	member->unsure.count = kept;
	member->threads_digest = digest_threads(&scope->listing);
	return kept > 0 && (member->threads_digest == before ||
			    scope->kernel->now(scope->kernel) >= member->patient_until);
}

static bool has_broken_source(const struct member *member, const struct scan *scan)
{
	size_t cursor = 0;

	for (const struct thread *thread; (thread = map_next(&member->threads, &cursor));)
		if (scan_should_reopen(scan, thread->source))
			return true;
	return false;
}

/* Finds out without reading procfs. Returns 0, or -EDQUOT if there is still no room. */
static int ask_for_room(struct task_scope *scope, const struct member *member, struct scan *scan)
{
	struct found_source *source = NULL;

	member_labels(scope, member);

	const struct source_spec spec = {
		.labels = buffer_text(&scope->labels),
		.place = {.kind = PLACE_TASK, .cpu = -1, .tid = member->pid},
	};
	const int r = spec.labels ? scan_open(scan, &spec, &source) : -ENOMEM;
	if (r == 0)
		scan_close(scan, source);
	return r == -ESRCH ? 0 : r;
}

static int give_sources(struct task_scope *scope, struct member *member, struct scan *scan)
{
	int r = member->dropped ? ask_for_room(scope, member, scan)
				: heirs_place(scope, member, scan);

	if (r < 0 || member->lineage.root)
		return r;
	/* An exec may end every counter. */
	if (member->threads.count == 0 || member->exec || member->renamed ||
	    member->lineage.is_stale || has_broken_source(member, scan))
		return attach(scope, member, scan);
	r = should_start_over(scope, member);
	return r > 0 ? attach(scope, member, scan) : r;
}

static int follow(struct task_scope *scope, struct member *member, struct scan *scan)
{
	const int r = give_sources(scope, member, scan);

	if (r == 0)
		gaps_check_heirs(scope, member, scan);
	return r;
}

static void forget(struct task_scope *scope, struct member *member, struct scan *scan)
{
	heirs_leave(scope, member);
	member_forget(scope, member, scan);
}

const struct task_method by_inheritance = {
	.follow = follow,
	.forget = forget,
	.judged = heirs_check_stray,
	.caveat =
		"a process that did not fork from one that is counted, or has made an exec since, "
		"is counted from when it is found",
};
