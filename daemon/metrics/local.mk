libdaemon_a_SOURCES += \
	daemon/metrics/family.h \
	daemon/metrics/labels.c \
	daemon/metrics/labels.h \
	daemon/metrics/record.h \
	daemon/metrics/selection.c \
	daemon/metrics/selection.h \
	daemon/metrics/series.c \
	daemon/metrics/series.h \
	daemon/metrics/snapshot.c \
	daemon/metrics/snapshot.h \
	daemon/metrics/status.c \
	daemon/metrics/status.h
