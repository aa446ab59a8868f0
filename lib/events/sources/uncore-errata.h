#pragma once

#include "lib/events/finding.h"

/* find_in_files() and find_in_libpfm(), with what each gets wrong of Intel's uncore put right. */
name_finder find_in_mended_files;
name_finder find_in_mended_libpfm;
