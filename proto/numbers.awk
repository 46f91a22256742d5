# SPDX-License-Identifier: MIT
# Makes trace.numbers.h from trace.proto: a macro MESSAGE_FIELD with each field's number, for the
# code that encodes and decodes messages by hand. The schema must have one statement on each line.

# Turns TracePacket into TRACE_PACKET, and SchedSwitchFtraceEvent into SCHED_SWITCH.
function macro_name(message)
{
	if (message != "FtraceEvent")
		sub(/FtraceEvent$/, "", message)
	gsub(/[A-Z]/, "_&", message)
	return toupper(substr(message, 2))
}

BEGIN {
	print "/* Made by proto/numbers.awk. */"
	print "#pragma once"
}

{
	sub(/\/\/.*/, "")
}

NF == 0 || $1 == "syntax" || $1 == "package" {
	next
}

NF == 3 && $1 == "message" && $3 == "{" {
	prefix[depth + 1] = prefix[depth] macro_name($2) "_"
	depth++
	next
}

NF == 1 && $1 == "}" {
	depth--
	next
}

/^ *(optional|required|repeated) [^ ]+ [^ ]+ = [0-9]+( \[.*\])?; *$/ {
	print "#define " prefix[depth] toupper($3), $5 + 0
	next
}

{
	print FILENAME ":" FNR ": put one message or field on each line." | "cat >&2"
	exit 1
}
