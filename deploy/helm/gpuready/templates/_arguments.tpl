{{- define "gpuready.arguments" -}}
- --as-host
- --listen=:{{ .Values.port }}
- --state-dir=/var/lib/gpuready
- --interval={{ .Values.interval }}
- --kernel-interval={{ .Values.kernelInterval }}
- --timeout={{ .Values.timeout }}
{{- if .Values.requireKernel }}
- --require-kernel
{{- end }}
{{- if not (kindIs "invalid" .Values.expectGpus) }}
- --expect-gpus={{ .Values.expectGpus }}
{{- end }}
{{- range .Values.requireRuntimes }}
- --require-runtime={{ . }}
{{- end }}
{{- range .Values.ignore }}
- {{ printf "--ignore=%s" . | quote }}
{{- end }}
{{- range .Values.failOn }}
- {{ printf "--fail-on=%s" . | quote }}
{{- end }}
{{- if not .Values.cdiDevices }}
- --sidecar=/run/gpuready/sidecar/socket
{{- end }}
{{- if include "gpuready.editsNodes" . }}
- --fleet={{ .fleet }}
- --brake-percent={{ .Values.brake.percent }}
- --brake-nodes={{ .Values.brake.nodes }}
- --brake-window={{ .Values.brake.window }}
{{- end }}
{{- if .Values.deviceTaints }}
- --device-taints
{{- end }}
{{- if .Values.amdHealthSocket }}
- --amd-health-socket
{{- end }}
{{- if .Values.nodeCondition }}
- --node-condition
{{- end }}
{{- if .Values.taint }}
- --taint
{{- end }}
{{- if .Values.nodeFeatures.enabled }}
- --labels-file=/run/gpuready/features/gpuready
{{- end }}
{{- if .Values.tlsSecret }}
- --tls-cert=/run/gpuready/tls/tls.crt
- --tls-key=/run/gpuready/tls/tls.key
{{- end }}
{{- if .Values.tokenSecret }}
- --token-file=/run/gpuready/token/token
{{- end }}
{{- range .Values.extraArgs }}
- {{ . | quote }}
{{- end }}
{{- end }}
