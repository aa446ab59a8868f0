#include "lib/host/cgroup-identity.h"

#include <stdio.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/host/cgroup-vm.h"

enum {
	UUID_LENGTH = 36,
	STATIC_POD_UID_LENGTH = 32, /* a digest of the manifest */
};

static const struct {
	char suffix[12];
	enum cgroup_kind kind;
} unit_types[] = {
	{".slice", CGROUP_SLICE},  {".service", CGROUP_SERVICE}, {".scope", CGROUP_SCOPE},
	{".socket", CGROUP_OTHER}, {".mount", CGROUP_OTHER},     {".swap", CGROUP_OTHER},
};

/* What runtimes put before a container's id. Their monitors (crio-conmon-ID) are no containers. */
static const char runtime_prefixes[][16] = {
	"",         "docker-", "cri-containerd-", "containerd-",
	"nerdctl-", "crio-",   "libpod-",         "libpod-payload-",
};

const char *cgroup_kind_name(enum cgroup_kind kind)
{
	static const char names[][12] = {
		[CGROUP_OTHER] = "other",     [CGROUP_SLICE] = "slice",
		[CGROUP_SERVICE] = "service", [CGROUP_SCOPE] = "scope",
		[CGROUP_POD] = "pod",         [CGROUP_CONTAINER] = "container",
	};

	return names[kind];
}

static size_t hex_length(const char *text)
{
	return strspn(text, "0123456789abcdef");
}

/* systemd reads a dash in a slice's name as nesting, so there the UUID has underscores. */
static bool starts_with_uuid(const char *text)
{
	static const size_t runs[] = {8, 4, 4, 4};

	for (size_t i = 0; i < ARRAY_SIZE(runs); i++) {
		if (hex_length(text) != runs[i] || (text[runs[i]] != '-' && text[runs[i]] != '_'))
			return false;
		text += runs[i] + 1;
	}
	return hex_length(text) == 12;
}

static void note_unit(const char *name, struct cgroup_identity *identity)
{
	/* systemd puts an underscore before a name that could be taken for a controller's file. */
	if (name[0] == '_')
		name++;
	for (size_t i = 0; i < ARRAY_SIZE(unit_types); i++) {
		if (!text_ends_with(name, unit_types[i].suffix) ||
		    strcmp(name, unit_types[i].suffix) == 0)
			continue;
		identity->kind = unit_types[i].kind;
		memcpy(identity->unit, name, strlen(name) + 1);
	}
}

/* Finds the uid in podUID, kubepods-burstable-podUID.slice or machine-libpod_pod_ID.slice. */
static const char *find_pod_uid(const char *name, size_t *length)
{
	const char *podman = strstr(name, "libpod_pod_");
	const char *uid = text_after(name, "pod");

	/* The last, as a slice's name repeats those of its ancestors, such as my-pods.slice. */
	for (const char *at = name; (at = strstr(at, "-pod")); at++)
		uid = at + strlen("-pod");
	if (podman) {
		uid = podman + strlen("libpod_pod_");
		*length = CONTAINER_ID_LENGTH;
		return hex_length(uid) == *length ? uid : NULL;
	}
	if (!uid)
		return NULL;
	*length = starts_with_uuid(uid) ? UUID_LENGTH : STATIC_POD_UID_LENGTH;
	return *length == UUID_LENGTH || hex_length(uid) == *length ? uid : NULL;
}

static void note_pod(const char *name, struct cgroup_identity *identity)
{
	size_t length;
	const char *uid = find_pod_uid(name, &length);

	if (!uid || (uid[length] && strcmp(uid + length, ".slice") != 0 &&
		     !text_after(uid + length, ".slice:")))
		return;
	for (size_t i = 0; i < length; i++)
		identity->pod_uid[i] = (char)(uid[i] == '_' ? '-' : uid[i]);
	identity->pod_uid[length] = '\0';
	identity->kind = CGROUP_POD;
	/* Where the node is itself a container, that one is not the pod's. */
	identity->container_id[0] = '\0';
}

static void note_container(const char *name, struct cgroup_identity *identity)
{
	/* containerd leaves SLICE:cri-containerd:ID as one name when the two drivers are mixed. */
	const char *colon = strrchr(name, ':');

	for (size_t i = 0; i < ARRAY_SIZE(runtime_prefixes); i++) {
		const char *id = text_after(colon ? colon + 1 : name, runtime_prefixes[i]);

		if (!id || hex_length(id) != CONTAINER_ID_LENGTH)
			continue;
		if (id[CONTAINER_ID_LENGTH] && strcmp(id + CONTAINER_ID_LENGTH, ".scope") != 0)
			continue;
		memcpy(identity->container_id, id, CONTAINER_ID_LENGTH);
		identity->kind = CGROUP_CONTAINER;
	}
}

static enum workload workload_of(enum cgroup_kind kind)
{
	switch (kind) {
	case CGROUP_SERVICE:
		return WORKLOAD_SERVICE;
	case CGROUP_POD:
		return WORKLOAD_POD;
	case CGROUP_CONTAINER:
		return WORKLOAD_CONTAINER;
	default:
		return WORKLOAD_NONE;
	}
}

void cgroup_identify(const char *path, struct cgroup_identity *ret)
{
	char parent[NAME_MAX + 1] = "";

	*ret = (struct cgroup_identity){0};
	for (path += strspn(path, "/"); *path; path += strspn(path, "/")) {
		const size_t length = strcspn(path, "/");
		char name[NAME_MAX + 1] = "";

		if (length <= NAME_MAX)
			memcpy(name, path, length);
		ret->kind = CGROUP_OTHER;
		note_unit(name, ret);
		note_pod(name, ret);
		note_container(name, ret);
		ret->workload = cgroup_vm_name(parent, name, ret->vm) ? WORKLOAD_VM
								      : workload_of(ret->kind);
		memcpy(parent, name, sizeof(parent));
		path += length;
	}
}
