#!/bin/bash
#> Load the startup utilities
#= Load `start-utils`
. "${SCRIPTS:-/opt/launcher}/start-utils"
#> Trace commands when debugging is enabled
#= Trace commands if `isTrue "${DEBUG:-false}"` succeeds
isTrue "${DEBUG:-false}" && set -x

#> Default the server directory to `/data/server`
#= Set `serverDir` to `$SERVER_DIR`, or `/data/server` if that is empty
serverDir="${SERVER_DIR:-/data/server}"
#> Locate the saved worlds under the server directory
#= Set `savesDir` to `${serverDir}/Saved/Worlds`
savesDir="${serverDir}/Saved/Worlds"
#> Default the backup directory to `/data/backups`
#= Set `backupDir` to `$BACKUP_DIR`, or `/data/backups` if that is empty
backupDir="${BACKUP_DIR:-/data/backups}"
#> Set the path of the server settings file
#= Form the settings file from the server directory
settingsFile="${serverDir}/Saved/Config/LinuxServer/ServerSettings.ini"
#> Point at the Steam manifest for the app
#= Form the app manifest from `$serverDir` and `$STEAM_APP_ID`
#-
appManifest="${serverDir}/steamapps/appmanifest_${STEAM_APP_ID:?}.acf"
#> Set the path of the console pipe
#= Set the console pipe to `/tmp/frontier-console.in`
consolePipe=/tmp/frontier-console.in
#> Default the world name and game port
#+ Set `WORLD_NAME` to `frontier` if it is unset or empty; set `GAME_PORT` to `7777` if it is unset or empty
: "${WORLD_NAME:=frontier}" "${GAME_PORT:=7777}"
#> Default the query port to one above the game port
#= Take the query port from `$QUERY_PORT` or a default
queryPort=${QUERY_PORT:-$((GAME_PORT + 1))}

#> Send a command to the server over RCON
rcon() {
  rcon-cli --host localhost --port "${RCON_PORT:-25575}" --password "$RCON_PASSWORD" "$@"
}

#> Post a message to the webhook, if one is set
#= Define `notify`, which may send data to the webhook URL
notify() {
  #> Do nothing without a webhook URL
  #= Return if no webhook URL is set
  [[ -n $WEBHOOK_URL ]] || return 0
  #> Wrap the message in a JSON payload
  #= Get `payload` from `jo`
  payload=$(jo username="${SERVER_NAME:-Frontier}" content="$1")
  #> Post the payload, warning on failure
  #= Send the payload to the webhook URL in a `POST` request
  curl -sfS -m 10 -H 'Content-Type: application/json' -d "$payload" "$WEBHOOK_URL" || logWarn "Webhook delivery failed"
}

#> Set a server setting when a value is given
setOption() {
  #> Skip empty values
  #= Return if the second argument is empty
  [[ -z $2 ]] && return
  #> Write the option to the settings file
  #= Run `crudini` with `--set "$settingsFile" ServerSettings "$1" "$2"`
  crudini --set "$settingsFile" ServerSettings "$1" "$2"
}

#>> Check whether Steam has a different build
updateAvailable() {
  #> Read the installed build ID from the manifest
  #= Extract the local build from the app manifest
  #-
  localBuild=$(awk -F'"' '/"buildid"/ {print $4}' "$appManifest" 2>/dev/null)
  #> Delete Steam's cached app info
  rm -f "$HOME/Steam/appcache/appinfo.vdf"
  #>> Get the public branch's build ID from Steam
  #= Get the remote build from `steamcmd`
  remoteBuild=$(steamcmd +login anonymous +app_info_print "$STEAM_APP_ID" +quit | sed -n '/"public"/,/}/p' | grep -m1 buildid | tr -cd '0-9')
  #> Log the installed and latest builds
  #= Run `log` with `Installed build: ${localBuild:-none}, latest build: ${remoteBuild:-unknown}`
  log "Installed build: ${localBuild:-none}, latest build: ${remoteBuild:-unknown}"
  #> Succeed if the builds differ
  #= Check if `$localBuild` is not `$remoteBuild`
  [[ $localBuild != "$remoteBuild" ]]
}

#> Install or update the server through SteamCMD
installServer() {
  #> Start the SteamCMD arguments with an anonymous update
  #= Set the steam arguments
  local steamArgs=(+force_install_dir "$serverDir" +login anonymous +app_update "$STEAM_APP_ID")
  #> Select the beta branch if one is set
  #= Add `-beta` and `$BETA_BRANCH` to `steamArgs` if `$BETA_BRANCH` is set
  [[ $BETA_BRANCH ]] && steamArgs+=(-beta "$BETA_BRANCH")
  #> Try the download up to three times
  for ((try = 1; try <= 3; try++)); do
    #> Return once the update succeeds
    #= Run `steamcmd`; on success, return
    steamcmd "${steamArgs[@]}" validate +quit && return
    #> Warn about the failed attempt
    #= Run `logWarn` with `SteamCMD failed on attempt $try…`
    logWarn "SteamCMD failed on attempt $try of 3, clearing partial downloads"
    #> Delete the partial downloads
    #= Delete `$serverDir/steamapps/downloading` and `$serverDir/steamapps/temp`
    rm -rf "$serverDir"/steamapps/{downloading,temp}
  done
  return 1
}

#> Download the listed mods and delete unlisted ones
#= Define `syncMods`, which may download `$url` and delete `$existing`
syncMods() {
  #> Set the mods directory
  #= Set `modsDir` to `$serverDir/Mods`
  local modsDir="$serverDir/Mods"
  #> Split the mod URLs on commas
  IFS=',' read -ra modUrls <<< "$MODS"
  #> Create the mods directory
  #= Create the mods directory
  mkdir -p "$modsDir"
  #> Download each mod if it has changed
  #-
  for url in "${modUrls[@]}"; do
    #>> Take the file name from the URL, without its query
    #= Set `modFile` to the base name of `${url%%\?*}`
    #-
    modFile=$(basename "${url%%\?*}")
    #>> Download the mod only if newer than the local copy
    #= Run `curl`, or else run `logError`, then exit with an error
    #-
    if ! curl -fsSL -z "$modsDir/$modFile" -o "$modsDir/$modFile" "$url"; then
      #> Log the failed download
      #= Run `logError` with `Failed to download the mod from $url`
      logError "Failed to download the mod from $url"
      exit 2
    fi
  done
  #> Delete mods that are no longer listed
  #= For each `existing`, delete `$existing` unless `$MODS` contains `${existing##*/}`
  for existing in "$modsDir"/*.pak; do
    #> Delete the mod unless the list mentions it
    #= Delete `$existing` unless `$MODS` contains `${existing##*/}`
    [[ $MODS == *"${existing##*/}"* ]] || rm -fv "$existing"
  done
}

#> Import a world from a ZIP download
#= Define `importWorld` to download `$WORLD_URL` and more; may delete files
importWorld() {
  #> Create a staging directory
  #= Create a temporary directory
  staging=$(mktemp -d /data/.import-XXXX)
  #> Download the world archive
  #= Download `$WORLD_URL` to `world.zip`
  wget -q --show-progress -O "$staging/world.zip" "$WORLD_URL"
  #> Unpack the archive in the staging directory
  #= Change to `$staging` and extract the archive `world.zip` into the current directory
  (cd "$staging" && bsdtar -xf world.zip)
  #>> Find the first directory that holds a `Level.sav`
  #= Pick `worldRoot` from `find`
  worldRoot=$(find "$staging" -name Level.sav -printf '%h\n' | head -1)
  #> Exit if the archive has no world
  #-
  #= Exit with an error if `$worldRoot` is empty
  if [[ ! $worldRoot ]]; then
    logError "The archive at $WORLD_URL has no Level.sav in it"
    exit 1
  fi
  #> Move the world into the saves directory
  #= Move `$worldRoot` to `$savesDir/$WORLD_NAME`
  mv "$worldRoot" "$savesDir/$WORLD_NAME"
  #> Delete the staging directory
  #= Delete `$staging`
  rm -rf "$staging"
}

#> Archive the world and delete old backups
backupWorld() {
  #> Name the backup after the world and time
  #= Set the target to `$backupDir/${WORLD_NAME}_$(date +%F_%H-%M-%S).tar.gz`
  local target="$backupDir/${WORLD_NAME}_$(date +%F_%H-%M-%S).tar.gz"
  #> Ask the server to save, ignoring errors
  rcon SaveWorld &> /dev/null || true
  #> Archive the world at low priority
  nice -n 19 ionice -c3 tar -czf "$target" --exclude='*.tmp' -C "$savesDir" "$WORLD_NAME"
  #> Point `latest.tar.gz` at the new backup
  #= Symlink `latest.tar.gz` to `${target##*/}`
  ln -sfn "${target##*/}" "$backupDir/latest.tar.gz"
  #> Log the backup's path and size
  log "Saved $target ($(stat -c %s "$target" | numfmt --to=iec))"
  #> Delete the world's backups past the retention period
  #= Delete certain old files directly in the backup directory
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
  #-
  while sleep 30; do
    #> Reset the idle time when players are online, else add to it
    #= Set `idle` to `0` or increase `idle` by 30
    if (( $(playerCount) > 0 )); then idle=0; else ((idle += 30)); fi
    #> Keep waiting until the idle limit is reached
    #= Skip this round if `idle` is less than `${PAUSE_AFTER:-900}`
    (( idle < ${PAUSE_AFTER:-900} )) && continue
    #> Log the pause
    #= Run `log` with `No players for $((idle / 60)) minutes…`
    log "No players for $((idle / 60)) minutes, pausing the server"
    #> Suspend the server process
    #= Send SIGSTOP to the processes with a command line matching `FrontierServer-Linux`
    pkill -STOP -f FrontierServer-Linux
    #>> Block until a packet reaches the game port
    #= Run `tcpdump` with `udp dst port $GAME_PORT`
    tcpdump -n -q -c 1 -i any "udp dst port $GAME_PORT" &> /dev/null
    #> Resume the server process
    #= Send SIGCONT to the processes with a command line matching `FrontierServer-Linux`
    pkill -CONT -f FrontierServer-Linux
    idle=0
  done
}

#> Warn the players, save and stop the server
#= Define `gracefulStop`, which may kill the process `$serverPid` and more
gracefulStop() {
  #> Mark the stop as intentional
  stopping=true
  #> Count down in chat if anyone is online
  #= Check if the output of `playerCount` is greater than 0
  if [[ $(playerCount) -gt 0 ]]; then
    for left in 30 20 10; do
      #> Broadcast the time left
      #= Call `rcon Broadcast` with `Server shutting down in $left seconds`
      rcon Broadcast "Server shutting down in $left seconds"
      sleep 10
    done
  fi
  #> Send `save` and `quit` to the console
  #= Write `save\nquit\n` to the console pipe
  printf 'save\nquit\n' > "$consolePipe"
  #>> Wait a minute for the server to exit, then kill it
  timeout 60 tail --pid="$serverPid" -f /dev/null || kill -KILL "$serverPid"
}

#> Drop from root to the `steam` user
if [[ $(id -u) == 0 ]]; then
  #> Fix the data directory's owner if it differs
  #= May set the owner of `/data` to `${PUID:-1000}:${PGID:-1000}`
  if [[ $(stat -c %u /data) != "${PUID:-1000}" ]]; then
    #> Log the ownership change
    #= Run `log` with `Changing ownership of /data to ${PUID:-1000}…`
    log "Changing ownership of /data to ${PUID:-1000}, this can take a while"
    #> Give `/data` to the configured user and group
    #= Set the owner of `/data` to `${PUID:-1000}:${PGID:-1000}` recursively
    chown -R "${PUID:-1000}:${PGID:-1000}" /data
  fi
  #> Restart this script as `steam`
  #+ Start this script again as user `steam`, with the same arguments, in place of this shell
  exec gosu steam "$0" "$@"
fi

#> Require the EULA to be accepted
#-
#= Exit with an error if `isTrue "$EULA"` fails
if ! isTrue "$EULA"; then
  #> Explain how to accept the EULA
  #= Run `logError` with `Please accept the EULA at https://frontier.example.com/eula…`
  logError "Please accept the EULA at https://frontier.example.com/eula by passing -e EULA=TRUE"
  exit 1
fi
#> Exit unless `/data` is writable
#= Exit with an error if `/data` is not writable
[[ -w /data ]] || { logError "/data is not writable by uid $(id -u)"; exit 1; }
#> Warn if `/data` is not a mounted volume
#= Run `logWarn` unless `/data` is a mount point
mountpoint -q /data || logWarn "/data is not a volume: the world is lost with the container"
#> Warn if the CPU lacks AVX
#= May run `logWarn` with `This CPU has no AVX support…`
grep -qw avx /proc/cpuinfo || logWarn "This CPU has no AVX support, the server may crash"

#> Create the saves, backup and settings directories
#= Create directories `$savesDir` and 2 more
mkdir -p "$savesDir" "$backupDir" "$(dirname "$settingsFile")"
#> Install the server if missing or due for an update
if [[ ! -f $appManifest ]] || { isTrue "${UPDATE_ON_BOOT:-true}" && updateAvailable; }; then
  #> Announce the update through the webhook
  #= Call `notify` with `Updating the server…`
  notify "Updating the server, back in a few minutes"
  #> Install the server or exit
  #= Call `installServer`, or else exit with an error
  installServer || exit 1
fi
#> Link the Steam client library into the SDK directory
#= Symlink `~/.steam/sdk64/steamclient.so` to `…/linux64/steamclient.so`
mkdir -p ~/.steam/sdk64 && ln -sf "$serverDir/linux64/steamclient.so" ~/.steam/sdk64/steamclient.so
#> Sync the mods if any are listed
#= If `$MODS` is set, call `syncMods`, which may download `$url` and delete `$existing`
[[ $MODS ]] && syncMods
#> Import a world if a URL is given and none exists
#= May call `importWorld` to download `$WORLD_URL` and more
[[ $WORLD_URL && ! -d $savesDir/$WORLD_NAME ]] && importWorld

#> Copy the default settings unless a file exists
#= Copy `DefaultServerSettings.ini` to the settings file, without overwriting existing files
cp -n "$serverDir/DefaultServerSettings.ini" "$settingsFile"
#> Convert the settings file to Unix line endings
#= Convert the settings file to Unix line endings in place
dos2unix -q "$settingsFile"
#> Generate an RCON password if none is set
#= Default `RCON_PASSWORD` to `$(pwgen -s 24 1)`
RCON_PASSWORD=${RCON_PASSWORD:-$(pwgen -s 24 1)}
#> Set the server's name
#= Call `setOption ServerName` with `${SERVER_NAME:-A Frontier server}`
setOption ServerName "${SERVER_NAME:-A Frontier server}"
#> Set the player limit, 16 by default
setOption MaxPlayers "${MAX_PLAYERS:-16}"
#> Use the RCON password as the admin password
setOption AdminPassword "$RCON_PASSWORD"
#> Translate the difficulty into its number
#= Choose what to do by `$DIFFICULTY` in lower case
case "${DIFFICULTY,,}" in
  easy|0) setOption Difficulty 0 ;;
  normal|1|"") setOption Difficulty 1 ;;
  hard|2) setOption Difficulty 2 ;;
  *)
    #> Log the valid difficulties
    #= Run `logError` with `DIFFICULTY must be easy, normal…`
    logError "DIFFICULTY must be easy, normal or hard, not '$DIFFICULTY'"
    exit 1
    ;;
esac
#>> Write the valid 17-digit admin IDs, one per line
#= Write `adminlist.txt` with text from the admin ids
#-
tr ', ' '\n\n' <<< "$ADMIN_IDS" | grep -E '^[0-9]{17}$' > "$serverDir/Saved/adminlist.txt"

#> Add the server's libraries to the library path
#= Export `LD_LIBRARY_PATH` as `$serverDir/linux64${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}`
export LD_LIBRARY_PATH="$serverDir/linux64${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
#> Build the launch command with the world and ports
#= Set `launch` to a list
launch=("$serverDir/Binaries/FrontierServer-Linux" "$WORLD_NAME" "-Port=$GAME_PORT" "-QueryPort=$queryPort" -log)
#> Run through `box64` on ARM
#= Set `launch` if the machine reports itself as `aarch64` (64-bit ARM)
[[ $(arch) == aarch64 ]] && launch=(box64 "${launch[@]}")
#> Recreate the console pipe
#= Delete `$consolePipe`
rm -f "$consolePipe"; mkfifo -m 600 "$consolePipe"
#>> Hold the console pipe open on descriptor 3
#+ Open `$consolePipe` for reading and writing as file descriptor 3
exec 3<> "$consolePipe"
#> Stop gracefully on termination or interrupt
#= On SIGTERM or SIGINT, call `gracefulStop`, which may kill the process `$serverPid` and more
trap gracefulStop TERM INT

#> Back up the world periodically in the background
#= In the background, in a loop, call `backupWorld` (to back up the world; may delete what `find` finds in `$BACKUP_DIR` and what `find` finds in `/data/backups`)
while sleep "${BACKUP_INTERVAL:-2h}"; do backupWorld; done &
#> Start the auto-pause watcher if enabled
#= If `isTrue "$AUTO_PAUSE"` succeeds, in the background, call `autoPause`
if isTrue "$AUTO_PAUSE"; then
  autoPause &
fi

#> Reset the crash count
crashes=0
#>> Run the server, restarting it after crashes
until [[ $stopping ]]; do
  #> Log the world and port being started
  #= Run `log` with `Starting world '$WORLD_NAME' on UDP port $GAME_PORT`
  log "Starting world '$WORLD_NAME' on UDP port $GAME_PORT"
  #> Launch the server, reading from the console pipe
  "${launch[@]}" $EXTRA_ARGS <&3 &
  #> Remember the server's process ID
  #= Set `serverPid` to the process ID of the last background job
  serverPid=$!
  #> Wait for the server and keep its exit code
  wait "$serverPid"; exitCode=$?
  #> Stop looping after a clean or requested exit
  #= Leave the loop if `$exitCode` equals 0 or `$stopping` is set
  [[ $exitCode -eq 0 || $stopping ]] && break
  #> Report the crash through the webhook
  #= Call `notify` with `The server crashed with exit code $exitCode`
  notify "The server crashed with exit code $exitCode"
  #> Give up after too many crashes
  (( ++crashes >= ${MAX_CRASHES:-5} )) && break
  #> Wait longer after each crash
  sleep $((crashes * 15))
done
#> Stop the background jobs
#= Send SIGTERM to those processes, with input from `jobs`
jobs -p | xargs -r kill 2>/dev/null
#> Take a final backup
backupWorld
#> Exit with the server's exit code
#= Exit with status `$exitCode`
exit "$exitCode"
