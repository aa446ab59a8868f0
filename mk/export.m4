dnl export
