#!/bin/sh
#> Take the partner code from the first argument
PARTNER=${1:?"partner code required"}
#> Set the default root for file transfers
XFER_HOME=${XFER_HOME:-/u01/app/xfer}
#> Set the partner's inbound directory
INDIR=${XFER_HOME}/partners/${PARTNER}/inbound
#> Set the partner's directory for rejected files
REJDIR=${XFER_HOME}/partners/${PARTNER}/rejected
#> Get the run date in compact form
RUNDATE=`date '+%Y%m%d'`
#> Archive under the partner and the run's month
ARCDIR=${XFER_HOME}/archive/${PARTNER}/`echo ${RUNDATE} | cut -c1-6`
#> Name the log after the partner, date and process
LOGF=${XFER_HOME}/log/${PARTNER}_${RUNDATE}_$$.log
#>> Look up the Oracle home for this SID in `oratab`
ORACLE_HOME=`grep "^${ORACLE_SID}:" /etc/oratab | cut -d: -f2`
#> Add Oracle's libraries to the library path
LD_LIBRARY_PATH=${ORACLE_HOME}/lib:${LD_LIBRARY_PATH}
#> Export the Oracle environment
export ORACLE_HOME LD_LIBRARY_PATH
#> Look up the partner's row in the partner table
CFGLINE=`grep "^${PARTNER}|" ${XFER_HOME}/etc/partners.tab`
#> Take the remote login from the second field
REMOTE=`echo "${CFGLINE}" | awk -F'|' '{print $2}'`
#> Take the contact address from the third field
CONTACT=`echo "${CFGLINE}" | awk -F'|' '{print $3}'`

#> Write a timestamped line to the screen and the log
f_log()
{
    echo "`date '+%d/%m/%Y %H:%M:%S'` : $1" | tee -a ${LOGF}
}

#>> Mail the log and exit if the status is nonzero
f_chkrc()
{
    if [ $1 -ne 0 ]
    then
        #> Log the failed step and its return code
        f_log "ERROR - step '$2' ended with return code $1. Job abandoned."
        #> Mail the log to batch support
        mailx -s "File drop for ${PARTNER} failed on `hostname`" batch-support@example.com < ${LOGF}
        exit $1
    fi
}

#> Reject a file and tell the partner why
f_reject()
{
    #> Log the rejection and its reason
    f_log "REJECTED $1 - $2"
    #> Move the file to the rejected directory
    mv -f $1 ${REJDIR}/$1.${RUNDATE}
    #> Mail the reason to the partner's contact
    echo "The file $1 could not be processed: $2" | mailx -s "File rejected" ${CONTACT}
}

#> Stop if the partner is not configured
if [ -z "${CFGLINE}" ]
then
    #> Say that the partner is unknown
    echo "Partner ${PARTNER} is not defined in ${XFER_HOME}/etc/partners.tab"
    exit 8
fi
#> Do nothing on a listed holiday
if grep "^${RUNDATE}" ${XFER_HOME}/etc/holidays.dat > /dev/null 2>&1
then
    #> Log that today is a holiday
    f_log "Today is a bank holiday, no files are expected from ${PARTNER}."
    exit 0
fi
#>> Create the lock file atomically, or exit
( set -C; echo $$ > ${INDIR}/.lock ) 2> /dev/null || { f_log "Already running."; exit 4; }
#> Remove the lock and batch files on exit
trap "rm -f ${INDIR}/.lock /tmp/sftp_$$.bat" 0
#> Enter the inbound directory
cd ${INDIR}
#> Abort if the directory could not be entered
f_chkrc $? "change to inbound directory"

#> Write the SFTP commands that fetch the encrypted files
cat > /tmp/sftp_$$.bat << EOT
cd outgoing
get -p *.dat.pgp
EOT
#> Download the partner's files over SFTP
sftp -b /tmp/sftp_$$.bat -oIdentityFile=${XFER_HOME}/keys/${PARTNER}.key ${REMOTE} >> ${LOGF} 2>&1
#> Abort if the download failed
f_chkrc $? "download from ${REMOTE}"
#> Log how many files were received
f_log "Received `ls *.pgp 2> /dev/null | wc -l` file(s) from ${REMOTE}."

#> Decrypt, validate and load each received file
for PGPFILE in *.dat.pgp
do
    #> Get the data file's name without `.pgp`
    DATFILE=`basename ${PGPFILE} .pgp`
    #> Compute the file's checksum and size
    CKSUM=`cksum < ${PGPFILE} | tr ' ' '_'`
    #> Reject files that have been loaded before
    if fgrep -x "${CKSUM}" ${XFER_HOME}/etc/loaded.sums > /dev/null
    then
        f_reject ${PGPFILE} "it is identical to a file that was already loaded"
        continue
    fi
    #> Decrypt the file, or reject and skip it
    gpg --batch --yes --passphrase-file ${XFER_HOME}/keys/pass -o ${DATFILE} -d ${PGPFILE} || { f_reject ${PGPFILE} "cannot decrypt"; continue; }
    #>> Read the record count from the trailer line
    EXPECTED=`tail -1 ${DATFILE} | cut -c4-12 | sed 's/^0*//'`
    #> Count the detail records
    ACTUAL=`grep -c '^DTL' ${DATFILE}`
    #> Reject the file if the counts differ
    if [ "${EXPECTED:-0}" -ne "${ACTUAL}" ]
    then
        #> Reject the file, giving both counts
        f_reject ${DATFILE} "the trailer says ${EXPECTED} records but ${ACTUAL} were found"
        continue
    fi
    #>> Cut the fixed-width records into pipe-separated fields
    sed -e '1d' -e '$d' ${DATFILE} | awk '{ print substr($0,4,10) "|" substr($0,14,8) "|" substr($0,22,12)/100 }' > ${DATFILE}.psv
    #> Load the records into the database
    ${ORACLE_HOME}/bin/sqlldr /@${ORACLE_SID} control=${XFER_HOME}/ctl/remit.ctl data=${DATFILE}.psv errors=0 silent=all
    #> Abort if the load failed
    f_chkrc $? "load of ${DATFILE}"
    #> Remember the file's checksum
    echo ${CKSUM} >> ${XFER_HOME}/etc/loaded.sums
    #> Move the encrypted file to the archive
    mkdir -p ${ARCDIR} && mv ${PGPFILE} ${ARCDIR}/
    #> Delete the decrypted data files
    rm -f ${DATFILE} ${DATFILE}.psv
done

#> Run the posting script for the partner
${ORACLE_HOME}/bin/sqlplus -s /@${ORACLE_SID} @${XFER_HOME}/sql/post_remittances.sql ${PARTNER} >> ${LOGF}
#> Count the Oracle errors in the log
ORAERRS=`egrep -c '^(ORA|SP2)-[0-9]+' ${LOGF}`
#> Abort if there were any Oracle errors
f_chkrc ${ORAERRS} "posting of remittances"

#> Set the partner's outbound directory
OUTDIR=${XFER_HOME}/partners/${PARTNER}/outbound/${RUNDATE}_`date '+%H%M%S'`
#> Read the last sequence number, defaulting to 0
LASTSEQ=`cat ${XFER_HOME}/partners/${PARTNER}/sequence.dat 2> /dev/null || echo 0`
#>> Work out the next four-digit sequence number, wrapping around
NEXTSEQ=`expr \( ${LASTSEQ} + 1 \) % 10000 | awk '{ printf "%04d", $1 }'`
#> Name the acknowledgement after the partner, date and sequence
ACKFILE=${OUTDIR}/ACK_`echo ${PARTNER} | tr '[a-z]' '[A-Z]'`_${RUNDATE}_${NEXTSEQ}.txt
#> Create the outbound directory, writable by its group
mkdir -p ${OUTDIR} && chgrp xferops ${OUTDIR} && chmod 2770 ${OUTDIR}
#> Log that the acknowledgement is being built
f_log "Building acknowledgement number ${NEXTSEQ} for ${PARTNER} in ${OUTDIR}."
#> Extract today's remittances from the database
${ORACLE_HOME}/bin/sqlplus -s /@${ORACLE_SID} > ${OUTDIR}/extract.lst << EOT
whenever sqlerror exit 12
set pagesize 0 feedback off
select account_no || '|' || amount || '|' || status from remittances
where partner = '${PARTNER}' and load_date = trunc(sysdate);
EOT
#> Abort if the extract failed
f_chkrc $? "extract of today's remittances for the acknowledgement"
#>> Drop blank lines and trailing spaces, then sort by account
sed -e '/^ *$/d' -e 's/ *$//' ${OUTDIR}/extract.lst | sort -t'|' -k1,1 > ${OUTDIR}/extract.srt
#> Add up the amounts to two decimal places
TOTAMT=`awk -F'|' '{ t += $2 } END { printf "%.2f", t }' ${OUTDIR}/extract.srt`
#> Count the unmatched records
UNMATCHED=`cut -d'|' -f3 ${OUTDIR}/extract.srt | grep -c '^UNMATCHED$'`
#>> List the accounts that appear more than once
DUPACCTS=`cut -d'|' -f1 ${OUTDIR}/extract.srt | uniq -d | tr '\n' ' '`
#> Log a warning if any account is repeated
[ -n "${DUPACCTS}" ] && f_log "WARNING - more than one payment today for accounts: ${DUPACCTS}"
#> Write the acknowledgement's header record
printf 'HDR%-10s%8s%4s\n' "${PARTNER}" "${RUNDATE}" "${NEXTSEQ}" > ${ACKFILE}
#> Append a fixed-width detail record for each remittance
awk -F'|' '{ printf "DTL%-10s%012.0f%-10s\n", $1, $2 * 100, $3 }' ${OUTDIR}/extract.srt >> ${ACKFILE}
#> Append the trailer with the record count and total
printf 'TRL%09d%15s\n' `wc -l < ${OUTDIR}/extract.srt` ${TOTAMT} >> ${ACKFILE}

#> Convert the acknowledgement to the partner's format
case `echo "${CFGLINE}" | awk -F'|' '{print $4}'` in
    EBCDIC)
        #>> Convert the file to 80-byte EBCDIC records
        dd if=${ACKFILE} of=${ACKFILE}.tmp cbs=80 conv=ebcdic 2>> ${LOGF} && mv ${ACKFILE}.tmp ${ACKFILE}
        ;;
    DOS)
        #>> End each line with a carriage return and newline
        awk '{ printf "%s\r\n", $0 }' ${ACKFILE} > ${ACKFILE}.tmp && mv ${ACKFILE}.tmp ${ACKFILE}
        ;;
    *)
        #> Log that no conversion is needed
        f_log "No character set conversion is configured for ${PARTNER}."
        ;;
esac
#>> Read the expiry time of the partner's public key
KEYEXP=`gpg --with-colons --list-keys ${CONTACT} | awk -F: '$1 == "pub" { print $7; exit }'`
#> Remind the partner if their key expires within 30 days
if [ -n "${KEYEXP}" ] && [ "${KEYEXP}" -lt `perl -e 'print time + 30 * 86400'` ]
then
    #> Mail the key expiry reminder to the partner
    sed "s/%PARTNER%/${PARTNER}/g" ${XFER_HOME}/etc/key_expiry.txt | mailx -s "Your key expires soon" ${CONTACT}
fi
#> Sign the acknowledgement and encrypt it for the partner
gpg --batch --passphrase-file ${XFER_HOME}/keys/pass -r ${CONTACT} -o ${ACKFILE}.pgp --sign --encrypt ${ACKFILE}
#> Abort if the encryption failed
f_chkrc $? "encryption of `basename ${ACKFILE}` for ${CONTACT}"
#>> Write SFTP commands that upload, then rename the file
printf 'put %s incoming/ack.part\nrename incoming/ack.part incoming/%s\n' ${ACKFILE}.pgp `basename ${ACKFILE}.pgp` > /tmp/sftp_$$.bat
TRY=1
#> Try the upload up to three times
until sftp -b /tmp/sftp_$$.bat -oIdentityFile=${XFER_HOME}/keys/${PARTNER}.key ${REMOTE} >> ${LOGF} 2>&1
do
    #> Abort after the third failure
    [ ${TRY} -ge 3 ] && f_chkrc 16 "upload of the acknowledgement to ${REMOTE}"
    #> Log that the upload will be retried
    f_log "Upload attempt ${TRY} to ${REMOTE} failed, trying again in five minutes."
    #> Count the attempt and wait five minutes
    TRY=`expr ${TRY} + 1`; sleep 300
done
#> Save the sequence number for the next run
echo ${NEXTSEQ} > ${XFER_HOME}/partners/${PARTNER}/sequence.dat
#> Send any unmatched payments to the accounts team
if [ ${UNMATCHED} -gt 0 ]
then
    #> Write the unmatched records as CSV
    grep '|UNMATCHED$' ${OUTDIR}/extract.srt | tr '|' ',' > ${OUTDIR}/unmatched.csv
    #> Mail the encoded CSV to the accounts team
    uuencode ${OUTDIR}/unmatched.csv unmatched.csv | mailx -s "${UNMATCHED} unmatched payments from ${PARTNER}" accounts@example.com
fi
#> Add the run's totals to the control file
echo "${RUNDATE}|${PARTNER}|${NEXTSEQ}|${TOTAMT}|${UNMATCHED}" >> ${XFER_HOME}/log/control_totals.dat
#> Archive the encrypted acknowledgement, then delete the outbound directory
mkdir -p ${ARCDIR} && cp -p ${ACKFILE}.pgp ${ARCDIR}/ && rm -rf ${OUTDIR}
#> Count the rejected files older than a week
OLDREJ=`find ${REJDIR} -type f -mtime +7 -print | wc -l | sed 's/ //g'`
#> Log a warning if old rejected files remain
[ ${OLDREJ} -eq 0 ] || f_log "WARNING - ${OLDREJ} rejected file(s) have been waiting for over a week."
#> Get the archive filesystem's usage percentage
PCTUSED=`df -kP ${XFER_HOME}/archive | sed -n '2p' | awk '{print $5}' | tr -d '%'`
#> Delete year-old archived files when the disk is over 85% full
if [ ${PCTUSED} -gt 85 ]
then
    #> Delete the partner's archived files older than a year
    find ${XFER_HOME}/archive/${PARTNER} -type f -name '*.pgp' -mtime +365 -print | xargs rm -f
fi
#> Signal completion with a flag file
touch ${XFER_HOME}/flags/${PARTNER}_${RUNDATE}.done
#> Delete the partner's logs older than 92 days
find ${XFER_HOME}/log -name "${PARTNER}_*.log" -mtime +92 -exec rm {} \;
#> Log that the job finished normally
f_log "File drop for ${PARTNER} completed normally."
exit 0
