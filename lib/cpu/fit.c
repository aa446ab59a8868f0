/* Fitting is bipartite matching, twice: events to counters, and values to extra registers. */
#include "lib/cpu/fit.h"

#define N_GENERAL 64
#define N_FIXED 32
#define N_PLACES (N_GENERAL + N_FIXED)

/* A set of counters, or of registers (which use `general` alone). */
struct places {
	uint64_t general;
	uint32_t fixed;
};

struct matching {
	struct places allowed[N_PLACES + 1];
	size_t n_events;
	uint8_t holder[N_PLACES]; /* an event's number plus one, or 0 */
};

static bool has_place(const struct places *places, unsigned place)
{
	if (place < N_GENERAL)
		return places->general >> place & 1;
	return places->fixed >> (place - N_GENERAL) & 1;
}

/* Gives an event a place, moving others along an augmenting path no longer than N_PLACES. */
static bool assign(struct matching *matching, size_t event, bool visited[N_PLACES])
{
	for (unsigned place = 0; place < N_PLACES; place++) {
		if (visited[place] || !has_place(&matching->allowed[event], place))
			continue;
		visited[place] = true;

		const size_t holder = matching->holder[place];
		if (holder == 0 || assign(matching, holder - 1, visited)) {
			matching->holder[place] = (uint8_t)(event + 1);
			return true;
		}
	}
	return false;
}

static bool take_one_of(struct matching *matching, struct places allowed)
{
	bool visited[N_PLACES] = {false};

	matching->allowed[matching->n_events] = allowed;
	return assign(matching, matching->n_events++, visited);
}

/* The watchdog is one more event, after the last. */
static const struct counter_needs *nth(const struct pmu_capacity *capacity,
				       const struct counter_needs *needs, size_t n, size_t i)
{
	return i < n ? &needs[i] : &capacity->watchdog;
}

/* Each event that may use either kind of counter has only one fixed counter to choose. */
static bool half_is_enough(const struct pmu_capacity *capacity, const struct counter_needs *needs,
			   size_t n)
{
	uint32_t free_fixed = capacity->fixed;
	bool halved = false;
	int n_general = 0;

	for (size_t i = 0; i <= n; i++) {
		const struct counter_needs *event = nth(capacity, needs, n, i);

		halved |= event->halves_counters;
		n_general += (event->general || event->fixed) && !(event->fixed & free_fixed);
		free_fixed &= ~event->fixed;
	}
	return !halved || n_general <= __builtin_popcountll(capacity->general) / 2;
}

static bool counters_fit(const struct pmu_capacity *capacity, const struct counter_needs *needs,
			 size_t n)
{
	struct matching matching = {0};

	for (size_t i = 0; i <= n; i++) {
		const struct counter_needs *event = nth(capacity, needs, n, i);
		const struct places allowed = {event->general & capacity->general,
					       event->fixed & capacity->fixed};

		if ((event->general || event->fixed) && !take_one_of(&matching, allowed))
			return false;
		/* Other events may use any counter there, so any odd one is as good as the next. */
		if (capacity->paired && event->general == capacity->paired &&
		    !take_one_of(&matching, (struct places){.general = capacity->paired << 1}))
			return false;
	}
	return true;
}

/*
 * Whether event i can use the register of another event with its value, whichever that one gets.
 * This loses no assignment, as on every PMU two sets of registers are nested or disjoint.
 */
static bool shares_register(const struct pmu_capacity *capacity, const struct counter_needs *needs,
			    size_t n, size_t i)
{
	const struct counter_needs *event = nth(capacity, needs, n, i);

	for (size_t j = 0; j <= n; j++) {
		const struct counter_needs *other = nth(capacity, needs, n, j);

		if (other->registers && other->register_value == event->register_value &&
		    !(other->registers & ~event->registers) &&
		    (other->registers != event->registers || j < i))
			return true;
	}
	return false;
}

static bool registers_fit(const struct pmu_capacity *capacity, const struct counter_needs *needs,
			  size_t n)
{
	struct matching matching = {0};

	for (size_t i = 0; i <= n; i++) {
		const uint32_t registers = nth(capacity, needs, n, i)->registers;

		if (registers &&
		    (capacity->private_registers || !shares_register(capacity, needs, n, i)) &&
		    !take_one_of(&matching, (struct places){.general = registers}))
			return false;
	}
	return true;
}

bool fit_possible(const struct pmu_capacity *capacity, const struct counter_needs *needs, size_t n)
{
	return counters_fit(capacity, needs, n) && registers_fit(capacity, needs, n) &&
	       half_is_enough(capacity, needs, n);
}
