libdaemon_a_SOURCES += \
	daemon/formula/evaluate.c \
	daemon/formula/formula.h \
	daemon/formula/parse.c \
	daemon/formula/step.h
