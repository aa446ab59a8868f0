/* The keys that say where a group counts: CPUs, processes and cgroups. */

#include <string.h>

#include "daemon/config/loader.h"
#include "lib/base/pattern.h"
#include "lib/base/text.h"
#include "lib/host/cgroup-identity.h"

enum {
	MAX_PID = 4 * 1024 * 1024, /* PID_MAX_LIMIT in Linux */
	MAX_ENTRIES = 1024,
};

static int add_cpus(struct loader *loader, const struct yaml_field *field, struct cpuset *cpus)
{
	const char *text = NULL;
	struct cpuset more;

	int r = yaml_string(field, &text, loader->error);
	if (r < 0)
		return r;
	r = cpuset_parse(text, &more);
	if (r == -ERANGE)
		return config_fail(loader->error, &field->value->origin,
				   "cpus: Linux has no CPU above %d", CPUSET_MAX - 1);
	if (r < 0 || cpuset_next(&more, -1) < 0)
		return config_fail(loader->error, &field->value->origin,
				   "cpus takes a list such as 0-3,8, not \"%.60s\"", text);
	for (size_t i = 0; i < ARRAY_SIZE(more.words); i++)
		cpus->words[i] |= more.words[i];
	return 0;
}

int read_cpus(struct loader *loader, const struct yaml_field *field, struct config_group *group)
{
	struct yaml_list list = {0};
	int r = yaml_list(field, &loader->scratch, &list, loader->error);

	if (r < 0 || !field->value)
		return r;
	if (list.count == 0)
		return config_fail(loader->error, &field->key->origin,
				   "cpus is empty: leave it out to count on every CPU");

	struct cpuset *cpus = LOADER_NEW(loader, struct cpuset, 1);
	if (!cpus)
		return -ENOMEM;
	for (size_t i = 0; i < list.count && r == 0; i++)
		r = add_cpus(loader, &list.items[i], cpus);
	group->cpus = cpus;
	return r;
}

static int read_regex(struct loader *loader, const struct yaml_field *field, const char **text,
		      const regex_t **ret)
{
	struct error cause;
	int r = yaml_string(field, text, loader->error);

	if (r < 0 || !field->value)
		return r;
	r = pattern_add(&loader->config->patterns, *text, &cause);
	if (r == -EINVAL)
		return config_fail(loader->error, &field->value->origin,
				   "the regular expression \"%.60s\" is refused: %s", *text,
				   cause.text);
	if (r < 0)
		return error_no_memory(loader->error);
	*ret = &loader->config->patterns->regex;
	return 0;
}

/* Gives the glob one slash before each name and none at the end. */
static int read_cgroup_glob(struct loader *loader, const struct yaml_field *field, const char **ret)
{
	const char *text = NULL;
	const int r = yaml_string(field, &text, loader->error);

	if (r < 0 || !text)
		return r;

	char *glob = LOADER_NEW(loader, char, strlen(text) + 2);
	size_t length = 0;
	if (!glob)
		return -ENOMEM;
	for (text += strspn(text, "/"); *text; text += strspn(text, "/")) {
		const size_t name = strcspn(text, "/");

		if (name <= 2 && strspn(text, ".") == name)
			return config_fail(loader->error, &field->value->origin,
					   "a cgroup's path cannot hold . or ..");
		glob[length++] = '/';
		memcpy(glob + length, text, name);
		length += name;
		text += name;
	}
	if (text_after(glob, "/sys/fs/cgroup"))
		return config_fail(loader->error, &field->value->origin,
				   "a cgroup's path starts at the root of the hierarchy: leave out "
				   "/sys/fs/cgroup");
	*ret = length > 0 ? glob : "/";
	return 0;
}

static int read_entries(struct loader *loader, const struct yaml_field *field,
			struct yaml_list *ret)
{
	const int r = yaml_list(field, &loader->scratch, ret, loader->error);

	if (r == 0 && ret->count > MAX_ENTRIES)
		return config_fail(loader->error, &field->key->origin,
				   "%s has more than %d entries", field->name, MAX_ENTRIES);
	return r;
}

int read_cgroup_globs(struct loader *loader, const struct yaml_field *field,
		      struct string_list *ret)
{
	struct yaml_list list = {0};
	int r = read_entries(loader, field, &list);

	if (r < 0)
		return r;

	const char **globs = LOADER_NEW(loader, const char *, list.count);
	if (!globs)
		return -ENOMEM;
	for (size_t i = 0; i < list.count && r == 0; i++)
		r = read_cgroup_glob(loader, &list.items[i], &globs[i]);
	*ret = (struct string_list){globs, list.count};
	return r;
}

/* It comes after `cgroups`. */
int read_kinds(struct loader *loader, const struct yaml_field *field, struct config_group *group)
{
	static const char *const names[] = {"service", "pod", "container", "vm"};
	static const enum workload kinds[ARRAY_SIZE(names)] = {WORKLOAD_SERVICE, WORKLOAD_POD,
							       WORKLOAD_CONTAINER, WORKLOAD_VM};
	static const char *const anywhere[] = {"/**"};
	struct yaml_list list = {0};
	int r = read_entries(loader, field, &list);

	if (r < 0 || !field->value)
		return r;
	if (list.count == 0)
		return config_fail(loader->error, &field->key->origin,
				   "kinds is empty: give it service, pod, container or vm");
	for (size_t i = 0; i < list.count && r == 0; i++) {
		int index = 0;

		r = yaml_keyword(&list.items[i], YAML_WORDS("kind", names), &index, loader->error);
		group->kinds |= kinds[index];
	}
	if (group->cgroups.count == 0)
		group->cgroups = (struct string_list){anywhere, ARRAY_SIZE(anywhere)};
	return r;
}

static int read_match(struct loader *loader, const struct yaml_node *node,
		      struct config_match *match)
{
	enum {
		NAME,
		PID,
		PIDFILE,
		COMM,
		CMDLINE,
		UNIT,
		CGROUP,
		N_KEYS
	};
	static const char *const keys[N_KEYS] = {"name",    "pid",  "pidfile", "comm",
						 "cmdline", "unit", "cgroup"};
	struct error *error = loader->error;
	struct yaml_field fields[N_KEYS];
	uint64_t pid = 0;

	const int r = yaml_fields(node, "an entry of match", YAML_WORDS("key", keys), fields, error)
		?: yaml_string(&fields[NAME], &match->name, error)
		?: yaml_unsigned(&fields[PID], 1, MAX_PID, &pid, error)
		?: read_path(loader, &fields[PIDFILE], &match->pidfile)
		?: yaml_string(&fields[COMM], &match->comm, error)
		?: read_regex(loader, &fields[CMDLINE], &match->cmdline, &match->cmdline_regex)
		?: yaml_string(&fields[UNIT], &match->unit, error)
		?: read_cgroup_glob(loader, &fields[CGROUP], &match->cgroup);
	if (r < 0)
		return r;
	match->pid = (pid_t)pid;
	match->origin = node->origin;
	for (size_t key = PID; key < N_KEYS; key++)
		if (fields[key].value)
			return 0;
	return config_fail(
		error, &node->origin,
		"this entry selects nothing, as name is only a label: add comm, cmdline, "
		"unit, cgroup, pid or pidfile");
}

int read_matches(struct loader *loader, const struct yaml_field *field, struct config_group *group)
{
	struct yaml_list list = {0};
	int r = read_entries(loader, field, &list);

	if (r < 0)
		return r;

	struct config_match *matches = LOADER_NEW(loader, struct config_match, list.count);
	if (!matches)
		return -ENOMEM;
	for (size_t i = 0; i < list.count && r == 0; i++)
		r = read_match(loader, list.items[i].value, &matches[i]);
	group->matches = matches;
	group->n_matches = list.count;
	return r;
}

static int read_thread_name(struct loader *loader, const struct yaml_node *node,
			    struct config_thread_name *rule)
{
	static const char *const keys[] = {"regex", "as"};
	struct yaml_field fields[ARRAY_SIZE(keys)];

	const int r = yaml_fields(node, "an entry of thread_names", YAML_WORDS("key", keys), fields, loader->error)
		?: read_regex(loader, &fields[0], &rule->pattern, &rule->regex)
		?: yaml_string(&fields[1], &rule->as, loader->error);
	if (r == 0 && (!rule->regex || !rule->as))
		return config_fail(loader->error, &node->origin,
				   "an entry of thread_names needs both regex and as");
	return r;
}

int read_thread_names(struct loader *loader, const struct yaml_field *field,
		      struct config_group *group)
{
	struct yaml_list list = {0};
	int r = read_entries(loader, field, &list);

	if (r < 0)
		return r;

	struct config_thread_name *rules =
		LOADER_NEW(loader, struct config_thread_name, list.count);
	if (!rules)
		return -ENOMEM;
	for (size_t i = 0; i < list.count && r == 0; i++)
		r = read_thread_name(loader, list.items[i].value, &rules[i]);
	group->thread_names = rules;
	group->n_thread_names = list.count;
	return r;
}
