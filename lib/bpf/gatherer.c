#include "lib/bpf/gatherer.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#include "lib/bpf/sheet.h"

enum {
	TIME_WORDS = 2,
};

static const unsigned char object_file[] __attribute__((aligned(8))) = {
#ifdef HAVE_BPF
#include "lib/bpf/gather.inc"
#else
	0
#endif
};

struct gatherer {
	struct kernel *kernel;
	atomic_uint holders;
	struct bpf_object *object;
	int program;
	int counters; /* the maps */
	int meter;
	unsigned n_cpus;
	bool pays; /* for a single group, read() costs less */
	struct sheet *sheets;
	pthread_mutex_t lock; /* over the sheets' roles */
};

static int load(struct gatherer *gatherer, struct buffer *log)
{
	const struct bpf_calls *bpf = gatherer->kernel->bpf;
	const struct bpf_image_map maps[] = {
		{"pmcd_sheets", gatherer->n_cpus, 0, -1},
		{"pmcd_gathered", gatherer->n_cpus * SHEET_WORDS, 0, -1},
	};
	const struct bpf_image image = {.bytes = object_file,
					.size = sizeof(object_file),
					.maps = maps,
					.n_maps = ARRAY_SIZE(maps)};
	void *sheets = NULL;
	int r = bpf->load(&image, log, &gatherer->object);

	if (r < 0)
		return r;
	gatherer->program = bpf->find_program(gatherer->object, "pmcd_gather");
	gatherer->counters = bpf->find_map(gatherer->object, "pmcd_gathered");
	gatherer->meter = bpf->find_map(gatherer->object, "pmcd_meter");
	r = gatherer->kernel->event_map(gatherer->kernel,
					bpf->find_map(gatherer->object, "pmcd_sheets"),
					gatherer->n_cpus * sizeof(struct sheet), &sheets);
	gatherer->sheets = sheets;
	return r;
}

/* In a time namespace the program's clock is not ours, and an old reading could pass for new. */
static int try_clock(const struct gatherer *gatherer)
{
	struct kernel *kernel = gatherer->kernel;
	const int cpu = MIN(MAX(sched_getcpu(), 0), (int)gatherer->n_cpus - 1);
	const uint64_t before = kernel->now(kernel);
	const int r = kernel->bpf->run(gatherer->program, cpu, GATHER_ONLY);
	const uint64_t read_at = gatherer->sheets[cpu].read_at;

	return r ?: read_at >= before && read_at <= kernel->now(kernel) ? 0 : -ETIME;
}

int gatherer_new(struct kernel *kernel, unsigned n_cpus, struct buffer *log, struct gatherer **ret,
		 struct error *error)
{
	int r = program_prepare(kernel, error);

	if (r < 0)
		return r;

	struct gatherer *gatherer = calloc(1, sizeof(*gatherer));
	if (!gatherer)
		return error_no_memory(error);
	gatherer->kernel = kernel;
	gatherer->n_cpus = n_cpus;
	atomic_init(&gatherer->holders, 1);
	pthread_mutex_init(&gatherer->lock, NULL);
	r = load(gatherer, log) ?: try_clock(gatherer);
	if (r == 0) {
		*ret = gatherer;
		return 0;
	}
	gatherer_release(gatherer);
	if (r == -ETIME)
		return error_set(error, r, "pmcd's clock is not the kernel's");
	return error_set(error, r, "the kernel refuses the program (%s)", strerror(-r));
}

void gatherer_release(struct gatherer *gatherer)
{
	if (!gatherer || atomic_fetch_sub(&gatherer->holders, 1) > 1)
		return;
	if (gatherer->sheets)
		gatherer->kernel->event_unmap(gatherer->kernel, gatherer->sheets,
					      gatherer->n_cpus * sizeof(struct sheet));
	if (gatherer->object)
		gatherer->kernel->bpf->unload(gatherer->object);
	pthread_mutex_destroy(&gatherer->lock);
	free(gatherer);
}

void gatherer_pair(struct gatherer *gatherer, struct meter *meter)
{
	const uint32_t key = 0;
	bool paired = false;

	if (gatherer && meter)
		paired = gatherer->kernel->bpf->map_set(gatherer->meter, &key,
							&meter_program(meter)->flush, false) == 0;
	if (gatherer && !paired)
		gatherer->kernel->bpf->map_delete(gatherer->meter, &key);
	if (meter)
		meter_turn_through(meter, paired ? gatherer->program : meter_program(meter)->flush);
}

void gatherer_expect(struct gatherer *gatherer, size_t n_groups, bool with_resting)
{
	gatherer->pays = n_groups > 1;
	gatherer->sheets[0].with_resting = with_resting;
}

/* Returns the first of n words that were free, or -1. */
static int take_words(struct gatherer *gatherer, struct sheet *sheet, size_t n)
{
	static const uint8_t vacant[SHEET_WORDS];

	pthread_mutex_lock(&gatherer->lock);

	uint8_t *found = memmem(sheet->roles, SHEET_WORDS, vacant, n);
	if (found) {
		memset(found, WORD_TAKEN, n);
		sheet->n_words =
			MAX(sheet->n_words, (uint32_t)((size_t)(found - sheet->roles) + n));
	}
	pthread_mutex_unlock(&gatherer->lock);
	return found ? (int)(found - sheet->roles) : -1;
}

static uint32_t key_of(const struct gathered *gathered, size_t member)
{
	return (uint32_t)gathered->cpu * SHEET_WORDS + gathered->first_word + TIME_WORDS +
	       (uint32_t)member;
}

static void give_words_back(struct gathered *gathered)
{
	struct gatherer *gatherer = gathered->gatherer;

	for (size_t i = 0; i < gathered->n_members; i++)
		gatherer->kernel->bpf->map_delete(gatherer->counters,
						  &(uint32_t){key_of(gathered, i)});
	pthread_mutex_lock(&gatherer->lock);
	memset(gatherer->sheets[gathered->cpu].roles + gathered->first_word, 0,
	       TIME_WORDS + gathered->n_members);
	pthread_mutex_unlock(&gatherer->lock);
	gathered->n_members = 0;
}

void gathered_join(struct gathered *ret, struct gatherer *gatherer, int cpu, const int *fds,
		   size_t n, bool rests)
{
	const int first = (unsigned)cpu < gatherer->n_cpus
				  ? take_words(gatherer, &gatherer->sheets[cpu], TIME_WORDS + n)
				  : -1;
	int r = 0;

	atomic_fetch_add(&gatherer->holders, 1);
	*ret = (struct gathered){.gatherer = gatherer};
	if (first < 0)
		return;
	*ret = (struct gathered){gatherer, (uint16_t)cpu, (uint16_t)first, (uint16_t)n, rests};

	struct sheet *sheet = &gatherer->sheets[cpu];
	for (size_t i = 0, word = (size_t)first + TIME_WORDS; i < n && r == 0; i++, word++) {
		r = gatherer->kernel->bpf->map_set(gatherer->counters, &(uint32_t){key_of(ret, i)},
						   &fds[i], false);
		sheet->words[word] = WORD_UNREAD;
		pthread_mutex_lock(&gatherer->lock);
		sheet->roles[word] |=
			WORD_COUNTS | (i == 0 ? WORD_LEADS : 0) | (rests ? WORD_RESTS : 0);
		pthread_mutex_unlock(&gatherer->lock);
	}
	if (r < 0)
		give_words_back(ret);
}

void gathered_leave(struct gathered *gathered)
{
	if (gathered->n_members > 0)
		give_words_back(gathered);
	gatherer_release(STEAL(gathered->gatherer));
}

uint64_t gathered_read(const struct gathered *gathered, uint64_t as_of, struct reading *ret)
{
	const struct gatherer *gatherer = gathered->gatherer;

	if (gathered->n_members == 0)
		return 0;

	const struct sheet *sheet = &gatherer->sheets[gathered->cpu];
	const __u64 *read_at = gathered->rests ? &sheet->resting_read_at : &sheet->read_at;
	const __u64 *words = sheet->words + gathered->first_word;
	if (*read_at < as_of && gatherer->pays)
		gatherer->kernel->bpf->run(gatherer->program, gathered->cpu, GATHER_ONLY);
	if (*read_at < as_of)
		return 0;
	ret->n_values = gathered->n_members;
	ret->enabled = words[0];
	ret->running = words[1];
	for (size_t i = 0; i < gathered->n_members; i++) {
		ret->values[i] = words[TIME_WORDS + i];
		if (ret->values[i] == WORD_UNREAD)
			return 0;
	}
	return *read_at;
}
