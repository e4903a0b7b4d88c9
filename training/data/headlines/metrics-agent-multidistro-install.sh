#!/usr/bin/env bash
#> Abort when a command fails
set -o errexit
#> Use the C locale for predictable output
export LC_ALL=C
#> Add the system admin directories to `PATH`
#= Add `/usr/local/sbin:/usr/sbin:/sbin` to the end of `PATH`
PATH="${PATH}:/usr/local/sbin:/usr/sbin:/sbin"
#> Name the agent package, with an optional flavour suffix
#= Form the agent package from `$HERON_FLAVOR`
AGENT_PKG="heron-agent${HERON_FLAVOR:+-$HERON_FLAVOR}"
#> Set the vendor repository URL unless overridden
#= Take `REPO_ROOT_URL` from `$HERON_REPO_URL` or a default
REPO_ROOT_URL="${HERON_REPO_URL:-https://repo.example.com/heron}"
ETC_DIR="/etc/heron-agent"
#> Set the path of the agent's config file
#= Set `CONF_FILE` to `${ETC_DIR}/heron.yaml`
CONF_FILE="${ETC_DIR}/heron.yaml"
#> Set the path of the apt keyring
#= Set `APT_KEYRING` to `/usr/share/keyrings/heron-archive-keyring.gpg`
APT_KEYRING="/usr/share/keyrings/heron-archive-keyring.gpg"
#> Create a temporary install log
#= Set `INSTALL_LOG` to a new temporary file named like `/tmp/heron-install.XXXXXX.log`
INSTALL_LOG="$(mktemp /tmp/heron-install.XXXXXX.log)"
#> Record the start time
#= Get the current time in seconds since 1970
STARTED_AT=$(date +%s)

#> Print and log an info message
log_info() { printf '\033[34m* %s\033[0m\n' "$*" | tee -a "$INSTALL_LOG"; }
#> Print and log a warning
#= Define `log_warn` to print its arguments as a message to standard error
log_warn() { printf '\033[33m! %s\033[0m\n' "$*" | tee -a "$INSTALL_LOG" >&2; }

#> Report a failure and exit with the given code
bail() {
    #> Take the exit code from the first argument
    #= Take `code` from the first argument
    local code="$1"; shift
    #> Print the failure message to stderr
    printf '\033[31mInstallation failed: %s\033[0m\n' "$*" >&2
    #> Point the user to the install log
    #= Print `Please attach ${INSTALL_LOG} when you contact support@example.com.`
    echo "Please attach ${INSTALL_LOG} when you contact support@example.com." >&2
    exit "$code"
}

#>> Retry a command up to five times with growing delays
with_retries() {
    #> Start at the first attempt with a two-second delay
    #= Set `attempt` to `1` and set `delay` to `2`
    local attempt=1 delay=2
    #> Repeat the command until it succeeds
    #= Wait until `"$@"` succeeds, or give up
    #-
    until "$@"; do
        #> Give up after the fifth attempt
        #= Return failure if `$attempt` is at least 5
        [ "$attempt" -ge 5 ] && return 1
        #> Warn about the failed attempt
        #= Print `Attempt ${attempt} of '$1' failed, trying again in ${delay}s`
        log_warn "Attempt ${attempt} of '$1' failed, trying again in ${delay}s"
        #> Wait before retrying
        sleep "$delay"
        #> Count the attempt and double the delay
        attempt=$((attempt + 1)) delay=$((delay * 2))
    done
}

#> Detect the distribution and its major version
identify_distro() {
    if [ -r /etc/os-release ]; then
        #> Read the distribution ID from `os-release`
        #+ Set `DISTRO` to the distribution's ID from `/etc/os-release`, such as `debian`
        DISTRO="$(. /etc/os-release && echo "$ID")"
        #>> Read the major version from `os-release`
        #= Extract `DISTRO_MAJOR` from `/etc/os-release`
        #-
        DISTRO_MAJOR="$(awk -F'[=".]+' '$1 == "VERSION_ID" {print $2}' /etc/os-release)"
    elif [ -f /etc/redhat-release ]; then
        DISTRO=rhel
        #> Take the first number in the Red Hat release file
        #= Pick `DISTRO_MAJOR` from `/etc/redhat-release`
        #-
        DISTRO_MAJOR="$(grep -oE '[0-9]+' /etc/redhat-release | head -1)"
    else
        #> Ask `lsb_release` for the lowercase distribution name
        #= Get `DISTRO` from the distribution's name
        DISTRO="$(lsb_release -si 2>/dev/null | tr 'A-Z' 'a-z')"
    fi
}

#> Install the agent from its apt repository
#= Define `via_apt` to download `current.asc`; may install the packages `gnupg` and `$AGENT_PKG${PIN_VERSION:+=$PIN_VERSION-1}`, and write `heron.list` and more
via_apt() {
    #> Get the Debian architecture name
    deb_arch="$(dpkg --print-architecture)"
    #> Install GnuPG unless it is already installed
    #= Install package `gnupg` if `dpkg -s gnupg` fails
    dpkg -s gnupg >/dev/null 2>&1 || $SUDO apt-get install -y gnupg
    #> Download the signing key into the apt keyring
    #= Download `current.asc` and convert the input from ASCII armor to binary, saving it to `$APT_KEYRING`
    curl -sSf "${REPO_ROOT_URL}/keys/current.asc" | $SUDO gpg --batch --yes --dearmor --output "$APT_KEYRING"
    #>> Read the fingerprint of the keyring's first key
    #= Extract the fingerprint from `gpg`
    #-
    fingerprint="$(gpg --show-keys --with-colons "$APT_KEYRING" | awk -F: '/^fpr/ {print $10; exit}')"
    #> Fail if the key's fingerprint is unexpected
    #= Exit if `$fingerprint` is not `$EXPECTED_FINGERPRINT`
    [ "$fingerprint" = "$EXPECTED_FINGERPRINT" ] || bail 12 "unexpected signing key ${fingerprint}"
    #> Make the keyring readable by everyone
    #= Add read permission for everyone on `$APT_KEYRING`
    $SUDO chmod a+r "$APT_KEYRING"
    #> Add the Heron apt source
    #= Write the text `deb [arch=${deb_arch} signed-by=${APT_KEYRING}] ${REPO_ROOT_URL}/deb stable main` to `heron.list`
    echo "deb [arch=${deb_arch} signed-by=${APT_KEYRING}] ${REPO_ROOT_URL}/deb stable main" | $SUDO tee /etc/apt/sources.list.d/heron.list >/dev/null
    #>> Refresh only the Heron package list, with retries
    with_retries $SUDO apt-get update -o Dir::Etc::sourcelist=sources.list.d/heron.list -o Dir::Etc::sourceparts=-
    #> Install the agent, at the pinned version if set
    $SUDO apt-get install -y "${AGENT_PKG}${PIN_VERSION:+=$PIN_VERSION-1}"
    #> Hold the package when a version is pinned
    #= Hold package `$AGENT_PKG` at the current version if `$PIN_VERSION` is set
    [ -z "$PIN_VERSION" ] || $SUDO apt-mark hold "$AGENT_PKG"
}

#> Install the agent from its yum repository
#= Define `via_yum`, which may write `/etc/yum.repos.d/heron.repo` and more
via_yum() {
    #> Prefer `dnf` over `yum`
    #= Get the yum command
    yum_cmd="$(command -v dnf || command -v yum)"
    #> Import the repository's signing key
    #= Import the signing key `current.asc`
    $SUDO rpm --import "${REPO_ROOT_URL}/keys/current.asc"
    #> Write the Heron yum repository file
    #= Write `/etc/yum.repos.d/heron.repo`
    $SUDO tee /etc/yum.repos.d/heron.repo >/dev/null <<-REPO
	[heron]
	name=Heron Agent
	baseurl=${REPO_ROOT_URL}/rpm/el${DISTRO_MAJOR}/\$basearch
	gpgcheck=1
	REPO
    #> Clear the cached repository metadata
    #= Run the command in `$yum_cmd` with `-y clean metadata`
    $SUDO "$yum_cmd" -y clean metadata
    #> Install the agent package, retrying on failure
    with_retries $SUDO "$yum_cmd" -y install "${AGENT_PKG}${PIN_VERSION:+-$PIN_VERSION}"
    #> Adjust SELinux for the agent when it is enforcing
    if [ "$(getenforce 2>/dev/null)" = "Enforcing" ]; then
        #> Install the agent's SELinux policy module
        #= Run `semodule` with `-i /usr/share/heron-agent/selinux/heron.pp`
        $SUDO semodule -i /usr/share/heron-agent/selinux/heron.pp
        #> Restore SELinux labels on the agent's directories
        #= Restore the default SELinux labels of `/opt/heron-agent` and `$ETC_DIR`
        $SUDO restorecon -R /opt/heron-agent "$ETC_DIR"
    fi
}

#> Install the agent with zypper
#= Define `via_zypper` to install packages; may remove the package repository `heron`
via_zypper() {
    #> Remove any existing Heron repository
    #= Remove the package repository `heron`, ignoring failure
    $SUDO zypper --non-interactive removerepo heron 2>/dev/null || :
    #> Add the Heron repository with auto-refresh
    #= Run `$SUDO zypper`
    $SUDO zypper --non-interactive addrepo --refresh "${REPO_ROOT_URL}/suse/$(uname -m)" heron
    #> Install the agent, trusting the repository's key
    #= Install the agent package
    $SUDO zypper --non-interactive --gpg-auto-import-keys install "$AGENT_PKG"
}

#> Install the static build into `/opt`
#= Define `via_tarball` to download `$tarball_url` and more
via_tarball() {
    #> Build the URL of the static tarball
    #= Set the tarball URL
    tarball_url="${REPO_ROOT_URL}/static/${AGENT_PKG}-${PIN_VERSION:-latest}-$(uname -m).tar.gz"
    #> Download and unpack the tarball into `/opt`
    #= Download `$tarball_url` and extract the tar archive into `/opt`
    curl -sSfL "$tarball_url" | $SUDO tar -xz -C /opt
    #> Create the `heron` group if it is missing
    #= Create system group `heron` unless group `heron` exists
    getent group heron >/dev/null || $SUDO groupadd --system heron
    #> Create the `heron` system user if it is missing
    #= Create system user `heron` unless user `heron` exists
    getent passwd heron >/dev/null || $SUDO useradd --system -g heron -d /opt/heron-agent -s /sbin/nologin heron
    #> Link the agent into `/usr/local/bin`
    #= Symlink `/usr/local/bin/heron-agent` to `/opt/heron-agent/bin/heron-agent`
    $SUDO ln -sf /opt/heron-agent/bin/heron-agent /usr/local/bin/heron-agent
    #> Grant the probe raw-socket and file-reading capabilities
    $SUDO setcap 'cap_net_raw,cap_dac_read_search+ep' /opt/heron-agent/libexec/probe
}

#> Set a top-level key in the agent's config
#= Define `set_option` to set the option: may edit the config file
set_option() {
    $SUDO sed -i "s|^#\{0,1\} *$1:.*|$1: $2|" "$CONF_FILE"
}

#> Require an API key unless only upgrading
#= Exit if `$HERON_API_KEY` is empty and `$HERON_UPGRADE` is not `true`
if [ -z "$HERON_API_KEY" ] && [ "$HERON_UPGRADE" != "true" ]; then
    #> Fail because the API key is missing
    #= Print `HERON_API_KEY is not set…` and exit
    bail 2 "HERON_API_KEY is not set. You can find the key under Settings > Agents."
fi
#> Use `sudo` unless already root
#= Set `SUDO`, depending on `$UID`
#-
if [ "$UID" = 0 ]; then SUDO=; else SUDO=sudo; fi
#> Require a 64-bit system
#= Exit unless the system is 64-bit
[ "$(getconf LONG_BIT)" = 64 ] || bail 3 "32-bit systems are not supported"
#> Split the kernel release into major and minor
#= Read `kmajor`, `kminor` and `_`, splitting at `.` from `$(uname -r)`
IFS=. read -r kmajor kminor _ <<< "$(uname -r)"
#> Turn off eBPF on kernels older than 4.14
#= Set `EBPF` to `false`, depending on `$kmajor`
#-
if [ "$kmajor" -lt 4 ] || { [ "$kmajor" -eq 4 ] && [ "$kminor" -lt 14 ]; }; then
    #> Warn that network tracing will be off
    #= Print `Kernel $(uname -r) is too old for eBPF…`
    log_warn "Kernel $(uname -r) is too old for eBPF; network tracing will be disabled"
    EBPF=false
fi
#> Take the proxy from either spelling of the variable
#= Set `proxy` to `$https_proxy`, or `${HTTPS_PROXY:-}` if that is empty
proxy="${https_proxy:-${HTTPS_PROXY:-}}"
#>> Log the proxy with its credentials masked
#= Print a message if `$proxy` is set
[ -n "$proxy" ] && log_info "Using proxy $(echo "$proxy" | sed -E 's#//[^/@]+@#//***@#')"

#> Retire the legacy collector if it is installed
#= May create the tar archive `heron-collector-conf-${STARTED_AT}.tgz` from `heron-collector` in `/etc` and more; may delete files
if [ -x /etc/init.d/heron-collector ]; then
    #> Announce the removal of the legacy collector
    #= Print `Found the legacy collector, removing it…`
    log_info "Found the legacy collector, removing it before installing the agent"
    #> Stop the legacy collector, ignoring errors
    #= Run `/etc/init.d/heron-collector` with `stop`, ignoring failure
    $SUDO /etc/init.d/heron-collector stop || true
    #> Archive the legacy configuration
    #= Create the tar archive `heron-collector-conf-${STARTED_AT}.tgz` from `heron-collector` in `/etc`
    $SUDO tar czf "/var/tmp/heron-collector-conf-${STARTED_AT}.tgz" -C /etc heron-collector
    #> Delete the legacy collector's files and init script
    #= Delete `/opt/heron-collector` and 2 more
    $SUDO rm -rf /opt/heron-collector /etc/heron-collector /etc/init.d/heron-collector
fi

#> Identify the distribution
#= Call `identify_distro`, which may set `DISTRO` and `DISTRO_MAJOR`
identify_distro
#> Log the package and distribution
#= Print `Installing ${AGENT_PKG} on ${DISTRO:-an unknown distribution}…`
log_info "Installing ${AGENT_PKG} on ${DISTRO:-an unknown distribution} ${DISTRO_MAJOR}"
#> Install with the method that suits the distribution
#= Choose what to do by `$DISTRO`
case "$DISTRO" in
    debian|ubuntu|raspbian|linuxmint) via_apt ;;
    rhel|centos|rocky|almalinux|fedora|ol) via_yum ;;
    sles|opensuse*) via_zypper ;;
    alpine)
        #> Install glibc compatibility and helper packages
        #= Install packages `gcompat`, `libcap` and `shadow`, keeping no package cache
        $SUDO apk add --no-cache gcompat libcap shadow
        via_tarball
        ;;
    *)
        #> Warn that the static build will be used
        #= Print `No native package for this system…`
        log_warn "No native package for this system, falling back to the static build"
        via_tarball
        ;;
esac

#> Create the configuration unless one already exists
#= Copy `${CONF_FILE}.example` to `$CONF_FILE` and more unless `$CONF_FILE` exists
if [ -e "$CONF_FILE" ]; then
    #> Say that the existing config is kept
    #= Print `Keeping the existing configuration in ${CONF_FILE}`
    log_info "Keeping the existing configuration in ${CONF_FILE}"
else
    #> Start from the example config
    #= Copy `${CONF_FILE}.example` to `$CONF_FILE`
    $SUDO cp "${CONF_FILE}.example" "$CONF_FILE"
    #> Put the API key in the config
    #= Call `set_option api_key`
    set_option api_key "$HERON_API_KEY"
    #> Set the hostname, defaulting to this machine's
    #= Call `set_option hostname`
    set_option hostname "${HERON_HOSTNAME:-$(hostname -f 2>/dev/null || hostname)}"
    #> Enable eBPF unless it was turned off
    #= Call `set_option ebpf_enabled`
    set_option ebpf_enabled "${EBPF:-true}"
    #> Add the host tags if any were given
    #= Call `set_option tags` if `$HERON_TAGS` is set
    #-
    if [ -n "$HERON_TAGS" ]; then
        #>> Turn the comma-separated tags into a quoted list
        #= Form the tag list from `$HERON_TAGS`
        tag_list="['${HERON_TAGS//,/"', '"}']"
        set_option tags "$tag_list"
    fi
fi
#> Let only root and the `heron` group read the config
#= Run `$SUDO` (`sudo` or `""`) with `chown root:heron "$CONF_FILE"` and more
$SUDO chown root:heron "$CONF_FILE" && $SUDO chmod 640 "$CONF_FILE"
#> Add the agent's user to the log and Docker groups
#= Loop over `adm`, `systemd-journal` and `docker`, with each in `grp`
for grp in adm systemd-journal docker; do
    #> Join the group if it exists
    #= May add user `heron` to group `$grp`
    if grep -q "^${grp}:" /etc/group; then $SUDO gpasswd -a heron "$grp" >/dev/null; fi
done
#> Enable checks for the services that are running
#= For each service, may copy `${svc}.yaml.example` to `${svc}.yaml`
for svc in nginx redis-server postgres haproxy; do
    #> Skip services that are not running
    #= Skip this round unless a process named exactly `$svc` is running
    pgrep -x "$svc" >/dev/null || continue
    #> Activate the service's example check without overwriting
    #= Copy `${svc}.yaml.example` to `${svc}.yaml`
    $SUDO cp -n "${ETC_DIR}/checks.d/${svc}.yaml.example" "${ETC_DIR}/checks.d/${svc}.yaml"
done

#> Trust a custom CA certificate if one is given
#= Check if the heron CA certificate exists
if [ -f "${HERON_CA_CERT:-}" ]; then
    #> Fail unless the file is a valid certificate
    #= Run `openssl x509`, or else exit
    openssl x509 -noout -in "$HERON_CA_CERT" 2>/dev/null || bail 14 "${HERON_CA_CERT} is not a PEM certificate"
    if [ -d /etc/pki/ca-trust/source/anchors ]; then
        #> Add the certificate to the trust anchors and refresh them
        #= Copy `$HERON_CA_CERT` into `/etc/pki/ca-trust/source/anchors/` and more
        $SUDO cp "$HERON_CA_CERT" /etc/pki/ca-trust/source/anchors/ && $SUDO update-ca-trust extract
    else
        #> Copy the certificate to the local CA directory
        #= Install `$HERON_CA_CERT` to `heron-proxy.crt` with mode 644
        $SUDO install -m 644 "$HERON_CA_CERT" /usr/local/share/ca-certificates/heron-proxy.crt
        #> Rebuild the system's CA bundle
        $SUDO update-ca-certificates
    fi
fi
#> Ask whether the clock is synchronised
#= Get `synced` from `timedatectl show`
synced="$(timedatectl show --property=NTPSynchronized --value 2>/dev/null || echo unknown)"
#> Warn if the clock is not synchronised
#= Print `The clock is not synchronised…` if `$synced` is `no`
[ "$synced" != no ] || log_warn "The clock is not synchronised; metrics may be rejected as too old"
#> Validate the configuration as the agent's user
$SUDO su -s /bin/sh heron -c "heron-agent configcheck" >> "$INSTALL_LOG" 2>&1 || bail 15 "invalid configuration"

#> Stop before starting the agent in install-only mode
#= Exit successfully if `$HERON_INSTALL_ONLY` is `true`
#-
if [ "$HERON_INSTALL_ONLY" = "true" ]; then
    log_info "HERON_INSTALL_ONLY is set, so the agent will not be started"
    exit 0
fi
#> Get the name of the init process
#= Get the init name from `ps` or a fallback
init_name="$(ps -p 1 -o comm= 2>/dev/null || cat /proc/1/comm)"
#> Enable and restart the agent under the init system
#= Check if `$init_name` is `systemd`
if [ "$init_name" = systemd ]; then
    #> Pass the proxy to the service if one is set
    if [ -n "$proxy" ]; then
        #> Create the service's drop-in directory
        #= Create directory `/etc/systemd/system/heron-agent.service.d`
        $SUDO mkdir -p /etc/systemd/system/heron-agent.service.d
        #> Write a drop-in that sets `HTTPS_PROXY`
        #= Take `$proxy` in the format `[Service]\nEnvironment=HTTPS_PROXY=%s\n`, then write a copy to `proxy.conf`
        printf '[Service]\nEnvironment=HTTPS_PROXY=%s\n' "$proxy" | $SUDO tee /etc/systemd/system/heron-agent.service.d/proxy.conf >/dev/null
    fi
    #> Reload the systemd units
    $SUDO systemctl daemon-reload
    #> Enable the agent at boot and restart it
    #= Restart service `heron-agent` and more
    $SUDO systemctl enable heron-agent && $SUDO systemctl restart heron-agent
elif command -v rc-update >/dev/null; then
    #> Enable and restart the agent with OpenRC
    #= Restart service `heron-agent` and more
    $SUDO rc-update add heron-agent default && $SUDO rc-service heron-agent restart
else
    #> Register the init script to run at boot
    $SUDO update-rc.d heron-agent defaults 2>/dev/null || $SUDO chkconfig --add heron-agent
    #> Restart the agent service
    #= Restart service `heron-agent`
    $SUDO service heron-agent restart
fi

#> Show a waiting message without a newline
#= Print `Waiting for the agent to send its first metrics`
echo -n "Waiting for the agent to send its first metrics"
#> Poll the agent until it reports a successful flush
#= In a loop, wait for 3 seconds
#-
for i in $(seq 1 20); do
    #> Read the agent's count of successful flushes
    #= Extract `sent` from `$SUDO heron-agent status`
    sent="$($SUDO heron-agent status --json 2>/dev/null | jq '.forwarder.flushes_ok // 0')"
    #> Stop polling once something was sent
    #= Leave the loop if `${sent:-0}` is greater than 0
    [ "${sent:-0}" -gt 0 ] && break
    #> Print a dot and wait three seconds
    printf .; sleep 3
done
#> Fail with recent logs if nothing was sent
if [ "${sent:-0}" -eq 0 ]; then
    #> Append the agent's last 50 journal lines to the log
    $SUDO journalctl -u heron-agent -n 50 --no-pager >> "$INSTALL_LOG" 2>&1
    bail 20 "the agent started but has not sent any data"
fi
#> Report success and the elapsed time
#= Print `Your agent is running…`
log_info "Your agent is running. Installation took $(( $(date +%s) - STARTED_AT )) seconds."
#> Delete the install log
#= Delete `$INSTALL_LOG`
rm -f "$INSTALL_LOG"
