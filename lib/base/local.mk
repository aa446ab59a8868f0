libpmc_a_SOURCES += \
	lib/base/arena.c \
	lib/base/arena.h \
	lib/base/buffer.c \
	lib/base/buffer.h \
	lib/base/carve.h \
	lib/base/cpuset.c \
	lib/base/cpuset.h \
	lib/base/directory.c \
	lib/base/directory.h \
	lib/base/error.c \
	lib/base/error.h \
	lib/base/file.c \
	lib/base/file.h \
	lib/base/macros.h \
	lib/base/map.c \
	lib/base/map.h \
	lib/base/pace.h \
	lib/base/pattern.c \
	lib/base/pattern.h \
	lib/base/text.c \
	lib/base/text.h \
	lib/base/thread.c \
	lib/base/thread.h
