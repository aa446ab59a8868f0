#include "daemon/cli/cli.h"
#include "daemon/service/service.h"

static int parse_addresses(const struct string_list *texts, struct listen_address *addresses,
			   struct error *error)
{
	struct error cause;

	for (size_t i = 0; i < texts->count; i++) {
		const int r = listen_address_parse(texts->items[i], &addresses[i], &cause);

		if (r < 0)
			return error_set(error, r, "--web.listen-address: %s", cause.text);
	}
	return 0;
}

enum exit_status command_serve(const struct options *options, struct kernel *kernel)
{
	CLEANUP(arena_release) struct arena arena = {0};
	struct listen_address *addresses =
		ARENA_NEW(&arena, struct listen_address, options->listen.count);
	const struct service_settings settings = {
		.config_file = options->config_file,
		.web_config_file = options->web_config_file,
		.watch = options->config_watch,
		.event_dirs = options->event_dirs,
		.listen = addresses,
		.n_listen = options->listen.count,
	};
	struct error error;

	int r = addresses ? parse_addresses(&options->listen, addresses, &error)
			  : error_no_memory(&error);
	if (r >= 0)
		r = service_run(&settings, kernel, &error);
	return r < 0 ? cli_fail(r, &error) : EXIT_FINE;
}
