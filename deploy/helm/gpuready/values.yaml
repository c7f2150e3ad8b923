# gpuready's own image. Its files are copied from there into runtimeImage.
image:
  repository: gpuready
  tag: ""  # Default: the chart's appVersion.
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Required. The ROCm or CUDA image that the kernel runs in; best, the one that your jobs use. It needs glibc 2.28.
runtimeImage: ""
# "nvidia" where NVIDIA's container toolkit supplies the driver's libraries.
runtimeClassName: ""

# A hostPath shows the pod the GPU nodes, but the device cgroup still denies them, and asking the device plugin would
# take GPUs from jobs. Name CDI devices here (["amd.com/gpu=all"]) if the runtime runs NRI's device-injector plugin, and
# the pod is unprivileged. With none, it is privileged.
cdiDevices: []

interval: 30
kernelInterval: 3600
timeout: 30
requireKernel: true
expectGpus: null  # Physical GPUs on each node; 0 allows nodes with none.
requireRuntimes: []
ignore: []  # ID or ID:SEL

nodeCondition: false  # Keep the node's GPUUnhealthy condition.
taint: false          # Taint it gpuready/unhealthy:NoSchedule while GPU jobs would fail there.
nodeFeatures:
  enabled: false
  hostPath: /etc/kubernetes/node-feature-discovery/features.d

port: 9770
hostNetwork: false
tlsSecret: ""    # A kubernetes.io/tls secret.
tokenSecret: ""  # A secret with the key "token".

stateHostPath: /var/lib/gpuready
# Read-only, at the same paths. Remove those that your nodes lack.
hostFacts:
  - /sys
  - /etc/os-release
  - /etc/modprobe.d
  - /lib/modules
  - /lib/firmware
  - /boot

podMonitor: false      # For the Prometheus operator.
prometheusRule: false  # Likewise.
dashboard: false       # A ConfigMap for Grafana's sidecar.
monitoringLabels: {}

readinessProbe:
  periodSeconds: 5
  failureThreshold: 1
# No limit: a worker loads the whole runtime for a moment, and its kill would look like a crash on the GPU.
resources:
  requests: {cpu: 10m, memory: 32Mi}

nodeSelector: {}
affinity: {}
# It must stay on a node that is tainted, if only to lift its own taint.
tolerations:
  - operator: Exists
priorityClassName: ""
podAnnotations: {}
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
