libdaemon_a_SOURCES += \
	daemon/service/capabilities.c \
	daemon/service/capabilities.h \
	daemon/service/deployment.c \
	daemon/service/deployment.h \
	daemon/service/health.c \
	daemon/service/health.h \
	daemon/service/listeners.c \
	daemon/service/listeners.h \
	daemon/service/notify.c \
	daemon/service/notify.h \
	daemon/service/outcome.c \
	daemon/service/outcome.h \
	daemon/service/process.c \
	daemon/service/process.h \
	daemon/service/reload.c \
	daemon/service/reload.h \
	daemon/service/service.c \
	daemon/service/service.h \
	daemon/service/settings.h \
	daemon/service/watch.c \
	daemon/service/watch.h \
	daemon/service/workers.c \
	daemon/service/workers.h
