#include "tests/unit/support/rig.h"

#include <check.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "daemon/collect/schedule.h"
#include "daemon/collect/scopes/all.h"
#include "daemon/collect/stage.h"
#include "daemon/config/load.h"
#include "daemon/plan/build.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/host/detect.h"
#include "tests/unit/support/spelled-labels.h"

static void start(struct rig *rig)
{
	store_init(&rig->store);
	deferred_executor_init(&rig->jobs);
	rig->collector = collector_new(&rig->sim->kernel, &rig->jobs.executor, &rig->store);
	ck_assert_ptr_nonnull(rig->collector);
}

static void stop(struct rig *rig)
{
	collector_free(rig->collector);
	ck_assert_uint_eq(rig->sim->n_open, 0);
	ck_assert_uint_eq(rig->store.n_series, 0);
	store_release(&rig->store);
}

struct rig *rig_new(struct sim *sim, const char *yaml)
{
	struct rig *rig = calloc(1, sizeof(*rig));

	ck_assert_ptr_nonnull(rig);
	rig->sim = sim;
	start(rig);
	if (yaml)
		ck_assert_msg(rig_load(rig, yaml) == 0, "%s", rig->error.text);
	return rig;
}

void rig_restart(struct rig *rig)
{
	stop(rig);
	start(rig);
}

void rig_free(struct rig *rig)
{
	stop(rig);
	sim_free(rig->sim);
	free(rig);
}

static void drain(struct rig *rig)
{
	rig->jobs.executor.drain(&rig->jobs.executor);
}

static int stage_config(struct rig *rig, struct config *config, struct stage **ret)
{
	CLEANUP(plan_releasep) struct plan *plan = NULL;
	struct host *host = NULL;
	int r = host_new(&rig->sim->kernel, NULL, NULL, &host, &rig->error);

	if (r < 0)
		config_free(config);
	else
		r = plan_build(config, host, &rig->options, &plan, &rig->error);
	return r < 0 ? r : collector_stage(rig->collector, plan, ret, &rig->error);
}

int rig_stage(struct rig *rig, const char *yaml, struct stage **ret)
{
	struct config *config = NULL;

	return config_parse(&all_scopes, "test.yaml", yaml, strlen(yaml), &config, &rig->error)
		       ?: stage_config(rig, config, ret);
}

static int load(struct rig *rig, struct config *config)
{
	struct stage *stage = NULL;
	int r = stage_config(rig, config, &stage);

	if (r == 0)
		r = collector_commit(rig->collector, stage, &rig->error);
	else
		collector_discard(rig->collector, stage);
	drain(rig);
	return r;
}

int rig_load(struct rig *rig, const char *yaml)
{
	struct config *config = NULL;

	return config_parse(&all_scopes, "test.yaml", yaml, strlen(yaml), &config, &rig->error)
		       ?: load(rig, config);
}

static void work(struct rig *rig)
{
	while (collector_work(rig->collector))
		;
	drain(rig);
	if (rig->replans && collector_needs_new_plan(rig->collector))
		load(rig, config_hold(collector_plan(rig->collector)->config));
}

void rig_run(struct rig *rig, double seconds)
{
	const uint64_t end = rig->sim->now + (uint64_t)llround(seconds * 1e9);

	while (rig->sim->now < end) {
		const uint64_t next = MIN(collector_next_tick(rig->collector), end);

		sim_advance(rig->sim, next > rig->sim->now ? next - rig->sim->now : 0);
		work(rig);
	}
}

void rig_scrape(struct rig *rig)
{
	collector_request_reading(rig->collector);
	work(rig);
}

/* What follows the family's name in a metric's, or NULL if the metric is not of that family. */
static const char *suffix_in(const struct family *family, const char *metric)
{
	static const char *const suffixes[][2] = {
		[FAMILY_COUNTER] = {"_total", "_total"},
		[FAMILY_GAUGE] = {"", ""},
		[FAMILY_INFO] = {"_info", "_info"},
		[FAMILY_HISTOGRAM] = {"_sum", "_count"},
	};
	const char *const *own = suffixes[family->spec.type];
	const char *rest = text_after(metric, family->spec.name);

	return rest && (strcmp(rest, own[0]) == 0 || strcmp(rest, own[1]) == 0) ? rest : NULL;
}

static const struct family *find_family(struct rig *rig, const char *metric)
{
	const struct family *family;

	TAILQ_FOREACH (family, &rig->store.families, link)
		if (suffix_in(family, metric))
			return family;
	return NULL;
}

const struct series *rig_held_series(struct rig *rig, const char *metric, const char *labels)
{
	const struct family *family = find_family(rig, metric);

	labels = spelled_labels(labels);
	return family ? map_get(&family->by_labels, labels, strlen(labels)) : NULL;
}

const struct series *rig_series(struct rig *rig, const char *metric, const char *labels)
{
	const struct series *series = rig_held_series(rig, metric, labels);

	return series && series->present ? series : NULL;
}

double rig_value(struct rig *rig, const char *format, ...)
{
	char metric[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(metric, sizeof(metric), format, arguments);
	va_end(arguments);

	char *labels = strchr(metric, '{');
	if (labels) {
		*labels++ = '\0';
		labels[strlen(labels) - 1] = '\0';
	}

	const struct series *series = rig_series(rig, metric, labels ? labels : "");
	if (!series)
		return NAN;
	if (strcmp(suffix_in(series->family, metric), "_count") != 0)
		return series->value / (series->family->spec.nanoseconds ? 1e9 : 1);

	uint64_t count = 0;
	for (size_t i = 0; i <= series->family->spec.n_bounds; i++)
		count += series->buckets[i];
	return (double)count;
}

size_t rig_count(struct rig *rig, const char *metric)
{
	const struct family *family = find_family(rig, metric);
	size_t n = 0;

	for (size_t i = 0; family && i < family->n_series; i++)
		n += family->series[i] && family->series[i]->present;
	return n;
}

void rig_capture_log(void)
{
	const int fd = memfd_create("log", 0);

	ck_assert_int_eq(dup2(fd, STDERR_FILENO), STDERR_FILENO);
	close(fd);
}

size_t rig_count_logged(const char *text)
{
	CLEANUP(buffer_release) struct buffer log = {0};
	size_t n = 0;

	ck_assert_int_eq(file_read("/dev/fd/2", SIZE_MAX, &log), 0);
	for (const char *next = log.data; (next = strstr(next, text)); next++)
		n++;
	return n;
}
