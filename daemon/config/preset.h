#pragma once

#include "daemon/config/yaml-value.h"

enum {
	PRESETS_MAX = 32,
};

/* The presets' names, in the order of the manual. */
const struct yaml_words *preset_names(void);

/* One line on the preset with that index in preset_names(). */
const char *preset_description(size_t index);

/* Parses a preset, after the model lists that all share. Returns 0 or -ENOMEM. */
int preset_read(struct yaml_reader *reader, size_t index, const struct yaml_node **ret,
		struct error *error);
