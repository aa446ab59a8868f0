/* Tells a mistyped name from one that another machine of the fleet has. */
#include <stdio.h>
#include <string.h>

#include "lib/events/catalog.h"
#include "lib/events/non-events.h"
#include "lib/events/search.h"
#include "lib/events/sources/libpfm-models.h"
#include "lib/events/sources/source.h"
#include "lib/events/syntax/modifier-words.h"

/* PMUs that some machines have. One that is nearly but not quite among them is a typo. */
static const char usual_pmus[] =
	"cpu cpu_core cpu_atom cpu_lowpower msr power power_core cstate_core cstate_pkg "
	"cstate_module "
	"i915 uncore uncore_arb uncore_cbox uncore_cha uncore_chacms uncore_clock uncore_cxlcm "
	"uncore_cxldp uncore_ha uncore_hbm uncore_iio uncore_imc uncore_imh "
	"uncore_imc_free_running "
	"uncore_iio_free_running uncore_irp uncore_ita uncore_cbb uncore_cbo uncore_sca uncore_m2m "
	"uncore_m2hbm uncore_m2pcie uncore_m3upi uncore_mdf uncore_mdf_sbo uncore_mchbm uncore_pcu "
	"uncore_qpi uncore_r2pcie uncore_r3qpi uncore_sbox uncore_ubox uncore_upi uncore_ubr "
	"uncore_uli uncore_b2cmi uncore_b2cxl uncore_b2hot uncore_b2upi uncore_bbox uncore_mbox "
	"uncore_rbox uncore_wbox uncore_hac_arb uncore_hac_cbo uncore_sncu uncore_cncu "
	"uncore_edc_eclk "
	"uncore_edc_uclk uncore_imc_uclk amd_df amd_l2 amd_l3 amd_nb amd_umc amd_iommu armv8_pmuv3 "
	"arm_cmn arm_ccn arm_dsu arm_ni";

/* Returns whether the spelling's PMU is a slip for another. Only the host's own need no list. */
static bool is_mistyped_pmu(const struct host *host, const char *pmu, struct nearest *ret)
{
	char known[sizeof(usual_pmus)];
	char *rest = memcpy(known, usual_pmus, sizeof(known));
	char kind[SPELLING_MAX_LENGTH + 1];
	size_t length = strlen(pmu);

	while (length > 0 && strchr("0123456789", pmu[length - 1]))
		length--;
	snprintf(kind, sizeof(kind), "%.*s",
		 (int)(length > 0 && pmu[length - 1] == '_' ? length - 1 : strlen(pmu)), pmu);

	struct nearest nearest = {.wanted = kind};
	for (size_t i = 0; i < host->n_pmus; i++) {
		if (pmu_matches(&host->pmus[i], kind))
			return false;
		nearest_offer(&nearest, host->pmus[i].kind);
	}
	for (const char *name; (name = strsep(&rest, " "));) {
		if (pmu_matches(&(struct pmu){.name = name}, kind))
			return false;
		nearest_offer(&nearest, name);
	}
	if (!nearest.name[0] || nearest.distance > 1 || is_wildcard(pmu))
		return false;
	if (ret) {
		ret->distance = nearest.distance;
		snprintf(ret->name, sizeof(ret->name), "%.40s%.80s", nearest.name,
			 ret->wanted + strlen(kind));
	}
	return true;
}

static bool has_pmu(const struct catalog *catalog, const char *name)
{
	for (size_t i = 0; i < catalog->host->n_pmus; i++)
		if (pmu_matches(&catalog->host->pmus[i], name))
			return true;
	return strcasecmp(name, "cpu") == 0;
}

static bool has_later_prefix(const char *name)
{
	const char *end = strstr(name, "::");
	char prefix[SPELLING_MAX_LENGTH + 1];

	snprintf(prefix, sizeof(prefix), "%.*s", end ? (int)(end - name) : 0, name);
	return libpfm_is_later_prefix(prefix);
}

static int known_anywhere(struct catalog *catalog, const struct spelling *spelling,
			  struct nearest *nearest)
{
	int r = 0;

	for (size_t i = 0; i < n_event_sources && r == 0; i++)
		if (event_sources[i].known_anywhere)
			r = event_sources[i].known_anywhere(catalog, spelling, nearest);
	return r;
}

static const char *name_in(const struct spelling *spelling)
{
	for (size_t i = 0; i < spelling->n_terms; i++) {
		struct modifiers flags = {0};

		if (!spelling->terms[i].value &&
		    modifiers_parse(&flags, spelling->terms[i].name, NULL) == 0)
			return spelling->terms[i].name;
	}
	return spelling->name;
}

int catalog_is_typo(struct catalog *catalog, const char *spelling, struct nearest *nearest)
{
	CLEANUP(arena_release) struct arena scratch = {0};
	struct spelling parsed;

	if (nearest)
		*nearest = (struct nearest){.wanted = spelling};

	int r = spelling_parse(spelling, &(struct spelling_hints){0}, &scratch, &parsed, NULL);
	if (r < 0)
		return r == -EINVAL ? 1 : r;
	if (non_event_advice(spelling))
		return !parsed.pmu;
	if (parsed.pmu && !has_pmu(catalog, parsed.pmu))
		return is_mistyped_pmu(catalog->host, parsed.pmu, nearest);

	struct nearest found = {.wanted = name_in(&parsed), .unwanted = !nearest};
	if (!found.wanted || has_later_prefix(found.wanted))
		return 0;
	r = known_anywhere(catalog, &parsed, &found);
	if (r != 0)
		return MIN(r, 0);
	if (!nearest)
		return 1;
	nearest->distance = found.distance;
	if (!found.name[0] || !parsed.pmu ||
	    (size_t)snprintf(nearest->name, sizeof(nearest->name), "%s/%s/", parsed.pmu,
			     found.name) >= sizeof(nearest->name))
		memcpy(nearest->name, found.name, sizeof(found.name));
	return 1;
}
