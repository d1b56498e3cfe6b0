# What the scripts share: the Debian packages that each needs, and how to install and build.
# shellcheck shell=bash disable=SC2034

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

build_packages=(g++ make cmake libboost-context-dev libcli11-dev libfmt-dev libxxhash-dev
  libutfcpp-dev libzstd-dev nlohmann-json3-dev rapidjson-dev)
# A harness is compiled for each processor, whichever this is.
c_packages=(clang-16 llvm-16-dev libc6-dev-arm64-cross libc6-dev-amd64-cross
  libc6-dev-ppc64el-cross gcc bison flex perl bzip2 git gzip)
test_packages=("${build_packages[@]}" "${c_packages[@]}" doctest-dev librapidcheck-dev relacy-dev python3
  python3-jsonschema chromium chromium-driver firefox-esr python3-selenium
  libopenmpi-dev openmpi-bin)
lint_packages=("${test_packages[@]}" clang-format-16 clang-tidy-16 shellcheck mypy
  node-typescript)

# Standard output is kept for results. On a terminal, each line of progress replaces the last.
progress() {
  if [[ -t 2 ]]; then
    printf '\r\033[K%.*s' $((${COLUMNS:-80} - 1)) "$1" >&2
  else
    echo "$1" >&2
  fi
}

# Runs a command, which is heard only if it fails.
quietly() {
  local log
  log=$("$@" </dev/null 2>&1) || {
    printf '\n%s\n' "$log" >&2
    return 1
  }
}

# Installs those of its arguments that are missing. Without apt, CMake will name what it lacks.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  progress "Installing ${missing[*]}"
  quietly "${as_root[@]}" apt-get update &&
    quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y --no-install-recommends "${missing[@]}"
}

configure() {
  quietly cmake -S "$root" -B "$root/build" "$@"
}

# A terminal is shown how far it has got. A log gets one line, and only if something is compiled.
build() {
  local line log='' told=''
  while IFS= read -r line; do
    log+=$line$'\n'
    [[ $line =~ ^\[\ *([0-9/%]+)\]\ Building ]] || continue
    if [[ -t 2 ]]; then
      progress "Building lockcheck: ${BASH_REMATCH[1]}"
    elif [[ -z $told ]]; then
      progress "Building lockcheck"
      told=yes
    fi
  done < <(cmake --build "$root/build" --parallel "$(nproc)" "$@" </dev/null 2>&1)
  local status=0
  wait $! || status=$?
  [[ ! -t 2 ]] || progress ""
  ((status == 0)) || printf '%s' "$log" >&2
  return "$status"
}
