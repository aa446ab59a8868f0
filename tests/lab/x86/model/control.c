/* The guest's requests, and the ledger: how much was counted under each setting of the registers.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "tests/lab/x86/model/model.h"
#include "tests/lab/x86/model/protocol.h"

enum {
	MAX_ENTRIES = 1024,
	LINE_SIZE = 128,
};

struct entry {
	unsigned cpu;
	struct counter counter;
	uint64_t count;
};

static struct entry entries[MAX_ENTRIES];
static size_t n_entries;
static char report[MAX_ENTRIES * LINE_SIZE];

static bool same_setting(const struct counter *a, const struct counter *b)
{
	return a->select == b->select && a->unit == b->unit && a->extra[0] == b->extra[0] &&
	       a->extra[1] == b->extra[1];
}

void ledger_add(const struct cpu *cpu, const struct counter *counter, uint64_t count)
{
	size_t i = 0;

	while (i < n_entries &&
	       (entries[i].cpu != cpu->index || !same_setting(&entries[i].counter, counter)))
		i++;
	if (i == MAX_ENTRIES)
		return;
	if (i == n_entries)
		entries[n_entries++] = (struct entry){cpu->index, *counter, 0};
	entries[i].count += count;
}

static void write_report(void)
{
	char *line = report;

	*line = '\0';
	for (const struct entry *entry = entries; entry < entries + n_entries; entry++)
		line += snprintf(line, LINE_SIZE,
				 "%u %s 0x%" PRIx64 " 0x%" PRIx64 " 0x%" PRIx64 " %" PRIu64 "\n",
				 entry->cpu, entry->counter.unit, entry->counter.select,
				 entry->counter.extra[0], entry->counter.extra[1], entry->count);
	n_entries = 0;
}

void control_answer(struct cpu *cpu, uint32_t request, uint32_t argument, struct cpuid *answer)
{
	const uint64_t *place = machine.family->find(cpu, argument);

	machine_advance();
	*answer = (struct cpuid){0};
	if (request == REQUEST_HOLD) {
		machine.held = argument;
	} else if (request == REQUEST_STALL) {
		machine.stalling = argument;
	} else if (request == REQUEST_LEDGER && argument <= sizeof(report) - sizeof(*answer)) {
		if (argument == 0)
			write_report();
		memcpy(answer, report + argument, sizeof(*answer));
	} else if (request == REQUEST_REGISTER && place) {
		answer->eax = (uint32_t)*place;
		answer->edx = (uint32_t)(*place >> 32);
	}
	machine_advance();
}
