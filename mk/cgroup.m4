dnl cgroup
