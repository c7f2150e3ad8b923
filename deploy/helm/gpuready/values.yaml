# gpuready's own image, in which the service runs.
image:
  repository: gpuready
  tag: ""  # Default: the chart's appVersion.
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The ROCm or CUDA image that the kernel runs in; best, the one that your jobs use. It needs glibc 2.28.
runtimeImage: ""
# "nvidia" where NVIDIA's container toolkit supplies the driver's libraries.
runtimeClassName: ""

# For a fleet of several vendors, give each its runtimeImage here instead. Each gets a DaemonSet and a brake of its own,
# and may also set runtimeClassName, cdiDevices, expectGpus, requireRuntimes, nodeSelector, affinity and extraEnv.
vendors:
  nvidia: {}
  amd: {}
  intel: {}

# With no nodeSelector or affinity, pods go only to nodes that have one of these labels, as KEY or KEY=VALUE. A node
# of two vendors belongs to the first of nvidia, amd and intel.
gpuNodeLabels:
  nvidia:
    - gpuready/vendor=nvidia
    - nvidia.com/gpu.present=true
    - feature.node.kubernetes.io/pci-10de.present
    - feature.node.kubernetes.io/pci-0300_10de.present
    - feature.node.kubernetes.io/pci-0302_10de.present
    - cloud.google.com/gke-accelerator
    - kubernetes.azure.com/accelerator=nvidia
  amd:
    - gpuready/vendor=amd
    - feature.node.kubernetes.io/amd-gpu=true
    - feature.node.kubernetes.io/amd-vgpu=true
    - feature.node.kubernetes.io/pci-1002.present
    - feature.node.kubernetes.io/pci-0300_1002.present
    - feature.node.kubernetes.io/pci-0380_1002.present
    - feature.node.kubernetes.io/pci-1200_1002.present
  intel:
    - gpuready/vendor=intel
    - intel.feature.node.kubernetes.io/gpu=true

# Only a privileged container may open a GPU that it has not claimed, and claiming would take GPUs from jobs. So by
# default the service's container is privileged, and runs the kernel in runtimeImage as this account, with no
# capabilities.
runtimeUser: 59770
# If the runtime has NRI's device-injector plugin, name CDI devices here (["amd.com/gpu=all"]). The service then runs in
# runtimeImage, and nothing is privileged; but events name no pods.
cdiDevices: []

interval: 30
kernelInterval: 3600
timeout: 30
requireKernel: true
expectGpus: null  # Physical GPUs on each node; 0 allows nodes with none.
requireRuntimes: []
ignore: []  # ID or ID:SEL
failOn: []  # Likewise.

nodeCondition: false    # Keep the node's GPUUnhealthy condition.
taint: false            # Taint it gpuready/unhealthy:NoSchedule while GPU jobs would fail there.
deviceTaints: false     # Under DRA, taint only the faulty GPU. With `taint`, the node is tainted where that fails.
amdHealthSocket: false  # Tell AMD's device plugin, in place of AMD's exporter.
# One cause may take out this share of the nodes, or this many if that is more, within so many seconds.
brake: {percent: 20, nodes: 3, window: 600}
# An admission policy keeps each pod's token to its own node. It needs Kubernetes 1.30.
restrictToken: true

nodeFeatures:
  enabled: false
  hostPath: /etc/kubernetes/node-feature-discovery/features.d

port: 9770
hostNetwork: false
tlsSecret: ""    # A kubernetes.io/tls secret.
tokenSecret: ""  # A secret with the key "token".
networkPolicy:
  enabled: true
  # Who may reach the port.
  from:
    - podSelector: {}
    - namespaceSelector: {}
      podSelector:
        matchLabels: {app.kubernetes.io/name: prometheus}
  apiServerPorts: [443, 6443]

stateHostPath: /var/lib/gpuready
# Read-only, at the same paths. Remove those that your nodes lack.
hostFacts:
  - /sys
  - /etc/os-release
  - /etc/modprobe.d
  - /lib/modules
  - /lib/firmware
  - /boot
# The names of its folders tell which pod held a GPU. With "", events give the pod's UID.
podLogsPath: /var/log/pods

podMonitor: false      # For the Prometheus operator.
prometheusRule: false  # Likewise.
dashboard: false       # A ConfigMap for Grafana's sidecar.
monitoringLabels: {}

readinessProbe:
  periodSeconds: 5
  failureThreshold: 1
# The service takes 12 MiB, and a kernel's workers the rest for a second or so each hour. No limit: a worker that was
# killed would look like a crash on the GPU.
resources:
  requests: {cpu: 10m, memory: 512Mi}

nodeSelector: {}
affinity: {}
# It must stay on a node that is tainted, if only to lift its own taint.
tolerations:
  - operator: Exists
priorityClassName: ""  # Default: the chart's own, which is evicted late and preempts no job.
podAnnotations: {}
extraArgs: []
# For both containers.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
