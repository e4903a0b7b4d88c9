#!/bin/bash
#> Load the startup utilities
. "${SCRIPTS:-/opt/launcher}/start-utils"
#> Trace commands when debugging is enabled
isTrue "${DEBUG:-false}" && set -x

#> Default the server directory to `/data/server`
serverDir="${SERVER_DIR:-/data/server}"
#> Locate the saved worlds under the server directory
savesDir="${serverDir}/Saved/Worlds"
#> Default the backup directory to `/data/backups`
backupDir="${BACKUP_DIR:-/data/backups}"
#> Set the path of the server settings file
settingsFile="${serverDir}/Saved/Config/LinuxServer/ServerSettings.ini"
#> Point at the Steam manifest for the app
appManifest="${serverDir}/steamapps/appmanifest_${STEAM_APP_ID:?}.acf"
#> Set the path of the console pipe
consolePipe=/tmp/frontier-console.in
#> Default the world name and game port
: "${WORLD_NAME:=frontier}" "${GAME_PORT:=7777}"
#> Default the query port to one above the game port
queryPort=${QUERY_PORT:-$((GAME_PORT + 1))}

#> Send a command to the server over RCON
rcon() {
  rcon-cli --host localhost --port "${RCON_PORT:-25575}" --password "$RCON_PASSWORD" "$@"
}

#> Post a message to the webhook, if one is set
notify() {
  #> Do nothing without a webhook URL
  [[ -n $WEBHOOK_URL ]] || return 0
  #> Wrap the message in a JSON payload
  payload=$(jo username="${SERVER_NAME:-Frontier}" content="$1")
  #> Post the payload, warning on failure
  curl -sfS -m 10 -H 'Content-Type: application/json' -d "$payload" "$WEBHOOK_URL" || logWarn "Webhook delivery failed"
}

#> Set a server setting when a value is given
setOption() {
  #> Skip empty values
  [[ -z $2 ]] && return
  #> Write the option to the settings file
  crudini --set "$settingsFile" ServerSettings "$1" "$2"
}

#>> Check whether Steam has a different build
updateAvailable() {
  #> Read the installed build ID from the manifest
  localBuild=$(awk -F'"' '/"buildid"/ {print $4}' "$appManifest" 2>/dev/null)
  #> Delete Steam's cached app info
  rm -f "$HOME/Steam/appcache/appinfo.vdf"
  #>> Get the public branch's build ID from Steam
  remoteBuild=$(steamcmd +login anonymous +app_info_print "$STEAM_APP_ID" +quit | sed -n '/"public"/,/}/p' | grep -m1 buildid | tr -cd '0-9')
  #> Log the installed and latest builds
  log "Installed build: ${localBuild:-none}, latest build: ${remoteBuild:-unknown}"
  #> Succeed if the builds differ
  [[ $localBuild != "$remoteBuild" ]]
}

#> Install or update the server through SteamCMD
installServer() {
  #> Start the SteamCMD arguments with an anonymous update
  local steamArgs=(+force_install_dir "$serverDir" +login anonymous +app_update "$STEAM_APP_ID")
  #> Select the beta branch if one is set
  [[ $BETA_BRANCH ]] && steamArgs+=(-beta "$BETA_BRANCH")
  #> Try the download up to three times
  for ((try = 1; try <= 3; try++)); do
    #> Return once the update succeeds
    steamcmd "${steamArgs[@]}" validate +quit && return
    #> Warn about the failed attempt
    logWarn "SteamCMD failed on attempt $try of 3, clearing partial downloads"
    #> Delete the partial downloads
    rm -rf "$serverDir"/steamapps/{downloading,temp}
  done
  return 1
}

#> Download the listed mods and delete unlisted ones
syncMods() {
  #> Set the mods directory
  local modsDir="$serverDir/Mods"
  #> Split the mod URLs on commas
  IFS=',' read -ra modUrls <<< "$MODS"
  #> Create the mods directory
  mkdir -p "$modsDir"
  #> Download each mod if it has changed
  for url in "${modUrls[@]}"; do
    #>> Take the file name from the URL, without its query
    modFile=$(basename "${url%%\?*}")
    #>> Download the mod only if newer than the local copy
    if ! curl -fsSL -z "$modsDir/$modFile" -o "$modsDir/$modFile" "$url"; then
      #> Log the failed download
      logError "Failed to download the mod from $url"
      exit 2
    fi
  done
  #> Delete mods that are no longer listed
  for existing in "$modsDir"/*.pak; do
    #> Delete the mod unless the list mentions it
    [[ $MODS == *"${existing##*/}"* ]] || rm -fv "$existing"
  done
}

#> Import a world from a ZIP download
importWorld() {
  #> Create a staging directory
  staging=$(mktemp -d /data/.import-XXXX)
  #> Download the world archive
  wget -q --show-progress -O "$staging/world.zip" "$WORLD_URL"
  #> Unpack the archive in the staging directory
  (cd "$staging" && bsdtar -xf world.zip)
  #>> Find the first directory that holds a `Level.sav`
  worldRoot=$(find "$staging" -name Level.sav -printf '%h\n' | head -1)
  #> Exit if the archive has no world
  if [[ ! $worldRoot ]]; then
    logError "The archive at $WORLD_URL has no Level.sav in it"
    exit 1
  fi
  #> Move the world into the saves directory
  mv "$worldRoot" "$savesDir/$WORLD_NAME"
  #> Delete the staging directory
  rm -rf "$staging"
}

#> Archive the world and delete old backups
backupWorld() {
  #> Name the backup after the world and time
  local target="$backupDir/${WORLD_NAME}_$(date +%F_%H-%M-%S).tar.gz"
  #> Ask the server to save, ignoring errors
  rcon SaveWorld &> /dev/null || true
  #> Archive the world at low priority
  nice -n 19 ionice -c3 tar -czf "$target" --exclude='*.tmp' -C "$savesDir" "$WORLD_NAME"
  #> Point `latest.tar.gz` at the new backup
  ln -sfn "${target##*/}" "$backupDir/latest.tar.gz"
  #> Log the backup's path and size
  log "Saved $target ($(stat -c %s "$target" | numfmt --to=iec))"
  #> Delete the world's backups past the retention period
  find "$backupDir" -maxdepth 1 -type f -name "${WORLD_NAME}_*.tar.gz" -mtime "+${BACKUP_KEEP_DAYS:-7}" -delete
}

#> Print the number of connected players
playerCount() {
  rcon ListPlayers 2>/dev/null | grep -cE '^[0-9]+\.'
}

#>> Freeze the server while nobody is playing
autoPause() {
  #> Start the idle timer at zero
  local idle=0
  while sleep 30; do
    #> Reset the idle time when players are online, else add to it
    if (( $(playerCount) > 0 )); then idle=0; else ((idle += 30)); fi
    #> Keep waiting until the idle limit is reached
    (( idle < ${PAUSE_AFTER:-900} )) && continue
    #> Log the pause
    log "No players for $((idle / 60)) minutes, pausing the server"
    #> Suspend the server process
    pkill -STOP -f FrontierServer-Linux
    #>> Block until a packet reaches the game port
    tcpdump -n -q -c 1 -i any "udp dst port $GAME_PORT" &> /dev/null
    #> Resume the server process
    pkill -CONT -f FrontierServer-Linux
    idle=0
  done
}

#> Warn the players, save and stop the server
gracefulStop() {
  #> Mark the stop as intentional
  stopping=true
  #> Count down in chat if anyone is online
  if [[ $(playerCount) -gt 0 ]]; then
    for left in 30 20 10; do
      #> Broadcast the time left
      rcon Broadcast "Server shutting down in $left seconds"
      sleep 10
    done
  fi
  #> Send `save` and `quit` to the console
  printf 'save\nquit\n' > "$consolePipe"
  #>> Wait a minute for the server to exit, then kill it
  timeout 60 tail --pid="$serverPid" -f /dev/null || kill -KILL "$serverPid"
}

#> Drop from root to the `steam` user
if [[ $(id -u) == 0 ]]; then
  #> Fix the data directory's owner if it differs
  if [[ $(stat -c %u /data) != "${PUID:-1000}" ]]; then
    #> Log the ownership change
    log "Changing ownership of /data to ${PUID:-1000}, this can take a while"
    #> Give `/data` to the configured user and group
    chown -R "${PUID:-1000}:${PGID:-1000}" /data
  fi
  #> Restart this script as `steam`
  exec gosu steam "$0" "$@"
fi

#> Require the EULA to be accepted
if ! isTrue "$EULA"; then
  #> Explain how to accept the EULA
  logError "Please accept the EULA at https://frontier.example.com/eula by passing -e EULA=TRUE"
  exit 1
fi
#> Exit unless `/data` is writable
[[ -w /data ]] || { logError "/data is not writable by uid $(id -u)"; exit 1; }
#> Warn if `/data` is not a mounted volume
mountpoint -q /data || logWarn "/data is not a volume: the world is lost with the container"
#> Warn if the CPU lacks AVX
grep -qw avx /proc/cpuinfo || logWarn "This CPU has no AVX support, the server may crash"

#> Create the saves, backup and settings directories
mkdir -p "$savesDir" "$backupDir" "$(dirname "$settingsFile")"
#> Install the server if missing or due for an update
if [[ ! -f $appManifest ]] || { isTrue "${UPDATE_ON_BOOT:-true}" && updateAvailable; }; then
  #> Announce the update through the webhook
  notify "Updating the server, back in a few minutes"
  #> Install the server or exit
  installServer || exit 1
fi
#> Link the Steam client library into the SDK directory
mkdir -p ~/.steam/sdk64 && ln -sf "$serverDir/linux64/steamclient.so" ~/.steam/sdk64/steamclient.so
#> Sync the mods if any are listed
[[ $MODS ]] && syncMods
#> Import a world if a URL is given and none exists
[[ $WORLD_URL && ! -d $savesDir/$WORLD_NAME ]] && importWorld

#> Copy the default settings unless a file exists
cp -n "$serverDir/DefaultServerSettings.ini" "$settingsFile"
#> Convert the settings file to Unix line endings
dos2unix -q "$settingsFile"
#> Generate an RCON password if none is set
RCON_PASSWORD=${RCON_PASSWORD:-$(pwgen -s 24 1)}
#> Set the server's name
setOption ServerName "${SERVER_NAME:-A Frontier server}"
#> Set the player limit, 16 by default
setOption MaxPlayers "${MAX_PLAYERS:-16}"
#> Use the RCON password as the admin password
setOption AdminPassword "$RCON_PASSWORD"
#> Translate the difficulty into its number
case "${DIFFICULTY,,}" in
  easy|0) setOption Difficulty 0 ;;
  normal|1|"") setOption Difficulty 1 ;;
  hard|2) setOption Difficulty 2 ;;
  *)
    #> Log the valid difficulties
    logError "DIFFICULTY must be easy, normal or hard, not '$DIFFICULTY'"
    exit 1
    ;;
esac
#>> Write the valid 17-digit admin IDs, one per line
tr ', ' '\n\n' <<< "$ADMIN_IDS" | grep -E '^[0-9]{17}$' > "$serverDir/Saved/adminlist.txt"

#> Add the server's libraries to the library path
export LD_LIBRARY_PATH="$serverDir/linux64${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
#> Build the launch command with the world and ports
launch=("$serverDir/Binaries/FrontierServer-Linux" "$WORLD_NAME" "-Port=$GAME_PORT" "-QueryPort=$queryPort" -log)
#> Run through `box64` on ARM
[[ $(arch) == aarch64 ]] && launch=(box64 "${launch[@]}")
#> Recreate the console pipe
rm -f "$consolePipe"; mkfifo -m 600 "$consolePipe"
#>> Hold the console pipe open on descriptor 3
exec 3<> "$consolePipe"
#> Stop gracefully on termination or interrupt
trap gracefulStop TERM INT

#> Back up the world periodically in the background
while sleep "${BACKUP_INTERVAL:-2h}"; do backupWorld; done &
#> Start the auto-pause watcher if enabled
if isTrue "$AUTO_PAUSE"; then
  autoPause &
fi

#> Reset the crash count
crashes=0
#>> Run the server, restarting it after crashes
until [[ $stopping ]]; do
  #> Log the world and port being started
  log "Starting world '$WORLD_NAME' on UDP port $GAME_PORT"
  #> Launch the server, reading from the console pipe
  "${launch[@]}" $EXTRA_ARGS <&3 &
  #> Remember the server's process ID
  serverPid=$!
  #> Wait for the server and keep its exit code
  wait "$serverPid"; exitCode=$?
  #> Stop looping after a clean or requested exit
  [[ $exitCode -eq 0 || $stopping ]] && break
  #> Report the crash through the webhook
  notify "The server crashed with exit code $exitCode"
  #> Give up after too many crashes
  (( ++crashes >= ${MAX_CRASHES:-5} )) && break
  #> Wait longer after each crash
  sleep $((crashes * 15))
done
#> Stop the background jobs
jobs -p | xargs -r kill 2>/dev/null
#> Take a final backup
backupWorld
#> Exit with the server's exit code
exit "$exitCode"
