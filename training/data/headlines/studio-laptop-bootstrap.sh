#!/usr/bin/env bash
#> Stop at the first failing command or pipeline
#+ Exit on errors and detect pipe failures
set -eo pipefail
#> Default the workspace to `~/Developer`
#= Set `WORKSPACE` to `$STUDIO_WORKSPACE`, or `$HOME/Developer` if that is empty
WORKSPACE="${STUDIO_WORKSPACE:-$HOME/Developer}"
#> Set the dotfiles checkout path
#= Set `DOTFILES` to `$WORKSPACE/studio-dotfiles`
DOTFILES="$WORKSPACE/studio-dotfiles"
#> Name a dated folder for replaced dotfiles
DISPLACED="$HOME/.dotfiles-displaced/$(date +%F)"
#> Locate VS Code's user settings folder
#= Set `CODE_USER_DIR` to `$HOME/Library/Application Support/Code/User`
CODE_USER_DIR="$HOME/Library/Application Support/Code/User"
#> Set the path of the SSH key
#= Set `SSH_KEY` to `$HOME/.ssh/id_ed25519`
SSH_KEY="$HOME/.ssh/id_ed25519"
#> Turn off Homebrew's analytics and hints
export HOMEBREW_NO_ANALYTICS=1 HOMEBREW_NO_ENV_HINTS=1
#> Start an empty list of manual follow-ups
todo=()

#> Print a formatted message after a blank line
fancy() {
  local fmt="$1"; shift
  printf "\n\033[35m▸\033[0m $fmt\n" "$@"
}

#> Add a line to a file unless already there
#= Define `append_once`, which may append to `$file`
#+ Append the line `$line` to `$file`, unless it is already there
append_once() {
  #> Default the file to `~/.zshrc`
  local line="$1" file="${2:-$HOME/.zshrc}"
  #> Append the line if the file lacks it
  #+ Append the line `$line` to `$file`, unless it is already there
  grep -Fqsx -- "$line" "$file" || printf '%s\n' "$line" >>"$file"
}

#>> Ask a question where an empty answer means yes
agree() {
  #> Read the answer
  read -r -p "$1 [Y/n] " response
  #> Succeed on an empty or yes answer
  #+ Check whether `$response` is empty or `$response` starts with `y` or `Y`
  [[ -z "$response" || "$response" =~ ^[Yy] ]]
}

#> Clone a repository, or update it if present
clone_or_pull() {
  if [ -d "$2/.git" ]; then
    #> Fast-forward the checkout, noting a failure for later
    git -C "$2" pull --ff-only --quiet || todo+=("Update $2 by hand")
  else
    #> Clone the repository without file history blobs
    #= Clone `git@git.example.com:studio/$1.git`
    git clone --filter=blob:none "git@git.example.com:studio/$1.git" "$2"
  fi
}

#> Exit unless running on macOS
[[ "$OSTYPE" == darwin* ]] || { echo "This bootstrap is for macOS only." >&2; exit 1; }
#> Get the major macOS version
#= Extract `macos_major` from the macOS version
macos_major="$(sw_vers -productVersion | cut -d. -f1)"
#> Require macOS 14 or newer
#-
#= Exit with an error if `macos_major` is less than 14
if ((macos_major < 14)); then
  #> Ask the user to update macOS
  #= Call `fancy` with `macOS %s is too old…`
  fancy "macOS %s is too old. Please update in System Settings first." "$(sw_vers -productVersion)"
  exit 1
fi
#> Ask for the administrator password up front
sudo -v
#>> Keep sudo alive in the background until the script ends
#-
while kill -0 "$$" 2>/dev/null; do sudo -n true; sleep 50; done &
#>> Keep the Mac awake while this script runs
caffeinate -dis -w $$ &

#> Install the command line tools if missing
#= Open the installer for Apple's command line tools if `xcode-select` fails
#-
if ! xcode-select -p &>/dev/null; then
  #> Start the command line tools installer
  xcode-select --install
  #> Wait until the tools are installed
  #= Wait until `xcode-select -p` succeeds
  until xcode-select -p &>/dev/null; do sleep 10; done
fi
#> Pick Homebrew's prefix, installing Rosetta on ARM
#-
#= May install Rosetta 2 or set `BREW_PREFIX` to `/usr/local`
if [ "$(uname -m)" = arm64 ]; then
  BREW_PREFIX=/opt/homebrew
  #> Install Rosetta unless `oahd` is running
  #= Install Rosetta 2 unless a process matching `oahd` is running
  pgrep -q oahd || softwareupdate --install-rosetta --agree-to-license
else
  BREW_PREFIX=/usr/local
fi
#> Install Homebrew if it is missing
if [ ! -x "$BREW_PREFIX/bin/brew" ]; then
  #> Download and run the Homebrew installer without prompts
  NONINTERACTIVE=1 /bin/bash -c "$(curl -fsSL https://raw.githubusercontent.com/Homebrew/install/HEAD/install.sh)"
fi
#> Load Homebrew into this shell
eval "$("$BREW_PREFIX/bin/brew" shellenv)"
#> Load Homebrew in future login shells
#= Call `append_once` with `eval "$($BREW_PREFIX/bin/brew shellenv)"`
append_once "eval \"\$($BREW_PREFIX/bin/brew shellenv)\"" "$HOME/.zprofile"
#> Announce the Homebrew step
#= Print `▸ Updating Homebrew and installing…`
fancy "Updating Homebrew and installing the team's tools ..."
#> Update Homebrew
brew update --quiet
#> Install the team's tools with Homebrew
#= Install the packages of a Brewfile
brew bundle --file=- <<BREWFILE
brew "git"
brew "mise"
brew "mkcert"
brew "dockutil"
brew "postgresql@16"
cask "visual-studio-code"
BREWFILE
#> Offer each optional app that is not installed
#-
#= For each `cask`, may install cask `$cask`
for cask in figma slack rectangle; do
  #> Skip apps that are already installed
  #= Skip this round if package `$cask` is installed (as casks)
  brew list --cask "$cask" &>/dev/null && continue
  #> Install the app if the user agrees
  #= Install cask `$cask` if `agree` succeeds
  if agree "Install $cask?"; then brew install --cask "$cask"; fi
done

#> Get the user's full name from the directory service
#= Get the full name with `dscl`
full_name="$(dscl . -read "/Users/$USER" RealName | tail -n1 | xargs)"
#> Read the Git email, if one is configured
#= Get `email` from `git config`
email="$(git config --global user.email || true)"
#> Ask for a work email if there is none
#= Ask `Your work email` and read a line into `email` if `$email` is empty
[ -n "$email" ] || read -r -p "Your work email: " email
#> Set the Git author name and email
#= Set the Git setting `user.name` and `user.email`
git config --global user.name "$full_name" && git config --global user.email "$email"
#> Make Git rebase when pulling
#= Set `pull.rebase` to `true` in the user's global Git configuration
git config --global pull.rebase true
#> Create an SSH key if there is none
#= Check if the SSH key is missing
if [ ! -f "$SSH_KEY" ]; then
  #> Generate an Ed25519 key labelled with the email
  ssh-keygen -t ed25519 -C "$email" -f "$SSH_KEY"
  #> Add the key to the agent and keychain
  ssh-add --apple-use-keychain "$SSH_KEY"
  #> Copy the public key to the clipboard
  pbcopy <"$SSH_KEY.pub"
  #> Open the SSH key settings page
  #= Open `https://git.example.com/-/user_settings/ssh_keys`
  open "https://git.example.com/-/user_settings/ssh_keys"
  #> Wait for the user to paste the key
  read -r -p "The key is on your clipboard. Paste it in the browser, then press Return. "
fi
#> Trust the Git server's host key if unknown
#= May append the public SSH host keys of `git.example.com` to `known_hosts`, only of type `ed25519`
ssh-keygen -F git.example.com >/dev/null || ssh-keyscan -t ed25519 git.example.com >>"$HOME/.ssh/known_hosts"

#> Create the workspace and local directories
#= Create directories `$WORKSPACE`, `$HOME/.local/bin` and `$HOME/Pictures/Screenshots`
mkdir -p "$WORKSPACE" "$HOME/.local/bin" "$HOME/Pictures/Screenshots"
#> Get the latest dotfiles
clone_or_pull dotfiles "$DOTFILES"
#> Link each dotfile into the home directory
#= In a loop, move `$dest` into `$DISPLACED/` if `$dest` exists
#-
while IFS= read -r -d '' src; do
  #>> Map the source path to its place under home
  #= Set `dest` to `$HOME/${src#"$DOTFILES"/home/}`
  dest="$HOME/${src#"$DOTFILES"/home/}"
  #> Skip links that are already correct
  #= Skip this round if the target of the symbolic link `$dest` is `$src`
  [ "$(readlink "$dest")" = "$src" ] && continue
  #> Move an existing file out of the way
  #= Move `$dest` into `$DISPLACED/` if `$dest` exists
  if [ -e "$dest" ]; then
    mkdir -p "$DISPLACED" && mv "$dest" "$DISPLACED/"
  fi
  #> Create the destination's parent directory
  #-
  mkdir -p "$(dirname "$dest")"
  #> Link the dotfile into place
  #= Symlink `$dest` to `$src`
  ln -sv "$src" "$dest"
done < <(find "$DOTFILES/home" -type f -not -name .DS_Store -print0)
#>> Delete broken symlinks in the home directory
find "$HOME" -maxdepth 1 -type l ! -exec test -e {} \; -delete
#> Switch the login shell to zsh if needed
#= May change the login shell of `$USER` and more
if [ "${SHELL##*/}" != zsh ]; then
  #> Register zsh as an allowed shell
  #= Append to `/etc/shells` if `grep` fails
  #-
  grep -qx "$(command -v zsh)" /etc/shells || command -v zsh | sudo tee -a /etc/shells
  #> Make zsh the user's login shell
  #= Change the login shell of `$USER`
  sudo chsh -s "$(command -v zsh)" "$USER"
fi

#> Activate mise in new shells
#= Call `append_once` with `eval "$(mise activate zsh)"`
append_once 'eval "$(mise activate zsh)"'
#> Install Node, Python and Ruby as global defaults
#= Run `mise` with `use --global node@lts python@3.12 ruby@3.3`
mise use --global node@lts python@3.12 ruby@3.3
#> Enable Corepack
mise exec -- corepack enable
#> Install the local certificate authority
#= Run `mkcert` with `-install`
mkcert -install
#> Create a wildcard certificate for `studio.test`
#= Run `mkcert`
mkcert -cert-file "$WORKSPACE/dev.crt" -key-file "$WORKSPACE/dev.key" '*.studio.test' localhost
#> Start PostgreSQL as a service
brew services start postgresql@16
#> Wait for PostgreSQL to accept connections
#= Repeatedly run `pg_isready` with `-q` and, each time that fails, wait for 1 second
until "$(brew --prefix postgresql@16)/bin/pg_isready" -q; do sleep 1; done
#> Fetch each team project and run its setup
#= Call `clone_or_pull` and more for each project
for project in storefront design-system billing-api; do
  clone_or_pull "$project" "$WORKSPACE/$project"
  #> Run the project's setup, noting a failure for later
  #= Change to `$WORKSPACE/$project` and run `./bin/setup`, or else extend `todo`
  (cd "$WORKSPACE/$project" && ./bin/setup) || todo+=("Finish setting up $project")
done

#>> Install the listed editor extensions that are missing
comm -23 <(sort "$DOTFILES/vscode/extensions.txt") <(code --list-extensions | sort) | xargs -L1 code --install-extension
#> Copy the editor settings unless the user has some
#= Copy `settings.json` into `$CODE_USER_DIR/` unless `$CODE_USER_DIR/settings.json` exists
[ -f "$CODE_USER_DIR/settings.json" ] || cp "$DOTFILES/vscode/settings.json" "$CODE_USER_DIR/"
#> Unzip the brand fonts into the user's font folder
#= Extract `'*.otf'` from `brand-fonts.zip` into `$HOME/Library/Fonts`
unzip -joq "$DOTFILES/fonts/brand-fonts.zip" '*.otf' -d "$HOME/Library/Fonts"
#> Install the VPN client if it is missing
#= Check if `/Applications/Studio VPN.app` is missing; may delete files
if [ ! -d "/Applications/Studio VPN.app" ]; then
  #> Download the VPN disk image
  #= Download `StudioVPN-latest.dmg` from `it.example.com` to `vpn.dmg`
  curl -fL# -o "$TMPDIR/vpn.dmg" "https://it.example.com/downloads/macos/StudioVPN-latest.dmg"
  #>> Mount the image and capture its volume path
  #= Mount the disk image `vpn.dmg`, and keep the output in `volume`
  #+ Mount the disk image `$TMPDIR/vpn.dmg`, hidden from the Finder, and keep the output in `volume`
  volume="$(hdiutil attach -nobrowse "$TMPDIR/vpn.dmg" | grep -o '/Volumes/.*')"
  #> Install the VPN package from the volume
  #= Install the macOS package `Install.pkg` on `/`, as root
  sudo installer -pkg "$volume/Install.pkg" -target /
  #> Eject the volume and delete the image
  #= Detach the disk image at `$volume`; on success, delete `$TMPDIR/vpn.dmg`
  hdiutil detach -quiet "$volume" && rm "$TMPDIR/vpn.dmg"
fi

#> Apply the recommended macOS settings if the user agrees
#= May run `dockutil` with `--remove all --no-restart` and more
if agree "Apply the recommended macOS settings?"; then
  #> Quit System Settings
  osascript -e 'tell application "System Settings" to quit'
  #> Show all file extensions
  defaults write NSGlobalDomain AppleShowAllExtensions -bool true
  #> Set a fast key repeat rate
  defaults write NSGlobalDomain KeyRepeat -int 2
  #> Stop writing `.DS_Store` files on network shares
  defaults write com.apple.desktopservices DSDontWriteNetworkStores -bool true
  #> Save screenshots in their own folder
  defaults write com.apple.screencapture location -string "$HOME/Pictures/Screenshots"
  #> Unhide the `Library` folder
  chflags nohidden ~/Library
  #> Remove every item from the Dock
  dockutil --remove all --no-restart
  #> Add the editor to the Dock
  #= Run `dockutil` with `/Applications/Visual Studio Code.app`
  dockutil --add "/Applications/Visual Studio Code.app" --no-restart
  #> Restart Finder, the Dock and the menu bar
  #= Terminate all processes named `Finder`, `Dock` or `SystemUIServer`
  killall Finder Dock SystemUIServer 2>/dev/null || true
fi
#> Turn on the application firewall
#= Run `socketfilterfw` with `--setglobalstate on`, as root
sudo /usr/libexec/ApplicationFirewall/socketfilterfw --setglobalstate on >/dev/null
#>> Enable Touch ID for sudo from the PAM template
#-
#= Write `/etc/pam.d/sudo_local` with text from `sudo_local.template`
sed 's/^#auth/auth/' /etc/pam.d/sudo_local.template | sudo tee /etc/pam.d/sudo_local >/dev/null
#> Add a reminder if FileVault is off
#= May add `Turn on FileVault in System Settings` to `todo`
fdesetup status | grep -q 'is On' || todo+=("Turn on FileVault in System Settings")
#> Read the Mac's serial number
#= Extract `serial` from `system_profiler SPHardwareDataType`
#-
serial="$(system_profiler SPHardwareDataType | awk -F': ' '/Serial Number/ {print $2}')"
#> Name the computer after the user and serial number
#= Set the Mac's `ComputerName` to `studio-$USER-${serial: -4}`
#-
sudo scutil --set ComputerName "studio-$USER-${serial: -4}"
#> Exclude the workspace from Time Machine
#= Exclude `$WORKSPACE` from Time Machine backups
tmutil addexclusion "$WORKSPACE"
#> Offer to install the mobile toolchain
#= Run `xcodes install` and more if `agree` succeeds
if agree "Will you work on the mobile apps?"; then
  #> Install the latest Xcode and select it
  #= Run `xcodes` with `install --latest --select`
  xcodes install --latest --select
  #> Accept the Xcode licence
  #= Run `xcodebuild` with `-license accept`, as root
  sudo xcodebuild -license accept
  #> Download the iOS platform
  #= Run `xcodebuild` with `-downloadPlatform iOS`
  xcodebuild -downloadPlatform iOS
  #> Set the Android SDK location
  #= Export `ANDROID_HOME` as `$HOME/Library/Android/sdk`
  export ANDROID_HOME="$HOME/Library/Android/sdk"
  #> Accept all Android SDK licences
  #= Run `sdkmanager`, with input from `yes`
  (set +o pipefail; yes | sdkmanager --sdk_root="$ANDROID_HOME" --licenses >/dev/null)
  #> Install the Android platform and build tools
  #= Run `sdkmanager` with `--sdk_root="$ANDROID_HOME" platform-tools "platforms;android-35" "build-tools;35.0.0"`
  sdkmanager --sdk_root="$ANDROID_HOME" platform-tools "platforms;android-35" "build-tools;35.0.0"
  #> Put the Android platform tools on `PATH` in new shells
  #= Call `append_once` with `export PATH="$PATH:$ANDROID_HOME/platform-tools"`
  append_once "export PATH=\"\$PATH:$ANDROID_HOME/platform-tools\""
fi
#> Start the container VM unless it is running
#= Run `colima status`, or else run `colima start`
colima status &>/dev/null || colima start --cpu 4 --memory 8 --vm-type vz
#> Install the Python command-line tools
#= May install the tool with pipx for each tool
for tool in pre-commit httpie pgcli; do
  #> Install the tool with pipx unless it is there
  #= May install `$tool` with pipx
  pipx list --short | grep -q "^$tool " || pipx install "$tool"
done
#> Make Git sign with SSH keys
#= Set `gpg.format` to `ssh` in the user's global Git configuration
git config --global gpg.format ssh
#> Use the SSH key as Git's signing key
#= Set `user.signingkey` to `$SSH_KEY.pub` in the user's global Git configuration
git config --global user.signingkey "$SSH_KEY.pub"
#> List the user's key as an allowed signer
#= Write `$HOME/.ssh/allowed_signers`
echo "$email $(cut -d' ' -f1,2 "$SSH_KEY.pub")" >"$HOME/.ssh/allowed_signers"
#> Add the office printer if it is missing
#= Run `lpadmin` if `lpstat -p Studio_Floor2` fails
if ! lpstat -p Studio_Floor2 &>/dev/null; then
  #> Add and enable the second-floor printer
  #= Run `lpadmin` with `-p Studio_Floor2 -E -v ipp://printer2.example.com/ipp/print -m everywhere`
  lpadmin -p Studio_Floor2 -E -v ipp://printer2.example.com/ipp/print -m everywhere
fi
#> Flush the DNS cache
#= Empty the directory service's cache, which includes DNS answers
sudo dscacheutil -flushcache
#> Run the user's own additions if present
#= Load `$HOME/.bootstrap.local` if it exists
[ -f "$HOME/.bootstrap.local" ] && . "$HOME/.bootstrap.local"
#> Delete Homebrew's old versions and cached downloads
brew cleanup --prune=all -s
#> List any remaining manual steps
#= Call `fancy` and more if the array `todo` has items
if [ "${#todo[@]}" -gt 0 ]; then
  #> Say how many things are left to do
  #= Call `fancy` with `Almost there. %d things are left for you`
  fancy "Almost there. %d things are left for you:" "${#todo[@]}"
  #> Print each item with a checkbox
  printf '  [ ] %s\n' "${todo[@]}"
fi
#> Show a notification that the laptop is ready
osascript -e 'display notification "Your laptop is ready." with title "Studio bootstrap"'
