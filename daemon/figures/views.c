#include "daemon/figures/views.h"

const struct view views[N_VIEWS] = {
	{"cgroup", "Services", {"cgroup"}, true},
	{"process", "Processes", {"process"}, true},
	{"pool", "Pools", {"process", "pool"}, true},
	{"thread", "Threads", {"process", "pid", "tid", "thread"}, true},
	{"cpu", "CPUs", {"cpu"}, false},
	{"system", "Host", {0}, false},
	{"socket", "Sockets", {"socket"}, false},
	{"node", "Nodes", {"node"}, false},
	{"l3", "L3 caches", {"l3"}, false},
	{"core", "Cores", {"socket", "core"}, false},
	{"uncore", "Uncore", {"pmu", "socket"}, false},
};
