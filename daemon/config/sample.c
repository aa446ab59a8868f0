/* A group's `sample`. */

#include <linux/perf_event.h>
#include <string.h>

#include "daemon/config/loader.h"

enum {
	MIN_THRESHOLD = 3,
	DEFAULT_THRESHOLD = 32,
	MIN_PERIOD = 32,
	DEFAULT_LOAD_PERIOD = 10007,
	DEFAULT_BRANCH_PERIOD = 100003,
};

enum {
	KEY_KIND,
	KEY_PERIOD,
	KEY_MODE,
	KEY_THRESHOLD,
	KEY_FILTER,
	N_KEYS,
};

static const char *const keys[N_KEYS] = {
	[KEY_KIND] = "kind",           [KEY_PERIOD] = "period", [KEY_MODE] = "mode",
	[KEY_THRESHOLD] = "threshold", [KEY_FILTER] = "filter",
};

/* The kernel's names, and perf's shorter ones. */
#define FILTERS(X)                                     \
	X("any", PERF_SAMPLE_BRANCH_ANY)               \
	X("cond", PERF_SAMPLE_BRANCH_COND)             \
	X("any_call", PERF_SAMPLE_BRANCH_ANY_CALL)     \
	X("call", PERF_SAMPLE_BRANCH_CALL)             \
	X("ind_call", PERF_SAMPLE_BRANCH_IND_CALL)     \
	X("any_return", PERF_SAMPLE_BRANCH_ANY_RETURN) \
	X("any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN)    \
	X("ind_jump", PERF_SAMPLE_BRANCH_IND_JUMP)     \
	X("ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP)
#define NAME_OF(name, bit) name,
#define BIT_OF(name, bit) bit,

/* Why a kind of branch that the hardware or perf knows cannot be a filter here, or NULL. */
static const char *refusal(const char *name)
{
	static const char *const relative[] = {"rel_jump",      "rel_jmp", "near_rel_jmp",
					       "relative_jump", "jump",    "jmp"};
	static const char *const far[] = {"far", "far_branch"};
	static const char *const stacks[] = {"call_stack", "stack"};
	static const char *const modes[] = {"u", "k", "user", "kernel"};

	if (yaml_word_index(YAML_WORDS("", relative), name) >= 0)
		return "Linux cannot express it, as it has no flag that selects relative jumps "
		       "alone; use any";
	if (yaml_word_index(YAML_WORDS("", far), name) >= 0)
		return "Linux cannot express it, as it has no flag that selects far branches "
		       "alone; use any";
	if (yaml_word_index(YAML_WORDS("", stacks), name) >= 0)
		return "it records the open calls and not the branches that ran; use any_call";
	if (yaml_word_index(YAML_WORDS("", modes), name) >= 0)
		return "the privilege level goes in mode";
	return NULL;
}

static int read_filter(struct loader *loader, const struct yaml_field *field, uint64_t *ret)
{
	static const char *const names[] = {FILTERS(NAME_OF)};
	static const uint64_t bits[] = {FILTERS(BIT_OF)};
	struct yaml_list list = {0};
	int r = yaml_list(field, &loader->scratch, &list, loader->error);

	*ret = list.count > 0 ? 0 : PERF_SAMPLE_BRANCH_ANY;
	for (size_t i = 0; i < list.count && r == 0; i++) {
		const struct yaml_node *node = list.items[i].value;
		const char *why = refusal(node->text);
		int index = 0;

		if (why)
			return config_fail(loader->error, &node->origin,
					   "the branch filter %s is refused: %s", node->text, why);
		r = yaml_keyword(&list.items[i], YAML_WORDS("branch filter", names), &index,
				 loader->error);
		*ret |= bits[index];
	}
	return r;
}

static int read_mode(struct loader *loader, const struct yaml_field *field,
		     struct config_sample *sample)
{
	enum {
		USER,
		KERNEL,
		ALL
	};
	static const char *const modes[] = {[USER] = "user", [KERNEL] = "kernel", [ALL] = "all"};
	int mode = ALL;
	const int r = yaml_keyword(field, YAML_WORDS("mode", modes), &mode, loader->error);

	sample->user = mode != KERNEL;
	sample->kernel = mode != USER;
	return r;
}

int read_sample(struct loader *loader, const struct yaml_field *field, struct config_sample *ret)
{
	static const char *const kinds[] = {"load_latency", "branches"};
	struct error *error = loader->error;
	struct yaml_field fields[N_KEYS];
	int kind = -1;

	if (!field->value)
		return 0;

	int r = yaml_fields(field->value, "sample", YAML_WORDS("key", keys), fields, error)
			?: yaml_keyword(&fields[KEY_KIND], YAML_WORDS("kind", kinds), &kind, error);
	if (r < 0)
		return r;
	if (kind < 0)
		return config_fail(error, &field->value->origin,
				   "sample needs a kind: load_latency or branches");

	const bool loads = kind == 0;
	const struct yaml_field *other = &fields[loads ? KEY_FILTER : KEY_THRESHOLD];
	if (other->value)
		return config_fail(error, &other->key->origin, "%s does not apply to kind %s",
				   other->name, kinds[kind]);

	uint64_t threshold = loads ? DEFAULT_THRESHOLD : 0;
	ret->kind = loads ? SAMPLE_LOAD_LATENCY : SAMPLE_BRANCHES;
	ret->period = loads ? DEFAULT_LOAD_PERIOD : DEFAULT_BRANCH_PERIOD;
	ret->origin = field->value->origin;
	r = yaml_unsigned(&fields[KEY_PERIOD], MIN_PERIOD, INT64_MAX, &ret->period, error)
		?: yaml_unsigned(&fields[KEY_THRESHOLD], MIN_THRESHOLD, UINT16_MAX, &threshold, error)
		?: read_mode(loader, &fields[KEY_MODE], ret);
	ret->threshold = (unsigned)threshold;
	return r < 0 || loads ? r : read_filter(loader, &fields[KEY_FILTER], &ret->branch_filter);
}
