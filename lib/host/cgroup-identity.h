#pragma once

#include <limits.h>

enum cgroup_kind {
	CGROUP_OTHER,
	CGROUP_SLICE,
	CGROUP_SERVICE,
	CGROUP_SCOPE,
	CGROUP_POD,
	CGROUP_CONTAINER,
};

const char *cgroup_kind_name(enum cgroup_kind kind);

/*
 * What the key `kinds` selects; a cgroup is one of them at most. They differ from enum cgroup_kind
 * in that a VM runs in a scope, a service or a plain cgroup.
 */
enum workload {
	WORKLOAD_NONE,
	WORKLOAD_SERVICE = 1 << 0,
	WORKLOAD_POD = 1 << 1,
	WORKLOAD_CONTAINER = 1 << 2,
	WORKLOAD_VM = 1 << 3,
};

enum {
	CONTAINER_ID_LENGTH = 64,
};

/* What a cgroup is, and the innermost unit, pod, container and VM that it is or lies in. */
struct cgroup_identity {
	enum cgroup_kind kind;
	enum workload workload;
	char unit[NAME_MAX + 1];
	char pod_uid[CONTAINER_ID_LENGTH + 1]; /* as Kubernetes writes it, or Podman's pod id */
	char container_id[CONTAINER_ID_LENGTH + 1];
	char vm[NAME_MAX + 1];
};

/* Takes any text. */
void cgroup_identify(const char *path, struct cgroup_identity *ret);
