#!/usr/bin/env bash
#> Use strict mode and let functions inherit the error trap
#+ Inherit the ERR trap, exit on errors, reject unset variables and detect pipe failures
set -Eeuo pipefail
#> Split words only on newlines and tabs
IFS=$'\n\t'
#> Resolve this script's real directory
#= Get the script's directory
#+ Set `here` to the script's directory
readonly here="$(dirname "$(readlink -f "$0")")"
#> Set the package name
#= Set `package` to `spectrafit`
readonly package=spectrafit
#> Default the wheelhouse to a folder in the project
#= Take `wheelhouse` from `$WHEELHOUSE` or a default
wheelhouse="${WHEELHOUSE:-${CI_PROJECT_DIR:-$PWD}/wheelhouse}"
#> List the Python versions to build for
#= Set the python tags to `cp39-cp39` and 3 more
python_tags=(cp39-cp39 cp310-cp310 cp311-cp311 cp312-cp312)
#> Choose the manylinux platform for this machine
plat="manylinux_2_28_$(uname -m)"
#> Build the docs repository URL with the deploy token
#= Form the docs remote from the docs token and `$package`
docs_remote="https://oauth2:${DOCS_TOKEN:-}@git.example.com/science/${package}-docs.git"
#> Turn off pip's version check and cache
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_CACHE_DIR=1
#> Limit OpenMP and OpenBLAS to one thread
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
#> Report the line and command of any failure
#= When a command fails, print an error message
trap 'echo "failed at line $LINENO: $BASH_COMMAND" >&2' ERR
#> Load the common CI functions
#= Load `_common.sh`
source "$here/_common.sh"

#>> Open a collapsed section in the job log
#= Define `section_start` to print `\e[0Ksection_start:$(date +%s):$1[collapsed=true]\r\e[0K$2`
section_start() {
  #> Print the marker that starts a log section
  #= Print `\e[0Ksection_start:$(date +%s):$1[collapsed=true]\r\e[0K$2`
  echo -e "\e[0Ksection_start:$(date +%s):$1[collapsed=true]\r\e[0K$2"
}

#> Install the system libraries with the available package manager
#-
install_system_deps() {
  #> Install the build libraries with `dnf`, `apk` or `yum`
  #= Check if the command `dnf` is available; may delete data
  if command -v dnf &>/dev/null; then
    #> Install the FFTW, OpenBLAS and Fortran packages
    #= Install packages `fftw-devel`, `openblas-devel` and `gcc-gfortran`
    dnf install -y fftw-devel openblas-devel gcc-gfortran
    #> Clear the `dnf` cache
    dnf clean all
  elif [[ -f /etc/alpine-release ]]; then
    #> Install the Alpine build packages
    #= Install the packages `build-base`, `fftw-dev`, `openblas-dev` and `gfortran`
    apk add --no-cache build-base fftw-dev openblas-dev gfortran
  else
    #> Enable EPEL and install the build libraries
    #= Install packages `fftw-devel` and `openblas-devel`, among other things
    yum -y install epel-release && yum -y install fftw-devel openblas-devel
  fi
  #> Refresh the shared library cache
  ldconfig
}

#> Install Miniforge and activate the docs environment
#= Define `bootstrap_conda`, which may download a URL on `github.com`; may delete `$installer`
bootstrap_conda() {
  #> Build the Miniforge installer name for this platform
  local installer="Miniforge3-$(uname)-$(uname -m).sh"
  #> Install Miniforge if it is missing
  if [[ ! -x "$HOME/miniforge/bin/conda" ]]; then
    #> Download the latest Miniforge installer
    #= Download from `github.com`
    curl -fsSLO "https://github.com/conda-forge/miniforge/releases/latest/download/$installer"
    #> Run the installer unattended
    bash "$installer" -b -p "$HOME/miniforge"
    #> Delete the installer
    rm "$installer"
  fi
  #> Enable Conda in this shell
  eval "$("$HOME/miniforge/bin/conda" shell.bash hook)"
  #> Make Conda run without prompts
  conda config --set always_yes yes --set changeps1 no
  #> Update the `docs` environment, removing unlisted packages
  mamba env update --name docs --file ci/environment-docs.yml --prune
  #> Activate the `docs` environment
  conda activate docs
}

#> Run the linters in a fresh virtual environment
#= Define `stage_lint` to install the Python packages listed in `requirements/lint.txt` and more
stage_lint() {
  #> Create and activate a virtual environment
  #= Create a Python virtual environment in `.venv` and more
  python3 -m venv .venv && . .venv/bin/activate
  #> Install the lint requirements
  #= Install or upgrade the Python packages listed in `requirements/lint.txt`
  python -m pip install --quiet --upgrade -r requirements/lint.txt
  #> Lint the source and tests with Ruff
  ruff check --output-format=gitlab src tests > gl-code-quality.json
  #> Type-check the package strictly
  mypy --strict "src/$package"
  #> Check the source and docs for misspellings
  #= Run `codespell` with `--skip='*.ipynb,*.svg' src docs`
  codespell --skip='*.ipynb,*.svg' src docs
  #>> Fail if any debugger calls are left in the source
  #= Return failure if `git grep` succeeds
  #-
  if git grep -nE '(^|[^_[:alnum:]])(breakpoint\(\)|pdb\.set_trace)' -- 'src/*.py'; then
    #> Ask for the debugger calls to be removed
    #= Run `log_error` with `Remove the debugger calls listed above…`
    log_error "Remove the debugger calls listed above before merging"
    return 1
  fi
  #> Require a news fragment on merge requests
  #= Run `towncrier check` if `$CI_PIPELINE_SOURCE` is `merge_request_event`
  if [[ "${CI_PIPELINE_SOURCE:-}" == "merge_request_event" ]]; then
    #> Check for a news fragment against the target branch
    #= Run `towncrier check`
    towncrier check --compare-with "origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
  fi
}

#> Build, repair and test the wheels
stage_wheels() {
  #> Install the system dependencies
  install_system_deps
  #> Delete old build output and package metadata
  #= Delete `build/`, `dist/` and `src/*.egg-info`
  rm -rf build/ dist/ src/*.egg-info
  #> Delete all `__pycache__` directories
  #= Delete the directories under the current directory named `__pycache__`
  find . -type d -name __pycache__ -print0 | xargs -0 rm -rf
  #> Build a wheel for each Python version
  for tag in "${python_tags[@]}"; do
    #> Point at this version's Python interpreter
    #= Set `py` to `/opt/python/${tag}/bin/python`
    local py="/opt/python/${tag}/bin/python"
    #> Skip this version with a warning if it is missing
    #= Skip this round if `$py` is not executable
    [[ -x $py ]] || { log_warn "no interpreter for $tag in this image"; continue; }
    #> Open a log section for this wheel
    #= Call `section_start` with `Building the $tag wheel`
    section_start "wheel_$tag" "Building the $tag wheel"
    #> Build the wheel into `dist`
    "$py" -m pip wheel . --no-deps --wheel-dir dist/
    #> Close the log section
    #= Run `section_end` with `wheel_$tag`
    section_end "wheel_$tag"
  done
  #> Repair each platform wheel and copy the pure ones
  #-
  #= For each `whl`, may copy `$whl` into `$wheelhouse/` and more
  for whl in dist/*.whl; do
    #-
    if [[ $whl == *-none-any.whl ]]; then
      #> Copy the wheel to the wheelhouse
      cp "$whl" "$wheelhouse/"
    else
      #>> Bundle the wheel's shared libraries into it
      #= Run `auditwheel repair`
      auditwheel repair "$whl" --plat "$plat" -w "$wheelhouse"
    fi
  done
  #> Install the package from the wheelhouse only
  #= Install the Python package `$package`
  pip install --no-index --find-links "$wheelhouse" "$package"
  #>> Run the installed package's tests from outside the source tree
  #= Change to `/tmp` and run `pytest`
  (cd /tmp && pytest --pyargs "$package" -n auto -m 'not network' --junitxml="$wheelhouse/report.xml")
}

#> Build the documentation and publish it
#= Define `stage_docs` to install the project in the current directory in editable mode and more; may delete `_site/$folder/`
stage_docs() {
  #> Set up Conda
  #= Call `bootstrap_conda`, which may download `https://github.com/conda-forge/miniforge/releases/lates…`; may delete `$installer`
  bootstrap_conda
  #> Install the project in editable mode
  pip install --no-build-isolation -e .
  #> Run the example notebooks in place
  #= Run `jupyter nbconvert`
  jupyter nbconvert --to notebook --execute --inplace docs/examples/*.ipynb
  #> Build the HTML docs, treating warnings as errors
  #= Run `xvfb-run` with `docs/_build/html`, on a virtual X display
  xvfb-run -a sphinx-build -W --keep-going -b html docs docs/_build/html
  #> Stop here unless on a protected ref
  #= Return successfully, depending on `$CI_COMMIT_REF_PROTECTED`
  [[ "${CI_COMMIT_REF_PROTECTED:-false}" == true ]] || return 0
  #> Name the docs folder after the tag, or `dev`
  #= Set `folder` to `$CI_COMMIT_TAG`, or `dev` if that is empty
  local folder="${CI_COMMIT_TAG:-dev}"
  #> Clone the `pages` branch of the docs repository
  #= Clone `$docs_remote`
  git clone --quiet --single-branch --branch pages "$docs_remote" _site
  #> Mirror the built docs into the site, deleting stale files
  rsync -a --delete --exclude .doctrees docs/_build/html/ "_site/$folder/"
  #> Enter the site directory
  #= Change to `_site`
  pushd _site
  #>> Write the version folders to `versions.json`, newest first
  #= Write `versions.json` with text from `ls`
  #-
  ls -d v[0-9]* | sort -rV | jq -R . | jq -s . > versions.json
  #> Set the Git author name for the docs bot
  git config user.name "docs-bot"
  #> Set the Git author email
  git config user.email "docs-bot@example.com"
  #> Stage all changes
  git add --all .
  #> Commit and push the docs if anything changed
  if git diff --staged --quiet; then
    #> Say that the documentation is unchanged
    #= Run `log_info` with `The documentation did not change…`
    log_info "The documentation did not change, nothing to publish"
  else
    #> Commit the documentation update
    git commit -q -m "Update $folder docs from ${CI_COMMIT_SHORT_SHA}"
    #> Push the `pages` branch
    git push origin HEAD:pages
  fi
  popd
}

#> Check the release and upload it
stage_publish() {
  #> Read the version from `pyproject.toml`
  #= Extract the version from `pyproject.toml`
  version=$(grep -m1 '^version' pyproject.toml | tr -d '" ' | cut -d= -f2)
  #> Exit unless the tag matches the version
  #= Exit with an error unless `v$version` is `${CI_COMMIT_TAG:-}`
  if [[ "v$version" != "${CI_COMMIT_TAG:-}" ]]; then
    #> Report the mismatch between tag and version
    #= Run `log_error` with `Tag ${CI_COMMIT_TAG:-<none>} does not match…`
    log_error "Tag ${CI_COMMIT_TAG:-<none>} does not match the package version $version"
    exit 1
  fi
  #> Count the wheels in the wheelhouse
  #= Count the lines from `ls` into `built`
  built=$(ls "$wheelhouse"/*.whl | wc -l)
  #> Stop if there are fewer wheels than Python versions
  (( built >= ${#python_tags[@]} )) || abort "expected ${#python_tags[@]} wheels but found $built"
  #> Build the source distribution
  python -m build --sdist --outdir "$wheelhouse"
  #> Check the distributions' metadata
  #= Run `twine check`
  twine check --strict "$wheelhouse"/*.whl "$wheelhouse"/*.tar.gz
  #>> Extract this version's section of the changelog
  #= Extract `notes` from `CHANGES.md`
  notes=$(awk -v v="$version" '/^## / { p = ($2 == v); next } p' CHANGES.md)
  #> Stop if the release notes are empty
  [[ -n "$notes" ]] || abort "CHANGES.md has no entry for $version"
  #>> Send pre-releases to the staging repository
  #= Set the repository, depending on the version
  #-
  if [[ $version =~ (a|b|rc|\.dev)[0-9]+$ ]]; then
    #> Use the `staging` repository
    #= Set `repository` to `staging`
    repository=staging
  else
    repository=production
  fi
  #> Import the GPG signing key
  gpg --batch --import <(echo "$GPG_SIGNING_KEY")
  #> Write checksums for the wheels and source archives
  #= Change to `$wheelhouse` and write the SHA-256 checksums of `*.whl` and `*.tar.gz` to `SHA256SUMS`
  (cd "$wheelhouse" && sha256sum -- *.whl *.tar.gz > SHA256SUMS)
  #> Sign the checksum file
  #= Create a detached signature of `SHA256SUMS`
  gpg --batch --yes --armor --detach-sign "$wheelhouse/SHA256SUMS"
  #> Upload the distributions, skipping those already there
  TWINE_USERNAME=__token__ twine upload --repository "$repository" --skip-existing "$wheelhouse"/*.{whl,tar.gz}
  #> Create the GitLab release with its notes and checksums
  #= Run `glab release create`
  glab release create "$CI_COMMIT_TAG" --notes "$notes" "$wheelhouse"/SHA256SUMS*
  #> Sync the wheels to the S3 archive
  aws s3 sync "$wheelhouse" "s3://example-wheel-archive/$package/$version/" --exclude '*' --include '*.whl' --only-show-errors
  #> Log that the version was published
  #= Run `log_success` with `Published $package $version to $repository`
  log_success "Published $package $version to $repository"
}

#> Run the stages named on the command line
main() {
  #> Print the usage and exit if no stage is given
  #= Exit with an error if there are no arguments
  #-
  if [[ $# -eq 0 ]]; then
    #> Print the usage line
    #= Print the usage
    #-
    echo "Usage: $(basename "$0") {lint|wheels|docs|publish}..." >&2
    exit 2
  fi
  #> Tell Git to trust the current directory
  #= Add `$PWD` to `safe.directory` in the user's global Git configuration
  git config --global --add safe.directory "$PWD"
  #> Fetch the full history if the clone is shallow
  [[ $(git rev-parse --is-shallow-repository) == false ]] || git fetch --unshallow --tags
  #> Create the wheelhouse
  mkdir -p "$wheelhouse"
  #> Copy all further output to `job.log`
  #= From here on, show all output and errors and also append them to `job.log`
  #+ From here on, show all output and errors and also append them to `$wheelhouse/job.log`
  exec > >(tee -a "$wheelhouse/job.log") 2>&1
  #> Run and time each requested stage
  #= For each `stage`, run `stage_$stage`, reporting how long it takes
  #-
  for stage in "$@"; do
    #> Stop if the stage has no function
    #= Run `abort` unless the function `stage_$stage` is defined
    [[ $(type -t "stage_$stage") == function ]] || abort "unknown stage '$stage'"
    #> Run the stage and time it
    time "stage_$stage"
  done
}

#> Run `main` with the script's arguments
main "$@"
