#!/usr/bin/env bash
#> Set this manager's own version
selfversion="2.9.4"
#> Resolve the directory that holds this script
#+ Set `rootdir` to the absolute path of the script's directory
rootdir="$(dirname "$(realpath "${BASH_SOURCE[0]}")")"
#> Name the instance after the script, without `.sh`
#-
instance="$(basename "$0" .sh)"
#> Set the directory for the server files
#= Set `serverfiles` to `${rootdir}/serverfiles`
serverfiles="${rootdir}/serverfiles"
#> Set the path of this instance's server config
#= Set `servercfg` to `${rootdir}/config/${instance}/server.ini`
servercfg="${rootdir}/config/${instance}/server.ini"
#> Set the world saves directory
#= Set `savedir` to `${serverfiles}/Saved/Worlds`
savedir="${serverfiles}/Saved/Worlds"
#> Default the backup directory to `backups`
#= Take `backupdir` from `$GSM_BACKUP_DIR` or a default
backupdir="${GSM_BACKUP_DIR:-${rootdir}/backups}"
#> Set the path of the console log
#= Set `consolelog` to `${rootdir}/log/${instance}-console.log`
consolelog="${rootdir}/log/${instance}-console.log"
#> Default the Steam app ID and branch
appid="${GSM_APPID:-900120}" branch="${GSM_BRANCH:-public}"
#> Keep seven backups by default
#= Set `maxbackups` to `$GSM_MAX_BACKUPS`, or `7` if that is empty
maxbackups="${GSM_MAX_BACKUPS:-7}"
#> Load the instance's overrides if present
#= Load `${instance}.cfg` if it is readable
[[ -r "${rootdir}/config/${instance}.cfg" ]] && source "${rootdir}/config/${instance}.cfg"

#> Print a status line with a coloured label
#= Define `fn_print` to print `\r\033[K[\e[${1}m ${2} \e[0m] ${instance}: ${*:3}`
fn_print() {
	echo -e "\r\033[K[\e[${1}m ${2} \e[0m] ${instance}: ${*:3}"
}
#> Print a success message
fn_ok() { fn_print 32 " OK " "$@"; }
#> Print a failure message and return an error
#= Define `fn_fail` to print its arguments as a message to standard error
fn_fail() { fn_print 31 FAIL "$@" >&2; return 1; }

#> Check whether the server's tmux session exists
fn_running() {
	tmux -L "${instance}" has-session -t "${instance}" 2> /dev/null
}

#> Type a command into the server console
fn_send() {
	tmux -L "${instance}" send-keys -t "${instance}" "$*" ENTER
}

#>> Prompt until the answer is a number within range
#= Define `fn_ask_number` to ask the number
fn_ask_number() {
	#> Refer to the caller's variable by name
	local -n result="$1"
	#> Repeat until the number is valid
	#-
	#= In a loop, print `Please enter a whole number between…`
	while read -rep "$2 ($3-$4): " -i "${result}" result; do
		#> Accept digits that fall within the range
		#= May return
		#-
		[[ "${result}" =~ ^[0-9]+$ ]] && ((result >= $3 && result <= $4)) && return
		#> Ask for a number in range
		#= Print `Please enter a whole number between $3 and $4.`
		echo "Please enter a whole number between $3 and $4."
	done
}

#> Install any missing system packages
fn_deps() {
	#> Start an empty list of missing packages
	local missing=()
	#> Collect the required packages that are not installed
	#= For each `dep`, extend `missing` unless package `${dep}` is installed
	for dep in tmux curl jq unzip bc lib32gcc-s1 lib32stdc++6; do
		#> Note the package if dpkg does not list it as installed
		#= Add `${dep}` to `missing` if package `${dep}` is not installed
		dpkg-query -W -f='${Status}' "${dep}" 2> /dev/null | grep -q "ok installed" || missing+=("${dep}")
	done
	#> Return if nothing is missing
	[[ ${#missing[@]} -eq 0 ]] && return
	#> Install them if sudo needs no password, otherwise fail
	if sudo -n true 2> /dev/null; then
		#> Enable 32-bit packages
		#= Allow packages for architecture `i386`
		sudo dpkg --add-architecture i386
		#> Update the lists and install the missing packages
		#= Update the package lists and install packages `${missing[@]}`
		sudo apt-get update -qq && sudo apt-get install -y "${missing[@]}"
	else
		#> Fail with the command an administrator should run
		#= Print `Ask an administrator to run: apt-get install ${missing[*]}`
		fn_fail "Ask an administrator to run: apt-get install ${missing[*]}"
	fi
}

#> Install SteamCMD and download the server files
#= Define `fn_download`, which may download `https://steamcdn-a.akamaihd.net/client/installer/steamc…` and more; may delete `$serverfiles/steamapps/downloading`
fn_download() {
	#> Install SteamCMD if it is missing
	#= Check if `steamcmd.sh` is missing
	#+ Download `steamcmd_linux.tar.gz` and extract the tar archive into `${rootdir}/steamcmd` unless `steamcmd.sh` exists
	if [[ ! -f "${rootdir}/steamcmd/steamcmd.sh" ]]; then
		#> Create the SteamCMD directory
		mkdir -pv "${rootdir}/steamcmd"
		#> Download and unpack SteamCMD
		#= Download `steamcmd_linux.tar.gz` and extract the tar archive into `${rootdir}/steamcmd`
		curl -sqL "https://steamcdn-a.akamaihd.net/client/installer/steamcmd_linux.tar.gz" | tar zxf - -C "${rootdir}/steamcmd"
	fi
	#> Try the download up to three times
	#= In a loop, run `steamcmd.sh`; on success, leave the loop; may delete files
	#-
	for try in 1 2 3; do
		#> Download and validate the server, stopping on success
		"${rootdir}/steamcmd/steamcmd.sh" +force_install_dir "${serverfiles}" +login anonymous +app_update "${appid}" -beta "${branch}" validate +quit && break
		#> Fail after the third try
		((try == 3)) && { fn_fail "SteamCMD failed three times"; return; }
		#> Delete the partial download
		#= Delete `${serverfiles}/steamapps/downloading`
		rm -rf "${serverfiles}/steamapps/downloading"
	done
	#> Create the Steam SDK directory
	mkdir -p "${HOME}/.steam/sdk64"
	#> Link the Steam client library into the SDK directory
	#= Symlink `…/sdk64/steamclient.so` to `…/linux64/steamclient.so`
	ln -fs "${rootdir}/steamcmd/linux64/steamclient.so" "${HOME}/.steam/sdk64/steamclient.so"
}

#> Ask for the server settings and write its config
fn_configure() {
	#> Ask for the server's name
	#-
	read -rep "Server name: " -i "${USER^}'s server" servername
	#> Suggest the default port and player limit
	#= Set `port` to `27015` and set `maxplayers` to `16`
	port=27015 maxplayers=16
	#> Ask for the game port
	#= Call `fn_ask_number port` with `Game port`
	fn_ask_number port "Game port" 1024 65534
	#> Ask for the player limit
	#= Call `fn_ask_number maxplayers` with `Maximum players`
	fn_ask_number maxplayers "Maximum players" 1 64
	#> Use the next port for queries
	#= Set `queryport` to the result of `port + 1`
	queryport=$((port + 1))
	#> Generate a random RCON password
	#= Pick `rconpassword` from `/dev/urandom`
	#-
	rconpassword="$(tr -dc 'a-zA-Z0-9' < /dev/urandom | fold -w 20 | head -n 1)"
	#> Install the default config, backing up any existing one
	install -D -m 600 --backup=numbered "${serverfiles}/DefaultServer.ini" "${servercfg}"
	#> Write each setting into the config
	#= Edit `${servercfg}` in place with the Perl code `"s/\{\{${setting^^}\}\}/\$ENV{VALUE}/g"` for each setting
	for setting in servername port queryport maxplayers rconpassword; do
		#>> Replace the setting's placeholder with its value
		VALUE="${!setting}" perl -pi -e "s/\{\{${setting^^}\}\}/\$ENV{VALUE}/g" "${servercfg}"
	done
	#> Strip carriage returns from the config
	sed -i 's/\r$//' "${servercfg}"
	#> Remind the user which ports to forward
	#= Print `Remember to forward UDP ports ${port} and ${queryport}…`
	echo "Remember to forward UDP ports ${port} and ${queryport} on your router."
}

#> Start the server in a tmux session
#= Define `fn_start`, which may start a tmux session; may delete what `find` finds in `$rootdir/log`
fn_start() {
	#> Do nothing if the server is already running
	#= Return if `fn_running` succeeds
	fn_running && { fn_ok "Already running"; return; }
	#> Set the previous console log aside with a timestamp
	#= Move `${consolelog}` to `${consolelog%.log}-$(date '+%Y-%m-%d-%H%M%S').log` if `${consolelog}` exists
	[[ -f "${consolelog}" ]] && mv "${consolelog}" "${consolelog%.log}-$(date '+%Y-%m-%d-%H%M%S').log"
	#> Delete logs older than two weeks
	find "${rootdir}/log" -type f -name '*.log' -mtime +14 -delete
	#> Launch the server in a detached session
	tmux -L "${instance}" new-session -d -s "${instance}" -c "${serverfiles}" "./FrontierServer -config='${servercfg}'"
	#> Copy the console output to the log
	#= Run `tmux` with `exec cat >> '${consolelog}'`
	tmux -L "${instance}" pipe-pane -o -t "${instance}" "exec cat >> '${consolelog}'"
	#>> Wait up to two minutes for the world to load
	#= May print `Server is ready for players`
	#-
	if timeout 120 grep -qm1 'World loaded' <(tail -n +1 -F "${consolelog}" 2> /dev/null); then
		#> Report that the server is ready
		#= Print `Server is ready for players`
		fn_ok "Server is ready for players"
	else
		#> Report the failed start and point to the log
		#= Print `Server did not finish starting, see ${consolelog}`
		fn_fail "Server did not finish starting, see ${consolelog}"
	fi
}

#> Warn the players, save and stop the server
fn_stop() {
	#> Return if the server is not running
	#= Return successfully if `fn_running` fails
	fn_running || return 0
	#> Count down a minute in the game chat
	#= Loop over `60`, `40` and `20`, with each in `left`
	for left in 60 40 20; do
		#> Warn the players and wait 20 seconds
		#= Call `fn_send` with `say Server shutting down in ${left} seconds`
		fn_send "say Server shutting down in ${left} seconds"; sleep 20
	done
	#> Tell the server to save and quit
	#= Call `fn_send saveworld` and `fn_send quit`
	fn_send saveworld && fn_send quit
	#> Wait up to 30 seconds for the server to exit
	for ((s = 0; s < 30; s++)); do fn_running || return 0; sleep 1; done
	#> Kill the server's tmux session
	#= Kill the tmux session `${instance}`
	tmux -L "${instance}" kill-session -t "${instance}"
}

#> Back up the worlds and delete the oldest backups
fn_backup() {
	#> Name the backup after the instance and time
	#= Set the archive to `${backupdir}/${instance}-$(date +%F-%H%M).tar.gz`
	local archive="${backupdir}/${instance}-$(date +%F-%H%M).tar.gz"
	#> Archive the worlds at low priority
	nice -n 19 ionice -c3 tar -czf "${archive}" --exclude='*.tmp' -C "${savedir}" . || return
	#> Report the backup's name and size
	#= Print `Saved ${archive##*/} ($(stat -c %s "${archive}" | numfmt --to=iec))`
	fn_ok "Saved ${archive##*/} ($(stat -c %s "${archive}" | numfmt --to=iec))"
	#>> Delete the oldest backups beyond the limit
	#-
	ls -t "${backupdir}/${instance}"-*.tar.gz | sed "1,${maxbackups}d" | xargs -r -d '\n' rm --
}

#> Replace the worlds with a chosen backup
fn_restore() {
	#> Let the user pick a backup
	select archive in "${backupdir}/${instance}"-*.tar.gz; do [[ -f "${archive}" ]] && break; done
	#> Fail if the backup cannot be read
	tar -tzf "${archive}" > /dev/null || { fn_fail "That backup is damaged"; return; }
	#> Stop the server
	#= Call `fn_stop`, which may end a tmux session and more
	fn_stop
	#> Delete the current worlds
	#= Delete the contents of the save directory
	#-
	rm -rf "${savedir:?}/"*
	#> Extract the backup into the saves directory
	#= Extract the archive into the save directory
	tar -xzf "${archive}" -C "${savedir}"
}

#> Update the server if a newer build is available
fn_update() {
	#>> Read the installed build ID from Steam's manifest
	#= Get `localbuild` from `appmanifest_${appid}.acf`
	#-
	localbuild="$(grep -m1 buildid "${serverfiles}/steamapps/appmanifest_${appid}.acf" | tr -cd '[:digit:]')"
	#> Fetch the branch's latest build ID
	#= Extract `remotebuild` from `curl`
	#-
	remotebuild="$(curl -fs "https://builds.example.com/v1/apps/${appid}" | jq -r --arg b "${branch}" '.branches[$b].buildid // empty')"
	#> Fail if the latest build is unknown
	[[ -n "${remotebuild}" ]] || { fn_fail "Could not look up the latest build"; return; }
	#> Return if the builds match
	#-
	if [[ "${localbuild}" == "${remotebuild}" ]]; then
		#> Say that no update is available
		#= Print `No update available (build ${localbuild})`
		fn_ok "No update available (build ${localbuild})"
		return
	fi
	#> Remember whether the server was running
	#= Set `wasrunning` to `true` if `fn_running` succeeds
	fn_running && wasrunning=true
	#> Stop, back up and update the server
	#= Call `fn_stop`; on success, call `fn_backup` to create the tar archive `${archive}` from the contents of `${savedir}`; may delete the items that it is given; on success, call `fn_download`, which may download `https://steamcdn-a.akamaihd.net/client/installer/steamc…` and more; may delete `$serverfiles/steamapps/downloading`
	fn_stop && fn_backup && fn_download
	#> Start the server again if it was running
	#= If `wasrunning` is set, call `fn_start` (which may start a tmux session; may delete what `find` finds in `$rootdir/log`)
	[[ -v wasrunning ]] && fn_start
}

#> Install the mods listed in `mods.txt`
#= Define `fn_mods`, which may download `$modurl` and rename files
fn_mods() {
	#> Download and unpack each listed mod
	#= For each line, may extract `${modzip}` into `${serverfiles}/Mods/${modname}` and more
	while read -r modname modurl || [[ -n "${modname}" ]]; do
		#> Skip comments and blank lines
		#= Skip this round if `$modname` starts with `#` or is empty
		#+ If `$modname` starts with `#` or is empty, skip to the next iteration of the loop
		[[ "${modname}" =~ ^(#|$) ]] && continue
		#> Set the mod's cached archive path
		#= Set `modzip` to `${rootdir}/cache/${modname}.zip`
		modzip="${rootdir}/cache/${modname}.zip"
		#>> Download the mod only if newer than the cached copy
		curl -fsSL --create-dirs -z "${modzip}" -o "${modzip}" "${modurl}" || continue
		#> Unzip the mod, overwriting older files
		#= Extract `${modzip}` into `${serverfiles}/Mods/${modname}`
		unzip -oq "${modzip}" -d "${serverfiles}/Mods/${modname}"
	done < "${rootdir}/config/mods.txt"
	#>> Lowercase the names of all mod files
	find "${serverfiles}/Mods" -mindepth 1 -depth -execdir rename 'y/A-Z/a-z/' {} +
}

#> Replace this script with the latest version
#= Define `fn_selfupdate` to download `gameserver.sh` from `gsm.example.com` and write `$0`; may delete files
fn_selfupdate() {
	#> Create a temporary file beside the script
	#= Create a temporary file
	newself="$(mktemp "${rootdir}/.update.XXXXXX")"
	#> Download the latest manager script
	#= Download `gameserver.sh` from `gsm.example.com` to `${newself}`
	wget -q "https://gsm.example.com/releases/latest/gameserver.sh" -O "${newself}"
	#> Discard the download if it is empty or invalid
	#= May delete `${newself}`, then return failure
	#-
	if [[ ! -s "${newself}" ]] || ! bash -n "${newself}"; then
		#> Delete the downloaded file
		rm -f "${newself}"
		return 1
	fi
	#> Give the new script this one's permissions
	chmod --reference="$0" "${newself}"
	#> Overwrite this script with the new one
	#= Move `${newself}` to `$0`
	mv -f "${newself}" "$0"
}

#> Show the server's resource use
fn_details() {
	#> Find the newest server process of this user
	#= Get the PID from `pgrep`
	pid="$(pgrep -nu "${USER}" -f FrontierServer)"
	#> Print the manager version
	echo "Manager version: ${selfversion}"
	#> Show the process's uptime, CPU and memory
	#= If `$pid` is set, list process `${pid}`, showing `etime,%cpu,rss`
	[[ -n "${pid}" ]] && ps -o etime,%cpu,rss -p "${pid}"
	#> Show the disk use of the server and backups
	#-
	du -sh "${serverfiles}" "${backupdir}" 2> /dev/null | column -t
}

#> Run the server as a user service with scheduled jobs
fn_autostart() {
	#> Set the systemd user unit directory
	#= Form `unitdir` from `$XDG_CONFIG_HOME` and `$HOME`
	local unitdir="${XDG_CONFIG_HOME:-${HOME}/.config}/systemd/user"
	#> Create the unit directory
	mkdir -p "${unitdir}"
	#> Write a unit that starts and stops this instance
	#= Write `${instance}.service`
	cat > "${unitdir}/${instance}.service" <<- UNIT
		[Service]
		Type=forking
		ExecStart=${rootdir}/${instance}.sh start
		ExecStop=${rootdir}/${instance}.sh stop
		[Install]
		WantedBy=default.target
	UNIT
	#> Reload the user units and enable the service
	#= Reload the systemd unit files and enable the service `${instance}.service`
	systemctl --user daemon-reload && systemctl --user enable "${instance}.service"
	#> Suggest five o'clock
	hour=5
	#> Ask for the hour of the daily update
	#= Call `fn_ask_number hour` with `Hour of the daily update`
	fn_ask_number hour "Hour of the daily update" 0 23
	#> Read the crontab without this instance's entries
	#= Get `cronjobs` from this user's cron jobs
	cronjobs="$(crontab -l 2> /dev/null | grep -vF "${rootdir}/${instance}.sh")"
	#> Add a daily update job
	cronjobs+=$'\n'"0 ${hour} * * * ${rootdir}/${instance}.sh update > /dev/null 2>&1"
	#> Install the new crontab
	#= Replace this user's cron jobs with the input from `${cronjobs}`
	crontab - <<< "${cronjobs}"
}

#> Create another instance with its own ports
#= Define `fn_clone`, which may symlink `${rootdir}/${newname}.sh` to `${instance}.sh` and more
fn_clone() {
	#> Ask for the new instance's name
	read -rp "Name of the new instance: " newname
	#> Remove unsafe characters from the name
	#= Set `newname` to `$newname` with `[^a-zA-Z0-9_-]` removed
	#-
	newname="${newname//[^a-zA-Z0-9_-]/}"
	#> Fail if the name is empty or taken
	#-
	if [[ -z "${newname}" || -e "${rootdir}/${newname}.sh" ]]; then
		#> Ask for a different name
		#= Print `Please choose a name that is not empty…`
		fn_fail "Please choose a name that is not empty and not already in use"
		return
	fi
	#> Link the new instance's script to this one
	ln -s "${instance}.sh" "${rootdir}/${newname}.sh"
	#> Copy this instance's configuration
	#= Copy `${rootdir}/config/${instance}` to `${rootdir}/config/${newname}`
	cp -r "${rootdir}/config/${instance}" "${rootdir}/config/${newname}"
	#>> Find the highest port used by any instance
	#= Get `lastport` from `server.ini`
	lastport="$(grep -hE '^(Query)?Port=' "${rootdir}"/config/*/server.ini | cut -d= -f2 | sort -n | tail -1)"
	#> Give the new instance the next two ports
	#= Edit `server.ini`
	#-
	sed -i "s/^Port=.*/Port=$((lastport + 1))/; s/^QueryPort=.*/QueryPort=$((lastport + 2))/" "${rootdir}/config/${newname}/server.ini"
	#> Report the new instance and its port
	#= Print `Created ${newname} on port $((lastport + 1))`
	fn_ok "Created ${newname} on port $((lastport + 1))"
}

#> Bundle logs and a redacted config for support
#-
fn_support() {
	#> Create a temporary bundle directory
	#= Set `bundle` to a new temporary directory
	bundle="$(mktemp -d)"
	#> Save the system and C library versions
	#= Write `system.txt`
	{ uname -srm; getconf GNU_LIBC_VERSION; } > "${bundle}/system.txt"
	#>> Copy the config with its passwords masked
	#= Write `${bundle}/server.ini`
	#-
	sed -E 's/^(.*[Pp]assword=).*/\1********/' "${servercfg}" > "${bundle}/server.ini"
	#> Save the last 500 lines of the console log
	#= Write the last 500 lines of `${consolelog}` to `console.txt`
	tail -n 500 "${consolelog}" > "${bundle}/console.txt"
	#> Zip the bundle into the root directory
	#= Add the bundle to the zip archive `${instance}-support.zip`
	zip -qjr "${rootdir}/${instance}-support.zip" "${bundle}"
	#> Delete the bundle directory
	#= Delete `${bundle}` recursively
	rm -r "${bundle}"
	#> Tell the user which file to attach
	#= Print `Attach ${rootdir}/${instance}-support.zip to your support request.`
	echo "Attach ${rootdir}/${instance}-support.zip to your support request."
}

#> Delete the server and its config, keeping backups
fn_remove() {
	#> Warn that the worlds will be deleted
	#= Print `This deletes ${serverfiles}, including every world…`
	echo "This deletes ${serverfiles}, including every world. Backups in ${backupdir} are kept."
	#> Ask for confirmation, giving up after 30 seconds
	#= Ask `Type DELETE to continue` and read a line into `confirmation`, waiting at most 30 seconds; on failure, return
	read -r -t 30 -p "Type DELETE to continue: " confirmation || return
	#> Return unless the user typed `DELETE`
	#= Return unless `$confirmation` is `DELETE`
	[[ "${confirmation}" == "DELETE" ]] || return
	#> Stop the server if it is running
	fn_stop
	#> Disable the instance's service, ignoring errors
	#= Keep `${instance}.service` from starting automatically
	systemctl --user disable "${instance}.service" 2> /dev/null || true
	#> Remove this instance's cron jobs
	crontab -l 2> /dev/null | grep -vF "${rootdir}/${instance}.sh" | crontab -
	#> Delete the server files, SteamCMD and the instance's config
	#= Delete `${serverfiles:?}` and 2 more
	rm -rf "${serverfiles:?}" "${rootdir}/steamcmd" "${rootdir}/config/${instance}"
	#> Report the removal
	#= Print `Server removed`
	fn_ok "Server removed"
}

#> Refuse to run as root
#= Exit with an error if the script is run as root
#-
if [[ "${EUID}" == "0" ]]; then
	#> Tell the user to use an ordinary account
	#= Print `Do not run this as root…`
	fn_fail "Do not run this as root. Create an ordinary user for the server."
	exit 1
fi
#> Create the log and backup directories
mkdir -p "${rootdir}/log" "${backupdir}"
#> Take the action from the first argument
#= Take the action from the first argument
action="${1-}"
#> Show a menu if no action was given
#= If `$action` is empty, get `action` from `dialog`, or else exit
if [[ -z "${action}" ]]; then
	#> Let the user choose an action, exiting on cancel
	#= Get the action from `dialog`, or else exit
	action="$(dialog --stdout --no-items --menu "Manage ${instance}" 18 50 9 install start stop update backup restore mods details console)" || exit 0
fi
#> Run the chosen action
#= Choose a branch by the value of `$action`; may delete files
case "${action}" in
	install)
		#> Install dependencies, download and configure the server
		#= Call `fn_deps`; on success, call `fn_download` (which may download `https://steamcdn-a.akamaihd.net/client/installer/steamc…` and more; may delete `$serverfiles/steamapps/downloading`); on success, call `fn_configure`
		fn_deps && fn_download && fn_configure || exit 1
		#> Keep the user's services running after logout
		#= Let the services of user `${USER}` run without a login
		loginctl enable-linger "${USER}"
		;;
	start | stop | update | backup | restore | mods | details | selfupdate | autostart | clone | support | remove) "fn_${action}" ;;
	console)
		#> Explain how to leave the console
		#= Print `Press Ctrl+b, then d, to leave the console without…`
		echo "Press Ctrl+b, then d, to leave the console without stopping the server."
		#> Attach to the server's console
		exec tmux -L "${instance}" attach-session -t "${instance}"
		;;
	*)
		#> Fail on an unknown action
		#= Print `Unknown command '${action}'`
		fn_fail "Unknown command '${action}'"
		;;
esac
