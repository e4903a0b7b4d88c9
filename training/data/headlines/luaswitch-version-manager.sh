#!/usr/bin/env bash
#> Trace commands when debugging is on
#= Trace commands if `$LSW_DEBUG` is set
[ -n "$LSW_DEBUG" ] && set -x
#> Enable extended globs and let unmatched globs vanish
shopt -s extglob nullglob
#> Default the root directory to `~/.luaswitch`
#= Set `LSW_ROOT` to `$HOME/.luaswitch` if it is unset or empty
#+ Set `LSW_ROOT` to `$HOME/.luaswitch` if it is unset or empty
: "${LSW_ROOT:=$HOME/.luaswitch}"
#> Set the directory that holds installed versions
#= Set `LSW_VERSIONS_DIR` to `${LSW_ROOT%/}/versions`
LSW_VERSIONS_DIR="${LSW_ROOT%/}/versions"
#> Choose the download cache directory
#= Take `LSW_CACHE` from `$LSW_CACHE_PATH` or a default
LSW_CACHE="${LSW_CACHE_PATH:-${XDG_CACHE_HOME:-$HOME/.cache}/luaswitch}"
#> Download sources from lua.org unless a mirror is set
#= Set `LSW_SOURCE_URL` to `$LSW_MIRROR_URL`, or `https://www.lua.org/ftp` if that is empty
LSW_SOURCE_URL="${LSW_MIRROR_URL:-https://www.lua.org/ftp}"

#> Print a message to stderr
#= Define `lsw_err` to print its arguments as a message to standard error
lsw_err() {
  >&2 printf 'luaswitch: %s\n' "$*"
}

#>> Search upwards for a file and print its path
lsw_find_up() {
  #> Start from the current directory
  #= Set `dir` to the current directory
  local dir="$PWD"
  #> Climb until the file is found or the path runs out
  #= Loop while `$dir` is set and `$dir/$1` is missing
  while [ -n "$dir" ] && [ ! -f "$dir/$1" ]; do
    #>> Move up to the parent directory
    #= Set `dir` to the path in `$dir` without its last component
    #-
    dir="${dir%/*}"
  done
  #> Print the file's path if it exists
  #= Print `$dir/$1` if it exists
  [ -f "$dir/$1" ] && echo "$dir/$1"
}

#>> Pick the version from environment, project file or default
lsw_current() {
  local file
  #> Use the version from the environment when set
  #= Print `$LSW_VERSION` if it is set
  #-
  if [ -n "${LSW_VERSION-}" ]; then
    echo "$LSW_VERSION"
    return
  fi
  #> Find the nearest `.lua-version`, else the default alias
  #= Get `file` from `lsw_find_up`, or else set `file` to `$LSW_ROOT/alias/default`
  file="$(lsw_find_up .lua-version)" || file="$LSW_ROOT/alias/default"
  #> Fall back to `system` if the file is unreadable
  #= If the file is not readable, print `system`, then return
  [ -r "$file" ] || { echo system; return; }
  #>> Print the first entry, ignoring comments and whitespace
  #= Rework and filter `$file`
  #-
  sed -e 's/#.*//' -e 's/[[:space:]]//g' -e '/^$/d' "$file" | head -n 1
}

#> List the installed versions in order
lsw_installed() {
  #-
  find "$LSW_VERSIONS_DIR" -mindepth 1 -maxdepth 1 -type d -exec basename {} \; | sort -V
}

#> List the versions available for download
lsw_remote() {
  #> Set the path of the cached index
  #= Set `index` to `$LSW_CACHE/index.html`
  local index="$LSW_CACHE/index.html"
  #>> Refresh the index if missing or over an hour old
  #= May download `$LSW_SOURCE_URL/` to `$index`
  #-
  if [ -z "$(find "$index" -mmin -60 2>/dev/null)" ]; then
    #> Create the cache directory
    #= Create directory `$LSW_CACHE`
    mkdir -p "$LSW_CACHE"
    #> Download the release index, failing with status 3
    #= Download `$LSW_SOURCE_URL/` to `$index`
    curl -fsSL --compressed "$LSW_SOURCE_URL/" -o "$index" || return 3
  fi
  #>> Extract the unique version numbers from the index
  #= Filter and rework `$index`
  #-
  grep -oE 'lua-[0-9]+(\.[0-9]+){1,2}\.tar\.gz' "$index" | sed 's/^lua-//; s/\.tar\.gz$//' | sort -uV
}

#> Turn an alias or prefix into a full version
lsw_resolve() {
  local wanted="$1" seen=" "
  #>> Follow aliases until a version is reached, detecting loops
  #= Loop while `$LSW_ROOT/alias/$wanted` exists
  while [ -f "$LSW_ROOT/alias/$wanted" ]; do
    #> Fail if this alias was already visited
    #= Return failure if `$seen` contains `" $wanted "`
    case "$seen" in *" $wanted "*) lsw_err "alias loop at '$wanted'"; return 8 ;; esac
    #> Remember the alias as seen
    #= Append `$wanted` to `seen`
    seen+="$wanted "
    #> Read what the alias points to
    wanted="$(<"$LSW_ROOT/alias/$wanted")"
  done
  case "$wanted" in
    latest)
      #> Print the last remote version
      #= Filter the output of `lsw_remote`
      lsw_remote | tail -n 1
      ;;
    [0-9].[0-9])
      #>> Print the last patch release of the wanted series
      #= Call `lsw_remote` and filter its output
      lsw_remote | grep "^${wanted//./\\.}\." | tail -n 1
      ;;
    *) echo "$wanted" ;;
  esac
}

#>> Print `PATH` without luaswitch's version directories
lsw_strip_path() {
  #-
  printf %s "$PATH" | awk -v RS=: -v root="$LSW_VERSIONS_DIR" 'index($0, root) != 1' | paste -sd: -
}

#> Download, build and install a Lua version
lsw_install() {
  local version prefix tarball build_dir log jobs platform
  #> Resolve the requested version, defaulting to the current one
  #= Get the version from `lsw_resolve`
  version="$(lsw_resolve "${1:-$(lsw_current)}")"
  #> Fail if no version matches
  #= Return failure if `$version` is empty
  #-
  if [ -z "$version" ]; then
    #> Report the unknown version and suggest `ls-remote`
    #= Print `version '$1' not found…`
    lsw_err "version '$1' not found - try 'luaswitch ls-remote' to browse versions"
    return 3
  fi
  #> Set the version's install prefix
  #= Set `prefix` to `$LSW_VERSIONS_DIR/$version`
  prefix="$LSW_VERSIONS_DIR/$version"
  #> Ask before reinstalling an existing version, unless forced
  #= Check if `$prefix/bin` exists and `$FORCE` is empty
  #-
  if [ -d "$prefix/bin" ] && [ -z "$FORCE" ]; then
    #> Ask whether to reinstall
    #= Ask for confirmation and read a line into `reply`
    read -rp "$prefix already exists. Continue with installation? (y/N) " reply
    #> Give up unless the answer is yes
    #= Return failure unless the reply starts with `y` or `Y`
    [[ "$reply" == [yY]* ]] || return 1
  fi
  tarball="$LSW_CACHE/lua-$version.tar.gz"
  #> Download the source tarball unless it is cached
  #= Check if the tarball is missing or empty
  if [ ! -s "$tarball" ]; then
    #> Download the source to a partial file, resuming if possible
    #= Download `lua-$version.tar.gz` to `$tarball.part`, or else return
    curl -fL -C - --progress-bar "$LSW_SOURCE_URL/lua-$version.tar.gz" -o "$tarball.part" || return
    #> Give the finished download its final name
    #= Move `$tarball.part` to `$tarball`
    mv "$tarball.part" "$tarball"
  fi
  #> Create a temporary build directory
  build_dir="$(mktemp -d "${TMPDIR:-/tmp}/luaswitch-build.$version.XXXXXX")"
  #> Name a build log with the time and process ID
  #= Set the log to `${TMPDIR:-/tmp}/luaswitch.$(date +%Y%m%d%H%M%S).$$.log`
  log="${TMPDIR:-/tmp}/luaswitch.$(date +%Y%m%d%H%M%S).$$.log"
  #> Count the CPUs, falling back to two
  #= Get `jobs` with `getconf` and `sysctl`
  jobs="$(getconf _NPROCESSORS_ONLN 2>/dev/null || sysctl -n hw.ncpu 2>/dev/null || echo 2)"
  #> Choose the platform name for this system
  #= Set the platform, depending on `$OSTYPE`
  #-
  case "$OSTYPE" in
    darwin*) platform=macosx ;;
    linux*) platform=linux ;;
    *) platform=posix ;;
  esac
  #> Extract the source into the build directory
  #= Extract the archive `$tarball` into `$build_dir`
  tar xzf "$tarball" --strip-components 1 -C "$build_dir"
  #> Apply the patches for this release series
  for patch_file in "$LSW_ROOT/patches/${version%.*}"/*.patch; do
    #> Apply the patch to the build directory, logging output
    patch -d "$build_dir" -p1 --forward < "$patch_file" >> "$log" 2>&1
  done
  #>> Point `LUA_ROOT` in `luaconf.h` at the install prefix
  #= Replace a match of a pattern with `\1"$prefix/"` (`\1` being what that group matched) in `luaconf.h`, keeping a backup with the suffix `.orig`
  sed -i.orig "s|^\(#define LUA_ROOT[[:space:]]*\).*|\1\"$prefix/\"|" "$build_dir/src/luaconf.h"
  #> Say which version is being compiled and where it logs
  #= Print `Compiling Lua $version with $jobs jobs…`
  echo "Compiling Lua $version with $jobs jobs (log: $log)..."
  #> Build and install, deleting the prefix on failure
  #= Run `make` with `$platform` and 2 more in `$build_dir`, with up to `$jobs` jobs at once, appending the output and errors to `$log`, and check if that fails; may delete files
  if ! make -C "$build_dir" -j"$jobs" "$platform" install INSTALL_TOP="$prefix" >> "$log" 2>&1; then
    #> Report the failed build and where to inspect it
    #= Print `BUILD FAILED. Inspect or clean up the working tree…`
    lsw_err "BUILD FAILED. Inspect or clean up the working tree at $build_dir"
    #> Show the last 15 lines of the log
    #= Print the last 15 lines of `$log`
    tail -n 15 "$log" >&2
    #> Delete the install prefix
    #= Delete `$prefix`
    rm -rf "$prefix"
    return 1
  fi
  #> Delete the build directory and log
  #= Delete the build directory and the log
  rm -rf "$build_dir" "$log"
  #> Install the default rocks, if any are listed
  #= Check if `$LSW_ROOT/default-rocks` exists
  if [ -f "$LSW_ROOT/default-rocks" ]; then
    #> Install each listed rock, skipping comments and blank lines
    grep -vE '^\s*(#|$)' "$LSW_ROOT/default-rocks" | xargs -n1 luarocks --lua-dir="$prefix" --tree="$prefix" install
  fi
  #> Make this version the default if there is none
  #= Call `lsw_alias default` if `$LSW_ROOT/alias/default` is missing
  [ -e "$LSW_ROOT/alias/default" ] || lsw_alias default "$version"
  #> Run the post-install hooks
  for hook in "$LSW_ROOT"/hooks/after-install/*.bash; do . "$hook"; done
  #> Rebuild the shims
  lsw_rehash
}

#> Save an alias for a version
lsw_alias() {
  #> Reject alias names containing a slash
  #= Return failure if the first argument contains a slash
  [[ "$1" != */* ]] || { lsw_err "aliases in subdirectories are not supported"; return 1; }
  #> Write the version to the alias file
  #= Write `$2` to `$LSW_ROOT/alias/$1`
  mkdir -p "$LSW_ROOT/alias" && printf '%s\n' "$2" > "$LSW_ROOT/alias/$1"
}

#>> Recreate the shims for every installed executable
lsw_rehash() {
  local shims="$LSW_ROOT/shims" lock="$LSW_ROOT/.rehash-lock"
  #>> Take the lock, or fail if it already exists
  ( set -o noclobber; : > "$lock" ) 2>/dev/null || { lsw_err "cannot rehash: $lock exists"; return 1; }
  #> Delete the existing shims
  rm -f "${shims:?}"/*
  #> Write a shim for each version's executables
  for exe in "$LSW_VERSIONS_DIR"/*/bin/*; do
    #> Get the executable's name
    #= Set `name` to the last component of the path in `$exe`
    #+ Set `name` to the last component of the path in `$exe`
    name="${exe##*/}"
    #> Write a shim that runs the command through luaswitch
    printf '#!/bin/sh\nexec "%s/bin/luaswitch" exec %s "$@"\n' "$LSW_ROOT" "$name" > "$shims/$name"
    #> Make the shim executable
    chmod +x "$shims/$name"
  done
  #> Release the lock
  #= Delete `$lock`
  rm -f "$lock"
  #> Clear the shell's cached command locations
  #= Forget all remembered program paths
  hash -r 2>/dev/null
}

#> Activate a version in this shell
lsw_use() {
  #> Locate the requested version's directory
  #= Set `home` to `$LSW_VERSIONS_DIR/$(lsw_resolve "$1")`
  local home="$LSW_VERSIONS_DIR/$(lsw_resolve "$1")"
  #> Fail if that version is not installed
  #= Return failure unless `$home/bin/lua` is executable
  [ -x "$home/bin/lua" ] || { lsw_err "version '$1' is not yet installed"; return 3; }
  #> Put this version first on `PATH`
  #= Export `PATH` as `$home/bin:$(lsw_strip_path)`
  export PATH="$home/bin:$(lsw_strip_path)"
  #>> Get the major and minor version from the interpreter
  #= Get `abi` by running `$home/bin/lua`
  abi="$("$home/bin/lua" -e 'io.write(_VERSION:match("%d+%.%d+"))')"
  #> Point Lua's module search path at this version
  #= Form `LUA_PATH` from `$home` and `$abi`
  export LUA_PATH="$home/share/lua/$abi/?.lua;$home/share/lua/$abi/?/init.lua;;"
  #> Add this version's man pages to `MANPATH`
  #= Export `MANPATH` as `$home/man${MANPATH:+:$MANPATH}`
  export MANPATH="$home/man${MANPATH:+:$MANPATH}"
  #> Show the version now in use
  #= Print `Now using $(lua -v 2>&1 | cut -d' ' -f1,2)`
  echo "Now using $(lua -v 2>&1 | cut -d' ' -f1,2)"
}

#> Delete an installed version and its aliases
lsw_uninstall() {
  #> Refuse to remove the active version
  #= Return failure if the first argument is the output of `lsw_current`
  #-
  if [ "$1" = "$(lsw_current)" ]; then
    lsw_err "cannot uninstall the currently active version, $1"
    return 1
  fi
  #> Delete the version's directory
  #= Delete `${LSW_VERSIONS_DIR:?}/${1:?version required}`
  rm -rf "${LSW_VERSIONS_DIR:?}/${1:?version required}"
  #>> Delete the aliases that point to this version
  grep -lxF "$1" "$LSW_ROOT"/alias/* 2>/dev/null | xargs rm -f
}

#> Check the setup and report problems
lsw_doctor() {
  #> Start with no problems
  local problems=0
  #> Complain if the shims are not on `PATH`
  #+ Increase `problems` by 1 unless `$LSW_ROOT/shims` is on the `PATH`
  if [[ ":$PATH:" != *":$LSW_ROOT/shims:"* ]]; then
    #> Say that the shims directory is missing from `PATH`
    #= Print `$LSW_ROOT/shims is not in PATH; add…`
    lsw_err "$LSW_ROOT/shims is not in PATH; add it in your shell's startup file"
    #> Count the problem
    ((++problems))
  fi
  #>> Check for readline headers by preprocessing an include
  #-
  if ! echo '#include <readline/readline.h>' | "${CC:-cc}" -E - >/dev/null 2>&1; then
    #> Suggest installing the readline headers
    #= Print `readline headers not found…`
    lsw_err "readline headers not found; install libreadline-dev or readline-devel"
    ((++problems))
  fi
  #> Count the `lua` executables on the path
  #= Count certain lines from `type` into `copies`
  copies="$(type -ap lua | sort -u | wc -l)"
  #> Print how many there are
  printf 'Found %d lua executable(s) in PATH\n' "$copies"
  #> Warn if the root directory belongs to someone else
  #= Print a message unless `$LSW_ROOT` is owned by the current user
  [ -O "$LSW_ROOT" ] || lsw_err "$LSW_ROOT is not owned by $(id -un)"
  #> Return the number of problems
  #= Return with status `$problems`
  return "$problems"
}

#> Reinstall one version's rocks under another
#= Define `lsw_migrate` to check that `$src` exists and `$dst` exists
lsw_migrate() {
  #> Locate the source and destination versions
  #= Set `src` and `dst`
  local src="$LSW_VERSIONS_DIR/$1" dst="$LSW_VERSIONS_DIR/$2"
  #> Require both versions to be installed
  #= Return failure unless `$src` exists and `$dst` exists
  [ -d "$src" ] && [ -d "$dst" ] || { lsw_err "both versions must be installed"; return 3; }
  #> Install each of the source's rocks in the destination
  #= Run `luarocks` for each line
  #-
  luarocks --tree="$src" list --porcelain | cut -f1 | uniq | while read -r rock; do
    #> Show which rock is being reinstalled
    #= Print `Reinstalling $rock for Lua $2...`
    echo "Reinstalling $rock for Lua $2..."
    #> Install the rock, reporting a failure
    #= Run `luarocks` with `--lua-dir="$dst" --tree="$dst" install "$rock"`
    luarocks --lua-dir="$dst" --tree="$dst" install "$rock" >/dev/null || lsw_err "$rock did not build"
  done
}

#> Complete subcommands and installed versions
_lsw_complete() {
  #> Get the word being completed
  #= Set `word` to item `COMP_CWORD` of `COMP_WORDS`
  local word="${COMP_WORDS[COMP_CWORD]}"
  #-
  if [ "$COMP_CWORD" -eq 1 ]; then
    #> Offer the matching subcommands
    #-
    COMPREPLY=($(compgen -W "install uninstall use ls ls-remote local exec" -- "$word"))
  else
    #> Offer the matching installed versions
    COMPREPLY=($(compgen -W "$(lsw_installed)" -- "$word"))
  fi
}
#> Register tab completion for `luaswitch`
complete -F _lsw_complete luaswitch
#>> Switch to the project's version at each prompt, if enabled
#= Set `PROMPT_COMMAND` if `$LSW_AUTO` is set
[ -n "$LSW_AUTO" ] && PROMPT_COMMAND="lsw_use \"\$(lsw_current)\" >/dev/null${PROMPT_COMMAND:+; $PROMPT_COMMAND}"

#> Take the subcommand, defaulting to `help`
#= Take the command from the first argument, if given
command="${1:-help}"
#> Drop the subcommand from the arguments
#= Drop the first argument
shift || true
#> Run the requested subcommand
#= May delete files and more, depending on the command
case "$command" in
  install | i) lsw_install "$@" ;;
  uninstall) lsw_uninstall "$@" && lsw_rehash ;;
  use) lsw_use "$@" ;;
  ls)
    #> List installed versions, starring the current one
    lsw_installed | awk -v cur="$(lsw_current)" '{ print ($0 == cur ? "* " : "  ") $0 }'
    ;;
  ls-remote)
    #> Show the remote versions in columns
    lsw_remote | column -c "${COLUMNS:-80}"
    ;;
  local)
    #> Pin the resolved version in `.lua-version`
    #= Call `lsw_resolve` (to print text based on the output of `lsw_remote`), saving to `.lua-version`
    lsw_resolve "$1" > .lua-version
    ;;
  exec)
    #> Run the command from the current version's bin directory
    exec "$LSW_VERSIONS_DIR/$(lsw_resolve "$(lsw_current)")/bin/$1" "${@:2}"
    ;;
  self-update)
    #> Fetch the latest luaswitch tags
    git -C "$LSW_ROOT" fetch --quiet --tags --prune origin
    #> Find the highest version tag
    #= Pick `newest` from the tags matching `'v*'`
    newest="$(git -C "$LSW_ROOT" tag --list 'v*' --sort=-version:refname | head -n 1)"
    #> Check out the newest tag
    #= Check out `$newest`, in `$LSW_ROOT`
    git -C "$LSW_ROOT" -c advice.detachedHead=false checkout --quiet "$newest"
    ;;
  cache-clear)
    #> Show how much space the cache takes
    #= Print a progress message
    #-
    echo "Freeing $(du -sh "$LSW_CACHE" | cut -f1) of downloaded sources"
    #> Delete the download cache
    #= Delete `$LSW_CACHE`
    rm -rf "$LSW_CACHE"
    ;;
  *)
    #> Print the usage summary
    #= Print the usage
    echo "Usage: luaswitch <install|uninstall|use|ls|ls-remote|local|exec|self-update> [version]"
    ;;
esac
