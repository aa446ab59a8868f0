#pragma once

/* The tables of this folder, as the page gets them. The text stays. NULL when out of memory. */
const char *figures_json(void);
