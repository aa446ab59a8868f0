/* Follows every position that the glob may be at, all at once, so nothing is tried twice. */
#include "lib/host/cgroup-glob.h"

#include <limits.h>
#include <string.h>

struct matcher {
	char glob[PATH_MAX + 2]; /* with a slash before each name and none at the end */
	size_t length;
	bool at[PATH_MAX + 2];
};

/* The length of the `[...]` that text starts with, or 0 if it is not closed within the name. */
static size_t set_length(const char *text)
{
	size_t i = text[1] == '!' || text[1] == '^' ? 2 : 1;

	if (text[i] == ']')
		i++;
	i += strcspn(text + i, "]/");
	return text[i] == ']' ? i + 1 : 0;
}

static bool set_has(const char *set, size_t length, unsigned char c)
{
	const bool negated = set[1] == '!' || set[1] == '^';

	for (size_t i = negated ? 2 : 1; i < length - 1; i++) {
		const unsigned char low = (unsigned char)set[i];

		if (set[i + 1] == '-' && i + 2 < length - 1)
			i += 2;
		if (c >= low && c <= (unsigned char)set[i])
			return !negated;
	}
	return negated;
}

/* Adds the positions that are reached by letting stars stand for nothing. */
static void skip_stars(struct matcher *matcher)
{
	for (size_t i = 0; i < matcher->length; i++) {
		const char *rest = matcher->glob + i;

		if (!matcher->at[i])
			continue;
		if (rest[0] == '*')
			matcher->at[i + 1] = true;
		else if (strncmp(rest, "/**", 3) == 0 && (rest[3] == '/' || rest[3] == '\0'))
			matcher->at[i + 3] = true;
	}
}

/* How far the glob moves on from `rest` with this character, or -1 if it does not fit. */
static int stride(const char *rest, char c)
{
	const size_t set = rest[0] == '[' ? set_length(rest) : 0;

	if (rest[0] == '*')
		return c != '/' || rest[1] == '*' ? 0 : -1;
	if (set > 0)
		return c != '/' && set_has(rest, set, (unsigned char)c) ? (int)set : -1;
	return rest[0] == c || (rest[0] == '?' && c != '/') ? 1 : -1;
}

/* Returns whether any position is left. */
static bool consume(struct matcher *matcher, char c)
{
	bool alive = false;

	for (size_t i = matcher->length + 1; i-- > 0;) {
		if (!matcher->at[i])
			continue;
		matcher->at[i] = false;

		const int step = stride(matcher->glob + i, c);
		if (step >= 0) {
			matcher->at[i + (size_t)step] = true;
			alive = true;
		}
	}
	if (alive)
		skip_stars(matcher);
	return alive;
}

static bool consume_path(struct matcher *matcher, const char *glob, const char *path)
{
	size_t length = 0;

	if (strlen(glob) > PATH_MAX)
		return false;
	memset(matcher->glob, 0, strlen(glob) + 2);
	matcher->glob[length++] = '/';
	for (; *glob; glob++)
		if (*glob != '/' || matcher->glob[length - 1] != '/')
			matcher->glob[length++] = *glob;
	if (matcher->glob[length - 1] == '/')
		length--;
	matcher->glob[length] = '\0';
	matcher->length = length;
	memset(matcher->at, 0, length + 1);
	matcher->at[0] = true;
	skip_stars(matcher);

	/* The root has no name. */
	if (strcmp(path, "/") == 0)
		return true;
	for (; *path; path++)
		if (!consume(matcher, *path))
			return false;
	return true;
}

bool cgroup_glob_match(const char *glob, const char *path)
{
	struct matcher matcher;

	return consume_path(&matcher, glob, path) && matcher.at[matcher.length];
}

bool cgroup_glob_reaches_below(const char *glob, const char *path)
{
	struct matcher matcher;

	return consume_path(&matcher, glob, path) && consume(&matcher, '/');
}
