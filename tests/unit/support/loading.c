#include "tests/unit/support/loading.h"

#include "daemon/collect/scopes/all.h"
#include "daemon/config/load.h"
#include "tests/unit/support/suite.h"

static struct config *configs[64];
static size_t n_configs;
static struct arena texts;

static const char *in_group(const char *keys)
{
	return arena_printf(&texts, "groups:\n- {name: g, %s}\n", keys);
}

const struct config *loaded_bytes(const char *bytes, size_t length)
{
	struct error error;

	ck_assert_uint_lt(n_configs, ARRAY_SIZE(configs));
	ck_assert_msg(config_parse(&all_scopes, "test.yaml", bytes, length, &configs[n_configs],
				   &error) == 0,
		      "%s", error.text);
	return configs[n_configs++];
}

const struct config *loaded(const char *yaml)
{
	return loaded_bytes(yaml, strlen(yaml));
}

const struct config_group *loaded_group(const char *keys)
{
	return loaded(in_group(keys))->groups;
}

const char *refusal_of_bytes(const char *bytes, size_t length)
{
	static struct error error;
	struct config *config = NULL;

	ck_assert_msg(config_parse(&all_scopes, "test.yaml", bytes, length, &config, &error) ==
			      -EINVAL,
		      "not refused: %.*s", (int)MIN(length, 200), bytes);
	ck_assert_ptr_null(config);
	return error.text;
}

const char *refusal_of(const char *yaml)
{
	return refusal_of_bytes(yaml, strlen(yaml));
}

const char *refusal_of_group(const char *keys)
{
	return refusal_of(in_group(keys));
}

void loading_release(void)
{
	while (n_configs > 0)
		config_free(configs[--n_configs]);
	arena_release(&texts);
}
