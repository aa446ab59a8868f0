/* The only file that knows libbpf. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "lib/kernel/bpf.h"

#define LIBRARY "libbpf.so.1"

#define LIBBPF_FUNCTIONS(X)                 \
	X(bpf_map__fd)                      \
	X(bpf_map__set_initial_value)       \
	X(bpf_map__set_inner_map_fd)        \
	X(bpf_map__set_max_entries)         \
	X(bpf_map__set_value_size)          \
	X(bpf_map_create)                   \
	X(bpf_map_delete_elem)              \
	X(bpf_map_lookup_and_delete_batch)  \
	X(bpf_map_lookup_and_delete_elem)   \
	X(bpf_map_lookup_elem)              \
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

static int configure(const struct bpf_object *object, const struct bpf_image *image)
{
	for (const struct bpf_image_map *spec = image->maps; spec < image->maps + image->n_maps;
	     spec++) {
		struct bpf_map *map = libbpf.bpf_object__find_map_by_name(object, spec->name);

		libbpf.bpf_map__set_max_entries(map, spec->max_entries);
		if (spec->value_size > 0)
			libbpf.bpf_map__set_value_size(map, spec->value_size);
		if (spec->inner_map >= 0)
			libbpf.bpf_map__set_inner_map_fd(map, spec->inner_map);
	}
	if (!image->constants)
		return 0;
	return libbpf.bpf_map__set_initial_value(
		libbpf.bpf_object__find_map_by_name(object, "pmcd.rodata"), image->constants,
		image->constants_size);
}

static void unload(struct bpf_object *object)
{
	libbpf.bpf_object__close(object);
}

static int load(const struct bpf_image *image, struct buffer *log, struct bpf_object **ret)
{
	const struct bpf_object_open_opts options = {.sz = sizeof(options), .object_name = "pmcd"};

	warnings = log;

	struct bpf_object *object =
		libbpf.bpf_object__open_mem(image->bytes, image->size, &options);
	const int r = object ? configure(object, image) ?: libbpf.bpf_object__load(object) : -errno;
	warnings = NULL;
	if (r == 0)
		*ret = object;
	else
		unload(object);
	/* The object is built in, so libelf can fail on it only for want of memory. */
	return r == -LIBBPF_ERRNO__LIBELF ? -ENOMEM : r;
}

static int find_map(const struct bpf_object *object, const char *name)
{
	return libbpf.bpf_map__fd(libbpf.bpf_object__find_map_by_name(object, name));
}

static int find_program(const struct bpf_object *object, const char *name)
{
	return libbpf.bpf_program__fd(libbpf.bpf_object__find_program_by_name(object, name));
}

static int attach(int program, const char *tracepoint)
{
	return libbpf.bpf_raw_tracepoint_open(tracepoint, program);
}

static int run(int program, int cpu, uint64_t argument)
{
	struct bpf_test_run_opts options;

	/* libbpf checks that the padding is zero too. */
	memset(&options, 0, sizeof(options));
	options.sz = sizeof(options);
	options.ctx_in = &argument;
	options.ctx_size_in = sizeof(argument);
	options.flags = BPF_F_TEST_RUN_ON_CPU;
	options.cpu = (uint32_t)cpu;
	return libbpf.bpf_prog_test_run_opts(program, &options) ?: (int)options.retval;
}

static int new_array(const char *name, unsigned value_size, unsigned n_values)
{
	struct bpf_map_create_opts options;

	memset(&options, 0, sizeof(options));
	options.sz = sizeof(options);
	options.map_flags = BPF_F_MMAPABLE;
	return libbpf.bpf_map_create(BPF_MAP_TYPE_ARRAY, name, sizeof(uint32_t), value_size,
				     n_values, &options);
}

static int map_set(int map, const void *key, const void *value, bool only_new)
{
	return libbpf.bpf_map_update_elem(map, key, value, only_new ? BPF_NOEXIST : BPF_ANY);
}

static int map_get(int map, const void *key, void *value)
{
	return libbpf.bpf_map_lookup_elem(map, key, value);
}

static int map_delete(int map, const void *key)
{
	return libbpf.bpf_map_delete_elem(map, key);
}

static int queue_pop(int queue, void *value)
{
	return libbpf.bpf_map_lookup_and_delete_elem(queue, NULL, value);
}

static int map_take(int map, uint32_t *cursor, void *keys, void *values, uint32_t *n)
{
	return libbpf.bpf_map_lookup_and_delete_batch(map, cursor, cursor, keys, values, n, NULL);
}

const struct bpf_calls bpf_calls_of_linux = {
	.prepare = load_library,
	.load = load,
	.unload = unload,
	.find_map = find_map,
	.find_program = find_program,
	.attach = attach,
	.run = run,
	.new_array = new_array,
	.map_set = map_set,
	.map_get = map_get,
	.map_delete = map_delete,
	.queue_pop = queue_pop,
	.map_take = map_take,
};
