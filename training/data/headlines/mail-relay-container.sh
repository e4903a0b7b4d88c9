#!/usr/bin/env bash
#> Enable extended globs and empty matches
shopt -s extglob nullglob
#> Load the logging library
#= Load `log.sh`
source /usr/local/lib/mailrelay/log.sh
#> Load the DNS helpers
#= Load `dns-helpers.sh`
source /usr/local/lib/mailrelay/dns-helpers.sh

#> Default the configuration mount to `/srv/mail-config`
#= Default `CONFIG_MOUNT` to `/srv/mail-config`
CONFIG_MOUNT=${CONFIG_MOUNT:-/srv/mail-config}
#> Set the directory for persistent mail state
#= Set `STATE_VOLUME` to `/var/mail-state`
STATE_VOLUME='/var/mail-state'
#> Set where the DKIM keys are kept
#= Set the DKIM key directory to `${CONFIG_MOUNT}/opendkim/keys`
DKIM_KEY_DIR="${CONFIG_MOUNT}/opendkim/keys"
#> Set the path of the configuration checksum file
#= Set the checksum file to `/run/mailrelay/config.sha512`
CHECKSUM_FILE='/run/mailrelay/config.sha512'
#> Declare a table of child process IDs
declare -A CHILD_PIDS=()
#> Define the defaults for the optional settings
#= Set `DEFAULTS` to `[ENABLE_DKIM]=1` and 3 more
declare -A DEFAULTS=([ENABLE_DKIM]=1 [ENABLE_CLAMAV]=0 [TLS_MODE]=self-signed [MESSAGE_LIMIT_MB]=25)

#> Fill unset settings with their defaults
function _apply_defaults() {
  for KEY in "${!DEFAULTS[@]}"; do
    #>> Set the variable to its default if it is empty
    #= May set the variable named by `${KEY}` to `${DEFAULTS[${KEY}]}`
    [[ -z ${!KEY} ]] && printf -v "${KEY}" '%s' "${DEFAULTS[${KEY}]}"
    #> Log the setting's value at trace level
    #= Run `_log` with `Setting ${KEY} is '${!KEY}'`
    _log 'trace' "Setting ${KEY} is '${!KEY}'"
  done
}

#> Work out the mail host name and domain
#= Define `_setup_hostname` to set up hostname
function _setup_hostname() {
  #> Use the override or the fully qualified host name
  #= Take `MAIL_FQDN` from `$OVERRIDE_HOSTNAME` or a default
  MAIL_FQDN=${OVERRIDE_HOSTNAME:-$(hostname --fqdn)}
  #> Require a host name that contains a dot
  #= Return failure unless `$MAIL_FQDN` contains a dot
  #-
  if [[ ${MAIL_FQDN} != *.* ]]; then
    #> Log that the host name is not fully qualified
    #= Run `_log` with `The hostname '${MAIL_FQDN}' is not fully qualified…`
    _log 'error' "The hostname '${MAIL_FQDN}' is not fully qualified - set OVERRIDE_HOSTNAME"
    #> Return failure
    return 1
  fi
  #> Drop the first label to get the mail domain
  #= Set `MAIL_DOMAIN` to what follows the first `.` in `$MAIL_FQDN`
  #+ Set `MAIL_DOMAIN` to what follows the first `.` in `$MAIL_FQDN`
  MAIL_DOMAIN=${MAIL_FQDN#*.}
  #> Write the domain to `/etc/mailname`
  #= Write the mail domain to `/etc/mailname`
  echo "${MAIL_DOMAIN}" >/etc/mailname
  #> Set Postfix's host name and domain
  postconf -e "myhostname = ${MAIL_FQDN}" "mydomain = ${MAIL_DOMAIN}"
}

#>> Move service state onto the volume and link it back
#= Define `_consolidate_state`, which may delete `/var/${SERVICE_DIR:?}`, write `$DEST` and symlink `/var/${SERVICE_DIR}` to `${DEST}`
function _consolidate_state() {
  #> Skip if there is no state volume
  #= Return successfully unless the state volume exists
  [[ -d ${STATE_VOLUME} ]] || return 0
  #-
  for SERVICE_DIR in spool/postfix lib/postfix lib/dovecot lib/clamav; do
    #> Build a flat destination name on the state volume
    #= Form the destination from the state volume and `$SERVICE_DIR`
    local DEST="${STATE_VOLUME}/${SERVICE_DIR//\//-}"
    #> Skip directories that are already links
    #= Skip this round if `/var/${SERVICE_DIR}` is a symbolic link
    [[ -L /var/${SERVICE_DIR} ]] && continue
    #> Discard the image's copy if the volume has one, else move it
    #= Delete `/var/${SERVICE_DIR:?}` if `${DEST}` exists, else move `/var/${SERVICE_DIR}` to `${DEST}`
    if [[ -d ${DEST} ]]; then
      #> Delete the image's copy of the directory
      #= Delete `/var/${SERVICE_DIR:?}`
      rm -rf "/var/${SERVICE_DIR:?}"
    else
      #> Log the move to the state volume
      #= Run `_log` with `Moving /var/${SERVICE_DIR} to ${DEST}…`
      _log 'debug' "Moving /var/${SERVICE_DIR} to ${DEST} for the first time"
      #> Move the directory onto the state volume
      #= Move `/var/${SERVICE_DIR}` to `${DEST}`
      mv "/var/${SERVICE_DIR}" "${DEST}"
    fi
    #> Link the original path to the volume
    #= Symlink `/var/${SERVICE_DIR}` to `${DEST}`
    ln -s "${DEST}" "/var/${SERVICE_DIR}"
  done
}

#> Decide which networks may relay mail
function _setup_networks() {
  #>> Get the interface's IPv4 address with its prefix length
  #= Extract `CONTAINER_CIDR` from `ip`
  #-
  CONTAINER_CIDR=$(ip -o -4 addr show dev "${NETWORK_INTERFACE:-eth0}" | awk '{print $4; exit}')
  #> Find the default gateway's address
  #= Extract `GATEWAY` from the default route
  GATEWAY=$(ip route show default | cut -d' ' -f3)
  #> Trust loopback addresses to begin with
  #= Set the local array `TRUSTED` to `127.0.0.0/8` and `[::1]/128`
  local TRUSTED=('127.0.0.0/8' '[::1]/128')
  #> Add the host or container network as configured
  #= Set `TRUSTED`, depending on `${TRUST_NETWORK:-none}`
  #-
  case "${TRUST_NETWORK:-none}" in
    ( 'host' )
      #> Trust the gateway address
      #= Add `${GATEWAY}/32` to `TRUSTED`
      TRUSTED+=("${GATEWAY}/32")
      ;;
    ( 'network' )
      #> Trust the container's whole network
      #= Extend `TRUSTED`
      TRUSTED+=("$(ipcalc -nb "${CONTAINER_CIDR}" | awk '/^Network:/ {print $2}')")
      ;;
  esac
  #> Set Postfix's trusted networks
  postconf "mynetworks = ${TRUSTED[*]}"
  #> Write the trusted networks for OpenDKIM
  #= Write `/etc/opendkim/TrustedHosts`
  printf '%s\n' "${TRUSTED[@]}" >/etc/opendkim/TrustedHosts
}

#> Build the mailbox and user tables from the accounts file
function _setup_accounts() {
  #> Point at the accounts file
  #= Set `ACCOUNTS` to `${CONFIG_MOUNT}/accounts.cf`
  local ACCOUNTS="${CONFIG_MOUNT}/accounts.cf"
  #> Warn and return if there are no accounts
  #= Return if `${ACCOUNTS}` is missing or empty
  #-
  if [[ ! -s ${ACCOUNTS} ]]; then
    _log 'warn' "No accounts in '${ACCOUNTS}' - running as a relay only"
    return 0
  fi
  #>> Strip Windows line endings from the accounts file
  #= Edit `${ACCOUNTS}`
  #+ Remove the carriage return at the end of each line in the accounts
  sed -i 's/\r$//' "${ACCOUNTS}"
  #> Empty the mailbox table and user database
  truncate -s 0 /etc/postfix/vmailbox /etc/dovecot/userdb
  #> Register a mailbox for each account
  #= Append to `/etc/postfix/vmailbox` and more for each line
  while IFS='|' read -r LOGIN HASH QUOTA; do
    #> Split the login into user and domain
    #-
    local BOX=${LOGIN%@*} DOMAIN=${LOGIN#*@}
    #> Add the account to the mailbox table
    #= Append `${LOGIN} ${DOMAIN}/${BOX}/` to `/etc/postfix/vmailbox`
    echo "${LOGIN} ${DOMAIN}/${BOX}/" >>/etc/postfix/vmailbox
    #> Add the account and its quota to Dovecot's users
    #= Append to `/etc/dovecot/userdb`
    echo "${LOGIN}:${HASH}:5000:5000::/var/mail/${DOMAIN}/${BOX}::userdb_quota_rule=*:storage=${QUOTA:-1G}" >>/etc/dovecot/userdb
    #> Create the account's Maildir folders
    #= Create the directory `/var/mail/${DOMAIN}/${BOX}/{cur,new,tmp}`
    mkdir -p "/var/mail/${DOMAIN}/${BOX}"/{cur,new,tmp}
  done < <(grep -vE '^\s*(#|$)' "${ACCOUNTS}")
  #>> List the distinct mailbox domains as virtual hosts
  cut -d' ' -f1 /etc/postfix/vmailbox | cut -d@ -f2 | sort -u >/etc/postfix/vhost
  #> Index the mailbox table
  postmap hash:/etc/postfix/vmailbox
  #> Give the user database to `dovecot`
  chown dovecot:dovecot /etc/dovecot/userdb
  #>> Fix the mail directory's ownership only when it is wrong
  #= May change the owner and group of `/var/mail` to `5000` recursively
  if find /var/mail -maxdepth 3 \( ! -user 5000 -o ! -group 5000 \) -print -quit | grep -q .; then
    #> Give all mail to user and group 5000
    #= Change the owner and group of `/var/mail` to `5000` recursively
    chown -R 5000:5000 /var/mail
  fi
}

#> Set up the TLS certificate for Postfix and Dovecot
function _setup_tls() {
  #> Choose the certificate according to the TLS mode
  #= Choose what to do by the TLS mode
  case "${TLS_MODE}" in
    ( 'letsencrypt' )
      #> Use the host's Let's Encrypt certificate chain
      #= Set `TLS_CERT` to `/etc/letsencrypt/live/${MAIL_FQDN}/fullchain.pem`
      TLS_CERT="/etc/letsencrypt/live/${MAIL_FQDN}/fullchain.pem"
      #> Use the private key next to the certificate
      #= Set `TLS_KEY` to `${TLS_CERT%/*}/privkey.pem`
      #-
      TLS_KEY="${TLS_CERT%/*}/privkey.pem"
      ;;
    ( 'self-signed' )
      #> Keep the certificate and key on the state volume
      #= Set `TLS_CERT` and `TLS_KEY`
      TLS_CERT="${STATE_VOLUME}/tls.crt" TLS_KEY="${STATE_VOLUME}/tls.key"
      #> Create a self-signed certificate if there is none
      #= May create a self-signed certificate `${TLS_CERT}` with a new `rsa:3072` key in `${TLS_KEY}`, valid for 825 days, leaving the key unencrypted
      [[ -f ${TLS_CERT} ]] || openssl req -x509 -newkey rsa:3072 -nodes -days 825 -subj "/CN=${MAIL_FQDN}" -keyout "${TLS_KEY}" -out "${TLS_CERT}"
      ;;
    ( * )
      #> Abort on an invalid TLS mode
      #= Run `_panic_invalid_value` with `'TLS_MODE' "${TLS_MODE}"`
      _panic_invalid_value 'TLS_MODE' "${TLS_MODE}"
      ;;
  esac
  #>> Warn if the certificate expires within two weeks
  #= May extract `EXPIRY` from `openssl x509`
  #-
  if ! openssl x509 -checkend $((14 * 86400)) -noout -in "${TLS_CERT}" >/dev/null; then
    #> Read the certificate's expiry date
    #-
    #= Extract `EXPIRY` from `openssl x509`
    EXPIRY=$(openssl x509 -enddate -noout -in "${TLS_CERT}" | cut -d= -f2)
    #> Warn about the expiry date
    #= Run `_log` with `The certificate for ${MAIL_FQDN} expires on ${EXPIRY}`
    _log 'warn' "The certificate for ${MAIL_FQDN} expires on ${EXPIRY}"
  fi
  #> Give Postfix the key and certificate
  postconf "smtpd_tls_chain_files = ${TLS_KEY} ${TLS_CERT}"
  #>> Point Dovecot at the certificate and key
  #= Edit `10-ssl.conf`
  #-
  sed -i -r -e "s|^(ssl_cert =).*|\1 <${TLS_CERT}|" -e "s|^(ssl_key =).*|\1 <${TLS_KEY}|" /etc/dovecot/conf.d/10-ssl.conf
}

#> Set up DKIM signing for each domain
#= Define `_setup_dkim` to set up DKIM
function _setup_dkim() {
  #> Default the DKIM selector to `mail`
  #= Set `SELECTOR` to `$DKIM_SELECTOR`, or `mail` if that is empty
  local SELECTOR=${DKIM_SELECTOR:-mail}
  #> Create and register a key for each virtual domain
  #= Append to `/etc/opendkim/SigningTable` and more for each line of `/etc/postfix/vhost`
  while read -r DOMAIN; do
    #> Generate the domain's key if it is missing
    #= Run `opendkim-genkey` if `${SELECTOR}.private` is missing
    #-
    if [[ ! -f ${DKIM_KEY_DIR}/${DOMAIN}/${SELECTOR}.private ]]; then
      #> Create the domain's key directory
      #= Create directory `${DKIM_KEY_DIR}/${DOMAIN}`
      mkdir -p "${DKIM_KEY_DIR}/${DOMAIN}"
      #> Generate a 2048-bit DKIM key
      #= Run `opendkim-genkey`
      opendkim-genkey --bits=2048 --domain="${DOMAIN}" --selector="${SELECTOR}" --directory="${DKIM_KEY_DIR}/${DOMAIN}"
      #> Show the DNS record to publish
      #= Run `_log` with `Publish this DNS record: $(<"${DKIM_KEY_DIR}/${DOMAIN}/${SELECTOR}.txt")`
      _log 'info' "Publish this DNS record: $(<"${DKIM_KEY_DIR}/${DOMAIN}/${SELECTOR}.txt")"
    fi
    #> Add the domain to the signing table
    #= Append to `/etc/opendkim/SigningTable`
    echo "*@${DOMAIN} ${SELECTOR}._domainkey.${DOMAIN}" >>/etc/opendkim/SigningTable
  done </etc/postfix/vhost
  #> Copy the keys into OpenDKIM's directory
  #= Copy the contents of `${DKIM_KEY_DIR}` into `/etc/opendkim/keys/`
  cp -a "${DKIM_KEY_DIR}/." /etc/opendkim/keys/
  #> Make the keys private to their owner
  chmod -R u=rwX,go= /etc/opendkim/keys
  #>> Append the DKIM milter to Postfix's milter list
  #-
  sed -i -E '/^smtpd_milters =/{/8891/!s|$| inet:localhost:8891|}' /etc/postfix/main.cf
}

#> Route outgoing mail through the relay host
function _setup_relayhost() {
  #> Skip unless a relay host is set
  #= Return if no relay host is set
  [[ -n ${RELAY_HOST} ]] || return 0
  #> Send mail via the relay, on port 587 by default
  #= Run `postconf` with `relayhost = [${RELAY_HOST}]:${RELAY_PORT:-587}`
  postconf "relayhost = [${RELAY_HOST}]:${RELAY_PORT:-587}" 'smtp_tls_security_level = encrypt'
  #> Store the relay credentials if both are given
  if [[ -n ${RELAY_USER} ]] && [[ -n ${RELAY_PASSWORD} ]]; then
    #> Create an empty, private password file
    #= Create `/etc/postfix/sasl_passwd` as an empty file with mode 0600
    install -m 0600 /dev/null /etc/postfix/sasl_passwd
    #> Write the relay login to the password file
    #= Write `/etc/postfix/sasl_passwd`
    echo "[${RELAY_HOST}]:${RELAY_PORT:-587} ${RELAY_USER}:${RELAY_PASSWORD}" >/etc/postfix/sasl_passwd
    #> Index the password file, then delete the plain copy
    postmap /etc/postfix/sasl_passwd && rm /etc/postfix/sasl_passwd
  fi
}

#>> Apply `POSTFIX_` variables as Postfix settings
function _apply_env_overrides() {
  for VAR in "${!POSTFIX_@}"; do
    #> Strip the `POSTFIX_` prefix from the name
    #= Set `OPTION` to `$VAR` without the prefix `POSTFIX_`
    OPTION=${VAR#POSTFIX_}
    #> Set the lower-cased option to the variable's value
    postconf -e "${OPTION,,} = ${!VAR}"
  done
}

#> Start a daemon in the background and record its PID
function _spawn() {
  #> Take the daemon's name off the arguments
  #= Take `NAME` from the first argument
  local NAME=${1} ; shift
  #>> Run it in the background, prefixing output with its name
  "${@}" > >(sed -u "s/^/[${NAME}] /") 2>&1 &
  #> Record the daemon's process ID
  #= Set `CHILD_PIDS[${NAME}]` to the process ID of the last background job
  CHILD_PIDS[${NAME}]=${!}
}

#> Flush the queue and stop all daemons
function _shutdown() {
  #> Log the shutdown and the number of services
  #= Run `_log` with `Shutting down ${#CHILD_PIDS[@]} services`
  _log 'info' "Shutting down ${#CHILD_PIDS[@]} services"
  #> Flush the mail queue for up to ten seconds
  timeout 10 postqueue -f
  #> Stop Postfix
  postfix stop
  #> Terminate the child processes
  #= Send SIGTERM to processes `${CHILD_PIDS[@]}`
  kill -TERM "${CHILD_PIDS[@]}" 2>/dev/null
  #> Wait for the children to exit
  wait
  exit "${1:-0}"
}

#> Reload the mail services when the configuration changes
#= Define `_watch_config`, which may write `config.sha512.new` and `config.sha512` and more
function _watch_config() {
  while sleep "${WATCH_INTERVAL:-10}"; do
    #> Checksum the configuration files and certificate
    sha512sum "${CONFIG_MOUNT}"/*.cf "${TLS_CERT}" >"${CHECKSUM_FILE}.new"
    #> Keep waiting if nothing changed
    #= Skip this round if `${CHECKSUM_FILE}` and `${CHECKSUM_FILE}.new` are identical
    cmp --silent "${CHECKSUM_FILE}" "${CHECKSUM_FILE}.new" && continue
    #> Rebuild the account tables
    #= Call `_setup_accounts` to set up accounts
    _setup_accounts
    #> Reload Postfix and Dovecot
    #= Reload Postfix and make Dovecot reload its configuration
    postfix reload && doveadm reload
    #> Keep the new checksums
    #= Move `${CHECKSUM_FILE}.new` to `${CHECKSUM_FILE}`
    mv "${CHECKSUM_FILE}.new" "${CHECKSUM_FILE}"
  done
}

#> Greet with the relay's version
#= Run `_log` with `Welcome to mailrelay $(</VERSION)`
_log 'info' "Welcome to mailrelay $(</VERSION)"
#> Apply the default settings
#= Call `_apply_defaults`
_apply_defaults
#> Set up the host name or exit
#= Call `_setup_hostname`, or else exit with an error
_setup_hostname || exit 1
#> Run the remaining setup steps in order
for STEP in _consolidate_state _setup_networks _setup_accounts _setup_tls _setup_relayhost _apply_env_overrides; do
  #> Run the step, exiting if it fails
  "${STEP}" || { _log 'error' "Setup step ${STEP} failed" ; exit 1 ; }
done
#> Set up DKIM if enabled
#= Call `_setup_dkim` if `$ENABLE_DKIM` equals 1
[[ ${ENABLE_DKIM} -eq 1 ]] && _setup_dkim
#> Set the message size limit in bytes
postconf "message_size_limit = $(( MESSAGE_LIMIT_MB * 1024 * 1024 ))"
#> Copy the resolver files into Postfix's spool
#= Copy `/etc/hosts` and 3 more into `/var/spool/postfix/etc/`
cp -fL /etc/{hosts,resolv.conf,services,nsswitch.conf} /var/spool/postfix/etc/
#> Remove leftover PID files
#= Delete `/var/spool/postfix/pid/master.pid` and 2 more
rm -f /var/spool/postfix/pid/master.pid /run/dovecot/master.pid /run/rsyslogd.pid

#> Run the user's patch script if present
#= Run the Bash script `user-patches.sh` if it exists
if [[ -f ${CONFIG_MOUNT}/user-patches.sh ]]; then
  /bin/bash "${CONFIG_MOUNT}/user-patches.sh"
fi

#> Start ClamAV if enabled, otherwise delete its jobs
#= Check if `$ENABLE_CLAMAV` equals 1; may delete files
if [[ ${ENABLE_CLAMAV} -eq 1 ]]; then
  #> Update the virus signatures, warning on failure
  #= Run `freshclam` (download new ClamAV virus signatures)
  freshclam --quiet --stdout || _log 'warn' 'Could not refresh the virus signatures'
  #> Start the ClamAV daemon
  #= Call `_spawn clamav clamd`
  _spawn clamav clamd --foreground
else
  #> Delete ClamAV's cron and log rotation files
  rm -f /etc/cron.d/clamav-freshclam /etc/logrotate.d/clamav-*
fi

#> Shut down cleanly on termination or interrupt
#= On SIGTERM or SIGINT, call `_shutdown` to try to deliver the queued mail and more
trap '_shutdown 0' SIGTERM SIGINT
#> Start the system logger
#= Call `_spawn syslog rsyslogd`
_spawn syslog rsyslogd -n
#> Start Dovecot
#= Call `_spawn dovecot`
_spawn dovecot /usr/sbin/dovecot -F -c /etc/dovecot/dovecot.conf
#> Start Postfix
#= Call `_spawn` with `postfix` to run Postfix in the foreground
_spawn postfix postfix start-fg
#> Start the configuration watcher
_spawn watcher _watch_config
#> Log that the server is up
#= Run `_log` with `${MAIL_FQDN} is up and accepting mail…`
_log 'info' "${MAIL_FQDN} is up and accepting mail for $(wc -l </etc/postfix/vhost) domain(s)"
#>> Wait until any one daemon exits
wait -n "${CHILD_PIDS[@]}"
#> Shut down with a failure status
_shutdown 1
