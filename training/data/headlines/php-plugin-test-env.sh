#!/usr/bin/env bash
#> Print the usage and exit with fewer than three arguments
#= Exit with an error if there are fewer than 3 arguments
#-
if [ $# -lt 3 ]; then
	#> Print the usage line
	#= Print the usage
	echo "usage: $0 <db-name> <db-user> <db-pass> [db-host] [wp-version] [phase]"
	exit 1
fi
#> Take the database name from the first argument
#= Take `DB_NAME` from the first argument
DB_NAME=$1
#> Take the database user from the second argument
#= Take the database user from the second argument
DB_USER=$2
DB_PASS=$3
#> Default the database host to `localhost`
#= Take the database host from the fourth argument, if given
DB_HOST=${4-localhost}
#> Default the WordPress version to `latest`
#= Take `WP_VERSION` from the fifth argument, if given
WP_VERSION=${5-latest}
#> Set the plugin slug
SLUG='event-tickets-lite'
#> Remember the current directory as the plugin directory
#= Set `PLUGIN_DIR` to the current directory
PLUGIN_DIR=$PWD
#>> Strip the trailing slash from the temporary directory
#-
#= Rework `TMPDIR` with `sed`
TMPDIR=$(echo ${TMPDIR-/tmp} | sed -e "s/\/$//")
#> Choose where WordPress is installed
#= Default `WP_CORE_DIR` to `$TMPDIR/wordpress`
WP_CORE_DIR=${WP_CORE_DIR-$TMPDIR/wordpress}
#> Choose where the test library is installed
#= Default `WP_TESTS_DIR` to `$TMPDIR/wordpress-tests-lib`
WP_TESTS_DIR=${WP_TESTS_DIR-$TMPDIR/wordpress-tests-lib}
#> Get PHP's major and minor version
#= Run the PHP code `echo PHP_MAJOR_VERSION . "." . PHP_MINOR_VERSION;`, and keep the output in `PHP_MM`
PHP_MM=$(php -r 'echo PHP_MAJOR_VERSION . "." . PHP_MINOR_VERSION;')
#> Put Composer's tools first on `PATH`
#= Add `$PLUGIN_DIR/vendor/bin:$HOME/.composer/vendor/bin` to the front of the exported variable `PATH`
export PATH="$PLUGIN_DIR/vendor/bin:$HOME/.composer/vendor/bin:$PATH"
#> Lift Composer's memory limit
#= Export `COMPOSER_MEMORY_LIMIT` as `-1`
export COMPOSER_MEMORY_LIMIT=-1

#> Download a URL to a file with `curl` or `wget`
#+ Download `$1` with `curl` or `wget`
grab() {
	if [ `which curl` ]; then
		#> Download the URL to the file with `curl`
		curl -sL "$1" > "$2"
	elif [ `which wget` ]; then
		#> Download the URL to the file with `wget`
		wget -nv -O "$2" "$1"
	else
		#> Say that no download tool is installed
		#= Print `Neither curl nor wget is installed…`
		echo "Neither curl nor wget is installed, cannot download $1"
		exit 1
	fi
}

#> Print a status message in green
status() {
	echo -e "\n\033[32m$1\033[0m\n"
}

#> Choose the `sed` in-place option for this system
#= Choose `SED_INPLACE`
#-
if [[ $(uname -s) == 'Darwin' ]]; then
	SED_INPLACE='-i.bak'
else
	SED_INPLACE='-i'
fi
#> Stop on errors and trace commands
set -ex

#> Configure PHP and install the Composer dependencies
prepare_php() {
	#> Find the loaded `php.ini`
	#= Get `INI` from `php`
	local INI=$(php --ini | grep 'Loaded Configuration' | sed -e 's|.*:\s*||')
	#> Raise PHP's memory limit to 1 GB
	echo "memory_limit = 1G" | sudo tee -a "$INI" > /dev/null
	#> Disable Xdebug, or install PCOV when measuring coverage
	#= May delete data and more, depending on `$COVERAGE`
	if [[ "$COVERAGE" != "1" ]]; then
		#> Remove the Xdebug configuration, ignoring failure
		phpenv config-rm xdebug.ini || echo "xdebug is not enabled"
	else
		#> Install the PCOV extension
		pecl install pcov
	fi
	#> Install Imagick unless it is already loaded
	#-
	php -m | grep -qi '^imagick$' || printf "\n" | pecl install imagick
	#> Pick the PHPUnit version for this PHP version
	#= Set `PHPUNIT_CONSTRAINT`, depending on `$PHP_MM`
	#-
	case "$PHP_MM" in
		7.2|7.3) PHPUNIT_CONSTRAINT='^8.5' ;;
		*) PHPUNIT_CONSTRAINT='^9.6' ;;
	esac
	#> Validate the Composer files strictly
	#= Run `composer validate`
	composer validate --strict --no-check-publish
	#> Require the chosen PHPUnit version without installing it
	#= Run `composer require` (add dependencies) with `--dev --no-update "phpunit/phpunit:$PHPUNIT_CONSTRAINT"`
	composer require --dev --no-update "phpunit/phpunit:$PHPUNIT_CONSTRAINT"
	#> Update the Composer dependencies
	composer update --prefer-dist --no-progress --no-interaction
}

#> Download WordPress and its test library
prepare_wordpress() {
	#> Resolve `latest` to a version number
	#= Call `grab` if `$WP_VERSION` is `latest`
	#-
	if [ "$WP_VERSION" == 'latest' ]; then
		#> Download the WordPress version list
		#= Call `grab` to download `https://api.wordpress.org/core/version-check/1.7/` with `curl` or `wget`
		grab https://api.wordpress.org/core/version-check/1.7/ $TMPDIR/wp-latest.json
		#>> Take the first version number in the list
		#= Get `WP_VERSION` from `wp-latest.json`
		#-
		WP_VERSION=$(grep -o '"version":"[^"]*' $TMPDIR/wp-latest.json | head -1 | sed 's/"version":"//')
	fi
	#> Create the WordPress and test library directories
	mkdir -p $WP_CORE_DIR $WP_TESTS_DIR
	#> Download the WordPress archive
	#= Call `grab` to download `wordpress-${WP_VERSION}.tar.gz` with `curl` or `wget`
	grab https://wordpress.org/wordpress-${WP_VERSION}.tar.gz $TMPDIR/wordpress.tar.gz
	#> Unpack WordPress into the core directory
	#= Extract the archive `wordpress.tar.gz` into `$WP_CORE_DIR`
	tar --strip-components=1 -zxmf $TMPDIR/wordpress.tar.gz -C $WP_CORE_DIR
	#> Export the PHPUnit includes for this version
	#= Run `svn export` with `$WP_TESTS_DIR/includes`
	svn export --quiet --force https://develop.svn.wordpress.org/tags/$WP_VERSION/tests/phpunit/includes/ $WP_TESTS_DIR/includes
	#> Create the test configuration if it is missing
	#= Copy `tests/wp-tests-config-sample.php` to `$WP_TESTS_DIR/wp-tests-config.php` and more if `wp-tests-config.php` is missing
	if [ ! -f "$WP_TESTS_DIR"/wp-tests-config.php ]; then
		#> Copy the sample test configuration
		#= Copy `tests/wp-tests-config-sample.php` to `wp-tests-config.php`
		cp tests/wp-tests-config-sample.php "$WP_TESTS_DIR"/wp-tests-config.php
		#> Put the database name into the test configuration
		sed $SED_INPLACE "s/%DB_NAME%/$DB_NAME/" "$WP_TESTS_DIR"/wp-tests-config.php
		#> Put the database credentials into the test configuration
		sed $SED_INPLACE -e "s/%DB_USER%/$DB_USER/" -e "s/%DB_PASS%/$DB_PASS/" "$WP_TESTS_DIR"/wp-tests-config.php
		#>> Uncomment the `WP_DEBUG` setting
		sed $SED_INPLACE "/WP_DEBUG/s|^// *||" "$WP_TESTS_DIR"/wp-tests-config.php
	fi
	#> Link the plugin into WordPress
	#= Symlink `$WP_CORE_DIR/wp-content/plugins/$SLUG` to the plugin directory
	ln -nsf "$PLUGIN_DIR" "$WP_CORE_DIR/wp-content/plugins/$SLUG"
}

#> Start MySQL and recreate the test database
#-
prepare_db() {
	#> Split the database host into name and port
	#= Set the local array `PARTS` to the words in `${DB_HOST//\:/ }`
	local PARTS=(${DB_HOST//\:/ })
	#> Build the MySQL connection options
	#= Set `CONN`
	local CONN="--user=$DB_USER --password=$DB_PASS --host=${PARTS[0]} --port=${PARTS[1]:-3306}"
	#> Start MySQL unless it is running
	#= Start service `mysql` unless it is active
	systemctl is-active --quiet mysql || sudo systemctl start mysql
	#> Allow 20 tries
	local TRIES=20
	#> Wait for MySQL to answer, exiting when tries run out
	#= Wait until `mysqladmin ping` succeeds, or give up
	#+ Wait until `mysqladmin ping` succeeds, or give up
	while ! mysqladmin ping $CONN --silent; do
		#> Use up one try
		#= Decrease `TRIES` by 1
		TRIES=$((TRIES-1))
		#> Exit if no tries are left
		#= Exit with an error if `$TRIES` is at most 0
		[ $TRIES -gt 0 ] || { echo "MySQL did not come up in time"; exit 1; }
		sleep 2
	done
	#> Drop and recreate the database
	mysql $CONN -e "DROP DATABASE IF EXISTS $DB_NAME; CREATE DATABASE $DB_NAME CHARACTER SET utf8mb4"
	#> Import the compressed event fixtures
	gunzip -c tests/_data/events.sql.gz | mysql $CONN $DB_NAME
}

#> Set up the site, Apache and the browser driver
#= Define `prepare_browser` to prepare the browser
prepare_browser() {
	#> Create the WordPress configuration
	#= Run `wp config create`
	wp config create --path=$WP_CORE_DIR --dbname=$DB_NAME --dbuser=$DB_USER --dbpass=$DB_PASS --force
	#> Install the test site
	#= Run `wp core install`
	wp core install --path=$WP_CORE_DIR --url=http://tickets.test --title=Test --admin_user=admin --admin_email=admin@example.com
	#> Activate the plugin
	#= Run `wp plugin activate`
	wp plugin activate $SLUG --path=$WP_CORE_DIR
	#> Map `tickets.test` to this machine in `/etc/hosts`
	#= Append the text `127.0.0.1 tickets.test` to `/etc/hosts`
	echo "127.0.0.1 tickets.test" | sudo tee -a /etc/hosts
	#> Write the Apache site with the WordPress directory as root
	#= Write `tickets.conf` with text from `tests/ci/vhost.conf`
	#-
	sed "s?%DOCROOT%?$WP_CORE_DIR?g" tests/ci/vhost.conf | sudo tee /etc/apache2/sites-available/tickets.conf
	#> Enable Apache's rewrite and FastCGI modules
	#= Enable Apache modules `rewrite` and `proxy_fcgi`
	sudo a2enmod rewrite proxy_fcgi
	#> Replace the default Apache site with `tickets`
	#= Disable the Apache site `000-default` and enable Apache site `tickets`
	sudo a2dissite 000-default && sudo a2ensite tickets
	#> Give `www-data` ownership of `wp-content`
	#= Change the owner and group of `wp-content` to `www-data` recursively
	sudo chown -R www-data:www-data $WP_CORE_DIR/wp-content
	#> Restart Apache
	#= Restart service `apache2`
	sudo service apache2 restart
	#> Use display 99
	#= Export `DISPLAY` as `:99.0`
	export DISPLAY=:99.0
	#> Start a virtual display in the background
	#= In the background, run `Xvfb`
	Xvfb :99 -screen 0 1280x1024x24 -ac > /dev/null 2>&1 &
	#> Start ChromeDriver in the background
	#= In the background, run `chromedriver`, writing the output and errors to `chromedriver.log`
	chromedriver --port=4444 --url-base=/wd/hub &> $TMPDIR/chromedriver.log &
	#> Save the background process ID to a file
	#= Write the process ID of the last background job to `chromedriver.pid`
	echo $! > $TMPDIR/chromedriver.pid
}

#> Run the linters and test suites
#= Define `run_checks` to run the checks: signal the process `$(cat $TMPDIR/chromedriver.pid)`
run_checks() {
	#> Check the syntax of PHP files outside `vendor`
	find . -path ./vendor -prune -o -name '*.php' -print0 | xargs -0 -n1 -P4 php -l > /dev/null
	#> List the PHP files changed in this commit range
	#= Get `CHANGED` from `git diff`
	CHANGED=$(git diff --name-only --diff-filter=ACMR "$TRAVIS_COMMIT_RANGE" | grep '\.php$' || true)
	#> Check the coding standards of any changed files
	#= Run `phpcs` if `$CHANGED` is set
	if [ "$CHANGED" != "" ]; then
		phpcs --standard=phpcs.xml.dist --report=full -s $CHANGED
	fi
	#> Analyse the code with PHPStan
	#= Run `phpstan analyse`
	phpstan analyse --memory-limit=1G --no-progress
	#> Run PHPUnit and write a coverage report
	#= Run `phpunit`
	phpunit --configuration phpunit.xml.dist --coverage-clover build/logs/clover.xml
	#> Run the `multisite` tests
	#= Run `phpunit` with `--group multisite`
	WP_MULTISITE=1 phpunit --group multisite
	#> Run the acceptance tests, showing Apache's errors on failure
	#= Run `codecept run acceptance`, or else print the last 100 lines of `error.log`
	codecept run acceptance --steps || { sudo tail -n 100 /var/log/apache2/error.log; exit 1; }
	#> Stop ChromeDriver
	#= Send SIGTERM to the process whose ID is in `chromedriver.pid`
	#-
	kill $(cat $TMPDIR/chromedriver.pid)
	#> Fail if the debug log has any entries
	#= May print the contents of `debug.log`, then exit
	#-
	if [ -s $WP_CORE_DIR/wp-content/debug.log ]; then
		#> Show the debug log
		#= Print the contents of `debug.log`
		cat $WP_CORE_DIR/wp-content/debug.log
		exit 1
	fi
}

#> Publish the plugin to its Subversion repository
#= Define `ship`, which may install the npm dependencies and more; may delete data
ship() {
	#> Skip deployment for pull requests
	#= Return unless `false` is `$TRAVIS_PULL_REQUEST`
	#-
	if [[ "false" != "$TRAVIS_PULL_REQUEST" ]]; then
		#> Say that pull requests are not deployed
		echo "Not deploying pull requests."
		return
	fi
	#> Read the version from the plugin header
	#= Get the header version from `$SLUG.php`
	HEADER_VERSION=$(grep -i '^ \* Version:' $SLUG.php | awk '{print $NF}' | tr -d '\r')
	#> Read the stable tag from `readme.txt`
	#= Get `README_VERSION` from `readme.txt`
	#-
	README_VERSION=$(sed -n 's/^Stable tag: *//p' readme.txt)
	#> Exit if the header and readme versions differ
	#-
	#= Exit with an error unless `$HEADER_VERSION` is `$README_VERSION`
	if [ "$HEADER_VERSION" != "$README_VERSION" ]; then
		#> Report the version mismatch
		#= Print `Version mismatch: $SLUG.php says $HEADER_VERSION…`
		echo "Version mismatch: $SLUG.php says $HEADER_VERSION, readme.txt says $README_VERSION" 1>&2
		exit 1
	fi
	#> Install the packages and build the assets
	#= Install the npm dependencies and run the npm script `build`
	npm ci && npm run build
	#> Generate the translation template
	#= Run `wp i18n make-pot`
	wp i18n make-pot . languages/$SLUG.pot --exclude=node_modules,tests,vendor
	#> Compile each translation file
	#= Run `msgfmt` for each `PO`
	for PO in languages/*.po; do
		#> Compile the translation to a `.mo` file
		#= Run `msgfmt` with `-o "${PO%.po}.mo" "$PO"`
		msgfmt -o "${PO%.po}.mo" "$PO"
	done
	#> Set the Subversion checkout directory
	#= Set `SVN_DIR` to `$TMPDIR/svn-$SLUG`
	SVN_DIR="$TMPDIR/svn-$SLUG"
	#> Check out the top level of the plugin repository
	#= Run `svn checkout` with `https://svn.example.com/plugins/$SLUG/`
	svn checkout --depth immediates "https://svn.example.com/plugins/$SLUG/" "$SVN_DIR"
	#> Fetch all of `trunk`
	#= Run `svn update` with `$SVN_DIR/trunk`
	svn update --set-depth infinity "$SVN_DIR/trunk"
	#> Mirror the plugin into `trunk`, deleting excluded and stale files
	rsync -rc --exclude-from="$PLUGIN_DIR/.distignore" "$PLUGIN_DIR/" "$SVN_DIR/trunk/" --delete --delete-excluded
	#> Enter the Subversion checkout
	#= Change to `$SVN_DIR`
	cd "$SVN_DIR"
	#> Add all new files to Subversion
	#= Run `svn add`
	svn add . --force > /dev/null
	#>> Remove the missing files from Subversion
	svn status | grep '^!' | sed 's/! *//' | xargs -I% svn rm %@
	#> Copy `trunk` to the version's tag
	#= Run `svn cp trunk` with `tags/$HEADER_VERSION`
	svn cp trunk "tags/$HEADER_VERSION"
	#> Stop tracing commands
	set +x
	#> Commit the release to Subversion
	#= Run `svn commit` with `Release $HEADER_VERSION`
	svn commit -m "Release $HEADER_VERSION" --non-interactive --username "$SVN_USERNAME" --password "$SVN_PASSWORD"
	#> Announce that the plugin was deployed
	#= Print `Version $HEADER_VERSION of $SLUG has been deployed`
	status "Version $HEADER_VERSION of $SLUG has been deployed"
}

#> Run the requested phase, `install` by default
#= Choose a branch by the value of `${6:-install}`; may delete data
case "${6:-install}" in
	install)
		#> Announce the WordPress and PHP versions
		#= Print `Installing WordPress $WP_VERSION on PHP $PHP_MM`
		status "Installing WordPress $WP_VERSION on PHP $PHP_MM"
		#> Prepare PHP
		prepare_php
		#> Prepare WordPress
		#= Call `prepare_wordpress`
		prepare_wordpress
		#> Prepare the database
		prepare_db
		#> Prepare the browser unless it is skipped
		#= Call `prepare_browser` if `$SKIP_BROWSER` is empty
		[ -n "$SKIP_BROWSER" ] || prepare_browser
		;;
	script) run_checks ;;
	deploy) ship ;;
esac
