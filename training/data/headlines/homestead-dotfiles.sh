#!/usr/bin/env bash
#> Stop at the first error
set -e
#> Default the dotfiles directory to `~/.dotfiles`
#= Default `DOTFILES` to `$HOME/.dotfiles`
export DOTFILES="${DOTFILES:-$HOME/.dotfiles}"
#> Set the default address of the dotfiles repository
#= Give the dotfiles remote a default
DOTFILES_REMOTE="${DOTFILES_REMOTE:-git@git.example.com:home/dotfiles.git}"
#> Name a timestamped directory for replaced files
#= Set `ATTIC` to `$HOME/.local/state/homestead/replaced-$(date +%Y%m%dT%H%M%S)`
ATTIC="$HOME/.local/state/homestead/replaced-$(date +%Y%m%dT%H%M%S)"
#> Get the operating system's name in lower case
#+ Set `KERNEL` to the kernel's name in lower case, such as `linux` or `darwin`
KERNEL="$(uname -s | tr '[:upper:]' '[:lower:]')"
#> Default the XDG config and data directories
#+ Set `XDG_CONFIG_HOME` to `$HOME/.config` if it is unset or empty; set `XDG_DATA_HOME` to `$HOME/.local/share` if it is unset or empty
: "${XDG_CONFIG_HOME:=$HOME/.config}" "${XDG_DATA_HOME:=$HOME/.local/share}"
#> List the command-line tools to install
#= Set `ESSENTIALS` to `git` and 10 more
ESSENTIALS=(git tmux zsh neovim ripgrep fzf jq htop stow tree gnupg)
#> Set the download address of the font archive
#= Set `FONT_ZIP` to a URL on `downloads.example.com`
FONT_ZIP="https://downloads.example.com/fonts/v${FONT_VERSION:-3.2.1}/TerminalMono.zip"

#> Print a step heading with a blue arrow
step() { printf '\n\033[1;34m==>\033[0m %s\n' "$*"; }
#> Print a message with a green check mark
ok() { printf '  \033[32m✓\033[0m %s\n' "$*"; }
#> Print a yellow warning to stderr
#= Define `hmm` to print its arguments as a message to standard error
hmm() { printf '  \033[33m! %s\033[0m\n' "$*" >&2; }

#>> Append a line to a file unless it is there
#+ Append the line `$1` to `$2`, unless it is already there
ensure_line() {
  #+ Append the line `$1` to `$2`, unless it is already there
  grep -qxF -- "$1" "$2" 2>/dev/null || printf '%s\n' "$1" >>"$2"
}

#>> Put an existing directory on `PATH` only once
path_prepend() {
  #> Ignore directories that do not exist
  #= Return successfully unless `$1` is a directory
  [ -d "$1" ] || return 0
  #> Prepend the directory unless `PATH` already has it
  #= May set `PATH`
  #-
  case ":$PATH:" in
    *":$1:"*) ;;
    *) PATH="$1${PATH:+:$PATH}" ;;
  esac
}

#>> Link a dotfile, moving any existing file aside
#= Define `link_one`, which may write `$ATTIC/$rel` and symlink `$dst` to `$src`
link_one() {
  #> Take the source and destination paths
  local src="$1" dst="$2"
  #> Return if the link is already right
  #= May return
  if [ -L "$dst" ] && [ "$(readlink "$dst")" = "$src" ]; then
    return 0
  fi
  #> Move whatever is in the way to the attic
  #= Move `$dst` to `$ATTIC/$rel` if `$dst` exists
  #-
  if [ -e "$dst" ]; then
    #> Get the destination's path relative to home
    #= Set `rel` to `$dst` without the prefix `"$HOME"/`
    local rel="${dst#"$HOME"/}"
    #> Create the matching directory in the attic
    mkdir -p "$ATTIC/$(dirname "$rel")"
    #> Move the existing file to the attic
    #= Move `$dst` to `$ATTIC/$rel`
    mv "$dst" "$ATTIC/$rel"
    #> Warn that the existing file was moved
    #= Print `moved your existing ~/$rel out of the way…`
    hmm "moved your existing ~/$rel out of the way, see $ATTIC"
  fi
  #> Create the parent directory and the link
  #= Symlink `$dst` to `$src`
  #-
  mkdir -p "${dst%/*}" && ln -sf "$src" "$dst"
}

#> Ask for the `sudo` password up front
sudo -v
#>> Keep `sudo` authorized for as long as this script runs
#= In the background, in a loop, check if `sudo` works without asking for a password and more
#-
while true; do sudo -n true; sleep 50; kill -0 "$$" || exit; done 2>/dev/null &

#> Announce the package installation
#= Print `Installing the everyday command-line tools for $KERNEL`
step "Installing the everyday command-line tools for $KERNEL"
#> Install the essentials with the system's package manager
if [[ $OSTYPE == darwin* ]]; then
  #> Install the Xcode command-line tools if they are missing
  xcode-select -p &>/dev/null || xcode-select --install
  #> Load Homebrew's environment
  eval "$(/opt/homebrew/bin/brew shellenv)"
  #> Install everything in the Brewfile
  brew bundle install --no-upgrade --file="$DOTFILES/macos/Brewfile"
elif [ -f /etc/arch-release ]; then
  #> Upgrade the system and install the essentials with `pacman`
  sudo pacman -Syu --needed --noconfirm "${ESSENTIALS[@]}" base-devel
elif [ -f /etc/debian_version ]; then
  #> Refresh the package lists and install the essentials
  #= Update the package lists and install packages `${ESSENTIALS[@]}`
  sudo apt-get -qq update && sudo apt-get install -y --no-install-recommends "${ESSENTIALS[@]}"
else
  #> Ask the user to install the tools by hand
  #= Print `unrecognised system, please install these yourself…`
  hmm "unrecognised system, please install these yourself: ${ESSENTIALS[*]}"
fi

#> Update the dotfiles repository, or clone it
#= Pull from the Git remote or clone the dotfiles remote
#-
if [ -d "$DOTFILES/.git" ]; then
  #> Rebase the dotfiles onto the remote, keeping local edits
  git -C "$DOTFILES" pull --rebase --autostash --quiet
else
  #> Clone the dotfiles with their submodules
  #= Clone the dotfiles remote repository into `$DOTFILES`, including submodules
  git clone --recurse-submodules "$DOTFILES_REMOTE" "$DOTFILES"
fi
#> Enter the dotfiles directory
cd "$DOTFILES"

step "Linking configuration files into $HOME"
#> Link each `.symlink` file into home as a dotfile
#= Call `link_one` for each file
for file in */*.symlink; do
  #> Link the file under its dotted name, without the suffix
  #= Call `link_one` with `$DOTFILES/$file`
  link_one "$DOTFILES/$file" "$HOME/.$(basename "$file" .symlink)"
done
#> Relink the editor, terminal and Git packages with `stow`
#= Link the files of `nvim` and 3 more into `$XDG_CONFIG_HOME`, taking packages from `$DOTFILES/xdg`, removing old links first, never linking whole directories
stow --restow --no-folding --dir="$DOTFILES/xdg" --target="$XDG_CONFIG_HOME" nvim tmux kitty git
#>> Delete broken links that point into the dotfiles
find "$HOME" -maxdepth 3 -type l -lname "$DOTFILES/*" ! -exec test -e {} \; -print -delete
#> Make the helper scripts executable
chmod +x "$DOTFILES"/bin/*
#> Put the dotfiles' `bin` directory on `PATH`
#= Call `path_prepend` with `$DOTFILES/bin`
path_prepend "$DOTFILES/bin"
#> Make `.bashrc` load the shared aliases
#= Call `ensure_line` with `~/.bashrc`
ensure_line '[ -r ~/.dotfiles/shell/aliases.sh ] && . ~/.dotfiles/shell/aliases.sh' ~/.bashrc

#> Write the interactive shell settings
#= Write `homestead.env`
cat >"$XDG_CONFIG_HOME/homestead.env" <<'ENV'
export EDITOR=nvim VISUAL=nvim
export HISTSIZE=50000 HISTCONTROL=ignoreboth:erasedups
export LESS='-FRX'
ENV
#> Generate the `LS_COLORS` settings file
#= Run `dircolors`, saving to `$XDG_CONFIG_HOME/ls-colors.sh`
dircolors -b "$DOTFILES/shell/dircolors" >"$XDG_CONFIG_HOME/ls-colors.sh" 2>/dev/null || true
#> Compile the terminal definition into `~/.terminfo`
#= Run `tic` with `tmux-256color.ti`
tic -x -o "$HOME/.terminfo" "$DOTFILES/terminfo/tmux-256color.ti"

#> Ask for a Git identity if none is set
#= May set `user.email` to `$author_email` in `~/.gitconfig.local` and more
if [ -z "$(git config --global --includes user.email)" ]; then
  #> Ask for the name to use in commits
  read -rp "  Name to put on your commits: " author_name
  #> Ask for the email address, suggesting a default
  #= Ask `Email address` and read a line into `author_email`
  read -rep "  Email address: " -i "$USER@example.com" author_email
  #> Save the name in the local Git config
  #= Set `user.name` to the author name in `~/.gitconfig.local`
  git config --file ~/.gitconfig.local user.name "$author_name"
  #> Save the email address in the local Git config
  #= Set `user.email` to the author email in `~/.gitconfig.local`
  git config --file ~/.gitconfig.local user.email "$author_email"
fi
#> Set the global Git ignore file
#= Set the Git setting `core.excludesFile`
git config --global core.excludesFile "$XDG_CONFIG_HOME/git/ignore"

#> Announce the SSH and GnuPG setup
#= Print `Setting up SSH and GnuPG`
step "Setting up SSH and GnuPG"
#> Create the SSH and GnuPG directories and make them private
mkdir -p ~/.ssh/sockets ~/.gnupg && chmod 700 ~/.ssh ~/.gnupg
#> Generate an SSH key if there is none
#-
if [ ! -f ~/.ssh/id_ed25519 ]; then
  #> Create an Ed25519 key labelled with the user and host
  #-
  ssh-keygen -t ed25519 -a 100 -C "$USER@$(hostname -s)" -f ~/.ssh/id_ed25519
  #> Show the new key's fingerprint
  #= Print a message
  ok "new key: $(ssh-keygen -lf ~/.ssh/id_ed25519.pub | cut -d' ' -f2)"
fi
#> Start an SSH agent if there is no agent socket
[ -S "${SSH_AUTH_SOCK:-}" ] || eval "$(ssh-agent -s)" >/dev/null
#> Add the Git server's host key unless it is known
#= May fetch the SSH host keys of `git.example.com`
ssh-keygen -F git.example.com >/dev/null || ssh-keyscan -H git.example.com >>~/.ssh/known_hosts
#> Assemble the SSH config from its fragments
#= Write the contents of `$DOTFILES/ssh/config.d/*.conf` to `~/.ssh/config`
cat "$DOTFILES"/ssh/config.d/*.conf >~/.ssh/config
#> Restrict the GnuPG files to their owner
find ~/.gnupg -type f -exec chmod 600 {} +
#> Decrypt `.netrc` into a private file
#= Decrypt `netrc.gpg`, saving to `~/.netrc` and more
(umask 077 && gpg --quiet --decrypt "$DOTFILES/secrets/netrc.gpg" >~/.netrc)
#> Reload the GnuPG agent
#= Run `gpg-connect-agent reloadagent`
gpg-connect-agent reloadagent /bye >/dev/null

#> Choose the font directory for this system
[ "$KERNEL" = darwin ] && font_dir="$HOME/Library/Fonts" || font_dir="$XDG_DATA_HOME/fonts"
#> Install the terminal font if it is missing
if ! compgen -G "$font_dir/TerminalMono*" >/dev/null; then
  #> Create a temporary file for the download
  #= Set `zip` to a new temporary file
  zip="$(mktemp)"
  #> Download the font archive
  #= Download `$FONT_ZIP` to `$zip`
  curl --fail --location --progress-bar --output "$zip" "$FONT_ZIP"
  #> Extract the `.ttf` files into the font directory
  #= Extract `'*.ttf'` from `$zip` into the font directory
  unzip -joq "$zip" '*.ttf' -d "$font_dir"
  #> Delete the downloaded archive
  rm "$zip"
  #> Rebuild the font cache if `fc-cache` is available
  #= May rebuild the font cache for `$font_dir`
  type -P fc-cache >/dev/null && fc-cache -f "$font_dir"
fi

#> Clone each listed Zsh plugin that is missing
#-
#= For each line of `plugins.txt`, clone `$url` unless `$dest` exists
while read -r url; do
  #> Name the plugin's directory after its repository
  #= Set `dest` to `$XDG_DATA_HOME/zsh/plugins/$(basename "${url%.git}")`
  dest="$XDG_DATA_HOME/zsh/plugins/$(basename "${url%.git}")"
  #> Make a shallow clone unless the plugin is present
  #= Clone the URL unless the destination exists
  [ -d "$dest" ] || git clone -q --depth=1 "$url" "$dest"
done <"$DOTFILES/zsh/plugins.txt"
#> Sync the Neovim plugins without opening the editor
#= Run `nvim` (edit text files) with `--headless '+Lazy! sync' +qa`
nvim --headless '+Lazy! sync' +qa
#> Install the `tmux` plugins
#= Run `install_plugins`
"$XDG_DATA_HOME/tmux/plugins/tpm/bin/install_plugins" >/dev/null
#> Delete the Zsh completion caches
rm -f "${ZDOTDIR:-$HOME}"/.zcompdump*
#> Find the path to `zsh`
#= Get the path or name of the command `zsh`
zsh_path="$(command -v zsh)"
#> Make Zsh the login shell if it is not
#= May change the login shell of `$USER` and more
if [ "${SHELL##*/}" != zsh ]; then
  #> Add Zsh to `/etc/shells` if it is not listed
  #= May append the line `$zsh_path` to `/etc/shells` as root
  grep -qx "$zsh_path" /etc/shells || echo "$zsh_path" | sudo tee -a /etc/shells >/dev/null
  #> Change the user's login shell to Zsh
  #= Change the login shell of the user to `$zsh_path`
  sudo chsh -s "$zsh_path" "$USER"
fi

#> Apply the desktop preferences for macOS or Linux
#= Choose what to do by `$KERNEL`
case "$KERNEL" in
  darwin)
    #> Show all file extensions
    #= Set the preference `AppleShowAllExtensions` of `NSGlobalDomain` to `true`
    defaults write NSGlobalDomain AppleShowAllExtensions -bool true
    #> Hide the Dock automatically
    defaults write com.apple.dock autohide -bool true
    #> Stop writing `.DS_Store` files on network shares
    #= Set the preference `DSDontWriteNetworkStores` of `com.apple.desktopservices` to `true`
    defaults write com.apple.desktopservices DSDontWriteNetworkStores -bool true
    #> Save screenshots under `Pictures`
    #= Set the preference `location` of `com.apple.screencapture` to `Screenshots`
    defaults write com.apple.screencapture location -string "$HOME/Pictures/Screenshots"
    #> Unhide the `Library` folder
    chflags nohidden ~/Library
    #> Set the display's sleep time on battery and mains
    #= Run `sudo pmset`
    sudo pmset -b displaysleep 5 -c displaysleep 20
    #> Switch the system to dark mode
    osascript -e 'tell application "System Events" to tell appearance preferences to set dark mode to true'
    #> Load the dotfiles sync agent
    #= Load the launchd job in `com.example.homestead.sync.plist` into `gui/$(id -u)`
    launchctl bootstrap "gui/$(id -u)" ~/Library/LaunchAgents/com.example.homestead.sync.plist
    #> Quit the Dock, Finder and menu bar processes
    #= For each app, terminate all processes named `$app`
    for app in Dock Finder SystemUIServer; do killall "$app" &>/dev/null || true; done
    ;;
  linux)
    #> Load the saved GNOME settings
    #= Load desktop settings into `/org/gnome/`, with input from `gnome-settings.dconf`
    dconf load /org/gnome/ <"$DOTFILES/linux/gnome-settings.dconf"
    #> Open PDF files with Zathura by default
    xdg-mime default org.pwmt.zathura.desktop application/pdf
    #> Copy the application launchers into place
    #= Copy `$DOTFILES/linux/launchers/*.desktop` into `applications`, skipping files that are up to date
    cp -u "$DOTFILES"/linux/launchers/*.desktop "$XDG_DATA_HOME/applications/"
    #> Refresh the desktop application database
    update-desktop-database -q "$XDG_DATA_HOME/applications"
    #> Enable and start the user's sync services
    #= Enable and start units `syncthing.service` and `homestead-sync.timer`
    systemctl --user enable --now syncthing.service homestead-sync.timer
    #>> Uncomment the `en_GB.UTF-8` locale and generate it
    #-
    #= Edit the `en_GB.UTF-8` lines in `/etc/locale.gen` and more
    sudo sed -i 's/^# *\(en_GB.UTF-8\)/\1/' /etc/locale.gen && sudo locale-gen
    #>> Link the Windows home directory when running under WSL
    #= Symlink `~/windows` to `$win_home` if this is Linux on Windows (WSL)
    #+ Symlink `~/windows` to `$win_home` if this is Linux on Windows (WSL)
    if grep -qi microsoft /proc/version; then
      #> Find the Windows user profile's path
      #= Get `win_home` from `wslpath`
      win_home="$(wslpath "$(cmd.exe /c 'echo %USERPROFILE%' 2>/dev/null | tr -d '\r')")"
      ln -sfn "$win_home" ~/windows
    fi
    ;;
esac
#>> Replace the `tidy-downloads` cron job with a weekly one
(crontab -l 2>/dev/null | grep -v tidy-downloads; echo "@weekly $DOTFILES/bin/tidy-downloads") | crontab -
#> Run this machine's own setup script if it exists
#= Run `hosts/$(hostname -s).sh` if it is executable
[ -x "hosts/$(hostname -s).sh" ] && "hosts/$(hostname -s).sh"
#> Report the installed dotfiles revision
#= Print `all set at revision $(git rev-parse --short HEAD), starting…`
ok "all set at revision $(git rev-parse --short HEAD), starting a fresh shell"
#> Replace this script with a Zsh login shell
exec "$zsh_path" -l
