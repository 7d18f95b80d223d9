# Checks each #include "..." against the layers, and prints "FROM TO" for those between two units of
# one part. tsort then fails if any units depend on each other.
#
# A unit is a folder that has no folders in it, or else one file with its header. Files of one folder
# may include each other. `folders` lists them all.
BEGIN {
    count = split(folders, list, " ")
    for (i = 1; i <= count; i++)
        has_folders[folder_of(list[i])] = 1

    # What each part may include besides itself and the public headers.
    allowed["semantics"] = "base"
    allowed["core"] = allowed["kit"] = allowed["plugins/common"] = "base semantics"
    allowed["cli"] = "base semantics kit media"
    allowed["bindings"] = allowed["media"] = "base semantics"
    allowed["plugins/acl_cl"] = allowed["plugins/reference"] = "base semantics plugins/common"
    allowed["plugins/simd"] = "base semantics plugins/common"
    allowed["plugins/x86"] = allowed["plugins/neon"] = allowed["plugins/portable"] = \
        "base semantics plugins/common plugins/simd"
}

function folder_of(path) {
    sub(/\/?[^\/]*$/, "", path)
    return path
}

function part_of(path, pieces) {
    split(path, pieces, "/")
    return pieces[1] == "plugins" ? pieces[1] "/" pieces[2] : pieces[1]
}

function unit_of(path) {
    if (!(folder_of(path) in has_folders))
        return folder_of(path)
    sub(/\.[ch]$/, "", path)
    return path
}

function exists(path, line, found) {
    found = (getline line < path) >= 0
    close(path)
    return found
}

# Headers that each CPU plugin supplies to plugins/simd are not found, and are passed over.
function resolved(name, top, places, i) {
    split(FILENAME, top, "/")
    split(folder_of(FILENAME) "/ " top[1] "/ core/ ./", places, " ")
    for (i = 1; i <= 4; i++)
        if (exists(places[i] name))
            return i == 4 ? name : places[i] name
    return ""
}

/^#include "/ {
    split($0, quoted, "\"")
    target = resolved(quoted[2])
    if (target == "")
        next
    from = part_of(FILENAME)
    to = part_of(target)
    if (from == to) {
        if (folder_of(FILENAME) != folder_of(target))
            print unit_of(FILENAME), unit_of(target)
    } else if (!index(" " allowed[from] " ", " " to " ") || target ~ /\.\./) {
        printf "%s:%d: %s may not include %s\n", FILENAME, FNR, from, target > "/dev/stderr"
        failed = 1
    }
}

END { exit failed }
