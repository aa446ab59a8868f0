#pragma once

#include <stdbool.h>

/*
 * A program that links allocations.c has every allocation of the process, its libraries' too, pass
 * this hook while it is set. True makes the allocation fail.
 */
extern bool (*allocation_hook)(void);
