#pragma once

#include <yaml.h>

#include "daemon/config/origin.h"

/* The bytes of a file, in UTF-8 or, after a byte order mark, UTF-16. */
struct yaml_source {
	const char *name;
	const unsigned char *bytes;
	size_t length;
};

/* Refuses what libyaml would misread or take long over. Returns 0 or -EINVAL. */
int yaml_source_check(const struct yaml_source *source, struct error *error);

/* Words the parser's failure, with the likely slip behind it. Returns -ENOMEM or -EINVAL. */
int yaml_syntax_fail(const struct yaml_source *source, const yaml_parser_t *parser,
		     struct error *error);

/* Refuses unquoted text that a word processor has changed. Returns 0 or -EINVAL. */
int yaml_plain_check(const char *text, const struct origin *origin, struct error *error);
