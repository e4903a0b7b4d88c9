#!/bin/sh
#> Set the root of the virtual mailboxes
VMAIL="/var/vmail"
#> Ask Postfix for its configuration directory
#= Set `PF_ETC` to the Postfix setting `config_directory`
PF_ETC="$(postconf -h config_directory)"
#> Ask Postfix for the server's host name
#= Set `MX_NAME` to the Postfix setting `myhostname`
MX_NAME="$(postconf -h myhostname)"
#> Address reports to the domain's postmaster by default
#= Take `POSTMASTER` from `$MAILTO` or a default
#-
POSTMASTER="${MAILTO:-postmaster@${MX_NAME#*.}}"
#> Point at the previous mail log unless overridden
#= Default `MAILLOG` to `/var/log/mail.log.1`
MAILLOG="${MAILLOG:-/var/log/mail.log.1}"
#> Set the directory of the DKIM keys
#= Set `DKIM_KEYS` to `/etc/opendkim/keys`
DKIM_KEYS=/etc/opendkim/keys
#> Set the path of the quarantine
QUARANTINE=/var/lib/amavis/virusmails
#> Name the PID file after this script
#= Set `PIDFILE` to `/run/$(basename "$0" .sh).pid`
PIDFILE="/run/$(basename "$0" .sh).pid"
#> Allow 500 messages per sender by default
#= Default `SENDER_LIMIT` to `500`
SENDER_LIMIT="${SENDER_LIMIT:-500}"
#> Create a temporary file for the report, or exit
#= Create a temporary file, or else exit
REPORT="$(mktemp /tmp/mailhub-report.XXXXXX)" || exit 1

#> Add a line to the report
#= Define `report` to append the joined arguments to the report
report() {
    printf '%s\n' "$*" >>"$REPORT"
}

#> Add a heading to the report
heading() {
    printf '\n=== %s ===\n' "$1" >>"$REPORT"
}

#>> Run a query on the mail database, without headers
#= Define `sql` to run `$1` on MySQL database `mailserver`
sql() {
    mysql --defaults-extra-file=/etc/mailhub/db.cnf -N -B -e "$1" mailserver
}

#> Regenerate the Postfix maps from the database
rebuild_maps() {
    #> Export the active aliases to a new map file
    #= Run `SELECT source, destination FROM aliases WHERE active = 1` on MySQL database `mailserver`, saving to `virtual.new`
    sql "SELECT source, destination FROM aliases WHERE active = 1" >"$PF_ETC/virtual.new"
    #> Discard an empty export and keep the old map
    #-
    #= May delete `$PF_ETC/virtual.new`, then return failure
    if [ ! -s "$PF_ETC/virtual.new" ]; then
        #> Report that the alias export was empty
        #= Call `report` with `The alias export came back empty…`
        report "The alias export came back empty, so the old map stays in place."
        #> Delete the empty export
        rm -f "$PF_ETC/virtual.new"
        return 1
    fi
    #> Add the alias changes to the report
    #= Append to the report from `diff`
    #-
    diff "$PF_ETC/virtual" "$PF_ETC/virtual.new" | grep '^[<>]' >>"$REPORT"
    #> Replace the alias map with the new export
    #= Move `$PF_ETC/virtual.new` to `$PF_ETC/virtual`
    mv "$PF_ETC/virtual.new" "$PF_ETC/virtual"
    #> Rebuild each lookup table whose source is newer
    #= Loop over `virtual`, `transport` and `sender_access`, with each in `map`
    for map in virtual transport sender_access; do
        #> Rebuild the table if it is out of date
        [ "$PF_ETC/$map" -nt "$PF_ETC/$map.db" ] && postmap "hash:$PF_ETC/$map"
    done
    #> Reload Postfix if its configuration checks out
    #= Make Postfix reload its configuration and more
    postfix check && postfix reload 2>/dev/null
}

#> Clean up the mail queue and report on it
tend_queue() {
    #> Start the report's queue section
    #= Call `heading` with `Mail queue`
    heading "Mail queue"
    #>> Count the messages in the queue
    #= Count certain lines from the mail queue into `queued`
    #-
    queued=$(mailq | grep -c '^[0-9A-F]\{8,\}')
    #> Report the size of the queue
    #= Call `report` with `There are $queued messages waiting in the queue…`
    report "There are $queued messages waiting in the queue on $MX_NAME."
    #>> Delete queued bounces from `MAILER-DAEMON`
    postqueue -p | awk '/MAILER-DAEMON/ { sub(/[*!]$/, "", $1); print $1 }' | postsuper -d - 2>>"$REPORT"
    #> Report the most common reasons for delay
    postqueue -j | jq -r '.recipients[].delay_reason // empty' | cut -c1-90 | sort | uniq -c | sort -rn | head -5 >>"$REPORT"
    #> Add a breakdown of the deferred queue when it is long
    [ "$queued" -gt 200 ] && qshape deferred | head -n 12 >>"$REPORT"
    #> Retry delivery of all queued mail
    postqueue -f
}

#>> Disable accounts that sent more than the limit
catch_floods() {
    #> Start the section on heavy senders
    #= Call `heading` with `Accounts sending unusual amounts of mail`
    heading "Accounts sending unusual amounts of mail"
    #>> Count the messages sent by each authenticated user
    sed -n 's/.*sasl_username=\([^ ,]*\).*/\1/p' "$MAILLOG" | sort | uniq -c >"$REPORT.senders"
    #> Disable and disconnect each sender over the limit
    #-
    #= For each line of `$REPORT.senders`, may run `doveadm kick`
    while read -r sent account; do
        #> Skip senders within the limit
        #= Skip this round if `$sent` is at most `$SENDER_LIMIT`
        [ "$sent" -le "$SENDER_LIMIT" ] && continue
        #> Mark the mailbox as inactive in the database
        #= Call `sql` with `UPDATE mailboxes SET active = 0…`
        sql "UPDATE mailboxes SET active = 0 WHERE address = '$account'"
        #> Disconnect the account's sessions
        #= Run `doveadm kick`
        doveadm kick "$account" >/dev/null 2>&1
        #> Report that the account was disabled
        #= Call `report` with `Disabled $account after it sent $sent messages…`
        report "Disabled $account after it sent $sent messages (the limit is $SENDER_LIMIT)."
    done <"$REPORT.senders"
    #> Get the list of addresses banned by Fail2ban
    #= Get `banned` from the failures and bans of the jail `postfix-sasl`
    #-
    banned=$(fail2ban-client status postfix-sasl | sed -n 's/.*Banned IP list:[[:space:]]*//p')
    #> Report the banned addresses, if any
    #= Append `Currently banned: ${banned:-nobody}` to the report
    report "Currently banned: ${banned:-nobody}"
}

#> Train the spam filter and update its rules
train_filter() {
    #> Learn spam and ham from each mailbox
    #= For each `box`, may run `sa-learn` and more
    for box in "$VMAIL"/*/*/Maildir; do
        #> Skip mailboxes without a junk folder
        #= Skip this round unless `$box/.Junk/cur` exists
        [ -d "$box/.Junk/cur" ] || continue
        #> Learn the junk folder as spam
        #= Run `sa-learn` with `--no-sync --spam "$box/.Junk/cur"`
        sa-learn --no-sync --spam "$box/.Junk/cur" >/dev/null
        #>> Learn the past week's read messages as ham
        find "$box/cur" -type f -mtime -7 -name '*:2,*S*' -exec sa-learn --no-sync --ham {} + >/dev/null
    done
    #> Sync the spam database and expire old tokens
    #= Run `sa-learn` with `--sync --force-expire`
    sa-learn --sync --force-expire
    #> Update the spam rules and restart `amavis` on success
    #= Run `sa-update`; on success, run `spamassassin` and restart service `amavis`
    if sa-update --gpghomedir /var/lib/spamassassin/sa-update-keys; then
        #> Restart `amavis` if the rules pass the lint check
        #= Run `spamassassin` with `--lint` and restart service `amavis`
        spamassassin --lint && invoke-rc.d amavis restart >/dev/null
    fi
    #> Update the virus signatures, reporting any failure
    freshclam --quiet || report "The virus signatures could not be updated (status $?)."
}

#> Delete old trash, junk and quarantined mail
expire_mail() {
    #> Delete everyone's trash older than 30 days
    doveadm expunge -A mailbox Trash savedbefore 30d
    #> Delete everyone's junk older than two weeks
    doveadm expunge -A mailbox Junk savedbefore 2w
    #> Delete quarantined files older than 21 days
    #-
    #= Delete old files under `$QUARANTINE`
    find "$QUARANTINE" -type f -mtime +21 -print0 | xargs -0 -r rm -f
    #> Delete day-old files in the mailboxes' `tmp` directories
    find "$VMAIL" -path '*/Maildir/tmp/*' -type f -mmin +1440 -delete
    #> Delete vacation records older than 60 days
    sql "DELETE FROM vacation_log WHERE sent_at < NOW() - INTERVAL 60 DAY"
    #> Archive and remove the mailboxes of deleted addresses
    #-
    #= For each address, may create the tar archive `$addr.tgz` from the contents of `$dir`; on success, delete `$dir`
    for addr in $(sql "SELECT address FROM mailboxes WHERE deleted = 1"); do
        #>> Build the mailbox path from the domain and local part
        #= Form the directory from `$VMAIL` and the address
        #-
        dir="$VMAIL/${addr#*@}/${addr%@*}"
        #> Skip mailboxes that are already gone
        #= Skip this round unless `$dir` is a directory
        [ -d "$dir" ] || continue
        #> Archive the mailbox, then delete it
        #= Create the tar archive `$addr.tgz` from the contents of `$dir`; on success, delete `$dir`
        tar czf "/var/backups/mailboxes/$addr.tgz" -C "$dir" . && rm -rf "$dir"
    done
    #> Recalculate every user's quota
    #= Run `doveadm quota recalc`
    doveadm quota recalc -A
}

#> Warn users whose mailboxes are nearly full
quota_warnings() {
    #>> Send a warning to each user at 90% or more
    #= Send email to `$who` for each line picked from `doveadm`
    #-
    doveadm -f tab quota get -A | awk -F'\t' '$3 == "STORAGE" && $6+0 >= 90 { print $1, $6 }' | while read -r who used; do
        #> Mail the user a quota warning
        /usr/sbin/sendmail -oi -f "$POSTMASTER" "$who" <<MSG
Subject: Your mailbox is ${used}% full

Please delete some messages, or new mail will soon be refused.
MSG
    done
}

#> Check whether the server is on any blocklist
check_reputation() {
    #> Look up the server's IPv4 address
    #= Extract the IP from `host`
    #-
    ip=$(host -t A "$MX_NAME" | awk '/has address/ { print $NF; exit }')
    #>> Reverse the address's octets
    #= Extract `reversed` from the IP
    #-
    reversed=$(echo "$ip" | awk -F. '{ print $4 "." $3 "." $2 "." $1 }')
    #> Query each DNS blocklist for the address
    #= May call `report` for each `bl`
    for bl in bl1.example.com bl2.example.com dnsbl.example.com; do
        #> Report a listing if the blocklist answers
        #= May append `WARNING: $ip is listed on $bl` to the report
        [ -n "$(dig +short "$reversed.$bl")" ] && report "WARNING: $ip is listed on $bl"
    done
    #> Look up the address's reverse DNS name
    #= Get `ptr` from `dig`
    #+ Get `ptr` from the reverse DNS record of `$ip`, showing only the values
    ptr=$(dig +short -x "$ip" | sed 's/\.$//')
    #> Report a reverse name that does not match
    #= Call `report` unless `$ptr` is `$MX_NAME`
    [ "$ptr" = "$MX_NAME" ] || report "Reverse DNS for $ip is '$ptr' instead of $MX_NAME."
    #> Send a test message through the local server
    #= Run `swaks` with `--silent 2 --server localhost --tls --to "loopback@${MX_NAME#*.}"`
    swaks --silent 2 --server localhost --tls --to "loopback@${MX_NAME#*.}" || report "The test message was refused."
}

#> Create this month's DKIM key for each domain
#= Define `rotate_dkim`, which may append to `$zone` and reload BIND, and more
rotate_dkim() {
    #> Name the selector after the year and month
    selector="m$(date +%Y%m)"
    #> Generate a key for each domain that lacks one
    #= For each domain, may reload the DNS zone `$domain` and more
    for domain in $(sql "SELECT name FROM domains ORDER BY name"); do
        #> Skip domains that already have this month's key
        #= Skip this round if `$selector.private` exists
        [ -f "$DKIM_KEYS/$domain/$selector.private" ] && continue
        #> Create the domain's key directory
        mkdir -p "$DKIM_KEYS/$domain"
        #> Generate a 2048-bit DKIM key
        opendkim-genkey -b 2048 -d "$domain" -s "$selector" -D "$DKIM_KEYS/$domain"
        #> Give the private key to `opendkim`
        #= Change the owner and group of `$selector.private` to `opendkim`
        chown opendkim:opendkim "$DKIM_KEYS/$domain/$selector.private"
        #> Point at the domain's zone file
        #= Set `zone` to `/etc/bind/zones/db.$domain`
        zone="/etc/bind/zones/db.$domain"
        #> Append the key's DNS record to the zone
        #= Append the contents of `$selector.txt` to `$zone`
        cat "$DKIM_KEYS/$domain/$selector.txt" >>"$zone"
        #>> Read the zone's serial number
        #= Get `serial` from `$zone`
        #-
        serial=$(grep -i '; *serial' "$zone" | tr -cd '0-9')
        #> Increase the zone's serial by one
        #-
        #= Replace `$serial` with `$((serial + 1))` in `$zone`
        sed -i "s/$serial/$((serial + 1))/" "$zone"
        #> Reload the zone if it is valid
        #= Run `named-checkzone` and run `rndc` with `reload "$domain"`
        named-checkzone -q "$domain" "$zone" && rndc reload "$domain"
    done
}

#> Renew the TLS certificate when it nears expiry
renew_cert() {
    #> Point at the host's live certificate directory
    #= Set `live` to `/etc/letsencrypt/live/$MX_NAME`
    live="/etc/letsencrypt/live/$MX_NAME"
    #>> Return if the certificate is good for 30 more days
    #= Return unless the certificate in `cert.pem` expires within 2592000 seconds
    openssl x509 -checkend 2592000 -noout -in "$live/cert.pem" >/dev/null && return 0
    #> Renew the certificate, or report the failure and return
    certbot renew --quiet --cert-name "$MX_NAME" || { report "Certificate renewal FAILED."; return 1; }
    #> Combine the key and chain into one private file
    #= Write `/etc/ssl/private/$MX_NAME.pem` and more
    (umask 077; cat "$live/privkey.pem" "$live/fullchain.pem" >"/etc/ssl/private/$MX_NAME.pem")
    #> Reload Dovecot and Postfix
    #= Reload service `dovecot` and `postfix`
    service dovecot reload && service postfix reload
}

#> Exit if running on battery power
#= Run `on_ac_power` if the program `on_ac_power` is installed
#-
if which on_ac_power >/dev/null 2>&1; then
    #> Check the power source
    on_ac_power
    [ $? -eq 1 ] && exit 0
fi
#> Exit if an earlier run is still going
#= Check if `$PIDFILE` exists and process `$(cat "$PIDFILE")` exists
if [ -f "$PIDFILE" ] && ps -p "$(cat "$PIDFILE")" >/dev/null; then
    #> Log that the earlier run has not finished
    logger -p mail.warning -t mailhub "previous run (pid $(cat "$PIDFILE")) has not finished yet"
    exit 0
fi
#> Write this process's ID to the PID file
#= Write the process ID of this shell to the PID file
echo $$ >"$PIDFILE"
#> Remove the PID file and report files on exit
#= When the shell exits, delete `$PIDFILE`, `$REPORT` and `$REPORT.*`
trap 'rm -f "$PIDFILE" "$REPORT" "$REPORT".*' EXIT
#>> Wait a random time under 15 minutes when not interactive
tty -s || sleep $(( $(od -An -N2 -tu2 /dev/urandom) % 900 ))

#> Rebuild the Postfix maps
rebuild_maps
#> Tend the mail queue
tend_queue
#> Look for accounts that send too much
catch_floods
#> Train the spam filter, discarding errors
#= Call `train_filter` to update ClamAV's signatures; may update SpamAssassin's rules and download SpamAssassin's rules, and more
train_filter 2>/dev/null
#> Delete expired mail
expire_mail
#> Check the server's reputation and certificate
#= Call `check_reputation` to check the reputation
check_reputation; renew_cert
#> Send the quota warnings on Mondays
#= Call `quota_warnings` if the output of `date +%u` equals 1
[ "$(date +%u)" -eq 1 ] && quota_warnings
#> Rotate the DKIM keys on the first of the month
#= Call `rotate_dkim` if the output of `date +%d` is `01`
[ "$(date +%d)" = 01 ] && rotate_dkim
#> Run the local daily hooks
run-parts --report /etc/mailhub/daily.d >>"$REPORT" 2>&1
heading "Delivery statistics"
#> Add yesterday's delivery summary to the report
#= Run `pflogsumm`, appending to the report
pflogsumm -d yesterday --problems_first --detail 10 "$MAILLOG" >>"$REPORT"
#> Report the disk space used by each domain
#= Append to `$REPORT`
#-
(cd "$VMAIL" && du -sm -- * | sort -rn | awk '{ printf "%8d MB  %s\n", $1, $2 }') >>"$REPORT"
#> Wrap the report and mail it to the postmaster
fold -s -w 100 "$REPORT" | mail -s "Daily mail report for $MX_NAME, $(date '+%A %e %B')" "$POSTMASTER"
#> Keep a compressed copy of the report for this weekday
#= Write the gzip-compressed contents of the report to `/var/log/mailhub/report.$(date +%a).gz`
gzip -c "$REPORT" >"/var/log/mailhub/report.$(date +%a).gz"
