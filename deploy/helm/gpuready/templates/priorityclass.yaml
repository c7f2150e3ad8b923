{{- if not .Values.priorityClassName }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ include "gpuready.clusterName" . }}
description: A node whose monitor is evicted keeps its faulty GPUs in service.
value: 1000000000
preemptionPolicy: Never
{{- end }}
