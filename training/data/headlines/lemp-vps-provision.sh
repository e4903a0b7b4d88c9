#!/bin/bash
#> Exit on the first error
set -e
#> Run apt and service restarts without prompts
export DEBIAN_FRONTEND=noninteractive NEEDRESTART_MODE=a
#> Take the site's domain from the first argument
#= Take the site domain from the first argument
site_domain=$1
#> Default to PHP 8.3
#= Take the PHP version from `$PHP_VERSION` or a default
php_ver=${PHP_VERSION:-8.3}
#>> Derive a short account name from the domain
#= Extract `site_user` from the site domain
#-
site_user=$(echo "$site_domain" | tr -cd 'a-z0-9' | cut -c1-16)
#> Set the site's web root
#= Set the web root to `/var/www/$site_domain/public`
web_root=/var/www/$site_domain/public
#> Locate the site's PHP-FPM pool file
#= Set `pool_conf` to `/etc/php/$php_ver/fpm/pool.d/$site_user.conf`
pool_conf=/etc/php/$php_ver/fpm/pool.d/$site_user.conf
#> Set the directory for finished-step markers
#= Set the state directory to `/var/lib/provision/steps`
state_dir=/var/lib/provision/steps
#> List the PHP extensions to install
#= Set `php_exts` to `fpm cli mysql curl gd intl…`
php_exts="fpm cli mysql curl gd intl mbstring xml zip bcmath redis"

#> Print a section heading
banner() {
  printf '\n\e[1;34m### %s\e[0m\n' "$1"
}

#>> Wait until nothing holds the package manager's locks
#= Define `wait_apt` to wait apt: may wait in a loop
#+ Repeatedly, while a process is using `/var/lib/dpkg/lock-frontend` or `/var/lib/apt/lists/lock`, wait for 5 seconds
wait_apt() {
  #+ Wait until no process is using `/var/lib/dpkg/lock-frontend` or `/var/lib/apt/lists/lock`
  while fuser /var/lib/dpkg/lock-frontend /var/lib/apt/lists/lock >/dev/null 2>&1; do
    #> Say that another package manager is running
    #= Print `Waiting for another package manager to finish...`
    echo "Waiting for another package manager to finish..."
    sleep 5
  done
}

#> Install packages once apt is free
#= Define `pkg` to install packages with `apt-get` and more
pkg() {
  wait_apt
  #> Install the given packages, keeping existing config files
  apt-get install -y --no-install-recommends -o Dpkg::Options::=--force-confold "$@"
}

#>> Run a step unless it is marked as done
once() {
  #> Skip the step if its marker exists
  #= Return if `$state_dir/$1` exists
  #-
  if [ -e "$state_dir/$1" ]; then
    #> Say when the step was completed
    #= Print `Skipping $1 (done on $(date -r "$state_dir/$1" +%F))`
    echo "Skipping $1 (done on $(date -r "$state_dir/$1" +%F))"
    return 0
  fi
  banner "$1"
  #> Run the given command
  "$@"
  #> Mark the step as done
  touch "$state_dir/$1"
}

#> Update the system and set hostname, time and locale
base_system() {
  #> Refresh package lists and upgrade everything
  apt-get update -q && apt-get -y dist-upgrade
  #> Install the basic tools
  #= Call `pkg` to install packages with `apt-get` and more
  pkg ca-certificates curl gnupg git unzip acl htop chrony logrotate
  #> Set the hostname, defaulting to `web1` under the domain
  hostnamectl set-hostname "${SERVER_NAME:-web1.$site_domain}"
  #> Add the hostname to `/etc/hosts` if missing
  #= May append `127.0.1.1 $(hostname) $(hostname -s)` to `/etc/hosts`
  grep -q "$(hostname)" /etc/hosts || echo "127.0.1.1 $(hostname) $(hostname -s)" >> /etc/hosts
  #> Set the time zone to UTC
  timedatectl set-timezone UTC
  #>> Uncomment the `en_US.UTF-8` locale
  #-
  sed -i '/^# *en_US.UTF-8/s/^# *//' /etc/locale.gen
  #> Generate the locales and default to US English
  #= Set `LANG=en_US.UTF-8` in the system's default locale settings and more
  locale-gen && update-locale LANG=en_US.UTF-8
  #> Cap the journal at 200 MB
  #= Edit the `SystemMaxUse` lines in `journald.conf`
  #-
  sed -i 's/^#\?SystemMaxUse=.*/SystemMaxUse=200M/' /etc/systemd/journald.conf
}

#> Add a swap file if there is no swap
#-
make_swap() {
  #> Return if swap is already active
  #= Return if the output of `swapon --noheadings --show` is not empty
  [ -z "$(swapon --noheadings --show)" ] || return 0
  #>> Size swap at double the memory, capped at 4 GB
  #= Compute `swap_mb` from `$mem_mb`
  swap_mb=$(( mem_mb < 2048 ? mem_mb * 2 : 4096 ))
  #> Allocate the swap file, falling back to `dd`
  fallocate -l "${swap_mb}M" /swapfile || dd if=/dev/zero of=/swapfile bs=1M count="$swap_mb"
  #> Restrict the swap file to its owner
  chmod 0600 /swapfile
  #> Format and enable the swap file
  #= Format `/swapfile` as swap space and enable swapping to `/swapfile`
  mkswap /swapfile && swapon /swapfile
  #> Enable the swap file at boot
  #= Append `/swapfile none swap sw 0 0` to `/etc/fstab`
  echo '/swapfile none swap sw 0 0' >> /etc/fstab
  #> Lower swappiness now and for future boots
  #= Set kernel parameter `vm.swappiness` to `10`, saving to `90-swap.conf`
  sysctl -w vm.swappiness=10 | tee /etc/sysctl.d/90-swap.conf
}

#> Create the site's user and directories
#= Define `site_account` to create the directories `/var/www/$site_domain/public` and `/var/www/$site_domain/.ssh`; may create the user `$site_user` and create `/var/www/$site_domain`
#-
site_account() {
  #> Create the site user unless it exists
  #= Create the site user unless it exists
  id -u "$site_user" >/dev/null 2>&1 || adduser --disabled-password --gecos "" --home "/var/www/$site_domain" "$site_user"
  #> Create the web root, owned by the site user
  #= Create directory `$web_root` with mode 2750
  install -d -o "$site_user" -g www-data -m 2750 "$web_root"
  #> Create the site user's private `.ssh` directory
  #= Create directory `.ssh` with mode 700, owned by `$site_user`
  install -d -o "$site_user" -g "$site_user" -m 700 "/var/www/$site_domain/.ssh"
  #> Give the site user root's authorized SSH keys
  #= Install `authorized_keys` into `/var/www/$site_domain/.ssh/` with mode 600
  install -o "$site_user" -m 600 /root/.ssh/authorized_keys "/var/www/$site_domain/.ssh/"
  #> Let `www-data` read current and future site files
  #= Set `u:www-data:rX` and `d:u:www-data:rX` in the ACL of `/var/www/$site_domain` recursively
  setfacl -R -m u:www-data:rX -m d:u:www-data:rX "/var/www/$site_domain"
  #> Allow the site user to reload PHP-FPM without a password
  #= Write `/etc/sudoers.d/$site_user`
  echo "$site_user ALL=(root) NOPASSWD: /bin/systemctl reload php$php_ver-fpm" > "/etc/sudoers.d/$site_user"
}

#> Install MariaDB and create the site's database
#= Define `database` to delete data from the table `mysql.global_priv`, drop `test` from the database and restart the service `mariadb`, and more
database() {
  #> Install the MariaDB server and client
  #= Call `pkg mariadb-server mariadb-client`
  pkg mariadb-server mariadb-client
  #> Generate a random database password
  #= Get `db_pass` from 24 random bytes in Base64
  db_pass=$(openssl rand -base64 24 | tr -d '/+=')
  #> Drop anonymous users and the test database
  mariadb -e "DELETE FROM mysql.global_priv WHERE User=''; DROP DATABASE IF EXISTS test;"
  #> Create the site's database and its user
  mariadb <<SQL
CREATE DATABASE IF NOT EXISTS $site_user CHARACTER SET utf8mb4;
CREATE USER IF NOT EXISTS '$site_user'@'localhost' IDENTIFIED BY '$db_pass';
GRANT ALL ON $site_user.* TO '$site_user'@'localhost';
SQL
  #> Give a quarter of the memory to InnoDB's buffer pool
  #= Write `…/mariadb.conf.d/90-tuning.cnf`
  printf '[mysqld]\ninnodb_buffer_pool_size = %dM\n' $((mem_mb / 4)) > /etc/mysql/mariadb.conf.d/90-tuning.cnf
  #> Save the database login in a private file
  #= Write `/root/$site_domain.credentials` and more
  (umask 077; echo "DB_USER=$site_user DB_PASS=$db_pass" > "/root/$site_domain.credentials")
  #> Restart MariaDB
  service mariadb restart
}

#> Install PHP and give the site its own pool
#= Define `php_runtime`, which may download `key.asc` from `apt.example.com` and more
php_runtime() {
  #> Add the PHP repository if this version is unavailable
  #= Update the package lists and more if `apt-cache show` fails
  if ! apt-cache show "php$php_ver-fpm" >/dev/null 2>&1; then
    #> Import the PHP repository's signing key
    #= Download `key.asc` and convert the input from ASCII armor to binary, saving it to `php.gpg`
    curl -fsSL https://apt.example.com/php/key.asc | gpg --dearmor --yes -o /usr/share/keyrings/php.gpg
    #> Add the PHP repository to apt's sources
    #= Write `/etc/apt/sources.list.d/php.list`
    echo "deb [signed-by=/usr/share/keyrings/php.gpg] https://apt.example.com/php $VERSION_CODENAME main" > /etc/apt/sources.list.d/php.list
    #> Refresh the package lists
    apt-get update
  fi
  #> Install each PHP extension for this version
  pkg $(printf "php$php_ver-%s " $php_exts)
  #> Raise PHP's upload limits to 64 MB
  #= Edit `php.ini`
  #-
  sed -i -e 's/^upload_max_filesize.*/upload_max_filesize = 64M/' -e 's/^post_max_size.*/post_max_size = 64M/' "/etc/php/$php_ver/fpm/php.ini"
  #> Work out the number of workers from the memory
  #= Compute `workers` from `$mem_mb`
  workers=$(( mem_mb / 2 / 60 ))
  #> Use at least four workers
  #= Set `workers` to `4` if `$workers` is less than 4
  [ "$workers" -lt 4 ] && workers=4
  #>> Derive the site's pool from the default `www` pool
  #= Write the pool config
  #-
  sed "s/^\[www\]/[$site_user]/; s/^user = .*/user = $site_user/; s#^listen = .*#listen = /run/php/$site_user.sock#" "${pool_conf%/*}/www.conf" > "$pool_conf"
  #> Set the pool's maximum number of children
  #= Edit the pool config
  #-
  sed -i "s/^pm.max_children = .*/pm.max_children = $workers/" "$pool_conf"
  #> Disable the default pool by renaming it
  #= Move `www.conf` to `www.conf.disabled`
  #-
  mv "${pool_conf%/*}/www.conf" "${pool_conf%/*}/www.conf.disabled"
  #> Make this version the default `php`
  #= Select `php$php_ver` as the alternative for `php`
  update-alternatives --set php "/usr/bin/php$php_ver"
  #> Test the PHP-FPM config, then restart it
  "php-fpm$php_ver" -t && systemctl restart "php$php_ver-fpm"
}

#> Install nginx and enable the site
web_server() {
  pkg nginx
  #> Disable nginx's default site
  rm -f /etc/nginx/sites-enabled/default
  #> Hide the nginx version
  #-
  #= Replace `# server_tokens off;` with `server_tokens off;` in `/etc/nginx/nginx.conf`
  sed -i 's/# server_tokens off;/server_tokens off;/' /etc/nginx/nginx.conf
  #> Export the values the template needs
  #= Export `site_domain`, `site_user` and `web_root`
  export site_domain site_user web_root
  #> Render the site's nginx config from the template
  envsubst '$site_domain $site_user $web_root' < templates/vhost.conf > "/etc/nginx/sites-available/$site_domain"
  #> Enable the site in nginx
  #= Create a symbolic link to `/etc/nginx/sites-available/$site_domain` in `sites-enabled`
  ln -sf "/etc/nginx/sites-available/$site_domain" /etc/nginx/sites-enabled/
  #> Generate Diffie-Hellman parameters if missing
  test -s /etc/nginx/dhparam.pem || openssl dhparam -out /etc/nginx/dhparam.pem 2048
  #> Add a placeholder page if the web root is empty
  #= Write `index.html` if the web root is missing or empty
  #+ Write `$web_root/index.html` if directory `$web_root` is missing or empty
  if [ -z "$(ls -A "$web_root")" ]; then
    #> Write a "coming soon" page as the site user
    #= Write `index.html` in the web root
    echo "<h1>$site_domain is coming soon</h1>" | sudo -u "$site_user" tee "$web_root/index.html" >/dev/null
  fi
  #> Reload nginx if its config is valid
  #= Reload the nginx configuration if the nginx configuration is valid
  nginx -t && nginx -s reload
}

#> Get a TLS certificate, or self-sign if that fails
certificate() {
  #> Install Certbot with its nginx plugin
  #= Call `pkg` to call `wait_apt`, then install packages `certbot` and `python3-certbot-nginx`
  pkg certbot python3-certbot-nginx
  #> Start the arguments with the main domain
  #= Set `names` to `-d` and `$site_domain`
  names=(-d "$site_domain")
  #> Include the `www` name if it resolves
  #= Extend `names` if host `www.$site_domain` resolves
  getent hosts "www.$site_domain" >/dev/null && names+=(-d "www.$site_domain")
  #> Request a certificate, self-signing one on failure
  if ! certbot --nginx -n --agree-tos --redirect -m "hostmaster@$site_domain" "${names[@]}"; then
    #> Explain the fallback to a self-signed certificate
    #= Print `Certbot failed, falling back to a self-signed certificate…`
    echo "Certbot failed, falling back to a self-signed certificate for now." >&2
    #> Create a self-signed certificate valid for 30 days
    #= Create a self-signed certificate `$site_domain.crt` with a new `rsa:2048` key in `$site_domain.key`, valid for 30 days, leaving the key unencrypted
    openssl req -x509 -nodes -newkey rsa:2048 -days 30 -subj "/CN=$site_domain" \
      -keyout "/etc/ssl/private/$site_domain.key" -out "/etc/ssl/certs/$site_domain.crt"
  fi
}

#> Set up log rotation, nightly dumps and automatic updates
housekeeping() {
  #> Rotate the site's logs weekly, keeping eight
  cat > "/etc/logrotate.d/$site_user" <<EOF
/var/www/$site_domain/logs/*.log {
  weekly
  rotate 8
  compress
}
EOF
  #>> Schedule a nightly database dump at a random minute
  #= Write `/etc/cron.d/$site_user-dump`
  echo "$((RANDOM % 60)) 3 * * * root mariadb-dump $site_user | gzip > /var/backups/$site_user.sql.gz" > "/etc/cron.d/$site_user-dump"
  #> Preselect automatic updates in debconf
  echo 'unattended-upgrades unattended-upgrades/enable_auto_updates boolean true' | debconf-set-selections
  pkg unattended-upgrades
  #> Remove unneeded packages and clear apt's cache
  apt-get -y autoremove --purge && apt-get clean
}

#> Install Redis as a password-protected cache
object_cache() {
  #> Install the Redis server
  #= Call `pkg` to call `wait_apt`, then install package `redis-server`
  pkg redis-server
  #> Generate a Redis password
  #= Get `redis_pass` with `sha256sum`
  redis_pass=$(head -c 32 /dev/urandom | sha256sum | cut -c1-40)
  #> Set the password in Redis's config
  #-
  sed -i "s/^# requirepass .*/requirepass $redis_pass/" /etc/redis/redis.conf
  #> Cap Redis at an eighth of the memory, with eviction
  printf 'maxmemory %dmb\nmaxmemory-policy allkeys-lru\n' $((mem_mb / 8)) >> /etc/redis/redis.conf
  #> Add the Redis password to the credentials file
  #= Append a line for `REDIS_PASS` to `$site_domain.credentials`
  echo "REDIS_PASS=$redis_pass" >> "/root/$site_domain.credentials"
  #> Restart Redis
  systemctl restart redis-server
}

#> Install Composer after verifying its installer
#= Define `composer_tool` to download from `getcomposer.org` and `https://composer.github.io/installer.sig`; may delete files
#-
composer_tool() {
  #> Download the Composer installer
  #= Download `https://getcomposer.org/installer` to `/tmp/composer-setup.php`
  wget -qO /tmp/composer-setup.php https://getcomposer.org/installer
  #> Fetch the installer's expected signature
  #= Set `want` to the content of a URL on `composer.github.io`
  want=$(wget -qO- https://composer.github.io/installer.sig)
  #> Compute the installer's SHA-384 hash
  #= Run the PHP code `echo hash_file('sha384', '/tmp/composer-setup.php');`, and keep the output in `got`
  got=$(php -r "echo hash_file('sha384', '/tmp/composer-setup.php');")
  #> Delete the installer and fail if the hashes differ
  #= If `$want` is not `$got`, delete `/tmp/composer-setup.php`, then return failure
  [ "$want" = "$got" ] || { rm /tmp/composer-setup.php; echo "Composer installer is corrupt" >&2; return 1; }
  #> Install Composer into `/usr/local/bin`
  php /tmp/composer-setup.php --quiet --install-dir=/usr/local/bin --filename=composer
}

#> Set up deployment by Git push
#= Define `push_deploy` to create a Git repository in `$repo` and more
#-
push_deploy() {
  #> Set the path of the site's bare repository
  #= Set `repo` to `/var/www/$site_domain/site.git`
  repo=/var/www/$site_domain/site.git
  #> Create the bare repository as the site user
  #= Create a bare Git repository in `$repo`
  sudo -u "$site_user" git init --bare --initial-branch=main "$repo"
  #> Write a hook that checks pushes out into the web root
  #= Write `$repo/hooks/post-receive`
  printf '#!/bin/sh\ngit --work-tree=%s checkout -f main\n' "$web_root" > "$repo/hooks/post-receive"
  #> Make the hook executable
  #= Make `post-receive` executable
  chmod +x "$repo/hooks/post-receive"
  #> Give the site user a deploy key without a passphrase
  su - "$site_user" -c "ssh-keygen -q -t ed25519 -N '' -C deploy@$site_domain -f ~/.ssh/id_ed25519"
  #> Show the command that adds the Git remote
  #= Print `Deploy with: git remote add live…`
  echo "Deploy with: git remote add live $site_user@$site_domain:site.git && git push live main"
}

#> Show usage and exit unless given exactly one argument
#= Exit with an error unless there is exactly one argument
[ $# -eq 1 ] || { echo "Usage: $0 <domain>"; exit 2; }
#> Rerun the script with `sudo` if not root
[ "$(whoami)" = root ] || exec sudo -E bash "$0" "$@"
#> Load the distribution's details
. /etc/os-release
#> Exit on unsupported distribution releases
#= May exit with an error, depending on `$ID-$VERSION_ID`
#-
case "$ID-$VERSION_ID" in
  debian-12 | ubuntu-22.04 | ubuntu-24.04) ;;
  *)
    #> Say that this system is not supported
    #= Print `Sorry, $PRETTY_NAME is not supported by this script.`
    echo "Sorry, $PRETTY_NAME is not supported by this script." >&2
    exit 1
    ;;
esac
#> Wait for cloud-init to finish, if present
#= Run `cloud-init status` if the command `cloud-init` is available
if type cloud-init >/dev/null 2>&1; then cloud-init status --wait >/dev/null || true; fi
#> Get the total memory in megabytes
#= Extract `mem_mb` from `free`
#-
mem_mb=$(free -m | awk '/^Mem:/{print $2}')
#> Create the state directory
#= Create directory `$state_dir`
mkdir -p $state_dir
#> Set up the base system once
once base_system
#> Add swap unless running in a container
#= May call `once` to print `make_swap` in the format `\n\e[1;34m### %s\e[0m\n`, call `make_swap`, then create `$state_dir/make_swap` or update its timestamps; unless it returns early; may wipe data
systemd-detect-virt --container --quiet || once make_swap
#> Run the remaining steps, each only once
for s in site_account database php_runtime web_server certificate housekeeping; do
  once $s
done
#> Run any extra steps that were requested
#= Call `once` for each `s`
for s in ${EXTRA_STEPS-object_cache composer_tool push_deploy}; do once "$s"; done
#> Get the HTTP status of the site's home page
code=$(curl -sk -o /dev/null -w '%{http_code}' --resolve "$site_domain:443:127.0.0.1" "https://$site_domain/")
#> Report the status and where the credentials are
#= Print `Site answered with HTTP $code…`
echo "Site answered with HTTP $code. Database credentials are in /root/$site_domain.credentials"
#> Schedule a reboot in one minute if required
#= Reboot the machine if an update has asked for a reboot
if [ -f /var/run/reboot-required ]; then
  shutdown -r +1 "Rebooting to finish provisioning"
fi
