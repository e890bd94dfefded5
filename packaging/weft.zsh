#compdef weft
local -a found
found=(${(f)"$(weft __complete "${(@)words[2,CURRENT]}")"})
if (( $#found )); then compadd -a found; else _files; fi
