dnl infra
