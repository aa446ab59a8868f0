/* GnuTLS is started only for a web config, as starting it takes 1 MiB of resident memory. */
#include "daemon/export/crypto.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnutls/gnutls.h>
#include <pthread.h>

static int outcome;

GNUTLS_SKIP_GLOBAL_INIT

/* libmicrohttpd calls this when it is loaded, and has no switch to say otherwise. */
int gnutls_global_init(void)
{
	return GNUTLS_E_SUCCESS;
}

static void start_library(void)
{
	__typeof__(gnutls_global_init) *start = dlsym(RTLD_NEXT, "gnutls_global_init");

	outcome = start ? start() : GNUTLS_E_LIB_IN_ERROR_STATE;
}

int crypto_start(struct error *error)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start_library);
	if (outcome == GNUTLS_E_SUCCESS)
		return 0;
	return error_set(error, outcome == GNUTLS_E_MEMORY_ERROR ? -ENOMEM : -EIO,
			 "cannot start GnuTLS: %s", gnutls_strerror(outcome));
}
