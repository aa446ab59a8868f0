#include "lib/events/libpfm-models.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/text.h"

/* clang-format off */
static const struct {
	uint8_t models[6];
	struct libpfm_model tables;
} intel[] = {
	{{0x0e},                               {"coreduo", ""}},
	{{0x0f, 0x16, 0x17, 0x1d},             {"core", ""}},
	{{0x1c, 0x26, 0x27, 0x35, 0x36},       {"atom", ""}},
	{{0x1a, 0x1e, 0x1f},                   {"nhm", "nhm_unc"}},
	{{0x2e},                               {"nhm_ex", ""}},
	{{0x25},                               {"wsm", "wsm_unc"}},
	{{0x2c},                               {"wsm_dp", "wsm_unc"}},
	{{0x2f},                               {"wsm_dp", ""}},
	{{0x2a},                               {"snb", "snb_unc"}},
	{{0x2d},                               {"snb_ep", "snbep_unc"}},
	{{0x3a},                               {"ivb", "ivb_unc"}},
	{{0x3e},                               {"ivb_ep", "ivbep_unc"}},
	{{0x3c, 0x45, 0x46},                   {"hsw", ""}},
	{{0x3f},                               {"hsw_ep", "hswep_unc"}},
	{{0x3d, 0x47},                         {"bdw", ""}},
	{{0x4f, 0x56},                         {"bdw_ep", "bdx_unc"}},
	{{0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6}, {"skl", ""}},
	{{0x55},                               {"skx", "skx_unc"}},
	{{0x7d, 0x7e, 0x8c, 0x8d, 0xa7},       {"icl", ""}},
	{{0x6a, 0x6c},                         {"icx", ""}},
	{{0x8f},                               {"spr", ""}},
	{{0x37, 0x4c, 0x4d},                   {"slm", ""}},
	{{0x5c, 0x5f},                         {"glm", ""}},
	{{0x86},                               {"tmt", ""}},
	{{0x57},                               {"knl", ""}},
	{{0x85},                               {"knm", ""}},
};

static const struct {
	uint8_t family, first_model, last_model;
	struct libpfm_model tables;
} amd[] = {
	{0x06, 0x00, 0xff, {"amd64_k7", ""}},
	{0x0f, 0x00, 0xff, {"amd64_k8_revb", ""}},
	{0x10, 0x00, 0xff, {"amd64_fam10h_barcelona", ""}},
	{0x11, 0x00, 0xff, {"amd64_fam11h_turion", ""}},
	{0x12, 0x00, 0xff, {"amd64_fam12h_llano", ""}},
	{0x14, 0x00, 0xff, {"amd64_fam14h_bobcat", ""}},
	{0x15, 0x00, 0xff, {"amd64_fam15h_interlagos", ""}},
	{0x16, 0x00, 0xff, {"amd64_fam16h", ""}},
	{0x17, 0x00, 0x2f, {"amd64_fam17h_zen1", ""}},
	{0x17, 0x30, 0x4f, {"amd64_fam17h_zen2", ""}},
	{0x17, 0x50, 0x5f, {"amd64_fam17h_zen1", ""}},
	{0x17, 0x60, 0xff, {"amd64_fam17h_zen2", ""}},
	{0x19, 0x00, 0x0f, {"amd64_fam19h_zen3", "amd64_fam19h_zen3"}},
	{0x19, 0x10, 0x1f, {"amd64_fam19h_zen4", ""}},
	{0x19, 0x20, 0x5f, {"amd64_fam19h_zen3", "amd64_fam19h_zen3"}},
	{0x19, 0x60, 0xaf, {"amd64_fam19h_zen4", ""}},
};

#define HASWELL_AND_BROADWELL {0x3c, 0x3f, 0x45, 0x46, 0x3d, 0x47, 0x4f, 0x56}
#define ICE_LAKE {0x7d, 0x7e, 0x8c, 0x8d, 0xa7, 0x6a, 0x6c}

/* Where libpfm4's code counts something else than that of Linux 6.12's pmu-events. */
static const struct {
	uint8_t models[8];
	char name[44];
	struct libpfm_correction right;
} corrections[] = {
	{{0x2f},                "mem_uncore_retired.remote_dram",            {0x200f, 0}},
	{{0x3a, 0x3e},          "move_elimination.int_eliminated",           {0x0158, 0}},
	{{0x3a, 0x3e},          "move_elimination.int_not_eliminated",       {0x0458, 0}},
	{{0x3e},                "mem_load_uops_llc_miss_retired.local_dram", {0x03d3, 0}},
	{HASWELL_AND_BROADWELL, "l2_rqsts.code_rd_hit",                      {0xc424, 0}},
	{HASWELL_AND_BROADWELL, "l2_rqsts.demand_data_rd_hit",               {0xc124, 0}},
	{HASWELL_AND_BROADWELL, "l2_rqsts.l2_pf_hit",                        {0xd024, 0}},
	{HASWELL_AND_BROADWELL, "l2_rqsts.l2_pf_miss",                       {0x3024, 0}},
	{HASWELL_AND_BROADWELL, "l2_rqsts.rfo_hit",                          {0xc224, 0}},
	{ICE_LAKE,              "mem_load_misc_retired.uc",                  {0x04d4, 0}},
	{ICE_LAKE,              "topdown.backend_bound_slots",               {0x02a4, 0}},
	{{0x86},                "ocr.demand_data_rd.l3_miss",                {0x01b7, 0x2184000001}},
	{{0x86},                "ocr.demand_rfo.l3_miss",                    {0x01b7, 0x2184000002}},
	{{0x8f},                "arith.idiv_active",                         {0x10008b0, 0}},
	{{0x8f},                "arith.int_divider_active",                  {0x10008b0, 0}},
	{{0x8f},                "exe.amx_busy",                              {0x02b7, 0}},
	{{0x8f},                "int_misc.unknown_branch_cycles",            {0x40ad, 0x7}},
	{{0x8f},                "l2_rqsts.miss",                             {0x3f24, 0}},
	{{0x8f},                "l2_rqsts.references",                       {0xff24, 0}},
	{{0x8f},                "mem_trans_retired.store_sample",            {0x02cd, 0}},
	{{0x8f},                "topdown.backend_bound_slots",               {0x02a4, 0}},
	{{0x8f},                "topdown.bad_spec_slots",                    {0x04a4, 0}},
	{{0x8f},                "topdown.br_mispredict_slots",               {0x08a4, 0}},
	{{0x8f},                "topdown.memory_bound_slots",                {0x10a4, 0}},
	{{0x8f},                "uops_retired.ms",                           {0x04c2, 0x8}},
};

static const struct {
	char ending[8];
	char kind[16];
} kinds[] = {
	{"", "uncore"},               {"_cbo", "uncore_cbox"},      {"_cha", "uncore_cha"},
	{"_ha", "uncore_ha"},         {"_iio", "uncore_iio"},       {"_imc", "uncore_imc"},
	{"_irp", "uncore_irp"},       {"_m2m", "uncore_m2m"},       {"_m3upi", "uncore_m3upi"},
	{"_pcu", "uncore_pcu"},       {"_qpi", "uncore_qpi"},       {"_r2pcie", "uncore_r2pcie"},
	{"_r3qpi", "uncore_r3qpi"},   {"_sbo", "uncore_sbox"},      {"_ubo", "uncore_ubox"},
	{"_upi", "uncore_upi"},       {"_l3", "amd_l3"},
};
/* clang-format on */

static const struct libpfm_model *intel_model(const struct cpu_identity *cpu)
{
	static const struct libpfm_model cascade_lake = {"clx", "skx_unc"};

	if (cpu->family != 6 || cpu->model == 0 || cpu->model > UINT8_MAX)
		return NULL;
	if (cpu->model == 0x55 && cpu->stepping >= 5)
		return &cascade_lake;
	for (size_t i = 0; i < ARRAY_SIZE(intel); i++) {
		if (memchr(intel[i].models, (int)cpu->model, sizeof(intel[i].models)))
			return &intel[i].tables;
	}
	return NULL;
}

const struct libpfm_model *libpfm_model_of(const struct cpu_identity *cpu)
{
	if (cpu->vendor == VENDOR_INTEL)
		return intel_model(cpu);
	for (size_t i = 0; i < ARRAY_SIZE(amd) && cpu->vendor == VENDOR_AMD; i++) {
		if (cpu->family == amd[i].family && cpu->model >= amd[i].first_model &&
		    cpu->model <= amd[i].last_model)
			return &amd[i].tables;
	}
	return NULL;
}

const char *libpfm_kind_of(const struct libpfm_model *model, const char *table)
{
	const char *rest = model->uncore[0] ? text_after(table, model->uncore) : NULL;

	/* The units of a kind have equal tables, so the first stands for all. */
	for (size_t i = 0; i < ARRAY_SIZE(kinds) && rest && strcmp(table, model->core) != 0; i++) {
		const char *unit = text_after(rest, kinds[i].ending);

		if (unit && (!*unit || strcmp(unit, "0") == 0))
			return kinds[i].kind;
	}
	return NULL;
}

static bool is_spelled(const char *name, const char *text)
{
	for (; *name; name++, text++)
		if (*name != (*text == ':' ? '.' : tolower((unsigned char)*text)))
			return false;
	return !*text;
}

const struct libpfm_correction *libpfm_correction_of(const struct cpu_identity *cpu,
						     const char *name)
{
	if (cpu->vendor != VENDOR_INTEL || cpu->family != 6 || cpu->model == 0)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(corrections); i++) {
		if (memchr(corrections[i].models, (int)cpu->model, sizeof(corrections[i].models)) &&
		    is_spelled(corrections[i].name, name))
			return &corrections[i].right;
	}
	return NULL;
}
