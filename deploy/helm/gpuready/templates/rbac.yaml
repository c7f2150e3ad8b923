{{- if include "gpuready.editsNodes" . }}
{{- $role := include "gpuready.clusterName" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "gpuready.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $role }}
rules:
  # The brake labels its own node, and counts the others.
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, patch]}
  # Also for an option that is off, so that a pod can take away what it has left.
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [resource.k8s.io], resources: [devicetaintrules], verbs: [list, delete]}
  {{- if .Values.deviceTaints }}
  - {apiGroups: [resource.k8s.io], resources: [devicetaintrules], verbs: [create]}
  - {apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [list]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $role }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $role }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "gpuready.name" . }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
