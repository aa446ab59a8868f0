#include "lib/events/syntax/modifier-words.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "lib/base/text.h"

static const struct {
	modifier_spellings names;
	char why[96];
} refused[] = {
	{{"pc", "pin_control"}, "Linux masks off pin control"},
	{{"cascade"}, "Linux does not offer cascading of counters"},
	{{"force_ovf", "force_overflow"}, "Linux does not offer forced overflow"},
	{{"occ_reset", "occupancy_reset", "o"}, "Linux masks off the occupancy reset"},
	{{"percore"}, "for the sum over a core's threads, count the event in scope core"},
	{{"filter1", "opc", "tid"},
	 "give an uncore filter as terms, as in uncore_cha/NAME,config1=N/"},
	{{"retire_latency"}, "that is the mean of samples, and no count"},
};

/* The letters of perf's that pmcd does not take. */
static const struct {
	char letter;
	char why[112];
} perf_only[] = {
	{'I', "means \"not idle\" in perf, which counters ignore, and \"invert\" in libpfm4; to "
	      "invert, write inv"},
	{'e', "means \"exclusive\" in perf, which pmcd does not offer, and \"edge\" in libpfm4; "
	      "for that, write edge"},
	{'h', "is perf's hypervisor level, which Linux counts as the kernel; write k, or H for the "
	      "host"},
	{'S', "makes perf read a group with each sample, and pmcd counts; leave it out"},
	{'R', "makes perf sample the retire latency, which is no count; leave it out"},
	{'b', "makes perf count through BPF; leave it out, and see the group's `backend`"},
};

static bool is_spelled(const modifier_spellings names, const char *word, size_t length)
{
	for (size_t i = 0; i < MAX_SPELLINGS && length > 0; i++)
		if (strlen(names[i]) == length && strncasecmp(names[i], word, length) == 0)
			return true;
	return false;
}

static int set(struct modifiers *modifiers, enum modifier modifier, uint64_t value,
	       struct error *error)
{
	if (value > modifier_specs[modifier].max)
		return error_set(error, -EINVAL, "%s is out of range: it goes from 0 to %" PRIu64,
				 modifier_name(modifier), modifier_specs[modifier].max);
	if (modifiers_have(modifiers, modifier) && modifiers->value[modifier] != value)
		return error_set(error, -EINVAL, "%s is given twice, as %" PRIu64 " and %" PRIu64,
				 modifier_name(modifier), modifiers->value[modifier], value);
	modifiers->given |= 1U << modifier;
	modifiers->value[modifier] = value;
	if (modifiers_have(modifiers, MODIFIER_USER) &&
	    modifiers_have(modifiers, MODIFIER_KERNEL) && !modifiers->value[MODIFIER_USER] &&
	    !modifiers->value[MODIFIER_KERNEL])
		return error_set(error, -EINVAL, "u=0 with k=0 leaves nothing to count");
	if (modifiers_guest_only(modifiers) && modifiers_host_only(modifiers))
		return error_set(error, -EINVAL, "guest=0 with host=0 leaves nothing to count");
	return 1;
}

static int parse_value(struct modifiers *modifiers, enum modifier modifier, const char *text,
		       struct error *error)
{
	uint64_t value = 1;
	char shown[48];

	if (!text && !modifier_specs[modifier].bare)
		return error_set(error, -EINVAL, "%s needs a value, as in %s=3",
				 modifier_name(modifier), modifier_name(modifier));
	if (text && text_to_u64(text, &value) < 0)
		return error_set(error, -EINVAL,
				 "%s takes a number from 0 to %" PRIu64 ", not '%s'",
				 modifier_name(modifier), modifier_specs[modifier].max,
				 text_printable(text, shown, sizeof(shown)));
	return set(modifiers, modifier, value, error);
}

static enum modifier modifier_of_letter(char letter)
{
	switch (letter) {
	case 'G':
		return MODIFIER_GUEST;
	case 'H':
		return MODIFIER_HOST;
	case 'D':
		return MODIFIER_PINNED;
	default:
		return tolower((unsigned char)letter) == 'u' ? MODIFIER_USER : MODIFIER_KERNEL;
	}
}

/* Capitals do not mix with G, H and D, as DP and HP are umasks. W concerns only a {group}. */
static int parse_letters(struct modifiers *modifiers, const char *word, struct error *error)
{
	uint64_t precise = 0;
	int r = 1;

	if (!*word || (word[strspn(word, "ukpUKP")] && word[strspn(word, "ukpGHDW")]))
		return 0;
	for (; *word && r > 0; word++) {
		if (tolower((unsigned char)*word) == 'p')
			precise++;
		else if (*word != 'W')
			r = set(modifiers, modifier_of_letter(*word), 1, error);
	}
	return r > 0 && precise ? set(modifiers, MODIFIER_PRECISE, precise, error) : r;
}

/* Intel puts the value right after the name: c2, e1, i1, u0x80, amt1. */
static int parse_intel_word(struct modifiers *modifiers, const char *word, struct error *error)
{
	static const struct {
		char name[4];
		enum modifier modifier;
	} words[] = {
		{"c", MODIFIER_CMASK}, {"e", MODIFIER_EDGE},  {"i", MODIFIER_INV},
		{"u", MODIFIER_UMASK}, {"amt", MODIFIER_ANY}, {"eq", MODIFIER_EQUAL},
	};
	uint64_t value;

	/* It says that the slots are read with the top-down metrics, as Linux does anyway. */
	if (strcasecmp(word, "perf_metrics") == 0)
		return 1;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		const size_t length = strlen(words[i].name);

		if (strncasecmp(word, words[i].name, length) == 0 &&
		    text_to_u64(word + length, &value) == 0)
			return set(modifiers, words[i].modifier, value, error);
	}
	return 0;
}

const char *modifiers_perf_meaning(char letter)
{
	for (size_t i = 0; i < ARRAY_SIZE(perf_only); i++)
		if (perf_only[i].letter == letter)
			return perf_only[i].why;
	return NULL;
}

int modifiers_check_ambiguity(const struct modifiers *modifiers, struct error *error)
{
	const uint32_t changes = modifiers->given & ~(MODIFIERS_OF_LEVEL | MODIFIER_BIT(PRECISE));

	/* Beside a threshold, or each other, they can only be libpfm4's. */
	if (!modifiers->ambiguous || __builtin_popcount(changes) > 1)
		return 0;
	return error_set(error, -EINVAL, ":%c %s", modifiers->ambiguous,
			 modifiers_perf_meaning(modifiers->ambiguous));
}

int modifiers_parse(struct modifiers *modifiers, const char *word, struct error *error)
{
	const size_t length = strcspn(word, "=");
	const char *text = word[length] ? word + length + 1 : NULL;
	uint64_t value;

	if (strcmp(word, "I") == 0 || strcmp(word, "e") == 0)
		modifiers->ambiguous = *word;
	for (enum modifier modifier = 0; modifier < N_MODIFIERS; modifier++)
		if (is_spelled(modifier_specs[modifier].names, word, length))
			return parse_value(modifiers, modifier, text, error);
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++) {
		if (!is_spelled(refused[i].names, word, length))
			continue;
		if (text && text_to_u64(text, &value) == 0 && value == 0)
			return 1;
		return error_set(error, -EINVAL, "%s is refused: %s", refused[i].names[0],
				 refused[i].why);
	}
	return parse_letters(modifiers, word, error) ?: parse_intel_word(modifiers, word, error);
}
