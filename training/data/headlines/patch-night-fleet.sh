#!/bin/bash
#> Stop on errors, also inside functions and pipelines
#+ Inherit the ERR trap, exit on errors, reject unset variables and detect pipe failures
set -Eeuo pipefail
#> Require a change ticket number
#= Exit with an error if `$CHANGE_TICKET` is empty
#+ Exit with an error if `$CHANGE_TICKET` is unset or empty
: "${CHANGE_TICKET:?set CHANGE_TICKET to the approved change number}"
#> Get this machine's full host name
#= Set `FQDN` to this machine's fully qualified host name
FQDN=$(hostname --fqdn)
#> Keep this run's evidence in a directory per ticket
#= Set `EVIDENCE_DIR` to `/var/log/patchnight/${CHANGE_TICKET}/$(date +%F_%H%M)`
EVIDENCE_DIR="/var/log/patchnight/${CHANGE_TICKET}/$(date +%F_%H%M)"
#> Set the default Alertmanager address
#= Default `ALERTMANAGER_URL` to `https://alerts.ops.example.com:9093`
ALERTMANAGER_URL="${ALERTMANAGER_URL:-https://alerts.ops.example.com:9093}"
#> Set the default load balancer host
#= Default `LB_HOST` to `lb01.ops.example.com`
LB_HOST="${LB_HOST:-lb01.ops.example.com}"
#> List the package patterns to hold back
#= Set `HELD_PACKAGES` to `'postgresql*'`, `'docker-ce*'` and `'zabbix-agent*'`
HELD_PACKAGES=('postgresql*' 'docker-ce*' 'zabbix-agent*')
#> Require 150 MB free in `/boot`
MIN_BOOT_MB=150
#> Record the running kernel version
#= Get the kernel release
RUNNING_KERNEL=$(uname -r)
#> Keep package tools from asking questions
#= Export `DEBIAN_FRONTEND`, `NEEDRESTART_MODE` and `APT_LISTCHANGES_FRONTEND`
export DEBIAN_FRONTEND=noninteractive NEEDRESTART_MODE=l APT_LISTCHANGES_FRONTEND=none
#>> Read the distribution family without changing this shell
#= Get `OS_FAMILY` from `/etc/os-release`
OS_FAMILY=$(. /etc/os-release && echo "${ID_LIKE:-$ID}")
#> Load the shared operations library
#= Load `common.bash`
source /usr/local/lib/ops/common.bash
#> Log the line and command of any failure
trap 'log_error "line $LINENO: $BASH_COMMAND failed with status $?"' ERR

#> Post a message to the operations chat
#= Define `chat` to send data to the ops chat webhook
#-
chat() {
    #-
    jq -n --arg t "[$FQDN] $*" '{text: $t}' | curl -sS -X POST --json @- "$OPS_CHAT_WEBHOOK" -o /dev/null || true
}

#>> Send a command to the load balancer's admin socket
lb_command() {
    ssh -o BatchMode=yes "patch@$LB_HOST" "echo '$1' | socat stdio /run/haproxy/admin.sock"
}

#>> Save the system's state for later comparison
#= Define `capture_state` to write `$dir/services`, `$dir/ports` and more
#-
capture_state() {
    #> Choose the evidence subdirectory
    #= Set `dir` to `$EVIDENCE_DIR/$1`
    local dir="$EVIDENCE_DIR/$1"
    mkdir -p "$dir"
    #> Save the names of the running services
    #= Write `$dir/services` from `systemctl list-units`
    systemctl list-units --type=service --state=running --no-legend --plain | awk '{print $1}' > "$dir/services"
    #> Save the listening ports
    ss -Hlntu | awk '{print $1, $5}' | sort -u > "$dir/ports"
    #> Save the mounted filesystems
    findmnt --real --raw --noheadings -o TARGET,FSTYPE | sort > "$dir/mounts"
    #> Save the routing table
    #= Write the routing table `main` to `$dir/routes`
    ip route show table main > "$dir/routes"
    #> Save the installed packages and versions
    { rpm -qa 2>/dev/null || dpkg-query -W -f '${Package} ${Version}\n'; } | sort > "$dir/packages"
}

#> Check that the host is safe to patch
preflight() {
    #> Abort during a change freeze
    [[ ! -e /etc/ops/change-freeze ]] || abort "a change freeze is in force: $(head -1 /etc/ops/change-freeze)"
    #> Get the free space in `/boot`
    #= Get `boot_free` from `df`
    boot_free=$(df -m --output=avail /boot | sed 1d)
    #> Abort if `/boot` is too full
    #= Exit with an error if `boot_free` is less than `MIN_BOOT_MB`
    #-
    if (( boot_free < MIN_BOOT_MB )); then
        #> Log how little space is left
        #= Run `log_error` with `/boot has only ${boot_free// /} MB…`
        log_error "/boot has only ${boot_free// /} MB free and at least $MIN_BOOT_MB MB are needed"
        exit 1
    fi
    #> Abort if `/etc/fstab` has errors
    #= Run `findmnt` (list or find mounted file systems) with `--verify`
    findmnt --verify > /dev/null || abort "/etc/fstab has errors, the host might not come back"
    #>> Work out the hours since the last backup
    #-
    backup_age=$(( ($(date +%s) - $(stat -c %Y /var/lib/backup/last-success)) / 3600 ))
    #> Abort if the last backup is too old
    (( backup_age <= 26 )) || abort "the last good backup is $backup_age hours old"
    #> List the logged-in users
    logged_in=$(who | cut -d' ' -f1 | sort -u | xargs)
    #> Warn any logged-in users of the maintenance
    #= May broadcast `Patching under $CHANGE_TICKET starts now; this host may reboot shortly.` to all logged-in users
    [[ -z $logged_in ]] || wall "Patching under $CHANGE_TICKET starts now; this host may reboot shortly."
    #> Check that the clock is synchronized, or warn
    #= May run `log_warn` with `the clock is not synchronised`
    timedatectl show -p NTPSynchronized --value | grep -qx yes || log_warn "the clock is not synchronised"
}

#> Silence alerts and take the host out of service
#= Define `drain` to write `silence-id` and more
drain() {
    #> Silence the host's alerts for two hours
    #= Get the silence ID from `amtool`
    SILENCE_ID=$(amtool --alertmanager.url="$ALERTMANAGER_URL" silence add "instance=~$FQDN.*" -d 2h -c "$CHANGE_TICKET")
    #> Save the silence's ID
    #= Write the silence ID to `/var/lib/patchnight/silence-id`
    echo "$SILENCE_ID" > /var/lib/patchnight/silence-id
    #> Disable the Puppet agent during patching
    #= Run `puppet` with `agent --disable "patching under $CHANGE_TICKET"`
    puppet agent --disable "patching under $CHANGE_TICKET"
    #> Tell the load balancer to drain this server
    #= Call `lb_command` with `set server app/${FQDN%%.*} state drain`
    lb_command "set server app/${FQDN%%.*} state drain"
    #> Wait up to five minutes for connections to close
    #= May wait for 5 seconds in a loop
    #-
    for _ in {1..60}; do
        #> Count the established connections on port 443
        #= Count the lines from `ss` into `open`
        open=$(ss -Htn state established '( sport = :443 )' | wc -l)
        #> Stop waiting once none are left
        #= Leave the loop if `open` equals 0
        (( open == 0 )) && break
        #> Log how many connections remain
        #= Run `log_info` with `waiting for $open client connections to finish`
        log_info "waiting for $open client connections to finish"
        sleep 5
    done
    #> Put the cluster node on standby if Pacemaker is running
    #= Run `pcs node standby` if `pacemaker` is active
    if systemctl -q is-active pacemaker; then
        #> Put this node on standby and wait
        #= Run `pcs node standby`
        pcs node standby "$FQDN" --wait=300
    fi
}

#> Upgrade the packages on a Debian system
patch_debian() {
    #>> Wait until nothing holds the `dpkg` lock
    #= Wait until no process is using `/var/lib/dpkg/lock-frontend`
    while fuser /var/lib/dpkg/lock-frontend &> /dev/null; do sleep 10; done
    #> Finish any interrupted package setup
    dpkg --configure -a
    #> Hold back the listed packages
    #= Hold packages `${HELD_PACKAGES[@]}` at the current version
    apt-mark hold "${HELD_PACKAGES[@]}" > /dev/null 2>&1 || true
    #> Refresh the package lists with retries
    #= Update the package lists
    apt-get -q -o Acquire::Retries=3 update
    #> Count the packages waiting to be upgraded
    #= Count certain lines from `apt-get` into `pending`
    pending=$(apt-get -s dist-upgrade | grep -c '^Inst ' || true)
    #> Log the number of pending upgrades
    #= Run `log_info` with `$pending packages will be upgraded on $FQDN`
    log_info "$pending packages will be upgraded on $FQDN"
    #>> Upgrade everything, keeping the existing config files
    #= Upgrade the installed packages
    apt-get -y -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold dist-upgrade | tee "$EVIDENCE_DIR/upgrade.log"
    #> Purge packages that are no longer needed
    apt-get -y --purge autoremove
    #>> Purge the leftover configuration of removed packages
    dpkg -l | awk '/^rc/ {print $2}' | xargs -r dpkg --purge
    #> Clear the package cache
    apt-get clean
    #> Note whether a reboot is required
    #= Set `NEED_REBOOT` to `yes` if an update has asked for a reboot
    if [[ -f /run/reboot-required ]]; then NEED_REBOOT=yes; fi
}

#> Upgrade the packages on a Red Hat system
#= Define `patch_redhat` to patch the redhat; may remove packages
patch_redhat() {
    #> Refresh the subscription data
    #= Run `subscription-manager refresh`
    subscription-manager refresh > /dev/null
    #> Save the list of security advisories
    #= Run `dnf` (install, upgrade and remove RPM packages), saving to `advisories.txt`
    dnf -q updateinfo list --security > "$EVIDENCE_DIR/advisories.txt"
    #> Upgrade all but the held packages
    #= Upgrade packages `${HELD_PACKAGES[@]/#/--exclude=}` and write a copy to `upgrade.log`
    dnf -y upgrade --refresh "${HELD_PACKAGES[@]/#/--exclude=}" 2>&1 | tee "$EVIDENCE_DIR/upgrade.log"
    #> Remove old kernels, keeping two
    dnf -y remove --oldinstallonly --setopt installonly_limit=2 kernel || true
    #>> Find the version of the default boot kernel
    #= Get the next kernel from `grubby`
    next_kernel=$(grubby --default-kernel | sed 's|^/boot/vmlinuz-||')
    #> Rebuild its initramfs if that is missing or empty
    #= Build an initramfs if `initramfs-$next_kernel.img` is missing or empty
    [[ -s /boot/initramfs-$next_kernel.img ]] || dracut --force --kver "$next_kernel"
    #> Note whether a reboot is needed
    #= Set `NEED_REBOOT` to `yes` if a reboot is needed after updates
    needs-restarting -r > /dev/null || NEED_REBOOT=yes
}

#> Apply the security baseline
harden() {
    #> Back up the SSH server config
    #= Copy `/etc/ssh/sshd_config` to `sshd_config.before`
    cp -a /etc/ssh/sshd_config "$EVIDENCE_DIR/sshd_config.before"
    #>> Forbid root logins over SSH
    #= Edit the `PermitRootLogin` lines in `/etc/ssh/sshd_config`
    #-
    sed -ri 's/^#?\s*PermitRootLogin\s.*/PermitRootLogin no/' /etc/ssh/sshd_config
    #> Limit SSH authentication attempts unless already set
    #= May append `MaxAuthTries 4` to `/etc/ssh/sshd_config`
    grep -q '^MaxAuthTries' /etc/ssh/sshd_config || echo 'MaxAuthTries 4' >> /etc/ssh/sshd_config
    #> Reload SSH if the config is valid, or restore it
    #= Reload service `sshd` if `sshd -t` succeeds, else write `/etc/ssh/sshd_config`
    #-
    if sshd -t; then
        #> Reload the SSH server
        #= Reload service `sshd`
        systemctl reload sshd
    else
        #> Restore the previous SSH config
        #= Copy `sshd_config.before` to `/etc/ssh/sshd_config`
        cp -a "$EVIDENCE_DIR/sshd_config.before" /etc/ssh/sshd_config
    fi
    #> Write the kernel hardening settings
    #= Write `/etc/sysctl.d/60-baseline.conf`
    tee /etc/sysctl.d/60-baseline.conf > /dev/null <<'CONF'
kernel.kptr_restrict = 2
net.ipv4.conf.all.accept_redirects = 0
CONF
    #> Apply all the kernel settings
    sysctl --system > /dev/null
    #> Stop and mask the unwanted services
    #= Stop and mask units `avahi-daemon.service` and 2 more
    systemctl mask --now avahi-daemon.service rpcbind.socket cups.service
    #> Restrict the cron files to their owner
    chmod -R go-rwx /etc/crontab /etc/cron.{d,hourly,daily,weekly,monthly}
    #> Load the audit rules
    #= Run `augenrules` with `--load`
    augenrules --load > /dev/null
    #> Rebuild the AIDE database and put it in place
    #= Run `aide` with `--init` and move `aide.db.new.gz` to `/var/lib/aide/aide.db.gz`
    aide --init > /dev/null && mv /var/lib/aide/aide.db.new.gz /var/lib/aide/aide.db.gz
}

#> Free disk space after patching
tidy() {
    #> Trim the journal to 30 days and 500 MB
    journalctl --vacuum-time=30d --vacuum-size=500M
    #> Force a log rotation
    #= Rotate the logs configured in `/etc/logrotate.conf`, even if not due
    logrotate --force /etc/logrotate.conf
    #> Delete crash dumps older than two weeks
    #= Delete old files under `/var/crash` and `/var/lib/systemd/coredump`
    find /var/crash /var/lib/systemd/coredump -type f -mtime +14 -delete 2> /dev/null || true
    #> Empty any `.out` log larger than 1 GB
    find /var/log -name '*.out' -size +1G -exec truncate -s 0 {} +
    #> Remove week-old unused images if Docker is installed
    command -v docker > /dev/null && docker image prune --all --force --filter until=168h
    #> List the config files that need merging
    #= Find certain files under `/etc`, saving to `configs-to-merge`
    find /etc \( -name '*.rpmnew' -o -name '*.dpkg-dist' \) -print > "$EVIDENCE_DIR/configs-to-merge"
    #> Trim all mounted filesystems
    fstrim --all
}

#> Verify the host and return it to service
#= Define `restore_service` to restore service
restore_service() {
    #> Capture the state after patching
    #= Call `capture_state` to write `$dir/services`, `$dir/ports` and more
    capture_state after
    #>> List the services that ran before but not now
    #= Get `missing` from `$EVIDENCE_DIR/before/services`
    missing=$(grep -vxFf "$EVIDENCE_DIR/after/services" "$EVIDENCE_DIR/before/services" || true)
    #> Try to start each missing service
    #= Start each unit, or else call `chat`
    for unit in $missing; do
        #> Start the service, or report it in chat
        #= Start the unit, or else call `chat`
        systemctl start "$unit" || chat "$unit did not come back after patching"
    done
    #> Save the differences between the two states
    #= Write the differences between `$EVIDENCE_DIR/before` and `$EVIDENCE_DIR/after` to `changes.diff`, in unified format
    diff -ru "$EVIDENCE_DIR"/{before,after} > "$EVIDENCE_DIR/changes.diff" || true
    #> Abort if the application does not become healthy
    #-
    #= Download `https://localhost/health`, and check if that fails
    if ! curl -fsk --retry 12 --retry-delay 5 --retry-all-errors https://localhost/health > /dev/null; then
        #> Report the failed health check in chat
        #= Call `chat` with `health check is failing after patching…`
        chat "health check is failing after patching, leaving the host out of the pool"
        exit 1
    fi
    #> Take the node off standby if Pacemaker is running
    #= Run `pcs node unstandby` if `pacemaker` is active
    systemctl -q is-active pacemaker && pcs node unstandby "$FQDN"
    #> Put the server back into the load balancer
    #= Call `lb_command` with `set server app/${FQDN%%.*} state ready`
    lb_command "set server app/${FQDN%%.*} state ready"
    #> Re-enable the Puppet agent
    #= Run `puppet` with `agent --enable`
    puppet agent --enable
    #> End the alert silence
    #= Run `amtool` with `--alertmanager.url="$ALERTMANAGER_URL" silence expire "$(< /var/lib/pa…`
    amtool --alertmanager.url="$ALERTMANAGER_URL" silence expire "$(< /var/lib/patchnight/silence-id)"
    #> Bundle the evidence into a tarball
    #= Create the tar archive `$FQDN-$CHANGE_TICKET.tgz` from the contents of `${EVIDENCE_DIR%/*}`
    tar -czf "/tmp/$FQDN-$CHANGE_TICKET.tgz" -C "${EVIDENCE_DIR%/*}" .
    #> Upload the evidence to the audit server
    sftp -q -b - audit@records.example.com <<< "put /tmp/$FQDN-$CHANGE_TICKET.tgz incoming/"
    #> Announce that the host is back in service
    #= Call `chat` to send data to the ops chat webhook
    chat "patched under $CHANGE_TICKET and back in service on kernel $(uname -r)"
}

#> Rerun the script with `sudo` unless already root
[[ $UID -eq 0 ]] || exec sudo --preserve-env=CHANGE_TICKET,OPS_CHAT_WEBHOOK "$0" "$@"
#> Finish up and exit when resuming after a reboot
#-
if [[ ${1:-} == --resume ]]; then
    #> Find the ticket's newest evidence directory
    #= Pick the evidence directory from `ls`
    EVIDENCE_DIR=$(ls -1d "/var/log/patchnight/$CHANGE_TICKET"/* | tail -n 1)
    #> Delete the resume cron job
    rm -f /etc/cron.d/patchnight-resume
    restore_service
    exit
fi
#> Create the evidence and state directories
mkdir -p "$EVIDENCE_DIR" /var/lib/patchnight
#> Run the preflight checks
preflight
#> Capture the state before patching
#= Call `capture_state before`
capture_state before
#> Commit any pending changes in `/etc`
#= Run `etckeeper unclean`
etckeeper unclean && etckeeper commit "Before patching under $CHANGE_TICKET"
#> Take a filesystem snapshot before patching
#= Run `snapper create` with `before $CHANGE_TICKET`
snapper create --cleanup-algorithm number --description "before $CHANGE_TICKET"
#> Drain the host
#= Call `drain`
drain
#> Patch according to the distribution family
#= Choose a branch by the value of `$OS_FAMILY`; may delete data
case $OS_FAMILY in
    *debian*) patch_debian ;;
    *rhel* | *fedora*) patch_redhat ;;
    *suse*) zypper --non-interactive patch --auto-agree-with-licenses ;;
    *) abort "do not know how to patch a $OS_FAMILY system" ;;
esac
#> Apply the baseline, then free disk space
#= Call `harden`; on success, call `tidy` (to delete old journal files; may delete what `find` finds in `/var/crash` and what `find` finds in `/var/lib/systemd/coredump`, and delete the unused images)
harden && tidy
#> Reboot if needed, or return to service now
if [[ ${NEED_REBOOT:-no} == yes ]]; then
    #>> Schedule this script to resume after the reboot
    #= Write `/etc/cron.d/patchnight-resume`
    #-
    echo "@reboot root CHANGE_TICKET=$CHANGE_TICKET $(realpath "$0") --resume" > /etc/cron.d/patchnight-resume
    #> Announce the reboot with the old kernel and uptime
    #= Call `chat` with `rebooting from kernel $RUNNING_KERNEL…`
    chat "rebooting from kernel $RUNNING_KERNEL ($(uptime -p))"
    #> Reboot the host
    systemctl reboot
else
    #> Return the host to service
    #= Call `restore_service` to restore service
    restore_service
fi
