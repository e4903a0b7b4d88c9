#!/bin/bash
#> Exit when a command fails
set -e

#> Default the workspace user to `analyst`
#= Default `WS_USER` to `analyst`
WS_USER="${WS_USER:-analyst}"
#> Set the workspace user's home
#= Set `WS_HOME` to `/home/${WS_USER}`
WS_HOME="/home/${WS_USER}"
#> Use display `:1` unless one is set
export DISPLAY="${DISPLAY:-:1}"
#> Extract the display number
#= Set `DISPLAY_NUM` to `$DISPLAY` without the prefix `:`
DISPLAY_NUM="${DISPLAY#:}"
#> Derive the VNC port from the display number
#= Set `VNC_PORT` to the result of `5900 + DISPLAY_NUM`
VNC_PORT=$((5900 + DISPLAY_NUM))
#> Default the resolution to 1600 by 900
#= Set `GEOMETRY` to `$VNC_RESOLUTION`, or `1600x900` if that is empty
GEOMETRY="${VNC_RESOLUTION:-1600x900}"
#> Set where the session logs go
#= Set `LOG_DIR` to `/var/log/workspace/session-$(date +%Y%m%d)`
LOG_DIR="/var/log/workspace/session-$(date +%Y%m%d)"
#> Locate Conda, defaulting to `/opt/conda`
#= Default `CONDA_DIR` to `/opt/conda`
CONDA_DIR="${CONDA_DIR:-/opt/conda}"
#> Set the path of the first-run marker
#= Set the first run marker to `${WS_HOME}/.config/workspace/.initialized`
FIRST_RUN_MARKER="${WS_HOME}/.config/workspace/.initialized"

#> Print a message unless quiet mode is on
status() {
    [[ -n "${WS_QUIET}" ]] || echo "workspace: $*"
}

#> Run a command as the workspace user
as_user() {
    runuser -u "${WS_USER}" -- env HOME="${WS_HOME}" "$@"
}

#> Start a logged background process as the workspace user
launch() {
    #> Name the log after the program
    #= Set the log file to `${LOG_DIR}/$(basename "$1").log`
    local logfile="${LOG_DIR}/$(basename "$1").log"
    #> Run the command in the background, appending to its log
    as_user "$@" >> "${logfile}" 2>&1 &
    #> Add its process ID to the list
    #= Add `$!` to `pids`
    pids+=($!)
}

#> Stop the session and remove its display lock
stop_session() {
    #> Say that the session is closing
    #= Call `status`, which may print `received a stop signal…`
    status "received a stop signal, closing the session"
    #> Terminate the started processes
    #= Send SIGTERM to processes `${pids[@]}`
    kill "${pids[@]}" 2> /dev/null || true
    #> Unmount the remote folder if it is mounted
    #= Run `fusermount` if `${WS_HOME}/remote` is a mount point
    mountpoint -q "${WS_HOME}/remote" && fusermount -uz "${WS_HOME}/remote"
    #> Remove the display's lock file
    rm -f "/tmp/.X${DISPLAY_NUM}-lock"
    #> Exit successfully
    exit 0
}

#> Show the help and exit if asked
if [[ "$1" =~ ^(-h|--help)$ ]]; then
    #>> Print the README's environment section
    #= Print the lines from one that starts with `## Environment` to one that starts with `"## "` in `README.md`, keeping only the lines that do not start with `"## "`
    sed -n '/^## Environment/,/^## /{/^## /!p}' /usr/share/doc/workspace/README.md
    exit 0
fi

#> Reject a malformed resolution
#= Exit unless `$GEOMETRY` matches `^[0-9]{3,4}x[0-9]{3,4}$` (for text such as `123x123`)
#-
if ! [[ "${GEOMETRY}" =~ ^[0-9]{3,4}x[0-9]{3,4}$ ]]; then
    #> Explain the expected resolution format
    #= Print `VNC_RESOLUTION must look like 1920x1080, got '${GEOMETRY}'`
    echo "VNC_RESOLUTION must look like 1920x1080, got '${GEOMETRY}'" >&2
    exit 22
fi

#> Create the workspace user if missing
if ! getent passwd "${WS_USER}" > /dev/null; then
    #> Report the user being created
    #= Call `status`, which may print `creating user ${WS_USER} with uid ${WS_UID:-1000}`
    status "creating user ${WS_USER} with uid ${WS_UID:-1000}"
    #> Create the user's group
    #= Create group `${WS_USER}`, unless it exists
    groupadd --force --gid "${WS_GID:-1000}" "${WS_USER}"
    #> Create the user with the configured UID
    #= Create the user `${WS_USER}`
    useradd --no-log-init --home-dir "${WS_HOME}" --uid "${WS_UID:-1000}" --gid "${WS_USER}" --shell /bin/bash "${WS_USER}"
fi
#> Set the user's password if one is given
#= If `$WS_PASSWORD` is set, take `${WS_USER}:${WS_PASSWORD}`, then set user passwords from the `user:password` lines of the input
[[ -z "${WS_PASSWORD}" ]] || echo "${WS_USER}:${WS_PASSWORD}" | chpasswd
#> Grant passwordless `sudo` if requested
#= Write `/etc/sudoers.d/workspace-user`, depending on `$GRANT_SUDO`
if [[ "${GRANT_SUDO}" == "1" || "${GRANT_SUDO}" == "yes" ]]; then
    #> Write the user's sudoers rule
    #= Write `${WS_USER} ALL=(ALL) NOPASSWD:ALL` to `workspace-user`
    echo "${WS_USER} ALL=(ALL) NOPASSWD:ALL" > /etc/sudoers.d/workspace-user
fi

#>> Add the user to the groups that own the devices
#= For each device, may create group `${device_group}` and more
for device in /dev/dri/* /dev/snd/* /dev/video*; do
    #> Skip anything that is not a character device
    #= Skip this round unless `${device}` is a character device
    [[ -c "${device}" ]] || continue
    #> Get the device's group ID
    #= Set `device_gid` to the group ID of `${device}`
    #+ Set `device_gid` to the group ID of `${device}`
    device_gid="$(stat -c '%g' "${device}")"
    #> Skip devices in root's group
    #= Skip this round if the device GID is `0`
    [[ "${device_gid}" == 0 ]] && continue
    #> Look up the group's name
    #= Extract the device group from `getent group`
    device_group="$(getent group "${device_gid}" | awk -F: '{print $1}')"
    #> Create a group for the ID if there is none
    #= Create group `${device_group}` if `$device_group` is empty
    #-
    if [[ -z "${device_group}" ]]; then
        #> Name the group after its ID
        #= Set the device group to `hostdev${device_gid}`
        device_group="hostdev${device_gid}"
        groupadd -g "${device_gid}" "${device_group}"
    fi
    #> Add the user to the device's group
    #= Add user `${WS_USER}` to group `${device_group}`
    gpasswd -a "${WS_USER}" "${device_group}" > /dev/null
done

#> Set up the home directory on the first run
#= Check if the first run marker is missing
if [[ ! -e "${FIRST_RUN_MARKER}" ]]; then
    #> Say that the home directory is being populated
    #= Call `status`, which may print `first start, populating ${WS_HOME} from…`
    status "first start, populating ${WS_HOME} from the skeleton"
    #> Copy the skeleton files without overwriting
    #= Copy `/etc/skel` to `${WS_HOME}`, without overwriting existing files
    cp -rnT /etc/skel "${WS_HOME}"
    #> Create the standard home folders
    #= Create directories `${WS_HOME}/Desktop` and 5 more
    mkdir -p "${WS_HOME}"/{Desktop,Downloads,notebooks,remote,.vnc,.config/workspace}
    #> Put the application launchers on the desktop
    #= Install `firefox-esr.desktop` and `xfce4-terminal.desktop` into `${WS_HOME}/Desktop/`
    install -m 755 /usr/share/applications/{firefox-esr,xfce4-terminal}.desktop "${WS_HOME}/Desktop/"
    #> Give the home directory to the user
    #= Change the owner and group of `${WS_HOME}` to `${WS_USER}` recursively
    chown -R "${WS_USER}:${WS_USER}" "${WS_HOME}"
    #> Install the user's dotfiles if a repository is given
    #= Call `as_user git clone` and more if `$DOTFILES_REPO` is set
    if [[ -n "${DOTFILES_REPO}" ]]; then
        #> Clone the dotfiles repository
        #= Call `as_user git clone` with `${WS_HOME}/.dotfiles`
        as_user git clone --depth=1 --recurse-submodules "${DOTFILES_REPO}" "${WS_HOME}/.dotfiles"
        #> Link the dotfiles into the home, reporting a failure
        as_user stow --dir "${WS_HOME}/.dotfiles" --target "${WS_HOME}" . || status "some dotfiles could not be linked"
    fi
    #> Mark the first run as done
    #= Create the first run marker or update its timestamps
    touch "${FIRST_RUN_MARKER}"
fi

#> Set the user's Git name if one is given
#= Call `as_user git config` if `$GIT_AUTHOR_NAME` is set
[[ -n "${GIT_AUTHOR_NAME}" ]] && as_user git config --global user.name "${GIT_AUTHOR_NAME}"
#> Generate the locale if it is not available
#= Compile the locale `${LANG}`, depending on what `locale` shows
if ! locale -a | grep -qiF "${LANG/UTF-8/utf8}"; then
    #> Compile the requested UTF-8 locale
    #= Compile the locale `${LANG}`
    #+ Compile the locale `${LANG}`, with the character set `UTF-8`, despite any warnings
    localedef -i "${LANG%%.*}" -c -f UTF-8 "${LANG}"
fi
#> Install any extra system packages
#= Check if `$EXTRA_APT_PACKAGES` is set; may delete files
if [[ -n "${EXTRA_APT_PACKAGES}" ]]; then
    #> Refresh the index and install the extra packages
    #= Update the package lists and install package `${EXTRA_APT_PACKAGES//,/ }`
    apt-get update -qq && apt-get install -qq -y --no-install-recommends ${EXTRA_APT_PACKAGES//,/ }
    #> Delete the package lists
    rm -rf /var/lib/apt/lists/*
fi
#> Refresh the font cache if extra fonts are mounted
#= Rebuild the font cache for `/usr/local/share/fonts/extra` if it exists
[[ -d /usr/local/share/fonts/extra ]] && fc-cache -f /usr/local/share/fonts/extra

#> Load Conda's shell support
#= Load `conda.sh`
source "${CONDA_DIR}/etc/profile.d/conda.sh"
#> Sync the `project` environment with the user's file
#= If `environment.yml` exists, activate the Conda environment `project` and more; may delete data
if [[ -f "${WS_HOME}/environment.yml" ]]; then
    #> Checksum the environment file
    #= Extract `env_hash` from the MD5 checksum of `environment.yml`
    env_hash="$(md5sum < "${WS_HOME}/environment.yml" | awk '{print $1}')"
    #>> Update the environment only if the file changed
    #= May write `${CONDA_DIR}/.env-hash`; may delete data
    #-
    if [[ "${env_hash}" != "$(cat "${CONDA_DIR}/.env-hash" 2> /dev/null)" ]]; then
        #> Update the `project` environment, pruning unlisted packages
        mamba env update --quiet --name project --file "${WS_HOME}/environment.yml" --prune
        #> Save the new checksum
        #= Write the environment hash to `.env-hash`
        echo "${env_hash}" > "${CONDA_DIR}/.env-hash"
    fi
    #> Activate the `project` environment
    conda activate project
    #> Register the environment as a Jupyter kernel
    python -m ipykernel install --prefix "${CONDA_DIR}" --name project --display-name "Python (project)"
fi

#> Configure for the GPU, or fall back to software rendering
#= May update the shared library cache and more, depending on `nvidia-smi`
#-
if nvidia-smi -L &> /dev/null; then
    #> Count the GPUs
    #= Get the GPU count from `nvidia-smi`
    gpu_count="$(nvidia-smi --list-gpus | wc -l)"
    #> Read the NVIDIA driver version
    #= Pick the driver version from `nvidia-smi`
    driver_version="$(nvidia-smi --query-gpu=driver_version --format=csv,noheader | head -n1)"
    #> Report the GPUs and driver
    status "found ${gpu_count} GPU(s), driver ${driver_version}"
    #> Refresh the shared library cache
    ldconfig
else
    #> Force software rendering and hide CUDA devices
    export LIBGL_ALWAYS_SOFTWARE=1 CUDA_VISIBLE_DEVICES=""
fi
#> Get the size of shared memory in megabytes
shm_mb="$(df -m --output=size /dev/shm | sed 1d | xargs)"
#> Warn if shared memory is under 512 MB
#= May call `status`, which may print `only ${shm_mb} MB of /dev/shm…`
(( shm_mb >= 512 )) || status "only ${shm_mb} MB of /dev/shm; start the container with --shm-size=1g"

#> Save the proxy settings for login shells
#= Write `/etc/profile.d/proxy.sh`
#-
env | grep -iE '^(https?|no)_proxy=' | sed 's/^/export /' > /etc/profile.d/proxy.sh
#> Set the user's runtime directory
#= Export `XDG_RUNTIME_DIR` as `/run/user/$(id -u "${WS_USER}")`
export XDG_RUNTIME_DIR="/run/user/$(id -u "${WS_USER}")"
#> Create private runtime and log directories for the user
#= Create the directories `${XDG_RUNTIME_DIR}` and `${LOG_DIR}`
install -d -m 700 -o "${WS_USER}" "${XDG_RUNTIME_DIR}" "${LOG_DIR}"
#> Delete the display's old lock and socket
#= Delete `/tmp/.X${DISPLAY_NUM}-lock` and `/tmp/.X11-unix/X${DISPLAY_NUM}`
rm -rf "/tmp/.X${DISPLAY_NUM}-lock" "/tmp/.X11-unix/X${DISPLAY_NUM}"
#> Delete Firefox's leftover profile locks
#= Delete certain files under `${WS_HOME}/.mozilla`
find "${WS_HOME}/.mozilla" \( -name lock -o -name .parentlock \) -delete 2> /dev/null || true
#> Create the X11 socket directory
#= Create directory `/tmp/.X11-unix` and more
mkdir -p /tmp/.X11-unix && chmod 1777 /tmp/.X11-unix

#>> Generate an eight-character VNC password if none is set
#= Give `VNC_PW` a default
#-
VNC_PW="${VNC_PW:-$(LC_ALL=C tr -dc 'a-z0-9' < /dev/urandom | head -c 8)}"
#> Write the VNC password file
#= Run `vncpasswd` from `${VNC_PW}`, saving to `${WS_HOME}/.vnc/passwd`
vncpasswd -f <<< "${VNC_PW}" > "${WS_HOME}/.vnc/passwd"
#> Make the password file private to the user
chown "${WS_USER}" "${WS_HOME}/.vnc/passwd"; chmod 600 "${WS_HOME}/.vnc/passwd"
#> Add an X authorization cookie for the display
as_user xauth add "${DISPLAY}" . "$(mcookie)"

#> Stop the session on termination signals
#= On SIGINT, SIGTERM or SIGHUP, call `stop_session` to signal the process `${pids[@]}` and more
trap stop_session SIGINT SIGTERM SIGHUP
#> Make sure D-Bus has a machine ID
dbus-uuidgen --ensure
#> Start the system message bus
#= Start service `dbus`
service dbus start > /dev/null
#> Start the VNC server for local connections only
#= Call `launch Xvnc`
launch Xvnc "${DISPLAY}" -geometry "${GEOMETRY}" -depth 24 -rfbport "${VNC_PORT}" -rfbauth "${WS_HOME}/.vnc/passwd" -localhost
#> Wait up to ten seconds for the display
for attempt in {1..50}; do
    #> Stop waiting once the display answers
    as_user xdpyinfo &> /dev/null && break
    #> Show the VNC log and exit on the last attempt
    #= If `$attempt` equals 50, print the contents of `Xvnc.log`, then exit
    [[ ${attempt} -eq 50 ]] && { cat "${LOG_DIR}/Xvnc.log" >&2; exit 1; }
    sleep 0.2
done
#> Set the keyboard layout, US by default
#= Set the keyboard layout to `${KEYBOARD_LAYOUT:-us}`, with `HOME=${WS_HOME}` in the environment
as_user setxkbmap -layout "${KEYBOARD_LAYOUT:-us}"
#> Turn off screen blanking
as_user xset s off s noblank
#> Start PulseAudio with a null sink
#= Call `launch pulseaudio`
launch pulseaudio --exit-idle-time=-1 --load="module-null-sink sink_name=virtual"
#> Start the Xfce desktop
#= Call `launch dbus-launch`
launch dbus-launch --exit-with-session startxfce4
#> Serve noVNC in front of the VNC port
#= Call `launch websockify`
launch websockify --web /usr/share/novnc "${NOVNC_PORT:-6080}" "localhost:${VNC_PORT}"
#> Start JupyterLab in the notebooks folder
#= Call `launch jupyter lab`
launch jupyter lab --no-browser --ip=0.0.0.0 --port="${JUPYTER_PORT:-8888}" --notebook-dir="${WS_HOME}/notebooks"

#> Mount the remote storage if it is configured
#= May call `launch rclone mount`
if [[ -n "${RCLONE_REMOTE}" && -c /dev/fuse ]]; then
    launch rclone mount "${RCLONE_REMOTE}" "${WS_HOME}/remote" --vfs-cache-mode writes
fi
#> Start an SSH server if keys are provided
#= Check if `$SSH_AUTHORIZED_KEYS` is set
if [[ -n "${SSH_AUTHORIZED_KEYS}" ]]; then
    #> Generate any missing host keys
    ssh-keygen -A
    #> Create the user's `.ssh` directory
    #= Call `as_user mkdir` with `${WS_HOME}/.ssh`
    as_user mkdir -p -m 0700 "${WS_HOME}/.ssh"
    #> Decode the keys into `authorized_keys`
    base64 -d <<< "${SSH_AUTHORIZED_KEYS}" | as_user tee "${WS_HOME}/.ssh/authorized_keys" > /dev/null
    #> Start `sshd` without password or root logins
    #= Run `/usr/sbin/sshd` with `-o PasswordAuthentication=no -o PermitRootLogin=no`
    /usr/sbin/sshd -o PasswordAuthentication=no -o PermitRootLogin=no
fi
#> Run the startup scripts
run-parts --regex '\.sh$' --exit-on-error /etc/workspace/startup.d

#> Get the container's first IP address
#+ Set `container_ip` to the first of this machine's IP addresses
container_ip="$(hostname -I | cut -d' ' -f1)"
#> Print the connection details
cat << BANNER
Desktop:  http://${container_ip}:${NOVNC_PORT:-6080}/vnc.html (password ${VNC_PW})
Jupyter:  http://${container_ip}:${JUPYTER_PORT:-8888}/lab
BANNER
#> Run the given command, or follow the logs
#= May call `as_user` and more
if [[ $# -gt 0 ]]; then
    #> Run the command as the workspace user
    #= Call `as_user`
    as_user "$@"
else
    #> Follow the session logs in the background
    tail -n 0 -F "${LOG_DIR}"/*.log &
    #> Wait for the first started process to exit
    wait "${pids[0]}"
fi
