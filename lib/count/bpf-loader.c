#include "lib/count/bpf-loader.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define LIBRARY "libbpf.so.1"
#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"

enum {
	FLUSH_ATTEMPTS = 1000,
};

static const unsigned char object_file[] __attribute__((aligned(8))) = {
#include "lib/count/bpf-program.inc"
};

#define LIBBPF_FUNCTIONS(X)                 \
	X(bpf_map__fd)                      \
	X(bpf_map__set_initial_value)       \
	X(bpf_map__set_inner_map_fd)        \
	X(bpf_map__set_max_entries)         \
	X(bpf_map_create)                   \
	X(bpf_map_delete_elem)              \
	X(bpf_map_update_elem)              \
	X(bpf_object__close)                \
	X(bpf_object__find_map_by_name)     \
	X(bpf_object__find_program_by_name) \
	X(bpf_object__load)                 \
	X(bpf_object__open_mem)             \
	X(bpf_prog_test_run_opts)           \
	X(bpf_program__fd)                  \
	X(bpf_raw_tracepoint_open)          \
	X(libbpf_set_print)

#define DECLARE(name) __typeof__(name) *(name);
static struct {
	LIBBPF_FUNCTIONS(DECLARE)
} libbpf;

/*
 * When a running task is moved, the kernel interrupts its CPU to switch the cgroup's events. These
 * fire at the end of that interrupt: the first from Linux 6.5, the others on x86 and on Arm.
 */
static const char interrupt_tracepoints[][32] = {
	"csd_function_exit",
	"call_function_single_exit",
	"ipi_exit",
};

/* What libbpf has warned of during this thread's load. */
static _Thread_local struct buffer *warnings;

PRINTF_LIKE(2, 0)
static int keep_warning(enum libbpf_print_level level, const char *format, va_list arguments)
{
	char *text;

	if (warnings && level == LIBBPF_WARN && vasprintf(&text, format, arguments) >= 0) {
		buffer_puts(warnings, text);
		free(text);
	}
	return 0;
}

static bool find_functions(void *library)
{
	bool found = true;

#define FIND(name) found = found && (libbpf.name = (__typeof__(name) *)dlsym(library, #name));
	LIBBPF_FUNCTIONS(FIND)
	return found;
}

static int load_library_once(struct error *error)
{
	static bool loaded;

	if (loaded)
		return 0;

	void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
	if (!library || !find_functions(library)) {
		error_format(error, "cannot load %s (%s); install libbpf 1.0 or later", LIBRARY,
			     dlerror());
		if (library)
			dlclose(library);
		return -ENOSYS;
	}
	libbpf.libbpf_set_print(keep_warning);
	loaded = true;
	return 0;
}

static int load_library(struct error *error)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&lock);
	const int r = load_library_once(error);
	pthread_mutex_unlock(&lock);
	return r;
}

static struct bpf_map *find_map(const struct loaded_program *program, const char *name)
{
	return libbpf.bpf_object__find_map_by_name(program->object, name);
}

static int program_fd(const struct loaded_program *program, const char *name)
{
	return libbpf.bpf_program__fd(
		libbpf.bpf_object__find_program_by_name(program->object, name));
}

static int load_object(struct loaded_program *program, const struct meter_settings *settings,
		       unsigned n_blocks)
{
	const struct bpf_object_open_opts options = {.sz = sizeof(options), .object_name = "pmcd"};

	program->object = libbpf.bpf_object__open_mem(object_file, sizeof(object_file), &options);
	if (!program->object)
		return -errno;

	struct bpf_map *counters = find_map(program, "pmcd_counters");
	struct bpf_map *watched = find_map(program, "pmcd_watched");
	struct bpf_map *blocks = find_map(program, "pmcd_blocks");
	/* This shows the verifier what a block looks like. */
	const int sample = program_new_block(program);

	if (sample < 0)
		return sample;
	libbpf.bpf_map__set_inner_map_fd(blocks, sample);
	libbpf.bpf_map__set_max_entries(counters, program->n_cpus * settings->n_events);
	libbpf.bpf_map__set_max_entries(watched, n_blocks * METER_BLOCK_ROWS);
	libbpf.bpf_map__set_max_entries(blocks, n_blocks);

	int r = libbpf.bpf_map__set_initial_value(find_map(program, "pmcd.rodata"), settings,
						  sizeof(*settings));
	if (r == 0)
		r = libbpf.bpf_object__load(program->object);
	close(sample);
	if (r < 0)
		return r;
	program->counters = libbpf.bpf_map__fd(counters);
	program->watched = libbpf.bpf_map__fd(watched);
	program->blocks = libbpf.bpf_map__fd(blocks);
	program->flush = program_fd(program, "pmcd_flush");
	return 0;
}

/* Raw tracepoints are attached by name, so tracefs need not be mounted. */
static int attach(struct loaded_program *program, const char *name, const char *tracepoint)
{
	const int fd = libbpf.bpf_raw_tracepoint_open(tracepoint, program_fd(program, name));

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

	/* The object is built in, so libelf can fail on it only for want of memory. */
	if (code == -ENOMEM || code == -LIBBPF_ERRNO__LIBELF)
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

int program_load(const struct meter_settings *settings, const struct program_sizes *sizes,
		 struct buffer *log, struct loaded_program *ret, struct error *error)
{
	int r = load_library(error);

	if (r < 0)
		return r;
	*ret = (struct loaded_program){.row_size = sizes->row_size, .n_cpus = sizes->n_cpus};
	warnings = log;
	r = load_object(ret, settings, sizes->n_blocks);
	warnings = NULL;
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
		libbpf.bpf_object__close(STEAL(program->object));
}

int program_flush(const struct loaded_program *program, int cpu, enum meter_order order)
{
	const uint64_t argument = order;
	struct bpf_test_run_opts run;

	/* libbpf wants the padding to be zero too. */
	memset(&run, 0, sizeof(run));
	run.sz = sizeof(run);
	run.ctx_in = &argument;
	run.ctx_size_in = sizeof(argument);
	run.flags = BPF_F_TEST_RUN_ON_CPU;
	run.cpu = (uint32_t)cpu;
	for (int attempt = 0; attempt < FLUSH_ATTEMPTS; attempt++) {
		const int r = libbpf.bpf_prog_test_run_opts(program->flush, &run);

		if (r < 0)
			return r;
		if (run.retval != METER_BUSY)
			return run.retval == METER_NARROW ? -EOPNOTSUPP : (int)run.retval;
	}
	return -EBUSY;
}

int program_new_block(const struct loaded_program *program)
{
	struct bpf_map_create_opts options;

	memset(&options, 0, sizeof(options));
	options.sz = sizeof(options);
	options.map_flags = BPF_F_MMAPABLE;
	return libbpf.bpf_map_create(BPF_MAP_TYPE_ARRAY, "pmcd_rows", sizeof(uint32_t),
				     program->row_size, program->n_cpus * 2 * METER_BLOCK_ROWS,
				     &options);
}

int program_map_set(int map, uint32_t key, uint32_t value)
{
	return libbpf.bpf_map_update_elem(map, &key, &value, BPF_ANY);
}

int program_map_delete(int map, uint32_t key)
{
	return libbpf.bpf_map_delete_elem(map, &key);
}
