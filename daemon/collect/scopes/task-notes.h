#pragma once

#include "daemon/config/config.h"
#include "lib/bpf/layout.h"

/*
 * The first entry of `match` that selects a process, by what the BPF program noted of it; or NULL.
 * `earlier` is the entry of the life that it comes from, or NULL. A note has only the start of the
 * command line and the path in cgroup v2, so a scan may still select what this does not.
 */
const struct config_match *select_by_note(const struct config_group *group,
					  const struct life_note *note,
					  const struct config_match *earlier);
