#!/bin/bash
#> Set the title shown on every dialog
#= Set the title to `PhotoVault first-time setup`
TITLE="PhotoVault first-time setup"
#> Work from the script's own directory
#= Change to the directory that holds this script, or else exit
#-
cd "$(dirname "$0")" || exit 1
#> Set the file that remembers earlier answers
#= Set `ANSWERS` to `$PWD/.setup-answers`
ANSWERS="$PWD/.setup-answers"
#> Define the colour codes
GREEN='\033[0;32m'; YELLOW='\033[1;33m'; RED='\033[0;31m'; NC='\033[0m'
#> Read the terminal size, defaulting to 24 by 80
#-
read -r ROWS COLS < <(stty size 2>/dev/null || echo 24 80)
#>> Fit the dialog width to the terminal, at most 76
#= Compute `WIDTH` from `$COLS`
WIDTH=$(( COLS > 80 ? 76 : COLS - 4 ))

#> Print a green success line
function ok {
    echo -e "${GREEN}[ OK ]${NC} $1"
}

#> Print a yellow warning
#= Define `warn` to print its argument as a message to standard error
function warn {
    echo -e "${YELLOW}[WARN]${NC} $1" >&2
}

#> Clear the screen, say setup was cancelled and exit
function cancelled {
    #> Clear the screen
    clear
    #> Tell the user how to resume setup
    #= Print `Setup was cancelled…`
    echo "Setup was cancelled. Run ./setup.sh again to continue where you left off."
    exit 130
}

#>> Show an input box and print the answer
#+ Ask for text in a box, with the prompt `$1`, swapping its output and its errors
function ask {
    #+ Ask for text in a box, with the prompt `$1`, swapping its output and its errors
    whiptail --title "$TITLE" --inputbox "$1" 10 "$WIDTH" "$2" 3>&1 1>&2 2>&3
}

#> Ask a yes-or-no question in a dialog
function confirm {
    whiptail --title "$TITLE" --yesno "$1" 10 "$WIDTH" "${@:2}"
}

#>> Save a variable in the answers file, replacing old values
#= Define `remember` to edit `$ANSWERS`
function remember {
    #> Delete the variable's earlier answer
    #+ Delete the lines that start with `$1=` in `$ANSWERS`
    #= Delete the lines that start with `$1=` in `$ANSWERS`
    sed -i "/^$1=/d" "$ANSWERS"
    #>> Append the named variable's value, shell-quoted
    #= Append to `$ANSWERS`
    #-
    printf '%s=%q\n' "$1" "${!1}" >> "$ANSWERS"
}

#> Generate a random alphanumeric secret
function random_secret {
    #-
    LC_ALL=C tr -dc 'A-Za-z0-9' </dev/urandom | head -c "${1:-32}"
}

#> Check whether something is listening on a TCP port
function port_taken {
    ss -Hltn "sport = :$1" | grep -q .
}

#> Treat Ctrl-C as cancelling setup
trap cancelled SIGINT
#> Exit unless running in an interactive terminal
#= Exit with an error if standard input is not a terminal
#+ Exit with an error if standard input is not a terminal
if [ ! -t 0 ]; then
    #> Suggest editing the example settings instead
    #= Print `The wizard needs a terminal…`
    echo "The wizard needs a terminal. Copy example.env to .env and edit it instead." >&2
    exit 1
fi
#> Install `whiptail` if it is missing
#= Install package `whiptail` unless the program `whiptail` is installed
which whiptail >/dev/null || sudo apt-get install -y whiptail
#> Create the answers file, readable only by its owner
#= Set the permissions on `$ANSWERS` to mode 600 and more
touch "$ANSWERS" && chmod 600 "$ANSWERS"
#> Load the answers from an earlier run
#= Load `$ANSWERS`
source "$ANSWERS"

#> Show the welcome dialog
whiptail --title "$TITLE" --msgbox "Welcome! This wizard will ask a few questions and then start your photo library." 10 "$WIDTH"
#> Offer to replace an existing configuration
if [ -f .env ]; then
    #> Exit unless the user agrees to replace it
    #= Exit successfully if `confirm` fails
    confirm "A configuration already exists. Do you want to replace it?" --defaultno || exit 0
    #> Keep a timestamped copy of `.env`
    cp .env ".env.$(date +%s).bak"
fi

#> Offer to install Docker if Compose is unavailable
#= May add the user to group `docker` and more
if ! docker compose version &>/dev/null; then
    confirm "Docker with the Compose plugin was not found. Install it now?" || cancelled
    #> Download and run Docker's install script as root
    curl -fsSL https://get.docker.com | sudo sh
    #> Add the current user to the `docker` group
    #= Add user `$USER` to group `docker`
    sudo usermod -aG docker "$USER"
    #> Warn that the group change needs a new login
    #= Print `You were added to the docker group…`
    warn "You were added to the docker group; log out and back in for it to take effect."
fi
#> Read the total memory in megabytes
#= Extract `RAM_MB` from `/proc/meminfo`
#-
RAM_MB=$(awk '/^MemTotal:/ {printf "%d", $2 / 1024}' /proc/meminfo)
#> Warn when memory is under 4000 MB
#= Print `Only ${RAM_MB} MB of memory: face…`, depending on `$RAM_MB`
[ "$RAM_MB" -ge 4000 ] || warn "Only ${RAM_MB} MB of memory: face recognition will be slow."
#>> Find the local address used for outbound traffic
#= Get the lan IP from `ip`
#-
LAN_IP=$(ip -4 route get 1 | sed -n 's/.* src \([0-9.]*\).*/\1/p')

#> Ask until a writable library folder is given
while true; do
    #> Ask where to store the photos
    #= Get `LIBRARY` from `ask`, or else exit
    LIBRARY=$(ask "Where should your photos be stored?" "${LIBRARY:-$HOME/Pictures/PhotoVault}") || cancelled
    #>> Expand a leading `~` to the home directory
    #= Set `LIBRARY` to `$LIBRARY` with a leading `~` replaced by `$HOME`
    LIBRARY="${LIBRARY/#\~/$HOME}"
    #> Accept the folder if it can be created and written
    mkdir -p "$LIBRARY" 2>/dev/null && [ -w "$LIBRARY" ] && break
    #> Tell the user the folder is not writable
    whiptail --msgbox "Cannot write to $LIBRARY. Please choose another folder." 8 "$WIDTH"
done
#> Remember the library folder
remember LIBRARY
#> Get the library's filesystem type
#= Get `FS_TYPE` from `findmnt`
FS_TYPE=$(findmnt -n -o FSTYPE --target "$LIBRARY")
#> Keep the database off network and FAT filesystems
#= Set the database directory, depending on `$FS_TYPE`
#-
case $FS_TYPE in
    nfs* | cifs | vfat | exfat)
        #> Store the database under the current directory
        #= Set `DB_DIR` to `$PWD/database`
        DB_DIR="$PWD/database"
        warn "The library is on $FS_TYPE, so the database will live in $DB_DIR"
        ;;
    *) DB_DIR="$LIBRARY/.database" ;;
esac

#> Let the user choose how the library is reached
#= Get `ACCESS` with `whiptail`, or else exit with an error
ACCESS=$(whiptail --title "$TITLE" --menu "How will you reach PhotoVault?" 14 "$WIDTH" 2 \
    lan "Only on my home network" \
    public "From the internet, with my own domain" 3>&1 1>&2 2>&3) || cancelled
#> Collect the domain or port for the chosen access
#= May write `Caddyfile` and more, depending on `$ACCESS`
#-
if [ "$ACCESS" = public ]; then
    #>> Ask until the domain looks like a valid hostname
    #= Set `DOMAIN` in a loop
    #-
    until [[ $DOMAIN =~ ^([a-z0-9]([a-z0-9-]*[a-z0-9])?\.)+[a-z]{2,}$ ]]; do
        #> Ask for the domain name
        #= Get the domain from `ask`, or else exit
        DOMAIN=$(ask "Domain name (for example photos.example.com):" "$DOMAIN") || cancelled
        #> Lowercase the domain
        #= Set `DOMAIN` to `$DOMAIN` in lower case
        #+ Set `DOMAIN` to `$DOMAIN` in lower case
        DOMAIN=${DOMAIN,,}
    done
    #> Look up the domain's IPv4 address
    #= Pick `RESOLVED` from `dig`
    RESOLVED=$(dig +short A "$DOMAIN" | tail -n1)
    #> Ask whether to continue if the domain does not resolve
    #= May exit with an error
    [ -n "$RESOLVED" ] || confirm "$DOMAIN has no DNS record yet. Continue anyway?" || cancelled
    #> Use HTTPS on the domain as the base URL
    #= Set the base URL to `https://$DOMAIN`
    BASE_URL="https://$DOMAIN"
    #> Write a Caddyfile that proxies the domain to the server
    #= Write `Caddyfile`
    printf '%s {\n\treverse_proxy server:2342\n}\n' "$DOMAIN" > Caddyfile
    #> Add the `proxy` profile
    #= Add `proxy` to `PROFILES`
    PROFILES+=(proxy)
else
    PORT=${PORT:-2342}
    #> Advance to the first free port
    #= Increase `PORT` by 1 repeatedly while `port_taken` succeeds
    while port_taken "$PORT"; do ((PORT++)); done
    #> Build the base URL from the LAN address and port
    #= Set `BASE_URL` to `http://${LAN_IP:-localhost}:${PORT}`
    BASE_URL="http://${LAN_IP:-localhost}:${PORT}"
fi

#> Detect the system time zone
#= Get `TZ_GUESS` from `timedatectl show` or a fallback
TZ_GUESS=$(timedatectl show -p Timezone --value 2>/dev/null || cat /etc/timezone)
#> Ask for the time zone, suggesting the detected one
#= Get `TIMEZONE` from `ask`, or else exit
TIMEZONE=$(ask "Time zone for photo dates:" "${TIMEZONE:-$TZ_GUESS}") || cancelled
#> Fall back to UTC for an unknown time zone
#= Set `TIMEZONE` to `Etc/UTC` if `/usr/share/zoneinfo/$TIMEZONE` is missing
[ -f "/usr/share/zoneinfo/$TIMEZONE" ] || TIMEZONE=Etc/UTC
#> Ask for the administrator's email address
#= Get the admin email from `ask`, or else exit
ADMIN_EMAIL=$(ask "Email address of the administrator:" "$ADMIN_EMAIL") || cancelled
#> Remember the domain, time zone and email
#= Call `remember` for each variable in `DOMAIN` and 2 more
for var in DOMAIN TIMEZONE ADMIN_EMAIL; do remember $var; done

#> Ask until a long enough password is typed twice
while :; do
    #> Read the admin password without echoing it
    #= Prompt for input and read a secret into `PASS1`, hiding what is typed
    #-
    read -rsp "Choose an admin password: " PASS1; echo
    #> Read the password again for confirmation
    #= Ask `Type it once more` and read a secret into `PASS2`, hiding what is typed
    #-
    read -rsp "Type it once more: " PASS2; echo
    #-
    if [ ${#PASS1} -lt 12 ]; then
        #> Say that the password is too short
        echo -e "${RED}Please use at least 12 characters.${NC}"
    elif [ "$PASS1" != "$PASS2" ]; then
        #> Say that the passwords differ
        #= Print `The passwords do not match, try again.`
        echo -e "${RED}The passwords do not match, try again.${NC}"
    else
        break
    fi
done
#> Hash the password with Argon2id and a random salt
#= Get the admin hash with `argon2`
ADMIN_HASH=$(echo -n "$PASS1" | argon2 "$(random_secret 16)" -id -e)
#> Forget the plain-text passwords
unset PASS1 PASS2

#> Let the user tick optional features
FEATURES=$(whiptail --separate-output --checklist "Optional features" 14 "$WIDTH" 3 \
    faces "Face recognition" ON maps "Map view" ON video "Video transcoding" OFF 3>&1 1>&2 2>&3)
#> Append the chosen features to the profiles
#= Read lines into `PROFILES` from `$FEATURES`
mapfile -t -O "${#PROFILES[@]}" PROFILES <<< "$FEATURES"
#> Detect GPU acceleration if video was chosen
#= May set `HWACCEL` to `nvenc` and more
if grep -qx video <<< "$FEATURES"; then
    #> Prefer NVIDIA, then VA-API, then the CPU
    #= May set `HWACCEL` to `nvenc` and more
    if nvidia-smi -L &>/dev/null; then
        HWACCEL=nvenc
    elif [ -e /dev/dri/renderD128 ]; then
        HWACCEL=vaapi
        #> Get the group ID of the render device
        #= Get the group ID of `/dev/dri/renderD128`
        #+ Set `RENDER_GID` to the group ID of `/dev/dri/renderD128`
        RENDER_GID=$(stat -c %g /dev/dri/renderD128)
    else
        HWACCEL=cpu
    fi
fi

#> Set the menu prompt
#= Set `PS3` to `"Back up the database how often? "`
PS3="Back up the database how often? "
#> Let the user pick a backup schedule
#= Offer a menu of `daily`, `weekly` and `never`, putting each choice in `FREQ`
#-
select FREQ in daily weekly never; do
    #> Accept any valid choice
    #= Leave the loop if `$FREQ` is set
    [ -n "$FREQ" ] && break
    #> Say that the choice is invalid
    #= Print `'$REPLY' is not one of the choices.`
    echo "'$REPLY' is not one of the choices."
done
#> Schedule backups unless declined
if [ "$FREQ" != never ]; then
    #>> Replace the backup entry in the user's crontab
    (crontab -l 2>/dev/null | grep -v 'photovault-backup'; echo "@$FREQ $PWD/photovault-backup") | crontab -
fi

#> Print a summary of the chosen settings
printf '%-14s %s\n' Library: "$LIBRARY" Address: "$BASE_URL" Admin: "$ADMIN_EMAIL" Backups: "$FREQ"
#> Wait for a key press
#+ Prompt for input and wait for one key, which goes into `REPLY`
read -n1 -srp "Press any key to write the configuration, or Ctrl-C to stop..."
#>> Join the profiles with commas
PROFILE_LIST=$(IFS=,; echo "${PROFILES[*]}")
#> Generate a database password unless one is saved
#= Default `DB_PASSWORD` to `$(random_secret 40)`
DB_PASSWORD=${DB_PASSWORD:-$(random_secret 40)}
remember DB_PASSWORD
#> Write the settings to `.env`
cat > .env << EOF
LIBRARY=$LIBRARY
DB_DIR=$DB_DIR
BASE_URL=$BASE_URL
TZ=$TIMEZONE
DB_PASSWORD=$DB_PASSWORD
HWACCEL=${HWACCEL:-cpu}
RENDER_GID=$RENDER_GID
COMPOSE_PROFILES=$PROFILE_LIST
EOF
#> Add the current user and group IDs to `.env`
#= Append `PUID=$(id -u)\nPGID=$(id -g)` to `.env`
echo -e "PUID=$(id -u)\nPGID=$(id -g)" >> .env
#> Make `.env` private
chmod 600 .env
#> Create the library's subfolders and the database directory
#= Create directories `$LIBRARY/originals` and 3 more
mkdir -p "$LIBRARY"/{originals,thumbnails,import} "$DB_DIR"
#> Exit if the Compose configuration is invalid
#= Exit with an error unless the Compose file is valid
docker compose config --quiet || { warn "The generated configuration is not valid."; exit 1; }

#> Pull the images in the background
docker compose pull --quiet &
#> Remember the pull's process ID
#= Set `PULL_PID` to the process ID of the last background job
PULL_PID=$!
#>> Show a spinner while the pull runs
#= Loop while process `$PULL_PID` exists and can be signalled
#-
while kill -0 $PULL_PID 2>/dev/null; do
    #> Draw each spinner frame in turn
    #= Wait for `0.1` seconds for each `frame`
    for frame in '|' '/' '-' '\'; do printf '\r%s Downloading images' "$frame"; sleep 0.1; done
done
#> Exit if the image download failed
#= Wait for process `$PULL_PID` to finish, or else exit
wait $PULL_PID || { warn "Downloading the images failed. Check your connection."; exit 1; }
#> Start the containers and wait until they are ready
docker compose up -d --wait --remove-orphans
#> Create the admin account in the server container
docker compose exec -T server photovault users add --role admin --email "$ADMIN_EMAIL" --hash "$ADMIN_HASH"
#> Offer to set up email notifications
if confirm "Do you want PhotoVault to send email notifications?"; then
    #> Ask for the mail server, guessing from the admin's domain
    #= Get the smtp server from `ask`, or else exit
    SMTP_SERVER=$(ask "Mail server (host:port):" "smtp.${ADMIN_EMAIL##*@}:587") || cancelled
    #> Split the server into host and port
    IFS=: read -r SMTP_HOST SMTP_PORT <<< "$SMTP_SERVER"
    #> Ask for the mail password in a masked box
    #-
    #= Get `SMTP_PASS` with `whiptail`
    SMTP_PASS=$(whiptail --passwordbox "Password for $ADMIN_EMAIL:" 8 "$WIDTH" 3>&1 1>&2 2>&3)
    #> Save the mail settings if a TLS connection succeeds
    if timeout 10 openssl s_client -starttls smtp -connect "$SMTP_HOST:${SMTP_PORT:-587}" </dev/null &>/dev/null; then
        #> Append the mail settings to `.env`
        printf 'SMTP_HOST=%s\nSMTP_PORT=%s\nSMTP_PASS=%s\n' "$SMTP_HOST" "${SMTP_PORT:-587}" "$SMTP_PASS" >> .env
        #> Recreate the server container
        #= Start the Compose service `server` in the background
        docker compose up -d --force-recreate server
    else
        #> Warn that the mail server did not answer
        #= Print `$SMTP_HOST did not answer…`
        warn "$SMTP_HOST did not answer, so notifications stay switched off."
    fi
fi
#>> Find the first mounted camera folder
#= Get the camera directory from `find`
CAMERA_DIR=$(find /media /run/media -maxdepth 3 -type d -name DCIM -print -quit 2>/dev/null)
#> Offer to import photos from a camera card
#= Check if `$CAMERA_DIR` is set
if [ -n "$CAMERA_DIR" ]; then
    #> Count the JPEG and HEIC photos on the card
    #= Set `PHOTO_COUNT` to the count of certain files under `$CAMERA_DIR`
    PHOTO_COUNT=$(find "$CAMERA_DIR" -type f \( -iname '*.jpg' -o -iname '*.heic' \) | wc -l)
    if confirm "Import $PHOTO_COUNT photos from $CAMERA_DIR?"; then
        #> Copy the card into the import folder, showing progress
        #= Copy the contents of `$CAMERA_DIR/` to `$LIBRARY/import/`, keeping times
        rsync -rt --info=progress2 "$CAMERA_DIR/" "$LIBRARY/import/"
        #> Start the import in the background
        docker compose exec -d server photovault import /library/import
    fi
fi
#> Offer to share the import folder if Samba is installed
#= May add the Samba user `$USER` and more
if [ -x /usr/sbin/smbd ] && confirm "Share the import folder on your network?"; then
    #> Add the import share to Samba's config
    #= Append to `/etc/samba/smb.conf`
    sudo tee -a /etc/samba/smb.conf >/dev/null <<< $'[photo-import]\npath = '"$LIBRARY/import"$'\nread only = no'
    #> Set a Samba password for the current user
    #= Add the Samba user `$USER`
    sudo smbpasswd -a "$USER"
    #> Reload Samba if its config is valid
    #= Run `testparm` with `-s` and run `smbcontrol` with `all reload-config`
    testparm -s &>/dev/null && sudo smbcontrol all reload-config
fi
#> Open the app's port if the firewall is active
#= May allow incoming traffic for `${PORT:-443}/tcp`
sudo ufw status | grep -q '^Status: active' && sudo ufw allow "${PORT:-443}/tcp"
#> Read the inotify watch limit
#= Get the value of kernel parameter `fs.inotify.max_user_watches`
WATCHES=$(sysctl -n fs.inotify.max_user_watches)
#> Raise the watch limit if it is low
if (( WATCHES < 524288 )); then
    #> Save the higher watch limit
    #= Write the line `fs.inotify.max_user_watches=524288` to `60-photovault.conf` as root
    echo fs.inotify.max_user_watches=524288 | sudo tee /etc/sysctl.d/60-photovault.conf >/dev/null
    #> Apply the new limit now
    #= Load the kernel parameters in `60-photovault.conf`
    sudo sysctl -qp /etc/sysctl.d/60-photovault.conf
fi
#> Securely delete the saved answers
#= Overwrite and then delete `$ANSWERS`
shred -u "$ANSWERS"
#> Announce where PhotoVault is running
#= Print `PhotoVault is up and running at $BASE_URL`
ok "PhotoVault is up and running at $BASE_URL"
#> Show the address as a QR code if possible
#= May make a QR code of `$BASE_URL`
command -v qrencode >/dev/null && qrencode -t ANSIUTF8 "$BASE_URL"
#> Open the address in a browser on a desktop
#= May open the base URL in the default application
[ -n "$DISPLAY$WAYLAND_DISPLAY" ] && xdg-open "$BASE_URL" >/dev/null 2>&1
