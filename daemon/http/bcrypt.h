#pragma once

#include <stdbool.h>
#include <systemd/sd-event.h>

/* bcrypt reads no more of a password. */
#define BCRYPT_MAX_PASSWORD 72
#define BCRYPT_HASH_LENGTH 60

/* The cost of a hash, or -EINVAL if the text is not one. */
int bcrypt_cost(const char *hash);

/* Checks one password at a time, on a thread that lasts as long as the check. */
struct bcrypt;

/* Called on the loop with 1 for a match, 0 for none, or -errno. */
typedef void bcrypt_done(int result, void *data);

/* Returns 0 or -errno. */
int bcrypt_new(sd_event *loop, bcrypt_done *done, void *data, struct bcrypt **ret);

/* Waits for a check under way, and does not report it. Takes NULL. */
void bcrypt_free(struct bcrypt *bcrypt);

bool bcrypt_is_busy(const struct bcrypt *bcrypt);

/* It must not be busy. Copies its arguments. Returns 0 or -errno. */
int bcrypt_start(struct bcrypt *bcrypt, const char *password, const char *hash);
