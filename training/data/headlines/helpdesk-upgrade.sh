#!/usr/bin/env bash
#> Use strict mode and let functions inherit the error trap
#+ Inherit the ERR trap, exit on errors, reject unset variables and detect pipe failures
set -Eeuo pipefail
#> Split words only on newlines and tabs
IFS=$'\n\t'
#> Default the app directory to `/srv/ticketry`
#= Set `appDir` to `$TICKETRY_DIR`, or `/srv/ticketry` if that is empty
appDir="${TICKETRY_DIR:-/srv/ticketry}"
#> Set the releases directory
#= Set the releases directory to `${appDir}/releases`
releasesDir="${appDir}/releases"
#> Point at the shared `.env` file
#= Set `envFile` to `${appDir}/shared/.env`
envFile="${appDir}/shared/.env"
#> Name a timestamped pre-upgrade snapshot directory
#= Set `snapshotDir` to `/var/backups/ticketry/pre-upgrade-$(date +%Y-%m-%dT%H%M)`
snapshotDir="/var/backups/ticketry/pre-upgrade-$(date +%Y-%m-%dT%H%M)"
#> Set the URL of the release feed
#= Form the feed URL from `$EDITION`
feedUrl="https://updates.example.com/ticketry/v2/releases.json?edition=${EDITION:-community}"
#> List the services to stop and start
#= Set the app units to `ticketry-web` and 3 more
appUnits=(ticketry-web ticketry-worker ticketry-scheduler ticketry-mailfetch)
#>> Require 2 GiB of free space, counted in kilobytes
#= Set `minFreeKb` to the result of `2 * 1024 * 1024`
minFreeKb=$((2 * 1024 * 1024))
#> Load the output helpers from beside this script
#-
. "$(dirname "$(readlink -f "$0")")/lib/output.sh"
#> Copy all output to the upgrade log
#= From here on, show all output and errors and also append them to `upgrade.log`
#+ From here on, show all output and errors and also append them to `/var/log/ticketry/upgrade.log`
exec > >(tee -a /var/log/ticketry/upgrade.log) 2>&1

#> Run a command as the `ticketry` user
asApp() {
	runuser -u ticketry -- env HOME="$appDir" RAILS_ENV=production "$@"
}

#>> Check whether the first version is older than the second
#-
versionLt() {
	#-
	[[ "$1" != "$2" && "$(printf '%s\n%s\n' "$1" "$2" | sort -V | head -1)" == "$1" ]]
}

#>> Print a setting's value from the env file, unquoted
#= Define `envValue` to print the env value, based on the environment file
envValue() {
	#-
	grep -E "^$1=" "$envFile" | tail -1 | cut -d= -f2- | tr -d "\"'"
}

#> Run a query against the app's database
#= Define `sql` to run `$1` on MySQL database `$dbName`
sql() {
	mysql --defaults-extra-file="$credsFile" --batch --skip-column-names "$dbName" -e "$1"
}

#> Turn the maintenance page on or off
#= Define `maintenance`, which may copy `${appDir}/current/public/maintenance.template.html` to `${appDir}/shared/maintenance.html`; may delete `$appDir/shared/maintenance.html`
maintenance() {
	#-
	if [[ $1 == on ]]; then
		#> Put the maintenance page in place
		#= Copy `maintenance.template.html` to `maintenance.html`
		cp "${appDir}/current/public/maintenance.template.html" "${appDir}/shared/maintenance.html"
	else
		#> Remove the maintenance page
		rm -f "${appDir}/shared/maintenance.html"
	fi
}

#>> Restore the previous release and database after a failure
#= Define `rollBack` to restart the service `${appUnits[@]}` and more; may delete files
rollBack() {
	#> Capture the failing exit status
	local status=$?
	#> Clear the error trap
	trap - ERR
	#> Report the failed line and the rollback
	#= Run `printError` with `Upgrade failed at line ${BASH_LINENO[0]}…`
	printError "Upgrade failed at line ${BASH_LINENO[0]} (exit ${status}), rolling back to ${installedVersion}"
	#> Point `current` back at the previous release
	#= Symlink `${appDir}/current` to the previous release
	ln -sfnT "$previousRelease" "${appDir}/current"
	#> Restore the database if migrations had started
	if [[ ${migrationsStarted:-false} == true ]]; then
		#> Load the snapshot's dump into the database
		zstd -dc "${snapshotDir}/database.sql.zst" | mysql --defaults-extra-file="$credsFile" "$dbName"
	fi
	#> Restore the env file from the snapshot
	#= Copy `${snapshotDir}/env` to the environment file
	cp -p "${snapshotDir}/env" "$envFile"
	#> Restart the app services, ignoring failures
	#= Restart the app units
	systemctl restart "${appUnits[@]}" || true
	#> Leave maintenance mode
	#= Delete `${appDir}/shared/maintenance.html`
	maintenance off
	#> Exit with the original status
	exit "$status"
}

#> Parse the target version and flags
#-
while getopts ':t:ynh' flag; do
	case $flag in
		t) targetVersion=$OPTARG ;;
		y) assumeYes=true ;;
		n) checkOnly=true ;;
		:)
			#> Report the option's missing value
			#= Run `printError` with `Option -${OPTARG} needs a value`
			printError "Option -${OPTARG} needs a value"
			exit 64
			;;
		*)
			#> Print the usage line
			#= Print the usage
			#-
			echo "usage: $(basename "$0") [-y] [-n] [-t VERSION]"
			exit 64
			;;
	esac
done
#> Drop the parsed options
#+ Drop the options that `getopts` has read from the arguments
shift $((OPTIND - 1))

#> Open the upgrade lock file
#= Open `/run/lock/ticketry-upgrade.lock` for writing as file descriptor 8
#+ Open `/run/lock/ticketry-upgrade.lock` for writing as file descriptor 8
exec 8>/run/lock/ticketry-upgrade.lock
#> Stop if another upgrade is running
#= Run `fatal` if `flock -n 8` fails
flock -n 8 || fatal "Another upgrade is already in progress on this machine"
#> Require a readable env file
#= Run `fatal` if the environment file is not readable
[[ -r $envFile ]] || fatal "Cannot read ${envFile}; is Ticketry installed in ${appDir}?"
#> Remember which release is live now
#= Set the previous release to the resolved absolute path of `${appDir}/current`
previousRelease="$(readlink -f "${appDir}/current")"
#> Read the installed version
#= Get the installed version from `${previousRelease}/VERSION`
installedVersion="$(tr -d '[:space:]' < "${previousRelease}/VERSION")"
#> Fetch the release feed
#= Download `$feedUrl`, and keep the output in `feed`
feed="$(curl --silent --fail --max-time 20 -H 'Accept: application/json' "$feedUrl")"
#>> Default the target to the feed's first non-prerelease version
#= Give `targetVersion` a default
#-
targetVersion="${targetVersion:-$(jq -r '[.releases[] | select(.prerelease | not)][0].version' <<<"$feed")}"

#> Exit if the installed version is not older
#-
#= Exit successfully if `versionLt` fails
if ! versionLt "$installedVersion" "$targetVersion"; then
	#> Say that Ticketry is up to date
	#= Run `printOk` with `Ticketry ${installedVersion} is already up to date.`
	printOk "Ticketry ${installedVersion} is already up to date."
	exit 0
fi
#>> Refuse to skip a major version
#-
#= Run `fatal` if `${targetVersion%%.*} - ${installedVersion%%.*}` is greater than 1
if (( ${targetVersion%%.*} - ${installedVersion%%.*} > 1 )); then
	fatal "Cannot jump from ${installedVersion} to ${targetVersion}; upgrade one major version at a time"
fi
#> Pick the target release from the feed
#= Get the release from `jq`
#-
release="$(jq --arg v "$targetVersion" '.releases[] | select(.version == $v)' <<<"$feed")"
#> Get the release's package URL
#= Get `.assets.linux.url` from the JSON in the release
packageUrl="$(jq -r '.assets.linux.url' <<<"$release")"
#> Get the Ruby version the release needs
#= Get `neededRuby` from `jq`
#-
neededRuby="$(jq -r '.requires.ruby // "3.1"' <<<"$release")"
#> Get the app user's Ruby version
#= Get `haveRuby` from `asApp ruby`
haveRuby="$(asApp ruby -e 'print RUBY_VERSION')"
#> Stop if Ruby is too old
#= Run `fatal` if `versionLt "$haveRuby" "$neededRuby"` succeeds
versionLt "$haveRuby" "$neededRuby" && fatal "Ruby ${neededRuby} or later is required, found ${haveRuby}"
#> Measure the free space for the app directory
#= Extract `freeKb` from `df`
#-
freeKb="$(df -Pk "$appDir" | awk 'NR == 2 {print $4}')"
#> Stop if disk space is short
(( freeKb >= minFreeKb )) || fatal "Only $((freeKb / 1024)) MB free under ${appDir}"
#> Show the release's breaking changes
jq -r '.breaking_changes[]? | "  * " + .' <<<"$release" | fold -s -w 78
#> Stop here in check-only mode
#= Exit if `${checkOnly:-false}` is `true`
[[ ${checkOnly:-false} == true ]] && exit 0

#> Ask for confirmation unless already given
if [[ ${assumeYes:-false} != true ]]; then
	#> Ask the user to type `upgrade`
	#+ Prompt for input and read a line into `answer` from the terminal, even when the script's input is redirected
	read -r -p "Type 'upgrade' to go from ${installedVersion} to ${targetVersion}: " answer </dev/tty
	#> Cancel on any other answer
	#= Run `fatal` unless the answer is `upgrade`
	[[ $answer == upgrade ]] || fatal "Cancelled, nothing was changed"
fi

#> Read the database name from the settings
#= Get `dbName` from `envValue DATABASE_NAME`
dbName="$(envValue DATABASE_NAME)"
#> Create a temporary credentials file
credsFile="$(mktemp --suffix=.cnf)"
#> Delete the credentials file on exit
#= When the shell exits, delete `$credsFile`
trap 'rm -f "$credsFile"' EXIT
#> Write the database login to the credentials file
#= Write `$credsFile`
printf '[client]\nuser=%s\npassword=%s\n' "$(envValue DATABASE_USER)" "$(envValue DATABASE_PASSWORD)" > "$credsFile"
#> Stop if the database cannot be reached
#= Run `SELECT 1` on MySQL database `$dbName`
sql 'SELECT 1' >/dev/null || fatal "Could not connect to the ${dbName} database"

#> Announce the download
#= Run `printStep` with `Downloading Ticketry ${targetVersion}`
printStep "Downloading Ticketry ${targetVersion}"
#> Set the new release's directory
#= Set the new release to `${releasesDir}/${targetVersion}`
newRelease="${releasesDir}/${targetVersion}"
#> Name the cached package after its URL
#= Set `package` to `/var/cache/ticketry/${packageUrl##*/}`
#-
package="/var/cache/ticketry/${packageUrl##*/}"
#> Download the package, resuming a partial copy
#= Download `$packageUrl` to `$package`
wget --continue --no-verbose -O "$package" "$packageUrl"
#> Verify the package against the release's checksum
echo "$(jq -r '.assets.linux.sha256' <<<"$release")  ${package}" | sha256sum --check --status
#> Delete and recreate the new release directory
#= Delete `$newRelease` and create directory `$newRelease`
rm -rf "$newRelease" && mkdir -p "$newRelease"
#> Unpack the package into the new release
#= Extract the archive `$package` into `$newRelease`
tar --extract --xz --file "$package" --directory "$newRelease" --strip-components=1
#> Replace the release's data paths with links to shared ones
#= For each `shared`, symlink `${newRelease}/${shared}` to `${appDir}/shared/${shared}`; may delete files
#-
for shared in .env storage log public/uploads; do
	#> Delete the release's own copy
	#= Delete `${newRelease:?}/${shared}`
	rm -rf "${newRelease:?}/${shared}"
	#> Link the shared path into the release
	ln -s "${appDir}/shared/${shared}" "${newRelease}/${shared}"
done
#> Carry plugins over from the previous release
rsync -a --ignore-existing --exclude='*.disabled' "${previousRelease}/plugins/" "${newRelease}/plugins/"
#> Hand the new release to the `ticketry` user
#= Change the owner and group of `$newRelease` to `ticketry` recursively
chown -R ticketry:ticketry "$newRelease"
#> Enter the new release directory
#= Change to `$newRelease`
pushd "$newRelease" >/dev/null
#> Install the bundled gems from the local cache
asApp bundle install --local --quiet --jobs "$(nproc)"
#> Precompile the assets
asApp bundle exec rake assets:precompile

printStep "Taking a snapshot in ${snapshotDir}"
#> Create a private snapshot directory
#= Create the snapshot directory with mode 700
mkdir -p -m 700 "$snapshotDir"
#> Save the env file in the snapshot
#= Copy `$envFile` to `${snapshotDir}/env`
cp -p "$envFile" "${snapshotDir}/env"
#> Enter maintenance mode
#= Call `maintenance` to copy `${appDir}/current/public/maintenance.template.html` to `${appDir}/shared/maintenance.html`; may delete files
maintenance on
#> Wait up to a minute for running jobs to finish
#= In a loop, wait for 2 seconds
#-
for _ in {1..30}; do
	#> Count the locked background jobs
	#= Get `busy` from `sql`
	busy="$(sql 'SELECT COUNT(*) FROM delayed_jobs WHERE locked_at IS NOT NULL')"
	#> Stop waiting once no jobs are busy
	#= Leave the loop if `busy` equals 0
	(( busy == 0 )) && break
	#> Wait two seconds
	sleep 2
done
#> Stop the app services
#= Stop the app units
systemctl stop "${appUnits[@]}"
#> Dump the database into the snapshot, compressed
#= Compress the input with zstd into `database.sql.zst`, with input from `mysqldump`
mysqldump --defaults-extra-file="$credsFile" --single-transaction --routines "$dbName" | zstd -q -T0 -o "${snapshotDir}/database.sql.zst"
#> Roll back on any error from here on
#= When a command fails, call `rollBack` to restart the service `${appUnits[@]}` and more
trap rollBack ERR

#> Migrate mail settings when coming from before 4.0.0
#= Edit `$envFile` and more if `versionLt "$installedVersion" 4.0.0` succeeds
if versionLt "$installedVersion" 4.0.0; then
	#>> Rename the `SMTP_` settings to `MAIL_`
	#= Edit `$envFile`
	#-
	sed -i -E 's/^SMTP_(HOST|PORT|USER|PASSWORD)=/MAIL_\1=/' "$envFile"
	#> Delete the obsolete Memcached settings
	#= Delete the lines that start with `MEMCACHED_` in `$envFile`
	#-
	sed -i '/^MEMCACHED_/d' "$envFile"
fi
#> Move old attachments into storage if they remain
#= Move `${appDir}/shared/attachments` to `…/storage/attachments` if `attachments` exists
if [[ -d ${appDir}/shared/attachments ]]; then
	#> Move the attachments directory under `storage`
	#= Move `${appDir}/shared/attachments` to `…/storage/attachments`
	mv -v "${appDir}/shared/attachments" "${appDir}/shared/storage/attachments"
fi
#> Add an encryption key if the settings lack one
#= May append `ENCRYPTION_KEY=$(openssl rand -hex 32)` to `$envFile`
grep -q '^ENCRYPTION_KEY=' "$envFile" || echo "ENCRYPTION_KEY=$(openssl rand -hex 32)" >> "$envFile"
#>> Append example settings that the env file lacks
#-
#= For each line of `.env.example`, may append to `$envFile`
while IFS='=' read -r key default; do
	#> Skip blank lines and comments
	#= Skip this round, depending on `$key`
	[[ -z $key || $key == \#* ]] && continue
	#> Add the key with its default if missing
	#= Append to `$envFile` if no line matches `^${key}=` in `$envFile`
	grep -q "^${key}=" "$envFile" || printf '%s=%s\n' "$key" "$default" >> "$envFile"
done < .env.example

#> Note that migrations have started
migrationsStarted=true
#> Run the database migrations
asApp bundle exec rake db:migrate
#> Delete sessions idle for over 30 days
#= Call `sql` with `DELETE FROM sessions WHERE updated_at < NOW()…`
sql "DELETE FROM sessions WHERE updated_at < NOW() - INTERVAL 30 DAY"
#> Return to the previous directory
popd >/dev/null
#>> Switch `current` to the new release atomically
#= Symlink `current.next` to the new release and more
ln -sfn "$newRelease" "${appDir}/current.next" && mv -Tf "${appDir}/current.next" "${appDir}/current"
#> Install the unit files that changed
#= May install `$unitFile` into `/etc/systemd/system/` with mode 644 in a loop
for unitFile in "$newRelease"/contrib/systemd/*.service; do
	#> Install the unit unless it is identical
	#-
	#= May install the unit file into `/etc/systemd/system/` with mode 644
	cmp -s "$unitFile" "/etc/systemd/system/${unitFile##*/}" || install -m 644 "$unitFile" /etc/systemd/system/
done
#> Reload systemd and start the app services
#= Reload the systemd unit files and start the app units
systemctl daemon-reload && systemctl start "${appUnits[@]}"
#> Wait up to 90 seconds for the health check
timeout 90 bash -c 'until curl -fs http://localhost:3000/healthz >/dev/null; do sleep 3; done'
#> Stop rolling back on errors
trap - ERR
#> Take down the maintenance page
maintenance off

#> Disable plugins that need a newer Ticketry
#-
#= For each manifest, may move the plugin directory to `${pluginDir}.disabled`
for manifest in "$newRelease"/plugins/*/plugin.yml; do
	#> Skip missing manifests
	#= Skip this round if `$manifest` is missing
	[[ -f $manifest ]] || continue
	#> Read the minimum version the plugin needs
	#= Extract `pluginNeeds` from the manifest
	#-
	pluginNeeds="$(yq -r '.min_version // "0"' "$manifest")"
	#> Get the plugin's directory
	#= Set `pluginDir` to the directory part of `$manifest`
	pluginDir="$(dirname "$manifest")"
	#-
	if versionLt "$targetVersion" "$pluginNeeds"; then
		#> Rename the plugin's directory to disable it
		#= Move the plugin directory to `${pluginDir}.disabled`
		mv "$pluginDir" "${pluginDir}.disabled"
		#> Warn that the plugin was disabled
		#= Run `printWarning` with `Disabled ${pluginDir##*/}: it needs Ticketry ${pluginNeeds}…`
		printWarning "Disabled ${pluginDir##*/}: it needs Ticketry ${pluginNeeds} or later"
	fi
done
#> Delete the cached views from Redis
redis-cli --scan --pattern 'ticketry:views:*' | xargs -r -n 500 redis-cli unlink >/dev/null
#> Regenerate the app's crontab
#= Call `asApp` with `${newRelease}/bin/whenever`
asApp "${newRelease}/bin/whenever" --update-crontab ticketry --set "path=${appDir}/current"
#> Count the open tickets
#= Get the open tickets from `sql`
openTickets="$(sql "SELECT COUNT(*) FROM tickets WHERE state = 'open'")"
#> Report the number of open tickets
#= Run `printStep` with `The database holds ${openTickets} open tickets…`
printStep "The database holds ${openTickets} open tickets after the upgrade"
#> Rebuild the search index in the background
#= In the background, run `${newRelease}/bin/reindex` with `--all`, ignoring hangups, with `HOME=$appDir` and `RAILS_ENV=production` in the environment, appending the output and errors to `reindex.log` as the calling user
asApp nohup "${newRelease}/bin/reindex" --all >>"${appDir}/shared/log/reindex.log" 2>&1 &
#>> Delete all but the four highest-numbered releases
#-
#= Delete items picked from `find`
find "$releasesDir" -mindepth 1 -maxdepth 1 -type d | sort -V | head -n -4 | xargs -r rm -rf
#> Delete pre-upgrade snapshots older than 90 days
#= Find certain old files directly in `/var/backups/ticketry`, and delete them
find /var/backups/ticketry -maxdepth 1 -name 'pre-upgrade-*' -mtime +90 -exec rm -r {} +
#> Record the upgrade in the system log
logger -t ticketry-upgrade "upgraded ${installedVersion} -> ${targetVersion} by ${SUDO_USER:-root}"
#> Report the new version and the time taken
#= Run `printOk` with `Ticketry is now at ${targetVersion}…`
printOk "Ticketry is now at ${targetVersion} (took $((SECONDS / 60))m $((SECONDS % 60))s)"
