#!/usr/bin/env bash
#> Stop at the first failing command or pipeline
set -eo pipefail
#> Default the workspace to `~/Developer`
WORKSPACE="${STUDIO_WORKSPACE:-$HOME/Developer}"
#> Set the dotfiles checkout path
DOTFILES="$WORKSPACE/studio-dotfiles"
#> Name a dated folder for replaced dotfiles
DISPLACED="$HOME/.dotfiles-displaced/$(date +%F)"
#> Locate VS Code's user settings folder
CODE_USER_DIR="$HOME/Library/Application Support/Code/User"
#> Set the path of the SSH key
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
append_once() {
  #> Default the file to `~/.zshrc`
  local line="$1" file="${2:-$HOME/.zshrc}"
  #> Append the line if the file lacks it
  grep -Fqsx -- "$line" "$file" || printf '%s\n' "$line" >>"$file"
}

#>> Ask a question where an empty answer means yes
agree() {
  #> Read the answer
  read -r -p "$1 [Y/n] " response
  #> Succeed on an empty or yes answer
  [[ -z "$response" || "$response" =~ ^[Yy] ]]
}

#> Clone a repository, or update it if present
clone_or_pull() {
  if [ -d "$2/.git" ]; then
    #> Fast-forward the checkout, noting a failure for later
    git -C "$2" pull --ff-only --quiet || todo+=("Update $2 by hand")
  else
    #> Clone the repository without file history blobs
    git clone --filter=blob:none "git@git.example.com:studio/$1.git" "$2"
  fi
}

#> Exit unless running on macOS
[[ "$OSTYPE" == darwin* ]] || { echo "This bootstrap is for macOS only." >&2; exit 1; }
#> Get the major macOS version
macos_major="$(sw_vers -productVersion | cut -d. -f1)"
#> Require macOS 14 or newer
if ((macos_major < 14)); then
  #> Ask the user to update macOS
  fancy "macOS %s is too old. Please update in System Settings first." "$(sw_vers -productVersion)"
  exit 1
fi
#> Ask for the administrator password up front
sudo -v
#>> Keep sudo alive in the background until the script ends
while kill -0 "$$" 2>/dev/null; do sudo -n true; sleep 50; done &
#>> Keep the Mac awake while this script runs
caffeinate -dis -w $$ &

#> Install the command line tools if missing
if ! xcode-select -p &>/dev/null; then
  #> Start the command line tools installer
  xcode-select --install
  #> Wait until the tools are installed
  until xcode-select -p &>/dev/null; do sleep 10; done
fi
#> Pick Homebrew's prefix, installing Rosetta on ARM
if [ "$(uname -m)" = arm64 ]; then
  BREW_PREFIX=/opt/homebrew
  #> Install Rosetta unless `oahd` is running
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
append_once "eval \"\$($BREW_PREFIX/bin/brew shellenv)\"" "$HOME/.zprofile"
#> Announce the Homebrew step
fancy "Updating Homebrew and installing the team's tools ..."
#> Update Homebrew
brew update --quiet
#> Install the team's tools with Homebrew
brew bundle --file=- <<BREWFILE
brew "git"
brew "mise"
brew "mkcert"
brew "dockutil"
brew "postgresql@16"
cask "visual-studio-code"
BREWFILE
#> Offer each optional app that is not installed
for cask in figma slack rectangle; do
  #> Skip apps that are already installed
  brew list --cask "$cask" &>/dev/null && continue
  #> Install the app if the user agrees
  if agree "Install $cask?"; then brew install --cask "$cask"; fi
done

#> Get the user's full name from the directory service
full_name="$(dscl . -read "/Users/$USER" RealName | tail -n1 | xargs)"
#> Read the Git email, if one is configured
email="$(git config --global user.email || true)"
#> Ask for a work email if there is none
[ -n "$email" ] || read -r -p "Your work email: " email
#> Set the Git author name and email
git config --global user.name "$full_name" && git config --global user.email "$email"
#> Make Git rebase when pulling
git config --global pull.rebase true
#> Create an SSH key if there is none
if [ ! -f "$SSH_KEY" ]; then
  #> Generate an Ed25519 key labelled with the email
  ssh-keygen -t ed25519 -C "$email" -f "$SSH_KEY"
  #> Add the key to the agent and keychain
  ssh-add --apple-use-keychain "$SSH_KEY"
  #> Copy the public key to the clipboard
  pbcopy <"$SSH_KEY.pub"
  #> Open the SSH key settings page
  open "https://git.example.com/-/user_settings/ssh_keys"
  #> Wait for the user to paste the key
  read -r -p "The key is on your clipboard. Paste it in the browser, then press Return. "
fi
#> Trust the Git server's host key if unknown
ssh-keygen -F git.example.com >/dev/null || ssh-keyscan -t ed25519 git.example.com >>"$HOME/.ssh/known_hosts"

#> Create the workspace and local directories
mkdir -p "$WORKSPACE" "$HOME/.local/bin" "$HOME/Pictures/Screenshots"
#> Get the latest dotfiles
clone_or_pull dotfiles "$DOTFILES"
#> Link each dotfile into the home directory
while IFS= read -r -d '' src; do
  #>> Map the source path to its place under home
  dest="$HOME/${src#"$DOTFILES"/home/}"
  #> Skip links that are already correct
  [ "$(readlink "$dest")" = "$src" ] && continue
  #> Move an existing file out of the way
  if [ -e "$dest" ]; then
    mkdir -p "$DISPLACED" && mv "$dest" "$DISPLACED/"
  fi
  #> Create the destination's parent directory
  mkdir -p "$(dirname "$dest")"
  #> Link the dotfile into place
  ln -sv "$src" "$dest"
done < <(find "$DOTFILES/home" -type f -not -name .DS_Store -print0)
#>> Delete broken symlinks in the home directory
find "$HOME" -maxdepth 1 -type l ! -exec test -e {} \; -delete
#> Switch the login shell to zsh if needed
if [ "${SHELL##*/}" != zsh ]; then
  #> Register zsh as an allowed shell
  grep -qx "$(command -v zsh)" /etc/shells || command -v zsh | sudo tee -a /etc/shells
  #> Make zsh the user's login shell
  sudo chsh -s "$(command -v zsh)" "$USER"
fi

#> Activate mise in new shells
append_once 'eval "$(mise activate zsh)"'
#> Install Node, Python and Ruby as global defaults
mise use --global node@lts python@3.12 ruby@3.3
#> Enable Corepack
mise exec -- corepack enable
#> Install the local certificate authority
mkcert -install
#> Create a wildcard certificate for `studio.test`
mkcert -cert-file "$WORKSPACE/dev.crt" -key-file "$WORKSPACE/dev.key" '*.studio.test' localhost
#> Start PostgreSQL as a service
brew services start postgresql@16
#> Wait for PostgreSQL to accept connections
until "$(brew --prefix postgresql@16)/bin/pg_isready" -q; do sleep 1; done
#> Fetch each team project and run its setup
for project in storefront design-system billing-api; do
  clone_or_pull "$project" "$WORKSPACE/$project"
  #> Run the project's setup, noting a failure for later
  (cd "$WORKSPACE/$project" && ./bin/setup) || todo+=("Finish setting up $project")
done

#>> Install the listed editor extensions that are missing
comm -23 <(sort "$DOTFILES/vscode/extensions.txt") <(code --list-extensions | sort) | xargs -L1 code --install-extension
#> Copy the editor settings unless the user has some
[ -f "$CODE_USER_DIR/settings.json" ] || cp "$DOTFILES/vscode/settings.json" "$CODE_USER_DIR/"
#> Unzip the brand fonts into the user's font folder
unzip -joq "$DOTFILES/fonts/brand-fonts.zip" '*.otf' -d "$HOME/Library/Fonts"
#> Install the VPN client if it is missing
if [ ! -d "/Applications/Studio VPN.app" ]; then
  #> Download the VPN disk image
  curl -fL# -o "$TMPDIR/vpn.dmg" "https://it.example.com/downloads/macos/StudioVPN-latest.dmg"
  #>> Mount the image and capture its volume path
  volume="$(hdiutil attach -nobrowse "$TMPDIR/vpn.dmg" | grep -o '/Volumes/.*')"
  #> Install the VPN package from the volume
  sudo installer -pkg "$volume/Install.pkg" -target /
  #> Eject the volume and delete the image
  hdiutil detach -quiet "$volume" && rm "$TMPDIR/vpn.dmg"
fi

#> Apply the recommended macOS settings if the user agrees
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
  dockutil --add "/Applications/Visual Studio Code.app" --no-restart
  #> Restart Finder, the Dock and the menu bar
  killall Finder Dock SystemUIServer 2>/dev/null || true
fi
#> Turn on the application firewall
sudo /usr/libexec/ApplicationFirewall/socketfilterfw --setglobalstate on >/dev/null
#>> Enable Touch ID for sudo from the PAM template
sed 's/^#auth/auth/' /etc/pam.d/sudo_local.template | sudo tee /etc/pam.d/sudo_local >/dev/null
#> Add a reminder if FileVault is off
fdesetup status | grep -q 'is On' || todo+=("Turn on FileVault in System Settings")
#> Read the Mac's serial number
serial="$(system_profiler SPHardwareDataType | awk -F': ' '/Serial Number/ {print $2}')"
#> Name the computer after the user and serial number
sudo scutil --set ComputerName "studio-$USER-${serial: -4}"
#> Exclude the workspace from Time Machine
tmutil addexclusion "$WORKSPACE"
#> Offer to install the mobile toolchain
if agree "Will you work on the mobile apps?"; then
  #> Install the latest Xcode and select it
  xcodes install --latest --select
  #> Accept the Xcode licence
  sudo xcodebuild -license accept
  #> Download the iOS platform
  xcodebuild -downloadPlatform iOS
  #> Set the Android SDK location
  export ANDROID_HOME="$HOME/Library/Android/sdk"
  #> Accept all Android SDK licences
  (set +o pipefail; yes | sdkmanager --sdk_root="$ANDROID_HOME" --licenses >/dev/null)
  #> Install the Android platform and build tools
  sdkmanager --sdk_root="$ANDROID_HOME" platform-tools "platforms;android-35" "build-tools;35.0.0"
  #> Put the Android platform tools on `PATH` in new shells
  append_once "export PATH=\"\$PATH:$ANDROID_HOME/platform-tools\""
fi
#> Start the container VM unless it is running
colima status &>/dev/null || colima start --cpu 4 --memory 8 --vm-type vz
#> Install the Python command-line tools
for tool in pre-commit httpie pgcli; do
  #> Install the tool with pipx unless it is there
  pipx list --short | grep -q "^$tool " || pipx install "$tool"
done
#> Make Git sign with SSH keys
git config --global gpg.format ssh
#> Use the SSH key as Git's signing key
git config --global user.signingkey "$SSH_KEY.pub"
#> List the user's key as an allowed signer
echo "$email $(cut -d' ' -f1,2 "$SSH_KEY.pub")" >"$HOME/.ssh/allowed_signers"
#> Add the office printer if it is missing
if ! lpstat -p Studio_Floor2 &>/dev/null; then
  #> Add and enable the second-floor printer
  lpadmin -p Studio_Floor2 -E -v ipp://printer2.example.com/ipp/print -m everywhere
fi
#> Flush the DNS cache
sudo dscacheutil -flushcache
#> Run the user's own additions if present
[ -f "$HOME/.bootstrap.local" ] && . "$HOME/.bootstrap.local"
#> Delete Homebrew's old versions and cached downloads
brew cleanup --prune=all -s
#> List any remaining manual steps
if [ "${#todo[@]}" -gt 0 ]; then
  #> Say how many things are left to do
  fancy "Almost there. %d things are left for you:" "${#todo[@]}"
  #> Print each item with a checkbox
  printf '  [ ] %s\n' "${todo[@]}"
fi
#> Show a notification that the laptop is ready
osascript -e 'display notification "Your laptop is ready." with title "Studio bootstrap"'
