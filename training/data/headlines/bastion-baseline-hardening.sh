#!/bin/bash
#> Make pipelines fail when any stage fails
#= Fail a pipeline if any of its commands fails
#+ Fail a pipeline if any of its commands fails
set -o pipefail
#> Keep new files private from other users
#+ Set the file creation mask to `027`, so that the group cannot write to new files and others cannot access them
umask 027
#> Stamp this run with the current date and time
#= Get the run ID from `date`
readonly RUN_ID=$(date +%Y%m%d-%H%M%S)
#> Set this run's rollback directory
#= Form the rollback directory from the run ID
readonly ROLLBACK_DIR="/var/backups/baseline/rollback-${RUN_ID}"
readonly SSHD_CONFIG=/etc/ssh/sshd_config
#> Name the audit report after the host and run
#= Set the report to `/var/log/baseline/audit-$(hostname -s)-${RUN_ID}.txt`
readonly REPORT="/var/log/baseline/audit-$(hostname -s)-${RUN_ID}.txt"
#> Default the SSH port to 22
#= Default the SSH port to `22`
SSH_PORT=${SSH_PORT:-22}
#> List the filesystem modules to disable
#= Set `UNUSED_FS` to `cramfs`, `freevxfs`, `jffs2`, `hfs`, `hfsplus` and `udf`
UNUSED_FS=(cramfs freevxfs jffs2 hfs hfsplus udf)
#> Define the kernel settings to enforce
#= Set the kernel parameters
declare -A KERNEL_PARAMS=(
    [net.ipv4.conf.all.rp_filter]=1
    [net.ipv4.conf.all.accept_redirects]=0
    [net.ipv4.tcp_syncookies]=1
    [kernel.kptr_restrict]=2
    [fs.suid_dumpable]=0
)
#> Start the findings count at zero
findings=0

#> Log a timestamped message to screen and report
note() {
    echo "$(date '+%F %T') $*" | tee -a "$REPORT"
}

#>> Log a finding and count it
flag() {
    note "[FINDING] $*"
    #> Count one more finding
    #= Increase `findings` by 1
    findings=$((findings + 1))
}

#>> Copy a file into the rollback directory if it exists
#= Define `keep`, which may copy `$1` to `$ROLLBACK_DIR`
#+ If `$1` exists, copy `$1` to `$ROLLBACK_DIR` recursively, preserving attributes, keeping the directory paths
keep() {
    #> Skip files that do not exist
    #= Return successfully if `$1` is missing
    [[ -e $1 ]] || return 0
    #> Copy the file with its path into the rollback directory
    #= Copy `$1` to `$ROLLBACK_DIR`, keeping the directory paths
    cp -a --parents "$1" "$ROLLBACK_DIR"
}

#>> Set an sshd option, replacing or appending its line
sshd_set() {
    local key=$1 value=$2
    #-
    if grep -qiE "^[#[:space:]]*${key}\b" "$SSHD_CONFIG"; then
        #>> Rewrite the option's line, even if commented out
        #= Edit `$SSHD_CONFIG`
        #-
        sed -ri "s|^[#[:space:]]*${key}\b.*|${key} ${value}|I" "$SSHD_CONFIG"
    else
        #> Append the option to the sshd config
        #= Append `${key} ${value}` to `$SSHD_CONFIG`
        echo "${key} ${value}" >> "$SSHD_CONFIG"
    fi
}

#> Lock down the SSH server
harden_ssh() {
    #> Save the sshd config for rollback
    keep "$SSHD_CONFIG"
    #> Look up the admin user's home directory
    #= Set `admin_home` to the home directory of user `$ADMIN_USER`
    #+ Set `admin_home` to the home directory of user `$ADMIN_USER`
    admin_home=$(getent passwd "$ADMIN_USER" | cut -d: -f6)
    #>> Skip SSH hardening if the admin has no authorized keys
    #-
    #= Return failure if `authorized_keys` is missing or empty
    if [[ ! -s "${admin_home}/.ssh/authorized_keys" ]]; then
        #> Flag that password login stays enabled
        #= Call `flag` with `${ADMIN_USER} has no SSH keys…`
        flag "${ADMIN_USER} has no SSH keys, leaving password login enabled"
        return 1
    fi
    #> Forbid root login over SSH
    #= Call `sshd_set PermitRootLogin no`
    sshd_set PermitRootLogin no
    #> Turn off SSH password login
    #= Call `sshd_set PasswordAuthentication no`
    sshd_set PasswordAuthentication no
    #> Limit SSH authentication to three tries
    #= Call `sshd_set` with `MaxAuthTries 3`, which may edit `/etc/ssh/sshd_config`
    sshd_set MaxAuthTries 3
    #> Set the SSH port
    #= Call `sshd_set` with `Port "$SSH_PORT"`, which may edit `/etc/ssh/sshd_config`
    sshd_set Port "$SSH_PORT"
    #> Restrict the ciphers SSH accepts
    #= Call `sshd_set Ciphers`
    sshd_set Ciphers "chacha20-poly1305@openssh.com,aes256-gcm@openssh.com,aes256-ctr"
    #>> Drop Diffie-Hellman moduli smaller than 3071 bits
    #= Write `/etc/ssh/moduli.safe` and move `/etc/ssh/moduli.safe` to `/etc/ssh/moduli`
    #-
    awk '$5 >= 3071' /etc/ssh/moduli > /etc/ssh/moduli.safe && mv /etc/ssh/moduli.safe /etc/ssh/moduli
    #> Delete the DSA and ECDSA host keys
    rm -f /etc/ssh/ssh_host_dsa_key* /etc/ssh/ssh_host_ecdsa_key*
    #> Generate an Ed25519 host key if there is none
    #= May generate an SSH key pair of type `ed25519` in `ssh_host_ed25519_key`, with no passphrase
    [[ -f /etc/ssh/ssh_host_ed25519_key ]] || ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key
    #> Restore the old sshd config if validation fails
    #-
    #= Run `sshd` with `-t`, or else write `/etc/ssh/sshd_config`, then return failure
    if ! sshd -t 2>>"$REPORT"; then
        #> Put back the saved sshd config
        #= Copy `${ROLLBACK_DIR}${SSHD_CONFIG}` to `$SSHD_CONFIG`
        cp -a "${ROLLBACK_DIR}${SSHD_CONFIG}" "$SSHD_CONFIG"
        flag "sshd rejected the new configuration; the previous one was restored"
        return 1
    fi
    #> Reload the SSH service under either name
    #= Reload service `ssh`, or else reload service `sshd`
    systemctl reload ssh 2>/dev/null || systemctl reload sshd
}

#> Apply kernel settings and disable unused modules
#= Define `harden_kernel` to write `60-baseline.conf`, `10-no-core-dumps.conf` and more
harden_kernel() {
    local conf=/etc/sysctl.d/60-baseline.conf
    #> Empty the config file
    #= Empty `$conf`, creating it if needed
    : > "$conf"
    #> Write each kernel parameter to the config file
    #= Append to `$conf` for each `param` in the keys of `KERNEL_PARAMS`
    for param in "${!KERNEL_PARAMS[@]}"; do
        #> Append the parameter and its value
        #= Append to `$conf`
        printf '%s = %s\n' "$param" "${KERNEL_PARAMS[$param]}" >> "$conf"
    done
    #> Reload all sysctl settings
    #= Load the kernel parameters from all system configuration files
    sysctl --system >/dev/null
    #> Block and unload each unused filesystem module
    #= For each `fs`, write `disable-${fs}.conf`; may unload kernel module `$fs`
    #-
    for fs in "${UNUSED_FS[@]}"; do
        #>> Stop the filesystem module from being loaded
        #= Write `install ${fs} /bin/false` to `disable-${fs}.conf`
        echo "install ${fs} /bin/false" > "/etc/modprobe.d/disable-${fs}.conf"
        #> Unload the module if it is loaded
        #= Unload kernel module `$fs`, depending on what `lsmod` shows
        lsmod | grep -q "^${fs} " && modprobe -r "$fs"
    done
    #> Disable core dumps for all users
    #= Write `'* hard core 0'` to `10-no-core-dumps.conf`
    echo '* hard core 0' > /etc/security/limits.d/10-no-core-dumps.conf
    #> Enable auditing on the kernel command line if absent
    #= Regenerate the GRUB boot configuration and more if `grep` fails
    if ! grep -q 'audit=1' /etc/default/grub; then
        #>> Add `audit=1` to GRUB's kernel arguments
        #= Edit the `GRUB_CMDLINE_LINUX` lines in `/etc/default/grub`
        #-
        sed -i 's/^GRUB_CMDLINE_LINUX="\(.*\)"/GRUB_CMDLINE_LINUX="\1 audit=1"/' /etc/default/grub
        #> Regenerate the GRUB configuration
        update-grub
    fi
}

#> Tighten password policy and check for risky accounts
#= Define `harden_accounts` to edit `/etc/login.defs` and more; may delete `/etc/sudoers.d/10-logging`
harden_accounts() {
    keep /etc/login.defs
    #> Set the maximum password age to 365 days
    #= Edit the `PASS_MAX_DAYS` lines in `/etc/login.defs`
    #-
    sed -i 's/^PASS_MAX_DAYS.*/PASS_MAX_DAYS\t365/' /etc/login.defs
    #> Require long, varied passwords
    #= Write `/etc/security/pwquality.conf.d/baseline.conf`
    printf 'minlen = 14\nminclass = 3\n' > /etc/security/pwquality.conf.d/baseline.conf
    #>> List accounts with an empty password
    #= Extract `blank` from `/etc/shadow`
    #-
    blank=$(awk -F: '$2 == "" {print $1}' /etc/shadow)
    #> Lock and flag every account with a blank password
    #-
    #= For each account, lock the password of user `$account`
    for account in $blank; do
        #> Lock the account's password
        #= Lock the password of user `$account`
        passwd -l "$account" >/dev/null
        flag "account ${account} had an empty password and was locked"
    done
    #>> Find accounts other than root with UID 0
    #-
    #= Get the extra roots with `paste`
    extra_roots=$(awk -F: '$3 == 0 && $1 != "root" {print $1}' /etc/passwd | paste -sd, -)
    #> Flag any extra root accounts
    #= May call `flag` with `other accounts have UID 0: ${extra_roots}`
    [[ -z $extra_roots ]] || flag "other accounts have UID 0: ${extra_roots}"
    #>> Take login shells away from system accounts
    #-
    #= For each line of `/etc/passwd`, may change the account `$name`
    while IFS=: read -r name _ uid _ _ _ shell; do
        #> Skip root and regular users
        #= Skip this round if `uid` equals 0 or `uid` is at least 1000
        (( uid == 0 || uid >= 1000 )) && continue
        #> Set the shell to `nologin` unless it already is
        #= May set the shell of user `$name` to `/usr/sbin/nologin`
        [[ $shell == */nologin ]] || usermod -s /usr/sbin/nologin "$name"
    done < /etc/passwd
    #> Restrict `su` to the `sudo` group
    dpkg-statoverride --update --add root sudo 4750 /bin/su
    #> Make sudo use a terminal and keep a log
    #= Write `/etc/sudoers.d/10-logging`
    echo 'Defaults use_pty, logfile="/var/log/sudo.log"' | install -m 0440 /dev/stdin /etc/sudoers.d/10-logging
    #> Delete the new sudoers file if it is invalid
    #= Check the syntax of the sudoers file `10-logging`, or else delete `/etc/sudoers.d/10-logging`
    visudo -cqf /etc/sudoers.d/10-logging || rm -f /etc/sudoers.d/10-logging
}

#> Reset the firewall to admit only SSH and monitoring
#-
harden_network() {
    #> Wipe all existing firewall rules
    #= Turn off the firewall and reset it to its defaults
    ufw --force reset >/dev/null
    #> Deny incoming traffic by default
    ufw default deny incoming
    #> Allow rate-limited connections to the SSH port
    ufw limit "${SSH_PORT}/tcp" comment 'ssh, rate limited'
    #> Open port 9100 to each monitoring network
    #= Open the firewall to some traffic for each `cidr`
    for cidr in ${MONITORING_NETS//,/ }; do
        ufw allow from "$cidr" to any port 9100 proto tcp comment 'node exporter'
    done
    #> Turn on the firewall without prompting
    ufw --force enable
    #> Configure a fail2ban jail for SSH
    #= Write `/etc/fail2ban/jail.d/sshd.local`
    cat > /etc/fail2ban/jail.d/sshd.local <<EOF
[sshd]
enabled = true
port = ${SSH_PORT}
maxretry = 4
bantime = 1h
EOF
    #> Enable and start fail2ban
    systemctl enable --now fail2ban.service
}

#> Fix file permissions and flag suspicious files
#= Define `sweep_filesystem` to write `$ROLLBACK_DIR/suid.now` and remount `/dev/shm`; may delete what `find` finds in `/home` and what `find` finds in `/root`
sweep_filesystem() {
    #> Give root ownership of the cron configuration
    chown root:root /etc/crontab /etc/cron.{hourly,daily,weekly,monthly,d}
    #> Close the cron configuration to everyone but its owner
    chmod og-rwx /etc/crontab /etc/cron.{hourly,daily,weekly,monthly,d}
    #>> Set the sticky bit on world-writable directories
    find / -xdev -type d -perm -0002 ! -perm -1000 -exec chmod +t {} + 2>/dev/null
    #> Save a sorted list of setuid and setgid files
    #= Find certain files under `/`, staying on one file system, then sort the lines, saving to `suid.now`
    find / -xdev -type f \( -perm -4000 -o -perm -2000 \) 2>/dev/null | sort > "${ROLLBACK_DIR}/suid.now"
    #>> Flag setuid files that are not on the allow list
    #= Call `flag` with `unexpected setuid binary: ${binary}` for each line
    comm -13 /etc/baseline/suid.allow "${ROLLBACK_DIR}/suid.now" | while read -r binary; do
        flag "unexpected setuid binary: ${binary}"
    done
    #> Count files with no valid owner or group
    #= Count the lines from `find` into `orphans`
    orphans=$(find / -xdev \( -nouser -o -nogroup \) 2>/dev/null | wc -l)
    #> Delete `.rhosts` and `.netrc` files from home directories
    find /home /root -maxdepth 2 \( -name .rhosts -o -name .netrc \) -print -delete
    #> Remount `/dev/shm` without exec, setuid or devices
    #= Remount `/dev/shm` with options `remount,noexec,nosuid,nodev`
    mount -o remount,noexec,nosuid,nodev /dev/shm
    #> Log the number of orphaned files
    #= Print `Filesystem sweep finished…`
    note "Filesystem sweep finished, ${orphans} files have no owner"
}

#> Require root
#= Exit with an error unless the script is run as root
#-
if [[ $EUID -ne 0 ]]; then
    #> Say that root is needed
    #= Print `This script changes system settings and must be run…`
    echo "This script changes system settings and must be run as root." >&2
    exit 77
fi
#> Take the admin user from the required first argument
#= Take the admin user from the first argument
#+ Set `ADMIN_USER` to the first argument, exiting with an error if that is unset or empty
ADMIN_USER=${1:?usage: $0 ADMIN_USER}
#> Exit if the admin user does not exist
#= Exit with an error unless the admin user exists
id "$ADMIN_USER" &>/dev/null || { echo "No such user: $ADMIN_USER" >&2; exit 67; }
#> Create private rollback and report directories
#= Create directories `$ROLLBACK_DIR` and `$(dirname "$REPORT")` with mode 0700
install -d -m 0700 "$ROLLBACK_DIR" "$(dirname "$REPORT")"
#> Log the start of the run
#= Print `Applying the baseline to $(hostname -f)…`
note "Applying the baseline to $(hostname -f), kernel $(uname -r)"

#> Keep apt from asking questions
export DEBIAN_FRONTEND=noninteractive
#> Install the firewall, audit and security packages
#= Install packages `ufw` and 5 more
apt-get install -y -qq ufw fail2ban auditd aide libpam-pwquality unattended-upgrades
#> Purge the telnet, rsh, NIS and talk packages
#= Purge the packages `telnet` and 4 more
apt-get purge -y telnet rsh-client rsh-server nis talk >/dev/null 2>&1
#> Stop and mask unneeded services
#-
#= For each unit, may stop and mask `${unit}.service`
for unit in avahi-daemon cups rpcbind bluetooth; do
    #> Skip services that are not installed
    #= Skip this round, depending on what `systemctl list-unit-files` shows
    systemctl list-unit-files "${unit}.service" --no-legend | grep -q . || continue
    #> Stop the service and prevent it from starting
    systemctl mask --now "${unit}.service"
done

#> Run each hardening step, flagging failures
for step in harden_ssh harden_kernel harden_accounts harden_network sweep_filesystem; do
    "$step" || flag "step ${step} did not complete"
done
#> Install the AppArmor tools and profiles
apt-get install -y -qq apparmor-utils apparmor-profiles
#> Enforce the AppArmor profiles for system daemons
aa-enforce /etc/apparmor.d/usr.sbin.* >> "$REPORT" 2>&1
#> Count the profiles still in complain mode
#= Get `complaining` from `aa-status`
complaining=$(aa-status --complaining 2>/dev/null)
#> Flag profiles that are not enforced
#= Call `flag` if `complaining` does not equal 0
(( complaining == 0 )) || flag "${complaining} AppArmor profiles are only in complain mode"
#> Log out idle shells after 15 minutes
#= Write `/etc/profile.d/idle-timeout.sh`
echo 'readonly TMOUT=900; export TMOUT' > /etc/profile.d/idle-timeout.sh
#> Allow only root to use `cron` and `at`
#= Write `/etc/cron.allow` and `/etc/at.allow` from the text `root`
echo root | tee /etc/cron.allow > /etc/at.allow
#> Delete the `cron` and `at` deny lists
rm -f /etc/cron.deny /etc/at.deny
#> Disable rebooting with Ctrl-Alt-Del
systemctl mask ctrl-alt-del.target
#> Check the permissions and keys in every home directory
#= May remove read, write and execute permission for others from each home
for home in /home/*/; do
    #> Get the directory's permission bits
    #= Get the octal permissions of `$home`
    #+ Set `mode` to the octal permissions of `$home`
    mode=$(stat -c '%a' "$home")
    #>> Remove other users' access if they have any
    (( 8#$mode & 7 )) && chmod o-rwx "$home"
    #> Skip homes without authorized keys
    #= Skip this round if `${home}.ssh/authorized_keys` is missing
    [[ -f ${home}.ssh/authorized_keys ]] || continue
    #>> Count the RSA keys shorter than 3072 bits
    #= Count certain lines from `ssh-keygen` into `weak`
    #-
    weak=$(ssh-keygen -lf "${home}.ssh/authorized_keys" | awk '/\(RSA\)$/ && $1 < 3072' | wc -l)
    #> Flag any weak keys
    (( weak )) && flag "${weak} short RSA key(s) are authorized in ${home}"
done
#> Forward logs if a log host is configured
#= Restart service `rsyslog` and more if `$LOG_HOST` is set
if [[ -n ${LOG_HOST:-} ]]; then
    #>> Send all syslog messages to the log host over TCP
    #= Write `/etc/rsyslog.d/90-forward.conf`
    echo "*.* @@${LOG_HOST}:514" > /etc/rsyslog.d/90-forward.conf
    #> Restart rsyslog if its config is valid
    #= Run `rsyslogd` with `-N1`; if that succeeds, restart service `rsyslog`
    rsyslogd -N1 2>/dev/null && systemctl restart rsyslog
fi
#> Restrict the installed compilers to root
#= Loop over `gcc`, `cc`, `clang` and `as`, with each in `compiler`
for compiler in gcc cc clang as; do
    #> Find the compiler, skipping it if absent
    #= Get the path, or else skip this round
    path=$(command -v "$compiler") || continue
    #> Make the real binary owner-only
    chmod 0700 "$(readlink -f "$path")"
done
#> Allow only the USB devices plugged in now
#= May run `usbguard generate-policy`, saving to `/etc/usbguard/rules.conf`
command -v usbguard >/dev/null && usbguard generate-policy > /etc/usbguard/rules.conf
#> Add packaged files with changed checksums to the report
#= Append to the report from `debsums`
debsums --changed 2>/dev/null | sed 's/^/modified: /' >> "$REPORT"
#> Audit changes to the account and sudoers files
#= Write `/etc/audit/rules.d/identity.rules`
printf -- '-w %s -p wa -k identity\n' /etc/{passwd,shadow,group,sudoers} > /etc/audit/rules.d/identity.rules
#> Load the audit rules
#= Run `augenrules` with `--load`
augenrules --load
#> Build the AIDE database if it does not exist
#= Run `aideinit` if `/var/lib/aide/aide.db` is missing
#-
if [[ ! -f /var/lib/aide/aide.db ]]; then
    #> Warn that building the integrity database is slow
    #= Print `Building the file integrity database…`
    note "Building the file integrity database, this can take several minutes"
    aideinit --yes --force >/dev/null
fi
#> Use the legal banner for local and remote logins
#= Write `/etc/baseline/legal-banner.txt` to `/etc/issue` and `/etc/issue.net`
tee /etc/issue /etc/issue.net < /etc/baseline/legal-banner.txt >/dev/null
#> Read the hardening index from the Lynis report
#= Get `score` from `lynis-report.dat`
#-
score=$(grep -oP '^hardening_index=\K\d+' /var/log/lynis-report.dat 2>/dev/null)
#> Log the number of findings and the score
#= Print `Done: ${findings} findings…`
note "Done: ${findings} findings, hardening index ${score:-not measured}"
#> Mail the report to the security contact, if set
#= Send an email to `$SECURITY_CONTACT` if it is set
[[ -n ${SECURITY_CONTACT:-} ]] && mail -s "Baseline report for $(hostname)" "$SECURITY_CONTACT" < "$REPORT"
#>> Exit with failure if there were any findings
#= Exit with status `$(( findings > 0 ))`
exit $(( findings > 0 ))
