/* Stands in for libpfm.c where configure leaves libpfm4 out. */
#include "lib/events/finding.h"
#include "lib/events/sources/libpfm.h"

int find_in_libpfm(UNUSED const struct lookup *lookup, UNUSED const struct pmu *pmu,
		   UNUSED const char *name, UNUSED struct finding *ret)
{
	return 0;
}

int libpfm_lists(UNUSED const struct host *host, UNUSED const char *name)
{
	return 0;
}

int libpfm_uncore_kind(UNUSED const struct host *host, UNUSED const char *name,
		       UNUSED const char **ret)
{
	return 0;
}

int libpfm_known_anywhere(UNUSED const char *name, UNUSED struct nearest *nearest)
{
	return 0;
}

int libpfm_each(UNUSED const struct host *host, UNUSED catalog_visitor *visit, UNUSED void *data)
{
	return 0;
}
