#!/usr/bin/env bash
#> Enable strict error handling
#+ Inherit the ERR trap, exit on errors, reject unset variables and detect pipe failures
set -Eeuo pipefail
#> Work from the script's own directory
#+ Change to the directory that holds this script
cd "$(dirname "$(readlink -f "$BASH_SOURCE")")"

#> Default the image repository to the platform's runtime
#= Take the image repository from `$IMAGE_REPO` or a default
imageRepo="${IMAGE_REPO:-images.example.com/platform/runtime}"
#> Build for three architectures by default
#= Take the platform list from `$PLATFORMS` or a default
platformList="${PLATFORMS:-linux/amd64,linux/arm64,linux/arm/v7}"
#> Name the builder after the CI job
#= Set the builder name to `runtime-builder-${CI_JOB_ID:-local}`
builderName="runtime-builder-${CI_JOB_ID:-local}"
#> Get the current commit
#= Get the hash of the current commit
gitCommit="$(git rev-parse HEAD)"
#> Use the last commit's time as the source date
export SOURCE_DATE_EPOCH="$(git log -1 --format=%ct)"
#> Format the source date as a UTC timestamp
#= Get the build date from `date`
buildDate="$(date --utc --date="@$SOURCE_DATE_EPOCH" +%Y-%m-%dT%H:%M:%SZ)"
#> Choose the directory for build reports
#= Set the report directory to `${CI_PROJECT_DIR:-$PWD}/build/reports`
reportDir="${CI_PROJECT_DIR:-$PWD}/build/reports"
#> List the image variants
#= Set `variants` to `bookworm`, `slim-bookworm` and `alpine`
variants=( bookworm slim-bookworm alpine )
#> Start with no failed builds
failed=()

#> Take the versions from the arguments
#= Set `versions` to all the arguments
versions=( "$@" )
#> Default to every version directory
#= Set `versions` to `[0-9]*/` if the array `versions` is empty
if [ "${#versions[@]}" -eq 0 ]; then
	#> Collect the numbered directories
	#= Set the array `versions` to `[0-9]*/`
	versions=( [0-9]*/ )
fi
#>> Strip trailing slashes from the versions
#= Set `versions` to a list
versions=( "${versions[@]%/}" )
#> Find the highest version in `versions.json`
#= Get the latest version from `versions.json`
#-
latestVersion="$(jq -r 'keys[]' versions.json | sort -rV | head -1)"

#>> Join the arguments with the given separator
join() {
	#> Take the separator off the arguments
	#= Take `sep` from the first argument
	local sep="$1"; shift
	#> Put the separator before each item
	local out; printf -v out "${sep//%/%%}%s" "$@"
	#> Print the result without the leading separator
	#= Print `$out` without the prefix `$sep`
	echo "${out#$sep}"
}

#> Print the generated-file warning
generated_warning() {
	cat <<-EOH
		# Generated from Dockerfile.template; edit that file instead.
	EOH
}

#> Record a version's newest upstream release and checksum
#= Define `refresh_version` to download a URL on `downloads.example.com` and more
refresh_version() {
	local version="$1"
	#>> Find the newest upstream tag in this series
	#= Pick `fullVersion` from `git ls-remote`
	#-
	fullVersion="$(git ls-remote --tags --refs https://git.example.com/runtime/runtime.git "v$version.*" | sed 's!.*/v!!' | sort -V | tail -1)"
	#> Fail if no release was found
	#= Return failure if `$fullVersion` is empty
	#-
	if [ -z "$fullVersion" ]; then
		#> Report that the series has no release
		#= Print `error: cannot find any upstream release for $version`
		echo >&2 "error: cannot find any upstream release for $version"
		return 1
	fi
	#> Fetch the release's published checksum
	#= Extract `sha256` from `wget`
	#-
	sha256="$(wget -qO- "https://downloads.example.com/runtime/$fullVersion/SHA256SUMS" | awk '/\.tar\.xz$/ { print $1 }')"
	#> Show the resolved version
	echo "$version: $fullVersion"
	#> Export the version details
	#= Export `version`, `fullVersion` and `sha256`
	export version fullVersion sha256
	#> Save the release and checksum in `versions.json`
	#-
	jq -S '.[env.version] = { version: env.fullVersion, sha256: env.sha256 }' versions.json | sponge versions.json
}

#> Generate the Dockerfile for a version and variant
#= Define `render` to write `$dir/Dockerfile` and `$dir/`, delete `$1/$2` and more
render() {
	#> Work out the directory for this version and variant
	#= Set `dir` to `$1/$2` and declare `baseImage`
	local dir="$1/$2" baseImage
	#> Pick the base image for the variant
	#= Set the base image, depending on the second argument
	#-
	case "$2" in
		alpine) baseImage="alpine:${ALPINE_VERSION:-3.20}" ;;
		slim-*)
			#> Use the slim Debian image of that suite
			#= Set the base image to `debian:${2#slim-}-slim`
			baseImage="debian:${2#slim-}-slim"
			;;
		*) baseImage="buildpack-deps:$2" ;;
	esac
	#> Look up the base image's digest
	#= Get the base digest from `crane digest`
	baseDigest="$(crane digest "$baseImage")"
	#> Recreate the variant's directory from scratch
	#= Delete `$dir` and create the directory
	rm -rf "$dir" && mkdir -p "$dir"
	#>> Write the Dockerfile with its base and version filled in
	#= Write `$dir/Dockerfile`
	{
		generated_warning
		#> Fill in the template's placeholders
		#-
		sed -e "s!%%BASE%%!$baseImage@$baseDigest!g" -e "s!%%VERSION%%!$fullVersion!g" Dockerfile.template
	} > "$dir/Dockerfile"
	#> Copy the entrypoint and health check scripts
	#= Copy `docker-entrypoint.sh` and `healthcheck.sh` into `$dir/`
	cp -a docker-entrypoint.sh healthcheck.sh "$dir/"
	#> Adapt the files for Alpine
	if [[ "$2" == alpine* ]]; then
		#> Replace `gosu` with `su-exec` in the entrypoint
		#= Replace every `gosu` with `su-exec` in `docker-entrypoint.sh`
		sed -i -e 's/gosu/su-exec/g' "$dir/docker-entrypoint.sh"
		#>> Delete the Debian-only section of the Dockerfile
		#+ Delete the lines from one that starts with `# BEGIN debian` to one that starts with `# END debian` in `$dir/Dockerfile`, editing in place
		#= Edit `Dockerfile`, removing text
		sed -i '/^# BEGIN debian/,/^# END debian/d' "$dir/Dockerfile"
	fi
}

#> Test a built image
smoke_test() {
	local image="$1" cid
	#> Ask the image for its runtime version
	#= Get `reported` from `docker run`
	reported="$(docker run --rm --network none --entrypoint runtime "$image" --version)"
	#> Fail if the image reports the wrong version
	#= Return failure unless `$reported` contains `$fullVersion`
	[[ "$reported" == *"$fullVersion"* ]] || { echo >&2 "expected $fullVersion, got: $reported"; return 1; }
	#> Fail if the image runs as root
	if [ "$(docker run --rm --entrypoint id "$image" -u)" = '0' ]; then
		#> Report that the image runs as root
		#= Print `error: $image runs as root by default`
		echo >&2 "error: $image runs as root by default"
		return 1
	fi
	#> Start a read-only container without capabilities
	#= Get `cid` from `docker run`
	cid="$(docker run -d --read-only --tmpfs /tmp --cap-drop ALL "$image")"
	#> Allow 20 tries
	local tries=20
	#> Wait for the container to become healthy
	#-
	while [ "$(docker inspect -f '{{.State.Health.Status}}' "$cid")" != healthy ]; do
		#> Fail once the tries run out
		#-
		if ! (( tries-- )); then
			#> Show the end of the container's log
			#= Pass the logs of container `$cid` through `tail`
			docker logs "$cid" 2>&1 | tail -n 40 >&2
			#> Force-remove the container
			#= Delete container `$cid`, even if running, along with anonymous volumes
			docker rm -vf "$cid" > /dev/null
			return 1
		fi
		sleep 2
	done
	#> Force-remove the test container
	docker rm -vf "$cid" > /dev/null
	#> Run the structure tests on the image
	#= Run `container-structure-test test`
	container-structure-test test --quiet --image "$image" --config tests/structure.yaml
}

#> Remove the builder and log out
#-
cleanup() {
	#> Remove the builder, ignoring errors
	docker buildx rm --force "$builderName" &> /dev/null || :
	#> Log out of the image repository's host
	#= Log out of the registry `${imageRepo%%/*}`
	docker logout "${imageRepo%%/*}" > /dev/null
}
#> Clean up on exit
#= When the shell exits, call `cleanup` (to log out of a registry; may delete an image builder)
trap cleanup EXIT

#> Require Docker Buildx
#= Exit with an error if `docker buildx version` fails
#-
if ! docker buildx version &> /dev/null; then
	#> Report that the Buildx plugin is missing
	#= Print `error: the docker buildx plugin is required for multi-platform builds`
	echo >&2 'error: the docker buildx plugin is required for multi-platform builds'
	exit 1
fi
#>> Install QEMU emulation unless it is registered
#= Check if `…/binfmt_misc/qemu-aarch64` is missing
if [ ! -e /proc/sys/fs/binfmt_misc/qemu-aarch64 ]; then
	#> Register the ARM emulators from a privileged container
	docker run --privileged --rm tonistiigi/binfmt --install arm64,arm
fi
#> Create and select a Buildx builder
#= Create an image builder, named `$builderName`
docker buildx create --name "$builderName" --driver docker-container --bootstrap --use

#> Push only from the default branch
if [ "${CI_COMMIT_BRANCH:-}" = "${CI_DEFAULT_BRANCH:-main}" ]; then
	#> Turn on pushing
	doPush=1
	#> Log in with the publishing token
	#= Log in to the registry `${imageRepo%%/*}`
	docker login -u "$PUBLISH_USER" --password-stdin "${imageRepo%%/*}" <<<"$PUBLISH_TOKEN"
else
	doPush=
	#> Say that nothing will be pushed
	#= Print `Not on the default branch: images will be built…`
	echo "Not on the default branch: images will be built and tested, but not pushed"
fi
#> Create the report directory
#= Create the report directory
mkdir -p "$reportDir"

#> Build, test and publish every version and variant
#= Loop over the items of `versions`, with each in `version`; may delete data
for version in "${versions[@]}"; do
	#> Refresh the version, or note the failure and move on
	#= Call `refresh_version`, or else add `$version` to `failed`
	refresh_version "$version" || { failed+=( "$version" ); continue; }
	#> Start the aliases with the full and short versions
	#= Set `aliases` to `$fullVersion` and `$version`
	aliases=( "$fullVersion" "$version" )
	#> Add the major version as an alias for the latest series
	#= Add `${version%%.*}` to `aliases` if `$version` is `$latestVersion`
	[ "$version" != "$latestVersion" ] || aliases+=( "${version%%.*}" )

	for variant in "${variants[@]}"; do
		#> Generate the variant's Dockerfile
		render "$version" "$variant"
		#>> Append the variant name to every alias
		#= Set `tags` to a list
		tags=( "${aliases[@]/%/-$variant}" )
		#> Set the primary image reference
		#= Set `primary` to `$imageRepo:${tags[0]}`
		primary="$imageRepo:${tags[0]}"
		#> Open a log group listing the tags
		echo "::group::$version/$variant ($(join ', ' "${tags[@]}"))"
		#> Lint the Dockerfile
		#= Run `hadolint` (check Dockerfiles for mistakes)
		hadolint --failure-threshold error --ignore DL3008 "$version/$variant/Dockerfile"
		#> Set the labels and cache source for the build
		#= Set `buildArgs` to a list
		buildArgs=(
			--label "org.opencontainers.image.revision=$gitCommit"
			--label "org.opencontainers.image.created=$buildDate"
			--cache-from "type=registry,ref=$imageRepo:cache-$version-$variant"
		)
		#> Pass on the HTTP proxy if one is set
		#= Extend the build arguments if `$http_proxy` is set
		[ -z "${http_proxy:-}" ] || buildArgs+=( --build-arg "http_proxy=$http_proxy" )
		#> Build the image locally, keeping a log
		#= Build image `$primary` from `$version/$variant`
		docker buildx build "${buildArgs[@]}" --load --progress plain -t "$primary" "$version/$variant" 2>&1 | tee "$reportDir/$version-$variant.log"
		#> Skip the variant if its smoke test fails
		#-
		#= Call `smoke_test` to start a container from `$primary` and delete the container `$cid`, and more; on failure, extend `failed`
		if ! smoke_test "$primary"; then
			#> Record the failed variant
			#= Add `$version/$variant` to `failed`
			failed+=( "$version/$variant" )
			#> Move on to the next variant
			continue
		fi
		#> Get the image's size in megabytes
		sizeMb="$(( $(docker image inspect --format '{{.Size}}' "$primary") / 1000000 ))"
		#> Add the size to the sizes report
		#= Append to `sizes.tsv`
		printf '%s\t%s\t%d MB\n' "$fullVersion" "$variant" "$sizeMb" >> "$reportDir/sizes.tsv"
		#> Write a software bill of materials
		#= Run `syft`
		syft "docker:$primary" -o "spdx-json=$reportDir/$version-$variant.spdx.json"
		#> Scan for vulnerabilities, noting a failure
		#= Run `grype`, or else add `$version/$variant (scan)` to `failed`
		grype "sbom:$reportDir/$version-$variant.spdx.json" --only-fixed --fail-on high || failed+=( "$version/$variant (scan)" )

		#> Push, sign and tag the image when publishing
		#= Run `docker buildx build` and more if `$doPush` is set
		if [ -n "$doPush" ]; then
			#> Build and push the image for all platforms
			#= Run `docker buildx build` with `$version/$variant`
			docker buildx build "${buildArgs[@]}" --platform "$platformList" --push --metadata-file "$reportDir/meta.json" -t "$primary" "$version/$variant"
			#> Read the pushed image's digest
			#= Extract the digest from `meta.json`
			#-
			digest="$(jq -r '."containerimage.digest"' "$reportDir/meta.json")"
			#> Sign the image by its digest
			#= Run `cosign sign`
			cosign sign --yes --key env://COSIGN_PRIVATE_KEY "$imageRepo@$digest"
			#> Point the remaining tags at the same image
			#= Run `skopeo copy` for each tag
			for tag in "${tags[@]:1}"; do
				#> Copy the image, with all platforms, to the tag
				#= Run `skopeo copy`
				skopeo copy --all --preserve-digests "docker://$imageRepo@$digest" "docker://$imageRepo:$tag"
			done
		fi
		#> Remove the local image
		#= Delete image `$primary`
		docker image rm "$primary" > /dev/null
		#> Close the log group
		echo '::endgroup::'
	done
done

#> Build the minimal image with Buildah, if installed
if command -v buildah > /dev/null; then
	#> Start an empty working container
	#= Get `ctr` from `buildah from scratch`
	ctr="$(buildah from scratch)"
	#> Mount the container's filesystem
	#= Get `mnt` from `buildah mount`
	mnt="$(buildah mount "$ctr")"
	#> Install the static binary in the container
	#= Install `dist/runtime-static` to `$mnt/usr/bin/runtime`
	install -Dm755 dist/runtime-static "$mnt/usr/bin/runtime"
	#>> Copy in the libraries the health check links to
	#-
	ldd dist/healthcheck | grep -o '/[^ ]*' | xargs -I{} cp --parents -L {} "$mnt"
	#> Add a `nonroot` user to the container
	#= Create directory `$mnt/etc` and write `$mnt/etc/passwd`
	install -d "$mnt/etc" && echo 'nonroot:x:65532:65532::/:/sbin/nologin' > "$mnt/etc/passwd"
	#> Set the image's user and entrypoint
	#= Run `buildah config`
	buildah config --user 65532 --entrypoint '["/usr/bin/runtime"]' "$ctr"
	#> Commit the `static` image and remove the container
	buildah commit --rm --squash "$ctr" "$imageRepo:static"
fi

#> Prune old nightlies and commit the updates when publishing
#= If `$doPush` is set, stage changes in Git; may push to `origin` and more; may delete data
if [ -n "$doPush" ]; then
	#> Set the cutoff to 30 days ago
	#= Get `cutoff` from `date`
	cutoff="$(date -d '30 days ago' +%Y%m%d)"
	#>> Delete nightly tags older than the cutoff
	#-
	#= For each tag, may run `regctl` with `tag delete "$imageRepo:$tag"`; may delete data
	for tag in $(regctl tag ls "$imageRepo" | grep -E '^nightly-[0-9]{8}$'); do
		#> Keep tags from the cutoff onward
		#= Skip this round, depending on `$tag` and `$cutoff`
		[ "${tag#nightly-}" -lt "$cutoff" ] || continue
		#> Delete the tag from the repository
		regctl tag delete "$imageRepo:$tag"
	done
	#> Stage the versions file and generated directories
	#= Stage `versions.json` and `${versions[@]}` for the next commit
	git add versions.json "${versions[@]}"
	#> Commit and push if anything changed
	#= Push to `origin` and more if there are staged changes
	if ! git diff --cached --quiet; then
		#> Commit the updates as the image bot
		git -c user.name='Image Bot' -c user.email=bot@example.com commit -m "Update $(join ', ' "${versions[@]}")"
		#> Push the commit without triggering CI
		#= Push `HEAD` to `$CI_COMMIT_BRANCH` on `origin`
		git push -o ci.skip origin "HEAD:$CI_COMMIT_BRANCH"
	fi
fi

#> Prune build cache older than three days
#= Delete dangling build cache, filtered by `until=72h`
docker builder prune --force --filter 'until=72h' > /dev/null
#> Show the image sizes as a table
column -ts $'\t' "$reportDir/sizes.tsv"
#> Fail if any build failed
#= Exit with an error if the array `failed` has items
#-
if [ "${#failed[@]}" -gt 0 ]; then
	#> List the failed builds
	printf >&2 'FAILED: %s\n' "${failed[@]}"
	exit 1
fi
