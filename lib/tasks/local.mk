libpmc_a_SOURCES += \
	lib/tasks/parse.c \
	lib/tasks/parse.h \
	lib/tasks/procfs.c \
	lib/tasks/procfs.h \
	lib/tasks/refresh.c \
	lib/tasks/table.c \
	lib/tasks/table.h \
	lib/tasks/timed-read.c \
	lib/tasks/timed-read.h \
	lib/tasks/watch.c \
	lib/tasks/watch.h
