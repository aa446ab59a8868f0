#include "daemon/collect/scopes/all.h"

#include "lib/base/macros.h"

#define SCOPES(ROW)        \
	ROW(scope_cpu)     \
	ROW(scope_core)    \
	ROW(scope_l3)      \
	ROW(scope_node)    \
	ROW(scope_socket)  \
	ROW(scope_system)  \
	ROW(scope_thread)  \
	ROW(scope_pool)    \
	ROW(scope_process) \
	ROW(scope_cgroup)  \
	ROW(scope_uncore)

#define DECLARATION(name) extern const struct scope name;
#define ADDRESS(name) &(name),

SCOPES(DECLARATION)
static const struct scope *const scopes[] = {SCOPES(ADDRESS)};
_Static_assert(ARRAY_SIZE(scopes) <= MAX_SCOPES, "raise MAX_SCOPES");

const struct scope_list all_scopes = {scopes, ARRAY_SIZE(scopes)};
