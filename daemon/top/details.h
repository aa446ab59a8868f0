#pragma once

#include "daemon/top/canvas.h"
#include "daemon/top/table.h"

/* Draws one target: its diagnosis, and each of its columns with the recent trend. */
void details_draw(struct canvas *canvas, const struct table *table, const struct row *row);
