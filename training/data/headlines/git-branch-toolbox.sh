#!/bin/bash
#> Get this script's name
#-
PROG=$(basename "$0")
#> Read the upstream remote from Git config, defaulting to `origin`
#= Get the upstream remote from `git config`
upstream_remote=$(git config --get toolbox.remote || echo origin)
#> Set the pattern of protected branches
protected_re='^(main|master|develop|release/.*)$'
#> Default the stale limit to 90 days
#= Set `STALE_DAYS` to `90` if it is empty
#+ Set `STALE_DAYS` to `90` if it is unset or empty
: ${STALE_DAYS:=90}
#> Start with force turned off
force=false

#> Use colours only when output is a terminal
#= Set `red` and `reset`
#-
if test -t 1 && [ "$(tput colors 2>/dev/null || echo 0)" -ge 8 ]; then
	#> Get the terminal code for red
	#= Set `red` to the terminal code for text colour red
	#+ Set `red` to the terminal code for text colour red
	red=$(tput setaf 1)
	#> Get the terminal code that resets colours
	#= Get the terminal code to reset the text style
	#+ Set `reset` to the terminal code to reset the text style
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
	#= Exit with status `${2:-128}`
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
	#= Check if the answer is `y` or `Y`
	[[ $answer == [yY] ]]
}

#> Abort unless inside a Git work tree
#= Exit unless the current directory is in a Git repository
git rev-parse --is-inside-work-tree &>/dev/null || abort "not a git repository (or any of the parent directories)"
#> Find the top of the work tree
#= Set `toplevel` to the top-level directory of the repository
toplevel=$(git rev-parse --show-toplevel)
#> Find the Git directory shared by all worktrees
#= Get the common directory from `git rev-parse`
common_dir="$(git rev-parse --path-format=absolute --git-common-dir)"

#>> Print the remote's default branch, guessing if it is unknown
trunk() {
	local ref
	#> Look up the branch that the remote's `HEAD` points to
	#= Get the ref that `refs/remotes/$upstream_remote/HEAD` points to
	ref=$(git symbolic-ref --quiet "refs/remotes/$upstream_remote/HEAD" 2>/dev/null)
	#> Print the branch name and return if one was found
	#= Print `$ref` without the prefix `refs/remotes/$upstream_remote/` if `$ref` is set
	#-
	if [ -n "$ref" ]; then
		#>> Print the ref without its remote prefix
		#= Print `$ref` without the prefix `refs/remotes/$upstream_remote/`
		echo "${ref#refs/remotes/$upstream_remote/}"
		return
	fi
	#> Print the first of `main`, `trunk` or `master` that exists
	#= Loop over `main`, `trunk` and `master`, with each in `candidate`
	for candidate in main trunk master; do
		#> Print the candidate and stop if that branch exists
		#= If `git show-ref` succeeds, print `$candidate`, then leave the loop
		#+ If the local branch `$candidate` exists, print `$candidate`, then leave the loop
		git show-ref -q --verify "refs/heads/$candidate" && { echo "$candidate"; break; }
	done
}

#> Abort if there are unstaged or staged changes
require_clean() {
	#> Refresh the index quietly
	#= Refresh the file information in the index, ignoring submodules
	#+ Refresh the file information in the index, ignoring submodules
	git update-index -q --ignore-submodules --refresh
	#> Abort if there are unstaged changes
	#= Exit if there are unstaged changes (ignoring submodule changes)
	if ! git diff-files --quiet --ignore-submodules; then
		abort "cannot $1: you have unstaged changes"
	fi
	#> Abort if there are staged changes
	#= Exit if the staged files differ from `HEAD` (ignoring submodule changes)
	git diff-index --cached --quiet --ignore-submodules HEAD -- || abort "cannot $1: your index contains uncommitted changes"
}

#>> Delete local branches that are merged, squashed or gone upstream
#= Define `cmd_sweep`, which may fetch from `$upstream_remote` and more; may delete the branches named by the items that it is given and `$b`
cmd_sweep() {
	#> Use the trunk branch as the base
	#= Get `base` from `trunk`
	local base=$(trunk)
	#> Fetch the upstream remote and prune deleted branches
	#= Fetch new commits from `$upstream_remote`, pruning branches deleted there
	git fetch --prune --quiet "$upstream_remote"
	#> Delete merged branches that are not protected
	git branch --merged "$base" --format='%(refname:short)' | grep -Ev "$protected_re" | xargs -r git branch -d
	#>> List the branches whose upstream is gone
	#= Extract `gone` from `git for-each-ref`
	#-
	gone=$(git for-each-ref --format '%(refname:short) %(upstream:track)' refs/heads | awk '$2 == "[gone]" {print $1}')
	#> Offer to delete each branch whose upstream is gone
	#= For each `b`, delete branch `$b`, even if unmerged
	for b in $gone; do
		#> Force-delete the branch if the user agrees
		confirm "Upstream of $b is gone. Delete it?" && git branch -D "$b"
	done
	#>> Delete branches whose changes were squashed into the base
	#-
	git for-each-ref refs/heads/ --format='%(refname:short)' | while read -r b; do
		#> Skip protected branches
		#= Skip this round if `$b` matches `$protected_re`
		[[ $b =~ $protected_re ]] && continue
		#> Find where the branch forked from the base
		#= Set `fork_point` to the best common ancestor of `$base` and `$b`
		fork_point=$(git merge-base "$base" "$b")
		#>> Make a throwaway commit holding the branch's whole change
		#-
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
	#= Set `cutoff` to the result of `$(date +%s) - STALE_DAYS * 86400`
	cutoff=$(( $(date +%s) - STALE_DAYS * 86400 ))
	#> Print the table header
	printf "%-45s %-20s %s\n" "BRANCH" "AUTHOR" "LAST COMMIT"
	#> Print each remote branch older than the cutoff
	#= For each line, may print `${name#*/}` and 2 more in the format `%-45s %-20s %s\n`
	while IFS='|' read -r name stamp author ago; do
		#> Skip branches newer than the cutoff
		#= Skip this round if `stamp` is greater than `cutoff`
		(( stamp > cutoff )) && continue
		#> Print the branch, its author and its age
		#= Print `${name#*/}`, `${author:0:20}` and `$ago` in the format `%-45s %-20s %s\n`
		printf "%-45s %-20s %s\n" "${name#*/}" "${author:0:20}" "$ago"
	done < <(git for-each-ref --sort=committerdate --format='%(refname:short)|%(committerdate:unix)|%(authorname)|%(committerdate:relative)' refs/remotes)
}

#> Rebase onto the trunk and push, stashing local changes meanwhile
cmd_sync() {
	#> Get the current branch, aborting on a detached `HEAD`
	#= Get the name of the current branch, or else exit
	branch=$(git symbolic-ref --short -q HEAD) || abort "HEAD is detached"
	#> Count the existing stashes
	#= Get `before` from the list of stashes
	before=$(git stash list | wc -l | tr -d ' ')
	#> Stash local changes, including untracked files
	git stash push --include-untracked --quiet --message "$PROG: autostash on $branch"
	#> Rebase onto the trunk, backing out if it fails
	if ! git pull --rebase "$upstream_remote" "$(trunk)"; then
		#> List the conflicted files, indented
		#-
		git diff --name-only --diff-filter=U | sed 's/^/    /'
		#> Abandon the rebase
		git rebase --abort
		#> Abort, saying that the rebase had conflicts
		#= Print `rebase of $branch hit conflicts…` and exit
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
#-
cmd_review() {
	#> Require a pull request number
	#+ Set the local variable `pr` to the first argument, exiting with an error if that is unset or empty
	local pr=${1:?usage: $PROG review NUMBER}
	#> Place the worktree beside the repository, named for the PR
	#= Set `dest` to `${toplevel%/*}/$(basename "$toplevel")-pr-$pr`
	local dest="${toplevel%/*}/$(basename "$toplevel")-pr-$pr"
	#> Fetch the pull request into a local review branch
	git fetch -f "$upstream_remote" "refs/pull/$pr/head:review/$pr"
	#> Add a worktree for the review branch
	#= Create a worktree at `$dest` from `review/$pr`
	git worktree add "$dest" "review/$pr"
	#> Copy `.env` into the worktree if it exists
	#= Copy `$toplevel/.env` to `$dest/.env` if `.env` exists
	[ -f "$toplevel/.env" ] && cp -p "$toplevel/.env" "$dest/.env"
	#> Say where the pull request is checked out
	#= Print `Pull request #$pr is checked out in $dest`
	echo "Pull request #$pr is checked out in $dest"
}

#> Open the current branch's web page
cmd_browse() {
	#> Get the upstream remote's URL
	#= Get the URL of remote `$upstream_remote`
	url=$(git remote get-url "$upstream_remote")
	#>> Turn the SSH remote into an HTTPS address
	#-
	#= Rework the URL with `sed`
	url=$(echo "$url" | sed -E -e 's#^git@([^:]+):#https://\1/#' -e 's#\.git$##')
	#> Pick the URL opener for this operating system
	#= Set `opener`, depending on `$OSTYPE`
	#-
	case "$OSTYPE" in
	darwin*) opener=open ;;
	msys* | cygwin*) opener=start ;;
	*)
		#> Use the configured browser, or `xdg-open`
		#= Set `opener` to `$BROWSER`, or `xdg-open` if that is empty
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
#= Define `cmd_obliterate` to write the Git bundle `$common_dir/backup-$(date +%Y%m%d%H%M%S).bundle`, delete reflog entries and more; may delete unreachable Git objects
cmd_obliterate() {
	#> Require a clean tree before rewriting history
	#= Call `require_clean` with `rewrite history`
	require_clean "rewrite history"
	#> Return unless the user confirms the removal
	#= Call `confirm` with `Really remove '$1' from every commit?`
	confirm "Really remove '$1' from every commit?" || return 1
	#> Back up all refs to a timestamped bundle
	git bundle create "$common_dir/backup-$(date +%Y%m%d%H%M%S).bundle" --all
	#> Remove the given path from every commit
	git filter-repo --force --invert-paths --path "$1"
	#> Expire the reflog and delete unreachable objects
	git reflog expire --expire=now --all && git gc --prune=now --aggressive
	#> Warn that collaborators must clone again
	#= Print `History was rewritten…`
	echo "History was rewritten. Everyone else has to clone the repository again." >&2
}

#> Remove a submodule and its stored Git data
#= Define `cmd_drop_submodule` to remove the submodules' files, and delete `$common_dir/modules/$sub` and `$sub`
cmd_drop_submodule() {
	#> Strip the trailing slash from the submodule path
	#= Set `sub` to the first argument without a trailing slash
	sub="${1%/}"
	#> Abort unless the path is a registered submodule
	#= Exit unless `submodule.$sub.url` is set in `.gitmodules`
	git config -f .gitmodules --get "submodule.$sub.url" >/dev/null || abort "no submodule named $sub"
	#> Unregister the submodule and clear its files
	git submodule deinit -f -- "$sub"
	#> Delete the submodule's Git data
	#= Delete `$common_dir/modules/$sub`
	rm -rf "$common_dir/modules/$sub"
	#> Remove the submodule from the repository
	#= Delete `$sub` and stage the removal, even with local changes
	git rm -f "$sub"
}

#> Regenerate and commit the `AUTHORS` file
#= Define `cmd_authors` to write `$toplevel/AUTHORS`; may commit to the Git repository
#-
cmd_authors() {
	#>> Write the non-bot authors to `AUTHORS`, most active first
	#= Write `$toplevel/AUTHORS` with text from `git shortlog`
	#-
	git shortlog -sne HEAD | cut -f2- | grep -v '\[bot\]' >"$toplevel/AUTHORS"
	#> Commit `AUTHORS` if it changed
	#= May commit the changes to `$toplevel/AUTHORS` with the message `Update AUTHORS`
	git diff --quiet -- "$toplevel/AUTHORS" || git commit -m "Update AUTHORS" -- "$toplevel/AUTHORS"
}

#> Link the repository's hooks into the Git directory
#-
cmd_hooks() {
	#> Link each hook, backing up any existing one
	#= Symlink `$target` to each hook; may move the target to `$target.orig`
	for hook in "$toplevel"/.githooks/*; do
		#> Work out where the hook is installed
		#= Set `target` to `$common_dir/hooks/${hook##*/}`
		#-
		target="$common_dir/hooks/${hook##*/}"
		#>> Back up an existing hook that is not a symlink
		#= May move `$target` to `$target.orig`
		if [ -e "$target" ] && [ ! -L "$target" ]; then
			#> Rename the target with an `.orig` suffix
			#= Move `$target` to `$target.orig`
			mv "$target" "$target.orig"
		fi
		#> Link the hook into place
		#= Symlink `$target` to `$hook`
		ln -sf "$hook" "$target"
	done
	#> Make blame skip the commits in `.git-blame-ignore-revs`
	git config --local blame.ignoreRevsFile .git-blame-ignore-revs
}

#> Parse the force and remote options
#+ Parse the options
while getopts ":fr:" opt; do
	case $opt in
	f) force=true ;;
	r) upstream_remote=$OPTARG ;;
	\?)
		#> Abort on an unknown option
		#= Print `unknown switch -$OPTARG` and exit
		abort "unknown switch -$OPTARG" 129
		;;
	esac
done
#> Drop the parsed options
#+ Drop the options that `getopts` has read from the arguments
shift $((OPTIND - 1))
#>> Turn the subcommand into its function name
handler="cmd_${1//-/_}"
#> Run the subcommand, or list the available ones and exit
#= May run the command in `$handler` with `${@:2}` and more
if declare -F "$handler" >/dev/null; then
	#> Run the handler with the remaining arguments
	"$handler" "${@:2}"
else
	#>> List the subcommands from the `cmd_` function names
	#= Pass the `function` names that start with `cmd_` through `sed`
	#-
	compgen -A function cmd_ | sed 's/^cmd_/  /; s/_/-/g' >&2
	#> Exit with status 129
	#= Exit with status 129
	exit 129
fi
