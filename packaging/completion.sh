# shellcheck shell=bash
# Bash completion for plait. Commands and options come from its help; other words are file names.

_plait() {
    local program=${1/#\~/$HOME} word=$2 choices
    if ((COMP_CWORD == 1)); then
        choices="--help --version $("$program" --help 2>/dev/null | sed -n 's/^  \([a-z]*\) .*/\1/p')"
    elif [[ $word == -* ]]; then
        choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -En 's/^  (-., |    )(--[a-z-]+).*/\2/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "${choices-}" -- "$word")
}

complete -o bashdefault -o default -F _plait plait
