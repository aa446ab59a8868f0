#pragma once

#include "lib/base/error.h"
#include "lib/host/host.h"

enum finding_status {
	FINDING_OK,
	FINDING_SKIPPED,
	FINDING_WARNING, /* some things cannot be counted here, or protected */
	FINDING_PROBLEM, /* nothing can, or the numbers would be wrong */
};

struct finding {
	const char *check;
	enum finding_status status;
	const char *detail;
	const char *fix; /* NULL if there is nothing to do */
	struct finding *next;
};

/* What `pmcd probe` has found, in order. Start from {.host = host}. */
struct probe {
	const struct host *host;
	struct finding *first;
	struct finding *last;
	bool out_of_memory;
	struct arena arena;
};

/* `check` and `fix` are not copied. */
void probe_note(struct probe *probe, const char *check, enum finding_status status, const char *fix,
		const char *format, ...) PRINTF_LIKE(5, 6);

/* Notes a sentence of the form "cause; remedy", as the resolver and diagnose_open() give. */
void probe_note_refusal(struct probe *probe, const char *check, enum finding_status status,
			const char *sentence);

/* Looks at the CPU, the PMUs, the privileges, the limits and the file systems. */
void probe_host(struct probe *probe);

/* Counts work of a known amount on this thread, on each kind of core, and judges the counts. */
void probe_self_test(struct probe *probe);

/* Starts a front, as the daemon would, and notes each measure that does not take. */
void probe_front(struct probe *probe);

void probe_release(struct probe *probe);
