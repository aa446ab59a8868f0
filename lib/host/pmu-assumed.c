/* The sysfs files that Linux 6.12 publishes for each CPU, for a machine that is only described. */
#include <stdio.h>
#include <string.h>

#include "lib/cpu/features.h"
#include "lib/cpu/models.h"
#include "lib/host/pmu-arm.h"
#include "lib/host/pmu-assumed.h"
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

static const char *const files[N_FILES] = {
	[FILES_NONE] = "",
	[FILES_P4] = FORMAT("cccr", "config:0-31") FORMAT("escr", "config:32-62") FORMAT("ht", "config:63"),
	[FILES_NEHALEM] = MEMORY("event=0x0b,umask=0x10"),
	[FILES_SANDY_BRIDGE] = BIG_CORE("event=0xcd,umask=0x2") FOUR_WIDE("event=0xd,umask=0x3,cmask=1"),
	[FILES_HASWELL] = BIG_CORE("event=0xd0,umask=0x82") TRANSACTIONS
		FOUR_WIDE("event=0xd,umask=0x3,cmask=1"),
	[FILES_SKYLAKE] = BIG_CORE("event=0xd0,umask=0x82") TRANSACTIONS FRONTEND
		FOUR_WIDE("event=0xd,umask=0x1,cmask=1"),
	[FILES_ICE_LAKE] = BIG_CORE("event=0xd0,umask=0x82") TRANSACTIONS FRONTEND SLOTS,
	[FILES_GOLDEN_COVE] = BIG_CORE("event=0xcd,umask=0x2") TRANSACTIONS FRONTEND SLOTS
		EVENT("mem-loads-aux", "event=0x03,umask=0x82")
		EVENT("topdown-heavy-ops", "event=0x00,umask=0x84")
		EVENT("topdown-br-mispredict", "event=0x00,umask=0x85")
		EVENT("topdown-fetch-lat", "event=0x00,umask=0x86")
		EVENT("topdown-mem-bound", "event=0x00,umask=0x87"),
	[FILES_SILVERMONT] = OFFCORE,
	[FILES_TREMONT] = OFFCORE TOPDOWN("event=0xc2", "event=0x73,umask=0x6", "event=0x71", "event=0x74"),
	[FILES_GRACEMONT] = SMALL_CORE TOPDOWN("event=0xc2", "event=0x73", "event=0x71", "event=0x74"),
	[FILES_CRESTMONT] = SMALL_CORE TOPDOWN("event=0x72", "event=0x73", "event=0x71", "event=0x74"),
	[FILES_SKYMONT] = SMALL_CORE TOPDOWN("event=0xc2,umask=0x2", "event=0x73", "event=0x9c,umask=0x1",
				       "event=0xa4,umask=0x2"),
	[FILES_AMD_CORE] = FORMAT("event", "config:0-7,32-35") FORMAT("umask", "config:8-15")
		SELECT_FLAGS CMASK,
	[FILES_INTEL_MSR] = FORMAT("event", "config:0-63") EVENT("tsc", "event=0x00")
		EVENT("aperf", "event=0x01") EVENT("mperf", "event=0x02") EVENT("smi", "event=0x04"),
	[FILES_AMD_MSR] = FORMAT("event", "config:0-63") EVENT("tsc", "event=0x00")
		EVENT("aperf", "event=0x01") EVENT("mperf", "event=0x02")
		EVENT("irperf", "event=0x06"),
	[FILES_NEHALEM_UNCORE] = SELECT CMASK EVENT("clockticks", "event=0xff")
		EVENT("qmc_writes_full_any", "event=0x2f,umask=0x0f")
		EVENT("qmc_normal_reads_any", "event=0x2c,umask=0x0f")
		EVENT("qhl_request_ioh_reads", "event=0x20,umask=0x01")
		EVENT("qhl_request_ioh_writes", "event=0x20,umask=0x02")
		EVENT("qhl_request_remote_reads", "event=0x20,umask=0x04")
		EVENT("qhl_request_remote_writes", "event=0x20,umask=0x08")
		EVENT("qhl_request_local_reads", "event=0x20,umask=0x10")
		EVENT("qhl_request_local_writes", "event=0x20,umask=0x20"),
	[FILES_IMC_CLIENT] = FORMAT("event", "config:0-7")
		TRAFFIC("data_reads", "event=0x01") TRAFFIC("data_writes", "event=0x02"),
	[FILES_IMC_FREE_RUNNING] = FORMAT("event", "config:0-7") FORMAT("umask", "config:8-15")
		TRAFFIC("data_read", "event=0xff,umask=0x20")
		TRAFFIC("data_write", "event=0xff,umask=0x30"),
	[FILES_IMC_XEON] = CAS("event=0x04,umask=0x03", "event=0x04,umask=0x0c"),
	[FILES_IMC_ICE_LAKE] = CAS("event=0x04,umask=0x0f", "event=0x04,umask=0x30"),
	[FILES_IMC_SAPPHIRE] = CAS("event=0x05,umask=0xcf", "event=0x05,umask=0xf0"),
	[FILES_IMC_GRANITE] = SELECT FORMAT("thresh", "config:24-31")
		TRAFFIC("cas_count_read_sch0", "event=0x05,umask=0xcf")
		TRAFFIC("cas_count_read_sch1", "event=0x06,umask=0xcf")
		TRAFFIC("cas_count_write_sch0", "event=0x05,umask=0xf0")
		TRAFFIC("cas_count_write_sch1", "event=0x06,umask=0xf0"),
	[FILES_MESH] = FORMAT("event", "config:0-7") FORMAT("umask", "config:8-15,32-63") SELECT_FLAGS
		FORMAT("thresh", "config:24-31"),
	[FILES_RING] = FORMAT("event", "config:0-7,21") FORMAT("umask", "config:8-15") SELECT_FLAGS
		FORMAT("thresh", "config:24-31"),
	[FILES_IIO_SKYLAKE] = SELECT FORMAT("ch_mask", "config:36-43") FORMAT("fc_mask", "config:44-46"),
	[FILES_IIO] = SELECT FORMAT("ch_mask", "config:36-47") FORMAT("fc_mask", "config:48-50"),
	[FILES_POWER_PACKAGE] = FORMAT("event", "config:0-7") ENERGY("energy-pkg", "event=0x02"),
	[FILES_POWER_CLIENT] = FORMAT("event", "config:0-7") ENERGY("energy-pkg", "event=0x02")
		ENERGY("energy-cores", "event=0x01"),
	[FILES_POWER_DRAM] = FORMAT("event", "config:0-7") ENERGY("energy-pkg", "event=0x02")
		ENERGY("energy-ram", "event=0x03"),
	[FILES_AMD_L3] = FORMAT("event", "config:0-7") FORMAT("umask", "config:8-15")
		FORMAT("enallslices", "config:46") FORMAT("enallcores", "config:47")
		FORMAT("sliceid", "config:48-50") FORMAT("threadmask", "config:56-57"),
	[FILES_AMD_DF] = FORMAT("event", "config:0-7,32-35,59-60") FORMAT("umask", "config:8-15"),
	[FILES_AMD_DF_ZEN4] = FORMAT("event", "config:0-7,32-37") FORMAT("umask", "config:8-15,24-27"),
	[FILES_AMD_UMC] = FORMAT("event", "config:0-7") FORMAT("rdwrmask", "config:8-9"),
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

static void assume_uncore(struct assumption *a, const char *name, enum pmu_files which)
{
	if (which != FILES_NONE)
		assume(a, (struct pmu){.name = name, .has_cpumask = true, .assumed = files[which]});
}

static const char *intel_core(struct assumption *a, const struct cpu_identity *cpu,
			      enum pmu_files more)
{
	const unsigned version = cpu->counters.version;
	const char *any = version == 3 || version == 4 ? FORMAT("any", "config:21") : "";

	return arena_printf(a->arena, INTEL "%s%s", any, files[more]);
}

static const char *memory_pmu_name(enum pmu_files memory)
{
	switch (memory) {
	case FILES_NEHALEM_UNCORE:
		return "uncore";
	case FILES_IMC_CLIENT:
		return "uncore_imc";
	case FILES_IMC_FREE_RUNNING:
		return "uncore_imc_free_running_0";
	default:
		return "uncore_imc_0";
	}
}

/* One unit of each kind that a server has beside its memory controllers. */
static void assume_fabric(struct assumption *a, const struct assumed_pmus *pmus)
{
	static const struct {
		char name[20];
		uint8_t fabric; /* FILES_NONE for both */
	} units[] = {
		{"uncore_pcu", FILES_NONE},    {"uncore_ubox", FILES_NONE},
		{"uncore_irp_0", FILES_NONE},  {"uncore_cbox_0", FILES_RING},
		{"uncore_ha_0", FILES_RING},   {"uncore_qpi_0", FILES_RING},
		{"uncore_r2pcie", FILES_RING}, {"uncore_r3qpi_0", FILES_RING},
		{"uncore_cha_0", FILES_MESH},  {"uncore_upi_0", FILES_MESH},
		{"uncore_m2m_0", FILES_MESH},  {"uncore_m3upi_0", FILES_MESH},
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (units[i].fabric == FILES_NONE || units[i].fabric == pmus->fabric)
			assume_uncore(a, units[i].name, pmus->fabric);
	}
	if (pmus->fabric == FILES_MESH)
		assume_uncore(a, "uncore_iio_0",
			      pmus->core == FILES_SKYLAKE ? FILES_IIO_SKYLAKE : FILES_IIO);
}

static void assume_intel(struct assumption *a, const struct cpu_identity *cpu)
{
	const struct assumed_pmus *pmus = &cpu_model(cpu)->pmus;

	if (cpu_has(cpu, CPU_ESCR)) {
		assume_core(a, "cpu", PERF_TYPE_RAW, files[FILES_P4]);
	} else if (cpu->counters.version > 0 && pmus->small_core != FILES_NONE) {
		assume_core(a, "cpu_core", PERF_TYPE_RAW, intel_core(a, cpu, pmus->core));
		assume_core(a, "cpu_atom", 0, intel_core(a, cpu, pmus->small_core));
		if (pmus->low_power_core != FILES_NONE)
			assume_core(a, "cpu_lowpower", 0, intel_core(a, cpu, pmus->low_power_core));
	} else if (cpu->counters.version > 0 || cpu_has(cpu, CPU_BEFORE_ARCHITECTURAL)) {
		assume_core(a, "cpu", PERF_TYPE_RAW, intel_core(a, cpu, pmus->core));
	}
	if (pmus->core != FILES_NONE)
		assume(a, (struct pmu){.name = "msr", .assumed = files[FILES_INTEL_MSR]});
	assume_uncore(a, memory_pmu_name(pmus->memory), pmus->memory);
	assume_uncore(a, "power", pmus->power);
	if (pmus->memory == FILES_IMC_FREE_RUNNING)
		assume_uncore(a, "uncore_imc_free_running_1", FILES_IMC_FREE_RUNNING);
	assume_fabric(a, pmus);
}

static void assume_amd(struct assumption *a, const struct cpu_identity *cpu)
{
	const struct assumed_pmus *pmus = &cpu_model(cpu)->pmus;

	assume_core(a, "cpu", PERF_TYPE_RAW, files[FILES_AMD_CORE]);
	if (pmus->fabric == FILES_NONE)
		return;
	assume(a, (struct pmu){.name = "msr", .assumed = files[FILES_AMD_MSR]});
	assume_uncore(a, "power", pmus->power);
	assume_uncore(a, "amd_l3", FILES_AMD_L3);
	assume_uncore(a, "amd_df", pmus->fabric);
	assume_uncore(a, "amd_umc_0", pmus->memory);
}

static void assume_arm(struct assumption *a, const struct cpu_identity *cpu)
{
	CLEANUP(buffer_release) struct buffer text = {0};

	buffer_puts(&text, FORMAT("event", "config:0-15") FORMAT("long", "config1:0"));
	for (size_t i = 0; i < n_arm_events; i++) {
		if (arm_event_assumed(cpu, arm_events[i].number))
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
