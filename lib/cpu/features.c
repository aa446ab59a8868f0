#include "lib/cpu/features.h"

#include <string.h>

#include "lib/base/macros.h"

enum {
	ALL_ARCHITECTURAL = 0x7f,
	ARM_CYCLE_COUNTER_WIDTH = 64,
};

static bool is_within(unsigned number, const struct number_range *range)
{
	return number >= range->first && number <= range->last;
}

static bool fits(const struct cpu_model *row, const struct cpu_identity *cpu)
{
	if (row->vendor != cpu->vendor || !is_within(cpu->family, &row->families) ||
	    cpu->stepping < row->first_stepping)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(row->numbers) && row->numbers[i]; i++)
		if (row->numbers[i] == cpu->model)
			return true;
	return !row->numbers[0] && is_within(cpu->model, &row->range);
}

const struct cpu_model *cpu_model(const struct cpu_identity *cpu)
{
	const struct cpu_model *row = cpu_models;

	while (row < &cpu_models[n_cpu_models - 1] && !fits(row, cpu))
		row++;
	return row;
}

enum design_id cpu_core_design(const struct cpu_identity *cpu, const char *pmu)
{
	if (cpu->vendor == VENDOR_INTEL && pmu &&
	    (strcmp(pmu, "cpu_atom") == 0 || strcmp(pmu, "cpu_lowpower") == 0))
		return DESIGN_LATER_ATOM;
	return cpu_model(cpu)->design;
}

bool cpu_core_has(const struct cpu_identity *cpu, const char *pmu, enum cpu_feature feature)
{
	return (cpu_designs[cpu_core_design(cpu, pmu)].features | cpu_model(cpu)->features) &
	       feature;
}

bool cpu_has_tag(const struct cpu_identity *cpu, const char *tag)
{
	for (const char *tags = cpu_model(cpu)->tags ?: ""; *tags; tags += strspn(tags, " ")) {
		const size_t length = strcspn(tags, " ");

		if (length == strlen(tag) && memcmp(tags, tag, length) == 0)
			return true;
		tags += length;
	}
	return false;
}

void cpu_model_counters(const struct cpu_identity *cpu, struct cpu_counters *ret)
{
	const struct cpu_model *model = cpu_model(cpu);
	const unsigned fixed_width =
		cpu->vendor == VENDOR_ARM ? ARM_CYCLE_COUNTER_WIDTH : model->counters.width;

	*ret = (struct cpu_counters){
		.version = model->counters.version,
		.general = model->counters.general,
		.general_width = model->counters.width,
		.fixed = model->counters.fixed,
		.fixed_width = model->counters.fixed ? fixed_width : 0,
		.architectural = model->counters.version ? ALL_ARCHITECTURAL : 0,
		.any_deprecated = model->counters.version >= 5,
	};
}
