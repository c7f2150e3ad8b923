{{- define "gpuready.name" -}}
{{ ternary .Release.Name (printf "%s-gpuready" .Release.Name) (contains "gpuready" .Release.Name) | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "gpuready.selector" -}}
app.kubernetes.io/name: gpuready
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "gpuready.metadata" -}}
name: {{ include "gpuready.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "gpuready.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* For what belongs to the whole cluster. */}}
{{- define "gpuready.clusterName" -}}
{{ include "gpuready.name" . }}-{{ .Release.Namespace }}
{{- end }}

{{- define "gpuready.image" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion | toString) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{/* Not empty if the pods talk to the API server. */}}
{{- define "gpuready.editsNodes" -}}
{{ if or .Values.nodeCondition .Values.taint .Values.deviceTaints .Values.amdHealthSocket }}yes{{ end }}
{{- end }}

{{- define "gpuready.unprivileged" -}}
runAsNonRoot: true
runAsUser: {{ .Values.runtimeUser | int }}
runAsGroup: {{ .Values.runtimeUser | int }}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
seccompProfile: {type: RuntimeDefault}
{{- end }}

{{/* The vendors that have a DaemonSet, in the order in which they claim nodes; or "all". */}}
{{- define "gpuready.vendors" -}}
{{- if not .Values.brake }}{{ fail "the chart's defaults are missing; upgrade with --reset-then-reuse-values" }}{{ end }}
{{- $names := list }}
{{- range $name := list "nvidia" "amd" "intel" }}
{{- $vendor := get $.Values.vendors $name | default dict }}
{{- if $vendor.runtimeImage }}{{ $names = append $names $name }}
{{- else if $vendor }}{{ fail (printf "set vendors.%s.runtimeImage" $name) }}{{ end }}
{{- end }}
{{- if and $names .Values.runtimeImage }}{{ fail "set runtimeImage or the vendors' own, not both" }}{{ end }}
{{- if not (or $names .Values.runtimeImage) }}
{{- fail "set runtimeImage to the ROCm or CUDA image that the kernel should run in" }}
{{- end }}
{{- $names | default (list "all") | join " " }}
{{- end }}

{{/* Takes the root and a vendor's name. */}}
{{- define "gpuready.fleet" -}}
{{- $root := first . }}
{{- printf "%s.%s" $root.Release.Namespace $root.Release.Name | trunc 55 | trimAll "-." }}.{{ last . }}
{{- end }}

{{/* Takes the root and a vendor's name. A node matches any one term, and all of that term's expressions. */}}
{{- define "gpuready.gpuNodes" -}}
{{- $root := first . }}
{{- $vendor := last . }}
{{- $installed := include "gpuready.vendors" $root | splitList " " }}
{{- $taken := list }}
{{- $terms := list }}
{{- range $name := list "nvidia" "amd" "intel" }}
{{- range $label := get $root.Values.gpuNodeLabels $name | default list }}
{{- $parts := splitList "=" $label }}
{{- $has := dict "key" (first $parts) "operator" "Exists" }}
{{- $lacks := dict "key" (first $parts) "operator" "DoesNotExist" }}
{{- if rest $parts }}
{{- $has = dict "key" (first $parts) "operator" "In" "values" (rest $parts) }}
{{- $lacks = dict "key" (first $parts) "operator" "NotIn" "values" (rest $parts) }}
{{- end }}
{{- if has $vendor (list "all" $name) }}{{ $terms = append $terms (dict "matchExpressions" (prepend $taken $has)) }}
{{- else if has $name $installed }}{{ $taken = append $taken $lacks }}{{ end }}
{{- end }}
{{- end }}
{{- toJson (dict "nodeAffinity" (dict "requiredDuringSchedulingIgnoredDuringExecution" (dict "nodeSelectorTerms" $terms))) }}
{{- end }}
