#!/bin/bash
#> Load the shared setup functions
source setup/functions.sh
#> Load the saved settings if they exist
#= Load `/etc/postbox.conf` if it exists
[ -f /etc/postbox.conf ] && source /etc/postbox.conf
#> Default the storage root to `/home/postbox-data`
#= Default `STORAGE_ROOT` to `/home/postbox-data`
STORAGE_ROOT=${STORAGE_ROOT:-/home/postbox-data}
#> Set the path of the mail users database
#= Set the users database to `$STORAGE_ROOT/mail/users.sqlite`
USERS_DB=$STORAGE_ROOT/mail/users.sqlite
#> Name the DKIM selector after the current month
#= Set `DKIM_SELECTOR` to `mail$(date +%Y%m)`
DKIM_SELECTOR="mail$(date +%Y%m)"
#> Set the paths of the TLS key and certificate
#= Set `TLS_KEY` and `TLS_CERT`
TLS_KEY=$STORAGE_ROOT/ssl/private_key.pem TLS_CERT=$STORAGE_ROOT/ssl/certificate.pem
#> Pin the webmail version
#= Set `WEBMAIL_VERSION` to `1.6.9`
WEBMAIL_VERSION=1.6.9

#>> Run a command, showing its output only on failure
function quietly {
	#> Create a temporary file for the output
	#= Set `out` to a new temporary file
	local out=$(mktemp)
	#> Run the command, exiting with its output on failure
	#-
	if ! "$@" &> "$out"; then
		#> Say which command failed
		echo "FAILED: $*"
		#> Show the captured output, indented
		#+ Print `$out`, adding 4 spaces to the start of each line
		sed 's/^/    /' "$out"
		exit 1
	fi
	#> Delete the captured output
	#= Delete `$out`
	rm -f "$out"
}

#> Print a DNS record as a zone file line
#= Define `zone_line` to print `$1.`, `$2` and `$3` in the format `%-40s IN %-5s %s\n`
function zone_line {
	printf '%-40s IN %-5s %s\n' "$1." "$2" "$3"
}

#> Ask for the first email address if none is set
#= Check if `$FIRST_ADDRESS` is empty
if [ -z "${FIRST_ADDRESS:-}" ]; then
	#> Guess the domain from the machine's hostname
	#= Get `GUESS` from this machine's fully qualified host name
	#-
	GUESS=$(hostname --fqdn | sed -e 's/^\(box\|mail\)\.//')
	#> Prompt for the address with a suggested default
	read -e -p "Your email address: " -i "me@$GUESS" FIRST_ADDRESS
	#> Keep asking until the address is valid
	while ! validate_email "$FIRST_ADDRESS"; do
		read -e -p "That is not a valid address. Try again: " FIRST_ADDRESS
	done
fi
#> Take the domain from the email address
#= Set `MAIL_DOMAIN` to what follows the first `@` in `$FIRST_ADDRESS`
#+ Set `MAIL_DOMAIN` to what follows the first `@` in `$FIRST_ADDRESS`
MAIL_DOMAIN=${FIRST_ADDRESS#*@}
#> Default the hostname to `box` under the mail domain
#= Default `PRIMARY_HOSTNAME` to `box.$MAIL_DOMAIN`
PRIMARY_HOSTNAME=${PRIMARY_HOSTNAME:-box.$MAIL_DOMAIN}
#> Use the machine's first address unless one is set
#= Give the public IP a default
#-
PUBLIC_IP=${PUBLIC_IP:-$(hostname -I | cut -d ' ' -f 1)}
#> Look up the reverse DNS name of the public IP
#= Get `PTR` from `dig`
#+ Get `PTR` from the reverse DNS record of `$PUBLIC_IP`, showing only the values
PTR=$(dig +short -x "$PUBLIC_IP" | sed 's/\.$//')
#> Warn if reverse DNS does not match the hostname
#= Print a warning if `$PTR` is not the primary hostname
#-
if [ "$PTR" != "$PRIMARY_HOSTNAME" ]; then
	#> Show the mismatched reverse DNS name
	#= Print `WARNING: reverse DNS for $PUBLIC_IP is '${PTR:-not set}', but…`
	echo "WARNING: reverse DNS for $PUBLIC_IP is '${PTR:-not set}', but it should be $PRIMARY_HOSTNAME."
	#> Explain that mail may be treated as spam
	#= Print `Other servers may treat your mail as spam until…`
	echo "Other servers may treat your mail as spam until your provider changes it."
fi
#>> Reverse the octets of the public IP
#= Extract the reversed IP from the public IP
#-
REVERSED_IP=$(echo "$PUBLIC_IP" | awk -F. '{print $4"."$3"."$2"."$1}')
#> Exit if the IP is on the block list
#= Exit with an error if `$REVERSED_IP.dnsbl.example.com` resolves
#+ Exit with an error if `$REVERSED_IP.dnsbl.example.com` resolves
if host "$REVERSED_IP.dnsbl.example.com" > /dev/null; then
	echo "The address $PUBLIC_IP is on a spam block list. Ask your provider for another one."
	exit 1
fi
#> Warn if outbound port 25 seems blocked
#= May print `WARNING: outbound connections on port 25 appear…`
nc -z -w5 mx.example.com 25 || echo "WARNING: outbound connections on port 25 appear to be blocked."
#> Save the settings to `/etc/postbox.conf`
#= Write the definitions of `STORAGE_ROOT` and 3 more to `/etc/postbox.conf`
declare -p STORAGE_ROOT PRIMARY_HOSTNAME PUBLIC_IP FIRST_ADDRESS > /etc/postbox.conf

#> Announce the mail server installation
#= Print `Installing Postfix (SMTP server) and Dovecot…`
echo "Installing Postfix (SMTP server) and Dovecot (IMAP server)..."
#> Purge Exim and Sendmail
quietly apt-get -y purge 'exim4*' 'sendmail*'
#> Preseed Postfix's install questions
debconf-set-selections <<< "postfix postfix/main_mailer_type select Internet Site"
#> Install the mail, spam filter and DKIM packages
#= Run `apt_install` with `postfix postfix-sqlite dovecot-imapd dovecot-lmtpd dovecot-sieve dovec…`
apt_install postfix postfix-sqlite dovecot-{imapd,lmtpd,sieve,sqlite} rspamd opendkim opendkim-tools sqlite3
#> Create the `vmail` user if it does not exist
#= Create system user `vmail` unless user `vmail` exists
id vmail > /dev/null 2>&1 || useradd -r -u 5000 -M -d "$STORAGE_ROOT/mail" -s /usr/sbin/nologin vmail
#> Create the mail and certificate directories
#= Create directories `$STORAGE_ROOT/mail/mailboxes` and 3 more
mkdir -p "$STORAGE_ROOT"/mail/{mailboxes,sieve,dkim} "$STORAGE_ROOT/ssl"

#> Generate a private key if there is none
#= Call `quietly openssl genrsa` and more if `$TLS_KEY` is missing
if [ ! -f "$TLS_KEY" ]; then
	#> Generate an RSA key readable only by its owner
	(umask 077; quietly openssl genrsa -out "$TLS_KEY" 3072)
fi
#>> Self-sign a certificate if missing or expiring within a day
#= Check if the certificate in `$TLS_CERT` expires within 86400 seconds
if ! openssl x509 -checkend 86400 -noout -in "$TLS_CERT" 2> /dev/null; then
	#> Create a one-year self-signed certificate for the hostname
	quietly openssl req -new -x509 -days 365 -key "$TLS_KEY" -subj "/CN=$PRIMARY_HOSTNAME" -out "$TLS_CERT"
fi

#> Create the users database on first run
#= Check if the users database is missing
if [ ! -f "$USERS_DB" ]; then
	#> Announce the new user database
	#= Print `Creating new user database: $USERS_DB`
	echo "Creating new user database: $USERS_DB"
	#> Create the `users` table
	echo "CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT UNIQUE, password TEXT, quota TEXT);" | sqlite3 "$USERS_DB"
	#> Create the `aliases` table
	sqlite3 "$USERS_DB" "CREATE TABLE aliases (source TEXT UNIQUE, destination TEXT NOT NULL);"
fi

#> Set Postfix's hostname and local destination
postconf -e "myhostname=$PRIMARY_HOSTNAME" "mydestination=localhost"
#> Point Postfix at the TLS certificate and key
#= Set `smtpd_tls_cert_file=$TLS_CERT` and 2 more in Postfix's `main.cf`
postconf -e "smtpd_tls_cert_file=$TLS_CERT" "smtpd_tls_key_file=$TLS_KEY" smtpd_tls_auth_only=yes
#> Relay only for authenticated users and local networks
postconf -e smtpd_relay_restrictions=permit_sasl_authenticated,permit_mynetworks,reject_unauth_destination
#> Limit messages to 50 MiB
postconf -e message_size_limit=$((50 * 1024 * 1024))
#> Enable the submission service
#= Run `postconf` with `submission/inet=submission inet n…`
postconf -M submission/inet="submission inet n - y - - smtpd"
#> Install a lookup map for domains, mailboxes and aliases
#= Write `virtual-$MAP.cf` for each `MAP` in `domains`, `mailboxes` and `aliases`
for MAP in domains mailboxes aliases; do
	#> Fill the database path into the map's template
	#= Write `/etc/postfix/virtual-$MAP.cf`
	#+ Write `conf/postfix-$MAP.cf` to `/etc/postfix/virtual-$MAP.cf`, replacing the first `@DBPATH@` on each line with `$USERS_DB`
	sed "s#@DBPATH@#$USERS_DB#" "conf/postfix-$MAP.cf" > "/etc/postfix/virtual-$MAP.cf"
done
#> Configure a relay host if one is set
#= Check if `$RELAY_HOST` is set
if [ -n "${RELAY_HOST:-}" ]; then
	#> Save the relay's login for Postfix
	#= Write `/etc/postfix/sasl_passwd`
	echo "[$RELAY_HOST]:587 $RELAY_USER:$RELAY_PASSWORD" > /etc/postfix/sasl_passwd
	#> Compile the password map and make it private
	postmap /etc/postfix/sasl_passwd && chmod 600 /etc/postfix/sasl_passwd{,.db}
	#> Send outgoing mail through the relay
	postconf -e "relayhost=[$RELAY_HOST]:587" smtp_sasl_auth_enable=yes
fi
#> Forward root's mail to the first address
#= May append `root: $FIRST_ADDRESS` to `/etc/aliases`
grep -q '^root:' /etc/aliases || echo "root: $FIRST_ADDRESS" >> /etc/aliases
#> Rebuild the aliases database
newaliases

#>> Comment out Dovecot's system-user authentication
#-
#= Put `#` before a match of `^\(!include auth-system.conf.ext\)` in `10-auth.conf`
sed -i 's/^\(!include auth-system.conf.ext\)/#\1/' /etc/dovecot/conf.d/10-auth.conf
#>> Uncomment Dovecot's SQL authentication
#= Edit `/etc/dovecot/conf.d/10-auth.conf`
#-
sed -i 's/^#\(!include auth-sql.conf.ext\)/\1/' /etc/dovecot/conf.d/10-auth.conf
#> Write Dovecot's mail location and TLS settings
#= Write `/etc/dovecot/conf.d/99-postbox.conf`
cat > /etc/dovecot/conf.d/99-postbox.conf << EOF
mail_location = maildir:$STORAGE_ROOT/mail/mailboxes/%d/%n
ssl = required
ssl_cert = <$TLS_CERT
ssl_key = <$TLS_KEY
EOF
#> Install the spam sieve script
#= Copy `conf/sieve-spam.txt` to `/etc/dovecot/sieve-spam.sieve`
cp conf/sieve-spam.txt /etc/dovecot/sieve-spam.sieve
#> Compile the spam sieve script
#= Compile the Sieve mail filter `sieve-spam.sieve`
sievec /etc/dovecot/sieve-spam.sieve
#> Give `vmail` the mailboxes and sieve scripts
#= Change the owner and group of `$STORAGE_ROOT/mail/mailboxes` and `$STORAGE_ROOT/mail/sieve` to `vmail`
chown -R vmail:vmail "$STORAGE_ROOT/mail/mailboxes" "$STORAGE_ROOT/mail/sieve"
#> Hide Dovecot's configuration from other users
#= Remove read, write and execute permission for others from `/etc/dovecot` recursively
chmod -R o-rwx /etc/dovecot

#> Set the domain's DKIM key directory
#= Set `DKIM_DIR` to `$STORAGE_ROOT/mail/dkim/$MAIL_DOMAIN`
DKIM_DIR=$STORAGE_ROOT/mail/dkim/$MAIL_DOMAIN
#> Create a DKIM key for a new domain
#= Run `opendkim-genkey` and more unless the DKIM directory exists
if [ ! -d "$DKIM_DIR" ]; then
	mkdir -p "$DKIM_DIR"
	#> Generate a 2048-bit DKIM key
	opendkim-genkey -b 2048 -r -s "$DKIM_SELECTOR" -d "$MAIL_DOMAIN" -D "$DKIM_DIR"
	#> Register the key in OpenDKIM's key table
	#= Append to `/etc/opendkim/KeyTable`
	echo "$MAIL_DOMAIN $MAIL_DOMAIN:$DKIM_SELECTOR:$DKIM_DIR/$DKIM_SELECTOR.private" >> /etc/opendkim/KeyTable
	#> Sign all of the domain's addresses with that key
	#= Append to `/etc/opendkim/SigningTable`
	echo "*@$MAIL_DOMAIN $MAIL_DOMAIN" >> /etc/opendkim/SigningTable
fi
#>> Join the quoted parts of the DKIM record
#= Get `DKIM_RECORD` from `$DKIM_DIR/*.txt`
#-
DKIM_RECORD=$(grep -ho '"[^"]*"' "$DKIM_DIR"/*.txt | tr -d '"\n')
#> Add Postfix to the `opendkim` group
adduser --quiet postfix opendkim
#> Set the spam score thresholds for Rspamd
#= Write `/etc/rspamd/local.d/actions.conf`
printf 'reject = 15;\nadd_header = 6;\ngreylist = 4;\n' > /etc/rspamd/local.d/actions.conf

#> Update webmail unless the pinned version is installed
#= May move `webmail-$WEBMAIL_VERSION` to `/usr/local/lib/webmail` and more; may delete files
if [ "$(cat /usr/local/lib/webmail/version 2> /dev/null)" != "$WEBMAIL_VERSION" ]; then
	#> Download the webmail archive and check its hash
	#= Run `wget_verify`
	wget_verify "https://downloads.example.com/webmail/webmail-$WEBMAIL_VERSION-complete.tar.gz" "$WEBMAIL_SHA1" /tmp/webmail.tgz
	#> Delete the old webmail installation
	#= Delete `/usr/local/lib/webmail`
	rm -rf /usr/local/lib/webmail
	#> Unpack webmail into `/usr/local/lib`
	#= Extract the archive `/tmp/webmail.tgz` into `/usr/local/lib`
	tar -C /usr/local/lib --no-same-owner -zxf /tmp/webmail.tgz
	#> Drop the version from the directory's name
	#= Move `webmail-$WEBMAIL_VERSION` to `/usr/local/lib/webmail`
	mv "/usr/local/lib/webmail-$WEBMAIL_VERSION" /usr/local/lib/webmail
	#> Record the installed webmail version
	#= Write `$WEBMAIL_VERSION` to `/usr/local/lib/webmail/version`
	echo $WEBMAIL_VERSION > /usr/local/lib/webmail/version
	#> Delete the archive and webmail's installer directory
	#= Delete `/tmp/webmail.tgz` and `/usr/local/lib/webmail/installer`
	rm -rf /tmp/webmail.tgz /usr/local/lib/webmail/installer
fi

#> Count the existing mail users
USER_COUNT=$(sqlite3 "$USERS_DB" 'SELECT count(*) FROM users')
#> Create the first account if there are no users
#= Check if `$USER_COUNT` equals 0
if [ "$USER_COUNT" -eq 0 ]; then
	#> Generate a 16-character password
	#= Get the first password from `pwgen`
	FIRST_PASSWORD=$(pwgen -s 16 1)
	#> Hash the password for Dovecot
	#= Get the hash from `doveadm pw`
	HASH=$(doveadm pw -s SHA512-CRYPT -p "$FIRST_PASSWORD")
	#> Add the first user to the database
	sqlite3 "$USERS_DB" "INSERT INTO users (email, password) VALUES ('$FIRST_ADDRESS', '$HASH')"
	#> Alias the standard role addresses to the first user
	#= Loop over `postmaster`, `abuse`, `hostmaster` and `admin`, with each in `ROLE`
	for ROLE in postmaster abuse hostmaster admin; do
		sqlite3 "$USERS_DB" "INSERT OR IGNORE INTO aliases VALUES ('$ROLE@$MAIL_DOMAIN', '$FIRST_ADDRESS')"
	done
	#> Show the new password once
	#= Print `Your password is $FIRST_PASSWORD…`
	echo "Your password is $FIRST_PASSWORD. Write it down; it will not be shown again."
fi
#> Schedule a nightly purge of old trashed mail
#= Write `/etc/cron.d/postbox-expunge`
echo '15 4 * * * root doveadm expunge -A mailbox Trash savedbefore 30d' > /etc/cron.d/postbox-expunge

#> Install the local resolver and the backup tool
#= Run `apt_install unbound duplicity`
apt_install unbound duplicity
#> Turn off systemd-resolved's stub listener
#= Run `crudini` with `--set /etc/systemd/resolved.conf Resolve DNSStubListener no`
crudini --set /etc/systemd/resolved.conf Resolve DNSStubListener no
#> Replace `resolv.conf` with one that uses the local resolver
#= Write `nameserver 127.0.0.1` to `/etc/resolv.conf`; may delete files
rm -f /etc/resolv.conf && echo "nameserver 127.0.0.1" > /etc/resolv.conf
#> Restart Unbound
#= Run `restart_service unbound`
restart_service unbound
#> Set the web root for mail policy files
#= Set the policy root to `$STORAGE_ROOT/www/$MAIL_DOMAIN/.well-known`
POLICY_ROOT=$STORAGE_ROOT/www/$MAIL_DOMAIN/.well-known
#> Create the autoconfig directory
mkdir -p "$POLICY_ROOT/autoconfig/mail"
#> Publish an MTA-STS policy, enforcing by default
#= Write `mta-sts.txt`
printf 'version: STSv1\r\nmode: %s\r\nmx: %s\r\nmax_age: 604800\r\n' "${MTA_STS_MODE:-enforce}" "$PRIMARY_HOSTNAME" > "$POLICY_ROOT/mta-sts.txt"
#> Publish the mail client autoconfig for this hostname
#= Write `config-v1.1.xml` from `conf/autoconfig.xml`
#-
cat conf/autoconfig.xml | sed "s/PRIMARY_HOSTNAME/$PRIMARY_HOSTNAME/g" > "$POLICY_ROOT/autoconfig/mail/config-v1.1.xml"
#> Create a backup key if there is none
#= May write 96 random bytes in Base64 to `secret_key.txt`
#+ Write 96 random bytes in Base64 to `$STORAGE_ROOT/backup/secret_key.txt` if `secret_key.txt` is missing or empty
if [ ! -s "$STORAGE_ROOT/backup/secret_key.txt" ]; then
	#> Create the backup directory, private to its owner
	#= Create directory `$STORAGE_ROOT/backup` with mode 700
	install -d -m 700 "$STORAGE_ROOT/backup"
	#> Generate a random backup key
	#= Write 96 random bytes in Base64 to `secret_key.txt`
	openssl rand -base64 96 > "$STORAGE_ROOT/backup/secret_key.txt"
	#> Tell the user to keep a copy of the key
	#= Print `Copy $STORAGE_ROOT/backup/secret_key.txt somewhere safe: backups cannot…`
	echo "Copy $STORAGE_ROOT/backup/secret_key.txt somewhere safe: backups cannot be restored without it."
fi
#> Link the backup job into the daily cron directory
#= Symlink `postbox-backup` to `$(pwd)/management/backup`
ln -sf "$(pwd)/management/backup" /etc/cron.daily/postbox-backup
#> Read the number of the last applied migration
#= Get the last migration from `cat` or a fallback
LAST_MIGRATION=$(cat "$STORAGE_ROOT/postbox.version" 2> /dev/null || echo 0)
#> Apply the database migrations that have not run yet
#= Loop over the paths that match `setup/migrations/[0-9]*.sql`, with each in `MIGRATION`
for MIGRATION in setup/migrations/[0-9]*.sql; do
	#> Take the number from the migration's file name
	#= Extract `NUMBER` from the base name of `$MIGRATION`
	NUMBER=$(basename "$MIGRATION" | cut -d_ -f1)
	#> Skip migrations that were already applied
	#= Skip this round if `$NUMBER` is at most `$LAST_MIGRATION`
	[ "$NUMBER" -gt "$LAST_MIGRATION" ] || continue
	#> Apply the migration to the users database or exit
	sqlite3 -bail "$USERS_DB" < "$MIGRATION" || exit 1
	#> Record the migration as applied
	#= Write `$NUMBER` to `$STORAGE_ROOT/postbox.version`
	echo "$NUMBER" > "$STORAGE_ROOT/postbox.version"
done

#> Open the mail and web ports in the firewall
#= Call `quietly ufw allow` with `$PORT/tcp` for each port
for PORT in 25 465 587 993 80 443; do quietly ufw allow $PORT/tcp; done
#> Exit if the Postfix or Dovecot config is invalid
postfix check && doveconf -n > /dev/null || exit 1
#> Restart each mail service and check that it runs
#-
#= Run `restart_service` with each service
for SVC in opendkim rspamd dovecot postfix; do
	#> Restart the service
	#= Run `restart_service` with `$SVC`
	restart_service $SVC
	#> Warn if the service is not active
	#= Print a warning unless the service is active
	systemctl is-active --quiet $SVC || echo "WARNING: $SVC did not start; see journalctl -u $SVC"
done
#> Send a test message to the first address
#= Run `swaks` with `Subject: Your mail server works`
swaks --silent 2 --server localhost --to "$FIRST_ADDRESS" --header "Subject: Your mail server works"

#> Print a divider line
printf '%*s\n' 72 '' | tr ' ' -
#> Show the DNS records to add and save them
#= Run the block, then write a copy to `dns-records.txt`
{
	#> Print the server's address record
	zone_line "$PRIMARY_HOSTNAME" A "$PUBLIC_IP"
	#> Print the MX record
	zone_line "$MAIL_DOMAIN" MX "10 $PRIMARY_HOSTNAME."
	#> Print the SPF record
	zone_line "$MAIL_DOMAIN" TXT '"v=spf1 mx -all"'
	#> Print the DKIM record
	zone_line "$DKIM_SELECTOR._domainkey.$MAIL_DOMAIN" TXT "\"$DKIM_RECORD\""
	#> Print the DMARC record
	zone_line "_dmarc.$MAIL_DOMAIN" TXT '"v=DMARC1; p=quarantine"'
} | tee "$STORAGE_ROOT/dns-records.txt"
#> Show the certificate's SHA-256 fingerprint
#= Extract text from the fingerprint of the certificate in `$TLS_CERT`
#-
openssl x509 -in "$TLS_CERT" -noout -fingerprint -sha256 | cut -d= -f2
#> Tell the user where to log in
#= Print `Add the records above to your DNS…`
echo "Add the records above to your DNS, then log in at https://$PRIMARY_HOSTNAME/mail"
