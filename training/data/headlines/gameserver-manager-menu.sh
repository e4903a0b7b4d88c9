#!/usr/bin/env bash
#> Set this manager's own version
selfversion="2.9.4"
#> Resolve the directory that holds this script
rootdir="$(dirname "$(realpath "${BASH_SOURCE[0]}")")"
#> Name the instance after the script, without `.sh`
instance="$(basename "$0" .sh)"
#> Set the directory for the server files
serverfiles="${rootdir}/serverfiles"
#> Set the path of this instance's server config
servercfg="${rootdir}/config/${instance}/server.ini"
#> Set the world saves directory
savedir="${serverfiles}/Saved/Worlds"
#> Default the backup directory to `backups`
backupdir="${GSM_BACKUP_DIR:-${rootdir}/backups}"
#> Set the path of the console log
consolelog="${rootdir}/log/${instance}-console.log"
#> Default the Steam app ID and branch
appid="${GSM_APPID:-900120}" branch="${GSM_BRANCH:-public}"
#> Keep seven backups by default
maxbackups="${GSM_MAX_BACKUPS:-7}"
#> Load the instance's overrides if present
[[ -r "${rootdir}/config/${instance}.cfg" ]] && source "${rootdir}/config/${instance}.cfg"

#> Print a status line with a coloured label
fn_print() {
	echo -e "\r\033[K[\e[${1}m ${2} \e[0m] ${instance}: ${*:3}"
}
#> Print a success message
fn_ok() { fn_print 32 " OK " "$@"; }
#> Print a failure message and return an error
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
fn_ask_number() {
	#> Refer to the caller's variable by name
	local -n result="$1"
	#> Repeat until the number is valid
	while read -rep "$2 ($3-$4): " -i "${result}" result; do
		#> Accept digits that fall within the range
		[[ "${result}" =~ ^[0-9]+$ ]] && ((result >= $3 && result <= $4)) && return
		#> Ask for a number in range
		echo "Please enter a whole number between $3 and $4."
	done
}

#> Install any missing system packages
fn_deps() {
	#> Start an empty list of missing packages
	local missing=()
	#> Collect the required packages that are not installed
	for dep in tmux curl jq unzip bc lib32gcc-s1 lib32stdc++6; do
		#> Note the package if dpkg does not list it as installed
		dpkg-query -W -f='${Status}' "${dep}" 2> /dev/null | grep -q "ok installed" || missing+=("${dep}")
	done
	#> Return if nothing is missing
	[[ ${#missing[@]} -eq 0 ]] && return
	#> Install them if sudo needs no password, otherwise fail
	if sudo -n true 2> /dev/null; then
		#> Enable 32-bit packages
		sudo dpkg --add-architecture i386
		#> Update the lists and install the missing packages
		sudo apt-get update -qq && sudo apt-get install -y "${missing[@]}"
	else
		#> Fail with the command an administrator should run
		fn_fail "Ask an administrator to run: apt-get install ${missing[*]}"
	fi
}

#> Install SteamCMD and download the server files
fn_download() {
	#> Install SteamCMD if it is missing
	if [[ ! -f "${rootdir}/steamcmd/steamcmd.sh" ]]; then
		#> Create the SteamCMD directory
		mkdir -pv "${rootdir}/steamcmd"
		#> Download and unpack SteamCMD
		curl -sqL "https://steamcdn-a.akamaihd.net/client/installer/steamcmd_linux.tar.gz" | tar zxf - -C "${rootdir}/steamcmd"
	fi
	#> Try the download up to three times
	for try in 1 2 3; do
		#> Download and validate the server, stopping on success
		"${rootdir}/steamcmd/steamcmd.sh" +force_install_dir "${serverfiles}" +login anonymous +app_update "${appid}" -beta "${branch}" validate +quit && break
		#> Fail after the third try
		((try == 3)) && { fn_fail "SteamCMD failed three times"; return; }
		#> Delete the partial download
		rm -rf "${serverfiles}/steamapps/downloading"
	done
	#> Create the Steam SDK directory
	mkdir -p "${HOME}/.steam/sdk64"
	#> Link the Steam client library into the SDK directory
	ln -fs "${rootdir}/steamcmd/linux64/steamclient.so" "${HOME}/.steam/sdk64/steamclient.so"
}

#> Ask for the server settings and write its config
fn_configure() {
	#> Ask for the server's name
	read -rep "Server name: " -i "${USER^}'s server" servername
	#> Suggest the default port and player limit
	port=27015 maxplayers=16
	#> Ask for the game port
	fn_ask_number port "Game port" 1024 65534
	#> Ask for the player limit
	fn_ask_number maxplayers "Maximum players" 1 64
	#> Use the next port for queries
	queryport=$((port + 1))
	#> Generate a random RCON password
	rconpassword="$(tr -dc 'a-zA-Z0-9' < /dev/urandom | fold -w 20 | head -n 1)"
	#> Install the default config, backing up any existing one
	install -D -m 600 --backup=numbered "${serverfiles}/DefaultServer.ini" "${servercfg}"
	#> Write each setting into the config
	for setting in servername port queryport maxplayers rconpassword; do
		#>> Replace the setting's placeholder with its value
		VALUE="${!setting}" perl -pi -e "s/\{\{${setting^^}\}\}/\$ENV{VALUE}/g" "${servercfg}"
	done
	#> Strip carriage returns from the config
	sed -i 's/\r$//' "${servercfg}"
	#> Remind the user which ports to forward
	echo "Remember to forward UDP ports ${port} and ${queryport} on your router."
}

#> Start the server in a tmux session
fn_start() {
	#> Do nothing if the server is already running
	fn_running && { fn_ok "Already running"; return; }
	#> Set the previous console log aside with a timestamp
	[[ -f "${consolelog}" ]] && mv "${consolelog}" "${consolelog%.log}-$(date '+%Y-%m-%d-%H%M%S').log"
	#> Delete logs older than two weeks
	find "${rootdir}/log" -type f -name '*.log' -mtime +14 -delete
	#> Launch the server in a detached session
	tmux -L "${instance}" new-session -d -s "${instance}" -c "${serverfiles}" "./FrontierServer -config='${servercfg}'"
	#> Copy the console output to the log
	tmux -L "${instance}" pipe-pane -o -t "${instance}" "exec cat >> '${consolelog}'"
	#>> Wait up to two minutes for the world to load
	if timeout 120 grep -qm1 'World loaded' <(tail -n +1 -F "${consolelog}" 2> /dev/null); then
		#> Report that the server is ready
		fn_ok "Server is ready for players"
	else
		#> Report the failed start and point to the log
		fn_fail "Server did not finish starting, see ${consolelog}"
	fi
}

#> Warn the players, save and stop the server
fn_stop() {
	#> Return if the server is not running
	fn_running || return 0
	#> Count down a minute in the game chat
	for left in 60 40 20; do
		#> Warn the players and wait 20 seconds
		fn_send "say Server shutting down in ${left} seconds"; sleep 20
	done
	#> Tell the server to save and quit
	fn_send saveworld && fn_send quit
	#> Wait up to 30 seconds for the server to exit
	for ((s = 0; s < 30; s++)); do fn_running || return 0; sleep 1; done
	#> Kill the server's tmux session
	tmux -L "${instance}" kill-session -t "${instance}"
}

#> Back up the worlds and delete the oldest backups
fn_backup() {
	#> Name the backup after the instance and time
	local archive="${backupdir}/${instance}-$(date +%F-%H%M).tar.gz"
	#> Archive the worlds at low priority
	nice -n 19 ionice -c3 tar -czf "${archive}" --exclude='*.tmp' -C "${savedir}" . || return
	#> Report the backup's name and size
	fn_ok "Saved ${archive##*/} ($(stat -c %s "${archive}" | numfmt --to=iec))"
	#>> Delete the oldest backups beyond the limit
	ls -t "${backupdir}/${instance}"-*.tar.gz | sed "1,${maxbackups}d" | xargs -r -d '\n' rm --
}

#> Replace the worlds with a chosen backup
fn_restore() {
	#> Let the user pick a backup
	select archive in "${backupdir}/${instance}"-*.tar.gz; do [[ -f "${archive}" ]] && break; done
	#> Fail if the backup cannot be read
	tar -tzf "${archive}" > /dev/null || { fn_fail "That backup is damaged"; return; }
	#> Stop the server
	fn_stop
	#> Delete the current worlds
	rm -rf "${savedir:?}/"*
	#> Extract the backup into the saves directory
	tar -xzf "${archive}" -C "${savedir}"
}

#> Update the server if a newer build is available
fn_update() {
	#>> Read the installed build ID from Steam's manifest
	localbuild="$(grep -m1 buildid "${serverfiles}/steamapps/appmanifest_${appid}.acf" | tr -cd '[:digit:]')"
	#> Fetch the branch's latest build ID
	remotebuild="$(curl -fs "https://builds.example.com/v1/apps/${appid}" | jq -r --arg b "${branch}" '.branches[$b].buildid // empty')"
	#> Fail if the latest build is unknown
	[[ -n "${remotebuild}" ]] || { fn_fail "Could not look up the latest build"; return; }
	#> Return if the builds match
	if [[ "${localbuild}" == "${remotebuild}" ]]; then
		#> Say that no update is available
		fn_ok "No update available (build ${localbuild})"
		return
	fi
	#> Remember whether the server was running
	fn_running && wasrunning=true
	#> Stop, back up and update the server
	fn_stop && fn_backup && fn_download
	#> Start the server again if it was running
	[[ -v wasrunning ]] && fn_start
}

#> Install the mods listed in `mods.txt`
fn_mods() {
	#> Download and unpack each listed mod
	while read -r modname modurl || [[ -n "${modname}" ]]; do
		#> Skip comments and blank lines
		[[ "${modname}" =~ ^(#|$) ]] && continue
		#> Set the mod's cached archive path
		modzip="${rootdir}/cache/${modname}.zip"
		#>> Download the mod only if newer than the cached copy
		curl -fsSL --create-dirs -z "${modzip}" -o "${modzip}" "${modurl}" || continue
		#> Unzip the mod, overwriting older files
		unzip -oq "${modzip}" -d "${serverfiles}/Mods/${modname}"
	done < "${rootdir}/config/mods.txt"
	#>> Lowercase the names of all mod files
	find "${serverfiles}/Mods" -mindepth 1 -depth -execdir rename 'y/A-Z/a-z/' {} +
}

#> Replace this script with the latest version
fn_selfupdate() {
	#> Create a temporary file beside the script
	newself="$(mktemp "${rootdir}/.update.XXXXXX")"
	#> Download the latest manager script
	wget -q "https://gsm.example.com/releases/latest/gameserver.sh" -O "${newself}"
	#> Discard the download if it is empty or invalid
	if [[ ! -s "${newself}" ]] || ! bash -n "${newself}"; then
		#> Delete the downloaded file
		rm -f "${newself}"
		return 1
	fi
	#> Give the new script this one's permissions
	chmod --reference="$0" "${newself}"
	#> Overwrite this script with the new one
	mv -f "${newself}" "$0"
}

#> Show the server's resource use
fn_details() {
	#> Find the newest server process of this user
	pid="$(pgrep -nu "${USER}" -f FrontierServer)"
	#> Print the manager version
	echo "Manager version: ${selfversion}"
	#> Show the process's uptime, CPU and memory
	[[ -n "${pid}" ]] && ps -o etime,%cpu,rss -p "${pid}"
	#> Show the disk use of the server and backups
	du -sh "${serverfiles}" "${backupdir}" 2> /dev/null | column -t
}

#> Run the server as a user service with scheduled jobs
fn_autostart() {
	#> Set the systemd user unit directory
	local unitdir="${XDG_CONFIG_HOME:-${HOME}/.config}/systemd/user"
	#> Create the unit directory
	mkdir -p "${unitdir}"
	#> Write a unit that starts and stops this instance
	cat > "${unitdir}/${instance}.service" <<- UNIT
		[Service]
		Type=forking
		ExecStart=${rootdir}/${instance}.sh start
		ExecStop=${rootdir}/${instance}.sh stop
		[Install]
		WantedBy=default.target
	UNIT
	#> Reload the user units and enable the service
	systemctl --user daemon-reload && systemctl --user enable "${instance}.service"
	#> Suggest five o'clock
	hour=5
	#> Ask for the hour of the daily update
	fn_ask_number hour "Hour of the daily update" 0 23
	#> Read the crontab without this instance's entries
	cronjobs="$(crontab -l 2> /dev/null | grep -vF "${rootdir}/${instance}.sh")"
	#> Add a daily update job
	cronjobs+=$'\n'"0 ${hour} * * * ${rootdir}/${instance}.sh update > /dev/null 2>&1"
	#> Install the new crontab
	crontab - <<< "${cronjobs}"
}

#> Create another instance with its own ports
fn_clone() {
	#> Ask for the new instance's name
	read -rp "Name of the new instance: " newname
	#> Remove unsafe characters from the name
	newname="${newname//[^a-zA-Z0-9_-]/}"
	#> Fail if the name is empty or taken
	if [[ -z "${newname}" || -e "${rootdir}/${newname}.sh" ]]; then
		#> Ask for a different name
		fn_fail "Please choose a name that is not empty and not already in use"
		return
	fi
	#> Link the new instance's script to this one
	ln -s "${instance}.sh" "${rootdir}/${newname}.sh"
	#> Copy this instance's configuration
	cp -r "${rootdir}/config/${instance}" "${rootdir}/config/${newname}"
	#>> Find the highest port used by any instance
	lastport="$(grep -hE '^(Query)?Port=' "${rootdir}"/config/*/server.ini | cut -d= -f2 | sort -n | tail -1)"
	#> Give the new instance the next two ports
	sed -i "s/^Port=.*/Port=$((lastport + 1))/; s/^QueryPort=.*/QueryPort=$((lastport + 2))/" "${rootdir}/config/${newname}/server.ini"
	#> Report the new instance and its port
	fn_ok "Created ${newname} on port $((lastport + 1))"
}

#> Bundle logs and a redacted config for support
fn_support() {
	#> Create a temporary bundle directory
	bundle="$(mktemp -d)"
	#> Save the system and C library versions
	{ uname -srm; getconf GNU_LIBC_VERSION; } > "${bundle}/system.txt"
	#>> Copy the config with its passwords masked
	sed -E 's/^(.*[Pp]assword=).*/\1********/' "${servercfg}" > "${bundle}/server.ini"
	#> Save the last 500 lines of the console log
	tail -n 500 "${consolelog}" > "${bundle}/console.txt"
	#> Zip the bundle into the root directory
	zip -qjr "${rootdir}/${instance}-support.zip" "${bundle}"
	#> Delete the bundle directory
	rm -r "${bundle}"
	#> Tell the user which file to attach
	echo "Attach ${rootdir}/${instance}-support.zip to your support request."
}

#> Delete the server and its config, keeping backups
fn_remove() {
	#> Warn that the worlds will be deleted
	echo "This deletes ${serverfiles}, including every world. Backups in ${backupdir} are kept."
	#> Ask for confirmation, giving up after 30 seconds
	read -r -t 30 -p "Type DELETE to continue: " confirmation || return
	#> Return unless the user typed `DELETE`
	[[ "${confirmation}" == "DELETE" ]] || return
	#> Stop the server if it is running
	fn_stop
	#> Disable the instance's service, ignoring errors
	systemctl --user disable "${instance}.service" 2> /dev/null || true
	#> Remove this instance's cron jobs
	crontab -l 2> /dev/null | grep -vF "${rootdir}/${instance}.sh" | crontab -
	#> Delete the server files, SteamCMD and the instance's config
	rm -rf "${serverfiles:?}" "${rootdir}/steamcmd" "${rootdir}/config/${instance}"
	#> Report the removal
	fn_ok "Server removed"
}

#> Refuse to run as root
if [[ "${EUID}" == "0" ]]; then
	#> Tell the user to use an ordinary account
	fn_fail "Do not run this as root. Create an ordinary user for the server."
	exit 1
fi
#> Create the log and backup directories
mkdir -p "${rootdir}/log" "${backupdir}"
#> Take the action from the first argument
action="${1-}"
#> Show a menu if no action was given
if [[ -z "${action}" ]]; then
	#> Let the user choose an action, exiting on cancel
	action="$(dialog --stdout --no-items --menu "Manage ${instance}" 18 50 9 install start stop update backup restore mods details console)" || exit 0
fi
#> Run the chosen action
case "${action}" in
	install)
		#> Install dependencies, download and configure the server
		fn_deps && fn_download && fn_configure || exit 1
		#> Keep the user's services running after logout
		loginctl enable-linger "${USER}"
		;;
	start | stop | update | backup | restore | mods | details | selfupdate | autostart | clone | support | remove) "fn_${action}" ;;
	console)
		#> Explain how to leave the console
		echo "Press Ctrl+b, then d, to leave the console without stopping the server."
		#> Attach to the server's console
		exec tmux -L "${instance}" attach-session -t "${instance}"
		;;
	*)
		#> Fail on an unknown action
		fn_fail "Unknown command '${action}'"
		;;
esac
