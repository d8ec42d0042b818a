{{/*
One entry for each Deployment. The main one takes what no other does, so shards never overlap and leave no policy out.
Selectors are in the operator's canonical spelling, because the Lease is named after their hash.
*/}}
{{- define "kubedrift.shards" -}}
{{- $name := include "kubedrift.name" . }}
- name: {{ $name }}
  component: operator
  {{- with .Values.shards }}
  selector: kubedrift.dev/shard notin ({{ sortAlpha . | join "," }})
  {{- end }}
{{- range .Values.shards }}
- name: {{ $name }}-{{ . }}
  component: shard-{{ . }}
  selector: kubedrift.dev/shard in ({{ . }})
{{- end }}
{{- end }}

{{/* The heartbeat of each shard is named after its Lease for leader election. */}}
{{- define "kubedrift.heartbeats" -}}
{{- range include "kubedrift.leases" . | fromYamlArray }}
- {{ . }}-heartbeat
{{- end }}
{{- end }}

{{/* The same names as leaseOf in src/operator/shard.ts gives. */}}
{{- define "kubedrift.leases" -}}
{{- $where := sortAlpha .Values.watchNamespaces | join "," }}
{{- range include "kubedrift.shards" . | fromYamlArray }}
{{- if or $where .selector }}
- kubedrift-{{ printf "%s;%s" $where (.selector | default "") | sha256sum | trunc 16 }}
{{- else }}
- kubedrift
{{- end }}
{{- end }}
{{- end }}
