#!/usr/bin/env bash
#> Exit on errors, unset variables and failed pipes
set -euo pipefail
#> Find the directory that holds this script
#+ Set `script_dir` to the absolute path of the script's directory
script_dir="$(cd "$(dirname "${BASH_SOURCE[0]}")" >/dev/null 2>&1 && pwd)"
#> Default the config file to `backup.conf` under `/etc`
#= Take `config_file` from `$BACKUP_CONFIG` or a default
config_file="${BACKUP_CONFIG:-/etc/nightly-backup/backup.conf}"
#> Load the config file if it is readable
#= Load `$config_file` if it is readable
[[ -r "$config_file" ]] && source "$config_file"
#> Name this run after the host and UTC time
#= Set `run_id` to `$(hostname -s)-$(date -u +%Y%m%dT%H%M%SZ)`
run_id="$(hostname -s)-$(date -u +%Y%m%dT%H%M%SZ)"
#> List the directories to back up
#= Set the sources to `/etc` and 6 more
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
#= Define `fail` to send an email to `${ADMIN_EMAIL:-root}`, then exit with an error
fail() {
  #> Mail the failure to the administrator
  echo "$1" | mail -s "Backup $run_id failed" "${ADMIN_EMAIL:-root}" || true
  exit 1
}
#>> Open the lock file on descriptor 9
#= Open `/run/lock/nightly-backup.lock` for writing as file descriptor 9
#-
exec 9>/run/lock/nightly-backup.lock
#> Stop if another backup holds the lock
#= Call `fail` and exit if `flock -n 9` fails
flock -n 9 || fail "another backup is still running, giving up"
#> Mount the backup volume unless it is already mounted
#= Check if `$backup_root` is not a mount point
if ! mountpoint -q "$backup_root"; then
  #> Mount the disk labelled `BACKUP` at the backup root
  #= Mount the backup root
  mount -o noatime,nodev,nosuid LABEL=BACKUP "$backup_root"
  #> Unmount the backup volume on exit
  #= When the shell exits, unmount `$backup_root`
  trap 'umount "$backup_root"' EXIT
fi
#> Get the free kilobytes on the backup volume
#= Extract `free_kb` from `df`
#-
free_kb=$(df -Pk "$backup_root" | awk 'NR == 2 { print $4 }')
#> Total the size of all the sources
#= Extract `needed_kb` from `du`
#-
needed_kb=$(du -skxc "${sources[@]}" 2>/dev/null | tail -n 1 | cut -f1)
#>> Require 10% more free space than the sources take
#= Call `fail` and exit if `free_kb` is at most `needed_kb * 11 / 10`
(( free_kb > needed_kb * 11 / 10 )) || fail "not enough space on $backup_root"
#> Find the most recent snapshot directory
#= Pick `previous` from the directories directly in `$backup_root/snapshots`
previous=$(find "$backup_root/snapshots" -mindepth 1 -maxdepth 1 -type d | sort | tail -n 1)
#> Set the base rsync options
#= Set the rsync options
rsync_opts=(-aHAX --numeric-ids --relative --one-file-system --stats)
#>> Hard-link unchanged files to the previous snapshot, if any
#= Add `--link-dest=$previous` to the rsync options if `$previous` is set
if [[ -n "$previous" ]]; then
  rsync_opts+=(--link-dest="$previous")
fi
#> Apply the exclude list when it is not empty
#= May add `--exclude-from=$script_dir/excludes.txt` to `rsync_opts`
[[ -s "$script_dir/excludes.txt" ]] && rsync_opts+=(--exclude-from="$script_dir/excludes.txt")
#> Create the staging directories for this run
#= Create the directory `$backup_root/incoming/$run_id/{files,db,meta}`
mkdir -p "$backup_root/incoming/$run_id"/{files,db,meta}
#> Copy each source into staging at low priority
for src in "${sources[@]}"; do
  #> Skip sources that do not exist
  #= Skip this round if `$src` is missing
  [[ -d "$src" ]] || { log "skipping missing source $src"; continue; }
  #> Sync the source with idle I/O priority
  ionice -c3 nice -n 19 rsync "${rsync_opts[@]}" "$src" "$stage/files/" || rc=$?
  #>> Treat any rsync status but 0 and 24 as fatal
  #= Call `fail` and exit, depending on `$rc`
  if (( ${rc:-0} != 0 && ${rc:-0} != 24 )); then
    fail "rsync of $src exited with $rc"
  fi
done
#> Save the package selections
#= Write the package selections to `packages.list`
dpkg --get-selections > "$stage/meta/packages.list"
#> Save the partition table of the system disk
#= Write the partition table of `$system_disk` as an `sfdisk` script to `partitions.sfdisk`
sfdisk --dump "$system_disk" > "$stage/meta/partitions.sfdisk" 2>/dev/null || true
#> List the PostgreSQL databases, leaving out templates
databases=$(sudo -u postgres psql -Atc 'SELECT datname FROM pg_database WHERE NOT datistemplate')
#> Dump the PostgreSQL roles and tablespaces
#= Take an SQL dump of the PostgreSQL roles and tablespaces, then compress the input with gzip, at the highest level, saving to `globals.sql.gz`
sudo -u postgres pg_dumpall --globals-only | gzip -9 > "$stage/db/globals.sql.gz"
#> Dump and verify every database
#= Loop over the words in `$databases`, with each in `db`
for db in $databases; do
  #> Dump the database in custom format
  #= Print a dump of PostgreSQL database `$db` in custom format, with compression `6`, saving to `$db.dump` as the calling user
  sudo -u postgres pg_dump --format=custom --compress=6 "$db" > "$stage/db/$db.dump"
  #> Fail if the dump cannot be read back
  #= List the contents of `$db.dump`, discarding the output
  pg_restore --list "$stage/db/$db.dump" >/dev/null || fail "dump of $db is corrupt"
done
#> Dump all MySQL databases if MariaDB is running
if systemctl is-active --quiet mariadb; then
  #> Write a compressed, consistent dump of every database
  #= Compress the input with zstd, saving to `mysql.sql.zst`, with input from `mysqldump`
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
#= Symlink `$backup_root/latest` to `snapshots/$run_id`
ln -sfn "snapshots/$run_id" "$backup_root/latest"
#> Format the elapsed time as minutes and seconds
elapsed=$(printf '%dm%02ds' $((SECONDS / 60)) $((SECONDS % 60)))
#> Log that the snapshot is finished
#= Print `snapshot $run_id finished in $elapsed`
log "snapshot $run_id finished in $elapsed"

#> Keep 14 daily snapshots by default
#= Set `keep_daily` to `$KEEP_DAILY`, or `14` if that is empty
keep_daily=${KEEP_DAILY:-14}
#> Reject a retention count that is not a positive number
#= Call `fail` and exit, depending on `$keep_daily`
[[ $keep_daily =~ ^[1-9][0-9]*$ ]] || fail "KEEP_DAILY must be a positive integer"
#> Collect the snapshot names, newest first
mapfile -t snapshots < <(ls -1 "$backup_root/snapshots" | sort -r)
#> Define a check for snapshots from a month's first day
is_monthly() {
  #> Take the part after the last dash
  #+ Set `stamp` to what follows the last `-` in the first argument
  #= Set `stamp` to what follows the last `-` in the first argument
  local stamp=${1##*-}
  #>> Test whether the day digits are `01`
  #-
  [[ ${stamp:6:2} == 01 ]]
}
#>> Delete snapshots past the daily limit, except monthly ones
#= For each `snap`, may delete `${backup_root:?}/snapshots/$snap`
for snap in "${snapshots[@]:keep_daily}"; do
  #> Skip monthly snapshots
  #= Skip this round if `is_monthly "$snap"` succeeds
  is_monthly "$snap" && continue
  #> Delete the snapshot, or only say so on dry runs
  #= Delete `${backup_root:?}/snapshots/$snap` unless `${DRY_RUN:-0}` is `1`
  if [[ ${DRY_RUN:-0} == 1 ]]; then
    echo "would remove $snap"
  else
    #> Delete the snapshot without crossing filesystems
    #= Delete `${backup_root:?}/snapshots/$snap`
    rm -rf --one-file-system "${backup_root:?}/snapshots/$snap"
  fi
done
#> Delete staging directories more than two days old
find "$backup_root/incoming" -mindepth 1 -maxdepth 1 -type d -mtime +2 -exec rm -rf {} +
#> Show the five largest snapshots
#-
du -sh "$backup_root"/snapshots/* | sort -rh | head -n 5

#> Point restic at the off-site SFTP repository
#= Export `RESTIC_REPOSITORY` as `sftp:backup@vault.example.com:/repos/$(hostname -s)`
export RESTIC_REPOSITORY="sftp:backup@vault.example.com:/repos/$(hostname -s)"
#> Tell restic where its password file is
#= Export `RESTIC_PASSWORD_FILE` as `/etc/nightly-backup/restic.pass`
export RESTIC_PASSWORD_FILE=/etc/nightly-backup/restic.pass
#> Require restic to be installed
#= Call `fail` and exit if the command `restic` is not available
command -v restic >/dev/null 2>&1 || fail "restic is not installed"
#> Read the password file's permission bits
#= Get the octal permissions of the restic password file
#+ Set `mode` to the octal permissions of `$RESTIC_PASSWORD_FILE`
mode=$(stat -c '%a' "$RESTIC_PASSWORD_FILE")
#> Stop unless the password file is owner-only
#= Exit with an error unless `$mode` is `600` or `400`
#-
if [[ $mode != 600 && $mode != 400 ]]; then
  echo "$RESTIC_PASSWORD_FILE has unsafe permissions ($mode)" >&2
  exit 77
fi
#>> Initialise the repository if its config cannot be read
restic cat config >/dev/null 2>&1 || restic init
#> Remove stale repository locks
#= Run `restic unlock`
restic unlock --quiet
#> Get the current hour without a leading zero
#= Get `hour` from `date`
hour=$(date +%-H)
#> Throttle uploads between 8:00 and 18:00
#= Choose the limit
if (( hour >= 8 && hour < 18 )); then
  limit=(--limit-upload 2048)
else
  limit=()
fi
#> Back up the latest snapshot with restic
restic backup "${limit[@]}" --tag nightly --exclude-caches --json "$backup_root/latest/" > "$report"
#> Read the number of bytes added from the summary
#= Extract `added` from the report
#-
added=$(jq -r 'select(.message_type == "summary") | .data_added' "$report")
#> Delete restic snapshots outside the retention policy
restic forget --tag nightly --keep-daily 7 --keep-weekly 5 --keep-monthly 12 --prune
#>> Verify 5% of the repository data on Sundays
#= Run `restic check` if the output of `date +%u` equals 7
[[ $(date +%u) -eq 7 ]] && restic check --read-data-subset=5%
#> Report success to the health check service
#= Request `https://checks.example.com/ping/$check_id`
curl -fsS -m 10 --retry 3 -o /dev/null "https://checks.example.com/ping/$check_id"
#> Define a function that archives and encrypts a directory
seal() {
  #> Build the archive path from the directory's name
  #= Set `out` to `$outbox/$(basename "$1")-$(date +%F).tar.zst.gpg`
  local out="$outbox/$(basename "$1")-$(date +%F).tar.zst.gpg"
  #> Archive, compress and encrypt the directory
  tar -C "$1" -cf - . | zstd -19 -q | gpg --batch --yes --encrypt --recipient "$gpg_key" --output "$out"
  #> Split the archive into numbered 4 GB parts
  split --bytes=4G --numeric-suffixes "$out" "$out.part"
}
#> Make an encrypted archive of the latest database dumps
#= Call `seal` with `$backup_root/latest/db`
seal "$backup_root/latest/db"
#> Upload the archive parts to Glacier Deep Archive
#= Copy everything under `$outbox` to `s3://$bucket/$(hostname -s)/`, excluding `'*'`, including `'*.part*'`
aws s3 cp "$outbox" "s3://$bucket/$(hostname -s)/" --recursive --exclude '*' --include '*.part*' --storage-class DEEP_ARCHIVE
#> Delete the local archives and their parts
rm -f -- "$outbox"/*.gpg "$outbox"/*.gpg.part*
#> Try the mirror sync up to five times
#= In a loop, wait for `$((attempt * attempt * 10))` seconds; may delete data
for attempt in 1 2 3 4 5; do
  #> Mirror the outbox, deleting extra remote files
  rclone sync "$outbox" "mirror:backups/$HOSTNAME" --transfers 4 --checksum && break
  #>> Back off by the square of the attempt number
  sleep $((attempt * attempt * 10))
done

#> Name the LVM snapshot after the volume
#= Set `snap_lv` to `${volume}_backup`
snap_lv="${volume}_backup"
#> Remove a leftover LVM snapshot
#= Unmount `/mnt/$snap_lv` and delete logical volume `/dev/$vg/$snap_lv` if `lvs` succeeds
#-
if lvs --noheadings "$vg/$snap_lv" &>/dev/null; then
  #> Unmount the snapshot, ignoring failure
  #= Unmount `/mnt/$snap_lv`
  umount "/mnt/$snap_lv" 2>/dev/null || true
  #> Delete the snapshot volume
  lvremove --force "/dev/$vg/$snap_lv"
fi
#> Create a 5 GB snapshot of the volume
#= Create the snapshot `$snap_lv` of logical volume `/dev/$vg/$volume`
lvcreate --snapshot --size 5G --name "$snap_lv" "/dev/$vg/$volume"
#> Mount the snapshot read-only
#= Mount `/dev/$vg/$snap_lv` on `/mnt/$snap_lv`, with options `ro,nouuid`
mount -o ro,nouuid "/dev/$vg/$snap_lv" "/mnt/$snap_lv"
#> Make an incremental tarball of the mounted snapshot
tar --listed-incremental="$state_dir/$volume.snar" -czpf "$backup_root/$volume-$(date +%F).tgz" -C "/mnt/$snap_lv" .
#>> Read how full the snapshot is, as a whole percentage
#= Extract `snap_used` from `lvs`
#-
snap_used=$(lvs --noheadings -o data_percent "$vg/$snap_lv" | tr -d ' ' | cut -d. -f1)
#> Warn when the snapshot is over 80% full
#= Print a warning if `$snap_used` is greater than 80
[ "$snap_used" -gt 80 ] && log "warning: snapshot $snap_lv reached ${snap_used}%"
#> Snapshot the dataset and its children
zfs snapshot -r "$dataset@nightly-$(date +%Y%m%d)"
#>> Send the incremental stream, force-overwriting the remote dataset
zfs send -R -i "@$last_sent" "$dataset@$today" | ssh -o BatchMode=yes "$replica" zfs receive -Fdu tank/replica
#> Destroy all but the newest 30 nightly snapshots
zfs list -H -t snapshot -o name -S creation "$dataset" | grep '@nightly-' | tail -n +31 | xargs -r -n1 zfs destroy
#> Create a Borg archive of the mail store
#= Back up `/var/vmail` to the Borg archive `$borg_repo::mail-{now:%Y-%m-%d}`
borg create --stats --compression zstd,6 "$borg_repo::mail-{now:%Y-%m-%d}" /var/vmail
#> Report the outcome according to Borg's exit status
#= Choose what to do by the last exit status
#-
case $? in
  0) log "borg finished cleanly" ;;
  1) log "borg finished with warnings" ;;
  *) fail "borg failed" ;;
esac

#> Require the snapshot name as the first argument
#+ Set `wanted` to the first argument, exiting with an error if that is unset or empty
wanted=${1:?usage: restore SNAPSHOT [TARGET]}
#> Restore to the given target or a new temporary directory
target=${2:-$(mktemp -d /var/tmp/restore.XXXXXX)}
#> Resolve the snapshot's real path
#= Get the snapshot path
snapshot_path=$(readlink -f "$backup_root/snapshots/$wanted")
#> List the available snapshots and stop if it is missing
#= Check if `$snapshot_path` is missing
#-
if [[ ! -d $snapshot_path ]]; then
  echo "No snapshot called $wanted. Available:" >&2
  #> Print the snapshot names indented on stderr
  #= Pass the listing of `$backup_root/snapshots` through `sed`
  #+ List `$backup_root/snapshots`, then add 2 spaces to the start of each line
  ls -1 "$backup_root/snapshots" | sed 's/^/  /' >&2
  exit 2
fi
#> Ask before restoring into a non-empty target
#= Check if the target directory has entries
#-
if [[ -n $(ls -A "$target" 2>/dev/null) ]]; then
  #> Ask whether to overwrite the target
  #= Ask for confirmation and read a line into `answer`
  read -r -p "$target is not empty. Overwrite? [y/N] " answer
  #> Quit unless the answer starts with y
  #= Exit unless `$answer` in lower case starts with `y`
  #+ Exit successfully unless `$answer` in lower case starts with `y`
  [[ ${answer,,} == y* ]] || exit 0
fi
#> Verify the dumps against their checksums
(cd "$snapshot_path/db" && sha256sum --quiet --check ../meta/SHA256SUMS) || fail "checksum mismatch"
#> Stop the web server and the wiki
#= Stop units `nginx.service` and `wiki.service`
sudo systemctl stop nginx.service wiki.service
#> Restore the files, deleting extras in the target
sudo rsync -aHAX --delete --info=progress2 "$snapshot_path/files/" "$target/"
#> Drop and restore each dumped database
#-
#= Create and restore the database saved in each dump, connecting through `postgres`; may delete data
for dump in "$snapshot_path"/db/*.dump; do
  #> Derive the database name from the file name
  #= Get the base name of `$dump` without the `.dump` suffix
  db=$(basename "$dump" .dump)
  #> Drop the database if it exists
  #= Delete the PostgreSQL database `$db`, if it exists
  sudo -u postgres dropdb --if-exists "$db"
  #> Recreate the database from the dump with four jobs
  sudo -u postgres pg_restore --create --jobs=4 --dbname=postgres "$dump"
done
#> Count the restored files
#= Count the lines from `find` into `restored`
restored=$(find "$target" -xdev -type f | wc -l)
#> Report how many files were restored
#= Print `Restored $restored files from $wanted into $target`
echo "Restored $restored files from $wanted into $target"
#>> Work out the latest backup's age in hours
#= Compute `age_hours`
#-
age_hours=$(( ($(date +%s) - $(stat -Lc %Y "$backup_root/latest")) / 3600 ))
#> Fail if the latest backup is over 26 hours old
(( age_hours <= 26 )) || fail "latest backup is $age_hours hours old"
#> Schedule the backup for 02:15 every night
#= Write the line `'15 2 * * * root /usr/local/sbin/nightly-backup'` to `/etc/cron.d/nightly-backup` as root
echo '15 2 * * * root /usr/local/sbin/nightly-backup' | sudo tee /etc/cron.d/nightly-backup >/dev/null
