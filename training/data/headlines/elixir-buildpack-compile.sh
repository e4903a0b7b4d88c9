#!/usr/bin/env bash
#> Stop on any error, including inside pipelines
#+ Exit on errors and detect pipe failures
set -eo pipefail
#> Enable extended globs and let globs match dotfiles
shopt -s extglob dotglob
#> Trace commands when buildpack debugging is on
#= Trace commands if `$BUILDPACK_XTRACE` is set
[ -n "$BUILDPACK_XTRACE" ] && set -o xtrace
#> Take the build directory from the first argument
#= Take the build directory from the first argument
BUILD_DIR=${1:-}
#> Take the cache directory from the second argument
#= Take `CACHE_DIR` from the second argument
CACHE_DIR=${2:-}
ENV_DIR=${3:-}
#> Find the buildpack directory, one level above this script
#-
BP_DIR=$(cd "$(dirname "${0:-}")"; cd ..; pwd)
#> Default the stack to `heroku-22`
#= Default `STACK` to `heroku-22`
STACK=${STACK:-heroku-22}
#> Choose the Erlang mirror, allowing an override
#= Take `ERLANG_MIRROR` from `$ERLANG_MIRROR_URL` or a default
ERLANG_MIRROR="${ERLANG_MIRROR_URL:-https://builds.example.com/otp/ubuntu-22.04}"
#> Create a temporary build log
BUILD_LOG=$(mktemp -t elixir-build-log.XXXXXX)
#> Record when the build started
#= Get the current time in seconds since 1970
build_started_at=$(date +%s)
#> Clear the inherited Git repository settings
unset GIT_DIR GIT_WORK_TREE

#> Load every library in the buildpack's `lib` directory
for lib in "$BP_DIR"/lib/*.sh; do
  #> Load this library
  . "$lib"
done

#> Print a section heading
topic() {
  #> Print the heading after an arrow
  echo "-----> $*"
}

#>> Indent piped output, using the right `sed` flag per platform
indent() {
  local expr='s/^/       /'
  #> Pick the `sed` buffering flag by operating system
  #= Choose what to do by the kernel name
  case $(uname) in
    Darwin) sed -l "$expr" ;;
    *) sed -u "$expr" ;;
  esac
}

#>> Export the app's config variables, except the blocked ones
export_env_dir() {
  #> Take the environment directory from the first argument
  #= Take `env_dir` from the first argument
  local env_dir=$1
  #> Set the pattern of variables that must not be exported
  #= Take `blocked` from the second argument, if given
  local blocked=${2:-'^(PATH|GIT_DIR|CPATH|CPPATH|LD_PRELOAD|LIBRARY_PATH)$'}
  #> Return early if there is no environment directory
  #= Return successfully unless the environment directory exists
  [ -d "$env_dir" ] || return 0
  #> Export a variable for each allowed file
  for e in $(ls "$env_dir"); do
    #>> Export the file's contents under its name unless blocked
    echo "$e" | grep -qvE "$blocked" && export "$e=$(cat "$env_dir/$e")"
    :
  done
}

#>> Look in the build log for known causes of failure
diagnose() {
  #> Warn about a stale lockfile if the log mentions one
  #= May run `meta_set failure stale-lockfile`
  #-
  if grep -qi 'lock is outdated' "$BUILD_LOG"; then
    #> Advise refreshing and committing `mix.lock`
    #= Run `warning` with `Your mix.lock is out of date`
    warning "Your mix.lock is out of date" "Run mix deps.get locally and commit the result"
    #> Record the stale lockfile as the failure reason
    #= Run `meta_set failure stale-lockfile`
    meta_set "failure" "stale-lockfile"
  fi
  #> Warn if the log shows that memory ran out
  #= May run `warning` with `The build ran out of memory`
  grep -qE 'eheap_alloc|Cannot allocate memory' "$BUILD_LOG" && warning "The build ran out of memory"
  #> Show the last 25 lines of the build log
  #= Pass the build log through `indent`
  tail -n 25 "$BUILD_LOG" | indent
}
#> Run `diagnose` whenever a command fails
#= When a command fails, call `diagnose`, which may run `meta_set "failure" "stale-lockfile"`
trap 'diagnose' ERR

#> Create the cache directories for Erlang, Elixir and dependencies
#= Create directories `$CACHE_DIR/erlang` and 2 more
mkdir -p "$CACHE_DIR/erlang" "$CACHE_DIR/elixir" "$CACHE_DIR/deps_backup"
#> Export the variables from the environment directory
#= Call the function `export_env_dir` with `$ENV_DIR`
export_env_dir "$ENV_DIR"
#> Default the Mix environment to `prod`
#= Default `MIX_ENV` to `prod`
export MIX_ENV=${MIX_ENV:-prod}

#> Abort if the app has no `mix.exs`
#-
#= Exit with an error if `mix.exs` is missing
if [ ! -f "$BUILD_DIR/mix.exs" ]; then
  #> Report that `mix.exs` is missing
  #= Print `No mix.exs was found in the root of your application`
  echo " !     No mix.exs was found in the root of your application" >&2
  exit 1
fi

#> Announce the version check
#= Print `Checking Erlang and Elixir versions`
topic "Checking Erlang and Elixir versions"
#> Read versions from `.tool-versions`, or use the buildpack defaults
#= May load `default_versions.config` and more
if [ -f "$BUILD_DIR/.tool-versions" ]; then
  #> Read the Erlang version from `.tool-versions`
  #= Extract the erlang version from `.tool-versions`
  #-
  erlang_version=$(awk '$1 == "erlang" { print $2 }' "$BUILD_DIR/.tool-versions")
  #>> Read the Elixir version, dropping its OTP suffix
  #= Get the elixir version from `.tool-versions`
  #-
  elixir_version=$(grep '^elixir ' "$BUILD_DIR/.tool-versions" | cut -d' ' -f2 | sed 's/-otp-.*//')
else
  #> Load the default versions
  #= Load `default_versions.config`
  source "$BP_DIR/config/default_versions.config"
  #> Say that default versions are being used
  echo "No .tool-versions file found, falling back to default versions" | indent
fi
#>> Keep only the major Erlang version
#= Set `otp_major` to `$erlang_version` up to its first dot
#+ Set `otp_major` to `$erlang_version` up to its first dot
otp_major=${erlang_version%%.*}
#> Fail if the Erlang version is malformed
#= May run `fail_build` with `Invalid Erlang version: $erlang_version`
[[ $erlang_version =~ ^[0-9]+(\.[0-9]+){0,3}$ ]] || fail_build "Invalid Erlang version: $erlang_version"
#> Show the stack, Erlang and Elixir versions
#= Print `Stack: $STACK\n Erlang: $erlang_version…`
printf '       Stack: %s\n       Erlang: %s\n       Elixir: %s\n' "$STACK" "$erlang_version" "$elixir_version"

#> Build the cache signature from the stack and versions
#= Set the signature to `v3; ${STACK}; ${erlang_version}; ${elixir_version}`
signature="v3; ${STACK}; ${erlang_version}; ${elixir_version}"
#> Read the previous cache signature, if any
#= Set `old_signature` to the contents of `$CACHE_DIR/signature`
old_signature=$(cat "$CACHE_DIR/signature" 2>/dev/null || true)
#>> Wipe the cache when the signature changed or a rebuild is forced
#= May print `Runtime changed, clearing the build cache`; may delete files
#-
if [ "$signature" != "$old_signature" ] || [ "$always_rebuild" = true ]; then
  #> Say that the cache is being cleared
  #= Print `Runtime changed, clearing the build cache`
  topic "Runtime changed, clearing the build cache"
  #> Delete the cached runtimes and dependencies
  #= Delete `${CACHE_DIR:?}/erlang/*` and 2 more, where patterns match hidden files too, as `dotglob` is on
  rm -rf "${CACHE_DIR:?}"/{erlang,elixir,deps_backup}/*
fi

#> Download Erlang if not cached and install it
#= Define `install_erlang` to install erlang; may delete `$CACHE_DIR/erlang/OTP-$erlang_version.tar.gz`
install_erlang() {
  #> Set the path of the cached Erlang tarball
  #= Set `tarball` to `$CACHE_DIR/erlang/OTP-${erlang_version}.tar.gz`
  local tarball="$CACHE_DIR/erlang/OTP-${erlang_version}.tar.gz"
  local code
  #> Download the tarball unless it is already cached
  #= Check if `$tarball` is missing or empty; may delete files
  #-
  if [ ! -s "$tarball" ]; then
    #> Download Erlang and keep the HTTP status code
    #= Download `OTP-${erlang_version}.tar.gz` to the tarball, and keep the output in `code`
    code=$(curl "$ERLANG_MIRROR/OTP-${erlang_version}.tar.gz" -L --silent --retry 5 --retry-max-time 15 -o "$tarball" --write-out "%{http_code}")
    #> Delete the download and fail unless the status is 200
    #= Delete `$tarball` and fail with status 1 unless `$code` is `200`
    #-
    if [ "$code" != "200" ]; then
      #> Delete the tarball
      #= Delete the tarball
      rm -f "$tarball"
      #> Report the failed Erlang download and fail
      echo "Unable to download Erlang $erlang_version: HTTP $code" && false
    fi
  fi
  #> Create the Erlang install directory
  #= Create directory `…/.platform_tools/erlang`
  mkdir -p "$BUILD_DIR/.platform_tools/erlang"
  #> Unpack the tarball into the Erlang install directory
  #= Extract the archive `$tarball` into `…/.platform_tools/erlang`
  tar zxf "$tarball" -C "$BUILD_DIR/.platform_tools/erlang" --strip-components=1
  #> Link the Erlang install into `/app`
  #= Symlink `/app/.platform_tools/erlang` to `…/.platform_tools/erlang`
  ln -sfn "$BUILD_DIR/.platform_tools/erlang" /app/.platform_tools/erlang
  #> Run Erlang's installer in minimal mode
  #= Run `…/erlang/Install` with `-minimal /app/.platform_tools/erlang`
  "$BUILD_DIR/.platform_tools/erlang/Install" -minimal /app/.platform_tools/erlang >/dev/null
  #> Put Erlang first on `PATH`
  #= Add `$BUILD_DIR/.platform_tools/erlang/bin` to the front of `PATH`
  PATH=$BUILD_DIR/.platform_tools/erlang/bin:$PATH
}

#> Download and install Elixir
#= Define `install_elixir` to download `$url` and more
install_elixir() {
  #> Build the Elixir download URL for this OTP version
  #= Set the URL to a URL on `github.com`
  local url="https://github.com/elixir-lang/elixir/releases/download/v${elixir_version}/elixir-otp-${otp_major}.zip"
  #> Download the Elixir archive or fail the build
  #= Download the URL to `elixir.zip`
  wget -q -O "$CACHE_DIR/elixir/elixir.zip" "$url" || fail_build "Could not fetch $url"
  #> Unzip Elixir into the platform tools directory
  #= Extract `elixir.zip` into `…/.platform_tools/elixir`
  unzip -qo "$CACHE_DIR/elixir/elixir.zip" -d "$BUILD_DIR/.platform_tools/elixir"
  #> Make the Elixir commands executable
  chmod +x "$BUILD_DIR"/.platform_tools/elixir/bin/*
  #> Put Elixir first on `PATH`
  #= Add `$BUILD_DIR/.platform_tools/elixir/bin` to the front of the exported variable `PATH`
  export PATH="$BUILD_DIR/.platform_tools/elixir/bin:${PATH}"
  #> Use a UTF-8 character locale
  #= Export `LC_CTYPE` as `en_US.utf8`
  export LC_CTYPE=en_US.utf8
}

#> Install Erlang and log the output
#= Call `install_erlang` (to install erlang; may delete `$CACHE_DIR/erlang/OTP-$erlang_version.tar.gz`), then append a copy to `$BUILD_LOG`
install_erlang 2>&1 | tee -a "$BUILD_LOG"
#> Install Elixir
#= Call `install_elixir`
install_elixir
#> Install Hex and Rebar
#= Run `mix` with `local.hex --force` and more
mix local.hex --force && mix local.rebar --force

#> Restore cached dependencies if there are any
#= Copy `$CACHE_DIR/deps_backup/deps` into `$BUILD_DIR/` and more if `$CACHE_DIR/deps_backup/deps` exists
#-
if [ -d "$CACHE_DIR/deps_backup/deps" ]; then
  #> Copy the cached dependencies into the build directory
  #= Copy `$CACHE_DIR/deps_backup/deps` into the build directory
  cp -pR "$CACHE_DIR/deps_backup/deps" "$BUILD_DIR/"
  #> Record a cache hit
  #= Run `meta_set cache-status hit`
  meta_set "cache-status" "hit"
fi

#> Enter the build directory
#= Change to the build directory
pushd "$BUILD_DIR" > /dev/null
#> Run the pre-compile hook if one is set
#= Run the shell code in `$hook_pre_compile` if it is set
#-
if [ -n "$hook_pre_compile" ]; then
  #> Announce the pre-compile hook
  #= Print `Executing hook before compile: $hook_pre_compile`
  topic "Executing hook before compile: $hook_pre_compile"
  #> Run the pre-compile hook, exiting if it fails
  #= Run the shell code in `$hook_pre_compile`, or else exit
  eval "$hook_pre_compile" || exit 1
fi
#> Fetch the dependencies for this Mix environment
#= Run `mix` with `deps.get --only "$MIX_ENV"`; append a copy to `$BUILD_LOG`; then call `indent` to print text based on its input
mix deps.get --only "$MIX_ENV" 2>&1 | tee -a "$BUILD_LOG" | indent
#> Force a compile, treating warnings as errors
#= Run `mix compile`
mix compile --force --warnings-as-errors
#> Remove unused dependencies
#= Run `mix` with `deps.clean --unused`
mix deps.clean --unused

#> Build the front-end assets if the app has any
if [ -f assets/package.json ]; then
  #> Read the required Node version from `package.json`
  #= Extract the node range from `assets/package.json`
  #+ Set `node_range` to `.engines.node` from the JSON in `assets/package.json` (`""` if it is null or false), as raw text
  node_range=$(jq -r '.engines.node // ""' assets/package.json)
  #> Install Node into the platform tools directory
  #= Run `install_nodejs` with `$BUILD_DIR/.platform_tools/node`
  install_nodejs "$node_range" "$BUILD_DIR/.platform_tools/node"
  #> Install packages with Yarn or npm, depending on the lockfile
  #= Check if `assets/yarn.lock` exists
  #-
  if [ -f assets/yarn.lock ]; then
    #> Install the locked Yarn packages in `assets`
    #= Change to `assets` and run `yarn install`
    (cd assets && yarn install --frozen-lockfile --cache-folder "$CACHE_DIR/yarn")
  else
    #> Install the locked npm packages in `assets`
    npm ci --prefix assets --no-audit --cache "$CACHE_DIR/npm" --loglevel error
  fi
  #> Run the `assets.deploy` task
  mix assets.deploy | indent
  #> Delete the assets' `node_modules`
  #= Delete `assets/node_modules`
  rm -rf assets/node_modules
fi
#> Return to the previous directory
#= Go back to the directory saved by `pushd`
popd > /dev/null

#> Mirror the dependencies into the cache, deleting stale files
rsync -a --delete "$BUILD_DIR/deps/" "$CACHE_DIR/deps_backup/deps/"
#> Save the cache signature
#= Write `$signature` to `$CACHE_DIR/signature`
echo "$signature" > "$CACHE_DIR/signature"
#> Delete `doc`, `man` and `examples` directories from the Erlang install
find "$BUILD_DIR/.platform_tools/erlang" -type d \( -name doc -o -name man -o -name examples \) -prune -exec rm -rf {} +
#>> Rewrite build paths to `/app` in the `erl` launcher
#= Replace every `$BUILD_DIR` with `/app` in `…/bin/erl`
sed -i -e "s|$BUILD_DIR|/app|g" "$BUILD_DIR/.platform_tools/erlang/bin/erl"

#> Create the `.profile.d` directory
#= Create directory `.profile.d` in the build directory
mkdir -p "$BUILD_DIR/.profile.d"
#> Write the profile script that sets the runtime environment
#= Write `elixir_paths.sh`
cat <<EOF > "$BUILD_DIR/.profile.d/elixir_paths.sh"
export PATH=\$HOME/.platform_tools/elixir/bin:\$HOME/.platform_tools/erlang/bin:\$PATH
export MIX_ENV=\${MIX_ENV:-$MIX_ENV}
EOF
#>> Append the current `PATH` to the buildpack's `export` file
#= Append `export PATH="$PATH"` to `$BP_DIR/export`
echo "export PATH=\"$PATH\"" >> "$BP_DIR/export"
#> Add a default `Procfile` if there is none
#= Write `$BUILD_DIR/Procfile` unless it exists
test -e "$BUILD_DIR/Procfile" || echo 'web: mix run --no-halt' > "$BUILD_DIR/Procfile"

#> Measure the build directory in megabytes
#= Extract `slug_mb` from `du`
slug_mb=$(du -sm "$BUILD_DIR" | awk '{print $1}')
#> Warn if the slug is over 400 MB
if (( slug_mb > 400 )); then
  #> Warn about the slug size
  #= Run `warning` with `Your slug is ${slug_mb}MB, which…`
  warning "Your slug is ${slug_mb}MB, which is close to the platform limit"
  #> Show the ten largest entries in the build directory
  #= Take the total disk usage of each match of `$BUILD_DIR/*`, in human-readable units, where patterns match hidden files too, as `dotglob` is on; sort the lines by human-readable size, largest first; keep the first 10 lines; then call `indent` to print text based on its input
  du -sh "$BUILD_DIR"/* | sort -rh | head -10 | indent
fi
#> Record how long the build took
#= Run `meta_set build-time`
meta_set "build-time" "$(( $(date +%s) - build_started_at ))"
#> Announce that the build succeeded
#= Print `Build succeeded!`
topic "Build succeeded!"
