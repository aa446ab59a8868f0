libdaemon_a_SOURCES += \
	daemon/plan/absence.c \
	daemon/plan/absence.h \
	daemon/plan/build.c \
	daemon/plan/build.h \
	daemon/plan/conflicts.c \
	daemon/plan/coverage.c \
	daemon/plan/draft.c \
	daemon/plan/draft.h \
	daemon/plan/errata.c \
	daemon/plan/event-set.c \
	daemon/plan/event-set.h \
	daemon/plan/fit.c \
	daemon/plan/metrics.c \
	daemon/plan/names.c \
	daemon/plan/needs.c \
	daemon/plan/needs.h \
	daemon/plan/overlap.c \
	daemon/plan/parts.c \
	daemon/plan/pause.c \
	daemon/plan/plan.c \
	daemon/plan/plan.h \
	daemon/plan/resolve.c \
	daemon/plan/sample.c \
	daemon/plan/trial.c
