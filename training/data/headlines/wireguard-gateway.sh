#!/usr/bin/env bash
#> Exit on errors, unset variables and pipeline failures
set -euo pipefail
#> Find the directory that holds this script
SCRIPT_DIR="$(cd "$(dirname "${BASH_SOURCE[0]}")" >/dev/null 2>&1 && pwd)"
#> Default the WireGuard interface to `wg0`
WG_IFACE="${WG_IFACE:-wg0}"
#> Build the path of the interface's config file
WG_CONF="${WG_CONFIG_DIR:-/etc/wireguard}/${WG_IFACE}.conf"
#> Load the gateway defaults if they are readable
[[ -r /etc/default/wg-gateway ]] && source /etc/default/wg-gateway
#> Define a helper that prints an error and exits
die() {
  #> Print the message in red on stderr
  printf '\033[1;31merror:\033[0m %s\n' "$*" >&2
  exit 1
}
#> Require root privileges
[[ ${EUID} -eq 0 ]] || die "This installer must be run as root (try sudo)"
#> Parse the command-line options
while [[ $# -gt 0 ]]; do
  case "$1" in
    --port) WG_PORT="$2"; shift 2 ;;
    --endpoint) ENDPOINT="$2"; shift 2 ;;
    --no-ipv6) IPV6=0; shift ;;
    *) die "Unknown option: $1" ;;
  esac
done
#> Refuse to run inside an OpenVZ container
if [[ "$(systemd-detect-virt 2>/dev/null)" == "openvz" ]]; then
  echo "OpenVZ is not supported" >&2
  exit 1
fi
#> Read the distribution ID from `/etc/os-release`
OS_ID="$(awk -F= '$1 == "ID" { gsub(/"/, "", $2); print $2 }' /etc/os-release)"
#> Get the running kernel's major and minor version
KERNEL_VERSION="$(uname -r | cut -d. -f1,2)"
#>> Add the DKMS module on kernels older than 5.6
if [[ "$(printf '%s\n' 5.6 "${KERNEL_VERSION}" | sort -V | head -n1)" != 5.6 ]]; then
  #> Queue `wireguard-dkms` and the running kernel's headers
  EXTRA_PACKAGES+=(wireguard-dkms "linux-headers-$(uname -r)")
fi
#> Install WireGuard with the distribution's package manager
case "${OS_ID}" in
  debian | ubuntu | raspbian)
    #> Refresh the apt index, retrying up to three times
    apt-get -o Acquire::Retries=3 update -qq
    #> Install WireGuard, iptables, qrencode and any extra packages
    DEBIAN_FRONTEND=noninteractive apt-get install -y wireguard iptables qrencode "${EXTRA_PACKAGES[@]}"
    ;;
  rocky | almalinux)
    #> Enable EPEL, then install the WireGuard tools
    dnf install -y epel-release && dnf install -y wireguard-tools qrencode
    ;;
  arch)
    #> Install the WireGuard tools and qrencode with pacman
    pacman -S --needed --noconfirm wireguard-tools qrencode
    ;;
  *) die "Unsupported distribution: ${OS_ID}" ;;
esac
#> Load the WireGuard kernel module or abort
modprobe wireguard 2>/dev/null || die "Cannot load the wireguard module; reboot and retry"
#>> Find the interface that carries the default route
PUBLIC_NIC="$(ip -4 route show default | grep -Po '(?<=dev )\S+' | head -1)"
#> Get the public interface's first global IPv4 address
PUBLIC_IP="$(ip -4 -o addr show dev "${PUBLIC_NIC}" scope global | awk '{print $4}' | cut -d/ -f1 | head -1)"
#>> Ask for the public endpoint when the address is private
if grep -qE '^(10\.|172\.(1[6-9]|2[0-9]|3[01])\.|192\.168\.)' <<<"${PUBLIC_IP}"; then
  #> Explain that the server is behind NAT
  echo "This server is behind NAT, so clients need its public name or address."
  #> Prompt for the public endpoint
  read -rp "Public IPv4 address or hostname: " -e -i "${ENDPOINT:-}" ENDPOINT
fi
#> Pick a random high port unless one was given
WG_PORT="${WG_PORT:-$(shuf -i 49152-65535 -n 1)}"
#> Check that the port is between 1 and 65535
[[ ${WG_PORT} =~ ^[0-9]+$ ]] && ((WG_PORT >= 1 && WG_PORT <= 65535)) || die "Invalid port: ${WG_PORT}"
#> Abort if the UDP port is already taken
ss -Hlun "sport = :${WG_PORT}" | grep -q . && die "UDP port ${WG_PORT} is already in use"
#> Make new files private to their owner
umask 077
#> Create root-only directories for keys and clients
install -d -m 0700 -o root -g root /etc/wireguard/keys /etc/wireguard/clients
#> Generate the server key pair on first run
if [[ ! -s /etc/wireguard/keys/server.key ]]; then
  #> Save a new private key and its public key
  wg genkey | tee /etc/wireguard/keys/server.key | wg pubkey >/etc/wireguard/keys/server.pub
fi
#> Read the server's private key
SERVER_KEY="$(</etc/wireguard/keys/server.key)"
#>> Drop the last octet to get the subnet prefix
SUBNET_PREFIX="${WG_SERVER_ADDRESS%.*}"
#> Read the public interface's MTU
LINK_MTU="$(cat "/sys/class/net/${PUBLIC_NIC}/mtu")"
#> Set the tunnel MTU 80 bytes below the link's
WG_MTU=$((LINK_MTU - 80))
#> Keep a timestamped copy of any existing config
[[ -f ${WG_CONF} ]] && cp -a "${WG_CONF}" "${WG_CONF}.$(date +%Y%m%d%H%M%S).bak"
#> Write the server's interface configuration
cat >"${WG_CONF}" <<EOF
[Interface]
Address = ${WG_SERVER_ADDRESS}/24
ListenPort = ${WG_PORT}
PrivateKey = ${SERVER_KEY}
MTU = ${WG_MTU}
EOF
#> Enable IPv4 forwarding across reboots
echo 'net.ipv4.ip_forward = 1' >/etc/sysctl.d/70-wireguard.conf
#> Forward IPv6 too when it is wanted and available
if [[ ${IPV6:-1} -eq 1 && -e /proc/net/if_inet6 ]]; then
  echo 'net.ipv6.conf.all.forwarding = 1' >>/etc/sysctl.d/70-wireguard.conf
fi
#> Reload all kernel parameters
sysctl --system >/dev/null
#> Define a helper that adds iptables rules only once
ensure_rule() {
  #> Take the table and chain from the arguments
  local table="$1" chain="$2"
  shift 2
  #>> Append the rule unless it already exists
  iptables -w -t "${table}" -C "${chain}" "$@" 2>/dev/null || iptables -w -t "${table}" -A "${chain}" "$@"
}
#> Open the VPN port and NAT with firewalld or iptables
if systemctl is-active --quiet firewalld.service; then
  #> Open the WireGuard UDP port permanently
  firewall-cmd --permanent --zone=public --add-port="${WG_PORT}/udp"
  #> Trust traffic from the VPN subnet
  firewall-cmd --permanent --zone=trusted --add-source="${SUBNET_PREFIX}.0/24"
  #> Turn on masquerading and reload firewalld
  firewall-cmd --permanent --zone=public --add-masquerade && firewall-cmd --reload
else
  #> Accept incoming packets on the WireGuard port
  ensure_rule filter INPUT -i "${PUBLIC_NIC}" -p udp --dport "${WG_PORT}" -j ACCEPT
  #> Masquerade VPN traffic leaving the public interface
  ensure_rule nat POSTROUTING -s "${SUBNET_PREFIX}.0/24" -o "${PUBLIC_NIC}" -j MASQUERADE
  #>> Clamp forwarded TCP segments to the path MTU
  iptables -t mangle -A FORWARD -p tcp --tcp-flags SYN,RST SYN -j TCPMSS --clamp-mss-to-pmtu
  #> Save the current firewall rules
  iptables-save >/etc/iptables/rules.v4
fi
#> Start the tunnel now and at every boot
systemctl enable --now "wg-quick@${WG_IFACE}.service"
#> Show the journal and abort if the tunnel is down
if ! wg show "${WG_IFACE}" >/dev/null 2>&1; then
  #> Print the unit's last 30 log lines
  journalctl -u "wg-quick@${WG_IFACE}" -n 30 --no-pager >&2
  die "WireGuard did not start"
fi
#> Install the peer management command
install -m 0755 "${SCRIPT_DIR}/bin/wg-peer" /usr/local/sbin/wg-peer
#> Record the endpoint and port in the parameters file
printf 'ENDPOINT=%q\nWG_PORT=%q\n' "${ENDPOINT:-${PUBLIC_IP}}" "${WG_PORT}" >/etc/wireguard/params

#> Load the saved server parameters
source /etc/wireguard/params
#> Open the peer lock file on descriptor 9
exec 9>"/run/lock/wg-peer-${WG_IFACE}.lock"
#> Wait up to ten seconds for the lock
flock -w 10 9 || die "Another wg-peer command is still running"
#> Require a client name as the first argument
RAW_NAME="${1:?usage: wg-peer NAME}"
#>> Replace unsafe characters in the name with underscores
CLIENT="${RAW_NAME//[^0-9a-zA-Z_-]/_}"
#> Truncate the client name to 15 characters
CLIENT="${CLIENT:0:15}"
#> Refuse a client name that is already configured
if grep -qxF "### BEGIN ${CLIENT}" "${WG_CONF}"; then
  die "A client called ${CLIENT} already exists"
fi
#> Define a function that prints the first unused address
next_free_address() {
  local octet
  #> Scan hosts 2 to 254 for an unassigned address
  for octet in {2..254}; do
    #> Skip addresses that are already in the config
    grep -qF "${SUBNET_PREFIX}.${octet}/32" "${WG_CONF}" && continue
    echo "${SUBNET_PREFIX}.${octet}"
    return 0
  done
  return 1
}
#> Allocate an address or abort if the subnet is full
CLIENT_IP="$(next_free_address)" || die "No free addresses left in ${SUBNET_PREFIX}.0/24"
#> Generate the client's private key
CLIENT_KEY="$(wg genkey)"
#> Derive the client's public key
CLIENT_PUB="$(wg pubkey <<<"${CLIENT_KEY}")"
#> Generate a pre-shared key
CLIENT_PSK="$(wg genpsk)"
#>> Use systemd-resolved's upstream list when the stub is active
if grep -q '^nameserver 127.0.0.53' /etc/resolv.conf; then
  RESOLV_CONF=/run/systemd/resolve/resolv.conf
else
  RESOLV_CONF=/etc/resolv.conf
fi
#> Join the configured name servers with commas
CLIENT_DNS="$(awk '/^nameserver/ {print $2}' "${RESOLV_CONF}" | paste -sd, -)"
#>> Wrap a bare IPv6 endpoint in brackets
[[ ${ENDPOINT} == *:* && ${ENDPOINT} != \[* ]] && ENDPOINT="[${ENDPOINT}]"
#> Route all traffic through the tunnel by default
ALLOWED_IPS="${ALLOWED_IPS:-0.0.0.0/0,::/0}"
#> Look up the invoking user's home directory
OWNER_HOME="$(getent passwd "${SUDO_USER:-root}" | cut -d: -f6)"
#> Name the client profile in that home directory
PROFILE="${OWNER_HOME}/${WG_IFACE}-client-${CLIENT}.conf"
#> Export the client settings
export CLIENT_IP CLIENT_KEY CLIENT_PSK CLIENT_DNS ENDPOINT WG_PORT ALLOWED_IPS
#> Render the client profile from its template
envsubst <"${SCRIPT_DIR}/templates/client.conf.in" >"${PROFILE}"
#> Append the new peer to the server config
cat >>"${WG_CONF}" <<EOF
### BEGIN ${CLIENT}
[Peer]
PublicKey = ${CLIENT_PUB}
PresharedKey = ${CLIENT_PSK}
AllowedIPs = ${CLIENT_IP}/32
### END ${CLIENT}
EOF
#>> Apply the config without restarting the tunnel
wg syncconf "${WG_IFACE}" <(wg-quick strip "${WG_IFACE}")
#> Hand the profile to the invoking user
chown "${SUDO_USER:-root}:" "${PROFILE}"
#> Show the profile as a QR code on terminals
if [[ -t 1 ]] && command -v qrencode &>/dev/null; then
  qrencode -t ansiutf8 -l L <"${PROFILE}"
fi
#> Say where the client profile was saved
echo -e "\n${GREEN}Client ${CLIENT} added.${NC} Its profile is in ${PROFILE}"

#> Collect the client names from the server config
mapfile -t CLIENTS < <(sed -n 's/^### BEGIN //p' "${WG_CONF}" | sort)
#> Exit early when there are no clients
((${#CLIENTS[@]})) || { echo "There are no clients yet."; exit 0; }
#> Print a numbered list of clients
printf '%s\n' "${CLIENTS[@]}" | nl -s ') ' -w 3
#> Keep asking until a valid client number is entered
until [[ ${CHOICE:-} =~ ^[0-9]+$ ]] && ((CHOICE >= 1 && CHOICE <= ${#CLIENTS[@]})); do
  read -rp "Client to revoke [1-${#CLIENTS[@]}]: " CHOICE
done
#> Look up the chosen client's name
CLIENT="${CLIENTS[CHOICE - 1]}"
#>> Extract the public key from the client's peer block
PEER_KEY="$(sed -n "/^### BEGIN ${CLIENT}\$/,/^### END/p" "${WG_CONF}" | awk '/^PublicKey/ {print $3}')"
#> Remove the peer from the running interface
wg set "${WG_IFACE}" peer "${PEER_KEY}" remove
#>> Delete the client's block from the server config
sed -i "/^### BEGIN ${CLIENT}\$/,/^### END ${CLIENT}\$/d" "${WG_CONF}"
#> Overwrite and delete the client's stored profile
shred -u "/etc/wireguard/clients/${CLIENT}.conf" 2>/dev/null || true
#> Log the revocation to syslog
logger -t wg-peer -p auth.notice "revoked ${CLIENT} (${PEER_KEY}) on ${WG_IFACE}"
#> Compute the timestamp of 90 days ago
CUTOFF="$(date -d '90 days ago' +%s)"
#> Report peers whose last handshake predates the cutoff
while read -r key seen; do
  #> Skip peers that have never connected
  [[ ${seen} -eq 0 ]] && continue
  #> Print the peer and its last date if stale
  ((seen < CUTOFF)) && printf '%s last seen %s\n' "${key}" "$(date -d "@${seen}" +%F)"
done < <(wg show "${WG_IFACE}" latest-handshakes)
#>> Total the bytes transferred by all peers
wg show "${WG_IFACE}" transfer | awk '{sum += $2 + $3} END {print sum + 0}' | numfmt --to=iec
#> Count the configured peers
PEER_COUNT="$(grep -c '^\[Peer\]' "${WG_CONF}" || true)"

#> Ask for confirmation before uninstalling
read -rp "Remove WireGuard and all ${PEER_COUNT} client keys? [y/N] " REPLY
#> Exit unless the answer is yes
[[ ${REPLY,,} =~ ^y(es)?$ ]] || exit 0
#> Archive the WireGuard configuration in `/root`
tar -C /etc -czf "/root/wireguard-backup-$(date +%F).tar.gz" wireguard
#> Stop and disable the tunnel, ignoring failures
systemctl disable --now "wg-quick@${WG_IFACE}.service" 2>/dev/null || true
#> Delete the interface if it still exists
ip link show "${WG_IFACE}" &>/dev/null && ip link delete dev "${WG_IFACE}"
#>> Delete every NAT rule that mentions the VPN subnet
iptables -t nat -S POSTROUTING | grep -F "${SUBNET_PREFIX}.0/24" | sed 's/^-A/-D/' | xargs -r -L1 iptables -t nat
#> Purge the WireGuard and qrencode packages
apt-get purge -y --auto-remove wireguard wireguard-tools qrencode
#> Delete the WireGuard configuration, sysctl file and peer command
rm -rf /etc/wireguard /etc/sysctl.d/70-wireguard.conf /usr/local/sbin/wg-peer
