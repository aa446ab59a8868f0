#pragma once

#include <jansson.h>
#include <stdbool.h>

/*
 * `pmcd list` gathers an array of objects, as --json prints them, and these show it. Each has a
 * name, a source and a description; the other members are shown where they are set.
 */

/* Headings, and descriptions wrapped to the terminal's width. */
void list_print_terminal(const json_t *entries);

/* A line an entry, with tabs between name, source, notes and description. */
void list_print_plain(const json_t *entries);

/* A pattern with * ? or [ is a glob on the whole name, and any other is a part of it. */
bool list_matches(const char *pattern, const char *name);
