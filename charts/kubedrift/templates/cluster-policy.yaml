{{- /*
A Job applies the ClusterDriftPolicy, and is retried until the kind is served. Helm cannot: it looks up every kind of a
release before it creates the CRDs, and a hook does not wait for them.
*/}}
{{- $policy := include "kubedrift.clusterPolicy" . | fromJson }}
{{- $name := print (include "kubedrift.name" .) "-cluster-policy" }}
{{- $stack := include "kubedrift.name" . }}
{{- $release := printf "%s/%s" .Release.Namespace .Release.Name }}

{{- if $policy.enabled }}
{{- if .Values.watchNamespaces }}
{{- fail "clusterPolicy.enabled needs an operator for the whole cluster; leave watchNamespaces empty, and set clusterPolicy.spec.namespaceSelector" }}
{{- end }}
{{- range .Files.Get "files/crds.yaml" | splitList "\n---\n" }}
{{- if contains "name: clusterdriftpolicies.kubedrift.dev" . }}
{{- $schema := (first (fromYaml .).spec.versions).schema.openAPIV3Schema.properties.spec }}
{{- include "kubedrift.knownKeys" (dict "schema" $schema "value" $policy.spec "path" "clusterPolicy.spec") }}
{{- end }}
{{- end }}
{{- $metadata := dict "name" $policy.name "annotations" (dict "kubedrift.dev/release" $release) }}
{{- $manifest := dict "apiVersion" "kubedrift.dev/v1alpha1" "kind" "ClusterDriftPolicy" "metadata" $metadata "spec" $policy.spec | toPrettyJson }}
{{- $pod := include "kubedrift.clusterPolicyPod" (dict "root" . "stack" $stack "digest" (sha256sum $manifest)) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "kubedrift.labels" . | nindent 4 }}
{{- include "kubedrift.grant" (dict "root" . "suffix" "-cluster-policy" "account" $name "rules" (include "kubedrift.clusterPolicyRules" $policy.name)) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "kubedrift.labels" . | nindent 4 }}
data:
  policy.json: {{ toJson $manifest }}
---
apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be changed, so another pod or policy makes another Job.
  name: {{ $stack | trunc 40 | trimSuffix "-" | trimSuffix "." }}-policy-{{ sha256sum $pod | trunc 10 }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "kubedrift.labels" . | nindent 4 }}
spec:
  template:
    {{- $pod | nindent 4 }}
{{- end }}

{{- /* Deletes a policy of this release that was turned off or renamed: Helm deletes a hook's namesake, and then the hook. */}}
{{- if and .Release.IsUpgrade (not .Values.watchNamespaces) (.Capabilities.APIVersions.Has "kubedrift.dev/v1alpha1/ClusterDriftPolicy") }}
{{- range (lookup "kubedrift.dev/v1alpha1" "ClusterDriftPolicy" "" "").items }}
{{- $isOwn := eq (dig "metadata" "annotations" "kubedrift.dev/release" "" .) $release }}
{{- if and $isOwn (not (and $policy.enabled (eq .metadata.name $policy.name))) }}
---
apiVersion: kubedrift.dev/v1alpha1
kind: ClusterDriftPolicy
metadata:
  name: {{ quote .metadata.name }}
  annotations:
    helm.sh/hook: post-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec: {suspend: true}
{{- end }}
{{- end }}
{{- end }}
