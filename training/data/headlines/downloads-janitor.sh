#!/usr/bin/env bash
#> Enable extended, case-insensitive globs that may match nothing
#= Turn on shell options `extglob`, `nocaseglob` and `nullglob`
shopt -s extglob nocaseglob nullglob
#> Split words only on newlines and tabs
IFS=$'\n\t'
#> Take the inbox from the first argument, defaulting to `~/Downloads`
#= Take the inbox directory from the first argument, if given
inboxDir="${1:-${XDG_DOWNLOAD_DIR:-$HOME/Downloads}}"
#> Set the default photo library
#= Take the photo library from `$JANITOR_PHOTOS` or a default
photoLibrary="${JANITOR_PHOTOS:-$HOME/Pictures/Library}"
#> Set the music library's path
#= Set `musicLibrary` to `$HOME/Music/Collection`
musicLibrary="$HOME/Music/Collection"
#> File paperwork in a directory for this year
#= Set the paperwork directory to `$HOME/Documents/Paperwork/$(date +%Y)`
paperworkDir="$HOME/Documents/Paperwork/$(date +%Y)"
#> Locate the user's trash directory
#= Set the trash directory to `${XDG_DATA_HOME:-$HOME/.local/share}/Trash`
trashDir="${XDG_DATA_HOME:-$HOME/.local/share}/Trash"
#> Keep the undo log in the user's state directory
#= Form the undo log from `$XDG_STATE_HOME` and `$HOME`
undoLog="${XDG_STATE_HOME:-$HOME/.local/state}/janitor/moves.tsv"
#>> Match a date in a file name, capturing its parts
#= Set `datePattern` to `'(20[0-9]{2})[-_]?([01][0-9])[-_]?([0-3][0-9])'`
datePattern='(20[0-9]{2})[-_]?([01][0-9])[-_]?([0-3][0-9])'
#> Start the moved and trashed counters at zero
declare -i movedCount=0 trashedCount=0
#> Declare a map of the checksums seen so far
declare -A seenHashes=()
#> Get the terminal's width, defaulting to 80
#= Get `termWidth` from `tput cols` or a fallback
termWidth=$(tput cols 2>/dev/null || echo 80)

#>> Overwrite the current line with a status message
showStatus() {
	printf '\r\e[K%.*s' "$((termWidth - 1))" "$1"
}

#>> Turn text into a lowercase, hyphenated name
slugify() {
	sed -E 's/[^[:alnum:].]+/-/g; s/^-+|-+$//g' <<<"${1,,}"
}

#>> Move a file without overwriting, and log it for undo
#= Define `fileAway`, which may create `$target`
fileAway() {
	#> Take the source file and target path
	local source=$1 target=$2
	#> Split the target into its stem and extension
	#= Set `stem`, `ext` and `n`
	#-
	local stem=${target%.*} ext=${target##*.} n=1
	#> Number the target until its name is free
	#= Set `target` to `$stem-$((n++)).$ext` repeatedly while `$target` exists
	while [[ -e $target ]]; do
		target="$stem-$((n++)).$ext"
	done
	#> Create the target's directory
	#+ Create the directory that is to hold `$target`, with any missing parents
	mkdir -p -- "$(dirname -- "$target")"
	#> Move the file, returning on failure
	#= Move `$source` to `$target`, or else return
	mv -n -- "$source" "$target" || return
	#> Record the move in the undo log
	#= Append to the undo log
	printf '%s\t%s\n' "$source" "$target" >>"$undoLog"
	#> Count the move
	movedCount+=1
}

#> Move a file to the trash
#= Define `discard`, which may write `$trashDir/info/${1##*/}.trashinfo` and `$trashDir/files/` and more
discard() {
	#> Trash the file with `gio`, or else by hand
	#= Move `$1` into `$trashDir/files/` and more if `gio trash` fails
	if ! gio trash -- "$1" 2>/dev/null; then
		#> Write the file's trash record
		printf '[Trash Info]\nPath=%s\nDeletionDate=%(%FT%T)T\n' "$(realpath "$1")" -1 >"$trashDir/info/${1##*/}.trashinfo"
		#> Move the file into the trash directory
		#= Move `$1` into `files` in the trash directory
		mv -- "$1" "$trashDir/files/"
	fi
	#> Count the trashed file
	((trashedCount++))
}

#> File a photo under the date it was taken
#= Define `handlePhoto` to write `$photoLibrary/.thumbs/$(basename "$photo")` and more
handlePhoto() {
	local photo=$1
	#> Convert HEIC photos to JPEG and trash the original
	if [[ ${photo,,} == *.heic ]]; then
		#> Convert the photo, then trash the original
		#= Run `heif-convert` and more
		heif-convert -q 92 "$photo" "${photo%.*}.jpg" >/dev/null && discard "$photo"
		#> Continue with the `.jpg` file
		photo=${photo%.*}.jpg
	fi
	#> Read the date taken from the photo's metadata
	taken=$(exiftool -s3 -d '%Y/%m/%d' -DateTimeOriginal "$photo")
	#>> Fall back to a date in the file name
	#= May form `taken` from `$BASH_REMATCH`
	#-
	if [[ -z $taken && ${photo##*/} =~ $datePattern ]]; then
		#> Build the date path from the matched parts
		#= Form `taken` from `$BASH_REMATCH`
		taken="${BASH_REMATCH[1]}/${BASH_REMATCH[2]}/${BASH_REMATCH[3]}"
	fi
	#> Default to the file's modification date
	: "${taken:=$(date -r "$photo" +%Y/%m/%d)}"
	#> Rotate the photo according to its orientation tag
	#= Run `jhead` with `-q -autorot "$photo"`
	jhead -q -autorot "$photo" 2>/dev/null
	#> Create a 320-pixel thumbnail
	#= Convert the image `$photo` to `$photoLibrary/.thumbs/$(basename "$photo")`
	magick "$photo" -thumbnail 320x320 -strip "$photoLibrary/.thumbs/$(basename "$photo")"
	#> File the photo in the library by date
	#= Call `fileAway`
	fileAway "$photo" "$photoLibrary/$taken/$(slugify "${photo##*/}")"
}

#> File a track by its artist and album
#= Define `handleTrack`, which may write `$HOME/Sync/phone/$(basename "$1" .flac).opus` and more
handleTrack() {
	#> Read the track's tags as JSON
	#= Extract the tags from `ffprobe`
	tags=$(ffprobe -v quiet -print_format json -show_format "$1" | jq '.format.tags // {}')
	#> Get the artist, defaulting to `Unknown Artist`
	#= Get `artist` from `jq`
	#-
	artist=$(jq -r '.album_artist // .artist // "Unknown Artist"' <<<"$tags")
	#> Get the album, defaulting to `Singles`
	#= Get `album` from `jq`
	#-
	album=$(jq -r '.album // "Singles"' <<<"$tags")
	#> Add replay gain and make a phone copy of FLAC files
	if [[ $1 == *.flac ]]; then
		#> Add replay gain tags
		#= Run `metaflac` with `--add-replay-gain "$1"`
		metaflac --add-replay-gain "$1"
		#> Encode an Opus copy for the phone
		#= Convert `$1` to `$HOME/Sync/phone/$(basename "$1" .flac).opus`
		ffmpeg -nostdin -loglevel error -i "$1" -c:a libopus -b:a 128k "$HOME/Sync/phone/$(basename "$1" .flac).opus"
	fi
	#> Move the track into the music library
	#= Call `fileAway` with `$musicLibrary/${artist//\//_}/${album//\//_}/${1##*/}`
	fileAway "$1" "$musicLibrary/${artist//\//_}/${album//\//_}/${1##*/}"
}

#> Make a PDF searchable and file it by category
#= Define `handlePdf`, which may write `$1` and more
handlePdf() {
	#> Skip encrypted PDFs
	#= Run `qpdf` with `--is-encrypted "$1"`; on success, return
	qpdf --is-encrypted "$1" && return
	#> Get the number of pages
	#= Extract the page count from `pdfinfo`
	pageCount=$(pdfinfo "$1" | awk '/^Pages:/ {print $2}')
	#> Extract the text of the first two pages
	#= Get the first pages from `pdftotext`
	firstPages=$(pdftotext -l 2 -layout "$1" - 2>/dev/null)
	#>> Run OCR on PDFs that have no text
	#= Run `ocrmypdf` if `$firstPages` is empty or only whitespace
	#+ Run `ocrmypdf` if `$firstPages` is empty or only whitespace
	if [[ -z ${firstPages//[[:space:]]/} ]]; then
		#> Show that the text is being recognized
		#= Print `Recognising text in ${1##*/}…`
		showStatus "Recognising text in ${1##*/} ($pageCount pages), this may take a while"
		#> Add a text layer to the PDF in place
		#= Run `ocrmypdf`
		ocrmypdf --quiet --deskew --rotate-pages -l eng+deu "$1" "$1"
		firstPages=$(pdftotext -l 2 "$1" -)
	fi
	#> Choose a category from keywords in the text
	#= Set `category`, depending on `$firstPages` in lower case
	#-
	case ${firstPages,,} in
		*invoice* | *receipt*) category=invoices ;;
		*"account statement"*) category=bank ;;
		*"boarding pass"* | *itinerary*) category=travel ;;
		*) category=unsorted ;;
	esac
	#> Treat documents over 80 pages as books
	#= Set `category` to `books` if `pageCount` is greater than 80
	((pageCount > 80)) && category=books
	#> Shrink PDFs larger than 20 MB
	#-
	#= May run `gs` and move `$1.small` to `$1`
	if (($(stat -c %s "$1") > 20 * 1024 * 1024)); then
		#> Replace the PDF with an e-book quality copy
		#= Run `gs` and move `$1.small` to `$1`
		gs -q -sDEVICE=pdfwrite -dPDFSETTINGS=/ebook -o "$1.small" "$1" && mv -f "$1.small" "$1"
	fi
	#> File the PDF under its category
	#= Call `fileAway`
	fileAway "$1" "$paperworkDir/$category/$(slugify "${1##*/}")"
}

#> Unpack an archive, then trash it
#= Define `handleArchive`, which may write `$folder` and `$folder/` and more; may delete what `find` finds in `$folder`
handleArchive() {
	#>> Name the folder after the archive, without its extension
	#= Set `folder`
	#-
	local folder=${1%%.@(tar.*|tgz|zip|7z|rar)}
	#> Create the folder, or return
	#= Create directory `$folder`, or else return
	mkdir -- "$folder" || return
	#> Extract the archive with the right tool
	case $1 in
		*.tar.* | *.tgz) tar -xaf "$1" -C "$folder" --no-same-owner ;;
		*.zip) unzip -q "$1" -d "$folder" -x '__MACOSX/*' ;;
		*.7z) 7z x -bso0 -o"$folder" "$1" ;;
		*.rar) unrar x -idq "$1" "$folder/" ;;
	esac || return
	#> Delete `.DS_Store` and `Thumbs.db` files from the folder
	#= Delete the files under `$folder` named `.DS_Store` or `Thumbs.db`
	find "$folder" \( -name .DS_Store -o -name Thumbs.db \) -type f -delete
	#> Trash the archive
	#= Call `discard`
	discard "$1"
}

#> Clean up a text file's encoding and whitespace
handleText() {
	#> Detect the file's character encoding
	#= Get the character encoding of `$1`
	charset=$(file --brief --mime-encoding "$1")
	#> Convert the file to UTF-8 unless it is already compatible
	#= Move `$1.tmp` to `$1` and more, depending on `$charset`
	[[ $charset == @(utf-8|us-ascii) ]] || { iconv -f "$charset" -t utf-8 "$1" >"$1.tmp" && mv "$1.tmp" "$1"; }
	#>> Remove the byte order mark and carriage returns
	#-
	sed -i -e '1s/^\xEF\xBB\xBF//' -e 's/\r$//' "$1"
	#> Strip trailing whitespace from each line
	#+ Remove the spaces and tabs at the end of each line in `$1`
	sed -i 's/[[:blank:]]\+$//' "$1"
	#>> Add a final newline if it is missing
	#= Append to `$1` if it does not end with a newline
	[[ -n $(tail -c1 "$1") ]] && echo >>"$1"
}

#> Move the logged files back to where they were
#= Define `undoMoves` to write the undo log and more
#-
undoMoves() {
	#> Reverse each move, newest first
	#= For each line, if `$current` exists, move `$current` to `$original`, with input from `/dev/tty`
	tac "$undoLog" | while read -r original current; do
		#> Move the file back if it still exists
		#= If `$current` exists, move `$current` to `$original`, with input from `/dev/tty`
		[[ -e $current ]] && mv -iv -- "$current" "$original" </dev/tty
	done
	#> Empty the undo log
	#= Empty the undo log, creating it if needed
	: >"$undoLog"
}

#> Enter the inbox, or exit with an error
#= Change to the inbox directory, or else exit
cd -- "$inboxDir" || { echo "janitor: cannot open the folder $inboxDir" >&2; exit 1; }
#> Create the log, thumbnail and trash directories
#= Create directories `${undoLog%/*}` and 3 more
mkdir -p "${undoLog%/*}" "$photoLibrary/.thumbs" "$trashDir"/{files,info}
#> Undo the moves and exit if asked
#= If `${JANITOR_UNDO:-0}` is not `0`, call `undoMoves`, then exit
[[ ${JANITOR_UNDO:-0} != 0 ]] && { undoMoves; exit; }
#> Hide the cursor
#+ Hide the cursor
tput civis
#> Restore the cursor on exit
trap 'tput cnorm' EXIT
#> Wait until the inbox has been quiet for five seconds
#= Repeatedly while `inotifywait` succeeds, do nothing
while inotifywait -qq -t 5 -e modify -e create .; do :; done
#> Delete partial downloads older than two days
find . -maxdepth 1 -type f \( -name '*.part' -o -name '*.crdownload' \) -mtime +2 -delete
#> Replace spaces in file names with underscores
rename 's/ /_/g' -- *\ *

#> Sort each file in the inbox by its type
for entry in "$PWD"/*; do
	#> Skip anything that is not a regular file
	#= Skip this round if `$entry` is missing or `$entry` is a symbolic link
	[[ -f $entry && ! -L $entry ]] || continue
	#> Skip files that are still open
	#= Skip this round if a process is using `$entry`
	fuser -s "$entry" 2>/dev/null && continue
	#> Show which file is being examined
	#= Print `Looking at ${entry##*/}`
	showStatus "Looking at ${entry##*/}"
	#> Compute the file's SHA-1 checksum
	#= Extract the hash from the SHA-1 checksum of the entry
	hash=$(sha1sum <"$entry" | cut -c1-40)
	#>> Trash files that duplicate an earlier one
	#= If `seenHashes[$hash]` is set, call `discard`, then skip this round
	#-
	if [[ -v seenHashes[$hash] ]]; then
		#> Say which file this one duplicates
		#= Print `is a duplicate of ${seenHashes[$hash]##*/}, moving…`
		echo " is a duplicate of ${seenHashes[$hash]##*/}, moving it to the trash"
		discard "$entry"
		continue
	fi
	#> Remember the file under its checksum
	#= Set `seenHashes[$hash]` to `$entry`
	seenHashes[$hash]=$entry
	#> Handle the file according to its MIME type
	case $(file -b --mime-type -- "$entry") in
		image/jpeg | image/heic)
			#> File the photo
			#= Call `handlePhoto`
			handlePhoto "$entry" ;;
		audio/*)
			#> File the music track
			#= Call `handleTrack`
			handleTrack "$entry" ;;
		application/pdf)
			handlePdf "$entry" ;;
		application/epub+zip)
			#> Add the book to Calibre, then trash the file
			#= Run `calibredb add` and more
			calibredb add --automerge ignore "$entry" >/dev/null && discard "$entry" ;;
		application/x-bittorrent)
			#> Hand the torrent to Transmission, then delete the file
			#= Run `transmission-remote`; on success, delete `$entry`
			transmission-remote --add "$entry" && rm -- "$entry" ;;
		application/zip | application/gzip | application/x-xz | application/x-7z-compressed | application/x-rar)
			#> Unpack the archive
			#= Call `handleArchive`, which may write `$folder` and `$folder/` and more; may delete what `find` finds in `$folder`
			handleArchive "$entry" ;;
		text/*)
			#> Tidy the text file
			#= Call `handleText`, which may write the entry
			handleText "$entry" ;;
	esac
done

#> Offer to delete old disk images and installers
#= For each `big`, may delete `$big`
for big in $(find . -maxdepth 1 -regextype posix-extended -iregex '.*\.(iso|deb|appimage)' -mtime +45); do
	#> Delete the file if the user agrees in a dialog
	#= Delete `$big` if `zenity` succeeds
	#-
	zenity --question --text="Delete ${big#./} ($(du -h "$big" | cut -f1))?" && rm -f -- "$big"
done
#> Permanently delete trash older than 60 days
#= Run `trash-empty` with `60`
trash-empty 60
#> Remove empty folders from the inbox
find . -mindepth 1 -depth -type d -empty -exec rmdir {} \;
#> Replace duplicate photos with hard links
#= Run `jdupes` with `--recurse --link-hard --quiet "$photoLibrary"`
jdupes --recurse --link-hard --quiet "$photoLibrary"
#> Write a playlist of the tracks added this month
#= Find certain files under `$musicLibrary`, in the format `%P\n`, then sort the lines by version, saving to `new.m3u`
find "$musicLibrary" -type f -newermt "$(date +%Y-%m-01)" -printf '%P\n' | sort -V >"$musicLibrary/new.m3u"
#> Update the music player's database
#= Run `mpc` with `--quiet update`
mpc --quiet update
#> Keep only the last 2,000 lines of the undo log
#= Move `$undoLog.new` to `$undoLog` and more
tail -n 2000 "$undoLog" >"$undoLog.new" && mv "$undoLog.new" "$undoLog"
#> Count the items left in the inbox
#= Count the lines from `ls` into `leftOver`
leftOver=$(ls -A | wc -l)
#> Show a summary notification if anything changed
#= Check if `movedCount + trashedCount` is greater than 0
if ((movedCount + trashedCount > 0)); then
	#> Notify the user of the filed, trashed and remaining counts
	notify-send -i folder-download "Downloads tidied" "$movedCount filed, $trashedCount trashed, $leftOver left"
	#> Play the completion sound in the background
	#= In the background, run `paplay` with `complete.oga`
	paplay /usr/share/sounds/freedesktop/stereo/complete.oga &
fi
