#pragma once

#include "lib/events/finding.h"

/* Reads the terms between the slashes of the spelling. `find` looks up a name among them. */
int find_terms(const struct lookup *lookup, const struct pmu *pmu, name_finder *find,
	       struct finding *ret);

/* Puts a source's own terms into a finding's encodings, or refuses it if the PMU cannot take them.
 */
int finding_set_terms(const struct lookup *lookup, const struct pmu *pmu, const char *text,
		      struct finding *finding);

/* The same for one term. Returns 1, 0 if the PMU lacks it, -ERANGE, or another error. */
int finding_set_field(const struct lookup *lookup, const struct pmu *pmu, const char *term,
		      uint64_t value, struct finding *finding);
