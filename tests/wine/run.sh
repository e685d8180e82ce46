#!/usr/bin/env bash
# Run the tests on Windows' Python, under Wine. Arguments go to pytest.
# It needs Debian, micromamba and the packages below. The first run takes some minutes, most of them to build git.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd -P)
rig=${OFFHAND_TEST_CACHE:-$root/.cache}/wine
packages=(wine wine64 gcc-mingw-w64-x86-64-win32 libz-mingw-w64-dev make xz-utils)
target=x86_64-w64-mingw32
export WINEPREFIX=$rig/prefix WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe,winedbg.exe="
WINEDLLOVERRIDES+=";ucrtbase=n,b"  # Python brings Microsoft's C library, and numpy needs more of it than Wine's has.
export LC_ALL=C.UTF-8
wine=/usr/lib/wine/wine64
exec > >(cat) 2>&1  # Under Wine, Python does not start if its output goes straight to a file.

make_prefix() {
    "$wine" winecfg -v win10
    "$target-gcc" -shared -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" "$root/tests/wine/random.c"
}

install_python() {
    rm -rf "$rig/python"
    micromamba create --quiet --yes --prefix "$rig/python" --platform win-64 --channel conda-forge python=3.12
    cp "$root/tests/wine/sitecustomize.py" "$rig/python/Lib"
    "$wine" "$rig/python/python.exe" -m venv --clear --without-pip "$rig/venv"
}

# Debian has no git for Windows, but git's own source holds the port.
build_git() (
    rm -rf "$rig/source"
    mkdir -p "$rig/source/lists/partial" "$rig/git"
    cd "$rig/source"
    sed 's/^Types: deb$/Types: deb-src/' /etc/apt/sources.list.d/debian.sources >source.sources
    apt=(apt-get -qq -o Dir::Etc::sourcelist=/dev/null -o "Dir::Etc::sourceparts=$PWD")
    apt+=(-o "Dir::State::lists=$PWD/lists" -o "Dir::Cache=$PWD")
    "${apt[@]}" update
    "${apt[@]}" source --download-only git
    tar xf git_*.orig.tar.xz
    cd git-*/
    sed -i -E 's/(NTSecAPI|Psapi|tlHelp32)\.h/\L&/' wrapper.c compat/win32/*.c  # Here letter case counts.
    make --silent -j2 git.exe uname_S=MINGW uname_R=2.0 MSYSTEM=MINGW64 CFLAGS=-O0 \
        CC="$target-gcc" AR="$target-ar" RC="$target-windres -O coff" \
        NO_CURL=1 NO_OPENSSL=1 NO_GETTEXT=1 NO_ICONV=1 USE_LIBPCRE=
    cp git.exe "/usr/$target/lib/zlib1.dll" "$("$target-gcc" -print-file-name=libssp-0.dll)" "$rig/git"
)

# Git Bash is MSYS2's bash, and offhand looks for it in Git's folder.
install_bash() {
    rm -rf "$rig/msys" "$rig/git/bin"
    micromamba create --quiet --yes --prefix "$rig/msys" --platform win-64 --channel conda-forge m2-bash
    cp -r "$rig/msys/Library/usr/bin" "$rig/git/bin"
}

install_libraries() {
    "$UV" pip install --quiet --python-platform x86_64-pc-windows-msvc --python-version 3.12 \
        --target "$rig/venv/Lib/site-packages" --requirements "$root/pyproject.toml" --extra test
    cp "$rig/venv/Lib/site-packages/bin/uv.exe" "$rig/venv/Scripts"
    echo "Z:$root" >"$rig/venv/Lib/site-packages/offhand.pth"
}

once() {
    [ -e "$rig/$1.done" ] && return
    echo "$1 ..." >&2
    "$1"
    touch "$rig/$1.done"
}

if ! dpkg --status "${packages[@]}" >/dev/null 2>&1; then
    echo "First run: apt-get install ${packages[*]}" >&2
    exit 1
fi
# shellcheck source=/dev/null
. "$root/offhand/setup/bootstrap.sh"
find_uv
mkdir -p "$rig"
once make_prefix
once install_python
once build_git
once install_bash
install_libraries

cd "$root"
unset UV SSL_CERT_DIR
export OFFHAND_TEST_CACHE=Z:$rig/cache
[ -z "${SSL_CERT_FILE:-}" ] || export SSL_CERT_FILE=Z:$SSL_CERT_FILE
WINEPATH="Z:$rig/git" exec "$wine" "$rig/venv/Scripts/python.exe" -m pytest -n 2 "$@"
