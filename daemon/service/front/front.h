#pragma once

/* The whole life of a process that was started as FRONT_NAME. It ends when its collector does. */
void front_run(void) __attribute__((noreturn));
