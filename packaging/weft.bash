# shellcheck shell=bash
_weft() { mapfile -t COMPREPLY < <(weft __complete "${COMP_WORDS[@]:1:COMP_CWORD}"); }
complete -o default -F _weft weft
