#pragma once

/* Hands a code to the encoder of its family. */

#include "lib/cpu/encoder.h"

/*
 * Finishes a core encoding from any source, whose code and `via` are set: applies the query's
 * modifiers, checks the whole config against this CPU and scope, and sets the needs, keeping any
 * narrower counters that the source gave. VIA_GENERIC takes u, k and p only. VIA_FIXED becomes
 * VIA_ARCHITECTURAL when a modifier rules the fixed counter out.
 *
 * Returns 0; -EOPNOTSUPP if this CPU or kind of encoding cannot do it (REASON_UNSUPPORTED, with the
 * detail in `error`); or -EINVAL for what is always refused.
 */
int encoder_apply(const struct core_query *query, struct encoding *encoding, struct error *error);

/* Splits a raw core (or built-in uncore) code into this CPU's fields. Returns how many. */
size_t encoder_decode(const struct cpu_identity *cpu, enum event_class class,
		      const struct event_code *code, struct code_field ret[MAX_CODE_FIELDS]);
