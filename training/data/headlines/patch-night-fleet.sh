#!/bin/bash
#> Stop on errors, also inside functions and pipelines
set -Eeuo pipefail
#> Require a change ticket number
: "${CHANGE_TICKET:?set CHANGE_TICKET to the approved change number}"
#> Get this machine's full host name
FQDN=$(hostname --fqdn)
#> Keep this run's evidence in a directory per ticket
EVIDENCE_DIR="/var/log/patchnight/${CHANGE_TICKET}/$(date +%F_%H%M)"
#> Set the default Alertmanager address
ALERTMANAGER_URL="${ALERTMANAGER_URL:-https://alerts.ops.example.com:9093}"
#> Set the default load balancer host
LB_HOST="${LB_HOST:-lb01.ops.example.com}"
#> List the package patterns to hold back
HELD_PACKAGES=('postgresql*' 'docker-ce*' 'zabbix-agent*')
#> Require 150 MB free in `/boot`
MIN_BOOT_MB=150
#> Record the running kernel version
RUNNING_KERNEL=$(uname -r)
#> Keep package tools from asking questions
export DEBIAN_FRONTEND=noninteractive NEEDRESTART_MODE=l APT_LISTCHANGES_FRONTEND=none
#>> Read the distribution family without changing this shell
OS_FAMILY=$(. /etc/os-release && echo "${ID_LIKE:-$ID}")
#> Load the shared operations library
source /usr/local/lib/ops/common.bash
#> Log the line and command of any failure
trap 'log_error "line $LINENO: $BASH_COMMAND failed with status $?"' ERR

#> Post a message to the operations chat
chat() {
    jq -n --arg t "[$FQDN] $*" '{text: $t}' | curl -sS -X POST --json @- "$OPS_CHAT_WEBHOOK" -o /dev/null || true
}

#>> Send a command to the load balancer's admin socket
lb_command() {
    ssh -o BatchMode=yes "patch@$LB_HOST" "echo '$1' | socat stdio /run/haproxy/admin.sock"
}

#>> Save the system's state for later comparison
capture_state() {
    #> Choose the evidence subdirectory
    local dir="$EVIDENCE_DIR/$1"
    mkdir -p "$dir"
    #> Save the names of the running services
    systemctl list-units --type=service --state=running --no-legend --plain | awk '{print $1}' > "$dir/services"
    #> Save the listening ports
    ss -Hlntu | awk '{print $1, $5}' | sort -u > "$dir/ports"
    #> Save the mounted filesystems
    findmnt --real --raw --noheadings -o TARGET,FSTYPE | sort > "$dir/mounts"
    #> Save the routing table
    ip route show table main > "$dir/routes"
    #> Save the installed packages and versions
    { rpm -qa 2>/dev/null || dpkg-query -W -f '${Package} ${Version}\n'; } | sort > "$dir/packages"
}

#> Check that the host is safe to patch
preflight() {
    #> Abort during a change freeze
    [[ ! -e /etc/ops/change-freeze ]] || abort "a change freeze is in force: $(head -1 /etc/ops/change-freeze)"
    #> Get the free space in `/boot`
    boot_free=$(df -m --output=avail /boot | sed 1d)
    #> Abort if `/boot` is too full
    if (( boot_free < MIN_BOOT_MB )); then
        #> Log how little space is left
        log_error "/boot has only ${boot_free// /} MB free and at least $MIN_BOOT_MB MB are needed"
        exit 1
    fi
    #> Abort if `/etc/fstab` has errors
    findmnt --verify > /dev/null || abort "/etc/fstab has errors, the host might not come back"
    #>> Work out the hours since the last backup
    backup_age=$(( ($(date +%s) - $(stat -c %Y /var/lib/backup/last-success)) / 3600 ))
    #> Abort if the last backup is too old
    (( backup_age <= 26 )) || abort "the last good backup is $backup_age hours old"
    #> List the logged-in users
    logged_in=$(who | cut -d' ' -f1 | sort -u | xargs)
    #> Warn any logged-in users of the maintenance
    [[ -z $logged_in ]] || wall "Patching under $CHANGE_TICKET starts now; this host may reboot shortly."
    #> Check that the clock is synchronized, or warn
    timedatectl show -p NTPSynchronized --value | grep -qx yes || log_warn "the clock is not synchronised"
}

#> Silence alerts and take the host out of service
drain() {
    #> Silence the host's alerts for two hours
    SILENCE_ID=$(amtool --alertmanager.url="$ALERTMANAGER_URL" silence add "instance=~$FQDN.*" -d 2h -c "$CHANGE_TICKET")
    #> Save the silence's ID
    echo "$SILENCE_ID" > /var/lib/patchnight/silence-id
    #> Disable the Puppet agent during patching
    puppet agent --disable "patching under $CHANGE_TICKET"
    #> Tell the load balancer to drain this server
    lb_command "set server app/${FQDN%%.*} state drain"
    #> Wait up to five minutes for connections to close
    for _ in {1..60}; do
        #> Count the established connections on port 443
        open=$(ss -Htn state established '( sport = :443 )' | wc -l)
        #> Stop waiting once none are left
        (( open == 0 )) && break
        #> Log how many connections remain
        log_info "waiting for $open client connections to finish"
        sleep 5
    done
    #> Put the cluster node on standby if Pacemaker is running
    if systemctl -q is-active pacemaker; then
        #> Put this node on standby and wait
        pcs node standby "$FQDN" --wait=300
    fi
}

#> Upgrade the packages on a Debian system
patch_debian() {
    #>> Wait until nothing holds the `dpkg` lock
    while fuser /var/lib/dpkg/lock-frontend &> /dev/null; do sleep 10; done
    #> Finish any interrupted package setup
    dpkg --configure -a
    #> Hold back the listed packages
    apt-mark hold "${HELD_PACKAGES[@]}" > /dev/null 2>&1 || true
    #> Refresh the package lists with retries
    apt-get -q -o Acquire::Retries=3 update
    #> Count the packages waiting to be upgraded
    pending=$(apt-get -s dist-upgrade | grep -c '^Inst ' || true)
    #> Log the number of pending upgrades
    log_info "$pending packages will be upgraded on $FQDN"
    #>> Upgrade everything, keeping the existing config files
    apt-get -y -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold dist-upgrade | tee "$EVIDENCE_DIR/upgrade.log"
    #> Purge packages that are no longer needed
    apt-get -y --purge autoremove
    #>> Purge the leftover configuration of removed packages
    dpkg -l | awk '/^rc/ {print $2}' | xargs -r dpkg --purge
    #> Clear the package cache
    apt-get clean
    #> Note whether a reboot is required
    if [[ -f /run/reboot-required ]]; then NEED_REBOOT=yes; fi
}

#> Upgrade the packages on a Red Hat system
patch_redhat() {
    #> Refresh the subscription data
    subscription-manager refresh > /dev/null
    #> Save the list of security advisories
    dnf -q updateinfo list --security > "$EVIDENCE_DIR/advisories.txt"
    #> Upgrade all but the held packages
    dnf -y upgrade --refresh "${HELD_PACKAGES[@]/#/--exclude=}" 2>&1 | tee "$EVIDENCE_DIR/upgrade.log"
    #> Remove old kernels, keeping two
    dnf -y remove --oldinstallonly --setopt installonly_limit=2 kernel || true
    #>> Find the version of the default boot kernel
    next_kernel=$(grubby --default-kernel | sed 's|^/boot/vmlinuz-||')
    #> Rebuild its initramfs if that is missing or empty
    [[ -s /boot/initramfs-$next_kernel.img ]] || dracut --force --kver "$next_kernel"
    #> Note whether a reboot is needed
    needs-restarting -r > /dev/null || NEED_REBOOT=yes
}

#> Apply the security baseline
harden() {
    #> Back up the SSH server config
    cp -a /etc/ssh/sshd_config "$EVIDENCE_DIR/sshd_config.before"
    #>> Forbid root logins over SSH
    sed -ri 's/^#?\s*PermitRootLogin\s.*/PermitRootLogin no/' /etc/ssh/sshd_config
    #> Limit SSH authentication attempts unless already set
    grep -q '^MaxAuthTries' /etc/ssh/sshd_config || echo 'MaxAuthTries 4' >> /etc/ssh/sshd_config
    #> Reload SSH if the config is valid, or restore it
    if sshd -t; then
        #> Reload the SSH server
        systemctl reload sshd
    else
        #> Restore the previous SSH config
        cp -a "$EVIDENCE_DIR/sshd_config.before" /etc/ssh/sshd_config
    fi
    #> Write the kernel hardening settings
    tee /etc/sysctl.d/60-baseline.conf > /dev/null <<'CONF'
kernel.kptr_restrict = 2
net.ipv4.conf.all.accept_redirects = 0
CONF
    #> Apply all the kernel settings
    sysctl --system > /dev/null
    #> Stop and mask the unwanted services
    systemctl mask --now avahi-daemon.service rpcbind.socket cups.service
    #> Restrict the cron files to their owner
    chmod -R go-rwx /etc/crontab /etc/cron.{d,hourly,daily,weekly,monthly}
    #> Load the audit rules
    augenrules --load > /dev/null
    #> Rebuild the AIDE database and put it in place
    aide --init > /dev/null && mv /var/lib/aide/aide.db.new.gz /var/lib/aide/aide.db.gz
}

#> Free disk space after patching
tidy() {
    #> Trim the journal to 30 days and 500 MB
    journalctl --vacuum-time=30d --vacuum-size=500M
    #> Force a log rotation
    logrotate --force /etc/logrotate.conf
    #> Delete crash dumps older than two weeks
    find /var/crash /var/lib/systemd/coredump -type f -mtime +14 -delete 2> /dev/null || true
    #> Empty any `.out` log larger than 1 GB
    find /var/log -name '*.out' -size +1G -exec truncate -s 0 {} +
    #> Remove week-old unused images if Docker is installed
    command -v docker > /dev/null && docker image prune --all --force --filter until=168h
    #> List the config files that need merging
    find /etc \( -name '*.rpmnew' -o -name '*.dpkg-dist' \) -print > "$EVIDENCE_DIR/configs-to-merge"
    #> Trim all mounted filesystems
    fstrim --all
}

#> Verify the host and return it to service
restore_service() {
    #> Capture the state after patching
    capture_state after
    #>> List the services that ran before but not now
    missing=$(grep -vxFf "$EVIDENCE_DIR/after/services" "$EVIDENCE_DIR/before/services" || true)
    #> Try to start each missing service
    for unit in $missing; do
        #> Start the service, or report it in chat
        systemctl start "$unit" || chat "$unit did not come back after patching"
    done
    #> Save the differences between the two states
    diff -ru "$EVIDENCE_DIR"/{before,after} > "$EVIDENCE_DIR/changes.diff" || true
    #> Abort if the application does not become healthy
    if ! curl -fsk --retry 12 --retry-delay 5 --retry-all-errors https://localhost/health > /dev/null; then
        #> Report the failed health check in chat
        chat "health check is failing after patching, leaving the host out of the pool"
        exit 1
    fi
    #> Take the node off standby if Pacemaker is running
    systemctl -q is-active pacemaker && pcs node unstandby "$FQDN"
    #> Put the server back into the load balancer
    lb_command "set server app/${FQDN%%.*} state ready"
    #> Re-enable the Puppet agent
    puppet agent --enable
    #> End the alert silence
    amtool --alertmanager.url="$ALERTMANAGER_URL" silence expire "$(< /var/lib/patchnight/silence-id)"
    #> Bundle the evidence into a tarball
    tar -czf "/tmp/$FQDN-$CHANGE_TICKET.tgz" -C "${EVIDENCE_DIR%/*}" .
    #> Upload the evidence to the audit server
    sftp -q -b - audit@records.example.com <<< "put /tmp/$FQDN-$CHANGE_TICKET.tgz incoming/"
    #> Announce that the host is back in service
    chat "patched under $CHANGE_TICKET and back in service on kernel $(uname -r)"
}

#> Rerun the script with `sudo` unless already root
[[ $UID -eq 0 ]] || exec sudo --preserve-env=CHANGE_TICKET,OPS_CHAT_WEBHOOK "$0" "$@"
#> Finish up and exit when resuming after a reboot
if [[ ${1:-} == --resume ]]; then
    #> Find the ticket's newest evidence directory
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
capture_state before
#> Commit any pending changes in `/etc`
etckeeper unclean && etckeeper commit "Before patching under $CHANGE_TICKET"
#> Take a filesystem snapshot before patching
snapper create --cleanup-algorithm number --description "before $CHANGE_TICKET"
#> Drain the host
drain
#> Patch according to the distribution family
case $OS_FAMILY in
    *debian*) patch_debian ;;
    *rhel* | *fedora*) patch_redhat ;;
    *suse*) zypper --non-interactive patch --auto-agree-with-licenses ;;
    *) abort "do not know how to patch a $OS_FAMILY system" ;;
esac
#> Apply the baseline, then free disk space
harden && tidy
#> Reboot if needed, or return to service now
if [[ ${NEED_REBOOT:-no} == yes ]]; then
    #>> Schedule this script to resume after the reboot
    echo "@reboot root CHANGE_TICKET=$CHANGE_TICKET $(realpath "$0") --resume" > /etc/cron.d/patchnight-resume
    #> Announce the reboot with the old kernel and uptime
    chat "rebooting from kernel $RUNNING_KERNEL ($(uptime -p))"
    #> Reboot the host
    systemctl reboot
else
    #> Return the host to service
    restore_service
fi
