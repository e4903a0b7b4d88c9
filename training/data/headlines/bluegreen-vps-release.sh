#!/bin/bash
#> Stop on errors and failed pipes
set -e -o pipefail

#> Name the application
APP=ticketdesk
#> Default the deploy root to the app's folder under `/srv`
DEPLOY_TO="${DEPLOY_TO:-/srv/apps/$APP}"
#> Set the shared directory
SHARED="$DEPLOY_TO/shared"
#> Set the Git repository to deploy from
REPO_URL="git@git.example.com:support/$APP.git"
#> Deploy the given ref, or `main`
REF="${1:-main}"
#> Use the current time as the release ID
RELEASE_ID=$(date -u +%Y%m%d%H%M%S)
#> Set the new release's directory
RELEASE_PATH="$DEPLOY_TO/releases/$RELEASE_ID"
#> Point at nginx's upstream file for the app
UPSTREAM_CONF="/etc/nginx/conf.d/${APP}_upstream.conf"
#> Keep five releases by default
KEEP_RELEASES=${KEEP_RELEASES:-5}
#> List the directories shared between releases
LINKED_DIRS="log storage tmp/pids tmp/cache public/uploads"
#> Run Rails and Node in production mode
export RAILS_ENV=production NODE_ENV=production
#> Put rbenv first on the path
export PATH="$HOME/.rbenv/shims:$HOME/.rbenv/bin:$PATH"

#> Print a step and add it to the deploy log
say() {
  echo "-----> $*" | tee -a "$SHARED/log/deploy.log"
}

#> Print a failure message and exit
fail() {
  #> Print the failure on stderr
  echo " !     $*" >&2
  exit 1
}

#> Indent the output of a command
indent() {
  sed -u 's/^/       /'
}

#>> Check whether the given paths changed since the live release
changed() {
  #> Treat a first deploy as changed
  [ -z "$OLD_SHA" ] && return 0
  #> Succeed if the paths differ between the two commits
  ! git --git-dir="$DEPLOY_TO/repo" diff --quiet "$OLD_SHA" "$NEW_SHA" -- "$@"
}

#> Point nginx at the given port
switch_upstream() {
  #> Back up the upstream file
  sudo cp -p "$UPSTREAM_CONF" "$UPSTREAM_CONF.previous"
  #>> Replace the upstream server's port
  sudo sed -i -E "s/(server 127\.0\.0\.1):[0-9]+/\1:$1/" "$UPSTREAM_CONF"
  #> Restore the old file if nginx rejects the change
  if ! sudo nginx -t -q; then
    #> Put the previous upstream file back
    sudo mv "$UPSTREAM_CONF.previous" "$UPSTREAM_CONF"
    fail "nginx rejected the new upstream, traffic stays on $LIVE_COLOR"
  fi
  #> Reload nginx
  sudo systemctl reload nginx
}

#>> Undo a failed deploy, deleting the unfinished release
on_exit() {
  #> Do nothing if the release went live
  [ "$WENT_LIVE" = yes ] && return
  #> Log that the release is being discarded
  say "Deploy did not finish, discarding release $RELEASE_ID"
  #> Stop the idle color's service, ignoring errors
  sudo systemctl stop "$APP-web@$IDLE_COLOR.service" || true
  #> Delete the unfinished release
  rm -rf "$RELEASE_PATH"
  #> Remove the maintenance page
  rm -f "$SHARED/public/maintenance.html"
  #> Mail the end of the deploy log to operations
  tail -n 100 "$SHARED/log/deploy.log" | mail -s "[$APP] deploy of $REF failed on $(hostname -f)" ops@example.com
}

#> Require the `deploy` user
[ "$(whoami)" = deploy ] || fail "Run this as the deploy user, not as $(whoami)"
#> Create the releases and shared directories
mkdir -p "$DEPLOY_TO/releases" "$SHARED"/{config,log,bundle,backups,public}
#> Open the deploy lock file
exec 200>"$DEPLOY_TO/.deploy.lock"
#> Stop if another deploy holds the lock
flock --nonblock 200 || fail "Another deploy is already running"

#> Stop if deploys are frozen
if [ -e "$SHARED/FREEZE" ]; then
  #> Fail with the reason for the freeze
  fail "Deploys are frozen: $(head -1 "$SHARED/FREEZE")"
fi
#> Get the disk's usage percentage
DISK_USED=$(df -P "$DEPLOY_TO" | awk 'END { print $5 + 0 }')
#> Stop if the disk is at least 90% full
[ "$DISK_USED" -lt 90 ] || fail "The disk holding $DEPLOY_TO is ${DISK_USED}% full"

#> Require the production environment file
test -f "$SHARED/config/production.env" || fail "Missing $SHARED/config/production.env"
#>> Load and export the production environment
set -a; . "$SHARED/config/production.env"; set +a

#>> Read the live port from nginx's upstream file
LIVE_PORT=$(grep -oP 'server 127\.0\.0\.1:\K\d+' "$UPSTREAM_CONF")
#> Work out which color is live and which is idle
if [ "$LIVE_PORT" = 3001 ]; then
  #> Treat blue as live and green as idle
  LIVE_COLOR=blue IDLE_COLOR=green IDLE_PORT=3002
else
  #> Treat green as live and blue as idle
  LIVE_COLOR=green IDLE_COLOR=blue IDLE_PORT=3001
fi
#> Run the exit handler when the script ends
trap on_exit EXIT

#> Log the ref being fetched
say "Fetching $REF from $REPO_URL"
#> Update the repository mirror, or clone it
if [ -d "$DEPLOY_TO/repo" ]; then
  #> Update the mirror, pruning deleted refs
  git --git-dir="$DEPLOY_TO/repo" remote update --prune 2>&1 | indent
else
  #> Clone a mirror of the repository
  git clone --mirror "$REPO_URL" "$DEPLOY_TO/repo"
fi
#> Resolve the ref to a commit or fail
NEW_SHA=$(git --git-dir="$DEPLOY_TO/repo" rev-parse --verify "$REF^{commit}") || fail "Unknown ref $REF"
#> Read the live release's commit, if any
OLD_SHA=$(cat "$DEPLOY_TO/current/REVISION" 2>/dev/null || true)
#> Exit if this commit is already live, unless forced
if [ "$NEW_SHA" = "$OLD_SHA" ] && [ -z "$FORCE" ]; then
  #> Say that there is nothing to deploy
  say "${NEW_SHA:0:7} is already live, set FORCE=1 to deploy it again"
  #> Cancel the exit handler
  trap - EXIT
  exit 0
fi

#> Create the release directory
mkdir "$RELEASE_PATH"
#> Export the commit into the release directory
git --git-dir="$DEPLOY_TO/repo" archive "$NEW_SHA" | tar -x -f - -C "$RELEASE_PATH"
#> Record the commit in `REVISION`
echo "$NEW_SHA" > "$RELEASE_PATH/REVISION"
#> Enter the release directory
cd "$RELEASE_PATH"

#>> Replace the release's shared directories with links
for d in $LINKED_DIRS; do
  #> Create the shared directory and the link's parent
  mkdir -p "$SHARED/$d" "$(dirname "$d")"
  #> Delete the release's own copy
  rm -rf "./$d"
  #> Link to the shared directory
  ln -s "$SHARED/$d" "$d"
done
#> Link the shared master key into the release
ln -nfs "$SHARED/config/master.key" config/master.key

#>> List variables in the example file that production lacks
MISSING_VARS=$(comm -23 <(grep -o '^[A-Z_]\+' .env.example | sort) <(cut -d= -f1 "$SHARED/config/production.env" | sort))
#> Stop if any variables are missing
[ -z "$MISSING_VARS" ] || fail "production.env lacks: $(echo $MISSING_VARS)"

#> Log the dependency step
say "Installing dependencies"
#> Install the project's Ruby version if needed
rbenv install --skip-existing "$(cat .ruby-version)"
#> Keep gems in the shared bundle directory
bundle config set --local path "$SHARED/bundle"
#> Leave out development and test gems
bundle config set --local without 'development test'
#> Install the gems unless they are all present
bundle check >/dev/null || bundle install --jobs "$(nproc)" --retry 3 | indent

#> Rebuild the assets if their sources changed, else reuse them
if changed app/assets app/javascript yarn.lock; then
  #> Install the locked JavaScript packages
  yarn install --frozen-lockfile --production=false --silent
  #> Precompile the assets
  SECRET_KEY_BASE_DUMMY=1 bundle exec rails assets:precompile 2>&1 | indent
  #> Make Brotli copies of the scripts and stylesheets
  find public/assets -name '*.js' -o -name '*.css' | xargs -P4 -n20 brotli --force --keep
  #> Delete `node_modules`
  rm -rf node_modules
else
  #> Log that the assets are reused
  say "Assets are unchanged, reusing those of the live release"
  #> Hard-link the live release's assets
  cp -al "$DEPLOY_TO/current/public/assets" public/
fi

#> Back up and migrate the database if migrations changed
if changed db/migrate; then
  #> Name the dump after the release
  DUMP="$SHARED/backups/before-$RELEASE_ID.dump"
  #> Dump the database
  pg_dump --format=custom --no-owner --file="$DUMP" "$DATABASE_URL"
  #> Put up the maintenance page if requested
  [ -n "$MAINTENANCE" ] && cp public/503.html "$SHARED/public/maintenance.html"
  #> Tell the workers to stop taking jobs
  sudo systemctl kill --signal=TSTP "$APP-worker.service"
  #> Run the migrations, failing with the dump's path
  bundle exec rails db:migrate 2>&1 | indent || fail "Migration failed; a dump is in $DUMP"
fi

#> Log which color is starting
say "Starting $IDLE_COLOR on port $IDLE_PORT"
#> Point the idle color at the new release
ln -sfn "$RELEASE_PATH" "$DEPLOY_TO/$IDLE_COLOR"
#> Install the service unit if it changed
if ! cmp -s "config/systemd/$APP-web@.service" "/etc/systemd/system/$APP-web@.service"; then
  #> Copy the web unit into systemd's directory
  sudo install -m 644 "config/systemd/$APP-web@.service" /etc/systemd/system/
  #> Reload systemd's units
  sudo systemctl daemon-reload
fi
#> Restart the idle color's web service
sudo systemctl restart "$APP-web@$IDLE_COLOR.service"

#> Start counting attempts
n=0
#> Wait for the new release to pass its health check
until curl -fs -o /dev/null -H "Host: $APP_HOST" "http://127.0.0.1:$IDLE_PORT/up"; do
  n=$((n + 1))
  #> Give up after 40 attempts
  if [ $n -ge 40 ]; then
    #> Show the service's recent journal entries
    sudo journalctl -u "$APP-web@$IDLE_COLOR" --since '-3 min' --no-pager | tail -n 40
    #> Fail because the release is unhealthy
    fail "$IDLE_COLOR never became healthy"
  fi
  #> Wait three seconds
  sleep 3
done
#> Warm up the app by requesting the listed paths
xargs -a config/warmup_paths.txt -I% curl -s -o /dev/null "http://127.0.0.1:$IDLE_PORT%"

#> Send traffic to the new release
switch_upstream "$IDLE_PORT"
#> Mark the release as live
WENT_LIVE=yes
#>> Switch the `current` link to the new release atomically
ln -s "$RELEASE_PATH" "$DEPLOY_TO/current.tmp" && mv -T "$DEPLOY_TO/current.tmp" "$DEPLOY_TO/current"
#> Take down the maintenance page
rm -f "$SHARED/public/maintenance.html"
#> Restart the worker service
sudo systemctl restart "$APP-worker.service"
#> Update the app's crontab
bundle exec whenever --update-crontab "$APP" --set "path=$DEPLOY_TO/current"

#> Log that the old color is draining
say "Draining $LIVE_COLOR"
#>> Wait up to 30 seconds for old connections to close
for _ in $(seq 30); do
  #> Count the connections still on the old port
  OPEN=$(ss -Htn state established "( sport = :$LIVE_PORT )" | wc -l)
  #> Stop waiting when none are left
  [ "$OPEN" -eq 0 ] && break
  sleep 1
done
#> Stop and disable the old color
sudo systemctl disable --now "$APP-web@$LIVE_COLOR.service"
#> Start the new color at boot
sudo systemctl enable "$APP-web@$IDLE_COLOR.service"

#> Renew the certificate if due, logging a failure
sudo certbot renew --quiet --cert-name "$APP_HOST" --deploy-hook 'systemctl reload nginx' || say "Certificate renewal failed"
#> Record the release in Sentry if a token is set
if [ -n "$SENTRY_AUTH_TOKEN" ]; then
  #> Create and finalize the Sentry release
  sentry-cli releases new --finalize "$NEW_SHA"
fi

#>> Delete all but the newest releases
ls -1d "$DEPLOY_TO"/releases/* | sort | head -n "-$KEEP_RELEASES" | while read -r old; do
  #> Log which release is being removed
  say "Removing old release $(basename "$old")"
  #> Delete the old release
  rm -rf "$old"
done
#> Delete database dumps older than two weeks
find "$SHARED/backups" -name 'before-*.dump' -mtime +14 -exec rm {} +
#> Append the deploy to the revisions log
echo "$RELEASE_ID $NEW_SHA $REF by ${SUDO_USER:-$USER}" >> "$DEPLOY_TO/revisions.log"
#> Announce that the release is live
say "Release $RELEASE_ID (${NEW_SHA:0:7}) is live on $IDLE_COLOR"
