#!/bin/bash
#>> Stop here unless the shell is interactive
#= May return, depending on the shell's option flags
#-
case $- in
    *i*) ;;
    *) return ;;
esac
#> Load the system-wide `bashrc` if it exists
#= Load `/etc/bashrc` if it exists
[ -f /etc/bashrc ] && source /etc/bashrc
#> Keep a separate history file per host
#= Export `HISTFILE` as `${XDG_STATE_HOME:-$HOME/.local/state}/bash/history-${HOSTNAME%%.*}`
export HISTFILE="${XDG_STATE_HOME:-$HOME/.local/state}/bash/history-${HOSTNAME%%.*}"
#> Leave trivial commands out of the history
#= Export `HISTIGNORE` as `ls:ll:cd:cd -:pwd:exit:clear:history:[bf]g`
export HISTIGNORE='ls:ll:cd:cd -:pwd:exit:clear:history:[bf]g'
#> Show timestamps in the history
#= Export `HISTTIMEFORMAT` as `"%F %T  "`
export HISTTIMEFORMAT='%F %T  '
#> Put the personal program directories first on `PATH`
#= Add `$HOME/bin:$HOME/.local/bin:$HOME/.cargo/bin:${GOPATH:-$HOME/go}/bin` to the front of the exported variable `PATH`
export PATH="$HOME/bin:$HOME/.local/bin:$HOME/.cargo/bin:${GOPATH:-$HOME/go}/bin:$PATH"
#>> Remove duplicate entries from `PATH`
#-
PATH=$(printf %s "$PATH" | awk -v RS=: '!seen[$0]++' | paste -sd: -)
#> Use `nvim`, `vim` or else `vi` as the editor
export EDITOR="$(command -v nvim || command -v vim || echo vi)"
#> Page manuals through `bat`
export MANPAGER="sh -c 'col -bx | bat --language man --plain'"
#> Have `fzf` list files with `rg`, including hidden ones
#= Export `FZF_DEFAULT_COMMAND` as `rg --files --hidden --follow --glob "!.git"`
export FZF_DEFAULT_COMMAND='rg --files --hidden --follow --glob "!.git"'
#> Tell GnuPG which terminal to use
#= Set `GPG_TTY` to the terminal's device name
export GPG_TTY=$(tty)
#> Set the default notes directory
#= Default `NOTES_DIR` to `~/Documents/notes`
NOTES_DIR=${NOTES_DIR:-~/Documents/notes}
#> Set the directory for bookmarks
#= Set `MARKS_DIR` to `~/.local/share/marks`
MARKS_DIR=~/.local/share/marks
#> Append to the history and enable handy shell options
#= Turn on shell options `histappend` and 4 more
shopt -s histappend checkwinsize cdspell autocd globstar
#> Keep redirections from overwriting files
#+ Refuse to overwrite files by redirection
set -o noclobber
#> Disable core dumps
ulimit -S -c 0
#> Turn off terminal flow control
#+ Turn off flow control with Ctrl-S and Ctrl-Q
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
#= Define `mkcd` to create directory `$1`; if that succeeds, change to `$1`
#-
mkcd () { mkdir -p -- "$1" && cd -P -- "$1"; }

#>> Go up the given number of directories
up () {
    #>> Repeat `../` once for each level
    #= Set `dots` to `$(seq "${1:-1}")` in the format `../%.0s`
    local dots=$(printf '../%.0s' $(seq "${1:-1}"))
    cd "$dots" || return
}

#> Make a timestamped copy of each file
#= Define `bak`, which may copy `${_f%/}` to `${_f%/}.$(date +%Y%m%d-%H%M%S).bak`
bak () {
    for _f; do
        #> Copy the file with a timestamp suffix
        cp -a -- "${_f%/}" "${_f%/}.$(date +%Y%m%d-%H%M%S).bak"
    done
}

#> Swap the names of two files
swap () {
    #> Require exactly two arguments
    #= Return failure unless there are exactly 2 arguments
    [ $# -eq 2 ] || { echo "swap: give exactly two file names" >&2; return 2; }
    #> Swap the files by way of a temporary name
    mv -- "$1" "$1.swap$$" && mv -- "$2" "$1" && mv -- "$1.swap$$" "$2"
}

#> Bookmark the current directory
#= Define `mark`, which may symlink `$MARKS_DIR/${1:-${PWD##*/}}` to the current directory
mark () {
    #> Link the current directory under the bookmark's name
    #= Symlink `$MARKS_DIR/${1:-${PWD##*/}}` to the current directory
    mkdir -p "$MARKS_DIR" && ln -sfn "$PWD" "$MARKS_DIR/${1:-${PWD##*/}}"
}

#> Go to a bookmarked directory
#-
jump () {
    #> Enter the bookmark, or say that it does not exist
    #= Change to `$MARKS_DIR/$1`
    cd -P "$MARKS_DIR/$1" 2> /dev/null || echo "jump: no bookmark called '$1'" >&2
}

#> Complete bookmark names
_jump_complete () {
    #> Get the word being completed
    #= Set `cur` to item `COMP_CWORD` of `COMP_WORDS`
    local cur=${COMP_WORDS[COMP_CWORD]}
    #> Offer the bookmarks that match the word
    #= Set `COMPREPLY` to a list
    #-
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
    #= May append to `$page` and more
    #-
    if (( $# )); then
        #> Append the text as a timestamped bullet
        printf -- '- %s %s\n' "$(date +%R)" "$*" >> "$page"
    else
        #> Open the note in the editor
        "$EDITOR" + "$page"
    fi
    #> Commit the notes in the background
    #= In the background, commit to the Git repository and more
    ( cd "$NOTES_DIR" && git add -A && git commit -qm "Notes for $(date +%F)" & )
}

#>> Pick processes from a list and kill them
fkill () {
    local pids
    #> Let the user select processes with `fzf`
    #= Get the pids with `ps` and `fzf`
    pids=$(ps -u "$USER" -o pid,pcpu,etime,args --sort=-pcpu | fzf --multi --header-lines=1 | awk '{ print $1 }')
    #> Signal the selected processes, with `TERM` by default
    #= Run `kill` (send a signal to processes) if `$pids` is set
    [ -n "$pids" ] && kill -"${1:-TERM}" $pids
}

#> Replace text in all the files that contain it
replace_all () {
    #> Find the matching text files outside `.git`
    readarray -d '' hits < <(grep -rlIZ --exclude-dir=.git -e "$1" .)
    #> Say how many files will change
    #= Print `Replacing '$1' with '$2' in ${#hits[@]}…`
    echo "Replacing '$1' with '$2' in ${#hits[@]} files under $PWD"
    #> Make the replacement in place in each file
    #= May replace every `$1` with `$2` in `${hits[@]}`
    (( ${#hits[@]} )) && sed -i "s|$1|$2|g" "${hits[@]}"
}

#> Show the largest files under a directory
#= Define `biggest` to print text based on the files under `${1:-.}`
biggest () {
    find "${1:-.}" -xdev -type f -printf '%s\t%p\n' | sort -rn | head -n "${2:-15}" | numfmt --to=iec
}

#> Show the most used commands in the history
top_commands () {
    #-
    HISTTIMEFORMAT= history | awk '{ n[$2]++ } END { for (c in n) print n[c], c }' | sort -rn | head
}

#> Share a file and copy its link
#= Define `share` to upload files to `www@drop.example.com:public/$slug/` and replace the clipboard
#-
share () {
    #> Make a random directory name
    #= Set `slug` to 6 random bytes in hex
    local slug=$(openssl rand -hex 6)
    #> Upload the file as world-readable, or return
    #= Copy `$1` into `www@drop.example.com:public/$slug/`, or else return
    rsync --chmod=D755,F644 --mkpath "$1" "www@drop.example.com:public/$slug/" || return
    #> URL-encode the file's name
    #= Set `encoded` to `${1##*/}` percent-encoded for a URL
    #-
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
        #= Close the shared connection to `bastion`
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
    #= Set `end` to the result of `EPOCHSECONDS + ${1:-25} * 60`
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
#= Define `work`, which may start a tmux session and more
work () {
    #> Name the session after the directory, replacing dots and colons
    #= Get `session` from the base name of the current directory
    local session=$(basename "$PWD" | tr '.:' '__')
    #> Create the session if it does not exist
    if ! tmux has-session -t "=$session" 2> /dev/null; then
        #> Start a detached session running the editor
        tmux new-session -d -s "$session" -n edit "$EDITOR"
        #> Add a small pane below
        #= Split tmux pane `$session:edit` in two
        tmux split-window -t "$session:edit" -v -l 25% -c "$PWD"
    fi
    #> Switch to the session inside `tmux`, or attach to it
    [ -n "$TMUX" ] && tmux switch-client -t "$session" || tmux attach -t "$session"
}

#> Build the prompt from the last status and Git branch
#= Define `__set_prompt` to set the prompt
#-
__set_prompt () {
    #> Save the last command's exit status
    local last=$? branch dirty=
    #> Get the current branch, or else the commit
    #= Get the branch from `git symbolic-ref` or a fallback
    #-
    branch=$(git symbolic-ref --quiet --short HEAD 2> /dev/null || git rev-parse --short HEAD 2> /dev/null)
    #> Mark the branch if it has uncommitted changes
    [[ $branch && $(git status --porcelain --untracked-files=no) ]] && dirty='*'
    #> Show the directory and branch in the prompt
    #= Set `PS1`
    PS1="\[\e[34m\]\w\[\e[33m\]${branch:+ \$__branch$dirty}\[\e[0m\] "
    __branch=$branch
    #> Prefix the user and host in SSH sessions
    #= Set `PS1` to `\u@\h $PS1` if this is an SSH session
    [[ -n $SSH_CONNECTION ]] && PS1="\u@\h $PS1"
    #> Add the exit status in red after a failure
    #= Add to `PS1` if `last` is non-zero
    (( last )) && PS1+="\[\e[31m\][$last]\[\e[0m\] "
    #>> Set the terminal's title to the current directory
    printf '\e]0;%s\a' "${PWD/#$HOME/\~}"
    #> Save new history lines to the history file
    history -a
}
#> Run `__set_prompt` before each prompt
#= Set `PROMPT_COMMAND` to `__set_prompt${PROMPT_COMMAND:+; $PROMPT_COMMAND}`
PROMPT_COMMAND="__set_prompt${PROMPT_COMMAND:+; $PROMPT_COMMAND}"

#> Load the SSH and GPG keys through `keychain`
eval "$(keychain --eval --quiet --agents ssh,gpg id_ed25519)"
#> Enable the `direnv` hook if it is installed
hash direnv 2> /dev/null && eval "$(direnv hook bash)"
#> Enable the `lesspipe` input filter if available
#= Run the output of `SHELL=/bin/sh lesspipe` as shell code if `/usr/bin/lesspipe` is executable
[ -x /usr/bin/lesspipe ] && eval "$(SHELL=/bin/sh lesspipe)"
#> Load each readable snippet in `~/.bashrc.d`
#= For each `_rc`, load `$_rc` if it is readable
for _rc in ~/.bashrc.d/*.sh; do
    [ -r "$_rc" ] && . "$_rc"
done
#> Forget the loop variable
unset _rc
#> Show a greeting in login shells outside `tmux`
#= Check if shell option `login_shell` is on and this runs outside tmux
#-
if shopt -q login_shell && [ -z "$TMUX" ]; then
    #> Count the unfinished to-do items
    #= Count certain lines from `$NOTES_DIR/todo.md` into `_open`
    #+ Set `_open` to the number of lines in `$NOTES_DIR/todo.md` that start with `- [ ]`, hiding errors
    _open=$(grep -c '^- \[ \]' "$NOTES_DIR/todo.md" 2> /dev/null)
    #> Print the date, uptime and to-do count
    #= Print `$(date '+%A %-d %B'), $(uptime -p)…`
    echo "$(date '+%A %-d %B'), $(uptime -p), ${_open:-0} things to do"
    #> Show the next three days' appointments
    khal list today 3d 2> /dev/null | head -n 8
fi
#>> Start X when logging in on the first console
if [ -z "$DISPLAY" ] && [ "${XDG_VTNR:-0}" -eq 1 ]; then
    #> Replace the shell with an X session, logging its output
    exec startx -- -keeptty >| ~/.local/state/xorg.log 2>&1
fi
