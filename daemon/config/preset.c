#include "daemon/config/preset.h"

#include <string.h>

/* The build makes this from conf/presets: PRESET_MODELS, and PRESETS(X) with a row for each. */
#include "daemon/config/preset-data.h"

#define NAME_OF(name, description, text) name,
#define DESCRIPTION_OF(name, description, text) description,
#define TEXT_OF(name, description, text) text,

const struct yaml_words *preset_names(void)
{
	static const char *const names[] = {PRESETS(NAME_OF)};
	static const struct yaml_words words = {"preset", names, ARRAY_SIZE(names)};

	_Static_assert(ARRAY_SIZE(names) <= PRESETS_MAX, "raise PRESETS_MAX");
	return &words;
}

const char *preset_description(size_t index)
{
	static const char *const descriptions[] = {PRESETS(DESCRIPTION_OF)};

	return descriptions[index];
}

int preset_read(struct yaml_reader *reader, size_t index, const struct yaml_node **ret,
		struct error *error)
{
	static const char *const texts[] = {PRESETS(TEXT_OF)};
	const struct yaml_node *models;
	int r = 0;

	if (!reader->keep_anchors) {
		reader->keep_anchors = true;
		r = yaml_read_text(reader, "models", PRESET_MODELS, strlen(PRESET_MODELS), &models,
				   error);
	}
	return r
		       ?: yaml_read_text(reader, preset_names()->words[index], texts[index],
					 strlen(texts[index]), ret, error);
}
