# SPDX-License-Identifier: GPL-2.0-only
# Reads Module.symvers and then the output of nm. Prints each symbol that is used, but is neither
# exported nor defined.

BEGIN { known["__this_module"] = known["_GLOBAL_OFFSET_TABLE_"] = 1 }
FILENAME ~ /symvers$/ { known[$2] = 1; next }
$1 == "U" { used[$2] = 1; next }
{ known[$NF] = 1 }
END { for (name in used) if (!(name in known)) print name }
