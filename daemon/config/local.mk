libdaemon_a_SOURCES += \
	daemon/config/config.c \
	daemon/config/config.h \
	daemon/config/counters.c \
	daemon/config/digest.c \
	daemon/config/digest.h \
	daemon/config/duration.c \
	daemon/config/duration.h \
	daemon/config/events.c \
	daemon/config/flags.c \
	daemon/config/group.c \
	daemon/config/include.c \
	daemon/config/listen.c \
	daemon/config/listen.h \
	daemon/config/load.c \
	daemon/config/load.h \
	daemon/config/loader.c \
	daemon/config/loader.h \
	daemon/config/metrics.c \
	daemon/config/origin.c \
	daemon/config/origin.h \
	daemon/config/preset.c \
	daemon/config/preset.h \
	daemon/config/sample.c \
	daemon/config/scope.h \
	daemon/config/targets.c \
	daemon/config/yaml-syntax.c \
	daemon/config/yaml-syntax.h \
	daemon/config/yaml-tree.c \
	daemon/config/yaml-tree.h \
	daemon/config/yaml-value.c \
	daemon/config/yaml-value.h

EXTRA_DIST += \
	daemon/config/embed-presets.awk
