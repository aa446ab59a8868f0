#pragma once

/* All that pmcd needs of libm, which would add a twentieth to its resident memory. */

#include <stdint.h>

/* As round(). */
static inline double arithmetic_round(double value)
{
	if (!(value > -0x1p52 && value < 0x1p52))
		return value;

	const double whole = (double)(int64_t)value;
	return whole + (value - whole >= 0.5) - (whole - value >= 0.5);
}

/* As exp(-x), for an x of 0 or more, to 11 digits. */
static inline double arithmetic_decay(double x)
{
	unsigned halvings = 0;
	double sum = 1;

	if (!(x < 700))
		return 0;
	for (; x > 0x1p-4; halvings++)
		x /= 2;
	for (int term = 8; term > 0; term--)
		sum = 1 - sum * (x / term);
	while (halvings-- > 0)
		sum *= sum;
	return sum;
}
