function __weft_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    weft __complete $words[2..] "$typed"
end
complete -c weft -a '(__weft_complete)'
