#pragma once

#include "lib/events/finding.h"

/* What the sources said of a spelling: a finding for each PMU that it concerns. */
struct answer {
	enum event_class class;
	struct answer_part {
		const char *kind;
		const struct pmu *pmu; /* NULL for software, and for a PMU that the host lacks */
		struct finding finding;
	} * parts;
	size_t n_parts;
	const struct pmu **units; /* of a PMU that is not a core's */
	size_t n_units;
	bool pmu_named;
};

/* Asks the sources in order. The findings are not yet finished. Fails as catalog_resolve(). */
int search(const struct lookup *lookup, struct arena *scratch, struct answer *ret);

/* Tries every source in turn. */
name_finder find_anywhere;

/* Whether any source knew the name. A PMU that the host lacks counts as known, with its reason. */
bool answer_known(const struct answer *answer);

/* `uncore_imc` and `imc` mean every uncore_imc_N, and `armv8_pmuv3` every armv8_pmuv3_N. */
bool pmu_matches(const struct pmu *pmu, const char *wanted);
