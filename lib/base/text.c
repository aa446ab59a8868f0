#include "lib/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
	NAME_SIZE = sizeof(((struct nearest *)NULL)->name),
};

int text_to_u64(const char *text, uint64_t *ret)
{
	const bool hex = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
	const char *digits = hex ? text + 2 : text;

	if (!*digits || digits[strspn(digits, hex ? "0123456789abcdefABCDEF" : "0123456789")])
		return -EINVAL;
	errno = 0;

	const uint64_t value = strtoull(digits, NULL, hex ? 16 : 10);
	if (errno != 0)
		return -ERANGE;
	*ret = value;
	return 0;
}

const char *text_after(const char *text, const char *prefix)
{
	const size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_ends_with(const char *text, const char *suffix)
{
	const size_t length = strlen(text);
	const size_t wanted = strlen(suffix);

	return length >= wanted && strcmp(text + length - wanted, suffix) == 0;
}

size_t utf8_length(const char *text)
{
	static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
	const unsigned char *bytes = (const unsigned char *)text;

	if (bytes[0] < 0x80)
		return bytes[0] != 0;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;

	const size_t length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	uint32_t point = bytes[0] & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		point = point << 6 | (bytes[i] & 0x3fU);
	}

	const bool surrogate = point >= 0xd800 && point <= 0xdfff;
	return point < smallest[length] || point > 0x10ffff || surrogate ? 0 : length;
}

static bool is_control(const char *text)
{
	const unsigned char *bytes = (const unsigned char *)text;

	return bytes[0] < 0x20 || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0);
}

const char *text_printable(const char *text, char *out, size_t size)
{
	size_t used = 0;

	while (*text) {
		const size_t length = is_control(text) ? 0 : utf8_length(text);
		const size_t needed = length ? length : strlen("\\xNN");

		if (used + needed >= size)
			break;
		if (length)
			memcpy(out + used, text, length);
		else
			snprintf(out + used, size - used, "\\x%02x", (unsigned char)*text);
		used += needed;
		text += length ? length : 1;
	}
	out[used] = '\0';
	return out;
}

void text_append_utf8(struct buffer *out, const char *text)
{
	while (*text) {
		const size_t length = utf8_length(text);

		if (length)
			buffer_append(out, text, length);
		else
			buffer_puts(out, UTF8_REPLACEMENT);
		text += length ? length : 1;
	}
}

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours, whatever the letter case. */
static unsigned edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	unsigned rows[3][NAME_SIZE] = {0};

	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = (unsigned)j;
	for (size_t i = 1; i <= a_length; i++) {
		unsigned *row = rows[i % 3];
		const unsigned *above = rows[(i + 2) % 3];
		const unsigned *second_above = rows[(i + 1) % 3];

		row[0] = (unsigned)i;
		for (size_t j = 1; j <= b_length; j++) {
			row[j] = MIN(above[j], row[j - 1]) + 1;
			row[j] = MIN(row[j], above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				row[j] = MIN(row[j], second_above[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
	if (nearest->unwanted)
		return;

	const size_t wanted = strlen(nearest->wanted);
	const size_t offered = strlen(candidate);
	const size_t near = MIN(1 + wanted / 4, 4);

	if (MAX(wanted, offered) >= NAME_SIZE || MAX(wanted, offered) - MIN(wanted, offered) > near)
		return;

	const unsigned distance = edit_distance(nearest->wanted, wanted, candidate, offered);
	if (distance > near || (nearest->name[0] && distance >= nearest->distance))
		return;
	nearest->distance = distance;
	memcpy(nearest->name, candidate, offered + 1);
}
