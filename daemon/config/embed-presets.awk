# Turns the model lists and then each preset into C macros for preset.c.
# A preset's first line is a comment that describes it. Comments stay out of the binary.

function quoted(text,    out, i, c) {
	for (i = 1; i <= length(text); i++) {
		c = substr(text, i, 1)
		out = out (c == "\\" || c == "\"" || c == "?" ? "\\" : "") c
	}
	return out
}

FNR == 1 {
	name = FILENAME
	sub(/.*\//, "", name)
	sub(/\.yaml$/, "", name)
	if (++files == 1)
		print "#define PRESET_MODELS \\"
	else
		printf "%sX(\"%s\", \"%s\", \\\n", (files == 2 ? "\"\"\n#define PRESETS(X) \\\n" : ") "),
			name, quoted(substr($0, 3))
}

{
	sub(/(^| +)#.*/, "")
	print "\"" quoted($0) "\\n\" \\"
}

END {
	print ")"
}
