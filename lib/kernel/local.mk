libpmc_a_SOURCES += \
	lib/kernel/attr.h \
	lib/kernel/bpf.h \
	lib/kernel/kernel.h \
	lib/kernel/linux.c
