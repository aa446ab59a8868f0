EXTRA_DIST += \
	tests/compat/0c9e742 \
	tests/compat/interface.py \
	tests/lab \
	tests/run \
	tests/soak \
	tests/tally \
	tests/verdicts.sh \
	tests/package/bare-debian \
	tests/package/boot-debian \
	tests/package/count-in-guest \
	tests/package/debian-mirror \
	tests/package/debian-unpack \
	tests/package/test_container.py \
	tests/package/lifecycle.sh \
	tests/package/test_api_server.py \
	tests/package/test_install.py \
	tests/package/try-in-guest

# The lab: emulated machines with a PMU
check-lab: all
	$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/lab/run --all --jobs "$$(nproc)"

check-lab-wide:
	$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/lab/run --cpus 64 cpus:each_cpu

clean-local:
	rm -rf lab

.PHONY: check-lab check-lab-wide soak

SOAK_SECONDS = 1200

soak: all
	$(AM_TESTS_ENVIRONMENT) $(PYTHON) -B $(srcdir)/tests/soak $(SOAK_SECONDS)
