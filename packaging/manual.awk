# Writes plait.1 from the help that the program `cli` prints, and ends it with the input file.

function roff(text) {
    gsub(/\\/, "\\(rs", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return text ~ /^\./ ? "\\&" text : text
}

function read_overview(    source, line, words) {
    source = cli " --help"
    while ((source | getline line) > 0)
        if (line ~ /^  [a-z]/ && split(line, words, " "))
            commands[++command_count] = words[1]
    if (close(source) || !command_count)
        exit 1
}

# Two spaces part an option's form from its help, whose later lines are indented further.
function read_option(command, line,    form) {
    if (match(line, /^  (-., |    )--[^ ]+( [^ ]+)?/)) {
        form = substr(line, 1, RLENGTH)
        line = substr(line, RLENGTH + 1)
        sub(/^ +/, "", form)
        forms[command, ++option_count[command]] = last_form = form
        first_use = ++uses[form] == 1
    }
    sub(/^ +/, "", line)
    if (first_use)
        help[last_form] = help[last_form] roff(line) "\n"
}

function read_command(command,    source, line, in_options) {
    source = cli " " command " --help"
    while ((source | getline line) > 0) {
        if (sub(/^Usage: /, "", line))
            usage[command] = roff(line)
        else if (line == "Options:")
            in_options = 1
        else if (in_options)
            read_option(command, line)
        else if (line != "")
            details[command] = details[command] roff(line) "\n"
    }
    if (close(source))
        exit 1
}

function print_options(command, common,    i, form) {
    for (i = 1; i <= option_count[command]; i++) {
        form = forms[command, i]
        if ((uses[form] == command_count) == common)
            printf ".TP\n\\fB%s\\fR\n%s", roff(form), help[form]
    }
}

BEGIN {
    read_overview()
    print ".TH PLAIT 1 \"\" \"plait " version "\""
    print ".SH NAME\nplait \\- run tflite, ONNX, circle and nnpackage models\n.SH SYNOPSIS\n.nf"
    for (c = 1; c <= command_count; c++) {
        read_command(commands[c])
        print usage[commands[c]]
    }
    print ".fi\n.SH COMMANDS"
    for (c = 1; c <= command_count; c++) {
        printf ".SS %s\n%s", commands[c], details[commands[c]]
        print_options(commands[c], 0)
    }
    print ".SH OPTIONS OF EVERY COMMAND"
    print_options(commands[1], 1)
}

{ print }
