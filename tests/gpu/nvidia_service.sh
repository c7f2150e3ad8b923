#!/usr/bin/env bash
# The service stays healthy beside a PyTorch job that fills the GPU's memory, and the job does not fail. Its kernel is
# due every second, so it must keep out of the way; a second service starts while the GPU is already full, and counts
# the first one's pass.
set -euo pipefail
if [[ ! -e /dev/nvidiactl ]] || ! python3 -c 'import importlib.util as u; exit(not u.find_spec("torch"))'; then
  echo "needs an NVIDIA GPU, and PyTorch"
  exit 77
fi

work=$(mktemp -d)
started=()
trap 'kill "${started[@]}" 2>/dev/null || true; rm -rf "$work"' EXIT

serve() {
  gpuready serve --listen "127.0.0.1:$1" --state-dir "$work/state" --require-kernel --interval 1 --kernel-interval 1 &
  started+=($!)
}
get() { python3 -c 'import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read().decode())' "http://127.0.0.1:$1"; }
eventually() {
  for _ in {1..120}; do "$@" 2>/dev/null && return; sleep 0.5; done
  echo "never true: $*"
  return 1
}
has_metric() { get "$1/metrics" | grep -E "^gpuready_$2\$"; }

serve 19770
eventually has_metric 19770 'verified 1'
has_metric 19770 'card_info.*vbios="[0-9A-F.]+",.* 1'
gpuready check --format npd --listen 127.0.0.1:19770 --state-dir "$work/state" --gpus 0 --fresh
gpuready check --format npd --listen 127.0.0.1:19779 --state-dir "$work/none" --fresh

python3 - "$work" <<'PYTHON' &
import os, sys, torch
torch.set_num_threads(1)
matrix, product = torch.ones(2, 2048, 2048, device="cuda")
def work():
    assert torch.mm(matrix, matrix, out=product).cpu().min() == 2048
work()
held, size = [], 1 << 33
while size >= 1 << 21:
    try:
        held.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
    except torch.OutOfMemoryError:
        size //= 2
free, total = torch.cuda.mem_get_info()
print(f"the job leaves {free >> 20} of {total >> 20} MiB free", flush=True)
open(f"{sys.argv[1]}/full", "w").close()
rounds = 0
while not os.path.exists(f"{sys.argv[1]}/stop"):
    work()
    rounds += 1
print(f"the job computed {rounds} correct products")
PYTHON
job=$!
started+=("$job")

until [[ -e $work/full ]]; do
  kill -0 "$job"
  get 19770/healthz >/dev/null
done
serve 19771
eventually has_metric 19771 'healthy 1'
for _ in {1..10}; do
  get 19770/healthz >/dev/null
  get 19771/healthz >/dev/null
  sleep 1
done
has_metric 19770 'gpu_kernel_deferred.* 1'
has_metric 19770 '(memory_|processes|busy|temperature_c).*'
get 19770/ | grep -Eo "Held by</dt><dd>[^<]*pid ${job}[^<]*"
touch "$work/stop"
wait "$job"

eventually has_metric 19771 'verified 1'
for port in 19770 19771; do
  events=$(get $port/v1/events)
  if grep -E '"severity": "error"' <<<"$events"; then echo "$events" && exit 1; fi
done
echo "both services stayed healthy"
