libpmc_a_SOURCES += \
	lib/host/capacity.c \
	lib/host/capacity.h \
	lib/host/cgroup-glob.c \
	lib/host/cgroup-glob.h \
	lib/host/cgroup-identity.c \
	lib/host/cgroup-identity.h \
	lib/host/cgroup-mount.c \
	lib/host/cgroup-mount.h \
	lib/host/cgroup-tree.c \
	lib/host/cgroup-tree.h \
	lib/host/detect.c \
	lib/host/detect.h \
	lib/host/host.c \
	lib/host/host.h \
	lib/host/pmu-arm.c \
	lib/host/pmu-arm.h \
	lib/host/pmu-assumed.c \
	lib/host/pmu-assumed.h \
	lib/host/pmu.c \
	lib/host/pmu.h \
	lib/host/privilege.c \
	lib/host/privilege.h \
	lib/host/topology.c \
	lib/host/topology.h \
	lib/host/tracefs.c \
	lib/host/tracefs.h
