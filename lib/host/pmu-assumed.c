/* The sysfs files that Linux 6.12 publishes for each CPU, for a machine that is only described. */
#include <stdio.h>
#include <string.h>

#include "lib/host/pmu-arm.h"
#include "lib/host/pmu.h"

/* clang-format off */
#define FORMAT(term, bits) "format/" term " " bits "\n"
#define EVENT(name, terms) "events/" name " " terms "\n"
#define TRAFFIC(name, terms) \
	EVENT(name, terms) EVENT(name ".scale", "6.103515625e-5") EVENT(name ".unit", "MiB")
#define ENERGY(name, terms) \
	EVENT(name, terms) EVENT(name ".scale", "2.3283064365386962890625e-10") \
	EVENT(name ".unit", "Joules")

#define SELECT_FLAGS FORMAT("edge", "config:18") FORMAT("inv", "config:23")
#define SELECT FORMAT("event", "config:0-7") FORMAT("umask", "config:8-15") SELECT_FLAGS
#define CMASK FORMAT("cmask", "config:24-31")
#define INTEL SELECT CMASK FORMAT("pc", "config:19")
#define OFFCORE FORMAT("offcore_rsp", "config1:0-63")
#define MEMORY(loads) OFFCORE FORMAT("ldlat", "config1:0-15") EVENT("mem-loads", loads ",ldlat=3")
#define BIG_CORE(stores) MEMORY("event=0xcd,umask=0x1") EVENT("mem-stores", stores)
#define SMALL_CORE MEMORY("event=0xd0,umask=0x5") EVENT("mem-stores", "event=0xd0,umask=0x6")
#define FRONTEND FORMAT("frontend", "config1:0-23")
#define TRANSACTIONS FORMAT("in_tx", "config:32") FORMAT("in_tx_cp", "config:33")
#define TOPDOWN(retiring, bad_speculation, frontend, backend) \
	EVENT("topdown-retiring", retiring) EVENT("topdown-bad-spec", bad_speculation) \
	EVENT("topdown-fe-bound", frontend) EVENT("topdown-be-bound", backend)
#define FOUR_WIDE(recovery) \
	EVENT("topdown-total-slots", "event=0x3c") EVENT("topdown-total-slots.scale", "4") \
	EVENT("topdown-slots-issued", "event=0xe,umask=0x1") \
	EVENT("topdown-slots-retired", "event=0xc2,umask=0x2") \
	EVENT("topdown-fetch-bubbles", "event=0x9c,umask=0x1") \
	EVENT("topdown-recovery-bubbles", recovery) EVENT("topdown-recovery-bubbles.scale", "4")
#define SLOTS \
	EVENT("slots", "event=0x00,umask=0x4") \
	TOPDOWN("event=0x00,umask=0x80", "event=0x00,umask=0x81", "event=0x00,umask=0x82", \
		"event=0x00,umask=0x83")
#define CAS(read, write) \
	SELECT FORMAT("thresh", "config:24-31") \
	TRAFFIC("cas_count_read", read) TRAFFIC("cas_count_write", write)

enum files {
	NONE, P4, NEHALEM, SANDY_BRIDGE, HASWELL, SKYLAKE, ICE_LAKE, GOLDEN_COVE, SILVERMONT,
	TREMONT, GRACEMONT, CRESTMONT, SKYMONT, AMD_CORE, INTEL_MSR, AMD_MSR,
	NEHALEM_UNCORE, IMC_CLIENT, IMC_FREE_RUNNING, IMC_XEON, IMC_ICE_LAKE, IMC_SAPPHIRE,
	IMC_GRANITE, RING, MESH, IIO_SKYLAKE, IIO, POWER_PACKAGE, POWER_CLIENT, POWER_DRAM, AMD_L3,
	AMD_DF, AMD_DF_ZEN4, AMD_UMC, N_FILES,
};

static const char *const files[N_FILES] = {
	[NONE] = "",
	[P4] = FORMAT("cccr", "config:0-31") FORMAT("escr", "config:32-62") FORMAT("ht", "config:63"),
	[NEHALEM] = MEMORY("event=0x0b,umask=0x10"),
	[SANDY_BRIDGE] = BIG_CORE("event=0xcd,umask=0x2") FOUR_WIDE("event=0xd,umask=0x3,cmask=1"),
	[HASWELL] = BIG_CORE("event=0xd0,umask=0x82") TRANSACTIONS
		FOUR_WIDE("event=0xd,umask=0x3,cmask=1"),
	[SKYLAKE] = BIG_CORE("event=0xd0,umask=0x82") TRANSACTIONS FRONTEND
		FOUR_WIDE("event=0xd,umask=0x1,cmask=1"),
	[ICE_LAKE] = BIG_CORE("event=0xd0,umask=0x82") TRANSACTIONS FRONTEND SLOTS,
	[GOLDEN_COVE] = BIG_CORE("event=0xcd,umask=0x2") TRANSACTIONS FRONTEND SLOTS
		EVENT("mem-loads-aux", "event=0x03,umask=0x82")
		EVENT("topdown-heavy-ops", "event=0x00,umask=0x84")
		EVENT("topdown-br-mispredict", "event=0x00,umask=0x85")
		EVENT("topdown-fetch-lat", "event=0x00,umask=0x86")
		EVENT("topdown-mem-bound", "event=0x00,umask=0x87"),
	[SILVERMONT] = OFFCORE,
	[TREMONT] = OFFCORE TOPDOWN("event=0xc2", "event=0x73,umask=0x6", "event=0x71", "event=0x74"),
	[GRACEMONT] = SMALL_CORE TOPDOWN("event=0xc2", "event=0x73", "event=0x71", "event=0x74"),
	[CRESTMONT] = SMALL_CORE TOPDOWN("event=0x72", "event=0x73", "event=0x71", "event=0x74"),
	[SKYMONT] = SMALL_CORE TOPDOWN("event=0xc2,umask=0x2", "event=0x73", "event=0x9c,umask=0x1",
				       "event=0xa4,umask=0x2"),
	[AMD_CORE] = FORMAT("event", "config:0-7,32-35") FORMAT("umask", "config:8-15")
		SELECT_FLAGS CMASK,
	[INTEL_MSR] = FORMAT("event", "config:0-63") EVENT("tsc", "event=0x00")
		EVENT("aperf", "event=0x01") EVENT("mperf", "event=0x02") EVENT("smi", "event=0x04"),
	[AMD_MSR] = FORMAT("event", "config:0-63") EVENT("tsc", "event=0x00")
		EVENT("aperf", "event=0x01") EVENT("mperf", "event=0x02")
		EVENT("irperf", "event=0x06"),
	[NEHALEM_UNCORE] = SELECT CMASK EVENT("clockticks", "event=0xff")
		EVENT("qmc_writes_full_any", "event=0x2f,umask=0x0f")
		EVENT("qmc_normal_reads_any", "event=0x2c,umask=0x0f")
		EVENT("qhl_request_ioh_reads", "event=0x20,umask=0x01")
		EVENT("qhl_request_ioh_writes", "event=0x20,umask=0x02")
		EVENT("qhl_request_remote_reads", "event=0x20,umask=0x04")
		EVENT("qhl_request_remote_writes", "event=0x20,umask=0x08")
		EVENT("qhl_request_local_reads", "event=0x20,umask=0x10")
		EVENT("qhl_request_local_writes", "event=0x20,umask=0x20"),
	[IMC_CLIENT] = FORMAT("event", "config:0-7")
		TRAFFIC("data_reads", "event=0x01") TRAFFIC("data_writes", "event=0x02"),
	[IMC_FREE_RUNNING] = FORMAT("event", "config:0-7") FORMAT("umask", "config:8-15")
		TRAFFIC("data_read", "event=0xff,umask=0x20")
		TRAFFIC("data_write", "event=0xff,umask=0x30"),
	[IMC_XEON] = CAS("event=0x04,umask=0x03", "event=0x04,umask=0x0c"),
	[IMC_ICE_LAKE] = CAS("event=0x04,umask=0x0f", "event=0x04,umask=0x30"),
	[IMC_SAPPHIRE] = CAS("event=0x05,umask=0xcf", "event=0x05,umask=0xf0"),
	[IMC_GRANITE] = SELECT FORMAT("thresh", "config:24-31")
		TRAFFIC("cas_count_read_sch0", "event=0x05,umask=0xcf")
		TRAFFIC("cas_count_read_sch1", "event=0x06,umask=0xcf")
		TRAFFIC("cas_count_write_sch0", "event=0x05,umask=0xf0")
		TRAFFIC("cas_count_write_sch1", "event=0x06,umask=0xf0"),
	[MESH] = FORMAT("event", "config:0-7") FORMAT("umask", "config:8-15,32-63") SELECT_FLAGS
		FORMAT("thresh", "config:24-31"),
	[RING] = FORMAT("event", "config:0-7,21") FORMAT("umask", "config:8-15") SELECT_FLAGS
		FORMAT("thresh", "config:24-31"),
	[IIO_SKYLAKE] = SELECT FORMAT("ch_mask", "config:36-43") FORMAT("fc_mask", "config:44-46"),
	[IIO] = SELECT FORMAT("ch_mask", "config:36-47") FORMAT("fc_mask", "config:48-50"),
	[POWER_PACKAGE] = FORMAT("event", "config:0-7") ENERGY("energy-pkg", "event=0x02"),
	[POWER_CLIENT] = FORMAT("event", "config:0-7") ENERGY("energy-pkg", "event=0x02")
		ENERGY("energy-cores", "event=0x01"),
	[POWER_DRAM] = FORMAT("event", "config:0-7") ENERGY("energy-pkg", "event=0x02")
		ENERGY("energy-ram", "event=0x03"),
	[AMD_L3] = FORMAT("event", "config:0-7") FORMAT("umask", "config:8-15")
		FORMAT("enallslices", "config:46") FORMAT("enallcores", "config:47")
		FORMAT("sliceid", "config:48-50") FORMAT("threadmask", "config:56-57"),
	[AMD_DF] = FORMAT("event", "config:0-7,32-35,59-60") FORMAT("umask", "config:8-15"),
	[AMD_DF_ZEN4] = FORMAT("event", "config:0-7,32-37") FORMAT("umask", "config:8-15,24-27"),
	[AMD_UMC] = FORMAT("event", "config:0-7") FORMAT("rdwrmask", "config:8-9"),
};

static const struct intel_family {
	uint8_t models[8];
	uint8_t core, small_core, memory, power, fabric; /* enum files */
} intel_families[] = {
	{{0x1a, 0x1e, 0x25, 0x2c},             NEHALEM,      NONE,      NEHALEM_UNCORE,   NONE,         NONE},
	{{0x2e, 0x2f},                         NEHALEM,      NONE,      NONE,             NONE,         NONE},
	{{0x2a, 0x3a},                         SANDY_BRIDGE, NONE,      IMC_CLIENT,       POWER_CLIENT, NONE},
	{{0x2d, 0x3e},                         SANDY_BRIDGE, NONE,      IMC_XEON,         POWER_DRAM,   RING},
	{{0x3c, 0x45, 0x46, 0x3d, 0x47},       HASWELL,      NONE,      IMC_CLIENT,       POWER_DRAM,   NONE},
	{{0x3f, 0x4f, 0x56},                   HASWELL,      NONE,      IMC_XEON,         POWER_DRAM,   RING},
	{{0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6}, SKYLAKE,      NONE,      IMC_CLIENT,       POWER_DRAM,   NONE},
	{{0x55},                               SKYLAKE,      NONE,      IMC_XEON,         POWER_DRAM,   MESH},
	{{0x7d, 0x7e, 0xa7},                   ICE_LAKE,     NONE,      IMC_CLIENT,       POWER_CLIENT, NONE},
	{{0x8c, 0x8d},                         ICE_LAKE,     NONE,      IMC_FREE_RUNNING, POWER_CLIENT, NONE},
	{{0x6a, 0x6c},                         ICE_LAKE,     NONE,      IMC_ICE_LAKE,     POWER_DRAM,   MESH},
	{{0x8f, 0xcf},                         GOLDEN_COVE,  NONE,      IMC_SAPPHIRE,     POWER_DRAM,   MESH},
	{{0xad, 0xae},                         GOLDEN_COVE,  NONE,      IMC_GRANITE,      POWER_DRAM,   MESH},
	{{0x97, 0x9a, 0xb7, 0xba, 0xbf},       GOLDEN_COVE,  GRACEMONT, IMC_FREE_RUNNING, POWER_CLIENT, NONE},
	{{0xaa, 0xac, 0xb5},                   GOLDEN_COVE,  GRACEMONT, IMC_FREE_RUNNING, POWER_CLIENT, NONE},
	{{0xbd, 0xc5, 0xc6},                   GOLDEN_COVE,  SKYMONT,   IMC_FREE_RUNNING, POWER_CLIENT, NONE},
	{{0x37, 0x4a, 0x4c, 0x4d, 0x5a},       SILVERMONT,   NONE,      NONE,             NONE,         NONE},
	{{0x5c, 0x5f, 0x7a, 0x57, 0x85},       SILVERMONT,   NONE,      NONE,             POWER_DRAM,   NONE},
	{{0x86, 0x96, 0x9c},                   TREMONT,      NONE,      NONE,             NONE,         NONE},
	{{0xbe},                               GRACEMONT,    NONE,      IMC_FREE_RUNNING, POWER_CLIENT, NONE},
	{{0xaf, 0xb6},                         CRESTMONT,    NONE,      IMC_GRANITE,      POWER_DRAM,   MESH},
};
/* clang-format on */

enum {
	/* Linux numbers most PMUs as it finds them, so any free number serves. */
	FIRST_DYNAMIC_TYPE = 10,
};

struct assumption {
	struct arena *arena;
	int (*add)(const struct pmu *pmu, void *data);
	void *data;
	uint32_t next_type;
	int status;
};

static void assume(struct assumption *a, struct pmu pmu)
{
	if (!pmu.type)
		pmu.type = a->next_type++;
	if (a->status == 0)
		a->status = pmu.assumed ? a->add(&pmu, a->data) : -ENOMEM;
}

static void assume_core(struct assumption *a, const char *name, uint32_t type, const char *text)
{
	assume(a, (struct pmu){.name = name, .type = type, .core = true, .assumed = text});
}

static void assume_uncore(struct assumption *a, const char *name, enum files which)
{
	if (which != NONE)
		assume(a, (struct pmu){.name = name, .has_cpumask = true, .assumed = files[which]});
}

static const char *intel_core(struct assumption *a, const struct cpu_identity *cpu, enum files more)
{
	const unsigned version = cpu->counters.version;
	const char *any = version == 3 || version == 4 ? FORMAT("any", "config:21") : "";

	return arena_printf(a->arena, INTEL "%s%s", any, files[more]);
}

static const struct intel_family *find_intel_family(const struct cpu_identity *cpu)
{
	static const struct intel_family unknown;

	if (cpu->family != 6 || cpu->model == 0)
		return &unknown;
	for (size_t i = 0; i < ARRAY_SIZE(intel_families); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(unknown.models); j++) {
			if (intel_families[i].models[j] == cpu->model)
				return &intel_families[i];
		}
	}
	return &unknown;
}

static const char *memory_pmu_name(enum files memory)
{
	switch (memory) {
	case NEHALEM_UNCORE:
		return "uncore";
	case IMC_CLIENT:
		return "uncore_imc";
	case IMC_FREE_RUNNING:
		return "uncore_imc_free_running_0";
	default:
		return "uncore_imc_0";
	}
}

/* One unit of each kind that a server has beside its memory controllers. */
static void assume_fabric(struct assumption *a, const struct intel_family *family)
{
	static const struct {
		char name[20];
		uint8_t fabric; /* NONE for both */
	} units[] = {
		{"uncore_pcu", NONE},    {"uncore_ubox", NONE},    {"uncore_irp_0", NONE},
		{"uncore_cbox_0", RING}, {"uncore_ha_0", RING},    {"uncore_qpi_0", RING},
		{"uncore_r2pcie", RING}, {"uncore_r3qpi_0", RING}, {"uncore_cha_0", MESH},
		{"uncore_upi_0", MESH},  {"uncore_m2m_0", MESH},   {"uncore_m3upi_0", MESH},
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (units[i].fabric == NONE || units[i].fabric == family->fabric)
			assume_uncore(a, units[i].name, family->fabric);
	}
	if (family->fabric == MESH)
		assume_uncore(a, "uncore_iio_0", family->core == SKYLAKE ? IIO_SKYLAKE : IIO);
}

static void assume_intel(struct assumption *a, const struct cpu_identity *cpu)
{
	const struct intel_family *family = find_intel_family(cpu);
	const bool p6 = cpu->family == 6 && cpu->model <= 0xd;

	if (cpu->family == 15) {
		assume_core(a, "cpu", PERF_TYPE_RAW, files[P4]);
	} else if (cpu->counters.version > 0 && family->small_core != NONE) {
		assume_core(a, "cpu_core", PERF_TYPE_RAW, intel_core(a, cpu, family->core));
		assume_core(a, "cpu_atom", 0, intel_core(a, cpu, family->small_core));
	} else if (cpu->counters.version > 0 || p6) {
		assume_core(a, "cpu", PERF_TYPE_RAW, intel_core(a, cpu, family->core));
	}
	if (family->core != NONE)
		assume(a, (struct pmu){.name = "msr", .assumed = files[INTEL_MSR]});
	assume_uncore(a, memory_pmu_name(family->memory), family->memory);
	assume_uncore(a, "power", family->power);
	if (family->memory == IMC_FREE_RUNNING)
		assume_uncore(a, "uncore_imc_free_running_1", IMC_FREE_RUNNING);
	assume_fabric(a, family);
}

static void assume_amd(struct assumption *a, const struct cpu_identity *cpu)
{
	const unsigned series = cpu->model >> 4;
	const bool zen4 =
		cpu->family > 0x19 || (cpu->family == 0x19 && (series == 1 || series > 5));

	assume_core(a, "cpu", PERF_TYPE_RAW, files[AMD_CORE]);
	if (cpu->family < 0x17)
		return;
	assume(a, (struct pmu){.name = "msr", .assumed = files[AMD_MSR]});
	assume_uncore(a, "power", POWER_PACKAGE);
	assume_uncore(a, "amd_l3", AMD_L3);
	assume_uncore(a, "amd_df", zen4 ? AMD_DF_ZEN4 : AMD_DF);
	assume_uncore(a, "amd_umc_0", zen4 ? AMD_UMC : NONE);
}

static void assume_arm(struct assumption *a, const struct cpu_identity *cpu)
{
	CLEANUP(buffer_release) struct buffer text = {0};

	buffer_puts(&text, FORMAT("event", "config:0-15") FORMAT("long", "config1:0"));
	for (size_t i = 0; i < n_arm_events; i++) {
		if (arm_event_assumed(cpu->midr, arm_events[i].number))
			buffer_printf(&text, EVENT("%s", "event=0x%04x"), arm_events[i].name,
				      arm_events[i].number);
	}
	assume_core(a, "armv8_pmuv3", 0, text.failed ? NULL : arena_strdup(a->arena, text.data));
}

int pmu_each_assumed(const struct cpu_identity *cpu, struct arena *arena,
		     int (*add)(const struct pmu *pmu, void *data), void *data)
{
	struct assumption a = {arena, add, data, FIRST_DYNAMIC_TYPE, 0};

	if (cpu->vendor == VENDOR_INTEL)
		assume_intel(&a, cpu);
	else if (cpu->vendor == VENDOR_AMD)
		assume_amd(&a, cpu);
	else if (cpu->vendor == VENDOR_ARM)
		assume_arm(&a, cpu);
	else
		assume_core(&a, "cpu", PERF_TYPE_RAW, SELECT CMASK);
	return a.status;
}

int pmu_each_assumed_event(int (*visit)(const char *name, void *data), void *data)
{
	int r = 0;

	for (size_t i = 0; i < N_FILES && r == 0; i++)
		r = pmu_each_file(NULL, &(struct pmu){.assumed = files[i]}, "events", visit, data);
	for (size_t i = 0; i < n_arm_events && r == 0; i++)
		r = visit(arm_events[i].name, data);
	return r;
}
