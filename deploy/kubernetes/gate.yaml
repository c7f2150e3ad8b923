# A pod that starts only after a kernel has passed on the GPUs that it was given. The gate runs in the job's own image,
# and asks for the same GPUs as the job: the kubelet gives an init container's devices on to the pod's containers.
# Under DRA, name the same claim in both.
apiVersion: v1
kind: Pod
metadata:
  name: gated-job
spec:
  restartPolicy: Never
  initContainers:
    - name: copy-gpuready
      image: gpuready:0.1.0
      command: [sh, -c, "cp /usr/bin/gpuready /usr/libexec/gpuready/* /opt/gpuready/"]
      volumeMounts: [{name: gpuready, mountPath: /opt/gpuready}]
    - name: gpu-gate
      image: rocm/pytorch
      command: [/opt/gpuready/gpuready, check, --format, npd, --fresh]
      terminationMessagePolicy: FallbackToLogsOnError
      resources: {limits: {amd.com/gpu: 1}}
      volumeMounts: [{name: gpuready, mountPath: /opt/gpuready, readOnly: true}]
  containers:
    - name: job
      image: rocm/pytorch
      command: [python3, train.py]
      resources: {limits: {amd.com/gpu: 1}}
  volumes: [{name: gpuready, emptyDir: {}}]
