libpmc_a_SOURCES += \
	lib/count/core-timer.c \
	lib/count/core-timer.h \
	lib/count/counter.c \
	lib/count/counter.h \
	lib/count/diagnose.c \
	lib/count/diagnose.h \
	lib/count/hotplug-check.c \
	lib/count/hotplug-check.h \
	lib/count/ring.c \
	lib/count/ring.h \
	lib/count/sample.c \
	lib/count/sample.h \
	lib/count/scale.c \
	lib/count/scale.h \
	lib/count/scheduler-event.h \
	lib/count/scheduler-files.c \
	lib/count/scheduler-files.h
