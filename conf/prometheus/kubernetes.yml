# As prometheus.yml, for a Prometheus inside the cluster that may list and watch the pods of the
# namespace pmcd.
rule_files:
  - pmcd-rules.yml
  - pmcd-alerts.yml

scrape_configs:
  - job_name: pmcd
    scrape_interval: 15s
    kubernetes_sd_configs:
      - role: pod
        namespaces:
          names: [pmcd]
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_name, __meta_kubernetes_pod_container_port_name]
        regex: pmcd;metrics
        action: keep
      # A node keeps its history when its pod is replaced. There is no pod or namespace label, as
      # in the rules those name the pod that is counted.
      - source_labels: [__meta_kubernetes_pod_node_name]
        target_label: instance
