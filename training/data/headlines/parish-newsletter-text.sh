#!/bin/sh
#> Default the newsletter's home to `~/newsletter`
#= Set `top` to `$NEWSHOME`, or `$HOME/newsletter` if that is unset
top=${NEWSHOME-$HOME/newsletter}
#> Take the issue from the argument, defaulting to this month
#= Take `issue` from the first argument, if given
issue=${1-`date +%Y-%m`}
#> Set the issue's directory of submitted articles
#= Set `in` to `$top/issues/$issue/submitted`
in=$top/issues/$issue/submitted
#> Set the issue's output directory
#= Set `out` to `$top/issues/$issue/final`
out=$top/issues/$issue/final
#> Point at the subscriber list
#= Set `subs` to `$top/lists/subscribers.txt`
subs=$top/lists/subscribers.txt
#> Point at the local dictionary
#= Set `okwords` to `$top/lib/local-words`
okwords=$top/lib/local-words
#> Name the temporary files after this process
t=/tmp/news$$
#> Store a tab character
#= Set `TAB` to `\t`
TAB=`printf '\t'`
#> Split the issue into its year and month
year=`echo $issue | cut -d- -f1` month=`echo $issue | cut -d- -f2`
#> Limit articles to 900 words by default
#= Set `maxwords` to `$MAXWORDS`, or `900` if that is unset
maxwords=${MAXWORDS-900}
#> Delete the temporary files and exit when interrupted
trap 'rm -f $t.*; exit 1' 1 2 15

#> Print a complaint and mark the run as failed
#= Define `gripe` to print its arguments as a message
gripe() {
	#-
	echo "`basename $0`: $*" 1>&2
	status=1
}

#>> Print a header's value from an article
field() {
	sed -n -e '/^$/q' -e "s/^$1: *//p" "$2"
}

#>> Print an article without its header
#+ Print `$1`, leaving out the lines from the first line to an empty line
body() {
	#+ Print `$1`, leaving out the lines from the first line to an empty line
	sed '1,/^$/d' "$1"
}

#>> Print the input one lowercase word per line
#+ Replace everything except characters in `A-Za-z'` with newlines, squeezing repeats, then convert the text to lower case
words() {
	#+ Replace everything except characters in `A-Za-z'` with newlines, squeezing repeats, then convert the text to lower case
	tr -cs "A-Za-z'" '\012' | tr A-Z a-z
}

#> Stop if nothing has been submitted for the issue
#= Check if `$in` is missing
#-
if test ! -d $in
then
	#> Say that there is no such issue
	#= Print `There is no issue $issue yet: $in does not exist.`
	echo "There is no issue $issue yet: $in does not exist." 1>&2
	#> List the five latest issues
	#= Pass the listing of `$top/issues` through `tail` and `sed`
	#-
	ls $top/issues | tail -5 | sed 's/^/	/' 1>&2
	exit 2
fi
#> Create the output directory if needed
#= Create directory `$out` unless it exists
test -d $out || mkdir $out
#> Delete the previous text, PostScript and HTML output
#= Delete `$out/*.txt`, `$out/*.ps` and `$out/*.html`
rm -f $out/*.txt $out/*.ps $out/*.html
#> Enter the directory of submissions, or exit
cd $in || exit

#> Convert each submission to plain text
#= For each `f`, write `$t.tidy` and more
for f in *
do
	#> Get the file name without its extension
	#= Get `b` from the text `$f`
	#+ Set `b` to the text `$f`, removing everything from the last `.` onward
	b=`echo "$f" | sed 's/\.[^.]*$//'`
	#> Pick a converter by the file's extension
	#= Choose what to do by `$f`
	case "$f" in
	*.doc)
		#> Extract the text of the Word document
		#= Run `antiword`, saving to `$t.raw`
		antiword -w 0 "$f" >$t.raw ;;
	*.docx|*.odt)
		#> Convert the document to unwrapped plain text
		pandoc --to=plain --wrap=none -o $t.raw "$f" ;;
	*.htm|*.html)
		#> Render the web page as text
		#= Run `lynx`, saving to `$t.raw`
		lynx -dump -nolist -width=1000 "$f" >$t.raw ;;
	*.txt)
		#> Strip carriage returns and Ctrl-Z characters
		#= Write `$f` without any characters in `\015\032` to `$t.raw`
		#-
		tr -d '\015\032' <"$f" >$t.raw ;;
	*)
		#> Complain about the unknown format and skip the file
		#= Print `do not know how to read $f, leaving it out`
		gripe "do not know how to read $f, leaving it out"; continue ;;
	esac
	#>> Expand tabs and squeeze extra spaces and blank lines
	#= Write `$t.tidy` with text from `expand`
	#-
	expand $t.raw | sed -e 's/  */ /g' -e 's/ $//' | cat -s >$t.tidy
	#> Apply the house style and save the article
	#= Process `$t.tidy` with the `sed` script in `house-style.sed`, saving to `$out/$b.txt`
	sed -f $top/lib/house-style.sed $t.tidy >"$out/$b.txt"
done

#> Move to the output directory
#= Change to `$out`
cd $out
#> Start with an empty list of contents
cp /dev/null $t.toc
#> Check each article and add it to the contents
#= Loop over the paths that match `*.txt`, with each in `a`
for a in *.txt
do
	#> Read the article's title
	#= Get the title from `field Title`
	title=`field Title $a`
	#> Read the article's page order
	#= Get `order` from `field Order`
	order=`field Order $a`
	#> Complain if the article has no title
	#= Print `$a has no Title: line at…` if `$title` is empty
	test "$title" || gripe "$a has no Title: line at the top"
	#> Count the words in the article's body
	#= Get `n` from `body`
	n=`body $a | wc -w`
	#> Complain about articles over the word limit
	#= Print a message if `$n` is greater than `$maxwords`
	if [ $n -gt $maxwords ]
	then
		#> Say how many words too long the article is
		#= Print ``$a is `expr $n - $maxwords` words over…``
		gripe "$a is `expr $n - $maxwords` words over the limit of $maxwords"
	fi
	#>> Report words that are repeated back to back
	#= Pass the output of `body` through `words`, `uniq` and `sed`
	body $a | words | uniq -d | sed "s/.*/$a: doubled word: &/"
	#> Show any leftover editing marks
	egrep -n 'XXX|TODO|\?\?\?' $a /dev/null
	#> Add the article to the contents list
	#= Append to `$t.toc`
	echo "${order:-99}$TAB$a$TAB$title" >>$t.toc
done
#> Sort the contents by page order
sort -n -o $t.toc $t.toc
#> List the article files in order
#= Extract `articles` from `$t.toc`
articles=`cut -f2 $t.toc`

#>> List misspellings that are not in the local dictionary
cat $articles | spell -b | sort -u | comm -23 - $okwords >$t.spell
#> Show any possible misspellings
#= May print `$t.spell` formatted in 4 columns, without page headers
#+ If `$t.spell` exists and is not empty, print `$t.spell` formatted in 4 columns, without page headers
if test -s $t.spell
then
	#> Say how many words are doubtful
	#= Print ``These `wc -l <$t.spell` words may be misspelt``
	echo "These `wc -l <$t.spell` words may be misspelt:"
	#> Print the words in four columns
	pr -4 -t -w76 $t.spell
fi
#> Show the ten most used words, ignoring stop words
cat $articles | words | fgrep -vx -f $top/lib/stop-words | sort | uniq -c | sort -nr | sed 10q

#> Get the month's name from its calendar
#= Extract `monthname` from `cal`
monthname=`cal $month $year | sed 1q | awk '{print $1}'`
#> Pick out the month's events in date order
#= Take the lines in `events.txt` that match `^$issue-`, then sort the lines, saving to `$t.events`
grep "^$issue-" $top/lists/events.txt | sort >$t.events
#>> Show events that share a date and place
awk -F'|' 'seen[$1 FS $3]++ { print "double booking: " $0 }' $t.events
#> Count the volunteers on the rota
#= Count certain lines from `rota.txt` into `nvol`
nvol=`grep -c . $top/lists/rota.txt`
#>> Move the first volunteer to the end of the rota
(sed 1d $top/lists/rota.txt; sed 1q $top/lists/rota.txt) >$t.rota
#> Pair the events with the volunteers
paste -d'|' $t.events $t.rota | grep -v '^|' >$t.diary

#> Assemble the newsletter's `troff` source
{
	#> Fill in the masthead's month and year
	#= Run `m4` with `-DMONTH="$monthname" -DYEAR=$year $top/lib/masthead.m4`
	m4 -DMONTH="$monthname" -DYEAR=$year $top/lib/masthead.m4
	#> Add each article under its heading
	#-
	#= For each `a`, rework the output of `body` and more
	for a in $articles
	do
		#> Start a section with the article's title
		#= Print ``.SH\n`field Title $a`\n.PP``
		printf '.SH\n%s\n.PP\n' "`field Title $a`"
		#>> Escape leading dots and mark the paragraph breaks
		body $a | sed -e 's/^\./\\\&./' -e 's/^$/.PP/'
	done
	#> Add the diary as a table
	#= Print the combined contents of `table-head.ms` and `$t.diary`
	cat $top/lib/table-head.ms $t.diary; echo .TE
} >$t.ms
#> Typeset the newsletter as PostScript
tbl $t.ms | groff -k -ms -Tps -dpaper=a5 >news.ps || gripe "typesetting failed"
#> Read the page count from the PostScript
#= Extract `pages` from `news.ps`
#-
pages=`awk '/^%%Pages:/ { n = $2 } END { print n }' news.ps`
#>> Warn unless the page count is a multiple of four
#= May print `Note: $pages pages will leave blanks…`
test `expr $pages % 4` = 0 || echo "Note: $pages pages will leave blanks in the folded booklet."
#> Arrange the pages as an A4 booklet
psbook -q news.ps | psnup -q -2 -pa4 -Pa5 >booklet.ps
#> Convert the newsletter to PDF
#= Run `ps2pdf` with `news.ps newsletter-$issue.pdf`
ps2pdf news.ps newsletter-$issue.pdf
#> Make a plain-text edition
tbl $t.ms | nroff -ms | col -bx | uniq >plain.out

#> Write the web page of contents
(
	#> Print the page heading
	echo "<h1>Newsletter for $monthname $year</h1><ol>"
	#> Turn each title into a list item
	#-
	cut -f3 $t.toc | sed -e 's/&/\&amp;/g' -e 's,.*,<li>&</li>,'
	#> Close the list and link to the PDF
	#= Print `</ol><a href="newsletter-$issue.pdf">Download the whole issue</a>`
	echo "</ol><a href=\"newsletter-$issue.pdf\">Download the whole issue</a>"
) >index.html
#> Update the index of titles across all issues
awk -F"$TAB" '{ print $3 " (" issue ")" }' issue=$issue $t.toc | sort -f -u -o $top/lists/titles - $top/lists/titles

#> Check out the subscriber list for editing
#= Run `co` with `-q -l $subs`
co -q -l $subs
#> Add the new subscribers, if any
if [ -s $top/lists/joiners ]
then
	#> Append the joiners to the subscriber list
	#= Append the contents of `$top/lists/joiners` to `$subs`
	cat $top/lists/joiners >>$subs
	#> Empty the joiners file
	>$top/lists/joiners
fi
#> Drop the leavers and duplicate entries
fgrep -v -i -f $top/lists/leavers $subs | sort -t: -u -k1,1 >$t.subs
#> Replace the subscriber list if the result is not empty
#= Copy `$t.subs` to `$subs` if `$t.subs` exists and is not empty
test -s $t.subs && cp $t.subs $subs
#> Check in the updated subscriber list
#= Run `ci` with `-q -u -m"changes for the $issue issue" $subs`
ci -q -u -m"changes for the $issue issue" $subs
#> Collect the addresses of the email subscribers
#+ Write field 3 of the lines of `$subs` where field 2 equals `email` to `$t.email`, splitting fields at a colon
awk -F: '$2 == "email" { print $3 }' $subs >$t.email
#>> Show email addresses that look malformed
#-
grep -v '^[^@ ]*@[^@ ]*\.[A-Za-z]*$' $t.email | sed 's/^/odd address: /'
#>> Format the postal subscribers as address labels
#-
awk -F: '$2 == "post" { gsub(/, */, "\n", $3); printf "%s\n%s\n\n", $1, $3 }' $subs >labels.out
#> Count the postal subscribers
#= Get the number of lines in `$subs` that match `:post:`
npost=`grep -c ':post:' $subs`
#> Print 25 copies more than there are postal subscribers
#= Set `copies` to `$npost` plus `25`
copies=`expr $npost + 25`
#> Work out the cost of postage
postage=`echo "2 k $npost ${STAMP-0.85} * p" | dc`
#> List the subscribers who have not paid
#= Write the lines of `-` with no match in `paid-$year` on the first field to `unpaid.out`, with fields separated by a colon, with input from `cut`
cut -d: -f1 $subs | join -t: -v1 - $top/lists/paid-$year >unpaid.out

#> Stop before sending if there were complaints
#= If `${status-0}` does not equal 0, delete `$t.*`, then exit
if [ "${status-0}" -ne 0 ]
then
	#> Ask the user to fix the problems first
	#= Print `Please put right the problems above…`
	echo "Please put right the problems above; nothing has been printed or sent." 1>&2
	#> Delete the temporary files
	rm -f $t.*
	exit $status
fi
#> Summarize the issue's pages, copies and postage
#= Print `$monthname $year: $pages pages, $copies copies…`
echo "$monthname $year: $pages pages, $copies copies, postage $postage, $nvol people on the rota."
#> Ask whether to print and send the issue
printf 'Print and send it now? '
read yn
#> Print, mail and publish the issue if confirmed
#= Choose what to do by `$yn`
case $yn in
[Yy]*)
	#> Print the booklets double-sided
	#= Run `lpr` with `-Phall -#$copies -o sides=two-sided-short-edge booklet.ps`
	lpr -Phall -#$copies -o sides=two-sided-short-edge booklet.ps
	#> Print the address labels in three columns
	#= Run `lpr` with `-Plabels`, with input from `pr`
	pr -3 -t -l60 labels.out | lpr -Plabels
	#> Split the email addresses into batches of 40
	split -l 40 $t.email $t.batch.
	#> Mail the newsletter to each batch
	for batch in $t.batch.*
	do
		#> Send the text edition with the encoded PDF
		(cat plain.out; uuencode newsletter-$issue.pdf newsletter.pdf) | mailx -s "Newsletter for $monthname" -b "`paste -s -d, $batch`" editor@example.com
		#> Wait a minute between batches
		sleep 60
	done
	#> Upload the web page and PDF by FTP
	#= Run `ftp`, with input from the here-document
	ftp -i www.example.com <<-!
	cd public_html/newsletter
	binary
	mput index.html newsletter-$issue.pdf
	bye
	!
	#> Save the rotated rota
	#= Copy `$t.rota` to `$top/lists/rota.txt`
	cp $t.rota $top/lists/rota.txt
	#> Make the finished issue read-only
	chmod a-w $out/*
	#> Schedule a reminder for the next deadline
	echo "mailx -s 'Copy deadline is near' contributors@example.com <$top/lib/reminder" | at now + 21 days
	#> Archive the issue's directory
	#= Change to `$top/issues` and compress the input in the `.Z` format, saving to `$issue.tar.Z`, with input from `tar cf`
	(cd $top/issues && tar cf - $issue | compress >$top/archive/$issue.tar.Z)
	;;
*)
	#> Say where the proofs are
	#= Print `Nothing was sent. The proofs are in $out.`
	echo "Nothing was sent. The proofs are in $out."
	;;
esac
#> Delete the temporary files
rm -f $t.*
exit 0
