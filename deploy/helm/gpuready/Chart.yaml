apiVersion: v2
name: gpuready
description: Proves on every node that its GPUs compute, and takes none of them from jobs.
version: 0.2.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
