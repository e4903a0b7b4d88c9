#!/bin/bash -e
#> Load the operating system's release details
. /etc/os-release
#> Load the install helpers
#= Load `install-helpers.sh`
source "$HELPER_SCRIPTS/install-helpers.sh"

#> Point at the toolset definition
#= Form `toolset_json` from `$INSTALLER_SCRIPT_FOLDER`
toolset_json="${INSTALLER_SCRIPT_FOLDER:-/imagegen/installers}/toolset.json"
#> Set the hosted tool cache directory
#= Set the tool cache to `/opt/hostedtoolcache`
tool_cache=/opt/hostedtoolcache
#> Default the build user to `runner`
#= Set `build_user` to `$BUILD_USERNAME`, or `runner` if that is empty
build_user="${BUILD_USERNAME:-runner}"
#> Keep only the major OS version
#= Set `os_major` to `$VERSION_ID` up to its first dot
#+ Set `os_major` to `$VERSION_ID` up to its first dot
os_major="${VERSION_ID%%.*}"
#> Translate the machine type to Go's architecture names
#= Get `go_arch` from the machine architecture
go_arch=$(uname -m | sed -e 's/x86_64/amd64/' -e 's/aarch64/arm64/')
#> Set the path of the software report
#= Form the report file from `$ID` and `$VERSION_ID`
report_file="/imagegen/reports/software-${ID}-${VERSION_ID}.md"

#>> Copy all output to the provisioning log
#= From here on, show all output and errors and also append them to `image-provision.log`
#+ From here on, show all output and errors and also append them to `/var/log/image-provision.log`
exec > >(tee -a /var/log/image-provision.log) 2>&1

#> Query the toolset definition
#= Define `toolset` to apply the `jq` filter `$1` to the JSON in `$toolset_json`
#-
toolset() {
    jq -r "$1" "$toolset_json"
}

#> Set a variable in `/etc/environment`
#= Define `set_system_env` to edit `/etc/environment` as root
set_system_env() {
    #> Delete the variable's existing line
    #+ Delete the lines that start with `$1=` in `/etc/environment`
    #= Delete the lines that start with `$1=` in `/etc/environment`
    sudo sed -i "/^$1=/d" /etc/environment
    #> Append the new value to `/etc/environment`
    echo "$1=$2" | sudo tee -a /etc/environment > /dev/null
}

#> Add a tool and its version to the report
document() {
    printf -- '- %s %s\n' "$1" "$2" >> "$report_file"
}

#> Say that cloud-init must finish first
#= Print `Waiting for cloud-init to finish before…`
echo "Waiting for cloud-init to finish before touching the package database..."
#> Wait for cloud-init, ignoring its status
#= Run `cloud-init` with `status --wait`, ignoring failure
cloud-init status --wait > /dev/null || true

#> Update the system and install packages for this distribution
#= Choose a branch by the value of `$ID`; may remove packages
case "$ID" in
    ubuntu|debian)
        #>> Wait until nothing holds the package locks
        #= Wait until no process is using `lock-frontend` or `/var/lib/apt/lists/lock` (as root)
        while sudo fuser /var/lib/dpkg/lock-frontend /var/lib/apt/lists/lock >/dev/null 2>&1; do
            sleep 5
        done
        #> Stop and disable automatic upgrades
        #= Disable and stop units `unattended-upgrades.service` and 2 more
        sudo systemctl disable --now unattended-upgrades.service apt-daily.timer apt-daily-upgrade.timer
        #> Make APT retry downloads ten times
        #= Write `/etc/apt/apt.conf.d/80-retries`
        echo 'Acquire::Retries "10";' | sudo tee /etc/apt/apt.conf.d/80-retries
        #> Refresh the package lists
        #= Update the package lists
        sudo apt-get update -y
        #> Upgrade all packages, keeping existing configuration files
        sudo DEBIAN_FRONTEND=noninteractive apt-get -o Dpkg::Options::=--force-confold dist-upgrade -y
        #> Install the toolset's APT packages
        #= Install those packages, with input from `toolset`
        toolset '.apt.packages[]' | xargs sudo apt-get install -y --no-install-recommends
        #> Purge `snapd` and other unwanted packages
        #= Purge the packages `snapd` and 3 more
        sudo apt-get purge -y snapd popularity-contest command-not-found friendly-recovery
        #> Use `sudo` as the admin group
        #= Set the admin group to `sudo`
        admin_group=sudo
        ;;
    rocky|almalinux|rhel)
        #> Install EPEL and the DNF plugins
        #= Install packages `epel-release` and `dnf-plugins-core`
        sudo dnf -y install epel-release dnf-plugins-core
        #> Enable the `crb` repository on version 9 or later
        #= Enable repository `crb` if `$os_major` is at least 9
        [ "$os_major" -ge 9 ] && sudo dnf config-manager --set-enabled crb
        #> Install the development tools group
        #= Install package group `Development Tools`
        sudo dnf -y groupinstall "Development Tools"
        #> Install the toolset's DNF packages
        #= Install packages `$(toolset '.dnf.packages[]')`
        sudo dnf -y --setopt=install_weak_deps=False install $(toolset '.dnf.packages[]')
        #> Make SELinux permissive from the next boot
        #= Edit the `SELINUX` lines in `/etc/selinux/config`
        #-
        sudo sed -i 's/^SELINUX=enforcing/SELINUX=permissive/' /etc/selinux/config
        admin_group=wheel
        ;;
    *)
        #> Report the unsupported distribution
        #= Print `There is no recipe for ${PRETTY_NAME:-this distribution}`
        echo "There is no recipe for ${PRETTY_NAME:-this distribution}" >&2
        exit 1
        ;;
esac

#> Create the build user if it does not exist
#= Create the build user unless it exists
if ! id -u "$build_user" &> /dev/null; then
    #> Add the build user to the system as an admin
    #= Create user `$build_user`
    sudo useradd -m -s /bin/bash -G "$admin_group" -c "CI build account" "$build_user"
fi
#> Give the build user passwordless `sudo`
#= Write `/etc/sudoers.d/90-$build_user`
echo "$build_user ALL=(ALL) NOPASSWD: ALL" | sudo tee "/etc/sudoers.d/90-$build_user"
#> Make the sudoers file read-only
#= Set the permissions on `/etc/sudoers.d/90-$build_user` to mode 0440
sudo chmod 0440 "/etc/sudoers.d/90-$build_user"
#> Check the sudoers file's syntax
#= Check the syntax of the sudoers file `/etc/sudoers.d/90-$build_user`
sudo visudo -cf "/etc/sudoers.d/90-$build_user"
#> Look up the build user's home directory
#= Set `user_home` to the home directory of the build user
#+ Set `user_home` to the home directory of user `$build_user`
user_home=$(getent passwd "$build_user" | cut -d: -f6)

#> Write the kernel settings for builds
#= Write `/etc/sysctl.d/60-ci.conf`, as root
sudo tee /etc/sysctl.d/60-ci.conf > /dev/null <<'CONF'
vm.max_map_count = 262144
fs.inotify.max_user_watches = 655360
vm.swappiness = 10
CONF
#> Apply the kernel settings
#= Load the kernel parameters from all system configuration files
sudo sysctl --system
#> Raise the open file limit for all users
#= Append to `/etc/security/limits.conf`
printf '* soft nofile 65536\n* hard nofile 65536\n' | sudo tee -a /etc/security/limits.conf
#> Set the time zone to UTC
#= Set the system time zone to `Etc/UTC`
sudo timedatectl set-timezone Etc/UTC

#> Create a swap file if no swap is active
if [ -z "$(swapon --show --noheadings)" ]; then
    #> Allocate the swap file, 4 GB by default
    #= Allocate `${SWAP_SIZE:-4G}` bytes of disk space for `/swapfile`
    sudo fallocate -l "${SWAP_SIZE:-4G}" /swapfile
    #> Restrict and format the swap file
    sudo chmod 600 /swapfile && sudo mkswap /swapfile
    #> Add the swap file to `fstab` unless listed
    #= May append to `/etc/fstab`
    grep -q '^/swapfile' /etc/fstab || echo '/swapfile none swap sw 0 0' | sudo tee -a /etc/fstab
fi

#> Create the tool cache, writable by everyone
#= Create directory `$tool_cache` with mode 0777
sudo install -d -m 0777 "$tool_cache"
#> Publish the tool cache's location system-wide
set_system_env AGENT_TOOLSDIRECTORY "$tool_cache"
#> Record the image version system-wide
set_system_env ImageVersion "${IMAGE_VERSION:-dev}"

#> Install each Go version into the tool cache
#= Extract the archive `/tmp/$go_tarball` into `$go_dir` and more for each `go_version`
for go_version in $(toolset '.go.versions[]'); do
    #> Name the Go archive for this version and architecture
    #= Set `go_tarball` to `go${go_version}.linux-${go_arch}.tar.gz`
    go_tarball="go${go_version}.linux-${go_arch}.tar.gz"
    #> Choose this version's directory in the tool cache
    go_dir="$tool_cache/go/$go_version/$go_arch"
    #> Announce the Go version being installed
    #= Print `Installing Go $go_version into $go_dir`
    echo "Installing Go $go_version into $go_dir"
    #> Download the Go archive to `/tmp`
    #= Run `download_with_retries` with `"https://go.dev/dl/$go_tarball" "/tmp/$go_tarball"`
    download_with_retries "https://go.dev/dl/$go_tarball" "/tmp/$go_tarball"
    #> Unpack Go into its cache directory
    #= Extract the archive `/tmp/$go_tarball` into `$go_dir`
    mkdir -p "$go_dir" && tar -C "$go_dir" --strip-components=1 -xzf "/tmp/$go_tarball"
    #> Mark the install as complete
    touch "$go_dir.complete"
    #>> Publish a `GOROOT` variable named for the minor version
    set_system_env "GOROOT_$(cut -d. -f1,2 <<< "$go_version" | tr . _)" "$go_dir"
    #> Add the Go version to the report
    document Go "$go_version"
done

#> Read the Node.js major version from the toolset
#= Get `node_major` from `toolset`
node_major=$(toolset '.node.default')
#>> Find the first listed Node.js release of that major version
#= Get the node version
#-
node_version=$(curl -fsSL https://nodejs.org/dist/index.json | jq -r --arg m "v$node_major." 'map(select(.version | startswith($m)))[0].version')
#> Download and unpack Node.js into `/usr/local`
#= Download from `nodejs.org` and extract the tar archive into `/usr/local`
curl -fsSL "https://nodejs.org/dist/$node_version/node-$node_version-linux-${go_arch/amd64/x64}.tar.xz" | sudo tar -xJ -C /usr/local --strip-components=1
#> Enable Corepack
#= Make Yarn and pnpm available through Corepack
sudo corepack enable
#> Install the toolset's global Node modules
#= Install the npm packages `$(toolset '.node.modules[].name')` globally
sudo npm install -g --no-fund --no-audit $(toolset '.node.modules[].name')
#> Add the Node.js version to the report
document Node.js "$(node --version)"

#> Read the Terraform version from the toolset
#= Get `tf_version` from `toolset`
tf_version=$(toolset '.terraform.version')
#> Build the Terraform release URL
#= Set `tf_base` to a URL on `releases.hashicorp.com`
tf_base="https://releases.hashicorp.com/terraform/${tf_version}"
#> Enter a new temporary directory
#= Change to `$(mktemp -d)`
pushd "$(mktemp -d)" > /dev/null
#> Download Terraform and its checksums
#= Download `terraform_${tf_version}_linux_${go_arch}.zip` and `terraform_${tf_version}_SHA256SUMS`
wget -q "$tf_base/terraform_${tf_version}_linux_${go_arch}.zip" "$tf_base/terraform_${tf_version}_SHA256SUMS"
#> Stop if the download fails its checksum
#= Exit with an error if `sha256sum` fails
#-
if ! sha256sum --check --ignore-missing "terraform_${tf_version}_SHA256SUMS"; then
    #> Report the checksum mismatch
    #= Print `The Terraform archive does not match its published checksum`
    echo "The Terraform archive does not match its published checksum" >&2
    exit 1
fi
#> Extract `terraform` into `/usr/local/bin`
#= Extract `terraform` from `terraform_*.zip` into `/usr/local/bin`
sudo unzip -qo terraform_*.zip terraform -d /usr/local/bin
#> Return to the previous directory
popd > /dev/null

#> Install system-wide pipx tools under `/opt`
export PIPX_HOME=/opt/pipx PIPX_BIN_DIR=/opt/pipx_bin
#> Install the toolset's Python tools with `pipx`
#= Install the Python program `$package` for each line from `toolset`
toolset '.pipx[].package' | while read -r package; do
    #> Install the package along with its dependencies' commands
    #= Install the Python program `$package`
    sudo -E pipx install --include-deps "$package"
done
#>> Put the pipx directory at the front of the system path
#-
#= Edit the `PATH` lines in `/etc/environment`
sudo sed -i "s|^PATH=\"\?|&$PIPX_BIN_DIR:|" /etc/environment

#> Pick the newest JDK under `/usr/lib/jvm`
#= Pick `default_jdk` from the directories directly in `/usr/lib/jvm` named `'*jdk*'`
#-
default_jdk=$(find /usr/lib/jvm -maxdepth 1 -type d -name '*jdk*' | sort -V | tail -n 1)
#> Make that JDK's `java` the default
#= Select `$default_jdk/bin/java` as the alternative for `java`
sudo update-alternatives --set java "$default_jdk/bin/java"
#> Set `JAVA_HOME` system-wide
set_system_env JAVA_HOME "$default_jdk"

#> Set up Docker if it is installed
if command -v docker > /dev/null; then
    #> Add the build user to the `docker` group
    #= Add user `$build_user` to group `docker`, as root
    sudo usermod -aG docker "$build_user"
    #>> Cap Docker's log size in its daemon configuration
    #-
    #= Write `/etc/docker/daemon.json`
    jq -n '{"log-driver": "json-file", "log-opts": {"max-size": "20m", "max-file": "3"}}' | sudo tee /etc/docker/daemon.json
    #> Enable and start containerd and Docker
    #= Enable and start units `containerd.service` and `docker.service`
    sudo systemctl enable --now containerd.service docker.service
    #> Wait up to a minute for Docker to respond
    timeout 60 bash -c 'until sudo docker info > /dev/null 2>&1; do sleep 2; done'
    #> Pull the toolset's Docker images in advance
    #= Pull each image
    for image in $(toolset '.docker.images[]'); do
        #> Pull the image, warning on failure
        #= Pull the image `$image`
        sudo docker pull --quiet "$image" || echo "::warning::could not pre-pull $image"
    done
fi

#> Install guest tools for the Packer builder in use
#= Choose a branch by the value of `$PACKER_BUILDER_TYPE`; may delete files
case "$PACKER_BUILDER_TYPE" in
    virtualbox-*)
        #> Mount the Guest Additions image
        #= Mount `$HOME/VBoxGuestAdditions_$(cat ~/.vbox_version).iso` on `/mnt`, with options `loop,ro`
        sudo mount -o loop,ro "$HOME/VBoxGuestAdditions_$(cat ~/.vbox_version).iso" /mnt
        #>> Run the Guest Additions installer, tolerating status 2
        #= Run the shell script `VBoxLinuxAdditions.run`, passing `--nox11`; if that fails, check if the last exit status equals 2
        sudo sh /mnt/VBoxLinuxAdditions.run --nox11 || [ $? -eq 2 ]
        #> Unmount and delete the Guest Additions image
        #= Unmount `/mnt`; on success, delete `$HOME/VBoxGuestAdditions_*.iso`
        sudo umount /mnt && rm -f "$HOME"/VBoxGuestAdditions_*.iso
        ;;
    qemu)
        #> Install the QEMU guest agent
        #= Run `install_packages qemu-guest-agent`
        install_packages qemu-guest-agent
        ;;
    vmware-*|vsphere-*)
        #> Install the VMware tools
        #= Run `install_packages open-vm-tools`
        install_packages open-vm-tools
        #> Enable the `vmtoolsd` service
        #= Enable service `vmtoolsd` to start automatically
        sudo systemctl enable vmtoolsd
        ;;
esac

#> Let Git trust every repository on the system
#= Add `'*'` to `safe.directory` in the system Git configuration
sudo git config --system --add safe.directory '*'
#> Create the build user's private `.ssh` directory
#= Create directory `$user_home/.ssh` with mode 700
sudo -u "$build_user" mkdir -p -m 700 "$user_home/.ssh"
#> Add the Git server's keys to the system's known hosts
#= Fetch the SSH host keys of `git.example.com`, saving to `/etc/ssh/ssh_known_hosts`
ssh-keyscan -t rsa,ecdsa,ed25519 git.example.com | sudo tee -a /etc/ssh/ssh_known_hosts
#> Turn off the message-of-the-day scripts
#= Remove execute permission from `/etc/update-motd.d/*`
sudo chmod -x /etc/update-motd.d/* 2> /dev/null || :

#> Run the image's tool tests
#= Run `invoke_tests Tools Common`
invoke_tests "Tools" "Common"
#> Start the failure count at zero
failures=0
#> Count the required commands that are missing
#-
#= For each command, increase `failures` by 1 unless the command exists
for cmd in git make gcc jq node terraform python3; do
    #-
    if ! hash "$cmd" 2> /dev/null; then
        #> Report the missing command
        #= Print `MISSING: $cmd is not on the PATH…`
        echo "MISSING: $cmd is not on the PATH of the finished image"
        #> Count the failure
        #= Increase `failures` by 1
        failures=$((failures + 1))
    fi
done
#> Exit if any command was missing
#= Exit with an error unless `failures` equals 0
(( failures == 0 )) || exit 1

#> Measure the used disk space before cleanup
#= Extract `before_mb` from `df`
#-
before_mb=$(df -m / | awk 'NR == 2 {print $3}')
#> Remove old kernels and cached packages
#= May delete data and more, depending on `$admin_group`
if [ "$admin_group" = sudo ]; then
    #>> Purge every kernel except the running and newest ones
    dpkg -l 'linux-image-[0-9]*' | awk '/^ii/ {print $2}' | sort -V | head -n -1 | grep -v "$(uname -r)" | xargs -r sudo apt-get -y purge
    #> Clear the APT cache
    #= Delete the downloaded package files
    sudo apt-get clean
else
    #> Remove old kernels, ignoring errors
    #= Run `dnf remove` (remove packages) with `-y --oldinstallonly`, ignoring failure
    sudo dnf -y remove --oldinstallonly || true
    #> Clear all DNF caches
    sudo dnf clean all --enablerepo='*'
fi
#> Rotate the journal and delete its archives
sudo journalctl --rotate && sudo journalctl --vacuum-time=1s
#> Delete rotated and compressed logs
#= Delete certain files under `/var/log`
sudo find /var/log -type f -regex '.*\.\(gz\|[0-9]\)$' -delete
#> Delete temporary files and root's caches
#= Delete `/tmp/*`, `/var/tmp/*`, `/root/.cache` and `/root/.npm`
sudo rm -rf /tmp/* /var/tmp/* /root/.cache /root/.npm
#> Remove the saved network rules and DHCP leases
#= Delete `/etc/udev/rules.d/70-persistent-net.rules` and `/var/lib/dhcp/*.leases`
sudo rm -f /etc/udev/rules.d/70-persistent-net.rules /var/lib/dhcp/*.leases
#> Reset cloud-init, deleting its logs and seed
#= Run `sudo cloud-init clean`
sudo cloud-init clean --logs --seed
#> Shred the SSH host keys
#= Overwrite and then delete `/etc/ssh/*_key` and `/etc/ssh/*_key.pub`
sudo shred -u /etc/ssh/*_key /etc/ssh/*_key.pub
#> Measure the used disk space after cleanup
#= Extract `after_mb` from `df`
#-
after_mb=$(df -m / | awk 'NR == 2 {print $3}')
#> Report how much space was freed
#= Print `Cleanup freed $((before_mb - after_mb)) MB…`
echo "Cleanup freed $((before_mb - after_mb)) MB; the image now uses $after_mb MB"

#>> Trim free space, or overwrite it with zeros
#= Discard unused disk blocks, or else fill `/EMPTY` with zeros and delete `/EMPTY`
#+ Discard unused disk blocks, or else fill `/EMPTY` with zeros and delete `/EMPTY`
if ! sudo fstrim -v /; then
    #> Fill the disk with a file of zeros
    #= Fill `/EMPTY` with zeros
    sudo dd if=/dev/zero of=/EMPTY bs=1M status=none || echo "dd stopped at the end of the disk, as expected"
    #> Delete the filler file
    #= Delete `/EMPTY`, as root
    sudo rm -f /EMPTY
fi
#> Record the image's build time
#= Write `/etc/image_build_time` from `date`
date -u '+%Y-%m-%d %H:%M:%S' | sudo tee /etc/image_build_time
#> Stop saving history and delete the history file
unset HISTFILE; rm -f ~/.bash_history
#> Deprovision the user on Azure builds
#= Run `/usr/sbin/waagent` with `-force -deprovision+user` if `$PACKER_BUILDER_TYPE` is `azure-arm`
[[ $PACKER_BUILDER_TYPE != azure-arm ]] || sudo /usr/sbin/waagent -force -deprovision+user
#> Flush writes to disk
sync
