libdaemon_a_SOURCES += \
	daemon/format/format.h \
	daemon/format/formats.c \
	daemon/format/formats.h \
	daemon/format/json.c \
	daemon/format/json.h \
	daemon/format/lines.c \
	daemon/format/lines.h \
	daemon/format/number.c \
	daemon/format/number.h \
	daemon/format/openmetrics.c \
	daemon/format/prometheus.c
