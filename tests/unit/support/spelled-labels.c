#include "tests/unit/support/spelled-labels.h"

#include <string.h>

#include "daemon/metrics/labels.h"

const char *spelled_labels(const char *text)
{
	static struct buffer labels;

	buffer_clear(&labels);
	while (*text) {
		const size_t name_length = strcspn(text, "=");

		buffer_append(&labels, text, name_length);
		buffer_puts(&labels, LABEL_END);
		for (text += name_length + 2; *text != '"'; text++) {
			const bool escaped = *text == '\\';

			text += escaped;
			buffer_append(&labels, escaped && *text == 'n' ? "\n" : text, 1);
		}
		buffer_puts(&labels, LABEL_END);
		text += text[1] == ',' ? 2 : 1;
	}
	return buffer_text(&labels);
}
