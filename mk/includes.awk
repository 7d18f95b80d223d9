# Prints "FOLDER FOLDER" for each #include that leads from one folder of a part, such as core/plan,
# to another. tsort then fails if any two depend on each other.
function folder_of(path, pieces) {
    return split(path, pieces, "/") > 2 ? pieces[1] "/" pieces[2] : pieces[1]
}

/^#include "/ {
    split($0, quoted, "\"")
    split(FILENAME, own, "/")
    print folder_of(FILENAME), folder_of(own[1] "/" quoted[2])
}
