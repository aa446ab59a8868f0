#pragma once

#include "daemon/collect/scopes/task-scope.h"

/*
 * The kernel back end's way of counting whole processes, from Linux 5.13. Each thread that a
 * process has when it is found gets a source, which the threads and children that it makes later
 * inherit. A source outlives its own thread, as its heirs add to it.
 */
extern const struct task_method by_inheritance;
