#include "lib/events/sources/files.h"

#include <ctype.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/base/file.h"
#include "lib/events/finding.h"
#include "lib/events/sources/event-file.h"
#include "lib/events/sources/records.h"
#include "lib/events/terms.h"

/* Uncore files are several times as large, so they are read only for a name that needs them. */
enum half {
	CORE_FILES,
	UNCORE_FILES,
	N_HALVES,
};

struct event_files {
	const struct host *host;
	struct event_table tables[N_HALVES];
	bool loaded[N_HALVES];
	struct metric_table metrics;
	bool metrics_loaded;
	char version[64];  /* empty until a file is read */
	char missing[256]; /* the first core file that a mapfile names in vain */

	/* The names in the files of every CPU, to tell typos by. */
	struct map all_names;
	struct map all_metrics; /* and their groups */
	bool scanned;
	struct arena arena;

	size_t n_dirs;
	const char *dirs[];
};

static void add_directory(struct event_files *files, const char *directory)
{
	for (size_t i = 0; i < files->n_dirs; i++) {
		if (strcmp(files->dirs[i], directory) == 0)
			return;
	}
	files->dirs[files->n_dirs++] = directory;
}

struct event_files *event_files_new(const struct host *host, const char *const *dirs, size_t n_dirs)
{
	struct event_files *files = calloc(1, sizeof(*files) + n_dirs * sizeof(*dirs));

	if (!files)
		return NULL;
	files->host = host;
	for (size_t i = 0; i < n_dirs; i++)
		add_directory(files, dirs[i]);
	return files;
}

void event_files_free(struct event_files *files)
{
	if (!files)
		return;
	for (size_t i = 0; i < N_HALVES; i++)
		event_table_release(&files->tables[i]);
	metric_table_release(&files->metrics);
	map_release(&files->all_names);
	map_release(&files->all_metrics);
	arena_release(&files->arena);
	free(files);
}

int event_files_add_default_dirs(struct arena *arena, const char **dirs, size_t *count)
{
	char program[PATH_MAX] = "";

	if (readlink("/proc/self/exe", program, sizeof(program) - 1) > 0) {
		const char *beside = arena_printf(arena, "%s/events", dirname(program));

		if (!beside)
			return -ENOMEM;
		if (access(beside, F_OK) == 0)
			dirs[(*count)++] = beside;
	}
	dirs[(*count)++] = PKGDATADIR "/events";
	if (strcmp(dirs[*count - 1], CATALOG_SYSTEM_DIR) != 0)
		dirs[(*count)++] = CATALOG_SYSTEM_DIR;
	return 0;
}

struct loading {
	struct event_files *files;
	const char *directory;
	enum half half;
	struct error *error;
};

static void note_version(const struct loading *loading)
{
	char *version = loading->files->version;
	const size_t size = sizeof(loading->files->version);

	if (!version[0] && file_read_line(version, size, "%s/version", loading->directory) <= 0)
		snprintf(version, size, "unknown");
}

const char *event_files_version(const struct event_files *files)
{
	return files->version[0] ? files->version : NULL;
}

static int load_file(const struct mapped_file *file, void *data)
{
	const struct loading *loading = data;
	struct event_files *files = loading->files;

	if (file->metrics || file->uncore != (loading->half == UNCORE_FILES))
		return 0;
	if (!file->missing) {
		note_version(loading);
		return event_table_read(&files->tables[loading->half], files->host, file,
					loading->error);
	}
	if (!file->uncore && !files->missing[0])
		text_printable(file->path, files->missing, sizeof(files->missing));
	return 0;
}

static int visit_own_files(struct loading *loading, mapfile_visitor *visit)
{
	const struct event_files *files = loading->files;
	int r = 0;

	/* Only one core's MIDR is known, and its events would be wrong for the other kind. */
	if (files->host->hybrid && files->host->cpu.vendor == VENDOR_ARM)
		return 0;
	for (size_t i = 0; i < files->n_dirs && r == 0; i++) {
		loading->directory = files->dirs[i];
		r = mapfile_each(files->dirs[i], &files->host->cpu, visit, loading, loading->error);
	}
	return r;
}

static int load(struct event_files *files, enum half half, struct error *error)
{
	struct loading loading = {.files = files, .half = half, .error = error};
	const int r = files->loaded[half] ? 0 : visit_own_files(&loading, load_file);

	if (r < 0)
		event_table_release(&files->tables[half]);
	files->loaded[half] = r == 0;
	return r;
}

/* Intel's own files of metrics have another format, so only the kernel's layout is read. */
static int load_metric_file(const struct mapped_file *file, void *data)
{
	const struct loading *loading = data;

	if (!file->in_tree)
		return 0;
	note_version(loading);
	return metric_table_read(&loading->files->metrics, file, loading->error);
}

int event_files_metrics(struct event_files *files, const struct metric_table **ret,
			struct error *error)
{
	*ret = &files->metrics;
	if (files->metrics_loaded)
		return 0;

	const int r = visit_own_files(&(struct loading){.files = files, .error = error},
				      load_metric_file);
	if (r < 0)
		metric_table_release(&files->metrics);
	metric_table_link(&files->metrics);
	files->metrics_loaded = r == 0;
	return r;
}

/* libpfm4's EVENT:UMASK is the file's event.umask. */
static void *find_name(const struct map *map, const char *name)
{
	char lower[SPELLING_MAX_LENGTH + 1];
	const size_t length = strnlen(name, SPELLING_MAX_LENGTH);

	spelling_fold(name, length, lower);
	return map_get(map, lower, length);
}

/* Whether the event's PMU is one unit of this kind, as uncore_cbox_0 is. */
static bool is_for_one_unit(const struct file_event *event, const struct pmu *pmu)
{
	const char *rest = event->uncore ? text_after(event->pmu, pmu->kind) : NULL;

	return rest && rest[0] == '_' && isdigit((unsigned char)rest[1]);
}

static bool is_for(const struct file_event *event, const struct host *host, const struct pmu *pmu)
{
	if (!event->pmu)
		return pmu->core && !host->hybrid;
	/* A hybrid model with no small cores has the plain PMU; a guest could be on either kind. */
	if (strcmp(pmu->name, "cpu") == 0)
		return strcmp(event->pmu, "cpu_core") == 0 && !host->cpu.hypervisor[0];
	return strcmp(event->pmu, pmu->kind) == 0 || is_for_one_unit(event, pmu);
}

/* With a NULL pmu, finds an event of any uncore PMU. */
static int find_event(struct event_files *files, const struct pmu *pmu, const char *name,
		      const struct file_event **ret, struct error *error)
{
	/* The kernel keeps AMD's uncore events among the core's. */
	const enum half last =
		pmu && (pmu->core || !text_after(pmu->kind, "uncore")) ? CORE_FILES : UNCORE_FILES;

	for (enum half half = CORE_FILES; half <= last; half++) {
		const int r = load(files, half, error);

		if (r < 0)
			return r;
		for (*ret = find_name(&files->tables[half].by_name, name); *ret;
		     *ret = (*ret)->same_name) {
			if (pmu ? is_for(*ret, files->host, pmu) : (*ret)->uncore)
				return 1;
		}
	}
	return 0;
}

static int apply_scale(const struct lookup *lookup, const struct file_event *event,
		       struct finding *finding)
{
	double scale;
	const char *unit = scale_parse(event->scale_unit, &scale);

	/* The files' other units are rates or mislabelled, so those events stay plain counts. */
	if (!unit || strcasecmp(unit, "Bytes") != 0 || scale < 1)
		return 0;
	return finding_scale(lookup, finding, scale, unit);
}

int find_in_files(const struct lookup *lookup, const struct pmu *pmu, const char *name,
		  struct finding *ret)
{
	const struct file_event *event;

	int r = find_event(lookup->catalog->files, pmu, name, &event, lookup->error);
	if (r <= 0)
		return r;
	ret->description = arena_strdup(lookup->arena, event->description);
	if (!ret->description)
		return error_no_memory(lookup->error);
	if (event->unusable)
		return finding_refuse(lookup, ret, REASON_UNSUPPORTED, "%s", event->unusable);
	if (event->needs_filter && lookup->spelling->n_terms < 2)
		return finding_refuse(
			lookup, ret, REASON_UNSUPPORTED,
			"it counts what a filter selects; give one, as in %s/%s,config1=N/",
			pmu->kind, name);

	struct encoding *encoding = finding_add(ret, VIA_FILE, pmu->type, event->config);
	encoding->code.config1 = event->config1;
	encoding->needs.general = event->counters;
	ret->precise = event->precise;
	ret->only_unit = is_for_one_unit(event, pmu) ? event->pmu : NULL;
	r = apply_scale(lookup, event, ret);
	return r < 0 || !event->uncore ? r : finding_set_terms(lookup, pmu, event->terms, ret);
}

int event_files_uncore_kind(struct event_files *files, const char *name, const char **ret,
			    struct error *error)
{
	const struct file_event *event;
	const int r = find_event(files, NULL, name, &event, error);

	if (r > 0)
		*ret = event->pmu;
	return MIN(r, 0);
}

int event_files_advise(struct event_files *files, struct buffer *out, struct error *error)
{
	const struct cpu_identity *cpu = &files->host->cpu;
	const int r = load(files, CORE_FILES, error);

	if (r < 0 || (files->tables[CORE_FILES].first && !files->missing[0]))
		return r;
	if (files->missing[0]) {
		buffer_printf(out,
			      ". For this CPU the mapfile names %s, which is missing: put it there",
			      files->missing);
		return 0;
	}
	buffer_puts(out, ". No event file covers this CPU: install pmcd-exporter-events, or copy ");
	if (cpu->vendor == VENDOR_INTEL)
		buffer_puts(out, "mapfile.csv and the JSON files that it names for this model from "
				 "Intel's perfmon repository (github.com/intel/perfmon), or ");
	buffer_printf(out,
		      "the contents of the kernel's tools/perf/pmu-events/arch/%s, "
		      "into " CATALOG_SYSTEM_DIR
		      " or a directory named in event_dirs or --event-dir",
		      cpu->vendor == VENDOR_ARM ? "arm64" : "x86");
	return 0;
}

struct name_search {
	struct event_files *files;
	struct map seen; /* paths, since many models share a file */
	struct buffer text;
};

static int remember(struct map *map, struct arena *arena, const char *text)
{
	const size_t length = strlen(text);

	if (map_get(map, text, length))
		return 0;

	char *copy = arena_strdup(arena, text);
	return copy && map_put(map, copy, length, copy) == 0 ? 1 : -ENOMEM;
}

/* A value may be a list of names, separated by ;. */
static int scan_values(struct event_files *files, const char *text, const char *key,
		       struct map *names)
{
	char name[SPELLING_MAX_LENGTH + 1];

	while ((text = strstr(text, key))) {
		text += strlen(key);
		text += strspn(text, ": \t\r\n");
		for (bool more = *text == '"'; more; more = *text == ';') {
			const size_t length = strcspn(++text, "\";");

			spelling_fold(text, MIN(length, sizeof(name) - 1), name);
			text += length;
			if (length > 0 && remember(names, &files->arena, name) < 0)
				return -ENOMEM;
		}
	}
	return 0;
}

/* Parsing the files of every CPU would take many seconds, and only their names are wanted. */
static int scan_file(const struct mapped_file *file, void *data)
{
	struct name_search *scan = data;
	int r = file->missing ? 0 : remember(&scan->seen, &scan->files->arena, file->path);

	if (r <= 0)
		return r;
	r = file_read(file->path, MAX_EVENT_FILE_SIZE, &scan->text);
	if (r < 0)
		return r == -ENOMEM ? r : 0;

	struct event_files *files = scan->files;
	const char *text = scan->text.data;
	return scan_values(files, text, "\"EventName\"", &files->all_names)
		?: scan_values(files, text, "\"ArchStdEvent\"", file->metrics ? &files->all_metrics : &files->all_names)
		?: scan_values(files, text, "\"MetricName\"", &files->all_metrics)
		?: scan_values(files, text, "\"MetricGroup\"", &files->all_metrics);
}

static int scan_all(struct event_files *files)
{
	struct name_search scan = {.files = files};
	int r = 0;

	for (size_t i = 0; i < files->n_dirs && !files->scanned && r != -ENOMEM; i++)
		r = mapfile_each(files->dirs[i], NULL, scan_file, &scan, NULL);
	map_release(&scan.seen);
	buffer_release(&scan.text);
	files->scanned = r != -ENOMEM;
	return files->scanned ? 0 : r;
}

static bool is_among(const struct map *names, const char *name, struct nearest *nearest)
{
	size_t cursor = 0;

	if (find_name(names, name))
		return true;
	for (const char *other; !nearest->unwanted && (other = map_next(names, &cursor));)
		nearest_offer(nearest, other);
	return false;
}

int event_files_known_anywhere(struct event_files *files, const char *name, struct nearest *nearest)
{
	return scan_all(files) ?: is_among(&files->all_names, name, nearest);
}

int event_files_metric_known_anywhere(struct event_files *files, const char *name,
				      struct nearest *nearest)
{
	if (scan_all(files) < 0)
		return -ENOMEM;
	return files->all_metrics.count == 0 || strcasecmp(name, "Topdown") == 0 ||
	       is_among(&files->all_metrics, name, nearest);
}

int event_files_each(struct event_files *files, catalog_visitor *visit, void *data,
		     struct error *error)
{
	int r = 0;

	for (enum half half = CORE_FILES; half < N_HALVES && r == 0; half++) {
		r = load(files, half, error);
		for (const struct file_event *event = files->tables[half].first; event && r == 0;
		     event = event->next) {
			const struct catalog_entry entry = {
				.name = event->name,
				.source = "file",
				.pmu = event->pmu,
				.description = event->description,
				.class = event->uncore ? EVENT_UNCORE : EVENT_CORE,
				.needs.general = event->counters,
				.period = event->period,
				.precise = event->precise,
			};

			r = event->unusable ? 0 : visit(&entry, data);
		}
	}
	return r;
}
