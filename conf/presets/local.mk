EXTRA_DIST += \
	$(preset_files)

# The model lists come first, and then the presets in the order in which they are listed.
preset_files = \
	conf/presets/models.yaml \
	conf/presets/ipc.yaml \
	conf/presets/branch.yaml \
	conf/presets/cache.yaml \
	conf/presets/tlb.yaml \
	conf/presets/stalls.yaml \
	conf/presets/topdown.yaml \
	conf/presets/topdown2.yaml \
	conf/presets/flops.yaml \
	conf/presets/frequency.yaml \
	conf/presets/numa.yaml \
	conf/presets/memory.yaml \
	conf/presets/power.yaml \
	conf/presets/scheduler.yaml

daemon/config/preset-data.h: daemon/config/embed-presets.awk $(preset_files) Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
		(cd $(srcdir) && $(AWK) -f daemon/config/embed-presets.awk $(preset_files)) >$@.tmp && \
		mv $@.tmp $@

daemon/config/preset.$(OBJEXT): daemon/config/preset-data.h
CLEANFILES += daemon/config/preset-data.h

.PHONY: update-preset-table
update-preset-table: pmcd$(EXEEXT)
	$(PYTHON) $(srcdir)/docs/preset-table ./pmcd$(EXEEXT) $(srcdir)/docs/presets.md >presets.md.tmp
	mv presets.md.tmp $(srcdir)/docs/presets.md
