#pragma once

/* The names by which people know CPUs, for `--model` and `when`. */

#include <stddef.h>

#include "lib/base/text.h"

enum {
	PRODUCT_WORD_SIZE = 48,
};

/* The lists are words with spaces between them. */
struct cpu_product {
	const char *names; /* its own, and then its aliases */
	const char *title;
	const char *model; /* the one that stands for it in `--model` */
	const char *globs; /* all that it covers in `when` */
};

extern const struct cpu_product cpu_products[];
extern const size_t n_cpu_products;

/* Letter case, spaces, `-` and `_` do not matter. NULL if there is none of that name. */
const struct cpu_product *cpu_product_find(const char *name);

/* Offers every product's names. */
void cpu_products_offer(struct nearest *nearest);

/* Copies the first word of a product's list, and moves past it. False at the end. */
bool cpu_product_next_word(const char **list, char word[PRODUCT_WORD_SIZE]);
