#!/bin/bash
#> Stop on errors, also inside functions and pipes
set -Eeo pipefail
#> Keep new files closed to other users
umask 0027

#> Default the wiki home to `/var/www/wiki`
: "${WIKI_HOME:=/var/www/wiki}"
#> Keep data under the wiki home unless overridden
WIKI_DATA_DIR="${WIKI_DATA_DIR:-${WIKI_HOME}/storage/data}"
#> Set the path of the local settings file
LOCAL_SETTINGS="${WIKI_HOME}/config/settings.local.php"
#> Point at the PHP-FPM pool configuration
FPM_POOL_CONF="/usr/local/etc/php-fpm.d/zz-wiki-pool.conf"
#> Read the version shipped in the image
IMAGE_VERSION="$(tr -d '[:space:]' < /usr/src/wiki/VERSION)"
#> List the directories that persist across upgrades
PERSISTENT_DIRS=(config storage/data storage/uploads extensions/custom themes/custom)

#> Print a timestamped entrypoint message
note() {
	printf '%s [entrypoint] %s\n' "$(date -u +%FT%TZ)" "$*"
}

#> Log a fatal error and exit
fatal() {
	#> Report the error on stderr
	note "FATAL: $*" >&2
	exit 1
}

#>> Load a variable from the file its `_FILE` twin names
secret_env() {
	#> Take the variable name and an optional fallback
	local name="$1" fallback="${2:-}"
	#> Build the name of the matching `_FILE` variable
	local file_var="${name}_FILE"
	#> Refuse to have both the variable and its file set
	if [[ -n "${!name:-}" && -n "${!file_var:-}" ]]; then
		#> Abort because the two settings conflict
		fatal "$name and $file_var are both set, please choose one"
	fi
	#> Read the value from the secret file if given
	if [[ -n "${!file_var:-}" ]]; then
		#> Stop if the secret file is unreadable
		[[ -r "${!file_var}" ]] || fatal "cannot read secret file ${!file_var}"
		#>> Export the file's contents under the variable's name
		export "$name"="$(< "${!file_var}")"
	else
		#> Export the current value or the fallback
		export "$name"="${!name:-$fallback}"
	fi
	#> Clear the `_FILE` variable
	unset "$file_var"
}

#>> Check whether the first version is newer than the second
newer_than() {
	[ "$(printf '%s\n' "$1" "$2" | sort -V | head -n 1)" != "$1" ]
}

#> Run a shell command as `www-data` when root
as_web() {
	if [ "$(id -u)" = 0 ]; then
		#> Run the command as `www-data`, keeping the environment
		su -p www-data -s /bin/sh -c "$1"
	else
		#> Run the command as the current user
		sh -c "$1"
	fi
}

#> Set one option in the FPM pool configuration
pool_option() {
	local key=$1 value=$2
	#> Update the option if present, otherwise append it
	if grep -qE "^;?\s*${key}\s*=" "$FPM_POOL_CONF"; then
		#>> Uncomment the option and set its value
		sed -i -E "s|^;?\s*(${key})\s*=.*|\1 = ${value}|" "$FPM_POOL_CONF"
	else
		#> Append the option to the pool configuration
		echo "${key} = ${value}" >> "$FPM_POOL_CONF"
	fi
}

#>> Match the `www-data` IDs to `PUID` and `PGID`
remap_user() {
	#> Look up the current UID of `www-data`
	current_uid=$(id -u www-data)
	#> Look up the GID of the `www-data` group
	current_gid=$(getent group www-data | cut -d: -f3)
	#> Change the group ID if a different one is requested
	if [ -n "$PGID" ] && [ "$PGID" != "$current_gid" ]; then
		#> Log the group ID change
		note "Changing the GID of www-data from $current_gid to $PGID"
		#> Give `www-data` the requested group ID
		groupmod --non-unique --gid "$PGID" www-data
	fi
	#> Change the user ID if a different one is requested
	if [ -n "$PUID" ] && [ "$PUID" != "$current_uid" ]; then
		#> Give `www-data` the requested user ID
		usermod --non-unique --uid "$PUID" www-data
		#>> Hand the old UID's wiki files over to `www-data`
		find "$WIKI_HOME" -xdev -user "$current_uid" -exec chown -h www-data {} +
	fi
}

#> Wait until the database answers
wait_for_database() {
	#> Allow 30 attempts by default
	local attempts_left=${DB_WAIT_ATTEMPTS:-30}
	#> Ping the database until it responds or attempts run out
	until MYSQL_PWD="$DB_PASSWORD" mysqladmin ping -h "$DB_HOST" -P "$DB_PORT" -u "$DB_USER" --silent; do
		#> Use up one attempt
		attempts_left=$((attempts_left - 1))
		#> Give up when no attempts are left
		if [ "$attempts_left" -le 0 ]; then
			fatal "database at ${DB_HOST}:${DB_PORT} never became ready"
		fi
		#> Log the wait and the attempts remaining
		note "Waiting for ${DB_HOST}:${DB_PORT} (${attempts_left} attempts left)"
		#> Pause for two seconds
		sleep 2
	done
}

#> Run the hook scripts for a stage
run_hooks() {
	#> Locate the hook directory for this stage
	local hook_dir="/docker-entrypoint-hooks.d/$1"
	#> Return early if there is no hook directory
	[ -d "$hook_dir" ] || return 0
	#>> Run each executable `.sh` hook in version order
	while IFS= read -r -d '' hook; do
		#> Skip hooks that are not executable
		if [ ! -x "$hook" ]; then
			#> Say that the hook is being ignored
			note "Ignoring $(basename "$hook"): the executable bit is not set"
			continue
		fi
		#> Run the hook and abort if it fails
		as_web "$hook" || fatal "hook $hook exited with status $?"
	done < <(find "$hook_dir" -maxdepth 1 -name '*.sh' -print0 | sort -zV)
}

#>> Treat leading options as arguments to `php-fpm`
if [ "${1#-}" != "$1" ]; then
	#> Put `php-fpm` in front of the arguments
	set -- php-fpm "$@"
fi

#> Run anything but `php-fpm` or `supervisord` directly
case "$1" in
	php-fpm|supervisord) ;;
	*) exec "$@" ;;
esac

#> Load the database password
secret_env DB_PASSWORD
#> Load the database user, defaulting to `wiki`
secret_env DB_USER wiki
#> Load the admin password
secret_env WIKI_ADMIN_PASSWORD

#> Derive the connection settings from the database URL, if set
if [[ -n "${DATABASE_URL:-}" ]]; then
	#>> Extract the host and port from the database URL
	hostport="$(echo "$DATABASE_URL" | sed -E 's#^[a-z]+://([^@]*@)?([^/]+).*#\2#')"
	#> Split the address into database host and port
	IFS=: read -r DB_HOST DB_PORT <<< "$hostport"
	#> Take the database name from the end of the URL
	DB_NAME="${DATABASE_URL##*/}"
	#>> Drop any query string from the database name
	DB_NAME="${DB_NAME%%\?*}"
fi
#> Export the database host, port and name with defaults
export DB_HOST="${DB_HOST:-mariadb}" DB_PORT="${DB_PORT:-3306}" DB_NAME="${DB_NAME:-wiki}"

#> Apply the time zone if it is a known one
if [ -n "$TZ" ] && [ -f "/usr/share/zoneinfo/$TZ" ]; then
	#> Link `/etc/localtime` to the chosen zone
	ln -snf "/usr/share/zoneinfo/$TZ" /etc/localtime
	#> Write the time zone to PHP's configuration
	printf 'date.timezone = %s\n' "$TZ" > "$PHP_INI_DIR/conf.d/timezone.ini"
fi

#> Remap the user when running as root
[ "$(id -u)" = 0 ] && remap_user

#> Read the container's memory limit, falling back to `max`
mem_limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null || echo max)
#> Use the host's total memory when there is no limit
if [ "$mem_limit" = max ]; then
	#>> Get the total memory in bytes
	mem_limit=$(awk '/^MemTotal:/ { printf "%.0f", $2 * 1024 }' /proc/meminfo)
fi
#>> Work out how many workers fit in memory
max_children=$(( mem_limit / 1024 / 1024 / ${WORKER_MEMORY_MB:-96} ))
#> Keep at least two workers
(( max_children < 2 )) && max_children=2
#> Set the pool's maximum number of children
pool_option pm.max_children "${FPM_MAX_CHILDREN:-$max_children}"
#> Set the request timeout, 120 seconds by default
pool_option request_terminate_timeout "${FPM_REQUEST_TIMEOUT:-120s}"

#> Write PHP's upload and memory limits
cat > "$PHP_INI_DIR/conf.d/limits.ini" <<INI
upload_max_filesize = ${UPLOAD_LIMIT:-64M}
post_max_size = ${UPLOAD_LIMIT:-64M}
memory_limit = ${PHP_MEMORY_LIMIT:-256M}
INI

#> Store sessions in Redis when a host is given
if [ -n "${REDIS_HOST+x}" ]; then
	#> Announce that Redis will hold the sessions
	note "Using Redis at ${REDIS_HOST} as the session store"
	#> Write the Redis session settings for PHP
	{
		echo 'session.save_handler = redis'
		echo "session.save_path = \"tcp://${REDIS_HOST}:${REDIS_PORT:-6379}\""
	} > "$PHP_INI_DIR/conf.d/redis-session.ini"
else
	#> Remove the Redis session settings
	rm -f "$PHP_INI_DIR/conf.d/redis-session.ini"
fi

#> Trust any custom CA certificates
if compgen -G '/run/certs/*.crt' > /dev/null; then
	#> Copy the certificates into the local CA directory
	cp /run/certs/*.crt /usr/local/share/ca-certificates/
	#> Rebuild the trust store quietly
	update-ca-certificates --fresh > /dev/null
fi

#> Open the init lock file on descriptor 9
exec 9> "${WIKI_HOME}/.init.lock"
#>> Wait for the lock if another container holds it
if ! flock -n 9; then
	#> Explain that another container is initializing
	note "Another container is initializing the volume, waiting for it"
	#> Wait up to ten minutes for the lock
	flock -w 600 9 || fatal "timed out waiting for the init lock"
fi

#> Assume nothing is installed yet
installed_version=0.0.0
#> Read the installed version if there is one
[ -f "$WIKI_HOME/VERSION" ] && installed_version="$(head -n1 "$WIKI_HOME/VERSION")"

#> Refuse to downgrade the installation
if newer_than "$installed_version" "$IMAGE_VERSION"; then
	fatal "data is at $installed_version but the image is $IMAGE_VERSION; downgrades are unsupported"
fi

#> Wait for the database
wait_for_database

#> Install or upgrade when the image is newer
if newer_than "$IMAGE_VERSION" "$installed_version"; then
	#> Log which version is being set up
	note "Initializing wiki $IMAGE_VERSION (found $installed_version)"
	#> Start with no exclusions
	excludes=(  )
	#> Create each persistent directory and exclude it from syncing
	for dir in "${PERSISTENT_DIRS[@]}"; do
		#> Add an exclusion for the directory
		excludes+=("--exclude=/${dir}/")
		#> Create the directory, owned by `www-data`
		install -d -o www-data -g www-data -m 0750 "${WIKI_HOME}/${dir}"
	done
	#>> Sync the code into the wiki home, deleting stale files
	rsync -rlD --delete --chown www-data:www-data --exclude=/.init.lock "${excludes[@]}" /usr/src/wiki/ "$WIKI_HOME/"

	#> Do a fresh install, or back up and migrate
	if [ "$installed_version" = 0.0.0 ]; then
		#> Run the pre-install hooks
		run_hooks pre-install
		#> Generate an admin password if none was given
		if [ -z "$WIKI_ADMIN_PASSWORD" ]; then
			#>> Make a random 20-character alphanumeric password
			WIKI_ADMIN_PASSWORD="$(head -c 512 /dev/urandom | tr -dc 'A-Za-z0-9' | cut -c1-20)"
			#> Log the generated admin password
			note "Generated admin password: $WIKI_ADMIN_PASSWORD"
		fi
		#> Run the wiki installer as the web user
		as_web "php $WIKI_HOME/bin/console wiki:install --no-interaction --admin=${WIKI_ADMIN_USER:-admin}"
	else
		#> Name the database dump after the installed version
		dump_file="${WIKI_DATA_DIR}/pre-upgrade-${installed_version}-$(date +%s).sql.gz"
		#> Save a compressed dump of the database
		MYSQL_PWD="$DB_PASSWORD" mysqldump --single-transaction -h "$DB_HOST" -u "$DB_USER" "$DB_NAME" | gzip > "$dump_file"
		#>> Delete all but the three newest pre-upgrade dumps
		ls -1t "$WIKI_DATA_DIR"/pre-upgrade-*.sql.gz | tail -n +4 | xargs -r rm --
		#> Run the database migrations, aborting on failure
		if ! as_web "php $WIKI_HOME/bin/console db:migrate --force"; then
			#> Tell the user where the backup is
			echo >&2 "Migration failed. A backup of the database is at $dump_file"
			#> Exit with status 3
			exit 3
		fi
	fi
	#> Delete the cached templates and routes
	rm -rf "${WIKI_HOME:?}"/storage/cache/{templates,routes}/*
fi
#> Release the init lock
flock -u 9

#> Create the local settings from the template if missing
if [ ! -s "$LOCAL_SETTINGS" ]; then
	#> Generate a random secret key
	export WIKI_SECRET_KEY="$(openssl rand -hex 32)"
	#> Fill in the settings template from the environment
	envsubst '$DB_HOST $DB_NAME $DB_USER $WIKI_SECRET_KEY' < /etc/wiki/settings.php.tpl > "$LOCAL_SETTINGS"
	#> Limit the settings to root and the `www-data` group
	chown root:www-data "$LOCAL_SETTINGS" && chmod 0640 "$LOCAL_SETTINGS"
fi

#>> Enable each extension in the comma-separated list
for ext in ${WIKI_EXTENSIONS//,/ }; do
	#> Enable the extension, or log that it failed
	as_web "php $WIKI_HOME/bin/console extension:enable $ext" || note "Could not enable extension $ext"
done

#> Install the job-queue crontab for `www-data`
echo "*/5 * * * * php ${WIKI_HOME}/bin/console jobs:run --max 200" | crontab -u www-data -
#> Start `crond` unless it is disabled
[[ "${DISABLE_CRON,,}" =~ ^(1|true|yes)$ ]] || crond -b -L /dev/stdout
#> Run the `before-start` hooks
run_hooks before-start
#>> Remove the admin variables from the environment
unset "${!WIKI_ADMIN_@}"
#> Log the command about to start
note "Setup finished, starting: $*"
#> Hand over to the command under `tini`
exec tini -- "$@"
