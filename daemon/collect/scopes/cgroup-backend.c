#include "daemon/collect/scopes/cgroup-backend.h"
#include "lib/host/cgroup-identity.h"

int cgroup_labels_build(struct cgroup_labels *labels, const char *path, struct source_spec *spec)
{
	struct cgroup_identity identity;

	cgroup_identify(path, &identity);
	labels_add(&labels->own, "cgroup", path);
	labels_add(&labels->info, "cgroup", path);
	labels_add(&labels->info, "kind", cgroup_kind_name(identity.kind));
	labels_add(&labels->info, "unit", identity.unit);
	labels_add(&labels->info, "pod_uid", identity.pod_uid);
	labels_add(&labels->info, "container_id", identity.container_id);
	labels_add(&labels->info, "vm", identity.vm);
	spec->labels = buffer_text(&labels->own);
	spec->info_labels = buffer_text(&labels->info);
	return spec->labels && spec->info_labels ? 0 : -ENOMEM;
}

void cgroup_labels_release(struct cgroup_labels *labels)
{
	buffer_release(&labels->own);
	buffer_release(&labels->info);
}
