#pragma once

#include <stdbool.h>

/* A number for a person to read. One that is not finite reads "-". */
struct readable {
	char text[48];
};

struct readable readable_grouped(double value);    /* 1,234,567 */
struct readable readable_short(double value);      /* 1.23M */
struct readable readable_percent(double share);    /* 12.3% */
struct readable readable_duration(double seconds); /* 12.3 ms */

/* A note to follow a figure that is an estimate. It is empty for full or unknown coverage. */
struct readable readable_coverage(double coverage);

/* Text from outside, with nothing in it that could steer a terminal. */
struct readable_text {
	char text[2048];
};

struct readable_text readable_text(const char *text);

/* Adopts the user's character set, and tells whether it is UTF-8. */
bool readable_use_locale(void);
