/* What both back ends of the cgroup scope use. */
#include "daemon/collect/scopes/cgroup.h"
#include "lib/host/cgroup-identity.h"

/* The scheduler's clock, which times the counters, may be coarse and may drift from ours. */
#define CLOCK_GRAIN (10 * NSEC_PER_MSEC)
enum {
	CLOCK_DRIFT_DIVISOR = 64,
};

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
	spec->labels = buffer_text(&labels->own);
	spec->info_labels = buffer_text(&labels->info);
	return spec->labels && spec->info_labels ? 0 : -ENOMEM;
}

void cgroup_labels_release(struct cgroup_labels *labels)
{
	buffer_release(&labels->own);
	buffer_release(&labels->info);
}

void pulse_start(struct pulse *pulse, struct kernel *kernel)
{
	*pulse = (struct pulse){.seen_at = kernel->now(kernel)};
}

bool pulse_has_stopped(struct pulse *pulse, struct kernel *kernel, int leader_fd, size_t n_members)
{
	/* From after the last read to before this one, so that a delay of ours proves nothing. */
	const uint64_t elapsed = kernel->now(kernel) - pulse->seen_at;
	struct reading reading;
	const int r = counter_read(kernel, leader_fd, n_members, &reading);

	if (r < 0)
		return r == -ESTALE;

	const uint64_t enabled = count_delta(pulse->enabled, reading.enabled);
	if (enabled > 0)
		*pulse = (struct pulse){reading.enabled, kernel->now(kernel)};
	return enabled + elapsed / CLOCK_DRIFT_DIVISOR + CLOCK_GRAIN < elapsed;
}
