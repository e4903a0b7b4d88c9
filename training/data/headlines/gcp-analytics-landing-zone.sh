#!/bin/bash
#> Exit on any error, unset variable or failed pipe
set -euo pipefail
#> Split words only on newlines and tabs
IFS=$'\n\t'

#> Define the terminal color codes
#= Set `RED`, `GREEN`, `YELLOW` and `NC`
RED='\033[0;31m' GREEN='\033[0;32m' YELLOW='\033[1;33m' NC='\033[0m'
#> Take the action, defaulting to `plan`
#= Take the action from the first argument, if given
ACTION="${1:-plan}"
#> Default to the active `gcloud` project
#= Default `PROJECT_ID` to `$(gcloud config get-value project 2>/dev/null)`
PROJECT_ID="${PROJECT_ID:-$(gcloud config get-value project 2>/dev/null)}"
#> Default the region to `europe-west4`
#= Default `REGION` to `europe-west4`
REGION="${REGION:-europe-west4}"
#> Default to the region's `b` zone
#= Default `ZONE` to `${REGION}-b`
ZONE="${ZONE:-${REGION}-b}"
#> Name the Terraform state bucket after the project
#= Set the state bucket to `gs://${PROJECT_ID}-tfstate-${REGION}`
STATE_BUCKET="gs://${PROJECT_ID}-tfstate-${REGION}"
#> Build the pipeline service account's email address
#= Form `PIPELINE_SA` from the project ID
PIPELINE_SA="ingest-pipeline@${PROJECT_ID}.iam.gserviceaccount.com"
#> Locate the Terraform code in the repository
#= Set `TF_DIR` to `$(git rev-parse --show-toplevel)/infra/terraform/analytics`
TF_DIR="$(git rev-parse --show-toplevel)/infra/terraform/analytics"
#> Set the database instance's name
#= Set `SQL_INSTANCE` to `analytics-meta-${ENVIRONMENT:-dev}`
SQL_INSTANCE="analytics-meta-${ENVIRONMENT:-dev}"
#> List the Google APIs to enable
#= Set `REQUIRED_APIS` to `compute` and 7 more
REQUIRED_APIS=(compute run sqladmin secretmanager bigquery pubsub cloudscheduler cloudbuild)
#> Turn off `gcloud` prompts and put Terraform in automation mode
export CLOUDSDK_CORE_DISABLE_PROMPTS=1 TF_IN_AUTOMATION=true

#> Print a green success message
print_ok() { echo -e "${GREEN}[ok]${NC} $1"; }
#> Print a yellow warning
print_warn() { echo -e "${YELLOW}[warn]${NC} $1"; }
#> Print a red error on stderr
#= Define `print_err` to print its argument as a message to standard error
print_err() { echo -e "${RED}[error]${NC} $1" >&2; }

#> Report the failing line on any error
#= When a command fails, print `Failed at line $LINENO while running…`
trap 'print_err "Failed at line $LINENO while running: $BASH_COMMAND"' ERR

#> Check the project, login, billing and Terraform version
preflight() {
    #> Require a project ID
    #= Exit with an error if no project ID is set
    #-
    if [ -z "$PROJECT_ID" ]; then
        #> Explain how to select a project
        #= Print `No project selected…`
        print_err "No project selected. Run 'gcloud config set project YOUR_PROJECT' first."
        exit 1
    fi
    #> Get the active `gcloud` account
    #= Pick the account from `gcloud auth list`
    ACCOUNT=$(gcloud auth list --filter=status:ACTIVE --format='value(account)' | head -n1)
    #> Log in if no account is active
    #= Run `gcloud auth login` if `$ACCOUNT` is empty
    [ -n "$ACCOUNT" ] || gcloud auth login --update-adc
    #> Ask whether billing is enabled for the project
    #= Get `BILLING` from `gcloud billing projects describe`
    BILLING=$(gcloud billing projects describe "$PROJECT_ID" --format='value(billingEnabled)')
    #> Stop if billing is not enabled
    #= Exit with an error unless `$BILLING` is `True`
    #-
    if [ "$BILLING" != "True" ]; then
        print_err "Billing is not enabled for $PROJECT_ID"
        exit 1
    fi
    #> Read the installed Terraform version
    TF_VERSION=$(terraform version -json | python3 -c 'import json,sys; print(json.load(sys.stdin)["terraform_version"])')
    #>> Warn if Terraform is older than 1.6.0
    #= May print `Terraform $TF_VERSION is older than 1.6.0…`
    #-
    if ! printf '1.6.0\n%s\n' "$TF_VERSION" | sort -C -V; then
        print_warn "Terraform $TF_VERSION is older than 1.6.0 and has not been tested"
    fi
    #> Confirm the account and project in use
    #= Print `Running as $ACCOUNT against $PROJECT_ID ($REGION)`
    print_ok "Running as $ACCOUNT against $PROJECT_ID ($REGION)"
}

#> Enable the required APIs that are still off
enable_apis() {
    #> List the project's enabled services
    ENABLED=$(gcloud services list --enabled --project "$PROJECT_ID" --format='value(config.name)')
    #-
    for api in "${REQUIRED_APIS[@]}"; do
        #> Skip APIs that are already enabled
        #= Skip this round if `grep -qx "${api}.googleapis.com"` succeeds
        grep -qx "${api}.googleapis.com" <<< "$ENABLED" && continue
        #> Enable the API in the background
        gcloud services enable "${api}.googleapis.com" --project "$PROJECT_ID" &
    done
    #> Wait for the background jobs
    wait
}

#> Create the state bucket if it is missing
ensure_state_bucket() {
    #> Return if the bucket already exists
    #= Return if `gsutil ls` succeeds
    #-
    if gsutil ls -b "$STATE_BUCKET" > /dev/null 2>&1; then
        #> Say that the bucket exists
        #= Print `State bucket $STATE_BUCKET already exists`
        print_ok "State bucket $STATE_BUCKET already exists"
        return
    fi
    #> Create the state bucket with public access blocked
    gsutil mb -p "$PROJECT_ID" -l "$REGION" -b on --pap enforced "$STATE_BUCKET"
    #> Turn on versioning for the state bucket
    gsutil versioning set on "$STATE_BUCKET"
    #>> Have the bucket delete versions with 20 newer ones
    #= Run `gsutil lifecycle set`, with input from the here-document
    gsutil lifecycle set /dev/stdin "$STATE_BUCKET" <<'JSON'
{"rule": [{"action": {"type": "Delete"}, "condition": {"numNewerVersions": 20}}]}
JSON
}

#> Create the pipeline's service account and grant its roles
ensure_service_account() {
    #> Create the service account if it is missing
    #= Run `gcloud iam service-accounts create` if `gcloud iam service-accounts describe` fails
    #-
    if ! gcloud iam service-accounts describe "$PIPELINE_SA" &> /dev/null; then
        #> Create the pipeline service account
        #= Run `gcloud iam service-accounts create`
        gcloud iam service-accounts create "${PIPELINE_SA%%@*}" --display-name "Ingest pipeline"
        #> Pause for ten seconds
        sleep 10
    fi
    #> Grant the service account each of its roles
    #= Run `gcloud projects add-iam-policy-binding` for each role
    #-
    for role in bigquery.dataEditor pubsub.subscriber cloudsql.client secretmanager.secretAccessor; do
        #> Show the role being granted
        echo "  granting roles/$role to $PIPELINE_SA"
        #> Bind the role to the service account
        #= Run `gcloud projects add-iam-policy-binding`
        gcloud projects add-iam-policy-binding "$PROJECT_ID" --member "serviceAccount:$PIPELINE_SA" --role "roles/$role" --condition None > /dev/null
    done
    #>> Delete the account's user-managed keys older than 90 days
    gcloud iam service-accounts keys list --iam-account "$PIPELINE_SA" --managed-by user \
        --created-before "$(date -u -d '90 days ago' +%FT%TZ)" --format='value(name)' |
        xargs -r -n1 gcloud iam service-accounts keys delete --iam-account "$PIPELINE_SA"
}

#>> Store a secret value, creating the secret if needed
put_secret() {
    #> Take the secret's name and value
    local name="$1" value="$2"
    #> Create the secret unless it exists
    gcloud secrets describe "$name" &> /dev/null || gcloud secrets create "$name" --replication-policy automatic
    #> Add the value as a new secret version
    #= Pass `$value` through `gcloud`
    printf '%s' "$value" | gcloud secrets versions add "$name" --data-file=-
}

#> Initialize Terraform and save a plan
tf_plan() {
    #> Enter the Terraform directory
    cd "$TF_DIR"
    #> Write the project variables for Terraform
    cat > generated.auto.tfvars <<VARS
project_id  = "$PROJECT_ID"
region      = "$REGION"
pipeline_sa = "$PIPELINE_SA"
VARS
    #> Initialize Terraform against the state bucket
    #= Initialize the Terraform working directory, ignoring saved backend settings
    terraform init -input=false -reconfigure -backend-config="bucket=${STATE_BUCKET#gs://}"
    #> Select the environment's workspace, creating it if needed
    terraform workspace select "${ENVIRONMENT:-dev}" || terraform workspace new "${ENVIRONMENT:-dev}"
    #> Check the formatting and validate the configuration
    terraform fmt -check -recursive && terraform validate -no-color
    #> Reset the plan status
    PLAN_RC=0
    #>> Save a plan, keeping its detailed exit code
    terraform plan -input=false -lock-timeout=5m -detailed-exitcode -out=tfplan || PLAN_RC=$?
    #> Exit if planning failed
    #= Exit with an error if `$PLAN_RC` equals 1
    [ "$PLAN_RC" -ne 1 ] || exit 1
    #>> Count the resources that the plan would delete
    #= Extract `DELETIONS` from `terraform show`
    #-
    DELETIONS=$(terraform show -json tfplan | jq '[.resource_changes[]? | select(.change.actions | index("delete"))] | length')
    #> Show the number of planned deletions
    #= Print `The plan deletes or replaces $DELETIONS resource(s)`
    echo "The plan deletes or replaces $DELETIONS resource(s)"
}

#> Apply the saved plan, guarding against deletions
tf_apply() {
    #> Return early when there are no changes
    [ "$PLAN_RC" -eq 0 ] && { print_ok "Infrastructure is up to date"; return; }
    #> Refuse deletions unless they are allowed
    #= Exit with an error, depending on `$DELETIONS` and `$ALLOW_DESTROY`
    #-
    if [ "$DELETIONS" -gt 0 ] && [ "${ALLOW_DESTROY:-false}" != true ]; then
        #> Explain how to allow the deletions
        #= Print `Refusing to delete resources…`
        print_err "Refusing to delete resources; rerun with ALLOW_DESTROY=true if that is intended"
        exit 2
    fi
    #> Back up the current state to a timestamped file
    terraform state pull > "state-backup-$(date +%Y%m%dT%H%M%S).json"
    #> Apply the plan and log the output
    terraform apply -input=false -parallelism=20 tfplan | tee apply.log
    #> Delete the plan file
    rm -f tfplan
}

#> Reset the database password and apply the schema
#= Define `prepare_database` to prepare the database: signal the process `$PROXY_PID`
prepare_database() {
    #> Generate a random database password
    #= Get `DB_PASS` from 36 random bytes in Base64
    DB_PASS=$(openssl rand -base64 36 | tr -d '/+=')
    #> Set the `ingest` user's password
    gcloud sql users set-password ingest --instance "$SQL_INSTANCE" --password "$DB_PASS"
    #> Store the password as a secret
    #= Call `put_secret ingest-db-password`
    put_secret ingest-db-password "$DB_PASS"
    #> Look up the instance's connection name
    #= Get `CONNECTION` from `gcloud sql instances describe`
    CONNECTION=$(gcloud sql instances describe "$SQL_INSTANCE" --format='value(connectionName)')
    #> Start the Cloud SQL proxy in the background
    cloud-sql-proxy --port 15432 "$CONNECTION" > /tmp/sql-proxy.log 2>&1 &
    #> Remember the proxy's process ID
    #= Set `PROXY_PID` to the process ID of the last background job
    PROXY_PID=$!
    #> Wait until the database answers through the proxy
    #= Wait until PostgreSQL accepts connections (on host `127.0.0.1`, on port 15432)
    until pg_isready -q -h 127.0.0.1 -p 15432; do sleep 1; done
    #> Apply the metadata schema in one transaction
    #= Run the SQL in `schema.sql` on PostgreSQL database `metadata`, stopping at the first error, on host `127.0.0.1`
    PGPASSWORD="$DB_PASS" psql -h 127.0.0.1 -p 15432 -U ingest -d metadata -1 -v ON_ERROR_STOP=1 -f "$TF_DIR/../../sql/schema.sql"
    #> Stop the proxy
    #= Send SIGTERM to process `$PROXY_PID`
    kill "$PROXY_PID"
}

#> Create or update the BigQuery tables from their schemas
load_schemas() {
    #> Create the `raw_events` dataset if it is missing
    #= Run `bq show`, or else run `bq`
    bq show --dataset "$PROJECT_ID:raw_events" > /dev/null 2>&1 || bq --location="$REGION" mk --dataset "$PROJECT_ID:raw_events"
    for schema in "$TF_DIR"/schemas/*.json; do
        #> Name the table after the schema file
        #= Set the table to `raw_events.$(basename "$schema" .json)`
        table="raw_events.$(basename "$schema" .json)"
        #> Update the table if it exists, otherwise create it
        #= Run `bq update` or `bq mk`, depending on `bq show`
        #-
        if bq show "$table" &> /dev/null; then
            #> Update the table's schema
            #= Run `bq` with `update "$table" "$schema"`
            bq update "$table" "$schema"
        else
            #> Create the table, partitioned by `received_at`
            bq mk --table --time_partitioning_field received_at --clustering_fields tenant_id "$table" "$schema"
        fi
    done
}

#> Build, deploy and schedule the ingest service
deploy_ingest() {
    #> Tag the image with the current commit
    #= Set the image to `images.example.com/${PROJECT_ID}/ingest:$(git rev-parse --short HEAD)`
    IMAGE="images.example.com/${PROJECT_ID}/ingest:$(git rev-parse --short HEAD)"
    #> Build the image with Cloud Build
    #= Run `gcloud builds submit` with `$TF_DIR/../../../services/ingest`
    gcloud builds submit "$TF_DIR/../../../services/ingest" --tag "$IMAGE" --timeout 20m
    #> Deploy a private Cloud Run revision without traffic
    gcloud run deploy ingest --image "$IMAGE" --region "$REGION" --service-account "$PIPELINE_SA" \
        --set-secrets DB_PASSWORD=ingest-db-password:latest --no-allow-unauthenticated --no-traffic --tag canary
    #> Get the service's URL
    #= Get the service URL from `gcloud run …`
    SERVICE_URL=$(gcloud run services describe ingest --region "$REGION" --format 'value(status.url)')
    #>> Derive the canary's URL from the service URL
    #= Derive the canary URL from the service URL
    CANARY_URL="${SERVICE_URL/\/\////canary---}"
    #> Get an identity token
    #= Get the token from `gcloud auth print-identity-token`
    TOKEN=$(gcloud auth print-identity-token)
    #> Stop if the canary is not ready
    #= Download `$CANARY_URL/readyz`, or else run `gcloud logging read`, then exit
    #-
    if ! curl -fsS --retry 5 -H "Authorization: Bearer $TOKEN" "$CANARY_URL/readyz"; then
        #> Show the service's recent errors
        gcloud logging read 'resource.labels.service_name="ingest" AND severity>=ERROR' --limit 20 --freshness 10m
        exit 1
    fi
    #>> Shift traffic to the canary in three steps
    #= For each `percent`, run `gcloud run …`
    for percent in 10 50 100; do
        #> Send this share of traffic to the canary
        gcloud run services update-traffic ingest --region "$REGION" --to-tags "canary=$percent"
        #> Let the step settle, a minute by default
        sleep "${BAKE_SECONDS:-60}"
    done
    #> Schedule the nightly compaction, warning on failure
    #= Run `gcloud scheduler …`, or else print `Scheduler job not created`
    gcloud scheduler jobs create http nightly-compact --location "$REGION" --schedule '15 2 * * *' \
        --uri "$SERVICE_URL/compact" --oidc-service-account-email "$PIPELINE_SA" || print_warn "Scheduler job not created"
}

#> Destroy the environment and delete its leftovers
#= Define `teardown` to destroy the Terraform resources, delete `$TF_DIR/.terraform` and `$TF_DIR/generated.auto.tfvars` and more
teardown() {
    #> Refuse to tear down production
    #= Exit with an error if the project ID contains `-prod`
    [[ "$PROJECT_ID" == *-prod* ]] && { print_err "Not tearing down a production project"; exit 1; }
    #> Delete the `ingest` service, ignoring errors
    gcloud run services delete ingest --region "$REGION" || true
    #> Delete the `raw_events` dataset with all its tables
    bq rm -r -f --dataset "$PROJECT_ID:raw_events"
    #> Destroy the Terraform resources without asking
    terraform -chdir="$TF_DIR" destroy -auto-approve
    #> Delete the zone's unattached disks
    #= For each disk, run `gcloud compute` (manage Compute Engine) with `disks delete "$disk" --zone "$ZONE"`; may delete data
    #-
    for disk in $(gcloud compute disks list --zones "$ZONE" --filter='-users:*' --format='value(name)'); do
        #> Warn which disk is being deleted
        #= Print `Deleting orphaned disk $disk in $ZONE`
        print_warn "Deleting orphaned disk $disk in $ZONE"
        gcloud compute disks delete "$disk" --zone "$ZONE"
    done
    #> Delete the local Terraform cache and generated variables
    #= Delete `$TF_DIR/.terraform` and `$TF_DIR/generated.auto.tfvars`
    rm -rf "$TF_DIR/.terraform" "$TF_DIR/generated.auto.tfvars"
}

#> Run the preflight checks
#= Call `preflight`, which may log in to Google Cloud
preflight
#> Run the chosen action
#= Choose a branch by the value of `$ACTION`; may delete data
case "$ACTION" in
    bootstrap)
        #> Enable the required APIs
        #= Call `enable_apis`, which may enable the Google Cloud service `$api.googleapis.com`
        enable_apis
        #> Make sure the state bucket exists
        #= Call `ensure_state_bucket`
        ensure_state_bucket
        ensure_service_account
        ;;
    plan) tf_plan ;;
    apply)
        #> Plan and apply the infrastructure
        #= Call `tf_plan` to install Terraform providers and modules and more
        tf_plan; tf_apply
        #> Prepare the database
        #= Call `prepare_database`
        prepare_database
        load_schemas
        #> Deploy the ingest service
        deploy_ingest
        #> Print the service's address
        #= Print `Ingest is serving at $SERVICE_URL`
        print_ok "Ingest is serving at $SERVICE_URL"
        ;;
    bastion)
        #> Open an SSH session to the bastion through IAP
        exec gcloud compute ssh analytics-bastion --zone "$ZONE" --tunnel-through-iap
        ;;
    destroy) teardown ;;
    *)
        #> Show the valid actions
        #= Print the usage
        echo "Usage: $0 [bootstrap|plan|apply|bastion|destroy]" >&2
        #> Exit with status 64
        #= Exit with status 64
        exit 64
        ;;
esac
