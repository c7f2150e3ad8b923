groups:
  - name: gpuready
    rules:
      - alert: GPUUnhealthy
        expr: gpuready_finding{severity="error"} and on (job, instance) gpuready_status{status="unhealthy"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.id }} on {{ $labels.instance }} {{ $labels.gpu }}"
          description: "A GPU cannot compute. The status page has the evidence and the fix; so has `gpuready doctor`."
      - alert: GPUHealthUnknown
        expr: gpuready_status{status=~"stale|unverified"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The GPUs of {{ $labels.instance }} are {{ $labels.status }}"
          description: "Stale: reads from the driver do not end. Unverified: the kernel that is required has not passed."
      - alert: GPUUnexamined
        expr: gpuready_finding{id=~"gpu-unexamined|state-unreadable|gpu-refuses-work|runtime-load-hangs|library-untrusted"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.id }} on {{ $labels.instance }} {{ $labels.gpu }}"
          description: "A fault may go unseen. The status page says what could not be examined."
      - alert: GPUMonitorDown
        expr: up == 0 and on (job, instance) last_over_time(gpuready_build_info[1d])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "gpuready on {{ $labels.instance }} does not answer"
          description: "Nothing watches this machine's GPUs."
      - alert: GPUWarning
        expr: >-
          gpuready_finding{severity=~"error|warning",
            id!~"gpu-unexamined|state-unreadable|gpu-refuses-work|runtime-load-hangs|library-untrusted"}
          and on (job, instance) gpuready_healthy == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.id }} on {{ $labels.instance }} {{ $labels.gpu }}"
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
