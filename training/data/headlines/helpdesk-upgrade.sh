#!/usr/bin/env bash
#> Use strict mode and let functions inherit the error trap
set -Eeuo pipefail
#> Split words only on newlines and tabs
IFS=$'\n\t'
#> Default the app directory to `/srv/ticketry`
appDir="${TICKETRY_DIR:-/srv/ticketry}"
#> Set the releases directory
releasesDir="${appDir}/releases"
#> Point at the shared `.env` file
envFile="${appDir}/shared/.env"
#> Name a timestamped pre-upgrade snapshot directory
snapshotDir="/var/backups/ticketry/pre-upgrade-$(date +%Y-%m-%dT%H%M)"
#> Set the URL of the release feed
feedUrl="https://updates.example.com/ticketry/v2/releases.json?edition=${EDITION:-community}"
#> List the services to stop and start
appUnits=(ticketry-web ticketry-worker ticketry-scheduler ticketry-mailfetch)
#>> Require 2 GiB of free space, counted in kilobytes
minFreeKb=$((2 * 1024 * 1024))
#> Load the output helpers from beside this script
. "$(dirname "$(readlink -f "$0")")/lib/output.sh"
#> Copy all output to the upgrade log
exec > >(tee -a /var/log/ticketry/upgrade.log) 2>&1

#> Run a command as the `ticketry` user
asApp() {
	runuser -u ticketry -- env HOME="$appDir" RAILS_ENV=production "$@"
}

#>> Check whether the first version is older than the second
versionLt() {
	[[ "$1" != "$2" && "$(printf '%s\n%s\n' "$1" "$2" | sort -V | head -1)" == "$1" ]]
}

#>> Print a setting's value from the env file, unquoted
envValue() {
	grep -E "^$1=" "$envFile" | tail -1 | cut -d= -f2- | tr -d "\"'"
}

#> Run a query against the app's database
sql() {
	mysql --defaults-extra-file="$credsFile" --batch --skip-column-names "$dbName" -e "$1"
}

#> Turn the maintenance page on or off
maintenance() {
	if [[ $1 == on ]]; then
		#> Put the maintenance page in place
		cp "${appDir}/current/public/maintenance.template.html" "${appDir}/shared/maintenance.html"
	else
		#> Remove the maintenance page
		rm -f "${appDir}/shared/maintenance.html"
	fi
}

#>> Restore the previous release and database after a failure
rollBack() {
	#> Capture the failing exit status
	local status=$?
	#> Clear the error trap
	trap - ERR
	#> Report the failed line and the rollback
	printError "Upgrade failed at line ${BASH_LINENO[0]} (exit ${status}), rolling back to ${installedVersion}"
	#> Point `current` back at the previous release
	ln -sfnT "$previousRelease" "${appDir}/current"
	#> Restore the database if migrations had started
	if [[ ${migrationsStarted:-false} == true ]]; then
		#> Load the snapshot's dump into the database
		zstd -dc "${snapshotDir}/database.sql.zst" | mysql --defaults-extra-file="$credsFile" "$dbName"
	fi
	#> Restore the env file from the snapshot
	cp -p "${snapshotDir}/env" "$envFile"
	#> Restart the app services, ignoring failures
	systemctl restart "${appUnits[@]}" || true
	#> Leave maintenance mode
	maintenance off
	#> Exit with the original status
	exit "$status"
}

#> Parse the target version and flags
while getopts ':t:ynh' flag; do
	case $flag in
		t) targetVersion=$OPTARG ;;
		y) assumeYes=true ;;
		n) checkOnly=true ;;
		:)
			#> Report the option's missing value
			printError "Option -${OPTARG} needs a value"
			exit 64
			;;
		*)
			#> Print the usage line
			echo "usage: $(basename "$0") [-y] [-n] [-t VERSION]"
			exit 64
			;;
	esac
done
#> Drop the parsed options
shift $((OPTIND - 1))

#> Open the upgrade lock file
exec 8>/run/lock/ticketry-upgrade.lock
#> Stop if another upgrade is running
flock -n 8 || fatal "Another upgrade is already in progress on this machine"
#> Require a readable env file
[[ -r $envFile ]] || fatal "Cannot read ${envFile}; is Ticketry installed in ${appDir}?"
#> Remember which release is live now
previousRelease="$(readlink -f "${appDir}/current")"
#> Read the installed version
installedVersion="$(tr -d '[:space:]' < "${previousRelease}/VERSION")"
#> Fetch the release feed
feed="$(curl --silent --fail --max-time 20 -H 'Accept: application/json' "$feedUrl")"
#>> Default the target to the feed's first non-prerelease version
targetVersion="${targetVersion:-$(jq -r '[.releases[] | select(.prerelease | not)][0].version' <<<"$feed")}"

#> Exit if the installed version is not older
if ! versionLt "$installedVersion" "$targetVersion"; then
	#> Say that Ticketry is up to date
	printOk "Ticketry ${installedVersion} is already up to date."
	exit 0
fi
#>> Refuse to skip a major version
if (( ${targetVersion%%.*} - ${installedVersion%%.*} > 1 )); then
	fatal "Cannot jump from ${installedVersion} to ${targetVersion}; upgrade one major version at a time"
fi
#> Pick the target release from the feed
release="$(jq --arg v "$targetVersion" '.releases[] | select(.version == $v)' <<<"$feed")"
#> Get the release's package URL
packageUrl="$(jq -r '.assets.linux.url' <<<"$release")"
#> Get the Ruby version the release needs
neededRuby="$(jq -r '.requires.ruby // "3.1"' <<<"$release")"
#> Get the app user's Ruby version
haveRuby="$(asApp ruby -e 'print RUBY_VERSION')"
#> Stop if Ruby is too old
versionLt "$haveRuby" "$neededRuby" && fatal "Ruby ${neededRuby} or later is required, found ${haveRuby}"
#> Measure the free space for the app directory
freeKb="$(df -Pk "$appDir" | awk 'NR == 2 {print $4}')"
#> Stop if disk space is short
(( freeKb >= minFreeKb )) || fatal "Only $((freeKb / 1024)) MB free under ${appDir}"
#> Show the release's breaking changes
jq -r '.breaking_changes[]? | "  * " + .' <<<"$release" | fold -s -w 78
#> Stop here in check-only mode
[[ ${checkOnly:-false} == true ]] && exit 0

#> Ask for confirmation unless already given
if [[ ${assumeYes:-false} != true ]]; then
	#> Ask the user to type `upgrade`
	read -r -p "Type 'upgrade' to go from ${installedVersion} to ${targetVersion}: " answer </dev/tty
	#> Cancel on any other answer
	[[ $answer == upgrade ]] || fatal "Cancelled, nothing was changed"
fi

#> Read the database name from the settings
dbName="$(envValue DATABASE_NAME)"
#> Create a temporary credentials file
credsFile="$(mktemp --suffix=.cnf)"
#> Delete the credentials file on exit
trap 'rm -f "$credsFile"' EXIT
#> Write the database login to the credentials file
printf '[client]\nuser=%s\npassword=%s\n' "$(envValue DATABASE_USER)" "$(envValue DATABASE_PASSWORD)" > "$credsFile"
#> Stop if the database cannot be reached
sql 'SELECT 1' >/dev/null || fatal "Could not connect to the ${dbName} database"

#> Announce the download
printStep "Downloading Ticketry ${targetVersion}"
#> Set the new release's directory
newRelease="${releasesDir}/${targetVersion}"
#> Name the cached package after its URL
package="/var/cache/ticketry/${packageUrl##*/}"
#> Download the package, resuming a partial copy
wget --continue --no-verbose -O "$package" "$packageUrl"
#> Verify the package against the release's checksum
echo "$(jq -r '.assets.linux.sha256' <<<"$release")  ${package}" | sha256sum --check --status
#> Delete and recreate the new release directory
rm -rf "$newRelease" && mkdir -p "$newRelease"
#> Unpack the package into the new release
tar --extract --xz --file "$package" --directory "$newRelease" --strip-components=1
#> Replace the release's data paths with links to shared ones
for shared in .env storage log public/uploads; do
	#> Delete the release's own copy
	rm -rf "${newRelease:?}/${shared}"
	#> Link the shared path into the release
	ln -s "${appDir}/shared/${shared}" "${newRelease}/${shared}"
done
#> Carry plugins over from the previous release
rsync -a --ignore-existing --exclude='*.disabled' "${previousRelease}/plugins/" "${newRelease}/plugins/"
#> Hand the new release to the `ticketry` user
chown -R ticketry:ticketry "$newRelease"
#> Enter the new release directory
pushd "$newRelease" >/dev/null
#> Install the bundled gems from the local cache
asApp bundle install --local --quiet --jobs "$(nproc)"
#> Precompile the assets
asApp bundle exec rake assets:precompile

printStep "Taking a snapshot in ${snapshotDir}"
#> Create a private snapshot directory
mkdir -p -m 700 "$snapshotDir"
#> Save the env file in the snapshot
cp -p "$envFile" "${snapshotDir}/env"
#> Enter maintenance mode
maintenance on
#> Wait up to a minute for running jobs to finish
for _ in {1..30}; do
	#> Count the locked background jobs
	busy="$(sql 'SELECT COUNT(*) FROM delayed_jobs WHERE locked_at IS NOT NULL')"
	#> Stop waiting once no jobs are busy
	(( busy == 0 )) && break
	#> Wait two seconds
	sleep 2
done
#> Stop the app services
systemctl stop "${appUnits[@]}"
#> Dump the database into the snapshot, compressed
mysqldump --defaults-extra-file="$credsFile" --single-transaction --routines "$dbName" | zstd -q -T0 -o "${snapshotDir}/database.sql.zst"
#> Roll back on any error from here on
trap rollBack ERR

#> Migrate mail settings when coming from before 4.0.0
if versionLt "$installedVersion" 4.0.0; then
	#>> Rename the `SMTP_` settings to `MAIL_`
	sed -i -E 's/^SMTP_(HOST|PORT|USER|PASSWORD)=/MAIL_\1=/' "$envFile"
	#> Delete the obsolete Memcached settings
	sed -i '/^MEMCACHED_/d' "$envFile"
fi
#> Move old attachments into storage if they remain
if [[ -d ${appDir}/shared/attachments ]]; then
	#> Move the attachments directory under `storage`
	mv -v "${appDir}/shared/attachments" "${appDir}/shared/storage/attachments"
fi
#> Add an encryption key if the settings lack one
grep -q '^ENCRYPTION_KEY=' "$envFile" || echo "ENCRYPTION_KEY=$(openssl rand -hex 32)" >> "$envFile"
#>> Append example settings that the env file lacks
while IFS='=' read -r key default; do
	#> Skip blank lines and comments
	[[ -z $key || $key == \#* ]] && continue
	#> Add the key with its default if missing
	grep -q "^${key}=" "$envFile" || printf '%s=%s\n' "$key" "$default" >> "$envFile"
done < .env.example

#> Note that migrations have started
migrationsStarted=true
#> Run the database migrations
asApp bundle exec rake db:migrate
#> Delete sessions idle for over 30 days
sql "DELETE FROM sessions WHERE updated_at < NOW() - INTERVAL 30 DAY"
#> Return to the previous directory
popd >/dev/null
#>> Switch `current` to the new release atomically
ln -sfn "$newRelease" "${appDir}/current.next" && mv -Tf "${appDir}/current.next" "${appDir}/current"
#> Install the unit files that changed
for unitFile in "$newRelease"/contrib/systemd/*.service; do
	#> Install the unit unless it is identical
	cmp -s "$unitFile" "/etc/systemd/system/${unitFile##*/}" || install -m 644 "$unitFile" /etc/systemd/system/
done
#> Reload systemd and start the app services
systemctl daemon-reload && systemctl start "${appUnits[@]}"
#> Wait up to 90 seconds for the health check
timeout 90 bash -c 'until curl -fs http://localhost:3000/healthz >/dev/null; do sleep 3; done'
#> Stop rolling back on errors
trap - ERR
#> Take down the maintenance page
maintenance off

#> Disable plugins that need a newer Ticketry
for manifest in "$newRelease"/plugins/*/plugin.yml; do
	#> Skip missing manifests
	[[ -f $manifest ]] || continue
	#> Read the minimum version the plugin needs
	pluginNeeds="$(yq -r '.min_version // "0"' "$manifest")"
	#> Get the plugin's directory
	pluginDir="$(dirname "$manifest")"
	if versionLt "$targetVersion" "$pluginNeeds"; then
		#> Rename the plugin's directory to disable it
		mv "$pluginDir" "${pluginDir}.disabled"
		#> Warn that the plugin was disabled
		printWarning "Disabled ${pluginDir##*/}: it needs Ticketry ${pluginNeeds} or later"
	fi
done
#> Delete the cached views from Redis
redis-cli --scan --pattern 'ticketry:views:*' | xargs -r -n 500 redis-cli unlink >/dev/null
#> Regenerate the app's crontab
asApp "${newRelease}/bin/whenever" --update-crontab ticketry --set "path=${appDir}/current"
#> Count the open tickets
openTickets="$(sql "SELECT COUNT(*) FROM tickets WHERE state = 'open'")"
#> Report the number of open tickets
printStep "The database holds ${openTickets} open tickets after the upgrade"
#> Rebuild the search index in the background
asApp nohup "${newRelease}/bin/reindex" --all >>"${appDir}/shared/log/reindex.log" 2>&1 &
#>> Delete all but the four highest-numbered releases
find "$releasesDir" -mindepth 1 -maxdepth 1 -type d | sort -V | head -n -4 | xargs -r rm -rf
#> Delete pre-upgrade snapshots older than 90 days
find /var/backups/ticketry -maxdepth 1 -name 'pre-upgrade-*' -mtime +90 -exec rm -r {} +
#> Record the upgrade in the system log
logger -t ticketry-upgrade "upgraded ${installedVersion} -> ${targetVersion} by ${SUDO_USER:-root}"
#> Report the new version and the time taken
printOk "Ticketry is now at ${targetVersion} (took $((SECONDS / 60))m $((SECONDS % 60))s)"
