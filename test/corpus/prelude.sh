# Each script starts with this, in a namespace and a directory of its own.
# A script exits 0 when kubedrift is right, 1 when it is wrong, 2 when staging failed.
# Needs KUBECONFIG (a throwaway cluster with controllers) and kubectl on PATH. KUBEDRIFT says how to start the product.
set -u
KUBEDRIFT=${KUBEDRIFT:-kubedrift}
ns=script-$RANDOM$RANDOM dir=$(mktemp -d)
cleanup() { [[ -n ${server:-} ]] && kill "$server"; [[ -f $dir/crd.yaml ]] && kubectl delete --wait=false -f "$dir/crd.yaml"; kubectl delete namespace "$ns" --wait=false; rm -rf "$dir"; }
trap 'cleanup >/dev/null 2>&1' EXIT
stage() { "$@" >/dev/null || { echo "staging failed: $*"; exit 2; }; }
# kubectl wait fails at once on a CRD so new that its conditions are null.
established() { for _ in $(seq 100); do kubectl wait --for=condition=Established -f "$1" && return; sleep 0.1; done; false; }
wrong() { echo "WRONG: $*"; exit 1; }
cd "$dir" && stage kubectl create namespace "$ns"
