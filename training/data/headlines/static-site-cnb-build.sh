#!/usr/bin/env bash
#> Exit on errors and failed pipes
#+ Exit on errors and detect pipe failures
set -eo pipefail
#> Take the layers directory from the environment or first argument
#= Take the layers directory from `$CNB_LAYERS_DIR` or a default
layers_dir="${CNB_LAYERS_DIR:-$1}"
#> Take the platform directory from the environment or second argument
#= Set `platform_dir` to `$CNB_PLATFORM_DIR`, or `$2` if that is empty
platform_dir="${CNB_PLATFORM_DIR:-$2}"
#> Set the path of the Hugo layer
#= Set `hugo_layer` to `${layers_dir}/hugo`
hugo_layer="${layers_dir}/hugo"
#> Set the path of the nginx layer
#= Set `nginx_layer` to `${layers_dir}/nginx`
nginx_layer="${layers_dir}/nginx"
#> Read the buildpack's version from `buildpack.toml`
#= Extract `bp_version` from `yj`
bp_version="$(yj -t < "${CNB_BUILDPACK_DIR}/buildpack.toml" | jq -r .buildpack.version)"
#> Default the web root to `public`
#= Set `web_root` to `$BP_WEB_ROOT`, or `public` if that is empty
web_root="${BP_WEB_ROOT:-public}"
#> Load the buildpack's output helpers
#= Load `output.sh`
source "${CNB_BUILDPACK_DIR}/lib/output.sh"

#> Print a platform setting, or its default
#-
setting() {
  #> Print the setting's file if it exists, otherwise the default
  #= Print the contents of `${platform_dir}/env/$1` or print `$2`
  #-
  if [[ -f "${platform_dir}/env/$1" ]]; then
    #> Print the setting's file from the platform directory
    cat "${platform_dir}/env/$1"
  else
    #> Print the second argument
    echo "$2"
  fi
}

#>> Check whether a cached layer already has the wanted version
layer_is_current() {
  #> Fail if the layer's directory or metadata is missing
  #= Return failure unless `$1` is a directory and `$1.toml` exists
  [[ -d "$1" && -f "$1.toml" ]] || return 1
  #> Look for the version in the layer's metadata
  grep -qxF "version = \"$2\"" "$1.toml"
}

#> Write a layer's metadata file
describe_layer() {
  #> Write the layer's types and version to its TOML file
  cat > "$1.toml" <<TOML
[types]
cache = true
build = true
launch = $3

[metadata]
version = "$2"
TOML
}

#> Install Hugo into its layer unless it is cached
#= Define `provide_hugo`, which may download `https://github.com/gohugoio/hugo/releases/download/v${v…` and more; may delete `$hugo_layer`
provide_hugo() {
  #> Read the Hugo version setting, with a default
  #= Get the version from `setting BP_HUGO_VERSION`
  local version="$(setting BP_HUGO_VERSION 0.124.1)"
  #>> Translate the machine type to `amd64` or `arm64`
  #= Get `goarch` from the machine architecture
  local goarch="$(uname -m | sed -e 's/x86_64/amd64/' -e 's/aarch64/arm64/')"
  #> Reuse the cached layer or download Hugo afresh
  #= May delete files and more, depending on `layer_is_current`
  if layer_is_current "${hugo_layer}" "${version}"; then
    #> Say that the cached Hugo is reused
    #= Run `output::detail` with `Reusing Hugo ${version} from the previous build`
    output::detail "Reusing Hugo ${version} from the previous build"
  else
    #> Delete the old Hugo layer
    #= Delete `${hugo_layer}`
    rm -rf "${hugo_layer}"
    #> Create the layer's `bin` directory
    mkdir -p "${hugo_layer}/bin"
    #> Download Hugo and extract its binary into the layer
    #= Download `https://github.com/gohugoio/hugo/releases/download/v${version}/hugo_ex…` and extract `hugo` from the tar archive into `${hugo_layer}/bin`
    curl -sSfL "https://github.com/gohugoio/hugo/releases/download/v${version}/hugo_extended_${version}_linux-${goarch}.tar.gz" |
      tar -xz -C "${hugo_layer}/bin" hugo
  fi
  #> Write the Hugo layer's metadata
  #= Call `describe_layer` to write `$hugo_layer.toml`
  describe_layer "${hugo_layer}" "${version}" false
  #> Put Hugo first on `PATH`
  #= Add `${hugo_layer}/bin` to the front of the exported variable `PATH`
  export PATH="${hugo_layer}/bin:${PATH}"
}

#> Install and configure nginx in its layer
#= Define `provide_nginx` to write `nginx.conf`, `PORT.default` and more
provide_nginx() {
  #> Pin the version to 1.24.0
  #= Set `version` to `1.24.0`
  local version=1.24.0
  #> Download nginx unless the layer is current
  #= Extract the archive `/tmp/nginx.tgz` into `${nginx_layer}` and more if `layer_is_current` fails
  #-
  if ! layer_is_current "${nginx_layer}" "${version}"; then
    #> Download nginx for this stack
    #= Run `fetch_dependency` with `"https://binaries.example.com/nginx/${CNB_STACK_ID}/nginx-${version}.tgz" /tmp/nginx.tgz`
    fetch_dependency "https://binaries.example.com/nginx/${CNB_STACK_ID}/nginx-${version}.tgz" /tmp/nginx.tgz
    #> Create the nginx layer and unpack into it
    #= Extract the archive `/tmp/nginx.tgz` into `${nginx_layer}`
    mkdir -p "${nginx_layer}" && tar -xf /tmp/nginx.tgz -C "${nginx_layer}"
  fi
  #> Create the layer's configuration and launch directories
  #= Create directories `${nginx_layer}/conf`, `${nginx_layer}/env.launch` and `${nginx_layer}/exec.d`
  mkdir -p "${nginx_layer}"/{conf,env.launch,exec.d}
  #> Write `nginx.conf` with the web root filled in
  #= Write `${nginx_layer}/conf/nginx.conf`
  #-
  sed "s|{{root}}|${PWD}/${web_root}|g" "${CNB_BUILDPACK_DIR}/templates/nginx.conf" > "${nginx_layer}/conf/nginx.conf"
  #> Set the default launch port to 8080
  #= Write `8080` without a trailing newline to `PORT.default`
  printf 8080 > "${nginx_layer}/env.launch/PORT.default"
  #> Install the `set-port` launch helper
  #= Install `set-port` into `${nginx_layer}/exec.d/` with mode 0755
  install -m 0755 "${CNB_BUILDPACK_DIR}/bin/set-port" "${nginx_layer}/exec.d/"
  #> Convert the site's redirects to nginx rules, if any
  #= Write `redirects.conf` if `_redirects` exists and is not empty
  if [[ -s _redirects ]]; then
    #>> Turn each redirect line into an nginx `location` rule
    #= Write `${nginx_layer}/conf/redirects.conf`
    #-
    awk '!/^#/ && NF >= 2 { printf "location = %s { return %s %s; }\n", $1, ($3 ? $3 : 301), $2 }' _redirects > "${nginx_layer}/conf/redirects.conf"
  fi
  #> Set up basic authentication if a password is configured
  if [[ -n "$(setting BP_BASIC_AUTH_PASSWORD)" ]]; then
    #> Hash the configured password
    hashed="$(setting BP_BASIC_AUTH_PASSWORD | openssl passwd -apr1 -stdin)"
    #> Write the user and hash to `htpasswd`
    #= Write `${nginx_layer}/conf/htpasswd`
    echo "$(setting BP_BASIC_AUTH_USER preview):${hashed}" > "${nginx_layer}/conf/htpasswd"
    #> Uncomment the `auth_basic` lines in `nginx.conf`
    #-
    #= Replace a match of `# *auth_basic` with `auth_basic` in `nginx.conf`
    sed -i 's/# *auth_basic/auth_basic/' "${nginx_layer}/conf/nginx.conf"
  fi
  #> Stop if the nginx configuration is invalid
  #= Run `${nginx_layer}/sbin/nginx` with `-t -q -c "${nginx_layer}/conf/nginx.conf"`
  "${nginx_layer}/sbin/nginx" -t -q -c "${nginx_layer}/conf/nginx.conf" || output::fatal "The generated nginx.conf is invalid"
  #> Write the nginx layer's metadata
  #= Call `describe_layer` to write `$nginx_layer.toml`
  describe_layer "${nginx_layer}" "${version}" true
}

#> Shrink the images and precompress the text assets
#= Define `optimise`, which may write `$asset.gz` and more; may delete what `find` finds in `$BP_WEB_ROOT` and what `find` finds in `public`
optimise() {
  #> Optimise the PNG files if `oxipng` is installed
  if command -v oxipng > /dev/null; then
    #> Optimise the PNG files in the web root in parallel
    find "${web_root}" -name '*.png' -print0 | xargs -0 -r -P 4 oxipng --quiet --strip safe
  fi
  #> Precompress HTML, CSS and JavaScript files over 1 KB
  #-
  #= In a loop, compress `${asset}` with gzip, keeping the original; and run `brotli`
  while IFS= read -r -d '' asset; do
    #> Write a gzipped copy of the asset
    #= Compress `${asset}` with gzip, keeping the original
    gzip --keep --force --best "${asset}"
    #> Write a Brotli copy of the asset
    #= Run `brotli` with `--force --output="${asset}.br" "${asset}"`
    brotli --force --output="${asset}.br" "${asset}"
  done < <(find "${web_root}" -type f -size +1k -regex '.*\.\(html\|css\|js\)' -print0)
  #> Delete source maps and `.DS_Store` files from the web root
  #= Delete certain files under `${web_root}`
  find "${web_root}" \( -name '*.map' -o -name .DS_Store \) -delete
}

#> Print the buildpack's title and version
#= Run `output::title` with `Static Site Buildpack ${bp_version}`
output::title "Static Site Buildpack ${bp_version}"
#>> Refuse a web root that is absolute or contains `..`
#= May run `output::fatal` with `BP_WEB_ROOT must be a path inside…`
if [[ "${web_root}" == /* || "${web_root}" == *..* ]]; then
  #> Stop, saying that the web root must be inside the application
  #= Run `output::fatal` with `BP_WEB_ROOT must be a path inside the application…`
  output::fatal "BP_WEB_ROOT must be a path inside the application, not '${web_root}'"
fi
#> Build with Hugo if the site has a Hugo configuration
#-
#= If `hugo.toml` exists or `config.toml` exists, run `hugo`; may delete files
if [[ -f hugo.toml || -f config.toml ]]; then
  #> Provide Hugo
  #= Call `provide_hugo`, which may download `https://github.com/gohugoio/hugo/releases/download/v${v…` and more; may delete `$hugo_layer`
  provide_hugo
  #> Warn if the `themes` directory is empty
  #= May run `output::warn` with `The themes directory is empty…`
  if [[ -d themes && -z "$(ls -A themes)" ]]; then
    #> Suggest checking out the submodules
    #= Run `output::warn` with `The themes directory is empty…`
    output::warn "The themes directory is empty. Did you forget to check out submodules?"
  fi
  #> Build the minified site into the web root
  #= Run `hugo`
  HUGO_ENVIRONMENT=production hugo --minify --gc --cacheDir "${hugo_layer}/cache" --destination "${web_root}"
fi
#> Stop if the web root has no `index.html`
#= Run `output::fatal` if `index.html` in the web root is missing
[[ -f "${web_root}/index.html" ]] || output::fatal "No index.html was found in ${web_root}"
#> Block crawlers in `robots.txt` if indexing is turned off
#= May write `robots.txt` in the web root
if [[ "$(setting BP_NOINDEX false)" == true ]]; then
  #> Write a `robots.txt` that blocks all crawlers
  #= Write `robots.txt` in the web root
  printf 'User-agent: *\nDisallow: /\n' > "${web_root}/robots.txt"
fi
#> Optimise the site
#= Call `optimise`, which may write `$asset.gz` and more; may delete what `find` finds in `$BP_WEB_ROOT` and what `find` finds in `public`
optimise
#> Provide nginx
#= Call `provide_nginx` to write `nginx.conf`, `PORT.default` and more
provide_nginx
#>> Delete everything but the web root unless keeping the sources
if [[ "$(setting BP_KEEP_SOURCES false)" != true ]]; then
  #> Delete everything here except the web root's top directory
  find . -mindepth 1 -maxdepth 1 ! -name "${web_root%%/*}" -exec rm -rf {} +
fi
#> Declare nginx as the default web process
#= Write `launch.toml`
cat > "${layers_dir}/launch.toml" <<TOML
[[processes]]
type = "web"
command = ["${nginx_layer}/sbin/nginx", "-c", "${nginx_layer}/conf/nginx.conf"]
default = true
TOML
#> Count the HTML pages in the web root
#= Get the count of `.html` files under the web root
pages="$(find "${web_root}" -name '*.html' | wc -l)"
#> Report the page count and site size
#= Run `output::detail` with `Serving ${pages} pages…`
output::detail "Serving ${pages} pages ($(du -sh "${web_root}" | cut -f1)) from ${web_root}"
#> Write the site's bill of materials for the launch image
#= Run `syft`
syft "dir:${web_root}" --quiet -o "cyclonedx-json=${layers_dir}/launch.sbom.cdx.json"
#> Delete the downloaded nginx archive
rm -f /tmp/nginx.tgz
