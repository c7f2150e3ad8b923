{{- define "gpuready.variables" -}}
- {name: HOME, value: /tmp}
{{- if .Values.runtimeClassName }}
- {name: NVIDIA_VISIBLE_DEVICES, value: all}
- {name: NVIDIA_DRIVER_CAPABILITIES, value: "compute,utility"}
{{- end }}
{{- with .Values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- range $vendor := include "gpuready.vendors" . | splitList " " }}
{{- $values := deepCopy $.Values }}
{{- range $key, $value := get $.Values.vendors $vendor | default dict }}{{ $_ := set $values $key $value }}{{ end }}
{{- if not (has $vendor (list "all" "amd")) }}{{ $_ := set $values "amdHealthSocket" false }}{{ end }}
{{- $own := get $.Values.vendors $vendor | default dict }}
{{- $placed := ternary $values $own (eq $vendor "all") }}
{{- if not (or $placed.nodeSelector $placed.affinity) }}
{{- $affinity := include "gpuready.gpuNodes" (list $ $vendor) | fromJson }}
{{- if hasKey ($values.affinity | default dict) "nodeAffinity" }}
{{- fail "with vendors, set each one's affinity, so that no node gets two pods" }}
{{- end }}
{{- $_ := set $values "affinity" (merge $affinity ($values.affinity | default dict)) }}
{{- end }}
{{- $_ := set $values "priorityClassName" ($values.priorityClassName | default (include "gpuready.clusterName" $)) }}
{{- with dict "Values" $values "Release" $.Release "Chart" $.Chart "fleet" (include "gpuready.fleet" (list $ $vendor)) }}
{{- $scheme := ternary "HTTPS" "HTTP" (not (empty .Values.tlsSecret)) }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- $metadata := include "gpuready.metadata" . | fromYaml }}
  {{- if ne $vendor "all" }}{{ $_ := set $metadata "name" (printf "%s-%s" $metadata.name $vendor) }}{{ end }}
  {{- toYaml $metadata | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "gpuready.selector" . | nindent 6 }}
      {{- if ne $vendor "all" }}
      app.kubernetes.io/component: {{ $vendor }}
      {{- end }}
  updateStrategy:
    # The pod on a node with a broken GPU is unready, and with a small allowance a few of those would stall a rollout.
    rollingUpdate: {maxUnavailable: 25%}
  template:
    metadata:
      labels:
        {{- include "gpuready.selector" . | nindent 8 }}
        {{- if ne $vendor "all" }}
        app.kubernetes.io/component: {{ $vendor }}
        {{- end }}
      annotations:
        kubectl.kubernetes.io/default-container: gpuready
        {{- if .Values.cdiDevices }}
        cdi-devices.nri.io/container.gpuready: {{ toYaml .Values.cdiDevices | quote }}
        devices.nri.io/container.gpuready: "- {path: /dev/kmsg, type: c, major: 1, minor: 11}"
        {{- else }}
        gpuready/privileged-because: A hostPath does not pass the device cgroup, and no CDI device is named in cdiDevices.
        {{- end }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      automountServiceAccountToken: false
      {{- if include "gpuready.editsNodes" . }}
      serviceAccountName: {{ include "gpuready.name" . }}
      {{- end }}
      enableServiceLinks: false
      hostNetwork: {{ .Values.hostNetwork }}
      # Drivers name a GPU's users by the host's pids, and the service finds its sidecar by one.
      hostPID: {{ not .Values.cdiDevices }}
      terminationGracePeriodSeconds: 5
      {{- range $key := list "imagePullSecrets" "runtimeClassName" "priorityClassName" "nodeSelector" "affinity" "tolerations" }}
      {{- with get $values $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      initContainers:
        - name: copy
          {{- include "gpuready.image" . | nindent 10 }}
          command: [sh, -c, "cp -f /usr/bin/gpuready /usr/libexec/gpuready/* /opt/gpuready/"]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources: {{ toJson .Values.resources }}
          volumeMounts:
            - {name: program, mountPath: /opt/gpuready}
      containers:
        {{- if not .Values.cdiDevices }}
        # The jobs' image. It only waits: the service starts the kernel's workers among its files, as its user.
        - name: runtime
          image: {{ .Values.runtimeImage | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [/opt/gpuready/gpuready-access, wait, /run/gpuready/sidecar/socket]
          env:
            {{- include "gpuready.variables" . | nindent 12 }}
          securityContext:
            {{- include "gpuready.unprivileged" . | nindent 12 }}
          resources: {requests: {cpu: 1m, memory: 4Mi}, limits: {memory: 64Mi}}
          volumeMounts:
            {{- include "gpuready.sidecarMounts" . | nindent 12 }}
        {{- end }}
        - name: gpuready
          {{- if .Values.cdiDevices }}
          image: {{ .Values.runtimeImage | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [/opt/gpuready/gpuready, serve]
          {{- else }}
          {{- include "gpuready.image" . | nindent 10 }}
          command: [/usr/bin/gpuready, serve]
          {{- end }}
          args:
            {{- include "gpuready.arguments" . | nindent 12 }}
          env:
            - {name: GPUREADY_NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            # For `kubectl exec` of check, clear and silence.
            - {name: GPUREADY_LISTEN, value: ":{{ .Values.port }}"}
            {{- include "gpuready.variables" . | nindent 12 }}
          securityContext:
            runAsUser: 0
            {{- if .Values.cdiDevices }}
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL], add: [SYSLOG]}
            {{- else }}
            privileged: true
            {{- end }}
          ports:
            - {name: http, containerPort: {{ .Values.port }}}
          readinessProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
            {{- toYaml .Values.readinessProbe | nindent 12 }}
          # A broken GPU makes the pod unready, and never restarts it.
          livenessProbe:
            httpGet: {path: /livez, port: http, scheme: {{ $scheme }}}
            periodSeconds: 30
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          # The default is in /dev, which is the host's here.
          terminationMessagePath: /tmp/termination-log
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            {{- include "gpuready.mounts" . | trim | nindent 12 }}
      volumes:
        {{- include "gpuready.volumes" . | nindent 8 }}
{{- end }}
{{- end }}
