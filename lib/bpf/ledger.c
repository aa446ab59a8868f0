#include "lib/bpf/ledger.h"

#include <math.h>
#include <string.h>

#include "lib/count/scale.h"

/* The words of one part. */
enum {
	ENABLED,
	RUNNING,
	VALUES,
};

void ledger_init(struct ledger *ledger, const struct meter_spec *spec)
{
	*ledger = (struct ledger){
		.parts = spec->parts,
		.n_parts = spec->n_parts,
		.n_cpus = spec->n_cpus,
	};
	for (size_t p = 0; p < spec->n_parts; p++)
		ledger->n_words += VALUES + spec->parts[p].n_members;
}

int account_init(const struct ledger *ledger, struct account *account)
{
	const size_t n_values = ledger->n_words - VALUES * ledger->n_parts;
	/* In one piece, as a reading touches all three for every cgroup. */
	uint64_t *sum = calloc(1, ledger->n_words * sizeof(uint64_t) + n_values * sizeof(double) +
					  ledger->n_parts * sizeof(struct part_counts));

	if (!sum)
		return -ENOMEM;

	double *values = (double *)(void *)(sum + ledger->n_words);
	*account = (struct account){.sum = sum, .counts = (void *)(values + n_values)};
	for (size_t p = 0; p < ledger->n_parts; p++) {
		account->counts[p].values = values;
		values += ledger->parts[p].n_members;
	}
	return 0;
}

void account_release(struct account *account)
{
	free(account->sum);
	free(account->carries);
}

static bool any_set(const uint64_t *words, size_t n)
{
	uint64_t bits = 0;

	for (size_t i = 0; i < n; i++)
		bits |= words[i];
	return bits != 0;
}

static void add_words(uint64_t *to, const uint64_t *from, size_t n)
{
	for (size_t i = 0; i < n; i++)
		to[i] += from[i];
}

static void move_words(uint64_t *to, uint64_t *from, size_t n)
{
	add_words(to, from, n);
	memset(from, 0, n * sizeof(*from));
}

static void commit(struct part_counts *counts, const uint64_t *words, size_t n_members)
{
	const double factor = scale_factor(words[ENABLED], words[RUNNING]);

	counts->enabled += words[ENABLED];
	counts->running += words[RUNNING];
	if (words[RUNNING] > 0)
		counts->waiting_since = 0;
	for (size_t i = 0; i < n_members; i++) {
		const double count = (double)(int64_t)words[VALUES + i];

		counts->values[i] += factor == 1 ? count : round(count * factor);
	}
}

static uint64_t *make_carry(const struct ledger *ledger, struct account *account, int cpu)
{
	if (!account->carries)
		account->carries = calloc(ledger->n_cpus * ledger->n_words, sizeof(uint64_t));
	return account->carries ? account->carries + (size_t)cpu * ledger->n_words : NULL;
}

static bool is_plausible(const struct meter_part *part, const uint64_t *words)
{
	for (size_t i = 0; i < part->n_members; i++)
		if (part->codes[i].endless_period &&
		    !scale_is_plausible(words[VALUES + i], words[RUNNING]))
			return false;
	return true;
}

/* Deals with the part that starts at word `first` of the account's sum. */
static void judge(const struct ledger *ledger, struct account *account, int cpu, size_t part,
		  size_t first)
{
	const size_t n_members = ledger->parts[part].n_members;
	struct part_counts *counts = &account->counts[part];
	uint64_t *words = account->sum + first;
	const bool ran = words[ENABLED] > 0;

	if (account->carries)
		move_words(words, make_carry(ledger, account, cpu) + first, VALUES + n_members);

	if (ledger->parts[part].has_clock)
		words[RUNNING] = scale_clock_time(words[ENABLED], words[RUNNING],
						  any_set(words + VALUES, n_members));

	const uint64_t waited = counts->waiting_since ? ledger->now - counts->waiting_since : 0;
	const enum verdict verdict =
		is_plausible(&ledger->parts[part], words)
			? scale_judge(words[ENABLED], words[RUNNING], waited, account->closing)
			: VERDICT_STARVED;
	uint64_t *carry = verdict == VERDICT_WAIT ? make_carry(ledger, account, cpu) : NULL;

	if (verdict == VERDICT_COMMIT) {
		commit(counts, words, n_members);
	} else if (carry) {
		add_words(carry + first, words, VALUES + n_members);
		counts->waiting |= ran;
		counts->waiting_since = counts->waiting_since ?: ledger->now;
		counts->still_starved |= ran && words[RUNNING] == 0 && cpu == counts->starved_cpu;
	} else {
		counts->enabled += words[ENABLED];
		counts->starved = counts->still_starved = true;
		counts->starved_cpu = cpu;
	}
}

void ledger_collect(const struct ledger *ledger, struct account *first, int cpu, size_t offset)
{
	const size_t n_words = ledger->n_words;

	for (struct account *account = first; account; account = account->next) {
		uint64_t *row = account->row + offset;

		if (any_set(row, n_words))
			move_words(account->sum, row, n_words);
		else if (!account->has_sum && !account->closing)
			continue;
		if (account->parent) {
			add_words(account->parent->sum, account->sum, n_words);
			account->parent->has_sum = true;
		}
		for (size_t p = 0, word = 0; p < ledger->n_parts; p++) {
			judge(ledger, account, cpu, p, word);
			word += VALUES + ledger->parts[p].n_members;
		}
		memset(account->sum, 0, n_words * sizeof(uint64_t));
		account->has_sum = false;
	}
}

bool part_counts_are_starved(struct part_counts *counts)
{
	if (counts->running > 0 && !counts->still_starved)
		counts->starved = false;
	return counts->starved;
}

void part_counts_clear(struct part_counts *counts, size_t n_members)
{
	memset(counts->values, 0, n_members * sizeof(double));
	counts->enabled = counts->running = 0;
	counts->waiting = counts->still_starved = false;
}
