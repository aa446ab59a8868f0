#include "lib/bpf/loader.h"

#include <string.h>

#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"

enum {
	FLUSH_ATTEMPTS = 1000,
};

static const unsigned char object_file[] __attribute__((aligned(8))) = {
#ifdef HAVE_BPF
#include "lib/bpf/hooks.inc"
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

static size_t cpus_size(const struct loaded_program *program)
{
	return program->sizes.n_cpus * sizeof(struct meter_cpu);
}

static size_t branches_size(const struct loaded_program *program)
{
	return program->sizes.n_branches * sizeof(struct meter_branch);
}

static int find_maps(struct loaded_program *program)
{
	struct kernel *kernel = program->kernel;
	const struct bpf_calls *bpf = kernel->bpf;
	void *cpus = NULL;
	void *branches = NULL;

	program->counters = bpf->find_map(program->object, "pmcd_counters");
	program->watched = bpf->find_map(program->object, "pmcd_watched");
	program->blocks = bpf->find_map(program->object, "pmcd_blocks");
	program->followed = bpf->find_map(program->object, "pmcd_followed");
	program->notes = bpf->find_map(program->object, "pmcd_notes");
	program->segments[0] = bpf->find_map(program->object, "pmcd_segments0");
	program->segments[1] = bpf->find_map(program->object, "pmcd_segments1");

	int r = kernel->event_map(kernel, bpf->find_map(program->object, "pmcd_cpus"),
				  cpus_size(program), &cpus);
	if (r == 0 && program->sizes.n_branches > 0)
		r = kernel->event_map(kernel, bpf->find_map(program->object, "pmcd_branches"),
				      branches_size(program), &branches);
	program->cpus = cpus;
	program->branches = branches;
	return r;
}

static int load_object(struct loaded_program *program, const struct meter_settings *settings,
		       struct buffer *log)
{
	const struct bpf_calls *bpf = program->kernel->bpf;
	const struct program_sizes *sizes = &program->sizes;
	/* This shows the verifier what a block looks like. */
	const int block = program_new_block(program);
	struct bpf_image_map maps[] = {
		{"pmcd_cpus", sizes->n_cpus, 0, -1},
		{"pmcd_counters", sizes->n_cpus * settings->n_events, 0, -1},
		{"pmcd_watched", sizes->n_blocks * METER_BLOCK_ROWS, 0, -1},
		{"pmcd_blocks", sizes->n_blocks, 0, block},
		{"pmcd_followed", sizes->n_processes, 0, -1},
		{"pmcd_notes", sizes->n_notes, 0, -1},
		{"pmcd_drafts", N_LIFE_CAUSES, 0, -1},
		{"pmcd_segments0", sizes->n_segments, sizes->segment_size, -1},
		{"pmcd_segments1", sizes->n_segments, sizes->segment_size, -1},
		{"pmcd_delays", sizes->n_delays, 0, -1},
		{"pmcd_branches", sizes->n_branches, 0, -1},
	};
	const struct bpf_image image = {object_file, sizeof(object_file),
					settings,    sizeof(*settings),
					maps,        ARRAY_SIZE(maps)};

	if (block < 0)
		return block;
	/* The kernel makes no map without room for an entry. */
	for (size_t i = 0; i < ARRAY_SIZE(maps); i++)
		maps[i].max_entries = MAX(maps[i].max_entries, 1U);

	const int r = bpf->load(&image, log, &program->object);
	close(block);
	if (r < 0)
		return r;
	program->turn = program->flush = bpf->find_program(program->object, "pmcd_flush");
	return find_maps(program);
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

/* A hook that this kernel lacks is one that it does not need. */
static int attach_if_there(struct loaded_program *program, const char *name, const char *tracepoint)
{
	const int r = attach(program, name, tracepoint);

	return r == -ENOENT ? 0 : r;
}

static int attach_to_interrupts(struct loaded_program *program)
{
	int r = -ENOENT;

	for (size_t i = 0; i < ARRAY_SIZE(interrupt_tracepoints) && r == -ENOENT; i++)
		r = attach(program, "pmcd_catch_up", interrupt_tracepoints[i]);
	return r == -ENOENT ? 0 : r;
}

static int attach_all(struct loaded_program *program, const struct meter_settings *settings)
{
	int r = settings->version != 0 ? attach_to_interrupts(program) : 0;

	if (r == 0 && settings->n_task_words > 0)
		r = attach(program, "pmcd_fork", "sched_process_fork")
			    ?: attach(program, "pmcd_exec", "sched_process_exec")
			    ?: attach(program, "pmcd_rename", "task_rename");
	/*
	 * Some kernels leave sched_switch out when certain tasks leave a CPU. From Linux 6.16,
	 * sched_exit_tp fires in the task that arrives.
	 */
	return r
		?: attach_if_there(program, "pmcd_move", "cgroup_attach_task")
		?: attach_if_there(program, "pmcd_arrive", "sched_exit_tp")
		?: attach(program, "pmcd_switch", NULL);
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

int program_prepare(const struct kernel *kernel, struct error *error)
{
	if (!kernel->bpf)
		return error_set(error, -ENOSYS,
				 "this pmcd was built without BPF; build it with clang and libbpf");
	return kernel->bpf->prepare(error);
}

int program_load(struct kernel *kernel, const struct meter_settings *settings,
		 const struct program_sizes *sizes, struct buffer *log, struct loaded_program *ret,
		 struct error *error)
{
	int r = program_prepare(kernel, error);

	if (r < 0)
		return r;
	*ret = (struct loaded_program){.kernel = kernel, .sizes = *sizes};
	r = load_object(ret, settings, log);
	if (r == 0)
		r = program_flush(ret, 0, METER_REFRESH);
	/* An offline CPU shows as well as any that the kernel can run a program on a given one. */
	if (r >= 0 || r == -ENXIO)
		r = attach_all(ret, settings);
	if (r == 0)
		return 0;
	program_unload(ret);
	return explain(r, buffer_text(log), error);
}

void program_unload(struct loaded_program *program)
{
	while (program->n_hooks > 0)
		close(program->hooks[--program->n_hooks]);
	if (program->cpus)
		program->kernel->event_unmap(program->kernel, (void *)STEAL(program->cpus),
					     cpus_size(program));
	if (program->branches)
		program->kernel->event_unmap(program->kernel, STEAL(program->branches),
					     branches_size(program));
	if (program->object)
		program->kernel->bpf->unload(STEAL(program->object));
}

int program_flush(const struct loaded_program *program, int cpu, enum meter_order order)
{
	const int entry = order <= METER_TURN_TO_1 ? program->turn : program->flush;

	for (int attempt = 0; attempt < FLUSH_ATTEMPTS; attempt++) {
		const int r = program->kernel->bpf->run(entry, cpu, order);

		if (r != METER_BUSY)
			return r > 0 ? -EOPNOTSUPP : r;
	}
	return -EBUSY;
}

int program_new_block(const struct loaded_program *program)
{
	return program->kernel->bpf->new_array("pmcd_rows", program->sizes.row_size,
					       program->sizes.n_cpus * 2 * METER_BLOCK_ROWS);
}
