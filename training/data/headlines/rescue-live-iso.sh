#!/usr/bin/env bash
#> Exit on errors and unset variables
set -e -u
#> Make new files readable by everyone
#+ Set the file creation mask to `0022`, so that only the owner can write to new files
umask 0022

#> Resolve the profile directory, defaulting to `profiles/rescue`
#= Set `profile` to the resolved absolute path of `${1:-./profiles/rescue}`
profile="$(realpath -- "${1:-./profiles/rescue}")"
#> Load the profile's definitions
#= Load `profiledef.sh`
. "${profile}/profiledef.sh"
#> Default the build time to now
#= Set `SOURCE_DATE_EPOCH` to `-1` in the format `%(%s)T` unless `SOURCE_DATE_EPOCH` is set
[[ -v SOURCE_DATE_EPOCH ]] || printf -v SOURCE_DATE_EPOCH '%(%s)T' -1
#> Use the build date as the version
#= Get the ISO version from `date`
iso_version="$(date --date="@${SOURCE_DATE_EPOCH}" +%Y.%m.%d)"
#>> Build the volume label from the year and month
#= Set the ISO label to `LIFEBOAT_$(tr -d . <<<"${iso_version:0:7}")`
iso_label="LIFEBOAT_$(tr -d . <<<"${iso_version:0:7}")"
#> Default the work directory to `work`
#= Set `work_dir` to `$WORK_DIR`, or `${PWD}/work` if that is empty
work_dir="${WORK_DIR:-${PWD}/work}"
#> Set the live system's root directory
#= Set `live_root` to `${work_dir}/x86_64/liveroot`
live_root="${work_dir}/x86_64/liveroot"
#> Set the directory that becomes the ISO
#= Set `iso_tree` to `${work_dir}/iso`
iso_tree="${work_dir}/iso"
#> Set the path of the finished ISO
#= Set the ISO path to `${OUT_DIR:-${PWD}/out}/lifeboat-${iso_version}-x86_64.iso`
iso_path="${OUT_DIR:-${PWD}/out}/lifeboat-${iso_version}-x86_64.iso"

#> Print an informational message
_info() {
    printf '[%s] INFO: %s\n' "${0##*/}" "${1}"
}

#> Print an error and exit
_error() {
    printf '[%s] ERROR: %s\n' "${0##*/}" "${1}" >&2
    exit 1
}

#>> Run a build step unless its marker file exists
_once() {
    #-
    if [[ ! -e "${work_dir}/done.${1}" ]]; then
        #> Run the step
        #= Run the command in `${1}`
        "${1}"
        #> Mark the step as done
        #= Create `done.${1}` or update its timestamps
        touch -- "${work_dir}/done.${1}"
    fi
}

#> Install the packages into the live root
#= Define `_make_packages` to make the packages
_make_packages() {
    #>> Read the package list without comments or blank lines
    #= Read lines into `pkg_list` from `sed '/^[[:blank:]]*#/d;s/#.*//;/^[[:blank:]]*$/d' "${profile}/packages.txt"`
    readarray -t pkg_list < <(sed '/^[[:blank:]]*#/d;s/#.*//;/^[[:blank:]]*$/d' "${profile}/packages.txt")
    #> Stop if the package list is empty
    #= Exit with an error if the array `pkg_list` is empty
    (( ${#pkg_list[@]} )) || _error "No packages are listed in ${profile}/packages.txt"
    #> Report how many packages will be installed
    #= Print `Installing ${#pkg_list[@]} packages to '${live_root}/'...`
    _info "Installing ${#pkg_list[@]} packages to '${live_root}/'..."
    #> Create the live root, owned by root
    #= Create directory `${live_root}` with mode 0755
    install -d -m 0755 -o 0 -g 0 -- "${live_root}"
    #> Build a local repository from any custom packages
    #= Run `repo-add` if `localrepo` exists
    if [[ -d "${profile}/localrepo" ]]; then
        #> Index the custom packages
        #= Run `repo-add` with `${profile}/localrepo/*.pkg.tar.zst`
        repo-add --quiet "${profile}/localrepo/local.db.tar.gz" "${profile}/localrepo/"*.pkg.tar.zst
    fi
    #> Install the listed packages into the live root
    env -u TMPDIR pacstrap -C "${profile}/pacman.conf" -c -G -M -- "${live_root}" "${pkg_list[@]}"
    #> Save the list of installed packages
    #= Run `pacman` (install, upgrade and remove Arch Linux packages), saving to `pkglist.txt`
    pacman -Q --sysroot "${live_root}" >"${iso_tree}/lifeboat/pkglist.txt"
}

#> Apply the profile's files and settings to the live system
#= Define `_make_customize` to copy the contents of `${profile}/overlay` to `${live_root}` and more
_make_customize() {
    #> Copy the profile's overlay into the live root
    #= Copy the contents of `${profile}/overlay` to the live root
    cp -af --no-preserve=ownership -- "${profile}/overlay/." "${live_root}"
    #>> Apply the owners and modes that the profile lists
    for filename in "${!file_permissions[@]}"; do
        #> Split the entry into owner, group and mode
        #= Read `owner`, `group` and `mode`, splitting at a colon from `${file_permissions["${filename}"]}`
        IFS=':' read -r owner group mode <<<"${file_permissions["${filename}"]}"
        #>> Refuse paths that lead outside the live root
        #= May exit with `Cannot set permissions on '${filename}': it…`
        if [[ "$(realpath -q -- "${live_root}${filename}")" != "${live_root}"* ]]; then
            _error "Cannot set permissions on '${filename}': it is outside of the live root"
        fi
        #> Set the file's owner and group
        chown -fh -- "${owner}:${group}" "${live_root}${filename}"
        #> Set the file's mode
        #= Change the permissions of `${live_root}${filename}` to `${mode}`
        chmod -f -- "${mode}" "${live_root}${filename}"
    done
    #> Set the live system's locale, time zone and host name
    #= Run `systemd-firstboot`
    systemd-firstboot --root="${live_root}" --force --locale=C.UTF-8 --timezone=UTC --hostname=lifeboat
    #> Create the override directory for the first console
    #= Create directory `…/system/getty@tty1.service.d`
    mkdir -p "${live_root}/etc/systemd/system/getty@tty1.service.d"
    #> Log root in automatically on the first console
    #= Write `autologin.conf`
    cat >"${live_root}/etc/systemd/system/getty@tty1.service.d/autologin.conf" <<'UNIT'
[Service]
ExecStart=
ExecStart=-/sbin/agetty --noclear --autologin root %I $TERM
UNIT
    #> Keep the journal in memory only
    #= Edit `journald.conf`
    #-
    sed -i 's/^#\(Storage=\)auto/\1volatile/' "${live_root}/etc/systemd/journald.conf"
    #> Enable networking, Wi-Fi and SSH in the live system
    #= Run `arch-chroot` with `"${live_root}" systemctl enable systemd-networkd.service iwd.service sshd.service`
    arch-chroot "${live_root}" systemctl enable systemd-networkd.service iwd.service sshd.service
    #> Add the image's name and version to `os-release`
    #= Append to `${live_root}/usr/lib/os-release`
    printf 'IMAGE_ID=lifeboat\nIMAGE_VERSION=%s\n' "${iso_version}" >>"${live_root}/usr/lib/os-release"
}

#> Build the initramfs and copy the kernel to the ISO
#= Define `_make_initramfs` to make the initramfs
_make_initramfs() {
    #> Set the initramfs staging directory
    #= Set `stage` to `${work_dir}/initramfs`
    local stage="${work_dir}/initramfs"
    #> Get the live system's kernel version
    #= Get the kernel version
    kernel_version="$(basename "$(find "${live_root}/usr/lib/modules" -mindepth 1 -maxdepth 1 -type d | head -n1)")"
    #> Create the initramfs directory layout
    #= Create directories `${stage}/bin` and 6 more
    mkdir -p -- "${stage}"/{bin,dev,proc,sys,run,newroot,usr/lib}
    #> Install BusyBox in the initramfs
    #= Install `${live_root}/usr/bin/busybox` to `${stage}/bin/busybox` with mode 0755
    install -m 0755 -- "${live_root}/usr/bin/busybox" "${stage}/bin/busybox"
    #> Link each BusyBox applet
    for applet in $("${stage}/bin/busybox" --list); do
        #> Link the applet unless it exists
        #= May symlink `${stage}/bin/${applet}` to `busybox`, where `busybox` counts from the link's directory
        [[ -e "${stage}/bin/${applet}" ]] || ln -s busybox "${stage}/bin/${applet}"
    done
    #> Create the console device node
    mknod -m 600 "${stage}/dev/console" c 5 1
    #> Copy the boot modules with their dependencies
    for module in squashfs overlay loop isofs usb_storage nvme; do
        #>> List the module files that this module needs
        #= Run `modprobe`, and keep the output in `deps`
        deps="$(modprobe -d "${live_root}" -S "${kernel_version}" --show-depends "${module}" | awk '$1 == "insmod" {print $2}')"
        for ko in ${deps}; do
            #> Copy the module to the same path in the initramfs
            #= Install `${ko}` to `${stage}${ko#"${live_root}"}` with mode 0644
            install -D -m 0644 -- "${ko}" "${stage}${ko#"${live_root}"}"
        done
    done
    #> Generate the module dependency files
    depmod --basedir "${stage}" "${kernel_version}"
    #> Write the init script with the volume label filled in
    #= Write `${profile}/init.in` to `${stage}/init`, replacing every `%LABEL%` with `${iso_label}`
    #+ Write `${profile}/init.in` to `${stage}/init`, replacing every `%LABEL%` with `${iso_label}`
    sed "s|%LABEL%|${iso_label}|g" "${profile}/init.in" >"${stage}/init"
    #> Make the init script executable
    chmod +x "${stage}/init"
    #>> Pack the staged files into a compressed initramfs
    #= In a subshell, change to `${stage}` and, if that succeeds, find files under the current directory; sort the lines; then pack the files listed in the input into a cpio archive; with the output of all that, compress the input with xz, saving to `initramfs.img`
    (cd "${stage}" && find . -print0 | LC_ALL=C sort -z | cpio --null -o -H newc --reproducible --quiet) | xz --check=crc32 -9 >"${iso_tree}/boot/initramfs.img"
    #> Copy the kernel into the ISO tree
    #= Install `vmlinuz-linux` to `${iso_tree}/boot/vmlinuz` with mode 0644
    install -m 0644 -- "${live_root}/boot/vmlinuz-linux" "${iso_tree}/boot/vmlinuz"
}

#> Delete unneeded files from the live root
#= Define `_make_cleanup` to make the cleanup and delete `$live_root/var/lib/pacman/sync`, `$live_root/var/cache/pacman/pkg/*` and more
_make_cleanup() {
    #> Log the cleanup
    #= Print `Removing files that the live system does not need...`
    _info "Removing files that the live system does not need..."
    #> Empty the live system's `boot` directory
    #= Delete the files and directories under `${live_root}/boot` if it exists
    [[ -d "${live_root}/boot" ]] && find "${live_root}/boot" -mindepth 1 -delete
    #> Delete the package databases and cache
    #= Delete `${live_root}/var/lib/pacman/sync` and `${live_root}/var/cache/pacman/pkg/*`
    rm -rf -- "${live_root}/var/lib/pacman/sync" "${live_root}/var/cache/pacman/pkg/"*
    #> Delete leftover `.pacnew` and `.pacsave` files
    #= Delete certain files under `${live_root}`
    find "${live_root}" \( -name '*.pacnew' -o -name '*.pacsave' \) -delete
    #>> Delete all translations except English
    find "${live_root}/usr/share/locale" -mindepth 1 -maxdepth 1 -type d ! -name 'en*' -exec rm -rf {} +
    #> Delete the Python bytecode caches
    find "${live_root}/usr/lib" -type d -name __pycache__ -prune -exec rm -r {} +
    #> Mark the machine ID as uninitialized
    #= Write `uninitialized` to `${live_root}/etc/machine-id`
    printf 'uninitialized\n' >"${live_root}/etc/machine-id"
    #> Set every file's time to the source date
    find "${live_root}" -exec touch -hcd "@${SOURCE_DATE_EPOCH}" {} +
}

#> Compress the live root and checksum the result
#= Define `_make_rootfs_image` to make the rootfs image and delete `$iso_tree/lifeboat/rootfs.img`
_make_rootfs_image() {
    #> Set the path of the root filesystem image
    #= Set `image` to `${iso_tree}/lifeboat/rootfs.img`
    local image="${iso_tree}/lifeboat/rootfs.img"
    #> Remove any earlier image
    #= Delete `${image}`
    rm -f -- "${image}"
    #> Build the image in the chosen filesystem format
    #= Choose what to do by `${rootfs_type:-squashfs}`
    case "${rootfs_type:-squashfs}" in
        squashfs)
            #> Pack the live root into a SquashFS image
            mksquashfs "${live_root}" "${image}" -noappend -comp zstd -Xcompression-level 19 -b 1M
            ;;
        erofs)
            #> Pack the live root into an EROFS image
            #= Run `mkfs.erofs`
            mkfs.erofs --quiet -zlzma -E ztailpacking -- "${image}" "${live_root}"
            ;;
        *)
            #> Reject the unsupported image type
            #= Exit with `Unsupported root image type: '${rootfs_type}'`
            _error "Unsupported root image type: '${rootfs_type}'"
            ;;
    esac
    #> Write the image's SHA-512 checksum
    #= Write `${image}.sha512` from the SHA-512 checksum of `${image}`
    #-
    sha512sum "${image}" | sed 's|  .*/|  |' >"${image}.sha512"
}

#> Set up BIOS booting with ISOLINUX
#= Define `_make_bios_boot` to make the bios boot
#-
_make_bios_boot() {
    #> Copy the ISOLINUX files into the ISO tree
    #= Install `${live_root}/usr/lib/syslinux/bios/isolinux.bin` and 2 more into `${iso_tree}/boot/syslinux` with mode 0644
    install -m 0644 -t "${iso_tree}/boot/syslinux" -- "${live_root}/usr/lib/syslinux/bios/"{isolinux.bin,isohdpfx.bin,*.c32}
    #> Fill in each boot menu template
    #= Write `${iso_tree}/boot/syslinux/${cfg##*/}` for each config
    for cfg in "${profile}/syslinux/"*.cfg; do
        #> Write the menu with the label and version
        sed "s|%LABEL%|${iso_label}|g;s|%VERSION%|${iso_version}|g" "${cfg}" >"${iso_tree}/boot/syslinux/${cfg##*/}"
    done
    #> Resize the splash image to 640 by 480
    #= Convert the image `splash.svg` to `splash.png`
    magick "${profile}/splash.svg" -resize '640x480!' "${iso_tree}/boot/syslinux/splash.png"
}

#> Build the UEFI boot image
_make_uefi_boot() {
    #> Build a standalone GRUB EFI binary
    #= Run `grub-mkstandalone`
    grub-mkstandalone -O x86_64-efi --locales='' --themes='' -o "${work_dir}/BOOTx64.EFI" "boot/grub/grub.cfg=${profile}/grub/grub.cfg"
    #> Sign the bootloader if a Secure Boot key is set
    #= Run `sbsign` with `BOOTx64.EFI` if `$SB_KEY` is set
    if [[ -n "${SB_KEY:-}" ]]; then
        #> Sign the EFI binary in place
        #= Run `sbsign` with `BOOTx64.EFI`
        sbsign --key "${SB_KEY}" --cert "${SB_KEY%.key}.crt" --output "${work_dir}/BOOTx64.EFI" "${work_dir}/BOOTx64.EFI"
    fi
    #>> Size the image as the bootloader plus 1 MiB
    #= Compute `efi_kib`
    efi_kib=$(( $(du -k --apparent-size "${work_dir}/BOOTx64.EFI" | cut -f1) + 1024 ))
    #> Create the FAT boot image
    mkfs.fat -C -n LIFEBOATEFI "${work_dir}/efiboot.img" "${efi_kib}" >/dev/null
    #> Create the `EFI/BOOT` directories in the image
    #= Run `mmd` with `-i "${work_dir}/efiboot.img" ::/EFI ::/EFI/BOOT`
    mmd -i "${work_dir}/efiboot.img" ::/EFI ::/EFI/BOOT
    #> Copy the bootloader into the image
    #= Run `mcopy`
    mcopy -i "${work_dir}/efiboot.img" "${work_dir}/BOOTx64.EFI" ::/EFI/BOOT/BOOTx64.EFI
}

#> Build the ISO and its download files
#= Define `_make_iso` to make the iso
_make_iso() {
    #> Create the output directory
    #+ Create the directory that is to hold `${iso_path}`, with any missing parents
    mkdir -p -- "$(dirname -- "${iso_path}")"
    #>> Write an ISO that boots on both BIOS and UEFI
    #= Run `xorriso`
    xorriso -as mkisofs -iso-level 3 -rational-rock -volid "${iso_label}" \
        -eltorito-boot boot/syslinux/isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table \
        -isohybrid-mbr "${iso_tree}/boot/syslinux/isohdpfx.bin" -append_partition 2 0xef "${work_dir}/efiboot.img" \
        -eltorito-alt-boot -e --interval:appended_partition_2:all:: -no-emul-boot -output "${iso_path}" "${iso_tree}/"
    #> Embed a checksum in the ISO
    #= Run `implantisomd5`
    implantisomd5 --force "${iso_path}" >/dev/null
    #> Create a zsync file for the ISO
    #= Run `zsyncmake`
    zsyncmake -C -u "${iso_path##*/}" -o "${iso_path}.zsync" "${iso_path}"
    #> Create a torrent with a web seed
    #= Run `mktorrent`
    mktorrent -l 19 -w "https://downloads.example.com/lifeboat/${iso_version}/" -o "${iso_path}.torrent" "${iso_path}"
}

#> Boot the ISO in QEMU and check for a login
#= Define `_boot_test` to check that a line matches `lifeboat login:` in `serial.log` (treating binary data as text)
_boot_test() {
    #> Use KVM if it is available, otherwise emulation
    [[ -w /dev/kvm ]] && accel=kvm || accel=tcg
    #> Boot the ISO for three minutes, logging the serial console
    timeout 180 qemu-system-x86_64 -accel "${accel}" -m 2048 -cdrom "${iso_path}" -display none -serial "file:${work_dir}/serial.log" || true
    #> Fail if the login prompt never appeared
    #-
    #= May pass `serial.log` through `sed`, then exit with an error
    if ! grep -aq 'lifeboat login:' "${work_dir}/serial.log"; then
        #>> Show the end of the log without escape codes
        #-
        #= Pass `serial.log` through `sed`
        tail -n 25 "${work_dir}/serial.log" | sed 's/\x1b\[[0-9;]*[a-zA-Z]//g' >&2
        #> Fail because the ISO did not boot
        #= Exit with `The image did not reach a login prompt.`
        _error 'The image did not reach a login prompt.'
    fi
}

#> Require root
#= Exit with an error unless the script is run as root
(( EUID == 0 )) || _error "${0##*/} must be run as root."
#> Refuse to build while the live root has mounts
#= Exit with an error if `findmnt` shows a match of `${live_root}/`
if findmnt -rn -o TARGET | grep -qF "${live_root}/"; then
    _error "Something is still mounted under '${live_root}'; unmount it first."
fi
#> Delete the work directory for a clean build
#= Delete the work directory if `${CLEAN:-n}` is `y`
[[ "${CLEAN:-n}" == y ]] && rm -rf -- "${work_dir}"
#> Create the ISO tree's directories
install -d -- "${iso_tree}/lifeboat" "${iso_tree}/boot/syslinux"
#> Run each build step that is not done yet
#= Call `_once` for each `step` in `packages` and 7 more
#-
for step in packages customize initramfs bios_boot uefi_boot cleanup rootfs_image iso; do
    #> Log the step's name
    #= Print `Step: ${step//_/ }`
    _info "Step: ${step//_/ }"
    _once "_make_${step}"
done
#> Get the ISO's size in bytes
#= Set `iso_bytes` to the number of bytes in `${iso_path}`
iso_bytes="$(wc -c <"${iso_path}")"
#> Fail if the ISO exceeds the size limit
#= Exit if `iso_bytes` is greater than `${max_size_mib:-900} * 1024 ** 2`
(( iso_bytes <= ${max_size_mib:-900} * 1024 ** 2 )) || _error "The image has grown to $(numfmt --to=iec "${iso_bytes}")."
#> Run the boot test unless it is skipped
[[ -n "${SKIP_BOOT_TEST:-}" ]] || _boot_test
#> Report where the ISO was written
#= Print `Done! The image is at ${iso_path}`
_info "Done! The image is at ${iso_path}"

#> Finish here unless a USB device is given
#= Exit if `$USB_DEVICE` is empty
[[ -n "${USB_DEVICE:-}" ]] || exit 0
#> Require a block device
#= Exit if `${USB_DEVICE}` is not a block device
[[ -b "${USB_DEVICE}" ]] || _error "'${USB_DEVICE}' is not a block device."
#>> Refuse to write to a disk that is not removable
#-
#= Exit if the text in `removable` is not `1`
if [[ "$(<"/sys/block/${USB_DEVICE##*/}/removable")" != 1 ]]; then
    _error "Refusing to overwrite '${USB_DEVICE}': it is not removable."
fi
#> Get the device's model and size
#= Get the usb model from `lsblk`
#-
usb_model="$(lsblk --nodeps --noheadings --output MODEL,SIZE "${USB_DEVICE}" | tr -s ' ')"
#> Ask before erasing the device
#= Ask `Erase everything on ${USB_DEVICE}…` and read a line into `consent`
read -r -p "Erase everything on ${USB_DEVICE} (${usb_model})? Type YES: " consent
#> Exit unless the answer is `YES`
#= Exit unless `$consent` is `YES`
[[ "${consent}" == YES ]] || exit 1
#>> Unmount the device's mounted partitions
#-
#= Unmount items picked from `lsblk`
lsblk -nrpo MOUNTPOINT "${USB_DEVICE}" | grep . | xargs -r umount --
#> Erase the device's filesystem signatures
wipefs --all --quiet -- "${USB_DEVICE}"
#> Overwrite the device with the ISO
#= Copy `${iso_path}` to `${USB_DEVICE}`, flushing at the end
dd if="${iso_path}" of="${USB_DEVICE}" bs=4M conv=fsync oflag=direct status=progress
#>> Verify the written bytes against the ISO
#= Exit if `${iso_path}` and `${USB_DEVICE}` differ (within the first `${iso_bytes}` bytes)
cmp -n "${iso_bytes}" -- "${iso_path}" "${USB_DEVICE}" || _error 'The device does not match the image.'
#> Reread the device's partition table
#= Make the kernel reread the partition table of `${USB_DEVICE}`
partprobe "${USB_DEVICE}"
#> Power off the device
#= Run `udisksctl power-off`
udisksctl power-off --block-device "${USB_DEVICE}"
#> Say that the device can be unplugged
#= Print `Lifeboat ${iso_version} was written to ${USB_DEVICE}…`
_info "Lifeboat ${iso_version} was written to ${USB_DEVICE}; it is safe to unplug it."
