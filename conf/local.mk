# Examples, and files for Prometheus, Grafana and Kubernetes
prometheusdir = $(pkgdatadir)/prometheus
dist_prometheus_DATA = \
	conf/prometheus/kubernetes.yml \
	conf/prometheus/pmcd-alerts.yml \
	conf/prometheus/pmcd-rules.yml \
	conf/prometheus/prometheus.yml

examplesdir = $(pkgdatadir)/examples
dist_examples_DATA = \
	conf/examples/database-threads.yaml \
	conf/examples/hypervisor.yaml \
	conf/examples/pods.yaml \
	conf/examples/services.yaml

grafanadir = $(pkgdatadir)/grafana
dist_grafana_DATA = conf/grafana/pmcd.json

kubernetesdir = $(pkgdatadir)/kubernetes
dist_kubernetes_DATA = conf/kubernetes/pmcd.yaml conf/kubernetes/sys-admin-patch.yaml

check-kubernetes:
	$(AM_TESTS_ENVIRONMENT) $(PYTHON) -B $(srcdir)/tests/package/test_api_server.py

.PHONY: check-kubernetes
