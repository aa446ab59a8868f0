#include "lib/bpf/loader.h"

#include <string.h>

#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"

enum {
	FLUSH_ATTEMPTS = 1000,
};

static const unsigned char object_file[] __attribute__((aligned(8))) = {
#ifdef HAVE_BPF
#include "lib/bpf/program.inc"
#else
	0
#endif
};

/*
 * When a running task is moved, the kernel interrupts its CPU to switch the cgroup's events. These
 * fire at the end of that interrupt: the first from Linux 6.5, the others on x86 and on Arm.
 */
static const char interrupt_tracepoints[][32] = {
	"csd_function_exit",
	"call_function_single_exit",
	"ipi_exit",
};

static int load_object(struct loaded_program *program, const struct meter_settings *settings,
		       unsigned n_blocks, struct buffer *log)
{
	const struct bpf_calls *bpf = program->kernel->bpf;
	/* This shows the verifier what a block looks like. */
	const int block = program_new_block(program);
	const struct bpf_image_map maps[] = {
		{"pmcd_counters", program->n_cpus * settings->n_events, -1},
		{"pmcd_watched", n_blocks * METER_BLOCK_ROWS, -1},
		{"pmcd_blocks", n_blocks, block},
	};
	const struct bpf_image image = {object_file, sizeof(object_file),
					settings,    sizeof(*settings),
					maps,        ARRAY_SIZE(maps)};

	if (block < 0)
		return block;

	const int r = bpf->load(&image, log, &program->object);
	close(block);
	if (r < 0)
		return r;
	program->counters = bpf->find_map(program->object, "pmcd_counters");
	program->watched = bpf->find_map(program->object, "pmcd_watched");
	program->blocks = bpf->find_map(program->object, "pmcd_blocks");
	program->flush = bpf->find_program(program->object, "pmcd_flush");
	return 0;
}

/* Raw tracepoints are attached by name, so tracefs need not be mounted. */
static int attach(struct loaded_program *program, const char *name, const char *tracepoint)
{
	const struct bpf_calls *bpf = program->kernel->bpf;
	const int fd = bpf->attach(bpf->find_program(program->object, name), tracepoint);

	if (fd < 0)
		return fd;
	program->hooks[program->n_hooks++] = fd;
	return 0;
}

static int attach_all(struct loaded_program *program)
{
	int r = -ENOENT;

	for (size_t i = 0; i < ARRAY_SIZE(interrupt_tracepoints) && r == -ENOENT; i++)
		r = attach(program, "pmcd_catch_up", interrupt_tracepoints[i]);
	/* A task that moves itself needs no interrupt, and a kernel for one CPU has none. */
	if (r == 0 || r == -ENOENT)
		r = attach(program, "pmcd_catch_up", "cgroup_attach_task");
	/*
	 * Some kernels leave sched_switch out when certain tasks leave a CPU. From Linux 6.16, this
	 * one fires in the task that arrives.
	 */
	if (r == 0)
		r = attach(program, "pmcd_catch_up", "sched_exit_tp");
	return r < 0 && r != -ENOENT ? r : attach(program, "pmcd_switch", NULL);
}

/* The verifier gives its objection in the line before its statistics. NULL if it had none. */
static const char *find_objection(const char *log, int *length)
{
	const char *end = log ? strstr(log, "\nprocessed ") : NULL;

	if (!end)
		return NULL;

	const char *start = memrchr(log, '\n', (size_t)(end - log));
	start = start ? start + 1 : log;
	*length = (int)(end - start);
	return start;
}

static int explain(int code, const char *log, struct error *error)
{
	int length = 0;
	const char *objection = find_objection(log, &length);

	if (code == -ENOMEM)
		return error_no_memory(error);
	if (code == -EMFILE || code == -ENFILE)
		return error_set(error, code,
				 "there is no descriptor left for it; raise the hard limit "
				 "(LimitNOFILE, ulimit -Hn)");
	if (objection)
		return error_set(
			error, -EOPNOTSUPP,
			"the kernel's verifier refuses the program (%.*s); it needs Linux 5.10 "
			"or later, and --log.level=debug shows the verifier's log",
			length, objection);
	if (code == -EPERM)
		return error_set(error, code,
				 "the bpf call is not permitted; allow it in the seccomp filter or "
				 "the security policy, and run in the host's user namespace");
	if (access(KERNEL_TYPES, R_OK) < 0)
		return error_set(error, -EOPNOTSUPP,
				 "there is no " KERNEL_TYPES
				 "; use a kernel built with CONFIG_DEBUG_INFO_BTF");
	/* libbpf gives this one code for whatever keeps it from the kernel's types. */
	if (code == -ESRCH)
		return error_set(error, code,
				 "libbpf cannot load " KERNEL_TYPES
				 ", as it is too old for this kernel, or memory or descriptors are "
				 "short; mend that and reload");
	return error_set(error, code,
			 "the kernel refuses the program (%s); it needs a 64-bit Linux 5.10 or "
			 "later, not locked down for confidentiality",
			 strerror(-code));
}

int program_load(struct kernel *kernel, const struct meter_settings *settings,
		 const struct program_sizes *sizes, struct buffer *log, struct loaded_program *ret,
		 struct error *error)
{
	if (!kernel->bpf)
		return error_set(error, -ENOSYS,
				 "this pmcd was built without BPF; build it with clang and libbpf");

	int r = kernel->bpf->prepare(error);
	if (r < 0)
		return r;
	*ret = (struct loaded_program){
		.kernel = kernel, .row_size = sizes->row_size, .n_cpus = sizes->n_cpus};
	r = load_object(ret, settings, sizes->n_blocks, log);
	if (r == 0)
		r = program_flush(ret, 0, METER_REFRESH);
	/* An offline CPU shows as well as any that the kernel can run a program on a given one. */
	if (r >= 0 || r == -ENXIO)
		r = attach_all(ret);
	if (r == 0)
		return 0;
	program_unload(ret);
	return explain(r, buffer_text(log), error);
}

void program_unload(struct loaded_program *program)
{
	while (program->n_hooks > 0)
		close(program->hooks[--program->n_hooks]);
	if (program->object)
		program->kernel->bpf->unload(STEAL(program->object));
}

int program_flush(const struct loaded_program *program, int cpu, enum meter_order order)
{
	for (int attempt = 0; attempt < FLUSH_ATTEMPTS; attempt++) {
		const int r = program->kernel->bpf->run(program->flush, cpu, order);

		if (r != METER_BUSY)
			return r == METER_NARROW ? -EOPNOTSUPP : r;
	}
	return -EBUSY;
}

int program_new_block(const struct loaded_program *program)
{
	return program->kernel->bpf->new_array("pmcd_rows", program->row_size,
					       program->n_cpus * 2 * METER_BLOCK_ROWS);
}
