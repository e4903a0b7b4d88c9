#!/bin/bash
#>> Stop here unless the shell is interactive
case $- in
    *i*) ;;
    *) return ;;
esac
#> Load the system-wide `bashrc` if it exists
[ -f /etc/bashrc ] && source /etc/bashrc
#> Keep a separate history file per host
export HISTFILE="${XDG_STATE_HOME:-$HOME/.local/state}/bash/history-${HOSTNAME%%.*}"
#> Leave trivial commands out of the history
export HISTIGNORE='ls:ll:cd:cd -:pwd:exit:clear:history:[bf]g'
#> Show timestamps in the history
export HISTTIMEFORMAT='%F %T  '
#> Put the personal program directories first on `PATH`
export PATH="$HOME/bin:$HOME/.local/bin:$HOME/.cargo/bin:${GOPATH:-$HOME/go}/bin:$PATH"
#>> Remove duplicate entries from `PATH`
PATH=$(printf %s "$PATH" | awk -v RS=: '!seen[$0]++' | paste -sd: -)
#> Use `nvim`, `vim` or else `vi` as the editor
export EDITOR="$(command -v nvim || command -v vim || echo vi)"
#> Page manuals through `bat`
export MANPAGER="sh -c 'col -bx | bat --language man --plain'"
#> Have `fzf` list files with `rg`, including hidden ones
export FZF_DEFAULT_COMMAND='rg --files --hidden --follow --glob "!.git"'
#> Tell GnuPG which terminal to use
export GPG_TTY=$(tty)
#> Set the default notes directory
NOTES_DIR=${NOTES_DIR:-~/Documents/notes}
#> Set the directory for bookmarks
MARKS_DIR=~/.local/share/marks
#> Append to the history and enable handy shell options
shopt -s histappend checkwinsize cdspell autocd globstar
#> Keep redirections from overwriting files
set -o noclobber
#> Disable core dumps
ulimit -S -c 0
#> Turn off terminal flow control
stty -ixon
#> Make completion ignore case
bind 'set completion-ignore-case on'
#>> Make the up arrow search the history by prefix
bind '"\e[A": history-search-backward'

#> Alias `ll` to a detailed listing with directories first
alias ll='ls -lhA --group-directories-first --time-style=long-iso --color=auto'
#> Make `rm`, `cp` and `mv` ask before destroying files
alias rm='rm -I' cp='cp -i' mv='mv -i'
#> Alias `ports` to list the listening sockets
alias ports='sudo ss --listening --numeric --tcp --udp --processes'
#> Alias `dot` to Git on the dotfiles repository
alias dot='git --git-dir="$HOME/.dot.git" --work-tree="$HOME"'
#> Provide `pbcopy` and `pbpaste` where they are missing
if ! type pbcopy > /dev/null 2>&1; then
    #> Alias `pbcopy` to copy with `xsel`
    alias pbcopy='xsel --clipboard --input'
    #> Alias `pbpaste` to paste with `xsel`
    alias pbpaste='xsel --clipboard --output'
fi

#> Create a directory and enter it
mkcd () { mkdir -p -- "$1" && cd -P -- "$1"; }

#>> Go up the given number of directories
up () {
    #>> Repeat `../` once for each level
    local dots=$(printf '../%.0s' $(seq "${1:-1}"))
    cd "$dots" || return
}

#> Make a timestamped copy of each file
bak () {
    for _f; do
        #> Copy the file with a timestamp suffix
        cp -a -- "${_f%/}" "${_f%/}.$(date +%Y%m%d-%H%M%S).bak"
    done
}

#> Swap the names of two files
swap () {
    #> Require exactly two arguments
    [ $# -eq 2 ] || { echo "swap: give exactly two file names" >&2; return 2; }
    #> Swap the files by way of a temporary name
    mv -- "$1" "$1.swap$$" && mv -- "$2" "$1" && mv -- "$1.swap$$" "$2"
}

#> Bookmark the current directory
mark () {
    #> Link the current directory under the bookmark's name
    mkdir -p "$MARKS_DIR" && ln -sfn "$PWD" "$MARKS_DIR/${1:-${PWD##*/}}"
}

#> Go to a bookmarked directory
jump () {
    #> Enter the bookmark, or say that it does not exist
    cd -P "$MARKS_DIR/$1" 2> /dev/null || echo "jump: no bookmark called '$1'" >&2
}

#> Complete bookmark names
_jump_complete () {
    #> Get the word being completed
    local cur=${COMP_WORDS[COMP_CWORD]}
    #> Offer the bookmarks that match the word
    COMPREPLY=( $(compgen -W "$(command ls "$MARKS_DIR" 2> /dev/null)" -- "$cur") )
}
#> Register the completion for `jump`
complete -F _jump_complete jump
#>> Complete `ssh` and `mosh` with the configured host names
complete -o default -W "$(awk '/^Host / && $2 !~ /[*?]/ { print $2 }' ~/.ssh/config 2> /dev/null)" ssh mosh

#> Add to today's note, or open it
jot () {
    #> Name the note after today's date
    local page="$NOTES_DIR/journal/$(date +%Y/%m-%d).md"
    #> Create the note's directory
    mkdir -p "${page%/*}"
    #> Append the arguments to the note, or else edit it
    if (( $# )); then
        #> Append the text as a timestamped bullet
        printf -- '- %s %s\n' "$(date +%R)" "$*" >> "$page"
    else
        #> Open the note in the editor
        "$EDITOR" + "$page"
    fi
    #> Commit the notes in the background
    ( cd "$NOTES_DIR" && git add -A && git commit -qm "Notes for $(date +%F)" & )
}

#>> Pick processes from a list and kill them
fkill () {
    local pids
    #> Let the user select processes with `fzf`
    pids=$(ps -u "$USER" -o pid,pcpu,etime,args --sort=-pcpu | fzf --multi --header-lines=1 | awk '{ print $1 }')
    #> Signal the selected processes, with `TERM` by default
    [ -n "$pids" ] && kill -"${1:-TERM}" $pids
}

#> Replace text in all the files that contain it
replace_all () {
    #> Find the matching text files outside `.git`
    readarray -d '' hits < <(grep -rlIZ --exclude-dir=.git -e "$1" .)
    #> Say how many files will change
    echo "Replacing '$1' with '$2' in ${#hits[@]} files under $PWD"
    #> Make the replacement in place in each file
    (( ${#hits[@]} )) && sed -i "s|$1|$2|g" "${hits[@]}"
}

#> Show the largest files under a directory
biggest () {
    find "${1:-.}" -xdev -type f -printf '%s\t%p\n' | sort -rn | head -n "${2:-15}" | numfmt --to=iec
}

#> Show the most used commands in the history
top_commands () {
    HISTTIMEFORMAT= history | awk '{ n[$2]++ } END { for (c in n) print n[c], c }' | sort -rn | head
}

#> Share a file and copy its link
share () {
    #> Make a random directory name
    local slug=$(openssl rand -hex 6)
    #> Upload the file as world-readable, or return
    rsync --chmod=D755,F644 --mkpath "$1" "www@drop.example.com:public/$slug/" || return
    #> URL-encode the file's name
    local encoded=$(jq -rn --arg n "${1##*/}" '$n | @uri')
    #> Show the link and copy it to the clipboard
    echo "https://drop.example.com/$slug/$encoded" | tee /dev/stderr | pbcopy
}

#>> Toggle a SOCKS proxy through the bastion host
tunnel () {
    #> Set the path of the control socket
    local sock=~/.ssh/tunnel.sock
    #> Close the tunnel if it is open, else open it
    if ssh -S "$sock" -O check bastion 2> /dev/null; then
        #> Close the SSH connection
        ssh -S "$sock" -O exit bastion
        #> Clear the proxy variables
        unset ALL_PROXY NO_PROXY
    else
        #> Open a background SOCKS proxy on port 1080
        ssh -fNM -S "$sock" -D 1080 -o ExitOnForwardFailure=yes bastion
        #> Send traffic through the proxy, except for local hosts
        export ALL_PROXY=socks5h://localhost:1080 NO_PROXY=localhost,.local
    fi
}

#> Count down some minutes, then notify
timer () {
    #> Work out the end time, 25 minutes away by default
    local end=$(( EPOCHSECONDS + ${1:-25} * 60 ))
    #> Show the time left until the end
    while (( EPOCHSECONDS < end )); do
        #> Redraw the remaining time
        printf '\r%s ' "$(date -u -d "@$(( end - EPOCHSECONDS ))" +%M:%S)"
        sleep 1
    done
    #> Ring the bell and show a notification
    tput bel; notify-send --expire-time=0 "Timer" "${2:-Time is up}"
}

#> Attach to a `tmux` session for this directory
work () {
    #> Name the session after the directory, replacing dots and colons
    local session=$(basename "$PWD" | tr '.:' '__')
    #> Create the session if it does not exist
    if ! tmux has-session -t "=$session" 2> /dev/null; then
        #> Start a detached session running the editor
        tmux new-session -d -s "$session" -n edit "$EDITOR"
        #> Add a small pane below
        tmux split-window -t "$session:edit" -v -l 25% -c "$PWD"
    fi
    #> Switch to the session inside `tmux`, or attach to it
    [ -n "$TMUX" ] && tmux switch-client -t "$session" || tmux attach -t "$session"
}

#> Build the prompt from the last status and Git branch
__set_prompt () {
    #> Save the last command's exit status
    local last=$? branch dirty=
    #> Get the current branch, or else the commit
    branch=$(git symbolic-ref --quiet --short HEAD 2> /dev/null || git rev-parse --short HEAD 2> /dev/null)
    #> Mark the branch if it has uncommitted changes
    [[ $branch && $(git status --porcelain --untracked-files=no) ]] && dirty='*'
    #> Show the directory and branch in the prompt
    PS1="\[\e[34m\]\w\[\e[33m\]${branch:+ \$__branch$dirty}\[\e[0m\] "
    __branch=$branch
    #> Prefix the user and host in SSH sessions
    [[ -n $SSH_CONNECTION ]] && PS1="\u@\h $PS1"
    #> Add the exit status in red after a failure
    (( last )) && PS1+="\[\e[31m\][$last]\[\e[0m\] "
    #>> Set the terminal's title to the current directory
    printf '\e]0;%s\a' "${PWD/#$HOME/\~}"
    #> Save new history lines to the history file
    history -a
}
#> Run `__set_prompt` before each prompt
PROMPT_COMMAND="__set_prompt${PROMPT_COMMAND:+; $PROMPT_COMMAND}"

#> Load the SSH and GPG keys through `keychain`
eval "$(keychain --eval --quiet --agents ssh,gpg id_ed25519)"
#> Enable the `direnv` hook if it is installed
hash direnv 2> /dev/null && eval "$(direnv hook bash)"
#> Enable the `lesspipe` input filter if available
[ -x /usr/bin/lesspipe ] && eval "$(SHELL=/bin/sh lesspipe)"
#> Load each readable snippet in `~/.bashrc.d`
for _rc in ~/.bashrc.d/*.sh; do
    [ -r "$_rc" ] && . "$_rc"
done
#> Forget the loop variable
unset _rc
#> Show a greeting in login shells outside `tmux`
if shopt -q login_shell && [ -z "$TMUX" ]; then
    #> Count the unfinished to-do items
    _open=$(grep -c '^- \[ \]' "$NOTES_DIR/todo.md" 2> /dev/null)
    #> Print the date, uptime and to-do count
    echo "$(date '+%A %-d %B'), $(uptime -p), ${_open:-0} things to do"
    #> Show the next three days' appointments
    khal list today 3d 2> /dev/null | head -n 8
fi
#>> Start X when logging in on the first console
if [ -z "$DISPLAY" ] && [ "${XDG_VTNR:-0}" -eq 1 ]; then
    #> Replace the shell with an X session, logging its output
    exec startx -- -keeptty >| ~/.local/state/xorg.log 2>&1
fi
