#!/bin/bash
#> Stop on errors, also inside functions and pipes
#+ Inherit the ERR trap, exit on errors and detect pipe failures
set -Eeo pipefail
#> Keep new files closed to other users
#+ Set the file creation mask to `0027`, so that the group cannot write to new files and others cannot access them
umask 0027

#> Default the wiki home to `/var/www/wiki`
#= Set `WIKI_HOME` to `/var/www/wiki` if it is unset or empty
#+ Set `WIKI_HOME` to `/var/www/wiki` if it is unset or empty
: "${WIKI_HOME:=/var/www/wiki}"
#> Keep data under the wiki home unless overridden
#= Default `WIKI_DATA_DIR` to `${WIKI_HOME}/storage/data`
WIKI_DATA_DIR="${WIKI_DATA_DIR:-${WIKI_HOME}/storage/data}"
#> Set the path of the local settings file
#= Set `LOCAL_SETTINGS` to `${WIKI_HOME}/config/settings.local.php`
LOCAL_SETTINGS="${WIKI_HOME}/config/settings.local.php"
#> Point at the PHP-FPM pool configuration
#= Set `FPM_POOL_CONF` to `/usr/local/etc/php-fpm.d/zz-wiki-pool.conf`
FPM_POOL_CONF="/usr/local/etc/php-fpm.d/zz-wiki-pool.conf"
#> Read the version shipped in the image
#= Get `IMAGE_VERSION` from `/usr/src/wiki/VERSION`
IMAGE_VERSION="$(tr -d '[:space:]' < /usr/src/wiki/VERSION)"
#> List the directories that persist across upgrades
#= Set the persistent directories to `config` and 4 more
PERSISTENT_DIRS=(config storage/data storage/uploads extensions/custom themes/custom)

#> Print a timestamped entrypoint message
note() {
	printf '%s [entrypoint] %s\n' "$(date -u +%FT%TZ)" "$*"
}

#> Log a fatal error and exit
fatal() {
	#> Report the error on stderr
	#= Print `FATAL: $*`
	note "FATAL: $*" >&2
	exit 1
}

#>> Load a variable from the file its `_FILE` twin names
secret_env() {
	#> Take the variable name and an optional fallback
	local name="$1" fallback="${2:-}"
	#> Build the name of the matching `_FILE` variable
	#= Set `file_var` to `${name}_FILE`
	local file_var="${name}_FILE"
	#> Refuse to have both the variable and its file set
	#= Exit if `${!name:-}` is not empty and `${!file_var:-}` is not empty
	if [[ -n "${!name:-}" && -n "${!file_var:-}" ]]; then
		#> Abort because the two settings conflict
		#= Exit with `$name and $file_var are both set, please choose one`
		fatal "$name and $file_var are both set, please choose one"
	fi
	#> Read the value from the secret file if given
	#= Check if `${!file_var:-}` is not empty
	if [[ -n "${!file_var:-}" ]]; then
		#> Stop if the secret file is unreadable
		#= Exit with an error if `${!file_var}` is not readable
		[[ -r "${!file_var}" ]] || fatal "cannot read secret file ${!file_var}"
		#>> Export the file's contents under the variable's name
		export "$name"="$(< "${!file_var}")"
	else
		#> Export the current value or the fallback
		export "$name"="${!name:-$fallback}"
	fi
	#> Clear the `_FILE` variable
	#= Unset the variable named by `$file_var`
	unset "$file_var"
}

#>> Check whether the first version is newer than the second
#+ Check whether version `$2` is older than `$1`
newer_than() {
	#+ Check if version `$2` is older than `$1`
	[ "$(printf '%s\n' "$1" "$2" | sort -V | head -n 1)" != "$1" ]
}

#> Run a shell command as `www-data` when root
#-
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
#= Define `pool_option`, which may edit `zz-wiki-pool.conf`
pool_option() {
	local key=$1 value=$2
	#> Update the option if present, otherwise append it
	#= Edit `$FPM_POOL_CONF` or append `${key} = ${value}` to `$FPM_POOL_CONF`
	#-
	if grep -qE "^;?\s*${key}\s*=" "$FPM_POOL_CONF"; then
		#>> Uncomment the option and set its value
		#= Edit `$FPM_POOL_CONF`
		#-
		sed -i -E "s|^;?\s*(${key})\s*=.*|\1 = ${value}|" "$FPM_POOL_CONF"
	else
		#> Append the option to the pool configuration
		#= Append `${key} = ${value}` to `$FPM_POOL_CONF`
		echo "${key} = ${value}" >> "$FPM_POOL_CONF"
	fi
}

#>> Match the `www-data` IDs to `PUID` and `PGID`
remap_user() {
	#> Look up the current UID of `www-data`
	#= Set `current_uid` to the user ID of `www-data`
	current_uid=$(id -u www-data)
	#> Look up the GID of the `www-data` group
	#+ Set `current_gid` to the ID of group `www-data`
	current_gid=$(getent group www-data | cut -d: -f3)
	#> Change the group ID if a different one is requested
	#= May set the ID of group `www-data` to `$PGID`
	#-
	if [ -n "$PGID" ] && [ "$PGID" != "$current_gid" ]; then
		#> Log the group ID change
		#= Print `Changing the GID of www-data from…`
		note "Changing the GID of www-data from $current_gid to $PGID"
		#> Give `www-data` the requested group ID
		#= Set the ID of group `www-data` to `$PGID`
		groupmod --non-unique --gid "$PGID" www-data
	fi
	#> Change the user ID if a different one is requested
	#= May set the ID of user `www-data` to `$PUID`
	#-
	if [ -n "$PUID" ] && [ "$PUID" != "$current_uid" ]; then
		#> Give `www-data` the requested user ID
		#= Set the ID of user `www-data` to `$PUID`
		usermod --non-unique --uid "$PUID" www-data
		#>> Hand the old UID's wiki files over to `www-data`
		find "$WIKI_HOME" -xdev -user "$current_uid" -exec chown -h www-data {} +
	fi
}

#> Wait until the database answers
wait_for_database() {
	#> Allow 30 attempts by default
	#= Set `attempts_left` to `$DB_WAIT_ATTEMPTS`, or `30` if that is empty
	local attempts_left=${DB_WAIT_ATTEMPTS:-30}
	#> Ping the database until it responds or attempts run out
	#-
	until MYSQL_PWD="$DB_PASSWORD" mysqladmin ping -h "$DB_HOST" -P "$DB_PORT" -u "$DB_USER" --silent; do
		#> Use up one attempt
		#= Decrease `attempts_left` by 1
		attempts_left=$((attempts_left - 1))
		#> Give up when no attempts are left
		#= Exit with an error if `$attempts_left` is at most 0
		if [ "$attempts_left" -le 0 ]; then
			fatal "database at ${DB_HOST}:${DB_PORT} never became ready"
		fi
		#> Log the wait and the attempts remaining
		#= Print `Waiting for ${DB_HOST}:${DB_PORT}…`
		note "Waiting for ${DB_HOST}:${DB_PORT} (${attempts_left} attempts left)"
		#> Pause for two seconds
		sleep 2
	done
}

#> Run the hook scripts for a stage
#= Define `run_hooks` to run the hooks
run_hooks() {
	#> Locate the hook directory for this stage
	#= Set the hook directory to `/docker-entrypoint-hooks.d/$1`
	local hook_dir="/docker-entrypoint-hooks.d/$1"
	#> Return early if there is no hook directory
	#= Return successfully unless `$hook_dir` exists
	[ -d "$hook_dir" ] || return 0
	#>> Run each executable `.sh` hook in version order
	#-
	#= In a loop, may call `as_web` to run the hook
	while IFS= read -r -d '' hook; do
		#> Skip hooks that are not executable
		#= Skip this round if `$hook` is not executable
		#-
		if [ ! -x "$hook" ]; then
			#> Say that the hook is being ignored
			#= Print `Ignoring $(basename "$hook"): the executable bit…`
			note "Ignoring $(basename "$hook"): the executable bit is not set"
			continue
		fi
		#> Run the hook and abort if it fails
		#= Call `as_web` to run the hook, or else exit
		as_web "$hook" || fatal "hook $hook exited with status $?"
	done < <(find "$hook_dir" -maxdepth 1 -name '*.sh' -print0 | sort -zV)
}

#>> Treat leading options as arguments to `php-fpm`
#= Put `php-fpm` in front of the positional arguments, depending on `$1`
if [ "${1#-}" != "$1" ]; then
	#> Put `php-fpm` in front of the arguments
	set -- php-fpm "$@"
fi

#> Run anything but `php-fpm` or `supervisord` directly
#= May run the arguments as a command, replacing this shell
#-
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
#= Check if `$DATABASE_URL` is set
#-
if [[ -n "${DATABASE_URL:-}" ]]; then
	#>> Extract the host and port from the database URL
	#= Get `hostport` from the database URL
	#-
	hostport="$(echo "$DATABASE_URL" | sed -E 's#^[a-z]+://([^@]*@)?([^/]+).*#\2#')"
	#> Split the address into database host and port
	IFS=: read -r DB_HOST DB_PORT <<< "$hostport"
	#> Take the database name from the end of the URL
	#= Derive `DB_NAME` from `$DATABASE_URL`
	#+ Set `DB_NAME` to the last component of the path in `$DATABASE_URL`
	DB_NAME="${DATABASE_URL##*/}"
	#>> Drop any query string from the database name
	#= Set `DB_NAME` to `$DB_NAME` without the longest suffix that matches `\?*`
	#-
	DB_NAME="${DB_NAME%%\?*}"
fi
#> Export the database host, port and name with defaults
#= Export `DB_HOST`, `DB_PORT` and `DB_NAME`
export DB_HOST="${DB_HOST:-mariadb}" DB_PORT="${DB_PORT:-3306}" DB_NAME="${DB_NAME:-wiki}"

#> Apply the time zone if it is a known one
if [ -n "$TZ" ] && [ -f "/usr/share/zoneinfo/$TZ" ]; then
	#> Link `/etc/localtime` to the chosen zone
	#= Symlink `/etc/localtime` to `/usr/share/zoneinfo/$TZ`
	ln -snf "/usr/share/zoneinfo/$TZ" /etc/localtime
	#> Write the time zone to PHP's configuration
	#= Write `timezone.ini`
	printf 'date.timezone = %s\n' "$TZ" > "$PHP_INI_DIR/conf.d/timezone.ini"
fi

#> Remap the user when running as root
#= Call `remap_user` if the script is run as root
[ "$(id -u)" = 0 ] && remap_user

#> Read the container's memory limit, falling back to `max`
mem_limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null || echo max)
#> Use the host's total memory when there is no limit
if [ "$mem_limit" = max ]; then
	#>> Get the total memory in bytes
	#-
	mem_limit=$(awk '/^MemTotal:/ { printf "%.0f", $2 * 1024 }' /proc/meminfo)
fi
#>> Work out how many workers fit in memory
#= Compute the maximum children from the memory limit and `$WORKER_MEMORY_MB`
max_children=$(( mem_limit / 1024 / 1024 / ${WORKER_MEMORY_MB:-96} ))
#> Keep at least two workers
#= If `max_children` is less than 2, set `max_children` to `2`
(( max_children < 2 )) && max_children=2
#> Set the pool's maximum number of children
#= Call `pool_option`, which may edit `zz-wiki-pool.conf`
pool_option pm.max_children "${FPM_MAX_CHILDREN:-$max_children}"
#> Set the request timeout, 120 seconds by default
#= Call `pool_option request_terminate_timeout`
pool_option request_terminate_timeout "${FPM_REQUEST_TIMEOUT:-120s}"

#> Write PHP's upload and memory limits
#= Write `limits.ini`
cat > "$PHP_INI_DIR/conf.d/limits.ini" <<INI
upload_max_filesize = ${UPLOAD_LIMIT:-64M}
post_max_size = ${UPLOAD_LIMIT:-64M}
memory_limit = ${PHP_MEMORY_LIMIT:-256M}
INI

#> Store sessions in Redis when a host is given
#= Write `redis-session.ini` if `REDIS_HOST` is set, else delete `$PHP_INI_DIR/conf.d/redis-session.ini`
#+ Write `redis-session.ini` if `REDIS_HOST` is set, else delete `$PHP_INI_DIR/conf.d/redis-session.ini`
if [ -n "${REDIS_HOST+x}" ]; then
	#> Announce that Redis will hold the sessions
	#= Print `Using Redis at ${REDIS_HOST} as the session store`
	note "Using Redis at ${REDIS_HOST} as the session store"
	#> Write the Redis session settings for PHP
	#= Write `redis-session.ini`
	{
		echo 'session.save_handler = redis'
		echo "session.save_path = \"tcp://${REDIS_HOST}:${REDIS_PORT:-6379}\""
	} > "$PHP_INI_DIR/conf.d/redis-session.ini"
else
	#> Remove the Redis session settings
	rm -f "$PHP_INI_DIR/conf.d/redis-session.ini"
fi

#> Trust any custom CA certificates
#= Copy `/run/certs/*.crt` into `ca-certificates` and more if some path matches `'/run/certs/*.crt'`
if compgen -G '/run/certs/*.crt' > /dev/null; then
	#> Copy the certificates into the local CA directory
	#= Copy `/run/certs/*.crt` into `/usr/local/share/ca-certificates/`
	cp /run/certs/*.crt /usr/local/share/ca-certificates/
	#> Rebuild the trust store quietly
	#= Update the system's trusted CA certificates
	update-ca-certificates --fresh > /dev/null
fi

#> Open the init lock file on descriptor 9
#= Open `.init.lock` for writing as file descriptor 9
#-
exec 9> "${WIKI_HOME}/.init.lock"
#>> Wait for the lock if another container holds it
#= May exit with `timed out waiting for the init lock`
#-
if ! flock -n 9; then
	#> Explain that another container is initializing
	#= Print `Another container is initializing the volume…`
	note "Another container is initializing the volume, waiting for it"
	#> Wait up to ten minutes for the lock
	#= Exit with an error if `flock -w 600 9` fails
	flock -w 600 9 || fatal "timed out waiting for the init lock"
fi

#> Assume nothing is installed yet
#= Set `installed_version` to `0.0.0`
installed_version=0.0.0
#> Read the installed version if there is one
#= Get `installed_version` from `$WIKI_HOME/VERSION` if `$WIKI_HOME/VERSION` exists
[ -f "$WIKI_HOME/VERSION" ] && installed_version="$(head -n1 "$WIKI_HOME/VERSION")"

#> Refuse to downgrade the installation
#= Exit with an error if version `$IMAGE_VERSION` is older than `$installed_version`
if newer_than "$installed_version" "$IMAGE_VERSION"; then
	fatal "data is at $installed_version but the image is $IMAGE_VERSION; downgrades are unsupported"
fi

#> Wait for the database
#= Call `wait_for_database` to wait for database
wait_for_database

#> Install or upgrade when the image is newer
if newer_than "$IMAGE_VERSION" "$installed_version"; then
	#> Log which version is being set up
	#= Print `Initializing wiki $IMAGE_VERSION…`
	note "Initializing wiki $IMAGE_VERSION (found $installed_version)"
	#> Start with no exclusions
	excludes=(  )
	#> Create each persistent directory and exclude it from syncing
	#-
	#= Create each directory in the wiki home
	for dir in "${PERSISTENT_DIRS[@]}"; do
		#> Add an exclusion for the directory
		#= Add `--exclude=/${dir}/` to `excludes`
		excludes+=("--exclude=/${dir}/")
		#> Create the directory, owned by `www-data`
		#= Create the directory `${WIKI_HOME}/${dir}`
		install -d -o www-data -g www-data -m 0750 "${WIKI_HOME}/${dir}"
	done
	#>> Sync the code into the wiki home, deleting stale files
	rsync -rlD --delete --chown www-data:www-data --exclude=/.init.lock "${excludes[@]}" /usr/src/wiki/ "$WIKI_HOME/"

	#> Do a fresh install, or back up and migrate
	#= Check if the installed version is `0.0.0`; may delete files
	if [ "$installed_version" = 0.0.0 ]; then
		#> Run the pre-install hooks
		#= Call `run_hooks pre-install`
		run_hooks pre-install
		#> Generate an admin password if none was given
		#= Extract the wiki admin password from `/dev/urandom` if `$WIKI_ADMIN_PASSWORD` is empty
		#-
		if [ -z "$WIKI_ADMIN_PASSWORD" ]; then
			#>> Make a random 20-character alphanumeric password
			#= Extract `WIKI_ADMIN_PASSWORD` from `/dev/urandom`
			#-
			WIKI_ADMIN_PASSWORD="$(head -c 512 /dev/urandom | tr -dc 'A-Za-z0-9' | cut -c1-20)"
			#> Log the generated admin password
			#= Print `Generated admin password: $WIKI_ADMIN_PASSWORD`
			note "Generated admin password: $WIKI_ADMIN_PASSWORD"
		fi
		#> Run the wiki installer as the web user
		#= Call `as_web` to run `php $WIKI_HOME/bin/console wiki:install --no-interaction --admin=${WIKI_ADMIN_USER:-admin}`
		as_web "php $WIKI_HOME/bin/console wiki:install --no-interaction --admin=${WIKI_ADMIN_USER:-admin}"
	else
		#> Name the database dump after the installed version
		#= Set `dump_file` to `${WIKI_DATA_DIR}/pre-upgrade-${installed_version}-$(date +%s).sql.gz`
		dump_file="${WIKI_DATA_DIR}/pre-upgrade-${installed_version}-$(date +%s).sql.gz"
		#> Save a compressed dump of the database
		MYSQL_PWD="$DB_PASSWORD" mysqldump --single-transaction -h "$DB_HOST" -u "$DB_USER" "$DB_NAME" | gzip > "$dump_file"
		#>> Delete all but the three newest pre-upgrade dumps
		#-
		ls -1t "$WIKI_DATA_DIR"/pre-upgrade-*.sql.gz | tail -n +4 | xargs -r rm --
		#> Run the database migrations, aborting on failure
		#= Exit with an error if `as_web` fails
		#-
		if ! as_web "php $WIKI_HOME/bin/console db:migrate --force"; then
			#> Tell the user where the backup is
			#= Print `Migration failed. A backup of the database is at $dump_file`
			echo >&2 "Migration failed. A backup of the database is at $dump_file"
			#> Exit with status 3
			#= Exit with status 3
			exit 3
		fi
	fi
	#> Delete the cached templates and routes
	#= Delete `${WIKI_HOME:?}/storage/cache/{templates,routes}/*`
	rm -rf "${WIKI_HOME:?}"/storage/cache/{templates,routes}/*
fi
#> Release the init lock
flock -u 9

#> Create the local settings from the template if missing
#= Write `$LOCAL_SETTINGS` if it is missing or empty
#-
if [ ! -s "$LOCAL_SETTINGS" ]; then
	#> Generate a random secret key
	#= Set `WIKI_SECRET_KEY` to 32 random bytes in hex
	export WIKI_SECRET_KEY="$(openssl rand -hex 32)"
	#> Fill in the settings template from the environment
	#= Write the local settings
	envsubst '$DB_HOST $DB_NAME $DB_USER $WIKI_SECRET_KEY' < /etc/wiki/settings.php.tpl > "$LOCAL_SETTINGS"
	#> Limit the settings to root and the `www-data` group
	chown root:www-data "$LOCAL_SETTINGS" && chmod 0640 "$LOCAL_SETTINGS"
fi

#>> Enable each extension in the comma-separated list
#= Call `as_web` with `php $WIKI_HOME/bin/console extension:enable $ext` for each extension
for ext in ${WIKI_EXTENSIONS//,/ }; do
	#> Enable the extension, or log that it failed
	#= Call `as_web` with `php $WIKI_HOME/bin/console extension:enable $ext`
	as_web "php $WIKI_HOME/bin/console extension:enable $ext" || note "Could not enable extension $ext"
done

#> Install the job-queue crontab for `www-data`
echo "*/5 * * * * php ${WIKI_HOME}/bin/console jobs:run --max 200" | crontab -u www-data -
#> Start `crond` unless it is disabled
#= Run `crond`, depending on `$DISABLE_CRON`
[[ "${DISABLE_CRON,,}" =~ ^(1|true|yes)$ ]] || crond -b -L /dev/stdout
#> Run the `before-start` hooks
#= Call `run_hooks before-start`
run_hooks before-start
#>> Remove the admin variables from the environment
unset "${!WIKI_ADMIN_@}"
#> Log the command about to start
#= Print `Setup finished, starting: $*`
note "Setup finished, starting: $*"
#> Hand over to the command under `tini`
exec tini -- "$@"
