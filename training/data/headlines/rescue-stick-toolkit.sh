#!/bin/bash
#> Set the title for the dialogs
BACKTITLE="Workshop rescue stick $(cat /etc/rescue-release 2>/dev/null)"
#> Set the mount point for the system under repair
SYSROOT=/mnt/sysroot
#> Read the machine's serial number without spaces
SERIAL=$(dmidecode -s system-serial-number | tr -d '[:space:]')
#> Keep this job's files in a directory per machine
JOBDIR="/mnt/workshop/jobs/${SERIAL:-unknown}-$(date +%y%m%d)"
#> Set the default workshop file share
SHARE="${RESCUE_SHARE:-//files.example.com/workshop}"
#>> Find the disk that the rescue system booted from
BOOT_DISK=$(lsblk -no PKNAME "$(findmnt -no SOURCE /run/live/medium)")
#>> Read the keymap from the kernel command line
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
  while read -r dev rest; do
    #> Add the disk unless it is the boot disk
    [ "$dev" = "$BOOT_DISK" ] || choices+=("/dev/$dev" "$rest")
  done < <(lsblk --nodeps --noheadings --exclude 7 --output NAME,SIZE,MODEL)
  #>> Show the menu and print the choice on stdout
  whiptail --menu "Which disk?" 18 70 8 "${choices[@]}" 3>&1 1>&2 2>&3
}

#> Save a hardware inventory
inventory()
{
  #> Save the hardware list as HTML
  lshw -html -sanitize > "$JOBDIR/hardware.html" 2>/dev/null
  #> Get the CPU's model name
  CPU=$(lscpu | sed -n 's/^Model name: *//p')
  #> Get the installed memory in gigabytes
  RAM_GB=$(awk '/MemTotal/ {printf "%.0f", $2 / 1048576}' /proc/meminfo)
  #> List the graphics adapters
  GPU=$(lspci | grep -Ei 'vga|3d controller' | cut -d: -f3-)
  #> Read the battery's capacity figure
  WEAR=$(upower -i "$(upower -e | grep -m1 BAT)" | awk '/capacity:/ {print $2}')
  #> Note the hardware summary
  job_note "$CPU, $RAM_GB GB RAM,$GPU, battery ${WEAR:-absent}, $FIRMWARE firmware"
  #> Save the kernel's disk and hardware errors
  dmesg -T | grep -iE 'i/o error|ata[0-9].*failed|mce:' > "$JOBDIR/kernel-errors.txt"
}

#> Stress-test the memory, CPU and disk
burn_in()
{
  #> Test half of the memory once, noting a failure
  memtester "$((RAM_GB * 512))M" 1 > "$JOBDIR/memtest.txt" || job_note "MEMORY TEST FAILED"
  #> Log the temperatures every ten seconds in the background
  ( while sleep 10; do sensors -u | grep '_input' ; done > "$JOBDIR/temperatures.txt" ) &
  #> Remember the background logger's process ID
  WATCHER=$!
  #> Load every CPU for ten minutes
  stress-ng --cpu "$(nproc)" --timeout 10m --metrics-brief --log-file "$JOBDIR/stress.txt"
  #> Stop the temperature logger
  kill $WATCHER; wait $WATCHER 2>/dev/null
  #> Scan the disk for bad blocks without writing
  badblocks -sv -b 4096 -o "$JOBDIR/badblocks.txt" "$DISK"
  #> Note the number of bad blocks, if any
  [ -s "$JOBDIR/badblocks.txt" ] && job_note "$DISK has $(wc -l < "$JOBDIR/badblocks.txt") unreadable blocks"
}

#> Copy a failing disk to an image
image_disk()
{
  #> Get the disk's size in bytes
  NEED=$(blockdev --getsize64 "$DISK")
  #>> Work out the free bytes in the job directory
  HAVE=$(( $(stat -f -c '%a * %S' "$JOBDIR") ))
  #> Stop if the image would not fit
  if [ "$NEED" -gt "$HAVE" ]; then
    #> Tell the user how much space is needed
    tell_user "The image needs $(numfmt --to=si "$NEED") but only $(numfmt --to=si "$HAVE") is free."
    return 1
  fi
  #> Make the disk read-only
  blockdev --setro "$DISK"
  #> Copy the easily readable areas first
  ddrescue --no-scrape --sparse "$DISK" "$JOBDIR/disk.img" "$JOBDIR/disk.map"
  #> Retry the bad areas three times
  ddrescue --idirect --retry-passes=3 "$DISK" "$JOBDIR/disk.img" "$JOBDIR/disk.map"
  #> Attach the image as a read-only loop device
  LOOP=$(losetup --find --show --partscan --read-only "$JOBDIR/disk.img")
  #> Copy the user files from each partition of the image
  for PART in "$LOOP"p*; do
    #> Mount the partition read-only, or skip it
    mount -o ro "$PART" "$SYSROOT" 2>/dev/null || continue
    #> Copy the Windows user profiles, leaving out `AppData`
    [ -d "$SYSROOT/Users" ] && rsync -rt --info=progress2 --exclude AppData "$SYSROOT/Users" "$JOBDIR/recovered/"
    #> Copy the home directories if there are any
    [ -d "$SYSROOT/home" ] && cp -a "$SYSROOT/home" "$JOBDIR/recovered/"
    #> Unmount the partition
    umount "$SYSROOT"
  done
  #> Detach the loop device
  losetup -d "$LOOP"
  #> Scan the recovered files and quarantine infected ones
  clamscan -ri --move="$JOBDIR/infected" "$JOBDIR/recovered" | tail -n 12 >> "$JOBDIR/notes.txt"
}

#> Reinstall the boot loader of the installed system
repair_boot()
{
  #> Assemble any RAID arrays
  mdadm --assemble --scan 2>/dev/null
  #> Activate all LVM volume groups
  vgchange -ay > /dev/null
  #>> Take the disk's largest ext4 partition as the root
  ROOT_PART=$(lsblk -lnpb -o NAME,FSTYPE,SIZE "$DISK" | grep -w ext4 | sort -k3 -n | tail -1 | cut -d' ' -f1)
  #> Stop if no Linux root partition was found
  if [ -z "$ROOT_PART" ]; then
    #> Tell the user that no Linux system was found
    tell_user "No Linux installation was found on $DISK, so there is nothing to repair."
    return
  fi
  #> Force a check and repair of the root filesystem
  fsck.ext4 -fy "$ROOT_PART" 2>&1 | tee "$JOBDIR/fsck.txt"
  #> Mount the root partition, or return
  mount "$ROOT_PART" "$SYSROOT" || return
  #> Bind the system directories into the mounted root
  for FS in dev proc sys run; do mount --rbind "/$FS" "$SYSROOT/$FS" && mount --make-rslave "$SYSROOT/$FS"; done
  #> Get the root partition's UUID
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
    efibootmgr -v > "$JOBDIR/boot-entries.txt"
  else
    #> Install GRUB to the disk for BIOS
    chroot "$SYSROOT" grub-install --target=i386-pc "$DISK"
  fi
  #> Rebuild the initramfs images and the GRUB menu
  chroot "$SYSROOT" /bin/sh -c 'update-initramfs -u -k all && update-grub'
  #> Unmount the system, lazily if necessary
  umount -R "$SYSROOT" || umount -l "$SYSROOT"
}

#> Erase the whole disk after confirmation
erase_disk()
{
  #> Return unless the user confirms the erasure
  are_you_sure "Everything on $DISK will be destroyed for good. Has the owner signed the form?" || return
  #> Turn off all swap
  swapoff -a
  #> Read whether the disk is rotational
  SPINS=$(cat "/sys/block/${DISK##*/}/queue/rotational")
  #> Erase the disk in the way that suits its type
  if [[ $DISK == /dev/nvme* ]]; then
    #> Securely erase the NVMe drive
    nvme format "$DISK" --ses=1 --force
  elif [ "$SPINS" = 0 ]; then
    #> Discard every block on the disk
    blkdiscard -f "$DISK"
  else
    #> Overwrite the disk with random data, then zeros
    shred --verbose --iterations=1 --zero "$DISK"
  fi
  #>> Note whether the first 100 MB read as zeros
  cmp -s -n 100M "$DISK" /dev/zero && job_note "$DISK reads as blank" || job_note "$DISK IS NOT BLANK"
  #> Print an erasure certificate
  envsubst < /usr/share/rescue/certificate.txt | enscript -B -q -p - | lp -d frontdesk
}

#> Repartition the disk and restore the standard image
reinstall()
{
  #> Return unless the user confirms the reinstall
  are_you_sure "Replace the contents of $DISK with the standard desktop image?" || return
  #> Wipe the disk's signatures and partition tables
  wipefs --all --quiet "$DISK" && sgdisk --zap-all "$DISK"
  #> Create an EFI partition and a Linux partition
  sgdisk -n 1:0:+512M -t 1:ef00 -n 2:0:0 -t 2:8300 "$DISK"
  #>> Add a `p` when the disk's name ends in a digit
  case $DISK in *[0-9]) P="${DISK}p" ;; *) P=$DISK ;; esac
  #> Format the EFI partition as FAT32
  mkfs.vfat -F 32 -n EFI "${P}1"
  #> Restore the desktop image onto the second partition
  pv /mnt/workshop/images/desktop.pcl.zst | zstd -d | partclone.restore -q -s - -o "${P}2"
  #> Check the filesystem and grow it to fill the partition
  e2fsck -fp "${P}2" && resize2fs "${P}2"
  #> Give the filesystem a new random UUID
  tune2fs -U random "${P}2"
  #> Mount the new system
  mount "${P}2" "$SYSROOT"
  #> Delete the image's SSH host keys
  rm -f "$SYSROOT"/etc/ssh/ssh_host_*
  #> Empty the machine ID
  : > "$SYSROOT/etc/machine-id"
  #> Name the host after the end of its serial number
  echo "refurb-${SERIAL: -6}" | tr A-Z a-z > "$SYSROOT/etc/hostname"
  #> Allocate a private 2 GB swap file
  fallocate -l 2G "$SYSROOT/swapfile" && chmod 0600 "$SYSROOT/swapfile"
  #> Format the swap file
  mkswap "$SYSROOT/swapfile" > /dev/null
  #> Unmount the system, then repair its boot loader
  umount "$SYSROOT" && repair_boot
}

#> Load the keyboard layout, defaulting to `us`
loadkeys "${KEYMAP:-us}"
#> Keep the console from blanking
setterm --blank 0 --powerdown 0
#> Create the mount points
mkdir -p "$SYSROOT" /mnt/workshop
#> Keep asking for a cable until the network is up
until nm-online -q -t 20; do
  #> Ask the user to plug in a network cable
  tell_user "There is no network connection. Plug in a cable and press Enter."
done
#> Mount the workshop share, or exit
if ! mount -t cifs "$SHARE" /mnt/workshop -o credentials=/etc/rescue/share.cred,vers=3.0; then
  #> Report that the share could not be mounted
  echo "Could not mount $SHARE; ask at the front desk whether the file server is on." >&2
  exit 1
fi
#> Create the job's directories
mkdir -p "$JOBDIR"/{recovered,infected}
#> Take the hardware inventory
inventory
#> Let the user pick a disk, or exit
DISK=$(pick_disk) || exit 0
#> Export the serial number and disk
export SERIAL DISK
#> Set the menu's prompt
PS3="What should be done with $DISK? "
#> Offer the tasks until the user is done
select TASK in burn_in image_disk repair_boot erase_disk reinstall shell done; do
  case $TASK in
    shell)
      #> Open a shell and record the session
      script -q -a "$JOBDIR/shell-session.txt" ;;
    done) break ;;
    "")
      #> Say that the reply is not a valid choice
      echo "'$REPLY' is not one of the numbers above" ;;
    *)
      #> Run the task and note its exit status
      $TASK; job_note "$TASK finished with status $?" ;;
  esac
done
#> Show the job's name as a QR code
qrencode -t ansiutf8 "job:${JOBDIR##*/}"
#> Flush the writes and unmount the share
sync; umount /mnt/workshop
#> Power off if the user confirms
are_you_sure "Switch this machine off now?" && poweroff
