#include "lib/host/cgroup-tree.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/directory.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/host/cgroup-glob.h"
#include "lib/host/cgroup-identity.h"

/* The new nodes of one directory. */
struct finds {
	struct cgroup_node **nodes;
	size_t count;
	size_t capacity;
};

void cgroup_tree_init(struct cgroup_tree *tree, const struct cgroup_mount *mount,
		      const struct cgroup_filter *filter)
{
	*tree = (struct cgroup_tree){.mount = mount, .filter = *filter};
	TAILQ_INIT(&tree->nodes);
	TAILQ_INIT(&tree->gone);
}

void cgroup_tree_listen(struct cgroup_tree *tree, const struct kernel *kernel, bool follows_cpusets)
{
	tree->listener.kernel = kernel;
	tree->listener.follows_cpusets = follows_cpusets;
}

static void free_nodes(struct cgroup_nodes *nodes)
{
	for (struct cgroup_node *node = TAILQ_FIRST(nodes), *next; node; node = next) {
		next = TAILQ_NEXT(node, link);
		cgroup_watch_stop(&node->watch);
		free(node);
	}
	TAILQ_INIT(nodes);
}

void cgroup_tree_release(struct cgroup_tree *tree)
{
	free_nodes(&tree->nodes);
	free_nodes(&tree->gone);
	map_release(&tree->by_path);
}

static bool is_of_kinds(const char *path, unsigned kinds)
{
	struct cgroup_identity identity;

	cgroup_identify(path, &identity);
	return identity.workload & kinds;
}

static void apply_filter(const struct cgroup_filter *filter, struct cgroup_node *node)
{
	for (size_t i = 0; i < filter->n_globs; i++) {
		node->selected = node->selected || cgroup_glob_match(filter->globs[i], node->path);
		node->searched =
			node->searched || cgroup_glob_reaches_below(filter->globs[i], node->path);
	}
	if (node->selected && filter->kinds)
		node->selected = is_of_kinds(node->path, filter->kinds);
	for (size_t i = 0; i < filter->n_excludes && (node->selected || node->searched); i++) {
		if (!cgroup_glob_match(filter->excludes[i], node->path))
			continue;
		node->selected = false;
		if (text_ends_with(filter->excludes[i], "/**"))
			node->searched = false;
	}
}

/* Marks a cgroup as seen, if it is known. */
static bool see_again(struct cgroup_tree *tree, const struct cgroup_node *parent, const char *path,
		      uint64_t inode)
{
	struct cgroup_node *known = map_get(&tree->by_path, path, strlen(path));

	if (!known || known->inode != inode || known->parent != parent)
		return false;
	known->walk = tree->walks;
	return true;
}

/*
 * Makes a node, for the caller to link. Cgroups that the filter rejects get one too, so that the
 * globs are tried only once on each.
 */
static int see_new(struct cgroup_tree *tree, struct cgroup_node *parent, const char *path,
		   uint64_t inode, struct cgroup_node **ret)
{
	const size_t length = strlen(path);
	struct cgroup_node *known = map_get(&tree->by_path, path, length);
	struct cgroup_node *node = calloc(1, sizeof(*node) + length + 1);

	if (!node)
		return -ENOMEM;
	node->parent = parent;
	node->inode = inode;
	node->depth = parent ? parent->depth + 1 : 0;
	node->walk = tree->walks;
	memcpy(node->path, path, length + 1);
	apply_filter(&tree->filter, node);
	if (map_put(&tree->by_path, node->path, length, node) < 0) {
		free(node);
		return -ENOMEM;
	}
	if (known)
		known->gone = true;
	tree->changed = true;
	*ret = node;
	return 0;
}

static int see_entries(struct cgroup_tree *tree, struct cgroup_node *parent,
		       struct directory *directory, struct finds *finds)
{
	char path[PATH_MAX + NAME_MAX + 2];
	char *name = stpcpy(path, strcmp(parent->path, "/") == 0 ? "" : parent->path);

	*name++ = '/';
	for (const struct dirent *entry; (entry = directory_next(directory));) {
		if (entry->d_type != DT_DIR)
			continue;
		/* One that is too long to open still counts in its ancestors. */
		if (stpcpy(name, entry->d_name) - path >= PATH_MAX)
			continue;
		if (see_again(tree, parent, path, entry->d_ino))
			continue;
		if (ARRAY_RESERVE(finds->nodes, finds->capacity, finds->count + 1) < 0 ||
		    see_new(tree, parent, path, entry->d_ino, &finds->nodes[finds->count]) < 0)
			return -ENOMEM;
		finds->count++;
	}
	return directory->error;
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp((*(struct cgroup_node *const *)a)->path,
		      (*(struct cgroup_node *const *)b)->path);
}

static int list_children(struct cgroup_tree *tree, struct cgroup_node *node, const char *path)
{
	struct stat status;

	/* Two links mean no children, which saves listing some fifty control files. */
	if (stat(path, &status) == 0 && status.st_nlink == 2)
		return 0;

	CLEANUP(directory_close) struct directory directory;
	int r = directory_open(&directory, path);
	if (r < 0)
		return r == -ENOENT || r == -ENODEV || r == -EACCES ? 0 : r;

	struct finds finds = {0};
	r = see_entries(tree, node, &directory, &finds);

	/* The kernel lists by hash. In name order, a limit keeps the same ones at every start. */
	if (finds.count > 1)
		qsort(finds.nodes, finds.count, sizeof(struct cgroup_node *), compare_paths);
	for (size_t i = 0; i < finds.count; i++)
		TAILQ_INSERT_TAIL(&tree->nodes, finds.nodes[i], link);
	free(finds.nodes);
	return r;
}

/* After one refusal the rest would be refused too, so they wait for the next walk. */
static bool watch(struct cgroup_tree *tree, struct cgroup_node *node, const char *path)
{
	if (!tree->listener.kernel || tree->refusal != 0)
		return false;

	const int r = cgroup_watch_start(&node->watch, &tree->listener, path);
	if (r != -ENOENT && r != -ENODEV && r != -EACCES)
		tree->refusal = r;
	return r == 0;
}

static int search(struct cgroup_tree *tree, struct cgroup_node *node)
{
	char path[PATH_MAX];

	node->is_current = cgroup_directory(tree->mount, node->path, path) < 0;
	if (node->is_current)
		return 0;

	/* The watch comes first, so that no child slips in between the two. */
	const bool is_watched = watch(tree, node, path);
	const int r = list_children(tree, node, path);
	node->listing = tree->walks;
	node->is_current = is_watched && r == 0;
	return r;
}

/* No watch tells of a hierarchy that is mounted over this one. */
static int see_root(struct cgroup_tree *tree)
{
	struct cgroup_node *node = NULL;
	struct stat status;

	if (stat(tree->mount->point, &status) < 0)
		return -errno;
	if (see_again(tree, NULL, tree->mount->root, status.st_ino))
		return 0;

	const int r = see_new(tree, NULL, tree->mount->root, status.st_ino, &node);
	if (node)
		TAILQ_INSERT_TAIL(&tree->nodes, node, link);
	return r;
}

static int search_all(struct cgroup_tree *tree)
{
	struct cgroup_node *node;
	bool is_current = true;
	int r = 0;

	tree->refusal = 0;
	TAILQ_FOREACH (node, &tree->nodes, link) {
		node->gone |= node->parent && node->parent->gone;
		if (!node->searched || node->gone)
			continue;
		if (atomic_exchange(&node->watch.changed, false))
			node->is_current = false;
		if (!node->is_current && r == 0)
			r = search(tree, node);
		is_current &= node->is_current;
	}
	tree->is_current = is_current;
	return r;
}

/* Not being listed is no proof: the kernel may skip an entry while its neighbour is removed. */
static bool is_gone(const struct cgroup_tree *tree, const struct cgroup_node *node)
{
	char path[PATH_MAX];
	struct stat status;

	if (node->gone || (node->parent && node->parent->gone))
		return true;
	if (node->walk == tree->walks || (node->parent && node->parent->listing != tree->walks))
		return false;
	if (cgroup_directory(tree->mount, node->path, path) < 0)
		return true;
	return stat(path, &status) < 0 ? errno == ENOENT : status.st_ino != node->inode;
}

static void sweep(struct cgroup_tree *tree)
{
	for (struct cgroup_node *node = TAILQ_FIRST(&tree->nodes), *next; node; node = next) {
		next = TAILQ_NEXT(node, link);
		node->gone = is_gone(tree, node);
		if (!node->gone)
			continue;

		const size_t length = strlen(node->path);
		if (map_get(&tree->by_path, node->path, length) == node)
			map_remove(&tree->by_path, node->path, length);
		TAILQ_REMOVE(&tree->nodes, node, link);
		TAILQ_INSERT_TAIL(&tree->gone, node, link);
		cgroup_watch_stop(&node->watch);
		tree->changed = true;
	}
}

int cgroup_tree_walk(struct cgroup_tree *tree)
{
	free_nodes(&tree->gone);
	tree->walks++;
	tree->changed = false;
	cgroup_news_fetch();

	const bool has_news = atomic_exchange(&tree->listener.has_news, false);
	int r = see_root(tree);
	if (r == 0 && tree->is_current && !has_news && !tree->changed)
		return 0;
	tree->is_current = false;
	r = r ?: search_all(tree);
	sweep(tree);
	return r;
}

int cgroup_tree_open(const struct cgroup_tree *tree, const struct cgroup_node *node)
{
	char path[PATH_MAX];
	struct stat status;

	if (cgroup_directory(tree->mount, node->path, path) < 0)
		return -ESRCH;

	const int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return errno == ENOENT || errno == ENODEV ? -ESRCH : -errno;

	const int r = fstat(fd, &status) < 0 ? -errno : status.st_ino != node->inode ? -ESRCH : fd;
	if (r < 0)
		close(fd);
	return r;
}
