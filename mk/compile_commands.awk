# Turns the output of `make --dry-run` into compile_commands.json, with one entry for each file.
match($0, / -c [^ ]+\.c /) {
    file = substr($0, RSTART + 4, RLENGTH - 5)
    if (seen[file]++)
        next
    gsub(/["\\]/, "\\\\&")
    gsub(/\t/, " ")
    printf "%s{\"directory\": \"%s\", \"file\": \"%s\", \"command\": \"%s\"}\n",
        entries++ ? "," : "[", directory, file, $0
}
END { print "]" }
