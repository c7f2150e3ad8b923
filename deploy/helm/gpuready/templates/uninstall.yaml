{{- /* Takes the marks off the nodes once no pod would put them back. The right to change every node lasts only that long. */}}
{{- $name := printf "%s-unmark" (include "gpuready.name" . | trunc 56 | trimSuffix "-") }}
{{- $role := printf "%s-unmark" (include "gpuready.clusterName" .) }}
{{- $when := ternary "post-delete,post-upgrade" "post-delete" (empty (include "gpuready.editsNodes" .)) }}
{{- $hook := dict "helm.sh/hook" $when "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded,hook-failed" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  annotations: {{ toJson $hook }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $role }}
  annotations: {{ toJson $hook }}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list, patch]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [resource.k8s.io], resources: [devicetaintrules], verbs: [list, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $role }}
  annotations: {{ toJson $hook }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $role }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  annotations: {{ toJson (merge (dict "helm.sh/hook-weight" "1") $hook) }}
spec:
  backoffLimit: 3
  activeDeadlineSeconds: 280
  template:
    spec:
      restartPolicy: OnFailure
      serviceAccountName: {{ $name }}
      hostNetwork: {{ .Values.hostNetwork }}
      tolerations: {{ toJson .Values.tolerations }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      containers:
        - name: unmark
          {{- include "gpuready.image" . | nindent 10 }}
          command: [/usr/bin/gpuready, unmark-nodes]
          args:
            {{- range list "all" "nvidia" "amd" "intel" }}
            - {{ include "gpuready.fleet" (list $ .) }}
            {{- end }}
          securityContext:
            {{- include "gpuready.unprivileged" . | nindent 12 }}
          resources: {requests: {cpu: 10m, memory: 64Mi}}
