# Turns the event tables into the arrays of lib/cpu/table.c. Strings become offsets into one
# block of text, so that the result needs no relocations.
#
# A table is tab-separated, with a line of column names; "-" is an empty cell.
#
#   name, description   required; names are in lower case
#   config, config1     the encoding when no qualifier is given
#   counters            the general counters that it may use, if not all
#   period              a suggested sample period
#   wide                the config bits that take in other cores or bus agents
#   tagger              the event that must run beside it
#   aliases             other names, parted by ","
#   qualifiers          fields parted by ";", each [!][SHIFT:]NAME=VALUE,NAME=VALUE...
#
# A qualifier replaces its own field only. A field is at bit 8 of config unless SHIFT says otherwise
# (config1 starts at 64). "!" marks one that has no default. Values parted by "|" in place of ","
# cannot be combined.

function fail(why) {
	print FILENAME ":" FNR ": " why | "cat >&2"
	failed = 1
	exit 1
}

function cell(name) {
	return (name in column) && $column[name] != "-" ? $column[name] : ""
}

function number(name) {
	return cell(name) == "" ? 0 : cell(name)
}

function intern(text) {
	if (text ~ /["\\]/)
		fail("a cell may hold no quote or backslash")
	if (!(text in offsets)) {
		offsets[text] = text_size
		text_size += length(text) + 1
		texts[n_texts++] = text
	}
	return offsets[text]
}

function counter_mask(list,    counters, n, mask) {
	mask = 0
	for (n = split(list, counters, ","); n > 0; n--)
		mask += 2 ^ counters[n]
	return mask
}

function add_field(text, field,    required, exclusive, shift, options, n, i, pair) {
	required = sub(/^!/, "", text)
	exclusive = index(text, "|") > 0
	shift = index(text, ":") ? text + 0 : 8
	n = split(substr(text, index(text, ":") + 1), options, /[,|]/)
	for (i = 1; i <= n; i++) {
		if (split(options[i], pair, "=") != 2)
			fail("a qualifier is not NAME=VALUE: " options[i])
		qualifiers[n_qualifiers++] = sprintf("{%d, %s, %d, %d, %d, %d}", intern(pair[1]),
			pair[2], shift, field, required, exclusive)
	}
}

# Many events have the same qualifiers, and share them.
function add_qualifiers(text,    fields, n, i, first) {
	if (!(text in ranges)) {
		first = n_qualifiers
		n = split(text, fields, ";")
		for (i = 1; i <= n; i++)
			add_field(fields[i], i - 1)
		if (n_qualifiers - first > 64)
			fail("an event takes at most 64 qualifiers")
		ranges[text] = first ", " (n_qualifiers - first)
	}
	return ranges[text]
}

BEGIN {
	FS = "\t"
	text_size = n_texts = n_qualifiers = n_rows = n_tables = 0
	intern("")
}

FNR == 1 {
	name = FILENAME
	sub(/.*\//, "", name)
	sub(/\.tsv$/, "", name)
	tables[n_tables] = name
	first_row[n_tables++] = n_rows
	split("", column)
	n_columns = 0
}

/^#/ {
	next
}

n_columns == 0 {
	for (n_columns = 0; n_columns < NF; n_columns++)
		column[$(n_columns + 1)] = n_columns + 1
	next
}

{
	if (NF != n_columns || cell("name") == "" || cell("description") == "")
		fail("a cell is missing")
	rows[n_rows++] = sprintf("{%s, %d, %d, %d, %d, %s, %s, %s, %s, %d}", number("config"),
		intern(cell("name")), intern(cell("aliases")), intern(cell("description")),
		intern(cell("tagger")), number("period"), number("config1"), number("wide"),
		add_qualifiers(cell("qualifiers")), counter_mask(cell("counters")))
}

END {
	if (failed)
		exit 1
	first_row[n_tables] = n_rows
	print "/* Generated from lib/cpu/tables. */\nstatic const char texts[] ="
	for (i = 0; i < n_texts; i++)
		print "\t\"" texts[i] "\\0\""
	print ";\nstatic const struct qualifier qualifiers[] = {"
	for (i = 0; i < n_qualifiers; i++)
		print "\t" qualifiers[i] ","
	print "};\nstatic const struct row rows[] = {"
	for (i = 0; i < n_rows; i++)
		print "\t" rows[i] ","
	print "};\nstatic const struct table tables[N_TABLES] = {"
	for (i = 0; i < n_tables; i++)
		printf "\t[TABLE_%s] = {\"%s\", %d, %d},\n", toupper(tables[i]), tables[i],
			first_row[i], first_row[i + 1] - first_row[i]
	print "};"
}
