{{- /* A role cannot say "its own node". A pod's token names the pod's node, and these policies hold it to that. */}}
{{- define "gpuready.policy" -}}
{{- $name := printf "%s-%s" (include "gpuready.clusterName" .root) .suffix }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
spec:
  failurePolicy: Fail
  matchConditions:
    - name: is-gpuready
      expression: >-
        request.userInfo.username ==
        "system:serviceaccount:{{ .root.Release.Namespace }}:{{ include "gpuready.name" .root }}"
  variables:
    - name: node
      expression: request.userInfo.extra[?"authentication.kubernetes.io/node-name"][0].orValue("")
{{- end }}

{{- if and (include "gpuready.editsNodes" .) .Values.restrictToken }}
{{- if semverCompare "<1.30.0-0" .Capabilities.KubeVersion.Version }}
{{- fail "before Kubernetes 1.30, nothing can keep a pod's token to its own node; to accept that, set restrictToken=false" }}
{{- end }}
{{ include "gpuready.policy" (dict "root" . "suffix" "nodes") }}
    - name: labels
      expression: '["gpuready/fleet", "gpuready/fault", "gpuready/fault-since", "gpuready/brake"]'
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes, nodes/status]}
  validations:
    - message: gpuready's token may change only its own node
      expression: object.metadata.name == variables.node
    - message: gpuready's token may change only its own labels
      expression: >-
        [object, oldObject].all(one, one.metadata.?labels.orValue({}).all(key, key in variables.labels ||
          object.metadata.?labels[?key] == oldObject.metadata.?labels[?key]))
    - message: gpuready's token may change only its own taint
      expression: >-
        object.spec.?taints.orValue([]).filter(one, one.key != "gpuready/unhealthy" || one.effect != "NoSchedule") ==
        oldObject.spec.?taints.orValue([]).filter(one, one.key != "gpuready/unhealthy" || one.effect != "NoSchedule")
    - message: gpuready's token may change only its own condition
      expression: >-
        object.status.?conditions.orValue([]).filter(one, one.type != "GPUUnhealthy") ==
        oldObject.status.?conditions.orValue([]).filter(one, one.type != "GPUUnhealthy")
    - message: gpuready's token may not cordon, annotate or give away its node, nor change what it offers
      expression: >-
        object.spec.?unschedulable == oldObject.spec.?unschedulable &&
        object.metadata.?annotations == oldObject.metadata.?annotations &&
        dyn(object.metadata).?ownerReferences == dyn(oldObject.metadata).?ownerReferences &&
        dyn(object.status).?allocatable == dyn(oldObject.status).?allocatable &&
        object.status.?addresses == oldObject.status.?addresses
{{ include "gpuready.policy" (dict "root" . "suffix" "devices") }}
    - name: spec
      expression: '(request.operation == "DELETE" ? oldObject : object).spec'
  matchConstraints:
    resourceRules:
      - {apiGroups: [resource.k8s.io], apiVersions: ["*"], operations: ["*"], resources: [devicetaintrules]}
  validations:
    - message: gpuready's token may taint only its own node's devices
      expression: variables.node != "" && variables.spec.?deviceSelector.?pool.orValue("") == variables.node
    - message: gpuready's token may change only its own taint
      expression: variables.spec.taint.key == "gpuready/unhealthy" && variables.spec.taint.effect == "NoSchedule"
{{- end }}
