#!/bin/bash
#> Stop on errors and unset variables
set -eu
#> Use the C locale and keep package installs non-interactive
export LC_ALL=C DEBIAN_FRONTEND=noninteractive

#> Find the directory this script lives in
#+ Set `TOPDIR` to the absolute path of the script's directory
TOPDIR=$(dirname "$(readlink -f "$0")")
#> Take the suite from the first argument, defaulting to `bookworm`
#= Take `SUITE` from the first argument, if given
SUITE=${1:-bookworm}
#> Default to the host's package architecture
#= Default `ARCH` to `$(dpkg --print-architecture)`
ARCH=${ARCH:-$(dpkg --print-architecture)}
#> Choose the package mirror
#= Default `MIRROR` to `http://mirror.example.com/debian`
MIRROR=${MIRROR:-http://mirror.example.com/debian}
#> Build a stamp from the date and current commit
#= Set `STAMP` to `$(date -u +%Y%m%d)-$(git -C "$TOPDIR" rev-parse --short=8 HEAD)`
STAMP="$(date -u +%Y%m%d)-$(git -C "$TOPDIR" rev-parse --short=8 HEAD)"
#> Name the image after its suite, architecture and stamp
#= Set `IMG_NAME` to `kiosk-appliance-${SUITE}-${ARCH}-${STAMP}`
IMG_NAME="kiosk-appliance-${SUITE}-${ARCH}-${STAMP}"
#> Create a temporary work directory
WORK=$(mktemp -d "${TMPDIR:-/var/tmp}/appliance-build.XXXXXX")
#> Put the root filesystem under the work directory
#= Set `ROOTFS` to `$WORK/rootfs`
ROOTFS=$WORK/rootfs
#> Set the path of the raw image
#= Set `RAW` to `$WORK/$IMG_NAME.raw`
RAW=$WORK/$IMG_NAME.raw
#> Default the output directory to a per-suite artifacts folder
#= Default `OUTDIR` to `$TOPDIR/artifacts/$SUITE/$ARCH`
OUTDIR=${OUTDIR:-$TOPDIR/artifacts/$SUITE/$ARCH}
#> Start with no loop device
LOOPDEV=

#> Load the board settings if the file exists
#= Load `$TOPDIR/boards/${BOARD:-generic}.conf` if it exists
[ -f "$TOPDIR/boards/${BOARD:-generic}.conf" ] && . "$TOPDIR/boards/${BOARD:-generic}.conf"

#> Print a highlighted stage heading
#= Define `stage` to print `\n\033[1;34m==> $*\033[0m`
stage() {
    echo -e "\n\033[1;34m==> $*\033[0m"
}

#> Run a command inside the root filesystem
in_target() {
    #> Enter the chroot with a clean environment
    #= Run the arguments as a command, with `HOME=/root` and 2 more in the environment, with `$ROOTFS` as the root directory
    chroot "$ROOTFS" /usr/bin/env -i HOME=/root DEBIAN_FRONTEND=noninteractive PATH=/usr/sbin:/usr/bin:/sbin:/bin "$@"
}

#>> Unmount everything under the root filesystem, deepest first
unmount_all() {
    awk -v root="$ROOTFS" 'index($2, root) == 1 { print $2 }' /proc/mounts | sort -r | while read -r mnt; do
        #> Unmount it, falling back to a lazy unmount
        #= Unmount `$mnt`, or else unmount `$mnt` lazily
        umount "$mnt" || umount -l "$mnt"
    done
}

#> Unmount, detach the loop device and delete the work directory
teardown() {
    #> Remember the exit status
    local rc=$?
    #> Carry on past errors
    set +e
    unmount_all
    #> Detach the loop device if one is attached
    #= Detach loop device `$LOOPDEV` if it is set
    [ -n "$LOOPDEV" ] && losetup -d "$LOOPDEV"
    #> Delete the work directory unless asked to keep it
    #= Delete `$WORK` unless `${KEEP_WORK:-no}` is `yes`
    #-
    if [ "${KEEP_WORK:-no}" = yes ]; then
        #> Say where the work directory was left
        #= Print `Leaving the work directory in place at $WORK`
        echo "Leaving the work directory in place at $WORK"
    else
        #> Delete the work directory without crossing filesystems
        #= Delete `$WORK`
        rm -rf --one-file-system "$WORK"
    fi
    #> Exit with the saved status
    #= Exit with status `$rc`
    exit $rc
}
#> Tear down on exit or interruption
#= When the shell exits or on SIGINT or SIGTERM, call `teardown`, which may detach the loop device `$LOOPDEV` and more
trap teardown EXIT INT TERM

#> Require root privileges
#= Exit with an error unless the script is run as root
#-
if [ "$EUID" -ne 0 ]; then
    #> Explain that root is needed
    #= Print `This build needs root for loop devices and chroot…`
    echo "This build needs root for loop devices and chroot; try sudo $0" 1>&2
    exit 1
fi

#> Collect the names of missing build tools
#= Loop over `debootstrap` and 6 more, with each in `t`
for t in debootstrap sgdisk mkfs.vfat mkfs.ext4 qemu-img zerofree bmaptool; do
    #> Note the tool if it is not installed
    #= Set `missing` to `${missing:-} $t` unless the program `$t` is installed
    type -P $t >/dev/null || missing="${missing:-} $t"
done
#> Exit if any tools are missing
#= Exit with an error if `$missing` is set
[ -z "${missing:-}" ] || { echo "Please install:$missing" >&2; exit 1; }

#> Get the work directory's free space in gigabytes
#= Get `free_gb` from `df`
#-
free_gb=$(df -BG --output=avail "$WORK" | tail -1 | tr -dc 0-9)
#> Stop if less than 12 GB is free
#= Exit with an error if `$free_gb` is less than 12
#-
if [ "$free_gb" -lt 12 ]; then
    #> Report how little space is free
    #= Print `Only ${free_gb}G free under $WORK…`
    echo "Only ${free_gb}G free under $WORK, at least 12G is needed" >&2
    exit 1
fi

#> Pick the bootloader target and console for the architecture
#= May set `GRUB_TARGET` and `CONSOLE`, depending on the architecture
#-
case $ARCH in
    amd64)
        #> Target 64-bit x86 EFI
        #= Set `GRUB_TARGET` to `x86_64-efi`
        GRUB_TARGET=x86_64-efi
        CONSOLE=ttyS0
        ;;
    arm64)
        GRUB_TARGET=arm64-efi
        #> Use `ttyAMA0` as the console
        CONSOLE=ttyAMA0
        ;;
    *)
        #> Reject the unsupported architecture
        #= Print `Don't know how to make $ARCH bootable`
        echo "Don't know how to make $ARCH bootable" >&2; exit 2
        ;;
esac

#> Announce the partitioning stage
#= Print `Partitioning $IMG_NAME.raw (${DISK_SIZE:-6G})`
stage "Partitioning $IMG_NAME.raw (${DISK_SIZE:-6G})"
#> Create a sparse image, 6 GB by default
truncate -s "${DISK_SIZE:-6G}" "$RAW"
#>> Lay out a new table with EFI and root partitions
sgdisk --clear -n 1:2048:+256M -t 1:ef00 -c 1:ESP -n 2:0:0 -t 2:8300 -c 2:root "$RAW"
#> Attach the image to a free loop device
#= Attach `$RAW` to a loop device, and keep the output in `LOOPDEV`
LOOPDEV=$(losetup --find --show --partscan "$RAW")
#> Wait up to 30 seconds for device events to settle
udevadm settle --timeout=30
#> Format the first partition as FAT32
mkfs.vfat -F 32 -n ESP "${LOOPDEV}p1"
#> Format the second partition as ext4
mkfs.ext4 -q -L kioskroot -m 1 -E lazy_itable_init=0,lazy_journal_init=0 "${LOOPDEV}p2"
#> Read the root partition's UUID
#= Get the `UUID` of `${LOOPDEV}p2`
ROOT_UUID=$(blkid -s UUID -o value "${LOOPDEV}p2")
#> Read the EFI partition's UUID
#= Set `ESP_UUID` to the `UUID` of `${LOOPDEV}p1`
ESP_UUID=$(blkid -s UUID -o value "${LOOPDEV}p1")

#> Mount the root partition
#= Mount `${LOOPDEV}p2` on `$ROOTFS`, with options `noatime`
mkdir -p "$ROOTFS" && mount -o noatime "${LOOPDEV}p2" "$ROOTFS"
#> Create the EFI mount point
mkdir -p "$ROOTFS/boot/efi"
#> Mount the EFI partition
mount "${LOOPDEV}p1" "$ROOTFS/boot/efi"

#> Announce the bootstrap stage
#= Print `Bootstrapping $SUITE from $MIRROR`
stage "Bootstrapping $SUITE from $MIRROR"
#> Set the path of the cached base system
#= Set the base cache to `${XDG_CACHE_HOME:-/var/cache}/appliance/base-$SUITE-$ARCH.tar.zst`
BASE_CACHE="${XDG_CACHE_HOME:-/var/cache}/appliance/base-$SUITE-$ARCH.tar.zst"
#>> Reuse a recent cached base system, or bootstrap one
if [ -n "$(find "$BASE_CACHE" -mtime -7 2>/dev/null)" ]; then
    #> Unpack the cached base into the root filesystem
    #= Extract the archive `$BASE_CACHE` into `$ROOTFS`
    tar --zstd --numeric-owner --xattrs -xpf "$BASE_CACHE" -C "$ROOTFS"
else
    #> Bootstrap a minimal system into the root filesystem
    #= Install a minimal `$SUITE` system into `$ROOTFS` from `$MIRROR`
    debootstrap --arch="$ARCH" --variant=minbase --include=ca-certificates,systemd-sysv "$SUITE" "$ROOTFS" "$MIRROR"
    #> Create the cache's parent directory
    mkdir -p "${BASE_CACHE%/*}"
    #> Archive the root filesystem as the base cache
    tar --zstd --numeric-owner --xattrs -cf "$BASE_CACHE" -C "$ROOTFS" .
fi

#> Bind the host's kernel filesystems into the chroot
#= Bind-mount `/$fs` on `$ROOTFS/$fs` for each `fs`
for fs in dev dev/pts proc sys; do
    mount --bind "/$fs" "$ROOTFS/$fs"
done
#> Copy the host's DNS settings into the chroot
#= Write `$ROOTFS/etc/resolv.conf`
cp --dereference --remove-destination /etc/resolv.conf "$ROOTFS/etc/resolv.conf"
#>> Keep services from starting during package installs
#= Write `policy-rc.d`
printf '#!/bin/sh\nexit 101\n' > "$ROOTFS/usr/sbin/policy-rc.d"
#> Make `policy-rc.d` executable
#= Set the permissions on `policy-rc.d` to mode 755
chmod 755 "$ROOTFS/usr/sbin/policy-rc.d"

#> Write the image's `fstab`
cat > "$ROOTFS/etc/fstab" <<EOT
UUID=$ROOT_UUID / ext4 defaults,noatime,errors=remount-ro 0 1
UUID=$ESP_UUID /boot/efi vfat umask=0077 0 2
EOT

#> Announce the package installation
#= Print `Installing packages`
stage "Installing packages"
#>> Read the package lists, dropping comments and duplicates
#-
#= Get the packages with `sed` and `sort`
PACKAGES=$(sed -e 's/#.*//' -e '/^\s*$/d' "$TOPDIR"/packages/{base,kiosk}.list | sort -u | xargs)
#> Refresh the package index in the target
#= Call the function `in_target` with `apt-get -qq update`
in_target apt-get -qq update
#> Install the kernel, GRUB and the listed packages
in_target apt-get install -y --no-install-recommends "linux-image-$ARCH" "grub-efi-$ARCH" $PACKAGES

#> Install any locally built packages
#= Copy `$TOPDIR/debs/*_$ARCH.deb` into `$ROOTFS/tmp/` and more if `ls` succeeds
#-
if ls "$TOPDIR"/debs/*_"$ARCH".deb >/dev/null 2>&1; then
    #> Copy the `.deb` files into the target's `/tmp`
    cp -v "$TOPDIR"/debs/*_"$ARCH".deb "$ROOTFS/tmp/"
    #> Install the packages, fixing dependencies on failure
    in_target sh -c 'dpkg -i /tmp/*.deb || apt-get -fy install'
fi

stage "Configuring the system"
#> Copy the overlay into the image, owned by root
rsync -aK --chown=root:root --exclude=.gitkeep "$TOPDIR/overlay/" "$ROOTFS/"
#> Set the image's hostname
#= Write `$ROOTFS/etc/hostname`
echo "${TARGET_HOSTNAME:-kiosk}" > "$ROOTFS/etc/hostname"
#> Uncomment the target locale in `locale.gen`
#= Edit `locale.gen`
#-
sed -i "s/^# *\(${TARGET_LOCALE:-en_US.UTF-8}\)/\1/" "$ROOTFS/etc/locale.gen"
#> Generate the locales
#= Call `in_target locale-gen`
in_target locale-gen
#> Create the `kiosk` user with device access
in_target useradd --create-home --shell /bin/bash --groups video,audio,input,render kiosk
#> Lock the root password
#= Call the function `in_target` with `passwd --lock root`
in_target passwd --lock root
#> Turn off SSH password logins
#= Edit `sshd_config`
#-
sed -ri 's/^#?PasswordAuthentication\s+.*/PasswordAuthentication no/' "$ROOTFS/etc/ssh/sshd_config"

#> Install the support key if one is given
#= Write `…/.ssh/authorized_keys` and more if `$SUPPORT_PUBKEY` is set
if [ -n "${SUPPORT_PUBKEY:-}" ]; then
    #> Stop unless the key is valid
    #= Print the fingerprint of `$SUPPORT_PUBKEY`, discarding the output; on failure, exit
    ssh-keygen -l -f "$SUPPORT_PUBKEY" >/dev/null || { echo "$SUPPORT_PUBKEY is not a public key" >&2; exit 1; }
    #> Authorize the support key for root
    #= Install `$SUPPORT_PUBKEY` to `…/.ssh/authorized_keys` with mode 600
    install -D -m 600 "$SUPPORT_PUBKEY" "$ROOTFS/root/.ssh/authorized_keys"
fi

#> Enable the network, first-boot and kiosk services
#= Enable the services `systemd-networkd` and 3 more
systemctl --root="$ROOTFS" enable systemd-networkd systemd-resolved firstboot.service kiosk.service
#> Mask the daily APT timers
#= Mask the services `apt-daily.timer` and `apt-daily-upgrade.timer`
systemctl --root="$ROOTFS" mask apt-daily.timer apt-daily-upgrade.timer

#> Apply each patch to the root filesystem
#-
for p in "$TOPDIR"/patches/*.patch; do
    #> Skip if no patch matched
    #= Skip this round if `$p` is missing
    [ -e "$p" ] || continue
    #> Show which patch is being applied
    echo "  applying ${p##*/}"
    #> Apply the patch without leaving backups
    patch -d "$ROOTFS" -p1 --forward --no-backup-if-mismatch < "$p"
done

#> Announce the bootloader stage
#= Print `Installing the bootloader for $GRUB_TARGET`
stage "Installing the bootloader for $GRUB_TARGET"
#>> Set the kernel command line to use the serial console
#-
sed -i "s|^GRUB_CMDLINE_LINUX=.*|GRUB_CMDLINE_LINUX=\"console=$CONSOLE,115200 net.ifnames=0\"|" "$ROOTFS/etc/default/grub"
#> Install GRUB without touching the firmware's boot entries
#= Call `in_target grub-install`
in_target grub-install --target="$GRUB_TARGET" --efi-directory=/boot/efi --removable --no-nvram
#> Find the newest installed kernel version
#= Pick `KVER` from the listing of `$ROOTFS/lib/modules`
#+ List `$ROOTFS/lib/modules`, sort the lines by version, then keep only the last line, and store the result in `KVER`
KVER=$(ls "$ROOTFS/lib/modules" | sort -V | tail -n1)
#> Rebuild the initramfs for that kernel
#= Call `in_target update-initramfs`
in_target update-initramfs -u -k "$KVER"
#> Regenerate the GRUB menu
#= Call `in_target update-grub`
in_target update-grub
#>> Replace loop device paths with the root UUID
#-
#= Replace matches of `root=/dev/loop[0-9]+p2` with `root=UUID=$ROOT_UUID` in `grub.cfg`
sed -i -E "s|root=/dev/loop[0-9]+p2|root=UUID=$ROOT_UUID|g" "$ROOTFS/boot/grub/grub.cfg"

stage "Cleaning up"
#> Create the output directory
#= Create directory `$OUTDIR`
mkdir -p "$OUTDIR"
#> Record the installed packages in a manifest
#= Call `in_target dpkg-query`, saving to `$IMG_NAME.manifest`
in_target dpkg-query -W -f '${Package}\t${Version}\n' > "$OUTDIR/$IMG_NAME.manifest"
#> Purge unneeded packages and clear the package cache
in_target apt-get -y autoremove --purge && in_target apt-get clean
#> Delete the image's package lists and temporary files
#= Delete `$ROOTFS/var/lib/apt/lists/*` and 2 more
rm -rf "$ROOTFS"/var/lib/apt/lists/* "$ROOTFS"/tmp/* "$ROOTFS"/var/tmp/*
#> Delete the SSH host keys and `policy-rc.d`
rm -f "$ROOTFS"/etc/ssh/ssh_host_* "$ROOTFS/usr/sbin/policy-rc.d"
#>> Empty the image's machine ID
#= Empty `$ROOTFS/etc/machine-id`, creating it if needed
: > "$ROOTFS/etc/machine-id"
#> Empty every log file in the image
#= Find the files under `$ROOTFS/var/log` and empty each one
find "$ROOTFS/var/log" -type f -exec truncate --size 0 {} \;
#>> Delete the documentation except for copyright files
#= Delete the files under `$ROOTFS/usr/share/doc` not named `copyright`
find "$ROOTFS/usr/share/doc" -depth -type f ! -name copyright -delete
#> Point `resolv.conf` at the systemd stub resolver
#= Symlink `$ROOTFS/etc/resolv.conf` to `stub-resolv.conf`
ln -sf ../run/systemd/resolve/stub-resolv.conf "$ROOTFS/etc/resolv.conf"

#> Flush pending writes
sync
#> Unmount everything
unmount_all
#>> Check the root filesystem, accepting corrected errors
e2fsck -fy "${LOOPDEV}p2" || [ $? -eq 1 ]
#> Zero the root partition's unused blocks
#= Run `zerofree` with `${LOOPDEV}p2`
zerofree "${LOOPDEV}p2"
#> Detach and forget the loop device
losetup -d "$LOOPDEV"; LOOPDEV=

#> Export the image in each requested format
#= For each `fmt`, choose what to do by `$fmt`
for fmt in ${FORMATS:-qcow2 raw}; do
    #> Announce the format being written
    #= Print `Writing $fmt image to $OUTDIR`
    stage "Writing $fmt image to $OUTDIR"
    case $fmt in
        qcow2)
            #> Convert the image to compressed qcow2
            #= Convert `$RAW` to the `qcow2` image `$IMG_NAME.qcow2`
            qemu-img convert -p -c -f raw -O qcow2 "$RAW" "$OUTDIR/$IMG_NAME.qcow2"
            ;;
        vmdk)
            #> Convert the image to a stream-optimized VMDK
            #= Convert `$RAW` to the `vmdk` image `$IMG_NAME.vmdk`
            qemu-img convert -f raw -O vmdk -o subformat=streamOptimized "$RAW" "$OUTDIR/$IMG_NAME.vmdk"
            ;;
        vhd)
            #> Read the image's virtual size
            #= Extract `bytes` from the details of disk image `$RAW`
            bytes=$(qemu-img info -f raw --output json "$RAW" | jq '."virtual-size"')
            #>> Round the image up to a whole mebibyte
            qemu-img resize -f raw "$RAW" $(( (bytes + 1048575) / 1048576 * 1048576 ))
            #> Convert the image to a fixed-size VHD
            #= Convert `$RAW` to the `vpc` image `$IMG_NAME.vhd`
            qemu-img convert -f raw -O vpc -o subformat=fixed,force_size "$RAW" "$OUTDIR/$IMG_NAME.vhd"
            ;;
        raw)
            #> Create a block map of the image
            #= Run `bmaptool create`
            bmaptool create -o "$OUTDIR/$IMG_NAME.bmap" "$RAW"
            #> Compress the raw image into the output directory
            #= Write the xz-compressed contents of `$RAW` to `$IMG_NAME.img.xz`
            xz -T0 -6 --stdout "$RAW" > "$OUTDIR/$IMG_NAME.img.xz"
            ;;
        *)
            #> Warn that the format is unknown
            echo "W: skipping unknown output format '$fmt'" >&2
            ;;
    esac
done

#> Write checksums for this build's files
#= Change to `$OUTDIR` and write the SHA-256 checksums of the files matching `$IMG_NAME.*` to `SHA256SUMS`
( cd "$OUTDIR" && sha256sum "$IMG_NAME".* > SHA256SUMS )
#> Sign the checksums if a key is set
#= If `$SIGN_KEY` is set, create a detached signature of `SHA256SUMS`
[ -z "${SIGN_KEY:-}" ] || gpg --batch --yes -u "$SIGN_KEY" --armor --detach-sign "$OUTDIR/SHA256SUMS"
#> Give the output back to the user who ran `sudo`
#= Set the owner of `$OUTDIR` to `${SUDO_UID:-0}:${SUDO_GID:-0}` recursively
chown -R "${SUDO_UID:-0}:${SUDO_GID:-0}" "$OUTDIR"
#> Report the build time
#= Print `Built $IMG_NAME in $((SECONDS / 60))m$((SECONDS % 60))s`
printf 'Built %s in %dm%02ds\n' "$IMG_NAME" $((SECONDS / 60)) $((SECONDS % 60))
#> Show the size of each output file
du -h "$OUTDIR/$IMG_NAME".*
