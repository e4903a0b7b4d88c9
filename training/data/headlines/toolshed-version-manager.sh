#!/usr/bin/env bash
#> Stop at the first error
set -e
#> Trace commands when debugging is on
#= Trace commands if `$SHED_DEBUG` is set
[ -n "$SHED_DEBUG" ] && set -x
#> Let unmatched globs expand to nothing
shopt -s nullglob

#> Default the root to `toolshed` in the user's data directory
#= Give `SHED_ROOT` a default
export SHED_ROOT="${SHED_ROOT:-${XDG_DATA_HOME:-$HOME/.local/share}/toolshed}"
#> Set the plugins directory
#= Set `plugins_path` to `${SHED_ROOT}/plugins`
plugins_path="${SHED_ROOT}/plugins"
#> Set the shims directory
#= Set `shims_path` to `${SHED_ROOT}/shims`
shims_path="${SHED_ROOT}/shims"
#> Choose where downloads are cached
#= Take the download cache from `$SHED_CACHE_PATH` or a default
download_cache="${SHED_CACHE_PATH:-${XDG_CACHE_HOME:-$HOME/.cache}/toolshed/downloads}"
#> Set the plugin index URL unless overridden
#= Take the index URL from `$SHED_INDEX_URL` or a default
index_url="${SHED_INDEX_URL:-https://git.example.com/toolshed/plugin-index.git}"

#> Print the message or standard input as an error and exit
shed::abort() {
  {
    if [ "$#" -eq 0 ]; then cat -; else echo "shed: $*"; fi
  } >&2
  exit 1
}

#> Stop unless the named plugin is installed
#= Define `shed::require_plugin` to check that `${plugins_path}/$1` exists
shed::require_plugin() {
  #> Require a plugin name
  #= Exit with an error if the first argument is empty
  [ -n "$1" ] || shed::abort "no plugin name given"
  #> Abort if the plugin's directory is missing
  #= Exit with `no such plugin '$1'…` unless `${plugins_path}/$1` exists
  if [ ! -d "${plugins_path}/$1" ]; then
    #> Abort with a hint to add the plugin
    #= Exit with `no such plugin '$1'…`
    shed::abort "no such plugin '$1' (try \`shed plugin-add $1')"
  fi
}

#>> Run a plugin's callback, if it has one
shed::callback() {
  #> Build the path of the callback script
  #= Set `script` to `${plugins_path}/$1/bin/$2`
  local script="${plugins_path}/$1/bin/$2"
  #> Drop the plugin and callback names
  shift 2
  #> Succeed quietly if the callback is not executable
  #= Return successfully unless `$script` is executable
  [ -x "$script" ] || return 0
  #> Run the callback with the plugin path set
  #= Run the command in `$script` with `$@`
  SHED_PLUGIN_PATH="${script%/bin/*}" "$script" "$@"
}

#> Print the platform as OS and architecture
shed::platform() {
  local os cpu
  #> Get the OS name in lower case
  #+ Set `os` to the kernel's name in lower case, such as `linux` or `darwin`
  os="$(uname -s | tr '[:upper:]' '[:lower:]')"
  #> Normalize the CPU architecture name
  #= Set `cpu`, depending on the machine architecture
  #-
  case "$(uname -m)" in
  x86_64 | amd64) cpu=x64 ;;
  aarch64 | arm64) cpu=arm64 ;;
  *) shed::abort "unsupported processor: $(uname -m)" ;;
  esac
  #>> Mark systems that use musl
  #= Append `-musl` to `os` if `ldd` shows `musl`
  ldd --version 2>&1 | grep -qi musl && os="${os}-musl"
  echo "${os}-${cpu}"
}

#> Download a URL with `curl` or `wget`
shed::fetch() {
  if type curl &>/dev/null; then
    #> Download with `curl`, retrying three times
    #= Download `$1` to `$2`
    curl -qfL --retry 3 --progress-bar ${SHED_CURL_OPTS} -o "$2" "$1"
  elif type wget &>/dev/null; then
    #> Download with `wget`
    wget -nv --tries=3 ${SHED_WGET_OPTS} -O "$2" "$1"
  else
    #> Abort for lack of a download tool
    #= Exit with `please install curl or wget and try again`
    shed::abort "please install curl or wget and try again"
  fi
}

#>> Search upward for the nearest `.shed-versions` file
shed::version_file() {
  #> Start in the current directory unless overridden
  #= Set `dir` to `$SHED_DIR`, or `$PWD` if that is empty
  local dir="${SHED_DIR:-$PWD}"
  #-
  while [ -n "$dir" ]; do
    #> Print the version file and return if it is here
    #= Print `$dir/.shed-versions` if it exists
    [ -f "$dir/.shed-versions" ] && { echo "$dir/.shed-versions"; return; }
    #> Go up one directory
    #+ Set `dir` to the path in `$dir` without its last component
    dir="${dir%/*}"
  done
  #> Fall back to the global versions file
  echo "${SHED_ROOT}/global-versions"
}

#> Print the selected version of a tool
shed::current() {
  #>> Derive the name of the tool's override variable
  #= Set `override` to `SHED_$(echo "$1" | tr 'a-z-' 'A-Z_')_VERSION`
  local override="SHED_$(echo "$1" | tr 'a-z-' 'A-Z_')_VERSION"
  #> Prefer the override, otherwise read the version file
  #= May print the variable whose name is in `$override` and more
  if [ -n "${!override}" ]; then
    #> Print the override's value
    #+ Print the variable whose name is in `$override`
    echo "${!override}"
  else
    #> Look up the tool in the version file
    awk -v tool="$1" '$1 == tool { print $2; exit }' "$(shed::version_file)"
  fi
}

#> Install a plugin from a URL or the index
#= Define `cmd_plugin_add` to clone `$url` and more
cmd_plugin_add() {
  #> Take the plugin's name and URL
  local name="$1" url="$2"
  #>> Allow only lowercase letters, digits, dashes and underscores
  #= Exit with an error, depending on `$name`
  [[ "$name" =~ ^[a-z0-9][a-z0-9_-]*$ ]] || shed::abort "'$name' is not a valid plugin name"
  #> Look up the URL in the index if none was given
  #= May clone the index URL if no URL is set
  #-
  if [ -z "$url" ]; then
    #> Clone the plugin index if it is missing
    #= Clone `$index_url` if `${SHED_ROOT}/index` has no `.git` directory
    [ -d "${SHED_ROOT}/index/.git" ] || git clone -q --depth 1 "$index_url" "${SHED_ROOT}/index"
    #> Read the plugin's repository from its index entry
    #= Get the URL from `${SHED_ROOT}/index/plugins/${name}`
    #-
    url="$(sed -n 's/^repository *= *//p' "${SHED_ROOT}/index/plugins/${name}")"
  fi
  #> Clone the plugin into the plugins directory
  #= Clone the repository `$url` into `${plugins_path}/${name}`
  git -c advice.detachedHead=false clone --quiet -- "$url" "${plugins_path}/${name}"
  #> Run the plugin's `post-add` callback
  shed::callback "$name" post-add
}

#> Update every plugin that is a Git checkout
cmd_plugin_update() {
  for repo in "$plugins_path"/*/; do
    #> Skip plugins that are not Git checkouts
    #= Skip this round unless `${repo}.git` exists
    [ -d "${repo}.git" ] || continue
    #> Skip plugins with local changes
    #-
    if [ -n "$(git -C "$repo" status --porcelain --untracked-files=no)" ]; then
      #> Warn that the plugin has local changes
      #= Print `$(basename "$repo") has local changes, not updating`
      printf '\e[33m%s has local changes, not updating\e[0m\n' "$(basename "$repo")" >&2
      continue
    fi
    #> Note the commit before updating
    #= Get the hash of the current commit, in `$repo`
    before="$(git -C "$repo" rev-parse HEAD)"
    #> Fast-forward the plugin
    git -C "$repo" pull --quiet --no-rebase --ff-only
    #> List the new commits, indented
    #= Rework the output of `git`
    #-
    git -C "$repo" --no-pager log --oneline "${before}..HEAD" | sed 's/^/    /'
  done
}

#> Delete a plugin along with its installed versions
#= Define `cmd_plugin_remove` to ask "Remove $1 and all of its installed versions? [y/N]" and delete `${plugins_path:?}/$1` and `${SHED_ROOT:?}/installs/$1`
cmd_plugin_remove() {
  shed::require_plugin "$1"
  #> Ask before removing the plugin
  #+ Ask for confirmation and wait for one key, which goes into `REPLY`
  read -r -n 1 -p "Remove $1 and all of its installed versions? [y/N] "
  #> Return unless the user agrees
  #= Return failure if `$REPLY` is neither `y` nor `Y`
  [[ $REPLY == [yY] ]] || return 1
  #> Delete the plugin and its installs
  #= Delete `${plugins_path:?}/$1` and `${SHED_ROOT:?}/installs/$1`
  rm -rf "${plugins_path:?}/$1" "${SHED_ROOT:?}/installs/$1"
  #> Rebuild the shims
  cmd_rehash
}

#> Download and install a version of a tool
#= Define `cmd_install`, which may write `$archive`, `$SHED_ROOT/installs/$tool/$version` and more; may delete `$archive`
cmd_install() {
  local tool="$1" version="${2:-latest}"
  #> Make sure the tool's plugin is installed
  shed::require_plugin "$tool"
  #> Resolve `latest` to a real version
  #= Pick `version` from `shed::callback` if `$version` is `latest`
  if [ "$version" = latest ]; then
    #>> Pick the highest version that is not a prerelease
    #= Pick the version from `shed::callback`
    version="$(shed::callback "$tool" list-all | tr ' ' '\n' | grep -viE '(alpha|beta|rc|dev|nightly)' | sort -V | tail -1)"
  fi
  #> Strip a leading `v` from the version
  #= Set `version` to `$version` without the prefix `v`
  version="${version#v}"
  #> Set the install prefix for this version
  #= Set `prefix` to `${SHED_ROOT}/installs/${tool}/${version}`
  local prefix="${SHED_ROOT}/installs/${tool}/${version}"
  #> Skip an installed version unless forced
  #= Return if `${prefix}/bin` exists and `$SHED_FORCE` is empty
  #-
  if [ -d "${prefix}/bin" ] && [ -z "$SHED_FORCE" ]; then
    #> Say that the version is already installed
    #= Print `${tool} ${version} is already installed…`
    echo "${tool} ${version} is already installed in ${prefix/#$HOME/\~}"
    return 0
  fi
  #> Ask the plugin for the download URL
  #= Get the archive URL from `shed::callback`
  archive_url="$(shed::callback "$tool" download-url "$version" "$(shed::platform)")"
  #> Name the cached archive after the URL's file name
  #= Set `archive` to `${download_cache}/${archive_url##*/}`
  #-
  archive="${download_cache}/${archive_url##*/}"
  #> Create the cache directory and the prefix
  mkdir -p "$download_cache" "$prefix"
  #> Download the archive unless it is cached
  #= Call `shed::fetch` and more if `$archive` is missing or empty
  if [ ! -s "$archive" ]; then
    #> Announce the download
    #= Print `Downloading ${tool} ${version} from ${archive_url}...`
    echo "Downloading ${tool} ${version} from ${archive_url}..." >&2
    #>> Download to a partial file, renaming it when complete
    #= Call `shed::fetch` and move `${archive}.part` to `$archive`
    shed::fetch "$archive_url" "${archive}.part" && mv "${archive}.part" "$archive"
  fi
  #> Get the expected checksum from the plugin
  #= Get `expected` from `shed::callback`
  expected="$(shed::callback "$tool" checksum "$version" "${archive##*/}")"
  #> Compute the archive's SHA-256 checksum
  #= Set `computed` to the SHA-256 checksum of the archive
  #+ Set `computed` to the SHA-256 checksum of `$archive`
  computed="$(shasum -a 256 "$archive" | cut -d ' ' -f 1)"
  #> Delete the archive and abort on a checksum mismatch
  #-
  #= May delete the archive, then exit with an error
  if [ -n "$expected" ] && [ "$expected" != "$computed" ]; then
    #> Delete the bad archive
    #= Delete the archive
    rm -f "$archive"
    #> Abort, showing both checksums
    #= Exit with an error
    shed::abort <<MSG
checksum mismatch for ${archive##*/}
  expected ${expected}
  got      ${computed}
MSG
  fi
  #> Unpack the download according to its type
  #= May extract `$archive` into `$prefix` and more, depending on `$archive`
  case "$archive" in
  *.tar.gz | *.tgz | *.tar.xz)
    #> Extract into the prefix without the top directory
    #= Extract the archive into `$prefix`
    tar -xf "$archive" -C "$prefix" --strip-components=1 --no-same-owner
    ;;
  *.zip)
    #> Unzip the archive into the prefix
    #= Extract the archive into `$prefix`
    unzip -qo "$archive" -d "$prefix"
    ;;
  *)
    #> Install the download as the tool's executable
    #= Install `$archive` to `${prefix}/bin/${tool}` with mode 0755
    install -D -m 0755 "$archive" "${prefix}/bin/${tool}"
    ;;
  esac
  #> Run the `post-install` callback, logging its output
  shed::callback "$tool" post-install "$prefix" 2>&1 | tee -a "${TMPDIR:-/tmp}/shed-${tool}.$$.log"
  cmd_rehash
  #> Confirm the installation
  echo "Installed ${tool} ${version} to ${prefix}"
}

#>> Recreate the shims for all installed executables
cmd_rehash() {
  mkdir -p "$shims_path"
  #>> Take the rehash lock, aborting if it is held
  #= Empty `.lock`, creating it if needed, failing if the file exists, as `noclobber` is on
  (set -o noclobber; : >"${shims_path}/.lock") 2>/dev/null || shed::abort "another rehash is in progress"
  #> Remove the lock on exit
  trap 'rm -f "${shims_path}/.lock"' EXIT
  #> Delete the existing shims
  rm -f "$shims_path"/*
  #> Write a shim for each installed executable
  for exe in "$SHED_ROOT"/installs/*/*/bin/*; do
    #> Take the part of the path below `installs`
    #= Set `rel` to `$exe` without the prefix `"$SHED_ROOT"/installs/`
    rel="${exe#"$SHED_ROOT"/installs/}"
    #>> Write a wrapper that calls `shed exec`
    printf '#!/bin/sh\nexec shed exec %q %q "$@"\n' "${rel%%/*}" "${exe##*/}" >"${shims_path}/${exe##*/}"
    #> Make the shim executable
    chmod +x "${shims_path}/${exe##*/}"
  done
}

#> Pin a tool's version in the current directory
#-
cmd_use() {
  #> Make sure the versions file exists
  touch .shed-versions
  #> Delete the tool's old entry, leaving no backup
  sed -i.bak "/^$1[[:space:]]/d" .shed-versions && rm .shed-versions.bak
  #> Add the tool and version to the file
  #= Append to `.shed-versions`
  printf '%s %s\n' "$1" "$2" >>.shed-versions
}

#> Run a program from the tool's selected version
cmd_exec() {
  #> Get the tool's selected version
  #= Get `selected` from `shed::current`
  selected="$(shed::current "$1")"
  #> Stop if no version is selected
  #= Exit with an error if `$selected` is empty
  [ -n "$selected" ] || shed::abort "no version of $1 is set; run \`shed use $1 VERSION'"
  #>> Remove the shims directory from the path
  PATH="$(tr ':' '\n' <<<"$PATH" | grep -vxF "$shims_path" | paste -sd: -)"
  #> Put the selected version first on the path
  #= Add `${SHED_ROOT}/installs/$1/${selected}/bin` to the front of the exported variable `PATH`
  export PATH="${SHED_ROOT}/installs/$1/${selected}/bin:${PATH}"
  #> Apply the environment that the plugin prints
  eval "$(shed::callback "$1" exec-env "$selected")"
  #> Replace this process with the program
  exec "${@:2}"
}

#> Print the shell setup code
#-
cmd_init() {
  #> Detect the parent shell unless one is named
  #= Take `shell` from the first argument, if given
  #-
  shell="${1:-$(ps -p "$PPID" -o comm= | sed 's/^-//')}"
  #-
  if [ "${shell##*/}" = fish ]; then
    #> Print the fish command that adds the shims
    echo "fish_add_path --prepend '${shims_path}'"
  else
    #> Print an export that adds the shims to the path
    echo 'export PATH="'"${shims_path}"':${PATH}"'
  fi
}

#> List the built-in and external commands
cmd_commands() {
  {
    #>> Turn the `cmd_` function names into command names
    #= Extract text from the names of all functions
    #-
    declare -F | awk '$3 ~ /^cmd_/ { sub(/^cmd_/, "", $3); gsub(/_/, "-", $3); print $3 }'
    #> List the `shed-` commands without their prefix
    #= Extract text from the command names that start with `shed-`
    compgen -c shed- | cut -c6-
  } | sort -u | column -c "${COLUMNS:-80}"
}

#> Add each plugin's commands to the path
for plugin_bin in "$plugins_path"/*/commands; do
  PATH="${plugin_bin}:${PATH}"
done

#> Take the subcommand, defaulting to `commands`
#= Take `subcommand` from the first argument, if given
subcommand="${1:-commands}"
#> Drop the subcommand if there was one
shift || true
#>> Dispatch to a built-in or an external command
#= May run `cmd_${subcommand//-/_}` and more
if declare -f "cmd_${subcommand//-/_}" >/dev/null; then
  #> Call the subcommand's function
  #= Run `cmd_${subcommand//-/_}` with `$@`
  "cmd_${subcommand//-/_}" "$@"
elif external="$(command -v "shed-${subcommand}")"; then
  #> Hand over to the external command
  exec "$external" "$@"
else
  #> Abort on the unknown command
  #= Exit with an error
  shed::abort "no such command '${subcommand}'; see \`shed commands'"
fi
