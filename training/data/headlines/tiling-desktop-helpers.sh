#!/usr/bin/env bash
#> Follow the XDG config location, defaulting to `~/.config`
#= Take the config home from `$XDG_CONFIG_HOME` or a default
conf_home="${XDG_CONFIG_HOME:-$HOME/.config}"
#> Keep the cache in `deskctl` under the user's cache directory
#= Set `cache` to `${XDG_CACHE_HOME:-$HOME/.cache}/deskctl`
cache="${XDG_CACHE_HOME:-$HOME/.cache}/deskctl"
#> Put screenshots under the user's pictures directory
#= Set `shots` to `$(xdg-user-dir PICTURES 2>/dev/null || echo "$HOME/Pictures")/screenshots`
shots="$(xdg-user-dir PICTURES 2>/dev/null || echo "$HOME/Pictures")/screenshots"
#> Set the default wallpaper directory
#= Take `walls` from `$WALLPAPER_DIR` or a default
walls="${WALLPAPER_DIR:-$HOME/.local/share/backgrounds/rotation}"
#> Define the `rofi` menu command with its theme
#= Set the array `menu` to `rofi` and 5 more
menu=(rofi -dmenu -i -no-custom -theme "$conf_home/rofi/themes/slim.rasi")
#> Default the step to 5
#= Set `step` to `$DESKCTL_STEP`, or `5` if that is empty
step=${DESKCTL_STEP:-5}
#> Create the cache and screenshot directories
mkdir -p "$cache" "$shots"
#> Load the `wal` colors if they exist
#= Load `$HOME/.cache/wal/colors.sh` if it exists
[[ -f $HOME/.cache/wal/colors.sh ]] && . "$HOME/.cache/wal/colors.sh"

#>> Check whether a command is available
has() { command -v "$1" &>/dev/null; }

#>> Show a notification with a progress bar
osd() {
    dunstify -a deskctl -u low -h "string:x-dunst-stack-tag:$1" -h "int:value:$2" "$1: $2%"
}

#> Change the volume and show the new level
volume() {
    #> Raise, lower or mute the default output
    case $1 in
        up)
            #> Unmute the default output and raise its volume
            #= Unmute `@DEFAULT_SINK@` and raise the volume of `@DEFAULT_SINK@` by `${step}%`
            pactl set-sink-mute @DEFAULT_SINK@ 0 && pactl set-sink-volume @DEFAULT_SINK@ "+${step}%"
            ;;
        down)
            #> Lower the volume by one step
            pactl set-sink-volume @DEFAULT_SINK@ "-${step}%"
            ;;
        mute)
            #> Toggle mute on the default output
            pactl set-sink-mute @DEFAULT_SINK@ toggle
            ;;
    esac
    local level
    #>> Extract the current volume as a percentage
    #= Pick the level from `pactl get-sink-volume`
    level=$(pactl get-sink-volume @DEFAULT_SINK@ | grep -Po '\d+(?=%)' | head -n1)
    #> Show the volume level on screen
    osd Volume "$level"
    #>> Send `i3blocks` the `RTMIN+10` signal
    pkill -RTMIN+10 i3blocks
}

#> Adjust the backlight and show the new level
brightness() {
    local dev now max
    #> Pick the first backlight device
    #= Pick `dev` from files directly in `/sys/class/backlight`
    dev=$(find /sys/class/backlight -mindepth 1 -maxdepth 1 | sort | head -n 1)
    #> Notify and fail if there is no backlight
    #= May show the desktop notification `No backlight device found`, then return failure
    [[ -n $dev ]] || { notify-send -u critical "No backlight device found"; return 1; }
    #> Apply the requested brightness
    #= Run `brightnessctl` with `--quiet --device="${dev##*/}" --min-value=2 set "$1"`
    brightnessctl --quiet --device="${dev##*/}" --min-value=2 set "$1"
    #> Read the current brightness
    #= Read a line into `now`, with input from `$dev/brightness`
    read -r now < "$dev/brightness"
    #> Read the maximum brightness
    max=$(<"$dev/max_brightness")
    #> Show the brightness as a percentage
    osd Brightness $(( now * 100 / max ))
}

#>> Print the battery status, suspending when nearly empty
battery() {
    #> Report on each battery
    #= For each `bat`, may delete `$cache/warned` and more
    for bat in /sys/class/power_supply/BAT?*; do
        #> Skip entries with no readable capacity
        #= Skip this round unless `$bat/capacity` is readable
        [[ -r $bat/capacity ]] || continue
        #> Read the battery's charge level
        #= Set `pct` to the contents of `$bat/capacity`
        pct=$(cat "$bat/capacity")
        #> Read the charging state in lower case
        #= Get the state from `$bat/status`
        state=$(tr '[:upper:]' '[:lower:]' < "$bat/status")
        #> Suspend or warn when the battery runs low
        #= May suspend the machine or delete `$cache/warned` and more
        if [[ $state == discharging ]] && (( pct <= 4 )); then
            #> Suspend the machine
            systemctl suspend
        elif [[ $state == discharging && $pct -le 15 && ! -e $cache/warned ]]; then
            #> Show a critical low-battery notification
            notify-send --urgency=critical --icon=battery-caution "Battery low" "${pct}% left, plug in soon"
            #> Remember that the warning was shown
            touch "$cache/warned"
        elif [[ $state == charging ]]; then
            #> Remove the warning marker
            rm -f "$cache/warned"
        fi
        #> Print the colored charge level and state
        printf '<span color="%s">%3d%% %s</span>\n' "${color2:-#a3be8c}" "$pct" "$state"
    done
}

#> Take a screenshot and copy it to the clipboard
shot() {
    #> Name the screenshot after the current time
    #= Set `out` to `$shots/$(date +%Y-%m-%d_%H-%M-%S).png`
    local out="$shots/$(date +%Y-%m-%d_%H-%M-%S).png"
    #> Capture with the Wayland or X11 tools, as appropriate
    #= May run `grim` and more, depending on `$WAYLAND_DISPLAY`
    if [[ -n ${WAYLAND_DISPLAY:-} ]]; then
        #> Capture a selected region and copy it to the clipboard
        #= Run `grim` and more
        grim -g "$(slurp -d)" "$out" && wl-copy --type image/png < "$out"
    else
        #> Capture the active window
        #= Run `maim`
        maim --hidecursor --window "$(xdotool getactivewindow)" "$out"
        #> Copy the image to the clipboard
        #= Copy the contents of `$out` to the clipboard, as `image/png`
        xclip -selection clipboard -target image/png -i "$out"
    fi
    #> Optimize the image in the background if `optipng` is installed
    #= In the background, run `optipng` if the command `optipng` is available
    has optipng && optipng -quiet -o2 "$out" &
    #> Announce where the screenshot was saved
    notify-send -i "$out" "Screenshot saved" "${out/#$HOME/\~}"
}

#>> Lock the screen behind a pixelated screenshot
#= Define `lock` to run `playerctl`, `dunstctl` and `i3lock`; may delete files
lock() {
    #> Create a temporary file for the lock image
    img=$(mktemp --suffix=.png "${XDG_RUNTIME_DIR:-/tmp}/lock.XXXXXX")
    #>> Pixelate a screenshot by shrinking and enlarging it
    maim | convert - -scale 5% -scale 2000% -fill black -colorize 25% "$img"
    #> Pause all media players
    #= Run `playerctl` with `--all-players pause`
    playerctl --all-players pause 2>/dev/null || true
    #> Pause notifications
    #= Run `dunstctl set-paused true`
    dunstctl set-paused true
    #> Lock the screen and wait until it is unlocked
    #= Run `i3lock`
    i3lock --nofork --ignore-empty-password --show-failed-attempts --image="$img"
    #> Resume notifications
    #= Run `dunstctl set-paused false`
    dunstctl set-paused false
    #> Delete the lock image
    #= Delete `$img`
    rm -- "$img"
}

#> Arrange the connected monitors
displays() {
    #> List the connected outputs
    mapfile -t outputs < <(xrandr --query | awk '$2 == "connected" {print $1}')
    #> Treat the first two outputs as internal and external
    local internal=${outputs[0]} external=${outputs[1]:-}
    #> Fall back to automatic layout without an external monitor
    #= If `$external` is empty, reconfigure the screens, then return
    #+ Turn on the connected screens and turn off the others if `$external` is empty
    if [[ -z $external ]]; then
        xrandr --auto
        return
    fi
    #> Ask for a layout, returning if cancelled
    layout=$(printf '%s\n' extend mirror "external only" | "${menu[@]}" -p Displays) || return
    #> Apply the chosen layout
    #-
    #= Run `xrandr` (show or change the screens' layout and resolution)
    case $layout in
        extend)
            #> Place the external monitor to the right, as primary
            xrandr --output "$internal" --auto --output "$external" --auto --primary --right-of "$internal" ;;
        mirror)
            #> Mirror the internal display on the external one
            xrandr --output "$external" --auto --same-as "$internal" ;;
        *)
            #> Switch off the internal display and use the external one
            xrandr --output "$internal" --off --output "$external" --auto ;;
    esac
    #> Stop all running `polybar` instances
    killall -q polybar
    #>> Wait until the user's `polybar` processes have exited
    #= Wait until `pgrep -u "$UID" -x polybar` fails
    while pgrep -u "$UID" -x polybar >/dev/null; do sleep 0.2; done
    #> Start a bar on each monitor
    #= For each `m`, in the background, run `polybar`, appending the output and errors to `polybar-$m.log`
    for m in $(polybar --list-monitors | cut -d: -f1); do
        #> Launch the `top` bar in the background, logging its output
        #= In the background, run `polybar`, appending the output and errors to `polybar-$m.log`
        MONITOR=$m polybar --reload top >>"$cache/polybar-$m.log" 2>&1 &
    done
    #> Detach all background jobs from the shell
    disown -a
}

#> Set a random wallpaper
#= Define `wallpaper` to symlink `current-wallpaper` to `$pick` and more
wallpaper() {
    #> Pick a random JPEG or PNG from the wallpapers
    pick=$(find -L "$walls" -type f \( -iname '*.jpg' -o -iname '*.png' \) | shuf -n 1)
    #> Link the chosen image as the current wallpaper
    #= Symlink `current-wallpaper` to `$pick`
    ln -sfn "$pick" "$cache/current-wallpaper"
    #> Fill the background with the chosen image
    #= Run `feh` with `--no-fehbg --bg-fill "$pick"`
    feh --no-fehbg --bg-fill "$pick"
    #> Generate a color scheme from it if `wal` is installed
    #= Run `wal` if the command `wal` is available
    has wal && wal -n -q -i "$pick" --saturate 0.6
    #> Merge the user's X resources
    #= Run `xrdb` (load or show X resources)
    xrdb -merge -I"$HOME" "$conf_home/x11/Xresources"
}

#>> Toggle between the light and dark themes
#= Define `theme` to change the desktop setting `color-scheme` and more
#-
theme() {
    #> Read the current mode, assuming `light`
    #= Get the mode
    mode=$(cat "$cache/mode" 2>/dev/null || echo light)
    #> Flip the mode between dark and light
    [[ $mode == dark ]] && mode=light || mode=dark
    #> Set GNOME's preferred color scheme
    gsettings set org.gnome.desktop.interface color-scheme "prefer-$mode"
    #>> Switch the Solarized variant in the Alacritty config
    #= Edit `alacritty.toml`
    #-
    sed -i --follow-symlinks -E "s/(solarized_)(dark|light)/\1$mode/" "$conf_home/alacritty/alacritty.toml"
    #> Load the matching `tmux` theme if a session is running
    #= Load the tmux commands in `theme-$mode.conf` and more
    tmux has-session 2>/dev/null && tmux source-file "$conf_home/tmux/theme-$mode.conf"
    #> Save the new mode
    #= Write `$mode` to `$cache/mode`
    echo "$mode" > "$cache/mode"
}

#> Choose a Wi-Fi network and connect to it
wifi() {
    #>> Offer the unique network names in a menu
    ssid=$(nmcli -t -f SSID device wifi list --rescan auto | awk 'NF && !seen[$0]++' | "${menu[@]}" -p Wi-Fi)
    #> Return if nothing was chosen
    #= Return if `$ssid` is empty
    [[ -z $ssid ]] && return 0
    #> Use the saved connection, or ask for a password
    if nmcli -g NAME connection show | grep -Fxq -- "$ssid"; then
        #> Bring up the saved connection
        #= Run `nmcli connection up` (activate a connection) with `id "$ssid"`
        nmcli connection up id "$ssid"
    else
        #> Prompt for the passphrase with hidden input
        psk=$(rofi -dmenu -password -lines 0 -p "Passphrase for $ssid" </dev/null)
        #> Connect to the network, notifying on failure
        nmcli device wifi connect "$ssid" password "$psk" || notify-send "Could not join $ssid"
        #> Forget the passphrase
        unset psk
    fi
}

#> Print the weather from a cached report
weather() {
    #>> Refresh the report unless it is under 30 minutes old
    #= May download `"https://weather.example.com/${CITY// /+}?format=%c+%t"` to `$cache/weather`
    if [[ -z $(find "$cache/weather" -mmin -30 2>/dev/null) ]]; then
        #> Download the city's weather into the cache
        #= Download `"https://weather.example.com/${CITY// /+}?format=%c+%t"` to `$cache/weather`
        curl -sf --max-time 5 "https://weather.example.com/${CITY// /+}?format=%c+%t" -o "$cache/weather"
    fi
    #> Print the report without plus signs or repeated spaces
    tr -d '+' < "$cache/weather" | tr -s ' '
}

#> Toggle the touchpad
touchpad() {
    #>> Find the touchpad's device ID
    #= Get the ID from `xinput list`
    id=$(xinput list | sed -nE '/[Tt]ouch[Pp]ad/s/.*id=([0-9]+).*/\1/p')
    #> Read whether the device is enabled
    #= Extract `on` from `xinput list-props`
    on=$(xinput list-props "$id" | awk -F':\t' '/Device Enabled/ {print $2}')
    #> Flip the device's enabled state
    #= Run `xinput set-prop` with `Device Enabled`
    xinput set-prop "$id" "Device Enabled" $((1 - on))
}

#> Pick a removable partition and mount it
usb() {
    #>> List the removable partitions that are not mounted
    #= Extract `parts` from the block devices
    #-
    parts=$(lsblk -rpno NAME,TYPE,RM,SIZE,MOUNTPOINT | awk '$2=="part" && $3==1 && $5=="" {print $1, $4}')
    #> Let the user choose a partition
    chosen=$("${menu[@]}" -p "Mount which drive?" <<< "$parts")
    #> Mount the chosen partition and show the result
    udisksctl mount --no-user-interaction -b "${chosen%% *}" | xargs -r -d '\n' notify-send
}

#> Set up the keyboard and start the session's background programs
#= Define `autostart` to change the keyboard layout and more; may delete what `find` finds in `$HOME/.cache/thumbnails`
autostart() {
    #> Set US and German layouts, with Caps Lock as Escape
    #= Set the keyboard layout to `us,de`
    setxkbmap -layout us,de -option caps:escape -option grp:alt_shift_toggle
    #> Set the key repeat delay and rate
    #= Run `xset` with `r rate 250 45`
    xset r rate 250 45
    #> Pass the display variables to D-Bus and systemd
    #= Run `dbus-update-activation-environment`
    dbus-update-activation-environment --systemd DISPLAY XAUTHORITY XDG_CURRENT_DESKTOP
    #> Start each desktop program that is not already running
    #= May run the command in each app, in a new session
    for app in picom dunst nm-applet unclutter redshift; do
        #> Launch the program detached unless it is running
        #= May run the command in `$app`, in a new session
        pidof -sx "$app" >/dev/null || setsid -f "$app" >/dev/null 2>&1
    done
    #> Delete thumbnails not accessed for 60 days
    #= Delete certain files under `$HOME/.cache/thumbnails`
    find "$HOME/.cache/thumbnails" -type f -atime +60 -delete 2>/dev/null
}

#> Run the requested subcommand, or show the usage
#= Run the arguments as a command or exit with an error
#-
case ${1:-} in
    volume|brightness|battery|shot|lock|displays|wallpaper|theme|wifi|weather|touchpad|usb|autostart)
        #> Call the function named by the first argument
        "$@" ;;
    *)
        #> Print the usage line to stderr
        #= Print the usage
        echo "usage: ${0##*/} volume|brightness|battery|shot|lock|displays|theme|wifi|..." >&2
        exit 2 ;;
esac
