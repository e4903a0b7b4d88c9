#!/bin/bash
#> Stop on errors and failed pipes
#+ Exit on errors and detect pipe failures
set -e -o pipefail

#> Name the application
#= Set `APP` to `ticketdesk`
APP=ticketdesk
#> Default the deploy root to the app's folder under `/srv`
#= Default `DEPLOY_TO` to `/srv/apps/$APP`
DEPLOY_TO="${DEPLOY_TO:-/srv/apps/$APP}"
#> Set the shared directory
#= Set `SHARED` to `$DEPLOY_TO/shared`
SHARED="$DEPLOY_TO/shared"
#> Set the Git repository to deploy from
#= Set `REPO_URL` to `git@git.example.com:support/$APP.git`
REPO_URL="git@git.example.com:support/$APP.git"
#> Deploy the given ref, or `main`
#= Take `REF` from the first argument, if given
REF="${1:-main}"
#> Use the current time as the release ID
#= Get the release ID from `date`
RELEASE_ID=$(date -u +%Y%m%d%H%M%S)
#> Set the new release's directory
#= Set `RELEASE_PATH` to `$DEPLOY_TO/releases/$RELEASE_ID`
RELEASE_PATH="$DEPLOY_TO/releases/$RELEASE_ID"
#> Point at nginx's upstream file for the app
#= Set `UPSTREAM_CONF` to `/etc/nginx/conf.d/${APP}_upstream.conf`
UPSTREAM_CONF="/etc/nginx/conf.d/${APP}_upstream.conf"
#> Keep five releases by default
#= Default `KEEP_RELEASES` to `5`
KEEP_RELEASES=${KEEP_RELEASES:-5}
#> List the directories shared between releases
#= Set the linked directories to `log storage tmp/pids tmp/cache public/uploads`
LINKED_DIRS="log storage tmp/pids tmp/cache public/uploads"
#> Run Rails and Node in production mode
export RAILS_ENV=production NODE_ENV=production
#> Put rbenv first on the path
#= Add `$HOME/.rbenv/shims:$HOME/.rbenv/bin` to the front of the exported variable `PATH`
export PATH="$HOME/.rbenv/shims:$HOME/.rbenv/bin:$PATH"

#> Print a step and add it to the deploy log
say() {
  echo "-----> $*" | tee -a "$SHARED/log/deploy.log"
}

#> Print a failure message and exit
#-
fail() {
  #> Print the failure on stderr
  #= Print `" !     $*"` to standard error
  echo " !     $*" >&2
  exit 1
}

#> Indent the output of a command
#+ Add 7 spaces to the start of each line
indent() {
  #+ Add 7 spaces to the start of each line
  sed -u 's/^/       /'
}

#>> Check whether the given paths changed since the live release
#-
changed() {
  #> Treat a first deploy as changed
  #= Return if `$OLD_SHA` is empty
  [ -z "$OLD_SHA" ] && return 0
  #> Succeed if the paths differ between the two commits
  ! git --git-dir="$DEPLOY_TO/repo" diff --quiet "$OLD_SHA" "$NEW_SHA" -- "$@"
}

#> Point nginx at the given port
#= Define `switch_upstream` to copy the upstream config to `$UPSTREAM_CONF.previous` and more
switch_upstream() {
  #> Back up the upstream file
  #= Copy `$UPSTREAM_CONF` to `$UPSTREAM_CONF.previous`
  sudo cp -p "$UPSTREAM_CONF" "$UPSTREAM_CONF.previous"
  #>> Replace the upstream server's port
  #-
  #= Edit the `server` lines in `$UPSTREAM_CONF`
  sudo sed -i -E "s/(server 127\.0\.0\.1):[0-9]+/\1:$1/" "$UPSTREAM_CONF"
  #> Restore the old file if nginx rejects the change
  #= Move `$UPSTREAM_CONF.previous` to `$UPSTREAM_CONF` if `sudo nginx -t -q` fails
  #+ Move `$UPSTREAM_CONF.previous` to `$UPSTREAM_CONF` unless the nginx configuration is valid (as root)
  if ! sudo nginx -t -q; then
    #> Put the previous upstream file back
    #= Move `$UPSTREAM_CONF.previous` to the upstream config
    sudo mv "$UPSTREAM_CONF.previous" "$UPSTREAM_CONF"
    fail "nginx rejected the new upstream, traffic stays on $LIVE_COLOR"
  fi
  #> Reload nginx
  #= Reload service `nginx`
  sudo systemctl reload nginx
}

#>> Undo a failed deploy, deleting the unfinished release
on_exit() {
  #> Do nothing if the release went live
  [ "$WENT_LIVE" = yes ] && return
  #> Log that the release is being discarded
  #= Print `Deploy did not finish, discarding release $RELEASE_ID`
  say "Deploy did not finish, discarding release $RELEASE_ID"
  #> Stop the idle color's service, ignoring errors
  #= Stop `$APP-web@$IDLE_COLOR.service`, ignoring failure
  sudo systemctl stop "$APP-web@$IDLE_COLOR.service" || true
  #> Delete the unfinished release
  #= Delete `$RELEASE_PATH`
  rm -rf "$RELEASE_PATH"
  #> Remove the maintenance page
  rm -f "$SHARED/public/maintenance.html"
  #> Mail the end of the deploy log to operations
  #-
  tail -n 100 "$SHARED/log/deploy.log" | mail -s "[$APP] deploy of $REF failed on $(hostname -f)" ops@example.com
}

#> Require the `deploy` user
#= Exit unless the script is run as user `deploy`
[ "$(whoami)" = deploy ] || fail "Run this as the deploy user, not as $(whoami)"
#> Create the releases and shared directories
#= Create directories `$DEPLOY_TO/releases` and 5 more
mkdir -p "$DEPLOY_TO/releases" "$SHARED"/{config,log,bundle,backups,public}
#> Open the deploy lock file
#= Open `.deploy.lock` for writing as file descriptor 200
#+ Open `$DEPLOY_TO/.deploy.lock` for writing as file descriptor 200
exec 200>"$DEPLOY_TO/.deploy.lock"
#> Stop if another deploy holds the lock
#= Exit with `Another deploy is already running` if `flock` fails
flock --nonblock 200 || fail "Another deploy is already running"

#> Stop if deploys are frozen
#= Exit with an error if `$SHARED/FREEZE` exists
if [ -e "$SHARED/FREEZE" ]; then
  #> Fail with the reason for the freeze
  #= Exit with `Deploys are frozen: $(head -1 "$SHARED/FREEZE")`
  fail "Deploys are frozen: $(head -1 "$SHARED/FREEZE")"
fi
#> Get the disk's usage percentage
#= Extract `DISK_USED` from `df`
#-
DISK_USED=$(df -P "$DEPLOY_TO" | awk 'END { print $5 + 0 }')
#> Stop if the disk is at least 90% full
#= Exit with an error if `$DISK_USED` is at least 90
[ "$DISK_USED" -lt 90 ] || fail "The disk holding $DEPLOY_TO is ${DISK_USED}% full"

#> Require the production environment file
#= Exit with an error if `$SHARED/config/production.env` is missing
test -f "$SHARED/config/production.env" || fail "Missing $SHARED/config/production.env"
#>> Load and export the production environment
#-
set -a; . "$SHARED/config/production.env"; set +a

#>> Read the live port from nginx's upstream file
#= Get the live port from the upstream config
#-
LIVE_PORT=$(grep -oP 'server 127\.0\.0\.1:\K\d+' "$UPSTREAM_CONF")
#> Work out which color is live and which is idle
#-
#= Set `LIVE_COLOR`, `IDLE_COLOR` and `IDLE_PORT`
if [ "$LIVE_PORT" = 3001 ]; then
  #> Treat blue as live and green as idle
  #= Set `LIVE_COLOR`, `IDLE_COLOR` and `IDLE_PORT`
  LIVE_COLOR=blue IDLE_COLOR=green IDLE_PORT=3002
else
  #> Treat green as live and blue as idle
  LIVE_COLOR=green IDLE_COLOR=blue IDLE_PORT=3001
fi
#> Run the exit handler when the script ends
#= When the shell exits, call `on_exit`, which may send an email to `ops@example.com` and more; may delete `$RELEASE_PATH` and `maintenance.html`
trap on_exit EXIT

#> Log the ref being fetched
#= Print `Fetching $REF from $REPO_URL`
say "Fetching $REF from $REPO_URL"
#> Update the repository mirror, or clone it
#= Check if `$DEPLOY_TO/repo` exists
if [ -d "$DEPLOY_TO/repo" ]; then
  #> Update the mirror, pruning deleted refs
  git --git-dir="$DEPLOY_TO/repo" remote update --prune 2>&1 | indent
else
  #> Clone a mirror of the repository
  #= Clone the repository URL into `$DEPLOY_TO/repo`, as a bare mirror
  git clone --mirror "$REPO_URL" "$DEPLOY_TO/repo"
fi
#> Resolve the ref to a commit or fail
#= Get `NEW_SHA` from `git`, or else exit with an error
NEW_SHA=$(git --git-dir="$DEPLOY_TO/repo" rev-parse --verify "$REF^{commit}") || fail "Unknown ref $REF"
#> Read the live release's commit, if any
#= Set `OLD_SHA` to the contents of `$DEPLOY_TO/current/REVISION`
OLD_SHA=$(cat "$DEPLOY_TO/current/REVISION" 2>/dev/null || true)
#> Exit if this commit is already live, unless forced
#= Check if `$NEW_SHA` is `$OLD_SHA` and `$FORCE` is empty
#-
if [ "$NEW_SHA" = "$OLD_SHA" ] && [ -z "$FORCE" ]; then
  #> Say that there is nothing to deploy
  #= Print `${NEW_SHA:0:7} is already live…`
  say "${NEW_SHA:0:7} is already live, set FORCE=1 to deploy it again"
  #> Cancel the exit handler
  trap - EXIT
  exit 0
fi

#> Create the release directory
mkdir "$RELEASE_PATH"
#> Export the commit into the release directory
#= Extract the tar archive into the release path, fed by `git`
git --git-dir="$DEPLOY_TO/repo" archive "$NEW_SHA" | tar -x -f - -C "$RELEASE_PATH"
#> Record the commit in `REVISION`
#= Write the new SHA to `$RELEASE_PATH/REVISION`
echo "$NEW_SHA" > "$RELEASE_PATH/REVISION"
#> Enter the release directory
#= Change to `$RELEASE_PATH`
cd "$RELEASE_PATH"

#>> Replace the release's shared directories with links
#= For each `d`, delete `./$d` and symlink `$d` to `$SHARED/$d`
#-
for d in $LINKED_DIRS; do
  #> Create the shared directory and the link's parent
  mkdir -p "$SHARED/$d" "$(dirname "$d")"
  #> Delete the release's own copy
  #= Delete `./$d`
  rm -rf "./$d"
  #> Link to the shared directory
  ln -s "$SHARED/$d" "$d"
done
#> Link the shared master key into the release
#= Symlink `config/master.key` to `$SHARED/config/master.key`
ln -nfs "$SHARED/config/master.key" config/master.key

#>> List variables in the example file that production lacks
#= Get the missing variables from `comm`
MISSING_VARS=$(comm -23 <(grep -o '^[A-Z_]\+' .env.example | sort) <(cut -d= -f1 "$SHARED/config/production.env" | sort))
#> Stop if any variables are missing
#= Exit with an error if `$MISSING_VARS` is set
[ -z "$MISSING_VARS" ] || fail "production.env lacks: $(echo $MISSING_VARS)"

#> Log the dependency step
#= Print `Installing dependencies`
say "Installing dependencies"
#> Install the project's Ruby version if needed
rbenv install --skip-existing "$(cat .ruby-version)"
#> Keep gems in the shared bundle directory
#= Set the Bundler setting `path` to `$SHARED/bundle`, for this project only
bundle config set --local path "$SHARED/bundle"
#> Leave out development and test gems
bundle config set --local without 'development test'
#> Install the gems unless they are all present
bundle check >/dev/null || bundle install --jobs "$(nproc)" --retry 3 | indent

#> Rebuild the assets if their sources changed, else reuse them
#= May delete files and more, depending on `changed`
if changed app/assets app/javascript yarn.lock; then
  #> Install the locked JavaScript packages
  #= Run `yarn install`
  yarn install --frozen-lockfile --production=false --silent
  #> Precompile the assets
  SECRET_KEY_BASE_DUMMY=1 bundle exec rails assets:precompile 2>&1 | indent
  #> Make Brotli copies of the scripts and stylesheets
  find public/assets -name '*.js' -o -name '*.css' | xargs -P4 -n20 brotli --force --keep
  #> Delete `node_modules`
  #= Delete `node_modules`
  rm -rf node_modules
else
  #> Log that the assets are reused
  #= Print `Assets are unchanged…`
  say "Assets are unchanged, reusing those of the live release"
  #> Hard-link the live release's assets
  #= Copy `$DEPLOY_TO/current/public/assets` into `public/` as hard links
  cp -al "$DEPLOY_TO/current/public/assets" public/
fi

#> Back up and migrate the database if migrations changed
#= Signal the service `$APP-worker.service` and more if `changed db/migrate` succeeds
if changed db/migrate; then
  #> Name the dump after the release
  #= Set `DUMP` to `$SHARED/backups/before-$RELEASE_ID.dump`
  DUMP="$SHARED/backups/before-$RELEASE_ID.dump"
  #> Dump the database
  #= Dump PostgreSQL database `$DATABASE_URL` to `$DUMP` in custom format
  pg_dump --format=custom --no-owner --file="$DUMP" "$DATABASE_URL"
  #> Put up the maintenance page if requested
  #= Copy `public/503.html` to `maintenance.html` if `$MAINTENANCE` is set
  [ -n "$MAINTENANCE" ] && cp public/503.html "$SHARED/public/maintenance.html"
  #> Tell the workers to stop taking jobs
  #= Send SIGTSTP to the processes of `$APP-worker.service`
  sudo systemctl kill --signal=TSTP "$APP-worker.service"
  #> Run the migrations, failing with the dump's path
  bundle exec rails db:migrate 2>&1 | indent || fail "Migration failed; a dump is in $DUMP"
fi

#> Log which color is starting
#= Print `Starting $IDLE_COLOR on port $IDLE_PORT`
say "Starting $IDLE_COLOR on port $IDLE_PORT"
#> Point the idle color at the new release
#= Symlink `$DEPLOY_TO/$IDLE_COLOR` to `$RELEASE_PATH`
ln -sfn "$RELEASE_PATH" "$DEPLOY_TO/$IDLE_COLOR"
#> Install the service unit if it changed
#= Reload the systemd unit files and more if `cmp` fails
if ! cmp -s "config/systemd/$APP-web@.service" "/etc/systemd/system/$APP-web@.service"; then
  #> Copy the web unit into systemd's directory
  #= Install `config/systemd/$APP-web@.service` into `/etc/systemd/system/` with mode 644
  sudo install -m 644 "config/systemd/$APP-web@.service" /etc/systemd/system/
  #> Reload systemd's units
  #= Reload the systemd unit files
  sudo systemctl daemon-reload
fi
#> Restart the idle color's web service
#= Restart `$APP-web@$IDLE_COLOR.service`
sudo systemctl restart "$APP-web@$IDLE_COLOR.service"

#> Start counting attempts
n=0
#> Wait for the new release to pass its health check
#-
until curl -fs -o /dev/null -H "Host: $APP_HOST" "http://127.0.0.1:$IDLE_PORT/up"; do
  n=$((n + 1))
  #> Give up after 40 attempts
  #-
  if [ $n -ge 40 ]; then
    #> Show the service's recent journal entries
    #= Filter the logs of `$APP-web@$IDLE_COLOR`
    sudo journalctl -u "$APP-web@$IDLE_COLOR" --since '-3 min' --no-pager | tail -n 40
    #> Fail because the release is unhealthy
    #= Exit with `$IDLE_COLOR never became healthy`
    fail "$IDLE_COLOR never became healthy"
  fi
  #> Wait three seconds
  sleep 3
done
#> Warm up the app by requesting the listed paths
xargs -a config/warmup_paths.txt -I% curl -s -o /dev/null "http://127.0.0.1:$IDLE_PORT%"

#> Send traffic to the new release
#= Call `switch_upstream` to copy `$UPSTREAM_CONF` to `$UPSTREAM_CONF.previous` and more
switch_upstream "$IDLE_PORT"
#> Mark the release as live
#= Set `WENT_LIVE` to `yes`
WENT_LIVE=yes
#>> Switch the `current` link to the new release atomically
#= Rename `current.tmp` to `$DEPLOY_TO/current` itself, never into it
ln -s "$RELEASE_PATH" "$DEPLOY_TO/current.tmp" && mv -T "$DEPLOY_TO/current.tmp" "$DEPLOY_TO/current"
#> Take down the maintenance page
rm -f "$SHARED/public/maintenance.html"
#> Restart the worker service
#= Restart `$APP-worker.service`
sudo systemctl restart "$APP-worker.service"
#> Update the app's crontab
bundle exec whenever --update-crontab "$APP" --set "path=$DEPLOY_TO/current"

#> Log that the old color is draining
#= Print `Draining $LIVE_COLOR`
say "Draining $LIVE_COLOR"
#>> Wait up to 30 seconds for old connections to close
#= May wait for 1 second in a loop
#-
for _ in $(seq 30); do
  #> Count the connections still on the old port
  #= Count the lines from `ss` into `OPEN`
  OPEN=$(ss -Htn state established "( sport = :$LIVE_PORT )" | wc -l)
  #> Stop waiting when none are left
  #= Leave the loop if `$OPEN` equals 0
  [ "$OPEN" -eq 0 ] && break
  sleep 1
done
#> Stop and disable the old color
#= Disable and stop `$APP-web@$LIVE_COLOR.service`
sudo systemctl disable --now "$APP-web@$LIVE_COLOR.service"
#> Start the new color at boot
#= Enable `$APP-web@$IDLE_COLOR.service` to start automatically
sudo systemctl enable "$APP-web@$IDLE_COLOR.service"

#> Renew the certificate if due, logging a failure
#= Renew the TLS certificates that are close to expiry
sudo certbot renew --quiet --cert-name "$APP_HOST" --deploy-hook 'systemctl reload nginx' || say "Certificate renewal failed"
#> Record the release in Sentry if a token is set
#= Run `sentry-cli releases new` if `$SENTRY_AUTH_TOKEN` is set
if [ -n "$SENTRY_AUTH_TOKEN" ]; then
  #> Create and finalize the Sentry release
  #= Run `sentry-cli` with `releases new --finalize "$NEW_SHA"`
  sentry-cli releases new --finalize "$NEW_SHA"
fi

#>> Delete all but the newest releases
#= Delete `$old` for each line picked from `ls`
#-
ls -1d "$DEPLOY_TO"/releases/* | sort | head -n "-$KEEP_RELEASES" | while read -r old; do
  #> Log which release is being removed
  #= Print `Removing old release $(basename "$old")`
  say "Removing old release $(basename "$old")"
  #> Delete the old release
  #= Delete `$old`
  rm -rf "$old"
done
#> Delete database dumps older than two weeks
find "$SHARED/backups" -name 'before-*.dump' -mtime +14 -exec rm {} +
#> Append the deploy to the revisions log
#= Append to `revisions.log`
echo "$RELEASE_ID $NEW_SHA $REF by ${SUDO_USER:-$USER}" >> "$DEPLOY_TO/revisions.log"
#> Announce that the release is live
#= Print `Release $RELEASE_ID (${NEW_SHA:0:7}) is live…`
say "Release $RELEASE_ID (${NEW_SHA:0:7}) is live on $IDLE_COLOR"
