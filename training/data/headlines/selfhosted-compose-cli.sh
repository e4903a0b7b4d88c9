#!/usr/bin/env bash
#> Treat a failure anywhere in a pipe as a failure
#+ Fail a pipeline if any of its commands fails
set -o pipefail

#> Set the tool's version
#= Set `PANTRY_CLI_VERSION` to `2.14.1`
PANTRY_CLI_VERSION="2.14.1"
#> Resolve the real path of this script
#+ Set `SELF` to the script's absolute path, with links resolved
SELF="$(realpath "${BASH_SOURCE[0]}")"
#> Default the install directory to `/opt/pantry`
#= Default `PANTRY_DIR` to `/opt/pantry`
PANTRY_DIR="${PANTRY_DIR:-/opt/pantry}"
#> Point at the install's `.env` file
#= Set `ENV_FILE` to `$PANTRY_DIR/.env`
ENV_FILE="$PANTRY_DIR/.env"
#> Set the directory of enabled add-ons
#= Set `ADDONS_ENABLED` to `$PANTRY_DIR/addons/enabled`
ADDONS_ENABLED="$PANTRY_DIR/addons/enabled"
#> Set the download URL for the release channel
#= Set `DOWNLOAD_BASE` to a URL on `get.example.com`
DOWNLOAD_BASE="https://get.example.com/pantry/${PANTRY_CHANNEL:-stable}"

#> Use colors only on a terminal that allows them
#= Check if standard output is a terminal and `$NO_COLOR` is empty
if [ -t 1 ] && [ -z "${NO_COLOR:-}" ]; then
  #> Get the bold, red and reset codes
  #= Set `c_bold`, `c_red` and `c_off`
  #-
  c_bold=$(tput bold) c_red=$(tput setaf 1) c_off=$(tput sgr0)
fi

#> Print a bold heading
ui_title() { printf '\n%s%s%s\n' "$c_bold" "$1" "$c_off"; }
#> Print a red error and exit
ui_fatal() { printf '%s%s%s\n' "$c_red" "$1" "$c_off" >&2; exit "${2:-1}"; }

#> Read a value from the `.env` file
#= Define `env_get` to print text based on `$ENV_FILE`
env_get() {
  #>> Print the key's value without surrounding quotes
  #= Rework and filter the environment file
  #-
  sed -n "s/^$1=//p" "$ENV_FILE" | tail -n1 | sed -e 's/^"//' -e 's/"$//'
}

#> Set a value in the `.env` file
#= Define `env_set`, which may edit the environment file
env_set() {
  #>> Escape the value for use in a `sed` replacement
  #-
  escaped=$(printf '%s' "$2" | sed -e 's/[\/&]/\\&/g')
  #> Replace the key's line, or append one
  #= Edit `$ENV_FILE` or append `$1=$2` to `$ENV_FILE`
  #-
  if grep -q "^$1=" "$ENV_FILE"; then
    #> Replace the existing value
    #= Replace each line that starts with `$1=` with `$1=$escaped` in `$ENV_FILE`
    #-
    sed -i "s/^$1=.*/$1=$escaped/" "$ENV_FILE"
  else
    #> Append the new setting
    #= Append `$1=$2` to the environment file
    echo "$1=$2" >> "$ENV_FILE"
  fi
}

#> Run Compose with the base and add-on files
dc() {
  #> Start with the main Compose file
  #= Set the local array `files` to `-f` and `$PANTRY_DIR/compose.yml`
  local files=(-f "$PANTRY_DIR/compose.yml")
  #> Include each enabled add-on's Compose file
  #= For each `addon`, extend `files` if `$addon` exists
  for addon in "$ADDONS_ENABLED"/*/compose.yml; do
    #> Add the file if it exists
    #= Add `-f` and `$addon` to `files` if `$addon` exists
    [ -f "$addon" ] && files+=(-f "$addon")
  done
  #> Run Compose for the `pantry` project
  $COMPOSE --project-name pantry --env-file "$ENV_FILE" "${files[@]}" "$@"
}

#>> Run each enabled add-on's handler for an event
emit() {
  for handler in "$ADDONS_ENABLED"/*/hooks/"$1"; do
    #> Skip handlers that are not executable
    #= Skip this round unless `$handler` is executable
    [ -x "$handler" ] || continue
    #> Run the handler from its add-on's directory
    #= Change to `${handler%/hooks/*}` and run the command in `$handler` with `${@:2}`
    ( cd "${handler%/hooks/*}" && "$handler" "${@:2}" ) || echo "Add-on hook $handler failed, continuing" >&2
  done
}

#> Install and start Pantry
#= Define `sub_install` to download `bundle.tar.gz` and more
sub_install() {
  #> Stop if Pantry is already installed
  #= Exit if the environment file exists
  [ -e "$ENV_FILE" ] && ui_fatal "Pantry is already installed in $PANTRY_DIR; use 'pantry upgrade'"
  #> Check that the web ports are free
  #= Extract `holder` from `lsof` and more for each port
  for port in 80 443; do
    #> Find the process listening on the port
    #= Extract `holder` from `lsof`
    #-
    holder=$(lsof -nP -iTCP:"$port" -sTCP:LISTEN | awk 'NR == 2 { print $1 }')
    #> Stop if the port is in use
    [ -z "$holder" ] || ui_fatal "Port $port is in use by $holder"
  done
  #> Create the data, backup and add-on directories
  mkdir -p "$PANTRY_DIR"/{data/{db,media},backups,addons/{available,enabled}}
  #> Download and unpack the bundle into the install directory
  #= Download `bundle.tar.gz` and extract the tar archive into `$PANTRY_DIR`
  curl -fsSL "$DOWNLOAD_BASE/bundle.tar.gz" | tar xz -C "$PANTRY_DIR" || ui_fatal "Could not download the bundle"
  #> Create a private `.env` from the example
  #= Install `env.example` to `$ENV_FILE` with mode 600
  install -m 600 "$PANTRY_DIR/env.example" "$ENV_FILE"
  #> Keep asking until the domain contains a dot
  #= Loop while the domain does not contain a dot
  while [[ "$domain" != *.* ]]; do
    #> Ask for the domain name
    read -e -r -p "Domain name for this server: " -i "$(hostname -f)" domain
  done
  #> Save the domain
  #= Call `env_set PANTRY_DOMAIN`
  env_set PANTRY_DOMAIN "$domain"
  #> Generate the random secrets
  #= Call `env_set` (which may edit `$ENV_FILE`) for each key
  for key in DB_PASSWORD SESSION_SECRET SEARCH_MASTER_KEY; do
    #>> Save 24 random bytes as a hex secret
    #= Call `env_set`, which may edit `$ENV_FILE`
    env_set "$key" "$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
  done
  #> Ask for the admin password without echoing it
  #= Ask `Choose an admin password` and read a secret into `admin_pw`, hiding what is typed
  #-
  read -r -s -p "Choose an admin password: " admin_pw; echo
  #> Require at least 12 characters
  [ "${#admin_pw}" -ge 12 ] || ui_fatal "The password must be at least 12 characters long"
  #> Write the admin's hashed password file
  #= Run `htpasswd`, with input from the admin password
  htpasswd -ciB "$PANTRY_DIR/data/admin.htpasswd" admin <<< "$admin_pw"
  #> Open the web ports if a firewall is active
  if ufw status 2>/dev/null | grep -q 'Status: active'; then
    #> Allow HTTP and HTTPS in UFW
    ufw allow 80,443/tcp comment pantry
  elif firewall-cmd --state >/dev/null 2>&1; then
    #> Allow HTTP and HTTPS in firewalld
    #= Allow services `http` and `https` through the firewall and more
    firewall-cmd --permanent --add-service={http,https} && firewall-cmd --reload
  fi
  #> Schedule a nightly backup
  #= Write `30 3 * * * root…` to `/etc/cron.d/pantry`
  echo "30 3 * * * root $SELF backup >> /var/log/pantry-backup.log 2>&1" > /etc/cron.d/pantry
  #> Link the `pantry` command into `/usr/local/bin`
  #= Symlink `/usr/local/bin/pantry` to `$SELF`
  ln -sf "$SELF" /usr/local/bin/pantry
  #> Start the containers and wait for them
  #= Call `dc up`
  dc up --detach --wait
  #> Show the address where Pantry is running
  #= Print `Pantry is running at https://$domain`
  ui_title "Pantry is running at https://$domain"
}

#> Back up the database, media and settings
sub_backup() {
  #> Name the backup after the current time
  #= Set `archive` to `$PANTRY_DIR/backups/pantry_$(date +%Y_%m_%d_%H%M).tar.zst`
  archive="$PANTRY_DIR/backups/pantry_$(date +%Y_%m_%d_%H%M).tar.zst"
  #> Fire the `pre-backup` hooks
  #= Call `emit pre-backup`
  emit pre-backup "$archive"
  #> Dump the database or stop
  #= Call `dc` (to run `$COMPOSE --project-name pantry --env-file "$ENV_FILE" "${files[@]}" "$@"`), saving to `dump.sql`
  dc exec -T db pg_dump -U pantry --clean --if-exists pantry > "$PANTRY_DIR/data/dump.sql" || ui_fatal "The database dump failed"
  #> Archive the dump, media and settings
  #= Create the tar archive `$archive` from `.env` and 2 more in `$PANTRY_DIR`, compressing with `zstd -T0`
  tar -I 'zstd -T0' -cf "$archive" -C "$PANTRY_DIR" .env data/dump.sql data/media
  #> Delete the loose dump
  rm "$PANTRY_DIR/data/dump.sql"
  #>> Delete all but the ten newest backups
  #-
  #= Delete items picked from `find`
  find "$PANTRY_DIR/backups" -name 'pantry_*' -printf '%T@ %p\n' | sort -rn | awk 'NR > 10 { print $2 }' | xargs -r rm -v
  #> Report the backup's path and size
  echo "Backup written to $archive ($(du -h "$archive" | cut -f1))"
}

#> Replace the current data with a chosen backup
#= Define `sub_restore` to extract `data` from the archive into `$PANTRY_DIR`, decompressing with `zstd`, and more
sub_restore() {
  #> Set the menu prompt
  PS3="Restore which backup? "
  #> Let the user pick a backup
  select archive in "$PANTRY_DIR"/backups/*.tar.zst; do
    [ -n "$archive" ] && break
  done
  #> Stop if the archive is damaged
  #= Exit if `$archive` is not an intact zstd file
  zstd -tq "$archive" || ui_fatal "$archive is damaged"
  #> Stop the web and worker containers
  #= Call `dc stop web worker`
  dc stop web worker
  #> Set the current media aside
  mv "$PANTRY_DIR/data/media" "$PANTRY_DIR/data/media.before-restore.$$"
  #> Unpack the backup's data into the install directory
  #= Extract `data` from the archive `$archive` into `$PANTRY_DIR`, decompressing with `zstd`
  tar -I zstd -xf "$archive" -C "$PANTRY_DIR" data
  #> Load the dump into the database
  #= Call `dc` (to run `$COMPOSE --project-name pantry --env-file "$ENV_FILE" "${files[@]}" "$@"`), with input from `dump.sql`
  dc exec -T db psql -q -U pantry pantry < "$PANTRY_DIR/data/dump.sql"
  #> Start the web and worker containers
  #= Call `dc start web worker`
  dc start web worker
}

#> Back up and upgrade to the latest release
sub_upgrade() {
  #> Read the installed version
  #= Get `current` from `env_get PANTRY_VERSION`
  current=$(env_get PANTRY_VERSION)
  #> Fetch the latest version number
  #= Get `latest` from `curl`
  #-
  latest=$(curl -fsS "$DOWNLOAD_BASE/latest.json" | grep -Po '"version":\s*"\K[^"]+')
  #> Return if already up to date
  #-
  if [ "$current" = "$latest" ]; then
    #> Say that this is the latest release
    #= Print `Pantry $current is the latest ${PANTRY_CHANNEL:-stable} release.`
    echo "Pantry $current is the latest ${PANTRY_CHANNEL:-stable} release."
    return
  fi
  #>> Refuse to skip a major version
  #= Exit if `${latest%%.*} - ${current%%.*}` is greater than 1
  (( ${latest%%.*} - ${current%%.*} <= 1 )) || ui_fatal "Upgrade one major version at a time ($current to $latest)"
  #> Take a backup first
  sub_backup
  #> Save the new version in the settings
  #= Call `env_set PANTRY_VERSION`
  env_set PANTRY_VERSION "$latest"
  #> Pull the images, restoring the old version on failure
  #= Call `dc pull`, or else call `env_set PANTRY_VERSION`, then exit
  dc pull --quiet || { env_set PANTRY_VERSION "$current"; ui_fatal "Could not pull the images"; }
  #> Run the migrations in a one-off container
  dc run --rm web ./manage.py migrate --noinput
  #> Start the new containers and remove orphans
  dc up -d --remove-orphans
  #> Delete Pantry's unused images
  docker image prune -af --filter label=com.example.product=pantry
}

#> Enable, disable or list add-ons
sub_addon() {
  case "$1" in
    enable)
      #> Stop if the add-on does not exist
      #= Exit unless `$PANTRY_DIR/addons/available/$2` exists
      [ -d "$PANTRY_DIR/addons/available/$2" ] || ui_fatal "There is no add-on called '$2'"
      #> Enable each add-on this one requires
      #= For each `dep`, call `sub_addon enable`
      for dep in $(yq '.requires[]' "$PANTRY_DIR/addons/available/$2/addon.yml"); do
        sub_addon enable "$dep"
      done
      #> Link the add-on into the enabled directory
      #= Symlink `$ADDONS_ENABLED/$2` to `../available/$2`
      ln -sfn "../available/$2" "$ADDONS_ENABLED/$2"
      ;;
    disable)
      #> Remove the add-on's link
      unlink "$ADDONS_ENABLED/$2"
      ;;
    *)
      #> List the add-ons, marking the enabled ones
      for path in "$PANTRY_DIR"/addons/available/*; do
        #> Choose a mark for enabled add-ons
        [ -L "$ADDONS_ENABLED/${path##*/}" ] && mark='*' || mark=' '
        #> Print the add-on's mark, name and summary
        printf '[%s] %-18s %s\n' "$mark" "${path##*/}" "$(yq .summary "$path/addon.yml")"
      done
      ;;
  esac
}

#> Collect diagnostics into a support archive
sub_doctor() {
  #> Create a directory for the report
  report=$(mktemp -d -t pantry-support-XXXXX)
  #> Save system, disk and Docker information
  #= Write `system.txt`
  { uname -a; free -h; df -h "$PANTRY_DIR"; docker info; } > "$report/system.txt" 2>&1
  #> Save the last day's container logs
  #= Call `dc` (to run `$COMPOSE --project-name pantry --env-file "$ENV_FILE" "${files[@]}" "$@"`), saving to `containers.log`
  dc logs --no-color --timestamps --since 24h > "$report/containers.log"
  #>> Copy the settings with their secrets masked
  #= Write `env.txt`
  #-
  sed -E 's/^([A-Z_]*(PASSWORD|SECRET|KEY)[A-Z_]*)=.*/\1=********/' "$ENV_FILE" > "$report/env.txt"
  #> Warn if the domain does not resolve
  #= May print `Warning: the domain does not resolve`
  [ -n "$(dig +short "$(env_get PANTRY_DOMAIN)")" ] || echo "Warning: the domain does not resolve" >&2
  #> List any unhealthy containers
  docker ps --filter health=unhealthy --format 'Unhealthy: {{.Names}} ({{.Status}})'
  #> Archive the report and delete its directory
  #= Create the tar archive `pantry-support.tgz` from the contents of `$report`; on success, delete `$report`
  tar czf "$PWD/pantry-support.tgz" -C "$report" . && rm -rf "$report"
}

#> Replace this script with the latest signed copy
#= Define `sub_self_update` to make a request with `curl` and more; may delete `$SELF.new` and `$SELF.sig`
sub_self_update() {
  #> Download the new script and its signature
  curl -fsSL -o "$SELF.new" "$DOWNLOAD_BASE/pantry" -o "$SELF.sig" "$DOWNLOAD_BASE/pantry.minisig"
  #> Discard the download if its signature is bad
  #= If `minisign` fails, delete `$SELF.new` and `$SELF.sig`, then exit
  #-
  if ! minisign -Vq -m "$SELF.new" -x "$SELF.sig" -p "$PANTRY_DIR/release.pub"; then
    #> Delete the downloaded files
    rm -f "$SELF.new" "$SELF.sig"
    ui_fatal "The signature check failed; nothing was changed"
  fi
  #> Give the new script this one's permissions
  chmod --reference="$SELF" "$SELF.new"
  #> Move the new script into place
  #= Move `$SELF.new` to `$SELF`
  mv -f "$SELF.new" "$SELF"
}

#> Rerun with `sudo` unless already root
[ "$UID" -eq 0 ] || exec sudo --preserve-env=PANTRY_DIR,PANTRY_CHANNEL "$SELF" "$@"
#> Find a working Compose command
if docker compose version >/dev/null 2>&1; then
  #> Use the Docker Compose plugin
  COMPOSE="docker compose"
elif command -v podman-compose >/dev/null; then
  COMPOSE="podman-compose"
else
  #> Stop because Compose is missing
  ui_fatal "Neither 'docker compose' nor 'podman-compose' was found" 127
fi

#> Take the command off the arguments
#= Take the command from the first argument, if given
cmd="${1:-help}"; shift
#> Run the requested command
#= May delete data and more, depending on the command
case "$cmd" in
  install|backup|restore|upgrade|addon|doctor|self-update)
    #> Call the matching `sub_` function
    #= Run `sub_${cmd//-/_}` with `$@`
    "sub_${cmd//-/_}" "$@"
    ;;
  ps|logs|restart|stop)
    #> Pass the command on to Compose
    #= Call `dc`
    dc "$cmd" "$@"
    ;;
  config)
    #> Edit the settings, then apply them
    #= Open `$ENV_FILE` for editing, if `${VISUAL:-${EDITOR:-vi}}` is `vi`, among other things
    "${VISUAL:-${EDITOR:-vi}}" "$ENV_FILE" && dc up -d
    ;;
  uninstall)
    #> Exit unless the user confirms the deletion
    #= Exit if `whiptail` fails
    whiptail --defaultno --yesno "Delete Pantry and ALL of its data?" 8 60 || exit 0
    #> Remove the containers, volumes and images
    dc down --volumes --rmi all
    #> Delete the install directory, cron job and command
    #= Delete `$PANTRY_DIR`, `/etc/cron.d/pantry` and `/usr/local/bin/pantry`
    rm -rf "$PANTRY_DIR" /etc/cron.d/pantry /usr/local/bin/pantry
    ;;
  -V|--version)
    #> Print the tool's version
    echo "pantry $PANTRY_CLI_VERSION"
    ;;
  *)
    #>> List the commands from this script's `sub_` functions
    #-
    grep -oE '^sub_[a-z_]+' "$SELF" | sed 's/^sub_/  pantry /; s/_/-/g'
    ;;
esac
