/* What is known of a CPU from its model number alone. */
#include "lib/host/model.h"

#include <string.h>

#include "lib/base/macros.h"

#define ALL_ARCHITECTURAL 0x7f

struct intel_model {
	uint8_t design;
	uint8_t version;
	uint8_t general; /* of one thread; on a hybrid, what both kinds of core have */
	uint8_t fixed;
	uint8_t width;
	bool hybrid;
	uint8_t models[10]; /* of family 6; 0 ends the list */
};

static const struct intel_model intel_models[] = {
	{DESIGN_P6,
	 0,
	 2,
	 0,
	 40,
	 false,
	 {0x01, 0x03, 0x05, 0x06, 0x07, 0x08, 0x09, 0x0a, 0x0b, 0x0d}},
	{DESIGN_YONAH, 1, 2, 0, 40, false, {0x0e}},
	{DESIGN_CORE2, 2, 2, 3, 40, false, {0x0f, 0x16, 0x17, 0x1d}},
	{DESIGN_NEHALEM, 3, 4, 3, 48, false, {0x1a, 0x1e, 0x1f, 0x2e}},
	{DESIGN_WESTMERE, 3, 4, 3, 48, false, {0x25, 0x2c, 0x2f}},
	{DESIGN_SANDY_BRIDGE, 3, 4, 3, 48, false, {0x2a, 0x2d, 0x3a, 0x3e}},
	{DESIGN_HASWELL, 3, 4, 3, 48, false, {0x3c, 0x3f, 0x45, 0x46, 0x3d, 0x47, 0x4f, 0x56}},
	{DESIGN_SKYLAKE, 4, 4, 3, 48, false, {0x4e, 0x5e, 0x55, 0x66, 0x8e, 0x9e, 0xa5, 0xa6}},
	{DESIGN_ICE_LAKE, 5, 8, 4, 48, false, {0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0x9d, 0xa7}},
	/* Sapphire, Emerald and Granite Rapids */
	{DESIGN_GOLDEN_COVE, 5, 8, 4, 48, false, {0x8f, 0xcf, 0xad, 0xae}},
	/* Alder and Raptor Lake; Meteor Lake; Lunar and Arrow Lake */
	{DESIGN_GOLDEN_COVE, 5, 6, 3, 48, true, {0x97, 0x9a, 0xb7, 0xba, 0xbf}},
	{DESIGN_GOLDEN_COVE, 5, 8, 3, 48, true, {0xaa, 0xac, 0xb5}},
	{DESIGN_LION_COVE, 6, 8, 3, 48, true, {0xbd, 0xc5, 0xc6}},
	{DESIGN_BONNELL, 3, 2, 3, 40, false, {0x1c, 0x26, 0x27, 0x35, 0x36}},
	/* Silvermont and Xeon Phi; Goldmont; Tremont; Gracemont; Crestmont */
	{DESIGN_LATER_ATOM, 3, 2, 3, 40, false, {0x37, 0x4a, 0x4c, 0x4d, 0x5a, 0x75, 0x57, 0x85}},
	{DESIGN_LATER_ATOM, 4, 4, 3, 48, false, {0x5c, 0x5f, 0x7a}},
	{DESIGN_LATER_ATOM, 5, 4, 3, 48, false, {0x86, 0x96, 0x9c}},
	{DESIGN_LATER_ATOM, 5, 6, 3, 48, false, {0xbe}},
	{DESIGN_LATER_ATOM, 5, 8, 3, 48, false, {0xaf, 0xb6}},
};

static const struct intel_model *find_intel(const struct cpu_identity *identity)
{
	static const struct intel_model netburst = {DESIGN_NETBURST, 0, 18, 0, 40, false, {0}};
	static const struct intel_model older = {DESIGN_UNKNOWN, 0, 0, 0, 0, false, {0}};
	static const struct intel_model newer = {DESIGN_UNKNOWN, 3, 4, 3, 48, false, {0}};

	if (identity->family == 15)
		return &netburst;
	if (identity->family < 6)
		return &older;
	if (identity->family > 6 || identity->model == 0 || identity->model > UINT8_MAX)
		return &newer;
	for (size_t i = 0; i < ARRAY_SIZE(intel_models); i++)
		if (memchr(intel_models[i].models, (int)identity->model,
			   sizeof(intel_models[i].models)))
			return &intel_models[i];
	return &newer;
}

static enum cpu_design amd_design(unsigned family, unsigned model)
{
	const unsigned series = model >> 4;

	switch (family) {
	case 0x17:
		return series <= 2 || series == 5 ? DESIGN_ZEN1 : DESIGN_ZEN2;
	case 0x18: /* Hygon */
		return DESIGN_ZEN1;
	case 0x19:
		return series == 0 || (series >= 2 && series <= 5) ? DESIGN_ZEN3 : DESIGN_ZEN4;
	case 0x1a:
		/* The family's other models are a later design, with other events. */
		if (series <= 2 || series == 4 || series == 6 || series == 7 ||
		    (model >= 0xd0 && model <= 0xd7))
			return DESIGN_ZEN5;
		return DESIGN_UNKNOWN;
	default:
		return DESIGN_UNKNOWN;
	}
}

enum cpu_design cpu_design(const struct cpu_identity *identity)
{
	if (identity->vendor == VENDOR_INTEL)
		return find_intel(identity)->design;
	if (identity->vendor == VENDOR_AMD)
		return amd_design(identity->family, identity->model);
	return DESIGN_UNKNOWN;
}

enum cpu_design cpu_core_design(const struct cpu_identity *identity, const char *pmu)
{
	if (identity->vendor == VENDOR_INTEL && pmu &&
	    (strcmp(pmu, "cpu_atom") == 0 || strcmp(pmu, "cpu_lowpower") == 0))
		return DESIGN_LATER_ATOM;
	return cpu_design(identity);
}

bool cpu_is_hybrid(const struct cpu_identity *identity)
{
	return identity->vendor == VENDOR_INTEL && find_intel(identity)->hybrid;
}

bool cpu_has_nehalem_uncore(const struct cpu_identity *identity)
{
	const unsigned model = identity->model;

	return identity->vendor == VENDOR_INTEL && identity->family == 6 &&
	       (model == 0x1a || model == 0x1e || model == 0x25 || model == 0x2c);
}

bool cpu_corrupts_sibling(const struct cpu_identity *identity)
{
	static const uint8_t models[] = {0x2a, 0x2d, 0x3a, 0x3e, 0x3c, 0x3f, 0x45, 0x46};

	return identity->vendor == VENDOR_INTEL && identity->family == 6 &&
	       memchr(models, (int)identity->model, sizeof(models));
}

bool cpu_miscounts_frontend_stalls(const struct cpu_identity *identity)
{
	return identity->vendor == VENDOR_ARM && identity->family == 0xc0 &&
	       (identity->model == 0xac3 || identity->model == 0xac4);
}

bool cpu_has_branch_records(const struct cpu_identity *identity)
{
	switch (cpu_design(identity)) {
	case DESIGN_P6:
	case DESIGN_NETBURST:
	case DESIGN_YONAH:
	case DESIGN_ZEN1:
	case DESIGN_ZEN2:
	case DESIGN_ZEN3:
		return false;
	case DESIGN_BONNELL: /* Linux turns them off for an erratum */
		return identity->model != 0x1c || identity->stepping >= 10;
	case DESIGN_UNKNOWN:
		return identity->vendor == VENDOR_INTEL ||
		       (identity->vendor == VENDOR_AMD && identity->family >= 0x1a);
	default:
		return true;
	}
}

static struct cpu_counters intel_counters(const struct intel_model *model)
{
	return (struct cpu_counters){
		.version = model->version,
		.general = model->general,
		.general_width = model->width,
		.fixed = model->fixed,
		.fixed_width = model->fixed ? model->width : 0,
		.architectural = model->version ? ALL_ARCHITECTURAL : 0,
		.any_deprecated = model->version >= 5,
	};
}

void cpu_model_counters(const struct cpu_identity *identity, struct cpu_counters *ret)
{
	*ret = (struct cpu_counters){0};
	switch (identity->vendor) {
	case VENDOR_INTEL:
		*ret = intel_counters(find_intel(identity));
		break;
	case VENDOR_AMD:
		ret->general = identity->family == 0x15 || identity->family >= 0x17 ? 6 : 4;
		ret->general_width = 48;
		break;
	case VENDOR_ARM:
		/* Only the kernel may read the real number. The fixed one is the cycle counter. */
		ret->general = 6;
		ret->general_width = 32;
		ret->fixed = 1;
		ret->fixed_width = 64;
		break;
	case VENDOR_OTHER:
		break;
	}
}
