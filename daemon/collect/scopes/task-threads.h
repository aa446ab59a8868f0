#pragma once

#include "daemon/collect/scopes/task-scope.h"

/* The kernel back end's way of counting each thread by itself, from when a scan finds it. */
extern const struct task_method each_thread;
