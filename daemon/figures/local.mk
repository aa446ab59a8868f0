libdaemon_a_SOURCES += \
	daemon/figures/diagnosis.c \
	daemon/figures/diagnosis.h \
	daemon/figures/figures-json.c \
	daemon/figures/figures-json.h \
	daemon/figures/figures.c \
	daemon/figures/figures.h \
	daemon/figures/readable.c \
	daemon/figures/readable.h \
	daemon/figures/views.c \
	daemon/figures/views.h
