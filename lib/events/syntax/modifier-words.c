#include "lib/events/syntax/modifier-words.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "lib/base/text.h"

static const struct {
	modifier_spellings names;
	char why[64];
} refused[] = {
	{{"pc", "pin_control"}, "Linux masks off pin control"},
	{{"cascade"}, "Linux does not offer cascading of counters"},
	{{"force_ovf", "force_overflow"}, "Linux does not offer forced overflow"},
	{{"occ_reset", "occupancy_reset", "o"}, "Linux masks off the occupancy reset"},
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

static int parse_letters(struct modifiers *modifiers, const char *word, struct error *error)
{
	uint64_t precise = 0;
	int r = 1;

	if (!*word || word[strspn(word, "ukpUKP")])
		return 0;
	for (; *word && r > 0; word++) {
		const int letter = tolower((unsigned char)*word);

		if (letter == 'p')
			precise++;
		else
			r = set(modifiers, letter == 'u' ? MODIFIER_USER : MODIFIER_KERNEL, 1,
				error);
	}
	return r > 0 && precise ? set(modifiers, MODIFIER_PRECISE, precise, error) : r;
}

int modifiers_parse(struct modifiers *modifiers, const char *word, struct error *error)
{
	const size_t length = strcspn(word, "=");
	const char *text = word[length] ? word + length + 1 : NULL;
	uint64_t value;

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
	return parse_letters(modifiers, word, error);
}
