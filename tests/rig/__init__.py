"""Runs commands on machines that are described rather than owned. See tests/README.md."""
from rig.cache import cached, conda_env, debian_files, fingerprint, hip_runtime, installed
from rig.description import Gpu, Machine
from rig.images import busybox_image, debian_image
from rig.needs import require, require_programs, require_root
from rig.paths import BUILD, SOURCE
from rig.result import Result
from rig.runner import run, run_on
from rig.vm import run_in_vm

__all__ = ["BUILD", "SOURCE", "Gpu", "Machine", "Result", "busybox_image", "cached", "conda_env", "debian_files",
           "debian_image", "fingerprint", "hip_runtime", "installed", "require", "require_programs", "require_root",
           "run", "run_in_vm", "run_on"]
