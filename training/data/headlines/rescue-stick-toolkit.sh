#!/bin/bash
#> Set the title for the dialogs
#= Set `BACKTITLE` to `Workshop rescue stick $(cat /etc/rescue-release 2>/dev/null)`
BACKTITLE="Workshop rescue stick $(cat /etc/rescue-release 2>/dev/null)"
#> Set the mount point for the system under repair
SYSROOT=/mnt/sysroot
#> Read the machine's serial number without spaces
#= Get `SERIAL` from the machine's `system-serial-number`
SERIAL=$(dmidecode -s system-serial-number | tr -d '[:space:]')
#> Keep this job's files in a directory per machine
#= Set `JOBDIR` to `/mnt/workshop/jobs/${SERIAL:-unknown}-$(date +%y%m%d)`
JOBDIR="/mnt/workshop/jobs/${SERIAL:-unknown}-$(date +%y%m%d)"
#> Set the default workshop file share
#= Take `SHARE` from `$RESCUE_SHARE` or a default
SHARE="${RESCUE_SHARE:-//files.example.com/workshop}"
#>> Find the disk that the rescue system booted from
#= Get the boot disk from `lsblk`
#-
BOOT_DISK=$(lsblk -no PKNAME "$(findmnt -no SOURCE /run/live/medium)")
#>> Read the keymap from the kernel command line
#= Extract `KEYMAP` from `/proc/cmdline`
#-
KEYMAP=$(grep -o 'keymap=[^ ]*' /proc/cmdline | cut -d= -f2)
#> Detect whether the machine booted with UEFI or BIOS
[ -d /sys/firmware/efi ] && FIRMWARE=uefi || FIRMWARE=bios

#> Show a message box
tell_user()
{
  whiptail --backtitle "$BACKTITLE" --msgbox "$1" 12 70
}

#> Ask for confirmation, defaulting to no
are_you_sure()
{
  whiptail --backtitle "$BACKTITLE" --defaultno --yesno "$1" 12 70
}

#> Add a timestamped line to the job notes
#= Define `job_note` to append `$(date +%T) $*` to `notes.txt`
job_note()
{
  echo "$(date +%T) $*" >> "$JOBDIR/notes.txt"
}

#>> Let the user choose any disk but the boot disk
pick_disk()
{
  #> Start with no choices
  local choices=()
  #> Collect each disk with its description
  #= For each line, extend `choices` unless `$dev` is the boot disk
  while read -r dev rest; do
    #> Add the disk unless it is the boot disk
    #= Extend the choices unless `$dev` is the boot disk
    [ "$dev" = "$BOOT_DISK" ] || choices+=("/dev/$dev" "$rest")
  done < <(lsblk --nodeps --noheadings --exclude 7 --output NAME,SIZE,MODEL)
  #>> Show the menu and print the choice on stdout
  #-
  whiptail --menu "Which disk?" 18 70 8 "${choices[@]}" 3>&1 1>&2 2>&3
}

#> Save a hardware inventory
#= Define `inventory` to write `$JOBDIR/hardware.html` and `$JOBDIR/kernel-errors.txt`, and more; may delete data
inventory()
{
  #> Save the hardware list as HTML
  lshw -html -sanitize > "$JOBDIR/hardware.html" 2>/dev/null
  #> Get the CPU's model name
  #= Get `CPU` from `lscpu`
  #-
  CPU=$(lscpu | sed -n 's/^Model name: *//p')
  #> Get the installed memory in gigabytes
  #= Extract `RAM_GB` from `/proc/meminfo`
  #-
  RAM_GB=$(awk '/MemTotal/ {printf "%.0f", $2 / 1048576}' /proc/meminfo)
  #> List the graphics adapters
  #= Extract `GPU` from the list of PCI devices
  GPU=$(lspci | grep -Ei 'vga|3d controller' | cut -d: -f3-)
  #> Read the battery's capacity figure
  #= Extract `WEAR` from `upower`
  WEAR=$(upower -i "$(upower -e | grep -m1 BAT)" | awk '/capacity:/ {print $2}')
  #> Note the hardware summary
  #= Call `job_note` with `$CPU, $RAM_GB GB RAM,$GPU…`
  job_note "$CPU, $RAM_GB GB RAM,$GPU, battery ${WEAR:-absent}, $FIRMWARE firmware"
  #> Save the kernel's disk and hardware errors
  #= Write `kernel-errors.txt` from the kernel messages
  #-
  dmesg -T | grep -iE 'i/o error|ata[0-9].*failed|mce:' > "$JOBDIR/kernel-errors.txt"
}

#> Stress-test the memory, CPU and disk
#= Define `burn_in` to write `$JOBDIR/memtest.txt`, `$JOBDIR/temperatures.txt` and more, and signal the process `$WATCHER`
burn_in()
{
  #> Test half of the memory once, noting a failure
  #= Run `memtester`, saving to `memtest.txt`; on failure, call `job_note` with `MEMORY TEST FAILED`
  memtester "$((RAM_GB * 512))M" 1 > "$JOBDIR/memtest.txt" || job_note "MEMORY TEST FAILED"
  #> Log the temperatures every ten seconds in the background
  #= In the background, write `temperatures.txt`
  ( while sleep 10; do sensors -u | grep '_input' ; done > "$JOBDIR/temperatures.txt" ) &
  #> Remember the background logger's process ID
  #= Set `WATCHER` to the process ID of the last background job
  WATCHER=$!
  #> Load every CPU for ten minutes
  #= Run `stress-ng`
  stress-ng --cpu "$(nproc)" --timeout 10m --metrics-brief --log-file "$JOBDIR/stress.txt"
  #> Stop the temperature logger
  kill $WATCHER; wait $WATCHER 2>/dev/null
  #> Scan the disk for bad blocks without writing
  #= Test `$DISK` for bad blocks by reading it
  badblocks -sv -b 4096 -o "$JOBDIR/badblocks.txt" "$DISK"
  #> Note the number of bad blocks, if any
  #= May call `job_note` with `$DISK has $(wc -l < "$JOBDIR/badblocks.txt")…`
  [ -s "$JOBDIR/badblocks.txt" ] && job_note "$DISK has $(wc -l < "$JOBDIR/badblocks.txt") unreadable blocks"
}

#> Copy a failing disk to an image
#= Define `image_disk` to attach `disk.img` to a loop device and more
image_disk()
{
  #> Get the disk's size in bytes
  #= Get the size of the disk in bytes
  NEED=$(blockdev --getsize64 "$DISK")
  #>> Work out the free bytes in the job directory
  #-
  HAVE=$(( $(stat -f -c '%a * %S' "$JOBDIR") ))
  #> Stop if the image would not fit
  #-
  #= Return failure if `$NEED` is greater than `$HAVE`
  if [ "$NEED" -gt "$HAVE" ]; then
    #> Tell the user how much space is needed
    #= Call `tell_user` with `The image needs $(numfmt --to=si "$NEED")…`
    tell_user "The image needs $(numfmt --to=si "$NEED") but only $(numfmt --to=si "$HAVE") is free."
    return 1
  fi
  #> Make the disk read-only
  #= Make `$DISK` read-only
  blockdev --setro "$DISK"
  #> Copy the easily readable areas first
  ddrescue --no-scrape --sparse "$DISK" "$JOBDIR/disk.img" "$JOBDIR/disk.map"
  #> Retry the bad areas three times
  #= Copy what is readable of `$DISK` to `disk.img`, tracking progress in `disk.map`
  ddrescue --idirect --retry-passes=3 "$DISK" "$JOBDIR/disk.img" "$JOBDIR/disk.map"
  #> Attach the image as a read-only loop device
  #= Attach `disk.img` to a loop device, and keep the output in `LOOP`
  LOOP=$(losetup --find --show --partscan --read-only "$JOBDIR/disk.img")
  #> Copy the user files from each partition of the image
  for PART in "$LOOP"p*; do
    #> Mount the partition read-only, or skip it
    #= Mount `$PART` on `$SYSROOT`, read-only; on failure, skip this round
    mount -o ro "$PART" "$SYSROOT" 2>/dev/null || continue
    #> Copy the Windows user profiles, leaving out `AppData`
    #= If `$SYSROOT/Users` exists, copy `$SYSROOT/Users` into `recovered`, excluding `AppData`, keeping times
    [ -d "$SYSROOT/Users" ] && rsync -rt --info=progress2 --exclude AppData "$SYSROOT/Users" "$JOBDIR/recovered/"
    #> Copy the home directories if there are any
    #= Copy `$SYSROOT/home` into `recovered` if `$SYSROOT/home` exists
    [ -d "$SYSROOT/home" ] && cp -a "$SYSROOT/home" "$JOBDIR/recovered/"
    #> Unmount the partition
    umount "$SYSROOT"
  done
  #> Detach the loop device
  losetup -d "$LOOP"
  #> Scan the recovered files and quarantine infected ones
  #= Run `clamscan` with `-ri --move="$JOBDIR/infected" "$JOBDIR/recovered"`, then keep the last 12 lines, appending to `notes.txt`
  clamscan -ri --move="$JOBDIR/infected" "$JOBDIR/recovered" | tail -n 12 >> "$JOBDIR/notes.txt"
}

#> Reinstall the boot loader of the installed system
repair_boot()
{
  #> Assemble any RAID arrays
  #= Start all the RAID arrays that can be found
  mdadm --assemble --scan 2>/dev/null
  #> Activate all LVM volume groups
  #= Activate the logical volumes of all volume groups
  vgchange -ay > /dev/null
  #>> Take the disk's largest ext4 partition as the root
  #= Extract `ROOT_PART` from the details of block device `$DISK`
  ROOT_PART=$(lsblk -lnpb -o NAME,FSTYPE,SIZE "$DISK" | grep -w ext4 | sort -k3 -n | tail -1 | cut -d' ' -f1)
  #> Stop if no Linux root partition was found
  #-
  #= Return if `$ROOT_PART` is empty
  if [ -z "$ROOT_PART" ]; then
    #> Tell the user that no Linux system was found
    #= Call `tell_user` with `No Linux installation was found on $DISK…`
    tell_user "No Linux installation was found on $DISK, so there is nothing to repair."
    return
  fi
  #> Force a check and repair of the root filesystem
  fsck.ext4 -fy "$ROOT_PART" 2>&1 | tee "$JOBDIR/fsck.txt"
  #> Mount the root partition, or return
  #= Mount `$ROOT_PART` on `$SYSROOT`, or else return
  mount "$ROOT_PART" "$SYSROOT" || return
  #> Bind the system directories into the mounted root
  #= For each `FS`, mount `$SYSROOT/$FS` and more
  for FS in dev proc sys run; do mount --rbind "/$FS" "$SYSROOT/$FS" && mount --make-rslave "$SYSROOT/$FS"; done
  #> Get the root partition's UUID
  #= Get the `UUID` of `$ROOT_PART`
  UUID=$(blkid -s UUID -o value "$ROOT_PART")
  #>> Point the root entry in `fstab` at that UUID
  sed -i.rescue -E "s|^[^#[:space:]]+([[:space:]]+/[[:space:]])|UUID=$UUID\1|" "$SYSROOT/etc/fstab"
  #> Install GRUB for the machine's firmware type
  if [ $FIRMWARE = uefi ]; then
    #> Mount the EFI partition inside the system
    chroot "$SYSROOT" mount /boot/efi
    #> Install GRUB for UEFI
    chroot "$SYSROOT" grub-install --target=x86_64-efi --efi-directory=/boot/efi --recheck
    #> Save the firmware's boot entries
    #= List the UEFI boot entries, saving to `boot-entries.txt`
    efibootmgr -v > "$JOBDIR/boot-entries.txt"
  else
    #> Install GRUB to the disk for BIOS
    chroot "$SYSROOT" grub-install --target=i386-pc "$DISK"
  fi
  #> Rebuild the initramfs images and the GRUB menu
  chroot "$SYSROOT" /bin/sh -c 'update-initramfs -u -k all && update-grub'
  #> Unmount the system, lazily if necessary
  #= Unmount `$SYSROOT`, or else unmount `$SYSROOT` lazily
  umount -R "$SYSROOT" || umount -l "$SYSROOT"
}

#> Erase the whole disk after confirmation
erase_disk()
{
  #> Return unless the user confirms the erasure
  #= Return if `are_you_sure` fails
  are_you_sure "Everything on $DISK will be destroyed for good. Has the owner signed the form?" || return
  #> Turn off all swap
  swapoff -a
  #> Read whether the disk is rotational
  #= Set `SPINS` to the contents of `/sys/block/${DISK##*/}/queue/rotational`
  #-
  SPINS=$(cat "/sys/block/${DISK##*/}/queue/rotational")
  #> Erase the disk in the way that suits its type
  #= Check if `$DISK` starts with `/dev/nvme`
  if [[ $DISK == /dev/nvme* ]]; then
    #> Securely erase the NVMe drive
    #= Format the NVMe drive `$DISK`, with secure-erase setting `1`
    nvme format "$DISK" --ses=1 --force
  elif [ "$SPINS" = 0 ]; then
    #> Discard every block on the disk
    #= Erase the data on `$DISK`
    blkdiscard -f "$DISK"
  else
    #> Overwrite the disk with random data, then zeros
    #= Overwrite `$DISK` with random data once, finishing with zeros
    shred --verbose --iterations=1 --zero "$DISK"
  fi
  #>> Note whether the first 100 MB read as zeros
  #= If `$DISK` and `/dev/zero` are identical (within the first 100 MiB), append `$(date +%T) $DISK reads as blank` to `notes.txt`; otherwise, or if that fails, append `$(date +%T) $DISK IS NOT BLANK` to `notes.txt`
  cmp -s -n 100M "$DISK" /dev/zero && job_note "$DISK reads as blank" || job_note "$DISK IS NOT BLANK"
  #> Print an erasure certificate
  envsubst < /usr/share/rescue/certificate.txt | enscript -B -q -p - | lp -d frontdesk
}

#> Repartition the disk and restore the standard image
#= Define `reinstall` to create partitions `1:0:+512M` and `2:0:0` on `$DISK`, format `${P}1`, and delete `/mnt/sysroot/etc/ssh/ssh_host_*`
reinstall()
{
  #> Return unless the user confirms the reinstall
  are_you_sure "Replace the contents of $DISK with the standard desktop image?" || return
  #> Wipe the disk's signatures and partition tables
  wipefs --all --quiet "$DISK" && sgdisk --zap-all "$DISK"
  #> Create an EFI partition and a Linux partition
  #= Create partitions `1:0:+512M` and `2:0:0` on `$DISK`
  sgdisk -n 1:0:+512M -t 1:ef00 -n 2:0:0 -t 2:8300 "$DISK"
  #>> Add a `p` when the disk's name ends in a digit
  #= Set `P`, depending on `$DISK`
  case $DISK in *[0-9]) P="${DISK}p" ;; *) P=$DISK ;; esac
  #> Format the EFI partition as FAT32
  mkfs.vfat -F 32 -n EFI "${P}1"
  #> Restore the desktop image onto the second partition
  pv /mnt/workshop/images/desktop.pcl.zst | zstd -d | partclone.restore -q -s - -o "${P}2"
  #> Check the filesystem and grow it to fill the partition
  e2fsck -fp "${P}2" && resize2fs "${P}2"
  #> Give the filesystem a new random UUID
  #= Change the file system on `${P}2`, setting the UUID to `random`
  tune2fs -U random "${P}2"
  #> Mount the new system
  mount "${P}2" "$SYSROOT"
  #> Delete the image's SSH host keys
  rm -f "$SYSROOT"/etc/ssh/ssh_host_*
  #> Empty the machine ID
  #= Empty `$SYSROOT/etc/machine-id`, creating it if needed
  : > "$SYSROOT/etc/machine-id"
  #> Name the host after the end of its serial number
  #-
  #= Write `$SYSROOT/etc/hostname` from the text `refurb-${SERIAL: -6}`
  echo "refurb-${SERIAL: -6}" | tr A-Z a-z > "$SYSROOT/etc/hostname"
  #> Allocate a private 2 GB swap file
  fallocate -l 2G "$SYSROOT/swapfile" && chmod 0600 "$SYSROOT/swapfile"
  #> Format the swap file
  #= Format `$SYSROOT/swapfile` as swap space
  mkswap "$SYSROOT/swapfile" > /dev/null
  #> Unmount the system, then repair its boot loader
  #= Unmount `$SYSROOT`; on success, call `repair_boot` (to start RAID arrays; may mount `/boot/efi`, inside `/mnt/sysroot`, and install the GRUB boot loader, inside `/mnt/sysroot`); may delete data
  umount "$SYSROOT" && repair_boot
}

#> Load the keyboard layout, defaulting to `us`
loadkeys "${KEYMAP:-us}"
#> Keep the console from blanking
#= Run `setterm` with `--blank 0 --powerdown 0`
setterm --blank 0 --powerdown 0
#> Create the mount points
mkdir -p "$SYSROOT" /mnt/workshop
#> Keep asking for a cable until the network is up
#= Call `tell_user` repeatedly until `nm-online` succeeds
until nm-online -q -t 20; do
  #> Ask the user to plug in a network cable
  #= Call `tell_user` with `There is no network connection…`
  tell_user "There is no network connection. Plug in a cable and press Enter."
done
#> Mount the workshop share, or exit
#= Mount `/mnt/workshop`, or else exit with an error
#-
if ! mount -t cifs "$SHARE" /mnt/workshop -o credentials=/etc/rescue/share.cred,vers=3.0; then
  #> Report that the share could not be mounted
  #= Print `Could not mount $SHARE…`
  echo "Could not mount $SHARE; ask at the front desk whether the file server is on." >&2
  exit 1
fi
#> Create the job's directories
#= Create directories `$JOBDIR/recovered` and `$JOBDIR/infected`
mkdir -p "$JOBDIR"/{recovered,infected}
#> Take the hardware inventory
#= Call `inventory` to write `$JOBDIR/hardware.html` and `$JOBDIR/kernel-errors.txt` and more; may delete data
inventory
#> Let the user pick a disk, or exit
#= Get the disk from `pick_disk`, or else exit
DISK=$(pick_disk) || exit 0
#> Export the serial number and disk
export SERIAL DISK
#> Set the menu's prompt
#= Set `PS3` to `"What should be done with $DISK? "`
PS3="What should be done with $DISK? "
#> Offer the tasks until the user is done
select TASK in burn_in image_disk repair_boot erase_disk reinstall shell done; do
  case $TASK in
    shell)
      #> Open a shell and record the session
      #= Start a shell and record the session to `shell-session.txt`
      script -q -a "$JOBDIR/shell-session.txt" ;;
    done) break ;;
    "")
      #> Say that the reply is not a valid choice
      #= Print `'$REPLY' is not one of the numbers above`
      echo "'$REPLY' is not one of the numbers above" ;;
    *)
      #> Run the task and note its exit status
      $TASK; job_note "$TASK finished with status $?" ;;
  esac
done
#> Show the job's name as a QR code
#= Make a QR code of `job:${JOBDIR##*/}`
qrencode -t ansiutf8 "job:${JOBDIR##*/}"
#> Flush the writes and unmount the share
sync; umount /mnt/workshop
#> Power off if the user confirms
#= Power off the machine if `are_you_sure` succeeds
are_you_sure "Switch this machine off now?" && poweroff
