#!/usr/bin/env bash
#> Exit on errors, unset variables and failed pipes
set -Eeuo pipefail
#> Default the data directory to `/var/lib/postgresql/data`
: "${PGDATA:=/var/lib/postgresql/data}"
#> Read the installed PostgreSQL major version
pg_major="$(postgres --version | awk '{print $3}' | cut -d. -f1)"
#> Put this version's PostgreSQL binaries on the path
export PATH="/usr/lib/postgresql/${pg_major}/bin:${PATH}"
#> Locate the directory that holds this script
script_dir="$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")" >/dev/null 2>&1 && pwd)"
#> Load the shared container helpers
source "${script_dir}/../lib/container-helpers.sh"

#> Define a timestamped logger that writes to stderr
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
  local name="$1" path_var="${1}_FILE"
  #> Refuse to have both forms of the variable set
  if [[ -n "${!name:-}" && -n "${!path_var:-}" ]]; then
    die "set either $name or $path_var, not both"
  fi
  #>> Export the file's contents under the plain name
  [[ -r "${!path_var:-}" ]] && export "$name=$(< "${!path_var}")"
  #> Drop the `_FILE` variable from the environment
  unset "$path_var"
}
#> Run SQL as the superuser over the local socket
run_sql() {
  psql -v ON_ERROR_STOP=1 --no-psqlrc --host /var/run/postgresql --username "$POSTGRES_USER" "$@"
}
#> Load the database and replication passwords from secrets
for secret in POSTGRES_PASSWORD REPLICATION_PASSWORD APP_DB_PASSWORD; do
  load_secret "$secret"
done
#>> Treat leading options as arguments to `postgres`
if [[ "${1:0:1}" == '-' ]]; then
  set -- postgres "$@"
fi
#> Hand over directly to any command other than `postgres`
[[ "$1" == postgres ]] || exec "$@"
#> Name the database after the user by default
export POSTGRES_DB="${POSTGRES_DB:-${POSTGRES_USER:-postgres}}"
#> When root, fix ownership and restart as `postgres`
if [[ "$(id -u)" == 0 ]]; then
  #> Create the private data directory owned by `postgres`
  install -d -m 0700 -o postgres -g postgres "$PGDATA"
  #> Give `postgres` any data files it doesn't own
  find "$PGDATA" /var/run/postgresql \! -user postgres -exec chown postgres '{}' +
  #>> Re-run this script as the `postgres` user
  exec gosu postgres "${BASH_SOURCE[0]}" "$@"
fi
#> Require a password unless authentication is `trust`
if [[ -z "${POSTGRES_PASSWORD:-}" && "${AUTH_METHOD:-}" != trust ]]; then
  #> Explain how to supply the superuser password
  cat >&2 <<EOF
No superuser password was given.
Set POSTGRES_PASSWORD or POSTGRES_PASSWORD_FILE and start the container again.
EOF
  exit 1
fi
#>> Split the extra initdb options into an array
read -r -a initdb_args <<< "${POSTGRES_INITDB_ARGS:---data-checksums}"
#> Add the separate WAL directory if one is set
[[ -n "${WAL_DIR:-}" ]] && initdb_args+=(--waldir "$WAL_DIR")
#> Initialize the cluster if the data directory has none
if [[ ! -s "$PGDATA/PG_VERSION" ]]; then
  #> Create the cluster with the superuser's password
  initdb --username="$POSTGRES_USER" --pwfile=<(printf '%s\n' "$POSTGRES_PASSWORD") "${initdb_args[@]}"
  #> Allow connections from any host in `pg_hba.conf`
  echo "host all all all ${AUTH_METHOD:-scram-sha-256}" >> "$PGDATA/pg_hba.conf"
  #>> Start a temporary server that listens on no address
  pg_ctl -D "$PGDATA" -o "-c listen_addresses=''" -w start
  #> Create the application database
  run_sql --dbname postgres -c "CREATE DATABASE \"$POSTGRES_DB\" ENCODING 'UTF8'"
  #> Run each init script according to its extension
  for f in /docker-entrypoint-initdb.d/*; do
    case "$f" in
      *.sh) . "$f" ;;
      *.sql) run_sql --dbname "$POSTGRES_DB" -f "$f" ;;
      *.sql.gz)
        #> Feed the decompressed SQL file to the database
        gunzip -c "$f" | run_sql --dbname "$POSTGRES_DB"
        ;;
      *) log "skipping $f" ;;
    esac
  done
  #> Stop the server and wait for it to finish
  pg_ctl -D "$PGDATA" -m fast -w stop
fi
#> Read the version that created the data directory
data_version=$(tr -d '[:space:]' < "$PGDATA/PG_VERSION")
#> Stop if the data and server versions differ
[[ "$data_version" == "$pg_major" ]] || die "data is from version $data_version, server is $pg_major"
#> Read the container's memory limit, falling back to `max`
mem_limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null || echo max)
#> Use total system memory when there is no limit
if [[ "$mem_limit" == max ]]; then
  #> Read total memory in bytes from `/proc/meminfo`
  mem_limit=$(awk '/^MemTotal:/ {printf "%d", $2 * 1024}' /proc/meminfo)
fi
#>> Size shared buffers at a quarter of memory
shared_buffers_mb=$(( mem_limit / 4 / 1024 / 1024 ))
#> Write the memory and connection tuning settings
cat > "$PGDATA/conf.d/10-tuning.conf" <<EOF
shared_buffers = ${shared_buffers_mb}MB
effective_cache_size = $((shared_buffers_mb * 3))MB
max_connections = ${MAX_CONNECTIONS:-200}
EOF
#> Include `conf.d` in the main config unless already included
grep -q "^include_dir" "$PGDATA/postgresql.conf" || echo "include_dir = 'conf.d'" >> "$PGDATA/postgresql.conf"
#>> Turn `PGCONF_` environment variables into config lines
env | sed -n 's/^PGCONF_//p' | awk -F= '{print tolower($1) " = " $2}' > "$PGDATA/conf.d/90-env.conf"
#> Enable TLS when a certificate and key are mounted
if [[ -f /run/secrets/tls.crt && -f /run/secrets/tls.key ]]; then
  #> Copy the TLS key in with owner-only permissions
  install -m 0600 /run/secrets/tls.key "$PGDATA/server.key"
  #> Switch `ssl` on in `postgresql.conf`
  sed -ri "s/^#?ssl = .*/ssl = on/" "$PGDATA/postgresql.conf"
fi
#> Remove the leftover postmaster PID file
rm -f "$PGDATA/postmaster.pid"
#> Clear the passwords from the environment
unset POSTGRES_PASSWORD REPLICATION_PASSWORD APP_DB_PASSWORD
#> Replace this shell with the requested command
exec "$@"

#> Require the primary's host name
primary_host="${PRIMARY_HOST:?PRIMARY_HOST must name the primary server}"
#>> Derive the slot name from the host name, with underscores
slot_name="replica_${HOSTNAME//[^a-z0-9]/_}"
#> Take the pod's ordinal from its host name
ordinal="${HOSTNAME##*-}"
#> Wait until the primary accepts connections
until pg_isready --host "$primary_host" --port "${PRIMARY_PORT:-5432}" --quiet; do
  #> Log that the primary isn't up yet
  log "waiting for primary at ${primary_host}:${PRIMARY_PORT:-5432}"
  #> Pause before the next attempt
  sleep "${RETRY_INTERVAL:-3}"
done
#> Save the replication credentials to `.pgpass`
printf '%s:*:replication:replicator:%s\n' "$primary_host" "$REPLICATION_PASSWORD" > "$HOME/.pgpass"
#> Make `.pgpass` private to its owner
chmod 0600 "$HOME/.pgpass"
#> Check whether the replication slot exists on the primary
slot_exists=$(psql -h "$primary_host" -Atc "SELECT 1 FROM pg_replication_slots WHERE slot_name = '$slot_name'")
#> Create the replication slot if it's missing
[[ -n "$slot_exists" ]] || psql -h "$primary_host" -c "SELECT pg_create_physical_replication_slot('$slot_name')"
#> Wipe and re-clone the data unless already a standby
if [[ ! -f "$PGDATA/standby.signal" ]]; then
  #> Delete everything in the data directory
  find "${PGDATA:?}" -mindepth 1 -delete
  #> Clone the primary, streaming WAL through the slot
  pg_basebackup -h "$primary_host" -U replicator -D "$PGDATA" \
    --wal-method=stream --slot="$slot_name" --write-recovery-conf --progress
fi
#> Measure replication lag in whole seconds
lag=$(psql -Atc "SELECT COALESCE(EXTRACT(EPOCH FROM now() - pg_last_xact_replay_timestamp()), 0)::int")
#> Fail if the replica lags too far behind
(( lag <= ${MAX_LAG_SECONDS:-60} )) || { echo "replica is ${lag}s behind" >&2; exit 1; }
#> Promote a standby to primary
promote() {
  #> Ask whether the server is in recovery
  local recovering=$(psql -U postgres -Atc 'SELECT pg_is_in_recovery()')
  #> Return early if this is already the primary
  [[ "$recovering" == t ]] || { log "already primary"; return 0; }
  #> Promote the server, waiting up to two minutes
  pg_ctl promote -D "$PGDATA" --wait --timeout=120
  #> Label this pod as the primary
  kubectl label pod "$HOSTNAME" -n "$POD_NAMESPACE" role=primary --overwrite
}
#> Promote the server if the trigger file exists
test -e /var/run/postgresql/promote.trigger && promote

#> Build a UTC timestamp for the backup
stamp="$(date -u +%Y%m%dT%H%M%SZ)"
#> Choose this backup's timestamped directory
backup_dir="${BACKUP_ROOT:-/var/backups/postgresql}/${stamp}"
#> Keep new files private to this user
umask 077
#> Open the backup lock file on descriptor 9
exec 9> /var/lock/postgres-backup.lock
#> Stop if another backup holds the lock
flock -n 9 || die "another backup is still running"
#> Create the backup and log directories
mkdir -p "$backup_dir" /var/log/postgresql/backup
#>> Delete the partial backup if a command fails
trap 'rm -rf -- "$backup_dir"' ERR
#> Get the free space on the backup volume
free_kb=$(df --output=avail -k "$backup_dir" | tail -n 1 | tr -d ' ')
#> Measure the data directory in kilobytes
data_kb=$(du -sk "$PGDATA" | cut -f1)
#> Abort when free space is under half the data size
if (( free_kb < data_kb / 2 )); then
  die "only ${free_kb} kB free in $backup_dir"
fi
#> List all non-template databases
mapfile -t databases < <(psql -Atc "SELECT datname FROM pg_database WHERE NOT datistemplate ORDER BY 1")
#> Dump the global objects to a compressed file
pg_dumpall --globals-only --no-role-passwords | zstd -q -o "$backup_dir/globals.sql.zst"
#> Dump and verify every database not excluded
for db in "${databases[@]}"; do
  #>> Skip databases on the comma-separated exclusion list
  [[ ",${EXCLUDE_DBS:-}," == *",${db},"* ]] && continue
  #> Dump the database in custom format
  pg_dump --format=custom --compress=6 --file="$backup_dir/${db}.dump" "$db"
  #> Stop if the dump can't be read back
  pg_restore --list "$backup_dir/${db}.dump" > /dev/null || die "dump of $db is unreadable"
done
#> Record checksums of the dumps
(cd "$backup_dir" && sha256sum ./*.dump > SHA256SUMS)
#> Upload the backup to S3 if a bucket is set
if [[ -n "${S3_BUCKET:-}" ]]; then
  #> Start with quiet output and infrequent-access storage
  s3_opts=(--only-show-errors --storage-class STANDARD_IA)
  #> Use the custom S3 endpoint when there is one
  [[ -z "${S3_ENDPOINT:-}" ]] || s3_opts+=(--endpoint-url "$S3_ENDPOINT")
  #> Copy the backup directory to the bucket
  aws s3 cp --recursive "${s3_opts[@]}" "$backup_dir" "s3://${S3_BUCKET}/postgres/${stamp}/"
fi
#> Point the `latest` link at this backup
ln -sfn "$backup_dir" "${backup_dir%/*}/latest"
#>> Delete all but the seven newest backups
ls -1dt "${backup_dir%/*}"/2*/ | tail -n +8 | xargs -r rm -rf
#> Delete archived WAL older than the oldest kept segment
pg_archivecleanup -x .gz /var/lib/postgresql/wal-archive "$oldest_kept_wal"
#> Ping the health check URL, ignoring failures
curl -fsS -m 10 --retry 3 -o /dev/null "${HEALTHCHECK_URL}" || true
#> Log the backup's size and duration
log "backup finished: $(du -sh "$backup_dir" | cut -f1) in ${SECONDS}s"

#> Print how to call the restore script
usage() {
  echo "usage: ${0##*/} [-j jobs] [-y] -d database dumpfile" >&2
  exit 64
}
#> Parse the database, jobs and confirmation options
while getopts ':d:j:y' opt; do
  case "$opt" in
    d) target_db=$OPTARG ;;
    j) jobs=$OPTARG ;;
    y) assume_yes=1 ;;
    *) usage ;;
  esac
done
#> Drop the parsed options from the arguments
shift $((OPTIND - 1))
#> Show usage unless exactly one argument remains
[[ $# -eq 1 ]] || usage
#> Resolve the dump file to an absolute path
dump_file=$(realpath -e -- "$1")
#> Default the database name to the dump's base name
target_db=${target_db:-$(basename "$dump_file" .dump)}
#>> Accept only plain lower-case database names
[[ "$target_db" =~ ^[a-z_][a-z0-9_]*$ ]] || die "invalid database name: $target_db"
#> Ask for confirmation unless told to assume yes
if [[ -z "${assume_yes:-}" ]]; then
  #> Ask the user to type the database name
  read -r -p "This replaces $target_db. Type its name to continue: " answer
  #> Quit unless the answer matches the database name
  [[ "$answer" == "$target_db" ]] || exit 1
fi
#> Disconnect every session on the target database
psql -d postgres -c "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '$target_db'" >/dev/null
#> Drop and recreate the target database
dropdb --if-exists "$target_db" && createdb --owner "${DB_OWNER:-app}" "$target_db"
#> Restore the dump in parallel, without ownership
pg_restore --no-owner --no-acl --jobs "${jobs:-$(nproc)}" --dbname "$target_db" "$dump_file"
#> Refresh planner statistics for the restored database
vacuumdb --analyze-in-stages --dbname "$target_db"
#> Give the reporting role read access to public tables
run_sql --dbname "$target_db" <<SQL
GRANT USAGE ON SCHEMA public TO reporting;
GRANT SELECT ON ALL TABLES IN SCHEMA public TO reporting;
SQL
#> Install each requested extension
for ext in ${EXTENSIONS//,/ }; do
  run_sql --dbname "$target_db" -c "CREATE EXTENSION IF NOT EXISTS \"$ext\""
done
#> Count the tables in the public schema
table_count=$(psql -d "$target_db" -Atc "SELECT count(*) FROM information_schema.tables WHERE table_schema = 'public'")
#> Warn if the restore produced no tables
[[ "$table_count" -gt 0 ]] || log "WARNING: $target_db has no tables after restore"

#> Set the old and new binary directories
old_bin="/usr/lib/postgresql/${OLD_MAJOR}/bin" new_bin="/usr/lib/postgresql/${NEW_MAJOR}/bin"
#> Install the old PostgreSQL version if it's missing
if [[ ! -x "$old_bin/pg_ctl" ]]; then
  #> Install the old server package without recommended extras
  DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "postgresql-${OLD_MAJOR}"
  #> Delete the downloaded apt package lists
  rm -rf /var/lib/apt/lists/*
fi
#> Read the cluster's state from its control data
cluster_state=$("$old_bin/pg_controldata" "$PGDATA" | sed -n 's/^Database cluster state: *//p')
#> Insist that the cluster was shut down cleanly
[[ "$cluster_state" == "shut down" ]] || die "cluster is '$cluster_state', shut it down first"
#> Move the data directory aside under its old version
mv "$PGDATA" "${PGDATA}.${OLD_MAJOR}"
#> Check that the clusters are compatible for upgrade
gosu postgres "$new_bin/pg_upgrade" --check -b "$old_bin" -B "$new_bin" -d "${PGDATA}.${OLD_MAJOR}" -D "$PGDATA"
#> Upgrade the cluster using hard links
gosu postgres "$new_bin/pg_upgrade" --link -b "$old_bin" -B "$new_bin" -d "${PGDATA}.${OLD_MAJOR}" -D "$PGDATA"
#> Carry over the old authentication files
cp -p "${PGDATA}.${OLD_MAJOR}"/pg_{hba,ident}.conf "$PGDATA/"
#> Show the ten most frequent errors in the logs
grep -h 'ERROR:' /var/log/postgresql/*.log | sed 's/.*ERROR: *//' | sort | uniq -c | sort -rn | head
