#pragma once

#include "daemon/plan/draft.h"

/* Why a count could not be had, gathered over its variants. Start from {0}. */
struct failure {
	enum reason reason;
	const char *detail;
	struct unknown_name *unknown; /* the names that this host does not know, last first */
	bool some_known;
};

void absence_note(struct failure *failure, enum reason reason, const char *detail);

/* `alone`: the name is a whole variant, so if another CPU has it, the others are no typos. */
int absence_note_unknown(struct draft *draft, struct failure *failure,
			 const struct config_term *term, bool alone);

/* For a count that no core type has. Returns as plan_build(); a typo may be a config error. */
int absence_explain(struct draft *draft, struct draft_count *count, const struct failure *failure);

/* For a count that some core type lacks. Returns 0 or -ENOMEM. */
int absence_explain_core_type(struct draft *draft, struct draft_count *count);
