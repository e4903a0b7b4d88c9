#!/usr/bin/env bash
#> Stop on errors and unset variables
set -eu
#> Install under `~/.quill` unless told otherwise
QUILL_HOME="${QUILL_INSTALL_ROOT:-${HOME}/.quill}"
#> Set the download site, allowing a mirror override
DOWNLOAD_BASE="${QUILL_MIRROR:-https://downloads.example.com/quill/releases}"
#> Default to the stable channel
CHANNEL="${QUILL_CHANNEL:-stable}"
#> Set where the install receipt is kept
RECEIPT_FILE="${XDG_CONFIG_HOME:-$HOME/.config}/quill/install-receipt.json"
MODIFY_PATH=yes

#>> Use colours only on a terminal without `NO_COLOR`
if [ -t 1 ] && [ -z "${NO_COLOR:-}" ]; then
  #> Get the terminal code for bold text
  bold="$(tput bold 2>/dev/null || printf '')"
  red="$(tput setaf 1 2>/dev/null || printf '')"
  #> Get the code that resets text formatting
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
grab() {
  #> Take the URL and destination from the arguments
  local url="$1" dest="$2"
  if has curl; then
    #> Download the URL over HTTPS only, with retries
    curl --proto '=https' --tlsv1.2 --fail --location --retry 3 --silent --show-error -o "$dest" "$url"
  elif has wget; then
    #> Download the URL to the destination with `wget`
    wget --https-only --quiet --tries=3 --output-document="$dest" "$url"
  else
    #> Abort because no download tool is available
    abort "either curl or wget is needed to download quill"
  fi
}

#> Print the target triple for this machine
detect_target() {
  local kernel machine libc
  #> Get the kernel name in lowercase
  kernel="$(uname -s | tr '[:upper:]' '[:lower:]')"
  #> Get the machine architecture
  machine="$(uname -m)"
  #> Normalise the architecture name, rejecting unsupported ones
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
  ldd --version 2>&1 | grep -qi musl && libc=musl
  #> Print the triple for Linux or macOS, or abort
  case "$kernel" in
    linux) echo "${machine}-unknown-linux-${libc}" ;;
    darwin) echo "${machine}-apple-darwin" ;;
    mingw* | msys* | cygwin*)
      #> Send Windows users to the PowerShell installer and abort
      abort "on Windows, please use install.ps1 from PowerShell instead"
      ;;
    *) abort "unsupported system: $kernel" ;;
  esac
}

#> Print a file's SHA-256 using whichever tool exists
digest_of() {
  if has sha256sum; then
    #> Print just the file's SHA-256 hash
    sha256sum "$1" | cut -d' ' -f1
  else
    #> Compute the file's SHA-256 with OpenSSL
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
      for candidate in "$HOME/.bashrc" "$HOME/.bash_profile" "$HOME/.profile"; do
        [ -f "$candidate" ] && { echo "$candidate"; return; }
      done
      ;;
    *) echo "$HOME/.profile" ;;
  esac
}

#> Read the installer's options
for arg in "$@"; do
  case "$arg" in
    --version=*)
      #> Take the version from the option's value
      VERSION="${arg#*=}"
      ;;
    --no-modify-path) MODIFY_PATH=no ;;
    -q | --quiet) QUIET=1 ;;
    --uninstall) UNINSTALL=1 ;;
    *)
      #> Reject the unknown option
      abort "unrecognised option '$arg' (try --version=X or --no-modify-path)"
      ;;
  esac
done

#> Delete quill and exit when asked to uninstall
if [ -n "${UNINSTALL:-}" ]; then
  #> Delete the installed binaries, versions and env file
  rm -rf "${QUILL_HOME:?}/bin" "${QUILL_HOME:?}/versions" "${QUILL_HOME:?}/env"
  #> Delete the install receipt
  rm -f -- "$RECEIPT_FILE"
  #>> Remove the quill line from the shell profile
  sed -i.bak '\|\.quill/env|d' "$(profile_for_shell)"
  #> Say that quill was removed and notebooks were kept
  say "quill has been removed. Your notebooks in $QUILL_HOME/data were kept."
  exit 0
fi

#> Refuse to run under `sudo`
if [ "$(id -u)" -eq 0 ] && [ -n "${SUDO_USER:-}" ]; then
  abort "do not run this installer with sudo; it installs into your home directory"
fi
#> Require the basic tools the installer uses
for needed in tar gzip mktemp uname; do
  #> Abort if the command is missing
  has "$needed" || abort "required command not found: $needed"
done

#> Detect the target platform
TARGET="$(detect_target)"
#> Create a temporary scratch directory
scratch="$(mktemp -d 2>/dev/null || mktemp -d -t quill-install)"
#> Delete the scratch directory on exit or interrupt
trap 'rm -rf "$scratch"' EXIT INT TERM

#> Look up the channel's latest version if none was given
if [ -z "${VERSION:-}" ]; then
  #> Announce the lookup of the newest release
  say "Looking up the newest release on the $CHANNEL channel"
  #> Download the channel manifest
  grab "${DOWNLOAD_BASE}/channels/${CHANNEL}.json" "$scratch/channel.json"
  #>> Extract the `version` field from the channel manifest
  VERSION="$(sed -n 's/.*"version"[[:space:]]*:[[:space:]]*"\([^"]*\)".*/\1/p' "$scratch/channel.json" | head -n1)"
  #> Abort if no version was found
  [ -n "$VERSION" ] || abort "could not work out the latest version from the manifest"
fi
#> Strip the leading `v` from the version
VERSION="${VERSION#v}"
#>> Require a version like `1.2.3` with an optional suffix
echo "$VERSION" | grep -Eq '^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$' || abort "bad version: $VERSION"

#> Exit early if this version is already installed
if [ -x "$QUILL_HOME/bin/quill" ]; then
  #> Ask the installed quill for its version
  current="$("$QUILL_HOME/bin/quill" --version 2>/dev/null | awk '{print $2}')"
  if [ "$current" = "$VERSION" ]; then
    #> Say that there is nothing to install
    say "quill $VERSION is already installed, nothing to do"
    exit 0
  fi
  #> Show the old and new versions
  say "Upgrading quill from ${current:-an unknown version} to $VERSION"
fi

#> Name the archive for this version and target
archive="quill-${VERSION}-${TARGET}.tar.gz"
#> Build the archive's download URL
archive_url="${DOWNLOAD_BASE}/download/v${VERSION}/${archive}"
#> Download the release archive or abort
grab "$archive_url" "$scratch/$archive" || abort "download failed: $archive_url"
#> Download the release's checksum list
grab "${DOWNLOAD_BASE}/download/v${VERSION}/SHA256SUMS" "$scratch/SHA256SUMS"
#>> Look up the archive's expected checksum
expected="$(awk -v f="$archive" '$2 == f || $2 == "*" f {print $1}' "$scratch/SHA256SUMS")"
#> Compute the downloaded archive's checksum
actual="$(digest_of "$scratch/$archive")"
#> Abort if the checksums differ
if [ "$expected" != "$actual" ]; then
  #> Show the expected and actual checksums
  printf '  expected: %s\n  actual:   %s\n' "$expected" "$actual" >&2
  abort "checksum mismatch for $archive"
fi
#> Verify the archive's signature if `minisign` is available
if has minisign; then
  #> Download the archive's signature
  grab "${archive_url}.minisig" "$scratch/${archive}.minisig"
  #> Abort unless the signature matches the public key
  minisign -Vqm "$scratch/$archive" -P "$QUILL_PUBLIC_KEY" || abort "signature check failed"
fi

version_dir="$QUILL_HOME/versions/$VERSION"
#> Create the version, bin and receipt directories
mkdir -p "$version_dir" "$QUILL_HOME/bin" "$(dirname "$RECEIPT_FILE")"
#> Unpack the archive into the version directory
tar -xzf "$scratch/$archive" -C "$version_dir" --strip-components=1 --no-same-owner
#> Make the quill binaries executable
chmod 755 "$version_dir/quill" "$version_dir/quill-daemon"
#>> Clear the quarantine flag on macOS
[ "$(uname -s)" != Darwin ] || xattr -dr com.apple.quarantine "$version_dir" 2>/dev/null || true
#> Link both binaries into the bin directory
for exe in quill quill-daemon; do
  #> Point the bin link at this version's executable
  ln -sfn "../versions/$VERSION/$exe" "$QUILL_HOME/bin/$exe"
done
#>> Delete all but the three newest version directories
ls -1dt "$QUILL_HOME"/versions/*/ | tail -n +4 | while read -r stale; do rm -rf "$stale"; done

#> Write an env script that puts quill on `PATH`
cat > "$QUILL_HOME/env" <<EOF
case ":\$PATH:" in
  *":$QUILL_HOME/bin:"*) ;;
  *) export PATH="$QUILL_HOME/bin:\$PATH" ;;
esac
EOF

#> Hook quill into the shell profile unless opted out
if [ "$MODIFY_PATH" = yes ]; then
  #> Find the profile for the user's shell
  profile="$(profile_for_shell)"
  #> Add the env script to the profile if missing
  if ! grep -qsF "$QUILL_HOME/env" "$profile"; then
    #> Append a line to the profile that sources the env script
    printf '\n. "%s/env"\n' "$QUILL_HOME" >> "$profile"
    #> Report which profile was changed
    say "Added quill to your PATH in ${profile/#$HOME/\~}"
  fi
fi
#> Add quill to later steps' path in GitHub Actions
[ -z "${GITHUB_PATH:-}" ] || echo "$QUILL_HOME/bin" >> "$GITHUB_PATH"

#> Choose the user's Bash completions directory
completions="${XDG_DATA_HOME:-$HOME/.local/share}/bash-completion/completions"
#> Generate quill's Bash completions
mkdir -p "$completions" && "$QUILL_HOME/bin/quill" completions bash > "$completions/quill"
#> Record the version, target and time in the receipt
printf '{"version":"%s","target":"%s","installed":"%s"}\n' "$VERSION" "$TARGET" "$(date -u +%FT%TZ)" > "$RECEIPT_FILE"

#> Set the location used by old versions of quill
legacy_dir="$HOME/.local/lib/quill-cli"
#> Migrate and delete an old-style installation
if [ -d "$legacy_dir" ]; then
  #> Announce the move of the old notebooks
  say "Moving your notebooks from $legacy_dir to $QUILL_HOME/data"
  #> Create the data directory
  mkdir -p "$QUILL_HOME/data"
  #> Copy the old notebooks into the data directory or abort
  cp -Rp "$legacy_dir/notebooks/." "$QUILL_HOME/data/" || abort "could not copy your notebooks"
  #> Delete the old installation and its launcher
  rm -rf "$legacy_dir" "$HOME/.local/bin/quill-cli"
fi
#> Set up fish if it is installed
if has fish; then
  #> Locate fish's configuration directory
  fish_dir="${XDG_CONFIG_HOME:-$HOME/.config}/fish"
  #> Create fish's `conf.d` and `completions` directories
  mkdir -p "$fish_dir/conf.d" "$fish_dir/completions"
  #> Put quill on fish's path
  echo "fish_add_path --global '$QUILL_HOME/bin'" > "$fish_dir/conf.d/quill.fish"
  #> Generate quill's fish completions
  "$QUILL_HOME/bin/quill" completions fish > "$fish_dir/completions/quill.fish"
fi
#> Install the compressed man pages
for page in "$version_dir"/man/*.1; do
  #> Skip anything that is not a file
  [ -f "$page" ] || continue
  #> Create the user's man directory
  install -d "$HOME/.local/share/man/man1"
  #> Compress the page into the man directory
  gzip -9nc "$page" > "$HOME/.local/share/man/man1/$(basename "$page").gz"
done
#> Register the sync daemon with launchd or systemd
case "$TARGET" in
  *-apple-darwin)
    #> Set the path of the launch agent
    plist="$HOME/Library/LaunchAgents/com.example.quill.daemon.plist"
    #> Unload any earlier launch agent
    launchctl bootout "gui/$(id -u)" "$plist" 2>/dev/null || true
    #> Write the launch agent from its template
    sed "s|__QUILL_HOME__|$QUILL_HOME|g" "$version_dir/share/daemon.plist.in" > "$plist"
    #> Load the launch agent for this user
    launchctl bootstrap "gui/$(id -u)" "$plist"
    ;;
  *-linux-*)
    #> Start the daemon if a systemd user session is available
    if systemctl --user show-environment >/dev/null 2>&1; then
      #> Install the daemon's user unit
      install -Dm644 "$version_dir/share/quill-daemon.service" "$HOME/.config/systemd/user/quill-daemon.service"
      #> Enable and start the daemon for this user
      systemctl --user enable --now quill-daemon.service
    else
      #> Explain how to start the daemon by hand
      say "No systemd user session was found; start syncing with 'quill-daemon &'"
    fi
    #> Install the desktop entry
    desktop-file-install --dir="$HOME/.local/share/applications" "$version_dir/share/quill.desktop" || true
    #> Make quill the handler for `quill:` links
    has xdg-mime && xdg-mime default quill.desktop x-scheme-handler/quill
    #>> List the shared libraries quill needs but cannot find
    missing_libs="$(ldd "$version_dir/quill" 2>/dev/null | awk '/not found/ {print $1}' | tr '\n' ' ')"
    #> Warn about any missing libraries
    [ -z "$missing_libs" ] || echo "warning: please install these libraries: $missing_libs" >&2
    ;;
esac
#> Install each requested plugin
for plugin in $(echo "${QUILL_PLUGINS:-}" | tr ',' ' '); do
  #> Install the plugin, carrying on if it fails
  "$QUILL_HOME/bin/quill" plugin add --yes "$plugin" || say "Skipped the $plugin plugin"
done
#> Abort if the installed binary does not run
"$QUILL_HOME/bin/quill" --version >/dev/null 2>&1 || abort "the installed binary does not run on this system"
#> Measure the size of the installed version
size="$(du -sh "$version_dir" | awk '{print $1}')"
#> Show the disk space used
say "This version uses $size of disk space"

#> Find which `quill` comes first on the path
shadow="$(command -v quill || true)"
#> Warn if another quill shadows the new one
if [ -n "$shadow" ] && [ "$shadow" != "$QUILL_HOME/bin/quill" ]; then
  echo "warning: $shadow comes earlier in your PATH and will be used instead" >&2
fi
#> Announce the successful install
say "quill $VERSION was installed successfully to $QUILL_HOME/bin"
#> Tell the user how to start using quill
echo "Open a new terminal, or run:  . \"$QUILL_HOME/env\" && quill init"
