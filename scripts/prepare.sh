# shellcheck shell=bash
# Sourced by the other scripts: finds what they need, and installs what is missing.

missing_packages=()
missing_names=()

# require_package PACKAGE DESCRIPTION TEST...: notes Debian's PACKAGE as missing unless TEST succeeds.
require_package() {
    local package=$1 description=$2
    shift 2
    if ! "$@" >/dev/null 2>&1; then
        missing_packages+=("$package")
        missing_names+=("$description")
    fi
}

has_loader() {
    PATH="$PATH:/sbin:/usr/sbin" ldconfig -p | grep 'libOpenCL\.so\.1'
}

has_driver() {
    [[ -n ${OCL_ICD_VENDORS:-}${OCL_ICD_FILENAMES:-} ]] || compgen -G '/etc/OpenCL/vendors/*.icd'
}

has_pocl() {
    grep -i pocl /etc/OpenCL/vendors/*.icd
}

# require_opencl TEST: a linker, the loader, and PoCL unless TEST finds a driver that will do.
require_opencl() {
    require_package build-essential 'a C compiler, which Rust links with' command -v cc
    # macOS and Windows have a loader and drivers of their own.
    if [[ $(uname -s) == Linux ]]; then
        require_package ocl-icd-libopencl1 'the OpenCL ICD loader' has_loader
        require_package pocl-opencl-icd 'PoCL, an OpenCL driver for CPUs' "$1"
    fi
}

install_missing() {
    if ! command -v cargo >/dev/null; then
        echo 'cargo was not found. Install Rust first: https://rustup.rs' >&2
        exit 1
    fi
    ((${#missing_packages[@]})) || return 0

    echo 'This machine lacks:' >&2
    printf '  - %s\n' "${missing_names[@]}" >&2
    if ! command -v apt-get >/dev/null; then
        echo "Install them with your package manager (Debian calls them ${missing_packages[*]}), and run this again." >&2
        exit 1
    fi
    local as_root=(env)
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "As root, run: apt-get update && apt-get install ${missing_packages[*]}" >&2
            exit 1
        fi
        as_root=(sudo env)
    fi
    echo "Installing with apt-get: ${missing_packages[*]}" >&2
    # A broken third-party source must not stop the install, which fails by itself if it has to.
    "${as_root[@]}" apt-get update -qq >&2 || true
    "${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing_packages[@]}" >&2
    missing_packages=()
    missing_names=()
}
