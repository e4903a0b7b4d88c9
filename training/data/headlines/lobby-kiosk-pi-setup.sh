#!/bin/bash
#> Use the invoking user as the kiosk user, else `pi`
#= Set `KioskUser` to `$SUDO_USER`, or `pi` if that is empty
KioskUser="${SUDO_USER:-pi}"
#> Find the kiosk user's home directory
#= Get the kiosk home
KioskHome=$(eval echo "~$KioskUser")
InstallDir=/opt/lobbyscreen
#> Set the Git URL of the player
#= Set `RepoUrl` to a URL on `git.example.com`
RepoUrl="https://git.example.com/facilities/lobbyscreen-player.git"
#> Use the branch from the first argument, or `stable`
#= Take the branch from the first argument, if given
Branch="${1:-stable}"
#> Assume the newer boot partition path
#= Set `BootDir` to `/boot/firmware`
BootDir=/boot/firmware
#> Fall back to `/boot` on older systems
#= Set `BootDir` to `/boot` if `$BootDir` is missing
[ -d "$BootDir" ] || BootDir=/boot
#> Point at the boot config file
#= Set `ConfigTxt` to `$BootDir/config.txt`
ConfigTxt="$BootDir/config.txt"
#> Start with no reboot needed
NeedReboot=0
#> Define the tick and cross marks
#= Set `Tick` and `Cross`
Tick="[\e[32m✓\e[0m]" Cross="[\e[31m✗\e[0m]"

#> Print a message with a tick
Done() {
    printf "  %b %s\n" "$Tick" "$1"
}

#> Print a message with a cross and exit
Fail() {
    printf "  %b %s\n" "$Cross" "$1"
    exit 1
}

#> Ask until the user answers yes or no
YesNo() {
    while true; do
        #> Read an answer from the terminal
        #+ Prompt with `"$1 (y/n) "` and read a line into `Answer` from the terminal, even when the script's input is redirected
        read -r -p "$1 (y/n) " Answer < /dev/tty
        #> Succeed on yes, fail on no, otherwise prompt again
        #= Choose what to do by `$Answer`
        #-
        case "$Answer" in
            [Yy]*) return 0 ;;
            [Nn]*) return 1 ;;
            *) echo "Please answer yes or no." ;;
        esac
    done
}

#>> Set a boot config value and flag a reboot
#= Define `SetBootOption` to set the boot option
#-
SetBootOption() {
    #> Return if the value is already set
    #= Return if a line matches `$1=$2` in full in `$ConfigTxt`
    grep -qx "$1=$2" "$ConfigTxt" && return
    #> Delete existing lines for the option, commented or not
    #= Delete the lines that match `^#\?$1=` in `$ConfigTxt`
    #-
    sed -i "/^#\?$1=/d" "$ConfigTxt"
    #> Append the option to the boot config
    #= Append `$1=$2` to `$ConfigTxt`
    echo "$1=$2" >> "$ConfigTxt"
    #> Note that a reboot is needed
    NeedReboot=1
}

#> Print the welcome banner
cat << "BANNER"
+----------------------------------+
|   LobbyScreen kiosk installer    |
+----------------------------------+
BANNER
#> Stop unless run as root
#= Exit with an error unless the script is run as root
test "$(id -u)" = "0" || Fail "Please run this installer with sudo."
#>> Read the board model without its trailing null byte
#= Get `Model` from `/proc/device-tree/model`
#-
Model=$(tr -d '\0' < /proc/device-tree/model 2> /dev/null)
#> Check the board model and warn about slow ones
#= Choose what to do by `$Model`
case "$Model" in
    *"Pi 4"* | *"Pi 5"*) Done "Detected $Model" ;;
    *"Pi 3"* | *"Zero 2"*)
        #> Warn that video may stutter
        #= Print `$Model works, but full HD video may stutter.`
        echo "  $Model works, but full HD video may stutter."
        ;;
    *) Fail "This does not look like a supported Raspberry Pi." ;;
esac
#> Read the board's serial number
#= Extract `Serial` from `/proc/cpuinfo`
#-
Serial=$(awk '/^Serial/ {print $3}' /proc/cpuinfo)
#> Warn if the board reports throttling
#= Print a message unless the output of `vcgencmd get_throttled` is `throttled=0x0`
if [ "$(vcgencmd get_throttled)" != "throttled=0x0" ]; then
    echo "  Under-voltage or throttling was detected. Check the power supply!"
fi
#> Get the root filesystem's free space in megabytes
#= Get `FreeMb` from `df`
FreeMb=$(df -m --output=avail / | tail -1 | tr -d ' ')
#> Expand the filesystem and exit if space is low
#= Run `raspi-config nonint do_expand_rootfs` if `$FreeMb` is less than 1500
#-
if [ "$FreeMb" -lt 1500 ]; then
    #> Grow the root filesystem to fill the card
    #= Run `raspi-config nonint do_expand_rootfs`
    raspi-config nonint do_expand_rootfs
    #> Exit, asking for a reboot and another run
    #= Exit with `Only ${FreeMb} MB free…`
    Fail "Only ${FreeMb} MB free. The card will be expanded: reboot and run me again."
fi
#> Stop if the Git server cannot be reached
#= Exit with `No network connection.` if `ping` fails
ping -q -c 1 -W 5 git.example.com > /dev/null 2>&1 || Fail "No network connection."

#> Ask which page to display
#+ Prompt for input and read a line into `PageUrl` from the terminal, even when the script's input is redirected
read -r -p "Address of the page to show: " PageUrl < /dev/tty
#> Add `https://` if the address has no scheme
#= Set `PageUrl` to `https://$PageUrl` if `$PageUrl` starts with neither `http://` nor `https://`
[[ "$PageUrl" =~ ^https?:// ]] || PageUrl="https://$PageUrl"
#> Ask where the screen is located
#+ Prompt for input and read a line into `Location` from the terminal, even when the script's input is redirected
read -r -p "Where is this screen (e.g. Reception)? " Location < /dev/tty
#>> Turn the location into a lowercase, hyphenated slug
#-
Slug=$(echo "$Location" | iconv -t ascii//TRANSLIT | sed -E 's/[^A-Za-z0-9]+/-/g; s/^-|-$//g' | tr A-Z a-z)
#> Name the kiosk after its location or serial number
#= Set the new hostname to `kiosk-${Slug:-${Serial:(-6)}}`
#-
NewHostname="kiosk-${Slug:-${Serial:(-6)}}"
#> Rotate the display if the screen is in portrait
YesNo "Is the screen mounted in portrait?" && Rotation=90 || Rotation=0
#> Offer to set up Wi-Fi
#= Change a network connection and more if `YesNo` succeeds
if YesNo "Set up Wi-Fi?"; then
    #> List the ten strongest networks
    nmcli -t -f SIGNAL,SSID device wifi list | sort -rn | cut -d: -f2 | head -10
    #> Ask for the network name
    #+ Prompt with `"Network: "` and read a line into `Ssid` from the terminal, even when the script's input is redirected
    read -r -p "Network: " Ssid < /dev/tty
    #> Join the network, prompting for its password
    #= Run `nmcli` (control NetworkManager), or else exit with an error
    nmcli --ask device wifi connect "$Ssid" || Fail "Could not join $Ssid."
    #>> Turn off Wi-Fi power saving for the connection
    #= Set `802-11-wireless.powersave` to `2` in network connection `$Ssid`
    nmcli connection modify "$Ssid" 802-11-wireless.powersave 2
fi

#> Say that packages are being installed
#= Print `Installing packages. Time for a cup of tea...`
echo "Installing packages. Time for a cup of tea..."
#> Purge the desktop apps a kiosk does not need
#= Purge the packages `'libreoffice*'` and 3 more
apt-get -y purge 'libreoffice*' wolfram-engine scratch thonny > /dev/null 2>&1
#> Refresh the package lists or stop
#= Update the package lists, or else exit with an error
apt-get update --allow-releaseinfo-change || Fail "Could not update the package lists."
#> Install the browser, compositor and helper tools
#= Install packages `cage` and 6 more
apt-get -y install cage chromium-browser cec-utils python3-venv watchdog fonts-noto-color-emoji git
#> Stop if the installation failed
#= Exit with an error if the last command failed
if [ $? -ne 0 ]; then
    Fail "Some packages could not be installed."
fi
#> Report that the packages are installed
#= Print `Packages installed`
Done "Packages installed"

#> Update the player, or clone it on first install
if [ -d "$InstallDir/.git" ]; then
    #> Enter the install directory
    #= Change to the install directory, or else exit
    cd "$InstallDir" || exit
    #> Stash any local changes
    #-
    git stash push --include-untracked --quiet -m "before update $(date +%F)"
    #> Reset to the latest commit of the branch
    #= Fetch `$Branch` from `origin`; on success, reset the current branch and its files to `FETCH_HEAD`, discarding uncommitted changes
    git fetch origin "$Branch" && git reset --hard FETCH_HEAD
else
    #> Clone the player's branch or stop
    #= Clone `$RepoUrl`, or else exit with an error
    git clone --single-branch -b "$Branch" "$RepoUrl" "$InstallDir" || Fail "Could not download the player."
fi
#> Describe the checked-out version
#= Get `PlayerVersion` from `git`
PlayerVersion=$(git -C "$InstallDir" describe --tags --always)
#> Create a virtual environment that sees system packages
python3 -m venv --system-site-packages "$InstallDir/venv"
#> Install the player's Python requirements
"$InstallDir/venv/bin/pip" install --no-cache-dir -q -r "$InstallDir/requirements.txt"
#> Make the player's shell scripts executable
find "$InstallDir/bin" -name '*.sh' -exec chmod a+x {} \;
#> Give the kiosk user the install directory
chown -R "$KioskUser": "$InstallDir"
#> Give the kiosk user access to display, input and GPIO
#= Add the kiosk user to groups `video,render,input,gpio`
usermod -a -G video,render,input,gpio "$KioskUser"
#> Create a device ID unless there is one
#= Write a new UUID to `/etc/lobbyscreen.id` if it is missing or empty
[ -s /etc/lobbyscreen.id ] || uuidgen > /etc/lobbyscreen.id
#> Save the page address, rotation and location
{
    echo "PAGE_URL=\"$PageUrl\""
    echo "ROTATION=$Rotation"
    echo "LOCATION=\"$Location\""
} > /etc/default/lobbyscreen
#> Report the installed player version
#= Print `Player $PlayerVersion installed in $InstallDir`
Done "Player $PlayerVersion installed in $InstallDir"

#> Give the GPU 128 MB of memory
#= Call `SetBootOption` with `gpu_mem 128` to set the boot option
SetBootOption gpu_mem 128
#> Disable the boot splash
#= Call `SetBootOption disable_splash`
SetBootOption disable_splash 1
#> Force HDMI output on
#= Call `SetBootOption` with `hdmi_force_hotplug 1` to set the boot option
SetBootOption hdmi_force_hotplug 1
#> Quieten the boot screen unless already done
#= Check if no line matches `logo.nologo` in `$BootDir/cmdline.txt`
if ! grep -q 'logo.nologo' "$BootDir/cmdline.txt"; then
    #> Back up the kernel command line
    #= Copy `cmdline.txt` to `cmdline.txt.orig`
    cp "$BootDir/cmdline.txt"{,.orig}
    #>> Append quiet-boot options to the kernel command line
    #= Edit `cmdline.txt`
    #-
    sed -i '1 s/$/ quiet logo.nologo consoleblank=0 vt.global_cursor_default=0/' "$BootDir/cmdline.txt"
    NeedReboot=1
fi
#> Set up the real-time clock if one is detected
#-
#= If `i2cdetect` shows `68`, append to `$ConfigTxt`; may remove packages
if i2cdetect -y 1 2> /dev/null | grep -qw 68; then
    #> Load the DS3231 clock overlay at boot
    #= Append `dtoverlay=i2c-rtc,ds3231` to `$ConfigTxt`
    echo "dtoverlay=i2c-rtc,ds3231" >> "$ConfigTxt"
    #> Remove the fake hardware clock
    #= Remove package `fake-hwclock` and remove the boot links of service `fake-hwclock`
    apt-get -y remove fake-hwclock && update-rc.d -f fake-hwclock remove
fi
#> Remember the current hostname
#= Set `OldHostname` to the contents of `/etc/hostname`
OldHostname=$(cat /etc/hostname)
#> Rename the machine if the hostname changed
#= Check if `$OldHostname` is not `$NewHostname`; may delete files
#-
if [ "$OldHostname" != "$NewHostname" ]; then
    #> Replace the old hostname in the host files
    #-
    #= Replace matches of `\b$OldHostname\b` with `$NewHostname` in `/etc/hosts` and `/etc/hostname`
    sed -i "s/\b$OldHostname\b/$NewHostname/g" /etc/hosts /etc/hostname
    #> Delete the SSH host keys and generate new ones
    #= Delete `/etc/ssh/ssh_host_*` and reconfigure package `openssh-server`
    rm -f /etc/ssh/ssh_host_* && dpkg-reconfigure -f noninteractive openssh-server
fi

#> Install each systemd unit from its template
#= For each template, write `/etc/systemd/system/$Unit`
#-
for Template in "$InstallDir"/systemd/*.in; do
    #> Get the unit name from the template name
    #= Get the base name of `$Template` without the `.in` suffix
    Unit=$(basename "$Template" .in)
    #> Fill in the user and install directory
    #-
    sed -e "s|%USER%|$KioskUser|g" -e "s|%DIR%|$InstallDir|g" "$Template" > "/etc/systemd/system/$Unit"
done
#> Disable the login prompt on the first console
systemctl disable getty@tty1.service
#> Boot into the graphical target
systemctl set-default graphical.target
#> Enable the kiosk, its update timer and the watchdog
#= Enable units `lobbyscreen.service` and 2 more to start automatically
systemctl enable lobbyscreen.service lobbyscreen-update.timer watchdog.service
#> Enable the watchdog device and load limit
#-
sed -i -e 's/^#watchdog-device/watchdog-device/' -e 's/^#max-load-1\b/max-load-1/' /etc/watchdog.conf
#> Create Chromium's managed policy directory
mkdir -p /etc/chromium/policies/managed
#> Turn off Chromium's translation and password manager
#= Write `kiosk.json`
echo '{"TranslateEnabled": false, "PasswordManagerEnabled": false}' > /etc/chromium/policies/managed/kiosk.json
#> Delete Chromium's cache and stale lock files
#= Delete `$KioskHome/.cache/chromium` and `$KioskHome/.config/chromium/Singleton*`
rm -rf "$KioskHome/.cache/chromium" "$KioskHome"/.config/chromium/Singleton*
#> Write a udev rule for the touch screen
#= Write `/etc/udev/rules.d/95-touch.rules`
echo 'SUBSYSTEM=="input", ENV{ID_INPUT_TOUCHSCREEN}=="1", GROUP="input", MODE="0660"' > /etc/udev/rules.d/95-touch.rules
#> Reload and apply the udev rules
#= Reload the udev rules and replay device events
udevadm control --reload-rules && udevadm trigger

#> Offer to switch the TV off outside office hours
#= Write `/etc/cron.d/lobbyscreen-tv` if `YesNo` succeeds, else delete `/etc/cron.d/lobbyscreen-tv`
#-
if YesNo "Turn the TV off outside office hours?"; then
    #> Schedule the TV to turn on and off on weekdays
    #= Write `/etc/cron.d/lobbyscreen-tv`
    cat > /etc/cron.d/lobbyscreen-tv << 'CRON'
30 7 * * 1-5 root echo "on 0" | cec-client -s -d 1
0 19 * * 1-5 root echo "standby 0" | cec-client -s -d 1
CRON
else
    #> Delete any existing TV schedule
    rm -f /etc/cron.d/lobbyscreen-tv
fi
#> Offer to reduce writes to the SD card
#= May run `dphys-swapfile` with `uninstall` and more; may delete data
if YesNo "Reduce writes to make the SD card last longer?"; then
    #> Turn off the swap file and delete it
    #= Run `dphys-swapfile swapoff` and run `dphys-swapfile` with `uninstall`
    dphys-swapfile swapoff && dphys-swapfile uninstall
    #> Keep the swap service from starting
    systemctl disable dphys-swapfile
    #> Keep `/var/log` in memory
    #= May append to `/etc/fstab`
    grep -q '^tmpfs /var/log' /etc/fstab || echo "tmpfs /var/log tmpfs defaults,noatime,size=64m 0 0" >> /etc/fstab
    #> Shrink the journal to 10 MB
    journalctl --vacuum-size=10M
fi

#> Install the company splash screen if one is provided
#= Check if `splash.png` exists
if [ -f "$BootDir/splash.png" ]; then
    #> Install Plymouth and ImageMagick
    #= Install packages `plymouth`, `plymouth-themes` and `imagemagick`
    apt-get -y install plymouth plymouth-themes imagemagick
    #> Fit the splash image on a black full-HD canvas
    convert "$BootDir/splash.png" -resize 1920x1080 -background black -gravity center -extent 1920x1080 /usr/share/plymouth/themes/pix/splash.png
    #> Select the `pix` theme and rebuild the initramfs
    #= Run `plymouth-set-default-theme` with `--rebuild-initrd pix`
    plymouth-set-default-theme --rebuild-initrd pix
fi
#>> Find the number of the first HDMI sound card
#= Pick `HdmiCard` from `aplay`
HdmiCard=$(aplay -l | sed -n 's/^card \([0-9]\+\):.*hdmi.*/\1/Ip' | head -n 1)
#> Make HDMI the default audio output, if found
#= Write `/etc/asound.conf` and more if `$HdmiCard` is set
#-
if [ -n "$HdmiCard" ]; then
    #> Write the default sound card to `asound.conf`
    printf 'defaults.pcm.card %s\ndefaults.ctl.card %s\n' "$HdmiCard" "$HdmiCard" > /etc/asound.conf
    #> Save the mixer settings
    #= Run `alsactl store`
    alsactl store
fi
#> Offer to allow remote support
#= May enable and start service `ssh`, among other things
if YesNo "Allow the facilities team to log in for support?"; then
    #> Create the kiosk user's `.ssh` directory
    #= Create directory `$KioskHome/.ssh`, as the kiosk user
    sudo -u "$KioskUser" mkdir -p "$KioskHome/.ssh"
    #> Authorize the support team's keys
    #= Append to `$KioskHome/.ssh/authorized_keys`
    cat "$InstallDir"/support-keys/*.pub >> "$KioskHome/.ssh/authorized_keys"
    #> Sort the authorized keys and remove duplicates
    #= Sort the lines of `authorized_keys`, removing duplicates, writing the result to `authorized_keys`
    sort -u -o "$KioskHome/.ssh/authorized_keys" "$KioskHome/.ssh/authorized_keys"
    #> Turn on the SSH server
    systemctl enable --now ssh
fi
#> Mirror the page for offline use
#= Download `$PageUrl` into `/var/cache/lobbyscreen/offline`
wget -q --page-requisites --convert-links -nH -P /var/cache/lobbyscreen/offline "$PageUrl"
#> Read the CPU temperature in degrees
#= Compute `CpuTemp`
CpuTemp=$(( $(cat /sys/class/thermal/thermal_zone0/temp) / 1000 ))
#> Suggest a heatsink above 70 degrees
#= Print `The CPU is at ${CpuTemp} C…`, depending on `$CpuTemp`
[ "$CpuTemp" -gt 70 ] && echo "  The CPU is at ${CpuTemp} C. Consider fitting a heatsink or a fan."
#> Read the Ethernet MAC address
Mac=$(< /sys/class/net/eth0/address)
#> Register the screen with the signage server
#= Run `curl` (transfer data from or to a URL), and keep the output in `Reply`
Reply=$(curl -s -X POST -d "id=$(cat /etc/lobbyscreen.id)" -d "mac=$Mac" --data-urlencode "location=$Location" https://signage.example.com/api/screens)
#> Extract the pairing code from the reply
#= Get the pairing code by running `python3`
PairingCode=$(echo "$Reply" | python3 -c 'import json, sys; print(json.load(sys.stdin)["code"])' 2> /dev/null)
#> Show the pairing code, or say registration failed
#= Check if the pairing code is set
#-
if [ -n "$PairingCode" ]; then
    #> Tell the user to enter the pairing code
    #= Print `Registered. Enter the code $PairingCode…`
    Done "Registered. Enter the code $PairingCode in the signage dashboard."
else
    #> Say that registration will be retried at boot
    #= Print `Registration failed; the screen will try again when it starts.`
    echo "  Registration failed; the screen will try again when it starts."
fi
#> Show how to reach the kiosk over SSH
#= Print `You can reach this screen…`
echo "You can reach this screen with: ssh $KioskUser@$NewHostname.local"
#> Reboot if needed and agreed, otherwise restart the kiosk
#-
#= Reboot the machine and more or restart `lobbyscreen.service`
if [ "$NeedReboot" -eq 1 ] && YesNo "A reboot is needed. Reboot now?"; then
    #> Flush the disks and reboot
    sync; reboot
else
    #> Restart the kiosk service
    systemctl restart lobbyscreen.service
fi
