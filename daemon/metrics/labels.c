#include "daemon/metrics/labels.h"

#include <stdio.h>

#include "lib/base/text.h"

void metric_text_append(struct buffer *out, const char *text)
{
	while (*text) {
		const size_t length = utf8_length(text);

		if (length == 0 || *text == '\r')
			buffer_puts(out, UTF8_REPLACEMENT);
		else
			buffer_append(out, text, length);
		text += length ? length : 1;
	}
}

void labels_add(struct buffer *labels, const char *name, const char *value)
{
	buffer_puts(labels, name);
	buffer_puts(labels, LABEL_END);
	metric_text_append(labels, value);
	buffer_puts(labels, LABEL_END);
}

void labels_add_number(struct buffer *labels, const char *name, long value)
{
	char text[24];

	snprintf(text, sizeof(text), "%ld", value);
	labels_add(labels, name, text);
}
