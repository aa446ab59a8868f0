/* The uncore names of Sandy Bridge-EP to Cascade Lake on which libpfm4 and Linux's files differ. */
#include "lib/events/sources/uncore-errata.h"

#include <fnmatch.h>

#include "lib/cpu/features.h"
#include "lib/events/sources/files.h"
#include "lib/events/sources/libpfm.h"

#define EXTENDED_SELECT (UINT64_C(1) << 21)
#define REFUSED UINT64_MAX

struct erratum {
	const char *tag;
	const char *glob; /* with ksh's @(a|b) */
	uint64_t config;  /* for a libpfm4 name: Intel's code, or REFUSED */
};

/* clang-format off */
/* libpfm4 4.13 gives these the code of a sibling, or of no event. */
static const struct erratum wrong_in_libpfm[] = {
	{"sandy_bridge",   "unc_m_clockticks", 0},
	{"sandy_bridge",   "unc_q_cto_count", 0x200038},
	{"ivy_town",       "unc_h_bypass_imc.taken", 0x0114},
	{"ivy_town",       "unc_h_bypass_imc.not_taken", 0x0214},
	{"ivy_town",       "unc_m_cas_count.rd_wmm", 0x1004},
	{"ivy_town",       "unc_m_cas_count.rd_rmm", 0x2004},
	{"ivy_town",       "unc_p_freq_min_perf_p_cycles", 0x0062},
	{"ivy_town",       "unc_@(h|r2)_ring_*_used.*vr1*", REFUSED},
	{"haswell",        "unc_m_clockticks", 0},
	{"haswell",        "unc_m_cas_count.rd_wmm", 0x1004},
	{"haswell",        "unc_m_cas_count.rd_rmm", 0x2004},
	{"haswell",        "unc_m_@(rd|wr)_cas_rank?.bank@(1[2-5]|g[1-3])", REFUSED},
	{"haswell",        "unc_c_ring_@(ad|ak|bl)_used.@(all|up|down)", REFUSED},
	{"haswell",        "unc_c_ring_bounces.@(ak|bl)", REFUSED},
	{"haswell",        "unc_c_rxr_@(irq|ismq)_retry2.bl_sbo", REFUSED},
	{"haswell",        "unc_h_ring_*_used.@(cw|ccw)", REFUSED},
	{"haswell",        "unc_r2_ring_iv_used.any", 0x0f0a},
	{"haswell",        "unc_r[23]_stall_no_sbo_credit.@(sbo0_bl|sbo1_*)", REFUSED},
	{"broadwell",      "unc_q_rxl_flits_g0.idle", 0x0101},
	{"skylake_server", "unc_c_tor_@(inserts|occupancy).irq", REFUSED},
	{"skylake_server", "unc_upi_[rt]xl_basic_hdr_match.@(rspi|rspcnflt)", REFUSED},
};

/* Linux's files drop the ninth bit of these events' codes, which then select other events. */
static const struct erratum extended[] = {
	{"ring_server",  "unc_q_@(cto_count|txr_*|vna_*|[rt]xl_flits_g[12].*)", 0},
	{"ring_server",  "unc_q_rxl_@(credits_consumed|cycles_ne|inserts|occupancy)_*", 0},
	{"ring_server",  "unc_q_rxl_stalls_vn*", 0},
	{"sandy_bridge", "unc_p_@(*_transition|freq_trans|freq_min_io_p|freq_min_perf_p)_cycles", 0},
	{"ivy_town",     "unc_p_@(delayed_c_state_abort_*|pkg_c_exit_latency)", 0},
};

/* These count nothing until a filter selects something, and Linux's files give them none. */
static const struct erratum filtered[] = {
	{"ring_server",    "unc_c_llc_lookup.*", 0},
	{"skylake_server", "unc_@(c|cha)_llc_lookup.*", 0},
	{"skylake_server", "unc_c_tor_@(inserts|occupancy).*", 0},
};
/* clang-format on */

static const struct erratum *find_erratum(const struct erratum *rows, size_t n,
					  const struct lookup *lookup, const char *name)
{
	char folded[SPELLING_MAX_LENGTH + 1];

	spelling_fold(name, strnlen(name, SPELLING_MAX_LENGTH), folded);
	for (const struct erratum *row = rows; row < rows + n; row++)
		if (cpu_has_tag(&lookup->host->cpu, row->tag) &&
		    fnmatch(row->glob, folded, FNM_EXTMATCH) == 0)
			return row;
	return NULL;
}

/* In libpfm4's spelling, further umasks and filters may follow the one that is wrong. */
static const struct erratum *find_wrong_umask(const struct lookup *lookup, const char *name)
{
	const size_t event = strcspn(name, ".:");
	const struct erratum *row = NULL;
	char pair[SPELLING_MAX_LENGTH + 1];

	memcpy(pair, name, event);
	for (const char *word = name + event; !row; word += 1 + strcspn(word + 1, ".:")) {
		const size_t length = *word ? 1 + strcspn(word + 1, ".:") : 0;

		*(char *)mempcpy(pair + event, word, length) = '\0';
		row = find_erratum(wrong_in_libpfm, ARRAY_SIZE(wrong_in_libpfm), lookup, pair);
		if (!word[length])
			break;
	}
	return row;
}

int find_in_mended_libpfm(const struct lookup *lookup, const struct pmu *pmu, const char *name,
			  struct finding *ret)
{
	const int r = find_in_libpfm(lookup, pmu, name, ret);
	const struct erratum *row = r == 0 && !pmu->core && ret->n_encodings > 0
					    ? find_wrong_umask(lookup, name)
					    : NULL;

	if (!row)
		return r;
	if (row->config == REFUSED || strlen(name) != strlen(row->glob))
		return finding_refuse(lookup, ret, REASON_UNSUPPORTED,
				      "libpfm4's code for this event is not Intel's; install the "
				      "event files, or write its terms between slashes");
	ret->encodings[0].code.config = row->config;
	return 0;
}

int find_in_mended_files(const struct lookup *lookup, const struct pmu *pmu, const char *name,
			 struct finding *ret)
{
	struct event_code *code = &ret->encodings[0].code;
	int r = find_in_files(lookup, pmu, name, ret);

	if (r < 0 || pmu->core || ret->n_encodings == 0)
		return r;
	if (find_erratum(extended, ARRAY_SIZE(extended), lookup, name))
		code->config |= EXTENDED_SELECT;
	if (code->config1 != 0 || lookup->spelling->n_terms > 1 ||
	    !find_erratum(filtered, ARRAY_SIZE(filtered), lookup, name))
		return 0;

	/* libpfm4 selects everything by default. */
	struct finding library = {0};
	r = find_in_libpfm(lookup, pmu, name, &library);
	if (r == 0 && library.n_encodings > 0)
		code->config1 = library.encodings[0].code.config1;
	if (r < 0 || code->config1 != 0)
		return r;
	return finding_refuse(lookup, ret, REASON_UNSUPPORTED,
			      "it counts what a filter selects; give one, as in %s/%s,config1=N/",
			      pmu->kind, name);
}
