/* The only file that knows libpfm4. */
#include "lib/events/sources/libpfm.h"

#include <ctype.h>
#include <dlfcn.h>
#include <perfmon/pfmlib.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/events/finding.h"
#include "lib/events/sources/libpfm-models.h"

enum {
	MAX_TABLES = 2048, /* a newer library has more than this header's PFM_PMU_MAX */
	MAX_CODES = 8,
	NAME_SIZE = SPELLING_MAX_LENGTH + 64,
	/* User, kernel, interrupt and enable: Linux sets these itself. */
	CORE_CONTROL_BITS = 0x530000,
	UNCORE_CONTROL_BITS = 0x500000,
};

/* libpfm4's state belongs to the process, and none of it is locked. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct {
	enum {
		UNTRIED,
		MISSING,
		READY
	} state;
	pfm_pmu_info_t last_hit; /* of a search in every table; the next name is likely there too */
	__typeof__(pfm_initialize) *initialize;
	__typeof__(pfm_find_event) *find_event;
	__typeof__(pfm_get_pmu_info) *get_pmu_info;
	__typeof__(pfm_get_event_info) *get_event_info;
	__typeof__(pfm_get_event_attr_info) *get_event_attr_info;
	__typeof__(pfm_get_event_next) *get_event_next;
	__typeof__(pfm_get_os_event_encoding) *get_os_event_encoding;
} pfm;

#define BIND(library, function) (pfm.function = dlsym(library, "pfm_" #function))

/* Returns 1 if the library can be used, 0 if not, or -ENOMEM. */
static int load(void)
{
	if (pfm.state != UNTRIED)
		return pfm.state == READY;
	errno = 0;

	void *library = dlopen("libpfm.so.4", RTLD_NOW | RTLD_LOCAL);
	if (!library && errno == ENOMEM)
		return -ENOMEM;
	if (library && BIND(library, initialize) && BIND(library, find_event) &&
	    BIND(library, get_pmu_info) && BIND(library, get_event_info) &&
	    BIND(library, get_event_attr_info) && BIND(library, get_event_next) &&
	    BIND(library, get_os_event_encoding)) {
		pfm.state = pfm.initialize() == PFM_SUCCESS ? READY : MISSING;
		return pfm.state == READY;
	}
	/* It stays untried: it may be installed, or descriptors freed, before the next reload. */
	return 0;
}

static void unlock(const int *loaded UNUSED)
{
	pthread_mutex_unlock(&mutex);
}

/* Holds the lock to the end of the scope, with the result of load() in a variable. */
#define LOCK_AND_LOAD(loaded) \
	CLEANUP(unlock) const int loaded = (pthread_mutex_lock(&mutex), load())

/* Moves to the next of the library's tables, starting from {0}. */
static bool next_table(pfm_pmu_info_t *table)
{
	for (int id = (int)table->pmu + 1; id < MAX_TABLES; id++) {
		*table = (pfm_pmu_info_t){.size = sizeof(*table)};
		if (pfm.get_pmu_info((pfm_pmu_t)id, table) == PFM_SUCCESS &&
		    table->type != PFM_PMU_TYPE_OS_GENERIC)
			return true;
	}
	return false;
}

/* On Arm, libpfm4 detects the exact core; with two kinds of core it would pick one for both. */
static bool is_detected_arm(const struct host *host)
{
	return host->cpu.vendor == VENDOR_ARM && !host->described && !host->hybrid;
}

static bool may_cover(const struct host *host)
{
	return libpfm_model_of(&host->cpu) || is_detected_arm(host);
}

/* "" if the table is this host's core table, a kind of PMU for one of its uncore, else NULL. */
static const char *role_of(const struct host *host, const pfm_pmu_info_t *table)
{
	const struct libpfm_model *model = libpfm_model_of(&host->cpu);

	if (model)
		return strcmp(table->name, model->core) == 0 ? ""
							     : libpfm_kind_of(model, table->name);
	if (is_detected_arm(host) && table->is_present && table->type == PFM_PMU_TYPE_CORE &&
	    text_after(table->name, "arm"))
		return "";
	return NULL;
}

static bool is_uncore_name(const char *name)
{
	return strncasecmp(name, "unc_", 4) == 0;
}

static bool find_table(const struct host *host, const char *role, pfm_pmu_info_t *ret)
{
	for (*ret = (pfm_pmu_info_t){0}; next_table(ret);) {
		const char *own = role_of(host, ret);

		if (own && strcmp(own, role) == 0)
			return true;
	}
	return false;
}

/* Visits an event once for each umask, or once if it has none. */
static int visit_umasks(int index, struct catalog_entry entry, catalog_visitor *visit, void *data)
{
	pfm_event_info_t event = {.size = sizeof(event)};
	char name[NAME_SIZE];
	bool has_umask = false;

	int r = pfm.get_event_info(index, PFM_OS_NONE, &event);
	entry.name = name;
	for (int i = 0; r == PFM_SUCCESS && i <= event.nattrs; i++) {
		pfm_event_attr_info_t umask = {.size = sizeof(umask)};

		if (i < event.nattrs)
			r = pfm.get_event_attr_info(index, i, PFM_OS_NONE, &umask);
		if (i < event.nattrs ? umask.type != PFM_ATTR_UMASK : has_umask)
			continue;
		has_umask = i < event.nattrs;
		snprintf(name, sizeof(name), "%s%s%s", event.name, has_umask ? "." : "",
			 has_umask ? umask.name : "");
		for (char *at = name; *at; at++)
			*at = (char)tolower((unsigned char)*at);
		entry.description = has_umask ? umask.desc : event.desc;
		entry.precise = has_umask ? umask.is_precise : event.is_precise;

		const int stop = visit(&entry, data);
		if (stop != 0)
			return stop;
	}
	return r == PFM_ERR_NOMEM ? -ENOMEM : 0;
}

static int has_name(const struct catalog_entry *entry, void *name)
{
	return strcasecmp(entry->name, name) == 0;
}

/* Whether the table has EVENT.UMASK, which may lack a filter's value. Returns 1, 0 or -ENOMEM. */
static int is_listed(const pfm_pmu_info_t *table, const char *name)
{
	char event[NAME_SIZE];

	snprintf(event, sizeof(event), "%s::%.*s", table->name, (int)strcspn(name, ".:"), name);

	const int index = pfm.find_event(event);
	return index < 0 ? 0
			 : visit_umasks(index, (struct catalog_entry){0}, has_name, (void *)name);
}

struct encoded {
	int status; /* libpfm4's */
	int event;
	int n_codes;
	uint64_t codes[MAX_CODES];
};

/* Returns 1 if the table has the name, even if it then refuses it; 0 if not; or -ENOMEM. */
static int encode(const pfm_pmu_info_t *table, const char *name, struct encoded *ret)
{
	pfm_pmu_encode_arg_t argument = {
		.size = sizeof(argument), .codes = ret->codes, .count = MAX_CODES};
	const char *prefix_end = strstr(name, "::");
	char full[NAME_SIZE];

	*ret = (struct encoded){0};
	/* A prefix such as skx:: must name this table. */
	if (prefix_end && (strlen(table->name) != (size_t)(prefix_end - name) ||
			   strncasecmp(table->name, name, strlen(table->name)) != 0))
		return 0;
	snprintf(full, sizeof(full), "%s::%s", table->name, prefix_end ? prefix_end + 2 : name);
	ret->status = pfm.get_os_event_encoding(full, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &argument);
	ret->event = argument.idx;
	ret->n_codes = argument.count;
	if (ret->status == PFM_ERR_NOMEM)
		return -ENOMEM;
	/* With no qualifier given, a bad attribute is one that the event needs. */
	if (ret->status == PFM_ERR_ATTR)
		return strpbrk(name, ".:") ? is_listed(table, name) : 1;
	return ret->status == PFM_SUCCESS || ret->status == PFM_ERR_UMASK ||
	       ret->status == PFM_ERR_FEATCOMB || ret->status == PFM_ERR_ATTR_VAL;
}

/* perf's EVENT.UMASK.MORE is libpfm4's EVENT:UMASK_MORE. Returns as encode(). */
static int encode_any_spelling(const pfm_pmu_info_t *table, const char *name, struct encoded *ret)
{
	char joined[NAME_SIZE];
	const int r = encode(table, name, ret);

	if (r != 0 || strchr(name, '.') == strrchr(name, '.'))
		return r;
	snprintf(joined, sizeof(joined), "%s", name);
	for (char *dot = strchr(joined, '.'); dot && (dot = strchr(dot + 1, '.'));)
		*dot = '_';
	return encode(table, joined, ret);
}

static int visit_table(const pfm_pmu_info_t *table, struct catalog_entry entry,
		       catalog_visitor *visit, void *data)
{
	int r = 0;

	for (int index = table->first_event; index >= 0 && r == 0;
	     index = pfm.get_event_next(index))
		r = visit_umasks(index, entry, visit, data);
	return r;
}

struct description {
	const char *umask; /* the last one in the spelling, or NULL */
	const char *text;
	bool precise;
};

static int match_umask(const struct catalog_entry *entry, void *data)
{
	struct description *description = data;
	const char *dot = strchr(entry->name, '.');

	if (dot && (!description->umask || strcasecmp(dot + 1, description->umask) != 0))
		return 0;
	description->text = entry->description;
	description->precise = entry->precise;
	return 1;
}

static int describe(const struct lookup *lookup, const char *name, int index, struct finding *ret)
{
	const char *last = strrchr(name, ':') ? strrchr(name, ':') : strchr(name, '.');
	struct description description = {.umask = last ? last + 1 : NULL};

	if (visit_umasks(index, (struct catalog_entry){0}, match_umask, &description) < 0)
		return error_no_memory(lookup->error);
	/* The library is never unloaded, so its text is as good as static. */
	ret->description = description.text;
	ret->precise = description.precise;
	return 0;
}

static int translate(const struct lookup *lookup, const struct pmu *pmu,
		     const struct encoded *encoded, struct finding *ret)
{
	const uint64_t *codes = encoded->codes;
	const uint64_t second = encoded->n_codes > 1 ? codes[1] : 0;
	const uint64_t third = encoded->n_codes > 2 ? codes[2] : 0;
	struct event_code *code = &finding_add(ret, VIA_LIBPFM, pmu->type, codes[0])->code;

	if (lookup->host->cpu.vendor == VENDOR_ARM) {
		code->config &= 0xffff;
	} else if (pmu->core || lookup->host->cpu.vendor == VENDOR_AMD) {
		code->config &= ~(uint64_t)CORE_CONTROL_BITS;
		code->config1 = second;
	} else {
		const bool packs_filters = strstr(" uncore_cbox uncore_cha uncore_pcu", pmu->kind);

		if ((second || third) && !packs_filters)
			return finding_refuse(lookup, ret, REASON_UNSUPPORTED,
					      "libpfm4's filter for %s cannot be passed to Linux; "
					      "write the event's terms between slashes",
					      pmu->kind);
		code->config &= ~(uint64_t)UNCORE_CONTROL_BITS;
		code->config1 = second | third << 32;
	}
	return 0;
}

/* Puts Intel's code in the place of libpfm4's, if they differ. */
static bool correct(const struct host *host, const char *name, struct encoded *encoded)
{
	const struct libpfm_correction *right = libpfm_correction_of(&host->cpu, name);

	if (right)
		*encoded = (struct encoded){
			.event = encoded->status == PFM_SUCCESS ? encoded->event : -1,
			.n_codes = 2,
			.codes = {right->config, right->config1},
		};
	return right;
}

int find_in_libpfm(const struct lookup *lookup, const struct pmu *pmu, const char *name,
		   struct finding *ret)
{
	pfm_pmu_info_t table;
	struct encoded encoded;

	if (!may_cover(lookup->host) || (!pmu->core && !is_uncore_name(name)))
		return 0;

	LOCK_AND_LOAD(loaded);
	int r = loaded;
	if (r > 0)
		r = find_table(lookup->host, pmu->core ? "" : pmu->kind, &table);
	if (r > 0) {
		r = encode_any_spelling(&table, name, &encoded);
		if (r >= 0 && pmu->core && correct(lookup->host, name, &encoded))
			r = 1;
	}
	if (r <= 0)
		return r < 0 ? error_no_memory(lookup->error) : 0;
	if (encoded.status != PFM_SUCCESS)
		return finding_refuse(
			lookup, ret, REASON_UNSUPPORTED,
			"libpfm4 needs %s for this event; `pmcd list %.*s` shows them",
			encoded.status == PFM_ERR_UMASK ? "a umask" : "other umasks or values",
			(int)strcspn(name, ".:"), name);
	r = describe(lookup, name, encoded.event, ret);
	return r < 0 ? r : translate(lookup, pmu, &encoded, ret);
}

int libpfm_lists(const struct host *host, const char *name)
{
	if (!may_cover(host))
		return 0;

	LOCK_AND_LOAD(loaded);
	int r = MIN(loaded, 0);
	for (pfm_pmu_info_t table = {0}; loaded > 0 && r == 0 && next_table(&table);)
		r = role_of(host, &table) ? is_listed(&table, name) : 0;
	return r;
}

int libpfm_uncore_kind(const struct host *host, const char *name, const char **ret)
{
	if (!may_cover(host) || !is_uncore_name(name))
		return 0;

	LOCK_AND_LOAD(loaded);
	for (pfm_pmu_info_t table = {0}; loaded > 0 && next_table(&table);) {
		const char *role = role_of(host, &table);
		const int r =
			role && *role ? encode_any_spelling(&table, name, &(struct encoded){0}) : 0;

		if (r > 0)
			*ret = role;
		if (r != 0)
			return MIN(r, 0);
	}
	return MIN(loaded, 0);
}

static int offer(const struct catalog_entry *entry, void *nearest)
{
	nearest_offer(nearest, entry->name);
	return 0;
}

/* Umasks are slow to walk, so only those of an event with a near name are offered. */
static int offer_table(const pfm_pmu_info_t *table, struct nearest *nearest)
{
	char wanted[sizeof(nearest->name)];
	int r = 0;

	snprintf(wanted, sizeof(wanted), "%.*s", (int)strcspn(nearest->wanted, ".:"),
		 nearest->wanted);
	for (int index = table->first_event; index >= 0 && r == 0;
	     index = pfm.get_event_next(index)) {
		pfm_event_info_t event = {.size = sizeof(event)};
		struct nearest probe = {.wanted = wanted};

		if (pfm.get_event_info(index, PFM_OS_NONE, &event) == PFM_SUCCESS)
			nearest_offer(&probe, event.name);
		if (probe.name[0])
			r = visit_umasks(index, (struct catalog_entry){0}, offer, nearest);
	}
	return r;
}

/* Whether the table repeats the one before it, as skx_unc_imc1 does skx_unc_imc0. */
static bool is_later_unit(const pfm_pmu_info_t *table)
{
	return strstr(table->name, "_unc_") &&
	       strchr("123456789", table->name[strlen(table->name) - 1]);
}

int libpfm_known_anywhere(const char *name, struct nearest *nearest)
{
	LOCK_AND_LOAD(loaded);
	int r = 0;

	if (loaded <= 0)
		return loaded;
	if (pfm.last_hit.name)
		r = encode_any_spelling(&pfm.last_hit, name, &(struct encoded){0});
	for (pfm_pmu_info_t table = {0}; r == 0 && next_table(&table);) {
		r = encode_any_spelling(&table, name, &(struct encoded){0});
		if (r > 0)
			pfm.last_hit = table;
	}
	for (pfm_pmu_info_t table = {0};
	     r == 0 && nearest && !nearest->unwanted && next_table(&table);) {
		if (!is_later_unit(&table))
			r = offer_table(&table, nearest);
	}
	return r;
}

int libpfm_each(const struct host *host, catalog_visitor *visit, void *data)
{
	if (!may_cover(host))
		return 0;

	LOCK_AND_LOAD(loaded);
	int r = MIN(loaded, 0);
	for (pfm_pmu_info_t table = {0}; loaded > 0 && r == 0 && next_table(&table);) {
		const char *role = role_of(host, &table);
		const struct catalog_entry entry = {
			.source = "libpfm",
			.pmu = role && *role ? role : NULL,
			.class = role && *role ? EVENT_UNCORE : EVENT_CORE,
		};

		if (role)
			r = visit_table(&table, entry, visit, data);
	}
	return r;
}
