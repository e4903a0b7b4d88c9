#!/bin/bash
#> Get this script's name
PROG=$(basename "$0")
#> Read the upstream remote from Git config, defaulting to `origin`
upstream_remote=$(git config --get toolbox.remote || echo origin)
#> Set the pattern of protected branches
protected_re='^(main|master|develop|release/.*)$'
#> Default the stale limit to 90 days
: ${STALE_DAYS:=90}
#> Start with force turned off
force=false

#> Use colours only when output is a terminal
if test -t 1 && [ "$(tput colors 2>/dev/null || echo 0)" -ge 8 ]; then
	#> Get the terminal code for red
	red=$(tput setaf 1)
	#> Get the terminal code that resets colours
	reset=$(tput sgr0)
else
	#> Leave the colour codes empty
	red='' reset=''
fi

#> Print a fatal message in red and exit
abort() {
	#> Print the message in red on stderr
	echo -e "${red}fatal:${reset} $1" 1>&2
	#> Exit with the given status, or 128
	exit "${2:-128}"
}

#> Ask a yes-or-no question unless forced
confirm() {
	#> Succeed without asking when forced
	$force && return 0
	#> Prompt on the terminal for a one-key answer
	read -r -n 1 -p "$1 [y/N] " answer </dev/tty
	#> Print a blank line
	echo
	#> Succeed only if the answer is yes
	[[ $answer == [yY] ]]
}

#> Abort unless inside a Git work tree
git rev-parse --is-inside-work-tree &>/dev/null || abort "not a git repository (or any of the parent directories)"
#> Find the top of the work tree
toplevel=$(git rev-parse --show-toplevel)
#> Find the Git directory shared by all worktrees
common_dir="$(git rev-parse --path-format=absolute --git-common-dir)"

#>> Print the remote's default branch, guessing if it is unknown
trunk() {
	local ref
	#> Look up the branch that the remote's `HEAD` points to
	ref=$(git symbolic-ref --quiet "refs/remotes/$upstream_remote/HEAD" 2>/dev/null)
	#> Print the branch name and return if one was found
	if [ -n "$ref" ]; then
		#>> Print the ref without its remote prefix
		echo "${ref#refs/remotes/$upstream_remote/}"
		return
	fi
	#> Print the first of `main`, `trunk` or `master` that exists
	for candidate in main trunk master; do
		#> Print the candidate and stop if that branch exists
		git show-ref -q --verify "refs/heads/$candidate" && { echo "$candidate"; break; }
	done
}

#> Abort if there are unstaged or staged changes
require_clean() {
	#> Refresh the index quietly
	git update-index -q --ignore-submodules --refresh
	#> Abort if there are unstaged changes
	if ! git diff-files --quiet --ignore-submodules; then
		abort "cannot $1: you have unstaged changes"
	fi
	#> Abort if there are staged changes
	git diff-index --cached --quiet --ignore-submodules HEAD -- || abort "cannot $1: your index contains uncommitted changes"
}

#>> Delete local branches that are merged, squashed or gone upstream
cmd_sweep() {
	#> Use the trunk branch as the base
	local base=$(trunk)
	#> Fetch the upstream remote and prune deleted branches
	git fetch --prune --quiet "$upstream_remote"
	#> Delete merged branches that are not protected
	git branch --merged "$base" --format='%(refname:short)' | grep -Ev "$protected_re" | xargs -r git branch -d
	#>> List the branches whose upstream is gone
	gone=$(git for-each-ref --format '%(refname:short) %(upstream:track)' refs/heads | awk '$2 == "[gone]" {print $1}')
	#> Offer to delete each branch whose upstream is gone
	for b in $gone; do
		#> Force-delete the branch if the user agrees
		confirm "Upstream of $b is gone. Delete it?" && git branch -D "$b"
	done
	#>> Delete branches whose changes were squashed into the base
	git for-each-ref refs/heads/ --format='%(refname:short)' | while read -r b; do
		#> Skip protected branches
		[[ $b =~ $protected_re ]] && continue
		#> Find where the branch forked from the base
		fork_point=$(git merge-base "$base" "$b")
		#>> Make a throwaway commit holding the branch's whole change
		probe=$(git commit-tree "$(git rev-parse "$b^{tree}")" -p "$fork_point" -m _)
		#>> Delete the branch if the base already has that change
		if [[ $(git cherry "$base" "$probe") == -* ]]; then
			#> Force-delete the branch
			git branch -D "$b"
		fi
	done
}

#> List remote branches with no recent commits
cmd_stale() {
	#> Work out the cutoff time for stale branches
	cutoff=$(( $(date +%s) - STALE_DAYS * 86400 ))
	#> Print the table header
	printf "%-45s %-20s %s\n" "BRANCH" "AUTHOR" "LAST COMMIT"
	#> Print each remote branch older than the cutoff
	while IFS='|' read -r name stamp author ago; do
		#> Skip branches newer than the cutoff
		(( stamp > cutoff )) && continue
		#> Print the branch, its author and its age
		printf "%-45s %-20s %s\n" "${name#*/}" "${author:0:20}" "$ago"
	done < <(git for-each-ref --sort=committerdate --format='%(refname:short)|%(committerdate:unix)|%(authorname)|%(committerdate:relative)' refs/remotes)
}

#> Rebase onto the trunk and push, stashing local changes meanwhile
cmd_sync() {
	#> Get the current branch, aborting on a detached `HEAD`
	branch=$(git symbolic-ref --short -q HEAD) || abort "HEAD is detached"
	#> Count the existing stashes
	before=$(git stash list | wc -l | tr -d ' ')
	#> Stash local changes, including untracked files
	git stash push --include-untracked --quiet --message "$PROG: autostash on $branch"
	#> Rebase onto the trunk, backing out if it fails
	if ! git pull --rebase "$upstream_remote" "$(trunk)"; then
		#> List the conflicted files, indented
		git diff --name-only --diff-filter=U | sed 's/^/    /'
		#> Abandon the rebase
		git rebase --abort
		#> Abort, saying that the rebase had conflicts
		abort "rebase of $branch hit conflicts; your changes are still in the stash" 1
	fi
	#> Update all submodules recursively
	git submodule update --init --recursive --jobs 4
	#> Force-push the branch unless the remote has moved
	git push --force-with-lease --set-upstream "$upstream_remote" "$branch"
	#>> Restore the stash only if a new one was made
	[ "$(git stash list | wc -l)" -gt "$before" ] && git stash pop --quiet
}

#> Check out a pull request in its own worktree
cmd_review() {
	#> Require a pull request number
	local pr=${1:?usage: $PROG review NUMBER}
	#> Place the worktree beside the repository, named for the PR
	local dest="${toplevel%/*}/$(basename "$toplevel")-pr-$pr"
	#> Fetch the pull request into a local review branch
	git fetch -f "$upstream_remote" "refs/pull/$pr/head:review/$pr"
	#> Add a worktree for the review branch
	git worktree add "$dest" "review/$pr"
	#> Copy `.env` into the worktree if it exists
	[ -f "$toplevel/.env" ] && cp -p "$toplevel/.env" "$dest/.env"
	#> Say where the pull request is checked out
	echo "Pull request #$pr is checked out in $dest"
}

#> Open the current branch's web page
cmd_browse() {
	#> Get the upstream remote's URL
	url=$(git remote get-url "$upstream_remote")
	#>> Turn the SSH remote into an HTTPS address
	url=$(echo "$url" | sed -E -e 's#^git@([^:]+):#https://\1/#' -e 's#\.git$##')
	#> Pick the URL opener for this operating system
	case "$OSTYPE" in
	darwin*) opener=open ;;
	msys* | cygwin*) opener=start ;;
	*)
		#> Use the configured browser, or `xdg-open`
		opener=${BROWSER:-xdg-open}
		;;
	esac
	#> Open the branch page in the background
	$opener "$url/tree/$(git branch --show-current)" >/dev/null 2>&1 &
}

#> Show the biggest files in the repository's history
cmd_fat() {
	#>> List the largest blobs in history with readable sizes
	git rev-list --objects --all |
		git cat-file --batch-check='%(objecttype) %(objectsize) %(rest)' |
		sed -n 's/^blob //p' | sort -rn | head -n "${1:-20}" | numfmt --to=iec
}

#>> Erase a path from all history, after making a backup
cmd_obliterate() {
	#> Require a clean tree before rewriting history
	require_clean "rewrite history"
	#> Return unless the user confirms the removal
	confirm "Really remove '$1' from every commit?" || return 1
	#> Back up all refs to a timestamped bundle
	git bundle create "$common_dir/backup-$(date +%Y%m%d%H%M%S).bundle" --all
	#> Remove the given path from every commit
	git filter-repo --force --invert-paths --path "$1"
	#> Expire the reflog and delete unreachable objects
	git reflog expire --expire=now --all && git gc --prune=now --aggressive
	#> Warn that collaborators must clone again
	echo "History was rewritten. Everyone else has to clone the repository again." >&2
}

#> Remove a submodule and its stored Git data
cmd_drop_submodule() {
	#> Strip the trailing slash from the submodule path
	sub="${1%/}"
	#> Abort unless the path is a registered submodule
	git config -f .gitmodules --get "submodule.$sub.url" >/dev/null || abort "no submodule named $sub"
	#> Unregister the submodule and clear its files
	git submodule deinit -f -- "$sub"
	#> Delete the submodule's Git data
	rm -rf "$common_dir/modules/$sub"
	#> Remove the submodule from the repository
	git rm -f "$sub"
}

#> Regenerate and commit the `AUTHORS` file
cmd_authors() {
	#>> Write the non-bot authors to `AUTHORS`, most active first
	git shortlog -sne HEAD | cut -f2- | grep -v '\[bot\]' >"$toplevel/AUTHORS"
	#> Commit `AUTHORS` if it changed
	git diff --quiet -- "$toplevel/AUTHORS" || git commit -m "Update AUTHORS" -- "$toplevel/AUTHORS"
}

#> Link the repository's hooks into the Git directory
cmd_hooks() {
	#> Link each hook, backing up any existing one
	for hook in "$toplevel"/.githooks/*; do
		#> Work out where the hook is installed
		target="$common_dir/hooks/${hook##*/}"
		#>> Back up an existing hook that is not a symlink
		if [ -e "$target" ] && [ ! -L "$target" ]; then
			#> Rename the target with an `.orig` suffix
			mv "$target" "$target.orig"
		fi
		#> Link the hook into place
		ln -sf "$hook" "$target"
	done
	#> Make blame skip the commits in `.git-blame-ignore-revs`
	git config --local blame.ignoreRevsFile .git-blame-ignore-revs
}

#> Parse the force and remote options
while getopts ":fr:" opt; do
	case $opt in
	f) force=true ;;
	r) upstream_remote=$OPTARG ;;
	\?)
		#> Abort on an unknown option
		abort "unknown switch -$OPTARG" 129
		;;
	esac
done
#> Drop the parsed options
shift $((OPTIND - 1))
#>> Turn the subcommand into its function name
handler="cmd_${1//-/_}"
#> Run the subcommand, or list the available ones and exit
if declare -F "$handler" >/dev/null; then
	#> Run the handler with the remaining arguments
	"$handler" "${@:2}"
else
	#>> List the subcommands from the `cmd_` function names
	compgen -A function cmd_ | sed 's/^cmd_/  /; s/_/-/g' >&2
	#> Exit with status 129
	exit 129
fi
