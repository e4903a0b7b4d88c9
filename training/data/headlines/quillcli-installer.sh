#!/usr/bin/env bash
#> Stop on errors and unset variables
set -eu
#> Install under `~/.quill` unless told otherwise
#= Set `QUILL_HOME` to `$QUILL_INSTALL_ROOT`, or `${HOME}/.quill` if that is empty
QUILL_HOME="${QUILL_INSTALL_ROOT:-${HOME}/.quill}"
#> Set the download site, allowing a mirror override
#= Take `DOWNLOAD_BASE` from `$QUILL_MIRROR` or a default
DOWNLOAD_BASE="${QUILL_MIRROR:-https://downloads.example.com/quill/releases}"
#> Default to the stable channel
#= Set `CHANNEL` to `$QUILL_CHANNEL`, or `stable` if that is empty
CHANNEL="${QUILL_CHANNEL:-stable}"
#> Set where the install receipt is kept
#= Form the receipt file from `$XDG_CONFIG_HOME` and `$HOME`
RECEIPT_FILE="${XDG_CONFIG_HOME:-$HOME/.config}/quill/install-receipt.json"
MODIFY_PATH=yes

#>> Use colours only on a terminal without `NO_COLOR`
#-
#= Set `bold`, `red` and `reset`
if [ -t 1 ] && [ -z "${NO_COLOR:-}" ]; then
  #> Get the terminal code for bold text
  #= Get `bold` from `tput bold` or a fallback
  bold="$(tput bold 2>/dev/null || printf '')"
  #-
  red="$(tput setaf 1 2>/dev/null || printf '')"
  #> Get the code that resets text formatting
  #= Get `reset` from `tput sgr0` or a fallback
  #-
  reset="$(tput sgr0 2>/dev/null || printf '')"
else
  bold='' red='' reset=''
fi

#> Print a progress message unless quiet
say() {
  [ "${QUIET:-0}" = 1 ] || printf '%s==>%s %s\n' "$bold" "$reset" "$*"
}

#> Report an error and exit
abort() {
  #> Print the error in red to stderr
  printf '%serror%s: %s\n' "$red" "$reset" "$*" >&2
  exit 1
}

#> Check whether a command is available
has() {
  command -v "$1" >/dev/null 2>&1
}

#>> Download a URL with `curl`, falling back to `wget`
#= Define `grab`, which may download the URL with `curl` or `wget`
grab() {
  #> Take the URL and destination from the arguments
  local url="$1" dest="$2"
  if has curl; then
    #> Download the URL over HTTPS only, with retries
    #= Download `$url` to `$dest`
    curl --proto '=https' --tlsv1.2 --fail --location --retry 3 --silent --show-error -o "$dest" "$url"
  elif has wget; then
    #> Download the URL to the destination with `wget`
    #= Download `$url` to `$dest`, trying up to 3 times
    wget --https-only --quiet --tries=3 --output-document="$dest" "$url"
  else
    #> Abort because no download tool is available
    #= Exit with `either curl or wget is needed to download quill`
    abort "either curl or wget is needed to download quill"
  fi
}

#> Print the target triple for this machine
detect_target() {
  local kernel machine libc
  #> Get the kernel name in lowercase
  #+ Set `kernel` to the kernel's name in lower case, such as `linux` or `darwin`
  kernel="$(uname -s | tr '[:upper:]' '[:lower:]')"
  #> Get the machine architecture
  machine="$(uname -m)"
  #> Normalise the architecture name, rejecting unsupported ones
  #= Set `machine`, depending on `$machine`
  #-
  case "$machine" in
    x86_64 | amd64) machine=x86_64 ;;
    arm64 | aarch64) machine=aarch64 ;;
    armv7*) machine=armv7 ;;
    *) abort "no prebuilt binary for $machine" ;;
  esac
  #>> Prefer the ARM build when running under Rosetta
  if [ "$kernel" = darwin ] && [ "$(sysctl -n sysctl.proc_translated 2>/dev/null)" = 1 ]; then
    machine=aarch64
  fi
  #> Assume the GNU C library
  libc=gnu
  #>> Detect musl from the `ldd` version banner
  #= Set `libc` to `musl` if `ldd` shows a match of `musl`
  ldd --version 2>&1 | grep -qi musl && libc=musl
  #> Print the triple for Linux or macOS, or abort
  #= Choose what to do by `$kernel`
  case "$kernel" in
    linux) echo "${machine}-unknown-linux-${libc}" ;;
    darwin) echo "${machine}-apple-darwin" ;;
    mingw* | msys* | cygwin*)
      #> Send Windows users to the PowerShell installer and abort
      #= Exit with `on Windows, please use install.ps1 from…`
      abort "on Windows, please use install.ps1 from PowerShell instead"
      ;;
    *) abort "unsupported system: $kernel" ;;
  esac
}

#> Print a file's SHA-256 using whichever tool exists
digest_of() {
  if has sha256sum; then
    #> Print just the file's SHA-256 hash
    #-
    sha256sum "$1" | cut -d' ' -f1
  else
    #> Compute the file's SHA-256 with OpenSSL
    #= Extract text from the SHA-256 digest of `$1`
    openssl dgst -sha256 "$1" | awk '{print $NF}'
  fi
}

#> Pick the startup file for the user's shell
profile_for_shell() {
  case "$(basename "${SHELL:-sh}")" in
    zsh)
      #> Print the path of `.zshrc`
      echo "${ZDOTDIR:-$HOME}/.zshrc"
      ;;
    bash)
      #> Print the first Bash startup file that exists
      #= In a loop, if `$candidate` exists, print `$candidate`, then return
      for candidate in "$HOME/.bashrc" "$HOME/.bash_profile" "$HOME/.profile"; do
        [ -f "$candidate" ] && { echo "$candidate"; return; }
      done
      ;;
    *) echo "$HOME/.profile" ;;
  esac
}

#> Read the installer's options
#-
for arg in "$@"; do
  #-
  case "$arg" in
    --version=*)
      #> Take the version from the option's value
      #= Set `VERSION` to what follows the first `=` in `$arg`
      #+ Set `VERSION` to what follows the first `=` in `$arg`
      VERSION="${arg#*=}"
      ;;
    --no-modify-path) MODIFY_PATH=no ;;
    -q | --quiet) QUIET=1 ;;
    --uninstall) UNINSTALL=1 ;;
    *)
      #> Reject the unknown option
      #= Exit with `unrecognised option '$arg'…`
      abort "unrecognised option '$arg' (try --version=X or --no-modify-path)"
      ;;
  esac
done

#> Delete quill and exit when asked to uninstall
if [ -n "${UNINSTALL:-}" ]; then
  #> Delete the installed binaries, versions and env file
  #= Delete `${QUILL_HOME:?}/bin` and 2 more
  rm -rf "${QUILL_HOME:?}/bin" "${QUILL_HOME:?}/versions" "${QUILL_HOME:?}/env"
  #> Delete the install receipt
  #= Delete the receipt file
  rm -f -- "$RECEIPT_FILE"
  #>> Remove the quill line from the shell profile
  sed -i.bak '\|\.quill/env|d' "$(profile_for_shell)"
  #> Say that quill was removed and notebooks were kept
  say "quill has been removed. Your notebooks in $QUILL_HOME/data were kept."
  exit 0
fi

#> Refuse to run under `sudo`
#= May exit with `do not run this installer with sudo…`
if [ "$(id -u)" -eq 0 ] && [ -n "${SUDO_USER:-}" ]; then
  abort "do not run this installer with sudo; it installs into your home directory"
fi
#> Require the basic tools the installer uses
#= For each `needed`, exit unless the command `$needed` is available
for needed in tar gzip mktemp uname; do
  #> Abort if the command is missing
  #= Exit with an error unless the command `$needed` is available
  has "$needed" || abort "required command not found: $needed"
done

#> Detect the target platform
#= Get the target from `detect_target`
TARGET="$(detect_target)"
#> Create a temporary scratch directory
scratch="$(mktemp -d 2>/dev/null || mktemp -d -t quill-install)"
#> Delete the scratch directory on exit or interrupt
trap 'rm -rf "$scratch"' EXIT INT TERM

#> Look up the channel's latest version if none was given
#= Call `grab` if `$VERSION` is empty
#-
if [ -z "${VERSION:-}" ]; then
  #> Announce the lookup of the newest release
  #= Call `say`, which may print `Looking up the newest release…`
  say "Looking up the newest release on the $CHANNEL channel"
  #> Download the channel manifest
  #= Call `grab`, which may download `${CHANNEL}.json` with `curl` or `wget`
  grab "${DOWNLOAD_BASE}/channels/${CHANNEL}.json" "$scratch/channel.json"
  #>> Extract the `version` field from the channel manifest
  #= Pick `VERSION` from `channel.json`
  #-
  VERSION="$(sed -n 's/.*"version"[[:space:]]*:[[:space:]]*"\([^"]*\)".*/\1/p' "$scratch/channel.json" | head -n1)"
  #> Abort if no version was found
  #= Exit with an error if `$VERSION` is empty
  [ -n "$VERSION" ] || abort "could not work out the latest version from the manifest"
fi
#> Strip the leading `v` from the version
#= Set `VERSION` to `$VERSION` without the prefix `v`
VERSION="${VERSION#v}"
#>> Require a version like `1.2.3` with an optional suffix
#= Exit unless a line matches `'^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$'` in the text `$VERSION`
echo "$VERSION" | grep -Eq '^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$' || abort "bad version: $VERSION"

#> Exit early if this version is already installed
#-
#= Check if `$QUILL_HOME/bin/quill` is executable
if [ -x "$QUILL_HOME/bin/quill" ]; then
  #> Ask the installed quill for its version
  #= Get `current` by running `$QUILL_HOME/bin/quill`
  current="$("$QUILL_HOME/bin/quill" --version 2>/dev/null | awk '{print $2}')"
  #-
  if [ "$current" = "$VERSION" ]; then
    #> Say that there is nothing to install
    #= Call `say`, which may print `quill $VERSION is already installed…`
    say "quill $VERSION is already installed, nothing to do"
    exit 0
  fi
  #> Show the old and new versions
  #= Call `say`, which may print `Upgrading quill from ${current:-an unknown version}…`
  say "Upgrading quill from ${current:-an unknown version} to $VERSION"
fi

#> Name the archive for this version and target
#= Set `archive` to `quill-${VERSION}-${TARGET}.tar.gz`
archive="quill-${VERSION}-${TARGET}.tar.gz"
#> Build the archive's download URL
#= Set the archive URL to `${DOWNLOAD_BASE}/download/v${VERSION}/${archive}`
archive_url="${DOWNLOAD_BASE}/download/v${VERSION}/${archive}"
#> Download the release archive or abort
#= Call `grab`, or else exit with `download failed: $archive_url`
grab "$archive_url" "$scratch/$archive" || abort "download failed: $archive_url"
#> Download the release's checksum list
#= Call `grab`, which may download `SHA256SUMS` with `curl` or `wget`
grab "${DOWNLOAD_BASE}/download/v${VERSION}/SHA256SUMS" "$scratch/SHA256SUMS"
#>> Look up the archive's expected checksum
#= Extract `expected` from `SHA256SUMS`
#-
expected="$(awk -v f="$archive" '$2 == f || $2 == "*" f {print $1}' "$scratch/SHA256SUMS")"
#> Compute the downloaded archive's checksum
#= Get `actual` from `digest_of`
actual="$(digest_of "$scratch/$archive")"
#> Abort if the checksums differ
#= Exit with `checksum mismatch for $archive` if `$expected` is not `$actual`
#-
if [ "$expected" != "$actual" ]; then
  #> Show the expected and actual checksums
  printf '  expected: %s\n  actual:   %s\n' "$expected" "$actual" >&2
  abort "checksum mismatch for $archive"
fi
#> Verify the archive's signature if `minisign` is available
#= Check if the command `minisign` is available
if has minisign; then
  #> Download the archive's signature
  #= Call `grab`, which may download `${archive_url}.minisig` with `curl` or `wget`
  grab "${archive_url}.minisig" "$scratch/${archive}.minisig"
  #> Abort unless the signature matches the public key
  #= Run `minisign`, or else exit with `signature check failed`
  minisign -Vqm "$scratch/$archive" -P "$QUILL_PUBLIC_KEY" || abort "signature check failed"
fi

version_dir="$QUILL_HOME/versions/$VERSION"
#> Create the version, bin and receipt directories
#= Create directories `$version_dir` and 2 more
mkdir -p "$version_dir" "$QUILL_HOME/bin" "$(dirname "$RECEIPT_FILE")"
#> Unpack the archive into the version directory
#= Extract the archive into the version directory
tar -xzf "$scratch/$archive" -C "$version_dir" --strip-components=1 --no-same-owner
#> Make the quill binaries executable
#= Set the permissions on `$version_dir/quill` and `$version_dir/quill-daemon` to mode 755
chmod 755 "$version_dir/quill" "$version_dir/quill-daemon"
#>> Clear the quarantine flag on macOS
#= Remove the attribute `com.apple.quarantine` from `$version_dir` if the system is macOS
#+ If the system is macOS, remove the attribute `com.apple.quarantine` from `$version_dir`
[ "$(uname -s)" != Darwin ] || xattr -dr com.apple.quarantine "$version_dir" 2>/dev/null || true
#> Link both binaries into the bin directory
#= Symlink `$QUILL_HOME/bin/$exe` to `../versions/$VERSION/$exe` for each `exe`
for exe in quill quill-daemon; do
  #> Point the bin link at this version's executable
  #= Symlink `$QUILL_HOME/bin/$exe` to `../versions/$VERSION/$exe`
  ln -sfn "../versions/$VERSION/$exe" "$QUILL_HOME/bin/$exe"
done
#>> Delete all but the three newest version directories
#= Delete `$stale` for each line picked from `ls`
#-
ls -1dt "$QUILL_HOME"/versions/*/ | tail -n +4 | while read -r stale; do rm -rf "$stale"; done

#> Write an env script that puts quill on `PATH`
#= Write `$QUILL_HOME/env`
cat > "$QUILL_HOME/env" <<EOF
case ":\$PATH:" in
  *":$QUILL_HOME/bin:"*) ;;
  *) export PATH="$QUILL_HOME/bin:\$PATH" ;;
esac
EOF

#> Hook quill into the shell profile unless opted out
#= May append to the profile if `$MODIFY_PATH` is `yes`
#-
if [ "$MODIFY_PATH" = yes ]; then
  #> Find the profile for the user's shell
  #= Get `profile` from `profile_for_shell`
  profile="$(profile_for_shell)"
  #> Add the env script to the profile if missing
  #= Append to `$profile` unless a line contains `$QUILL_HOME/env` in `$profile`
  #-
  if ! grep -qsF "$QUILL_HOME/env" "$profile"; then
    #> Append a line to the profile that sources the env script
    #= Append to `$profile`
    printf '\n. "%s/env"\n' "$QUILL_HOME" >> "$profile"
    #> Report which profile was changed
    #= Call `say`, which may print `Added quill to your PATH…`
    say "Added quill to your PATH in ${profile/#$HOME/\~}"
  fi
fi
#> Add quill to later steps' path in GitHub Actions
#= Put `$QUILL_HOME/bin` first on the `PATH` of the job's later steps if `$GITHUB_PATH` is set
[ -z "${GITHUB_PATH:-}" ] || echo "$QUILL_HOME/bin" >> "$GITHUB_PATH"

#> Choose the user's Bash completions directory
#= Form `completions` from `$XDG_DATA_HOME` and `$HOME`
completions="${XDG_DATA_HOME:-$HOME/.local/share}/bash-completion/completions"
#> Generate quill's Bash completions
#= Run `$QUILL_HOME/bin/quill completions bash`, saving to `$completions/quill`
mkdir -p "$completions" && "$QUILL_HOME/bin/quill" completions bash > "$completions/quill"
#> Record the version, target and time in the receipt
#= Write the receipt file
printf '{"version":"%s","target":"%s","installed":"%s"}\n' "$VERSION" "$TARGET" "$(date -u +%FT%TZ)" > "$RECEIPT_FILE"

#> Set the location used by old versions of quill
#= Set `legacy_dir` to `$HOME/.local/lib/quill-cli`
legacy_dir="$HOME/.local/lib/quill-cli"
#> Migrate and delete an old-style installation
#= Check if `$legacy_dir` exists; may delete files
#-
if [ -d "$legacy_dir" ]; then
  #> Announce the move of the old notebooks
  #= Call `say`, which may print `Moving your notebooks from $legacy_dir…`
  say "Moving your notebooks from $legacy_dir to $QUILL_HOME/data"
  #> Create the data directory
  #= Create directory `$QUILL_HOME/data`
  mkdir -p "$QUILL_HOME/data"
  #> Copy the old notebooks into the data directory or abort
  #= Copy the contents of `$legacy_dir/notebooks` into `$QUILL_HOME/data/`
  cp -Rp "$legacy_dir/notebooks/." "$QUILL_HOME/data/" || abort "could not copy your notebooks"
  #> Delete the old installation and its launcher
  #= Delete `$legacy_dir` and `$HOME/.local/bin/quill-cli`
  rm -rf "$legacy_dir" "$HOME/.local/bin/quill-cli"
fi
#> Set up fish if it is installed
#= Write `quill.fish` and more if the command `fish` is available
if has fish; then
  #> Locate fish's configuration directory
  #= Set `fish_dir` to `${XDG_CONFIG_HOME:-$HOME/.config}/fish`
  fish_dir="${XDG_CONFIG_HOME:-$HOME/.config}/fish"
  #> Create fish's `conf.d` and `completions` directories
  #= Create directories `$fish_dir/conf.d` and `$fish_dir/completions`
  mkdir -p "$fish_dir/conf.d" "$fish_dir/completions"
  #> Put quill on fish's path
  #= Write `quill.fish`
  echo "fish_add_path --global '$QUILL_HOME/bin'" > "$fish_dir/conf.d/quill.fish"
  #> Generate quill's fish completions
  #= Run `$QUILL_HOME/bin/quill completions fish`, saving to `quill.fish`
  "$QUILL_HOME/bin/quill" completions fish > "$fish_dir/completions/quill.fish"
fi
#> Install the compressed man pages
for page in "$version_dir"/man/*.1; do
  #> Skip anything that is not a file
  #= Skip this round if `$page` is missing
  [ -f "$page" ] || continue
  #> Create the user's man directory
  install -d "$HOME/.local/share/man/man1"
  #> Compress the page into the man directory
  gzip -9nc "$page" > "$HOME/.local/share/man/man1/$(basename "$page").gz"
done
#> Register the sync daemon with launchd or systemd
#= Choose what to do by `$TARGET`
case "$TARGET" in
  *-apple-darwin)
    #> Set the path of the launch agent
    #= Form `plist` from `$HOME`
    plist="$HOME/Library/LaunchAgents/com.example.quill.daemon.plist"
    #> Unload any earlier launch agent
    launchctl bootout "gui/$(id -u)" "$plist" 2>/dev/null || true
    #> Write the launch agent from its template
    #= Write `$plist`
    #-
    sed "s|__QUILL_HOME__|$QUILL_HOME|g" "$version_dir/share/daemon.plist.in" > "$plist"
    #> Load the launch agent for this user
    launchctl bootstrap "gui/$(id -u)" "$plist"
    ;;
  *-linux-*)
    #> Start the daemon if a systemd user session is available
    #= May enable and start `quill-daemon.service`, among other things
    if systemctl --user show-environment >/dev/null 2>&1; then
      #> Install the daemon's user unit
      #= Write `…/user/quill-daemon.service`
      install -Dm644 "$version_dir/share/quill-daemon.service" "$HOME/.config/systemd/user/quill-daemon.service"
      #> Enable and start the daemon for this user
      #= Enable and start `quill-daemon.service`
      systemctl --user enable --now quill-daemon.service
    else
      #> Explain how to start the daemon by hand
      #= Call `say`, which may print `No systemd user session was found…`
      say "No systemd user session was found; start syncing with 'quill-daemon &'"
    fi
    #> Install the desktop entry
    #= Run `desktop-file-install`, ignoring failure
    desktop-file-install --dir="$HOME/.local/share/applications" "$version_dir/share/quill.desktop" || true
    #> Make quill the handler for `quill:` links
    #= Set the default application for `x-scheme-handler/quill` if `has xdg-mime` succeeds
    has xdg-mime && xdg-mime default quill.desktop x-scheme-handler/quill
    #>> List the shared libraries quill needs but cannot find
    #= Get the missing libs from `ldd`
    #-
    missing_libs="$(ldd "$version_dir/quill" 2>/dev/null | awk '/not found/ {print $1}' | tr '\n' ' ')"
    #> Warn about any missing libraries
    #= Print a warning if `$missing_libs` is set
    [ -z "$missing_libs" ] || echo "warning: please install these libraries: $missing_libs" >&2
    ;;
esac
#> Install each requested plugin
#= Run `$QUILL_HOME/bin/quill plugin add` for each plugin
for plugin in $(echo "${QUILL_PLUGINS:-}" | tr ',' ' '); do
  #> Install the plugin, carrying on if it fails
  #= Run `$QUILL_HOME/bin/quill plugin add`
  "$QUILL_HOME/bin/quill" plugin add --yes "$plugin" || say "Skipped the $plugin plugin"
done
#> Abort if the installed binary does not run
#= Run `$QUILL_HOME/bin/quill` with `--version`, or else exit with an error
"$QUILL_HOME/bin/quill" --version >/dev/null 2>&1 || abort "the installed binary does not run on this system"
#> Measure the size of the installed version
#+ Set `size` to the total disk usage of `$version_dir`, in human-readable units
size="$(du -sh "$version_dir" | awk '{print $1}')"
#> Show the disk space used
#= Call `say`, which may print `This version uses $size of disk space`
say "This version uses $size of disk space"

#> Find which `quill` comes first on the path
#= Set `shadow` to the path or name of the command `quill`
shadow="$(command -v quill || true)"
#> Warn if another quill shadows the new one
#= May print `warning: $shadow comes earlier in your…`
if [ -n "$shadow" ] && [ "$shadow" != "$QUILL_HOME/bin/quill" ]; then
  echo "warning: $shadow comes earlier in your PATH and will be used instead" >&2
fi
#> Announce the successful install
#= Call `say`, which may print `quill $VERSION was installed successfully…`
say "quill $VERSION was installed successfully to $QUILL_HOME/bin"
#> Tell the user how to start using quill
#= Print `Open a new terminal, or run: . "$QUILL_HOME/env" &&…`
echo "Open a new terminal, or run:  . \"$QUILL_HOME/env\" && quill init"
