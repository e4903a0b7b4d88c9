#!/bin/bash
#> Get the script's name
#-
PROG=`basename $0`
#> Get the installer's absolute path
SELF=`cd \`dirname $0\` && pwd`/$PROG
#> Set the product version and build number
#= Set `LW_VERSION` to `12.4.1` and set `LW_BUILD` to `8817`
LW_VERSION=12.4.1 LW_BUILD=8817
#> Default the install location to `/opt/ledgerworks`
#= Default `LW_HOME` to `/opt/ledgerworks`
LW_HOME=${LW_HOME:-/opt/ledgerworks}
#> Default the data directory to `/var/opt/ledgerworks`
#= Default `LW_DATA` to `/var/opt/ledgerworks`
LW_DATA=${LW_DATA:-/var/opt/ledgerworks}
#> Set the service account's user and group
#= Set `LW_USER` to `ledger` and set `LW_GROUP` to `ledger`
LW_USER=ledger LW_GROUP=ledger
#> Name a timestamped install log
#= Set the log file to ``/var/tmp/ledgerworks_install_`date +%d%b%Y_%H%M%S`.log``
LOGFILE=/var/tmp/ledgerworks_install_`date +%d%b%Y_%H%M%S`.log
#> Name a staging directory after the process ID
STAGE=${TMPDIR:-/tmp}/lwstage.$$
#> Set the path of the list of installed files
#= Set `MANIFEST` to `$LW_HOME/.install/manifest.lst`
MANIFEST=$LW_HOME/.install/manifest.lst
#> Reset the error count
#= Set `ERRORS` to `0`
ERRORS=0

#> Append a timestamped line to the log file
writeLog()
{
    echo "`date '+%m/%d/%Y %H:%M:%S'` $*" >> $LOGFILE
}

#> Show a message and log it
display()
{
    echo "$*"
    writeLog "$*"
}

#> Delete the staging directory and exit
#-
#= Define `finish`, which may delete `$STAGE`; then exit
finish()
{
    #> Restore terminal echo
    #= Make the terminal show what is typed
    #+ Make the terminal show what is typed
    stty echo 2>/dev/null
    #> Delete the staging directory if it exists
    #= Delete `$STAGE` if it exists
    [ -d "$STAGE" ] && rm -rf "$STAGE"
    #> Exit with the given code, or zero
    #= Exit with status `${1:-0}`
    exit ${1:-0}
}

#>> Prompt for a variable, keeping its value as the default
promptFor()
{
    #> Skip prompting in silent mode
    [ "x$SILENT" = "xtrue" ] && return
    #> Get the named variable's current value
    eval current=\$$1
    #> Show the prompt with the current value
    printf "%s [%s]: " "$2" "$current"
    #> Read the user's input
    read input
    #> Store any input in the named variable
    #= Set the variable named by `$1` to `$input` if `$input` is set
    [ -n "$input" ] && printf -v "$1" '%s' "$input"
}

#> Read a property from the response file
#= Define `getProp` to print the prop, based on `$RESPONSE_FILE`
getProp()
{
    #-
    sed -n "s/^[ ]*$1[ ]*=[ ]*//p" "$RESPONSE_FILE" | tr -d '\r' | tail -1
}

#> Find a Java installation of version 17 or later
#= Define `findJava` to find java: may set `JAVA_HOME`
findJava()
{
    #> Try each likely Java home in turn
    #-
    #= Loop over `$JAVA_HOME` and 3 more, with each in `dir`
    for dir in "$JAVA_HOME" /usr/lib/jvm/* /usr/java/latest /opt/java/*
    do
        #> Skip directories without a `java` executable
        #= Skip this round unless `$dir/bin/java` is executable
        [ -x "$dir/bin/java" ] || continue
        #>> Extract the major version from Java's version banner
        #= Get `major` by running `$dir/bin/java`
        major=`"$dir/bin/java" -version 2>&1 | awk -F'"' '/version/ {print $2}' | cut -d. -f1`
        #> Log the Java version found
        #= Log `Found Java $major in $dir`
        writeLog "Found Java $major in $dir"
        #> Use this Java if it is version 17 or later
        #= Set `JAVA_HOME` to `$dir` if `$major` is at least 17
        #-
        if [ "$major" -ge 17 ] 2>/dev/null
        then
            JAVA_HOME=$dir; export JAVA_HOME
            return 0
        fi
    done
    return 1
}

#> Count unmet system prerequisites
checkPrereqs()
{
    #> Check that each required RPM is installed
    #-
    #= For each rpm name, may increase `ERRORS` by 1
    for rpmName in glibc libaio fontconfig unzip
    do
        #> Report the package and count an error if missing
        #= Increase `ERRORS` by 1 if package `$rpmName` is not installed
        #-
        if ! rpm -q --quiet $rpmName
        then
            display "  ERROR: required package $rpmName is not installed."
            #> Add one to the error count
            #-
            ERRORS=`expr $ERRORS + 1`
        fi
    done
    #> Get the hard limit on open files
    #= Set `maxFiles` to the hard limit on open files
    maxFiles=`ulimit -Hn`
    #> Warn if the open file limit is below 16384
    #= May call `display` with `WARNING: the open file limit…`
    [ $maxFiles -lt 16384 ] && display "  WARNING: the open file limit is $maxFiles; 16384 is recommended."
    #> Count an error if the HTTPS port is in use
    #-
    #= Increase `ERRORS` by 1, depending on what `netstat` shows
    if netstat -an | grep LISTEN | grep -q "[.:]$HTTPS_PORT "
    then
        #> Report the busy port
        #= Call `display` with `ERROR: port $HTTPS_PORT is already…`
        display "  ERROR: port $HTTPS_PORT is already in use by another process."
        let ERRORS=ERRORS+1
    fi
    #> Count an error if no suitable Java is found
    #= Call `findJava`, or else increase `ERRORS` by 1
    findJava || { display "  ERROR: Java 17 or later was not found."; let ERRORS++; }
}

#> Stop the server, killing it if it lingers
stopServer()
{
    #> Read the server's process ID
    #= Set `pid` to the contents of `$LW_DATA/run/server.pid`
    pid=`cat $LW_DATA/run/server.pid 2>/dev/null`
    #> Return if the server is not running
    #= Return if `$pid` is empty or process `$pid` is missing
    [ -n "$pid" ] && ps -p $pid > /dev/null || return 0
    #> Run the shutdown script as the service user
    #= Run `shutdown.sh`, as user `$LW_USER`, in a login shell, appending the output and errors to `$LOGFILE` as the calling user
    su - $LW_USER -c "$LW_HOME/bin/shutdown.sh" >> $LOGFILE 2>&1
    #> Wait up to a minute for the process to end
    timeout 60 tail --pid=$pid -f /dev/null
    #> Force-kill the server if it is still running
    #= If process `$pid` exists, force-kill process `$pid` with SIGKILL
    ps -p $pid > /dev/null && kill -9 $pid
}

#> Remove the product, optionally deleting its data
#= Define `uninstall` to unregister the service `ledgerworks` and delete `/etc/init.d/ledgerworks` and more; may delete the user `ledger`
uninstall()
{
    #> Stop the server
    #= Call `stopServer`, which may kill the process `$pid`
    stopServer
    #> Unregister the service and delete its init script
    chkconfig --del ledgerworks; rm -f /etc/init.d/ledgerworks
    #> Delete every file listed in the manifest
    #= Change to `$LW_HOME`; on success, delete the items from `tr`, splitting the input at NULs
    #-
    (cd $LW_HOME && tr '\n' '\0' < $MANIFEST | xargs -0 rm -f)
    #> Delete the empty directories left behind
    find $LW_HOME -depth -type d -empty -exec rmdir {} \;
    #> Delete the data and service user when purging
    #= Delete `$LW_DATA` and delete user `$LW_USER` if `$PURGE` is `true`
    #-
    if [ "$PURGE" = "true" ]
    then
        #> Delete the data directory
        #= Delete `$LW_DATA`
        rm -rf $LW_DATA
        #> Delete the service user
        userdel $LW_USER
    fi
    #> Say that the product was removed
    #= Call `display` with `LedgerWorks has been removed from this system.`
    display "LedgerWorks has been removed from this system."
}

#> Clean up and exit when interrupted
#= On SIGHUP, SIGINT or SIGTERM, do this (call `display` to print `Installation interrupted.`, then log `Installation interrupted.`; after that, call `finish`, which may delete `$STAGE`)
trap 'display "Installation interrupted."; finish 3' 1 2 15
#> Read the command-line switches
#+ Parse the options
while [ "$1" != "" ]
do
    #-
    case $1 in
        -silent)
            #> Switch to silent mode with the given response file
            SILENT=true; RESPONSE_FILE=$2; shift
            ;;
        -uninstall) MODE=uninstall ;;
        -purge) PURGE=true ;;
        *)
            #> Show the valid switches
            #= Print the usage
            echo "Usage: $PROG [-silent response.properties] [-uninstall [-purge]]"
            exit 2
            ;;
    esac
    shift
done
#> Uninstall and exit if requested
#= If `$MODE` is `uninstall`, call `uninstall` to unregister the service `ledgerworks` and delete `/etc/init.d/ledgerworks` and more; may delete the user `ledger`, then exit
[ "$MODE" = uninstall ] && { uninstall; finish; }
#> Log the system details
#= Log `` Installer $LW_VERSION.$LW_BUILD started on `uname -a` ``
writeLog "Installer $LW_VERSION.$LW_BUILD started on `uname -a`"

#> Take answers from the response file, or show the licence
if [ "$SILENT" = true ]
then
    #> Read the licence acceptance from the response file
    #= Get `ACCEPT` from `getProp`
    ACCEPT=`getProp license.accepted`
    #> Read the HTTPS port from the response file
    #= Get `HTTPS_PORT` from `getProp`
    HTTPS_PORT=`getProp server.https.port`
    #> Read the database URL from the response file
    #= Get `JDBC_URL` from `getProp`
    JDBC_URL=`getProp database.url`
else
    #>> Page through the licence text embedded in this script
    sed -n '/^__LICENSE__$/,/^__PAYLOAD__$/p' "$SELF" | sed '1d;$d' | ${PAGER:-more}
    #> Ask whether the user accepts the licence
    #= Call `promptFor ACCEPT` with `Do you accept the license agreement…`
    promptFor ACCEPT "Do you accept the license agreement? (yes/no)"
fi
#> Exit unless the licence was accepted
#= May call `display`, then exit
#-
if [ "`echo $ACCEPT | tr '[A-Z]' '[a-z]'`" != "yes" ]
then
    display "You must accept the license agreement to install LedgerWorks."
    finish 1
fi
#> Default the HTTPS port to 8443
#= Set `HTTPS_PORT` to `8443` if it is unset or empty
#+ Set `HTTPS_PORT` to `8443` if it is unset or empty
: ${HTTPS_PORT:=8443}
#> Ask for the installation directory
#= Call `promptFor LW_HOME` with `Installation directory`
promptFor LW_HOME "Installation directory"
#> Ask for the HTTPS port
#= Call `promptFor HTTPS_PORT` with `HTTPS port for the web console`
promptFor HTTPS_PORT "HTTPS port for the web console"
#> Ask for the database URL
#= Call `promptFor JDBC_URL` with `JDBC URL of the LedgerWorks database`
promptFor JDBC_URL "JDBC URL of the LedgerWorks database"
#> Exit if the port is not a number
#= Exit unless the start of `$HTTPS_PORT` matches `'[0-9][0-9]*$'`
expr "$HTTPS_PORT" : '[0-9][0-9]*$' > /dev/null || { display "The port must be a number."; finish 1; }

#> Stop and back up an existing installation
#= If `$LW_HOME/version.txt` exists, call `stopServer` and more; may delete files
if [ -f $LW_HOME/version.txt ]
then
    #> Read the previously installed version
    #= Get the old version from `version.txt`
    OLD_VERSION=`head -1 $LW_HOME/version.txt`
    #> Announce the upgrade from the old version
    #= Call `display` with `Version $OLD_VERSION was found in $LW_HOME…`
    display "Version $OLD_VERSION was found in $LW_HOME and will be upgraded."
    stopServer
    #> Archive the old configuration and extensions
    #= Compress the input with gzip, saving to `backup_$OLD_VERSION.tar.gz`, with input from `tar cf`
    tar cf - -C $LW_HOME conf extensions | gzip -9 > $LW_DATA/backup_$OLD_VERSION.tar.gz
    #> Delete the old libraries and work files
    #= Delete `$LW_HOME/lib` and `$LW_HOME/work/*`
    rm -rf $LW_HOME/lib $LW_HOME/work/*
fi
#> Check the prerequisites
#= Call `checkPrereqs` to check the prereqs
checkPrereqs
#> Exit if any prerequisite check failed
#-
#= Exit if `$ERRORS` is greater than 0
if [ $ERRORS -gt 0 ]
then
    #> Report the number of failed checks
    #= Call `display` with `$ERRORS prerequisite check(s) failed…`
    display "$ERRORS prerequisite check(s) failed. See $LOGFILE for details."
    finish 4
fi

#> Create the staging directory or exit
#= Create directory `$STAGE` with mode 700, or else exit
mkdir -m 700 $STAGE || finish 5
#>> Find the line where the embedded payload starts
#+ Set `SKIP` to the line number plus 1, for the first line of `$SELF` matching `^__PAYLOAD__$`
SKIP=`awk '/^__PAYLOAD__$/ { print NR + 1; exit }' "$SELF"`
#>> Decode the embedded payload into the staging directory
#= Decode the input from Base64, saving to `payload.cpio.gz`, with input from `tail`
tail -n +$SKIP "$SELF" | base64 -d > $STAGE/payload.cpio.gz
#> Exit if the payload is corrupt
#= Exit unless `payload.cpio.gz` is an intact gzip file
gzip -t $STAGE/payload.cpio.gz || { display "The installer is damaged. Please download it again."; finish 6; }
#> Create the service group if needed
groupadd -f -r $LW_GROUP
#> Create the service user if it is missing
#= May create system user `$LW_USER`
grep "^$LW_USER:" /etc/passwd > /dev/null || useradd -r -g $LW_GROUP -d $LW_DATA -c "LedgerWorks service" $LW_USER
#> Create the install and data directories
#= Create directories `$LW_HOME/.install` and 3 more
mkdir -p $LW_HOME/.install $LW_DATA/run $LW_DATA/logs $LW_DATA/security
#> Change to the install directory or exit
#= Change to `$LW_HOME`, or else exit
cd $LW_HOME || finish 5
#> Extract the payload, overwriting existing files
#-
gunzip -c $STAGE/payload.cpio.gz | cpio -idmu 2>> $LOGFILE
#> Record the payload's file list in the manifest
#-
gunzip -c $STAGE/payload.cpio.gz | cpio -it 2> /dev/null > $MANIFEST
#> Create missing config files from their samples
#= For each `sample`, copy `$sample` to `${sample%.sample}` unless `${sample%.sample}` exists
for sample in conf/*.sample
do
    #> Copy the sample unless its config already exists
    #= Copy `$sample` to `${sample%.sample}` unless `${sample%.sample}` exists
    [ -f "${sample%.sample}" ] || cp "$sample" "${sample%.sample}"
done
#>> Escape the JDBC URL for use in a sed replacement
#= Get `SAFE_URL` from `$JDBC_URL`
#-
SAFE_URL=$(printf '%s' "$JDBC_URL" | sed 's/[&|\\]/\\&/g')
#> Fill in the database URL and port
#-
sed -i "s|@JDBC_URL@|$SAFE_URL|; s|@HTTPS_PORT@|$HTTPS_PORT|" conf/server.properties
#> Set the session timeout in `web.xml` to 30
#= Run `xmlstarlet ed` with `conf/web.xml`
xmlstarlet ed -L -u '//_:session-timeout' -v 30 conf/web.xml
#> Size the heap at half the memory
#= Extract `HEAP_MB` from `free`
#-
HEAP_MB=`free -m | awk '/Mem:/ { print int($2 / 2) }'`
#> Write the Java home and heap size to `setenv.sh`
#= Write `bin/setenv.sh`
printf 'JAVA_HOME=%s\nJAVA_OPTS="-Xms512m -Xmx%sm"\n' "$JAVA_HOME" $HEAP_MB > bin/setenv.sh
#> Convert the scripts to Unix line endings
dos2unix -q bin/*.sh

#> Set the keystore path
#= Set `KEYSTORE` to `$LW_DATA/security/console.p12`
KEYSTORE=$LW_DATA/security/console.p12
#> Create a keystore if there is none
#= Run `$JAVA_HOME/bin/keytool` and more if `$KEYSTORE` is missing
#-
if [ ! -f $KEYSTORE ]
then
    #> Generate a random keystore password
    #= Get `STOREPASS` from 16 bytes of `/dev/urandom` as hexadecimal bytes
    #-
    STOREPASS=`od -An -N16 -tx1 /dev/urandom | tr -d ' \n'`
    #> Generate a self-signed key pair for this host
    $JAVA_HOME/bin/keytool -genkeypair -alias console -keyalg RSA -validity 825 -dname "CN=`hostname`" -keystore $KEYSTORE -storepass $STOREPASS
    #> Save the keystore password in the server properties
    #= Append `keystore.password=$STOREPASS` to `conf/server.properties`
    echo "keystore.password=$STOREPASS" >> conf/server.properties
fi
#> Give the service user the data and configuration
chown -R $LW_USER:$LW_GROUP $LW_DATA $LW_HOME/conf
#> Make the properties files and keystore private
chmod 600 conf/*.properties $KEYSTORE
#> Update the database schema as the service user
su $LW_USER -c "$JAVA_HOME/bin/java -cp 'lib/*' com.example.ledger.SchemaTool --update" >> $LOGFILE 2>&1
#> Save the exit code
RC=$?
#> Exit if the schema update failed
#= Exit unless `$RC` equals 0
[ $RC -eq 0 ] || { display "The schema update failed with code $RC."; finish 7; }
#> Raise the service user's open file limit
#= Write `$LW_USER - nofile 65536` to `ledgerworks.conf`
echo "$LW_USER - nofile 65536" > /etc/security/limits.d/ledgerworks.conf
#> Add the native libraries to the linker's search path
#= Write `/etc/ld.so.conf.d/ledgerworks.conf` and update the shared library cache
echo $LW_HOME/lib/native > /etc/ld.so.conf.d/ledgerworks.conf && /sbin/ldconfig
#> Install the init script
#= Copy `bin/ledgerworks.init` to `/etc/init.d/ledgerworks`
cp -f bin/ledgerworks.init /etc/init.d/ledgerworks
#> Start the service in runlevels 3 to 5
#= Make service `ledgerworks` start at boot
/sbin/chkconfig --level 345 ledgerworks on
#> Open the HTTPS port if firewalld is running
#= Reload the saved firewall rules and more if `firewalld` is running
if firewall-cmd --state > /dev/null 2>&1
then
    #> Open the port permanently and reload the firewall
    #= Open port `$HTTPS_PORT/tcp` in the firewall and more
    firewall-cmd --permanent --add-port=$HTTPS_PORT/tcp && firewall-cmd --reload
fi
#> Install the licence key if one is beside the installer
#= Copy `` `dirname $SELF`/license.key `` to `$LW_HOME/conf/license.key` if `` `dirname $SELF`/license.key `` is readable
#-
if [ -r "`dirname $SELF`/license.key" ]
then
    #> Copy the licence key into the configuration directory
    cp "`dirname $SELF`/license.key" $LW_HOME/conf/license.key
    #> Read the licence's expiry date
    #= Extract `EXPIRES` from `license.key`
    EXPIRES=`grep '^Expires:' $LW_HOME/conf/license.key | cut -d' ' -f2`
    #> Show when the licence expires
    #= Call `display` with `Your license has been installed…`
    display "Your license has been installed and is valid until $EXPIRES."
fi
#> Record the installed version
#= Write `$LW_VERSION` to `version.txt`
echo $LW_VERSION > version.txt
#> Start LedgerWorks
#= Run `/etc/init.d/ledgerworks start`
/etc/init.d/ledgerworks start
#> Show the console address
#= Call `display` with ``Installation complete. Open https://`hostname`:$HTTPS_PORT/console to continue.``
display "Installation complete. Open https://`hostname`:$HTTPS_PORT/console to continue."
#> Clean up and exit successfully
finish 0
