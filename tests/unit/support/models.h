#pragma once

#include <stdio.h>

#include "lib/events/sources/builtin.h"

/* A host with just this CPU, as `--model` and `--leaf-0a` describe it. The leaf may be NULL. */
struct host model_host(const char *model, const char *leaf_0a);

/* What the built-in tables make of a spelling. */
struct looked_up {
	int result;
	struct builtin_event event;
	struct error error;
};

/* What the results point to lasts until the test ends. */
struct looked_up model_lookup(const struct host *host, const char *spelling, bool confined);

/* The best encoding of a spelling that must have one. */
struct encoding model_encode(const struct host *host, const char *spelling);

/* One line of tests/unit/data/encodings.tsv. */
struct expected_encoding {
	char model[32];
	char spelling[128];
	bool needs_qualifier;
	uint64_t config;
	uint64_t config1;
	uint64_t general;
	uint32_t period;
};

/* Visits the lines of one model, and returns how many there were. */
size_t model_each_expected(const char *model,
			   void (*visit)(const struct expected_encoding *, void *data), void *data);

/* Opens a file of tests/unit/data, or fails the test. */
FILE *model_open_data(const char *name);
