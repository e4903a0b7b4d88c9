#!/bin/bash
#> Exit on errors and unset variables
set -o errexit -o nounset
#> Default the storage pool to `tank`
#= Set `pool` to `$NAS_POOL`, or `tank` if that is empty
pool="${NAS_POOL:-tank}"
#> Set the default replica host
#= Take the replica host from `$NAS_REPLICA` or a default
replica_host="${NAS_REPLICA:-replica@coldstore.example.com}"
#> Set the root of the client backups
#= Set `client_root` to `/${pool}/backups/clients`
client_root="/${pool}/backups/clients"
#> Make a UTC timestamp for this run
#= Get the current date and time in the format `%Y-%m-%dT%H%MZ`
stamp="$(TZ=UTC date +%Y-%m-%dT%H%MZ)"
#> Set how many snapshots to keep for each period
#= Set `keep` to `[hourly]=24` and 3 more
declare -rA keep=([hourly]=24 [daily]=14 [weekly]=8 [monthly]=12)
#> Take the period from the first argument, defaulting to `daily`
#= Take `period` from the first argument, if given
period="${1:-daily}"
#> Use a dedicated SSH key and never prompt
#= Set the SSH options
ssh_opts=(-i /root/.ssh/id_replication -o BatchMode=yes -o ConnectTimeout=20)
#> Set the health check's ping address
#= Set the ping URL to a URL on `checks.example.com`
ping_url="https://checks.example.com/ping/${CHECK_ID:-nas-rotation}"
#> Point Borg at this host's remote repository
#= Export `BORG_REPO` as `ssh://borg@vault.example.com:2222/./repos/$(hostname --short)`
export BORG_REPO="ssh://borg@vault.example.com:2222/./repos/$(hostname --short)"
#> Have Borg read its passphrase from a file
#= Export `BORG_PASSCOMMAND` as `cat /etc/nas-rotate/borg.passphrase`
export BORG_PASSCOMMAND="cat /etc/nas-rotate/borg.passphrase"
#> Point Restic at its bucket and password file
export RESTIC_REPOSITORY="s3:objects.example.com/family-photos" RESTIC_PASSWORD_FILE=/etc/nas-rotate/restic.pw
#> Locate the external disk by its UUID
#= Set `usb_dev` to `/dev/disk/by-uuid/${USB_UUID:-0000-unset}`
usb_dev="/dev/disk/by-uuid/${USB_UUID:-0000-unset}"
#> Start with no failures
failed=()

#>> Copy all output to the period's log, with timestamps
exec > >(ts '%F %T' | tee -a "/var/log/nas-rotate/${period}.log") 2>&1

#> Print an informational message
msg::info() { echo "[info] $*"; }
#>> Print a failure and remember it for the summary
#-
msg::fail() { echo "[fail] $*"; failed+=("$*"); }

#>> Release the snapshot and external disk, then report the status
#-
finish() {
  #> Save the exit status
  local status=$?
  #> Stop exiting on errors
  set +e
  #> Unmount the VM snapshot if it is mounted
  #= Unmount `/mnt/vmsnap` if it is a mount point
  mountpoint -q /mnt/vmsnap && umount /mnt/vmsnap
  #> Remove the LVM snapshot if it exists
  #= May run `lvremove` (delete logical volumes) with `--force --quiet /dev/vg0/vms-snap`
  [[ -e /dev/vg0/vms-snap ]] && lvremove --force --quiet /dev/vg0/vms-snap
  #> Unmount and lock the external disk if it is open
  #= Unmount `/mnt/offsite` and more if `/dev/mapper/offsite` exists
  [[ -e /dev/mapper/offsite ]] && umount /mnt/offsite && cryptsetup close offsite
  #> Send the exit status to the health check
  #= Request `${ping_url}/${status}` and discard the response
  curl -fsS -m 10 --retry 5 -o /dev/null "${ping_url}/${status}"
}
#> Run `finish` on exit
#= When the shell exits, call `finish` (to request `$ping_url/$status` and more; may delete the logical volume `/dev/vg0/vms-snap`)
trap finish EXIT

#>> List a dataset's snapshots for this period, oldest first
zfs::list() {
  zfs list -H -t snapshot -o name -s creation -d 1 "$1" | grep "@${period}-"
}

#> Snapshot a dataset and destroy its oldest snapshots
#= Define `zfs::rotate`, which may create the ZFS snapshot `$dataset@$period-$stamp`; may destroy the items that it is given
zfs::rotate() {
  local dataset="$1"
  #> Get the bytes written since the last snapshot
  written="$(zfs get -Hp -o value written "${dataset}")"
  #> Skip hourly snapshots of unchanged datasets
  #-
  if [[ "${period}" == hourly && "${written}" -eq 0 ]]; then
    #> Say that the dataset is unchanged
    #= Print `${dataset} has not changed since its last snapshot…`
    msg::info "${dataset} has not changed since its last snapshot, skipping"
    return
  fi
  #> Take a snapshot named after the period and time
  zfs snapshot "${dataset}@${period}-${stamp}"
  #>> Destroy all but the newest snapshots for this period
  zfs::list "${dataset}" | head -n "-${keep[$period]}" | xargs -r -n1 zfs destroy -v
}

#> Replicate a dataset to the replica host
zfs::replicate() {
  #> Map the dataset to its name under `cold`
  #= Set `dataset` and `target`
  #-
  local dataset="$1" target="cold/${1#*/}"
  #> Find the newest local snapshot
  #= Pick `newest` from `zfs::list`
  newest="$(zfs::list "${dataset}" | tail -n1)"
  #> Find the name of the replica's newest snapshot
  #= Extract `base` from `ssh`
  #-
  base="$(ssh "${ssh_opts[@]}" "${replica_host}" zfs list -H -t snapshot -o name -s creation "${target}" | tail -n1 | cut -d@ -f2)"
  #>> Send the snapshots, incrementally if there is a base
  zfs send -w ${base:+-I "@$base"} "${newest}" | mbuffer -q -m 512M | ssh "${ssh_opts[@]}" "${replica_host}" zfs receive -Fu "${target}"
  #> Bookmark the snapshot that was sent
  #= Run `zfs bookmark`
  zfs bookmark "${newest}" "${newest/@/#}"
}

#>> Back up a client as a hard-linked snapshot tree
client::pull() {
  #> Take the client's name and its backup directory
  #= Set `client`, `dir` and `rc`
  local client="$1" dir="${client_root}/$1" rc=0
  #> Skip clients that do not answer a ping
  #= Return successfully if `ping` fails
  #-
  if ! ping -c1 -W3 "${client}" > /dev/null 2>&1; then
    #> Say that the client seems to be off
    #= Print `${client} is asleep or switched off…`
    msg::info "${client} is asleep or switched off, will try again next time"
    return 0
  fi
  #> Create the directory for the incomplete backup
  #= Create directory `${dir}/incomplete`
  mkdir -p "${dir}/incomplete"
  #>> Mirror the client's home, hard-linking unchanged files
  rsync -aHAX --numeric-ids --delete --exclude-from=/etc/nas-rotate/excludes --link-dest="${dir}/current" "root@${client}:/home/" "${dir}/incomplete/" || rc=$?
  #>> Treat any `rsync` status but 0 and 24 as failure
  #-
  #= Return if `rc` does not equal 0 and `rc` does not equal 24
  if (( rc != 0 && rc != 24 )); then
    #> Record the failed transfer
    #= Call `msg::fail` with `rsync from ${client} ended with status ${rc}`
    msg::fail "rsync from ${client} ended with status ${rc}"
    return 0
  fi
  #> Delete the oldest generation
  #= Delete `${dir}/gen.7`
  rm -rf "${dir}/gen.7"
  #>> Shift each generation up by one
  #= In a loop, may move `${dir}/gen.${i}` to `${dir}/gen.$((i + 1))`
  for (( i = 6; i >= 0; i-- )); do
    #> Rename the generation to the next number if it exists
    #= Move `gen.${i}` to `${dir}/gen.$((i + 1))` if `gen.${i}` exists
    if [[ -d "${dir}/gen.${i}" ]]; then mv "${dir}/gen.${i}" "${dir}/gen.$((i + 1))"; fi
  done
  #> Promote the finished backup to generation 0
  #= Rename `${dir}/incomplete` to `${dir}/gen.0` itself, never into it
  mv -T "${dir}/incomplete" "${dir}/gen.0"
  #> Point `current` at the new generation
  ln -sfT gen.0 "${dir}/current"
  #> Report the size of the client's backup
  #= Print a message
  msg::info "${client} now takes up $(du -sh "${dir}/gen.0" | cut -f1) on disk"
}

#> Save the system's layout and package list
system::describe() {
  local out="/${pool}/backups/bare-metal"
  #> Save the package selections
  #= Write the package selections to `packages.txt`
  dpkg --get-selections > "${out}/packages.txt"
  #> Save the first disk's partition table
  #= Write the partition table of `/dev/sda` as an `sfdisk` script to `sda.sfdisk`
  sfdisk --dump /dev/sda > "${out}/sda.sfdisk"
  #> Copy the first sector of the disk
  #= Copy 512 bytes of `/dev/sda` to `sda.mbr`
  dd if=/dev/sda of="${out}/sda.mbr" bs=512 count=1 status=none
  #> Back up the LVM metadata
  #= Run `vgcfgbackup`
  vgcfgbackup --file "${out}/lvm-%s.conf" > /dev/null
  #> Save the permissions of the shares
  #= Compress the input with gzip, saving to `shares.acl.gz`, with input from `getfacl`
  getfacl -R --absolute-names "/${pool}/shares" | gzip > "${out}/shares.acl.gz"
  #> Archive and encrypt `/etc` and `/root`
  tar -C / -cf - etc root | zstd -q -19 | age -R /etc/nas-rotate/recipients.txt -o "${out}/config-${stamp}.tar.zst.age"
  #>> Delete all but the ten newest config archives
  #-
  #= Delete items picked from `ls`
  ls -1t "${out}"/config-*.age | tail -n +11 | xargs -r rm --
  #> Back up the media library's database
  #= Run `.backup '${out}/library.db'` on the SQLite database `library.db`
  sqlite3 /var/lib/mediaserver/library.db ".backup '${out}/library.db'"
}

#> Archive the virtual machines from an LVM snapshot
vms::archive() {
  #> List the running virtual machines
  #= Get `running` from `virsh list`
  running="$(virsh list --name --state-running)"
  #> Freeze the filesystems of each running machine
  #= Run `virsh domfsfreeze` for each `vm`
  for vm in ${running}; do virsh domfsfreeze "${vm}"; done
  #> Take a 20 GB snapshot of the VM volume
  #= Create the snapshot `vms-snap` of logical volume `/dev/vg0/vms`
  lvcreate --snapshot --size 20G --name vms-snap /dev/vg0/vms || msg::fail "no LVM snapshot"
  #> Thaw the machines' filesystems
  #= Run `virsh domfsthaw` for each `vm`
  for vm in ${running}; do virsh domfsthaw "${vm}"; done
  #> Mount the snapshot read-only
  #= Mount `/dev/vg0/vms-snap` on `/mnt/vmsnap`, with options `ro,nouuid`
  mount -o ro,nouuid /dev/vg0/vms-snap /mnt/vmsnap
  #> Create a Borg archive of the snapshot
  nice -n 19 borg create --stats --compression zstd,6 --exclude '*.iso' "::vms-${stamp}" /mnt/vmsnap
  #> Prune old VM archives by the retention policy
  borg prune --glob-archives 'vms-*' --keep-weekly "${keep[weekly]}" --keep-monthly "${keep[monthly]}"
  #> Free unused space in the Borg repository
  #= Run `borg compact` (free the space of deleted archives)
  borg compact
}

#> Back up the photos and documents off-site
cloud::upload() {
  #> Initialize the Restic repository if it cannot be read
  restic cat config > /dev/null 2>&1 || restic init
  #> Back up the photo share with limited bandwidth
  restic backup --tag "${period}" --limit-upload 4096 --exclude-caches "/${pool}/shares/photos"
  #> Delete Restic snapshots beyond the retention limits
  restic forget --prune --keep-daily 14 --keep-monthly 24 --keep-yearly 10
  #> Verify 2% of the stored data
  #= Run `restic check`
  restic check --read-data-subset=2% || msg::fail "restic found damage in ${RESTIC_REPOSITORY}"
  #> Sync the documents off-site, setting replaced files aside
  #= Run `rclone sync` with `/${pool}/shares/documents`
  rclone sync "/${pool}/shares/documents" crypt:documents --backup-dir "crypt:replaced/${stamp}" --fast-list
  #> Delete replaced files older than 90 days
  rclone delete crypt:replaced --min-age 90d --rmdirs
}

#>> Test the backup by restoring a canary file
cloud::drill() {
  #> Create a directory for the restore drill
  #= Create a temporary directory
  drill="$(mktemp -d "/${pool}/scratch/drill.XXXXXX")"
  #> Restore the canary from the latest snapshot
  restic restore latest --target "${drill}" --include "/${pool}/shares/photos/CANARY"
  #> Record a failure if the restored canary differs
  #= Call `msg::fail` with `restore drill failed` if `cmp` fails
  cmp -s "${drill}/${pool}/shares/photos/CANARY" "/${pool}/shares/photos/CANARY" || msg::fail "restore drill failed"
  #> Delete the drill directory
  #= Delete `${drill:?}`
  rm -rf "${drill:?}"
}

#> Mirror the shares to the encrypted external disk
usb::mirror() {
  #> Return if the external disk is not plugged in
  #= Return unless `${usb_dev}` is a block device
  [[ -b "${usb_dev}" ]] || { msg::info "the external disk is not plugged in"; return 0; }
  #> Unlock the external disk with its key file
  #= Unlock the encrypted device `${usb_dev}` as `offsite`
  cryptsetup open --key-file /etc/nas-rotate/offsite.key "${usb_dev}" offsite
  #> Check and repair the disk's filesystem
  #= Check the file system on `/dev/mapper/offsite`, making safe repairs automatically
  e2fsck -p /dev/mapper/offsite
  #> Mount the external disk
  #= Mount `/dev/mapper/offsite` on `/mnt/offsite`, with options `noatime`
  mount -o noatime /dev/mapper/offsite /mnt/offsite
  #> Get the disk's free space in gigabytes
  #-
  free_gb="$(df --output=avail -BG /mnt/offsite | tail -1 | tr -dc '0-9')"
  #> Record a failure if under 50 GB is free
  #= May call `msg::fail` with `only ${free_gb} GB left…`
  (( free_gb >= 50 )) || msg::fail "only ${free_gb} GB left on the external disk"
  #> Mirror the shares, deleting files gone from the source
  rsync -a --delete-after --info=stats1 "/${pool}/shares/" /mnt/offsite/shares/
  #> Write a checksum manifest of the copied files
  (cd /mnt/offsite && find shares -type f -print0 | sort -z | xargs -0 b2sum > MANIFEST.b2)
  #> Create recovery data for the manifest
  #= Run `par2 create`
  par2 create -qq -r10 /mnt/offsite/MANIFEST.b2
}

#> Reject an unknown period
#= Exit with an error if `${keep[$period]+set}` is empty
if [[ -z "${keep[$period]+set}" ]]; then
  #> List the valid periods in an error
  #= Print `unknown period "${period}", expected one of: ${!keep[*]}`
  #-
  printf 'unknown period "%s", expected one of: %s\n' "${period}" "${!keep[*]}"
  exit 2
fi
#> Stop if the pool is not healthy
#-
if [[ "$(zpool list -H -o health "${pool}")" != ONLINE ]]; then
  #> Mail the pool's status to root
  zpool status -v "${pool}" | mail -s "NAS: pool ${pool} needs attention, backups were skipped" root
  exit 1
fi
#> Tell the health check that the run has started
#= Request `${ping_url}/start`
curl -fsS -m 10 -o /dev/null "${ping_url}/start" || true
#>> List the datasets marked for automatic snapshots
readarray -t datasets < <(zfs get -rH -t filesystem -o name,value com.example:autosnap "${pool}" | awk '$2 == "true" { print $1 }')
#> Announce how many datasets will be rotated
#= Print `rotating ${period} snapshots of ${#datasets[@]} datasets in ${pool}`
msg::info "rotating ${period} snapshots of ${#datasets[@]} datasets in ${pool}"
#> Rotate the snapshots of each dataset
for ds in "${datasets[@]}"; do
  #> Rotate the dataset's snapshots, recording any failure
  #= Call `zfs::rotate`, which may create the ZFS snapshot `${ds}@$period-$stamp` and destroy the items that it is given
  zfs::rotate "${ds}" || msg::fail "could not rotate the snapshots of ${ds}"
done

#> Run the extra jobs for this period
#= Choose a branch by the value of `$period`; may delete data
case "${period}" in
  daily)
    #> Back up each client listed in the config
    #= Call `client::pull` with each client, which may download `root@${client}:/home/`, delete `$dir/incomplete/` and `$dir/gen.7`, and write `$dir/incomplete/`, `$dir/gen.$((i + 1))` and more
    for client in $(grep -v '^#' /etc/nas-rotate/clients); do client::pull "${client}"; done
    #> Replicate every dataset
    #= For each `ds`, call `zfs::replicate` to send data with `zfs`; may delete data
    for ds in "${datasets[@]}"; do zfs::replicate "${ds}"; done
    #> Upload the off-site backups
    cloud::upload
    ;;
  weekly)
    #> Save the system layout, then archive the virtual machines
    #= Call `system::describe` (to write `$out/packages.txt`, `$out/sda.sfdisk` and more; may delete the items that it is given); on success, call `vms::archive` to create the logical volume `vms-snap`, delete old backups and more
    system::describe && vms::archive
    #> Delete recycle bin files not accessed for 30 days
    find "/${pool}"/shares/*/.recycle -type f -atime +30 -exec rm -f -- {} +
    ;;
  monthly)
    #> Run the restore drill
    #= Call `cloud::drill` to check if `…/photos/CANARY` and `/${pool}/shares/photos/CANARY` are identical
    cloud::drill
    #> Update the external disk's mirror
    usb::mirror
    #> Start a scrub unless one is in progress
    zpool status "${pool}" | grep -q 'scrub in progress' || zpool scrub "${pool}"
    #> Start a long self-test on each disk
    #= Run `smartctl` (read a disk's SMART data and run its self-tests) for each `d`
    for d in /dev/sd[a-z]; do smartctl --quietmode=errorsonly --test=long "${d}"; done
    ;;
esac

#> Mail any failures and exit with an error
if (( ${#failed[@]} )); then
  #> Mail the list of failures to root
  printf ' - %s\n' "${failed[@]}" | mail -s "NAS: ${#failed[@]} problem(s) in the ${period} run" root
  exit 1
fi
#> Record the time of the last successful run
#= Write the current time in seconds since 1970 to `last-${period}`
date +%s > "/var/lib/nas-rotate/last-${period}"
#> Report the elapsed time in minutes and seconds
#= Print `${period} run finished in $((SECONDS / 60))m $((SECONDS % 60))s`
msg::info "${period} run finished in $((SECONDS / 60))m $((SECONDS % 60))s"
