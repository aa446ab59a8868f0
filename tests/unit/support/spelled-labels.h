#pragma once

/* The labels that `cpu="0",part="1"` spells in a scrape. They last until the next call. */
const char *spelled_labels(const char *text);
