#!/usr/bin/env bash
#> Load the plugin's configuration
source "$(dirname "$(dirname "${BASH_SOURCE[0]}")")/config"
#> Stop on errors and failed pipes
#+ Exit on errors and detect pipe failures
set -eo pipefail
#> Trace commands if tracing is requested
#= Trace commands if `$HARBOR_TRACE` is set
[[ $HARBOR_TRACE ]] && set -x
#> Load the platform's common functions
#= Load `…/common/functions`
source "$PLUGIN_CORE_AVAILABLE_PATH/common/functions"

#> Default the image to `valkey/valkey`
#= Default `CACHE_IMAGE` to `"valkey/valkey"`
#-
export CACHE_IMAGE=${CACHE_IMAGE:="valkey/valkey"}
#>> Take the default image version from the Dockerfile
#= Give `CACHE_IMAGE_VERSION` a default
#-
export CACHE_IMAGE_VERSION=${CACHE_IMAGE_VERSION:-$(awk -F: '/^FROM / {print $2}' "$PLUGIN_DIR/Dockerfile")}
#> Set the root directory for service data
#= Form `CACHE_DATA_ROOT` from `$HARBOR_LIB_ROOT`
export CACHE_DATA_ROOT="${HARBOR_LIB_ROOT:-/var/lib/harbor}/services/cache"
#> Fix the cache port at 6379
#= Set the cache port to `6379`
readonly CACHE_PORT=6379

#> Print a service's container name
fn-container-name() {
  echo "harbor.cache.$1"
}

#> Fail unless the named service exists
#= Define `fn-verify-service` to check that `$CACHE_DATA_ROOT/$SERVICE` exists
fn-verify-service() {
  #> Take the service name
  #= Take `SERVICE` from the first argument
  declare SERVICE="$1"
  #> Fail if no service name was given
  #= Run `log-fail` if `$SERVICE` is empty
  [[ -z "$SERVICE" ]] && log-fail "Please specify a valid name for the service"
  #> Fail if the service has no data directory
  #= Run `log-fail` unless `$CACHE_DATA_ROOT/$SERVICE` exists
  [[ -d "$CACHE_DATA_ROOT/$SERVICE" ]] || log-fail "Cache service $SERVICE does not exist"
}

#> Print the container's state, or `missing`
fn-service-status() {
  docker container inspect -f '{{.State.Status}}' "$(fn-container-name "$1")" 2>/dev/null || echo missing
}

#> Print the service's connection URL
fn-service-url() {
  #> Read the service's password
  #= Set `PASSWORD` to the contents of `$CACHE_DATA_ROOT/$1/PASSWORD`
  local PASSWORD="$(cat "$CACHE_DATA_ROOT/$1/PASSWORD")"
  #>> Make a host name by turning dots and underscores into dashes
  #= Get `HOST` from `fn-container-name`
  local HOST="$(fn-container-name "$1" | tr ._ -)"
  #> Print the URL with the password included
  echo "redis://:$PASSWORD@$HOST:$CACHE_PORT"
}

#>> Pick a random port that nothing is listening on
fn-random-port() {
  #-
  while true; do
    #> Pick a port between 20000 and 60000
    #= Set `PORT` to a random number from 20000 to 60000
    local PORT=$(shuf -i 20000-60000 -n 1)
    #> Print the port and stop if it is free
    #= May print `$PORT`, then leave the loop
    #-
    if ! netstat -lnt | grep -qE "[:.]$PORT\b"; then
      echo "$PORT"
      #> Leave the loop
      break
    fi
  done
}

#> Run the service's container and wait until it is ready
#= Define `fn-start-container` to start a container from `$(<"$SERVICE_ROOT/IMAGE")`
fn-start-container() {
  declare SERVICE="$1"
  #> Work out the service's directory and container name
  #= Set `SERVICE_ROOT` and `NAME`
  local SERVICE_ROOT="$CACHE_DATA_ROOT/$SERVICE" NAME="$(fn-container-name "$SERVICE")"
  #> Start the Docker arguments with the name and restart policy
  #= Set the docker arguments to a list
  local -a DOCKER_ARGS=(--name "$NAME" --detach --restart always --label "harbor.service=cache")
  #> Mount the data and configuration directories
  #= Extend the docker arguments
  DOCKER_ARGS+=(-v "$SERVICE_ROOT/data:/data" -v "$SERVICE_ROOT/config:/usr/local/etc/valkey:ro")
  #> Read the service's memory limit
  #= Get the memory from `fn-plugin-property-get cache`
  local MEMORY="$(fn-plugin-property-get cache "$SERVICE" memory)"
  #> Add the memory limit if one is set
  #= Add `--memory=${MEMORY}m` to the docker arguments if `$MEMORY` is set
  [[ -n "$MEMORY" ]] && DOCKER_ARGS+=("--memory=${MEMORY}m")
  #> Start the container and save its ID
  docker container run "${DOCKER_ARGS[@]}" "$(<"$SERVICE_ROOT/IMAGE")" valkey-server /usr/local/etc/valkey/valkey.conf >"$SERVICE_ROOT/ID"
  #> Say that the container is being waited for
  #= Run `log-verbose-quiet` with `Waiting for container $NAME to be ready`
  log-verbose-quiet "Waiting for container $NAME to be ready"
  #> Show the logs and fail if the port never opens
  #= Print the last 50 lines of the logs of container `$NAME` if `retry-command` fails
  #-
  if ! retry-command 30 docker exec "$NAME" nc -z localhost "$CACHE_PORT"; then
    #> Show the container's last 50 log lines
    docker container logs --tail 50 "$NAME" 1>&2
    #> Fail because the service did not start
    #= Run `log-fail` with `The $SERVICE container did not start…`
    log-fail "The $SERVICE container did not start listening in time"
  fi
}

#> Create and start a new cache service
cmd-cache-create() {
  #> Describe the command
  #= Set `desc` to `create a cache service`
  declare desc="create a cache service"
  declare SERVICE="$1"
  #> Reject names with unsupported characters
  #= Run `log-fail`, depending on `$SERVICE`
  [[ "$SERVICE" =~ ^[A-Za-z0-9_-]+$ ]] || log-fail "Service names may only hold letters, digits, - and _"
  #> Set the service's directory
  #= Set the service root to `$CACHE_DATA_ROOT/$SERVICE`
  local SERVICE_ROOT="$CACHE_DATA_ROOT/$SERVICE"
  #> Fail if the service already exists
  #= Run `log-fail` if `$SERVICE_ROOT` exists
  [[ ! -d "$SERVICE_ROOT" ]] || log-fail "Cache service $SERVICE already exists"
  #> Pull the image if it is not present
  #= May pull the image `$CACHE_IMAGE:$CACHE_IMAGE_VERSION`
  #-
  if [[ -z "$(docker image ls -q "$CACHE_IMAGE:$CACHE_IMAGE_VERSION")" ]]; then
    #> Fail if pulling is disabled
    #-
    #= Run `log-fail` with `Cache service creation failed` if `$CACHE_DISABLE_PULL` is `true`
    if [[ "$CACHE_DISABLE_PULL" == "true" ]]; then
      #> Tell the user how to pull the image
      #= Run `log-warn` with `Pulling is disabled…`
      log-warn "Pulling is disabled. Run: docker image pull $CACHE_IMAGE:$CACHE_IMAGE_VERSION"
      log-fail "Cache service creation failed"
    fi
    #> Pull the cache image or fail
    #= Pull the image `$CACHE_IMAGE:$CACHE_IMAGE_VERSION`
    docker image pull "$CACHE_IMAGE:$CACHE_IMAGE_VERSION" || log-fail "Could not pull $CACHE_IMAGE"
  fi
  #> Fire the `pre-create` service trigger
  #= Run `plugn` with `trigger service-action pre-create cache "$SERVICE"`
  plugn trigger service-action pre-create cache "$SERVICE"
  #> Create the service's data and config directories
  #= Create directories `$SERVICE_ROOT/data` and `$SERVICE_ROOT/config`
  mkdir -p "$SERVICE_ROOT"/{data,config} || log-fail "Unable to create the service directories"
  #> Create the service's links file
  #= Create `$SERVICE_ROOT/LINKS` or update its timestamps
  touch "$SERVICE_ROOT/LINKS"
  #> Generate and store a random password
  openssl rand -hex 32 >"$SERVICE_ROOT/PASSWORD"
  #> Hide the password from other users
  chmod 640 "$SERVICE_ROOT/PASSWORD"
  #> Record which image the service uses
  #= Write `$CACHE_IMAGE:$CACHE_IMAGE_VERSION` to `$SERVICE_ROOT/IMAGE`
  echo "$CACHE_IMAGE:$CACHE_IMAGE_VERSION" >"$SERVICE_ROOT/IMAGE"
  #>> Render the configuration template with the password
  #= Write `valkey.conf`
  #-
  sed "s/@PASSWORD@/$(<"$SERVICE_ROOT/PASSWORD")/" "$PLUGIN_DIR/templates/valkey.conf" >"$SERVICE_ROOT/config/valkey.conf"
  #> Start the service's container
  #= Call `fn-start-container`
  fn-start-container "$SERVICE"
  #> Announce the new service
  #= Run `log-header` with `Cache container created: $SERVICE`
  log-header "Cache container created: $SERVICE"
}

#> Delete a service with its container and data
#= Define `cmd-cache-destroy` to start a container from `busybox`, delete the container `$(fn-container-name "$SERVICE")`, delete `${CACHE_DATA_ROOT:?}/$SERVICE` and `/etc/cron.d/harbor-cache-$SERVICE` and more
cmd-cache-destroy() {
  #> Take the service name and force flag
  declare SERVICE="$1" FORCE_FLAG="$2"
  #> Check that the service exists
  fn-verify-service "$SERVICE"
  #> Refuse to delete a service that is still linked
  #= Run `log-fail` if `$CACHE_DATA_ROOT/$SERVICE/LINKS` exists and is not empty
  if [[ -s "$CACHE_DATA_ROOT/$SERVICE/LINKS" ]]; then
    #> Fail, listing the linked apps
    #= Run `log-fail` with `Cannot delete a linked service: $(paste -sd, "$CACHE_DATA_ROOT/$SERVICE/LINKS")`
    log-fail "Cannot delete a linked service: $(paste -sd, "$CACHE_DATA_ROOT/$SERVICE/LINKS")"
  fi
  #> Ask for the service name unless forced
  #-
  if [[ "$FORCE_FLAG" != @(-f|--force) ]]; then
    #> Warn that the data will be destroyed
    #= Run `log-warn` with `WARNING: this permanently destroys $SERVICE…`
    log-warn "WARNING: this permanently destroys $SERVICE and all of its data"
    #> Read the confirmation
    #= Ask `To proceed, type "$SERVICE"` and read a line into `answer`
    read -rp "To proceed, type \"$SERVICE\": " answer
    #> Abort if the answer does not match
    #= Run `log-fail` unless `$answer` is `$SERVICE`
    [[ "$answer" == "$SERVICE" ]] || log-fail "Confirmation did not match $SERVICE. Aborted."
  fi
  #> Force-remove the container and its volumes
  docker container rm --force --volumes "$(fn-container-name "$SERVICE")" >/dev/null 2>&1 || true
  #>> Make the data writable through a throwaway container
  docker container run --rm -v "$CACHE_DATA_ROOT/$SERVICE/data:/data" busybox chmod -R 777 /data
  #> Delete the service's directory
  #= Delete `${CACHE_DATA_ROOT:?}/$SERVICE`
  #-
  rm -rf "${CACHE_DATA_ROOT:?}/$SERVICE"
  #> Remove the service's backup schedule
  #= Delete `/etc/cron.d/harbor-cache-$SERVICE`
  sudo /bin/rm -f "/etc/cron.d/harbor-cache-$SERVICE"
  #> Delete the service's stored properties
  #= Run `fn-plugin-property-destroy` with `cache "$SERVICE"`
  fn-plugin-property-destroy cache "$SERVICE"
}

#> Link a service to an app
#= Define `cmd-cache-link` to append to `$CACHE_DATA_ROOT/$SERVICE/LINKS` and more
cmd-cache-link() {
  #> Take the service and the app
  declare SERVICE="$1" APP="${2:-$HARBOR_APP_NAME}"
  #> Check that both the service and app exist
  #= Run `verify-app-name` with `$APP` and more
  fn-verify-service "$SERVICE" && verify-app-name "$APP"
  #> Locate the service's links file
  #= Set `LINKS_FILE` to `$CACHE_DATA_ROOT/$SERVICE/LINKS`
  local LINKS_FILE="$CACHE_DATA_ROOT/$SERVICE/LINKS"
  #> Fail if the app is already linked
  #= May run `log-fail` with `$SERVICE is already linked to $APP`
  grep -qxF "$APP" "$LINKS_FILE" && log-fail "$SERVICE is already linked to $APP"
  #> Add the app to the links file
  #= Append `$APP` to `$LINKS_FILE`
  echo "$APP" >>"$LINKS_FILE"
  #> Sort the links file and drop duplicates
  sort -u -o "$LINKS_FILE" "$LINKS_FILE"
  #> Use `CACHE_URL` as the variable name
  #= Set `VAR_NAME` to `CACHE_URL`
  local VAR_NAME=CACHE_URL
  #>> Use a service-specific name if that one is taken
  #= Set `VAR_NAME` to `CACHE_$(tr '[:lower:]-' '[:upper:]_' <<<"$SERVICE")_URL` if `config-get` succeeds
  if config-get "$APP" "$VAR_NAME" &>/dev/null; then
    #> Build the name from the upper-cased service name
    #= Set `VAR_NAME` to `CACHE_$(tr '[:lower:]-' '[:upper:]_' <<<"$SERVICE")_URL`
    VAR_NAME="CACHE_$(tr '[:lower:]-' '[:upper:]_' <<<"$SERVICE")_URL"
  fi
  #> Store the service URL in the app's configuration
  #= Run `config-set`
  config-set ${NO_RESTART:+--no-restart} "$APP" "$VAR_NAME=$(fn-service-url "$SERVICE")"
}

#> Unlink a service from an app
#= Define `cmd-cache-unlink` to edit `$CACHE_DATA_ROOT/$SERVICE/LINKS` and more
cmd-cache-unlink() {
  declare SERVICE="$1" APP="$2"
  #> Remove the app from the links file
  #= Delete the lines that match `^$APP$` in `$CACHE_DATA_ROOT/$SERVICE/LINKS`
  #-
  sed -i "\|^$APP\$|d" "$CACHE_DATA_ROOT/$SERVICE/LINKS"
  #>> Find the app's variables that hold the service URL
  #= Get the keys with `config-export`
  local KEYS=$(config-export "$APP" --format envfile | grep -F "$(fn-service-url "$SERVICE")" | cut -d= -f1 | xargs)
  #> Unset those variables, if any
  #= Run `config-unset` if `$KEYS` is set
  [[ -z "$KEYS" ]] || config-unset "$APP" $KEYS
}

#> Publish the service on a host port
#= Define `cmd-cache-expose` to write `$CACHE_DATA_ROOT/$SERVICE/PORT` and start a container from `alpine/socat`
cmd-cache-expose() {
  #> Use the given port or a random free one
  local SERVICE="$1" HOST_PORT="${2:-$(fn-random-port)}"
  #> Record the exposed port
  #= Write the host port to `$CACHE_DATA_ROOT/$SERVICE/PORT`
  echo "$HOST_PORT" >"$CACHE_DATA_ROOT/$SERVICE/PORT"
  #>> Start a proxy container that forwards the host port
  docker container run -d --name "$(fn-container-name "$SERVICE").proxy" --link "$(fn-container-name "$SERVICE"):upstream" \
    -p "$HOST_PORT:$CACHE_PORT" alpine/socat "TCP-LISTEN:$CACHE_PORT,fork" "TCP:upstream:$CACHE_PORT"
  #> Report the port mapping
  #= Run `log-info` with `Service $SERVICE exposed on port(s) [container->host]…`
  log-info "Service $SERVICE exposed on port(s) [container->host]: $CACHE_PORT->$HOST_PORT"
}

#> Write a fresh dump of the service to stdout
cmd-cache-export() {
  local NAME="$(fn-container-name "$1")"
  #> Fail unless the service is running
  #= Run `log-fail` unless the output of `fn-service-status "$1"` is `running`
  [[ "$(fn-service-status "$1")" == "running" ]] || log-fail "Service $1 is not running"
  #> Refuse to write the dump to a terminal
  [[ -t 1 ]] && log-fail "Refusing to write a binary dump to a terminal"
  #> Tell the server to save its data
  #= In container `$NAME`, run `valkey-cli` with `SAVE`
  docker exec -e REDISCLI_AUTH="$(<"$CACHE_DATA_ROOT/$1/PASSWORD")" "$NAME" valkey-cli SAVE >/dev/null
  #> Print the dump file from the container
  docker exec "$NAME" cat /data/dump.rdb
}

#> Replace the service's data with a dump from stdin
#= Define `cmd-cache-import` to stop the container `$(fn-container-name "$1")` and write `dump.rdb`
cmd-cache-import() {
  #> Fail if nothing is piped in
  #= Run `log-fail` if standard input is a terminal
  if [[ -t 0 ]]; then
    log-fail "No data provided on stdin."
  fi
  #> Stop the service's container
  #= Stop the containers listed by `$(fn-container-name "$1")`
  docker container stop "$(fn-container-name "$1")" >/dev/null
  #> Overwrite the dump file with standard input
  #= Write the standard input to `dump.rdb`
  cat >"$CACHE_DATA_ROOT/$1/data/dump.rdb"
  #> Start the container again
  #= Start container `$(fn-container-name "$1")`
  docker container start "$(fn-container-name "$1")" >/dev/null
}

#> Upload an optionally encrypted backup to a bucket
#= Define `cmd-cache-backup` to delete the files under `backups:$BUCKET/cache` and more
cmd-cache-backup() {
  declare SERVICE="$1" BUCKET="$2"
  #> Create a temporary backup directory
  local BACKUP_TMP=$(mktemp -d --tmpdir "cache-backup.XXXXXX")
  #> Delete the temporary directory when done or interrupted
  trap "rm -rf '$BACKUP_TMP' >/dev/null" RETURN INT TERM
  #> Name the backup after the service and time
  #= Set `FILE` to `$BACKUP_TMP/$SERVICE-$(date -u +%Y-%m-%d-%H%M).rdb.zst`
  local FILE="$BACKUP_TMP/$SERVICE-$(date -u +%Y-%m-%d-%H%M).rdb.zst"
  #> Export and compress the service's data
  #= Compress the input with zstd into `$FILE`, fed by `cmd-cache-export`
  cmd-cache-export "$SERVICE" | zstd -q -19 -o "$FILE"
  #> Encrypt the backup if recipients are configured
  #= Run `age` if `RECIPIENTS` exists
  if [[ -f "$CACHE_DATA_ROOT/$SERVICE/RECIPIENTS" ]]; then
    #> Encrypt the backup with `age` and use that copy
    #= Run `age`
    age -R "$CACHE_DATA_ROOT/$SERVICE/RECIPIENTS" -o "$FILE.age" "$FILE" && FILE+=".age"
  fi
  #> Upload the backup to the bucket
  rclone copyto --s3-no-check-bucket "$FILE" "backups:$BUCKET/cache/$(basename "$FILE")"
  #> Delete remote backups past the retention period
  rclone delete --min-age "${BACKUP_RETENTION:-30d}" --include "$SERVICE-*" "backups:$BUCKET/cache"
}

#> List the services with their status and size
cmd-cache-list() {
  {
    #> Print the table header
    echo "NAME|STATUS|SIZE|LINKS"
    #> Print a row for each service
    #= Print `$name|$(fn-service-status "$name")|${size:--}|$(xargs <"$dir/LINKS")` and more for each directory
    for dir in "$CACHE_DATA_ROOT"/*/; do
      #> Take the service name from its directory
      #= Get the base name of `$dir`
      name=$(basename "$dir")
      #> Measure the service's data directory
      #+ Set `size` to the total disk usage of `$dir/data`, in human-readable units
      size=$(du -sh "$dir/data" 2>/dev/null | cut -f1)
      #> Print the name, status, size and links
      echo "$name|$(fn-service-status "$name")|${size:--}|$(xargs <"$dir/LINKS")"
    done
  } | column -t -s '|'
}

#> Dispatch the `cache` subcommand
case "$1" in
  cache:create | cache:destroy | cache:link | cache:unlink | cache:expose | cache:export | cache:import | cache:backup | cache:list)
    #>> Call the function named after the subcommand
    #= Run `cmd-${1/:/-}` with `${@:2}`
    "cmd-${1/:/-}" "${@:2}"
    ;;
  cache:logs)
    #> Follow the service's logs
    docker container logs --follow --tail "${3:-100}" "$(fn-container-name "$2")"
    ;;
  cache:enter)
    #> Allocate a terminal if there is one
    #= Set `TTY_OPTS` to `-t` if `has-tty` succeeds
    has-tty && TTY_OPTS="-t"
    #> Open a shell in the service's container
    exec docker exec -i $TTY_OPTS "$(fn-container-name "$2")" /bin/sh
    ;;
  help | cache:help)
    #> Show the plugin's help text
    #= Print the contents of `help.txt`
    cat "$PLUGIN_DIR/help.txt"
    ;;
  *)
    #> Exit with the not-implemented status
    #= Exit with status `$HARBOR_NOT_IMPLEMENTED_EXIT`
    exit "$HARBOR_NOT_IMPLEMENTED_EXIT"
    ;;
esac
