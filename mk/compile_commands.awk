# Turns the output of `make --dry-run` into compile_commands.json, with one entry for each file.
match($0, / -c [^ ]+\.c /) {
    file = substr($0, RSTART + 4, RLENGTH - 5)
    if (seen[file]++)
        next
    gsub(/["\\]/, "\\\\&")
    gsub(/\t| -mstringop-strategy=[a-z]+/, " ") # clang-tidy refuses that flag of gcc's.
    printf "%s{\"directory\": \"%s\", \"file\": \"%s\", \"command\": \"%s\"}\n",
        entries++ ? "," : "[", directory, file, $0
}
END { print "]" }
