#!/bin/bash -e
#> Load the operating system's release details
. /etc/os-release
#> Load the install helpers
source "$HELPER_SCRIPTS/install-helpers.sh"

#> Point at the toolset definition
toolset_json="${INSTALLER_SCRIPT_FOLDER:-/imagegen/installers}/toolset.json"
#> Set the hosted tool cache directory
tool_cache=/opt/hostedtoolcache
#> Default the build user to `runner`
build_user="${BUILD_USERNAME:-runner}"
#> Keep only the major OS version
os_major="${VERSION_ID%%.*}"
#> Translate the machine type to Go's architecture names
go_arch=$(uname -m | sed -e 's/x86_64/amd64/' -e 's/aarch64/arm64/')
#> Set the path of the software report
report_file="/imagegen/reports/software-${ID}-${VERSION_ID}.md"

#>> Copy all output to the provisioning log
exec > >(tee -a /var/log/image-provision.log) 2>&1

#> Query the toolset definition
toolset() {
    jq -r "$1" "$toolset_json"
}

#> Set a variable in `/etc/environment`
set_system_env() {
    #> Delete the variable's existing line
    sudo sed -i "/^$1=/d" /etc/environment
    #> Append the new value to `/etc/environment`
    echo "$1=$2" | sudo tee -a /etc/environment > /dev/null
}

#> Add a tool and its version to the report
document() {
    printf -- '- %s %s\n' "$1" "$2" >> "$report_file"
}

#> Say that cloud-init must finish first
echo "Waiting for cloud-init to finish before touching the package database..."
#> Wait for cloud-init, ignoring its status
cloud-init status --wait > /dev/null || true

#> Update the system and install packages for this distribution
case "$ID" in
    ubuntu|debian)
        #>> Wait until nothing holds the package locks
        while sudo fuser /var/lib/dpkg/lock-frontend /var/lib/apt/lists/lock >/dev/null 2>&1; do
            sleep 5
        done
        #> Stop and disable automatic upgrades
        sudo systemctl disable --now unattended-upgrades.service apt-daily.timer apt-daily-upgrade.timer
        #> Make APT retry downloads ten times
        echo 'Acquire::Retries "10";' | sudo tee /etc/apt/apt.conf.d/80-retries
        #> Refresh the package lists
        sudo apt-get update -y
        #> Upgrade all packages, keeping existing configuration files
        sudo DEBIAN_FRONTEND=noninteractive apt-get -o Dpkg::Options::=--force-confold dist-upgrade -y
        #> Install the toolset's APT packages
        toolset '.apt.packages[]' | xargs sudo apt-get install -y --no-install-recommends
        #> Purge `snapd` and other unwanted packages
        sudo apt-get purge -y snapd popularity-contest command-not-found friendly-recovery
        #> Use `sudo` as the admin group
        admin_group=sudo
        ;;
    rocky|almalinux|rhel)
        #> Install EPEL and the DNF plugins
        sudo dnf -y install epel-release dnf-plugins-core
        #> Enable the `crb` repository on version 9 or later
        [ "$os_major" -ge 9 ] && sudo dnf config-manager --set-enabled crb
        #> Install the development tools group
        sudo dnf -y groupinstall "Development Tools"
        #> Install the toolset's DNF packages
        sudo dnf -y --setopt=install_weak_deps=False install $(toolset '.dnf.packages[]')
        #> Make SELinux permissive from the next boot
        sudo sed -i 's/^SELINUX=enforcing/SELINUX=permissive/' /etc/selinux/config
        admin_group=wheel
        ;;
    *)
        #> Report the unsupported distribution
        echo "There is no recipe for ${PRETTY_NAME:-this distribution}" >&2
        exit 1
        ;;
esac

#> Create the build user if it does not exist
if ! id -u "$build_user" &> /dev/null; then
    #> Add the build user to the system as an admin
    sudo useradd -m -s /bin/bash -G "$admin_group" -c "CI build account" "$build_user"
fi
#> Give the build user passwordless `sudo`
echo "$build_user ALL=(ALL) NOPASSWD: ALL" | sudo tee "/etc/sudoers.d/90-$build_user"
#> Make the sudoers file read-only
sudo chmod 0440 "/etc/sudoers.d/90-$build_user"
#> Check the sudoers file's syntax
sudo visudo -cf "/etc/sudoers.d/90-$build_user"
#> Look up the build user's home directory
user_home=$(getent passwd "$build_user" | cut -d: -f6)

#> Write the kernel settings for builds
sudo tee /etc/sysctl.d/60-ci.conf > /dev/null <<'CONF'
vm.max_map_count = 262144
fs.inotify.max_user_watches = 655360
vm.swappiness = 10
CONF
#> Apply the kernel settings
sudo sysctl --system
#> Raise the open file limit for all users
printf '* soft nofile 65536\n* hard nofile 65536\n' | sudo tee -a /etc/security/limits.conf
#> Set the time zone to UTC
sudo timedatectl set-timezone Etc/UTC

#> Create a swap file if no swap is active
if [ -z "$(swapon --show --noheadings)" ]; then
    #> Allocate the swap file, 4 GB by default
    sudo fallocate -l "${SWAP_SIZE:-4G}" /swapfile
    #> Restrict and format the swap file
    sudo chmod 600 /swapfile && sudo mkswap /swapfile
    #> Add the swap file to `fstab` unless listed
    grep -q '^/swapfile' /etc/fstab || echo '/swapfile none swap sw 0 0' | sudo tee -a /etc/fstab
fi

#> Create the tool cache, writable by everyone
sudo install -d -m 0777 "$tool_cache"
#> Publish the tool cache's location system-wide
set_system_env AGENT_TOOLSDIRECTORY "$tool_cache"
#> Record the image version system-wide
set_system_env ImageVersion "${IMAGE_VERSION:-dev}"

#> Install each Go version into the tool cache
for go_version in $(toolset '.go.versions[]'); do
    #> Name the Go archive for this version and architecture
    go_tarball="go${go_version}.linux-${go_arch}.tar.gz"
    #> Choose this version's directory in the tool cache
    go_dir="$tool_cache/go/$go_version/$go_arch"
    #> Announce the Go version being installed
    echo "Installing Go $go_version into $go_dir"
    #> Download the Go archive to `/tmp`
    download_with_retries "https://go.dev/dl/$go_tarball" "/tmp/$go_tarball"
    #> Unpack Go into its cache directory
    mkdir -p "$go_dir" && tar -C "$go_dir" --strip-components=1 -xzf "/tmp/$go_tarball"
    #> Mark the install as complete
    touch "$go_dir.complete"
    #>> Publish a `GOROOT` variable named for the minor version
    set_system_env "GOROOT_$(cut -d. -f1,2 <<< "$go_version" | tr . _)" "$go_dir"
    #> Add the Go version to the report
    document Go "$go_version"
done

#> Read the Node.js major version from the toolset
node_major=$(toolset '.node.default')
#>> Find the first listed Node.js release of that major version
node_version=$(curl -fsSL https://nodejs.org/dist/index.json | jq -r --arg m "v$node_major." 'map(select(.version | startswith($m)))[0].version')
#> Download and unpack Node.js into `/usr/local`
curl -fsSL "https://nodejs.org/dist/$node_version/node-$node_version-linux-${go_arch/amd64/x64}.tar.xz" | sudo tar -xJ -C /usr/local --strip-components=1
#> Enable Corepack
sudo corepack enable
#> Install the toolset's global Node modules
sudo npm install -g --no-fund --no-audit $(toolset '.node.modules[].name')
#> Add the Node.js version to the report
document Node.js "$(node --version)"

#> Read the Terraform version from the toolset
tf_version=$(toolset '.terraform.version')
#> Build the Terraform release URL
tf_base="https://releases.hashicorp.com/terraform/${tf_version}"
#> Enter a new temporary directory
pushd "$(mktemp -d)" > /dev/null
#> Download Terraform and its checksums
wget -q "$tf_base/terraform_${tf_version}_linux_${go_arch}.zip" "$tf_base/terraform_${tf_version}_SHA256SUMS"
#> Stop if the download fails its checksum
if ! sha256sum --check --ignore-missing "terraform_${tf_version}_SHA256SUMS"; then
    #> Report the checksum mismatch
    echo "The Terraform archive does not match its published checksum" >&2
    exit 1
fi
#> Extract `terraform` into `/usr/local/bin`
sudo unzip -qo terraform_*.zip terraform -d /usr/local/bin
#> Return to the previous directory
popd > /dev/null

#> Install system-wide pipx tools under `/opt`
export PIPX_HOME=/opt/pipx PIPX_BIN_DIR=/opt/pipx_bin
#> Install the toolset's Python tools with `pipx`
toolset '.pipx[].package' | while read -r package; do
    #> Install the package along with its dependencies' commands
    sudo -E pipx install --include-deps "$package"
done
#>> Put the pipx directory at the front of the system path
sudo sed -i "s|^PATH=\"\?|&$PIPX_BIN_DIR:|" /etc/environment

#> Pick the newest JDK under `/usr/lib/jvm`
default_jdk=$(find /usr/lib/jvm -maxdepth 1 -type d -name '*jdk*' | sort -V | tail -n 1)
#> Make that JDK's `java` the default
sudo update-alternatives --set java "$default_jdk/bin/java"
#> Set `JAVA_HOME` system-wide
set_system_env JAVA_HOME "$default_jdk"

#> Set up Docker if it is installed
if command -v docker > /dev/null; then
    #> Add the build user to the `docker` group
    sudo usermod -aG docker "$build_user"
    #>> Cap Docker's log size in its daemon configuration
    jq -n '{"log-driver": "json-file", "log-opts": {"max-size": "20m", "max-file": "3"}}' | sudo tee /etc/docker/daemon.json
    #> Enable and start containerd and Docker
    sudo systemctl enable --now containerd.service docker.service
    #> Wait up to a minute for Docker to respond
    timeout 60 bash -c 'until sudo docker info > /dev/null 2>&1; do sleep 2; done'
    #> Pull the toolset's Docker images in advance
    for image in $(toolset '.docker.images[]'); do
        #> Pull the image, warning on failure
        sudo docker pull --quiet "$image" || echo "::warning::could not pre-pull $image"
    done
fi

#> Install guest tools for the Packer builder in use
case "$PACKER_BUILDER_TYPE" in
    virtualbox-*)
        #> Mount the Guest Additions image
        sudo mount -o loop,ro "$HOME/VBoxGuestAdditions_$(cat ~/.vbox_version).iso" /mnt
        #>> Run the Guest Additions installer, tolerating status 2
        sudo sh /mnt/VBoxLinuxAdditions.run --nox11 || [ $? -eq 2 ]
        #> Unmount and delete the Guest Additions image
        sudo umount /mnt && rm -f "$HOME"/VBoxGuestAdditions_*.iso
        ;;
    qemu)
        #> Install the QEMU guest agent
        install_packages qemu-guest-agent
        ;;
    vmware-*|vsphere-*)
        #> Install the VMware tools
        install_packages open-vm-tools
        #> Enable the `vmtoolsd` service
        sudo systemctl enable vmtoolsd
        ;;
esac

#> Let Git trust every repository on the system
sudo git config --system --add safe.directory '*'
#> Create the build user's private `.ssh` directory
sudo -u "$build_user" mkdir -p -m 700 "$user_home/.ssh"
#> Add the Git server's keys to the system's known hosts
ssh-keyscan -t rsa,ecdsa,ed25519 git.example.com | sudo tee -a /etc/ssh/ssh_known_hosts
#> Turn off the message-of-the-day scripts
sudo chmod -x /etc/update-motd.d/* 2> /dev/null || :

#> Run the image's tool tests
invoke_tests "Tools" "Common"
#> Start the failure count at zero
failures=0
#> Count the required commands that are missing
for cmd in git make gcc jq node terraform python3; do
    if ! hash "$cmd" 2> /dev/null; then
        #> Report the missing command
        echo "MISSING: $cmd is not on the PATH of the finished image"
        #> Count the failure
        failures=$((failures + 1))
    fi
done
#> Exit if any command was missing
(( failures == 0 )) || exit 1

#> Measure the used disk space before cleanup
before_mb=$(df -m / | awk 'NR == 2 {print $3}')
#> Remove old kernels and cached packages
if [ "$admin_group" = sudo ]; then
    #>> Purge every kernel except the running and newest ones
    dpkg -l 'linux-image-[0-9]*' | awk '/^ii/ {print $2}' | sort -V | head -n -1 | grep -v "$(uname -r)" | xargs -r sudo apt-get -y purge
    #> Clear the APT cache
    sudo apt-get clean
else
    #> Remove old kernels, ignoring errors
    sudo dnf -y remove --oldinstallonly || true
    #> Clear all DNF caches
    sudo dnf clean all --enablerepo='*'
fi
#> Rotate the journal and delete its archives
sudo journalctl --rotate && sudo journalctl --vacuum-time=1s
#> Delete rotated and compressed logs
sudo find /var/log -type f -regex '.*\.\(gz\|[0-9]\)$' -delete
#> Delete temporary files and root's caches
sudo rm -rf /tmp/* /var/tmp/* /root/.cache /root/.npm
#> Remove the saved network rules and DHCP leases
sudo rm -f /etc/udev/rules.d/70-persistent-net.rules /var/lib/dhcp/*.leases
#> Reset cloud-init, deleting its logs and seed
sudo cloud-init clean --logs --seed
#> Shred the SSH host keys
sudo shred -u /etc/ssh/*_key /etc/ssh/*_key.pub
#> Measure the used disk space after cleanup
after_mb=$(df -m / | awk 'NR == 2 {print $3}')
#> Report how much space was freed
echo "Cleanup freed $((before_mb - after_mb)) MB; the image now uses $after_mb MB"

#>> Trim free space, or overwrite it with zeros
if ! sudo fstrim -v /; then
    #> Fill the disk with a file of zeros
    sudo dd if=/dev/zero of=/EMPTY bs=1M status=none || echo "dd stopped at the end of the disk, as expected"
    #> Delete the filler file
    sudo rm -f /EMPTY
fi
#> Record the image's build time
date -u '+%Y-%m-%d %H:%M:%S' | sudo tee /etc/image_build_time
#> Stop saving history and delete the history file
unset HISTFILE; rm -f ~/.bash_history
#> Deprovision the user on Azure builds
[[ $PACKER_BUILDER_TYPE != azure-arm ]] || sudo /usr/sbin/waagent -force -deprovision+user
#> Flush writes to disk
sync
