#include "daemon/collect/scopes/task-notes.h"

#include <fnmatch.h>
#include <string.h>

#include "daemon/collect/scopes/task-cgroups.h"
#include "lib/tasks/parse.h"

static bool cmdline_matches(const regex_t *regex, const struct life_note *note)
{
	char text[METER_TEXT_SIZE + 1];
	struct buffer bytes = {.data = text,
			       .length = MIN(note->cmdline_length, sizeof(note->cmdline))};
	const bool is_whole = bytes.length == note->cmdline_length;

	memcpy(text, note->cmdline, bytes.length);
	task_parse_cmdline(&bytes);
	text[bytes.length] = '\0';
	return bytes.length > 0 && regexec(regex, text, 0, NULL, is_whole ? 0 : REG_NOTEOL) == 0;
}

static bool cgroup_matches(const struct config_match *match, const struct life_note *note)
{
	char paths[METER_TEXT_SIZE + sizeof("/\n")] = "/";
	const size_t length = note->cgroup_length;

	if (length >= METER_TEXT_SIZE)
		return false;
	for (size_t used = 0, size; used < length; used += size) {
		size = strnlen(note->cgroup + used, length - used - 1) + 1;

		char *place = paths + length - used - size;
		*place = '/';
		memcpy(place + 1, note->cgroup + used, size - 1);
	}
	paths[MAX(length, 1U)] = '\n';
	return cgroups_match(match, paths);
}

/* What the cause of the new life did not change holds as it did before. */
static bool entry_selects(const struct config_match *match, const struct life_note *note, bool held)
{
	if ((match->pid && (__u32)match->pid != note->pid) ||
	    (match->pidfile && (!held || note->cause == LIFE_FORK)) ||
	    (match->comm && fnmatch(match->comm, note->name, 0) != 0))
		return false;
	if ((match->unit || match->cgroup) && (!held || note->cause == LIFE_MOVE) &&
	    !cgroup_matches(match, note))
		return false;
	return !match->cmdline_regex || (held && note->cause != LIFE_EXEC) ||
	       cmdline_matches(match->cmdline_regex, note);
}

const struct config_match *select_by_note(const struct config_group *group,
					  const struct life_note *note,
					  const struct config_match *earlier)
{
	for (const struct config_match *match = group->matches;
	     match < group->matches + group->n_matches; match++)
		if (entry_selects(match, note, match == earlier))
			return match;
	return NULL;
}
