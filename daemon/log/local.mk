libdaemon_a_SOURCES += \
	daemon/log/log.c \
	daemon/log/log.h
