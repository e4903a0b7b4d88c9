#!/usr/bin/env bash
#> Abort when a command fails
set -o errexit
#> Treat unset variables as errors
set -o nounset
#> Let failures inside pipelines count
#+ Fail a pipeline if any of its commands fails
set -o pipefail

#> Resolve the script's own directory
#= Work out the script directory
#-
readonly script_dir="$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")" &>/dev/null && pwd -P)"
#> Load the Slack helpers
#= Load `slack_helpers.sh`
. "${script_dir}/../common/slack_helpers.sh"
#> Turn off the AWS CLI pager
#= Export `AWS_PAGER` as an empty string
export AWS_PAGER=""
#> Pick the AWS region, falling back to `eu-west-1`
#= Give the AWS region a default
export AWS_REGION="${AWS_REGION:-${AWS_DEFAULT_REGION:-eu-west-1}}"

#> Deploy to staging by default
#= Set `stage_name` to `staging`
stage_name=staging
skip_build=false
#> Allow 15 minutes for the rollout by default
#= Set `rollout_timeout` to `$ROLLOUT_TIMEOUT_SECONDS`, or `900` if that is empty
rollout_timeout=${ROLLOUT_TIMEOUT_SECONDS:-900}

#> Print an informational message
function info { echo "$(tput setaf 6)[deploy]$(tput sgr0) $*"; }
#> Print an error and exit
function bail { echo "$(tput setaf 1)[deploy] $*$(tput sgr0)" >&2; exit 1; }

#> Read the stage, tag and skip-build options
#+ Parse the options
while getopts ':e:t:sh' flag; do
  case "${flag}" in
    e) stage_name="${OPTARG}" ;;
    t) image_tag="${OPTARG}" ;;
    s) skip_build=true ;;
    h)
      #> Show the usage line
      #= Print the usage
      #-
      echo "usage: $(basename "$0") [-e staging|production] [-t tag] [-s]"
      exit 0
      ;;
    :)
      #> Complain about the missing option value
      #= Exit with `Option -${OPTARG} expects a value`
      bail "Option -${OPTARG} expects a value"
      ;;
    \?) bail "Unknown option -${OPTARG}" ;;
  esac
done
#> Drop the parsed options
#+ Drop the options that `getopts` has read from the arguments
shift $((OPTIND - 1))

#> Accept only the staging or production stage
#= Exit unless `$stage_name` is `staging` or `production`
[[ "${stage_name}" =~ ^(staging|production)$ ]] || bail "Unknown stage '${stage_name}'"
#> Default the image tag to the Git description
#= Give the image tag a default
image_tag="${image_tag:-$(git describe --tags --always --dirty)}"
#> Name the stack after the stage
#= Set the stack name to `storefront-${stage_name}-platform`
stack_name="storefront-${stage_name}-platform"
#> Locate the stage's parameter file
#= Form `params_file` from the script directory and the stage name
params_file="${script_dir}/environments/${stage_name}/parameters.json"

#> Read one output of the CloudFormation stack
#= Define `stack_output` to print the details of the CloudFormation stacks, for stack `${stack_name}`
function stack_output {
  aws cloudformation describe-stacks --stack-name "${stack_name}" \
    --query "Stacks[0].Outputs[?OutputKey=='$1'].OutputValue" --output text
}

#>> Switch to temporary credentials for the deployer role
#= Define `assume_deployer` to set `AWS_ACCESS_KEY_ID` and 2 more
function assume_deployer {
  #> Build the deployer role's ARN
  #= Set `role_arn` to `arn:aws:iam::${1}:role/storefront-${stage_name}-deployer`
  local role_arn="arn:aws:iam::${1}:role/storefront-${stage_name}-deployer"
  local creds
  #> Request one-hour credentials for the role
  creds=$(aws sts assume-role --role-arn "${role_arn}" --role-session-name "deploy-${USER}" --duration-seconds 3600)
  #>> Unpack the access key, secret and session token
  #= Read `AWS_ACCESS_KEY_ID` and 2 more from `jq -r '.Credentials | "\(.AccessKeyId) \(.SecretAccessKey) \(.SessionT…`
  read -r AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN < <(jq -r '.Credentials | "\(.AccessKeyId) \(.SecretAccessKey) \(.SessionToken)"' <<<"${creds}")
  #> Export the AWS credentials
  #= Export `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and `AWS_SESSION_TOKEN`
  export AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN
}

#> Retry a command with a doubling delay
function with_backoff {
  local delay=2 try
  #> Try the command up to five times
  #-
  for try in 1 2 3 4 5; do
    #> Return as soon as the command succeeds
    #= Run the arguments as a command; on success, return successfully
    "$@" && return 0
    #> Report the failed attempt and the delay
    #= Print `Attempt ${try} of '$1' failed…`
    info "Attempt ${try} of '$1' failed, sleeping ${delay}s before the next"
    sleep "${delay}"
    #> Double the delay
    #= Set `delay` to the result of `delay * 2`
    delay=$((delay * 2))
  done
  #> Signal failure
  #= Return failure
  return 1
}

#> Take the stage's deploy lock in DynamoDB
function acquire_lock {
  #> Build the lock record with the stage and holder
  #= Get `lock_item` from `jq`
  #-
  lock_item=$(jq -nc --arg id "${stage_name}" --arg by "${USER}@$(hostname -s)" '{id: {S: $id}, holder: {S: $by}}')
  #>> Write the lock record only if none exists
  aws dynamodb put-item --table-name deploy-locks --item "${lock_item}" --condition-expression 'attribute_not_exists(id)'
}

#> Delete the deploy lock and the scratch directory
function finish {
  #> Delete the stage's lock record, ignoring errors
  aws dynamodb delete-item --table-name deploy-locks --key "{\"id\":{\"S\":\"${stage_name}\"}}" || true
  #> Delete the scratch directory
  #= Delete `${scratch}`
  rm -rf -- "${scratch}"
}

#> Return the service to its previous task definition
#= Define `roll_back` to update the ECS service `$service` and more
function roll_back {
  #> Announce the rollback target
  #= Print `Rolling ${service} back to ${previous_task_def##*/}`
  info "Rolling ${service} back to ${previous_task_def##*/}"
  #> Point the service at the previous task definition
  #= Update the ECS service `${service}`, using task definition `${previous_task_def}`
  aws ecs update-service --cluster "${cluster}" --service "${service}" --task-definition "${previous_task_def}" >/dev/null
  #> Post the rollback to Slack
  #= Run `slack_post` with `:warning: ${image_tag} was rolled back on ${stage_name}`
  slack_post "#storefront-deploys" ":warning: ${image_tag} was rolled back on ${stage_name}"
}

#> Get the AWS account ID or stop
#= Get the account ID from `aws sts get-caller-identity`
account_id="$(aws sts get-caller-identity --query Account --output text)" || bail "No usable AWS credentials"
#> Look up the account expected for this stage
#= Extract the expected account from `accounts.json`
#-
expected_account="$(jq -r --arg s "${stage_name}" '.[$s].account' "${script_dir}/accounts.json")"
#> Stop if logged in to the wrong account
#= Exit with an error unless `$account_id` is the expected account
if [[ "${account_id}" != "${expected_account}" ]]; then
  bail "Logged in to ${account_id}, but ${stage_name} lives in ${expected_account}"
fi

#> Apply extra checks before a production deploy
#= Check if the stage name is `production`
if [[ "${stage_name}" == production ]]; then
  #> Refuse an image tag marked dirty
  #= Exit with an error if the image tag ends with `-dirty`
  [[ "${image_tag}" != *-dirty ]] || bail "Commit your changes before deploying to production"
  #> Fetch the latest `main`
  git fetch --quiet origin main
  #>> Require the commit to be merged into `main`
  #= Exit with an error unless `HEAD` is an ancestor of `origin/main`
  git merge-base --is-ancestor HEAD origin/main || bail "HEAD has not been merged to main"
  #> Ask for confirmation when run interactively
  #= May prompt for input and read a line into `typed`
  #-
  if [[ -t 0 && -z "${CI:-}" ]]; then
    #> Prompt for the stage name
    read -r -p "Type the stage name to deploy ${image_tag}: " typed
    #> Cancel unless the answer is `production`
    #= Exit with an error unless `$typed` is `production`
    [[ "${typed}" == production ]] || bail "Cancelled"
  fi
fi

#> Assume the deployer role
#= Call `assume_deployer` to set `AWS_ACCESS_KEY_ID` and 2 more
assume_deployer "${account_id}"
#> Take the deploy lock or stop
#= Call `acquire_lock`, or else exit with an error
acquire_lock || bail "Somebody else is deploying ${stage_name} right now"
#> Make a scratch directory
#= Create a temporary directory
scratch="$(mktemp -d)"
#> Run `finish` on exit
trap finish EXIT

#> Announce the stack update
#= Print `Updating CloudFormation stack ${stack_name} in ${AWS_REGION}`
info "Updating CloudFormation stack ${stack_name} in ${AWS_REGION}"
#> Lint the platform template
#= Run `cfn-lint`
cfn-lint --region "${AWS_REGION}" --template "${script_dir}/templates/platform.yaml"
#>> Turn the parameter file into `key=value` overrides
mapfile -t overrides < <(jq -r 'to_entries[] | "\(.key)=\(.value)"' "${params_file}")
#> Deploy the platform stack with the overrides
aws cloudformation deploy \
  --stack-name "${stack_name}" \
  --template-file "${script_dir}/templates/platform.yaml" \
  --capabilities CAPABILITY_NAMED_IAM \
  --no-fail-on-empty-changeset \
  --parameter-overrides "${overrides[@]}"

#> Get the cluster name from the stack
#= Get the cluster from `stack_output ClusterName`
cluster="$(stack_output ClusterName)"
#> Get the web service name from the stack
#= Get the service from `stack_output WebServiceName`
service="$(stack_output WebServiceName)"
#> Get the repository URI from the stack
#= Get the repository URI from `stack_output RepositoryUri`
repository_uri="$(stack_output RepositoryUri)"
#> Get the static assets bucket from the stack
#= Get the assets bucket from `stack_output StaticAssetsBucket`
assets_bucket="$(stack_output StaticAssetsBucket)"
#> Compose the full image reference
#= Set the image to `${repository_uri}:${image_tag}`
image="${repository_uri}:${image_tag}"

#> Build and push the image unless skipped or already there
#-
if ${skip_build}; then
  #> Say that the build is skipped
  #= Print `Skipping the build, expecting ${image} to exist`
  info "Skipping the build, expecting ${image} to exist"
elif aws ecr describe-images --repository-name "${repository_uri#*/}" --image-ids "imageTag=${image_tag}" &>/dev/null; then
  #> Say that the image was already pushed
  #= Print `Image ${image_tag} is already in the repository`
  info "Image ${image_tag} is already in the repository"
else
  #> Log Docker in to ECR
  aws ecr get-login-password | docker login --username AWS --password-stdin "${repository_uri%%/*}"
  #> Build the runtime image for `linux/arm64`
  #= Build image `${image}` from the current directory
  DOCKER_BUILDKIT=1 docker build --platform linux/arm64 --target runtime --build-arg "REVISION=${image_tag}" -t "${image}" .
  #> Fail on critical vulnerabilities that have a fix
  #= Run `trivy image`
  trivy image --exit-code 1 --severity CRITICAL --ignore-unfixed "${image}"
  #> Push the image, retrying on failure
  with_backoff docker push "${image}"
fi

#> Create a container from the image without starting it
container_id=$(docker create "${image}")
#> Copy the public assets out of the container
#= Copy `/srv/storefront/public` from the container to `${scratch}/public`
docker cp "${container_id}:/srv/storefront/public" "${scratch}/public"
#> Remove the container and its volumes
#= Delete the container, along with anonymous volumes
docker rm -v "${container_id}" >/dev/null
#> Delete the source maps from the assets
#= Delete the files under `${scratch}/public` named `'*.js.map'` or `'*.css.map'`
find "${scratch}/public" -type f \( -name '*.js.map' -o -name '*.css.map' \) -delete
#> Upload the assets with long-lived cache headers
#= Sync new and changed files from `${scratch}/public/assets` to `s3://${assets_bucket}/assets`
aws s3 sync "${scratch}/public/assets" "s3://${assets_bucket}/assets" --cache-control 'public,max-age=31536000,immutable'
#> Upload `robots.txt` with caching turned off
#= Upload to `s3://${assets_bucket}/robots.txt`
aws s3 cp "${scratch}/public/robots.txt" "s3://${assets_bucket}/robots.txt" --cache-control no-store

#> Remember the service's current task definition
#= Get the previous task def from `aws ecs describe-services`
previous_task_def=$(aws ecs describe-services --cluster "${cluster}" --services "${service}" --query 'services[0].taskDefinition' --output text)
#> Save the current task definition to a file
#= Run `aws ecs describe-task-definition`, saving to `current.json`
aws ecs describe-task-definition --task-definition "${previous_task_def}" --query taskDefinition > "${scratch}/current.json"
#>> Swap in the new image and drop registration metadata
#= Write `next.json`
#-
jq --arg image "${image}" '.containerDefinitions[0].image = $image | del(.taskDefinitionArn, .revision, .status, .requiresAttributes, .compatibilities, .registeredAt, .registeredBy)' \
  "${scratch}/current.json" > "${scratch}/next.json"
#> Show what changed in the task definition
diff -u <(jq -S . "${scratch}/current.json") <(jq -S . "${scratch}/next.json") || true
#> Register the new task definition and keep its ARN
#= Extract `next_task_def` from `aws ecs register-task-definition`
next_task_def=$(aws ecs register-task-definition --cli-input-json "file://${scratch}/next.json" | jq -r .taskDefinition.taskDefinitionArn)

#> Announce the migrations
#= Print `Running migrations with ${next_task_def##*/}`
info "Running migrations with ${next_task_def##*/}"
#> Build the network settings from the stack's outputs
#= Set `network` to `awsvpcConfiguration={subnets=[$(stack_output PrivateSubnets)],security…`
network="awsvpcConfiguration={subnets=[$(stack_output PrivateSubnets)],securityGroups=[$(stack_output TaskSecurityGroup)]}"
#> Start a one-off migration task
#= Get `migration_task` from `aws ecs run-task`
migration_task=$(aws ecs run-task --cluster "${cluster}" --launch-type FARGATE --task-definition "${next_task_def}" \
  --network-configuration "${network}" --overrides "file://${script_dir}/migrate.json" --query 'tasks[0].taskArn' --output text)
#> Wait for the migration task to stop
aws ecs wait tasks-stopped --cluster "${cluster}" --tasks "${migration_task}"
#> Get the migration's exit code
#= Extract the migration status from `aws ecs describe-tasks`
migration_status=$(aws ecs describe-tasks --cluster "${cluster}" --tasks "${migration_task}" | jq '.tasks[0].containers[0].exitCode')
#> Show the logs and stop if the migration failed
#-
#= Check if the migration status is not `0`
if [[ "${migration_status}" != 0 ]]; then
  #> Print the last ten minutes of logs
  #= Run `aws logs tail` with `/ecs/storefront-${stage_name}`
  aws logs tail "/ecs/storefront-${stage_name}" --since 10m --format short >&2
  #> Abort with the migration's exit code in the message
  #= Exit with `Migrations exited with ${migration_status}; the service…`
  bail "Migrations exited with ${migration_status}; the service was left untouched"
fi

#> Switch the service to the new task definition
#= Update the ECS service `${service}`
aws ecs update-service --cluster "${cluster}" --service "${service}" --task-definition "${next_task_def}" > /dev/null
#> Work out the rollout deadline
#= Compute the deadline
deadline=$(( $(date +%s) + rollout_timeout ))
#>> Watch the rollout, rolling back on failure or timeout
#-
while :; do
  #> Get the state of the primary deployment
  #= Extract the state from `aws ecs describe-services`
  state=$(aws ecs describe-services --cluster "${cluster}" --services "${service}" | jq -r '.services[0].deployments[] | select(.status == "PRIMARY") | .rolloutState')
  #> Stop waiting once the rollout completes
  #= Leave the loop if the state is `COMPLETED`
  [[ "${state}" == COMPLETED ]] && break
  #> Roll back if the rollout failed or ran late
  #-
  #= May call `roll_back`, then exit with an error
  if [[ "${state}" == FAILED ]] || (( $(date +%s) > deadline )); then
    roll_back
    bail "Rollout ended in state ${state}"
  fi
  #> Print a progress dot
  printf '.'
  #> Wait 15 seconds
  sleep 15
done

#> Build the shop's URL for this stage
#= Set `base_url` to `https://${stage_name}.shop.example.com`
base_url="https://${stage_name}.shop.example.com"
#> Smoke-test the key pages, rolling back on failure
#= Get the code from `curl` and more for each `page`
for page in /healthz /catalog /cart /api/v2/products; do
  #> Get the page's HTTP status code
  #= Get the code from `curl`
  code=$(curl --silent --output /dev/null --max-time 10 --write-out '%{http_code}' "${base_url}${page}")
  #> Print the page and its status
  printf '  %-24s %s\n' "${page}" "${code}"
  #> Roll back and stop unless the status is 2xx
  #= May call `roll_back`, then exit with an error
  [[ "${code}" == 2?? ]] || { roll_back; bail "Smoke test of ${page} returned ${code}"; }
done

#> Invalidate the whole CloudFront cache
#= Invalidate a CloudFront cache
aws cloudfront create-invalidation --distribution-id "$(stack_output DistributionId)" --paths '/*' >/dev/null
#> Record the deployed tag in Parameter Store
aws ssm put-parameter --name "/storefront/${stage_name}/deployed-tag" --type String --value "${image_tag}" --overwrite

#> Get the task definition's family name
#= Extract `family` from `next.json`
#-
family=$(jq -r .family "${scratch}/next.json")
#>> Deregister all but the ten latest task definitions
#= Run `aws ecs deregister-task-definition` for each line
aws ecs list-task-definitions --family-prefix "${family}" --sort DESC | jq -r '.taskDefinitionArns[10:][]' | while read -r arn; do
  #> Deregister the old task definition
  #= Run `aws ecs deregister-task-definition`
  aws ecs deregister-task-definition --task-definition "${arn}" >/dev/null
done
#> List the repository's untagged images
untagged=$(aws ecr list-images --repository-name "${repository_uri#*/}" --filter tagStatus=UNTAGGED --query 'imageIds[:100]' --output json)
#> Delete the untagged images, if any
if [[ "$(jq length <<<"${untagged}")" -gt 0 ]]; then
  aws ecr batch-delete-image --repository-name "${repository_uri#*/}" --image-ids "${untagged}"
fi

#> Add the deploy to the GitHub job summary, if available
#= Set the step's output `url` to `${base_url}` if `$GITHUB_STEP_SUMMARY` is set
if [[ -n "${GITHUB_STEP_SUMMARY:-}" ]]; then
  #> Append the tag and stage to the summary
  echo "### Deployed \`${image_tag}\` to ${stage_name}" >> "${GITHUB_STEP_SUMMARY}"
  #> Expose the URL as a step output
  #= Set the step's output `url` to the base URL
  echo "url=${base_url}" >> "${GITHUB_OUTPUT}"
fi
#> Announce the release in Slack
#= Run `slack_post` with `:rocket: ${image_tag} is live on ${stage_name}…`
slack_post "#storefront-deploys" ":rocket: ${image_tag} is live on ${stage_name} (${base_url})"
#> Report how long the deploy took
#= Print `Finished in ${SECONDS}s`
info "Finished in ${SECONDS}s"
