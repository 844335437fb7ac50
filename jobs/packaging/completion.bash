# shellcheck shell=bash
# Completion for hpcmem. It asks --help, and so is never out of date.
_hpcmem() {
    local program=$1 word=$2 commands command='' choices
    commands=$("$program" --help | sed -n 's/^  hpcmem \([a-z][a-z]*\) .*/\1/p')
    if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
        command=${COMP_WORDS[1]}
    fi

    if [[ $word == -* ]]; then
        choices=$("$program" ${command:+"$command"} --help |
            sed -n 's/^  .\{4\}\(--[A-Za-z0-9-]*\) .*/\1/p')
    elif ((COMP_CWORD == 1)); then
        choices=$commands
    else
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
    ((COMP_CWORD > 1)) || mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- "$word")
}
complete -o default -o filenames -F _hpcmem hpcmem
