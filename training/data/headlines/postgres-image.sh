#!/usr/bin/env bash
#> Exit on errors, unset variables and failed pipes
#+ Inherit the ERR trap, exit on errors, reject unset variables and detect pipe failures
set -Eeuo pipefail
#> Default the data directory to `/var/lib/postgresql/data`
#= Set `PGDATA` to `/var/lib/postgresql/data` if it is unset or empty
#+ Set `PGDATA` to `/var/lib/postgresql/data` if it is unset or empty
: "${PGDATA:=/var/lib/postgresql/data}"
#> Read the installed PostgreSQL major version
#= Extract `pg_major` from the PostgreSQL version
pg_major="$(postgres --version | awk '{print $3}' | cut -d. -f1)"
#> Put this version's PostgreSQL binaries on the path
#= Add `/usr/lib/postgresql/${pg_major}/bin` to the front of the exported variable `PATH`
export PATH="/usr/lib/postgresql/${pg_major}/bin:${PATH}"
#> Locate the directory that holds this script
#+ Set `script_dir` to the absolute path of the script's directory
script_dir="$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")" >/dev/null 2>&1 && pwd)"
#> Load the shared container helpers
#= Load `container-helpers.sh`
source "${script_dir}/../lib/container-helpers.sh"

#> Define a timestamped logger that writes to stderr
#= Define `log` to print its arguments as a message to standard error
log() {
  printf '%s [entrypoint] %s\n' "$(date -u +%FT%TZ)" "$*" >&2
}
#> Define a helper that logs an error and exits
die() {
  log "ERROR: $*"
  exit 1
}
#>> Fill a variable from the file its `_FILE` twin names
load_secret() {
  #> Derive the name of the matching `_FILE` variable
  #= Set `name` and `path_var`
  local name="$1" path_var="${1}_FILE"
  #> Refuse to have both forms of the variable set
  #-
  #= Exit if `${!name:-}` is not empty and `${!path_var:-}` is not empty
  if [[ -n "${!name:-}" && -n "${!path_var:-}" ]]; then
    die "set either $name or $path_var, not both"
  fi
  #>> Export the file's contents under the plain name
  #= If `${!path_var:-}` is readable, export the variables given by `$name=$(< "${!path_var}")`, carrying on if that command fails, as `export` hides its status from `set -e`
  [[ -r "${!path_var:-}" ]] && export "$name=$(< "${!path_var}")"
  #> Drop the `_FILE` variable from the environment
  #= Unset the variable named by `$path_var`
  unset "$path_var"
}
#> Run SQL as the superuser over the local socket
run_sql() {
  psql -v ON_ERROR_STOP=1 --no-psqlrc --host /var/run/postgresql --username "$POSTGRES_USER" "$@"
}
#> Load the database and replication passwords from secrets
#= Call `load_secret` for each secret in `POSTGRES_PASSWORD` and 2 more
for secret in POSTGRES_PASSWORD REPLICATION_PASSWORD APP_DB_PASSWORD; do
  load_secret "$secret"
done
#>> Treat leading options as arguments to `postgres`
#= Put `postgres` in front of the positional arguments, depending on `$1`
#-
if [[ "${1:0:1}" == '-' ]]; then
  set -- postgres "$@"
fi
#> Hand over directly to any command other than `postgres`
[[ "$1" == postgres ]] || exec "$@"
#> Name the database after the user by default
#= Default `POSTGRES_DB` to `${POSTGRES_USER:-postgres}`
export POSTGRES_DB="${POSTGRES_DB:-${POSTGRES_USER:-postgres}}"
#> When root, fix ownership and restart as `postgres`
if [[ "$(id -u)" == 0 ]]; then
  #> Create the private data directory owned by `postgres`
  #= Create directory `$PGDATA` with mode 0700, owned by `postgres`
  install -d -m 0700 -o postgres -g postgres "$PGDATA"
  #> Give `postgres` any data files it doesn't own
  find "$PGDATA" /var/run/postgresql \! -user postgres -exec chown postgres '{}' +
  #>> Re-run this script as the `postgres` user
  #+ Start this script again as user `postgres`, with the same arguments, in place of this shell
  exec gosu postgres "${BASH_SOURCE[0]}" "$@"
fi
#> Require a password unless authentication is `trust`
#= May print a block of text, then exit with an error
#-
if [[ -z "${POSTGRES_PASSWORD:-}" && "${AUTH_METHOD:-}" != trust ]]; then
  #> Explain how to supply the superuser password
  cat >&2 <<EOF
No superuser password was given.
Set POSTGRES_PASSWORD or POSTGRES_PASSWORD_FILE and start the container again.
EOF
  exit 1
fi
#>> Split the extra initdb options into an array
#= Read the array `initdb_args` from `${POSTGRES_INITDB_ARGS:---data-checksums}`
read -r -a initdb_args <<< "${POSTGRES_INITDB_ARGS:---data-checksums}"
#> Add the separate WAL directory if one is set
#= Extend the initdb arguments if `$WAL_DIR` is set
[[ -n "${WAL_DIR:-}" ]] && initdb_args+=(--waldir "$WAL_DIR")
#> Initialize the cluster if the data directory has none
#= Check if `PG_VERSION` is missing or empty
if [[ ! -s "$PGDATA/PG_VERSION" ]]; then
  #> Create the cluster with the superuser's password
  #= Run `initdb`
  initdb --username="$POSTGRES_USER" --pwfile=<(printf '%s\n' "$POSTGRES_PASSWORD") "${initdb_args[@]}"
  #> Allow connections from any host in `pg_hba.conf`
  #= Append `host all all all ${AUTH_METHOD:-scram-sha-256}` to `pg_hba.conf`
  echo "host all all all ${AUTH_METHOD:-scram-sha-256}" >> "$PGDATA/pg_hba.conf"
  #>> Start a temporary server that listens on no address
  #= Start the PostgreSQL server
  pg_ctl -D "$PGDATA" -o "-c listen_addresses=''" -w start
  #> Create the application database
  run_sql --dbname postgres -c "CREATE DATABASE \"$POSTGRES_DB\" ENCODING 'UTF8'"
  #> Run each init script according to its extension
  #= Loop over the paths that match `/docker-entrypoint-initdb.d/*`, with each in `f`
  #-
  for f in /docker-entrypoint-initdb.d/*; do
    case "$f" in
      *.sh) . "$f" ;;
      *.sql) run_sql --dbname "$POSTGRES_DB" -f "$f" ;;
      *.sql.gz)
        #> Feed the decompressed SQL file to the database
        #= Pass the decompressed contents of `$f` through `run_sql`
        gunzip -c "$f" | run_sql --dbname "$POSTGRES_DB"
        ;;
      *) log "skipping $f" ;;
    esac
  done
  #> Stop the server and wait for it to finish
  #= Stop the PostgreSQL server
  pg_ctl -D "$PGDATA" -m fast -w stop
fi
#> Read the version that created the data directory
#= Get the data version from `PG_VERSION`
data_version=$(tr -d '[:space:]' < "$PGDATA/PG_VERSION")
#> Stop if the data and server versions differ
#= Exit with an error unless `$data_version` is `$pg_major`
[[ "$data_version" == "$pg_major" ]] || die "data is from version $data_version, server is $pg_major"
#> Read the container's memory limit, falling back to `max`
#= Get the memory limit
mem_limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null || echo max)
#> Use total system memory when there is no limit
#= Extract the memory limit from `/proc/meminfo` if `$mem_limit` is `max`
if [[ "$mem_limit" == max ]]; then
  #> Read total memory in bytes from `/proc/meminfo`
  #= Extract the memory limit from `/proc/meminfo`
  #-
  mem_limit=$(awk '/^MemTotal:/ {printf "%d", $2 * 1024}' /proc/meminfo)
fi
#>> Size shared buffers at a quarter of memory
#= Compute `shared_buffers_mb` from the memory limit
shared_buffers_mb=$(( mem_limit / 4 / 1024 / 1024 ))
#> Write the memory and connection tuning settings
#= Write `10-tuning.conf`
cat > "$PGDATA/conf.d/10-tuning.conf" <<EOF
shared_buffers = ${shared_buffers_mb}MB
effective_cache_size = $((shared_buffers_mb * 3))MB
max_connections = ${MAX_CONNECTIONS:-200}
EOF
#> Include `conf.d` in the main config unless already included
#= May append `include_dir = 'conf.d'` to `postgresql.conf`
grep -q "^include_dir" "$PGDATA/postgresql.conf" || echo "include_dir = 'conf.d'" >> "$PGDATA/postgresql.conf"
#>> Turn `PGCONF_` environment variables into config lines
#= Write `$PGDATA/conf.d/90-env.conf`
#-
env | sed -n 's/^PGCONF_//p' | awk -F= '{print tolower($1) " = " $2}' > "$PGDATA/conf.d/90-env.conf"
#> Enable TLS when a certificate and key are mounted
#= Write `$PGDATA/server.key` and more if `/run/secrets/tls.crt` exists and `/run/secrets/tls.key` exists
if [[ -f /run/secrets/tls.crt && -f /run/secrets/tls.key ]]; then
  #> Copy the TLS key in with owner-only permissions
  #= Install `/run/secrets/tls.key` to `server.key` with mode 0600
  install -m 0600 /run/secrets/tls.key "$PGDATA/server.key"
  #> Switch `ssl` on in `postgresql.conf`
  #= Edit `postgresql.conf`
  #-
  sed -ri "s/^#?ssl = .*/ssl = on/" "$PGDATA/postgresql.conf"
fi
#> Remove the leftover postmaster PID file
rm -f "$PGDATA/postmaster.pid"
#> Clear the passwords from the environment
#= Unset `POSTGRES_PASSWORD`, `REPLICATION_PASSWORD` and `APP_DB_PASSWORD`
unset POSTGRES_PASSWORD REPLICATION_PASSWORD APP_DB_PASSWORD
#> Replace this shell with the requested command
exec "$@"

#> Require the primary's host name
#= Set the primary host
#+ Set `primary_host` to `$PRIMARY_HOST`, exiting with an error if that is unset or empty
primary_host="${PRIMARY_HOST:?PRIMARY_HOST must name the primary server}"
#>> Derive the slot name from the host name, with underscores
#= Form the slot name from the hostname
#-
slot_name="replica_${HOSTNAME//[^a-z0-9]/_}"
#> Take the pod's ordinal from its host name
#= Set `ordinal` to what follows the last `-` in the hostname
#+ Set `ordinal` to what follows the last `-` in `$HOSTNAME`
ordinal="${HOSTNAME##*-}"
#> Wait until the primary accepts connections
#= Wait until PostgreSQL accepts connections (on host `$primary_host`, on port `${PRIMARY_PORT:-5432}`)
#-
until pg_isready --host "$primary_host" --port "${PRIMARY_PORT:-5432}" --quiet; do
  #> Log that the primary isn't up yet
  #= Print `waiting for primary at ${primary_host}:${PRIMARY_PORT:-5432}`
  log "waiting for primary at ${primary_host}:${PRIMARY_PORT:-5432}"
  #> Pause before the next attempt
  sleep "${RETRY_INTERVAL:-3}"
done
#> Save the replication credentials to `.pgpass`
printf '%s:*:replication:replicator:%s\n' "$primary_host" "$REPLICATION_PASSWORD" > "$HOME/.pgpass"
#> Make `.pgpass` private to its owner
#= Set the permissions on `.pgpass` to mode 0600
chmod 0600 "$HOME/.pgpass"
#> Check whether the replication slot exists on the primary
slot_exists=$(psql -h "$primary_host" -Atc "SELECT 1 FROM pg_replication_slots WHERE slot_name = '$slot_name'")
#> Create the replication slot if it's missing
#= May run `SELECT pg_create_physical_replication_slot('$slot_name')` on the default PostgreSQL database, on the primary host
[[ -n "$slot_exists" ]] || psql -h "$primary_host" -c "SELECT pg_create_physical_replication_slot('$slot_name')"
#> Wipe and re-clone the data unless already a standby
#= Delete files under `${PGDATA:?}` and run `pg_basebackup` unless `standby.signal` exists
#-
if [[ ! -f "$PGDATA/standby.signal" ]]; then
  #> Delete everything in the data directory
  #= Delete the files and directories under `${PGDATA:?}`
  find "${PGDATA:?}" -mindepth 1 -delete
  #> Clone the primary, streaming WAL through the slot
  pg_basebackup -h "$primary_host" -U replicator -D "$PGDATA" \
    --wal-method=stream --slot="$slot_name" --write-recovery-conf --progress
fi
#> Measure replication lag in whole seconds
lag=$(psql -Atc "SELECT COALESCE(EXTRACT(EPOCH FROM now() - pg_last_xact_replay_timestamp()), 0)::int")
#> Fail if the replica lags too far behind
#= Exit with an error if `lag` is greater than `${MAX_LAG_SECONDS:-60}`
(( lag <= ${MAX_LAG_SECONDS:-60} )) || { echo "replica is ${lag}s behind" >&2; exit 1; }
#> Promote a standby to primary
promote() {
  #> Ask whether the server is in recovery
  local recovering=$(psql -U postgres -Atc 'SELECT pg_is_in_recovery()')
  #> Return early if this is already the primary
  #= Return if `$recovering` is not `t`
  [[ "$recovering" == t ]] || { log "already primary"; return 0; }
  #> Promote the server, waiting up to two minutes
  pg_ctl promote -D "$PGDATA" --wait --timeout=120
  #> Label this pod as the primary
  #= Set the label `role=primary` on pod `$HOSTNAME`
  kubectl label pod "$HOSTNAME" -n "$POD_NAMESPACE" role=primary --overwrite
}
#> Promote the server if the trigger file exists
#= Call `promote` if `promote.trigger` exists
test -e /var/run/postgresql/promote.trigger && promote

#> Build a UTC timestamp for the backup
#= Get `stamp` from `date`
stamp="$(date -u +%Y%m%dT%H%M%SZ)"
#> Choose this backup's timestamped directory
#= Set `backup_dir` to `${BACKUP_ROOT:-/var/backups/postgresql}/${stamp}`
backup_dir="${BACKUP_ROOT:-/var/backups/postgresql}/${stamp}"
#> Keep new files private to this user
umask 077
#> Open the backup lock file on descriptor 9
#= Open `postgres-backup.lock` for writing as file descriptor 9
#-
exec 9> /var/lock/postgres-backup.lock
#> Stop if another backup holds the lock
#= Exit with `another backup is still running` if `flock` fails
flock -n 9 || die "another backup is still running"
#> Create the backup and log directories
mkdir -p "$backup_dir" /var/log/postgresql/backup
#>> Delete the partial backup if a command fails
#= When a command fails, delete the backup directory
trap 'rm -rf -- "$backup_dir"' ERR
#> Get the free space on the backup volume
#= Get `free_kb` from `df`
#-
free_kb=$(df --output=avail -k "$backup_dir" | tail -n 1 | tr -d ' ')
#> Measure the data directory in kilobytes
#= Extract `data_kb` from `du`
#-
data_kb=$(du -sk "$PGDATA" | cut -f1)
#> Abort when free space is under half the data size
#= Exit if `free_kb` is less than `data_kb / 2`
if (( free_kb < data_kb / 2 )); then
  die "only ${free_kb} kB free in $backup_dir"
fi
#> List all non-template databases
mapfile -t databases < <(psql -Atc "SELECT datname FROM pg_database WHERE NOT datistemplate ORDER BY 1")
#> Dump the global objects to a compressed file
#= Compress the input with zstd into `globals.sql.zst`, fed by `pg_dumpall`
pg_dumpall --globals-only --no-role-passwords | zstd -q -o "$backup_dir/globals.sql.zst"
#> Dump and verify every database not excluded
for db in "${databases[@]}"; do
  #>> Skip databases on the comma-separated exclusion list
  #= Skip this round if `,${EXCLUDE_DBS:-},` contains `,${db},`
  [[ ",${EXCLUDE_DBS:-}," == *",${db},"* ]] && continue
  #> Dump the database in custom format
  #= Dump PostgreSQL database `$db` to `${db}.dump` in custom format
  pg_dump --format=custom --compress=6 --file="$backup_dir/${db}.dump" "$db"
  #> Stop if the dump can't be read back
  #= List the contents of `${db}.dump`, discarding the output; on failure, exit
  pg_restore --list "$backup_dir/${db}.dump" > /dev/null || die "dump of $db is unreadable"
done
#> Record checksums of the dumps
#= Change to `$backup_dir` and write the SHA-256 checksums of the files matching `./*.dump` to `SHA256SUMS`
(cd "$backup_dir" && sha256sum ./*.dump > SHA256SUMS)
#> Upload the backup to S3 if a bucket is set
#= Upload to `s3://${S3_BUCKET}/postgres/${stamp}/` if `$S3_BUCKET` is set
#-
if [[ -n "${S3_BUCKET:-}" ]]; then
  #> Start with quiet output and infrequent-access storage
  #= Set `s3_opts` to `--only-show-errors`, `--storage-class` and `STANDARD_IA`
  s3_opts=(--only-show-errors --storage-class STANDARD_IA)
  #> Use the custom S3 endpoint when there is one
  #= Add `--endpoint-url` and `$S3_ENDPOINT` to `s3_opts` if `$S3_ENDPOINT` is set
  [[ -z "${S3_ENDPOINT:-}" ]] || s3_opts+=(--endpoint-url "$S3_ENDPOINT")
  #> Copy the backup directory to the bucket
  #= Upload to `s3://${S3_BUCKET}/postgres/${stamp}/`
  aws s3 cp --recursive "${s3_opts[@]}" "$backup_dir" "s3://${S3_BUCKET}/postgres/${stamp}/"
fi
#> Point the `latest` link at this backup
#= Symlink `${backup_dir%/*}/latest` to `$backup_dir`
ln -sfn "$backup_dir" "${backup_dir%/*}/latest"
#>> Delete all but the seven newest backups
#-
#= Delete items picked from `ls`
ls -1dt "${backup_dir%/*}"/2*/ | tail -n +8 | xargs -r rm -rf
#> Delete archived WAL older than the oldest kept segment
#= Run `pg_archivecleanup` with `/var/lib/postgresql/wal-archive`
pg_archivecleanup -x .gz /var/lib/postgresql/wal-archive "$oldest_kept_wal"
#> Ping the health check URL, ignoring failures
#= Request the healthcheck URL
curl -fsS -m 10 --retry 3 -o /dev/null "${HEALTHCHECK_URL}" || true
#> Log the backup's size and duration
#= Print `backup finished: $(du -sh "$backup_dir" | cut -f1)…`
log "backup finished: $(du -sh "$backup_dir" | cut -f1) in ${SECONDS}s"

#> Print how to call the restore script
#-
usage() {
  #-
  echo "usage: ${0##*/} [-j jobs] [-y] -d database dumpfile" >&2
  exit 64
}
#> Parse the database, jobs and confirmation options
#+ Parse the options
while getopts ':d:j:y' opt; do
  case "$opt" in
    d) target_db=$OPTARG ;;
    j) jobs=$OPTARG ;;
    y) assume_yes=1 ;;
    *) usage ;;
  esac
done
#> Drop the parsed options from the arguments
#+ Drop the options that `getopts` has read from the arguments
shift $((OPTIND - 1))
#> Show usage unless exactly one argument remains
[[ $# -eq 1 ]] || usage
#> Resolve the dump file to an absolute path
#= Get `dump_file` from `realpath`
dump_file=$(realpath -e -- "$1")
#> Default the database name to the dump's base name
#= Default the target database to `$(basename "$dump_file" .dump)`
target_db=${target_db:-$(basename "$dump_file" .dump)}
#>> Accept only plain lower-case database names
#= Exit with `invalid database name: $target_db`, depending on `$target_db`
[[ "$target_db" =~ ^[a-z_][a-z0-9_]*$ ]] || die "invalid database name: $target_db"
#> Ask for confirmation unless told to assume yes
#-
if [[ -z "${assume_yes:-}" ]]; then
  #> Ask the user to type the database name
  #= Ask `This replaces $target_db…` and read a line into `answer`
  read -r -p "This replaces $target_db. Type its name to continue: " answer
  #> Quit unless the answer matches the database name
  #= Exit with an error unless `$answer` is `$target_db`
  [[ "$answer" == "$target_db" ]] || exit 1
fi
#> Disconnect every session on the target database
psql -d postgres -c "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '$target_db'" >/dev/null
#> Drop and recreate the target database
#= Create the database `$target_db`; may delete data
dropdb --if-exists "$target_db" && createdb --owner "${DB_OWNER:-app}" "$target_db"
#> Restore the dump in parallel, without ownership
#= Restore `$dump_file` into PostgreSQL database `$target_db`
pg_restore --no-owner --no-acl --jobs "${jobs:-$(nproc)}" --dbname "$target_db" "$dump_file"
#> Refresh planner statistics for the restored database
#= Run `vacuumdb`
vacuumdb --analyze-in-stages --dbname "$target_db"
#> Give the reporting role read access to public tables
run_sql --dbname "$target_db" <<SQL
GRANT USAGE ON SCHEMA public TO reporting;
GRANT SELECT ON ALL TABLES IN SCHEMA public TO reporting;
SQL
#> Install each requested extension
#= Call `run_sql` for each extension
for ext in ${EXTENSIONS//,/ }; do
  run_sql --dbname "$target_db" -c "CREATE EXTENSION IF NOT EXISTS \"$ext\""
done
#> Count the tables in the public schema
#= Get the table count by running `psql`
table_count=$(psql -d "$target_db" -Atc "SELECT count(*) FROM information_schema.tables WHERE table_schema = 'public'")
#> Warn if the restore produced no tables
#= May print `WARNING: $target_db has no tables after restore`
[[ "$table_count" -gt 0 ]] || log "WARNING: $target_db has no tables after restore"

#> Set the old and new binary directories
#= Set `old_bin` and `new_bin`
old_bin="/usr/lib/postgresql/${OLD_MAJOR}/bin" new_bin="/usr/lib/postgresql/${NEW_MAJOR}/bin"
#> Install the old PostgreSQL version if it's missing
#= Install package `postgresql-${OLD_MAJOR}` and delete `/var/lib/apt/lists/*` unless `pg_ctl` is executable
#-
if [[ ! -x "$old_bin/pg_ctl" ]]; then
  #> Install the old server package without recommended extras
  #= Install package `postgresql-${OLD_MAJOR}`
  DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "postgresql-${OLD_MAJOR}"
  #> Delete the downloaded apt package lists
  #= Delete `/var/lib/apt/lists/*`
  rm -rf /var/lib/apt/lists/*
fi
#> Read the cluster's state from its control data
#= Get the cluster state by running `$old_bin/pg_controldata`
cluster_state=$("$old_bin/pg_controldata" "$PGDATA" | sed -n 's/^Database cluster state: *//p')
#> Insist that the cluster was shut down cleanly
#= Exit unless the cluster state is `shut down`
[[ "$cluster_state" == "shut down" ]] || die "cluster is '$cluster_state', shut it down first"
#> Move the data directory aside under its old version
mv "$PGDATA" "${PGDATA}.${OLD_MAJOR}"
#> Check that the clusters are compatible for upgrade
#= Run `gosu postgres` with `pg_upgrade`
gosu postgres "$new_bin/pg_upgrade" --check -b "$old_bin" -B "$new_bin" -d "${PGDATA}.${OLD_MAJOR}" -D "$PGDATA"
#> Upgrade the cluster using hard links
gosu postgres "$new_bin/pg_upgrade" --link -b "$old_bin" -B "$new_bin" -d "${PGDATA}.${OLD_MAJOR}" -D "$PGDATA"
#> Carry over the old authentication files
#= Copy `${PGDATA}.${OLD_MAJOR}/pg_hba.conf` and `${PGDATA}.${OLD_MAJOR}/pg_ident.conf` into `$PGDATA/`
cp -p "${PGDATA}.${OLD_MAJOR}"/pg_{hba,ident}.conf "$PGDATA/"
#> Show the ten most frequent errors in the logs
grep -h 'ERROR:' /var/log/postgresql/*.log | sed 's/.*ERROR: *//' | sort | uniq -c | sort -rn | head
