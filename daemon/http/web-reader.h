#pragma once

/* What the readers of a web config share. Each returns 0, -ENOMEM or -EINVAL. */

#include "daemon/config/yaml-value.h"
#include "daemon/http/web-config.h"

/* web-reader.c */

/* As yaml_fields(), but an empty value is absent: templates of this format leave many. */
int web_read_fields(const struct yaml_field *parent, const struct yaml_words *keys,
		    struct yaml_field *fields, struct error *error);

/* As yaml_keyword(). Here and in keys letter case matters, as it does to the other exporters. */
int web_read_word(const struct yaml_field *field, const struct yaml_words *words, int *ret,
		  struct error *error);

/* web-ciphers.c */

int web_read_suites(const struct yaml_field *field, struct tls_choices *choices,
		    struct error *error);
int web_read_curves(const struct yaml_field *field, struct tls_choices *choices,
		    struct error *error);

/* web-tls.c */

int web_read_tls(struct web_config *web, const struct yaml_field *field, struct error *error);

/* These add to a digest. A file that cannot be read counts as its errno. */
int web_digest_file(const char *path, uint64_t *digest);
int web_digest_pem_files(const struct yaml_field *field, uint64_t *digest);
