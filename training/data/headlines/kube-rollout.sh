#!/bin/bash
#> Find the top of the Git repository
#= Set `REPO_ROOT` to the top-level directory of the repository
REPO_ROOT=$(git rev-parse --show-toplevel)
#> Take the environment from the first argument, default staging
#= Take the environment from the first argument, if given
ENVIRONMENT="${1:-staging}"
#> Default the namespace to one named for the environment
#= Default `NAMESPACE` to `storefront-${ENVIRONMENT}`
NAMESPACE="${NAMESPACE:-storefront-${ENVIRONMENT}}"
#> Tag the image with the short commit hash by default
#= Give `IMAGE_TAG` a default
IMAGE_TAG="${IMAGE_TAG:-$(git -C "${REPO_ROOT}" rev-parse --short=12 HEAD)}"
#> Build the full image reference
#= Form the image from the registry and the image tag
IMAGE="${REGISTRY:-registry.example.com}/storefront/web:${IMAGE_TAG}"
#> Point `KUBECONFIG` at this environment's config
#= Form `KUBECONFIG` from `$HOME` and `$ENVIRONMENT`
export KUBECONFIG="${HOME}/.kube/storefront-${ENVIRONMENT}.yaml"
#> Print a message in red and exit
#-
fatal() {
  echo -e "\033[31m$*\033[0m" >&2
  exit 1
}
#> Wrap `kubectl` with the chosen context and namespace
kc() {
  kubectl --context "${CONTEXT}" --namespace "${NAMESPACE}" "$@"
}
#> Retry a command five times with growing delays
retry() {
  local n
  #> Try the command up to five times
  #-
  for n in 1 2 3 4 5; do
    #> Return as soon as the command succeeds
    "$@" && return 0
    #>> Back off exponentially between attempts
    sleep $((2 ** n))
  done
  return 1
}
#> Check that the required tools are installed
#= For each tool, exit if the command `${tool}` is not available
for tool in kubectl helm jq yq kustomize; do
  #> Stop if the tool isn't on the path
  #= Exit with an error unless the command `${tool}` is available
  command -v "${tool}" >/dev/null 2>&1 || fatal "${tool} is required but not installed"
done
#> Pick the cluster context and replicas for the environment
#= May set `CONTEXT` and `REPLICAS`, depending on `$ENVIRONMENT`
#-
case "${ENVIRONMENT}" in
  prod|production) CONTEXT=prod-eu-west; REPLICAS=6 ;;
  staging) CONTEXT=staging-eu-west; REPLICAS=2 ;;
  *) fatal "Unknown environment: ${ENVIRONMENT}" ;;
esac
#> Refuse to deploy with uncommitted changes
#= May exit with `Commit or stash your changes before deploying`
if [ -n "$(git status --porcelain --untracked-files=no)" ]; then
  fatal "Commit or stash your changes before deploying"
fi
#> Stop if the cluster can't be reached
#= Exit unless the cluster responds (in context `${CONTEXT}`)
kubectl --context "${CONTEXT}" cluster-info --request-timeout=5s &>/dev/null || fatal "Cannot reach ${CONTEXT}"
#> Require permission to patch deployments
#= Call `kc auth …`, or else exit with an error
kc auth can-i patch deployments --quiet || fatal "You may not deploy to ${NAMESPACE}"
#>> Get the server's minor version, digits only
#= Get `SERVER_MINOR` from `kubectl version`
#-
SERVER_MINOR=$(kubectl version -o json | jq -r '.serverVersion.minor' | tr -cd '0-9')
#> Warn when the cluster is older than 1.27
#= May print `Warning: Kubernetes 1.${SERVER_MINOR} is no longer tested`
if [ "${SERVER_MINOR}" -lt 27 ]; then
  echo "Warning: Kubernetes 1.${SERVER_MINOR} is no longer tested" >&2
fi
#>> Create the namespace if it doesn't exist
kubectl create namespace "${NAMESPACE}" --dry-run=client -o yaml | kubectl apply -f -
#> Enforce the restricted pod security level on the namespace
#= Set the label `pod-security.kubernetes.io/enforce=restricted` on the namespace
kubectl label namespace "${NAMESPACE}" pod-security.kubernetes.io/enforce=restricted --overwrite
#> Create a temporary working directory
#= Create a temporary directory
WORKDIR=$(mktemp -d "${TMPDIR:-/tmp}/rollout.XXXXXX")
#> Delete the working directory on exit
#= When the shell exits, delete the work directory
trap 'rm -rf "${WORKDIR}"' EXIT
#> Decrypt the environment's secrets into the working directory
#= Run `sops`, saving to `secrets.yaml`
sops --decrypt "${REPO_ROOT}/deploy/secrets/${ENVIRONMENT}.enc.yaml" > "${WORKDIR}/secrets.yaml"
#> Create the registry pull secret unless it exists
#= Call `kc create …` and more if `kc get secret registry-pull` fails
if ! kc get secret registry-pull >/dev/null 2>&1; then
  #> Store the registry login as a pull secret
  #= Create the `docker-registry` secret `registry-pull`, in the namespace
  kc create secret docker-registry registry-pull --docker-server="${REGISTRY}" \
    --docker-username="${REGISTRY_USER}" --docker-password="${REGISTRY_TOKEN}"
  #> Attach the pull secret to the default service account
  #= Call `kc patch serviceaccount default`
  kc patch serviceaccount default -p '{"imagePullSecrets":[{"name":"registry-pull"}]}'
fi
#> Look up the image's digest in the registry
#= Extract the digest from `skopeo inspect`
DIGEST=$(skopeo inspect "docker://${IMAGE}" | jq -r .Digest)
#> Stop unless a SHA-256 digest came back
#= Exit with an error unless the digest starts with `sha256:`
[[ "${DIGEST}" == sha256:* ]] || fatal "Image ${IMAGE} has not been pushed"
#> Verify the image's signature
#= Run `cosign verify`
cosign verify --key "${REPO_ROOT}/deploy/cosign.pub" "${IMAGE%:*}@${DIGEST}" > /dev/null
#> Hash the config files into a short checksum
#= Get the config hash with `sha256sum`
CONFIG_HASH=$(cat "${REPO_ROOT}"/deploy/config/*.yaml | sha256sum | cut -c1-16)
#> Add the ingress chart repository and refresh the indexes
#= Add `https://charts.example.com/ingress` as the chart repository `ingress` and more
helm repo add ingress https://charts.example.com/ingress --force-update && helm repo update
#> Fetch the chart's dependencies
#= Run `helm dependency build` with `${REPO_ROOT}/charts/storefront`
helm dependency build "${REPO_ROOT}/charts/storefront" --skip-refresh
#> Collect the Helm values for this deployment
#= Set `HELM_ARGS` to a list
HELM_ARGS=(
  --values "${REPO_ROOT}/charts/storefront/values-${ENVIRONMENT}.yaml"
  --values "${WORKDIR}/secrets.yaml"
  --set "image.digest=${DIGEST}"
  --set "replicaCount=${REPLICAS}"
)
#> Add dry-run flags when `DRY_RUN` is true
#= Extend the helm arguments if `${DRY_RUN:-false}` is `true`
[ "${DRY_RUN:-false}" = true ] && HELM_ARGS+=(--dry-run --debug)
#> Validate the rendered chart against Kubernetes schemas
#= Pass the output of `helm template storefront` through `kubeconform`
helm template storefront "${REPO_ROOT}/charts/storefront" "${HELM_ARGS[@]}" | kubeconform -strict -summary
#> Get the Helm release's status, if any
#= Extract the release status from `helm status storefront`
#-
RELEASE_STATUS=$(helm status storefront -n "${NAMESPACE}" -o json 2>/dev/null | jq -r '.info.status // empty')
#>> Roll back a release stuck in a pending state
#= Roll back the Helm release `storefront` if `$RELEASE_STATUS` starts with `pending-`
#+ Roll back the Helm release `storefront` if `$RELEASE_STATUS` starts with `pending-`
if [[ "${RELEASE_STATUS}" == pending-* ]]; then
  #> Find the last revision that deployed successfully
  #= Extract `LAST_GOOD` from `helm history storefront`
  LAST_GOOD=$(helm history storefront -n "${NAMESPACE}" -o json | jq '[.[] | select(.status == "deployed")] | last | .revision')
  #> Roll back to the last good revision
  #= Roll back the Helm release `storefront`
  helm rollback storefront "${LAST_GOOD}" -n "${NAMESPACE}" --wait
fi
#> Delete any previous migration job
#= Delete job `db-migrate` in namespace `${NAMESPACE}`, in context `${CONTEXT}`
kc delete job db-migrate --ignore-not-found --wait=true
#> Fill in the migration job template and apply it
IMAGE="${IMAGE}" envsubst '${IMAGE}' < "${REPO_ROOT}/deploy/jobs/migrate.yaml.tpl" | kc apply -f -
#> Abort with logs if the migration doesn't complete
#-
if ! kc wait --for=condition=complete job/db-migrate --timeout=10m; then
  #> Show the last 200 lines of migration logs
  #= Print the last 200 lines of the logs of `job/db-migrate`, from all containers, in the namespace, in the context
  kc logs job/db-migrate --all-containers --tail=200 >&2
  #> Abort with a migration failure message
  #= Exit with `Database migration failed, nothing was rolled out`
  fatal "Database migration failed, nothing was rolled out"
fi
#> Install or upgrade the release, rolling back on failure
helm upgrade --install storefront "${REPO_ROOT}/charts/storefront" -n "${NAMESPACE}" --atomic --timeout 15m "${HELM_ARGS[@]}"
#> Wait for each storefront deployment to roll out
#= For each `deploy`, call `kc rollout status`, or else call `kc rollout undo`
for deploy in $(kc get deployments -l app.kubernetes.io/instance=storefront -o name); do
  #> Undo the rollout if it isn't done in five minutes
  kc rollout status "${deploy}" --timeout=300s || kc rollout undo "${deploy}"
done
#> Record who deployed which tag on the deployment
#= Set the annotation `kubernetes.io/change-cause=${USER} deployed ${IMAGE_TAG}` on `deployment/web`
kc annotate deployment/web kubernetes.io/change-cause="${USER} deployed ${IMAGE_TAG}" --overwrite
#> Get the ingress's first host name
#= Get the host from `kc get ingress storefront`
HOST=$(kc get ingress storefront -o jsonpath='{.spec.rules[0].host}')
#> Check the health endpoint, with retries
#= Call `retry curl` with `https://${HOST}/healthz`
retry curl -fsS --max-time 5 -o /dev/null "https://${HOST}/healthz"
#> Announce the finished deployment
#= Print `Deployed ${IMAGE_TAG} to ${NAMESPACE}: https://${HOST}/`
echo "Deployed ${IMAGE_TAG} to ${NAMESPACE}: https://${HOST}/"

#> Set the canary's share of traffic
#= Define `set_weight` to set the weight
set_weight() {
  #> Take the weight, which is required
  #+ Set the local variable `weight` to the first argument, exiting with an error if that is unset or empty
  local weight="${1:?weight in percent}"
  #> Update the canary weight annotation on the ingress
  #= Set the annotation `nginx.ingress.kubernetes.io/canary-weight=${weight}` on ingress `web-canary`
  kc annotate ingress web-canary "nginx.ingress.kubernetes.io/canary-weight=${weight}" --overwrite
}
#> Query Prometheus for the canary's error rate
#-
error_rate() {
  #> Build the query for recent 5xx responses
  #= Set the query to `sum(rate(http_requests_total{track="canary",code=~"5.."}[2m]))`
  local query='sum(rate(http_requests_total{track="canary",code=~"5.."}[2m]))'
  #> Run the query and print its value, or 0
  #-
  curl -sG "${PROMETHEUS_URL}/api/v1/query" --data-urlencode "query=${query}" | jq -r '.data.result[0].value[1] // 0'
}
#> Switch the canary deployment to the new image
#= Set the image of container `web` in `deployment/web-canary` to `${IMAGE}`
kc set image deployment/web-canary web="${IMAGE}"
#> Shift traffic to the canary in steps, watching errors
#= For each `step`, call `set_weight` and more
for step in 5 20 50 100; do
  #> Send this step's share of traffic to the canary
  #= Set the annotation `nginx.ingress.kubernetes.io/canary-weight=$step` on ingress `web-canary`
  set_weight "${step}"
  #>> Abort the canary if its error rate exceeds 0.05
  #-
  #= If `awk` succeeds, call `set_weight`, then exit with an error
  if awk -v r="$(error_rate)" 'BEGIN { exit !(r > 0.05) }'; then
    #> Take all traffic off the canary
    #= Set the annotation `nginx.ingress.kubernetes.io/canary-weight=0` on ingress `web-canary`
    set_weight 0
    fatal "Canary failed at ${step}%"
  fi
done
#> Scale the canary down to zero
#= Scale `deployment/web-canary` to 0 replicas
kc scale deployment/web-canary --replicas=0
#> Read which colour the service currently selects
#= Get `LIVE` from `kc get service web`
LIVE=$(kc get service web -o jsonpath='{.spec.selector.colour}')
#> Pick the colour that isn't live
[ "${LIVE}" = blue ] && IDLE=green || IDLE=blue
#> Point the service at the idle colour
#= Patch service `web` with `{"spec":{"selector":{"colour":"${IDLE}"}}}`
kc patch service web --type merge -p "{\"spec\":{\"selector\":{\"colour\":\"${IDLE}\"}}}"

#> Require a node name as the first argument
#= Take `NODE` from the first argument
#+ Set `NODE` to the first argument, exiting with an error if that is unset or empty
NODE="${1:?usage: drain-node NODE}"
#> Count the nodes that are ready
#= Get `READY_NODES` from `kubectl get nodes`
#-
READY_NODES=$(kubectl get nodes --no-headers | awk '$2 == "Ready"' | wc -l)
#> Refuse to drain with fewer than three ready nodes
#= Exit with an error if `$READY_NODES` is less than 3
[ "${READY_NODES}" -ge 3 ] || fatal "Only ${READY_NODES} nodes are ready, not draining"
#>> List disruption budgets that allow no evictions
#= Extract `BLOCKING` from `kubectl get pdb`
#-
BLOCKING=$(kubectl get pdb -A -o json | jq -r '.items[] | select(.status.disruptionsAllowed == 0) | .metadata.name')
#> Warn about any blocking disruption budgets
#= Print `These budgets may block the drain:…` if `$BLOCKING` is set
[ -z "${BLOCKING}" ] || printf 'These budgets may block the drain:\n%s\n' "${BLOCKING}" >&2
#> Mark the node unschedulable
#= Mark node `${NODE}` as unschedulable
kubectl cordon "${NODE}"
#> Drain the node, deleting its emptyDir data
#= Mark the node as unschedulable and evict the pods, leaving daemon set pods, deleting their local data, with a grace period of 60 seconds, waiting up to 10 minutes
kubectl drain "${NODE}" --ignore-daemonsets --delete-emptydir-data --grace-period=60 --timeout=10m
#> Look up the node's internal IP address
#= Set `NODE_IP` to `{.status.addresses[?(@.type=="InternalIP")].address}` from the node
NODE_IP=$(kubectl get node "${NODE}" -o jsonpath='{.status.addresses[?(@.type=="InternalIP")].address}')
#> Upgrade the node's packages and reboot it over SSH
ssh -o BatchMode=yes "ops@${NODE_IP}" 'sudo apt-get -y dist-upgrade && sudo systemctl reboot' || true
#> Uncordon the node once it's ready again
#= Mark node `${NODE}` as schedulable again and more
kubectl wait --for=condition=Ready "node/${NODE}" --timeout=15m && kubectl uncordon "${NODE}"
#> Delete failed pods in all namespaces
#= Delete the pods with fields matching `status.phase=Failed` in all namespaces
kubectl delete pods --all-namespaces --field-selector=status.phase=Failed
#> Force-delete pods stuck terminating
#= List the pods in the namespace, in the context; take field 1 of the lines where field 3 equals `Terminating`; then delete those pods in the namespace, by force, with a grace period of 0 seconds
kc get pods --no-headers | awk '$3 == "Terminating" {print $1}' | xargs -r kubectl -n "${NAMESPACE}" delete pod --force --grace-period=0
#> Compute the epoch time one week ago
#= Get `CUTOFF` from `date`
CUTOFF=$(date -d '7 days ago' +%s)
#> Delete preview namespaces created before the cutoff
#-
#= For each line from `kubectl get ns`, may delete data
kubectl get ns -l purpose=preview --no-headers -o custom-columns=N:.metadata.name,T:.metadata.creationTimestamp | while read -r ns created; do
  #> Skip namespaces newer than the cutoff
  [ "$(date -d "${created}" +%s)" -lt "${CUTOFF}" ] || continue
  #> Uninstall every Helm release in the namespace
  #-
  #= Uninstall the Helm releases listed, in the namespace, with input from `helm list`
  helm list -n "${ns}" -q | xargs -r helm uninstall -n "${ns}"
  #> Delete the namespace without waiting
  #= Delete namespace `${ns}` and everything inside
  kubectl delete namespace "${ns}" --wait=false
done
#>> Strip the finalizers from the volume claim
#= Patch volume claim `${CLAIM}` with `[{"op":"remove","path":"/metadata/finalizers"}]`, as a `json` patch, in the namespace, in the context; may delete data
kc patch pvc "${CLAIM}" --type json -p '[{"op":"remove","path":"/metadata/finalizers"}]'

#> Name the support bundle after the namespace and time
#= Set `BUNDLE` to `support-${NAMESPACE}-$(date +%Y%m%d-%H%M)`
BUNDLE="support-${NAMESPACE}-$(date +%Y%m%d-%H%M)"
#> Create the bundle's log and manifest folders
mkdir -p "${WORKDIR}/${BUNDLE}"/{logs,manifests}
#> Save the namespace's events in time order
#= Write the events in namespace `${NAMESPACE}` to `events.txt`, sorted by `.lastTimestamp`, in the context
kc get events --sort-by=.lastTimestamp > "${WORKDIR}/${BUNDLE}/events.txt" 2>&1
#> Save the config maps without their managed fields
#= Write `configmaps.yaml` from `kc get configmaps`
kc get configmaps -o yaml | yq 'del(.items[].metadata.managedFields)' > "${WORKDIR}/${BUNDLE}/manifests/configmaps.yaml"
#> Put the pod names in an array
#= Set `PODS` to a list
PODS=($(kc get pods -o jsonpath='{.items[*].metadata.name}'))
#> Exit quietly when there are no pods
#= Exit if the array `PODS` is empty
#-
if [ ${#PODS[@]} -eq 0 ]; then
  echo "No pods in ${NAMESPACE}"
  exit 0
fi
#> Collect logs from every pod
for pod in "${PODS[@]}"; do
  #> Total the restarts of the pod's containers
  #= Extract `restarts` from `kc get pod`
  restarts=$(kc get pod "${pod}" -o json | jq '[.status.containerStatuses[]?.restartCount] | add // 0')
  #> Save the pod's last two hours of logs in the background
  #= In the background, write the logs of the pod to `${pod}.log`, from all containers, from the last 2 hours, in the namespace, in the context
  kc logs "${pod}" --all-containers --since=2h > "${WORKDIR}/${BUNDLE}/logs/${pod}.log" &
  #> Also save the previous logs if the pod has restarted
  #= If `$restarts` is greater than 0, write the logs of pod `${pod}` to `${pod}.prev.log`
  [ "${restarts}" -gt 0 ] && kc logs "${pod}" --previous > "${WORKDIR}/${BUNDLE}/logs/${pod}.prev.log"
done
#> Wait for the background jobs to finish
wait
#>> Redact bearer tokens in the collected logs
#-
sed -i -E 's/(Bearer )[A-Za-z0-9._-]+/\1REDACTED/g' "${WORKDIR}/${BUNDLE}"/logs/*.log
#> Show the five pods using the most memory
kc top pods --no-headers --sort-by=memory | head -n 5 | column -t
#> List the distinct images running in the cluster
#= Rework and sort `{..image}` from the pods in all namespaces
#-
kubectl get pods -A -o jsonpath='{..image}' | tr -s ' ' '\n' | sort -u
#> Pack the support bundle into a tarball
#= Create the tar archive `${BUNDLE}.tar.gz` from `${BUNDLE}` in `${WORKDIR}`
tar -C "${WORKDIR}" -czf "${PWD}/${BUNDLE}.tar.gz" "${BUNDLE}"
#> Decode the database password from its secret
#= Get the database password with `kc get secret storefront-db` and `base64`
DB_PASSWORD=$(kc get secret storefront-db -o jsonpath='{.data.password}' | base64 --decode)
#> Forward a local port to the database in the background
kc port-forward svc/storefront-db "${LOCAL_PORT:-15432}:5432" >/dev/null 2>&1 &
#> Remember the port forward's process ID
#= Set `FORWARD_PID` to the process ID of the last background job
FORWARD_PID=$!
#> Stop the port forward on exit or interrupt
trap 'kill "${FORWARD_PID}" 2>/dev/null' EXIT INT TERM
#> Wait for the local port to open
while ! nc -z localhost "${LOCAL_PORT:-15432}"; do sleep 0.2; done
#> Open a `psql` session through the local port
PGPASSWORD="${DB_PASSWORD}" psql -h localhost -p "${LOCAL_PORT:-15432}" -U storefront storefront

#> Detect the operating system, in lower case
#+ Set `OS` to the kernel's name in lower case, such as `linux` or `darwin`
OS=$(uname -s | tr '[:upper:]' '[:lower:]')
#> Translate the machine type to `amd64` or `arm64`
#= Get `ARCH` from the machine architecture
ARCH=$(uname -m | sed -e 's/x86_64/amd64/' -e 's/aarch64/arm64/')
#> Download `kind` unless it's already installed
if ! type kind &>/dev/null; then
  #> Download the `kind` binary for this platform
  #= Download a URL on `downloads.example.com` to `kind` in the work directory
  curl -fsSLo "${WORKDIR}/kind" "https://downloads.example.com/kind/${KIND_VERSION}/kind-${OS}-${ARCH}"
  #> Install `kind` into `/usr/local/bin`
  #= Install `${WORKDIR}/kind` to `/usr/local/bin/kind` with mode 0755
  sudo install -o root -g root -m 0755 "${WORKDIR}/kind" /usr/local/bin/kind
fi
#> Delete the existing dev cluster, if there is one
#= Delete the kind cluster `storefront-dev` if `kind get clusters` shows `storefront-dev`
kind get clusters | grep -qx storefront-dev && kind delete cluster --name storefront-dev
#> Create a dev cluster with one worker
#= Create the kind cluster `storefront-dev`, with input from the here-document
kind create cluster --name storefront-dev --config=- <<EOF
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
  - role: control-plane
  - role: worker
EOF
#> Load the image into the dev cluster
#= Load the image into the kind cluster `storefront-dev`
kind load docker-image "${IMAGE}" --name storefront-dev
#> Set the web image in the dev overlay
#= Change to `${REPO_ROOT}/deploy/overlays/dev` and run `kustomize edit set image`
(cd "${REPO_ROOT}/deploy/overlays/dev" && kustomize edit set image "web=${IMAGE}")
#> Apply the dev overlay server-side
kustomize build "${REPO_ROOT}/deploy/overlays/dev" | kubectl apply --server-side --force-conflicts -f -
#> Make the namespace the current context's default
#= Set the namespace of the current Kubernetes context to `${NAMESPACE}`
kubectl config set-context --current --namespace="${NAMESPACE}"
#> Add the dev host name to `/etc/hosts` if missing
#= May append the text `127.0.0.1 dev.example.com` to `/etc/hosts`
grep -q 'dev.example.com' /etc/hosts || echo '127.0.0.1 dev.example.com' | sudo tee -a /etc/hosts
#> Issue a one-day token for the CI service account
#= Set `CI_TOKEN` to the output of `kubectl -n "${NAMESPACE}" create token ci-deployer --duration=24h`
CI_TOKEN=$(kubectl -n "${NAMESPACE}" create token ci-deployer --duration=24h)
#> Store the CI token in a separate kubeconfig
kubectl --kubeconfig "${WORKDIR}/ci.yaml" config set-credentials ci-deployer --token="${CI_TOKEN}"
#> Take a dated snapshot of etcd
sudo ETCDCTL_API=3 etcdctl --cacert /etc/kubernetes/pki/etcd/ca.crt snapshot save "/var/backups/etcd/$(date +%F).db"
