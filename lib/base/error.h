#pragma once

#include <errno.h>
#include <stdbool.h>

#include "lib/base/macros.h"

/* Functions return a negative errno for the caller, and leave a sentence here for the operator. */
struct error {
	char text[1024];
};

/* Stores the sentence, unless error is NULL. */
void error_format(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* As error_format(), and yields code. */
#define error_set(error, code, ...) (error_format(error, __VA_ARGS__), (code))
#define error_no_memory(error) error_set(error, -ENOMEM, "out of memory")

/* Whether a failure says only that memory or descriptors ran out, so that a later try may work. */
static inline bool is_shortage(int code)
{
	return code == -ENOMEM || code == -EMFILE || code == -ENFILE;
}
