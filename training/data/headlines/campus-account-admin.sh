#!/bin/bash
#> Fail a pipeline if any of its commands fails
#+ Fail a pipeline if any of its commands fails
set -o pipefail
#> Make unmatched globs expand to nothing
shopt -s nullglob
#> Set the default roster file from the registrar
#= Take the roster file from `$ROSTER` or a default
RosterFile="${ROSTER:-/srv/registrar/exports/current-enrolment.csv}"
#> Set the base of the home directories
#= Set `HomeBase` to `/export/home`
HomeBase=/export/home
#> Keep departed users' archives in a directory per year
#= Set `ArchiveDir` to `/export/archive/departed/$(date +%Y)`
ArchiveDir="/export/archive/departed/$(date +%Y)"
#> Set the LDAP base for people
#= Set `PeopleBase` to `ou=People,dc=campus,dc=example,dc=com`
PeopleBase="ou=People,dc=campus,dc=example,dc=com"
#> Collect the options for binding to LDAP as admin
#= Set the LDAP options
LdapOpts=(-x -H ldaps://directory.example.com -D "cn=admin,dc=campus,dc=example,dc=com" -y /root/.ldap-secret)
#> Default the grace period to 90 days
#= Set `GraceDays` to `$GRACE_DAYS`, or `90` if that is empty
GraceDays=${GRACE_DAYS:-90}
#> Name the administrator, preferring the `sudo` user
#= Take `Admin` from `$SUDO_USER` or a default
Admin="${SUDO_USER:-$(logname 2>/dev/null || whoami)}"
#> Set the path of the audit log
#= Set the audit log to `/var/log/acctadm/audit.log`
AuditLog=/var/log/acctadm/audit.log
#> Use bold and red text only on a terminal
#= If standard output is a terminal, set `Bold`, `Red` and `Plain`
if [ -t 1 ]; then
   #> Get the terminal codes for bold, red and reset
   #= Set `Bold`, `Red` and `Plain`
   #-
   Bold=$(tput bold) Red=$(tput setaf 1) Plain=$(tput sgr0)
fi

#> Record an action in the audit log and show it
Audit() {
   echo "$(date -Is) [$Admin] $*" | tee -a "$AuditLog"
}

#> Print an error in red and exit
Fatal() {
   echo -e "${Red}${Bold}Error:${Plain} $1" >&2
   exit "${2:-1}"
}

#> Ask a yes-or-no question
Confirm() {
   #> Prompt for a one-key answer
   read -r -n 1 -p "$1 [y/N] " Answer < /dev/tty
   echo
   #> Succeed only if the answer is yes
   #= Check if the answer is `y` or `Y`
   #+ Check if `$Answer` is `y` or `Y`
   [[ $Answer =~ ^[Yy]$ ]]
}

#>> Print the first unused user ID from 20000 up
NextUid() {
   #-
   getent passwd | cut -d: -f3 | sort -nu | awk 'BEGIN {n=20000} $1==n {n++} END {print n}'
}

#>> Derive an unused login from a first and last name
#= Define `MakeLogin` to make the login
MakeLogin() {
   #>> Reduce the initial and surname to eight lowercase letters
   local Stem=$(echo "${1:0:1}$2" | iconv -t ASCII//TRANSLIT | tr A-Z a-z | tr -cd a-z | cut -c1-8)
   local Try=$Stem N=1
   #> Add a rising number until the login is free
   #= Set `Try` to `$Stem$((++N))` repeatedly while user `$Try` exists
   while id "$Try" &>/dev/null; do Try="$Stem$((++N))"; done
   echo "$Try"
}

#> Create an account with its home, quota and password
AddAccount() {
   #> Take the login, full name and department
   #= Set `Login`, `FullName` and `Dept`
   local Login=$1 FullName=$2 Dept=$3
   #>> Abort unless the login is a valid user name
   #= Exit unless `$Login` matches `^[a-z][a-z0-9_-]{1,31}$` (for text such as `afoo`)
   [[ $Login =~ ^[a-z][a-z0-9_-]{1,31}$ ]] || Fatal "'$Login' is not a valid login name"
   #> Create the department's group if it is missing
   #= Create group `$Dept` unless group `$Dept` exists
   getent group "$Dept" >/dev/null || groupadd "$Dept"
   #>> Place the home under the login's first letter
   #= Set `Home` to `$HomeBase/${Login:0:1}/$Login`
   #-
   local Home="$HomeBase/${Login:0:1}/$Login"
   #> Create the user with a home directory, or abort
   #= Run `useradd` (create a user account), or else exit
   useradd -m -d "$Home" -k /etc/skel.campus -u "$(NextUid)" -g "$Dept" -s /bin/bash -c "$FullName" "$Login" || Fatal "useradd failed for $Login"
   #> Add the user to the lab and printing groups
   usermod -aG labusers,printing "$Login"
   #> Generate a random 14-character password
   #+ Set `Password` to a random text of 14 characters from the set `A-HJ-NP-Za-km-z2-9`
   Password=$(tr -dc 'A-HJ-NP-Za-km-z2-9' </dev/urandom | head -c 14)
   #> Set the user's password
   echo "$Login:$Password" | chpasswd
   #> Force a password change at first login
   chage -d 0 -M 365 -W 14 "$Login"
   #> Give the user the same password in Samba
   #= Pass `$Password` and `$Password` in the format `%s\n%s\n` through `smbpasswd`
   printf '%s\n%s\n' "$Password" "$Password" | smbpasswd -s -a "$Login" >/dev/null
   #> Set the user's disk quota
   #= Run `setquota` with `-u "$Login" 5000000 5500000 0 0 "$HomeBase"`
   setquota -u "$Login" 5000000 5500000 0 0 "$HomeBase"
   #> Create the user's private `.ssh` directory
   #= Create directory `$Home/.ssh` with mode 700
   install -d -m 700 -o "$Login" -g "$Dept" "$Home/.ssh"
   #> Generate an SSH key without a passphrase as the user
   su - "$Login" -c "ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519"
   #> Let the web server pass through the home directory
   #= Set `u:apache:--x` in the ACL of `$Home`
   setfacl -m u:apache:--x "$Home"
   #> Restore the home's SELinux labels if SELinux is enabled
   #= Restore the SELinux labels of `$Home` if SELinux is enabled
   selinuxenabled && restorecon -RF "$Home"
   #> Add the user to the LDAP directory
   #= Run `ldapadd`, with input from the here-document
   ldapadd "${LdapOpts[@]}" >/dev/null <<LDIF
dn: uid=$Login,$PeopleBase
objectClass: inetOrgPerson
cn: $FullName
sn: ${FullName##* }
LDIF
   #> Fill in the welcome letter and print it
   #= Pass `/etc/acctadm/welcome.txt` through `lp`
   sed -e "s/@LOGIN@/$Login/g" -e "s/@PASSWORD@/$Password/" /etc/acctadm/welcome.txt | lp -s -d helpdesk
   #> Record the new account in the audit log
   #= Call `Audit` with `created $Login ($FullName) in department $Dept…`
   Audit "created $Login ($FullName) in department $Dept with home $Home"
}

#>> Lock an account, end its sessions and remove its crontab
Suspend() {
   #> Lock and expire the account and disable its shell
   usermod --lock --expiredate 1 --shell /sbin/nologin "$1"
   #> End the user's sessions
   #= End all sessions of user `$1`
   loginctl terminate-user "$1" 2>/dev/null
   #> Kill the user's remaining processes
   pkill -KILL -u "$1"
   #> Save the user's crontab, then remove it
   #= Write the cron jobs of user `$1` to `$1.crontab`; on success, delete all of the cron jobs of user `$1`
   crontab -l -u "$1" > "$ArchiveDir/$1.crontab" 2>/dev/null && crontab -r -u "$1"
   #>> Cancel the user's queued `at` jobs
   atq | awk -v u="$1" '$NF == u {print $1}' | xargs --no-run-if-empty atrm
   #> Look up the user's home directory
   #+ Set `Home` to the home directory of user `$1`
   Home=$(getent passwd "$1" | cut -d: -f6)
   #> Disable the user's authorized SSH keys by renaming the file
   #= If `$Home/.ssh/authorized_keys` exists, move `$Home/.ssh/authorized_keys` to `authorized_keys.disabled`
   [ -f "$Home/.ssh/authorized_keys" ] && mv "$Home/.ssh/authorized_keys"{,.disabled}
   #> Mark the account as suspended
   touch "/var/lib/acctadm/suspended/$1"
   #> Log the suspension and its grace period
   #= Call `Audit` with `suspended $1; files will be kept…`
   Audit "suspended $1; files will be kept for another $GraceDays days"
}

#>> Archive a user's home, then delete the account
#= Define `Purge` to write `$Tarball` and `/etc/aliases.bak`, delete `/etc/sudoers.d/50-$1`, `/var/lib/acctadm/suspended/$1` and more, and delete the user `$1` and its home directory
Purge() {
   #> Refuse to purge a system account
   #= Exit if the user ID of `$1` is less than 1000
   [ "$(id -u "$1")" -ge 1000 ] || Fatal "refusing to purge system account $1"
   #> Find the user's home directory
   #= Get `Home` from `eval echo`
   Home=$(eval echo "~$1")
   #> Name the archive after the user and date
   #= Set `Tarball` to `$ArchiveDir/$1-$(date +%Y%m%d).tar.bz2`
   Tarball="$ArchiveDir/$1-$(date +%Y%m%d).tar.bz2"
   #> Archive the home directory, aborting on failure
   if ! tar --acls --xattrs --exclude=.cache -cjpf "$Tarball" -C "${Home%/*}" "${Home##*/}"; then
      #> Delete the incomplete archive
      #= Delete the tarball
      rm -f "$Tarball"
      #> Abort, leaving the account in place
      #= Exit with `could not archive $Home…`
      Fatal "could not archive $Home; the account has been left in place"
   fi
   #> Make the archive read-only and immutable
   #= Make `$Tarball` immutable and more
   chmod 400 "$Tarball" && chattr +i "$Tarball"
   #> Delete the user's files in the temporary and scratch directories
   #= Delete certain files under `/tmp`, `/var/tmp` and `/scratch`, staying on one file system, including the starting points themselves if they qualify
   find /tmp /var/tmp /scratch -xdev -user "$1" -depth -delete 2>/dev/null
   #> Remove the user from Samba
   #= Run `pdbedit` with `-x -u "$1"`
   pdbedit -x -u "$1" &>/dev/null
   #> Delete the user's LDAP entry, logging any failure
   #= Run `ldapdelete` with `"${LdapOpts[@]}" "uid=$1,$PeopleBase"`
   ldapdelete "${LdapOpts[@]}" "uid=$1,$PeopleBase" || Audit "no directory entry removed for $1"
   #> Delete the user along with their home directory
   userdel --remove "$1"
   #> Remove the user's mail alias and rebuild the aliases
   sed -i.bak "/^$1:/d" /etc/aliases && newaliases
   #> Remove the user's sudo rules and suspension marker
   rm -f "/etc/sudoers.d/50-$1" "/var/lib/acctadm/suspended/$1"
}

#> Give a user the right to restart printing
GrantSudo() {
   #> Create a temporary file for the rule
   #= Create a temporary file, or else exit
   Draft=$(mktemp /tmp/sudoers.XXXXXX) || Fatal "cannot create a temporary file"
   #> Write a rule for restarting `cups` without a password
   #= Write `$1 ALL=(root) NOPASSWD: /usr/bin/systemctl restart cups` to `$Draft`
   echo "$1 ALL=(root) NOPASSWD: /usr/bin/systemctl restart cups" > "$Draft"
   #> Install the rule only if it validates
   #= Install `$Draft` to `/etc/sudoers.d/50-$1` with mode 0440 and more
   visudo -cqf "$Draft" && install -m 0440 "$Draft" "/etc/sudoers.d/50-$1"
   #> Delete the draft
   rm -f "$Draft"
}

#> Print a security review of the accounts
#= Define `Review`, which may send an email to `$Who` and more
Review() {
   #> Print the heading for extra root accounts
   #= Print `Accounts other than root that have user ID 0:${Plain}`
   echo "${Bold}Accounts other than root that have user ID 0:${Plain}"
   #>> List accounts other than `root` with user ID 0
   awk -F: '$3 == 0 && $1 != "root" {print "  " $1}' /etc/passwd
   #>> List accounts with an empty password
   awk -F: 'length($2) == 0 {print "  no password: " $1}' /etc/shadow
   #> Show user IDs that appear more than once
   #-
   cut -d: -f3 /etc/passwd | sort -n | uniq -d | sed 's/^/  duplicate uid: /'
   #> List users who have not logged in for a year
   #= Pass the output of `lastlog` through `tail`, `awk` and `fmt`
   lastlog --before 365 --user 20000-60000 | tail -n +2 | awk '{print $1}' | fmt -w 72
   #> List home files with no known owner or group
   find "$HomeBase" -xdev \( -nouser -o -nogroup \) -printf '%u:%g %p\n' | head -50
   #> Compare the setuid files with the baseline
   #= Find certain files under `/`, staying on one file system; sort the lines; then print the differences between `setuid.baseline` and the input
   find / -xdev -type f -perm -4000 2>/dev/null | sort | diff /var/lib/acctadm/setuid.baseline -
   #> Show the ten largest home directories
   du -xsh "$HomeBase"/?/* | sort -rh | head -n 10
   #> Check the password and group files without changing them
   #= Run `pwck` with `-r -q`
   pwck -r -q; grpck -r
   #> Mail each user who is over their disk quota
   #= For each `Who`, email the input to `$Who`, with input from `quota`
   for Who in $(repquota -u "$HomeBase" | awk '$2 ~ /^\+/ {print $1}'); do
      #> Send the user their quota report
      quota -s -u "$Who" | mail -s "Your home directory on $(hostname -f) is over quota" "$Who"
   done
}

#> Abort unless running as root
#= Exit unless the script is run as root
(( EUID == 0 )) || Fatal "this tool changes system accounts and must be run with sudo" 77
#> Open the lock file on descriptor 200
#+ Open `/var/lock/acctadm.lock` for writing as file descriptor 200
exec 200>/var/lock/acctadm.lock
#> Wait up to 30 seconds for the lock, or abort
#= Exit if `flock` fails
flock -w 30 200 || Fatal "another administrator is running acctadm right now"
#> Create the archive and suspension directories
mkdir -p "$ArchiveDir" /var/lib/acctadm/suspended
#> Back up the account databases
cp -p --backup=numbered /etc/{passwd,shadow,group,gshadow} /var/backups/accounts/

#> Run the chosen account action
#= May delete data and more, depending on the first argument
case "$1" in
   import)
      #> Abort if the roster cannot be read
      #= Exit unless the roster file is readable
      [ -r "$RosterFile" ] || Fatal "cannot read the roster at $RosterFile"
      #> Create an account for each new student in the roster
      #= Call `AddAccount` and more for each line
      while IFS=, read -r StudentId First Last Dept; do
         #> Skip students who already have an account
         grep -q "^$StudentId " /var/lib/acctadm/idmap && continue
         #> Work out a login for the student
         #= Get `Login` from `MakeLogin`
         Login=$(MakeLogin "$First" "$Last")
         #> Create the student's account
         AddAccount "$Login" "$First $Last" "${Dept,,}"
         #> Record which login belongs to the student
         #= Append `$StudentId $Login` to `/var/lib/acctadm/idmap`
         echo "$StudentId $Login" >> /var/lib/acctadm/idmap
      done < <(tail -n +2 "$RosterFile" | tr -d '\r"')
      ;;
   suspend)
      #> Suspend the user after confirmation
      #= Call `Suspend` to end the sessions of `$2` and kill the matching processes; may delete the cron jobs
      Confirm "Suspend $2 and end all of their sessions?" && Suspend "$2"
      ;;
   expire)
      #> Purge accounts suspended for longer than the grace period
      #= For each `Marker`, call `Purge` to write `$Tarball` and `/etc/aliases.bak`, delete `/etc/sudoers.d/50-$(basename "$Marker")`, `/var/lib/acctadm/suspended/$(basename "$Marker")` and more, and delete the user `$(basename "$Marker")` and its home directory
      for Marker in $(find /var/lib/acctadm/suspended -type f -mtime +"$GraceDays"); do
         #> Purge the account named by the marker
         Purge "$(basename "$Marker")"
      done
      ;;
   unlock)
      #> Clear the user's failed login count
      #= Run `faillock` with `--user "$2" --reset`
      faillock --user "$2" --reset
      ;;
   sudo) GrantSudo "$2" ;;
   review)
      #> Page through the account review
      #= Call `Review`, which may send an email to `$Who` and more, then page through the text, if `${PAGER:-less -R}` is `less -R`
      Review 2>&1 | ${PAGER:-less -R}
      ;;
   *)
      #> Abort on an unknown action
      #= Print `unknown action '$1'…` and exit
      Fatal "unknown action '$1' (try import, suspend, expire, unlock, sudo or review)" 64
      ;;
esac
#> Rebuild the NIS maps if `/var/yp` exists
#= Run the default `make` target in `/var/yp` if it exists
[ -d /var/yp ] && make -s -C /var/yp
#> Invalidate the cached users and groups
#= Run `nscd` with `-i passwd -i group`, ignoring failure
nscd -i passwd -i group 2>/dev/null || true
