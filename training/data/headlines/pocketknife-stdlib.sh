#!/usr/bin/env bash
#>> Return early if the library is already loaded
#= Return if `$__PK_LOADED` is set
[[ -n "${__PK_LOADED:-}" ]] && return 0
#> Mark the library as loaded
readonly __PK_LOADED=1
#> Refuse to load on Bash older than 4
#= Return failure if Bash is older than version 4
#+ Return failure if Bash is older than version 4
if (( BASH_VERSINFO[0] < 4 )); then
  #> Say that Bash 4 or newer is needed
  #= Print `pocketknife needs bash 4 or newer, this is ${BASH_VERSION}`
  printf 'pocketknife needs bash 4 or newer, this is %s\n' "${BASH_VERSION}" >&2
  return 1
fi
#> Map the log level names to numbers
#= Set `PK_LEVELS` to `[debug]=10` and 3 more
declare -gA PK_LEVELS=([debug]=10 [info]=20 [warn]=30 [error]=40)
#> Start with no cleanup commands
declare -ga PK_CLEANUPS=()
#> Choose the cache directory, honouring `XDG_CACHE_HOME`
#= Form `PK_CACHE_HOME` from `$XDG_CACHE_HOME` and `$HOME`
PK_CACHE_HOME="${XDG_CACHE_HOME:-${HOME}/.cache}/pocketknife"

#> Log a timestamped message if its level is high enough
#= Define `pk::log`, which may print its arguments as a message
pk::log() {
  #> Take the level from the first argument
  #= Take the level from the first argument
  local -r level="$1"
  #> Drop the first argument
  shift
  #>> Skip messages below the configured log level
  #= Return successfully, depending on `$level` and `$PK_LOG_LEVEL`
  (( PK_LEVELS[$level] >= PK_LEVELS[${PK_LOG_LEVEL:-info}] )) || return 0
  #> Print the time, level and message to stderr
  #= Print `$(date -u +%Y-%m-%dT%H:%M:%SZ)` and 2 more in the format `%s [%-5s] %s\n`
  printf '%s [%-5s] %s\n' "$(date -u +%Y-%m-%dT%H:%M:%SZ)" "${level^^}" "$*" >&2
}

#> Print the call stack
pk::stacktrace() {
  local i
  #> Print each caller's function, file and line
  #= Print `at ${FUNCNAME[$i]} (${BASH_SOURCE[$i]}:${BASH_LINENO[$((i - 1))]})` in a loop
  for ((i = 1; i < ${#FUNCNAME[@]}; i++)); do
    #> Print this frame's function, file and line
    #= Print `at ${FUNCNAME[$i]} (${BASH_SOURCE[$i]}:${BASH_LINENO[$((i - 1))]})`
    echo "  at ${FUNCNAME[$i]} (${BASH_SOURCE[$i]}:${BASH_LINENO[$((i - 1))]})" >&2
  done
}

#> Print a string without surrounding whitespace
str::trim() {
  local s="$*"
  #>> Strip the leading whitespace
  #+ Set `s` to `$s` without its leading whitespace
  s="${s#"${s%%[![:space:]]*}"}"
  #>> Strip the trailing whitespace
  #+ Set `s` to `$s` without its trailing whitespace
  s="${s%"${s##*[![:space:]]}"}"
  #> Print the result without a newline
  printf '%s' "${s}"
}

#> Turn text into a lowercase, hyphenated slug
str::slug() {
  #>> Convert to lowercase ASCII with hyphens between words
  #= Rework the output of `iconv`
  #-
  iconv -t ascii//TRANSLIT <<<"$1" | sed -E 's/[^a-zA-Z0-9]+/-/g; s/^-|-$//g' | tr A-Z a-z
}

#> Convert camel case to snake case
str::snake() {
  #>> Put underscores before inner capitals and lowercase everything
  #-
  echo "$1" | sed -r 's/([a-z0-9])([A-Z])/\1_\2/g' | tr '[:upper:]' '[:lower:]'
}

#> Percent-encode a string for a URL
#= Define `str::urlencode` to print `${out}`
str::urlencode() {
  local LC_ALL=C out="" ch n
  #> Encode the string one character at a time
  for ((n = 0; n < ${#1}; n++)); do
    #> Take the next character
    #+ Set `ch` to 1 character of the first argument from offset `n`
    #= Set `ch` to 1 character of the first argument from offset `n`
    ch="${1:n:1}"
    #> Keep safe characters and escape the rest
    #= Choose what to do by `$ch`
    case "${ch}" in
      [a-zA-Z0-9.~_-]) out+="${ch}" ;;
      *)
        #>> Append the character as a percent-escaped hex code
        #= Set `out` to `${out}` and `'${ch}` in the format `%s%%%02X`
        printf -v out '%s%%%02X' "${out}" "'${ch}"
        ;;
    esac
  done
  #> Print the output
  #= Print `${out}`
  echo "${out}"
}

#> Print a random alphanumeric string
str::random() {
  #>> Generate random letters and digits, 32 by default
  #-
  LC_ALL=C tr -dc 'A-Za-z0-9' </dev/urandom | head -c "${1:-32}"
}

#> Check whether a value is among the other arguments
#-
arr::contains() {
  #> Take the value to look for from the first argument
  #= Take `needle` from the first argument
  local needle="$1" item
  #> Search the remaining arguments for the needle
  #= For each `item` in `${@:2}`, if `$item` is `${needle}`, return successfully
  for item in "${@:2}"; do
    #> Succeed if the item matches the needle
    #= Return if `$item` is `${needle}`
    [[ "${item}" == "${needle}" ]] && return 0
  done
  #> Return failure
  return 1
}

#> Join the arguments with a separator
#-
arr::join() {
  #> Use the first argument as the field separator
  #= Set `IFS` to the first argument
  local IFS="$1"
  shift
  echo "$*"
}

#> Remove duplicates from an array in place
arr::uniq() {
  #>> Refer to the caller's array by name
  local -n _ref="$1"
  #>> Drop repeated items, keeping their order
  mapfile -t _ref < <(printf '%s\n' "${_ref[@]}" | awk '!seen[$0]++')
}

#>> Check that the first version is at least the second
#+ Check whether version `$1` is at least `$2`
ver::ge() {
  #>> Succeed if the second version sorts first
  #+ Check whether version `$1` is at least `$2`
  [[ "$(printf '%s\n%s\n' "$1" "$2" | sort -V | head -n1)" == "$2" ]]
}

#> Print a version with one part incremented
ver::bump() {
  #> Split the version into major, minor and patch
  #= Read `major`, `minor` and `patch`, splitting at `.` from `${1#v}`
  IFS=. read -r major minor patch <<<"${1#v}"
  #> Increment the requested part of the version
  #= Choose what to do by the second argument
  case "$2" in
    major) echo "$((major + 1)).0.0" ;;
    minor) echo "${major}.$((minor + 1)).0" ;;
    *)
      #> Print the next patch version
      echo "${major}.${minor}.$((${patch%%-*} + 1))"
      ;;
  esac
}

#>> Find the nearest parent directory that holds a given file
#= Define `fs::find_up`, which may print `${dir}`
fs::find_up() {
  #> Start from the current directory
  local dir="${PWD}"
  #> Walk up until the file is found or the path ends
  #= Loop while `$dir` is set and `${dir}/$1` is missing
  while [[ -n "${dir}" && ! -e "${dir}/$1" ]]; do
    #> Move up one directory
    #+ Set `dir` to the path in `$dir` without its last component
    dir="${dir%/*}"
  done
  #> Print the directory if one was found
  #= Print `${dir}` if `$dir` is set
  [[ -n "${dir}" ]] && echo "${dir}"
}

#> Replace a file atomically with standard input
#= Define `fs::atomic_write` to write the destination
#-
fs::atomic_write() {
  local dest="$1" tmp
  #> Create a temporary file beside the destination, or return
  tmp="$(mktemp "$(dirname -- "${dest}")/.pk.XXXXXXXX")" || return
  #> Save standard input to the temporary file
  #= Write the standard input to `${tmp}`
  cat >"${tmp}"
  #> Copy the destination's permissions if it exists
  #= Give `${tmp}` the same permissions as `${dest}` if `${dest}` exists
  [[ -e "${dest}" ]] && chmod --reference="${dest}" "${tmp}"
  #> Move the temporary file over the destination
  #= Move `${tmp}` to `${dest}`
  mv -f -- "${tmp}" "${dest}"
}

#> Add a line to a file unless already present
#+ Append the line `$2` to `$1`, unless it is already there
fs::ensure_line() {
  #> Append the line if the file lacks it
  #+ Append the line `$2` to `$1`, unless it is already there
  grep -qxF -- "$2" "$1" 2>/dev/null || printf '%s\n' "$2" >>"$1"
}

#> Print a file's modification time
fs::mtime() {
  #>> Get the modification time with GNU or BSD `stat`
  #-
  stat -c %Y "$1" 2>/dev/null || stat -f %m "$1"
}

#> Unpack an archive according to its extension
fs::extract() {
  #> Take the archive and an optional target directory
  local archive="$1" into="${2:-.}"
  #> Log an error and fail if the archive is unreadable
  #= Return failure if the archive is not readable
  [[ -r "${archive}" ]] || { pk::log error "cannot read archive ${archive}"; return 1; }
  #> Choose the unpacker by file extension
  #= May extract the archive into `${into}` and more
  case "${archive,,}" in
    *.tar.gz | *.tgz) tar -xzf "${archive}" -C "${into}" ;;
    *.tar.zst)
      #> Decompress and unpack the archive into the target
      zstd -dc "${archive}" | tar -xf - -C "${into}"
      ;;
    *.rpm)
      #> Unpack the RPM's files into the target
      rpm2cpio "${archive}" | (cd "${into}" && cpio -idm --quiet)
      ;;
    *)
      #> Log that the archive type is unsupported
      #= Call `pk::log`, which may print an error message
      pk::log error "unsupported archive type: ${archive##*.}"
      return 2
      ;;
  esac
}

#> Read a key from a section of an INI file
ini::get() {
  #>> Print the key's value within the given section
  awk -F' *= *' -v s="[$2]" -v k="$3" '/^\[/ { on = ($0 == s) } on && $1 == k { print $2; exit }' "$1"
}

#> Set a key in an environment file
#= Define `env::set`, which may edit `$file`; may delete `$file.bak`
env::set() {
  local file="$1" key="$2" value="$3"
  #> Update the key if present, otherwise append it
  #= Check if a line matches `^${key}=` in `${file}`; may delete files
  if grep -q "^${key}=" "${file}"; then
    #> Replace the key's value in the file
    sed -i.bak "s|^${key}=.*|${key}=${value}|" "${file}" && rm -f "${file}.bak"
  else
    #> Append the key and value to the file
    #= Append `${key}=${value}` to `${file}`
    echo "${key}=${value}" >>"${file}"
  fi
}

#> Add a directory to the front of `PATH` once
path::prepend() {
  #>> Prepend the directory unless `PATH` already has it
  #= Export `PATH` as `$1${PATH:+:${PATH}}` unless `$1` is on the `PATH`
  [[ ":${PATH}:" == *":$1:"* ]] || export PATH="$1${PATH:+:${PATH}}"
}

#> Check whether a command is available
sys::has() { type -P "$1" >/dev/null 2>&1; }

#> Run a command as root, using `sudo` if needed
sys::as_root() {
  #> Run directly as root, otherwise through `sudo`
  #= May run the arguments as a command and more
  if [[ "${EUID}" -eq 0 ]]; then
    "$@"
  else
    #> Run the command with `sudo`, keeping the environment
    #= Run the arguments as a command, as root, keeping the environment
    sudo -E -- "$@"
  fi
}

#>> Retry a command, doubling the delay each time
proc::retry() {
  #> Read the attempt limit and start with a one-second delay
  #= Set `max`, `delay` and `attempt`
  local max="${PK_RETRIES:-5}" delay=1 attempt=1
  #> Repeat the command until it succeeds or attempts run out
  #+ Wait until `"$@"` succeeds, or give up
  until "$@"; do
    #> Give up after the last attempt
    #= Return failure if `attempt++ >= max` is non-zero
    #-
    if (( attempt++ >= max )); then
      #> Log that the command failed on every attempt
      #= Call `pk::log`, which may print a message
      pk::log error "'$*' still failing after ${max} attempts, giving up"
      return 1
    fi
    #> Warn that a retry is coming
    #= Call `pk::log`, which may print `'$1' failed, trying again in ${delay}s`
    pk::log warn "'$1' failed, trying again in ${delay}s"
    #> Wait for the delay
    #= Wait for `${delay}` seconds
    sleep "${delay}"
    #> Double the delay
    delay=$((delay * 2))
  done
}

#> Take an exclusive lock, or fail after a timeout
#= Define `proc::lock` to write `$1.lock` and more
proc::lock() {
  #>> Open the lock file on a new file descriptor
  #= Open `${TMPDIR:-/tmp}/${1}.lock` for writing as the descriptor kept in `PK_LOCK_FD`
  #+ Open `${1}.lock` for writing as the descriptor kept in `PK_LOCK_FD`
  exec {PK_LOCK_FD}>"${TMPDIR:-/tmp}/${1}.lock"
  #> Wait for the lock, failing if it times out
  #= Return failure if `flock` fails
  flock -w "${2:-10}" "${PK_LOCK_FD}" || { pk::log error "another $1 is running"; return 1; }
}

#> Stop a process and all its descendants
#= Define `proc::kill_tree` to signal the process `$1`; may signal the process `$child`
proc::kill_tree() {
  #> Stop each child's process tree first
  #= Call `proc::kill_tree` for each `child`
  for child in $(pgrep -P "$1"); do
    #> Stop this child and its descendants
    #= Call `proc::kill_tree`
    proc::kill_tree "${child}"
  done
  #> Terminate the process, ignoring errors
  #= Send SIGTERM to process `$1`
  kill -TERM "$1" 2>/dev/null || :
}

#> Download a URL into the cache and verify its checksum
#= Define `net::cached`, which may create the directory `$PK_CACHE_HOME`, download `$1` and delete `$file`
net::cached() {
  #>> Name the cache file after a hash of the URL
  #= Set `file` to `${PK_CACHE_HOME}/$(printf '%s' "$1" | md5sum | cut -c1-16)`
  local file="${PK_CACHE_HOME}/$(printf '%s' "$1" | md5sum | cut -c1-16)"
  #> Create the cache directory, private to its owner
  install -d -m 0700 "${PK_CACHE_HOME}"
  #> Download the file with retries unless it exists
  #= Call `proc::retry curl` if `${file}` is missing
  [[ -f "${file}" ]] || proc::retry curl --fail --silent --show-error --location --output "${file}" "$1"
  #> Delete the file and fail if its checksum is wrong
  #+ Delete `${file}` unless it has the SHA-256 checksum `$2`
  #= May delete the file, then return failure
  if ! echo "$2  ${file}" | sha256sum --check --status; then
    rm -f -- "${file}"
    return 1
  fi
  #> Print the file's path
  #= Print `${file}`
  echo "${file}"
}

#> Print a horizontal line across the terminal
ui::rule() {
  #>> Fill the terminal's width with dashes
  printf '%*s\n' "${COLUMNS:-$(tput cols)}" '' | tr ' ' -
}

#> Remove colour codes from standard input
#= Define `ui::plain` to remove `\x1b\[[0-9;]*[a-zA-Z]`
ui::plain() {
  #>> Strip ANSI escape sequences
  #= Remove every match of a pattern
  #-
  sed $'s/\033\\[[0-9;]*[a-zA-Z]//g'
}

#> Run the cleanup commands in reverse order
pk::unwind() {
  #> Run each cleanup command, newest first
  #= Run `${PK_CLEANUPS[idx]}` as shell code in a loop
  for ((idx = ${#PK_CLEANUPS[@]} - 1; idx >= 0; idx--)); do
    #> Run the cleanup command, warning if it fails
    eval "${PK_CLEANUPS[idx]}" || pk::log warn "cleanup step ${idx} failed"
  done
}
#> Run `pk::unwind` on exit or interruption
#= When the shell exits or on SIGINT or SIGTERM, call `pk::unwind`, which may run `${PK_CLEANUPS[idx]}`
trap pk::unwind EXIT INT TERM
#> Make the logging and retry functions available to child shells
export -f pk::log proc::retry
#>> Refuse to run when executed rather than sourced
#= Exit with an error if the script is run directly
#+ Exit with an error if the script is run directly
if [[ "${BASH_SOURCE[0]}" == "$0" ]]; then
  #> Explain that the file must be sourced
  #= Print `This file is a library: source it from your…`
  echo "This file is a library: source it from your script instead of running it." >&2
  exit 64
fi
