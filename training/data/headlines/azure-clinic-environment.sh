#!/usr/bin/env bash
#> Stop on errors, unset variables and pipe failures
set -euo pipefail

#> Find the directory above this script
#+ Set `rootFolder` to the absolute path of the directory above the script's own
rootFolder=$(cd "$(dirname "$0")/.." && pwd)
#> Load the console helpers
#= Load `console.sh`
source "$rootFolder/scripts/include/console.sh"
#> Export the settings in `.env`, if it exists
#= Check if `.env` exists
if [[ -f "$rootFolder/.env" ]]; then
    #>> Export each line that is not a comment
    #= Export the settings in `$rootFolder/.env`, skipping comment lines and splitting at every blank
    #+ Export the settings in `$rootFolder/.env`, skipping comment lines and splitting at every blank
    export $(grep -v '^#' "$rootFolder/.env" | xargs)
fi

#> Require the environment name as the first argument
#= Take `envName` from the first argument
#+ Set `envName` to the first argument, exiting with an error if that is unset or empty
envName=${1:?Usage: $0 <environment> [--what-if|--delete]}
#> Take the optional mode
#= Take the mode from the second argument
mode=${2:-}
#> Default the location to `northeurope`
#= Set `location` to `$AZURE_LOCATION`, or `northeurope` if that is empty
location=${AZURE_LOCATION:-northeurope}
#> Name the resource group after the environment and location
#= Set `resourceGroup` to `rg-clinicportal-${envName}-${location}`
resourceGroup="rg-clinicportal-${envName}-${location}"
#>> Derive a short suffix from the resource group's name
#= Get the unique suffix with `sha1sum`
uniqueSuffix=$(echo -n "$resourceGroup" | sha1sum | head -c 6)
#>> Build a lowercase alphanumeric storage name, 24 characters at most
#= Extract the storage account from the text `stclinic${envName}${uniqueSuffix}`
#-
storageAccount=$(echo "stclinic${envName}${uniqueSuffix}" | tr '[:upper:]' '[:lower:]' | tr -cd 'a-z0-9' | cut -c1-24)
#> Name the key vault
#= Set the key vault to `kv-clinic-${envName}-${uniqueSuffix}`
keyVault="kv-clinic-${envName}-${uniqueSuffix}"
#> Name the web app
#= Set `webApp` to `app-clinicportal-${envName}-${uniqueSuffix}`
webApp="app-clinicportal-${envName}-${uniqueSuffix}"
#> Give the deployment a timestamped name
#= Set `deploymentName` to `main-$(date +%Y%m%d-%H%M%S)`
deploymentName="main-$(date +%Y%m%d-%H%M%S)"
#> Set the folder for build output
#= Set `publishFolder` to `$rootFolder/artifacts/publish/$envName`
publishFolder="$rootFolder/artifacts/publish/$envName"
#> Define the tags for the resources
#= Set `tags` to `environment=$envName` and 2 more
tags=("environment=$envName" "owner=${TEAM_EMAIL:-platform@example.com}" "managed-by=script")

#> Print one output of the deployment
#= Define `getOutput` to print the output, based on `deployment.json`
getOutput() {
    jq -er --arg key "$1" '.properties.outputs[$key].value' "$publishFolder/deployment.json"
}

#> Ask a yes-or-no question
confirm() {
    #> Agree automatically when told to assume yes
    #= Return if `$ASSUME_YES` is `true`
    [[ ${ASSUME_YES:-} == true ]] && return 0
    #> Read the answer from the terminal
    #+ Prompt with `"$1 (y/n) "` and read a line into `reply` from the terminal, even when the script's input is redirected
    read -r -p "$1 (y/n) " reply < /dev/tty
    #> Succeed if the answer starts with `y`
    #= Check if the reply in lower case starts with `y`
    #+ Check if `$reply` in lower case starts with `y`
    [[ ${reply,,} == y* ]]
}

#>> Generate a vault secret unless it already exists
ensureSecret() {
    #> Return if the secret is already in the vault
    #-
    #= Return if `az keyvault secret show` succeeds
    if az keyvault secret show --vault-name "$keyVault" --name "$1" --output none 2>/dev/null; then
        #> Say that the secret is kept
        #= Run `writeDetail` with `Secret $1 already exists in $keyVault…`
        writeDetail "Secret $1 already exists in $keyVault, keeping it"
        return
    fi
    #> Set the expiry to a year from now
    #= Get `expires` from `date`
    local expires=$(date -u -d '+1 year' '+%Y-%m-%dT%H:%MZ')
    #> Store a random value in the vault
    az keyvault secret set --vault-name "$keyVault" --name "$1" --value "$(openssl rand -base64 30)" --expires "$expires" --output none
}

#> Remove the temporary SQL firewall rule
closeFirewall() {
    az sql server firewall-rule delete -g "$resourceGroup" --server "$sqlServer" --name "deploy-$deploymentName" || true
}

#> Check the environment name's format
#-
#= Exit with an error, depending on `$envName`
if [[ ! $envName =~ ^[a-z][a-z0-9]{1,7}$ ]]; then
    #> Explain the naming rule
    #= Run `writeError` with `The environment name must be 2…`
    writeError "The environment name must be 2 to 8 lowercase letters or digits"
    exit 1
fi
#> Make sure the required tools are installed
#= For each `required`, exit if the program `$required` is not installed
for required in az jq dotnet zip sqlcmd azcopy; do
    #> Exit if the tool is missing
    #= Exit with an error if the program `$required` is not installed
    which "$required" >/dev/null || { writeError "$required is not installed, see docs/setup.md"; exit 127; }
done

#> Sign in as a service principal, or interactively if needed
#= May run `az login` and more
#-
if [[ -n ${AZURE_CLIENT_ID:-} ]]; then
    #> Sign in with the federated token
    az login --service-principal -u "$AZURE_CLIENT_ID" --tenant "$AZURE_TENANT_ID" --federated-token "$(cat "$AZURE_FEDERATED_TOKEN_FILE")" -o none
elif ! az account show &>/dev/null; then
    #> Sign in with a device code
    #= Run `az login` (log in to Azure) with `--use-device-code`
    az login --use-device-code
fi
#> Select the subscription
az account set --subscription "${AZURE_SUBSCRIPTION_ID:?}"
#> Get the subscription's name
#= Get the subscription name from `az account show`
subscriptionName=$(az account show --query name -o tsv | tr -d '\r')
#> Show the target environment and subscription
#= Run `writeHeader` with `Environment $envName in subscription '$subscriptionName'`
writeHeader "Environment $envName in subscription '$subscriptionName'"

#> Delete the whole environment in delete mode
#-
#= May delete data if `$mode` is `--delete`
if [[ $mode == --delete ]]; then
    #> Count the resources in the group
    #= Get the resource count from `az resource list`
    resourceCount=$(az resource list -g "$resourceGroup" --query 'length(@)')
    #> Exit unless the deletion is confirmed
    #= Call `confirm`, or else exit
    confirm "Delete $resourceGroup and its $resourceCount resources?" || exit 0
    #> Remove the group's locks
    az lock list -g "$resourceGroup" --query '[].id' -o tsv | xargs -r az lock delete --ids
    #> Delete the resource group
    #= Delete the Azure resource group `$resourceGroup` and everything in it
    az group delete --name "$resourceGroup" --yes
    #> Purge the deleted key vault
    az keyvault purge --name "$keyVault" --location "$location" --no-wait
    #> Delete the local build output
    #= Delete the publish folder
    rm -rf "$publishFolder"
    exit 0
fi

#> Register the resource providers that are missing
#-
#= For each provider, may run `az provider register`
for provider in Microsoft.Web Microsoft.Sql Microsoft.KeyVault Microsoft.Cdn; do
    #> Get the provider's registration state
    registration=$(az provider show --namespace "$provider" --query registrationState -o tsv)
    #> Register the provider unless it is registered
    #= Run `az provider register` unless `$registration` is `Registered`
    [[ $registration == Registered ]] || az provider register --namespace "$provider" --wait
done

#> Create the resource group if it does not exist
#-
if [[ $(az group exists --name "$resourceGroup") == false ]]; then
    #> Announce the new resource group
    #= Run `writeStep` with `Creating resource group $resourceGroup`
    writeStep "Creating resource group $resourceGroup"
    #> Create the tagged resource group
    az group create --name "$resourceGroup" --location "$location" --tags "${tags[@]}" --output none
fi

#> Choose the plan size and instance count for the environment
#-
#= Choose what to do by the environment name
case $envName in
    prod)
        #> Use three `P1v3` instances
        #= Set `planSku` to `P1v3`
        planSku=P1v3; instanceCount=3
        ;;
    uat|perf) planSku=S1; instanceCount=2 ;;
    *) planSku=S1; instanceCount=1 ;;
esac
#> Collect the template and its parameters
#= Set the template arguments to a list
templateArgs=(-g "$resourceGroup" --template-file "$rootFolder/infra/main.bicep" --parameters "suffix=$uniqueSuffix" "sku=$planSku" "instances=$instanceCount")
#> Lint the Bicep template
#= Run `az bicep lint`
az bicep lint --file "$rootFolder/infra/main.bicep"
#> Only preview the changes in what-if mode
#= If `$mode` is `--what-if`, run `az deployment group what-if`, then exit
#-
if [[ $mode == --what-if ]]; then
    #> Show what the deployment would change
    #= Run `az deployment group what-if`
    az deployment group what-if "${templateArgs[@]}"
    exit
fi

#> Start with an empty publish folder
rm -rf "$publishFolder"; mkdir -p "$publishFolder"
#> Announce the infrastructure deployment
#= Run `writeStep` with `Deploying the infrastructure as $deploymentName…`
writeStep "Deploying the infrastructure as $deploymentName, which takes several minutes"
#> Deploy the template, showing the errors on failure
#= Run `az deployment group create`, saving to `deployment.json`; on failure, run `az deployment …`
if ! az deployment group create --name "$deploymentName" "${templateArgs[@]}" > "$publishFolder/deployment.json"; then
    #>> Show the messages of the failed operations
    az deployment operation group list -g "$resourceGroup" -n "$deploymentName" --query "[?properties.provisioningState=='Failed'].properties.statusMessage"
    exit 1
fi
#> Get the SQL server's name from the deployment
#= Get `sqlServer` from `getOutput sqlServerName`
sqlServer=$(getOutput sqlServerName)
#> Get the SQL server's address
#= Get the SQL host from `getOutput sqlServerFqdn`
sqlHost=$(getOutput sqlServerFqdn)
#> Look up the web app's identity
#= Get the principal ID from `az webapp identity show`
principalId=$(az webapp identity show -g "$resourceGroup" -n "$webApp" --query principalId -o tsv)
#> Look up the key vault's resource ID
#= Get the vault ID from `az keyvault show`
vaultId=$(az keyvault show --name "$keyVault" --query id --output tsv)
#> Let the web app read the vault's secrets
#= Run `az role assignment create` with `Key Vault Secrets User`
az role assignment create --assignee-object-id "$principalId" --assignee-principal-type ServicePrincipal --role "Key Vault Secrets User" --scope "$vaultId" -o none
#> Make sure the app's secrets exist
#= Call `ensureSecret` for each secret name
for secretName in cookie-signing-key webhook-secret report-export-key; do
    ensureSecret "$secretName"
done

#> Announce the build
#= Run `writeStep` with `Building the portal`
writeStep "Building the portal"
#>> Read the version from `Directory.Build.props`
#= Get the app version from `xmllint`
appVersion=$(xmllint --xpath 'string(//VersionPrefix)' "$rootFolder/Directory.Build.props")
#> Publish a release build of the portal
#= Run `dotnet publish` with `Portal.csproj`
dotnet publish "$rootFolder/src/Portal/Portal.csproj" -c Release -o "$publishFolder/web" "-p:Version=$appVersion" --nologo
#> Delete the development settings and debug symbols
rm -f "$publishFolder"/web/appsettings.Development.json "$publishFolder"/web/*.pdb
#> Zip the published site
#= Change to `$publishFolder/web` and add the current directory to the zip archive `../portal.zip`
(cd "$publishFolder/web" && zip -qr ../portal.zip .)
#> Generate a repeatable migration script
dotnet ef migrations script --idempotent --project "$rootFolder/src/Portal.Data" --output "$publishFolder/migrate.sql"
#>> Strip the byte order mark from the migration script
#-
#= Remove `ï»¿` from the start of the first line in `migrate.sql`
sed -i '1s/^\xEF\xBB\xBF//' "$publishFolder/migrate.sql"

#> Look up this machine's public IP address
#= Download `https://whoami.example.com/ip`, and keep the output in `myIp`
myIp=$(curl -s --max-time 5 https://whoami.example.com/ip)
#> Close the firewall again on exit
trap closeFirewall EXIT
#> Let this address through the SQL firewall
az sql server firewall-rule create -g "$resourceGroup" --server "$sqlServer" --name "deploy-$deploymentName" --start-ip-address "$myIp" --end-ip-address "$myIp" -o none
#> Run the migration script on the `portal` database
sqlcmd -S "tcp:$sqlHost,1433" -d portal -G -b -i "$publishFolder/migrate.sql"
#> Load the sample data outside production
#= May run `sqlcmd` in a loop unless `$envName` is `prod`
#-
if [[ $envName != prod ]]; then
    #-
    for seedFile in "$rootFolder"/db/seed/*.sql; do
        #> Name the seed file being loaded
        #= Run `writeDetail` with `Seeding from $(basename "$seedFile")`
        writeDetail "Seeding from $(basename "$seedFile")"
        #> Run the seed file
        #= Run `sqlcmd` with `-S "tcp:$sqlHost,1433" -d portal -G -b -i "$seedFile"`
        sqlcmd -S "tcp:$sqlHost,1433" -d portal -G -b -i "$seedFile"
    done
fi

#> Get a 30-minute access token for the help container
#= Get `sasToken` from `az storage container generate-sas`
sasToken=$(az storage container generate-sas --account-name "$storageAccount" --name help --permissions dlrw --expiry "$(date -u -d '30 minutes' +%FT%RZ)" -o tsv)
#> Build the help container's URL
#= Set the help URL to `"$(getOutput blobEndpoint)help?${sasToken}"`
helpUrl="$(getOutput blobEndpoint)help?${sasToken}"
#> Sync the help pages, deleting remote extras
azcopy sync "$rootFolder/content/help" "$helpUrl" --delete-destination=true --log-level ERROR

#> Announce the staging deployment
#= Run `writeStep` with `Deploying version $appVersion to the staging slot`
writeStep "Deploying version $appVersion to the staging slot"
#> Set the staging slot's app settings
az webapp config appsettings set -g "$resourceGroup" -n "$webApp" --slot staging --settings "KeyVault__Name=$keyVault" "App__Version=$appVersion" -o none
#> Deploy the ZIP to the staging slot
az webapp deploy -g "$resourceGroup" -n "$webApp" --slot staging --type zip --src-path "$publishFolder/portal.zip"
#> Get the staging slot's host name
#= Get the staging host from `az webapp show`
stagingHost=$(az webapp show -g "$resourceGroup" -n "$webApp" --slot staging --query defaultHostName -o tsv)
#> Assume the slot is unhealthy
healthy=false
#> Poll the staging slot until it reports healthy
#= Extract `health` from `curl` in a loop
for ((i = 1; i <= 24; i++)); do
    #> Fetch the health status, defaulting to `Unreachable`
    #= Extract `health` from `curl` or a fallback
    health=$(curl -sf "https://$stagingHost/health" | jq -r .status || echo Unreachable)
    #> Stop polling once the slot is healthy
    if [[ $health == Healthy ]]; then healthy=true; break; fi
    #> Show the status and attempt number
    #= Run `writeDetail` with `Staging reports '$health' (attempt $i of 24)`
    writeDetail "Staging reports '$health' (attempt $i of 24)"
    #> Wait ten seconds
    sleep 10
done
#> Save the logs and stop if the slot is unhealthy
#= If `$healthy` fails, run `az webapp log download`, then exit
#-
if ! $healthy; then
    #> Download the staging slot's logs
    az webapp log download -g "$resourceGroup" -n "$webApp" --slot staging --log-file "$publishFolder/logs.zip"
    #> Point the user to the downloaded logs
    #= Run `writeError` with `The staging slot is unhealthy…`
    writeError "The staging slot is unhealthy; its logs are in $publishFolder/logs.zip"
    exit 1
fi
#> Swap the staging slot into production
az webapp deployment slot swap -g "$resourceGroup" -n "$webApp" --slot staging --target-slot production
#> Point the environment's DNS name at the CDN
az network dns record-set cname set-record -g rg-shared-dns -z clinic.example.com -n "$envName" -c "$(getOutput cdnHostName)" -o none
#> Protect the production group from deletion
#= Run `az lock create` if `$envName` is `prod`
[[ $envName != prod ]] || az lock create --name keep --lock-type CanNotDelete -g "$resourceGroup" -o none
#>> Pass the portal URL to later pipeline steps
#= Print `##vso[task.setvariable variable=portalUrl;isOutput=true]https://$envNa…` if `$TF_BUILD` is set
[[ -z ${TF_BUILD:-} ]] || echo "##vso[task.setvariable variable=portalUrl;isOutput=true]https://$envName.clinic.example.com"
#> Report the live version and address
#= Run `writeSuccess` with `Version $appVersion is live at https://$envName.clinic.example.com`
writeSuccess "Version $appVersion is live at https://$envName.clinic.example.com"

#> Find the environment's alert action group
#= Get the action group ID from `az monitor action-group list`
actionGroupId=$(az monitor action-group list -g "$resourceGroup" --query '[0].id' -o tsv)
#> Get the web app's resource ID
#= Get the web app ID from `az webapp show`
webAppId=$(az webapp show -g "$resourceGroup" -n "$webApp" --query id -o tsv)
#>> Create an alert for each row of `alerts.csv`
#= For each line picked from `alerts.csv`, may run `az monitor …`
tail -n +2 "$rootFolder/infra/alerts.csv" | while IFS=, read -r alertName condition severity; do
    #> Skip low-severity alerts outside production
    #= Skip this round, depending on `$envName` and `$severity`
    [[ $envName != prod && $severity -gt 1 ]] && continue
    #> Create the metric alert for the web app
    az monitor metrics alert create -g "$resourceGroup" -n "$alertName" --scopes "$webAppId" --condition "$condition" --severity "$severity" --action "$actionGroupId" -o none
done
#>> Delete all but the 50 latest deployment records
#= For each `oldDeployment`, run `writeDetail`; may delete data
#-
for oldDeployment in $(az deployment group list -g "$resourceGroup" --query 'reverse(sort_by(@, &properties.timestamp))[50:].name' -o tsv); do
    #> Name the record being deleted
    #= Run `writeDetail` with `Removing deployment record $oldDeployment from $resourceGroup`
    writeDetail "Removing deployment record $oldDeployment from $resourceGroup"
    #> Delete the deployment record without waiting
    az deployment group delete -g "$resourceGroup" -n "$oldDeployment" --no-wait
done
#> Set the path of the environment's local settings
#-
#= Form the local settings from `$rootFolder` and the environment name
localSettings="$rootFolder/src/Portal/appsettings.${envName^}.local.json"
#> Write the vault name and SQL host to the local settings
#= Write `$localSettings`
#-
jq -n --arg vault "$keyVault" --arg sql "$sqlHost" '{KeyVault: {Name: $vault}, Sql: {Host: $sql}}' > "$localSettings"
#>> Make Git ignore local settings if it does not already
#= Append `'*.local.json'` to `.gitignore` unless Git ignores `$localSettings` (in `$rootFolder`)
git -C "$rootFolder" check-ignore -q "$localSettings" || echo '*.local.json' >> "$rootFolder/.gitignore"
#> Tag the release after a production deploy
#= Check if `$envName` is `prod`
if [[ $envName == prod ]]; then
    #> Find the most recent release tag
    #= Get the previous tag from `git`
    previousTag=$(git -C "$rootFolder" describe --tags --abbrev=0 --match 'portal-v*')
    #> Write the commit subjects since then as release notes
    #= Write the commits in `HEAD` but not in `$previousTag` to `notes.md`, without merges, formatted as `- %s`, in `$rootFolder`
    #-
    git -C "$rootFolder" log --no-merges --pretty='- %s' "$previousTag..HEAD" > "$publishFolder/notes.md"
    #> Create the release tag with the notes
    #= Create the annotated tag `portal-v$appVersion` at the current commit
    git -C "$rootFolder" tag -a "portal-v$appVersion" -F "$publishFolder/notes.md"
    #> Push the tag, warning on failure
    #= Push `portal-v$appVersion` to `origin`
    git -C "$rootFolder" push origin "portal-v$appVersion" || writeWarning "The tag could not be pushed"
fi
