#include "daemon/export/http.h"

int web_config_load(const char *path, UNUSED struct web_config **ret, struct error *error)
{
	return error_set(error, -EINVAL, "%s: this build cannot read a web config", path);
}

void web_config_free(struct web_config *web)
{
	free(web);
}
