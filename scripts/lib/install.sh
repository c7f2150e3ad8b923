# shellcheck shell=bash
# Installs packages without changing what gpuready is there to examine.
# shellcheck source=scripts/lib/managers.sh
. "${root:?}/scripts/lib/managers.sh"
manager=$(package_manager)
headers=$root/build/headers

# Drivers, ICDs, loaders, ROCm and engines.
readonly gpu_packages='^(amdgpu|rocm|hip|hsa|libamd|libhsa|(lib)?nvidia|(lib)?cuda|(lib)?[Mm]esa|ocl-icd|OpenCL-ICD|'\
'libOpenCL|libvulkan[0-9]|vulkan-(icd-)?loader|(lib)?pocl|intel-opencl|linux-(image|firmware)|kernel(-core|-default)?$|'\
'firmware-|docker|podman|containerd|moby|runc|crun)'

agree() {
  local answer
  [[ -t 0 ]] && read -r -p "$1 [y/N] " answer && [[ $answer == [yY]* ]]
}

can_install() { ((EUID == 0)) || command -v sudo >/dev/null; }

# Prints the entries of the lists, one package a line, that stand in these files.
listed_in() { sed 's/#.*//' "$@" | xargs -r -n 1 | sort -u; }

build_packages() {
  local -A column=([apt]=1 [dnf]=2 [pacman]=3 [zypper]=4)
  awk -v column="${column[$manager]}" '!/^#/ && $column != "-" { print $column }' "$root/scripts/lib/build-packages.txt"
}

# Prints the first of "a|b" for which the manager answers yes.
first_that() {
  local name
  for name in ${2//|/ }; do
    "${manager}_$1" "$name" && echo "$name" && return
  done
  return 1
}

# Sets `missing` to the packages that these entries still need.
find_missing() {
  local entry entries=() alternatives
  missing=()
  for entry in "$@"; do first_that has "$entry" >/dev/null || entries+=("$entry"); done
  ((${#entries[@]} > 0)) || return 0
  can_install || fail "ask an administrator to install: ${entries[*]%%|*}"
  say "Missing: ${entries[*]%%|*}"
  read -r -a alternatives <<<"${entries[*]//|/ }"
  [[ $manager != apt ]] || apt_look_up "${alternatives[@]}"
  for entry in "${entries[@]}"; do
    missing+=("$(first_that offers "$entry")") || fail "$manager does not offer $entry. docs/install.md has other ways."
  done
}

# Takes a package out of `missing`, and says whether it was there.
take_missing() {
  local index
  for index in "${!missing[@]}"; do
    [[ ${missing[index]} != "$1" ]] || { unset 'missing[index]' && return; }
  done
  return 1
}

# planned PLAN VERB_PATTERN NAME_PATTERN
planned() { awk -v verb="$2" -v names="$3" '$1 ~ verb && $2 ~ names { printf "%s ", $2 }' <<<"$1"; }

# Debian's headers for libdrm pin the library's version, and those for Vulkan bring a loader. Unpacked, they do neither.
unpack_headers() {
  say "Unpacking $1 into build/headers, instead of installing it."
  mkdir -p "$headers"
  (cd "$headers" && apt-get download --quiet=2 "$1" && dpkg-deb --extract "$1"_*.deb .) >&2
  [[ $1 != libdrm-dev ]] ||
    sed "s|^prefix=.*|prefix=$headers/usr|" "$headers"/usr/lib/*/pkgconfig/libdrm.pc >"$headers/libdrm.pc"
}

install_build_packages() {
  local entry entries=() plan harm
  if [[ -z $manager ]]; then
    say "This is not an apt, dnf, pacman or zypper system. scripts/lib/build-packages.txt lists what the build needs."
    return
  fi
  for entry in $(build_packages); do compgen -G "$headers/${entry}_*.deb" >/dev/null || entries+=("$entry"); done
  find_missing "${entries[@]}"
  if take_missing libvulkan-dev; then unpack_headers libvulkan-dev; fi
  ((${#missing[@]} > 0)) || return 0
  plan=$("${manager}_plan" "${missing[@]}") || fail "$manager cannot install ${missing[*]}"
  harm=$(planned "$plan" 'upgrade|remove' '^libdrm')
  if [[ -n $harm ]] && ! agree "The build's headers would change ${harm% }, which GPU drivers use. Allow that?"; then
    [[ $manager == apt ]] || fail "nothing was installed. docs/install.md has other ways."
    take_missing libdrm-dev || fail "nothing was installed, since it would change ${harm% }."
    unpack_headers libdrm-dev
    install_build_packages
    return
  fi
  harm=$(planned "$plan" remove .)$(planned "$plan" 'install|upgrade' "$gpu_packages")
  [[ -z $harm ]] || fail "nothing was installed, since $manager would remove or change: ${harm% }." \
    "The portable archive needs no package: see docs/install.md."
  "${manager}_install" "${missing[@]}" >&2
}

enabled_units() {
  [[ ! -d /run/systemd/system ]] || systemctl list-unit-files --state=enabled --no-legend | awk '{ print $1 }' | sort
}

# Installs the Debian packages that these files list. One that would displace another, as Debian's docker.io
# displaces Docker's own, is left out, and the tests use what is there.
install_listed() {
  local entries name units harmless=()
  if [[ $manager != apt ]]; then
    say "Not a Debian system: the packages in $* are yours to install."
    return
  fi
  mapfile -t entries < <(listed_in "$@")
  find_missing "${entries[@]}"
  ((${#missing[@]} > 0)) || return 0
  if [[ -n $(planned "$(apt_plan "${missing[@]}")" remove .) ]]; then
    for name in "${missing[@]}"; do
      [[ -z $(planned "$(apt_plan "$name")" remove .) ]] && harmless+=("$name") && continue
      say "Leaving out $name, which would remove another package."
    done
    missing=("${harmless[@]}")
  fi
  units=$(enabled_units)
  apt_install "${missing[@]}" >&2
  # Debian starts the servers that it installs, some on every address. The tests start their own.
  comm -13 <(echo "$units") <(enabled_units) | grep -E '^(containerd|docker|munge|podman|prometheus|slurm)' |
    while read -r name; do as_root systemctl disable --now "$name"; done || true
}
