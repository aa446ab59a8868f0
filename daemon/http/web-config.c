#include "daemon/http/web-config.h"

bool web_config_uses_tls(const struct web_config *web)
{
	return web && web->tls;
}

bool web_config_has_users(const struct web_config *web)
{
	return web && web->n_users > 0;
}

struct web_config *web_config_hold(struct web_config *web)
{
	web->holders++;
	return web;
}

void web_config_free(struct web_config *web)
{
	if (!web || --web->holders > 0)
		return;
	tls_free(web->tls);
	tls_settings_release(&web->tls_settings);
	arena_release(&web->arena);
	free(web);
}
