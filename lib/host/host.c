#include "lib/host/host.h"

void host_free(struct host *host)
{
	if (!host)
		return;
	arena_release(&host->arena);
	free(host);
}
