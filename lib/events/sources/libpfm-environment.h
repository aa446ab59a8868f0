#pragma once

/*
 * libpfm4 takes its settings from the environment only, whenever it is first needed. So they are
 * put there before the process has a second thread, in place of the user's own. Returns 0 or
 * -ENOMEM.
 */
int libpfm_set_environment(void);

/* For a child that is about to run another program. */
void libpfm_restore_environment(void);
