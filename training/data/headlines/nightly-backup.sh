#!/usr/bin/env bash
#> Exit on errors, unset variables and failed pipes
set -euo pipefail
#> Find the directory that holds this script
script_dir="$(cd "$(dirname "${BASH_SOURCE[0]}")" >/dev/null 2>&1 && pwd)"
#> Default the config file to `backup.conf` under `/etc`
config_file="${BACKUP_CONFIG:-/etc/nightly-backup/backup.conf}"
#> Load the config file if it is readable
[[ -r "$config_file" ]] && source "$config_file"
#> Name this run after the host and UTC time
run_id="$(hostname -s)-$(date -u +%Y%m%dT%H%M%SZ)"
#> List the directories to back up
sources=(/etc /home /root /srv /usr/local /var/lib/dpkg /var/spool/cron)
#> Keep new files private to the owner
umask 077
#> Define a logger that writes to stderr and syslog
log() {
  #> Print the message with a timestamp to stderr
  printf '%s %s\n' "$(date '+%F %T')" "$*" >&2
  #> Send the message to syslog
  logger -t nightly-backup -p user.info -- "$*"
}
#> Define a helper that mails the error and exits
fail() {
  #> Mail the failure to the administrator
  echo "$1" | mail -s "Backup $run_id failed" "${ADMIN_EMAIL:-root}" || true
  exit 1
}
#>> Open the lock file on descriptor 9
exec 9>/run/lock/nightly-backup.lock
#> Stop if another backup holds the lock
flock -n 9 || fail "another backup is still running, giving up"
#> Mount the backup volume unless it is already mounted
if ! mountpoint -q "$backup_root"; then
  #> Mount the disk labelled `BACKUP` at the backup root
  mount -o noatime,nodev,nosuid LABEL=BACKUP "$backup_root"
  #> Unmount the backup volume on exit
  trap 'umount "$backup_root"' EXIT
fi
#> Get the free kilobytes on the backup volume
free_kb=$(df -Pk "$backup_root" | awk 'NR == 2 { print $4 }')
#> Total the size of all the sources
needed_kb=$(du -skxc "${sources[@]}" 2>/dev/null | tail -n 1 | cut -f1)
#>> Require 10% more free space than the sources take
(( free_kb > needed_kb * 11 / 10 )) || fail "not enough space on $backup_root"
#> Find the most recent snapshot directory
previous=$(find "$backup_root/snapshots" -mindepth 1 -maxdepth 1 -type d | sort | tail -n 1)
#> Set the base rsync options
rsync_opts=(-aHAX --numeric-ids --relative --one-file-system --stats)
#>> Hard-link unchanged files to the previous snapshot, if any
if [[ -n "$previous" ]]; then
  rsync_opts+=(--link-dest="$previous")
fi
#> Apply the exclude list when it is not empty
[[ -s "$script_dir/excludes.txt" ]] && rsync_opts+=(--exclude-from="$script_dir/excludes.txt")
#> Create the staging directories for this run
mkdir -p "$backup_root/incoming/$run_id"/{files,db,meta}
#> Copy each source into staging at low priority
for src in "${sources[@]}"; do
  #> Skip sources that do not exist
  [[ -d "$src" ]] || { log "skipping missing source $src"; continue; }
  #> Sync the source with idle I/O priority
  ionice -c3 nice -n 19 rsync "${rsync_opts[@]}" "$src" "$stage/files/" || rc=$?
  #>> Treat any rsync status but 0 and 24 as fatal
  if (( ${rc:-0} != 0 && ${rc:-0} != 24 )); then
    fail "rsync of $src exited with $rc"
  fi
done
#> Save the package selections
dpkg --get-selections > "$stage/meta/packages.list"
#> Save the partition table of the system disk
sfdisk --dump "$system_disk" > "$stage/meta/partitions.sfdisk" 2>/dev/null || true
#> List the PostgreSQL databases, leaving out templates
databases=$(sudo -u postgres psql -Atc 'SELECT datname FROM pg_database WHERE NOT datistemplate')
#> Dump the PostgreSQL roles and tablespaces
sudo -u postgres pg_dumpall --globals-only | gzip -9 > "$stage/db/globals.sql.gz"
#> Dump and verify every database
for db in $databases; do
  #> Dump the database in custom format
  sudo -u postgres pg_dump --format=custom --compress=6 "$db" > "$stage/db/$db.dump"
  #> Fail if the dump cannot be read back
  pg_restore --list "$stage/db/$db.dump" >/dev/null || fail "dump of $db is corrupt"
done
#> Dump all MySQL databases if MariaDB is running
if systemctl is-active --quiet mariadb; then
  #> Write a compressed, consistent dump of every database
  mysqldump --defaults-extra-file=/etc/mysql/backup.cnf --single-transaction --all-databases | zstd -q -T0 > "$stage/db/mysql.sql.zst"
fi
#> Take an online copy of the wiki's SQLite database
sqlite3 /var/lib/wiki/wiki.db ".backup '$stage/db/wiki.db'"
#> Write checksums for the database dumps
(cd "$stage/db" && find . -type f -print0 | sort -z | xargs -0 sha256sum > ../meta/SHA256SUMS)
#> Record the run's details in a manifest
cat > "$stage/meta/manifest" <<EOF
id=$run_id
kernel=$(uname -r)
parent=${previous##*/}
EOF
#> Move the staged backup into the snapshots directory
mv -T "$stage" "$backup_root/snapshots/$run_id"
#> Point `latest` at the new snapshot
ln -sfn "snapshots/$run_id" "$backup_root/latest"
#> Format the elapsed time as minutes and seconds
elapsed=$(printf '%dm%02ds' $((SECONDS / 60)) $((SECONDS % 60)))
#> Log that the snapshot is finished
log "snapshot $run_id finished in $elapsed"

#> Keep 14 daily snapshots by default
keep_daily=${KEEP_DAILY:-14}
#> Reject a retention count that is not a positive number
[[ $keep_daily =~ ^[1-9][0-9]*$ ]] || fail "KEEP_DAILY must be a positive integer"
#> Collect the snapshot names, newest first
mapfile -t snapshots < <(ls -1 "$backup_root/snapshots" | sort -r)
#> Define a check for snapshots from a month's first day
is_monthly() {
  #> Take the part after the last dash
  local stamp=${1##*-}
  #>> Test whether the day digits are `01`
  [[ ${stamp:6:2} == 01 ]]
}
#>> Delete snapshots past the daily limit, except monthly ones
for snap in "${snapshots[@]:keep_daily}"; do
  #> Skip monthly snapshots
  is_monthly "$snap" && continue
  #> Delete the snapshot, or only say so on dry runs
  if [[ ${DRY_RUN:-0} == 1 ]]; then
    echo "would remove $snap"
  else
    #> Delete the snapshot without crossing filesystems
    rm -rf --one-file-system "${backup_root:?}/snapshots/$snap"
  fi
done
#> Delete staging directories more than two days old
find "$backup_root/incoming" -mindepth 1 -maxdepth 1 -type d -mtime +2 -exec rm -rf {} +
#> Show the five largest snapshots
du -sh "$backup_root"/snapshots/* | sort -rh | head -n 5

#> Point restic at the off-site SFTP repository
export RESTIC_REPOSITORY="sftp:backup@vault.example.com:/repos/$(hostname -s)"
#> Tell restic where its password file is
export RESTIC_PASSWORD_FILE=/etc/nightly-backup/restic.pass
#> Require restic to be installed
command -v restic >/dev/null 2>&1 || fail "restic is not installed"
#> Read the password file's permission bits
mode=$(stat -c '%a' "$RESTIC_PASSWORD_FILE")
#> Stop unless the password file is owner-only
if [[ $mode != 600 && $mode != 400 ]]; then
  echo "$RESTIC_PASSWORD_FILE has unsafe permissions ($mode)" >&2
  exit 77
fi
#>> Initialise the repository if its config cannot be read
restic cat config >/dev/null 2>&1 || restic init
#> Remove stale repository locks
restic unlock --quiet
#> Get the current hour without a leading zero
hour=$(date +%-H)
#> Throttle uploads between 8:00 and 18:00
if (( hour >= 8 && hour < 18 )); then
  limit=(--limit-upload 2048)
else
  limit=()
fi
#> Back up the latest snapshot with restic
restic backup "${limit[@]}" --tag nightly --exclude-caches --json "$backup_root/latest/" > "$report"
#> Read the number of bytes added from the summary
added=$(jq -r 'select(.message_type == "summary") | .data_added' "$report")
#> Delete restic snapshots outside the retention policy
restic forget --tag nightly --keep-daily 7 --keep-weekly 5 --keep-monthly 12 --prune
#>> Verify 5% of the repository data on Sundays
[[ $(date +%u) -eq 7 ]] && restic check --read-data-subset=5%
#> Report success to the health check service
curl -fsS -m 10 --retry 3 -o /dev/null "https://checks.example.com/ping/$check_id"
#> Define a function that archives and encrypts a directory
seal() {
  #> Build the archive path from the directory's name
  local out="$outbox/$(basename "$1")-$(date +%F).tar.zst.gpg"
  #> Archive, compress and encrypt the directory
  tar -C "$1" -cf - . | zstd -19 -q | gpg --batch --yes --encrypt --recipient "$gpg_key" --output "$out"
  #> Split the archive into numbered 4 GB parts
  split --bytes=4G --numeric-suffixes "$out" "$out.part"
}
#> Make an encrypted archive of the latest database dumps
seal "$backup_root/latest/db"
#> Upload the archive parts to Glacier Deep Archive
aws s3 cp "$outbox" "s3://$bucket/$(hostname -s)/" --recursive --exclude '*' --include '*.part*' --storage-class DEEP_ARCHIVE
#> Delete the local archives and their parts
rm -f -- "$outbox"/*.gpg "$outbox"/*.gpg.part*
#> Try the mirror sync up to five times
for attempt in 1 2 3 4 5; do
  #> Mirror the outbox, deleting extra remote files
  rclone sync "$outbox" "mirror:backups/$HOSTNAME" --transfers 4 --checksum && break
  #>> Back off by the square of the attempt number
  sleep $((attempt * attempt * 10))
done

#> Name the LVM snapshot after the volume
snap_lv="${volume}_backup"
#> Remove a leftover LVM snapshot
if lvs --noheadings "$vg/$snap_lv" &>/dev/null; then
  #> Unmount the snapshot, ignoring failure
  umount "/mnt/$snap_lv" 2>/dev/null || true
  #> Delete the snapshot volume
  lvremove --force "/dev/$vg/$snap_lv"
fi
#> Create a 5 GB snapshot of the volume
lvcreate --snapshot --size 5G --name "$snap_lv" "/dev/$vg/$volume"
#> Mount the snapshot read-only
mount -o ro,nouuid "/dev/$vg/$snap_lv" "/mnt/$snap_lv"
#> Make an incremental tarball of the mounted snapshot
tar --listed-incremental="$state_dir/$volume.snar" -czpf "$backup_root/$volume-$(date +%F).tgz" -C "/mnt/$snap_lv" .
#>> Read how full the snapshot is, as a whole percentage
snap_used=$(lvs --noheadings -o data_percent "$vg/$snap_lv" | tr -d ' ' | cut -d. -f1)
#> Warn when the snapshot is over 80% full
[ "$snap_used" -gt 80 ] && log "warning: snapshot $snap_lv reached ${snap_used}%"
#> Snapshot the dataset and its children
zfs snapshot -r "$dataset@nightly-$(date +%Y%m%d)"
#>> Send the incremental stream, force-overwriting the remote dataset
zfs send -R -i "@$last_sent" "$dataset@$today" | ssh -o BatchMode=yes "$replica" zfs receive -Fdu tank/replica
#> Destroy all but the newest 30 nightly snapshots
zfs list -H -t snapshot -o name -S creation "$dataset" | grep '@nightly-' | tail -n +31 | xargs -r -n1 zfs destroy
#> Create a Borg archive of the mail store
borg create --stats --compression zstd,6 "$borg_repo::mail-{now:%Y-%m-%d}" /var/vmail
#> Report the outcome according to Borg's exit status
case $? in
  0) log "borg finished cleanly" ;;
  1) log "borg finished with warnings" ;;
  *) fail "borg failed" ;;
esac

#> Require the snapshot name as the first argument
wanted=${1:?usage: restore SNAPSHOT [TARGET]}
#> Restore to the given target or a new temporary directory
target=${2:-$(mktemp -d /var/tmp/restore.XXXXXX)}
#> Resolve the snapshot's real path
snapshot_path=$(readlink -f "$backup_root/snapshots/$wanted")
#> List the available snapshots and stop if it is missing
if [[ ! -d $snapshot_path ]]; then
  echo "No snapshot called $wanted. Available:" >&2
  #> Print the snapshot names indented on stderr
  ls -1 "$backup_root/snapshots" | sed 's/^/  /' >&2
  exit 2
fi
#> Ask before restoring into a non-empty target
if [[ -n $(ls -A "$target" 2>/dev/null) ]]; then
  #> Ask whether to overwrite the target
  read -r -p "$target is not empty. Overwrite? [y/N] " answer
  #> Quit unless the answer starts with y
  [[ ${answer,,} == y* ]] || exit 0
fi
#> Verify the dumps against their checksums
(cd "$snapshot_path/db" && sha256sum --quiet --check ../meta/SHA256SUMS) || fail "checksum mismatch"
#> Stop the web server and the wiki
sudo systemctl stop nginx.service wiki.service
#> Restore the files, deleting extras in the target
sudo rsync -aHAX --delete --info=progress2 "$snapshot_path/files/" "$target/"
#> Drop and restore each dumped database
for dump in "$snapshot_path"/db/*.dump; do
  #> Derive the database name from the file name
  db=$(basename "$dump" .dump)
  #> Drop the database if it exists
  sudo -u postgres dropdb --if-exists "$db"
  #> Recreate the database from the dump with four jobs
  sudo -u postgres pg_restore --create --jobs=4 --dbname=postgres "$dump"
done
#> Count the restored files
restored=$(find "$target" -xdev -type f | wc -l)
#> Report how many files were restored
echo "Restored $restored files from $wanted into $target"
#>> Work out the latest backup's age in hours
age_hours=$(( ($(date +%s) - $(stat -Lc %Y "$backup_root/latest")) / 3600 ))
#> Fail if the latest backup is over 26 hours old
(( age_hours <= 26 )) || fail "latest backup is $age_hours hours old"
#> Schedule the backup for 02:15 every night
echo '15 2 * * * root /usr/local/sbin/nightly-backup' | sudo tee /etc/cron.d/nightly-backup >/dev/null
