#pragma once

#include "daemon/collect/group.h"

/* The series and log lines that say what a plan can count, and what it cannot and why. */
struct health;

/* Holds the series and shows none yet. NULL when out of memory. */
struct health *health_new(struct store *store, const struct plan *plan);

/* Shows them, once the collector runs that plan, and logs what is counted. */
void health_start(struct health *health, const struct collector *collector, uint64_t now);

/* Brings a group's series up to date, and logs what has changed. Cheap when nothing has. */
void health_update(struct health *health, struct group *group, uint64_t now);
void health_count_tick(struct health *health);

/* Takes NULL. */
void health_free(struct health *health);
