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

int account_init(const struct ledger *ledger, struct account *account)
{
	size_t n_values = 0;

	for (size_t p = 0; p < ledger->n_parts; p++)
		n_values += ledger->parts[p]->n_members;

	/* In one piece, as a reading touches both for every target. */
	struct part_counts *counts =
		calloc(1, MAX(ledger->n_parts * sizeof(*counts) + n_values * sizeof(double), 1U));
	if (!counts)
		return -ENOMEM;

	double *values = (double *)(void *)(counts + ledger->n_parts);
	*account = (struct account){.ledger = ledger, .counts = counts};
	for (size_t p = 0; p < ledger->n_parts; p++) {
		counts[p].values = values;
		values += ledger->parts[p]->n_members;
	}
	return 0;
}

void account_release(struct account *account)
{
	free(account->counts);
	free(account->carries);
}

void account_clear(struct account *account)
{
	for (size_t p = 0; p < account->ledger->n_parts; p++) {
		account->counts[p] = (struct part_counts){.values = account->counts[p].values};
		part_counts_clear(&account->counts[p], account->ledger->parts[p]->n_members);
	}
	free(STEAL(account->carries));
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

static uint64_t *make_carry(struct account *account, int cpu, const struct meter_part *part)
{
	const struct ledger *ledger = account->ledger;

	if (!account->carries)
		account->carries = calloc(ledger->n_cpus * ledger->n_words, sizeof(uint64_t));
	return account->carries
		       ? account->carries + (size_t)cpu * ledger->n_words + part->first_word
		       : NULL;
}

static bool is_plausible(const struct meter_part *part, const uint64_t *words)
{
	for (size_t i = 0; i < part->n_members; i++)
		if (part->codes[i].endless_period &&
		    !scale_is_plausible(words[VALUES + i], words[RUNNING]))
			return false;
	return true;
}

/* `fresh` has the words of all parts. Without it, only what was held back is left to judge. */
static void judge(struct account *account, int cpu, size_t number, const uint64_t *fresh,
		  uint64_t now)
{
	const struct meter_part *part = account->ledger->parts[number];
	const size_t n_words = VALUES + part->n_members;
	struct part_counts *counts = &account->counts[number];
	uint64_t words[VALUES + PART_MAX_MEMBERS];

	if (fresh)
		memcpy(words, fresh + part->first_word, n_words * sizeof(uint64_t));
	else
		memset(words, 0, n_words * sizeof(uint64_t));

	const bool ran = words[ENABLED] > 0;
	if (account->carries)
		move_words(words, make_carry(account, cpu, part), n_words);
	if (part->has_clock)
		words[RUNNING] = scale_clock_time(words[ENABLED], words[RUNNING],
						  any_set(words + VALUES, part->n_members));

	const uint64_t waited = counts->waiting_since ? now - counts->waiting_since : 0;
	const enum verdict verdict =
		is_plausible(part, words)
			? scale_judge(words[ENABLED], words[RUNNING], waited, !fresh)
			: VERDICT_STARVED;
	uint64_t *carry = verdict == VERDICT_WAIT ? make_carry(account, cpu, part) : NULL;

	if (verdict == VERDICT_COMMIT) {
		commit(counts, words, part->n_members);
	} else if (carry) {
		add_words(carry, words, n_words);
		counts->waiting |= ran;
		counts->waiting_since = counts->waiting_since ?: now;
		counts->still_starved |= ran && words[RUNNING] == 0 && cpu == counts->starved_cpu;
	} else {
		counts->enabled += words[ENABLED];
		counts->starved = counts->still_starved = true;
		counts->starved_cpu = cpu;
	}
}

void account_add(struct account *account, int cpu, const uint64_t *words, uint64_t now)
{
	for (size_t p = 0; p < account->ledger->n_parts; p++)
		judge(account, cpu, p, words, now);
}

void account_close(struct account *account, uint64_t now)
{
	for (size_t cpu = 0; account->carries && cpu < account->ledger->n_cpus; cpu++)
		account_add(account, (int)cpu, NULL, now);
}

void branches_collect(struct branch *first, size_t n_words, int cpu, size_t offset, uint64_t now)
{
	for (struct branch *branch = first; branch; branch = branch->next) {
		uint64_t *row = branch->row + offset;
		struct account *account;

		if (any_set(row, n_words))
			move_words(branch->sum, row, n_words);
		else if (!branch->has_sum)
			continue;
		if (branch->parent) {
			add_words(branch->parent->sum, branch->sum, n_words);
			branch->parent->has_sum = true;
		}
		LIST_FOREACH (account, &branch->accounts, link)
			if (cpuset_has(&account->ledger->cpus, cpu))
				account_add(account, cpu, branch->sum, now);
		memset(branch->sum, 0, n_words * sizeof(uint64_t));
		branch->has_sum = false;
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
