libpmc_a_SOURCES += \
	lib/cpu/architectural.c \
	lib/cpu/architectural.h \
	lib/cpu/capacity.c \
	lib/cpu/capacity.h \
	lib/cpu/constraints.c \
	lib/cpu/constraints.h \
	lib/cpu/cpuid.c \
	lib/cpu/cpuid.h \
	lib/cpu/designs.c \
	lib/cpu/designs.h \
	lib/cpu/encode.c \
	lib/cpu/encode.h \
	lib/cpu/encoder.c \
	lib/cpu/encoder.h \
	lib/cpu/encoding.c \
	lib/cpu/encoding.h \
	lib/cpu/evtsel.c \
	lib/cpu/features.c \
	lib/cpu/features.h \
	lib/cpu/fit.c \
	lib/cpu/fit.h \
	lib/cpu/identity.h \
	lib/cpu/models.c \
	lib/cpu/models.h \
	lib/cpu/modifiers.c \
	lib/cpu/modifiers.h \
	lib/cpu/netburst.c \
	lib/cpu/products.c \
	lib/cpu/products.h \
	lib/cpu/rotation.c \
	lib/cpu/rotation.h \
	lib/cpu/table.c \
	lib/cpu/table.h

EXTRA_DIST += \
	$(event_tables) \
	lib/cpu/tables/tables.awk

# The built-in event tables
event_tables = \
	$(srcdir)/lib/cpu/tables/architectural.tsv \
	$(srcdir)/lib/cpu/tables/atom.tsv \
	$(srcdir)/lib/cpu/tables/core2.tsv \
	$(srcdir)/lib/cpu/tables/nehalem.tsv \
	$(srcdir)/lib/cpu/tables/nehalem_uncore.tsv \
	$(srcdir)/lib/cpu/tables/netburst.tsv \
	$(srcdir)/lib/cpu/tables/p6.tsv \
	$(srcdir)/lib/cpu/tables/zen2.tsv \
	$(srcdir)/lib/cpu/tables/zen3.tsv \
	$(srcdir)/lib/cpu/tables/zen4.tsv \
	$(srcdir)/lib/cpu/tables/zen5.tsv

lib/cpu/tables/tables.inc: $(srcdir)/lib/cpu/tables/tables.awk $(event_tables)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	LC_ALL=C $(AWK) -f $(srcdir)/lib/cpu/tables/tables.awk $(event_tables) >$@.tmp && \
	mv $@.tmp $@

lib/cpu/table.$(OBJEXT): lib/cpu/tables/tables.inc
BUILT_SOURCES += lib/cpu/tables/tables.inc
CLEANFILES += lib/cpu/tables/tables.inc
