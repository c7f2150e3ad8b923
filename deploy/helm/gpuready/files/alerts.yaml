groups:
  - name: gpuready
    rules:
      - alert: GPUUnhealthy
        expr: gpuready_problem{effect="fault"}
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.id }} on {{ $labels.instance }} {{ $labels.card }}"
          description: "A GPU cannot compute. The status page has the evidence and the fix; so has `gpuready doctor`."
      - alert: GPUHealthUnknown
        expr: gpuready_status{status=~"stale|unverified"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The GPUs of {{ $labels.instance }} are {{ $labels.status }}"
          description: "Stale: reads from the driver do not end. Unverified: the kernel that is required has not passed."
      - alert: GPUUnexamined
        expr: >-
          gpuready_problem{effect="warning",
            id=~"gpu-unexamined|state-unreadable|gpu-refuses-work|runtime-load-hangs|library-untrusted"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.id }} on {{ $labels.instance }} {{ $labels.card }}"
          description: "A fault may go unseen. The status page says what could not be examined."
      - alert: GPUBrakeEngaged
        expr: count by (job, id) (gpuready_held_back)
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.id }} has struck many nodes at once, and {{ $value }} stay in service despite it"
          description: "Jobs fail there. Look for what they have in common, such as an upgrade: `gpuready diff` helps."
      - alert: GPUsFewer
        expr: max by (job, instance) (gpuready_gpus) < max by (job, instance) (max_over_time(gpuready_gpus[1d]))
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has only {{ $value }} of the GPUs that it had within the last day"
          description: "A card has left the bus or lost its driver. --expect-gpus makes that a fault for as long as it lasts."
      # A pod that is gone is no target, and so has no `up` at all.
      - alert: GPUMonitorDown
        expr: >-
          max by (job, instance) (last_over_time(gpuready_build_info[1d]))
          unless on (job, instance) gpuready_build_info
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "gpuready on {{ $labels.instance }} does not answer, or is gone"
          description: "Nothing watches this machine's GPUs. If the machine was retired, this ends within a day."
      - alert: GPUMonitorsAbsent
        expr: absent(gpuready_build_info)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "No gpuready is scraped at all"
          description: "Check that its pods run, and that the NetworkPolicy lets Prometheus in."
      - alert: GPUWarning
        expr: >-
          gpuready_problem{effect="warning",
            id!~"gpu-unexamined|state-unreadable|gpu-refuses-work|runtime-load-hangs|library-untrusted"}
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.id }} on {{ $labels.instance }} {{ $labels.card }}"
          description: "The GPUs still compute. See `gpuready explain {{ $labels.id }}`."
      - alert: GPUNearTemperatureLimit
        expr: gpuready_temperature_celsius > gpuready_temperature_critical_celsius - 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.card }} on {{ $labels.instance }} is at {{ $value }} °C ({{ $labels.sensor }})"
          description: "It is within 5 °C of the card's own limit. Check the fans and the airflow."
      - alert: GPUCorrectableErrorsRising
        expr: increase(gpuready_ecc_correctable_errors_total[1h]) > 100
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.card }} on {{ $labels.instance }} corrected over 100 memory errors in an hour"
          description: "Results are still right, but the memory may be failing."
