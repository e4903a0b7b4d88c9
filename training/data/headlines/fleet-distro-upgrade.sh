#!/usr/bin/env bash
#> Treat unset variables as errors
set -u
#> Map each Debian release to its successor
#= Set `NEXT_RELEASE` to `[buster]=bullseye` and 2 more
declare -rA NEXT_RELEASE=([buster]=bullseye [bullseye]=bookworm [bookworm]=trixie)
#> Set the directory that keeps the upgrade's state
work=/var/lib/relup
#> Set the file that records the current phase
#= Set the phase file to `$work/phase`
phase_file=$work/phase
#> Read the chat webhook URL, if configured
#= Set `webhook` to the contents of `/etc/relup/webhook-url`
webhook=$(cat /etc/relup/webhook-url 2>/dev/null)
#>> Make apt run unattended and keep existing config files
#= Set the apt flags
apt_flags=(-y -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold)
#> Silence apt's prompts and change lists
export DEBIAN_FRONTEND=noninteractive APT_LISTCHANGES_FRONTEND=none
#> Start with no blockers
blockers=()

#> Log a message to syslog and stderr
info() { logger --stderr --tag relup --priority user.info -- "$*"; }

#> Post a message to the chat webhook, if any
tell_team() {
    #> Return if no webhook is configured
    #= Return successfully if `$webhook` is empty
    [[ $webhook ]] || return 0
    #> Send the message with the hostname as JSON
    #-
    jq -n --arg text "[$HOSTNAME] $*" '{text: $text}' | curl -sS -m 10 -H 'Content-Type: application/json' -d @- "$webhook" >/dev/null
}

#> Log an error, tell the team and exit
give_up() {
    info "ERROR: $*"
    #> Tell the team that the upgrade stopped
    #= Call `tell_team` with `Release upgrade stopped: $*`
    tell_team "Release upgrade stopped: $*"
    exit 1
}

#> Collect reasons not to upgrade and stop if any
phase_check() {
    #> List the packages on hold
    held=$(apt-mark showhold | xargs)
    #> Block the upgrade if packages are held
    #= Add `packages on hold: $held` to `blockers` if `$held` is set
    [[ -z $held ]] || blockers+=("packages on hold: $held")
    #> Block the upgrade if dpkg reports problems
    #= May add `dpkg reports half-installed packages` to `blockers`
    if [[ $(dpkg --audit) ]]; then
        blockers+=("dpkg reports half-installed packages")
    fi
    #> Check the free space on each important filesystem
    #= Set `have` for each `spec` in `/:3000`, `/var:5000` and `/boot:200`
    #-
    for spec in /:3000 /var:5000 /boot:200; do
        #> Split the entry into mount point and megabytes
        #-
        mnt=${spec%:*} need=${spec#*:}
        #> Get the available megabytes on the mount point
        #= Get `have` from `df`
        #-
        have=$(df -BM --output=avail "$mnt" | sed '1d; s/[^0-9]//g')
        #> Add a blocker if space is short
        ((have >= need)) || blockers+=("$mnt has $have MB free, needs $need")
    done
    #> Block the upgrade if a RAID array is degraded
    #= May add `a RAID array is degraded` to `blockers`
    #-
    grep -qs '\[.*_.*\]' /proc/mdstat && blockers+=("a RAID array is degraded")
    #> Get the age of the last backup in hours
    #= Compute the backup age
    #-
    backup_age=$(( ($(date +%s) - $(stat -c %Y /var/lib/backup/last-success)) / 3600 ))
    #> Require a backup from the last day
    ((backup_age <= 24)) || blockers+=("the last good backup is $backup_age hours old")
    #> Save the list of packages not from Debian
    #= List the known packages matching a pattern, then keep everything from line 2 on, saving to `foreign-packages`
    #-
    apt list '?narrow(?installed, ?not(?origin(Debian)))' 2>/dev/null | tail -n +2 > "$work/foreign-packages"
    #> List the blockers and stop if there are any
    if ((${#blockers[@]} > 0)); then
        #> Print each blocker to stderr
        #= Print `${blockers[@]}` in the format `" - %s\n"`
        printf ' - %s\n' "${blockers[@]}" >&2
        give_up "${#blockers[@]} blocker(s) found"
    fi
}

#> Record the system's state before upgrading
#= Define `phase_save` to write `selections.before`, `services.before` and more
phase_save() {
    #> Save the package selections
    #= Run `dpkg` (install, remove and inspect Debian packages), saving to `selections.before`
    dpkg --get-selections '*' > "$work/selections.before"
    #> Save the names of the running services
    #= List the running services; keep field 1 of each line, split at spaces; then sort the lines, saving to `services.before`
    systemctl list-units --type=service --state=running --no-legend --plain | cut -d' ' -f1 | sort > "$work/services.before"
    #> Save the listening TCP addresses
    #= List the listening TCP sockets; take field 4 of each line; then sort the lines, removing duplicates, saving to `ports.before`
    ss -Htln | awk '{print $4}' | sort -u > "$work/ports.before"
    #> Archive `/etc` and the package database
    #= Create the tar archive `etc-$from.tar.zst` from `etc` and `var/lib/dpkg` in `/`, compressed according to its suffix
    tar --acls --xattrs -caf "$work/etc-$from.tar.zst" -C / etc var/lib/dpkg
    #> Commit `/etc` if etckeeper has pending changes
    #= May run `etckeeper commit` with `Before upgrading from $from to $to`
    if hash etckeeper 2>/dev/null && etckeeper unclean; then
        etckeeper commit "Before upgrading from $from to $to"
    fi
    #> Find the device behind the root filesystem
    #= Get `root_dev` from `findmnt`
    root_dev=$(findmnt -no SOURCE /)
    #> Snapshot the root volume if it is on LVM
    #= May create the snapshot `root_pre_$to` of logical volume `$root_dev`
    if lvs "$root_dev" &>/dev/null; then
        #> Create an 8 GB snapshot or give up
        #= Create the snapshot `root_pre_$to` of logical volume `$root_dev`
        lvcreate --snapshot --size 8G --name "root_pre_$to" "$root_dev" || give_up "could not snapshot $root_dev"
    fi
    #> Dump all PostgreSQL databases if the service is active
    if systemctl -q is-active postgresql; then
        sudo -iu postgres pg_dumpall | pigz > "$work/postgres-all.sql.gz"
    fi
}

#> Point apt at the new release
phase_sources() {
    #> Bring the current release fully up to date
    #= Update the package lists and upgrade the installed packages
    apt-get update && apt-get "${apt_flags[@]}" full-upgrade
    #> Back up the apt configuration
    #= Copy `/etc/apt` to `$work/apt.$from`
    cp -a /etc/apt "$work/apt.$from"
    #> Replace the release name in all apt sources
    grep -rlw "$from" /etc/apt/sources.list /etc/apt/sources.list.d | xargs -r sed -i "s/\b$from\b/$to/g"
    #>> Rewrite the old-style security suite name
    #-
    #= Replace `$to/updates` with `$to-security` in `/etc/apt/sources.list`
    sed -i "s#$to/updates#$to-security#" /etc/apt/sources.list
    #> Disable the third-party source lists
    #-
    #= May move each list to `$list.relup-disabled`
    for list in /etc/apt/sources.list.d/*.list; do
        #> Leave official Debian sources alone
        #= Skip this round if a line contains `debian.org` in `$list`
        grep -q 'debian\.org' "$list" && continue
        #> Rename the list so that apt ignores it
        #= Move `$list` to `$list.relup-disabled`
        mv -- "$list" "$list.relup-disabled"
        #> Log which source was disabled
        #= Log `disabled third-party source ${list##*/}`
        info "disabled third-party source ${list##*/}"
    done
    #> Delete the backports pins
    rm -fv /etc/apt/preferences.d/*backports*
    #> Restore the old sources and stop if apt cannot update
    #-
    if ! apt-get update --error-on=any; then
        #> Restore the apt directory, deleting files added since
        rsync -a --delete "$work/apt.$from/" /etc/apt/
        give_up "the $to package lists could not be fetched"
    fi
}

#> Run the full upgrade and reboot
phase_upgrade() {
    #>> Simulate the upgrade and list the packages it removes
    #= Write `$work/removals` from `apt-get`
    #-
    apt-get -s full-upgrade | awk '/^Remv/ {print $2}' > "$work/removals"
    #> Stop if the upgrade would remove a protected package
    #= Call `give_up` and exit if `grep` succeeds
    if grep -Fxf /etc/relup/protected-packages "$work/removals"; then
        give_up "the upgrade would remove protected packages"
    fi
    #> Download all the packages first
    apt-get --download-only -y full-upgrade || give_up "download failed"
    #> Warn logged-in users about the upgrade
    wall "This host is being upgraded to Debian $to and will reboot without further notice."
    #> Pause Puppet during the upgrade
    #= Run `puppet agent` with `release upgrade to $to in progress`
    puppet agent --disable "release upgrade to $to in progress"
    #> Upgrade without installing new packages first
    #= Run `apt-get` (install, upgrade and remove Debian packages), saving to `apt.log`
    apt-get "${apt_flags[@]}" upgrade --without-new-pkgs 2>&1 | tee -a "$work/apt.log"
    #> Run the full upgrade, logging the output
    #= Upgrade the installed packages and append a copy to `apt.log`
    apt-get "${apt_flags[@]}" full-upgrade 2>&1 | tee -a "$work/apt.log"
    #>> Try to repair packages if the full upgrade failed
    #= Fix broken package dependencies and more unless `PIPESTATUS[0]` equals 0
    #-
    if ((PIPESTATUS[0] != 0)); then
        #> Finish configuring unpacked packages
        dpkg --configure -a
        #> Fix broken dependencies or give up
        #= Fix broken package dependencies
        apt-get "${apt_flags[@]}" --fix-broken install || give_up "see $work/apt.log"
    fi
    #> Find the newest installed kernel version
    #= Get `kernel` from a list of the files matching `/boot/vmlinuz-*`
    #-
    kernel=$(ls /boot/vmlinuz-* | sort -V | tail -1 | sed 's|.*/vmlinuz-||')
    #> Build its initramfs if missing
    #= May create an initramfs for kernel `$kernel`
    [[ -s /boot/initrd.img-$kernel ]] || update-initramfs -c -k "$kernel"
    #> Build the DKMS modules for the new kernel
    #= Run `dkms autoinstall`
    dkms autoinstall -k "$kernel" || info "some DKMS modules failed to build for $kernel"
    #> Arrange to resume this script after the reboot
    #= Write `/etc/cron.d/relup-resume`
    #-
    echo "@reboot root $(realpath "$0") --resume" > /etc/cron.d/relup-resume
    #> Record `verify` as the next phase
    #= Write `verify` to `$phase_file`
    echo verify > "$phase_file"
    #> Tell the team about the reboot
    #= Call `tell_team` with `Packages upgraded, rebooting into $kernel`
    tell_team "Packages upgraded, rebooting into $kernel"
    #> Reboot, ending the script
    exec systemctl reboot
}

#> Check the services and migrate PostgreSQL after the reboot
#= Define `phase_verify` to delete `/etc/cron.d/relup-resume`; may start the service `$unit` and delete the PostgreSQL cluster `main`, and more
phase_verify() {
    #> Remove the resume-at-boot job
    rm -f /etc/cron.d/relup-resume
    #> Wait for the system to finish booting
    #= Check if the system is fully running, waiting for the end
    systemctl is-system-running --wait >/dev/null
    #> Stop if the release is not the expected one
    #= Call `give_up` and exit unless the distribution's codename is `$to`
    [[ $(lsb_release -cs) == "$to" ]] || give_up "still running $(lsb_release -cs) after the reboot"
    #> Restart services that were running before but are not now
    #-
    #= For each line of `services.before`, may start the unit
    while read -r unit; do
        #> Skip units that are active
        #= Skip this round if the unit is active
        systemctl -q is-active "$unit" && continue
        #> Start the unit, logging if it fails
        #= Start unit `$unit`
        systemctl start "$unit" || info "$unit ran before the upgrade but does not start now"
    done < "$work/services.before"
    #>> Find the addresses that are no longer listening
    lost=$(ss -Htln | awk '{print $4}' | sort -u | comm -13 - "$work/ports.before" | paste -sd' ')
    #> Tell the team about any lost ports
    #= Call `tell_team` with `No longer listening on: $lost` if `$lost` is set
    [[ $lost ]] && tell_team "No longer listening on: $lost"
    #> List the PostgreSQL cluster versions in order
    readarray -t pg < <(pg_lsclusters -h 2>/dev/null | cut -d' ' -f1 | sort -n)
    #> Replace the newer cluster with an upgrade of the older
    #-
    if [[ ${#pg[@]} -eq 2 ]]; then
        #> Stop and delete the newer `main` cluster
        pg_dropcluster --stop "${pg[1]}" main
        #> Upgrade the older cluster to the new version
        #= Run `pg_upgradecluster`
        pg_upgradecluster -m upgrade -v "${pg[1]}" "${pg[0]}" main
        #> Refresh the statistics of all databases
        #= Run `vacuumdb` with `--all --analyze-in-stages`, as user `postgres`
        sudo -u postgres vacuumdb --all --analyze-in-stages
    fi
}

#> Purge leftovers and hand the host back to Puppet
phase_tidy() {
    #> Purge packages that are no longer needed
    #= Run `apt-get` (install, upgrade and remove Debian packages) with `"${apt_flags[@]}" autopurge`
    apt-get "${apt_flags[@]}" autopurge
    #>> Purge leftover config of removed packages
    dpkg -l | awk '$1 == "rc" {print $2}' | xargs --no-run-if-empty dpkg --purge
    #> List the config files that need merging
    #= Find certain files under `/etc`, saving to `config-to-merge`
    find /etc \( -name '*.dpkg-dist' -o -name '*.dpkg-new' -o -name '*.ucf-dist' \) -print > "$work/config-to-merge"
    #> Save a diff for each config file to merge
    #= Loop over the lines of `config-to-merge`, reading each into `new`
    while read -r new; do
        #> Append the differences from the live file
        #= Append the differences between `${new%.*}` and `$new` to `config.diff`, in unified format
        diff -u "${new%.*}" "$new" >> "$work/config.diff"
    done < "$work/config-to-merge"
    #> Clear the package cache
    apt-get clean
    #> Re-enable Puppet and run it once
    #= Run `puppet` with `agent --enable` and more
    puppet agent --enable && puppet agent --onetime --no-daemonize
    #> Schedule the root snapshot's deletion in a week
    echo "lvremove -y --select lv_name=root_pre_$to" | at now + 7 days
    #> Announce the new version and the files to review
    #= Call `tell_team`, which may send data to `$webhook`
    tell_team "Now on Debian $(cat /etc/debian_version); $(wc -l < "$work/config-to-merge") config files need review"
}

#> Revert to the pre-upgrade root snapshot and reboot
revert() {
    #> Find the pre-upgrade snapshot's path
    #= Pick `snap` from `lvs`
    snap=$(lvs --noheadings -o lv_path --select 'lv_name =~ ^root_pre_' | tr -d ' ' | head -1)
    #> Stop if there is no snapshot
    [[ $snap ]] || give_up "there is no snapshot to go back to"
    #> Read how full the snapshot is
    #= Get `used` from `lvs`
    #-
    used=$(lvs --noheadings -o data_percent "$snap" | cut -d. -f1 | tr -d ' ')
    #> Stop if the snapshot has overflowed
    ((used < 100)) || give_up "the snapshot $snap overflowed and cannot be used"
    #> Ask for the hostname as confirmation
    read -rp "All changes to / since the snapshot will be lost. Type the hostname to go on: " typed
    #> Exit unless the hostname matches
    #= Exit with an error unless `$typed` is the hostname
    [[ $typed == "$HOSTNAME" ]] || exit 1
    #> Merge the snapshot back, discarding later changes
    lvconvert --merge "$snap" || give_up "could not merge $snap"
    #> Tell the team about the revert
    tell_team "Reverting to the snapshot taken before the upgrade"
    exec systemctl reboot
}

#> Revert instead if `--revert` was given
#= May call `revert` to reboot the machine and more; may delete data
[[ ${1-} == --revert ]] && revert
#>> Rerun inside tmux when connected over SSH without it
if [[ -n ${SSH_CONNECTION-} && -z ${TMUX-}${STY-} ]]; then
    #> Explain the switch to tmux
    #= Print `Restarting inside tmux so that a dropped connection cannot…`
    echo "Restarting inside tmux so that a dropped connection cannot interrupt the upgrade."
    #> Replace this process with a tmux session running the script
    exec tmux new-session -A -s relup "$0" "$@"
fi
#> Create the work directory or exit
#= Create directory `$work`, or else exit
mkdir -p "$work" || exit 1
#> Resume the saved upgrade or plan a new one
#= Check if the first argument is `--resume`
if [[ ${1-} == --resume ]]; then
    #> Read the saved source and target releases
    read -r from to < "$work/plan"
else
    #> Read the current release's codename
    #= Get `from` from `/etc/os-release`
    #+ Set `from` to what follows `VERSION_CODENAME=` on the lines that start with it, from `/etc/os-release`
    from=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    #> Look up the next release
    #= Derive `to` from `$NEXT_RELEASE` and `$from`
    to=${NEXT_RELEASE[$from]-}
    #> Stop if no next release is known
    [[ $to ]] || give_up "no known upgrade path from '$from'"
    #> Save the plan
    #= Write `$from $to` to `$work/plan`
    echo "$from $to" > "$work/plan"
    #> Start from the `check` phase
    #= Write `check` to `$phase_file`
    echo check > "$phase_file"
fi
#> Read the phase to start from
#= Set `start` to the contents of the phase file
start=$(< "$phase_file")
#> Run the phases in order from the saved one
#-
#= For each `phase`, may run `phase_$phase` and more
for phase in check save sources upgrade verify tidy; do
    #>> Skip phases before the starting one
    #= Skip this round if `$phase` is not `$start` and `$running` is empty
    [[ $phase == "$start" || -n ${running-} ]] || continue
    running=1
    #> Record the current phase
    #= Write `$phase` to the phase file
    echo "$phase" > "$phase_file"
    #> Log the phase and releases
    #= Log `phase $phase ($from -> $to)`
    info "phase $phase ($from -> $to)"
    #> Run the phase's function
    "phase_$phase"
done
#> Archive the work directory under `/var/log`
mv "$work" "/var/log/relup-$from-to-$to-$(date +%Y%m%d)"
