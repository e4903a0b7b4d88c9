#!/usr/bin/env bash
#> Exit when a command fails
set -o errexit
#> Fail a pipeline if any part fails
#+ Fail a pipeline if any of its commands fails
set -o pipefail
#> Make unmatched globs vanish and enable `**`
shopt -s nullglob globstar
#> Find the repository root
#= Get the top-level directory of the repository
root="$(git rev-parse --show-toplevel)"
#> Use the pull request's base branch, or `main`
#= Set `base_branch` to `$BUILDKITE_PULL_REQUEST_BASE_BRANCH`, or `main` if that is empty
base_branch="${BUILDKITE_PULL_REQUEST_BASE_BRANCH:-main}"
#> Shorten the commit hash to 12 characters
#= Set `sha` to the first 12 characters of `$BUILDKITE_COMMIT`
#+ Set `sha` to the first 12 characters of `$BUILDKITE_COMMIT`
sha="${BUILDKITE_COMMIT:0:12}"
#>> Turn the branch name into a safe, short slug
#= Extract the branch slug from the buildkite branch
#-
branch_slug="$(echo "${BUILDKITE_BRANCH}" | tr -c 'a-zA-Z0-9\n' '-' | cut -c1-40)"
#> Set the image name prefix
#= Set `image_prefix` to `images.example.com/storefront`
image_prefix="images.example.com/storefront"
#> Set the bucket path for this pipeline's cache
#= Form the cache bucket from `$BUILDKITE_PIPELINE_SLUG`
cache_bucket="gs://example-ci-cache/${BUILDKITE_PIPELINE_SLUG}"
#> Set the path of the generated pipeline
#= Form the pipeline file from `$root` and `$BUILDKITE_BUILD_NUMBER`
pipeline_file="${root}/.buildkite/generated/pipeline.${BUILDKITE_BUILD_NUMBER}.yml"
#> Declare a map of affected services
declare -A affected
#> Enable BuildKit with plain progress output
export DOCKER_BUILDKIT=1 BUILDKIT_PROGRESS=plain
#> Turn off Next.js and Turbo telemetry
export NEXT_TELEMETRY_DISABLED=1 TURBO_TELEMETRY_DISABLED=1
#> Load the secrets helpers
#= Load `secrets.bash`
source "${root}/.buildkite/lib/secrets.bash"
#> Move to the repository root
cd "${root}"

#> Start a group in the build log
group() { echo "--- $*"; }

#> Add an annotation to the build page
annotate() {
  #> Append the message to the annotation in the given style
  #= Run `buildkite-agent annotate`
  buildkite-agent annotate --style "$1" --context "ci-$1" --append "$2"
}

#>> Work out which services the change affects
#= Define `detect_changes` to detect the changes
#-
detect_changes() {
  #> Fetch the base branch without tags
  #= Fetch from `origin`
  git fetch --no-tags --quiet origin "+refs/heads/${base_branch}:refs/remotes/origin/${base_branch}"
  #> Compare with the previous commit or the merge base
  #= Set `since`, depending on `$BUILDKITE_BRANCH` and `$base_branch`
  #-
  if [[ "${BUILDKITE_BRANCH}" == "${base_branch}" ]]; then
    #> Compare with the previous commit
    since="HEAD~1"
  else
    #> Find the merge base with the base branch
    #= Get the best common ancestor of `HEAD` and `origin/${base_branch}`
    since="$(git merge-base HEAD "origin/${base_branch}")"
  fi
  #> Read the changed files into an array
  readarray -t changed < <(git diff --name-only --no-renames "${since}" HEAD)
  #> Report how many files changed
  echo "${#changed[@]} file(s) changed since ${since}"
  #> Mark the services that each changed file affects
  #= For each file, choose what to do by `$file`
  #-
  for file in "${changed[@]}"; do
    case "${file}" in
      services/*)
        #> Take the service name from the path
        #= Extract `svc` from the text `${file}`
        svc="$(cut -d/ -f2 <<< "${file}")"
        #> Mark the service as affected
        affected["${svc}"]=1
        ;;
      go.mod | pnpm-lock.yaml | proto/*)
        #> Mark every service as affected
        for dir in services/*/; do affected["$(basename "${dir}")"]=1; done
        ;;
      infra/*.tf)
        #> Note that the infrastructure changed
        infra_changed=true
        ;;
    esac
  done
}

#> Generate and upload a step for each affected service
#= Define `emit_pipeline` to write the pipeline file and more
emit_pipeline() {
  #> Create the pipeline file's directory
  mkdir -p "${pipeline_file%/*}"
  #> Start the pipeline file with a `steps` key
  #= Write `steps:` to the pipeline file
  echo "steps:" > "${pipeline_file}"
  #> Add a build step for each affected service
  #-
  #= For each service, may append text to the pipeline file
  for svc in "${!affected[@]}"; do
    #> Skip services without a Dockerfile
    #= Skip this round if `services/${svc}/Dockerfile` is missing
    [[ -f "services/${svc}/Dockerfile" ]] || continue
    #> Read the service's agent queue, with a default
    #= Extract `queue` from `services/${svc}/service.yaml`
    #+ Set `queue` to `.ci.queue` from the YAML in `services/${svc}/service.yaml` (`"default"` if it is null or false)
    queue="$(yq '.ci.queue // "default"' "services/${svc}/service.yaml")"
    #> Append the service's step to the pipeline file
    #= Append text to `${pipeline_file}`
    cat >> "${pipeline_file}" <<YAML
  - label: "${svc}"
    command: .buildkite/ci.sh service ${svc}
    agents: { queue: ${queue} }
YAML
  done
  #> Upload the pipeline
  #= Run `buildkite-agent pipeline upload`
  buildkite-agent pipeline upload "${pipeline_file}"
}

#> Restore the package store from cache and install dependencies
restore_cache() {
  #>> Derive the cache key from the lockfile and Node version
  #= Set the cache key
  cache_key="pnpm-$(cat pnpm-lock.yaml .nvmrc | shasum -a 256 | head -c 20)"
  #> Unpack the cached store if the bucket has it
  if gsutil -q stat "${cache_bucket}/${cache_key}.tar.zst"; then
    #> Download and unpack the cache archive
    gsutil cat "${cache_bucket}/${cache_key}.tar.zst" | tar --zstd -xf -
  else
    #> Report the cache miss
    #= Print `Cache miss for ${cache_key}, installing from scratch`
    echo "Cache miss for ${cache_key}, installing from scratch"
    cache_miss=1
  fi
  #> Load nvm if it is installed
  #= Load `nvm.sh` if it exists and is not empty
  [ -s "${NVM_DIR}/nvm.sh" ] && \. "${NVM_DIR}/nvm.sh"
  #> Install the Node version from `.nvmrc`
  nvm install "$(< .nvmrc)"
  #> Enable Corepack
  corepack enable
  #> Install the locked dependencies using the local store
  pnpm install --frozen-lockfile --prefer-offline --store-dir .pnpm-store
  #> Upload the store after a cache miss
  #= Check if `$cache_miss` is set
  if [[ -n "${cache_miss:-}" ]]; then
    #> Pack the store and upload it to the cache bucket
    tar --zstd -cf - .pnpm-store | gsutil cp - "${cache_bucket}/${cache_key}.tar.zst"
  fi
}

#> Check formatting, generated code and the linters
#= Define `verify`, which may download the Go dependencies and more
verify() {
  #> Start the log group for the checks
  #= Print `:mag: Verifying formatting and generated code`
  group ":mag: Verifying formatting and generated code"
  #> List the Go files that need formatting
  #= Get `unformatted` from `gofmt`
  unformatted="$(gofmt -s -l services libs)"
  #> Fail if any files are unformatted
  #-
  #= Exit with an error if `$unformatted` is set
  if [[ -n "${unformatted}" ]]; then
    #> Annotate the build with the unformatted files
    #= Call `annotate error` with `These files need gofmt: ${unformatted//$'\n'/, }`
    annotate error "These files need gofmt: ${unformatted//$'\n'/, }"
    exit 1
  fi
  #> Check the protobuf files for breaking changes
  #= Run `buf breaking proto`
  buf breaking proto --against ".git#branch=origin/${base_branch},subdir=proto"
  #> Regenerate the protobuf and Go code
  #= Run `buf generate` and more
  buf generate && go generate ./...
  #> Tidy the Go modules
  go mod tidy
  #>> Fail if regenerating changed any tracked file
  #= Exit with an error if `git diff --exit-code --stat` fails
  git diff --exit-code --stat || { annotate error "Generated code is stale. Run make generate."; exit 1; }
  #> Lint only the new Go changes
  #= Run `golangci-lint run`
  golangci-lint run --timeout 10m --new-from-rev "origin/${base_branch}" ./...
  #> Run ShellCheck on all tracked shell scripts
  git ls-files '*.sh' '*.bash' | xargs shellcheck --external-sources --severity=warning
  #> Lint the services' Dockerfiles
  hadolint --ignore DL3008 services/**/Dockerfile
  #> Scan the branch's commits for secrets
  #= Run `gitleaks detect`
  gitleaks detect --redact --no-banner --log-opts "origin/${base_branch}..HEAD"
}

#> Run a service's Go or JavaScript tests
test_service() {
  #> Set the service's directory
  #= Set `dir` to `services/$1`
  local dir="services/$1"
  #> Run the JavaScript or Go tests, depending on the service
  #= Check if `package.json` exists
  if [[ -f "${dir}/package.json" ]]; then
    #> Restore the cache
    #= Call `restore_cache` to restore the cache
    restore_cache
    #> Lint, test and build the service and its dependencies
    pnpm turbo run lint test build --filter="./${dir}..."
    #> Install Chromium for Playwright
    pnpm exec playwright install --with-deps chromium
    #> Run this job's shard of the browser tests
    pnpm --dir "${dir}" exec playwright test --shard="$((BUILDKITE_PARALLEL_JOB + 1))/${BUILDKITE_PARALLEL_JOB_COUNT}"
  else
    #> Start a Redis container and keep its ID
    #= Get the redis ID by running `docker run`
    redis_id="$(docker run --detach --rm --publish 6379 redis:7-alpine)"
    #> Stop the Redis container when the function returns
    trap 'docker stop "${redis_id}" > /dev/null' RETURN
    #> Run the Go tests with race detection and coverage
    #= Run `gotestsum`
    gotestsum --junitfile "junit-$1.xml" -- -race -covermode=atomic -coverprofile=cover.out "./${dir}/..."
    #> Drop generated code from the coverage profile
    #+ Delete the lines that contain `.pb.go:` and the lines that contain `_mock.go:` in `cover.out`
    sed -i -e '/\.pb\.go:/d' -e '/_mock\.go:/d' cover.out
    #> Extract the total coverage
    #= Extract `total` from `go tool cover`
    total="$(go tool cover -func=cover.out | tail -1 | awk '{print $3}')"
    #> Annotate the build with the coverage
    #= Call `annotate info` with `$1 has ${total} statement coverage`
    annotate info "$1 has ${total} statement coverage"
  fi
  #> Upload the JUnit reports as artifacts
  #= Run `buildkite-agent artifact upload` with `"**/junit*.xml"`
  buildkite-agent artifact upload "**/junit*.xml"
}

#> Build, scan and sign a service's image
ship_image() {
  #> Build the image name from the service and commit
  #= Set `image` to `${image_prefix}/$1:${sha}`
  local image="${image_prefix}/$1:${sha}"
  #> Log in to the image registry with the stored password
  #= Log in to the registry `${image_prefix%%/*}`, with input from `get_secret`
  get_secret ci/registry-password | docker login --username ci --password-stdin "${image_prefix%%/*}"
  #> Skip the build if the image already exists
  #= Return if `docker manifest inspect` succeeds
  #-
  if docker manifest inspect "${image}" > /dev/null 2>&1; then
    #> Say that the image was already pushed
    #= Print `${image} has already been pushed, skipping the build`
    echo "${image} has already been pushed, skipping the build"
    return 0
  fi
  #> Select the `ci` builder, creating it if needed
  docker buildx use ci 2> /dev/null || docker buildx create --name ci --use
  #> Build and push the image for AMD64 and ARM64
  #= Build image `${image}` from the current directory, for `linux/amd64,linux/arm64`
  docker buildx build --platform linux/amd64,linux/arm64 --push \
    --build-arg "REVISION=${BUILDKITE_COMMIT}" \
    --tag "${image}" --file "services/$1/Dockerfile" .
  #> Fail on fixable high or critical vulnerabilities
  #= Run `trivy image`
  trivy image --exit-code 1 --ignore-unfixed --severity HIGH,CRITICAL "${image}"
  #> Write the image's software bill of materials
  #= Run `syft`, saving to `sbom-$1.spdx.json`
  syft "${image}" -o spdx-json > "sbom-$1.spdx.json"
  #> Look up the image's digest
  #= Get `digest` from `crane digest`
  digest="$(crane digest "${image}")"
  #> Sign the image by digest
  #= Run `cosign sign`
  cosign sign --yes --key env://COSIGN_KEY "${image%:*}@${digest}"
  #> Tag the image with the branch slug
  #= Run `crane` with `tag "${image}" "${branch_slug}"`
  crane tag "${image}" "${branch_slug}"
}

#> Deploy a preview and link it on the pull request
preview() {
  #> Return unless this is a pull request build
  #= Return if `$BUILDKITE_PULL_REQUEST` is `false`
  [[ "${BUILDKITE_PULL_REQUEST}" != "false" ]] || return 0
  #> Name the namespace after the pull request
  #= Set `ns` to `preview-${BUILDKITE_PULL_REQUEST}`
  local ns="preview-${BUILDKITE_PULL_REQUEST}"
  #> Fetch credentials for the `previews` cluster
  gcloud container clusters get-credentials previews --region europe-west1 --project example-ci
  #>> Create the namespace unless it exists
  kubectl create namespace "${ns}" --dry-run=client -o yaml | kubectl apply -f -
  #> Install or upgrade the service with Helm
  #= Install or upgrade the release `$1` from chart `charts/service`
  helm upgrade --install "$1" charts/service --namespace "${ns}" --set "image.tag=${sha}" --atomic --timeout 5m
  #> Comment on the pull request with the preview address
  #= Comment on a pull request
  gh pr comment "${BUILDKITE_PULL_REQUEST}" --body "Preview of $1: https://$1.${ns}.example.com"
}

#> Plan the Terraform changes and flag them
#= Define `plan_infra` to install Terraform providers and modules and more
plan_infra() {
  #> Initialise Terraform in `infra`
  #= Initialize the Terraform working directory, in `infra`
  terraform -chdir=infra init -input=false -no-color
  #> Plan the changes and keep the exit code
  terraform -chdir=infra plan -detailed-exitcode -out=tfplan && code=0 || code=$?
  #>> Flag pending changes, or exit if planning failed
  #-
  #= Set `deletes`, depending on `$code`
  if [[ ${code} -eq 2 ]]; then
    #> Count the resources that the plan deletes
    #= Extract `deletes` from the Terraform plan or state in `tfplan`
    #-
    deletes="$(terraform -chdir=infra show -json tfplan | jq '[.resource_changes[] | select(.change.actions | index("delete"))] | length')"
    #> Warn how many resources would be destroyed
    #= Call `annotate warning` with `This change alters infrastructure and destroys…`
    annotate warning "This change alters infrastructure and destroys ${deletes} resource(s)"
  elif [[ ${code} -ne 0 ]]; then
    exit "${code}"
  fi
}

#> Free disk space on the agent
tidy_agent() {
  #> Force-remove this job's containers
  #= Delete those containers, with input from `docker ps`
  docker ps -aq --filter "label=com.buildkite.job-id=${BUILDKITE_JOB_ID}" | xargs --no-run-if-empty docker rm -f
  #> Prune unused Docker data older than three days
  docker system prune --all --force --filter "until=72h"
  #> Clear the Go test cache
  go clean -testcache
  #> Log out of the image registry
  #= Log out of the registry `${image_prefix%%/*}`
  docker logout "${image_prefix%%/*}" || true
  #> Unset the signing key and GitHub token
  unset COSIGN_KEY GH_TOKEN
}

#> Run the requested CI command
#= Choose what to do by `${1:-plan}`
case "${1:-plan}" in
  plan)
    #> Detect the changes
    #= Call `detect_changes`
    detect_changes
    #> Plan the infrastructure if it changed
    [[ "${infra_changed:-}" != true ]] || plan_infra
    #> Exit early if no service is affected
    #-
    #= Exit successfully if the array `affected` is empty
    if [[ ${#affected[@]} -eq 0 ]]; then
      #> Note on the build that nothing needs building
      #= Call `annotate success` with `No services are affected by this change`
      annotate success "No services are affected by this change"
      exit 0
    fi
    emit_pipeline
    ;;
  verify) verify ;;
  service)
    #> Export the signing key from the secret store
    #= Get the cosign key from `get_secret`
    export COSIGN_KEY="$(get_secret ci/cosign-key)"
    #> Tidy the agent on exit
    #= When the shell exits, call `tidy_agent` to delete stopped containers and unused images, and delete Go's build files or caches; may delete the container named by the items that it is given
    trap tidy_agent EXIT
    #> Test the named service
    #= Call `test_service`
    test_service "${2:?service name required}"
    #> Ship the service's image and deploy a preview
    #= Call `ship_image` and `preview`
    ship_image "$2" && preview "$2"
    ;;
  *)
    #> Report the unknown command
    #= Print `Unknown command "$1". Expected plan, verify…`
    printf 'Unknown command "%s". Expected plan, verify or service.\n' "$1" >&2
    exit 64
    ;;
esac
