{{- define "gpuready.mounts" -}}
{{- if .Values.cdiDevices }}
- {name: program, mountPath: /opt/gpuready, readOnly: true}
{{- else }}
- {name: sidecar, mountPath: /run/gpuready/sidecar, readOnly: true}
{{- if .Values.podLogsPath }}
- {name: pod-logs, mountPath: /var/log/pods, readOnly: true}
{{- end }}
{{- end }}
- {name: scratch, mountPath: /tmp}
- {name: state, mountPath: /var/lib/gpuready}
# The host's own, so that a node which vanishes there vanishes here.
- {name: dev, mountPath: /dev}
{{- range $index, $path := .Values.hostFacts }}
- {name: fact-{{ $index }}, mountPath: {{ $path | quote }}, readOnly: true}
{{- end }}
{{- if .Values.nodeFeatures.enabled }}
- {name: features, mountPath: /run/gpuready/features}
{{- end }}
{{- if .Values.tlsSecret }}
- {name: tls, mountPath: /run/gpuready/tls, readOnly: true}
{{- end }}
{{- if .Values.tokenSecret }}
- {name: token, mountPath: /run/gpuready/token, readOnly: true}
{{- end }}
{{- if .Values.amdHealthSocket }}
- {name: amd-health, mountPath: /var/lib/amd-metrics-exporter}
{{- end }}
{{- if include "gpuready.editsNodes" . }}
- {name: account, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
{{- end }}
{{- with .Values.extraVolumeMounts }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "gpuready.sidecarMounts" -}}
- {name: program, mountPath: /opt/gpuready, readOnly: true}
- {name: sidecar, mountPath: /run/gpuready/sidecar}
- {name: sidecar-scratch, mountPath: /tmp}
{{- range $index, $path := .Values.hostFacts }}
{{- if eq $path "/sys" }}
- {name: fact-{{ $index }}, mountPath: /sys, readOnly: true}
{{- end }}
{{- end }}
{{- with .Values.extraVolumeMounts }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "gpuready.volumes" -}}
- {name: program, emptyDir: {}}
- {name: scratch, emptyDir: {}}
{{- if not .Values.cdiDevices }}
- {name: sidecar, emptyDir: {}}
- {name: sidecar-scratch, emptyDir: {}}
{{- with .Values.podLogsPath }}
- {name: pod-logs, hostPath: {path: {{ . | quote }}}}
{{- end }}
{{- end }}
- {name: state, hostPath: {path: {{ .Values.stateHostPath | quote }}, type: DirectoryOrCreate}}
- {name: dev, hostPath: {path: /dev}}
{{- range $index, $path := .Values.hostFacts }}
- {name: fact-{{ $index }}, hostPath: {path: {{ $path | quote }}}}
{{- end }}
{{- if .Values.nodeFeatures.enabled }}
- {name: features, hostPath: {path: {{ .Values.nodeFeatures.hostPath | quote }}, type: DirectoryOrCreate}}
{{- end }}
{{- with .Values.tlsSecret }}
- {name: tls, secret: {secretName: {{ . | quote }}}}
{{- end }}
{{- with .Values.tokenSecret }}
- {name: token, secret: {secretName: {{ . | quote }}}}
{{- end }}
{{- if .Values.amdHealthSocket }}
- {name: amd-health, hostPath: {path: /var/lib/amd-metrics-exporter, type: DirectoryOrCreate}}
{{- end }}
{{- if include "gpuready.editsNodes" . }}
# Mounted by hand, so that the sidecar does not get it.
- name: account
  projected:
    defaultMode: 0400
    sources:
      - serviceAccountToken: {path: token}
      - configMap: {name: kube-root-ca.crt}
{{- end }}
{{- with .Values.extraVolumes }}
{{ toYaml . }}
{{- end }}
{{- end }}
