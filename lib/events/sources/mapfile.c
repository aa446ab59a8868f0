#include "lib/events/sources/mapfile.h"

#include <limits.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/base/file.h"
#include "lib/base/pattern.h"
#include "lib/cpu/features.h"
#include "lib/events/finding.h"

enum column {
	PATTERN,
	REVISION,
	FILE_NAME,
	TYPE,
	CORE_TYPE,
	NATIVE_MODEL,
	ROLE,
	N_COLUMNS,
};

enum {
	MAX_MAPFILE_SIZE = 1 << 20,
	MAX_PATTERN_COST = 128,
};

#define MIDR_WITHOUT_REVISION UINT64_C(0xff0ffff0)

struct walk {
	const struct cpu_identity *cpu;
	mapfile_visitor *visit;
	void *data;
	struct error *error;
	const char *root;
	const char *folder;
};

static bool matches_whole(const regex_t *expression, const char *text)
{
	regmatch_t match;

	return regexec(expression, text, 1, &match, 0) == 0 && match.rm_so == 0 &&
	       !text[match.rm_eo];
}

/* Returns 1, 0, -EINVAL or -ENOMEM. A pattern may leave out the stepping. */
static int pattern_matches(const char *pattern, const struct cpu_identity *cpu)
{
	char without_stepping[sizeof(cpu->name)];
	regex_t expression;
	uint64_t midr;

	if (!cpu)
		return 1;
	if (text_after(pattern, "0x"))
		return cpu->vendor == VENDOR_ARM && text_to_u64(pattern, &midr) == 0 &&
		       (((midr ^ cpu->midr) & MIDR_WITHOUT_REVISION) == 0 ||
			(midr && midr == cpu_model(cpu)->midr_in_files));

	const int cost = pattern_cost(pattern, NULL);
	if (cost < 0 || cost > MAX_PATTERN_COST)
		return -EINVAL;

	const int r = regcomp(&expression, pattern, REG_EXTENDED | REG_ICASE);
	if (r != 0)
		return r == REG_ESPACE ? -ENOMEM : -EINVAL;
	snprintf(without_stepping, sizeof(without_stepping), "%s-%u-%X", cpu->vendor_name,
		 cpu->family, cpu->model);
	errno = 0;

	const bool found = matches_whole(&expression, without_stepping) ||
			   matches_whole(&expression, cpu->name);
	const bool starved = errno == ENOMEM; /* glibc reports that as no match */
	regfree(&expression);
	return starved ? -ENOMEM : found;
}

static const char *pmu_of_role(const char *role)
{
	if (strcasecmp(role, "Core") == 0)
		return "cpu_core";
	return strcasecmp(role, "Atom") == 0 ? "cpu_atom" : "cpu_lowpower";
}

static bool is_missing(const char *path)
{
	return access(path, F_OK) < 0 && (errno == ENOENT || errno == ENOTDIR);
}

static int visit_file(const struct walk *walk, const char *const *row)
{
	const char *name = row[FILE_NAME] + (row[FILE_NAME][0] == '/');
	const bool hybrid = strcmp(row[TYPE], "hybridcore") == 0;
	char path[PATH_MAX];
	char beside[PATH_MAX];
	struct mapped_file file = {
		.path = path,
		.root = walk->root,
		.pmu = hybrid ? pmu_of_role(row[ROLE]) : NULL,
		.uncore = text_after(row[TYPE], "uncore"),
	};

	if (!hybrid && !file.uncore && strcmp(row[TYPE], "core") != 0)
		return 0;
	if (path_format(path, "%s/%s", walk->root, name) < 0 ||
	    path_format(beside, "%s/%s", walk->root, basename(name)) < 0)
		return read_failure(walk->error, -ENAMETOOLONG, walk->root);
	/* People who fetch single files tend to drop them beside the mapfile. */
	file.missing = is_missing(path);
	if (file.missing && !is_missing(beside)) {
		file.path = beside;
		file.missing = false;
	}
	return walk->visit(&file, walk->data);
}

static int visit_in_folder(const char *name, void *data)
{
	const struct walk *walk = data;
	char path[PATH_MAX];
	const struct mapped_file file = {
		.path = path,
		.root = walk->root,
		.uncore = text_after(name, "uncore"),
		.in_tree = true,
		.metrics = strstr(name, "metric"),
	};

	if (!text_ends_with(name, ".json"))
		return 0;
	if (path_format(path, "%s/%s", walk->folder, name) < 0)
		return -ENAMETOOLONG;
	return walk->visit(&file, walk->data);
}

static int visit_folder(struct walk walk, const char *name)
{
	char path[PATH_MAX];

	if (path_format(path, "%s/%s", walk.root, name) < 0)
		return read_failure(walk.error, -ENAMETOOLONG, walk.root);
	if (is_missing(path))
		return walk.visit(&(struct mapped_file){path, walk.root, .missing = true},
				  walk.data);
	/* The visitor, if it is what fails, puts its own sentence in place of this one. */
	error_format(walk.error, "cannot list %s", path);
	walk.folder = path;
	return directory_each(path, visit_in_folder, &walk);
}

static void split_row(char *line, const char *row[N_COLUMNS])
{
	for (size_t i = 0; i < N_COLUMNS; i++) {
		char *cell = line ? strsep(&line, ",") : NULL;

		if (cell) {
			cell += strspn(cell, " \"");
			cell[strcspn(cell, "\"\r")] = '\0';
		}
		row[i] = cell ? cell : "";
	}
}

static int walk_rows(const struct walk *walk, const char *path, char *text)
{
	const char *row[N_COLUMNS];
	unsigned number = 1;

	if (text_after(text, "\xef\xbb\xbf"))
		text += 3;
	for (char *line; (line = strsep(&text, "\n")); number++) {
		split_row(line, row);
		if (!*row[PATTERN] || *row[PATTERN] == '#' ||
		    strcmp(row[PATTERN], "Family-model") == 0)
			continue;

		int r = *row[FILE_NAME] && *row[TYPE] ? pattern_matches(row[PATTERN], walk->cpu)
						      : -EINVAL;
		if (r == -EINVAL)
			return error_set(
				walk->error, r,
				"%s:%u: expected a CPU pattern, a version, a file and a type", path,
				number);
		if (r < 0)
			return error_no_memory(walk->error);
		if (r == 0)
			continue;

		/* In the kernel's layout a row names a folder, and the first that matches wins. */
		const bool folder = !text_ends_with(row[FILE_NAME], ".json");
		r = folder ? visit_folder(*walk, row[FILE_NAME]) : visit_file(walk, row);
		if (r != 0 || (folder && walk->cpu))
			return r;
	}
	return 0;
}

int mapfile_each(const char *directory, const struct cpu_identity *cpu, mapfile_visitor *visit,
		 void *data, struct error *error)
{
	static const char places[][12] = {"", "/x86", "/arm64", "/arch/x86", "/arch/arm64"};
	CLEANUP(buffer_release) struct buffer text = {0};
	char root[PATH_MAX];
	char path[PATH_MAX];
	const struct walk walk = {cpu, visit, data, error, root, NULL};
	int r = 0;

	for (size_t i = 0; i < ARRAY_SIZE(places) && r == 0; i++) {
		if (path_format(root, "%s%s", directory, places[i]) < 0 ||
		    path_format(path, "%s/mapfile.csv", root) < 0)
			return read_failure(error, -ENAMETOOLONG, directory);
		r = file_read(path, MAX_MAPFILE_SIZE, &text);
		if (r == -ENOENT || r == -ENOTDIR)
			r = 0;
		else if (r == -EFBIG)
			r = error_set(error, -EINVAL, "%s: a mapfile is at most 1 MiB", path);
		else
			r = r < 0 ? read_failure(error, r, path)
				  : walk_rows(&walk, path, text.data);
	}
	return r;
}
