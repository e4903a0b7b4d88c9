#!/bin/sh
#> Make new files writable by the group
#+ Set the file creation mask to `002`, so that only the owner and group can write to new files
umask 002
#> Get the hook's name from how it was called
#= Set `hook_name` to the script's file name
#+ Set `hook_name` to the script's file name
hook_name=${0##*/}
#>> Define the all-zero ID that marks a missing ref
z40=0000000000000000000000000000000000000000
#> Derive the repository name from the current directory
#= Get the base name of `$PWD` without the `.git` suffix
repo_name=`basename "$PWD" .git`
#> Identify the pusher, falling back to the login name
#= Take `pusher` from `$GL_USER` or a default
pusher=${GL_USER:-${REMOTE_USER:-$(id -un)}}
#> Read the maximum file size, defaulting to 5 MiB
max_bytes=$(git config --int hooks.maxfilesize || echo 5242880)
#> Read the mailing list from Git config
recipients=$(git config hooks.mailinglist)
#> Set the path of the repository's audit log
#= Set `audit_log` to `/var/log/gitserver/$repo_name/pushes.log`
audit_log=/var/log/gitserver/$repo_name/pushes.log
#> Set the site's deployment directory
#= Set the site root to `/srv/sites/$repo_name`
site_root=/srv/sites/$repo_name
#> Keep five releases
keep_releases=5
rejected=0
#> Load the server's hook settings if readable
#= Load `/etc/gitserver/hooks.conf` if it is readable
test -r /etc/gitserver/hooks.conf && . /etc/gitserver/hooks.conf

#> Print a policy error and mark the push as rejected
#= Define `deny` to print its arguments as a message to standard error
deny () {
	#> Print the policy message on stderr
	#= Print `"*** [POLICY] $*"`
	echo >&2 "*** [POLICY] $*"
	#> Mark the push as rejected
	rejected=1
}

#> Record a message in the audit log and syslog
audit () {
	#> Append a timestamped entry to the audit log
	#= Append to the audit log
	echo "$(date '+%F %T') $pusher $*" >>"$audit_log"
	#> Send the message to syslog
	logger -t "git-$hook_name" -p local3.info -- "$repo_name: $*"
}

#> Check whether the pusher is in the `git-admins` group
is_admin () {
	#>> Look for `git-admins` among the pusher's groups
	id -nG "$pusher" 2>/dev/null | tr ' ' '\n' | grep -qx git-admins
}

#> Check a commit's message, author and signature
check_commit () {
	#> Get the commit's subject line
	#= Set `subject` to the subject of the latest commit of `$1`
	subject=$(git log -1 --format=%s "$1")
	#> Get the commit author's email address
	#= Get the email from `git show`
	#-
	email=$(git show -s --format=%ae "$1")
	#> Reject subjects longer than 72 characters
	#= Check if the length of `$subject` is greater than 72
	#-
	if test ${#subject} -gt 72
	then
		#> Reject the commit for its long subject
		#= Print `$1: the subject line is ${#subject} characters long…`
		deny "$1: the subject line is ${#subject} characters long (limit 72)"
	fi
	#> Reject fixup, squash and work-in-progress commits
	#= May print `$1: please squash temporary commits before pushing`
	#-
	case "$subject" in
	fixup!*|squash!*|WIP*)
		deny "$1: please squash temporary commits before pushing" ;;
	esac
	#>> Require a ticket number in the subject
	#= May print `$1: no ticket number in the subject`
	echo "$subject" | egrep -q '[A-Z]{2,8}-[0-9]+' || deny "$1: no ticket number in the subject"
	#> Require an `example.com` author address
	#= May print `$1: author $email is not a company address`
	test "${email##*@}" = example.com || deny "$1: author $email is not a company address"
	#> Require a `Signed-off-by` line
	#= May print `$1: missing sign-off`
	git cat-file commit "$1" | sed '1,/^$/d' | grep -q '^Signed-off-by: ' || deny "$1: missing sign-off"
	#> Verify the signature if signed commits are required
	#= May run `git verify-commit`
	#-
	if test "$(git config --bool hooks.requiresigned)" = true
	then
		#> Reject the commit unless its signature is valid
		#= Run `git verify-commit`
		GNUPGHOME=/etc/gitserver/gnupg git verify-commit "$1" 2>/dev/null || deny "$1: bad or missing signature"
	fi
}

#> Check the files that a commit adds or changes
check_files () {
	#> Save the commit's added and modified paths
	git diff-tree -r --no-commit-id --name-only --diff-filter=AM "$1" >"$tmp/paths"
	#> Check each path's size and contents
	#= Loop over the lines of `$tmp/paths`, reading each into `path`
	#-
	while read -r path
	do
		#> Get the file's size in this commit
		#= Set `size` to the size of object `$1:$path` in bytes
		#+ Set `size` to the size of object `$1:$path` in bytes
		size=$(git cat-file -s "$1:$path")
		#> Reject files over the size limit
		#= Print a message if `$size` is greater than `$max_bytes`
		[ "$size" -gt "$max_bytes" ] && deny "$path is $(expr $size / 1024) KiB; use Git LFS for large files"
		#> Run the check that suits the file type
		#= Choose what to do by `$path`
		case $path in
		*.php)
			#> Reject PHP files with syntax errors
			#= Pass `$path` as it is in `$1` through `php`
			git show "$1:$path" | php -l >/dev/null 2>&1 || deny "$path has PHP syntax errors"
			;;
		*.json)
			#> Reject invalid JSON
			#= Pass `$path` as it is in `$1` through `python3`
			git show "$1:$path" | python3 -m json.tool >/dev/null || deny "$path is not valid JSON"
			;;
		*.pem|*.key|.env)
			#> Reject the file as a likely secret
			#= Print `$path looks like a secret and must not be committed`
			deny "$path looks like a secret and must not be committed"
			;;
		esac
		#>> Reject files that still contain conflict markers
		#= May print `$path still contains merge conflict markers`
		if git cat-file blob "$1:$path" | grep -Eq '^(<{7}|>{7}) '
		then
			deny "$path still contains merge conflict markers"
		fi
	done <"$tmp/paths"
	#>> Find paths that differ only in case
	#= Get `clashes` from `git ls-tree`
	#-
	clashes=$(git ls-tree -r --name-only "$1" | sort -f | uniq -di)
	#> Reject the commit if any paths clash
	#= Print `these paths differ only in case…` if `$clashes` is set
	test -z "$clashes" || deny "these paths differ only in case: $clashes"
}

#> Apply the push policy to one ref update
#= Define `check_ref` to check the ref
check_ref () {
	#> Take the old revision, new revision and ref name
	#= Set `oldrev`, `newrev` and `refname`
	oldrev=$1 newrev=$2 refname=$3
	#>> Allow only admins to delete refs
	#-
	if [ "$newrev" = "$z40" ]
	then
		#> Reject the deletion unless the pusher is an admin
		is_admin || deny "only administrators may delete $refname"
		return
	fi
	#> Apply the rules for tags and the main branch
	#= Choose what to do by `$refname`
	case "$refname" in
	refs/tags/*)
		#> Require an annotated tag
		#= May print `${refname#refs/tags/} is a lightweight tag…`
		[ "$(git cat-file -t "$newrev")" = tag ] || deny "${refname#refs/tags/} is a lightweight tag; use git tag -a"
		;;
	refs/heads/main)
		#>> Reject force pushes to `main`
		#= May print `non-fast-forward pushes to main are not allowed`
		git merge-base --is-ancestor "$oldrev" "$newrev" || deny "non-fast-forward pushes to main are not allowed"
		;;
	esac
	#>> Check each commit that the repository does not have yet
	#= For each commit, call `check_commit` and more
	for commit in $(git rev-list --no-merges "$newrev" --not --all)
	do
		#> Check the commit
		#= Call `check_commit` to check the commit
		check_commit "$commit"
		#> Check the commit's files
		#= Call `check_files` with `$commit` to check the files
		check_files "$commit"
	done
}

#> Email a summary of the push
send_summary () {
	#> Return if there are no recipients
	#= Return if `$recipients` is empty
	[ -n "$recipients" ] || return 0
	#> Count the pushed commits
	#= Get the number of commits in `$2` but not in `$1`
	count=$(git rev-list --count "$1..$2")
	#> Mail the commit log and change statistics to the recipients
	{
		#> Print the `To` header
		echo "To: $recipients"
		#> Print the subject header with the commit count
		#= Print `Subject: [$repo_name] $pusher pushed $count commit(s)`
		printf 'Subject: [%s] %s pushed %d commit(s)\n\n' "$repo_name" "$pusher" "$count"
		#> List the pushed commits, oldest first
		git log --reverse --format='%h %an: %s' "$1..$2"
		#> Summarise the changed files
		git diff --stat --summary -M "$1" "$2"
	} | /usr/sbin/sendmail -t -f git@example.com
}

#> Deploy a revision as the site's current release
deploy () {
	#> Name the release directory after the current time
	#= Set `release` to `$site_root/releases/$(date -u +%Y%m%d%H%M%S)`
	release=$site_root/releases/$(date -u +%Y%m%d%H%M%S)
	#> Create the release directory, or return
	#= Create the release directory, or else return
	mkdir -p "$release" || return
	#> Export the revision's files into the release directory
	git archive --format=tar "$1" | (cd "$release" && tar xf -)
	#> Record the revision in `REVISION`
	#= Write `$1` to `$release/REVISION`
	echo "$1" >"$release/REVISION"
	#> Link the shared uploads into the release
	ln -s "$site_root/shared/uploads" "$release/public/uploads"
	#> Install the PHP dependencies, deleting the release on failure
	#-
	#= Install the PHP dependencies, or else delete `$release`, then return failure
	if ! composer install --working-dir="$release" --no-dev --optimize-autoloader --no-interaction
	then
		#> Say that the previous release stays live
		#= Print `composer failed, the previous release stays live`
		echo "composer failed, the previous release stays live" >&2
		#> Delete the release directory
		#= Delete `$release`
		rm -rf "$release"
		return 1
	fi
	#> Run the database migrations
	php "$release/artisan" migrate --force
	#> Give the `www-data` group the storage and cache directories
	#= Change the group of `$release/storage` and `$release/bootstrap/cache` to `www-data`
	chgrp -R www-data "$release/storage" "$release/bootstrap/cache"
	#> Make the storage directories group-writable and setgid
	find "$release/storage" -type d -exec chmod 2775 {} \;
	#>> Switch the `current` link to the new release atomically
	#= Symlink `$site_root/next` to `$release` and more
	ln -sfn "$release" "$site_root/next" && mv -T "$site_root/next" "$site_root/current"
	#> Reload PHP-FPM
	#= Reload the service `php8.2-fpm.service`
	sudo -n systemctl reload php8.2-fpm.service
	#> Restart the site's worker processes
	#= Restart the Supervisor program `"$repo_name-worker:*"`
	sudo -n supervisorctl restart "$repo_name-worker:*"
	#>> Delete all but the newest releases
	#= Delete items picked from `ls`
	ls -1dt "$site_root"/releases/* | tail -n +$((keep_releases + 1)) | xargs rm -rf
	#> Record the deployment in the audit log
	#= Log `deployed $1 to $release`
	audit "deployed $1 to $release"
}

#> Create a temporary directory or exit
#= Create a temporary directory, or else exit
tmp=$(mktemp -d) || exit 1
#> Delete the temporary directory on exit or signal
trap 'rm -rf "$tmp"' 0 1 2 15

#> Run the steps for the hook being called
#= Choose a branch by the value of `$hook_name`; may delete data
case $hook_name in
pre-receive)
	#> Refuse pushes while the repository is frozen
	#= Exit with an error if `$GIT_DIR/FROZEN` exists and `is_admin` fails
	#-
	if [ -f "$GIT_DIR/FROZEN" ] && ! is_admin
	then
		#> Show the reason for the freeze
		#= Print `This repository is frozen: $(head -1 "$GIT_DIR/FROZEN")`
		echo "This repository is frozen: $(head -1 "$GIT_DIR/FROZEN")" >&2
		exit 1
	fi
	#> Get the disk usage percentage
	#= Extract `used` from `df`
	#-
	used=$(df -P . | awk 'NR == 2 { sub(/%/, "", $5); print $5 }')
	#> Reject the push if the disk is nearly full
	#= May print `the server is almost out of disk space…`
	[ "$used" -lt 97 ] || deny "the server is almost out of disk space (${used}% used)"
	#> Check each pushed ref
	#= Call `check_ref` for each line
	#-
	while read old new ref
	do
		#> Check this ref update
		#= Call `check_ref`
		check_ref "$old" "$new" "$ref"
	done
	#> Explain the rejection if any check failed
	#= Print a block of text if `$rejected` does not equal 0
	#-
	if [ $rejected -ne 0 ]
	then
		#> Print the rejection notice on stderr
		cat >&2 <<-EOF
		Your push was rejected. Fix the problems above and try again.
		The rules are at https://wiki.example.com/git-policy
		EOF
	fi
	#> Exit with failure if the push was rejected
	#= Exit with status `$rejected`
	exit $rejected
	;;
post-receive)
	#> Log, announce and deploy each pushed ref
	#= For each line, may call `send_summary`; may delete files
	#-
	while read old new ref
	do
		#> Record the ref update in the audit log
		#= Log the message `$ref $old -> $new`
		audit "$ref $old -> $new"
		#> Skip refs that were just created or deleted
		#= Skip this round if `$old` is `$z40` or `$new` is `$z40`
		[ "$old" = "$z40" -o "$new" = "$z40" ] && continue
		#> Send the summary of the push
		#= Call `send_summary`, which may send email
		send_summary "$old" "$new"
		#> Deploy pushes to the `production` branch
		#= May call `deploy` to install the PHP dependencies and more; may delete `$release` and the items that it is given
		[ "${ref#refs/heads/}" = production ] && deploy "$new"
	done
	#> Notify the CI server of the push, warning on failure
	#= Request `"https://ci.example.com/git/notifyCommit?url=$repo_name"` and discard the response
	wget -q -T 10 -O /dev/null "https://ci.example.com/git/notifyCommit?url=$repo_name" || echo "warning: could not reach CI"
	#> Mirror the repository to each `mirror-` remote
	#= For each mirror, in the background, mirror all local refs to `$mirror`, ignoring hangups
	#-
	for mirror in $(git remote | grep '^mirror-')
	do
		#> Push a full mirror in the background
		nohup git push --mirror --quiet "$mirror" </dev/null >/dev/null 2>&1 &
	done
	#> Create the directory for web metadata
	mkdir -p info/web
	#>> Save the date of the newest commit for the web view
	git for-each-ref --sort=-committerdate --count=1 --format='%(committerdate:iso8601)' >info/web/last-modified
	#> Finish by refreshing the info for plain HTTP clients
	exec git update-server-info
	;;
*)
	#> Say which hook names are supported
	#= Print `$0: link this script as pre-receive or post-receive`
	echo "$0: link this script as pre-receive or post-receive" >&2
	exit 1
	;;
esac
