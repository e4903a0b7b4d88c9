#!/bin/sh
#> Make new files writable by the group
umask 002
#> Get the hook's name from how it was called
hook_name=${0##*/}
#>> Define the all-zero ID that marks a missing ref
z40=0000000000000000000000000000000000000000
#> Derive the repository name from the current directory
repo_name=`basename "$PWD" .git`
#> Identify the pusher, falling back to the login name
pusher=${GL_USER:-${REMOTE_USER:-$(id -un)}}
#> Read the maximum file size, defaulting to 5 MiB
max_bytes=$(git config --int hooks.maxfilesize || echo 5242880)
#> Read the mailing list from Git config
recipients=$(git config hooks.mailinglist)
#> Set the path of the repository's audit log
audit_log=/var/log/gitserver/$repo_name/pushes.log
#> Set the site's deployment directory
site_root=/srv/sites/$repo_name
#> Keep five releases
keep_releases=5
rejected=0
#> Load the server's hook settings if readable
test -r /etc/gitserver/hooks.conf && . /etc/gitserver/hooks.conf

#> Print a policy error and mark the push as rejected
deny () {
	#> Print the policy message on stderr
	echo >&2 "*** [POLICY] $*"
	#> Mark the push as rejected
	rejected=1
}

#> Record a message in the audit log and syslog
audit () {
	#> Append a timestamped entry to the audit log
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
	subject=$(git log -1 --format=%s "$1")
	#> Get the commit author's email address
	email=$(git show -s --format=%ae "$1")
	#> Reject subjects longer than 72 characters
	if test ${#subject} -gt 72
	then
		#> Reject the commit for its long subject
		deny "$1: the subject line is ${#subject} characters long (limit 72)"
	fi
	#> Reject fixup, squash and work-in-progress commits
	case "$subject" in
	fixup!*|squash!*|WIP*)
		deny "$1: please squash temporary commits before pushing" ;;
	esac
	#>> Require a ticket number in the subject
	echo "$subject" | egrep -q '[A-Z]{2,8}-[0-9]+' || deny "$1: no ticket number in the subject"
	#> Require an `example.com` author address
	test "${email##*@}" = example.com || deny "$1: author $email is not a company address"
	#> Require a `Signed-off-by` line
	git cat-file commit "$1" | sed '1,/^$/d' | grep -q '^Signed-off-by: ' || deny "$1: missing sign-off"
	#> Verify the signature if signed commits are required
	if test "$(git config --bool hooks.requiresigned)" = true
	then
		#> Reject the commit unless its signature is valid
		GNUPGHOME=/etc/gitserver/gnupg git verify-commit "$1" 2>/dev/null || deny "$1: bad or missing signature"
	fi
}

#> Check the files that a commit adds or changes
check_files () {
	#> Save the commit's added and modified paths
	git diff-tree -r --no-commit-id --name-only --diff-filter=AM "$1" >"$tmp/paths"
	#> Check each path's size and contents
	while read -r path
	do
		#> Get the file's size in this commit
		size=$(git cat-file -s "$1:$path")
		#> Reject files over the size limit
		[ "$size" -gt "$max_bytes" ] && deny "$path is $(expr $size / 1024) KiB; use Git LFS for large files"
		#> Run the check that suits the file type
		case $path in
		*.php)
			#> Reject PHP files with syntax errors
			git show "$1:$path" | php -l >/dev/null 2>&1 || deny "$path has PHP syntax errors"
			;;
		*.json)
			#> Reject invalid JSON
			git show "$1:$path" | python3 -m json.tool >/dev/null || deny "$path is not valid JSON"
			;;
		*.pem|*.key|.env)
			#> Reject the file as a likely secret
			deny "$path looks like a secret and must not be committed"
			;;
		esac
		#>> Reject files that still contain conflict markers
		if git cat-file blob "$1:$path" | grep -Eq '^(<{7}|>{7}) '
		then
			deny "$path still contains merge conflict markers"
		fi
	done <"$tmp/paths"
	#>> Find paths that differ only in case
	clashes=$(git ls-tree -r --name-only "$1" | sort -f | uniq -di)
	#> Reject the commit if any paths clash
	test -z "$clashes" || deny "these paths differ only in case: $clashes"
}

#> Apply the push policy to one ref update
check_ref () {
	#> Take the old revision, new revision and ref name
	oldrev=$1 newrev=$2 refname=$3
	#>> Allow only admins to delete refs
	if [ "$newrev" = "$z40" ]
	then
		#> Reject the deletion unless the pusher is an admin
		is_admin || deny "only administrators may delete $refname"
		return
	fi
	#> Apply the rules for tags and the main branch
	case "$refname" in
	refs/tags/*)
		#> Require an annotated tag
		[ "$(git cat-file -t "$newrev")" = tag ] || deny "${refname#refs/tags/} is a lightweight tag; use git tag -a"
		;;
	refs/heads/main)
		#>> Reject force pushes to `main`
		git merge-base --is-ancestor "$oldrev" "$newrev" || deny "non-fast-forward pushes to main are not allowed"
		;;
	esac
	#>> Check each commit that the repository does not have yet
	for commit in $(git rev-list --no-merges "$newrev" --not --all)
	do
		#> Check the commit
		check_commit "$commit"
		#> Check the commit's files
		check_files "$commit"
	done
}

#> Email a summary of the push
send_summary () {
	#> Return if there are no recipients
	[ -n "$recipients" ] || return 0
	#> Count the pushed commits
	count=$(git rev-list --count "$1..$2")
	#> Mail the commit log and change statistics to the recipients
	{
		#> Print the `To` header
		echo "To: $recipients"
		#> Print the subject header with the commit count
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
	release=$site_root/releases/$(date -u +%Y%m%d%H%M%S)
	#> Create the release directory, or return
	mkdir -p "$release" || return
	#> Export the revision's files into the release directory
	git archive --format=tar "$1" | (cd "$release" && tar xf -)
	#> Record the revision in `REVISION`
	echo "$1" >"$release/REVISION"
	#> Link the shared uploads into the release
	ln -s "$site_root/shared/uploads" "$release/public/uploads"
	#> Install the PHP dependencies, deleting the release on failure
	if ! composer install --working-dir="$release" --no-dev --optimize-autoloader --no-interaction
	then
		#> Say that the previous release stays live
		echo "composer failed, the previous release stays live" >&2
		#> Delete the release directory
		rm -rf "$release"
		return 1
	fi
	#> Run the database migrations
	php "$release/artisan" migrate --force
	#> Give the `www-data` group the storage and cache directories
	chgrp -R www-data "$release/storage" "$release/bootstrap/cache"
	#> Make the storage directories group-writable and setgid
	find "$release/storage" -type d -exec chmod 2775 {} \;
	#>> Switch the `current` link to the new release atomically
	ln -sfn "$release" "$site_root/next" && mv -T "$site_root/next" "$site_root/current"
	#> Reload PHP-FPM
	sudo -n systemctl reload php8.2-fpm.service
	#> Restart the site's worker processes
	sudo -n supervisorctl restart "$repo_name-worker:*"
	#>> Delete all but the newest releases
	ls -1dt "$site_root"/releases/* | tail -n +$((keep_releases + 1)) | xargs rm -rf
	#> Record the deployment in the audit log
	audit "deployed $1 to $release"
}

#> Create a temporary directory or exit
tmp=$(mktemp -d) || exit 1
#> Delete the temporary directory on exit or signal
trap 'rm -rf "$tmp"' 0 1 2 15

#> Run the steps for the hook being called
case $hook_name in
pre-receive)
	#> Refuse pushes while the repository is frozen
	if [ -f "$GIT_DIR/FROZEN" ] && ! is_admin
	then
		#> Show the reason for the freeze
		echo "This repository is frozen: $(head -1 "$GIT_DIR/FROZEN")" >&2
		exit 1
	fi
	#> Get the disk usage percentage
	used=$(df -P . | awk 'NR == 2 { sub(/%/, "", $5); print $5 }')
	#> Reject the push if the disk is nearly full
	[ "$used" -lt 97 ] || deny "the server is almost out of disk space (${used}% used)"
	#> Check each pushed ref
	while read old new ref
	do
		#> Check this ref update
		check_ref "$old" "$new" "$ref"
	done
	#> Explain the rejection if any check failed
	if [ $rejected -ne 0 ]
	then
		#> Print the rejection notice on stderr
		cat >&2 <<-EOF
		Your push was rejected. Fix the problems above and try again.
		The rules are at https://wiki.example.com/git-policy
		EOF
	fi
	#> Exit with failure if the push was rejected
	exit $rejected
	;;
post-receive)
	#> Log, announce and deploy each pushed ref
	while read old new ref
	do
		#> Record the ref update in the audit log
		audit "$ref $old -> $new"
		#> Skip refs that were just created or deleted
		[ "$old" = "$z40" -o "$new" = "$z40" ] && continue
		#> Send the summary of the push
		send_summary "$old" "$new"
		#> Deploy pushes to the `production` branch
		[ "${ref#refs/heads/}" = production ] && deploy "$new"
	done
	#> Notify the CI server of the push, warning on failure
	wget -q -T 10 -O /dev/null "https://ci.example.com/git/notifyCommit?url=$repo_name" || echo "warning: could not reach CI"
	#> Mirror the repository to each `mirror-` remote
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
	echo "$0: link this script as pre-receive or post-receive" >&2
	exit 1
	;;
esac
