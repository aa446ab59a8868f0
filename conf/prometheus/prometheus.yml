# A whole Prometheus config for pmcd. To add pmcd to a config that you have, copy the entries of
# rule_files and scrape_configs. See docs/fleet.md.
rule_files:
  - pmcd-rules.yml
  - pmcd-alerts.yml

scrape_configs:
  - job_name: pmcd
    # Any interval up to 1m suits the rules: each scrape is a fresh reading of the counters.
    scrape_interval: 15s
    # Another host's pmcd needs `listen: ":19185"`.
    static_configs:
      - targets: ["127.0.0.1:19185"]
