/* Stands in for bpf-loader.c in a build without BPF, where no program ever loads. */
#include "lib/count/bpf-loader.h"

int program_load(UNUSED const struct meter_settings *settings,
		 UNUSED const struct program_sizes *sizes, UNUSED struct buffer *log,
		 UNUSED struct loaded_program *ret, struct error *error)
{
	return error_set(error, -ENOSYS,
			 "this pmcd was built without BPF; build it with clang and libbpf");
}

void program_unload(UNUSED struct loaded_program *program)
{
}

int program_flush(UNUSED const struct loaded_program *program, UNUSED int cpu,
		  UNUSED enum meter_order order)
{
	return -ENOSYS;
}

int program_new_block(UNUSED const struct loaded_program *program)
{
	return -ENOSYS;
}

int program_map_set(UNUSED int map, UNUSED uint32_t key, UNUSED uint32_t value)
{
	return -ENOSYS;
}

int program_map_delete(UNUSED int map, UNUSED uint32_t key)
{
	return -ENOSYS;
}
