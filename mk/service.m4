dnl service
