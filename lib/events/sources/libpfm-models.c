#include "lib/events/sources/libpfm-models.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/base/text.h"

/* clang-format off */
/* Where libpfm4's code counts something else than that of Linux 6.12's pmu-events. */
static const struct {
	const char *tags[2];
	char name[44];
	struct libpfm_correction right;
} corrections[] = {
	{{"westmere_ex"},                        "mem_uncore_retired.remote_dram",            {0x200f, 0}},
	{{"ivy_bridge"},                         "move_elimination.int_eliminated",           {0x0158, 0}},
	{{"ivy_bridge"},                         "move_elimination.int_not_eliminated",       {0x0458, 0}},
	{{"ivy_town"},                           "mem_load_uops_llc_miss_retired.local_dram", {0x03d3, 0}},
	{{"haswell", "broadwell"},               "l2_rqsts.code_rd_hit",                      {0xc424, 0}},
	{{"haswell", "broadwell"},               "l2_rqsts.demand_data_rd_hit",               {0xc124, 0}},
	{{"haswell", "broadwell"},               "l2_rqsts.l2_pf_hit",                        {0xd024, 0}},
	{{"haswell", "broadwell"},               "l2_rqsts.l2_pf_miss",                       {0x3024, 0}},
	{{"haswell", "broadwell"},               "l2_rqsts.rfo_hit",                          {0xc224, 0}},
	{{"skylake_client", "skylake_server"},   "uops_retired.stall_cycles",                 {0x18002c2, 0}},
	{{"skylake_client", "skylake_server"},   "uops_retired.total_cycles",                 {0x108002c2, 0}},
	{{"ice_lake_client", "ice_lake_server"}, "mem_load_misc_retired.uc",                  {0x04d4, 0}},
	{{"ice_lake_client", "ice_lake_server"}, "topdown.backend_bound_slots",               {0x02a4, 0}},
	{{"snow_ridge"},                         "ocr.demand_data_rd.l3_miss",                {0x01b7, 0x2184000001}},
	{{"snow_ridge"},                         "ocr.demand_rfo.l3_miss",                    {0x01b7, 0x2184000002}},
	{{"sapphire_rapids"},                    "arith.idiv_active",                         {0x10008b0, 0}},
	{{"sapphire_rapids"},                    "arith.int_divider_active",                  {0x10008b0, 0}},
	{{"sapphire_rapids"},                    "exe.amx_busy",                              {0x02b7, 0}},
	{{"sapphire_rapids"},                    "int_misc.unknown_branch_cycles",            {0x40ad, 0x7}},
	{{"sapphire_rapids"},                    "l2_rqsts.miss",                             {0x3f24, 0}},
	{{"sapphire_rapids"},                    "l2_rqsts.references",                       {0xff24, 0}},
	{{"sapphire_rapids"},                    "mem_trans_retired.store_sample",            {0x02cd, 0}},
	{{"sapphire_rapids"},                    "topdown.backend_bound_slots",               {0x02a4, 0}},
	{{"sapphire_rapids"},                    "topdown.bad_spec_slots",                    {0x04a4, 0}},
	{{"sapphire_rapids"},                    "topdown.br_mispredict_slots",               {0x08a4, 0}},
	{{"sapphire_rapids"},                    "topdown.memory_bound_slots",                {0x10a4, 0}},
	{{"sapphire_rapids"},                    "uops_retired.ms",                           {0x04c2, 0x8}},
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
	{"_upi", "uncore_upi"},       {"_l3", "amd_l3"},            {"_m2pcie", "uncore_m2pcie"},
};

/* The tables of later versions, and those that the library has only when it is built for Arm. */
static const struct {
	char prefix[20];
	char tag[16];
	char pmu[12];
} later_tables[] = {
	{"adl_glc", "alder_lake", "cpu_core"},  {"adl_grt", "alder_lake", "cpu_atom"},
	{"adl_grt", "gracemont", ""},           {"emr", "emerald_rapids", ""},
	{"spr", "emerald_rapids", ""},          {"gnr", "granite_rapids", ""},
	{"amd64_fam1ah_zen5", "zen5", ""},      {"arm_n1", "neoverse_n1", ""},
	{"arm_n2", "neoverse_n2", ""},          {"arm_n3", "neoverse_n3", ""},
	{"arm_v1", "neoverse_v1", ""},          {"arm_v2", "neoverse_v2", ""},
	{"arm_v3", "neoverse_v3", ""},
};
/* clang-format on */

const struct libpfm_model *libpfm_model_of(const struct cpu_identity *cpu)
{
	const struct libpfm_model *model = &cpu_model(cpu)->libpfm;

	return model->core ? model : NULL;
}

const char *libpfm_kind_of(const struct libpfm_model *model, const char *table)
{
	const char *rest = model->uncore ? text_after(table, model->uncore) : NULL;

	/* The units of a kind have equal tables, so the first stands for all. */
	for (size_t i = 0; i < ARRAY_SIZE(kinds) && rest && strcmp(table, model->core) != 0; i++) {
		const char *unit = text_after(rest, kinds[i].ending);

		if (unit && (!*unit || strcmp(unit, "0") == 0))
			return kinds[i].kind;
	}
	return NULL;
}

/* Whether the prefix is the core's table, or one of the uncore beside it, as skx_unc_imc1 is. */
static bool names_table(const char *core, const char *prefix, char pmu[PREFIX_PMU_SIZE])
{
	if (!core || strncasecmp(prefix, core, strlen(core)) != 0)
		return false;

	const char *rest = prefix + strlen(core);
	if (!*rest && !text_ends_with(core, "_unc"))
		return true;
	if (strncasecmp(rest, "_unc", 4) == 0)
		rest += 4;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const size_t length = strlen(kinds[i].ending);

		if (strncasecmp(rest, kinds[i].ending, length) != 0)
			continue;

		const char *unit = rest + length;
		if (unit[strspn(unit, "0123456789")] || strlen(unit) > (length ? 3 : 0))
			continue;
		snprintf(pmu, PREFIX_PMU_SIZE, "%.16s%s%.3s", kinds[i].kind, *unit ? "_" : "",
			 unit);
		return true;
	}
	return false;
}

bool libpfm_prefix_fits(const struct cpu_identity *cpu, const char *prefix,
			char pmu[PREFIX_PMU_SIZE])
{
	const struct cpu_model *model = cpu_model(cpu);

	*pmu = '\0';
	if (names_table(model->libpfm.core, prefix, pmu) ||
	    names_table(model->libpfm.uncore, prefix, pmu))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(later_tables); i++) {
		if (!cpu_has_tag(cpu, later_tables[i].tag) ||
		    !names_table(later_tables[i].prefix, prefix, pmu))
			continue;
		if (!*pmu)
			memcpy(pmu, later_tables[i].pmu, sizeof(later_tables[i].pmu));
		return true;
	}
	return false;
}

bool libpfm_is_later_prefix(const char *prefix)
{
	char pmu[PREFIX_PMU_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(later_tables); i++)
		if (names_table(later_tables[i].prefix, prefix, pmu))
			return true;
	return names_table("icx", prefix, pmu) && strcasecmp(prefix, "icx") != 0;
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
	for (size_t i = 0; i < ARRAY_SIZE(corrections); i++) {
		const char *const *tags = corrections[i].tags;

		if (is_spelled(corrections[i].name, name) &&
		    (cpu_has_tag(cpu, tags[0]) || (tags[1] && cpu_has_tag(cpu, tags[1]))))
			return &corrections[i].right;
	}
	return NULL;
}
