#!/usr/bin/env bash
#> Exit on errors, unset variables and pipe failures
set -euo pipefail
#> Require the repository name
#+ Set `REPO` to `$GITHUB_REPOSITORY`, exiting with an error if that is unset or empty
#= Set `REPO` to `$GITHUB_REPOSITORY`, exiting with an error if that is empty
REPO="${GITHUB_REPOSITORY:?must be run from a workflow}"
#> Take the owner from the repository name
#= Set `OWNER` to `$REPO` up to its first `/`
#+ Set `OWNER` to `$REPO` up to its first `/`
OWNER="${REPO%%/*}"
#> Build the repository's API address
#= Form `API` from `$GITHUB_API_URL` and `$REPO`
API="${GITHUB_API_URL:-https://api.github.com}/repos/${REPO}"
#> Set the path of the vendor manifest
#= Set `MANIFEST` to `third_party/manifest.tsv`
MANIFEST="third_party/manifest.tsv"
#> Default the base branch to `main`
#= Set `BASE` to `$INPUT_BASE_BRANCH`, or `main` if that is empty
BASE="${INPUT_BASE_BRANCH:-main}"
#> Default the limit on open pull requests to 5
#= Set `MAX_OPEN` to `$INPUT_MAX_OPEN_PRS`, or `5` if that is empty
MAX_OPEN="${INPUT_MAX_OPEN_PRS:-5}"
#> Set the scratch directory for this workflow run
#= Set `SCRATCH` to `${RUNNER_TEMP}/vendor-sync-${GITHUB_RUN_ID}`
SCRATCH="${RUNNER_TEMP}/vendor-sync-${GITHUB_RUN_ID}"
#> Get today's date in UTC
#= Set `TODAY` to today's date as YYYY-MM-DD, in UTC
TODAY="$(date --utc +%F)"
#> Prepare the common `curl` options with the API token
#= Set the curl options
CURL_OPTS=(--silent --show-error --fail --header "Authorization: Bearer ${BOT_TOKEN}")
#> Stop Git from prompting for credentials
#= Export `GIT_TERMINAL_PROMPT` as `0`
export GIT_TERMINAL_PROMPT=0
#> Pass the bot token to the GitHub CLI
#= Export `GH_TOKEN` as `$BOT_TOKEN`
export GH_TOKEN="${BOT_TOKEN}"
#> Start the update count at zero
declare -i UPDATED=0
#> Hide the bot token in the workflow log
echo "::add-mask::${BOT_TOKEN}"

#> Print a workflow warning
gha_warn() {
    echo "::warning title=vendor-sync::$*"
}

#> Write a possibly multi-line step output
#-
gha_output() {
    #> Generate a unique delimiter
    local delim="EOF_$(uuidgen)"
    #>> Append the name and delimited value to the step outputs
    printf '%s<<%s\n%s\n%s\n' "$1" "${delim}" "$2" "${delim}" >> "${GITHUB_OUTPUT}"
}

#>> Sleep until the API limit resets if few requests remain
respect_rate_limit() {
    local remaining reset
    #> Read the remaining requests and the reset time
    read -r remaining reset < <(gh api rate_limit --jq '.rate | "\(.remaining) \(.reset)"')
    #> Wait for the reset if fewer than 50 requests remain
    if [[ "${remaining}" -lt 50 ]]; then
        #> Warn that the API limit is nearly used up
        #= Print `Only ${remaining} API requests left…`
        gha_warn "Only ${remaining} API requests left, pausing until $(date -d "@${reset}" +%T)"
        #> Sleep until just after the reset time
        sleep "$(( reset - $(date +%s) + 5 ))"
    fi
}

#> Set up the bot's Git identity, signing and remote
#-
configure_git() {
    #> Set the Git user name to the bot's
    #= Set `user.name` to `vendor-sync[bot]` in the user's global Git configuration
    git config --global user.name "vendor-sync[bot]"
    #> Set the Git email to the bot's
    #= Set the Git setting `user.email`
    git config --global user.email "vendor-sync@users.example.com"
    #> Create a private `.ssh` directory
    #= Set the permissions on `~/.ssh` to mode 700 and more
    mkdir -p ~/.ssh && chmod 700 ~/.ssh
    #> Save the signing key, readable only by its owner
    #= Write `~/.ssh/bot_signing`
    install -m 600 /dev/stdin ~/.ssh/bot_signing <<< "${BOT_SIGNING_KEY}"
    #> Add the Git server's host keys to `known_hosts`
    ssh-keyscan -t ed25519,rsa git.example.com >> ~/.ssh/known_hosts 2> /dev/null
    #> Sign commits with the bot's SSH key
    #= Set `user.signingkey` to `~/.ssh/bot_signing` in the Git config and more
    git config gpg.format ssh && git config user.signingkey ~/.ssh/bot_signing
    #> Make `origin` authenticate with the bot token
    #= Change the URL of the Git remote `origin`
    git remote set-url origin "https://x-access-token:${BOT_TOKEN}@github.com/${REPO}.git"
    #> Make Git remember conflict resolutions
    git config rerere.enabled true
}

#> Print a remote's newest stable tag
#-
latest_tag() {
    #>> List the remote's release tags and keep the highest
    #= Extract text from the tags of `$1`
    #-
    git ls-remote --tags --refs "$1" | awk -F/ '{print $NF}' | grep -E '^v?[0-9]+(\.[0-9]+)+$' | sort -V | tail -n 1
}

#> Replace a vendored library with a tagged upstream version
#= Define `import_library` to import the library and delete `third_party/$name` and more
import_library() {
    #> Take the library's name, URL and tag
    #= Set `name`, `url` and `tag`
    local name="$1" url="$2" tag="$3"
    #> Set the library's vendored directory
    #= Set `dest` to `third_party/${name}`
    local dest="third_party/${name}"
    #> Clone the upstream tag into the scratch directory
    #= Clone `${url}`
    git -c advice.detachedHead=false clone --quiet --branch "${tag}" "${url}" "${SCRATCH}/${name}"
    #> Find the upstream licence file
    #= Get `licence` from `find`
    licence="$(find "${SCRATCH}/${name}" -maxdepth 1 \( -iname 'licen[cs]e*' -o -iname 'copying*' \) -print -quit)"
    #> Refuse the update if the licence has changed
    #= Return failure if `diff` fails
    #-
    if ! diff -qwB "${licence}" "${dest}/LICENSE" > /dev/null; then
        #> Warn that the licence change needs review
        #= Print `The licence of ${name} changed in ${tag}; it needs…`
        gha_warn "The licence of ${name} changed in ${tag}; it needs a manual review"
        return 1
    fi
    #> Delete the old vendored copy
    #= Delete `${dest}` and stage the removal
    git rm -rq --ignore-unmatch "${dest}"
    #> Copy the new sources without Git data, tests or docs
    #= Copy the contents of `${SCRATCH}/${name}/` to `${dest}/`, excluding `.git*` and 2 more
    rsync -a --exclude='.git*' --exclude=tests/ --exclude=docs/ "${SCRATCH}/${name}/" "${dest}/"
    #> Copy the licence into the vendored directory
    cp "${licence}" "${dest}/LICENSE"
    #> Remove the executable bit from C sources and headers
    find "${dest}" -type f -name '*.[ch]' -exec chmod a-x {} +
    #>> Rewrite the library's includes to the vendored path
    #= Replace a match of a pattern with `#include "third_party/\1"` (`\1` being what that group matched) in the items from `grep`
    grep -rlZ "#include <${name}/" "${dest}" | xargs -0r sed -i -E "s|#include <(${name}/[^>]+)>|#include \"third_party/\1\"|"
    #> Apply the local patches if there is a series
    #-
    if [[ -f "third_party/patches/${name}/series" ]]; then
        #> Apply all the patches with Quilt, returning on failure
        #= Change to `${dest}` and run `quilt` with `push -a`
        (cd "${dest}" && QUILT_PATCHES="../patches/${name}" quilt push -a) || return 1
        #> Delete Quilt's state directory
        #= Delete `${dest}/.pc`
        rm -rf "${dest}/.pc"
    fi
    #>> Update the library's tag in the manifest
    #-
    awk -F'\t' -v OFS='\t' -v n="${name}" -v t="${tag}" '$1 == n { $3 = t } 1' "${MANIFEST}" | sponge "${MANIFEST}"
}

#> Commit an update and open its pull request
#-
open_pull_request() {
    local name="$1" old="$2" new="$3" branch="$4"
    #> Stage everything in `third_party`
    git add -A third_party
    #> Make a signed commit for the update
    git commit --quiet --gpg-sign --signoff --message "deps: update ${name} from ${old} to ${new}"
    #> Force-push the update branch
    git push --force origin "HEAD:refs/heads/${branch}"
    #> Write the pull request body with the upstream commits
    #= Write `body.md`
    {
        #> Print the opening sentence
        #= Print `Updates the vendored copy of **${name}** to ${new}…`
        echo "Updates the vendored copy of **${name}** to ${new} (checked on ${TODAY})."
        echo
        #> List up to 50 upstream commits between the versions
        #-
        git -C "${SCRATCH}/${name}" log -n 50 --no-merges --format='* %s' "${old}..${new}"
    } > "${SCRATCH}/body.md"
    #>> Wrap mentions in backticks in the body
    #-
    #= Replace matches of `(^| )(@[A-Za-z0-9-]+)` with `` \1`\2` `` (`\1` and `\2` being what those groups matched) in `body.md`
    sed -i -E 's/(^| )(@[A-Za-z0-9-]+)/\1`\2`/g' "${SCRATCH}/body.md"
    #> Open the pull request and keep its URL
    pr_url="$(gh pr create --base "${BASE}" --head "${branch}" --title "Update ${name} to ${new}" --body-file "${SCRATCH}/body.md")"
    #> Label the pull request and request a review
    gh pr edit "${pr_url}" --add-label dependencies --add-reviewer "${OWNER}/build-maintainers"
    #>> Enable auto-merge when only the last version part changed
    if [[ "${old%.*}" == "${new%.*}" ]]; then
        #> Squash-merge automatically and delete the branch
        gh pr merge "${pr_url}" --auto --squash --delete-branch
    fi
}

#> Cherry-pick labelled pull requests onto the stable branch
#= Define `backport`, which may push to `origin` and more; may send a `DELETE` request to `${API}/issues/${number}/labels/backport`; may delete data
backport() {
    #> Find the highest-numbered stable branch
    stable="$(git branch -r --list 'origin/stable-*' --sort=-version:refname | head -1 | xargs)"
    #> Return if there is no stable branch
    #= Return if `$stable` is empty
    [[ -n "${stable}" ]] || return 0
    #> Backport each merged pull request labelled `backport`
    #= For each number, get `merge_sha` and more; may delete data
    for number in $(gh pr list --state merged --label backport --json number --jq '.[].number'); do
        #> Look up the pull request's merge commit
        #= Extract the merge SHA from `curl`
        merge_sha="$(curl "${CURL_OPTS[@]}" "${API}/pulls/${number}" | jq -r .merge_commit_sha)"
        #> Start a backport branch from the stable branch
        git switch --force-create "backport/${number}" "${stable}"
        #> Open a backport, or comment if the pick conflicts
        #-
        if git cherry-pick -x --mainline 1 "${merge_sha}"; then
            #> Push the backport branch
            #= Push `backport/${number}` to `origin`
            git push -u origin "backport/${number}"
            #> Open a pull request against the stable branch
            #= Open a pull request, into `${stable#origin/}`
            gh pr create --fill --base "${stable#origin/}"
        else
            #> Abandon the cherry-pick
            git cherry-pick --abort
            #> Ask for a manual backport on the pull request
            gh pr comment "${number}" --body "This does not apply cleanly to ${stable#origin/}; please backport it by hand."
        fi
        #> Remove the `backport` label
        #= Send a `DELETE` request to `${API}/issues/${number}/labels/backport`
        curl "${CURL_OPTS[@]}" -X DELETE "${API}/issues/${number}/labels/backport" > /dev/null
    done
}

#> Close old update pull requests and delete old caches
#-
housekeeping() {
    #> Work out the date 30 days ago
    #= Get the date given by `30 days ago` as YYYY-MM-DD
    cutoff="$(date -d '30 days ago' +%Y-%m-%d)"
    #> Close stale dependency pull requests and delete their branches
    gh pr list --label dependencies --search "updated:<${cutoff}" --json number -q '.[].number' | xargs -rn1 gh pr close --delete-branch
    #> Delete the workflow caches of `vendor-` keys
    gh cache list --key vendor- --json id -q '.[].id' | xargs -rn1 gh cache delete
    #> Delete the bot's signing key
    rm -f ~/.ssh/bot_signing
}

#> Exit quietly on forks
#= Exit if the output of `jq -r '.repository.fork' "${GITHUB_EVENT_PATH}"` is `true`
#-
if [[ "$(jq -r '.repository.fork' "${GITHUB_EVENT_PATH}")" == "true" ]]; then
    #> Say that forks are not synced
    #= Print `This is a fork of the main repository…`
    echo "This is a fork of the main repository, so there is nothing to sync."
    exit 0
fi
#> Exit if the manifest is missing or empty
#= Exit with an error if the manifest is missing or empty
[[ -s "${MANIFEST}" ]] || { echo "::error file=${MANIFEST}::The manifest is missing or empty"; exit 1; }
#> Install `moreutils` and `quilt`
#= Install packages `moreutils` and `quilt`
sudo apt-get -qq install --yes moreutils quilt > /dev/null
#> Create the scratch directory
mkdir -p "${SCRATCH}"
#> Configure Git
#= Call `configure_git` to set the Git setting `user.name`, `user.email` and more
configure_git
#> Count the open dependency pull requests
#= Extract `open_now` from `gh pr list`
open_now="$(gh pr list --label dependencies --state open --json number | jq length)"

#> Open an update for each outdated library in the manifest
while IFS=$'\t' read -r -u 3 name url pinned; do
    #> Skip blank lines and comments
    #= Skip this round, depending on `$name`
    [[ -z "${name}" || "${name}" == \#* ]] && continue
    #> Stop once the pull request limit is reached
    #= Leave the loop if `open_now + UPDATED` is at least `MAX_OPEN`
    (( open_now + UPDATED < MAX_OPEN )) || break
    #> Wait for the rate limit if needed
    #= Call `respect_rate_limit`, which may call the GitHub API at `rate_limit`
    respect_rate_limit
    #> Get the latest tag, skipping the library if there is none
    #= Get `newest` from `latest_tag`, or else skip this round
    newest="$(latest_tag "${url}")" || { gha_warn "No release tags found at ${url}"; continue; }
    #> Skip libraries that are up to date
    #-
    if [[ "${newest}" == "${pinned}" ]]; then
        #> Say that the library is up to date
        printf '%-24s %s is current\n' "${name}" "${pinned}"
        continue
    fi
    #> Name the branch after the library and new version
    #= Set `topic` to `vendor-sync/${name}-${newest#v}`
    topic="vendor-sync/${name}-${newest#v}"
    #> Skip the update if its branch already exists
    git ls-remote --exit-code --heads origin "${topic}" > /dev/null && continue
    #> Start a log group for this update
    echo "::group::${name} ${pinned} -> ${newest}"
    #> Create or reset the topic branch at the base
    git checkout -q -B "${topic}" "origin/${BASE}"
    #> Propose the update if it builds, otherwise discard it
    if import_library "${name}" "${url}" "${newest}" && bazel build --keep_going "//third_party/${name}/..."; then
        #> Open the pull request for the update
        open_pull_request "${name}" "${pinned}" "${newest}" "${topic}"
        #> Count one more update
        UPDATED+=1
    else
        #> Discard all changes and untracked files
        git reset --hard --quiet && git clean -fdq
    fi
    #> End the log group
    echo "::endgroup::"
done 3< <(git show "origin/${BASE}:${MANIFEST}")

#> Run the backports unless they are turned off
#= May call `backport`, which may push to `origin` and more; may send a `DELETE` request to `${API}/issues/${number}/labels/backport`; may delete data
[[ "${INPUT_BACKPORT:-true}" == "false" ]] || backport
#> Do the housekeeping
housekeeping
#> Shut down the Bazel server
#= Run `bazel shutdown`
bazel shutdown
#> Publish the number of updates as a step output
#= Call `gha_output updated`
gha_output updated "${UPDATED}"
#> Add the update count to the job summary
echo "### Opened ${UPDATED} update(s) on ${TODAY}" >> "${GITHUB_STEP_SUMMARY}"
