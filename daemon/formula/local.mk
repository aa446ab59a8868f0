libdaemon_a_SOURCES += \
	daemon/formula/evaluate.c \
	daemon/formula/expand.c \
	daemon/formula/expand.h \
	daemon/formula/fact.c \
	daemon/formula/fact.h \
	daemon/formula/formula.h \
	daemon/formula/parse.c \
	daemon/formula/step.c \
	daemon/formula/step.h
