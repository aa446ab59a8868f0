#pragma once

#include <stdint.h>

/* Each function needs this much room, writes no NUL, and returns the end of its text. */
#define NUMBER_MAX 48

char *number_put_integer(char *out, uint64_t value);

/*
 * Whole numbers are exact and others have 15 significant digits. A larger value never reads as a
 * smaller one, so a total cannot appear to fall.
 */
char *number_put(char *out, double value);

/*
 * Writes nanoseconds as seconds, with the same promise. A fraction keeps its trailing zeros, so
 * that the text seldom changes its length.
 */
char *number_put_seconds(char *out, double nanoseconds);

/* Slow, but reads back as the very same double. */
char *number_put_exact(char *out, double value);
