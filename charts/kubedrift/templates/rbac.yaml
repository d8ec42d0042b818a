apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "kubedrift.metadata" . | nindent 2 }}
  {{- with .Values.serviceAccountAnnotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- range .Values.watchNamespaces | default (list "") }}
{{- include "kubedrift.grant" (dict "root" $ "namespace" . "rules" (include "kubedrift.rules" $)) }}
{{- end }}
{{- include "kubedrift.grant" (dict "root" . "namespace" .Release.Namespace "suffix" "-heartbeat" "group" "system:authenticated" "rules" (include "kubedrift.heartbeatRules" .)) }}
{{- include "kubedrift.grant" (dict "root" . "namespace" .Release.Namespace "suffix" "-lease" "rules" (include "kubedrift.leaseRules" .)) }}
{{- if and .Values.rbac.accessReviews (not .Values.watchNamespaces) }}
{{- include "kubedrift.grant" (dict "root" . "suffix" "-access-reviews" "rules" (include "kubedrift.reviewRules" .)) }}
{{- end }}
