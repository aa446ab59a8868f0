#pragma once

/* What the model needs from the emulator. hook.c is the only file that knows QEMU. */

#include <stddef.h>
#include <stdint.h>

/* The guest's clock, in nanoseconds. */
uint64_t qemu_now(void);

/* Has machine_alarm() called at that time, unless it is already due earlier. */
void qemu_set_alarm(uint64_t time);

/* Only from machine_alarm(). */
void qemu_raise_nmi(unsigned cpu);

/* Addresses are the guest's virtual ones. */
void qemu_read_memory(unsigned cpu, uint64_t address, void *into, size_t size);
void qemu_write_memory(unsigned cpu, uint64_t address, const void *from, size_t size);
