#include "lib/host/pmu.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

int directory_each(const char *path, int (*visit)(const char *name, void *data), void *data)
{
	struct dirent **entries;
	const int n = scandir(path, &entries, is_visible, versionsort);
	int r = 0;

	if (n < 0)
		return errno == ENOENT || errno == ENOTDIR ? 0 : -errno;
	for (int i = 0; i < n; i++) {
		if (r == 0)
			r = visit(entries[i]->d_name, data);
		free(entries[i]);
	}
	free(entries);
	return r;
}

static const char *next_line(const char *line)
{
	return strchr(line, '\n') + 1;
}

static int read_assumed(const char *files, const char *path, char *out)
{
	for (const char *line = files; *line; line = next_line(line)) {
		const char *text = text_after(line, path);

		if (text && *text++ == ' ') {
			snprintf(out, PMU_TEXT_SIZE, "%.*s", (int)strcspn(text, "\n"), text);
			return 0;
		}
	}
	return -ENOENT;
}

int pmu_read_file(const struct host *host, const struct pmu *pmu, const char *folder,
		  const char *name, const char *suffix, char *out)
{
	char path[PATH_MAX];

	if (!*name || *name == '.' || strchr(name, '/') ||
	    path_format(path, "%s/%s%s", folder, name, suffix) < 0)
		return -ENOENT;
	if (pmu->assumed)
		return read_assumed(pmu->assumed, path, out);

	const int r = file_read_line(out, PMU_TEXT_SIZE, "%s/" PMU_DEVICES "/%s/%s",
				     host->kernel->sysfs, pmu->name, path);
	return r == -ENOTDIR || r == -ENAMETOOLONG ? -ENOENT : MIN(r, 0);
}

int pmu_each_file(const struct host *host, const struct pmu *pmu, const char *folder,
		  int (*visit)(const char *name, void *data), void *data)
{
	char path[PATH_MAX];
	int r = 0;

	if (!pmu->assumed) {
		r = path_format(path, "%s/" PMU_DEVICES "/%s/%s", host->kernel->sysfs, pmu->name,
				folder);
		return r < 0 ? r : directory_each(path, visit, data);
	}
	for (const char *line = pmu->assumed; *line && r == 0; line = next_line(line)) {
		const char *name = text_after(line, folder);

		if (!name || *name++ != '/')
			continue;
		snprintf(path, sizeof(path), "%.*s", (int)strcspn(name, " "), name);
		r = visit(path, data);
	}
	return r;
}

/* Reads "config1:1,6-10,44". */
static int parse_field(const char *text, struct pmu_field *ret)
{
	static const char words[PMU_CONFIG_WORDS][10] = {"config:", "config1:", "config2:"};
	struct cpuset bits;

	for (unsigned word = 0; word < PMU_CONFIG_WORDS; word++) {
		const char *list = text_after(text, words[word]);

		if (!list)
			continue;
		if (cpuset_parse(list, &bits) < 0 || !bits.words[0] || cpuset_next(&bits, 63) >= 0)
			return -EBADMSG;
		*ret = (struct pmu_field){.word = word, .mask = bits.words[0]};
		return 0;
	}
	return -EBADMSG;
}

int pmu_read_field(const struct host *host, const struct pmu *pmu, const char *term,
		   struct pmu_field *ret)
{
	char text[PMU_TEXT_SIZE];
	const int r = pmu_read_file(host, pmu, "format", term, "", text);

	return r < 0 ? r : parse_field(text, ret);
}

bool pmu_field_set(const struct pmu_field *field, uint64_t value, uint64_t *word)
{
	uint64_t bits = 0;

	for (uint64_t left = field->mask; left; left &= left - 1, value >>= 1) {
		if (value & 1)
			bits |= left & -left;
	}
	if (value)
		return false;
	*word = (*word & ~field->mask) | bits;
	return true;
}

uint64_t pmu_field_get(const struct pmu_field *field, uint64_t word)
{
	uint64_t value = 0;
	uint64_t bit = 1;

	for (uint64_t left = field->mask; left; left &= left - 1, bit <<= 1) {
		if (word & left & -left)
			value |= bit;
	}
	return value;
}

int pmu_read_cpus(const struct kernel *kernel, const char *pmu_name, struct cpuset *ret)
{
	static const char files[][8] = {"cpumask", "cpus"};
	CLEANUP(buffer_release) struct buffer text = {0};
	char path[PATH_MAX];
	int r = -ENOENT;

	for (size_t i = 0; i < ARRAY_SIZE(files) && r == -ENOENT; i++) {
		r = path_format(path, "%s/" PMU_DEVICES "/%s/%s", kernel->sysfs, pmu_name,
				files[i]);
		if (r == 0)
			r = file_read(path, CPUSET_MAX * sizeof("8191,"), &text);
	}
	if (r < 0 || !text.data)
		return r < 0 ? r : -ENOMEM;
	text.data[strcspn(text.data, "\n")] = '\0';
	return cpuset_parse(text.data, ret);
}
