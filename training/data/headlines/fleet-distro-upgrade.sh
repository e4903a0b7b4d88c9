#!/usr/bin/env bash
#> Treat unset variables as errors
set -u
#> Map each Debian release to its successor
declare -rA NEXT_RELEASE=([buster]=bullseye [bullseye]=bookworm [bookworm]=trixie)
#> Set the directory that keeps the upgrade's state
work=/var/lib/relup
#> Set the file that records the current phase
phase_file=$work/phase
#> Read the chat webhook URL, if configured
webhook=$(cat /etc/relup/webhook-url 2>/dev/null)
#>> Make apt run unattended and keep existing config files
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
    [[ $webhook ]] || return 0
    #> Send the message with the hostname as JSON
    jq -n --arg text "[$HOSTNAME] $*" '{text: $text}' | curl -sS -m 10 -H 'Content-Type: application/json' -d @- "$webhook" >/dev/null
}

#> Log an error, tell the team and exit
give_up() {
    info "ERROR: $*"
    #> Tell the team that the upgrade stopped
    tell_team "Release upgrade stopped: $*"
    exit 1
}

#> Collect reasons not to upgrade and stop if any
phase_check() {
    #> List the packages on hold
    held=$(apt-mark showhold | xargs)
    #> Block the upgrade if packages are held
    [[ -z $held ]] || blockers+=("packages on hold: $held")
    #> Block the upgrade if dpkg reports problems
    if [[ $(dpkg --audit) ]]; then
        blockers+=("dpkg reports half-installed packages")
    fi
    #> Check the free space on each important filesystem
    for spec in /:3000 /var:5000 /boot:200; do
        #> Split the entry into mount point and megabytes
        mnt=${spec%:*} need=${spec#*:}
        #> Get the available megabytes on the mount point
        have=$(df -BM --output=avail "$mnt" | sed '1d; s/[^0-9]//g')
        #> Add a blocker if space is short
        ((have >= need)) || blockers+=("$mnt has $have MB free, needs $need")
    done
    #> Block the upgrade if a RAID array is degraded
    grep -qs '\[.*_.*\]' /proc/mdstat && blockers+=("a RAID array is degraded")
    #> Get the age of the last backup in hours
    backup_age=$(( ($(date +%s) - $(stat -c %Y /var/lib/backup/last-success)) / 3600 ))
    #> Require a backup from the last day
    ((backup_age <= 24)) || blockers+=("the last good backup is $backup_age hours old")
    #> Save the list of packages not from Debian
    apt list '?narrow(?installed, ?not(?origin(Debian)))' 2>/dev/null | tail -n +2 > "$work/foreign-packages"
    #> List the blockers and stop if there are any
    if ((${#blockers[@]} > 0)); then
        #> Print each blocker to stderr
        printf ' - %s\n' "${blockers[@]}" >&2
        give_up "${#blockers[@]} blocker(s) found"
    fi
}

#> Record the system's state before upgrading
phase_save() {
    #> Save the package selections
    dpkg --get-selections '*' > "$work/selections.before"
    #> Save the names of the running services
    systemctl list-units --type=service --state=running --no-legend --plain | cut -d' ' -f1 | sort > "$work/services.before"
    #> Save the listening TCP addresses
    ss -Htln | awk '{print $4}' | sort -u > "$work/ports.before"
    #> Archive `/etc` and the package database
    tar --acls --xattrs -caf "$work/etc-$from.tar.zst" -C / etc var/lib/dpkg
    #> Commit `/etc` if etckeeper has pending changes
    if hash etckeeper 2>/dev/null && etckeeper unclean; then
        etckeeper commit "Before upgrading from $from to $to"
    fi
    #> Find the device behind the root filesystem
    root_dev=$(findmnt -no SOURCE /)
    #> Snapshot the root volume if it is on LVM
    if lvs "$root_dev" &>/dev/null; then
        #> Create an 8 GB snapshot or give up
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
    apt-get update && apt-get "${apt_flags[@]}" full-upgrade
    #> Back up the apt configuration
    cp -a /etc/apt "$work/apt.$from"
    #> Replace the release name in all apt sources
    grep -rlw "$from" /etc/apt/sources.list /etc/apt/sources.list.d | xargs -r sed -i "s/\b$from\b/$to/g"
    #>> Rewrite the old-style security suite name
    sed -i "s#$to/updates#$to-security#" /etc/apt/sources.list
    #> Disable the third-party source lists
    for list in /etc/apt/sources.list.d/*.list; do
        #> Leave official Debian sources alone
        grep -q 'debian\.org' "$list" && continue
        #> Rename the list so that apt ignores it
        mv -- "$list" "$list.relup-disabled"
        #> Log which source was disabled
        info "disabled third-party source ${list##*/}"
    done
    #> Delete the backports pins
    rm -fv /etc/apt/preferences.d/*backports*
    #> Restore the old sources and stop if apt cannot update
    if ! apt-get update --error-on=any; then
        #> Restore the apt directory, deleting files added since
        rsync -a --delete "$work/apt.$from/" /etc/apt/
        give_up "the $to package lists could not be fetched"
    fi
}

#> Run the full upgrade and reboot
phase_upgrade() {
    #>> Simulate the upgrade and list the packages it removes
    apt-get -s full-upgrade | awk '/^Remv/ {print $2}' > "$work/removals"
    #> Stop if the upgrade would remove a protected package
    if grep -Fxf /etc/relup/protected-packages "$work/removals"; then
        give_up "the upgrade would remove protected packages"
    fi
    #> Download all the packages first
    apt-get --download-only -y full-upgrade || give_up "download failed"
    #> Warn logged-in users about the upgrade
    wall "This host is being upgraded to Debian $to and will reboot without further notice."
    #> Pause Puppet during the upgrade
    puppet agent --disable "release upgrade to $to in progress"
    #> Upgrade without installing new packages first
    apt-get "${apt_flags[@]}" upgrade --without-new-pkgs 2>&1 | tee -a "$work/apt.log"
    #> Run the full upgrade, logging the output
    apt-get "${apt_flags[@]}" full-upgrade 2>&1 | tee -a "$work/apt.log"
    #>> Try to repair packages if the full upgrade failed
    if ((PIPESTATUS[0] != 0)); then
        #> Finish configuring unpacked packages
        dpkg --configure -a
        #> Fix broken dependencies or give up
        apt-get "${apt_flags[@]}" --fix-broken install || give_up "see $work/apt.log"
    fi
    #> Find the newest installed kernel version
    kernel=$(ls /boot/vmlinuz-* | sort -V | tail -1 | sed 's|.*/vmlinuz-||')
    #> Build its initramfs if missing
    [[ -s /boot/initrd.img-$kernel ]] || update-initramfs -c -k "$kernel"
    #> Build the DKMS modules for the new kernel
    dkms autoinstall -k "$kernel" || info "some DKMS modules failed to build for $kernel"
    #> Arrange to resume this script after the reboot
    echo "@reboot root $(realpath "$0") --resume" > /etc/cron.d/relup-resume
    #> Record `verify` as the next phase
    echo verify > "$phase_file"
    #> Tell the team about the reboot
    tell_team "Packages upgraded, rebooting into $kernel"
    #> Reboot, ending the script
    exec systemctl reboot
}

#> Check the services and migrate PostgreSQL after the reboot
phase_verify() {
    #> Remove the resume-at-boot job
    rm -f /etc/cron.d/relup-resume
    #> Wait for the system to finish booting
    systemctl is-system-running --wait >/dev/null
    #> Stop if the release is not the expected one
    [[ $(lsb_release -cs) == "$to" ]] || give_up "still running $(lsb_release -cs) after the reboot"
    #> Restart services that were running before but are not now
    while read -r unit; do
        #> Skip units that are active
        systemctl -q is-active "$unit" && continue
        #> Start the unit, logging if it fails
        systemctl start "$unit" || info "$unit ran before the upgrade but does not start now"
    done < "$work/services.before"
    #>> Find the addresses that are no longer listening
    lost=$(ss -Htln | awk '{print $4}' | sort -u | comm -13 - "$work/ports.before" | paste -sd' ')
    #> Tell the team about any lost ports
    [[ $lost ]] && tell_team "No longer listening on: $lost"
    #> List the PostgreSQL cluster versions in order
    readarray -t pg < <(pg_lsclusters -h 2>/dev/null | cut -d' ' -f1 | sort -n)
    #> Replace the newer cluster with an upgrade of the older
    if [[ ${#pg[@]} -eq 2 ]]; then
        #> Stop and delete the newer `main` cluster
        pg_dropcluster --stop "${pg[1]}" main
        #> Upgrade the older cluster to the new version
        pg_upgradecluster -m upgrade -v "${pg[1]}" "${pg[0]}" main
        #> Refresh the statistics of all databases
        sudo -u postgres vacuumdb --all --analyze-in-stages
    fi
}

#> Purge leftovers and hand the host back to Puppet
phase_tidy() {
    #> Purge packages that are no longer needed
    apt-get "${apt_flags[@]}" autopurge
    #>> Purge leftover config of removed packages
    dpkg -l | awk '$1 == "rc" {print $2}' | xargs --no-run-if-empty dpkg --purge
    #> List the config files that need merging
    find /etc \( -name '*.dpkg-dist' -o -name '*.dpkg-new' -o -name '*.ucf-dist' \) -print > "$work/config-to-merge"
    #> Save a diff for each config file to merge
    while read -r new; do
        #> Append the differences from the live file
        diff -u "${new%.*}" "$new" >> "$work/config.diff"
    done < "$work/config-to-merge"
    #> Clear the package cache
    apt-get clean
    #> Re-enable Puppet and run it once
    puppet agent --enable && puppet agent --onetime --no-daemonize
    #> Schedule the root snapshot's deletion in a week
    echo "lvremove -y --select lv_name=root_pre_$to" | at now + 7 days
    #> Announce the new version and the files to review
    tell_team "Now on Debian $(cat /etc/debian_version); $(wc -l < "$work/config-to-merge") config files need review"
}

#> Revert to the pre-upgrade root snapshot and reboot
revert() {
    #> Find the pre-upgrade snapshot's path
    snap=$(lvs --noheadings -o lv_path --select 'lv_name =~ ^root_pre_' | tr -d ' ' | head -1)
    #> Stop if there is no snapshot
    [[ $snap ]] || give_up "there is no snapshot to go back to"
    #> Read how full the snapshot is
    used=$(lvs --noheadings -o data_percent "$snap" | cut -d. -f1 | tr -d ' ')
    #> Stop if the snapshot has overflowed
    ((used < 100)) || give_up "the snapshot $snap overflowed and cannot be used"
    #> Ask for the hostname as confirmation
    read -rp "All changes to / since the snapshot will be lost. Type the hostname to go on: " typed
    #> Exit unless the hostname matches
    [[ $typed == "$HOSTNAME" ]] || exit 1
    #> Merge the snapshot back, discarding later changes
    lvconvert --merge "$snap" || give_up "could not merge $snap"
    #> Tell the team about the revert
    tell_team "Reverting to the snapshot taken before the upgrade"
    exec systemctl reboot
}

#> Revert instead if `--revert` was given
[[ ${1-} == --revert ]] && revert
#>> Rerun inside tmux when connected over SSH without it
if [[ -n ${SSH_CONNECTION-} && -z ${TMUX-}${STY-} ]]; then
    #> Explain the switch to tmux
    echo "Restarting inside tmux so that a dropped connection cannot interrupt the upgrade."
    #> Replace this process with a tmux session running the script
    exec tmux new-session -A -s relup "$0" "$@"
fi
#> Create the work directory or exit
mkdir -p "$work" || exit 1
#> Resume the saved upgrade or plan a new one
if [[ ${1-} == --resume ]]; then
    #> Read the saved source and target releases
    read -r from to < "$work/plan"
else
    #> Read the current release's codename
    from=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    #> Look up the next release
    to=${NEXT_RELEASE[$from]-}
    #> Stop if no next release is known
    [[ $to ]] || give_up "no known upgrade path from '$from'"
    #> Save the plan
    echo "$from $to" > "$work/plan"
    #> Start from the `check` phase
    echo check > "$phase_file"
fi
#> Read the phase to start from
start=$(< "$phase_file")
#> Run the phases in order from the saved one
for phase in check save sources upgrade verify tidy; do
    #>> Skip phases before the starting one
    [[ $phase == "$start" || -n ${running-} ]] || continue
    running=1
    #> Record the current phase
    echo "$phase" > "$phase_file"
    #> Log the phase and releases
    info "phase $phase ($from -> $to)"
    #> Run the phase's function
    "phase_$phase"
done
#> Archive the work directory under `/var/log`
mv "$work" "/var/log/relup-$from-to-$to-$(date +%Y%m%d)"
