libdaemon_a_SOURCES += \
	daemon/cli/stat/json.c \
	daemon/cli/stat/metrics.c \
	daemon/cli/stat/metrics.h \
	daemon/cli/stat/print.h \
	daemon/cli/stat/result.c \
	daemon/cli/stat/result.h \
	daemon/cli/stat/stat.c \
	daemon/cli/stat/table.c \
	daemon/cli/stat/tree.c \
	daemon/cli/stat/tree.h
