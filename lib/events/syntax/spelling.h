#pragma once

#include <string.h>

#include "lib/base/arena.h"
#include "lib/cpu/modifiers.h"

enum {
	SPELLING_MAX_LENGTH = 512,
	SPELLING_MAX_WORDS = 32,
};

/* A term between slashes, such as `umask=0x1` or `inv`. */
struct term {
	const char *name;
	const char *value; /* NULL for a bare one */
};

/* An event as it was written, taken apart: `name:qualifier:modifier` or `pmu/terms/modifiers`. */
struct spelling {
	const char *text;

	const char *name;      /* with its qualifiers: "L2_RQSTS:MISS"; NULL when a PMU is named */
	const char *qualifier; /* the part of the name after its first colon, or NULL */

	/* libpfm4's `skx::`, if it names this CPU. It is then no part of `name` or `text`. */
	const char *prefix;
	const char *prefix_pmu; /* the one PMU that the prefix stands for, or NULL */

	const char *pmu;
	struct term terms[SPELLING_MAX_WORDS];
	size_t n_terms;
	const char *label; /* name= */

	struct modifiers keys;      /* those from outside the text */
	struct modifiers modifiers; /* all of them */

	/* The modifiers that change what is counted, as written, for the stem. */
	struct {
		const char *text;
		uint32_t given;
	} changes[2 * SPELLING_MAX_WORDS];
	size_t n_changes;
};

/* What a spelling alone cannot tell. */
struct spelling_hints {
	const char *keys; /* as event_request.modifiers */
	bool no_pmu;      /* an event stands before the slash, whatever it looks like */
	/* Whether a word such as `E` or `C6` is a umask of the event: 1, 0 or -errno. May be NULL.
	 */
	int (*has_umask)(void *data, const char *event, const char *word);
	void *data;
};

/* Strings are in arena. Returns 0, -EINVAL, -ENOMEM or the failure of has_umask(). */
int spelling_parse(const char *text, const struct spelling_hints *hints, struct arena *arena,
		   struct spelling *ret, struct error *error);

static inline bool is_wildcard(const char *text)
{
	return strpbrk(text, "*?[");
}

/*
 * Writes the first `length` characters of a name as event files are searched for it: in lower case,
 * with dots between its words. `out` may be the name itself.
 */
void spelling_fold(const char *name, size_t length, char *out);

/* Splits "a=1,b" in place. Returns how many terms, or -EINVAL for an empty one or too many. */
int terms_split(char *text, struct term ret[SPELLING_MAX_WORDS]);

/* Reads `r01c4`. Returns 1, 0 if it is no raw code, or -ERANGE. */
int spelling_raw_code(const char *name, uint64_t *ret);

/*
 * The metric stem. `shared` is the stem that the name's aliases have in common, or NULL, and
 * `modifiers` are those that took effect. NULL when out of memory.
 */
const char *spelling_stem(const struct spelling *spelling, const char *shared,
			  const struct modifiers *modifiers, struct arena *arena);

/* Lower case, with each run of other characters as one `_`, trimmed. NULL when out of memory. */
char *stem_of(struct arena *arena, const char *text);
