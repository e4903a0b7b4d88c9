#!/usr/bin/env bash
#> Exit on errors, unset variables and failed pipes
set -euo pipefail
#> Find the repository root from this script's location
#+ Set `REPO_ROOT` to the absolute path of `../..`, taken from the script's directory
REPO_ROOT="$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)"
#> Default the release branch to `main`
#= Default `RELEASE_BRANCH` to `main`
RELEASE_BRANCH="${RELEASE_BRANCH:-main}"
#> Point at the changelog unless overridden
#= Set `CHANGELOG` to `$CHANGELOG_PATH`, or `${REPO_ROOT}/CHANGELOG.md` if that is empty
CHANGELOG="${CHANGELOG_PATH:-${REPO_ROOT}/CHANGELOG.md}"
#> List the platforms to release for
#= Set the platforms to `linux/amd64` and 4 more
PLATFORMS=(linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64)
#> Load the shared logging helpers
#= Load `logging.sh`
source "${REPO_ROOT}/hack/lib/logging.sh"

#> Print an error and exit
die() {
  printf 'release: %s\n' "$*" >&2
  exit 1
}

#> Run a command, or only print it in dry runs
run() {
  #-
  if [[ "${DRY_RUN:-0}" == 1 ]]; then
    #> Show the command that would run
    echo "[dry-run] $*"
  else
    "$@"
  fi
}

#> Print the usage text
#-
usage() {
  cat <<EOF
Usage: ${0##*/} [--dry-run] [--remote NAME] major|minor|patch
EOF
}

#> Parse the command-line options
#+ Parse the options
while [[ $# -gt 0 ]]; do
  #-
  case "$1" in
    --dry-run) DRY_RUN=1 ;;
    --remote)
      #> Take the remote name from the next argument
      #= Take the remote from the second argument
      #+ Set `REMOTE` to the second argument, exiting with an error if that is unset or empty
      REMOTE="${2:?--remote needs a value}"
      shift
      ;;
    -h | --help) usage; exit 0 ;;
    *) BUMP="$1" ;;
  esac
  shift
done

#> Check that the required tools are installed
#= For each tool, exit if the command `${tool}` is not available
for tool in git gh jq go cosign; do
  #> Stop if the tool is missing
  command -v "${tool}" >/dev/null 2>&1 || die "${tool} is required but was not found"
done
#> Require a GitHub token
#= Exit with an error if `$GITHUB_TOKEN` is unset or empty
#+ Exit with an error if `$GITHUB_TOKEN` is unset or empty
: "${GITHUB_TOKEN:?set GITHUB_TOKEN to a token with repo scope}"
#> Get the current branch name
#= Get the name of the current branch, in the repository root
current_branch="$(git -C "${REPO_ROOT}" rev-parse --abbrev-ref HEAD)"
#> Stop unless on the release branch
#= Exit if the current branch is not the release branch
if [[ "${current_branch}" != "${RELEASE_BRANCH}" ]]; then
  die "releases are cut from ${RELEASE_BRANCH}, not ${current_branch}"
fi
#> Refuse to release with uncommitted changes
#-
#= Check if the output of `git status --porcelain --untracked-files=no` is not empty
if [[ -n "$(git status --porcelain --untracked-files=no)" ]]; then
  #> Show the changed files on stderr
  #= Print the list of changed and untracked files
  git status --short >&2
  die "working tree is dirty"
fi
#> Fetch the release branch and tags
#= Fetch the release branch from `${REMOTE:-origin}`, including all tags
git fetch --quiet --tags "${REMOTE:-origin}" "${RELEASE_BRANCH}"
#> Count the commits missing from the local branch
#= Get `behind` from `git rev-list`
behind="$(git rev-list --count "HEAD..${REMOTE:-origin}/${RELEASE_BRANCH}")"
#> Stop if the branch is behind the remote
#= Exit with an error if `behind` does not equal 0
((behind == 0)) || die "local branch is ${behind} commits behind; pull first"
#>> Find the newest tag that is not a prerelease
#= Pick the last tag from the tags matching `'v[0-9]*'`
last_tag="$(git tag --list 'v[0-9]*' --sort=-v:refname | grep -v -- - | head -n1)"
#>> Split the tag into major, minor and patch
#= Read `major`, `minor` and `patch`, splitting at `.` from `${last_tag#v}`
IFS=. read -r major minor patch <<<"${last_tag#v}"
#> Work out the next version from the bump type
#= Set `next`, depending on `${BUMP:-patch}`
case "${BUMP:-patch}" in
  major) next="$((major + 1)).0.0" ;;
  minor) next="${major}.$((minor + 1)).0" ;;
  patch) next="${major}.${minor}.$((patch + 1))" ;;
  *) die "unknown bump: ${BUMP}" ;;
esac
#> Stop if the new tag already exists
#= Exit with `tag v${next} already exists` if `git rev-parse` succeeds
git rev-parse -q --verify "refs/tags/v${next}" >/dev/null && die "tag v${next} already exists"
#> Get the result of the latest CI run
ci_state="$(gh run list --branch "${RELEASE_BRANCH}" --limit 1 --json conclusion --jq '.[0].conclusion')"
#> Require green CI unless forced
#= Exit if `$ci_state` is not `success` and `$FORCE` is empty
#-
if [[ "${ci_state}" != success && -z "${FORCE:-}" ]]; then
  #> Report the CI state and how to override
  #= Print `CI on ${RELEASE_BRANCH} is '${ci_state}'. Set…`
  echo "CI on ${RELEASE_BRANCH} is '${ci_state}'. Set FORCE=1 to release anyway." >&2
  exit 1
fi
#> Ask for confirmation before releasing
#= Ask for confirmation and read a line into `answer`
read -r -p "Release v${next} (previous: ${last_tag})? [y/N] " answer
#> Exit unless the answer is yes
#= Exit successfully, depending on the answer
#-
[[ "${answer}" =~ ^[Yy](es)?$ ]] || exit 0
#> Create a temporary work directory
#= Create a temporary directory
work="$(mktemp -d "${TMPDIR:-/tmp}/release.XXXXXX")"
#> Delete the work directory on exit
#= When the shell exits, delete `${work}`
trap 'rm -rf "${work}"' EXIT

#> Print a changelog section for one commit type
section() {
  #> Take the commit prefix and section title
  local prefix="$1" title="$2"
  local lines
  #> Collect matching commit subjects since the last tag
  #= Get the lines from `git log`
  #-
  lines="$(git log --no-merges --pretty='%s (%h)' "${last_tag}..HEAD" | grep -E "^${prefix}(\(.+\))?:" || true)"
  #> Skip empty sections
  #= Return successfully if `$lines` is empty
  [[ -n "${lines}" ]] || return 0
  #> Print the section heading
  #= Print `${title}` in the format `\n### %s\n\n`
  printf '\n### %s\n\n' "${title}"
  #>> Turn each commit prefix into a bullet
  #= Print the lines, replacing a match of `^[a-z]+(\([^)]*\))?: *` with `"- "`
  sed -E 's/^[a-z]+(\([^)]*\))?: */- /' <<<"${lines}"
}

#> Start the notes with the version and date
#= Write `notes.md`
printf '## v%s - %s\n' "${next}" "$(date -u +%Y-%m-%d)" >"${work}/notes.md"
#> Add the features to the notes
#= Call `section`, which may print a message made from `feat "Features"`, appending to `notes.md`
section feat "Features" >>"${work}/notes.md"
#> Add the bug fixes to the notes
#= Call `section`, which may print `Bug fixes`, appending to `notes.md`
section fix "Bug fixes" >>"${work}/notes.md"
#> Append the contributors, leaving out bots
#= Append to `notes.md` with text from `git shortlog`
#-
git shortlog -sn "${last_tag}..HEAD" | cut -f2 | grep -v '\[bot\]' | sed 's/^/* /' >>"${work}/notes.md"
#>> Insert the notes after the changelog's marker line
#= Edit the changelog
#+ Insert the contents of `${work}/notes.md` after each line that matches `<!-- next release -->` in `${CHANGELOG}`, editing in place
sed -i "/<!-- next release -->/r ${work}/notes.md" "${CHANGELOG}"
#> Write the new version to `VERSION`
#= Write `${next}` to `${REPO_ROOT}/VERSION`
echo "${next}" >"${REPO_ROOT}/VERSION"
#> Update `appVersion` in the Helm chart
#= Edit `Chart.yaml`
#+ Replace each line that starts with `"appVersion: "` with `appVersion: "${next}"` in `Chart.yaml`
sed -i -E "s/^appVersion: .*/appVersion: \"${next}\"/" "${REPO_ROOT}/deploy/chart/Chart.yaml"
#> Replace the old tag throughout the docs
#-
git grep -lF "${last_tag}" -- docs README.md | xargs -r sed -i "s/${last_tag}/v${next}/g"
#> Set the version in the UI's `package.json`
#= Write `${work}/package.json` and move `${work}/package.json` to `ui/package.json`
#-
jq --arg v "${next}" '.version = $v' ui/package.json >"${work}/package.json" && mv "${work}/package.json" ui/package.json
#> Commit the version bump
run git commit --all --signoff --message "chore(release): v${next}"
#> Create a signed tag with the release notes
run git tag --sign --cleanup=verbatim --file "${work}/notes.md" "v${next}"
#> Push the branch and tag atomically
run git push --atomic "${REMOTE:-origin}" "${RELEASE_BRANCH}" "v${next}"

#> Set the output directory for this version
#= Set `DIST` to `${REPO_ROOT}/dist/v${next}`
DIST="${REPO_ROOT}/dist/v${next}"
#> Wipe and recreate the output directory
#= Delete `${DIST}` and create directory `${DIST}`
rm -rf "${DIST}" && mkdir -p "${DIST}"
#>> Pin build timestamps to the last commit
#= Get `SOURCE_DATE_EPOCH` from `git log`
export SOURCE_DATE_EPOCH="$(git log -1 --pretty=%ct)"
#> Get the short commit hash
#= Get the short hash of the current commit
commit="$(git rev-parse --short=12 HEAD)"
#> Strip symbols and embed the version and commit
#= Form `ldflags` from `$next` and `$commit`
ldflags="-s -w -X main.version=${next} -X main.commit=${commit}"
#> Disable cgo and use read-only modules
export CGO_ENABLED=0 GOFLAGS="-mod=readonly -trimpath"

#> Build and archive the binary for one platform
build_platform() {
  #>> Split the platform into OS and architecture
  #= Set `os`, `arch` and `ext`
  #-
  local os="${1%/*}" arch="${1#*/}" ext=""
  #> Name the staging directory for this platform
  local stage="${work}/train_${next}_${os}_${arch}"
  #> Use the `.exe` suffix on Windows
  #= Set `ext` to `.exe` if `$os` is `windows`
  [[ "${os}" == windows ]] && ext=".exe"
  #> Cross-compile the `train` binary
  #= Build the Go package `./cmd/train` into `train${ext}`
  GOOS="${os}" GOARCH="${arch}" go build -ldflags "${ldflags}" -o "${stage}/train${ext}" ./cmd/train
  #> Copy the licence and readme into the stage
  #= Copy `${REPO_ROOT}/LICENSE` and `README.md` into `${stage}/`
  cp "${REPO_ROOT}/LICENSE" "${REPO_ROOT}/README.md" "${stage}/"
  #> Pack a zip for Windows, otherwise a tarball
  #= Check if `$os` is `windows`
  if [[ "${os}" == windows ]]; then
    #> Zip the staged files
    #= Change to `${stage}` and add the current directory to the zip archive `${DIST}/${stage##*/}.zip`
    (cd "${stage}" && zip -qrX "${DIST}/${stage##*/}.zip" .)
  else
    #>> Create a reproducible tarball of the stage
    #= Create the tar archive `${DIST}/${stage##*/}.tar.gz` from the contents of `${stage}`
    tar --sort=name --mtime="@${SOURCE_DATE_EPOCH}" --owner=0 --group=0 -czf "${DIST}/${stage##*/}.tar.gz" -C "${stage}" .
  fi
}

#> Build all platforms in parallel
for platform in "${PLATFORMS[@]}"; do
  #> Start the build in the background with a log
  #= In the background, call `build_platform` to build the platform, writing the output and errors to `${work}/${platform//\//-}.log`
  build_platform "${platform}" >"${work}/${platform//\//-}.log" 2>&1 &
  #> Remember the background job's PID
  #= Add `$!` to `pids`
  pids+=("$!")
done
#> Wait for the builds and stop on failure
#= For each PID, wait for process `${pid}` to finish
for pid in "${pids[@]}"; do
  wait "${pid}" || die "a build failed; see ${work}"
done
#> Write SHA-256 checksums for the archives
#= Change to `${DIST}` and write the SHA-256 checksums of `*.tar.gz` and `*.zip` to `checksums.txt`
(cd "${DIST}" && sha256sum -- *.tar.gz *.zip >checksums.txt)
#> Sign the checksums if a key is set
#= Run `cosign sign-blob` with `checksums.txt` if `$COSIGN_KEY` is set
#-
if [[ -n "${COSIGN_KEY:-}" ]]; then
  #> Sign the checksum file with cosign
  #= Run `cosign sign-blob` with `checksums.txt`
  cosign sign-blob --yes --key env://COSIGN_KEY --output-signature "${DIST}/checksums.txt.sig" "${DIST}/checksums.txt"
else
  #> Warn that the release will be unsigned
  #= Print `warning: COSIGN_KEY is not set, the release will be unsigned`
  echo "warning: COSIGN_KEY is not set, the release will be unsigned" >&2
fi
#> Generate an SPDX bill of materials
#= Run `syft`
syft "dir:${REPO_ROOT}" --output "spdx-json=${DIST}/sbom.spdx.json" --quiet
#> Collect the release assets into an array
mapfile -t assets < <(find "${DIST}" -maxdepth 1 -type f | sort)
#> Stop if there is nothing to upload
#= Exit with an error if the array `assets` is empty
[[ ${#assets[@]} -gt 0 ]] || die "no assets were produced in ${DIST}"
#> Set the options for a draft release
#= Set `gh_args` to `--draft` and 5 more
gh_args=(--draft --verify-tag --title "v${next}" --notes-file "${work}/notes.md")
#> Mark alpha, beta and RC versions as prereleases
#= Add `--prerelease` to `gh_args` if `$next` matches `-(alpha|beta|rc)`
if [[ "${next}" =~ -(alpha|beta|rc) ]]; then
  gh_args+=(--prerelease)
fi
#> Delete any existing release for this tag
#= Run `gh release view`; on success, call `run` (if `${DRY_RUN:-0}` is `1`, print a message; otherwise, delete the GitHub release `v${next}`)
gh release view "v${next}" &>/dev/null && run gh release delete "v${next}" --yes
#> Create the GitHub release
run gh release create "v${next}" "${gh_args[@]}"

#> Retry a command five times with growing delays
retry() {
  local n
  #-
  for n in 1 2 3 4 5; do
    #> Return as soon as the command succeeds
    "$@" && return 0
    #>> Back off exponentially
    sleep $((2 ** n))
  done
  return 1
}

#> Upload each asset to the release
#= Call `retry gh release upload` for each `asset`
for asset in "${assets[@]}"; do
  #> Upload the asset with retries, overwriting any copy
  retry gh release upload "v${next}" "${asset}" --clobber
done
#> Count the assets attached to the release
#= Extract `uploaded` from `gh release view`
uploaded="$(gh release view "v${next}" --json assets | jq '.assets | length')"
#> Fail if some assets were not uploaded
#= Exit with an error unless `uploaded` equals `${#assets[@]}`
if ((uploaded != ${#assets[@]})); then
  die "expected ${#assets[@]} assets but the release has ${uploaded}"
fi
#> Publish the draft as the latest release
run gh release edit "v${next}" --draft=false --latest
#> Mirror the release files to S3
#= Sync new and changed files from `${DIST}/` to `s3://${DOWNLOAD_BUCKET}/train/v${next}/`
aws s3 sync "${DIST}/" "s3://${DOWNLOAD_BUCKET}/train/v${next}/" --acl public-read --no-progress
#> Point `stable.txt` in S3 at the new version
printf 'v%s' "${next}" | aws s3 cp - "s3://${DOWNLOAD_BUCKET}/train/stable.txt" --content-type text/plain
#> Invalidate the CDN's copy of `stable.txt`
#= Invalidate `/train/stable.txt` in the cache of CloudFront distribution `${CDN_ID}`
aws cloudfront create-invalidation --distribution-id "${CDN_ID}" --paths '/train/stable.txt' >/dev/null

#> Shallow-clone the Homebrew tap
#= Clone `https://git.example.com/train/homebrew-tap.git`
git clone --depth 1 "https://git.example.com/train/homebrew-tap.git" "${work}/tap"
#> Look up the macOS ARM archive's checksum
#= Extract `mac_sha` from `checksums.txt`
#+ Set `mac_sha` to field 1 of the lines of `${DIST}/checksums.txt` matching `darwin_arm64`
mac_sha="$(awk '/darwin_arm64/ {print $1}' "${DIST}/checksums.txt")"
#> Write the Homebrew formula
#= Write `train.rb`
cat >"${work}/tap/Formula/train.rb" <<EOF
class Train < Formula
  url "https://dl.example.com/train/v${next}/train_${next}_darwin_arm64.tar.gz"
  sha256 "${mac_sha}"
end
EOF
#> Enter the tap checkout
#= Change to `${work}/tap`
pushd "${work}/tap" >/dev/null
#> Set the bot's commit email
git config user.email "release-bot@example.com"
#> Commit and push the formula if it changed
if ! git diff --quiet -- Formula/train.rb; then
  #> Commit the updated formula
  #= Commit all changes to tracked files with the message `train ${next}`
  git commit -am "train ${next}"
  #> Push to the tap's `main` branch
  run git push origin HEAD:main
fi
#> Return to the previous directory
popd >/dev/null
#> Find the milestone number for this version
#= Get `milestone` from `gh api`
milestone="$(gh api "repos/${GH_REPO}/milestones" --jq ".[] | select(.title == \"v${next}\") | .number")"
#> Close the milestone if there is one
#= Run `gh api` if `$milestone` is set
[[ -z "${milestone}" ]] || gh api -X PATCH "repos/${GH_REPO}/milestones/${milestone}" -f state=closed --silent
#>> Extract the PR numbers mentioned since the last tag
#= Get `prs` from `git log`
#-
prs="$(git log --pretty=%s "${last_tag}..v${next}" | grep -oE '#[0-9]+' | tr -d '#' | sort -un)"
#> Comment on each released pull request
#= Comment on a pull request for each `pr`
for pr in ${prs}; do
  gh pr comment "${pr}" --body "Released in v${next}." || true
done
#>> Create a maintenance branch for `.0` releases
#= Create branch `${series}` at `v${next}` and more, depending on `$next`
if [[ "${next##*.}" == 0 ]]; then
  #> Name the branch after the minor series
  #= Set `series` to `release-${next%.*}`
  #-
  series="release-${next%.*}"
  #> Create the branch at the tag and push it
  git branch "${series}" "v${next}" && run git push origin "${series}"
fi
#> Build the chat announcement as JSON
#-
payload="$(jq -n --arg text "train v${next} is out" '{text: $text}')"
#> Post the announcement to the Slack webhook
#= Send the payload to `${SLACK_WEBHOOK_URL}` in a `POST` request
curl -fsS -X POST -H 'Content-Type: application/json' -d "${payload}" "${SLACK_WEBHOOK_URL}" || true
#>> Delete all but the ten newest nightly releases
gh release list --limit 200 --json tagName --jq '.[].tagName' | grep '^nightly-' | sort -r | tail -n +11 | xargs -r -n1 gh release delete --yes --cleanup-tag
#> Delete local builds older than two weeks
find "${REPO_ROOT}/dist" -mindepth 1 -maxdepth 1 -type d -mtime +14 -exec rm -rf {} +
#> Report the release and time taken
#= Print `Released v${next} in $((SECONDS / 60))m…`
echo "Released v${next} in $((SECONDS / 60))m $((SECONDS % 60))s"
