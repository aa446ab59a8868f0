#pragma once

enum {
	VENDOR_STEM_SIZE = 160,
};

/* How a vendor metric is exported. */
struct vendor_export {
	char stem[VENDOR_STEM_SIZE];
	const char *unit;        /* a base unit, or NULL */
	const char *vendor_unit; /* the text of its ScaleUnit; it points into that */
	double scale;            /* from the formula's value to the exported one */
};

/* `scale_unit` is such as "100%" or "1MB/s", or empty. */
void vendor_export(const char *name, const char *scale_unit, struct vendor_export *ret);
