#pragma once

/* From now on, each system call that serving does not need fails. Returns 0 or -errno. */
int front_load_filter(void);
