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

enum {
	CONTAINER_ID_LENGTH = 64,
};

/* What a cgroup is, and the innermost unit, pod and container that it is or lies in, if any. */
struct cgroup_identity {
	enum cgroup_kind kind;
	char unit[NAME_MAX + 1];
	char pod_uid[CONTAINER_ID_LENGTH + 1]; /* as Kubernetes writes it, or Podman's pod id */
	char container_id[CONTAINER_ID_LENGTH + 1];
};

/* Takes any text. */
void cgroup_identify(const char *path, struct cgroup_identity *ret);
