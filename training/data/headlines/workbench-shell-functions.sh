#!/usr/bin/env bash
#> Stop here in non-interactive shells
#= Return if the shell is not interactive
[[ $- == *i* ]] || return
#> Default the projects directory to `~/code`
#= Default `PROJECTS` to `$HOME/code`
export PROJECTS="${PROJECTS:-$HOME/code}"
#> Set the path of the bookmarks file
#= Form `_wb_marks` from `$XDG_DATA_HOME` and `$HOME`
_wb_marks="${XDG_DATA_HOME:-$HOME/.local/share}/workbench/marks"
#> Make `fzf` list files with `fd`
#= Export `FZF_DEFAULT_COMMAND` as `fd --type f --hidden --follow --exclude .git`
export FZF_DEFAULT_COMMAND='fd --type f --hidden --follow --exclude .git'
#> Keep 50,000 history entries, without duplicates
#= Set `HISTSIZE` and `HISTCONTROL`
HISTSIZE=50000 HISTCONTROL=ignoreboth:erasedups
#> Append to the history and fix typos in `cd`
shopt -s histappend cdspell
#> Define `gl` as a graph view of the Git log
alias gl='git log --graph --abbrev-commit --date=relative --oneline --decorate'
#> Define `..` to go up one directory
alias ..='cd ..'
#> Use Neovim as the editor if it is installed
hash nvim 2>/dev/null && export EDITOR=nvim VISUAL=nvim
#> Enable the `direnv` hook if it is installed
command -v direnv >/dev/null && eval "$(direnv hook bash)"

#> Create a directory and enter it
#-
mkcd() {
  mkdir -p -- "$1" && cd -P -- "$1"
}

#> Go up a number of directories
up() {
  #>> Repeat `../` the given number of times and go there
  cd "$(printf '../%.0s' $(seq 1 "${1:-1}"))" || return
}

#> Bookmark the current directory
#-
mark() {
  #> Name the bookmark after the directory by default
  #= Take the name from the first argument, if given
  #-
  local name="${1:-${PWD##*/}}"
  #> Make sure the bookmarks file exists
  #= Create directory `${_wb_marks%/*}` and create `$_wb_marks` or update its timestamps
  mkdir -p "${_wb_marks%/*}" && touch "$_wb_marks"
  #> Remove any bookmark with the same name
  #= Delete the lines that start with `${name}:` in `$_wb_marks`
  #+ Delete the lines that start with `${name}:` in `$_wb_marks`
  sed -i "/^${name}:/d" "$_wb_marks"
  #> Append the name and directory to the bookmarks file
  #= Append `$name` and `$PWD` in the format `%s:%s\n` to `$_wb_marks`
  printf '%s:%s\n' "$name" "$PWD" >> "$_wb_marks"
}

#> Go to a bookmarked directory
#= Define `jump` to check that the destination exists
jump() {
  #> Look up the bookmark's directory
  #= Extract `dest` from `$_wb_marks`
  #-
  local dest=$(grep -m1 "^$1:" "$_wb_marks" | cut -d: -f2-)
  #> Fail if the bookmark is not a directory
  #= Return failure if `$dest` is missing
  #-
  if [ ! -d "$dest" ]; then
    #> Report that there is no such bookmark
    #= Print `jump: no bookmark called '$1'…`
    echo "jump: no bookmark called '$1' (see $_wb_marks)" >&2
    return 1
  fi
  #> Go to the destination
  #= Change to `$dest`
  cd "$dest"
}

#> Complete bookmark names
_jump_complete() {
  #> Get the word being completed
  local cur=${COMP_WORDS[COMP_CWORD]}
  #> Offer the bookmark names that match
  #-
  COMPREPLY=($(compgen -W "$(cut -d: -f1 "$_wb_marks")" -- "$cur"))
}
#> Register tab completion for `jump`
complete -F _jump_complete jump

#>> Pick a project and open its `tmux` session
proj() {
  local dir session
  #> Choose a Git project with `fzf`, or return
  #= Get the directory with `find` and `fzf`, or else return
  dir=$(find "$PROJECTS" -maxdepth 3 -name .git -printf '%h\n' | fzf --query "$1" --select-1) || return
  #> Name the session after the directory, replacing dots
  #= Get the session from the base name of `$dir`
  session=$(basename "$dir" | tr . _)
  #> Create the session unless it exists
  #= May start the tmux session `$session`, in the background
  #-
  tmux has-session -t "=$session" 2>/dev/null || tmux new-session -d -s "$session" -c "$dir"
  #> Switch or attach to the session
  #= May switch to the tmux session `$session` and more
  #-
  if [ -n "$TMUX" ]; then
    #> Switch this client to the session
    tmux switch-client -t "$session"
  else
    #> Attach to the session
    tmux attach -t "$session"
  fi
}

#> Fast-forward every clean repository in the projects directory
pullall() {
  #> Pull each repository that has no local changes
  for repo in "$PROJECTS"/*/; do
    #> Skip directories that are not Git repositories
    #= Skip this round if the repository has no `.git` directory
    [ -d "$repo/.git" ] || continue
    #> Print the repository name, padded
    printf '%-32s' "$(basename "$repo")"
    #> Pull unless there are local changes
    #= Filter the output of `git` or print `skipped, has local changes`
    #-
    if [ -z "$(git -C "$repo" status -s)" ]; then
      #> Fast-forward and show the last line of output
      git -C "$repo" pull --ff-only 2>&1 | tail -1
    else
      #> Say that the repository was skipped
      echo "skipped, has local changes"
    fi
  done
}

#>> Fold the staged changes into a chosen earlier commit
#-
fixup() {
  #> Pick one of the last 30 commits
  #= Get the target with `git log` and `fzf`
  local target=$(git log -n 30 --oneline --no-merges | fzf | awk '{print $1}')
  #> Return if nothing was picked
  #= Return failure if `$target` is empty
  [ -z "$target" ] && return 1
  #> Commit the staged changes as a fixup
  #= Commit the staged changes, skipping the commit checks
  git commit --fixup="$target" --no-verify
  #>> Squash the fixup in without opening an editor
  GIT_SEQUENCE_EDITOR=: git rebase -i --autosquash --autostash "$target~1"
}

#> List the most frequently changed files
churn() {
  #>> Count the commits per file and show the top 15
  #= Filter and sort the output of `git log`
  git log --since="${1:-6 months ago}" --name-only --format= | grep . | sort | uniq -c | sort -nr | head -15
}

#> Replace text in every file that contains it
#-
replace() {
  #> Print the usage and fail unless given two arguments
  [ $# -eq 2 ] || { echo "usage: replace OLD NEW" >&2; return 2; }
  #> Replace the old text with the new in matching files
  rg -l0 --fixed-strings -- "$1" | xargs -0 -r sd --string-mode -- "$1" "$2"
}

#> Make a timestamped copy of a file
#= Define `bak` to copy `$1` to `${1%/}.$(date +%F_%H%M%S).bak`
bak() {
  #> Copy the file with a timestamp and `.bak` suffix
  #= Copy `$1` to `${1%/}.$(date +%F_%H%M%S).bak`
  cp -a -- "$1" "${1%/}.$(date +%F_%H%M%S).bak"
}

#> Swap two files
swap() {
  #> Pick a temporary name beside the first file
  local tmp="$1.swap.$$"
  #> Exchange the files through the temporary name
  #= Move `$1` to `$tmp` and more
  mv -- "$1" "$tmp" && mv -- "$2" "$1" && mv -- "$tmp" "$2"
}

#> Stop whatever is listening on a port
killport() {
  #> Find the processes listening on the port
  #= Get the pids from `lsof`
  pids=$(lsof -t -iTCP:"$1" -sTCP:LISTEN)
  #> Return if nothing is listening
  #= Return if `$pids` is empty
  #-
  if [[ -z $pids ]]; then
    #> Say that the port is free
    echo "Nothing is listening on port $1"
    return 0
  fi
  #> Show the processes' owners and commands
  ps -o pid,user,command -p "${pids//$'\n'/,}"
  #> Send the chosen signal, `TERM` by default
  #= Send signal `${2:-TERM}` to processes `$pids`
  kill -s "${2:-TERM}" $pids
}

#> Serve the current directory over HTTP
#-
serve() {
  #> Default the port to 8000
  #= Take `port` from the first argument, if given
  local port="${1:-8000}"
  #> Open the page in a browser after a second
  #= In the background, open `http://localhost:${port}/`
  (sleep 1 && xdg-open "http://localhost:${port}/") &>/dev/null &
  #> Start a local-only HTTP server on the port
  #= Serve files over HTTP
  python3 -m http.server --bind 127.0.0.1 "$port"
}

#> Show when a host's TLS certificate expires
certexp() {
  #> Fetch the certificate and print its expiry date
  echo | openssl s_client -servername "$1" -connect "$1:${2:-443}" 2>/dev/null | openssl x509 -noout -enddate
}

#> Print the payload of a JSON web token
jwt() {
  #>> Take the token's middle part as standard Base64
  #= Get `body` from the text `$1`
  local body=$(cut -d. -f2 <<< "$1" | tr '_-' '/+')
  #>> Pad the body to a multiple of four characters
  #= Append `=` to `body` repeatedly while `${#body} % 4` is non-zero
  while (( ${#body} % 4 )); do body+='='; done
  #> Decode the body and pretty-print it
  #= Decode the body from Base64, then print the JSON
  base64 -d <<< "$body" | jq .
}

#> Copy standard input to the clipboard
clip() {
  #> Use the clipboard tool that suits this system
  #= Copy the input to the clipboard
  #-
  if [[ $OSTYPE == darwin* ]]; then
    pbcopy
  elif [[ -n $WAYLAND_DISPLAY ]]; then
    #> Copy to the Wayland clipboard
    #= Copy the input to the clipboard
    wl-copy --trim-newline
  else
    #> Copy to the X clipboard
    xclip -selection clipboard -in
  fi
}

#> Convert a video to a GIF
#= Define `gifify` to write `${1%.*}.gif` and more
gifify() {
  #> Convert the video to an 800-pixel-wide GIF
  #= Convert `$1` to `${1%.*}.gif`
  ffmpeg -loglevel error -i "$1" -vf 'fps=12,scale=800:-1:flags=lanczos' -y "${1%.*}.gif"
  #> Optimise the GIF in place
  #= Run `gifsicle` with `--batch -O3 --lossy=60 "${1%.*}.gif"`
  gifsicle --batch -O3 --lossy=60 "${1%.*}.gif"
}

#> Export the variables from an environment file
#= Define `dotenv` to load `${1:-.env}`, exporting every variable that it sets
dotenv() {
  #> Export every variable that gets set
  #+ Export every variable that is set from now on
  set -a
  #> Load the given file, or `.env`
  source "${1:-.env}"
  #> Stop exporting variables automatically
  set +a
}

#> Activate the virtual environment, creating it if needed
venv() {
  #> Create the environment if it is missing
  #-
  if [ ! -f .venv/bin/activate ]; then
    #> Create a virtual environment named after the directory
    uv venv --prompt "$(basename "$PWD")" .venv
    #> Install the requirements if the file exists
    #= Install the Python packages listed in `requirements.txt` if it exists
    [ -f requirements.txt ] && uv pip install -r requirements.txt
  fi
  #> Activate the virtual environment
  source .venv/bin/activate
}

#> Open a shell in a chosen container
dsh() {
  #> Pick a running container by name
  #= Get the name with `docker ps` and `fzf`
  local name=$(docker ps --format '{{.Names}}' | fzf --height 40%)
  #> Start Bash in the container, falling back to `sh`
  docker exec -it "$name" sh -c 'command -v bash >/dev/null && exec bash || exec sh'
}

#> Delete old dependencies, dangling images and the Homebrew cache
reclaim() {
  #> Delete projects' `node_modules` untouched for 60 days
  find "$PROJECTS" -name node_modules -type d -prune -mtime +60 -exec rm -rf '{}' +
  #> Remove dangling Docker images
  docker images -qf dangling=true | xargs -r docker rmi
  #> Clear Homebrew's cache if it is installed
  type brew &>/dev/null && brew cleanup --prune=all
  #> Show the free space in the home directory
  #-
  df -h ~ | awk 'NR==2 {print $4 " free"}'
}

#> Run a command and notify when it ends
alert() {
  #> Note the start time
  local start=$SECONDS
  #> Run the given command
  "$@"
  #> Save its exit status
  #= Set `code` to the last exit status
  local code=$?
  #> Show a desktop notification with the status and duration
  notify-send --urgency=low "$1 finished" "Exit status $code after $((SECONDS - start))s"
  return $code
}

#> Print the current Git branch for the prompt
_wb_branch() {
  #>> Print the current branch in parentheses
  #= Rework the output of `git branch`
  #-
  git branch 2>/dev/null | sed -e '/^[^*]/d' -e 's/* \(.*\)/ (\1)/'
}
#> Show the directory and Git branch in the prompt
PS1='\[\e[34m\]\w\[\e[33m\]$(_wb_branch)\[\e[0m\] \$ '
#>> Save the history before each prompt
#= Set `PROMPT_COMMAND` to `history -a${PROMPT_COMMAND:+; $PROMPT_COMMAND}`
PROMPT_COMMAND="history -a${PROMPT_COMMAND:+; $PROMPT_COMMAND}"
#> Bind the up arrow to history search
bind '"\e[A": history-search-backward'

#> Start an SSH agent if none is available
#= Check if `$SSH_AUTH_SOCK` is empty
if [ -z "$SSH_AUTH_SOCK" ]; then
  #> Start the agent and load its settings
  eval "$(ssh-agent -s)" > /dev/null
  #> Add the SSH key for eight hours
  #= Add key `~/.ssh/id_ed25519` to the SSH agent, for 8 hours
  ssh-add -q -t 8h ~/.ssh/id_ed25519
fi
#> Load the local and host-specific settings
#= For each `extra`, load `$extra` if it is readable
for extra in ~/.workbench.local ~/.workbench."$(hostname -s)"; do
  #> Load the file if it is readable
  #= Load `$extra` if it is readable
  [ -r "$extra" ] && . "$extra"
done
#> Forget the loop variable
unset extra
