/*
 * Preloaded into a stock qemu-system-x86_64, this hands CPUID, RDMSR, WRMSR and RDPMC to the model.
 * It changes only the memory of its own process. It fits QEMU 7.2; where it does not fit, the
 * process says why and ends with status 77.
 */
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/lab/x86/model/model.h"
#include "tests/lab/x86/model/qemu.h"

enum {
	EXIT_DOES_NOT_FIT = 77,
	QEMU_VIRTUAL_CLOCK = 1,
	QEMU_INTERRUPT_NMI = 0x200,
	RDPMC_LENGTH = 2,
};

/* The start of QEMU's CPUX86State. */
struct registers {
	uint64_t ax, cx, dx, bx, others[12], ip;
};

typedef void helper(struct registers *registers);

/* QEMU exports these for its own modules. They are weak, so that a missing one can be reported. */
#define WEAK __attribute__((weak))
extern __thread void *current_cpu WEAK;
void *qemu_get_cpu(int index) WEAK;
void icount_update(void *cpu) WEAK;
int64_t qemu_clock_get_ns(int clock) WEAK;
_Noreturn void cpu_loop_exit(void *cpu) WEAK;
void cpu_interrupt(void *cpu, int mask) WEAK;
int cpu_memory_rw_debug(void *cpu, uint64_t address, void *bytes, size_t size, bool write) WEAK;
void timer_init_full(void *timer, void *group, int clock, int scale, int attributes,
		     void (*call)(void *), void *data) WEAK;
void timer_mod_anticipate_ns(void *timer, int64_t time) WEAK;

static helper *qemu_cpuid, *qemu_rdmsr, *qemu_wrmsr;

/* QEMU refuses to tell the time inside a block of guest code, unless no CPU seems to be running. */
uint64_t qemu_now(void)
{
	void *running = current_cpu;

	if (running)
		icount_update(running);
	current_cpu = NULL;

	const int64_t now = qemu_clock_get_ns(QEMU_VIRTUAL_CLOCK);
	current_cpu = running;
	return (uint64_t)now;
}

static void ring_alarm(UNUSED void *data)
{
	void *running = STEAL(current_cpu);

	machine_alarm();
	current_cpu = running;
}

void qemu_set_alarm(uint64_t time)
{
	static uint64_t timer[32]; /* room for a QEMUTimer */
	static bool made;

	if (!made)
		timer_init_full(timer, NULL, QEMU_VIRTUAL_CLOCK, 1, 0, ring_alarm, NULL);
	made = true;
	timer_mod_anticipate_ns(timer, (int64_t)time);
}

void qemu_raise_nmi(unsigned cpu)
{
	cpu_interrupt(qemu_get_cpu((int)cpu), QEMU_INTERRUPT_NMI);
}

void qemu_read_memory(unsigned cpu, uint64_t address, void *into, size_t size)
{
	cpu_memory_rw_debug(qemu_get_cpu((int)cpu), address, into, size, false);
}

void qemu_write_memory(unsigned cpu, uint64_t address, const void *from, size_t size)
{
	cpu_memory_rw_debug(qemu_get_cpu((int)cpu), address, (void *)from, size, true);
}

static unsigned running_cpu(void)
{
	int index = 0;

	while (qemu_get_cpu(index) != current_cpu)
		index++;
	return (unsigned)index;
}

static void give(struct registers *registers, uint64_t value)
{
	registers->ax = (uint32_t)value;
	registers->dx = value >> 32;
}

static void on_rdmsr(struct registers *registers)
{
	uint64_t value;

	if (machine_read(running_cpu(), (uint32_t)registers->cx, &value))
		give(registers, value);
	else
		qemu_rdmsr(registers);
}

static void on_wrmsr(struct registers *registers)
{
	const uint64_t value = registers->dx << 32 | (uint32_t)registers->ax;

	if (!machine_write(running_cpu(), (uint32_t)registers->cx, value))
		qemu_wrmsr(registers);
}

/* QEMU's own raises #UD, so the translated code does not expect it to return. */
static void on_rdpmc(struct registers *registers)
{
	give(registers, machine_rdpmc(running_cpu(), (uint32_t)registers->cx));
	registers->ip += RDPMC_LENGTH;
	cpu_loop_exit(current_cpu);
}

static void on_cpuid(struct registers *registers)
{
	const uint32_t leaf = (uint32_t)registers->ax;
	const uint32_t subleaf = (uint32_t)registers->cx;

	qemu_cpuid(registers);

	struct cpuid answer = {(uint32_t)registers->ax, (uint32_t)registers->bx,
			       (uint32_t)registers->cx, (uint32_t)registers->dx};
	machine_cpuid(running_cpu(), leaf, subleaf, &answer);
	registers->ax = answer.eax;
	registers->bx = answer.ebx;
	registers->cx = answer.ecx;
	registers->dx = answer.edx;
}

struct segment {
	char *start;
	char *end;
};

/* QEMU's program in memory. Its constants lie between the code and the data. */
struct image {
	struct segment code;
	struct segment data;
};

static _Noreturn void own_reason(const char *lacking)
{
	fprintf(stderr, "the PMU model fits QEMU 7.2, and in this QEMU it does not find %s\n",
		lacking);
	exit(EXIT_DOES_NOT_FIT);
}

static int find_segments(struct dl_phdr_info *info, UNUSED size_t size, void *data)
{
	struct image *image = data;

	for (size_t i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *header = &info->dlpi_phdr[i];
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		char *start = (char *)(info->dlpi_addr + header->p_vaddr);
		const struct segment segment = {start, start + header->p_filesz};

		if (header->p_type == PT_LOAD && (header->p_flags & PF_X))
			image->code = segment;
		else if (header->p_type == PT_LOAD && (header->p_flags & PF_W))
			image->data = segment;
	}
	return 1; /* the first object is the program */
}

static void protect(struct segment segment, int protection)
{
	char *page = segment.start - (uintptr_t)segment.start % (uintptr_t)getpagesize();

	if (mprotect(page, (size_t)(segment.end - page), protection) < 0)
		own_reason("leave to change its code");
}

/* Turns each `lea function(%rip), REG` into `mov entry(%rip), REG`. Returns how many there were. */
static unsigned redirect_uses(struct segment code, const char *function, char *const *entry)
{
	const char lea = (char)0x8d;
	const char mov = (char)0x8b;
	const ptrdiff_t length = 6; /* from the opcode on */
	unsigned n_uses = 0;

	for (char *opcode = code.start + 1;
	     (opcode = memchr(opcode, lea, (size_t)(code.end - length - opcode))); opcode++) {
		const bool wide = (opcode[-1] & 0xfb) == 0x48;
		const bool relative = (opcode[1] & 0xc7) == 0x05;
		int32_t offset;

		memcpy(&offset, opcode + 2, sizeof(offset));
		if (!wide || !relative || opcode + length + offset != function)
			continue;
		offset = (int32_t)((const char *)entry - (opcode + length));
		*opcode = mov;
		memcpy(opcode + 2, &offset, sizeof(offset));
		n_uses++;
	}
	return n_uses;
}

/* The translator's helpers have no symbols, but a table lists each as {function, name}. */
static helper *replace_helper(const struct image *image, const char *name, helper *replacement)
{
	for (char **entry = (char **)image->data.start; (char *)(entry + 2) <= image->data.end;
	     entry++) {
		char *function = entry[0];

		if (!WITHIN(function, image->code.start, image->code.end) ||
		    !WITHIN(entry[1], image->code.end, image->data.start) ||
		    strcmp(entry[1], name) != 0 || redirect_uses(image->code, function, entry) == 0)
			continue;
		entry[0] = (char *)replacement;
		return (helper *)function;
	}
	own_reason("the table of the translator's helpers");
}

__attribute__((constructor)) static void install(void)
{
	struct image image = {0};

	if (!qemu_get_cpu || !icount_update || !qemu_clock_get_ns || !cpu_loop_exit ||
	    !cpu_interrupt || !cpu_memory_rw_debug || !timer_init_full || !timer_mod_anticipate_ns)
		own_reason("the functions that it calls");
	dl_iterate_phdr(find_segments, &image);
	protect(image.data, PROT_READ | PROT_WRITE);
	protect(image.code, PROT_READ | PROT_WRITE);
	qemu_cpuid = replace_helper(&image, "cpuid", on_cpuid);
	qemu_rdmsr = replace_helper(&image, "rdmsr", on_rdmsr);
	qemu_wrmsr = replace_helper(&image, "wrmsr", on_wrmsr);
	replace_helper(&image, "rdpmc", on_rdpmc);
	protect(image.code, PROT_READ | PROT_EXEC);
	machine_configure();
}
