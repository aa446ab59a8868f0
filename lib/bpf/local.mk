libpmc_a_SOURCES += \
	lib/bpf/gatherer.c \
	lib/bpf/gatherer.h \
	lib/bpf/layout.h \
	lib/bpf/ledger.c \
	lib/bpf/ledger.h \
	lib/bpf/lives.c \
	lib/bpf/lives.h \
	lib/bpf/loader.c \
	lib/bpf/loader.h \
	lib/bpf/meter.c \
	lib/bpf/meter.h \
	lib/bpf/sheet.h

bpf_program_files = \
	lib/bpf/program/cgroups.h \
	lib/bpf/program/gather.bpf.c \
	lib/bpf/program/hooks.bpf.c \
	lib/bpf/program/kernel-types.h \
	lib/bpf/program/prelude.h \
	lib/bpf/program/scheduler.h \
	lib/bpf/program/state.h \
	lib/bpf/program/tasks.h

bpf_objects = lib/bpf/gather.inc lib/bpf/hooks.inc

EXTRA_DIST += $(bpf_program_files)

if HAVE_BPF
libpmc_a_SOURCES += lib/kernel/libbpf.c
BUILT_SOURCES += $(bpf_objects)
endif

# A BPF object is the same for every target, and goes into the binary as a list of bytes.
$(bpf_objects): $(bpf_program_files) lib/bpf/layout.h lib/bpf/sheet.h
	$(AM_V_GEN)$(MKDIR_P) lib/bpf && \
	(cd $(top_srcdir) && $(BPF_CC) -target bpfel -O2 -g -fdebug-compilation-dir=. -Wall \
		$(WERROR_CFLAGS) $(BPF_CFLAGS) -I. -c lib/bpf/program/$(@F:.inc=.bpf.c) -o -) >$@.o && \
	$(BPF_STRIP) -g $@.o && \
	od -An -v -tu1 $@.o | $(SED) 's/[0-9][0-9]*/&,/g' >$@.new && rm $@.o && mv $@.new $@
CLEANFILES += $(bpf_objects)
