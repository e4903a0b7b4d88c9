#!/usr/bin/env bash
#> Exit on errors, unset variables and failed pipes
set -euo pipefail
#> Find the repository root from this script's location
REPO_ROOT="$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)"
#> Default the release branch to `main`
RELEASE_BRANCH="${RELEASE_BRANCH:-main}"
#> Point at the changelog unless overridden
CHANGELOG="${CHANGELOG_PATH:-${REPO_ROOT}/CHANGELOG.md}"
#> List the platforms to release for
PLATFORMS=(linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64)
#> Load the shared logging helpers
source "${REPO_ROOT}/hack/lib/logging.sh"

#> Print an error and exit
die() {
  printf 'release: %s\n' "$*" >&2
  exit 1
}

#> Run a command, or only print it in dry runs
run() {
  if [[ "${DRY_RUN:-0}" == 1 ]]; then
    #> Show the command that would run
    echo "[dry-run] $*"
  else
    "$@"
  fi
}

#> Print the usage text
usage() {
  cat <<EOF
Usage: ${0##*/} [--dry-run] [--remote NAME] major|minor|patch
EOF
}

#> Parse the command-line options
while [[ $# -gt 0 ]]; do
  case "$1" in
    --dry-run) DRY_RUN=1 ;;
    --remote)
      #> Take the remote name from the next argument
      REMOTE="${2:?--remote needs a value}"
      shift
      ;;
    -h | --help) usage; exit 0 ;;
    *) BUMP="$1" ;;
  esac
  shift
done

#> Check that the required tools are installed
for tool in git gh jq go cosign; do
  #> Stop if the tool is missing
  command -v "${tool}" >/dev/null 2>&1 || die "${tool} is required but was not found"
done
#> Require a GitHub token
: "${GITHUB_TOKEN:?set GITHUB_TOKEN to a token with repo scope}"
#> Get the current branch name
current_branch="$(git -C "${REPO_ROOT}" rev-parse --abbrev-ref HEAD)"
#> Stop unless on the release branch
if [[ "${current_branch}" != "${RELEASE_BRANCH}" ]]; then
  die "releases are cut from ${RELEASE_BRANCH}, not ${current_branch}"
fi
#> Refuse to release with uncommitted changes
if [[ -n "$(git status --porcelain --untracked-files=no)" ]]; then
  #> Show the changed files on stderr
  git status --short >&2
  die "working tree is dirty"
fi
#> Fetch the release branch and tags
git fetch --quiet --tags "${REMOTE:-origin}" "${RELEASE_BRANCH}"
#> Count the commits missing from the local branch
behind="$(git rev-list --count "HEAD..${REMOTE:-origin}/${RELEASE_BRANCH}")"
#> Stop if the branch is behind the remote
((behind == 0)) || die "local branch is ${behind} commits behind; pull first"
#>> Find the newest tag that is not a prerelease
last_tag="$(git tag --list 'v[0-9]*' --sort=-v:refname | grep -v -- - | head -n1)"
#>> Split the tag into major, minor and patch
IFS=. read -r major minor patch <<<"${last_tag#v}"
#> Work out the next version from the bump type
case "${BUMP:-patch}" in
  major) next="$((major + 1)).0.0" ;;
  minor) next="${major}.$((minor + 1)).0" ;;
  patch) next="${major}.${minor}.$((patch + 1))" ;;
  *) die "unknown bump: ${BUMP}" ;;
esac
#> Stop if the new tag already exists
git rev-parse -q --verify "refs/tags/v${next}" >/dev/null && die "tag v${next} already exists"
#> Get the result of the latest CI run
ci_state="$(gh run list --branch "${RELEASE_BRANCH}" --limit 1 --json conclusion --jq '.[0].conclusion')"
#> Require green CI unless forced
if [[ "${ci_state}" != success && -z "${FORCE:-}" ]]; then
  #> Report the CI state and how to override
  echo "CI on ${RELEASE_BRANCH} is '${ci_state}'. Set FORCE=1 to release anyway." >&2
  exit 1
fi
#> Ask for confirmation before releasing
read -r -p "Release v${next} (previous: ${last_tag})? [y/N] " answer
#> Exit unless the answer is yes
[[ "${answer}" =~ ^[Yy](es)?$ ]] || exit 0
#> Create a temporary work directory
work="$(mktemp -d "${TMPDIR:-/tmp}/release.XXXXXX")"
#> Delete the work directory on exit
trap 'rm -rf "${work}"' EXIT

#> Print a changelog section for one commit type
section() {
  #> Take the commit prefix and section title
  local prefix="$1" title="$2"
  local lines
  #> Collect matching commit subjects since the last tag
  lines="$(git log --no-merges --pretty='%s (%h)' "${last_tag}..HEAD" | grep -E "^${prefix}(\(.+\))?:" || true)"
  #> Skip empty sections
  [[ -n "${lines}" ]] || return 0
  #> Print the section heading
  printf '\n### %s\n\n' "${title}"
  #>> Turn each commit prefix into a bullet
  sed -E 's/^[a-z]+(\([^)]*\))?: */- /' <<<"${lines}"
}

#> Start the notes with the version and date
printf '## v%s - %s\n' "${next}" "$(date -u +%Y-%m-%d)" >"${work}/notes.md"
#> Add the features to the notes
section feat "Features" >>"${work}/notes.md"
#> Add the bug fixes to the notes
section fix "Bug fixes" >>"${work}/notes.md"
#> Append the contributors, leaving out bots
git shortlog -sn "${last_tag}..HEAD" | cut -f2 | grep -v '\[bot\]' | sed 's/^/* /' >>"${work}/notes.md"
#>> Insert the notes after the changelog's marker line
sed -i "/<!-- next release -->/r ${work}/notes.md" "${CHANGELOG}"
#> Write the new version to `VERSION`
echo "${next}" >"${REPO_ROOT}/VERSION"
#> Update `appVersion` in the Helm chart
sed -i -E "s/^appVersion: .*/appVersion: \"${next}\"/" "${REPO_ROOT}/deploy/chart/Chart.yaml"
#> Replace the old tag throughout the docs
git grep -lF "${last_tag}" -- docs README.md | xargs -r sed -i "s/${last_tag}/v${next}/g"
#> Set the version in the UI's `package.json`
jq --arg v "${next}" '.version = $v' ui/package.json >"${work}/package.json" && mv "${work}/package.json" ui/package.json
#> Commit the version bump
run git commit --all --signoff --message "chore(release): v${next}"
#> Create a signed tag with the release notes
run git tag --sign --cleanup=verbatim --file "${work}/notes.md" "v${next}"
#> Push the branch and tag atomically
run git push --atomic "${REMOTE:-origin}" "${RELEASE_BRANCH}" "v${next}"

#> Set the output directory for this version
DIST="${REPO_ROOT}/dist/v${next}"
#> Wipe and recreate the output directory
rm -rf "${DIST}" && mkdir -p "${DIST}"
#>> Pin build timestamps to the last commit
export SOURCE_DATE_EPOCH="$(git log -1 --pretty=%ct)"
#> Get the short commit hash
commit="$(git rev-parse --short=12 HEAD)"
#> Strip symbols and embed the version and commit
ldflags="-s -w -X main.version=${next} -X main.commit=${commit}"
#> Disable cgo and use read-only modules
export CGO_ENABLED=0 GOFLAGS="-mod=readonly -trimpath"

#> Build and archive the binary for one platform
build_platform() {
  #>> Split the platform into OS and architecture
  local os="${1%/*}" arch="${1#*/}" ext=""
  #> Name the staging directory for this platform
  local stage="${work}/train_${next}_${os}_${arch}"
  #> Use the `.exe` suffix on Windows
  [[ "${os}" == windows ]] && ext=".exe"
  #> Cross-compile the `train` binary
  GOOS="${os}" GOARCH="${arch}" go build -ldflags "${ldflags}" -o "${stage}/train${ext}" ./cmd/train
  #> Copy the licence and readme into the stage
  cp "${REPO_ROOT}/LICENSE" "${REPO_ROOT}/README.md" "${stage}/"
  #> Pack a zip for Windows, otherwise a tarball
  if [[ "${os}" == windows ]]; then
    #> Zip the staged files
    (cd "${stage}" && zip -qrX "${DIST}/${stage##*/}.zip" .)
  else
    #>> Create a reproducible tarball of the stage
    tar --sort=name --mtime="@${SOURCE_DATE_EPOCH}" --owner=0 --group=0 -czf "${DIST}/${stage##*/}.tar.gz" -C "${stage}" .
  fi
}

#> Build all platforms in parallel
for platform in "${PLATFORMS[@]}"; do
  #> Start the build in the background with a log
  build_platform "${platform}" >"${work}/${platform//\//-}.log" 2>&1 &
  #> Remember the background job's PID
  pids+=("$!")
done
#> Wait for the builds and stop on failure
for pid in "${pids[@]}"; do
  wait "${pid}" || die "a build failed; see ${work}"
done
#> Write SHA-256 checksums for the archives
(cd "${DIST}" && sha256sum -- *.tar.gz *.zip >checksums.txt)
#> Sign the checksums if a key is set
if [[ -n "${COSIGN_KEY:-}" ]]; then
  #> Sign the checksum file with cosign
  cosign sign-blob --yes --key env://COSIGN_KEY --output-signature "${DIST}/checksums.txt.sig" "${DIST}/checksums.txt"
else
  #> Warn that the release will be unsigned
  echo "warning: COSIGN_KEY is not set, the release will be unsigned" >&2
fi
#> Generate an SPDX bill of materials
syft "dir:${REPO_ROOT}" --output "spdx-json=${DIST}/sbom.spdx.json" --quiet
#> Collect the release assets into an array
mapfile -t assets < <(find "${DIST}" -maxdepth 1 -type f | sort)
#> Stop if there is nothing to upload
[[ ${#assets[@]} -gt 0 ]] || die "no assets were produced in ${DIST}"
#> Set the options for a draft release
gh_args=(--draft --verify-tag --title "v${next}" --notes-file "${work}/notes.md")
#> Mark alpha, beta and RC versions as prereleases
if [[ "${next}" =~ -(alpha|beta|rc) ]]; then
  gh_args+=(--prerelease)
fi
#> Delete any existing release for this tag
gh release view "v${next}" &>/dev/null && run gh release delete "v${next}" --yes
#> Create the GitHub release
run gh release create "v${next}" "${gh_args[@]}"

#> Retry a command five times with growing delays
retry() {
  local n
  for n in 1 2 3 4 5; do
    #> Return as soon as the command succeeds
    "$@" && return 0
    #>> Back off exponentially
    sleep $((2 ** n))
  done
  return 1
}

#> Upload each asset to the release
for asset in "${assets[@]}"; do
  #> Upload the asset with retries, overwriting any copy
  retry gh release upload "v${next}" "${asset}" --clobber
done
#> Count the assets attached to the release
uploaded="$(gh release view "v${next}" --json assets | jq '.assets | length')"
#> Fail if some assets were not uploaded
if ((uploaded != ${#assets[@]})); then
  die "expected ${#assets[@]} assets but the release has ${uploaded}"
fi
#> Publish the draft as the latest release
run gh release edit "v${next}" --draft=false --latest
#> Mirror the release files to S3
aws s3 sync "${DIST}/" "s3://${DOWNLOAD_BUCKET}/train/v${next}/" --acl public-read --no-progress
#> Point `stable.txt` in S3 at the new version
printf 'v%s' "${next}" | aws s3 cp - "s3://${DOWNLOAD_BUCKET}/train/stable.txt" --content-type text/plain
#> Invalidate the CDN's copy of `stable.txt`
aws cloudfront create-invalidation --distribution-id "${CDN_ID}" --paths '/train/stable.txt' >/dev/null

#> Shallow-clone the Homebrew tap
git clone --depth 1 "https://git.example.com/train/homebrew-tap.git" "${work}/tap"
#> Look up the macOS ARM archive's checksum
mac_sha="$(awk '/darwin_arm64/ {print $1}' "${DIST}/checksums.txt")"
#> Write the Homebrew formula
cat >"${work}/tap/Formula/train.rb" <<EOF
class Train < Formula
  url "https://dl.example.com/train/v${next}/train_${next}_darwin_arm64.tar.gz"
  sha256 "${mac_sha}"
end
EOF
#> Enter the tap checkout
pushd "${work}/tap" >/dev/null
#> Set the bot's commit email
git config user.email "release-bot@example.com"
#> Commit and push the formula if it changed
if ! git diff --quiet -- Formula/train.rb; then
  #> Commit the updated formula
  git commit -am "train ${next}"
  #> Push to the tap's `main` branch
  run git push origin HEAD:main
fi
#> Return to the previous directory
popd >/dev/null
#> Find the milestone number for this version
milestone="$(gh api "repos/${GH_REPO}/milestones" --jq ".[] | select(.title == \"v${next}\") | .number")"
#> Close the milestone if there is one
[[ -z "${milestone}" ]] || gh api -X PATCH "repos/${GH_REPO}/milestones/${milestone}" -f state=closed --silent
#>> Extract the PR numbers mentioned since the last tag
prs="$(git log --pretty=%s "${last_tag}..v${next}" | grep -oE '#[0-9]+' | tr -d '#' | sort -un)"
#> Comment on each released pull request
for pr in ${prs}; do
  gh pr comment "${pr}" --body "Released in v${next}." || true
done
#>> Create a maintenance branch for `.0` releases
if [[ "${next##*.}" == 0 ]]; then
  #> Name the branch after the minor series
  series="release-${next%.*}"
  #> Create the branch at the tag and push it
  git branch "${series}" "v${next}" && run git push origin "${series}"
fi
#> Build the chat announcement as JSON
payload="$(jq -n --arg text "train v${next} is out" '{text: $text}')"
#> Post the announcement to the Slack webhook
curl -fsS -X POST -H 'Content-Type: application/json' -d "${payload}" "${SLACK_WEBHOOK_URL}" || true
#>> Delete all but the ten newest nightly releases
gh release list --limit 200 --json tagName --jq '.[].tagName' | grep '^nightly-' | sort -r | tail -n +11 | xargs -r -n1 gh release delete --yes --cleanup-tag
#> Delete local builds older than two weeks
find "${REPO_ROOT}/dist" -mindepth 1 -maxdepth 1 -type d -mtime +14 -exec rm -rf {} +
#> Report the release and time taken
echo "Released v${next} in $((SECONDS / 60))m $((SECONDS % 60))s"
