#include "lib/events/files.h"
#include "lib/events/source.h"
struct event_files *event_files_new(UNUSED const struct host *host, UNUSED const char *const *dirs,
				    UNUSED size_t n_dirs)
{
	return malloc(1);
}
void event_files_free(struct event_files *files)
{
	free(files);
}
int event_files_uncore_kind(UNUSED struct event_files *files, UNUSED const char *name,
			    UNUSED const char **ret, UNUSED struct error *error)
{
	return 0;
}
int event_files_advise(UNUSED struct event_files *files, UNUSED struct buffer *out,
		       UNUSED struct error *error)
{
	return 0;
}
int event_files_known_anywhere(UNUSED struct event_files *files, UNUSED const char *name,
			       UNUSED struct nearest *nearest)
{
	return 0;
}
int find_in_files(UNUSED const struct lookup *lookup, UNUSED const struct pmu *pmu,
		  UNUSED const char *name, UNUSED struct finding *ret)
{
	return 0;
}
