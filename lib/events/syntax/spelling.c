#include "lib/events/syntax/spelling.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/base/text.h"
#include "lib/events/syntax/generic-names.h"
#include "lib/events/syntax/modifier-words.h"
#include "lib/events/syntax/portable-names.h"

#define LEVELS (MODIFIERS_OF_LEVEL | MODIFIER_BIT(PRECISE))

struct parser {
	struct spelling *spelling;
	const struct spelling_hints *hints;
	struct arena *arena;
	struct error *error;
};

static int check_characters(const char *text, struct error *error)
{
	if (!*text)
		return error_set(error, -EINVAL, "an event needs a name");
	if (strlen(text) > SPELLING_MAX_LENGTH)
		return error_set(error, -EINVAL, "an event is at most %d characters long",
				 SPELLING_MAX_LENGTH);
	for (const char *at = text; *at; at++) {
		char shown[8];

		if (isalnum((unsigned char)*at) || strchr("_.-:=/,' *?[]", *at))
			continue;
		if (strchr("{}", *at))
			return error_set(error, -EINVAL,
					 "one event is expected here, and no {group} of them");
		return error_set(error, -EINVAL, "an event cannot hold '%s'",
				 text_printable((char[]){*at, '\0'}, shown, sizeof(shown)));
	}
	return 0;
}

static char *trim(char *text, const char *unwanted)
{
	text += strspn(text, unwanted);
	for (size_t end = strlen(text); end > 0 && strchr(unwanted, text[end - 1]); end--)
		text[end - 1] = '\0';
	return text;
}

int terms_split(char *text, struct term ret[SPELLING_MAX_WORDS])
{
	int n = 0;

	for (char *value; (value = strsep(&text, ",")); n++) {
		const char *name = trim(strsep(&value, "="), " ");

		if (value)
			value = trim(value, " '");
		if (n == SPELLING_MAX_WORDS || !*name || (value && !*value))
			return -EINVAL;
		ret[n] = (struct term){name, value};
	}
	return n;
}

int spelling_raw_code(const char *name, uint64_t *ret)
{
	if (tolower((unsigned char)name[0]) != 'r')
		return 0;

	const char *digits = name + (strncasecmp(name + 1, "0x", 2) == 0 ? 3 : 1);
	if (!*digits || digits[strspn(digits, "0123456789abcdefABCDEF")])
		return 0;
	/* A word such as "read" is a name, though it is also hexadecimal. */
	if (strcasecmp(name, "read") == 0)
		return 0;
	errno = 0;
	*ret = strtoull(digits, NULL, 16);
	return errno == 0 ? 1 : -ERANGE;
}

/* Returns as modifiers_parse(). */
static int take_modifier(struct spelling *spelling, const char *word, struct error *error)
{
	struct modifiers alone = {0};
	const int r = modifiers_parse(&spelling->modifiers, word, error);

	if (r <= 0 || modifiers_parse(&alone, word, NULL) < 0 || !(alone.given & ~LEVELS))
		return r;
	if (spelling->n_changes == ARRAY_SIZE(spelling->changes))
		return error_set(error, -EINVAL, "there are too many modifiers");
	spelling->changes[spelling->n_changes].text = word;
	spelling->changes[spelling->n_changes++].given = alone.given;
	return r;
}

static int refuse_modifier(const char *word, struct error *error)
{
	const char *letter = word + strspn(word, "ukpPGHDW");
	char shown[64];

	if (modifiers_perf_meaning(*letter) && !word[strspn(word, "ukpPGHDWIehSRb")])
		return error_set(error, -EINVAL, ":%c %s", *letter,
				 modifiers_perf_meaning(*letter));
	return error_set(
		error, -EINVAL,
		"'%s' is not a modifier; they are u, k, p, G, H, D, umask, cmask, inv, edge "
		"and any",
		text_printable(word, shown, sizeof(shown)));
}

static int take_modifiers(struct spelling *spelling, char *words, const char *separator,
			  struct error *error)
{
	for (const char *word; (word = strsep(&words, separator));) {
		const int r = take_modifier(spelling, word, error);

		if (r <= 0)
			return r ?: refuse_modifier(word, error);
	}
	return 0;
}

static int refuse_open_slash(struct error *error)
{
	return error_set(error, -EINVAL,
			 "the closing / is missing; in a YAML [list], put quotes around an event "
			 "that holds a comma");
}

static int refuse_wildcard(struct error *error)
{
	return error_set(error, -EINVAL,
			 "only tracepoints and PMUs take wildcards; `pmcd list PATTERN` shows the "
			 "names that match");
}

/* Takes name= as the label. A period concerns sampling only, and perf's own tables carry one. */
static bool keeps_term(struct spelling *spelling, const struct term *term)
{
	if (!term->value || strcasecmp(term->name, "name") != 0)
		return strcasecmp(term->name, "period") != 0;
	spelling->label = term->value;
	return false;
}

static int parse_slashes(char *text, struct spelling *spelling, struct error *error)
{
	struct term terms[SPELLING_MAX_WORDS];

	spelling->pmu = strsep(&text, "/");

	char *inside = strsep(&text, "/");
	if (!text)
		return refuse_open_slash(error);
	if (!*spelling->pmu || strpbrk(spelling->pmu, "=,' ") || strchr(text, '/'))
		return error_set(error, -EINVAL, "expected PMU/TERMS/, as in cpu/event=0x3c/");

	const int n = terms_split(inside, terms);
	if (n < 0)
		return error_set(error, -EINVAL,
				 "expected 1 to %d terms between the slashes, none of them empty",
				 SPELLING_MAX_WORDS);
	for (int i = 0; i < n; i++) {
		if (is_wildcard(terms[i].name))
			return refuse_wildcard(error);
		if (keeps_term(spelling, &terms[i]))
			spelling->terms[spelling->n_terms++] = terms[i];
	}
	if (spelling->n_terms == 0)
		return error_set(error, -EINVAL, "no term says what to count");
	return *text ? take_modifiers(spelling, text + (*text == ':'), ":", error) : 0;
}

/* Generic events and raw codes have no qualifiers, so all that follows them is a modifier. */
static bool takes_qualifiers(const char *name)
{
	struct generic_event generic;
	uint64_t code;

	return !generic_find(name, &generic) && spelling_raw_code(name, &code) == 0;
}

/* Intel writes OFFCORE_RESPONSE:request=A:response=B for what Linux calls offcore_response.a.b. */
static size_t offcore_key_length(const char *word)
{
	const size_t length = strcspn(word, "=:");

	return word[length] == '=' && names_include("request,response", word, length) ? length + 1
										      : 0;
}

void spelling_fold(const char *name, size_t length, char *out)
{
	for (size_t i = 0; i < length; i++) {
		const bool colon = name[i] == ':';

		*out++ = (char)(colon ? '.' : tolower((unsigned char)name[i]));
		if (colon)
			i += offcore_key_length(name + i + 1);
	}
	*out = '\0';
}

/* Where nobody knows the event, its first word is a umask if it looks like ANY or C6. */
static bool looks_like_umask(const char *name, const char *word)
{
	const char *prefix_end = strstr(name, "::");

	return !strpbrk(prefix_end ? prefix_end + 2 : name, ".:") &&
	       (strcasecmp(word, "any") == 0 ||
		(isupper((unsigned char)word[0]) && isdigit((unsigned char)word[1])));
}

/* Whether a word that could be a modifier is a umask of the event. Returns 1, 0 or -errno. */
static int is_umask(const struct parser *parser, const char *event, const char *name,
		    const char *word)
{
	const char *last = strrchr(name, ':');

	if (looks_like_umask(name, word))
		return 1;
	/* A name with a dot is whole, and the usual modifiers are not worth loading names for. */
	if (!parser->hints->has_umask || strchr(name, '.') || strchr(word, '=') ||
	    !word[strspn(word, "ukp")] || (last && strcasecmp(last + 1, word) == 0) ||
	    modifiers_parse(&(struct modifiers){0}, word, NULL) == 0)
		return 0;
	return parser->hints->has_umask(parser->hints->data, event, word);
}

/* Moves the words that are qualifiers to the end of `name`, and takes the rest as modifiers. */
static int take_words(const struct parser *parser, const char *event, char *words, char *name)
{
	for (const char *word; (word = strsep(&words, ":"));) {
		if (!*word)
			return error_set(parser->error, -EINVAL, "a colon has nothing after it");
		word += offcore_key_length(word);
		/* In libpfm4's uncore events, t is the threshold. */
		if (strcasestr(name, "unc_") && strncasecmp(word, "t=", 2) == 0)
			word = arena_printf(parser->arena, "c=%s", word + 2);
		if (!word)
			return error_no_memory(parser->error);

		const int umask = is_umask(parser, event, name, word);
		const int r = umask != 0 ? MIN(umask, 0)
					 : take_modifier(parser->spelling, word, parser->error);
		if (r < 0)
			return r;
		if (r == 0)
			stpcpy(stpcpy(name + strlen(name), ":"), word);
	}
	return 0;
}

static int parse_colons(const struct parser *parser, char *text)
{
	/* libpfm4 may put its PMU first: skx::L2_RQSTS:MISS. */
	char *prefix_end = strstr(text, "::");
	const bool prefixed = prefix_end && prefix_end == strchr(text, ':') && prefix_end[2];
	char *words = strchr(prefixed ? prefix_end + 2 : text, ':');
	char *name = arena_strdup(parser->arena, text);
	struct spelling *spelling = parser->spelling;
	struct error *error = parser->error;

	if (!name)
		return error_no_memory(error);
	if (strpbrk(text, ", '"))
		return error_set(error, -EINVAL,
				 "an event's name holds no comma, space or quote; "
				 "give each event by itself");
	if (is_wildcard(text) && (!words || strchr(text, '.')))
		return refuse_wildcard(error);

	const size_t length = words ? (size_t)(words - text) : strlen(text);
	name[length] = text[length] = '\0';
	if (!*name || strchr(".-:]", *name) || strchr(name, '='))
		return error_set(error, -EINVAL,
				 "expected a name, or terms between slashes as in cpu/event=0x3c/");
	spelling->name = name;
	if (!words)
		return 0;
	if (!takes_qualifiers(name))
		return take_modifiers(spelling, words + 1, ":", error);

	const int r = take_words(parser, text, words + 1, name);
	spelling->qualifier = name[length] ? name + length + 1 : NULL;
	return r;
}

/* In perf's cycles/period=9/ and l2_rqsts.miss/cmask=1/, no PMU stands before the slash. */
static bool starts_with_event(const char *text)
{
	char head[SPELLING_MAX_LENGTH + 1];

	snprintf(head, sizeof(head), "%.*s", (int)strcspn(text, "/"), text);

	const char *dot = strchr(head, '.');
	const bool only_named = strcasestr(text, "/name=") && !strchr(text, ',');
	return (only_named && strncasecmp(head, "cpu", 3) != 0) || !takes_qualifiers(head) ||
	       (dot && isalpha((unsigned char)dot[1])) ||
	       (strchr(head, ':') && !text_after(head, "mem:"));
}

/* Reads NAME/TERMS/MODIFIERS as NAME:TERM:TERM:MODIFIERS. */
static int parse_event_with_terms(const struct parser *parser, char *text)
{
	CLEANUP(buffer_release) struct buffer out = {0};
	struct spelling *spelling = parser->spelling;
	struct error *error = parser->error;
	struct term terms[SPELLING_MAX_WORDS];

	buffer_puts(&out, strsep(&text, "/"));

	char *inside = strsep(&text, "/");
	if (!text)
		return refuse_open_slash(error);

	const int n = *inside ? terms_split(inside, terms) : 0;
	if (n < 0 || strchr(text, '/'))
		return error_set(error, -EINVAL, "expected NAME/TERMS/, as in cycles/cmask=2/");
	for (int i = 0; i < n; i++) {
		if (keeps_term(spelling, &terms[i]))
			buffer_printf(&out, ":%s=%s", terms[i].name, terms[i].value ?: "1");
	}
	if (*text)
		buffer_printf(&out, ":%s", text + (*text == ':'));

	char *copy = buffer_text(&out) ? arena_strdup(parser->arena, out.data) : NULL;
	spelling->text = copy ? arena_strdup(parser->arena, copy) : NULL;
	if (!spelling->text)
		return error_no_memory(error);
	return check_characters(copy, error) ?: parse_colons(parser, copy);
}

int spelling_parse(const char *text, const struct spelling_hints *hints, struct arena *arena,
		   struct spelling *ret, struct error *error)
{
	const struct parser parser = {ret, hints, arena, error};
	int r = check_characters(text, error);

	if (r < 0)
		return r;
	text = portable_spelling(text, arena);

	char *text_copy = text ? arena_strdup(arena, text) : NULL;
	char *keys_copy = arena_strdup(arena, hints->keys ?: "");
	if (!text_copy || !keys_copy)
		return error_no_memory(error);
	*ret = (struct spelling){.text = text};
	r = *keys_copy ? take_modifiers(ret, keys_copy, ",", error) : 0;
	if (r < 0)
		return r;
	ret->keys = ret->modifiers;
	if (strchr(text, '/') && (hints->no_pmu || starts_with_event(text)))
		return parse_event_with_terms(&parser, text_copy);
	if (strchr(text, '/'))
		return parse_slashes(text_copy, ret, error);
	return parse_colons(&parser, text_copy);
}

static char *join_runs(char *text)
{
	size_t length = 0;

	for (const char *at = text; *at; at++) {
		if (isalnum((unsigned char)*at))
			text[length++] = (char)tolower((unsigned char)*at);
		else if (length > 0 && text[length - 1] != '_')
			text[length++] = '_';
	}
	text[length - (length > 0 && text[length - 1] == '_')] = '\0';
	return text;
}

char *stem_of(struct arena *arena, const char *text)
{
	char *copy = arena_strdup(arena, text);

	return copy ? join_runs(copy) : NULL;
}

static void write_name(const struct spelling *spelling, const char *shared,
		       const struct modifiers *modifiers, struct buffer *out)
{
	if (spelling->pmu)
		buffer_puts(out, spelling->pmu);
	else if (spelling->prefix)
		buffer_printf(out, "%s_%s", spelling->prefix, spelling->name);
	else
		buffer_puts(out, shared ? shared : spelling->name);
	for (size_t i = 0; i < spelling->n_terms; i++) {
		const struct term *term = &spelling->terms[i];

		buffer_printf(out, "_%s_%s", term->name, term->value ? term->value : "");
	}
	/* With a threshold, say, it no longer counts what its name says. */
	for (size_t i = 0; i < spelling->n_changes; i++) {
		if (spelling->changes[i].given & modifiers->given)
			buffer_printf(out, "_%s", spelling->changes[i].text);
	}
}

const char *spelling_stem(const struct spelling *spelling, const char *shared,
			  const struct modifiers *modifiers, struct arena *arena)
{
	CLEANUP(buffer_release) struct buffer text = {0};

	if (spelling->label)
		buffer_puts(&text, spelling->label);
	else
		write_name(spelling, shared, modifiers, &text);
	buffer_puts(&text, modifiers_mode(modifiers));
	if (!buffer_text(&text))
		return NULL;

	const char *stem = join_runs(text.data);
	const char *rest = spelling->label ? NULL : text_after(stem, "uncore_");
	return arena_strdup(arena, rest ? rest : stem);
}
