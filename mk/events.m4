dnl events
