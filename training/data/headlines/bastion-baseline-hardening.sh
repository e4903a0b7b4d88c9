#!/bin/bash
#> Make pipelines fail when any stage fails
set -o pipefail
#> Keep new files private from other users
umask 027
#> Stamp this run with the current date and time
readonly RUN_ID=$(date +%Y%m%d-%H%M%S)
#> Set this run's rollback directory
readonly ROLLBACK_DIR="/var/backups/baseline/rollback-${RUN_ID}"
readonly SSHD_CONFIG=/etc/ssh/sshd_config
#> Name the audit report after the host and run
readonly REPORT="/var/log/baseline/audit-$(hostname -s)-${RUN_ID}.txt"
#> Default the SSH port to 22
SSH_PORT=${SSH_PORT:-22}
#> List the filesystem modules to disable
UNUSED_FS=(cramfs freevxfs jffs2 hfs hfsplus udf)
#> Define the kernel settings to enforce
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
    findings=$((findings + 1))
}

#>> Copy a file into the rollback directory if it exists
keep() {
    #> Skip files that do not exist
    [[ -e $1 ]] || return 0
    #> Copy the file with its path into the rollback directory
    cp -a --parents "$1" "$ROLLBACK_DIR"
}

#>> Set an sshd option, replacing or appending its line
sshd_set() {
    local key=$1 value=$2
    if grep -qiE "^[#[:space:]]*${key}\b" "$SSHD_CONFIG"; then
        #>> Rewrite the option's line, even if commented out
        sed -ri "s|^[#[:space:]]*${key}\b.*|${key} ${value}|I" "$SSHD_CONFIG"
    else
        #> Append the option to the sshd config
        echo "${key} ${value}" >> "$SSHD_CONFIG"
    fi
}

#> Lock down the SSH server
harden_ssh() {
    #> Save the sshd config for rollback
    keep "$SSHD_CONFIG"
    #> Look up the admin user's home directory
    admin_home=$(getent passwd "$ADMIN_USER" | cut -d: -f6)
    #>> Skip SSH hardening if the admin has no authorized keys
    if [[ ! -s "${admin_home}/.ssh/authorized_keys" ]]; then
        #> Flag that password login stays enabled
        flag "${ADMIN_USER} has no SSH keys, leaving password login enabled"
        return 1
    fi
    #> Forbid root login over SSH
    sshd_set PermitRootLogin no
    #> Turn off SSH password login
    sshd_set PasswordAuthentication no
    #> Limit SSH authentication to three tries
    sshd_set MaxAuthTries 3
    #> Set the SSH port
    sshd_set Port "$SSH_PORT"
    #> Restrict the ciphers SSH accepts
    sshd_set Ciphers "chacha20-poly1305@openssh.com,aes256-gcm@openssh.com,aes256-ctr"
    #>> Drop Diffie-Hellman moduli smaller than 3071 bits
    awk '$5 >= 3071' /etc/ssh/moduli > /etc/ssh/moduli.safe && mv /etc/ssh/moduli.safe /etc/ssh/moduli
    #> Delete the DSA and ECDSA host keys
    rm -f /etc/ssh/ssh_host_dsa_key* /etc/ssh/ssh_host_ecdsa_key*
    #> Generate an Ed25519 host key if there is none
    [[ -f /etc/ssh/ssh_host_ed25519_key ]] || ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key
    #> Restore the old sshd config if validation fails
    if ! sshd -t 2>>"$REPORT"; then
        #> Put back the saved sshd config
        cp -a "${ROLLBACK_DIR}${SSHD_CONFIG}" "$SSHD_CONFIG"
        flag "sshd rejected the new configuration; the previous one was restored"
        return 1
    fi
    #> Reload the SSH service under either name
    systemctl reload ssh 2>/dev/null || systemctl reload sshd
}

#> Apply kernel settings and disable unused modules
harden_kernel() {
    local conf=/etc/sysctl.d/60-baseline.conf
    #> Empty the config file
    : > "$conf"
    #> Write each kernel parameter to the config file
    for param in "${!KERNEL_PARAMS[@]}"; do
        #> Append the parameter and its value
        printf '%s = %s\n' "$param" "${KERNEL_PARAMS[$param]}" >> "$conf"
    done
    #> Reload all sysctl settings
    sysctl --system >/dev/null
    #> Block and unload each unused filesystem module
    for fs in "${UNUSED_FS[@]}"; do
        #>> Stop the filesystem module from being loaded
        echo "install ${fs} /bin/false" > "/etc/modprobe.d/disable-${fs}.conf"
        #> Unload the module if it is loaded
        lsmod | grep -q "^${fs} " && modprobe -r "$fs"
    done
    #> Disable core dumps for all users
    echo '* hard core 0' > /etc/security/limits.d/10-no-core-dumps.conf
    #> Enable auditing on the kernel command line if absent
    if ! grep -q 'audit=1' /etc/default/grub; then
        #>> Add `audit=1` to GRUB's kernel arguments
        sed -i 's/^GRUB_CMDLINE_LINUX="\(.*\)"/GRUB_CMDLINE_LINUX="\1 audit=1"/' /etc/default/grub
        #> Regenerate the GRUB configuration
        update-grub
    fi
}

#> Tighten password policy and check for risky accounts
harden_accounts() {
    keep /etc/login.defs
    #> Set the maximum password age to 365 days
    sed -i 's/^PASS_MAX_DAYS.*/PASS_MAX_DAYS\t365/' /etc/login.defs
    #> Require long, varied passwords
    printf 'minlen = 14\nminclass = 3\n' > /etc/security/pwquality.conf.d/baseline.conf
    #>> List accounts with an empty password
    blank=$(awk -F: '$2 == "" {print $1}' /etc/shadow)
    #> Lock and flag every account with a blank password
    for account in $blank; do
        #> Lock the account's password
        passwd -l "$account" >/dev/null
        flag "account ${account} had an empty password and was locked"
    done
    #>> Find accounts other than root with UID 0
    extra_roots=$(awk -F: '$3 == 0 && $1 != "root" {print $1}' /etc/passwd | paste -sd, -)
    #> Flag any extra root accounts
    [[ -z $extra_roots ]] || flag "other accounts have UID 0: ${extra_roots}"
    #>> Take login shells away from system accounts
    while IFS=: read -r name _ uid _ _ _ shell; do
        #> Skip root and regular users
        (( uid == 0 || uid >= 1000 )) && continue
        #> Set the shell to `nologin` unless it already is
        [[ $shell == */nologin ]] || usermod -s /usr/sbin/nologin "$name"
    done < /etc/passwd
    #> Restrict `su` to the `sudo` group
    dpkg-statoverride --update --add root sudo 4750 /bin/su
    #> Make sudo use a terminal and keep a log
    echo 'Defaults use_pty, logfile="/var/log/sudo.log"' | install -m 0440 /dev/stdin /etc/sudoers.d/10-logging
    #> Delete the new sudoers file if it is invalid
    visudo -cqf /etc/sudoers.d/10-logging || rm -f /etc/sudoers.d/10-logging
}

#> Reset the firewall to admit only SSH and monitoring
harden_network() {
    #> Wipe all existing firewall rules
    ufw --force reset >/dev/null
    #> Deny incoming traffic by default
    ufw default deny incoming
    #> Allow rate-limited connections to the SSH port
    ufw limit "${SSH_PORT}/tcp" comment 'ssh, rate limited'
    #> Open port 9100 to each monitoring network
    for cidr in ${MONITORING_NETS//,/ }; do
        ufw allow from "$cidr" to any port 9100 proto tcp comment 'node exporter'
    done
    #> Turn on the firewall without prompting
    ufw --force enable
    #> Configure a fail2ban jail for SSH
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
sweep_filesystem() {
    #> Give root ownership of the cron configuration
    chown root:root /etc/crontab /etc/cron.{hourly,daily,weekly,monthly,d}
    #> Close the cron configuration to everyone but its owner
    chmod og-rwx /etc/crontab /etc/cron.{hourly,daily,weekly,monthly,d}
    #>> Set the sticky bit on world-writable directories
    find / -xdev -type d -perm -0002 ! -perm -1000 -exec chmod +t {} + 2>/dev/null
    #> Save a sorted list of setuid and setgid files
    find / -xdev -type f \( -perm -4000 -o -perm -2000 \) 2>/dev/null | sort > "${ROLLBACK_DIR}/suid.now"
    #>> Flag setuid files that are not on the allow list
    comm -13 /etc/baseline/suid.allow "${ROLLBACK_DIR}/suid.now" | while read -r binary; do
        flag "unexpected setuid binary: ${binary}"
    done
    #> Count files with no valid owner or group
    orphans=$(find / -xdev \( -nouser -o -nogroup \) 2>/dev/null | wc -l)
    #> Delete `.rhosts` and `.netrc` files from home directories
    find /home /root -maxdepth 2 \( -name .rhosts -o -name .netrc \) -print -delete
    #> Remount `/dev/shm` without exec, setuid or devices
    mount -o remount,noexec,nosuid,nodev /dev/shm
    #> Log the number of orphaned files
    note "Filesystem sweep finished, ${orphans} files have no owner"
}

#> Require root
if [[ $EUID -ne 0 ]]; then
    #> Say that root is needed
    echo "This script changes system settings and must be run as root." >&2
    exit 77
fi
#> Take the admin user from the required first argument
ADMIN_USER=${1:?usage: $0 ADMIN_USER}
#> Exit if the admin user does not exist
id "$ADMIN_USER" &>/dev/null || { echo "No such user: $ADMIN_USER" >&2; exit 67; }
#> Create private rollback and report directories
install -d -m 0700 "$ROLLBACK_DIR" "$(dirname "$REPORT")"
#> Log the start of the run
note "Applying the baseline to $(hostname -f), kernel $(uname -r)"

#> Keep apt from asking questions
export DEBIAN_FRONTEND=noninteractive
#> Install the firewall, audit and security packages
apt-get install -y -qq ufw fail2ban auditd aide libpam-pwquality unattended-upgrades
#> Purge the telnet, rsh, NIS and talk packages
apt-get purge -y telnet rsh-client rsh-server nis talk >/dev/null 2>&1
#> Stop and mask unneeded services
for unit in avahi-daemon cups rpcbind bluetooth; do
    #> Skip services that are not installed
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
complaining=$(aa-status --complaining 2>/dev/null)
#> Flag profiles that are not enforced
(( complaining == 0 )) || flag "${complaining} AppArmor profiles are only in complain mode"
#> Log out idle shells after 15 minutes
echo 'readonly TMOUT=900; export TMOUT' > /etc/profile.d/idle-timeout.sh
#> Allow only root to use `cron` and `at`
echo root | tee /etc/cron.allow > /etc/at.allow
#> Delete the `cron` and `at` deny lists
rm -f /etc/cron.deny /etc/at.deny
#> Disable rebooting with Ctrl-Alt-Del
systemctl mask ctrl-alt-del.target
#> Check the permissions and keys in every home directory
for home in /home/*/; do
    #> Get the directory's permission bits
    mode=$(stat -c '%a' "$home")
    #>> Remove other users' access if they have any
    (( 8#$mode & 7 )) && chmod o-rwx "$home"
    #> Skip homes without authorized keys
    [[ -f ${home}.ssh/authorized_keys ]] || continue
    #>> Count the RSA keys shorter than 3072 bits
    weak=$(ssh-keygen -lf "${home}.ssh/authorized_keys" | awk '/\(RSA\)$/ && $1 < 3072' | wc -l)
    #> Flag any weak keys
    (( weak )) && flag "${weak} short RSA key(s) are authorized in ${home}"
done
#> Forward logs if a log host is configured
if [[ -n ${LOG_HOST:-} ]]; then
    #>> Send all syslog messages to the log host over TCP
    echo "*.* @@${LOG_HOST}:514" > /etc/rsyslog.d/90-forward.conf
    #> Restart rsyslog if its config is valid
    rsyslogd -N1 2>/dev/null && systemctl restart rsyslog
fi
#> Restrict the installed compilers to root
for compiler in gcc cc clang as; do
    #> Find the compiler, skipping it if absent
    path=$(command -v "$compiler") || continue
    #> Make the real binary owner-only
    chmod 0700 "$(readlink -f "$path")"
done
#> Allow only the USB devices plugged in now
command -v usbguard >/dev/null && usbguard generate-policy > /etc/usbguard/rules.conf
#> Add packaged files with changed checksums to the report
debsums --changed 2>/dev/null | sed 's/^/modified: /' >> "$REPORT"
#> Audit changes to the account and sudoers files
printf -- '-w %s -p wa -k identity\n' /etc/{passwd,shadow,group,sudoers} > /etc/audit/rules.d/identity.rules
#> Load the audit rules
augenrules --load
#> Build the AIDE database if it does not exist
if [[ ! -f /var/lib/aide/aide.db ]]; then
    #> Warn that building the integrity database is slow
    note "Building the file integrity database, this can take several minutes"
    aideinit --yes --force >/dev/null
fi
#> Use the legal banner for local and remote logins
tee /etc/issue /etc/issue.net < /etc/baseline/legal-banner.txt >/dev/null
#> Read the hardening index from the Lynis report
score=$(grep -oP '^hardening_index=\K\d+' /var/log/lynis-report.dat 2>/dev/null)
#> Log the number of findings and the score
note "Done: ${findings} findings, hardening index ${score:-not measured}"
#> Mail the report to the security contact, if set
[[ -n ${SECURITY_CONTACT:-} ]] && mail -s "Baseline report for $(hostname)" "$SECURITY_CONTACT" < "$REPORT"
#>> Exit with failure if there were any findings
exit $(( findings > 0 ))
