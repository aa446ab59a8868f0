#pragma once

/* What the gathering program and its loader agree on. It is compiled for both. */

#include <linux/types.h>

enum {
	SHEET_WORDS = 448, /* so that a sheet fits into a page */
	/* As the program's argument. Any other is an order for the meter, which runs next. */
	GATHER_ONLY = 0x100,
	GATHER_FOUND_NO_METER = 0x100,
};

#define WORD_UNREAD (~0ULL)

/* A kernel group has a word for its enabled time, one for its running time, and its counts. */
enum word_role {
	WORD_TAKEN = 1 << 0,
	WORD_COUNTS = 1 << 1,
	WORD_LEADS = 1 << 2,
	WORD_RESTS = 1 << 3, /* it is read only with_resting */
};

/* The counters of one CPU. */
struct sheet {
	__u32 n_words;      /* no later one is taken */
	__u32 with_resting; /* that of the first sheet holds for all */
	__u64 read_at;
	__u64 resting_read_at;
	__u64 words[SHEET_WORDS];
	__u8 roles[SHEET_WORDS];
};
