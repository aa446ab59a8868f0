#include "daemon/cli/options.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "daemon/cli/options-table.h"
#include "daemon/config/duration.h"
#include "lib/base/text.h"

enum {
	MOST_COUNTERS = 64,
	MOST_FLAGS = 64,
	SHORTEST_INTERVAL_MSEC = 100,
	/* What getopt_long() returns for a word that is no flag, and for flag_specs[0]. */
	FOUND_OPERAND = 1,
	FOUND_FIRST_FLAG = 256,
};

struct parser {
	size_t n_words;
	bool has_command;
	bool flags_ended;
	uint64_t given; /* the flags seen, one bit each */
	struct invocation *result;
	struct error *error;
};

/* A list gets room for every word at once, which also leaves it NULL-terminated. */
static int append(struct parser *parser, struct string_list *list, const char *item)
{
	const char **items = (const char **)list->items;

	if (!items)
		items = ARENA_NEW(&parser->result->arena, const char *, parser->n_words + 1);
	if (!items)
		return error_no_memory(parser->error);
	items[list->count] = item;
	list->count += item != NULL;
	list->items = items;
	return 0;
}

static int check_directory(const struct flag_spec *flag, const char *path, struct error *error)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return error_set(error, -EINVAL, "--%s: %s: %m", flag->name, path);
	if (!S_ISDIR(status.st_mode))
		return error_set(error, -EINVAL, "--%s: %s is not a directory", flag->name, path);
	return 0;
}

static int store_number(const struct flag_spec *flag, const char *value, int most, unsigned *ret,
			struct error *error)
{
	uint64_t number;

	if (text_to_u64(value, &number) < 0 || number == 0 || number > (uint64_t)most)
		return error_set(error, -EINVAL, "--%s takes a number from 1 to %d, not \"%s\"",
				 flag->name, most, value);
	*ret = (unsigned)number;
	return 0;
}

static int store_flag(struct parser *parser, const struct flag_spec *flag, const char *value)
{
	void *field = (char *)parser->result + flag->offset;

	switch (flag->kind) {
	case FLAG_SWITCH:
		*(bool *)field = true;
		return 0;
	case FLAG_LIST:
		return append(parser, field, value);
	case FLAG_DURATION:
		if (duration_parse(value, field, NULL) < 0 || *(uint64_t *)field == 0)
			return error_set(parser->error, -EINVAL,
					 "--%s takes a duration such as 500ms or 10s, not \"%s\"",
					 flag->name, value);
		return 0;
	case FLAG_INTERVAL:
		if (duration_parse(value, field, NULL) < 0 ||
		    *(uint64_t *)field < SHORTEST_INTERVAL_MSEC * NSEC_PER_MSEC)
			return error_set(
				parser->error, -EINVAL,
				"--%s takes a duration of %dms or more, such as 1s, not \"%s\"",
				flag->name, SHORTEST_INTERVAL_MSEC, value);
		return 0;
	case FLAG_COUNTERS:
		return store_number(flag, value, MOST_COUNTERS, field, parser->error);
	case FLAG_NUMBER:
		return store_number(flag, value, INT_MAX, field, parser->error);
	case FLAG_DIRECTORY:
		*(const char **)field = value;
		return check_directory(flag, value, parser->error);
	default:
		*(const char **)field = value;
		return 0;
	}
}

static int unknown_flag(const char *word, struct error *error)
{
	char name[sizeof(((struct nearest *)NULL)->name)];
	const char *bare = word + strspn(word, "-");
	struct nearest nearest = {.wanted = name};
	const char *hint = NULL;

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(bare, "="), bare);
	for (const struct flag_spec *flag = flag_specs; flag->name; flag++) {
		nearest_offer(&nearest, flag->name);
		if (!hint && strlen(name) > 2 && strstr(flag->name, name))
			hint = flag->name;
	}
	if (nearest.name[0])
		hint = nearest.name;

	const int length = (int)strcspn(word, "=");
	if (hint)
		return error_set(error, -EINVAL, "unknown flag %.*s; did you mean --%s?", length,
				 word, hint);
	return error_set(error, -EINVAL, "unknown flag %.*s; see `pmcd --help`", length, word);
}

static bool spells(const char *text, const struct flag_spec *flag)
{
	const char *rest = text_after(text, flag->name);

	return rest && (!*rest || *rest == '=');
}

/*
 * getopt_long() also takes the start of a name, which a new flag would make ambiguous, and reads
 * the slip -config.file as -c with the file "onfig.file". Neither is a flag here.
 */
static const struct flag_spec *find_flag(const char *word, int found)
{
	const struct flag_spec *by_letter = NULL;

	if (found >= FOUND_FIRST_FLAG) {
		const struct flag_spec *flag = &flag_specs[found - FOUND_FIRST_FLAG];

		return spells(word + 2, flag) ? flag : NULL;
	}
	for (const struct flag_spec *flag = flag_specs; flag->name; flag++) {
		if (spells(word + 1, flag))
			return NULL;
		if (flag->letter && flag->letter == found)
			by_letter = flag;
	}
	return by_letter;
}

/* `found` is what getopt_long() made of the word, and `next` the word after it. */
static int parse_flag(struct parser *parser, const char *word, const char *next, int found)
{
	const bool refused = found == '?' || found == ':';
	const struct flag_spec *flag = find_flag(word, refused ? optopt : found);
	const char *value = refused ? NULL : optarg;

	if (!flag)
		return unknown_flag(word, parser->error);
	if (flag->kind == FLAG_SWITCH && (refused || (found == flag->letter && word[2])))
		return error_set(parser->error, -EINVAL, "--%s takes no value", flag->name);
	if (value == word + 2 && *value == '=') /* -c=FILE */
		value++;
	if (flag->kind != FLAG_SWITCH &&
	    (!value || !*value || (value == next && text_after(value, "--"))))
		return error_set(parser->error, -EINVAL, "--%s needs a value: %s", flag->name,
				 flag->value);
	parser->given |= UINT64_C(1) << (flag - flag_specs);
	return store_flag(parser, flag, value);
}

static int parse_command(struct parser *parser, const char *word)
{
	struct nearest nearest = {.wanted = word};

	if (strcmp(word, "help") == 0) {
		parser->result->help = true;
		return 0;
	}
	for (enum command command = COMMAND_SERVE + 1; command < N_COMMANDS; command++) {
		if (strcmp(word, command_specs[command].name) == 0) {
			parser->result->command = command;
			parser->has_command = true;
			return 0;
		}
		nearest_offer(&nearest, command_specs[command].name);
	}
	if (nearest.name[0])
		return error_set(parser->error, -EINVAL,
				 "unknown command \"%s\"; did you mean \"%s\"?", word,
				 nearest.name);
	return error_set(parser->error, -EINVAL, "unknown command \"%s\"; see `pmcd --help`", word);
}

static int parse_operand(struct parser *parser, const char *word)
{
	if (!parser->has_command)
		return parse_command(parser, word);
	/* The flags after the name of a command to run are that command's own. */
	if (strstr(command_specs[parser->result->command].operands, "-- COMMAND"))
		parser->flags_ended = true;
	return append(parser, &parser->result->options.arguments, word);
}

static int parse_words(struct parser *parser, int argc, char *const *argv)
{
	struct option names[MOST_FLAGS + 1] = {0};
	char letters[sizeof("-:") + 2 * (size_t)MOST_FLAGS] = "-:"; /* in order, and silently */
	char *end = strchr(letters, '\0');
	int at = 1;
	int r = 0;

	for (int i = 0; flag_specs[i].name; i++) {
		const bool has_value = flag_specs[i].kind != FLAG_SWITCH;

		names[i] = (struct option){flag_specs[i].name,
					   has_value ? required_argument : no_argument, NULL,
					   FOUND_FIRST_FLAG + i};
		if (flag_specs[i].letter)
			end += sprintf(end, "%c%s", flag_specs[i].letter, has_value ? ":" : "");
	}
	for (optind = 0; r == 0 && at < argc && !parser->flags_ended; at = optind) {
		const int found = getopt_long(argc, argv, letters, names, NULL);

		if (found == -1)
			parser->flags_ended = true;
		else if (found == FOUND_OPERAND)
			r = parse_operand(parser, optarg);
		else
			r = parse_flag(parser, argv[at], argv[at + 1], found);
	}
	while (r == 0 && at < argc)
		r = parse_operand(parser, argv[at++]);
	return r;
}

static int misplaced_flag(const struct flag_spec *flag, enum command command, struct error *error)
{
	char owners[128] = "";
	size_t used = 0;

	for (enum command owner = COMMAND_SERVE; owner < N_COMMANDS; owner++)
		if (flag_applies(flag, owner))
			used += (size_t)snprintf(owners + used, sizeof(owners) - used, "%s%s",
						 used ? ", " : "",
						 owner ? command_specs[owner].name : "serving");
	return error_set(error, -EINVAL, "--%s does not apply to %s; it is for %s", flag->name,
			 command ? command_specs[command].name : "serving", owners);
}

static int check_usage(const struct parser *parser)
{
	const enum command command = parser->result->command;
	const struct command_spec *spec = &command_specs[command];
	const struct string_list *operands = &parser->result->options.arguments;

	for (const struct flag_spec *flag = flag_specs; flag->name; flag++)
		if (parser->given >> (flag - flag_specs) & 1 && !flag_applies(flag, command))
			return misplaced_flag(flag, command, parser->error);
	if (operands->count < spec->min_operands)
		return error_set(parser->error, -EINVAL, "missing argument; usage: pmcd %s%s",
				 spec->name, spec->operands);

	const size_t most = spec->max_operands + (command == COMMAND_LIST && operands->count > 0 &&
						  (strcasecmp(operands->items[0], "metrics") == 0 ||
						   strcasecmp(operands->items[0], "models") == 0));
	if (operands->count > most)
		return error_set(parser->error, -EINVAL,
				 "unexpected argument \"%s\"; see `pmcd %s --help`",
				 operands->items[most], spec->name);
	return 0;
}

int options_parse(int argc, char *const *argv, struct invocation *ret, struct error *error)
{
	struct parser parser = {
		.n_words = (size_t)argc,
		.result = ret,
		.error = error,
	};

	*ret = (struct invocation){.options.argv = argv};

	const int r =
		append(&parser, &ret->options.arguments, NULL) ?: parse_words(&parser, argc, argv);
	return r < 0 || ret->help || ret->version ? r : check_usage(&parser);
}

void invocation_release(struct invocation *invocation)
{
	arena_release(&invocation->arena);
}
