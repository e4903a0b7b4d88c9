#!/bin/bash
#> Load the shared setup functions
source setup/functions.sh
#> Load the saved settings if they exist
[ -f /etc/postbox.conf ] && source /etc/postbox.conf
#> Default the storage root to `/home/postbox-data`
STORAGE_ROOT=${STORAGE_ROOT:-/home/postbox-data}
#> Set the path of the mail users database
USERS_DB=$STORAGE_ROOT/mail/users.sqlite
#> Name the DKIM selector after the current month
DKIM_SELECTOR="mail$(date +%Y%m)"
#> Set the paths of the TLS key and certificate
TLS_KEY=$STORAGE_ROOT/ssl/private_key.pem TLS_CERT=$STORAGE_ROOT/ssl/certificate.pem
#> Pin the webmail version
WEBMAIL_VERSION=1.6.9

#>> Run a command, showing its output only on failure
function quietly {
	#> Create a temporary file for the output
	local out=$(mktemp)
	#> Run the command, exiting with its output on failure
	if ! "$@" &> "$out"; then
		#> Say which command failed
		echo "FAILED: $*"
		#> Show the captured output, indented
		sed 's/^/    /' "$out"
		exit 1
	fi
	#> Delete the captured output
	rm -f "$out"
}

#> Print a DNS record as a zone file line
function zone_line {
	printf '%-40s IN %-5s %s\n' "$1." "$2" "$3"
}

#> Ask for the first email address if none is set
if [ -z "${FIRST_ADDRESS:-}" ]; then
	#> Guess the domain from the machine's hostname
	GUESS=$(hostname --fqdn | sed -e 's/^\(box\|mail\)\.//')
	#> Prompt for the address with a suggested default
	read -e -p "Your email address: " -i "me@$GUESS" FIRST_ADDRESS
	#> Keep asking until the address is valid
	while ! validate_email "$FIRST_ADDRESS"; do
		read -e -p "That is not a valid address. Try again: " FIRST_ADDRESS
	done
fi
#> Take the domain from the email address
MAIL_DOMAIN=${FIRST_ADDRESS#*@}
#> Default the hostname to `box` under the mail domain
PRIMARY_HOSTNAME=${PRIMARY_HOSTNAME:-box.$MAIL_DOMAIN}
#> Use the machine's first address unless one is set
PUBLIC_IP=${PUBLIC_IP:-$(hostname -I | cut -d ' ' -f 1)}
#> Look up the reverse DNS name of the public IP
PTR=$(dig +short -x "$PUBLIC_IP" | sed 's/\.$//')
#> Warn if reverse DNS does not match the hostname
if [ "$PTR" != "$PRIMARY_HOSTNAME" ]; then
	#> Show the mismatched reverse DNS name
	echo "WARNING: reverse DNS for $PUBLIC_IP is '${PTR:-not set}', but it should be $PRIMARY_HOSTNAME."
	#> Explain that mail may be treated as spam
	echo "Other servers may treat your mail as spam until your provider changes it."
fi
#>> Reverse the octets of the public IP
REVERSED_IP=$(echo "$PUBLIC_IP" | awk -F. '{print $4"."$3"."$2"."$1}')
#> Exit if the IP is on the block list
if host "$REVERSED_IP.dnsbl.example.com" > /dev/null; then
	echo "The address $PUBLIC_IP is on a spam block list. Ask your provider for another one."
	exit 1
fi
#> Warn if outbound port 25 seems blocked
nc -z -w5 mx.example.com 25 || echo "WARNING: outbound connections on port 25 appear to be blocked."
#> Save the settings to `/etc/postbox.conf`
declare -p STORAGE_ROOT PRIMARY_HOSTNAME PUBLIC_IP FIRST_ADDRESS > /etc/postbox.conf

#> Announce the mail server installation
echo "Installing Postfix (SMTP server) and Dovecot (IMAP server)..."
#> Purge Exim and Sendmail
quietly apt-get -y purge 'exim4*' 'sendmail*'
#> Preseed Postfix's install questions
debconf-set-selections <<< "postfix postfix/main_mailer_type select Internet Site"
#> Install the mail, spam filter and DKIM packages
apt_install postfix postfix-sqlite dovecot-{imapd,lmtpd,sieve,sqlite} rspamd opendkim opendkim-tools sqlite3
#> Create the `vmail` user if it does not exist
id vmail > /dev/null 2>&1 || useradd -r -u 5000 -M -d "$STORAGE_ROOT/mail" -s /usr/sbin/nologin vmail
#> Create the mail and certificate directories
mkdir -p "$STORAGE_ROOT"/mail/{mailboxes,sieve,dkim} "$STORAGE_ROOT/ssl"

#> Generate a private key if there is none
if [ ! -f "$TLS_KEY" ]; then
	#> Generate an RSA key readable only by its owner
	(umask 077; quietly openssl genrsa -out "$TLS_KEY" 3072)
fi
#>> Self-sign a certificate if missing or expiring within a day
if ! openssl x509 -checkend 86400 -noout -in "$TLS_CERT" 2> /dev/null; then
	#> Create a one-year self-signed certificate for the hostname
	quietly openssl req -new -x509 -days 365 -key "$TLS_KEY" -subj "/CN=$PRIMARY_HOSTNAME" -out "$TLS_CERT"
fi

#> Create the users database on first run
if [ ! -f "$USERS_DB" ]; then
	#> Announce the new user database
	echo "Creating new user database: $USERS_DB"
	#> Create the `users` table
	echo "CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT UNIQUE, password TEXT, quota TEXT);" | sqlite3 "$USERS_DB"
	#> Create the `aliases` table
	sqlite3 "$USERS_DB" "CREATE TABLE aliases (source TEXT UNIQUE, destination TEXT NOT NULL);"
fi

#> Set Postfix's hostname and local destination
postconf -e "myhostname=$PRIMARY_HOSTNAME" "mydestination=localhost"
#> Point Postfix at the TLS certificate and key
postconf -e "smtpd_tls_cert_file=$TLS_CERT" "smtpd_tls_key_file=$TLS_KEY" smtpd_tls_auth_only=yes
#> Relay only for authenticated users and local networks
postconf -e smtpd_relay_restrictions=permit_sasl_authenticated,permit_mynetworks,reject_unauth_destination
#> Limit messages to 50 MiB
postconf -e message_size_limit=$((50 * 1024 * 1024))
#> Enable the submission service
postconf -M submission/inet="submission inet n - y - - smtpd"
#> Install a lookup map for domains, mailboxes and aliases
for MAP in domains mailboxes aliases; do
	#> Fill the database path into the map's template
	sed "s#@DBPATH@#$USERS_DB#" "conf/postfix-$MAP.cf" > "/etc/postfix/virtual-$MAP.cf"
done
#> Configure a relay host if one is set
if [ -n "${RELAY_HOST:-}" ]; then
	#> Save the relay's login for Postfix
	echo "[$RELAY_HOST]:587 $RELAY_USER:$RELAY_PASSWORD" > /etc/postfix/sasl_passwd
	#> Compile the password map and make it private
	postmap /etc/postfix/sasl_passwd && chmod 600 /etc/postfix/sasl_passwd{,.db}
	#> Send outgoing mail through the relay
	postconf -e "relayhost=[$RELAY_HOST]:587" smtp_sasl_auth_enable=yes
fi
#> Forward root's mail to the first address
grep -q '^root:' /etc/aliases || echo "root: $FIRST_ADDRESS" >> /etc/aliases
#> Rebuild the aliases database
newaliases

#>> Comment out Dovecot's system-user authentication
sed -i 's/^\(!include auth-system.conf.ext\)/#\1/' /etc/dovecot/conf.d/10-auth.conf
#>> Uncomment Dovecot's SQL authentication
sed -i 's/^#\(!include auth-sql.conf.ext\)/\1/' /etc/dovecot/conf.d/10-auth.conf
#> Write Dovecot's mail location and TLS settings
cat > /etc/dovecot/conf.d/99-postbox.conf << EOF
mail_location = maildir:$STORAGE_ROOT/mail/mailboxes/%d/%n
ssl = required
ssl_cert = <$TLS_CERT
ssl_key = <$TLS_KEY
EOF
#> Install the spam sieve script
cp conf/sieve-spam.txt /etc/dovecot/sieve-spam.sieve
#> Compile the spam sieve script
sievec /etc/dovecot/sieve-spam.sieve
#> Give `vmail` the mailboxes and sieve scripts
chown -R vmail:vmail "$STORAGE_ROOT/mail/mailboxes" "$STORAGE_ROOT/mail/sieve"
#> Hide Dovecot's configuration from other users
chmod -R o-rwx /etc/dovecot

#> Set the domain's DKIM key directory
DKIM_DIR=$STORAGE_ROOT/mail/dkim/$MAIL_DOMAIN
#> Create a DKIM key for a new domain
if [ ! -d "$DKIM_DIR" ]; then
	mkdir -p "$DKIM_DIR"
	#> Generate a 2048-bit DKIM key
	opendkim-genkey -b 2048 -r -s "$DKIM_SELECTOR" -d "$MAIL_DOMAIN" -D "$DKIM_DIR"
	#> Register the key in OpenDKIM's key table
	echo "$MAIL_DOMAIN $MAIL_DOMAIN:$DKIM_SELECTOR:$DKIM_DIR/$DKIM_SELECTOR.private" >> /etc/opendkim/KeyTable
	#> Sign all of the domain's addresses with that key
	echo "*@$MAIL_DOMAIN $MAIL_DOMAIN" >> /etc/opendkim/SigningTable
fi
#>> Join the quoted parts of the DKIM record
DKIM_RECORD=$(grep -ho '"[^"]*"' "$DKIM_DIR"/*.txt | tr -d '"\n')
#> Add Postfix to the `opendkim` group
adduser --quiet postfix opendkim
#> Set the spam score thresholds for Rspamd
printf 'reject = 15;\nadd_header = 6;\ngreylist = 4;\n' > /etc/rspamd/local.d/actions.conf

#> Update webmail unless the pinned version is installed
if [ "$(cat /usr/local/lib/webmail/version 2> /dev/null)" != "$WEBMAIL_VERSION" ]; then
	#> Download the webmail archive and check its hash
	wget_verify "https://downloads.example.com/webmail/webmail-$WEBMAIL_VERSION-complete.tar.gz" "$WEBMAIL_SHA1" /tmp/webmail.tgz
	#> Delete the old webmail installation
	rm -rf /usr/local/lib/webmail
	#> Unpack webmail into `/usr/local/lib`
	tar -C /usr/local/lib --no-same-owner -zxf /tmp/webmail.tgz
	#> Drop the version from the directory's name
	mv "/usr/local/lib/webmail-$WEBMAIL_VERSION" /usr/local/lib/webmail
	#> Record the installed webmail version
	echo $WEBMAIL_VERSION > /usr/local/lib/webmail/version
	#> Delete the archive and webmail's installer directory
	rm -rf /tmp/webmail.tgz /usr/local/lib/webmail/installer
fi

#> Count the existing mail users
USER_COUNT=$(sqlite3 "$USERS_DB" 'SELECT count(*) FROM users')
#> Create the first account if there are no users
if [ "$USER_COUNT" -eq 0 ]; then
	#> Generate a 16-character password
	FIRST_PASSWORD=$(pwgen -s 16 1)
	#> Hash the password for Dovecot
	HASH=$(doveadm pw -s SHA512-CRYPT -p "$FIRST_PASSWORD")
	#> Add the first user to the database
	sqlite3 "$USERS_DB" "INSERT INTO users (email, password) VALUES ('$FIRST_ADDRESS', '$HASH')"
	#> Alias the standard role addresses to the first user
	for ROLE in postmaster abuse hostmaster admin; do
		sqlite3 "$USERS_DB" "INSERT OR IGNORE INTO aliases VALUES ('$ROLE@$MAIL_DOMAIN', '$FIRST_ADDRESS')"
	done
	#> Show the new password once
	echo "Your password is $FIRST_PASSWORD. Write it down; it will not be shown again."
fi
#> Schedule a nightly purge of old trashed mail
echo '15 4 * * * root doveadm expunge -A mailbox Trash savedbefore 30d' > /etc/cron.d/postbox-expunge

#> Install the local resolver and the backup tool
apt_install unbound duplicity
#> Turn off systemd-resolved's stub listener
crudini --set /etc/systemd/resolved.conf Resolve DNSStubListener no
#> Replace `resolv.conf` with one that uses the local resolver
rm -f /etc/resolv.conf && echo "nameserver 127.0.0.1" > /etc/resolv.conf
#> Restart Unbound
restart_service unbound
#> Set the web root for mail policy files
POLICY_ROOT=$STORAGE_ROOT/www/$MAIL_DOMAIN/.well-known
#> Create the autoconfig directory
mkdir -p "$POLICY_ROOT/autoconfig/mail"
#> Publish an MTA-STS policy, enforcing by default
printf 'version: STSv1\r\nmode: %s\r\nmx: %s\r\nmax_age: 604800\r\n' "${MTA_STS_MODE:-enforce}" "$PRIMARY_HOSTNAME" > "$POLICY_ROOT/mta-sts.txt"
#> Publish the mail client autoconfig for this hostname
cat conf/autoconfig.xml | sed "s/PRIMARY_HOSTNAME/$PRIMARY_HOSTNAME/g" > "$POLICY_ROOT/autoconfig/mail/config-v1.1.xml"
#> Create a backup key if there is none
if [ ! -s "$STORAGE_ROOT/backup/secret_key.txt" ]; then
	#> Create the backup directory, private to its owner
	install -d -m 700 "$STORAGE_ROOT/backup"
	#> Generate a random backup key
	openssl rand -base64 96 > "$STORAGE_ROOT/backup/secret_key.txt"
	#> Tell the user to keep a copy of the key
	echo "Copy $STORAGE_ROOT/backup/secret_key.txt somewhere safe: backups cannot be restored without it."
fi
#> Link the backup job into the daily cron directory
ln -sf "$(pwd)/management/backup" /etc/cron.daily/postbox-backup
#> Read the number of the last applied migration
LAST_MIGRATION=$(cat "$STORAGE_ROOT/postbox.version" 2> /dev/null || echo 0)
#> Apply the database migrations that have not run yet
for MIGRATION in setup/migrations/[0-9]*.sql; do
	#> Take the number from the migration's file name
	NUMBER=$(basename "$MIGRATION" | cut -d_ -f1)
	#> Skip migrations that were already applied
	[ "$NUMBER" -gt "$LAST_MIGRATION" ] || continue
	#> Apply the migration to the users database or exit
	sqlite3 -bail "$USERS_DB" < "$MIGRATION" || exit 1
	#> Record the migration as applied
	echo "$NUMBER" > "$STORAGE_ROOT/postbox.version"
done

#> Open the mail and web ports in the firewall
for PORT in 25 465 587 993 80 443; do quietly ufw allow $PORT/tcp; done
#> Exit if the Postfix or Dovecot config is invalid
postfix check && doveconf -n > /dev/null || exit 1
#> Restart each mail service and check that it runs
for SVC in opendkim rspamd dovecot postfix; do
	#> Restart the service
	restart_service $SVC
	#> Warn if the service is not active
	systemctl is-active --quiet $SVC || echo "WARNING: $SVC did not start; see journalctl -u $SVC"
done
#> Send a test message to the first address
swaks --silent 2 --server localhost --to "$FIRST_ADDRESS" --header "Subject: Your mail server works"

#> Print a divider line
printf '%*s\n' 72 '' | tr ' ' -
#> Show the DNS records to add and save them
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
openssl x509 -in "$TLS_CERT" -noout -fingerprint -sha256 | cut -d= -f2
#> Tell the user where to log in
echo "Add the records above to your DNS, then log in at https://$PRIMARY_HOSTNAME/mail"
